"""Fuzzy logic without a brain file: discrete fuzzy sets, and the degrees of one value."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from gumption.builder.values import new_term
from gumption.model import (
    And,
    Conclusion,
    Declaration,
    Define,
    Expression,
    FuzzyRule,
    Hedge,
    Input,
    Is,
    Model,
    Name,
    Number,
    Or,
    Point,
    RuleBlock,
    Term,
    Variable,
    terms_of,
)
from gumption.runtime.brain import Brain
from gumption.runtime.points import split
from gumption.support.errors import BrainError, suggest

__all__ = ["FuzzySet", "fuzzify"]

_compiled = lru_cache(maxsize=64)(Brain)
_OWN_DEGREE = Term("member", "ramp", (Number(0.0), Number(1.0)))


class FuzzySet(Mapping[Any, float]):
    """An unchanging map from members to degrees. A plain list's members are 0, 1, 2…

    `|`, `&` and `~` are union, intersection and complement. Whatever a set does not list has
    the degree 0 in it, and so 1 in its complement.
    """

    def __init__(self, degrees: Mapping[Any, float] | Iterable[float]) -> None:
        pairs = degrees.items() if isinstance(degrees, Mapping) else enumerate(degrees)
        self._degrees: dict[Hashable, float] = {member: float(degree) for member, degree in pairs}
        self._unlisted = 0.0
        for member, degree in self._degrees.items():
            if not 0 <= degree <= 1:
                cause = f"the degree of {member!r} is {degree:g}"
                raise BrainError(cause, fix="Give each member a degree from 0 to 1.")

    def __getitem__(self, member: Hashable) -> float:
        return self._degrees[member]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._degrees)

    def __len__(self) -> int:
        return len(self._degrees)

    def __repr__(self) -> str:
        return f"FuzzySet({self._degrees})"

    def union(self, other: FuzzySet, *, by: str = "max") -> FuzzySet:
        """`by` is any of the language's norms for `or`, such as "algebraic sum"."""
        return self._apply(Or((Name("a"), Name("b"))), other, or_by=by)

    def intersection(self, other: FuzzySet, *, by: str = "min") -> FuzzySet:
        """`by` is any of the language's norms for `and`, such as "product"."""
        return self._apply(And((Name("a"), Name("b"))), other, and_by=by)

    def complement(self) -> FuzzySet:
        """The set in which each member's degree is 1 minus its degree in this one."""
        return self.hedged("not")

    def hedged(self, *hedges: Hedge) -> FuzzySet:
        """Hedges are names such as "very", or powers. The last applies first."""
        return self._apply(Is("a", _OWN_DEGREE.name, hedges), self)

    __or__, __and__, __invert__ = union, intersection, complement

    def _apply(
        self, formula: Expression, other: FuzzySet, and_by: str = "min", or_by: str = "max"
    ) -> FuzzySet:
        rule = FuzzyRule(formula, (Conclusion("degree", None),))
        parts = (
            Input("a", terms=(_OWN_DEGREE,)),
            Input("b"),
            Variable("degree", "flag"),
            RuleBlock("", (rule,), and_by.replace(" ", "_"), or_by.replace(" ", "_")),
            Define("result", Name("degree"), is_output=True),
        )
        other = other if isinstance(other, FuzzySet) else FuzzySet(other)
        members = list(self._degrees | other._degrees)
        columns = {
            name: np.array([*(it.get(member, it._unlisted) for member in members), it._unlisted])
            for name, it in (("a", self), ("b", other))
        }
        *degrees, unlisted = _compiled(Model("sets", parts)).evaluate(columns)["result"]
        result = FuzzySet(dict(zip(members, degrees, strict=True)))
        result._unlisted = float(unlisted)
        return result


def fuzzify(
    value: float,
    terms: Mapping[str, Sequence[Any]] | Brain,
    variable: str | None = None,
    *,
    given: Mapping[str, float] | None = None,
) -> FuzzySet:
    """The degree of `value` in each term.

    `terms` is like `{"near": ("triangle", 0, 150, 300)}`, or else a brain, whose `variable` has
    the terms; an input is then clamped or wrapped as usual. If those terms move, `given` holds
    the values that they follow, other than params.
    """
    model = Model("", ())
    if isinstance(terms, Brain):
        subject, model = _owner(terms.model, variable or ""), terms.model
    else:
        made = tuple(new_term(name, shape, tuple(rest)) for name, (shape, *rest) in terms.items())
        subject = Input(variable or "value", terms=made)
    values = {**split(model, given or {}, "the value"), subject.name: value}
    read = {part.name for part in model.reach(subject) if isinstance(part, Name)}
    followed = {number for name in read for number in model.coordinates(name)} - {subject.name}
    fixed = {param.name: param for param in model.params if param.name not in values}
    parts: list[Declaration | Define | Point] = [subject, *model.functions.values()]
    parts += [Point(name, model.coordinates(name)) for name in sorted(read & model.points.keys())]
    parts += [fixed.get(name, Input(name)) for name in sorted(followed)]
    parts += [
        Define(f"{subject.name} is {term.name}", Is(subject.name, term.name), is_output=True)
        for term in subject.terms
    ]
    brain = _compiled(Model("degrees", tuple(parts)))
    degrees = brain(
        **{name: values[name] for name in (p.name for p in brain.model.inputs) if name in values}
    )
    return FuzzySet(
        {term.name: degree for term, degree in zip(subject.terms, degrees, strict=True)}
    )


def _owner(model: Model, name: str) -> Input:
    owners = {each: part for each, part in model.named.items() if terms_of(part)}
    if name not in owners:
        cause = f"'{model.name}' has no variable with terms called '{name}'"
        raise BrainError(cause, fix=suggest(name, owners))
    part = owners[name]
    return part if isinstance(part, Input) else Input(name, terms=terms_of(part))
