"""A routine as a typed tree, in no particular language."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Array:
    element: Type


@dataclass(frozen=True, eq=False)
class Record:
    """There is one for each class. A handle has no fields."""

    name: str
    fields: dict[str, Type]
    doc: str


Type = Literal["int", "float", "bool", "str", "None"] | Array | Record


@dataclass(eq=False)
class Variable:
    name: str
    type: Type
    changes: bool = False  # after its first value


@dataclass(frozen=True)
class Constant:
    value: bool | int | float | str
    type: Type


@dataclass(frozen=True)
class Element:
    array: Expression
    index: Expression
    type: Type


@dataclass(frozen=True)
class Member:
    record: Expression
    name: str
    type: Type


@dataclass(frozen=True)
class Operator:
    """Operands that are numbers all have one type. `op` is one of these:

    add sub mul div floor_div mod neg abs min max, lt le gt ge eq ne is_nan, to_int to_float, not,
    and the three that work out only what they need: and_then, or_else, select(condition, yes, no).
    """

    op: str
    operands: tuple[Expression, ...]
    type: Type


@dataclass(frozen=True)
class Call:
    routine: Routine
    arguments: tuple[Expression, ...]
    type: Type


Expression = Variable | Constant | Element | Member | Operator | Call


@dataclass
class Assign:
    target: Variable | Element | Member
    value: Expression
    declares: bool = False


@dataclass
class Branch:
    condition: Expression
    body: list[Statement]
    otherwise: list[Statement]


@dataclass
class While:
    condition: Expression
    body: list[Statement]


@dataclass
class Range:
    """A loop from `start` up to `stop`, or down to it, which it does not reach."""

    counter: Variable
    start: Expression
    stop: Expression
    step: int  # 1 or −1
    body: list[Statement]


@dataclass
class Jump:
    keyword: Literal["break", "continue"]


@dataclass
class Return:
    value: Expression | None


@dataclass
class Comment:
    text: str


Statement = Assign | Branch | While | Range | Jump | Return | Call | Comment


@dataclass(eq=False)
class Routine:
    name: str
    parameters: list[Variable]
    result: Type
    doc: str
    body: list[Statement] | None = None  # None if each back end provides it
    calls: list[Routine] = field(default_factory=list)
