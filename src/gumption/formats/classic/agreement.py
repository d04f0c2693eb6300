"""Whether the dialects' ways of defuzzifying an output can give different values in one model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from math import inf, nextafter
from typing import NamedTuple

from gumption.formats.classic import fuzzylite
from gumption.formats.classic.dialects import Dialects, readings, undecided
from gumption.formats.classic.shapes import constants
from gumption.formats.classic.words import quoted
from gumption.model import And, Expression, FuzzyOutput, Input, Is, RuleBlock, Term
from gumption.support.errors import Place

_MOST_COMPARED = 1000  # conclusions; among more, two are taken to fire together
_PEAKS_APART = ("points", "spline", "function", "sigmoid_difference")

Interval = tuple[float, float]


class _Firing(NamedTuple):
    """A conclusion, and where each input must lie for it to have any strength."""

    term: str
    is_reshaped: bool
    needs: dict[str, Interval]


def agreed_output(
    dialects: Dialects,
    read: Callable[[str], FuzzyOutput],
    inputs: Iterable[Input],
    blocks: Sequence[RuleBlock],
    place: Place | None,
) -> FuzzyOutput:
    """The first dialect's output, if the others give the same values wherever a rule fires."""
    found = readings(dialects, read)
    found = [replace(output, default=None, persists=False) for output in found]
    if any(other != found[0] for other in found[1:]):
        firings = _firings(found[0].name, inputs, blocks)
        first, *others = (_essence(output, firings) for output in found)
        name = quoted(first.name)
        for other in others:
            if other.method != first.method:
                raise undecided(dialects, f"the tools' methods give {name} different values", place)
            if other.terms != first.terms:
                raise undecided(dialects, f"the tools place the terms of {name} differently", place)
            if other != first:
                doubt = f"the tools accumulate the rules for {name} differently"
                raise undecided(dialects, doubt, place)
    return read(dialects[0])


def _essence(output: FuzzyOutput, firings: list[_Firing]) -> FuzzyOutput:
    """The output, with each setting that these rules cannot bring into play at one value."""
    terms = {term.name: term for term in output.terms}
    supports = {name: _support(term) for name, term in terms.items()}

    def are_joined(first: _Firing, second: _Firing) -> bool:
        one, other = terms[first.term], terms[second.term]
        if output.method in fuzzylite.WEIGHTED:
            are_spikes = one.shape == other.shape == "singleton"
            return one is other or (are_spikes and one.parameters == other.parameters)
        is_reshaped = first.is_reshaped or second.is_reshaped
        return is_reshaped or _overlap(supports[one.name], supports[other.name])

    method, combine, aggregate = output.method, output.combine, output.aggregate
    if method in fuzzylite.WEIGHTED and all(map(_is_fixed, output.terms)) and combine == "sum":
        combine = None  # adding the strengths first comes to counting each
    if (method in fuzzylite.WEIGHTED and combine is None) or not _any_pair(firings, are_joined):
        combine, aggregate = None, "sum"
    if not any(firing.is_reshaped for firing in firings):
        if method == "first_plateau" and _has_one_peak(firings, terms):
            method = "mean_of_maxima"
        low = min((supports[firing.term][0] for firing in firings), default=0.0)
        high = max((supports[firing.term][1] for firing in firings), default=0.0)
        reached = replace(output, low=max(output.low, low), high=min(output.high, high))
        method = fuzzylite.absolute_methods(reached).get(method, method)
    alike = tuple(map(fuzzylite.as_degree, output.terms))
    return replace(output, method=method, combine=combine, aggregate=aggregate, terms=alike)


def _is_fixed(term: Term) -> bool:
    """Whether a weighted term's position is the same at any strength."""
    return term.shape == "singleton" or (term.shape == "function" and not fuzzylite.reads_x(term))


def _has_one_peak(firings: list[_Firing], terms: dict[str, Term]) -> bool:
    if any(_may_dip(terms[name]) for name in {firing.term for firing in firings}):
        return False
    return not _any_pair(firings, lambda first, second: first.term != second.term)


def _may_dip(term: Term) -> bool:
    values = constants(term)
    if term.shape != "points" or values is None:
        return term.shape in _PEAKS_APART
    rises = [after > before for before, after in pairwise(values[1::2]) if after != before]
    return rises != sorted(rises, reverse=True)


def _any_pair(firings: list[_Firing], matters: Callable[[_Firing, _Firing], bool]) -> bool:
    """Whether two conclusions that matter to each other can have strength at once."""
    return len(firings) > _MOST_COMPARED or any(
        matters(first, second)
        and all(_overlap(span, second.needs.get(name, span)) for name, span in first.needs.items())
        for first, second in combinations(firings, 2)
    )


def _firings(output: str, inputs: Iterable[Input], blocks: Sequence[RuleBlock]) -> list[_Firing]:
    supports = {(each.name, term.name): _support(term) for each in inputs for term in each.terms}

    def needs(condition: Expression) -> dict[str, Interval]:
        clauses = condition.operands if isinstance(condition, And) else (condition,)
        return {
            clause.variable: supports.get((clause.variable, str(clause.term)), (-inf, inf))
            for clause in clauses
            if isinstance(clause, Is) and "not" not in clause.hedges
        }

    return [
        _Firing(
            str(conclusion.term),
            "not" in conclusion.shape_hedges,
            {} if "not" in conclusion.hedges else needs(rule.condition),
        )
        for block in blocks
        for rule in block.rules
        for conclusion in rule.conclusions
        if conclusion.variable == output
    ]


def _support(term: Term) -> Interval:
    """A closed interval outside which the term's degree is 0."""
    match term.shape, constants(term):
        case "singleton", [position]:
            return position, position
        case "rectangle", [start, end]:
            return min(start, end), max(start, end)
        case "ramp", [foot, top]:
            return (nextafter(foot, top), inf) if foot < top else (-inf, nextafter(foot, top))
        case "triangle" | "trapezoid", [*corners]:
            return nextafter(corners[0], corners[1]), nextafter(corners[-1], corners[-2])
        case "points", [*values]:
            xs = [-inf, *values[::2], inf]
            raised = [at for at, degree in enumerate(values[1::2], 1) if degree] or [1]
            first, last = raised[0], raised[-1]
            return nextafter(xs[first - 1], xs[first]), nextafter(xs[last + 1], xs[last])
    return -inf, inf


def _overlap(first: Interval, second: Interval) -> bool:
    return max(first[0], second[0]) <= min(first[1], second[1])
