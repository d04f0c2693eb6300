"""What a check reports."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from gumption.model import Model, Part

Kind = Literal[
    "gap",
    "never-fires",
    "never-wins",
    "never-ends",
    "contradiction",
    "unreachable",
    "unused",
    "not-a-condition",
    "one-option",
    "redrawn",
    "deadlock",
]
Example = Mapping[str, float | bool | str]


@dataclass(frozen=True, kw_only=True)
class Finding:
    """Something in a brain that its author may not have meant.

    `example` holds a value for every input, and calling the brain with it shows the problem.
    Each finding is `certain`: it was proved, or seen to happen.
    """

    kind: Kind
    message: str
    path: str | None = None
    line: int | None = None
    column: int | None = None
    example: Example | None = None
    certain: bool = True

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}:{self.column}: " if self.path else ""
        text = f"{place}{self.kind}: {self.message}"
        if not self.example:
            return text
        words = (f"{name}={_value_text(value)}" for name, value in self.example.items())
        return f"{text}\n  For example: {' '.join(words)}"


def _value_text(value: float | bool | str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, str) else repr(value).removesuffix(".0")


def finding(kind: Kind, part: Part, message: str, example: Example | None = None) -> Finding:
    place = part.place
    return Finding(
        kind=kind,
        message=message,
        path=place.source.path if place else None,
        line=place.line if place else None,
        column=place.column if place else None,
        example=example,
    )


def is_own(model: Model, part: Part) -> bool:
    """False for a part of another file, of which this brain may well want only a little."""
    return not (part.place and model.source) or part.place.source.path == model.source.path


def rule_called(rule: Part) -> str:
    return f"the rule on line {rule.place.line}" if rule.place else "another rule"
