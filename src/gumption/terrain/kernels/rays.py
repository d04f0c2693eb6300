"""Lines of sight and first hits, for one ray or a batch. All refuse invalid coordinates."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from gumption.terrain.kernels.culling import BLOCK, LINE, PROBES, cull, init_line
from gumption.terrain.kernels.grid import FRAME, Array, Frame, Point, is_valid, point_at
from gumption.terrain.kernels.jit import entry_point, inlined, kernel, minimum, stack
from gumption.terrain.kernels.octant import RAY, Ray, init_ray
from gumption.terrain.kernels.pyramid import TILE
from gumption.terrain.kernels.surface import normal, triangle
from gumption.terrain.kernels.traversal import walk

_QUEUE_LENGTH = 2 * BLOCK  # rays that survive culling wait until there are enough to traverse


@cache
def tracer(heights: np.dtype[Any]) -> Callable[..., tuple[float, tuple[int, int]]]:
    """`_trace` for maps of this type."""
    arrays = (np.empty(0, kind) for kind in (heights, TILE, FRAME))
    return entry_point(_trace, *arrays, *[0.0] * 6, np.empty(0), np.empty(0))


@kernel
def _trace(
    heights: Array,
    tiles: Array,
    frames: Array,
    a0: float,
    a1: float,
    a2: float,
    b0: float,
    b1: float,
    b2: float,
    point: Array,
    facing: Array,
) -> tuple[float, tuple[int, int]]:
    """One ray's fraction (NaN if refused) and cell.

    `point` and `facing` take the hit and its normal. If empty, any finite fraction means blocked.
    """
    frame = frames[0]
    a, b = ((a0, a1, a2), (b0, b1, b2)) if frame.up == 2 else ((a0, a2, a1), (b0, b2, b1))
    if not is_valid(a) & is_valid(b):
        return math.nan, (-1, -1)
    rays = stack(1, RAY)
    init_ray(frames, a, b, rays[0])
    walk(heights, tiles, frames, rays, len(point) > 0)
    cell = _fill_hit(heights, frame, rays[0], point, facing) if len(point) else (-1, -1)
    return rays[0].fraction, cell


@kernel
def first_hits(
    heights: Array,
    tiles: Array,
    frames: Array,
    starts: Array,
    ends: Array,
    fractions: Array,
    points: Array,
    normals: Array,
    cells: Array,
) -> bool:
    frame = frames[0]
    rays = stack(BLOCK, RAY)
    for first in range(0, len(fractions), BLOCK):
        count = minimum(BLOCK, len(fractions) - first)
        for i in range(first, first + count):
            a, b = point_at(starts, i, frame), point_at(ends, i, frame)
            if not is_valid(a) & is_valid(b):
                return False
            init_ray(frames, a, b, rays[i - first])
        walk(heights, tiles, frames, rays[:count], np.bool_(True))
        for i in range(first, first + count):
            ray = rays[i - first]
            fractions[i] = ray.fraction
            cells[i, 0], cells[i, 1] = _fill_hit(heights, frame, ray, points[i], normals[i])
    return True


@inlined
def _fill_hit(
    heights: Array, frame: Frame, ray: Ray, point: Array, facing: Array
) -> tuple[int, int]:
    """Fill in a hit's point and normal, and give its cell."""
    row = col = -1
    where = tilt = (math.nan, math.nan, math.nan)
    if ray.triangle >= 0:
        row, col = divmod(ray.triangle >> 1, frame.cols)
        tilt = normal(triangle(heights, frame, row, col, ray.triangle & 1))
        where = (
            ray.ax + ray.fraction * (ray.bx - ray.ax),
            ray.ay + ray.fraction * (ray.by - ray.ay),
            ray.az + ray.fraction * (ray.bz - ray.az),
        )
    point[0], point[3 - frame.up], point[frame.up] = where
    facing[0], facing[3 - frame.up], facing[frame.up] = tilt
    return row, col


@kernel
def lines_of_sight(
    heights: Array, tiles: Array, frames: Array, starts: Array, ends: Array, seen: Array
) -> bool:
    frame = frames[0]
    lines, kept = stack(BLOCK, LINE), stack(BLOCK, np.uint8)
    rays, indexes, waiting = stack(_QUEUE_LENGTH, RAY), stack(_QUEUE_LENGTH, np.uint64), 0
    credits = stack(PROBES, np.int64)
    for probe in range(PROBES):
        credits[probe] = 0
    for first in range(0, len(seen), BLOCK):
        count = minimum(BLOCK, len(seen) - first)
        for slot in range(count):
            a, b = _lower_end_first(starts, ends, first + slot, frame)
            if not is_valid(a) & is_valid(b):
                return False
            init_line(frame, a, b, lines[slot])
            kept[slot], seen[first + slot] = slot, False
        for slot in range(cull(heights, frame, lines, kept[:count], credits)):
            indexes[waiting] = index = first + kept[slot]
            a, b = _lower_end_first(starts, ends, index, frame)
            init_ray(frames, a, b, rays[waiting])
            waiting += 1
        if waiting >= BLOCK or first + BLOCK >= len(seen):
            walk(heights, tiles, frames, rays[:waiting], np.bool_(False))
            for slot in range(waiting):
                seen[indexes[slot]] = rays[slot].fraction == math.inf
            waiting = 0
    return True


@inlined
def _lower_end_first(starts: Array, ends: Array, index: int, frame: Frame) -> tuple[Point, Point]:
    """A ray with its lower end first, since obstacles are likelier there."""
    a, b = point_at(starts, index, frame), point_at(ends, index, frame)
    return (b, a) if b[2] < a[2] else (a, b)
