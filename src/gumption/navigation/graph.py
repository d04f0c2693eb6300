"""The cells that a body of one size can stand on, and searches over them."""

from __future__ import annotations

import math

import numpy as np

from gumption.navigation.kernels.moves import DIRECTION, LANDMARKS, STEPS
from gumption.navigation.kernels.regions import nearest_cell
from gumption.navigation.regions import Regions
from gumption.navigation.searches import NO_LANDMARKS, JumpSearch, Layout, TileSearch
from gumption.support.arrays import Array

_ANY_REGION = np.empty((0, 0), np.int32), np.empty(0, bool)


class Graph:
    """Costs with a blocked border, and all that searches derive from them, kept in step."""

    def __init__(self, costs: Array, cell_size: tuple[float, float], diagonals: bool) -> None:
        rows, cols = costs.shape
        self.cell_size, self.diagonals = cell_size, diagonals
        height, width = (rows + 9) // 8 * 8, (cols + 9) // 8 * 8  # whole bytes of `_stops`
        self.costs = np.full((height, width), np.inf)
        self.costs[1 : rows + 1, 1 : cols + 1] = costs
        self.width: int = width
        self.lowest = 1.0  # the least cost of any cell
        self._moves = np.zeros(height * width, np.uint8)  # a bit for each move that is allowed
        self._stops = np.full(4 * height * width // 64, -1, np.int64)
        size = height * width
        bits = [(0, 1, width), (size, height, 1), (3 * size - 1, -1, -width)]
        bits.append((4 * size - 1, -height, -1))
        dx, dy = cell_size
        self.directions = np.array(
            [
                (x, y, y * width + x, math.hypot(x * dx, y * dy), *bits[k // 2])
                for k, (x, y) in enumerate(STEPS)
            ],
            DIRECTION,
        )
        if not diagonals:
            self.directions["length"][1::2] = np.inf
        self._layout = Layout(self.costs.ravel(), self._moves, self._stops, self.directions)
        self._edition = 0  # counts the changes of which cells are open
        #: Found when a search first fails, and then kept as near as edits allow.
        self.regions: Regions | None = None
        self._labelled = 0  # the edition that the regions were found in
        self._tile_searches: list[TileSearch] = []
        self._jump_searches: list[JumpSearch] = []
        self._landmarks = NO_LANDMARKS
        self._landmark_unit = 0.0
        self._prepared_costs: Array | None = None
        self._cheapened = 0  # cells that cost less than when the landmarks were measured
        self._count_costs()
        self._derive_moves(0, height, 0, width)

    @property
    def is_all_blocked(self) -> bool:
        return not self._open

    @property
    def is_prepared(self) -> bool:
        return self._prepared_costs is not None and not self._cheapened

    @property
    def can_jump(self) -> bool:
        return self.diagonals and self._cheapest == self._open

    def exact_regions(self) -> Regions:
        if self.regions is None or self._labelled != self._edition:
            self.regions, self._labelled = Regions(self.costs < np.inf), self._edition
        return self.regions

    def write(self, top: int, left: int, block: Array) -> None:
        """Replace a block of costs, which lies inside the border."""
        bottom, right = top + block.shape[0], left + block.shape[1]
        window = slice(top - 1, bottom + 1), slice(left - 1, right + 1)
        old = self.costs[window].copy()
        self.costs[top:bottom, left:right] = block
        new = self.costs[window]
        was_open, is_open = old < np.inf, new < np.inf

        def gain(now: Array, before: Array) -> int:
            return int(np.count_nonzero(now) - np.count_nonzero(before))

        self._open += gain(is_open, was_open)
        if (lowest := float(new.min())) < self.lowest:
            self.lowest, self._cheapest = lowest, 0
        self._cheapest += gain(new == self.lowest, old == self.lowest)
        if self._cheapest <= 0:
            self._count_costs()
        if self._prepared_costs is not None:
            prepared = self._prepared_costs[window]
            self._cheapened += gain(new < prepared, old < prepared)
        if self.regions and (is_open > was_open).any():
            self.regions.merge(window, was_open, is_open)
        if (is_open != was_open).any():
            self._derive_moves(top - 1, bottom + 1, left - 1, right + 1)

    def searching(self) -> TileSearch:
        """Memory for a search, which no other thread has until the end of a `with`."""
        return TileSearch.borrow(self._tile_searches, self._layout)

    def route(
        self, start: int, goal: int, corner: complex, guided: bool
    ) -> TileSearch | JumpSearch:
        """A search that is ready to `run` from the goal to the start, lent as by `searching`.

        `corner` is the centre of cell 0. Unless it is `guided` by any landmarks, its path and its
        work depend only on the costs.
        """
        search: TileSearch | JumpSearch
        if self.can_jump:
            search = JumpSearch.borrow(self._jump_searches, self._layout)
        else:
            search = self.searching()
        landmarks = self._landmarks if guided and not self._cheapened else NO_LANDMARKS
        unit = self._landmark_unit
        search.begin((goal, start, self.lowest, landmarks, unit, corner, self._edition))
        return search

    def nearest(self, x: float, y: float, like: int = -1, regions: Regions | None = None) -> int:
        """The open cell nearest to a point given in cells, or −1.

        With `regions` it is one in the region of the cell `like`.
        """
        aspect = self.cell_size[1] / self.cell_size[0]
        height, width = self.costs.shape
        far = 1e6 * (height + width)  # further off, squared distances no longer tell cells apart
        if (excess := max(abs(x), abs(y)) / far) > 1:
            x, y = x / excess, y / excess
        if regions is None:
            return nearest_cell(self.costs, *_ANY_REGION, x, y, aspect, math.inf)
        row, col = divmod(like, width)
        wanted = regions.merged == regions.of(like)
        reach = math.hypot(col + 0.5 - x, (row + 0.5 - y) * aspect) * (1 + 1e-9) + 1e-9
        return nearest_cell(self.costs, regions.labels, wanted, x, y, aspect, reach)

    def prepare(self) -> None:
        """Measure every cell's cost from landmarks.

        Each has the largest product of costs from those before it, which spreads them round the
        map's edge. One in the middle would be behind few goals, and so guide few searches.
        """
        prepared = self._prepared_costs
        if not self._open or (prepared is not None and np.array_equal(prepared, self.costs)):
            return
        labels = self.exact_regions().labels.ravel()
        largest = np.bincount(labels)[1:].argmax() + 1
        remoteness = np.where(labels == largest, 0, -np.inf).astype(np.float32)
        table, unit = np.empty((LANDMARKS, labels.size), np.uint16), 0.0
        with self.searching() as search:
            for row in table:
                search.flood(np.array([remoteness.argmax()], np.int64), math.inf)
                costs = search.nodes["cost"].copy()
                costs[costs == np.inf] = 0
                # No two cells are further apart than twice the furthest from the first landmark.
                unit = unit or max(2 * float(costs.max()), 1e-30) / 65_000
                np.divide(costs, unit, out=row, casting="unsafe")
                remoteness += np.log(row + np.float32(1e-30))
        self._landmarks, self._landmark_unit = np.ascontiguousarray(table.T), unit * (1 - 1e-9)
        self._prepared_costs, self._cheapened = self.costs.copy(), 0

    def _count_costs(self) -> None:
        self._open = int(np.count_nonzero(self.costs < np.inf))
        self.lowest = float(self.costs.min()) if self._open else 1.0
        self._cheapest = int(np.count_nonzero(self.costs == self.lowest))

    def _derive_moves(self, top: int, bottom: int, left: int, right: int) -> None:
        """Work out the moves and the jumps' stops again, for a window widened to whole bytes."""
        self._edition += 1
        height, width = self.costs.shape
        top, bottom, left, right = top & -8, bottom + 7 & -8, left & -8, right + 7 & -8
        rows, cols = bottom - top, right - left
        is_open = np.zeros((rows + 2, cols + 2), bool)
        around = self.costs[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1] < np.inf
        is_open[int(top == 0) :, int(left == 0) :][: around.shape[0], : around.shape[1]] = around
        here = is_open[1:-1, 1:-1]
        beside = [is_open[1 + y : 1 + y + rows, 1 + x : 1 + x + cols] for x, y in STEPS]

        moves = np.zeros((rows, cols), np.uint8)
        for k in range(8):
            allowed = beside[k] & beside[k - 1] & beside[(k + 1) % 8] if k % 2 else beside[k]
            moves |= allowed * np.uint8(1 << k)
        self._moves.reshape(height, width)[top:bottom, left:right] = moves * here

        # Each direction's bits are laid out so that moving that way counts upwards.
        for k, plane in zip((0, 2, 4, 6), self._stops.view(np.uint8).reshape(4, -1), strict=True):
            stops = ~here | (beside[k - 2] > beside[k - 3]) | (beside[k - 6] > beside[k - 5])
            plane = plane[::-1] if k >= 4 else plane
            packed = np.packbits(stops.T if k % 4 else stops, 1, "big" if k >= 4 else "little")
            if k % 4:
                plane.reshape(width, -1)[left:right, top // 8 : bottom // 8] = packed
            else:
                plane.reshape(height, -1)[top:bottom, left // 8 : right // 8] = packed
