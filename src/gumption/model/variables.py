"""Declarations: the named values of a brain. Where they stand in a file makes no difference."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf
from typing import Annotated, Literal

from gumption.model.expressions import Declared, Expression, Mentioned, Part

Kind = Literal["number", "flag", "choice"]


@dataclass(frozen=True)
class Term(Part):
    """A named fuzzy set: a shape from `vocabulary.SHAPES`, scaled by `height`.

    Parameters are worked out when the term is used, so they may follow other values.
    """

    name: str
    shape: str
    parameters: tuple[Expression, ...]
    height: float = 1.0


@dataclass(frozen=True)
class Input(Part):
    """A value from the game. A flag is clamped to 0..1. One with a `default` may be left out."""

    name: Declared
    kind: Kind = "number"
    low: float = -inf
    high: float = inf
    bounds: Literal["clamped", "unclamped", "wraps"] = "clamped"
    terms: tuple[Term, ...] = ()
    options: tuple[str, ...] = ()
    default: float | None = None


@dataclass(frozen=True)
class Param(Part):
    """A constant that evolution, the studio or one agent may set to another value in its range."""

    name: Declared
    value: Expression  # a `Number`, so that its place is known
    low: float = -inf
    high: float = inf


@dataclass(frozen=True)
class Variable(Part):
    """Something that rules assign: a crisp output, memory, or a working flag or number.

    One that `persists` starts each step as the last one left it, and the first step at `initial`,
    else at `default`. Any other starts each step at `default`; if it has an `initial`, that is
    what rules read in the first step. With neither, a flag is false, a choice is its first option
    and a number is NaN, or 0 if it persists. A `timer` persists, and falls by `dt` to 0 as each
    step begins.

    Fuzzy rules may conclude one too. A choice then takes its strongest option (the first on a
    tie), a number the weighted average of the values named, and a flag the greatest strength.
    """

    name: Declared
    kind: Kind = "number"
    is_output: bool = False
    low: float = -inf
    high: float = inf
    clamped: bool = False
    terms: tuple[Term, ...] = ()
    options: tuple[str, ...] = ()
    initial: float | None = None
    default: float | None = None
    persists: bool = False
    timer: bool = False
    shared: bool = False  # by a team


@dataclass(frozen=True)
class FuzzyOutput(Part):
    """A variable that fuzzy rules conclude. It becomes a number when its value is first read.

    `combine` (from `vocabulary.COMBINATIONS`) first joins the strengths of rules that name the
    same term, or singletons with the same position; if it is None, every rule counts on its own.
    Each strength then shapes its term by the rule block's implication, `aggregate` (from
    `vocabulary.DISJUNCTIONS`) joins the shapes over low..high, and `method` makes the number.
    In a condition, a term's strengths are joined by `combine`, or else by `aggregate`.

    The weighted methods use no shapes. A term's position is: a singleton's own; a function's
    value at the strength; for a ramp, sigmoid, concave, arc, s_shape or z_shape, the point where
    its degree equals the strength (Tsukamoto); for any other, the middle of its top.

    If no rule fires or the shape has no area, the value is the last one that was not NaN if it
    `persists`, else `default`. `clamped` applies last.
    """

    name: Declared
    low: float = -inf
    high: float = inf
    terms: tuple[Term, ...] = ()
    method: str = "centroid"
    combine: str | None = "max"
    aggregate: str = "max"
    default: float | None = None
    persists: bool = False
    clamped: bool = False
    is_output: bool = True  # False for a stage that only later rules read


@dataclass(frozen=True)
class Function(Part):
    """An expression with a name and parameters. It reads other names where it is called."""

    name: Mentioned
    parameters: tuple[str, ...]
    value: Expression


@dataclass(frozen=True)
class Options(Part):
    """A list of options with a name. It is not a value, and a choice holds its own copy."""

    name: Mentioned
    options: tuple[str, ...]


@dataclass(frozen=True)
class Parameter(Part):
    """Something that a `run` gives to a subtree or an action."""

    name: str
    kind: Kind = "number"
    size: int = 1  # a point's 2 or 3
    choice: Annotated[str | None, "mentions"] = None  # the `Options` that it is one of


@dataclass(frozen=True)
class Action(Part):
    """Something that the game does over time. A `run` starts it, and waits for the answer."""

    name: Mentioned
    parameters: tuple[Parameter, ...] = ()


Declaration = Input | Param | Variable | FuzzyOutput | Function | Options | Action
