"""Statements: the parts of a brain that run, top to bottom, in each step."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf
from typing import Annotated, Literal

from gumption.model.expressions import Computed, Expression, Hedge, Mentioned, Number, Part, Written
from gumption.model.variables import Term


@dataclass(frozen=True)
class Define(Part):
    """`let name = value`, or `output name = value`. The range is a hint for pictures."""

    name: Computed
    value: Expression
    is_output: bool = False
    kind: Literal["number", "flag"] = "number"
    low: float = -inf
    high: float = inf
    terms: tuple[Term, ...] = ()


@dataclass(frozen=True)
class Point(Part):
    """A name for two or three numbers, such as `me.x` and `me.y`, whose declarations follow it.

    Expressions and actions may use the name, and all else deals with the coordinates. A `value` is
    worked out here, and the coordinates are then `Define`s that take their numbers from it.
    """

    name: Mentioned
    coordinates: Annotated[tuple[str, ...], "mentions"]
    value: Expression | None = None


@dataclass(frozen=True)
class Conclusion(Part):
    """`variable is term`, where `term` names a term or option, is a value, or is None for a flag.

    If the rule fires, `hedges` change its strength and `weight` then scales it.
    `shape_hedges` change the term's shape instead.
    """

    variable: Written
    term: str | Expression | None
    hedges: tuple[Hedge, ...] = ()
    weight: Expression | None = None
    shape_hedges: tuple[Hedge, ...] = ()


@dataclass(frozen=True)
class FuzzyRule(Part):
    """Its strength is the condition's degree × `weight`, and it fires if that is above 0."""

    condition: Expression
    conclusions: tuple[Conclusion, ...]
    weight: Expression | None = None


@dataclass(frozen=True)
class Activation(Part):
    """Which rules of a block may fire; see `vocabulary.ACTIVATION_METHODS`."""

    method: str
    count: int = 1
    threshold: float = 0.0
    comparison: str = ">="


@dataclass(frozen=True)
class Cell(Part):
    """One cell of a table: a term of each axis, and its rule's index in the block if it has one."""

    terms: tuple[str, ...]
    rule: int | None


@dataclass(frozen=True)
class Table(Part):
    """How a block's rules were laid out. It adds nothing to their meaning."""

    output: Mentioned
    axes: Annotated[tuple[str, ...], "mentions"]
    cells: tuple[Cell, ...]
    join: Literal["and", "or"] = "and"


@dataclass(frozen=True)
class RuleBlock(Part):
    """Fuzzy rules, in order. With no `activation`, each sees what the ones above concluded."""

    name: Mentioned
    rules: tuple[FuzzyRule, ...]
    conjunction: str = "min"
    disjunction: str = "max"
    implication: str = "min"
    activation: Activation | None = None
    enabled: bool = True
    table: Table | None = None


@dataclass(frozen=True)
class Assign(Part):
    """Write a `Variable`. A flag takes the value's degree, kept in 0..1.

    To shared memory, `n += 1` is not `n = n + 1`, since a team's changes add up. `adds` tells them
    apart there, and is None elsewhere.
    """

    variable: Written
    value: Expression
    adds: bool | None = None


@dataclass(frozen=True)
class CrispRule(Part):
    """It matches at a degree of 0.5 or more. With no condition, it matches if none above did."""

    condition: Expression | None
    actions: tuple[Assign, ...]


@dataclass(frozen=True)
class Chunk(Part):
    """Crisp rules of which the first match fires, or each match in turn if `fire_all`.

    Nothing in it runs unless `context` holds. A nested chunk runs where it stands, whichever of
    the rules beside it match.
    """

    name: Mentioned
    items: tuple[CrispRule | Chunk, ...]
    context: Expression | None = None
    fire_all: bool = False


@dataclass(frozen=True)
class State(Part):
    """A state that starts at `initial`, or one whose degree is an expression in every step."""

    name: str
    initial: float = 0.0
    degree: Expression | None = None


@dataclass(frozen=True)
class Transition(Part):
    """A flow of rate × the degree of `when`. A `source` of None is every state but the target.

    In a crisp machine it has no rate, and may wait `after` some seconds and have `actions`.
    """

    source: str | None
    target: str
    when: Expression = Number(1.0)
    rate: Expression = Number(1.0)
    after: Expression | None = None
    actions: tuple[Assign, ...] = ()


@dataclass(frozen=True)
class States(Part):
    """A fuzzy state machine. Transitions all read the degrees from before this statement.

    A state of degree d whose flows add up to F gives away d × (1 − exp(−F dt)), shared in
    proportion to the flows. Under `max_min` rates and dt play no part: a state's new degree is the
    greatest min(source's degree, when), and it stays itself by 1 − its strongest way out.
    As a value, the name is the index of the strongest state.

    In a `crisp` one, a single state holds, and the first transition that matches is taken.
    """

    name: Computed
    states: tuple[State, ...]
    transitions: tuple[Transition, ...] = ()
    max_min: bool = False
    crisp: bool = False

    @property
    def options(self) -> tuple[str, ...]:
        return tuple(state.name for state in self.states)


@dataclass(frozen=True)
class Score(Part):
    """While `when` does not hold, the option is out."""

    name: str
    value: Expression
    when: Expression | None = None


NO_OPTION = "none"  # what a `Highest` is while all of its options are out


def scored_options(names: tuple[str, ...], *, all_can_be_out: bool) -> tuple[str, ...]:
    return (*names, NO_OPTION) if all_can_be_out and NO_OPTION not in names else names


@dataclass(frozen=True)
class Highest(Part):
    """A choice of the option with the highest score, the first on a tie.

    After the first step, a rival takes over only if it is ahead, by `margin` or more, and the
    current option has lasted `hold` seconds.
    """

    name: Computed
    scores: tuple[Score, ...]
    margin: Expression | None = None
    hold: Expression | None = None
    is_output: bool = True

    @property
    def options(self) -> tuple[str, ...]:
        names = tuple(score.name for score in self.scores)
        return scored_options(names, all_can_be_out=all(score.when for score in self.scores))


@dataclass(frozen=True)
class Layer(Part):
    """activation(Σ weights[neuron][i] × x[i] + biases[neuron]), summed in that order."""

    weights: tuple[tuple[Expression, ...], ...]
    biases: tuple[Expression, ...] | None = None
    activation: str = "tanh"


@dataclass(frozen=True)
class Network(Part):
    """A dense network whose last layer is assigned to the `Variable`s in `outputs`.

    Writing to memory that `inputs` reads feeds the result back in the next step.
    """

    name: Mentioned
    inputs: tuple[Expression, ...]
    layers: tuple[Layer, ...]
    outputs: Annotated[tuple[str, ...], "writes"]
