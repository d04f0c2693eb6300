"""Lists of things that a character deals with, and what a team takes turns at."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from gumption.model.expressions import Expression, Mentioned, Part
from gumption.model.statements import Chunk, Define, Highest, Network, Point, RuleBlock, States
from gumption.model.variables import FuzzyOutput, Input, Kind, Variable

ItemPart = (
    Input | Variable | FuzzyOutput | Define | Point | RuleBlock | Chunk | States | Highest | Network
)

BUILT_IN_FIELDS: dict[str, Kind] = {
    "id": "number",
    "present": "flag",
    "age": "number",
    "taken": "flag",
}


@dataclass(frozen=True)
class Each(Part):
    """A list, whose `parts` run once for each item. Their names all start with its own and a dot.

    An item that the game stops giving is kept until its age reaches `span`. A list with no
    `capacity` is shared: it is one table for all agents, and has no memory.
    """

    name: Mentioned
    parts: tuple[ItemPart, ...]
    capacity: int | None = None
    span: Expression | None = None

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        """What the game gives for each item, besides its id."""
        return tuple(part for part in self.parts if isinstance(part, Input))

    @cached_property
    def built_in(self) -> tuple[Input, ...]:
        """The fields that every item has."""
        fields = BUILT_IN_FIELDS.items()
        return tuple(Input(f"{self.name}.{name}", kind, place=self.place) for name, kind in fields)


@dataclass(frozen=True)
class Pick(Part):
    """Chooses the item of `source` with the highest score, or the lowest id in a tie.

    `margin` and `hold` are as for `Highest`, but an item that can no longer win is dropped at once.
    """

    name: Mentioned
    source: Mentioned
    score: Expression
    condition: Expression | None = None
    margin: Expression | None = None
    hold: Expression | None = None


@dataclass(frozen=True)
class Slot(Part):
    """Places that a team's members take turns to hold, with `claim`."""

    name: Mentioned
    size: int
