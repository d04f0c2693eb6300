"""The parts of an explanation. A value is None where it rests on a sensor that was not read."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

Degree = float | None


@dataclass(frozen=True)
class Record:
    path: str | None = field(default=None, kw_only=True, repr=False)
    line: int | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Reading(Record):
    """An input after clamping, or another named value as the step ends, with its terms' degrees."""

    name: str
    value: float | str | None
    degrees: dict[str, Degree]


@dataclass(frozen=True)
class FiredRule(Record):
    block: str
    index: int  # in its block, from 0
    text: str
    strength: float


@dataclass(frozen=True)
class Pull:
    """The strength of one term, option or value, and its position if the method gives it one."""

    term: str
    strength: Degree
    position: float | None


@dataclass(frozen=True)
class Outcome(Record):
    """How fuzzy rules settled a variable. If nothing was `found`, its value is a default."""

    name: str
    method: str
    pulls: tuple[Pull, ...]
    found: bool
    value: float | str | None


@dataclass(frozen=True)
class Attempt(Record):
    """A crisp rule. One that failed has the first clause that did not hold as its `reason`."""

    text: str
    status: Literal["fired", "failed", "skipped"]
    reason: str | None
    degree: Degree  # of the reason


@dataclass(frozen=True)
class Search(Record):
    name: str
    depth: int  # how many chunks it is inside
    context: str | None
    searched: bool
    rules: tuple[Attempt, ...]

    @property
    def winner(self) -> Attempt | None:
        """The first rule that fired."""
        return next((rule for rule in self.rules if rule.status == "fired"), None)


@dataclass(frozen=True)
class Flow(Record):
    source: str
    target: str
    amount: Degree


@dataclass(frozen=True)
class Shift(Record):
    name: str
    before: dict[str, Degree]
    after: dict[str, Degree]
    flows: tuple[Flow, ...]


@dataclass(frozen=True)
class Contest(Record):
    """A choice by score. If the best is not chosen, `kept_by` says what kept the old one."""

    name: str
    scores: dict[str, Degree]
    chosen: str | None
    kept_by: Literal["hold", "margin"] | None


@dataclass(frozen=True)
class Activity(Record):
    name: str
    layers: tuple[tuple[Degree, ...], ...]  # the inputs first


Happening = FiredRule | Outcome | Search | Shift | Contest | Activity
