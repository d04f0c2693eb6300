"""Splitting a fixed set into unimodal parts, each of which rises to one top and falls again."""

from __future__ import annotations

from itertools import pairwise
from math import log2
from typing import NamedTuple

import numpy as np

from gumption.lower.defuzzify.aggregation import ActivatedTerm, AggregatedSet
from gumption.lower.piecewise_linear import Points
from gumption.lower.sets import FuzzySet
from gumption.tape import Value

_ROUNDING = 1e-12  # a smaller relative dip is rounding, not a valley
_HALVINGS = 40


class UnimodalPart(NamedTuple):
    """Both sides run from the foot up to the nearer end of the top."""

    rise: Points
    fall: Points

    @property
    def peak(self) -> float:
        return self.rise[-1][1]


def unimodal_parts(fuzzy_set: FuzzySet, low: float, high: float) -> list[UnimodalPart]:
    points = _profile(fuzzy_set, low, high)
    stretches, start, top, bottom = [], 0, 0, 0
    for index, (_, y) in enumerate(points):
        if bottom > top and y > points[bottom][1] * (1 + _ROUNDING) and _dips(points, top, bottom):
            stretches.append(points[start : bottom + 1])
            start, top = bottom, index
        if y > points[top][1]:
            top = index
        if bottom <= top or y <= points[bottom][1]:
            bottom = index
    stretches.append(points[start:])
    parts = []
    for stretch in stretches:
        ys = [y for _, y in stretch]
        if (peak := max(ys)) > 0:
            rise, fall = stretch[: ys.index(peak) + 1], stretch[::-1][: ys[::-1].index(peak) + 1]
            parts.append(UnimodalPart(_from_foot(rise), _from_foot(fall)))
    return parts


def _from_foot(side: Points) -> Points:
    """Without the flat stretch before it, which in a wide range would swamp its own length."""
    first = next(index for index, (_, y) in enumerate(side) if y > 0)
    return side[max(first - 1, 0) :]


def _dips(points: Points, top: int, bottom: int) -> bool:
    return points[bottom][1] < points[top][1] * (1 - _ROUNDING)


def _profile(fuzzy_set: FuzzySet, low: float, high: float) -> Points:
    alone = AggregatedSet(
        [ActivatedTerm(fuzzy_set, fuzzy_set.tape.constant(1.0), "min")], "max", low, high
    )
    if not fuzzy_set.points:
        xs = np.union1d(alone.grid(512), np.linspace(low, high, 2**14))
        return list(zip(xs.tolist(), fuzzy_set.sample(xs).tolist(), strict=True))
    cuts = alone.cuts()
    on_cuts = list(zip(cuts.tolist(), fuzzy_set.sample(cuts).tolist(), strict=True))
    points = on_cuts[:1]
    for (left, _), (right, on_right) in pairwise(on_cuts):
        start, end = fuzzy_set.line(left, right)
        points += [(left, start), (right, end), (right, on_right)]
    return points


def crossing_of(fuzzy_set: FuzzySet, side: Points, level: Value) -> Value:
    """Where one side of a part first comes up to `level`, which is above 0."""
    tape = level.tape
    (foot, foot_degree), (top, peak) = side[0], side[-1]
    if level.constant is not None and level.constant >= peak:
        return tape.constant(top)
    if fuzzy_set.points:
        x = tape.constant(foot)
        for (x0, y0), (x1, y1) in pairwise(side):
            if x0 != x1:
                sloped = y1 > y0
                passed = tape.clamp((level - y0) / (y1 - y0), 0, 1) if sloped else level > y0
                x = x + (x1 - x0) * (passed if sloped else tape.number(passed))
        return tape.select(level >= peak, top, x)

    def halve(_: Value, ends: list[Value]) -> list[Value]:
        below, above = ends
        middle = (below + above) / 2
        is_up = fuzzy_set.degree(middle) >= level
        return [tape.select(is_up, below, middle), tape.select(is_up, middle, above)]

    shoulder = next(x for x, y in side if y >= peak / 2)
    tail = abs(top - foot) / abs(top - shoulder) if shoulder != top else 1
    found = tape.loop(_HALVINGS + int(log2(tail)), [foot, top], halve)[1]
    tape.equations[found] = fuzzy_set.degree(found) - level
    return tape.select(level <= foot_degree, foot, tape.select(level >= peak, top, found))
