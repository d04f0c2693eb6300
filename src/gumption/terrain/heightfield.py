"""The arrays that the kernels read, kept consistent through edits."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from functools import cached_property, partial
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from gumption.kernels import arguments
from gumption.support.arrays import Array
from gumption.support.threads import spread
from gumption.terrain.kernels import octant, pyramid, rays, traversal
from gumption.terrain.kernels.grid import FRAME, ROUNDING
from gumption.terrain.limits import MAX_HEIGHT, check_shape

#: The fewest rays for which a thread is worth starting.
RAY_GRAIN = 4096

_HITS_AT_ONCE = 8192
_MAX_ORIGIN = 1e10  # in cells; beyond it, rounding would blur the grid lines


class Watcher(Protocol):
    """Something that is derived from a terrain, and must follow its edits."""

    def notice_heights(self, top: int, bottom: int, left: int, right: int) -> None: ...
    def notice_layer(self, name: str, values: Array) -> bool:
        """Returns whether it depends on that layer."""


class Heightfield:
    """Heights, their frames and their pyramid of tiles."""

    def __init__(
        self, heights: ArrayLike, cell_size: ArrayLike, origin: ArrayLike, up: str, diagonal: str
    ) -> None:
        given = arguments.numbers("heights", heights)
        if given.ndim != 2:
            raise ValueError(f"heights must have shape (rows, columns), not {given.shape}")
        check_shape(*given.shape)
        dx, dy = arguments.broadcast("cell_size", cell_size, 2, 1e-12, 1e12).tolist()
        x0, y0 = arguments.broadcast("origin", origin, 2, -np.inf, np.inf).tolist()
        offset = abs(x0) / dx + abs(y0) / dy
        if offset > _MAX_ORIGIN:
            raise ValueError(f"origin must be within {_MAX_ORIGIN:g} cells of zero")
        if up not in ("z", "y"):
            raise ValueError(f"up must be 'z' or 'y', not {up!r}")
        if diagonal not in ("main", "anti"):
            raise ValueError(f"diagonal must be 'main' or 'anti', not {diagonal!r}")

        self.shape: tuple[int, int] = given.shape
        self.cell_size, self.origin, self.up, self.diagonal = (dx, dy), (x0, y0), up, diagonal
        #: Turns users' points into points with z up, and back.
        self.axes = [0, 1, 2] if up == "z" else [0, 2, 1]
        self.frames = frame = np.zeros(8, FRAME)
        frame["rows"], frame["cols"] = self.shape[0] - 1, self.shape[1] - 1
        frame["x0"], frame["y0"], frame["dx"], frame["dy"] = x0, y0, dx, dy
        frame["per_dx"], frame["per_dy"] = 1 / dx, 1 / dy
        frame["anti"], frame["up"] = diagonal == "anti", self.axes[2]
        frame["floor"], frame["ceiling"] = np.inf, -np.inf
        frame["xy_error"] = ROUNDING * (offset + 2 * max(*self.shape, 8))
        octant.init_frames(frame)
        self.tiles = pyramid.allocate(frame)
        narrow = np.can_cast(given.dtype, np.float32)
        self.heights = np.empty(given.size, np.float32 if narrow else np.float64)
        self.watchers: weakref.WeakSet[Watcher] = weakref.WeakSet()
        self.write(0, 0, given, np.ma.getmask(heights))

    def write(self, row: int, col: int, patch: Array, holes: Array | np.bool_) -> None:
        """Replace a block of heights that lies within the map. `holes` is its mask, or false."""
        if holes.any():
            patch = np.where(holes, np.nan, patch)
        low, high = float(np.fmin.reduce(patch, None)), float(np.fmax.reduce(patch, None))
        if low < -MAX_HEIGHT or high > MAX_HEIGHT:
            r, c = np.argwhere(np.abs(patch.astype(np.float64)) > MAX_HEIGHT)[0]
            raise ValueError(
                f"the height at row {row + r}, column {col + c} is {patch[r, c]:g}, beyond "
                f"±{MAX_HEIGHT:g}; mark a hole with NaN, or give nodata when loading"
            )
        bottom, right = row + patch.shape[0], col + patch.shape[1]
        block = self.heights.reshape(self.shape)[row:bottom, col:right]
        block[...] = patch

        frame = self.frames
        frame["holes"] |= bool(np.isnan(block.min()))
        if not np.isnan(low):
            stored = block.dtype.type
            frame["floor"] = floor = min(frame["floor"][0], float(stored(low)))
            frame["ceiling"] = ceiling = max(frame["ceiling"][0], float(stored(high)))
            steepest = 4 * (ceiling - floor)  # per cell, for the ground and for tiles' planes
            frame["z_error"] = frame["xy_error"] * steepest + ROUNDING * max(
                -floor, ceiling, 1e-200
            )
        pyramid.refresh(self.heights, self.tiles, self.frames, row, bottom - 1, col, right - 1)
        for watcher in self.watchers:
            watcher.notice_heights(row, bottom, col, right)

    @cached_property
    def trace(self) -> Callable[..., tuple[float, tuple[int, int]]]:
        """`rays.tracer`, for this map."""
        return partial(rays.tracer(self.heights.dtype), self.heights, self.tiles, self.frames)

    def visible(
        self, starts: Array, ends: Array, count: int, threads: int | None, *outputs: Array
    ) -> Array:
        """Lines of sight for the rays that `arguments.segments` gives.

        Any `outputs` take the hits' fractions, points, normals and cells.
        """
        seen = np.empty(count, np.bool_)
        at_once = _HITS_AT_ONCE if outputs else traversal.MAX_RAYS

        def work(start: int, stop: int) -> bool:
            hits = np.empty(min(stop - start, at_once), traversal.HIT) if outputs else rays.NO_HITS
            for first in range(start, stop, at_once):
                last = min(first + at_once, stop)
                a = arguments.slice_rows(starts, first, last).ravel()
                b = arguments.slice_rows(ends, first, last).ravel()
                batch = a, b, seen[first:last], hits
                if not traversal.walk(self.heights, self.tiles, self.frames, *batch):
                    return False
                if outputs:
                    results = (each[first:last] for each in outputs)
                    rays.describe_hits(self.heights, self.frames, *batch, *results)
            return True

        if not all(spread(work, count, threads=threads, grain=RAY_GRAIN)):
            arguments.check_coordinates(a=starts, b=ends)
        return seen
