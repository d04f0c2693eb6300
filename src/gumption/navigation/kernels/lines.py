"""Straight lines across the grid: what they cost, and pulling a path tight with them."""

from __future__ import annotations

import math
from typing import Any

from gumption.kernels.jit import kernel
from gumption.kernels.simd import Complex, at, clamp, maximum, minimum, to_int, traced, where
from gumption.navigation.kernels.walker import length
from gumption.support.arrays import Array

#: The x and y of the border's corner, a cell's width and height, and half the width and height,
#: in cells, of the box that must stay clear round a point.
Frame = tuple[float, float, float, float, float, float]
Line = tuple[float, ...]  # in cells: x, y, the run, and 1 over the run and the rise

#: A line that costs this many times as much as another differs from it only by rounding.
SAME_COST = 1 + 1e-11


@kernel
def line_cost(costs: Array, frame: Frame, a: complex, b: complex) -> float:
    """The integral of the cost from a to b, or infinity if the frame's box meets a blocked cell."""
    height, width = costs.shape
    line, row, last_row, sign, is_inside = _line(frame, a, b, width, height)
    if not is_inside:
        return math.inf
    total = 0.0
    while row != last_row + sign:
        col, last_col, span = _cross_row(frame, line, row)
        while col <= last_col:
            total += _cross_cell(costs, width, line, span, row, col)
            col += 1
        if not total < math.inf:
            return math.inf
        row += sign
    distance: float = length(b - a)
    return total * distance


@traced
def _line(frame: Frame, a: Any, b: Any, width: int, height: int) -> tuple[Any, ...]:
    """The line in cells, the rows that the box sweeps, and whether it stays inside the border."""
    left, top, dx, dy, _, margin_y = frame
    x, y = (a.real - left) / dx, (a.imag - top) / dy
    run, rise = (b.real - a.real) / dx, (b.imag - a.imag) / dy
    is_inside = True
    for end, size in ((x, width), (x + run, width), (y, height), (y + rise, height)):
        is_inside &= (end >= 1) & (end <= size - 1)
    sign = where(rise >= 0, 1, -1)
    line = x, y, run, 1 / (run + 1e-200), 1 / (rise + 1e-200)
    return line, to_int(y - sign * margin_y), to_int(y + rise + sign * margin_y), sign, is_inside


# With t from 0 to 1 along the line, each row and column is a span of t about its middle.


@traced
def _cross_row(frame: Frame, line: Line, row: int) -> tuple[Any, ...]:
    """The first and last column that the box sweeps in a row, and the line's own span of it."""
    (*_, margin_x, margin_y), (x, y, run, _, per_y) = frame, line
    middle, half, reach = (row + 0.5 - y) * per_y, abs(per_y) / 2, abs(per_y) * (0.5 + margin_y)
    ends = [x + run * clamp(middle + way, 0.0, 1.0) for way in (-reach, reach)]
    span = tuple(clamp(middle + way, 0.0, 1.0) for way in (-half, half))
    return to_int(minimum(*ends) - margin_x), to_int(maximum(*ends) + margin_x), span


@traced
def _cross_cell(costs: Array, width: int, line: Line, span: Any, row: int, col: int) -> Any:
    """The cell's cost times the line's span of it: infinite or NaN for a blocked one."""
    x, _, _, per_x, _ = line
    middle, half = (col + 0.5 - x) * per_x, abs(per_x) / 2
    inside = minimum(span[1], middle + half) - maximum(span[0], middle - half)
    return costs[row * width + col] * maximum(inside, 0.0)


@kernel
def fit(costs: Array, frame: Frame, epsilon: float, point: complex, cell: int) -> complex:
    """A point at which the frame's box is clear: this one, or else one near it in `cell`."""
    inner: complex = _well_inside(frame, epsilon, point, cell, costs.shape[1])
    for turn in range(3):
        candidate: complex = _moved_in(point, inner, turn)
        if candidate == inner or line_cost(costs, frame, candidate, inner) < math.inf:
            return candidate
    return inner


@traced
def _well_inside(frame: Frame, epsilon: float, point: Any, cell: int, width: int) -> Any:
    """The nearest point at which the box is all in the cell."""
    left, top, dx, dy, margin_x, margin_y = frame
    row = to_int((cell + 0.5) / width)
    x, y = left + (cell - row * width + 0.5) * dx, top + (row + 0.5) * dy
    play_x, play_y = (0.5 - margin_x - epsilon) * dx, (0.5 - margin_y - epsilon) * dy
    return Complex(
        clamp(point.real, x - play_x, x + play_x), clamp(point.imag, y - play_y, y + play_y)
    )


@traced
def _moved_in(point: Any, inner: Any, turn: int) -> Any:
    """Not at all, then along x, and then along y."""
    return Complex(
        where(turn == 1, inner.real, point.real), where(turn == 2, inner.imag, point.imag)
    )


@kernel
def pull_tight(costs: Array, frame: Frame, points: Array, totals: Array, count: int) -> int:
    """Drop the points that a clear line skips at no extra cost. Gives how many stay.

    `totals` comes as the cost of each point's cell, and is left as the cost as far as each point.
    The points that are kept close up in both arrays.
    """
    price = at(totals, 0)
    for i in range(count):
        price = _add_up(points, totals, i, price)
    for _ in range(2):  # a line that failed the first time may hide a longer one that is clear
        kept, anchor, spent = 0, 0, 0.0
        while anchor < count - 1:
            # Gallop ahead until a line fails, and then bisect.
            good, bad, stride = anchor + 1, count, 1
            cost = at(totals, good) - spent
            while good + 1 < bad:
                probe = minimum(where(bad == count, good + stride, good + bad >> 1), bad - 1)
                line = line_cost(costs, frame, at(points, kept), at(points, probe))
                if line <= at(totals, probe) * SAME_COST - spent:
                    good, cost, stride = probe, line, 2 * stride
                else:
                    bad = probe
            anchor, spent, kept = good, at(totals, good), kept + 1
            _keep(points, totals, kept, good, cost)
        count = kept + 1
    return count


@traced
def _add_up(points: Array, totals: Array, i: int, last_price: float) -> Any:
    price, last = totals[i], maximum(i - 1, 0)
    move = length(points[i] - points[last]) * (price + last_price) / 2
    totals[i] = where(i > 0, totals[last] + move, 0.0)
    return price


@traced
def _keep(points: Array, totals: Array, kept: int, index: int, cost: float) -> None:
    points[kept], totals[kept] = points[index], totals[kept - 1] + cost


@kernel
def lines_are_clear(
    costs: Array, frame: Frame, starts: Array, ends: Array, is_clear: Array
) -> None:
    for i in range(len(is_clear)):
        is_clear[i] = line_cost(costs, frame, at(starts, i), at(ends, i)) < math.inf
