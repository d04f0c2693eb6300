"""What a file says that its brain must do. None of it changes how the brain runs."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil
from typing import Annotated, Literal

from gumption.model.expressions import Expression, Part
from gumption.model.statements import Assign

STEPS_A_SECOND = 60
StepWord = Literal["set", "add", "remove", "finish", "fail", "wait", "expect"]


@dataclass(frozen=True)
class Instruction(Part):
    """One line of a test."""

    keyword: StepWord
    values: tuple[Assign, ...] = ()  # constants, for `set` or for the fields of `add`
    target: Annotated[str | None, "mentions"] = None  # a list or an action
    item: int | None = None  # an id in that list
    condition: Expression | None = None
    manner: Literal["within", "for"] | None = None
    seconds: Expression | None = None  # a number, or the name of a param


@dataclass(frozen=True)
class Scenario(Part):
    """A `test`: a play of a new agent, and what is expected along the way."""

    name: str
    instructions: tuple[Instruction, ...]


@dataclass(frozen=True)
class Never(Part):
    """A condition that must be false after every step of any play."""

    condition: Expression


def steps_in(seconds: float) -> int:
    """As for any duration, it is over in the first step in which the steps add up to it."""
    return max(ceil((seconds - 1e-9) * STEPS_A_SECOND), 0)
