"""What fuzzy rules have concluded about one variable so far."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import reduce

from gumption.lower.norms import NORMS
from gumption.model import Expression, FuzzyOutput, Hedge, Term, Variable
from gumption.tape import Value

WEIGHTED = ("weighted_average", "weighted_sum")


@dataclass(frozen=True)
class Consequent:
    """What a rule concluded: a term, or a value such as the index of an option."""

    what: Term | Value
    hedges: tuple[Hedge, ...] = ()
    implication: str = "min"
    expression: Expression | None = None  # values that only happen to be equal are not pooled


@dataclass
class _Group:
    consequent: Consequent
    strengths: list[Value] = field(default_factory=list)
    joined: Value | None = None


class Accumulator:
    """Strengths gathered by consequent, and joined as they arrive wherever that changes nothing."""

    def __init__(self, target: FuzzyOutput | Variable) -> None:
        self.target = target
        self._groups: dict[Hashable, _Group] = {}
        self._by_term: dict[str, list[Value]] = {}

    @property
    def term_norm(self) -> str:
        """How the strengths of one term are joined when a condition reads them."""
        target = self.target
        return target.combine or target.aggregate if isinstance(target, FuzzyOutput) else "max"

    def norm_for(self, consequent: Consequent) -> str | None:
        """How to join the strengths of this consequent, or None if each must be kept apart."""
        target, what = self.target, consequent.what
        if isinstance(target, Variable):
            return "sum" if target.kind == "number" else "max"
        if target.combine:
            return target.combine
        is_point = not isinstance(what, Term) or what.shape == "singleton"
        if target.method in WEIGHTED or (is_point and target.method == "centroid"):
            return "sum" if is_point else None
        if target.aggregate == "max" or (target.aggregate, consequent.implication) == _LINEAR:
            return target.aggregate
        return None

    def add(self, consequent: Consequent, strength: Value) -> None:
        what: Hashable = consequent.what
        if isinstance(consequent.what, Term):
            self._by_term.setdefault(consequent.what.name, []).append(strength)
            is_point = consequent.what.shape == "singleton"
            what = consequent.what.parameters if is_point else consequent.what.name
        key = (what, consequent.hedges, consequent.implication, consequent.expression)
        group = self._groups.setdefault(key, _Group(consequent))
        group.strengths.append(strength)
        if (norm := self.norm_for(consequent)) in NORMS:
            group.joined = strength if group.joined is None else NORMS[norm](group.joined, strength)

    def strength_of(self, term: str) -> Value | None:
        strengths = self._by_term.get(term)
        return _joined(strengths, self.term_norm) if strengths else None

    def totals(self) -> list[tuple[Consequent, Value]]:
        """Each consequent with its strength; one whose rules count apart appears once for each."""
        totals = []
        for group in self._groups.values():
            if group.joined is not None:
                strengths = [group.joined]
            elif norm := self.norm_for(group.consequent):
                strengths = [_joined(group.strengths, norm)]
            else:
                strengths = group.strengths
            totals += [(group.consequent, strength) for strength in strengths]
        return totals


_LINEAR = ("sum", "product")  # a·μ + b·μ = (a + b)·μ


def _joined(strengths: list[Value], norm: str) -> Value:
    if norm != "average":
        return reduce(NORMS[norm], strengths)
    tape = strengths[0].tape
    return tape.sum(strengths) / tape.max(tape.sum(tape.number(s > 0) for s in strengths), 1)


def strongest(strengths: list[Value]) -> tuple[Value, Value]:
    """The index of the greatest strength, the first on a tie, and that strength."""
    tape = strengths[0].tape
    index, best = tape.constant(0.0), strengths[0]
    for position, strength in enumerate(strengths[1:], 1):
        index, best = tape.select(strength > best, position, index), tape.max(strength, best)
    return index, best


def pick(index: Value, values: list[Value]) -> Value:
    result = values[0]
    for position, value in enumerate(values[1:], 1):
        result = index.tape.select(index.equals(position), value, result)
    return result
