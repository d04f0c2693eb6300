"""Numerical integration: walk across the range in small cells, for any norms and moving terms."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import inf
from typing import NamedTuple

import numpy as np

from gumption.lower.accumulation import pick, strongest
from gumption.lower.defuzzify import quadrature
from gumption.lower.defuzzify.aggregation import (
    THRESHOLDED,
    ActivatedTerm,
    AggregatedSet,
    CrispResult,
    graded,
)
from gumption.lower.defuzzify.bisector import BALANCE
from gumption.lower.defuzzify.maxima import TIE, farther_from_zero, nearer_to_zero, point_width
from gumption.lower.norms import DISCONTINUOUS
from gumption.lower.sets import Floats, FuzzySet
from gumption.tape import Operand, Value

# (state, x, the cell's width, the aggregated set's height at x) to the next state
_Visit = Callable[[list[Value], Value, Value, Value], list[Value]]

# Cells between two cuts that keep the error under 1e-4 of the range. It falls with their square
# where the aggregated set only bends, but only in step with them where it jumps or a top is sought.
_FOR_BENDS = 96
_FOR_JUMPS = 2048
_LONGEST_TABLE = 8192
_HALVINGS = 54  # from the width of a piece to the last bit
_TOP_UNKNOWN = ("gaussian_product", "sigmoid_product", "sigmoid_difference", "function")
_MOST_SEGMENT_TERMS = 2_000  # summed over all segments, each of which has code of its own


def sampled(aggregated: AggregatedSet, method: str) -> CrispResult:
    norms = {aggregated.aggregate, *(activated.implication for activated in aggregated.terms)}
    norms -= {*THRESHOLDED}  # the walk stops at their jumps
    jumps = bool(norms & DISCONTINUOUS) or any(fuzzy_set.formula for fuzzy_set in aggregated.sets)
    if method == "centroid":
        return _centroid(aggregated, _FOR_JUMPS if jumps else _FOR_BENDS)
    if method == "bisector":
        return _bisector(aggregated, _FOR_JUMPS if jumps else 6 * _FOR_BENDS)
    return _maxima(aggregated, method)


def _centroid(aggregated: AggregatedSet, cells: int) -> CrispResult:
    middle = aggregated.origin

    def visit(state: list[Value], x: Value, width: Value, height: Value) -> list[Value]:
        return [state[0] + width * height, state[1] + width * height * (x - middle)]

    if quadrature.is_smooth(aggregated):
        rule = quadrature.gauss_rule(aggregated)
        area, moment = _walk_precomputed(aggregated, *rule, [0, 0], visit)
    else:
        area, moment = _walk(aggregated, cells, [0, 0], visit)
    return CrispResult(middle + moment / area, area > 0)


def _bisector(aggregated: AggregatedSet, cells: int) -> CrispResult:
    tape = aggregated.tape
    (total,) = _walk(aggregated, cells, [0], lambda state, _, w, height: [state[0] + w * height])
    # Aiming a hair to each side of half finds both ends of a gap.
    targets = [total * (0.5 + side * 1e3 * BALANCE) for side in (-1, 1)]

    def visit(state: list[Value], x: Value, width: Value, height: Value) -> list[Value]:
        area, *ends = state
        for k, goal in enumerate(targets):
            passed = tape.clamp((goal - area) / (width * height), 0, 1)
            ends[k] = tape.select(area < goal, x + width * (passed - 0.5), ends[k])
        return [area + width * height, *ends]

    _, left, right = _walk(aggregated, cells, [0, aggregated.low, aggregated.low], visit)
    return CrispResult((left + right) / 2, total > 0)


def _maxima(aggregated: AggregatedSet, method: str) -> CrispResult:
    tape = aggregated.tape

    def climb(state: list[Value], _: Value, __: Value, height: Value) -> list[Value]:
        return [tape.max(height, state[0])]

    (highest,) = _walk(aggregated, _FOR_JUMPS, [0], climb, at_edges=True)

    def visit(state: list[Value], x: Value, _: Value, height: Value) -> list[Value]:
        previous, first, last, plateau_end, length, moment, count, total, below, above = state
        is_top = (height >= highest * (1 - TIE)) & (x > last)
        goes_on = is_top & last.equals(previous)
        is_plateau = is_top & ((count < 1) | (goes_on & plateau_end.equals(previous)))
        run = tape.select(goes_on, x - previous, 0)
        return [
            x,
            tape.select(is_top, tape.min(x, first), first),
            tape.select(is_top, x, last),
            tape.select(is_plateau, x, plateau_end),
            length + run,
            moment + run * (x - run / 2),
            count + tape.number(is_top),
            total + tape.select(is_top, x, 0),
            tape.select(is_top & (x <= 0), x, tape.select(goes_on & (previous < 0), 0, below)),
            tape.select(is_top & (x >= 0), tape.min(x, above), above),
        ]

    _, first, last, plateau_end, length, moment, count, total, below, above = _walk(
        aggregated, _FOR_JUMPS, [inf, inf, -inf, -inf, 0, 0, 0, 0, -inf, inf], visit, at_edges=True
    )
    values = {
        "smallest_of_maxima": first,
        "largest_of_maxima": last,
        "smallest_absolute_maximum": nearer_to_zero(below, above, point_width(aggregated)),
        "largest_absolute_maximum": farther_from_zero(first, last, point_width(aggregated)),
        "first_plateau": (first + plateau_end) / 2,
        "mean_of_maxima": tape.select(length > 0, moment / length, total / count),
    }
    return CrispResult(values[method], highest > 0)


def _walk(
    aggregated: AggregatedSet,
    cells: int,
    initial: Sequence[Operand],
    visit: _Visit,
    *,
    at_edges: bool = False,
) -> list[Value]:
    """Visit `cells` cells between each two cuts, left to right, at their middles or left edges."""
    tape = aggregated.tape
    # All that is left of a weak one is a sliver at its top, so the walk must find where that is.
    thresholded = [
        activated for activated in aggregated.terms if activated.implication in THRESHOLDED
    ]
    is_known = aggregated.is_fixed and not (thresholded or at_edges)
    if is_known and len(edges := aggregated.grid(cells)) <= _LONGEST_TABLE:
        if cells == _FOR_BENDS:
            edges = quadrature.respaced(aggregated, edges)
        widths = np.diff(edges)
        return _walk_precomputed(aggregated, edges[:-1] + widths / 2, widths, initial, visit)

    even = np.linspace(aggregated.low, aggregated.high, 9 if cells == _FOR_JUMPS else 2)
    if aggregated.is_fixed:
        marks = [tape.constant(x) for x in np.union1d(aggregated.cuts(), even)[1:]]
    else:
        marks = [
            *map(tape.constant, even[1:]),
            *(m for s in aggregated.sets for m in s.breakpoints),
        ]
    sets = dict.fromkeys(activated.set for activated in thresholded)
    marks += [_top(each, marks, aggregated) for each in sets if each.term.shape in _TOP_UNKNOWN]
    marks = list(dict.fromkeys(marks))
    crossings = sum(_most_crossings(activated.set) for activated in thresholded)

    def walk_piece(_: Value, carried: list[Value]) -> list[Value]:
        left, spare, *state = carried
        right = tape.min(aggregated.high, *(tape.select(mark > left, mark, inf) for mark in marks))
        if thresholded:
            crossing = _first_crossing(thresholded, left, right)
            stops = (crossing < right) & (spare > 0)
            right, spare = tape.select(stops, crossing, right), spare - tape.number(stops)

        def walk_cell(k: Value, state: list[Value]) -> list[Value]:
            start, end = (left + (right - left) * graded(n / cells) for n in (k, k + 1))
            x = start if at_edges else start + 0.5 * (end - start)
            return visit(state, x, end - start, aggregated.height_at(x))

        return [right, spare, *tape.loop(cells, state, walk_cell)]

    # Visiting left edges takes one more piece, of no width, to reach the end of the range.
    pieces = len(marks) + crossings + at_edges
    return tape.loop(pieces, [aggregated.low, crossings, *initial], walk_piece)[2:]


def _most_crossings(fuzzy_set: FuzzySet) -> int:
    """How often its degree may pass one level."""
    if fuzzy_set.term.shape == "points":
        return len(fuzzy_set.parameters) // 2
    return {"function": 8, "sigmoid_difference": 4}.get(fuzzy_set.term.shape, 2)


def _first_crossing(terms: Sequence[ActivatedTerm], left: Value, right: Value) -> Value:
    """Where one of the terms first begins or ends, or else `right`. Each is monotonic here."""
    tape = left.tape

    def present(x: Value) -> list[Value]:
        return [tape.number(activated.height(activated.set.degree(x)) > 0) for activated in terms]

    at_left = present(left)

    def halve(_: Value, ends: list[Value]) -> list[Value]:
        same, changed = ends
        middle = same + (changed - same) / 2
        is_same = tape.sum(abs(a - b) for a, b in zip(at_left, present(middle), strict=True)) < 1
        return [tape.select(is_same, middle, same), tape.select(is_same, changed, middle)]

    found = tape.loop(_HALVINGS, [left, right], halve)[1]
    misses = (abs(activated.set.degree(found) + activated.strength - 1) for activated in terms)
    tape.equations[found] = tape.min(*misses)
    return found


def _top(fuzzy_set: FuzzySet, starts: Sequence[Value], aggregated: AggregatedSet) -> Value:
    """Where the set is highest, by climbing in ever shorter steps from the best of `starts`."""
    tape = aggregated.tape

    def highest(xs: Sequence[Value]) -> Value:
        xs = [tape.clamp(x, aggregated.low, aggregated.high) for x in xs]
        return pick(strongest([fuzzy_set.degree(x) for x in xs])[0], xs)

    def climb(_: Value, state: list[Value]) -> list[Value]:
        x, step = state
        return [highest([x, x - step, x + step]), step / 2]

    return tape.loop(_HALVINGS, [highest(starts), (aggregated.high - aggregated.low) / 2], climb)[0]


def _walk_precomputed(
    aggregated: AggregatedSet,
    middles: Floats,
    widths: Floats,
    initial: Sequence[Operand],
    visit: _Visit,
) -> list[Value]:
    """Visit cells at which the sets' degrees can be worked out beforehand."""
    state = [aggregated.tape.value(start) for start in initial]
    for segment in _segments(aggregated, middles, widths):
        state = _walk_segment(aggregated, segment, state, visit)
    return state


