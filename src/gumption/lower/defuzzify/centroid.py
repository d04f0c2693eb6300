"""The centroid of fixed sets, with no sampling when it runs.

Where the sets are in the order μ₁ ≥ μ₂ ≥ … ≥ μₙ ≥ μₙ₊₁ = 0, with Aₖ = max(a₁ … aₖ),

    maxᵢ min(aᵢ, μᵢ) = Σₖ [min(Aₖ, μₖ) − min(Aₖ, μₖ₊₁)]

so the aggregated set is a stack of bands, each filled to the greatest strength among the sets
above it. The area and moment of all bands under the same sets are functions of that one level:
piecewise polynomials for straight sides, and tables for curves.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from math import inf

import numpy as np

from gumption.lower.defuzzify.aggregation import (
    AggregatedSet,
    CrispResult,
    Integrals,
    clipped_integrals,
)
from gumption.lower.sets import Floats
from gumption.tape import Value

_MOST_CURVES = 12  # n curves that all overlap make about n² tables
_Side = tuple[float, float, float, float, int]  # x and degree at each end; +1 roof or −1 floor
_TABLE_ERROR = 2e-5  # relative to the area of the narrowest set at the same level
_TABLE_SIZES = (64, 128, 256, 512, 1024, 2048, 4096)
_WEAKEST = 1e-300


def applies(aggregated: AggregatedSet) -> bool:
    if not aggregated.is_fixed:
        return False
    if aggregated.aggregate == "sum":
        return aggregated.uses("min", "product")
    is_small = aggregated.is_piecewise_linear or len(aggregated.terms) <= _MOST_CURVES
    return aggregated.aggregate == "max" and aggregated.uses("min") and is_small


def centroid(aggregated: AggregatedSet) -> CrispResult:
    tape = aggregated.tape
    area = moment = tape.constant(0.0)
    for band_area, band_moment in _bands(aggregated):
        area, moment = area + band_area, moment + band_moment
    return CrispResult(aggregated.origin + moment / area, area > 0)


def _stack(aggregated: AggregatedSet) -> _ExactBands | _TabulatedBands:
    return (
        _ExactBands(aggregated) if aggregated.is_piecewise_linear else _TabulatedBands(aggregated)
    )


def _bands(aggregated: AggregatedSet) -> Iterator[Integrals]:
    if aggregated.aggregate == "max":
        yield from _stack(aggregated).filled([activated.strength for activated in aggregated.terms])
        return
    stacks = {}  # a sum separates: each term is an aggregated set of its own
    for activated in aggregated.terms:
        if activated.set not in stacks:
            stacks[activated.set] = _stack(replace(aggregated, terms=[activated]))
        if activated.implication == "min":
            yield from stacks[activated.set].filled([activated.strength])
        else:
            area, moment = stacks[activated.set].whole()
            yield activated.strength * area, activated.strength * moment


class _ExactBands:
    """Bands as horizontal slices: between two levels, each slice's ends move in straight lines."""

    def __init__(self, aggregated: AggregatedSet) -> None:
        self._tape = aggregated.tape
        middle = aggregated.origin
        edges: dict[tuple[int, ...], dict[tuple[int, int], list[_Side]]] = defaultdict(dict)
        for left, right, lines in aggregated.cells():
            if left - middle == right - middle:  # too narrow to survive rounding
                continue
            for depth, roof in enumerate(lines, 1):
                band = edges[tuple(sorted(line.activated for line in lines[:depth]))]
                for line, sign in zip((roof, *lines[depth : depth + 1]), (1, -1), strict=False):
                    side = (left - middle, line.start, right - middle, line.end, sign)
                    _extend(band.setdefault((line.activated, sign), []), side)
        self._slabs = {
            above: list(
                _slabs([side for edge in band.values() for side in edge], aggregated.is_wide)
            )
            for above, band in edges.items()
        }

    def filled(self, strengths: list[Value]) -> Iterator[Integrals]:
        tape = self._tape
        for above, slabs in self._slabs.items():
            level = tape.max(*(strengths[activated] for activated in above))
            for bottom, top, (w0, w1), (m0, m1, m2) in slabs:
                t = tape.clamp(level - bottom, 0, top - bottom)
                yield t * (w0 + t * w1), t * (m0 + t * (m1 + t * m2))

    def whole(self) -> tuple[float, float]:
        bands = list(self.filled([self._tape.constant(inf)]))
        return sum(area.data for area, _ in bands), sum(moment.data for _, moment in bands)


def _extend(edge: list[_Side], side: _Side) -> None:
    """Add a side to an edge, as part of the last one if it carries on in the same line."""
    x1, y1, x2, y2, sign = side
    if edge and edge[-1][2:4] == (x1, y1):
        x0, y0 = edge[-1][:2]
        if abs(y0 + (y2 - y0) * (x1 - x0) / (x2 - x0) - y1) <= 1e-14 * y1:
            edge[-1] = (x0, y0, x2, y2, sign)
            return
    edge.append(side)


