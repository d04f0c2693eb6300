"""Flow fields: the cheapest way from everywhere to the nearest of some goals."""

from __future__ import annotations

import math
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from gumption.navigation.kernels.moves import SOURCE
from gumption.navigation.space import Body, Space, pairs
from gumption.support import pickles
from gumption.support.arrays import Array


class Flood(NamedTuple):
    """The search's nodes, in a window of the graph that holds all that it reached."""

    nodes: Array
    top: int
    left: int
    #: For each node's `source`, its goal and that goal's cell.
    goals: Array
    sources: Array
    known_ends: WeakKeyDictionary[Body, Array]

    def ends(self, body: Body) -> Array:
        """For each node's `source`, the place where a body stands at that goal."""
        if (ends := self.known_ends.get(body)) is None:
            ends = self.goals.copy()
            for index in np.flatnonzero(ends != body.centres(self.sources)):
                ends[index] = body.fit(complex(ends[index]), int(self.sources[index]))
            self.known_ends[body] = ends
        return ends


class FlowField:
    """The way to the nearest goal from every cell, made by `NavGrid.flow_field`.

    After an edit of the grid, it is computed again when it is next read.
    """

    def __init__(self, space: Space, goals: Array, limit: float) -> None:
        self._space, self._goals, self._limit = space, goals, limit
        self._floods: dict[tuple[int, int], tuple[int, Flood]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        state = {"space": self._space, "goals": self._goals, "limit": self._limit}
        return pickles.reduce("flow field", state)

    def __setstate__(self, state: dict[str, Any]) -> None:
        FlowField.__init__(self, **state)

    def __repr__(self) -> str:
        return f"<FlowField: {len(self._goals):,} goals, limit {self._limit:g}>"

    def cost(self, points: ArrayLike) -> Any:
        """The cost from each point's cell to the nearest goal's, or infinity if there is no way."""
        given = self._space.points("points", points)
        costs = self._read(np.atleast_1d(given))[1]["cost"].copy()
        return costs if given.ndim else costs.item()

    def direction(self, points: ArrayLike) -> Array:
        """Unit vectors to the next cell on the way. Zero at a goal, or if there is no way."""
        given, body = self._space.points("points", points), self._space.body
        cells, nodes = self._read(np.atleast_1d(given))
        offsets = np.append(body.graph.directions["offset"], 0)
        targets = body.centres(cells - offsets[nodes["direction"]])
        is_reached = nodes["cost"] < np.inf
        is_last = is_reached & (nodes["direction"] == SOURCE)
        targets[is_last] = self._flood(body).ends(body)[nodes["source"][is_last]]
        ahead = targets - given
        if not body.graph.diagonals:  # it holds its course wherever it is in a cell
            ahead = np.where(is_last, ahead, targets - body.centres(cells))
            ahead = np.where(np.abs(ahead.real) >= np.abs(ahead.imag), ahead.real, 1j * ahead.imag)
        lengths = np.abs(ahead)
        is_moving = is_reached & (lengths > 4 * self._space.epsilon * max(self._space.cell_size))
        units = np.divide(ahead, lengths, out=np.zeros_like(ahead), where=is_moving)
        return pairs(units.reshape(given.shape))

    def _is_like(self, other: FlowField) -> bool:
        return self._limit == other._limit and np.array_equal(self._goals, other._goals)

    def _read(self, points: Array) -> tuple[Array, Array]:
        body = self._space.body
        cells, (nodes, top, left, *_) = body.cells(points), self._flood(body)
        rows, cols = np.divmod(cells, body.graph.width)
        rows, cols = rows - top, cols - left
        inside = (rows >= 0) & (rows < nodes.shape[0]) & (cols >= 0) & (cols < nodes.shape[1])
        found = nodes[rows * inside, cols * inside]
        found["cost"][~inside] = np.inf
        return cells, found

    def _flood(self, body: Body) -> Flood:
        edits, flood = self._floods.get(body.footprint, (None, None))
        if flood is None or edits != self._space.edits:
            flood = _flood(body, self._goals, self._limit)
            self._floods[body.footprint] = self._space.edits, flood
        return flood


def _flood(body: Body, goals: Array, limit: float) -> Flood:
    graph, cells = body.graph, body.cells(goals)
    sources, firsts = np.unique(cells[cells >= 0], return_index=True)
    goals = goals[cells >= 0][firsts]
    window = []
    for indices, size in zip(np.divmod(sources, graph.width), graph.cell_size[::-1], strict=True):
        reach = math.ceil(min(limit / (graph.lowest * size), graph.costs.size)) + 1
        low, high = (int(indices.min()), int(indices.max())) if len(sources) else (0, 0)
        window.append(slice(max(low - reach, 0), high + reach + 1))
    with graph.searching() as search:
        if 2 * len(search.flood(sources, limit)) > graph.costs.size:
            nodes = search.hand_over().reshape(graph.costs.shape)
            return Flood(nodes, 0, 0, goals, sources, WeakKeyDictionary())
        # Plain numbers copy many times as fast as records do.
        words = search.nodes.view(np.complex128).reshape(graph.costs.shape)
        nodes = words[window[0], window[1]].copy().view(search.nodes.dtype)
    return Flood(nodes, window[0].start, window[1].start, goals, sources, WeakKeyDictionary())
