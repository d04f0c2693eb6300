"""Lines of sight and first hits, for one ray or a batch. All refuse points that are out of reach."""

from __future__ import annotations

import math

import numpy as np

from gumption.terrain.kernels.grid import (
    ROUNDING,
    Array,
    Frame,
    Point,
    blend,
    in_reach,
    over_map,
    point_at,
)
from gumption.terrain.kernels.jit import inlined, kernel, stack
from gumption.terrain.kernels.triangles import normal, triangle
from gumption.terrain.kernels.walk import Strike, walk

_BLOCK = 256
_LINES = 6 * _BLOCK  # each ray's start and extent, in cells
# Where along its rays a block is probed, for as long as a probe stops one ray in _WORTHWHILE.
_PROBES = (0.5, 0.25, 0.75, 0.125, 0.875, 0.375, 0.625, 0.0625, 0.9375, 0.03125, 0.96875)
_WORTHWHILE = 16


@kernel
def trace(
    heights: Array,
    chunks: Array,
    frames: Array,
    a0: float,
    a1: float,
    a2: float,
    b0: float,
    b1: float,
    b2: float,
    hit: Array,
) -> tuple[float, int, int]:
    """One ray's fraction (NaN if refused), row and column. `hit` is for point and normal, or empty."""
    frame = frames[0]
    a, b = ((a0, a1, a2), (b0, b1, b2)) if frame.up == 2 else ((a0, a2, a1), (b0, b2, b1))
    if not in_reach(a) & in_reach(b):
        return math.nan, -1, -1
    strike = walk(heights, chunks, frame, a, b, len(hit) > 0)
    row, col = _describe(heights, frame, a, b, strike, hit[0], hit[1]) if len(hit) else (-1, -1)
    return strike[0], row, col


@kernel
def first_hits(
    heights: Array,
    chunks: Array,
    frames: Array,
    starts: Array,
    ends: Array,
    fractions: Array,
    points: Array,
    normals: Array,
    cells: Array,
) -> bool:
    frame = frames[0]
    for i in range(len(fractions)):
        a, b = point_at(starts, i, frame), point_at(ends, i, frame)
        if not in_reach(a) & in_reach(b):
            return False
        strike = walk(heights, chunks, frame, a, b, np.bool_(True))
        fractions[i] = strike[0]
        cells[i, 0], cells[i, 1] = _describe(heights, frame, a, b, strike, points[i], normals[i])
    return True


@inlined
def _describe(
    heights: Array, frame: Frame, a: Point, b: Point, strike: Strike, point: Array, facing: Array
) -> tuple[int, int]:
    """Fill in a hit's point and normal, and give its cell."""
    fraction, struck = strike
    row = col = -1
    where = tilt = (math.nan, math.nan, math.nan)
    if struck >= 0:
        row, col = divmod(struck >> 1, frame.cols)
        tilt = normal(triangle(heights, frame, row, col, struck & 1))
        where = (
            a[0] + fraction * (b[0] - a[0]),
            a[1] + fraction * (b[1] - a[1]),
            a[2] + fraction * (b[2] - a[2]),
        )
    point[0], point[3 - frame.up], point[frame.up] = where
    facing[0], facing[3 - frame.up], facing[frame.up] = tilt
    return row, col


@kernel
def lines_of_sight(
    heights: Array, chunks: Array, frames: Array, starts: Array, ends: Array, seen: Array
) -> bool:
    """Fill in `seen`. Most blocked rays are well under the ground somewhere, so probe first."""
    frame = frames[0]
    lines = stack(_LINES, np.float64)
    open_rays = stack(_BLOCK, np.uint8)
    for first in range(0, len(seen), _BLOCK):
        count = min(_BLOCK, len(seen) - first)
        for slot in range(count):
            a, b = point_at(starts, first + slot, frame), point_at(ends, first + slot, frame)
            if not in_reach(a) & in_reach(b):
                return False
            for field, value in enumerate(_line(frame, a, b)):
                lines[np.uint64(6 * slot + field)] = value
            open_rays[slot], seen[first + slot] = slot, False
        for fraction in _PROBES:
            before, count = count, 0
            for slot in range(before):  # no branches, so reads from the map overlap
                open_rays[np.uint64(count)] = ray = open_rays[slot]
                count += not _buried(heights, frame, lines, 6 * ray, fraction)
            if (before - count) * _WORTHWHILE <= before:
                break
        for slot in range(count):
            index = first + np.int64(open_rays[slot])
            a, b = point_at(starts, index, frame), point_at(ends, index, frame)
            if b[2] < a[2]:  # what blocks a ray is likelier near its lower end
                a, b = b, a
            seen[index] = walk(heights, chunks, frame, a, b, np.bool_(False))[0] == math.inf
    return True


@inlined
def _line(frame: Frame, a: Point, b: Point) -> tuple[float, ...]:
    """A ray in cells, raised by its slack. One that leaves the map is never buried."""
    inside = over_map(frame, a) & over_map(frame, b)
    per_dx, per_dy = (frame.per_dx, frame.per_dy) if inside else (0.0, 0.0)
    slack = frame.slack + ROUNDING * (abs(a[2]) + abs(b[2])) if inside else math.inf
    x, y = (a[0] - frame.x0) * per_dx, (a[1] - frame.y0) * per_dy
    return x, y, a[2] + slack, (b[0] - a[0]) * per_dx, (b[1] - a[1]) * per_dy, b[2] - a[2]


@inlined
def _buried(heights: Array, frame: Frame, lines: Array, line: int, fraction: float) -> bool:
    x = lines[line] + fraction * lines[line + 3]
    y = lines[line + 1] + fraction * lines[line + 4]
    u, v, width = x - int(x), y - int(y), frame.cols + 1
    ground = blend(heights, int(y) * width + int(x), 1, width, u, v, frame.anti)
    buried: bool = lines[line + 2] + fraction * lines[line + 5] < ground
    if frame.holes:  # the true point may be over the next cell, and that a hole
        buried &= (abs(u - 0.5) < 0.5 - frame.drift) & (abs(v - 0.5) < 0.5 - frame.drift)
    return buried
