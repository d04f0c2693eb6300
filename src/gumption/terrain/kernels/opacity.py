"""How much of a view gets through forest, smoke and the like."""

from __future__ import annotations

import math

from gumption.kernels.jit import inlined, kernel
from gumption.kernels.simd import clamp, maximum, minimum
from gumption.support.arrays import Array
from gumption.terrain.kernels.grid import Frame, Point, point_at
from gumption.terrain.kernels.surface import triangle


@kernel
def attenuate(
    heights: Array,
    frames: Array,
    opacity: Array,
    depth: Array,
    starts: Array,
    ends: Array,
    degrees: Array,
) -> None:
    """Multiply each degree by (1 − opacity) ** length, for each stretch of its ray in cover.

    Cover reaches `depth` above the ground: one number, or one for each cell.
    """
    frame = frames[0]
    for i in range(len(degrees)):
        if degrees[i] > 0:
            a, b = point_at(starts, i, frame), point_at(ends, i, frame)
            if (b[0], b[1], b[2]) < (a[0], a[1], a[2]):  # both ways round give the same bits
                a, b = b, a
            degrees[i] *= _transmitted(heights, frame, opacity, depth, a, b)


@inlined
def _transmitted(
    heights: Array, frame: Frame, opacity: Array, depth: Array, a: Point, b: Point
) -> float:
    x, y = (a[0] - frame.x0) / frame.dx, (a[1] - frame.y0) / frame.dy
    across, along, up = (b[0] - a[0]) / frame.dx, (b[1] - a[1]) / frame.dy, b[2] - a[2]
    t, end = _within(x, across, frame.cols, 0.0, 1.0)
    t, end = _within(y, along, frame.rows, t, end)
    col = int(clamp(x + t * across, 0.0, frame.cols - 1.0))
    row = int(clamp(y + t * along, 0.0, frame.rows - 1.0))
    loss, last_opacity, density = 0.0, 0.0, 0.0
    while t < end and 0 <= row < frame.rows and 0 <= col < frame.cols:
        next_col = (col + (across > 0) - x) / across if across else math.inf
        next_row = (row + (along > 0) - y) / along if along else math.inf
        stop = clamp(minimum(next_col, next_row), t, end)
        cell = row * frame.cols + col
        if opacity[cell] > 0 and stop > t:
            near = (x + t * across - col, y + t * along - row, a[2] + t * up)
            far = (x + stop * across - col, y + stop * along - row, a[2] + stop * up)
            share = _covered(
                heights, frame, row, col, near, far, depth[minimum(cell, len(depth) - 1)]
            )
            if share > 0:
                if opacity[cell] != last_opacity:
                    last_opacity = opacity[cell]
                    density = -math.log1p(-minimum(last_opacity, 1.0))
                loss += density * share * (stop - t)
        t = stop
        if next_col < next_row:
            col += 1 if across > 0 else -1
        else:
            row += 1 if along > 0 else -1
    length = math.sqrt((b[0] - a[0]) ** 2 + (b[1] - a[1]) ** 2 + up**2)
    return math.exp(-loss * length) if length > 0 else 1.0


@inlined
def _within(x: float, rate: float, size: int, start: float, end: float) -> tuple[float, float]:
    """Narrow start..end to where x + t × rate lies from 0 to `size`."""
    if rate == 0:
        return (start, end) if 0 <= x <= size else (1.0, 0.0)
    one, other = -x / rate, (size - x) / rate
    return maximum(start, minimum(one, other)), minimum(end, maximum(one, other))


@inlined
def _covered(
    heights: Array, frame: Frame, row: int, col: int, a: Point, b: Point, depth: float
) -> float:
    """The share of ab, in a cell's own coordinates, that is less than `depth` above its ground."""
    # Positive over the cell's second triangle.
    side_a = a[0] + a[1] - 1.0 if frame.anti else a[1] - a[0]
    side_b = b[0] + b[1] - 1.0 if frame.anti else b[1] - b[0]
    split = side_a / (side_a - side_b) if side_a * side_b < 0 else 1.0
    share = 0.0
    for start, stop in ((0.0, split), (split, 1.0)):
        half = int(side_a + (start + stop) / 2 * (side_b - side_a) > 0)
        p, q, r = triangle(heights, frame, row, col, half)
        corner_u = half if frame.anti else 1 - half
        over_a = a[2] - p[2] - _rise(p, q, r, a[0] - corner_u, a[1] - half, corner_u, half) - depth
        over_b = b[2] - p[2] - _rise(p, q, r, b[0] - corner_u, b[1] - half, corner_u, half) - depth
        near, far = over_a + start * (over_b - over_a), over_a + stop * (over_b - over_a)
        if near < 0 or far < 0:
            share += (
                (stop - start) * (minimum(near, 0.0) + minimum(far, 0.0)) / -(abs(near) + abs(far))
            )
    return share


@inlined
def _rise(p: Point, q: Point, r: Point, u: float, v: float, corner_u: int, corner_v: int) -> float:
    return (q[2] - p[2]) * u * (1 - 2 * corner_u) + (r[2] - p[2]) * v * (1 - 2 * corner_v)
