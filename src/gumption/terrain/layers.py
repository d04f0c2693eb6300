"""Data for each cell, and the layers among it that dim a view."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gumption.support.errors import suggest
from gumption.support.threads import spread
from gumption.terrain import arguments
from gumption.terrain.ground import RAY_GRAIN, Ground
from gumption.terrain.kernels.cover import dim
from gumption.terrain.kernels.grid import Array


class Layers:
    """A map's named layers, each an array with a value for every cell."""

    def __init__(self, ground: Ground) -> None:
        self._ground = ground
        self.values: dict[str, Array] = {}
        self._depths: dict[str, Array] = {}  # of the opacity layers

    def set(self, name: str, values: ArrayLike) -> None:
        self.values[name] = self._per_cell(name, np.asarray(values))
        self._depths.pop(name, None)

    def set_opacity(self, name: str, opacity: ArrayLike, height: ArrayLike) -> None:
        opacities = arguments.between("opacity", arguments.numbers("opacity", opacity), 0, 1)
        depths = arguments.between("height", arguments.numbers("height", height), 0, np.inf)
        depths = np.minimum(depths.astype(np.float64), 1e100)  # keeps ∞ − ∞ out of the kernel
        depths = self._per_cell("height", depths) if depths.ndim else depths
        self.values[name] = self._per_cell(name, opacities.astype(np.float64))
        self._depths[name] = np.ravel(depths)

    def remove(self, name: str) -> None:
        self._named(name)
        self._depths.pop(name, None)
        del self.values[name]

    def read(self, name: str, cells: Array | tuple[int, int], default: Any) -> Any:
        """The values in cells given as (row, column), where −1 means no ground."""
        layer = self._named(name)
        if default is None:
            default = np.nan if layer.dtype.kind == "f" else np.zeros((), layer.dtype).item()
        if isinstance(cells, tuple):
            return layer.item(cells) if cells[0] >= 0 else default
        return np.where(cells[..., 0] >= 0, layer[cells[..., 0], cells[..., 1]], default)

    def dimmed(self, starts: Array, ends: Array, seen: Array, threads: int | None) -> Array:
        """The degree of visibility of rays, given which of them the ground lets through."""
        degrees = seen.astype(np.float64)
        ground = self._ground
        covers = [(self.values[name].ravel(), depth) for name, depth in self._depths.items()]

        def work(start: int, stop: int) -> None:
            a, b = arguments.part(starts, start, stop), arguments.part(ends, start, stop)
            for opacity, depth in covers:
                dim(ground.heights, ground.frames, opacity, depth, a, b, degrees[start:stop])

        if covers:
            spread(work, len(degrees), threads=threads, grain=RAY_GRAIN)
        return degrees

    def _named(self, name: str) -> Array:
        if name not in self.values:
            fix = suggest(name, self.values) if self.values else "Add it with set_layer."
            raise ValueError(f"there is no layer '{name}'. {fix}")
        return self.values[name]

    def _per_cell(self, name: str, values: Array) -> Array:
        rows, cols = self._ground.shape
        if values.shape == (rows, cols):
            values = values[:-1, :-1]
        if values.shape not in ((), (rows - 1, cols - 1)):
            raise ValueError(
                f"{name} must be one value, or have shape {(rows - 1, cols - 1)} for the cells or "
                f"{(rows, cols)} like the heights, not {values.shape}"
            )
        return np.array(np.broadcast_to(values, (rows - 1, cols - 1)), order="C")
