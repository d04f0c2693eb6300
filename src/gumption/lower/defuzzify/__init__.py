"""From the strengths of an output's terms to one number, by the most exact route that applies."""

from __future__ import annotations

from collections.abc import Sequence
from math import isfinite

from gumption.lower.defuzzify import bisector, centroid, maxima, sampled, weighted
from gumption.lower.defuzzify.outline import Answer, Outline, Share
from gumption.lower.votes import WEIGHTED, pick, strongest
from gumption.model import FuzzyOutput
from gumption.support import limits
from gumption.support.errors import BrainError

__all__ = ["Answer", "Outline", "Share", "defuzzify"]


def defuzzify(output: FuzzyOutput, shares: Sequence[Share]) -> Answer:
    if output.method in ("max_method", "strongest_term"):
        return _by_strongest(output, shares)
    outline = Outline(shares, output.aggregate, output.low, output.high)
    method = output.method
    points = [share.set.term for share in shares if share.set.is_singleton]
    only_points = len(points) == len(shares)
    if method in WEIGHTED or (method == "centroid" and only_points):
        return weighted.weighted(outline, divide=method != "weighted_sum")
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
    if method in maxima.METHODS and (only_points or maxima.applies(outline)):
        return maxima.maxima(outline, method)
    if points:
        shaped = [share.set.term.name for share in shares if not share.set.is_singleton]
        beside = f" beside the shape '{shaped[0]}'" if shaped else ""
        raise BrainError(
            f"the constant '{points[0].name}'{beside} has no area, so the {method} of "
            f"'{output.name}' would ignore it",
            points[0].place or output.place,
            "Make it a narrow triangle, or use a weighted average.",
        )
    if method == "centroid" and centroid.applies(outline):
        return centroid.centroid(outline)
    if method == "bisector" and bisector.applies(outline):
        return bisector.bisector(outline)
    return sampled.sampled(outline, method)


def _by_strongest(output: FuzzyOutput, shares: Sequence[Share]) -> Answer:
    order = {term.name: index for index, term in enumerate(output.terms)}
    shares = sorted(shares, key=lambda share: order.get(share.set.term.name, len(order)))
    index, strength = strongest([share.strength for share in shares])
    if output.method == "max_method":
        return Answer(output.low + strength * (output.high - output.low), strength > 0)
    middles = [weighted.middle_of_top(share.set, output.low, output.high) for share in shares]
    return Answer(pick(index, middles), strength > 0)