def _slabs(
    sides: list[_Side], is_wide: bool
) -> Iterator[tuple[float, float, list[float], list[float]]]:
    """Levels, and the coefficients of t, t², … in the area and moment up to t above the lower."""
    levels = [0.0]
    for y in sorted({y for side in sides for y in (side[1], side[3])}):
        if y > levels[-1] * (1 + 1e-14):
            levels.append(y)
    span = max(abs(x) for side in sides for x in (side[0], side[2]))
    if is_wide:
        span = min(side[2] - side[0] for side in sides)
    for bottom, top in pairwise(levels):
        halfway = (bottom + top) / 2
        area, moment = [0.0] * 2, [0.0] * 3
        for x0, y0, x1, y1, sign in sides:
            if max(y0, y1) <= halfway:
                continue
            base = x0 if is_wide else 0.0  # the squares of far ends would cancel
            for x, y, direction in ((x0 - base, y0, -sign), (x1 - base, y1, sign)):
                drift = (x1 - x0) / (y1 - y0) if y < halfway else 0.0
                x += drift * (bottom - y)  # this end of the slice is at x + drift × t
                area[0] += direction * x
                area[1] += direction * drift / 2
                moment[0] += direction * x * (x / 2 + base)
                moment[1] += direction * (x + base) * drift / 2
                moment[2] += direction * drift * drift / 6
        if abs(area[0] + area[1] * (top - bottom)) > 1e-14 * span:
            yield bottom, top, area, moment


class _TabulatedBands:
    """Bands measured on a fine grid, as tables of area / level and moment / level.

    Dividing by the level keeps the relative error small however weak the rules are.
    """

    def __init__(self, aggregated: AggregatedSet) -> None:
        self._tape = aggregated.tape
        edges = np.union1d(
            aggregated.grid(512), np.linspace(aggregated.low, aggregated.high, 2**13)
        )
        xs, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
        degrees = np.array([activated.set.sample(xs) for activated in aggregated.terms])
        self._weights = np.array([widths, widths * (xs - aggregated.origin)])
        self._whole = self._weights @ degrees[0]
        self._peak = max(float(degrees.max()), _WEAKEST)
        levels = self._peak * _level_at(np.linspace(0, _LAST, 2 * _TABLE_SIZES[-1] + 1))
        alone = [clipped_integrals(mu, self._weights, levels)[0] for mu in degrees if mu.any()]
        allowed = _TABLE_ERROR * np.min(alone, axis=0, initial=np.inf) / levels
        # A weak set's own area is small for good reason; it is no yardstick for the others.
        allowed = np.maximum(allowed, 1e-3 * _TABLE_ERROR * aggregated.scale)
        self._tables = {
            above: _downsampled(integrals / levels, allowed)
            for above, integrals in self._measure(degrees, levels).items()
        }

    def _measure(self, degrees: Floats, levels: Floats) -> dict[tuple[int, ...], Floats]:
        order = np.argsort(-degrees, axis=0, kind="stable")
        stacked = np.vstack([np.take_along_axis(degrees, order, 0), np.zeros(degrees.shape[1])])
        bands = {}
        for depth, masks in enumerate(np.cumsum(1 << order, axis=0)):
            roof, floor = stacked[depth], stacked[depth + 1]
            for mask in np.unique(masks[roof > floor]).tolist():
                here = (masks == mask) & (roof > floor)
                weights = self._weights[:, here]
                above = tuple(
                    activated for activated in range(len(degrees)) if mask >> activated & 1
                )
                bands[above] = clipped_integrals(roof[here], weights, levels)
                bands[above] -= clipped_integrals(floor[here], weights, levels)
        return bands

    def filled(self, strengths: list[Value]) -> Iterator[Integrals]:
        tape = self._tape
        levels = [tape.min(strength, self._peak) for strength in strengths]
        places = [_place_of(level / self._peak) for level in levels]
        for above, table in self._tables.items():
            level = tape.max(*(levels[activated] for activated in above))
            steps = table.shape[1] - 1
            place = tape.min(*(places[activated] for activated in above)) * (steps / _LAST)
            index = tape.floor(place)
            area, moment = (
                tape.lookup(row, index) + (place - index) * tape.lookup(rise, index)
                for row, rise in zip(table, np.diff(table, append=table[:, -1:]), strict=True)
            )
            yield level * area, level * moment

    def whole(self) -> tuple[float, float]:
        return float(self._whole[0]), float(self._whole[1])


def _downsampled(table: Floats, allowed: Floats) -> Floats:
    """The fewest evenly spaced columns from which straight lines give back the areas."""
    columns = np.arange(table.shape[1])
    for size in _TABLE_SIZES:
        stride = (table.shape[1] - 1) // size
        rebuilt = np.interp(columns, columns[::stride], table[0, ::stride])
        if np.all(abs(rebuilt - table[0]) <= allowed):
            break
    return table[:, ::stride]


# A Gaussian's width at level A is proportional to s = √(−log A). Tables are indexed by s / (s + 3),
# which spends most of their entries on strong rules and still reaches the very weakest.
def _place_of(level: Value) -> Value:
    tape = level.tape
    s = tape.sqrt(tape.max(-tape.log(tape.max(level, _WEAKEST)), 0))
    return s / (s + 3)


def _level_at(place: Floats) -> Floats:
    return np.exp(-((3 * place / (1 - place)) ** 2))


_LAST = float(1 / (1 + 3 / np.sqrt(-np.log(_WEAKEST))))
