"""The cells that a body of one size can stand on, and searches over them."""

from __future__ import annotations

import math

import numpy as np

from gumption.navigation.kernels import search as kernels
from gumption.navigation.kernels.flood import TILE, find_sources, flood
from gumption.navigation.kernels.regions import nearest_cell
from gumption.navigation.kernels.search import LANDMARKS, SOURCE, STEPS
from gumption.navigation.regions import Regions
from gumption.support.arrays import Array

_NO_STOPS = np.empty(0, np.int64)
_NO_LANDMARKS = np.empty((0, LANDMARKS), np.uint16)
_FIRST_ROOM = 4096  # in the queue and the trail
_KEYS_A_STEP = 8.0  # finer buckets take longer to file in, and coarser ones expand cells again


def _successors(jumping: bool) -> Array:
    """The moves worth trying from a cell, by the way it was entered and the moves that it has."""
    moves = np.arange(256)
    table = np.tile(moves, (SOURCE + 1, 1))
    wanted: int | Array
    for k in range(8):
        if k % 2 and jumping:
            wanted = 1 << k - 1 | 1 << k | 1 << (k + 1) % 8
        elif jumping:
            wanted = 1 << k
            for turn in (1, -1):  # a side is forced if the cell behind it is blocked
                ahead, side, behind = ((k + turn * eighths) % 8 for eighths in (1, 2, 3))
                wanted |= (moves >> side & ~moves >> behind & 1) * (1 << side | 1 << ahead)
        else:
            wanted = ~(1 << (k + 4) % 8)
        table[k] &= wanted
    return table.astype(np.uint8)


_EVERY_MOVE, _JUMP_MOVES = _successors(False), _successors(True)


