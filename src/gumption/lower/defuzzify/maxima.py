"""The smallest, mean and largest of maxima, from the stretch over which each part is highest."""

from __future__ import annotations

from math import inf, isfinite
from typing import NamedTuple

from gumption.lower.defuzzify.aggregation import AggregatedSet, CrispResult
from gumption.lower.defuzzify.unimodal import crossing_of, unimodal_parts
from gumption.lower.norms import NORMS
from gumption.tape import Value

METHODS = (
    "smallest_of_maxima",
    "mean_of_maxima",
    "largest_of_maxima",
    "first_plateau",
    "smallest_absolute_maximum",
    "largest_absolute_maximum",
)
TIE = 1e-12  # heights this close, relatively, are equal: rounding must not pick the winner
_POINT = 1e-9  # of the range; a shorter stretch is a single point


class _Maximum(NamedTuple):
    height: Value
    left: Value
    right: Value


def applies(aggregated: AggregatedSet) -> bool:
    fixed = all(fuzzy_set.is_singleton or fuzzy_set.is_fixed for fuzzy_set in aggregated.sets)
    return fixed and aggregated.aggregate == "max" and aggregated.uses("min", "product")


def maxima(aggregated: AggregatedSet, method: str) -> CrispResult:
    tape, tops = aggregated.tape, _maxima_of_terms(aggregated)
    highest = tape.max(0, *(top.height for top in tops))
    stretches = []
    for height, left, right in tops:  # a part that is not highest gets an empty stretch
        is_highest = height >= highest * (1 - TIE)
        stretches.append((tape.select(is_highest, left, inf), tape.select(is_highest, right, -inf)))
    smallest = tape.min(inf, *(left for left, _ in stretches))
    largest = tape.max(-inf, *(right for _, right in stretches))
    tolerance = point_width(aggregated)
    if method == "smallest_of_maxima" or not tops:
        value = smallest
    elif method == "largest_of_maxima":
        value = largest
    elif method == "largest_absolute_maximum":
        value = farther_from_zero(smallest, largest, tolerance)
    elif method == "smallest_absolute_maximum":
        below = [tape.select(left <= 0, tape.min(right, 0), -inf) for left, right in stretches]
        above = [tape.select(right >= 0, tape.max(left, 0), inf) for left, right in stretches]
        value = nearer_to_zero(tape.max(*below), tape.min(*above), tolerance)
    elif method == "first_plateau":

        def extend(_: Value, ends: list[Value]) -> list[Value]:
            (end,) = ends
            for left, right in stretches:
                end = tape.select(left <= end + tolerance, tape.max(right, end), end)
            return [end]

        value = (smallest + tape.loop(len(stretches), [smallest], extend)[0]) / 2
    else:
        value = _mean(stretches, tolerance)
    return CrispResult(value, highest > 0)


def point_width(aggregated: AggregatedSet) -> float:
    width = aggregated.scale
    return _POINT * (width if isfinite(width) else 1)


def nearer_to_zero(lower: Value, upper: Value, tolerance: float) -> Value:
    return lower.tape.select(abs(lower) <= abs(upper) + tolerance, lower, upper)


def farther_from_zero(lower: Value, upper: Value, tolerance: float) -> Value:
    return lower.tape.select(abs(lower) + tolerance >= abs(upper), lower, upper)


def _maxima_of_terms(aggregated: AggregatedSet) -> list[_Maximum]:
    tape, tops = aggregated.tape, []
    points: dict[Value, Value] = {}
    for fuzzy_set, strength, implication in aggregated.terms:
        if fuzzy_set.is_singleton:
            at, join = fuzzy_set.parameters[0], NORMS[aggregated.aggregate]
            points[at] = join(points[at], strength) if at in points else strength
            continue
        for part in unimodal_parts(fuzzy_set, aggregated.low, aggregated.high):
            peak = tape.constant(part.peak)
            height = NORMS[implication](strength, peak)
            level = height if implication == "min" else peak
            tops.append(_Maximum(height, *(crossing_of(fuzzy_set, side, level) for side in part)))
    return tops + [_Maximum(height, at, at) for at, height in points.items()]


def _mean(stretches: list[tuple[Value, Value]], tolerance: float) -> Value:
    """The centre of a union: each stretch adds the part that none starting before it covers."""
    tape = stretches[0][0].tape
    length = moment = count = total = tape.constant(0.0)
    for index, (left, right) in enumerate(stretches):
        covered = tape.constant(-inf)
        for position, (other_left, other_right) in enumerate(stretches):
            if position != index:
                is_before = other_left <= left if position < index else other_left < left
                covered = tape.select(is_before, tape.max(other_right, covered), covered)
        start = tape.max(covered, left)
        is_long = right - start > tolerance
        length += tape.select(is_long, right - start, 0)
        moment += tape.select(is_long, (right - start) * (right + start) / 2, 0)
        is_new = right - covered > tolerance
        count += tape.number(is_new)
        total += tape.select(is_new, right, 0)
    return tape.select(length > 0, moment / length, total / count)
