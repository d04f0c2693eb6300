"""A pyramid of bounds on square tiles of the map, which lets a ray skip empty air.

None of a tile's ground is above its top, or above the tilted plane
per_col × col + per_row × row + base. A tile with no ground has both at −∞.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gumption.kernels.jit import kernel
from gumption.kernels.simd import maximum, minimum, to_float32, traced, where
from gumption.support.arrays import Array
from gumption.terrain.kernels.grid import LEAF, Frame

TILE = np.dtype([(field, "f4") for field in ("per_col", "per_row", "base", "top")], align=True)


def allocate(frames: Array) -> Array:
    """Lay the levels out in `frames`, up to a single tile, and make room for them."""
    rows, cols, swapped = int(frames[0]["rows"]), int(frames[0]["cols"]), frames["swapped"]
    count = 0
    for level in range(frames[0]["levels"]):
        width = ((cols - 1) >> LEAF + level) + 1
        frames["starts"][:, level] = count
        frames["u_steps"][:, level] = np.where(swapped, width, 1)
        frames["v_steps"][:, level] = np.where(swapped, 1, width)
        count += width * (((rows - 1) >> LEAF + level) + 1)
    return np.empty(count, TILE)


@kernel
def refresh(
    heights: Array, tiles: Array, frames: Array, top: int, bottom: int, left: int, right: int
) -> None:
    """Update the tiles that hold any vertex of these rows and columns, ends included."""
    frame = frames[0]
    for level in range(frame.levels):
        first_row, stop_row, first_col, stop_col = _tiles_at(frame, level, top, bottom, left, right)
        for row in range(first_row, stop_row):
            for col in range(first_col, stop_col):
                box = _box(frame, level, row, col)
                slope, bounds = _mean_slope(heights, frame, box), (-math.inf, -math.inf)
                first_j, stop_j, first_i, stop_i = _parts(level, box)
                for j in range(first_j, stop_j):
                    if level == 0:
                        bounds = _bound_vertices(heights, frame, box, j, slope, bounds)
                        continue
                    for i in range(first_i, stop_i):
                        bounds = _bound_tile(tiles, frame, level, j, i, slope, bounds)
                _store(tiles, frame, level, row, col, slope, bounds)


_Box = tuple[int, int, int, int]  # first and last row, then column, of a tile's vertices
_Slope = tuple[float, float]  # per column and per row
_Bounds = tuple[float, float]  # a tile's base and top


@traced
def _tiles_at(frame: Frame, level: int, top: int, bottom: int, left: int, right: int) -> _Box:
    """The ranges of rows and columns of a level's tiles that hold these vertices."""
    shift = LEAF + level
    top, bottom = maximum(top - 1, 0), minimum(bottom, frame.rows - 1)
    left, right = maximum(left - 1, 0), minimum(right, frame.cols - 1)
    return top >> shift, (bottom >> shift) + 1, left >> shift, (right >> shift) + 1


@traced
def _box(frame: Frame, level: int, row: int, col: int) -> _Box:
    shift = LEAF + level
    bottom, right = minimum(row + 1 << shift, frame.rows), minimum(col + 1 << shift, frame.cols)
    return row << shift, bottom, col << shift, right


@traced
def _parts(level: int, box: _Box) -> Any:
    """The ranges of rows and columns of what a tile must bound: a leaf's vertices, or tiles."""
    (top, bottom, left, right), shift = box, LEAF + _part_level(level)
    tiles = top >> shift, (bottom - 1 >> shift) + 1, left >> shift, (right - 1 >> shift) + 1
    return where(level == 0, (top, bottom + 1, left, right + 1), tiles)


def _part_level(level: int) -> Any:
    """Tiles two levels down fit the ground more closely than the next do."""
    return maximum(level - 2, 0)


@traced
def _mean_slope(heights: Array, frame: Frame, box: _Box) -> Any:
    """The mean slope between opposite sides, as float32 holds it. Level beside a hole."""
    top, bottom, left, right = box
    width = frame.cols + 1
    per_col = per_row = 0.0
    for row, col in ((top, left), (top + bottom >> 1, left + right >> 1), (bottom, right)):
        per_col += heights[row * width + right] - heights[row * width + left]
        per_row += heights[bottom * width + col] - heights[top * width + col]
    slope = to_float32(per_col / (3 * (right - left))), to_float32(per_row / (3 * (bottom - top)))
    return where(abs(per_col + per_row) < math.inf, slope, (0.0, 0.0))


@traced
def _bound_vertices(
    heights: Array, frame: Frame, box: _Box, row: int, slope: _Slope, bounds: _Bounds
) -> _Bounds:
    """Raise the bounds to a row of a leaf's vertices."""
    base = peak = -math.inf
    for step in range((1 << LEAF) + 1):
        col = minimum(box[2] + step, box[3])
        height = heights[row * (frame.cols + 1) + col]
        base, peak = maximum(height - slope[0] * col, base), maximum(height, peak)
    return maximum(base - slope[1] * row, bounds[0]), maximum(peak, bounds[1])


@traced
def _bound_tile(
    tiles: Array, frame: Frame, level: int, row: int, col: int, slope: _Slope, bounds: _Bounds
) -> _Bounds:
    """Raise the bounds to one of the parts of a tile of this level."""
    level = _part_level(level)
    part, box = _tile(tiles, frame, level, row, col), _box(frame, level, row, col)
    tilted = part.base + _highest(box, part.per_col - slope[0], part.per_row - slope[1])
    flat = part.top + _highest(box, -slope[0], -slope[1])
    return maximum(minimum(tilted, flat), bounds[0]), maximum(part.top, bounds[1])


def _highest(box: _Box, per_col: float, per_row: float) -> Any:
    top, bottom, left, right = box
    return maximum(per_col * left, per_col * right) + maximum(per_row * top, per_row * bottom)


def _tile(tiles: Array, frame: Frame, level: int, row: int, col: int) -> Any:
    return tiles[frame.starts[level] + row * frame.v_steps[level] + col]


@traced
def _store(
    tiles: Array, frame: Frame, level: int, row: int, col: int, slope: _Slope, bounds: _Bounds
) -> None:
    tile = _tile(tiles, frame, level, row, col)
    tile.per_col, tile.per_row = slope
    tile.base, tile.top = map(_rounded_up, bounds)


def _rounded_up(value: float) -> Any:
    """A number that is still at least `value` once it is stored as a float32."""
    return where(to_float32(value) >= value, value, value + abs(value) * 2.0**-23 + 2.0**-149)