class Search:
    """The memory for one search at a time, which then holds its result."""

    def __init__(self, cells: int) -> None:
        self.nodes = _clear_nodes(cells)
        self.reached = np.empty(cells, np.int32)
        self.count = 0
        self.trail = np.empty(_FIRST_ROOM, kernels.MARK)
        self.queue = np.empty(_FIRST_ROOM, kernels.ENTRY)
        self.buckets = np.zeros(kernels.BUCKETS, np.int64)
        self.tiles = np.zeros(cells // 64 + 1, TILE)
        #: While it is lent, the list that it goes back to. It is not used again after an error.
        self.home: list[Search] = []

    def __enter__(self) -> Search:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        idle, self.home = self.home, []
        if error is None:
            idle.append(self)

    def hand_over(self) -> Array:
        """Give the nodes away, which is quicker than to copy them and clear them."""
        nodes, self.nodes, self.count = self.nodes, _clear_nodes(len(self.nodes)), 0
        return nodes


def _clear_nodes(count: int) -> Array:
    # A node's cost is its first half, and plain numbers fill many times as fast as records do.
    return np.full(count, complex(math.inf)).view(kernels.NODE)


class Graph:
    """Costs with a blocked border, and all that searches derive from them, kept in step."""

    def __init__(self, costs: Array, cell_size: tuple[float, float]) -> None:
        rows, cols = costs.shape
        self.cell_size = cell_size
        height, width = (rows + 9) // 8 * 8, (cols + 9) // 8 * 8  # whole bytes of `_stops`
        self.costs = np.full((height, width), np.inf)
        self.costs[1 : rows + 1, 1 : cols + 1] = costs
        self.width: int = width
        self.lowest = 1.0  # the least cost of any cell
        self._flat_costs = self.costs.ravel()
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
            kernels.DIRECTION,
        )
        self._regions: Regions | None = None
        self._idle: list[Search] = []
        self._landmarks = _NO_LANDMARKS
        self._landmark_unit = 0.0
        self._prepared_costs: Array | None = None
        self._cheapened = 0  # cells that cost less than when the landmarks were measured
        self._count_costs()
        self._derive_moves(0, height, 0, width)

    @property
    def is_uniform(self) -> bool:
        return self._cheapest == self._open

    @property
    def is_all_blocked(self) -> bool:
        return not self._open

    @property
    def is_prepared(self) -> bool:
        return self._prepared_costs is not None and not self._cheapened

    @property
    def regions(self) -> Regions:
        regions = self._regions
        if regions is None:
            regions = self._regions = Regions(self.costs < np.inf)
        return regions

    def forget_regions(self) -> None:
        self._regions = None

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
        if self._regions and (is_open > was_open).any():
            self._regions.merge(window, was_open, is_open)
        if (is_open != was_open).any():
            self._derive_moves(top - 1, bottom + 1, left - 1, right + 1)

    def searching(self) -> Search:
        """Memory for a search, which no other thread has until the end of a `with`."""
        try:
            search = self._idle.pop()
        except IndexError:
            search = Search(self.costs.size)
        search.home = self._idle
        return search

    def flood(self, search: Search, sources: Array, limit: float) -> Array:
        """Find costs from distinct cells. Gives the cells within `limit` of them."""
        memory = search.nodes, search.reached, search.tiles, search.count
        search.count = flood(
            self._flat_costs, self.directions, *memory, sources, limit * (1 + 1e-12)
        )
        reached = search.reached[: search.count]
        if len(sources) > 1:
            find_sources(search.nodes, self.directions, reached)
        return reached

    def route(
        self, start: int, goal: int, corner: complex, repeatable: bool
    ) -> tuple[Array, Array, float] | None:
        """A cheapest path's centres, its cells' costs and its whole cost, or None if there is none.

        The first and last cell are there twice. `corner` is the centre of cell 0.
        Landmarks can change which of several cheapest paths the jumps find. A `repeatable` path
        depends only on the costs.
        """
        jumping = self.is_uniform
        guided = self.is_prepared and not (jumping and repeatable)
        landmarks, unit = (self._landmarks, self._landmark_unit) if guided else (_NO_LANDMARKS, 0.0)
        moves, stops = (_JUMP_MOVES, self._stops) if jumping else (_EVERY_MOVE, _NO_STOPS)
        graph = self._flat_costs, self._moves, moves, stops, self.directions, landmarks
        query = start, goal, self.lowest, unit, _KEYS_A_STEP / (self.lowest * min(self.cell_size))
        with self.searching() as search:
            while True:
                memory = search.nodes, search.reached, search.queue, search.buckets, search.count
                count = kernels.search(*graph, *memory, *query)
                search.count = max(count, ~count)
                if count >= 0:
                    break
                search.queue = np.empty(4 * len(search.queue), kernels.ENTRY)
            cost = search.nodes.item(goal)[0]
            if cost == math.inf:
                return None
            back = self._flat_costs, self.directions, search.nodes, goal, corner
            while (first := kernels.trace_back(*back, search.trail)) < 0:
                search.trail = np.empty(4 * len(search.trail), kernels.MARK)
            trail = search.trail[first:]
            return trail["point"].copy(), trail["cost"].copy(), cost

    def nearest(self, x: float, y: float, like: int | None = None) -> int:
        """The open cell nearest to a point given in cells, in the region of `like`, or −1."""
        regions, aspect = self.regions, self.cell_size[1] / self.cell_size[0]
        height, width = self.costs.shape
        far = 1e6 * (height + width)  # further off, squared distances no longer tell cells apart
        if (excess := max(abs(x), abs(y)) / far) > 1:
            x, y = x / excess, y / excess
        if like is None:
            wanted, reach = np.ones(len(regions.merged), bool), math.inf
        else:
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
        self.forget_regions()
        labels = self.regions.labels.ravel()
        largest = np.bincount(labels)[1:].argmax() + 1
        remoteness = np.where(labels == largest, 0, -np.inf).astype(np.float32)
        table, unit = np.empty((LANDMARKS, labels.size), np.uint16), 0.0
        with self.searching() as search:
            for row in table:
                self.flood(search, np.array([remoteness.argmax()], np.int64), math.inf)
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
