"""A pyramid of bounds on square tiles of the map, which lets a ray skip empty air.

None of a tile's ground is above its top, or above the tilted plane
per_col × col + per_row × row + base. A tile with no ground has both at −∞.
"""

from __future__ import annotations

import math

import numpy as np

from gumption.terrain.kernels.grid import LEAF, Array, Frame, at
from gumption.terrain.kernels.jit import inlined, kernel, maximum, minimum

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
    top, bottom = maximum(top - 1, 0), minimum(bottom, frame.rows - 1)
    left, right = maximum(left - 1, 0), minimum(right, frame.cols - 1)
    for level in range(frame.levels):
        shift = LEAF + level
        for row in range(top >> shift, (bottom >> shift) + 1):
            for col in range(left >> shift, (right >> shift) + 1):
                box = _box(frame, shift, row, col)
                per_col, per_row = _mean_slope(heights, frame, box)
                if level == 0:
                    base, peak = _bound_vertices(heights, frame, box, per_col, per_row)
                else:
                    base, peak = _bound_tiles(tiles, frame, level, box, per_col, per_row)
                tile = tiles[frame.starts[level] + row * frame.v_steps[level] + col]
                tile.per_col, tile.per_row = per_col, per_row
                tile.base, tile.top = _rounded_up(base), _rounded_up(peak)


_Box = tuple[int, int, int, int]  # first and last row, then column, of a tile's vertices


@inlined
def _box(frame: Frame, shift: int, row: int, col: int) -> _Box:
    bottom, right = minimum(row + 1 << shift, frame.rows), minimum(col + 1 << shift, frame.cols)
    return row << shift, bottom, col << shift, right


@inlined
def _mean_slope(heights: Array, frame: Frame, box: _Box) -> tuple[float, float]:
    """The mean slope between opposite sides, as float32 holds it. Level beside a hole."""
    top, bottom, left, right = box
    width = frame.cols + 1
    per_col = per_row = 0.0
    for step in range(3):
        row, col = top + (bottom - top) * step // 2, left + (right - left) * step // 2
        per_col += at(heights, row * width + right) - at(heights, row * width + left)
        per_row += at(heights, bottom * width + col) - at(heights, top * width + col)
    if math.isnan(per_col + per_row):
        return 0.0, 0.0
    return (
        np.float64(np.float32(per_col / (3 * (right - left)))),
        np.float64(np.float32(per_row / (3 * (bottom - top)))),
    )


@inlined
def _bound_vertices(
    heights: Array, frame: Frame, box: _Box, per_col: float, per_row: float
) -> tuple[float, float]:
    top, bottom, left, right = box
    base = peak = -math.inf
    for row in range(top, bottom + 1):
        row_base = row_peak = -math.inf
        for col in range(left, right + 1):
            height = at(heights, row * (frame.cols + 1) + col)
            row_base = maximum(height - per_col * col, row_base)
            row_peak = maximum(height, row_peak)
        base, peak = maximum(row_base - per_row * row, base), maximum(row_peak, peak)
    return base, peak


@inlined
def _bound_tiles(
    tiles: Array, frame: Frame, level: int, box: _Box, per_col: float, per_row: float
) -> tuple[float, float]:
    """Bound the tiles two levels down, which fit the ground more closely than the next do."""
    level = maximum(level - 2, 0)
    shift = LEAF + level
    base = peak = -math.inf
    for row in range(box[0] >> shift, (box[1] - 1 >> shift) + 1):
        for col in range(box[2] >> shift, (box[3] - 1 >> shift) + 1):
            part = tiles[frame.starts[level] + row * frame.v_steps[level] + col]
            inner = _box(frame, shift, row, col)
            tilted = part.base + _highest(inner, part.per_col - per_col, part.per_row - per_row)
            flat = part.top + _highest(inner, -per_col, -per_row)
            base, peak = maximum(minimum(tilted, flat), base), maximum(np.float64(part.top), peak)
    return base, peak


@inlined
def _highest(box: _Box, per_col: float, per_row: float) -> float:
    top, bottom, left, right = box
    return maximum(per_col * left, per_col * right) + maximum(per_row * top, per_row * bottom)


@inlined
def _rounded_up(value: float) -> float:
    """A number that is still at least `value` once it is stored as a float32."""
    return value if np.float32(value) >= value else value + abs(value) * 2.0**-23 + 2.0**-149
