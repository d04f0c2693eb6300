"""Single rays, and the points, normals and cells of first hits."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from gumption.kernels.jit import address_of, call_at, entry_point, kernel, routine, stack
from gumption.kernels.simd import traced, where
from gumption.support.arrays import Array
from gumption.terrain.kernels.grid import FRAME, Frame, point_at
from gumption.terrain.kernels.pyramid import TILE
from gumption.terrain.kernels.surface import ground, normal, triangle
from gumption.terrain.kernels.traversal import HIT, walk

#: For `walk`, when only lines of sight are wanted.
NO_HITS = np.empty(0, HIT)


@cache
def tracer(heights: np.dtype[Any]) -> Callable[..., tuple[float, tuple[int, int]]]:
    """`_trace` for maps of this type, without its first argument."""
    arrays, output = [np.empty(0, kind) for kind in (heights, TILE, FRAME)], np.empty(0)
    points = np.frombuffer(b"")  # read-only, as in a batch
    address = address_of(walk, *arrays, points, points, np.empty(0, np.bool_), NO_HITS)
    return partial(entry_point(_trace, address, *arrays, *[0.0] * 6, output, output), address)


@kernel
def _trace(
    walk_address: int,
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
    a, b, seen, hits = stack(3, np.float64), stack(3, np.float64), stack(1, np.bool_), stack(1, HIT)
    a[0], a[1], a[2], b[0], b[1], b[2] = a0, a1, a2, b0, b1, b2
    if not call_at(walk_address, (heights, tiles, frames, a, b, seen, hits[: len(point)])):
        return math.nan, (-1, -1)
    if len(point):
        hit = _describe(heights, frames[0], a, b, seen, hits, 0, point, facing)
        if not seen[0]:
            _lift(heights, frames[0], point)
        return hit
    return math.inf if seen[0] else 0.0, (-1, -1)


@kernel
def describe_hits(
    heights: Array,
    frames: Array,
    starts: Array,
    ends: Array,
    seen: Array,
    hits: Array,
    fractions: Array,
    points: Array,
    normals: Array,
    cells: Array,
) -> None:
    """Fill in the last four from what `walk` found."""
    for i in range(len(seen)):
        hit = _describe(heights, frames[0], starts, ends, seen, hits, i, points, normals)
        fractions[i], (cells[i, 0], cells[i, 1]) = hit
        if not seen[i]:
            _lift(heights, frames[0], points[i])


@routine
def _lift(heights: Array, frame: Frame, point: Array) -> None:
    """Put a hit that rounding left under the ground back on it, so that rays can start there."""
    level = ground(heights, frame, point[0], point[3 - frame.up])[0]
    if 0 < level - point[frame.up] <= 1e-6 * (frame.ceiling - frame.floor) + frame.z_error:
        point[frame.up] = level


@traced
def _describe(
    heights: Array,
    frame: Frame,
    starts: Array,
    ends: Array,
    seen: Array,
    hits: Array,
    index: int,
    points: Array,
    normals: Array,
) -> tuple[float, tuple[int, int]]:
    """Fill in a hit's point and normal, and give its fraction and cell."""
    hit, missed = hits[index], seen[index]
    fraction, row, col, half = where(
        missed, (math.inf, -1, -1, 0), (hit.fraction, hit.row, hit.col, hit.half)
    )
    a, b = point_at(starts, index, frame), point_at(ends, index, frame)
    tilt = normal(triangle(heights, frame, row, col, half))
    for axis, place in enumerate((0, 3 - frame.up, frame.up)):
        along = a[axis] + fraction * (b[axis] - a[axis])
        points[3 * index + place] = where(missed, math.nan, along)
        normals[3 * index + place] = where(missed, math.nan, tilt[axis])
    return fraction, (row, col)
