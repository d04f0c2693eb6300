"""Which of a grid's cells stop the view, and what can be seen among them."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from gumption.kernels import arguments
from gumption.navigation.kernels import sight
from gumption.support.arrays import Array
from gumption.support.threads import spread

_GRAIN = 8192  # the fewest lines for which a thread is worth starting


class Sight:
    """A cell is opaque while it is blocked, unless it has been told otherwise."""

    def __init__(
        self, costs: Array, cell_size: tuple[float, float], origin: tuple[float, float]
    ) -> None:
        self._shape = rows, cols = costs.shape
        size = (rows + 2) * (cols + 2)
        self._words = np.zeros(size // 4 + 1, np.int32)
        self._bordered = self._words.view(np.bool_)[:size].reshape(rows + 2, cols + 2)
        axes = zip(origin, cell_size, (cols, rows), strict=True)
        self._frame = np.array([(start, size, 1 / size, n) for start, size, n in axes]).ravel()
        #: Cells that are clear while blocked, such as windows, and then those that are opaque
        #: while open, such as bushes. None if there have never been any.
        self.exceptions: Array | None = None
        self.follow(0, 0, costs)

    @property
    def opaque(self) -> Array:
        return self._bordered[1:-1, 1:-1]

    def follow(self, row: int, col: int, costs: Array, opaque: Array | None = None) -> None:
        """Take a block's new costs, and with them which of its cells are `opaque`, if given."""
        block = slice(row, row + costs.shape[0]), slice(col, col + costs.shape[1])
        is_blocked = costs == np.inf
        if opaque is not None and self.exceptions is None and (opaque != is_blocked).any():
            self.exceptions = np.zeros((2, *self._shape), np.bool_)
        if self.exceptions is None:
            self.opaque[block] = is_blocked
            return
        windows, bushes = self.exceptions[0][block], self.exceptions[1][block]
        if opaque is not None:
            np.copyto(windows, ~opaque, where=is_blocked)
            np.copyto(bushes, opaque, where=~is_blocked)
        self.opaque[block] = np.where(is_blocked, ~windows, bushes)

    def sees(self, a: complex, b: complex) -> bool:
        return sight.sees(self._bordered, self._frame, a.real, a.imag, b.real, b.imag)

    def visible(self, starts: Array, ends: Array, threads: int | None) -> Array:
        """For rows of x and y. A lone row serves every line."""
        starts, ends = np.ascontiguousarray(starts), np.ascontiguousarray(ends)
        count = len(ends) if len(starts) == 1 else len(starts)

        def work(start: int, stop: int) -> Array:
            a, b = (arguments.slice_rows(rows, start, stop) for rows in (starts, ends))
            return self.see_each(a, b, stop - start)

        return np.concatenate(spread(work, count, threads=threads, grain=_GRAIN))

    def see_each(self, starts: Array, ends: Array, count: int) -> Array:
        """On this thread, for packed rows of float64."""
        seen = np.empty(count, np.bool_)
        sight.see_each(self._bordered, self._words, self._frame, starts, ends, seen)
        return seen

    def edges_visible(self, eyes: Array, centres: Array, radius: float) -> Array:
        """Whether each eye sees any part of a round body whose centre it does not see."""
        eyes, seen = np.broadcast_to(eyes, centres.shape).copy(), np.empty(len(centres), np.bool_)
        sight.see_bodies(self._bordered, self._frame, eyes, centres, radius, seen)
        return seen

    def viewshed(self, eye: complex, within: float) -> Array:
        seen = np.zeros(self._shape, np.bool_)
        beams = np.empty(sight.BEAM * (self._shape[0] + 1))
        sight.sweep(self._bordered, self._frame, beams, eye.real, eye.imag, within, seen)
        return seen


def checked_opaque(opaque: ArrayLike | None, shape: tuple[int, ...]) -> Array | None:
    if opaque is None:
        return None
    given = arguments.numbers("opaque", opaque)
    if given.ndim and np.atleast_2d(given).shape != shape:
        raise ValueError(f"opaque must be one value or have shape {shape}, not {given.shape}")
    if given.dtype != bool and not np.isin(given, (0, 1)).all():
        raise ValueError("opaque must be True or False for each cell")
    return np.broadcast_to(given.astype(bool), shape)
