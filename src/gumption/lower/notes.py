"""Values between the inputs and the outputs, kept so that a decision can be explained."""

from __future__ import annotations

from typing import NamedTuple

from gumption.model import (
    Chunk,
    CrispRule,
    Define,
    Expression,
    FuzzyOutput,
    Highest,
    Input,
    Network,
    RuleBlock,
    States,
    Transition,
    Variable,
)
from gumption.tape import Value


class Measured(NamedTuple):
    """A crisp value, and its degree in each of its terms."""

    part: Input | Variable | Define
    value: Value
    degrees: list[Value]


class Fired(NamedTuple):
    block: RuleBlock
    strengths: list[Value]


class Pull(NamedTuple):
    label: str
    strength: Value
    position: Value | None  # where a weighted method takes the term to be


class Concluded(NamedTuple):
    """How fuzzy rules settled a variable."""

    part: FuzzyOutput | Variable
    pulls: list[Pull]
    found: Value
    value: Value


class Tried(NamedTuple):
    rule: CrispRule
    reached: Value
    fired: Value
    clauses: list[tuple[Expression, Value]]  # what `and` joins, each with its degree


class Searched(NamedTuple):
    chunk: Chunk
    depth: int
    active: Value
    rules: list[Tried]


class Flow(NamedTuple):
    transition: Transition
    source: str
    amount: Value


class Shifted(NamedTuple):
    part: States
    before: list[Value]
    after: list[Value]
    flows: list[Flow]


class Scored(NamedTuple):
    part: Highest
    scores: list[Value]
    chosen: Value
    may_change: Value  # the current option has been held for long enough


class Activated(NamedTuple):
    part: Network
    layers: list[list[Value]]  # the inputs first


class Drawn(NamedTuple):
    """For pictures: each term's degree, and a fuzzy output's outline, at the extra input `x`."""

    name: str
    x: Value
    terms: dict[str, Value]
    outline: Value | None


Note = Measured | Fired | Concluded | Searched | Shifted | Scored | Activated | Drawn
