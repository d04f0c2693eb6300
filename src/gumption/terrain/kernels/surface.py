"""The surface's triangles: the ground under a point, and where a segment goes under it.

Triangles are numbered 2 × (row × cols + col) + half. Their vertices are the float64 points
(x0 + col × dx, y0 + row × dy, height), as in a mesh built from the map.
"""

from __future__ import annotations

import math
from typing import Any

from gumption.kernels.jit import kernel, routine, stack
from gumption.kernels.predicates import side, two_sum, volume
from gumption.kernels.simd import (
    LANES,
    at,
    clamp,
    columns,
    fma,
    lane_numbers,
    maximum,
    minimum,
    row,
    sqrt,
    table,
    to_int,
    traced,
    where,
)
from gumption.support.arrays import Array
from gumption.terrain.kernels.grid import ROUNDING, Frame, Point, over_map

Triangle = tuple[Point, Point, Point]
#: Height, the normal's x, y and z, and the cell's row and column.
Sample = tuple[float, float, float, float, int, int]

_ULP = 2.0**-52
_SAMPLES = table(
    [(name, "f8") for name in ("z", "nx", "ny", "nz")]
    + [("row", "i4"), ("col", "i4"), ("is_sure", "?")]
)


@traced
def triangle(heights: Array, frame: Frame, row: int, col: int, half: int) -> Triangle:
    """Half of a cell: its right-angled corner, then the neighbours along x and along y."""
    offset = half ^ 1 - frame.anti
    r, c = row + half, col + offset
    other_r, other_c = row + 1 - half, col + 1 - offset
    x, y, width = frame.x0 + c * frame.dx, frame.y0 + r * frame.dy, frame.cols + 1
    return (
        (x, y, at(heights, r * width + c)),
        (frame.x0 + other_c * frame.dx, y, at(heights, r * width + other_c)),
        (x, frame.y0 + other_r * frame.dy, at(heights, other_r * width + c)),
    )


@traced
def normal(corners: Triangle) -> Point:
    p, q, r = corners
    x, y = (p[2] - q[2]) / (q[0] - p[0]), (p[2] - r[2]) / (r[1] - p[1])
    length = sqrt(x * x + y * y + 1.0)
    return x / length + 0.0, y / length + 0.0, 1.0 / length  # adding 0 turns −0 into 0


@routine
def intersect(p: Point, q: Point, r: Point, a: Point, b: Point) -> float:
    """How far along ab it first goes strictly under the anticlockwise triangle pqr, or infinity.

    Whether it does rests on signs alone, so that is exact.
    """
    if not _reaches_below(p, q, r, a, b) or _is_one_sign(
        side(a, b, p), side(a, b, q), side(a, b, r)
    ):
        return math.inf
    gap_a, gap_b = volume(p, q, r, a), volume(p, q, r, b)
    if gap_a >= 0 and gap_b >= 0:
        return math.inf
    fraction = gap_a / (gap_a - gap_b) if gap_a > 0 else 0.0
    for _ in range(3):
        inside_a, inside_b = side(p, q, a), side(p, q, b)
        if inside_a < 0 and inside_b < 0:
            return math.inf
        # The gap where ab crosses the line pq is volume(p, q, a, b) / (inside_a − inside_b).
        leaves_before_sinking = inside_b < 0 and gap_a >= 0
        enters_after_rising = inside_a < 0 and gap_b >= 0
        if leaves_before_sinking or enters_after_rising:
            twist = volume(p, q, a, b)
            if twist == 0 or (twist > 0) == leaves_before_sinking:
                return math.inf
        if inside_a < 0:
            fraction = maximum(fraction, inside_a / (inside_a - inside_b))
        p, q, r = q, r, p
    return fraction


@traced
def _reaches_below(p: Point, q: Point, r: Point, a: Point, b: Point) -> Any:
    """Whether ab is anywhere lower than the triangle's top. False for a hole."""
    return _is_solid(p, q, r) & (minimum(a[2], b[2]) < maximum(p[2], maximum(q[2], r[2])))


@traced
def _is_solid(p: Point, q: Point, r: Point) -> bool:
    return abs(p[2] + q[2] + r[2]) < math.inf


@traced
def _is_one_sign(a: float, b: float, c: float) -> Any:
    return (minimum(a, minimum(b, c)) > 0) | (maximum(a, maximum(b, c)) < 0)


@kernel
def ground_at(heights: Array, frames: Array, x: float, y: float) -> Sample:
    return ground(heights, frames[0], x, y)


@kernel
def ground_at_each(
    heights: Array, frames: Array, xs: Array, ys: Array, zs: Array, normals: Array, cells: Array
) -> bool:
    """Gives whether every point is over ground. `normals` and `cells` may be empty.

    Points go in vectors, but for those in doubt.
    """
    frame, samples, is_ground = frames[0], stack(1, _SAMPLES)[0], True
    for i in range(len(xs)):
        if i % LANES == 0:
            _sample_lanes(heights, frame, xs, ys, i, samples)
        is_sure, sample = _sampled(samples, i % LANES)
        zs[i], x, y, z, r, c = sample if is_sure else ground(heights, frame, xs[i], ys[i])
        is_ground &= r >= 0
        if len(cells):
            normals[i, 0], normals[i, 3 - frame.up], normals[i, frame.up] = x, y, z
            cells[i, 0], cells[i, 1] = r, c
    return is_ground


