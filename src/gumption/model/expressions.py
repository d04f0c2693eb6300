"""The one expression language that conditions, actions and term points share.

Every expression is a number or a point. A comparison is 0 or 1, a degree is anything between, and
a choice is the index of its option.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated, Literal

from gumption.support.errors import Place
from gumption.support.pickles import set_fields

Role = Literal["defines", "reads", "writes", "mentions"]
"""What a part does with a name. Each field that holds names is marked with its roles, and all
that follows or changes names goes by those marks."""

Declared = Annotated[str, "defines"]
Computed = Annotated[str, "defines", "writes"]
Read = Annotated[str, "reads"]
Written = Annotated[str, "writes"]
Mentioned = Annotated[str, "mentions"]

Hedge = str | float
"""A name from `vocabulary.HEDGES`, or a power. In a tuple the last is applied first."""


@dataclass(frozen=True)
class Part:
    """Any piece of a model. Where it was written plays no part in equality."""

    place: Place | None = field(default=None, kw_only=True, compare=False, repr=False)

    __setstate__ = set_fields


@dataclass(frozen=True)
class Number(Part):
    value: float


@dataclass(frozen=True)
class Name(Part):
    """The current value of something declared, or `dt`."""

    name: Read


@dataclass(frozen=True)
class Argument(Part):
    """A parameter of a function or subtree; with no name, where a `function` term is evaluated."""

    name: str = ""
    choice: Annotated[str | None, "mentions"] = None  # the `Options` that it is one of


@dataclass(frozen=True)
class Option(Part):
    """The index of one option of a choice, for assigning or comparing."""

    variable: Mentioned
    option: str


@dataclass(frozen=True)
class Is(Part):
    """`variable is [hedges] term`.

    For a number with terms, the term's degree at its value. For a fuzzy output, the strength
    that the term has gathered so far. For states, the state's degree. For a choice, 0 or 1.
    """

    variable: Read
    term: str
    hedges: tuple[Hedge, ...] = ()


@dataclass(frozen=True)
class Not(Part):
    operand: Expression


@dataclass(frozen=True)
class And(Part):
    """The operands joined left to right by the rule block's conjunction, or else by min."""

    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Or(Part):
    """The operands joined left to right by the rule block's disjunction, or else by max."""

    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Call(Part):
    """An operator or function from `vocabulary.CALLS`."""

    function: str
    arguments: tuple[Expression, ...] = ()


@dataclass(frozen=True)
class FunctionCall(Part):
    """A use of one of the brain's own `Function`s."""

    function: Mentioned
    arguments: tuple[Expression, ...] = ()


@dataclass(frozen=True)
class TimeIn(Part):
    """Seconds for which `subject` has held without a break.

    If `subject` names a choice or states, seconds since the option or the strongest state last
    changed. Either way it reads `dt` in the step after the one in which it began. If statements
    still to run will work out a part of the subject, that part is as the last step left it.
    """

    subject: Expression


@dataclass(frozen=True)
class Field(Part):
    """A field of the item that a `pick`, `for` or `claim` has named, such as `target.health`.

    `value` spells it as the list does, `enemy.health`. With none, it is whether there is an item.
    """

    item: Mentioned
    source: Mentioned
    value: Name | Is | None = None


@dataclass(frozen=True)
class Aggregate(Part):
    """One of `vocabulary.AGGREGATES`, over the items of a list for which `condition` holds."""

    function: str
    source: Mentioned
    value: Expression | None = None
    condition: Expression | None = None


Expression = (
    Number | Name | Argument | Option | Is | Not | And | Or | Call | FunctionCall | TimeIn | Field
    | Aggregate
)  # fmt: skip


def is_draw(part: Part) -> bool:
    return isinstance(part, Call) and part.function in ("random", "chance")
