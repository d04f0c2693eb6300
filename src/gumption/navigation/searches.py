"""The memory of the two searches for a path. Either can pause, and counts its work in cells."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, Self, cast

import numpy as np

from gumption.kernels.jit import address_of, entry_point
from gumption.navigation.kernels import flood, jumps
from gumption.navigation.kernels.moves import LANDMARKS, MARK, SOURCE
from gumption.support.arrays import Array

NO_LANDMARKS = np.empty((0, LANDMARKS), np.uint16)
#: As much work as it takes.
ANY_WORK = 2**62

_FIRST_ROOM = 4096  # in arrays that grow


class Layout(NamedTuple):
    """A graph's arrays, which edits change in place."""

    costs: Array
    moves: Array
    stops: Array
    directions: Array


#: The source and the aim, the least cost of any cell, the landmarks and their unit, the centre of
#: cell 0, and the edition of the walls. A named tuple would take as long to make as a short path.
Query = tuple[int, int, float, Array, float, complex, int]


class Search(ABC):
    """For one search at a time, whose result it then holds."""

    #: Whether it gives the ways from any number of cells to its source, and not only its aim's.
    SERVES_MANY: ClassVar[bool]

    def __init__(self, layout: Layout) -> None:
        self._layout, self._trail = layout, np.empty(_FIRST_ROOM, MARK)
        #: While it is lent, the list that it goes back to. It is not used again after an error.
        self._home: list[Any] = []

    @classmethod
    def borrow(cls, idle: list[Self], layout: Layout) -> Self:
        try:
            search = idle.pop()
        except IndexError:
            search = cls(layout)
        search._home = idle
        return search

    def give_back(self) -> None:
        idle, self._home = self._home, []
        idle.append(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None:
            self.give_back()

    @property
    @abstractmethod
    def work(self) -> int:
        """Since it began, in cells."""

    @abstractmethod
    def begin(self, query: Query) -> None: ...

    @abstractmethod
    def run(self, cell: int, work: int = ANY_WORK) -> bool:
        """Go on until the way from a cell is known, or else until `work` has been done in all."""

    @abstractmethod
    def route(self, cell: int) -> tuple[Array, float] | None:
        """After `run`, the trail from that cell to the source and its cost, if there is a way.

        The trail has each end twice, and is overwritten by the next.
        """


class TileSearch(Search):
    """For any costs."""

    SERVES_MANY = True
    _TURN = 64  # cells

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        cells = len(layout.costs)
        self.nodes, self._reached = _clear_nodes(cells), np.empty(cells, np.int32)
        self._tiles, self._state = np.zeros(cells // 64 + 2, flood.TILE), np.zeros(1, flood.STATE)

    @property
    def work(self) -> int:
        return int(self._state.item(0)[2]) * self._TURN

    def begin(self, query: Query) -> None:
        source, aim, lowest, self._landmarks, unit, self._corner, _ = query
        self._sources, self._guide = np.array([source], np.int64), (aim, lowest, unit)
        self._state["turns"] = 0

    def run(self, cell: int, work: int = ANY_WORK) -> bool:
        turns = -(-work // self._TURN)
        outcome = self._flood(self._landmarks, self._sources, math.inf, *self._guide, cell, turns)
        return outcome != flood.PAUSED

    def route(self, cell: int) -> tuple[Array, float] | None:
        cost = self.nodes.item(cell)[0]
        if cost == math.inf:
            return None
        costs, moves, _, directions = self._layout
        way = costs, moves, directions, self.nodes, cell, self._corner
        while not (count := flood.descend(*way, self._trail)):
            self._trail = np.empty(4 * len(self._trail), MARK)
        return self._trail[:count], cost

    def flood(self, sources: Array, limit: float) -> Array:
        """Find costs and directions from distinct cells. Gives the cells within `limit` of them."""
        self._state["turns"] = 0
        count = self._flood(NO_LANDMARKS, sources, limit * (1 + 1e-12), 0, 0.0, 0.0, -1, ANY_WORK)
        reached = self._reached[:count]
        if len(sources) > 1:
            flood.find_sources(self.nodes, self._layout.directions, reached)
        return reached

    def hand_over(self) -> Array:
        """Give the nodes away, which is quicker than to copy them."""
        nodes, self.nodes = self.nodes, _clear_nodes(len(self.nodes))
        self._tiles["place"], self._state["seen"] = 0, 0
        return nodes

    def _flood(self, landmarks: Array, *query: Any) -> int:
        costs, _, _, directions = self._layout
        memory = self.nodes, self._reached, self._tiles, self._state
        return flood.flood(costs, directions, landmarks, *memory, *query)


def _clear_nodes(count: int) -> Array:
    # A node's cost is its first half, and plain numbers fill many times as fast as records do.
    return np.full(count, complex(math.inf)).view(flood.NODE)


class JumpSearch(Search):
    """For cells of one cost, in eight directions."""

    SERVES_MANY = False

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        room = _FIRST_ROOM + jumps.MOST_EDGES
        self._growing = [np.empty(room, kind) for kind in (jumps.NODE, np.uint32, jumps.ENTRY)]
        self._state = np.zeros(1, jumps.STATE)
        self._fixed = (
            *(layout.moves, _SUCCESSORS, layout.stops, layout.directions),
            np.zeros(2 * len(layout.costs), np.int32),
            np.zeros(jumps.BUCKETS, np.int64),
            self._state,
        )
        self._is_new = True
        query = 0, 0, 1.0, NO_LANDMARKS, 1.0, 0j, 0
        examples = *self._fixed, *self._growing, self._trail, *query, True, 0
        self._jump = entry_point(cast(Any, jumps.jump), *examples)
        self._address = address_of(jumps.jump, *examples)

    def for_kernels(self) -> tuple[Any, ...]:
        """What `plan_short_routes` needs for searches like the one that has begun."""
        _, _, price, landmarks, _, corner, edition = self._query
        memory = *self._fixed, *self._growing, self._trail
        return self._address, memory, price, landmarks, corner, edition

    @property
    def work(self) -> int:
        return 0 if self._is_new else int(self._state.item(0)[3]) * jumps.ENTRY_WORK

    def begin(self, query: Query) -> None:
        self._query, self._is_new = query, True

    def run(self, cell: int, work: int = ANY_WORK) -> bool:
        most = -(-work // jumps.ENTRY_WORK)
        while True:
            is_new, self._is_new = self._is_new, False
            if self._jump(*self._fixed, *self._growing, self._trail, *self._query, is_new, most):
                return True
            if self._state.item(0)[-2] == jumps.PAUSED:
                return False
            self._grow()

    def route(self, cell: int) -> tuple[Array, float] | None:
        count, cost = self._state.item(0)[-2:]
        return None if count == jumps.NO_WAY else (self._trail[:count], cost)

    def _grow(self) -> None:
        """Make more room for nodes, edges or entries, or else for the trail."""
        for index, used in enumerate(self._state.item(0)[:3]):
            if len(self._growing[index]) - used < jumps.MOST_EDGES:
                self._growing[index] = _doubled(self._growing[index])
                return
        self._trail = np.empty(4 * len(self._trail), MARK)


def _doubled(array: Array) -> Array:
    plain = array.view(np.uint8)  # which copies many times as fast as records do
    return np.concatenate([plain, np.empty_like(plain)]).view(array.dtype)


def _successors() -> Array:
    """The jumps worth trying from a cell, by the way it was entered and the moves that it has."""
    moves = np.arange(256)
    table = np.tile(moves, (SOURCE + 1, 1))
    wanted: int | Array
    for k in range(8):
        if k % 2:
            wanted = 1 << k - 1 | 1 << k | 1 << (k + 1) % 8
        else:
            wanted = 1 << k
            for turn in (1, -1):  # a side is forced if the cell behind it is blocked
                ahead, side, behind = ((k + turn * eighths) % 8 for eighths in (1, 2, 3))
                wanted |= (moves >> side & ~moves >> behind & 1) * (1 << side | 1 << ahead)
        table[k] &= wanted
    return table.astype(np.uint8)


_SUCCESSORS = _successors()
