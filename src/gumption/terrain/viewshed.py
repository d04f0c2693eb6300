"""Everything that one eye sees: a sweep of the horizon, then rays to what that leaves open."""

from __future__ import annotations

import math

import numpy as np

from gumption.kernels import arguments
from gumption.kernels.simd import LANES
from gumption.support.arrays import Array
from gumption.support.threads import spread
from gumption.terrain.heightfield import Heightfield
from gumption.terrain.kernels import horizon
from gumption.terrain.kernels.grid import LEAF, ROUNDING, Point
from gumption.terrain.kernels.surface import ground_at

_BINS_PER_CELL = 6  # of direction, at the far edge of the map
_MAX_XY_ERROR = horizon.NEAREST / 64
_THREADED_VERTICES = 500_000
_RAYS_AT_ONCE = 1 << 18
_SLICE = 64  # the least that `spread` gives a thread; here it stands for one quadrant


def viewshed(field: Heightfield, eye: Array, lift: float, threads: int | None) -> Array:
    """Whether the eye, of shape (1, 3), sees the point `lift` above each vertex."""
    states = np.zeros(field.heights.size, np.uint8)
    if field.visible(eye, eye, 1, threads)[0]:
        x, y, z = eye[0, field.axes].tolist()
        _sweep(field, (x, y, z), lift, states, threads)
        unsure = np.flatnonzero(states == horizon.UNSURE)
        states[unsure] = horizon.HIDDEN
        unsure = unsure[~np.isnan(field.heights[unsure])]
        for start in range(0, len(unsure), _RAYS_AT_ONCE):
            vertices = unsure[start : start + _RAYS_AT_ONCE]
            targets = _targets(field, vertices, lift)
            states[vertices] = field.visible(eye, targets, len(vertices), threads)
    return states.view(np.bool_).reshape(field.shape)


def _targets(field: Heightfield, vertices: Array, lift: float) -> Array:
    rows, cols = np.divmod(vertices, field.shape[1])
    targets = np.empty((len(vertices), 3))
    targets[:, 0] = field.origin[0] + cols * field.cell_size[0]
    targets[:, field.axes[1]] = field.origin[1] + rows * field.cell_size[1]
    targets[:, field.axes[2]] = field.heights[vertices].astype(np.float64) + lift
    return arguments.read_only(targets)


def _sweep(field: Heightfield, eye: Point, lift: float, states: Array, threads: int | None) -> None:
    frame, (rows, cols) = field.frames[0], field.shape
    col = (eye[0] - field.origin[0]) / field.cell_size[0]
    row = (eye[1] - field.origin[1]) / field.cell_size[1]
    xy_error = float(frame["xy_error"]) + ROUNDING * (abs(col) + abs(row))
    if xy_error > _MAX_XY_ERROR:
        states[:] = horizon.UNSURE
        return
    z_error = float(frame["z_error"] * xy_error / frame["xy_error"]) + 4 * xy_error * (
        abs(eye[2]) + lift
    )
    around = tuple(
        slice(max(math.floor(at) - 1, 0), max(math.floor(at) + 3, 0)) for at in (row, col)
    )
    near_elevation = _near_elevation(field, eye, field.heights.reshape(rows, cols)[around], z_error)
    depths = (cols - col, col, rows - row, row)

    def work(start: int, stop: int) -> None:
        for quadrant in range(start // _SLICE, stop // _SLICE):
            bins = 2 * _BINS_PER_CELL * int(min(max(depths[quadrant], 16), 2 * max(rows, cols)))
            lower, upper = np.full(bins + LANES, -np.inf), np.full(bins + LANES, near_elevation)
            active = np.empty(((rows if quadrant < 2 else cols) >> LEAF) + 2, horizon.PATCH)
            arrays = field.heights, field.tiles, field.frames
            horizon.sweep(
                *arrays, quadrant, eye, lift, xy_error, z_error, lower, upper, active, states
            )

    grain = _SLICE if rows * cols >= _THREADED_VERTICES else 4 * _SLICE
    spread(work, 4 * _SLICE, threads=threads, grain=grain)
    states.reshape(rows, cols)[around] = horizon.UNSURE


def _near_elevation(field: Heightfield, eye: Point, around: Array, z_error: float) -> float:
    """A bound on the elevation of ground too near to sweep, from the heights around the eye."""
    known = around[~np.isnan(around)].astype(np.float64)
    if not known.size:
        return -math.inf
    highest = known.max()
    below = ground_at(field.heights, field.frames, eye[0], eye[1])[0]
    if known.size == around.size and not math.isnan(below):
        highest = below + 4 * horizon.NEAREST * (highest - known.min())
    rise = float(highest + z_error - eye[2])
    return rise / (2 * horizon.NEAREST) if rise < 0 else math.inf
