"""From the strengths of an output's terms to one number, by the most exact route that applies."""

from __future__ import annotations

from collections.abc import Sequence
from math import isfinite

from gumption.lower.accumulation import WEIGHTED, pick, strongest
from gumption.lower.defuzzify import bisector, centroid, envelope, maxima, sampled, weighted
from gumption.lower.defuzzify.aggregation import ActivatedTerm, AggregatedSet, CrispResult
from gumption.model import FuzzyOutput
from gumption.support import limits
from gumption.support.errors import BrainError

__all__ = ["ActivatedTerm", "AggregatedSet", "CrispResult", "defuzzify"]


def defuzzify(output: FuzzyOutput, terms: Sequence[ActivatedTerm]) -> CrispResult:
    if output.method in ("max_method", "strongest_term"):
        return _by_strongest(output, terms)
    aggregated = AggregatedSet(terms, output.aggregate, output.low, output.high)
    method = output.method
    points = [activated.set.term for activated in terms if activated.set.is_singleton]
    only_points = len(points) == len(terms)
    if method in WEIGHTED or (method == "centroid" and only_points):
        return weighted.weighted(aggregated, divide=method != "weighted_sum")
    if not only_points and not (isfinite(output.high - output.low) and output.low < output.high):
        raise BrainError(
            f"'{output.name}' needs a finite range for its {method}",
            output.place,
            "Give it a range that covers its terms.",
        )
    if not only_points and max(-output.low, output.high) > limits.RANGE:
        raise BrainError(
            f"the range of '{output.name}' passes the limit of ±{limits.RANGE:g} for its {method}",
            output.place,
            "Give it a range that just covers its terms.",
        )
    if method in maxima.METHODS and (only_points or maxima.applies(aggregated)):
        return maxima.maxima(aggregated, method)
    if points:
        shaped = [activated.set.term.name for activated in terms if not activated.set.is_singleton]
        beside = f" beside the shape '{shaped[0]}'" if shaped else ""
        raise BrainError(
            f"the constant '{points[0].name}'{beside} has no area, so the {method} of "
            f"'{output.name}' would ignore it",
            points[0].place or output.place,
            "Make it a narrow triangle, or use a weighted average.",
        )
    if method == "centroid" and centroid.applies(aggregated):
        return centroid.centroid(aggregated)
    if method == "centroid" and envelope.applies(aggregated):
        return envelope.centroid(aggregated)
    if method == "bisector" and bisector.applies(aggregated):
        return bisector.bisector(aggregated)
    return sampled.sampled(aggregated, method)


def _by_strongest(output: FuzzyOutput, terms: Sequence[ActivatedTerm]) -> CrispResult:
    order = {term.name: index for index, term in enumerate(output.terms)}
    terms = sorted(terms, key=lambda activated: order.get(activated.set.term.name, len(order)))
    index, strength = strongest([activated.strength for activated in terms])
    if output.method == "max_method":
        return CrispResult(output.low + strength * (output.high - output.low), strength > 0)
    middles = [
        weighted.middle_of_top(activated.set, output.low, output.high) for activated in terms
    ]
    return CrispResult(pick(index, middles), strength > 0)
