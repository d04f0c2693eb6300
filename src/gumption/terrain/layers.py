"""Data for each cell, and the layers among it that reduce visibility."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gumption.kernels import arguments
from gumption.support.arrays import Array, masked_as_nan
from gumption.support.errors import suggest
from gumption.support.threads import spread
from gumption.terrain.heightfield import RAY_GRAIN, Heightfield
from gumption.terrain.kernels.opacity import attenuate


class _Followed(np.ndarray[Any, Any]):
    """A read-only layer whose items can be set all the same, so that its watchers are told."""

    write: Callable[[Any, Any], None] | None = None  # its slices and copies have none

    def __setitem__(self, key: Any, value: Any) -> None:
        (self.write or super().__setitem__)(key, value)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is worked out from a layer is plain, so that its `max()` is a number."""
        plain = np.asarray(array)
        return plain[()] if return_scalar else plain

    def __reduce__(self) -> Any:
        return np.asarray(self).__reduce__()


class Layers:
    """A map's named layers, each an array with a value for every cell."""

    def __init__(self, field: Heightfield) -> None:
        self._field = field
        self.values: dict[str, Array] = {}
        self.depths: dict[str, Array] = {}  # how far each opacity layer reaches above the ground

    def set(self, name: str, values: ArrayLike) -> None:
        self._replace(name, self._per_cell(name, masked_as_nan(values)))
        self.depths.pop(name, None)

    def set_opacity(self, name: str, opacity: ArrayLike, height: ArrayLike) -> None:
        opacities = arguments.between("opacity", arguments.numbers("opacity", opacity), 0, 1)
        depths = arguments.between("height", arguments.numbers("height", height), 0, np.inf)
        depths = np.minimum(depths.astype(np.float64), 1e100)  # keeps ∞ − ∞ out of the kernel
        depths = self._per_cell("height", depths) if depths.ndim else depths
        self._replace(name, self._per_cell(name, opacities.astype(np.float64)))
        self.depths[name] = np.ravel(depths)

    def remove(self, name: str) -> None:
        self._named(name)
        self._replace(name, self._per_cell(name, np.array(True)))  # as if it had never been
        self.depths.pop(name, None)
        del self.values[name]

    def freeze(self, name: str) -> None:
        """From now on, let the layer change only in ways that its watchers hear of."""
        if name in self.values and self.values[name].flags.writeable:
            self.values[name].setflags(write=False)
            self.values[name] = self.values[name].copy()  # older slices could still be written to
            self.values[name].setflags(write=False)

    def shown(self, name: str) -> Array:
        """A layer as users get it."""
        cells = self.values[name]
        if cells.flags.writeable:
            return cells
        view = cells.view(_Followed)
        view.write = partial(self._write, name, cells)
        return view

    def _replace(self, name: str, cells: Array) -> None:
        # First, since a watcher may refuse the values.
        follows = [watcher.notice_layer(name, cells) for watcher in self._field.watchers]
        cells.setflags(write=not any(follows))
        self.values[name] = cells

    def _write(self, name: str, cells: Array, key: Any, value: Any) -> None:
        changed = cells.copy()
        changed[key] = value
        if self.values.get(name) is cells:
            for watcher in self._field.watchers:
                watcher.notice_layer(name, changed)
        cells.setflags(write=True)
        cells[...] = changed
        cells.setflags(write=False)

    def read(self, name: str, cells: Array | tuple[int, int], default: Any) -> Any:
        """The values in cells given as (row, column), where −1 means no ground."""
        layer = self._named(name)
        if default is None:
            default = np.nan if layer.dtype.kind == "f" else np.zeros((), layer.dtype).item()
        if isinstance(cells, tuple):
            return layer.item(cells) if cells[0] >= 0 else default
        return np.where(cells[..., 0] >= 0, layer[cells[..., 0], cells[..., 1]], default)

    def visibility(self, starts: Array, ends: Array, seen: Array, threads: int | None) -> Array:
        """The degree of visibility of rays, given which of them the ground lets through."""
        degrees = seen.astype(np.float64)
        if not self.depths:
            return degrees
        field = self._field
        covers = [(self.values[name].ravel(), depth) for name, depth in self.depths.items()]

        def work(start: int, stop: int) -> None:
            a, b = (
                arguments.slice_rows(starts, start, stop),
                arguments.slice_rows(ends, start, stop),
            )
            for opacity, depth in covers:
                attenuate(field.heights, field.frames, opacity, depth, a, b, degrees[start:stop])

        spread(work, len(degrees), threads=threads, grain=RAY_GRAIN)
        return degrees

    def _named(self, name: str) -> Array:
        if name not in self.values:
            fix = suggest(name, self.values) if self.values else "Add it with set_layer."
            raise ValueError(f"there is no layer '{name}'. {fix}")
        return self.values[name]

    def _per_cell(self, name: str, values: Array) -> Array:
        rows, cols = self._field.shape
        if values.shape == (rows, cols):
            values = values[:-1, :-1]
        if values.shape not in ((), (rows - 1, cols - 1)):
            raise ValueError(
                f"{name} must be one value, or have shape {(rows - 1, cols - 1)} for the cells or "
                f"{(rows, cols)} like the heights, not {values.shape}"
            )
        return np.array(np.broadcast_to(values, (rows - 1, cols - 1)), order="C")
