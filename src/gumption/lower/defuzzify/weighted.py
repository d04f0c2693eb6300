"""Sugeno and Tsukamoto: each term stands for one position, weighted by its strength."""

from __future__ import annotations

from math import isfinite

from gumption.lower import curves
from gumption.lower.defuzzify.aggregation import ActivatedTerm, AggregatedSet, CrispResult
from gumption.lower.defuzzify.unimodal import unimodal_parts
from gumption.lower.sets import FuzzySet
from gumption.support.errors import BrainError
from gumption.tape import Value
from gumption.tape.intervals import is_finite


def weighted(aggregated: AggregatedSet, *, divide: bool) -> CrispResult:
    tape = aggregated.tape
    total = weight = tape.constant(0.0)
    for activated in aggregated.terms:
        position = position_of(activated, aggregated.low, aggregated.high)
        product = activated.strength * position
        if not is_finite(position.interval):  # a rule that is silent must not add 0 × infinity
            product = tape.select(activated.strength > 0, product, 0)
        total, weight = total + product, weight + activated.strength
    return CrispResult(total / weight if divide else total, weight > 0)


def position_of(activated: ActivatedTerm, low: float, high: float) -> Value:
    fuzzy_set, strength, _ = activated
    term = fuzzy_set.term
    if fuzzy_set.formula:
        return fuzzy_set.formula(strength)
    degree = strength.tape.min(strength / term.height, 1)
    position = curves.inverse(term.shape, fuzzy_set.parameters, degree, low, high)
    return middle_of_top(fuzzy_set, low, high) if position is None else position


def middle_of_top(fuzzy_set: FuzzySet, low: float, high: float) -> Value:
    term, p = fuzzy_set.term, fuzzy_set.parameters
    if fuzzy_set.is_singleton:
        return p[0]
    if (
        fuzzy_set.is_fixed
        and isfinite(high - low)
        and (parts := unimodal_parts(fuzzy_set, low, high))
    ):
        part = max(parts, key=lambda part: part.peak)
        return fuzzy_set.tape.constant((part.rise[-1][0] + part.fall[-1][0]) / 2)
    match term.shape:
        case "gaussian" | "bell" | "cosine" | "spike":
            return p[0]
        case "triangle":
            return p[1]
        case "rectangle" | "semi_ellipse":
            return (p[0] + p[1]) / 2
        case "trapezoid" | "pi_shape":
            return (p[1] + p[2]) / 2
        case "gaussian_product":
            return (p[0] + p[2]) / 2
    raise BrainError(
        f"the term '{term.name}' has no peak within a finite range to use as its position",
        term.place,
        "Give the output a range that covers the term, or use a singleton.",
    )
