"""Straight lines across the grid: what they cost, and pulling a path tight with them."""

from __future__ import annotations

import math

from gumption.terrain.kernels.grid import Array
from gumption.terrain.kernels.jit import inlined, kernel

#: The x and y of the border's corner, a cell's width and height, and half the width and height,
#: in cells, of the box that must stay clear round a point.
Frame = tuple[float, float, float, float, float, float]

#: A line that costs this many times as much as another differs from it only by rounding.
SAME_COST = 1 + 1e-11


@kernel
def line_cost(costs: Array, frame: Frame, a: complex, b: complex) -> float:
    """The integral of the cost from a to b, or infinity if the frame's box meets a blocked cell."""
    left, top, dx, dy, margin_x, margin_y = frame
    height, width = costs.shape
    x, y = (a.real - left) / dx, (a.imag - top) / dy
    run, rise = (b.real - a.real) / dx, (b.imag - a.imag) / dy
    if not (1 <= x <= width - 1 and 1 <= x + run <= width - 1):
        return math.inf
    if not (1 <= y <= height - 1 and 1 <= y + rise <= height - 1):
        return math.inf
    # With t from 0 to 1 along the line, each row and column is a span of t about its middle.
    per_x, per_y = 1 / (run + 1e-200), 1 / (rise + 1e-200)
    half_x, half_y, reach = abs(per_x) / 2, abs(per_y) / 2, abs(per_y) * (0.5 + margin_y)
    sign = 1 if rise >= 0 else -1
    total = 0.0
    for row in range(int(y - sign * margin_y), int(y + rise + sign * margin_y) + sign, sign):
        middle = (row + 0.5 - y) * per_y
        enter, leave = x + run * _unit(middle - reach), x + run * _unit(middle + reach)
        first, last = (enter, leave) if run > 0 else (leave, enter)
        early, late = _unit(middle - half_y), _unit(middle + half_y)
        for col in range(int(first - margin_x), int(last + margin_x) + 1):
            if costs[row, col] == math.inf:
                return math.inf
            centre = (col + 0.5 - x) * per_x
            start = early if early > centre - half_x else centre - half_x
            end = late if late < centre + half_x else centre + half_x
            total += costs[row, col] * (end - start if end > start else 0.0)
    return total * math.hypot(run * dx, rise * dy)


@inlined
def _unit(t: float) -> float:
    return 0.0 if t < 0 else 1.0 if t > 1 else t


@kernel
def pull_tight(costs: Array, frame: Frame, points: Array, totals: Array) -> int:
    """Drop the points that a clear line can skip at no extra cost, and give the number left.

    `totals` is the cost as far as each point. The rest close up in both arrays.
    """
    kept = anchor = 0
    spent = totals[0]
    while anchor < len(points) - 1:
        # Gallop ahead until a line fails, and then bisect.
        good, bad, stride = anchor + 1, len(points), 1
        cost = totals[good] - spent
        while good + 1 < bad:
            probe = good + stride if bad == len(points) else good + bad >> 1
            probe = probe if probe < bad else bad - 1
            line = line_cost(costs, frame, points[kept], points[probe])
            if line <= totals[probe] * SAME_COST - spent:
                good, cost, stride = probe, line, 2 * stride
            else:
                bad = probe
        anchor, spent = good, totals[good]
        kept += 1
        points[kept], totals[kept] = points[good], totals[kept - 1] + cost
    return kept + 1


@kernel
def lines_are_clear(
    costs: Array, frame: Frame, starts: Array, ends: Array, is_clear: Array
) -> None:
    for i in range(len(is_clear)):
        is_clear[i] = line_cost(costs, frame, starts[i], ends[i]) < math.inf