def _walk_segment(
    aggregated: AggregatedSet, segment: _Segment, state: list[Value], visit: _Visit
) -> list[Value]:
    tape = aggregated.tape
    # Sets that hold level come first, so that their terms are combined outside the loop.
    rows = sorted(segment.degrees.items(), key=lambda item: bool(np.ptp(item[1])))

    def look_up(k: Value, state: list[Value]) -> list[Value]:
        height = aggregated.height({each: tape.lookup(row, k) for each, row in rows})
        return visit(state, tape.lookup(segment.middles, k), tape.lookup(segment.widths, k), height)

    if len(segment.widths) == 1:
        return look_up(tape.constant(0), state)
    return tape.loop(len(segment.widths), state, look_up)


class _Segment(NamedTuple):
    """Neighbouring cells, with the degree in each of the sets that are above 0 there."""

    middles: Floats
    widths: Floats
    degrees: dict[FuzzySet, Floats]


def _segments(aggregated: AggregatedSet, middles: Floats, widths: Floats) -> list[_Segment]:
    """Join the cells over which no set changes, and split the range where a set begins or ends."""
    sets = aggregated.sets
    degrees = np.array([each.sample(middles) for each in sets])
    firsts = _changes(degrees)[:-1]
    moments, widths = np.add.reduceat([middles * widths, widths], firsts, axis=1)
    middles = np.divide(moments, widths, out=middles[firsts], where=widths > 0)
    degrees = degrees[:, firsts]

    present = degrees != 0
    bounds = _changes(present)
    terms = [len(aggregated.terms_by_set[each]) for each in sets]
    if np.sum(terms @ present[:, bounds[:-1]]) > _MOST_SEGMENT_TERMS:
        bounds = bounds[[0, -1]]
    return [
        _Segment(
            middles[start:stop],
            widths[start:stop],
            {
                sets[k]: degrees[k, start:stop]
                for k in np.flatnonzero(present[:, start:stop].any(1))
            },
        )
        for start, stop in pairwise(bounds.tolist())
    ]


def _changes(table: np.ndarray) -> np.ndarray:
    """The index of each column that differs from the one before it, and then their number."""
    return np.flatnonzero([True, *(table[:, 1:] != table[:, :-1]).any(axis=0), True])
