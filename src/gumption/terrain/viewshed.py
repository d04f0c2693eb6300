"""Everything that one eye sees: a sweep of the horizon, then rays to what that leaves open."""

from __future__ import annotations

import math

import numpy as np

from gumption.support.threads import spread
from gumption.terrain import arguments
from gumption.terrain.ground import Ground
from gumption.terrain.kernels import horizon
from gumption.terrain.kernels.grid import LEAF, ROUNDING, Array, Point
from gumption.terrain.kernels.surface import ground_at

_BINS_PER_CELL = 6  # of direction, at the far edge of the map
_MOST_DRIFT = horizon.NEAREST / 64
_THREADED_VERTICES = 500_000
_RAYS_AT_ONCE = 1 << 18
_SLICE = 64  # the least that `spread` gives a thread; here it stands for one quarter


def viewshed(ground: Ground, eye: Array, lift: float, threads: int | None) -> Array:
    """Whether the eye, of shape (1, 3), sees the point `lift` above each vertex."""
    verdicts = np.zeros(ground.heights.size, np.uint8)
    if ground.visible(eye, eye, 1, threads)[0]:
        x, y, z = eye[0, ground.axes].tolist()
        _sweep(ground, (x, y, z), lift, verdicts, threads)
        unsure = np.flatnonzero(verdicts == horizon.UNSURE)
        verdicts[unsure] = horizon.HIDDEN
        unsure = unsure[~np.isnan(ground.heights[unsure])]
        for start in range(0, len(unsure), _RAYS_AT_ONCE):
            vertices = unsure[start : start + _RAYS_AT_ONCE]
            targets = _targets(ground, vertices, lift)
            verdicts[vertices] = ground.visible(eye, targets, len(vertices), threads)
    return verdicts.view(np.bool_).reshape(ground.shape)


def _targets(ground: Ground, vertices: Array, lift: float) -> Array:
    rows, cols = np.divmod(vertices, ground.shape[1])
    targets = np.empty((len(vertices), 3))
    targets[:, 0] = ground.origin[0] + cols * ground.cell_size[0]
    targets[:, ground.axes[1]] = ground.origin[1] + rows * ground.cell_size[1]
    targets[:, ground.axes[2]] = ground.heights[vertices].astype(np.float64) + lift
    return arguments.frozen(targets)


def _sweep(ground: Ground, eye: Point, lift: float, verdicts: Array, threads: int | None) -> None:
    frame, (rows, cols) = ground.frames[0], ground.shape
    col = (eye[0] - ground.origin[0]) / ground.cell_size[0]
    row = (eye[1] - ground.origin[1]) / ground.cell_size[1]
    drift = float(frame["drift"]) + ROUNDING * (abs(col) + abs(row))
    if drift > _MOST_DRIFT:
        verdicts[:] = horizon.UNSURE
        return
    slack = float(frame["slack"] * drift / frame["drift"]) + 4 * drift * (abs(eye[2]) + lift)
    around = tuple(
        slice(max(math.floor(at) - 1, 0), max(math.floor(at) + 3, 0)) for at in (row, col)
    )
    underfoot = _elevation_underfoot(ground, eye, ground.heights.reshape(rows, cols)[around], slack)
    depths = (cols - col, col, rows - row, row)

    def work(start: int, stop: int) -> None:
        for quarter in range(start // _SLICE, stop // _SLICE):
            bins = 2 * _BINS_PER_CELL * int(min(max(depths[quarter], 16), 2 * max(rows, cols)))
            lower, upper = np.full(bins, -np.inf), np.full(bins, underfoot)
            active = np.empty((max(rows, cols) >> LEAF) + 2, np.int64)
            arrays = ground.heights, ground.chunks, ground.frames
            horizon.sweep(*arrays, quarter, eye, lift, drift, slack, lower, upper, active, verdicts)

    grain = _SLICE if rows * cols >= _THREADED_VERTICES else 4 * _SLICE
    spread(work, 4 * _SLICE, threads=threads, grain=grain)
    verdicts.reshape(rows, cols)[around] = horizon.UNSURE


def _elevation_underfoot(ground: Ground, eye: Point, around: Array, slack: float) -> float:
    """A bound on the elevation of ground too near to sweep, from the heights around the eye."""
    known = around[~np.isnan(around)].astype(np.float64)
    if not known.size:
        return -math.inf
    highest = known.max()
    below = ground_at(ground.heights, ground.frames, eye[0], eye[1])[0]
    if known.size == around.size and not math.isnan(below):
        highest = below + 4 * horizon.NEAREST * (highest - known.min())
    rise = float(highest + slack - eye[2])
    return rise / (2 * horizon.NEAREST) if rise < 0 else math.inf