@traced
def _sample_lanes(
    heights: Array, frame: Frame, xs: Array, ys: Array, first: int, samples: Any
) -> None:
    """What `ground` gives, for points whose triangle and height need no exact determinant."""
    x, y, out = xs[lane_numbers() + first], ys[lane_numbers() + first], columns(samples)
    across, along = (x - frame.x0) / frame.dx, (y - frame.y0) / frame.dy
    out.col = to_int(clamp(across, 0.0, frame.cols - 1))
    out.row = to_int(clamp(along, 0.0, frame.rows - 1))
    across = where(frame.anti != 0, across - out.col, 1 - (across - out.col))
    half = where(across + (along - out.row) > 1, 1, 0)
    p, q, r = corners = triangle(heights, frame, out.row, out.col, half)
    (u, is_u_exact), (v, is_v_exact) = _share(x, p[0], q[0]), _share(y, p[1], r[1])
    z, tidy = _height(corners, x, y)
    is_exact = is_u_exact & is_v_exact & (tidy < math.inf)
    roundings = _roundings((p[2], q[2], r[2]), (1.0 - u - v, u, v))
    out.z = where(is_exact & (roundings == 0), tidy, z)
    out.nx, out.ny, out.nz = normal(corners)
    is_inside = (u > 0) & (v > 0) & ((u + v < 1 - ROUNDING) | is_exact & (u + v == 1) & (half == 0))
    is_known = ~(tidy < math.inf) | is_exact & (roundings <= 1)  # two might cancel
    out.is_sure = is_inside & is_known & _is_solid(*corners)


@traced
def _sampled(samples: Any, lane: int) -> tuple[Any, ...]:
    one = row(samples, lane)
    return one.is_sure, (one.z, one.nx, one.ny, one.nz, one.row, one.col)


def _share(x: Any, start: Any, end: Any) -> tuple[Any, Any]:
    """Of the way from `start` to `end`, and whether that is free of rounding."""
    (gone, lost), (way, more_lost) = two_sum(x, -start), two_sum(end, -start)
    share = gone / way
    return share, (lost == 0) & (more_lost == 0) & (fma(share, way, -gone) == 0)


def _roundings(values: Any, weights: Any) -> Any:
    """How many of the steps of a weighted sum are rounded."""
    total, count = 0.0, 0
    for value, weight in zip(values, weights, strict=True):
        total, lost = two_sum(value * weight, total)
        count = count + (lost != 0) + (fma(value, weight, -(value * weight)) != 0)
    return count


@routine
def ground(heights: Array, frame: Frame, x: float, y: float) -> Sample:
    """NaN and −1 where there is none. A point on an edge takes any triangle that is no hole."""
    for candidate in range(8):
        is_possible, row, col, corners = _candidate(heights, frame, x, y, candidate)
        p, q, r = corners
        if is_possible and side(q, r, (x, y, 0.0)) * (1 - 2 * frame.anti) <= 0:
            z, tidy = _height(corners, x, y)
            # Use the exact height if a float can hold it, so that tidy inputs give tidy results.
            if tidy < math.inf and volume(p, q, r, (x, y, tidy)) == 0:
                z = tidy
            nx, ny, nz = normal(corners)
            return z, nx, ny, nz, row, col
    return math.nan, math.nan, math.nan, math.nan, -1, -1


@traced
def _candidate(
    heights: Array, frame: Frame, x: float, y: float, number: int
) -> tuple[Any, int, int, Triangle]:
    """One of the eight triangles of the cells that may hold a point, and whether its cell does."""
    first_col, last_col = _cells_at(x, frame.x0, frame.dx, frame.cols)
    first_row, last_row = _cells_at(y, frame.y0, frame.dy, frame.rows)
    row, col = last_row - (number >> 2), last_col - (number >> 1 & 1)
    corners = triangle(heights, frame, row, col, number & 1)
    holds = over_map(frame, (x, y, 0.0)) & (row >= first_row) & (col >= first_col)
    return holds & _is_solid(*corners), row, col, corners


def _cells_at(x: float, origin: float, size: float, count: int) -> tuple[int, int]:
    """The first and last cell that hold a coordinate. They differ on a grid line."""
    line = to_int(clamp((x - origin) / size + 0.5, 0.0, count))
    position = origin + line * size
    return maximum(line - (x <= position), 0), minimum(line - (x < position), count - 1)


@traced
def _height(corners: Triangle, x: float, y: float) -> tuple[float, float]:
    """The height rounded upwards, so that whatever is put on the ground is never under it, and
    one that may be exact if the point is at a tidy share of its cell, or else NaN."""
    p, q, r = corners
    u, v = (x - p[0]) / (q[0] - p[0]), (y - p[1]) / (r[1] - p[1])
    is_tidy = (u * 4096 == to_int(u * 4096)) & (v * 4096 == to_int(v * 4096))
    tidy = where(is_tidy, p[2] * (1.0 - u - v) + q[2] * u + r[2] * v, math.nan)
    along_x, along_y = u * (q[2] - p[2]), v * (r[2] - p[2])
    z, lost = two_sum(p[2], along_x + along_y + ROUNDING / 8 * (abs(along_x) + abs(along_y)))
    return where(lost > 0, z + abs(z) * _ULP, z), tidy
