"""Places near each agent, what they cost to reach, and who can see them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sized
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gumption.kernels import arguments
from gumption.navigation.kernels.assignment import assign
from gumption.navigation.space import Body, Space, pairs
from gumption.perception import Scorer, score_rows
from gumption.support.arrays import Array
from gumption.support.threads import share_out

MAX_SPOTS = 50_000_000

_MEASURES = ("point", "cost", "distance", "exposure")
_AGENTS_A_THREAD = 32
_RINGS = (3, 12, 36, math.inf)  # in cells: how far each round of a search for cover goes
_CELLS_AT_ONCE = 1 << 16
# The corners of an octagon round a circle of radius 1.
_OUTLINE = np.exp(0.25j * np.pi * np.arange(8)) / math.cos(math.pi / 8)


class _Reached(NamedTuple):
    """Columns with a row for each cell that each agent can reach."""

    agent: Array
    cell: Array
    cost: Array

    def only(self, rows: Array) -> _Reached:
        return _Reached(self.agent[rows], self.cell[rows], self.cost[rows])


class _Places:
    """Gives each of some agents a cell of its own, at least `spacing` from the others'."""

    def __init__(self, reached: _Reached, points: Array, agents: int, spacing: float) -> None:
        _, firsts, self._places = np.unique(reached.cell, return_index=True, return_inverse=True)
        self._turned = points.imag[firsts] + 1j * points.real[firsts]
        self._owners, self._agents, self._spacing = reached.agent, agents, spacing * (1 - 1e-9)

    def give(self, order: Array) -> Array:
        """Each agent's row, or −1. Rows that come earlier in `order` go first."""
        chosen, taken = np.full(self._agents, -1), np.zeros(len(self._turned), bool)
        assign(order, self._owners, self._places, self._turned, self._spacing, chosen, taken)
        return chosen


class Spots:
    """Candidate places, ordered by agent. Made by `NavGrid.spots`.

    Each attribute is an array with a row for each candidate.
    """

    #: An index into the positions that were given.
    agent: Array
    point: Array
    #: Of the cheapest path from the agent's cell.
    cost: Array
    #: In a straight line from the agent.
    distance: Array
    #: The clearest view that any threat has of a body there, from 0 for hidden to 1.
    exposure: Array

    def __init__(self, body: Body, positions: Array, reached: _Reached, exposure: Array) -> None:
        self._positions, self._reached = positions, reached
        self._points = points = body.centres(reached.cell)
        self.agent, self.cost, self.exposure = reached.agent, reached.cost, exposure
        self.point, self.distance = pairs(points), np.abs(points - positions[reached.agent])

    def __len__(self) -> int:
        return len(self.agent)

    def __repr__(self) -> str:
        return f"<Spots: {len(self):,} for {len(self._positions):,} agents>"

    def best(
        self,
        brain: Scorer,
        columns: Mapping[str, ArrayLike] | None = None,
        *,
        output: str | None = None,
        spacing: float = 1.0,
    ) -> dict[str, Array]:
        """A spot for each agent, at least `spacing` from the others'. The highest scores go first.

        The brain's inputs may be `point`, `cost`, `distance`, `exposure` and any of `columns`,
        which have a row for each spot, such as `health[spots.agent]`. `output` names the score if
        the brain has several outputs. A spot whose score is −inf or NaN is never chosen.

        The result has those four columns, `found` and `score`. An agent for whom nothing is left
        gets its own position, an infinite cost and an exposure of 1.
        """
        spacing = arguments.number("spacing", spacing, 0, math.inf)
        known = {name: getattr(self, name) for name in _MEASURES} | dict(columns or {})
        scores = score_rows(brain, known, output, len(self), "spots", ".agent")
        order = np.lexsort((self.cost, -scores))
        places = _Places(self._reached, self._points, len(self._positions), spacing)
        chosen = places.give(order[scores[order] > -np.inf])
        return self._columns(chosen) | {"score": np.append(scores, -np.inf)[chosen]}

    def _columns(self, chosen: Array) -> dict[str, Array]:
        found, count = chosen >= 0, len(chosen)
        columns = {"found": found, "point": pairs(self._positions), "cost": np.full(count, np.inf)}
        columns |= {"distance": np.zeros(count), "exposure": np.ones(count)}
        for name in _MEASURES:
            columns[name][found] = getattr(self, name)[chosen[found]]
        return columns


class Survey:
    """One query's agents and threats, which finds their candidates."""

    def __init__(
        self,
        space: Space,
        positions: ArrayLike,
        within: ArrayLike,
        threats: ArrayLike,
        height: float,
        threads: int | None,
    ) -> None:
        self._space, self._threads = space, threads
        self._positions = space.points("positions", positions).ravel()
        self._cells = space.body.cells(self._positions)
        self._within = arguments.broadcast("within", within, len(self._positions), 0, math.inf)
        self._height = arguments.number("height", height, 0, 1e20)
        self._are_shared = not _is_list_for_each(threats)
        if self._are_shared:
            groups = [self._eyes_of("threats", threats)]
        else:
            lists: Any = threats
            if len(lists) != len(self._positions):
                raise ValueError(
                    f"there are {len(self._positions)} agents but {len(lists)} lists of threats"
                )
            groups = [self._eyes_of(f"threats[{k}]", each) for k, each in enumerate(lists)]
        #: All the threats, how many each list has, and where it starts.
        self._eyes = np.concatenate(groups) if groups else np.empty((0, 2))
        self._counts = np.array([len(group) for group in groups], np.intp)
        self._firsts = self._counts.cumsum() - self._counts
        self._most_threats = max(map(len, groups), default=0)

    def _eyes_of(self, name: str, threats: ArrayLike) -> Array:
        """Rows of two numbers, or of three on a terrain."""
        space = self._space
        points = space.points(name, threats).ravel()
        if not space.terrain:
            space.check_on_map(name, points)
            is_buried = ~space.sight.visible(pairs(points), pairs(points), 1)
            if is_buried.any():
                points[is_buried] = space.out_of_walls(points[is_buried])
            return pairs(points)
        if np.shape(threats)[-1] == 3:
            return arguments.points(name, threats).reshape(-1, 3)
        eyes = space.above(points, self._height)
        if np.isnan(eyes).any():
            index = np.argwhere(np.isnan(eyes))[0, 0]
            raise ValueError(f"{name}[{index}] is over no ground, so it needs three numbers")
        return eyes

    def spots(self, stride: int) -> Spots:
        if isinstance(stride, bool) or not isinstance(stride, Integral) or not 0 < stride < 2**31:
            raise ValueError(f"stride must be a whole number from 1 up, not {stride!r:.60}")
        reached = self._reach(np.flatnonzero(self._cells >= 0), self._within, -math.inf, stride)
        reached = reached.only(np.argsort(reached.agent << 32 | reached.cell))
        exposure = self._exposure(reached, at_edges=False)
        if self._space.radius:
            rest = np.flatnonzero(exposure < 1)
            edges = self._exposure(reached.only(rest), at_edges=True)
            exposure[rest] = np.maximum(exposure[rest], edges)
        return Spots(self._space.body, self._positions, reached, exposure)

    def cover(self, spacing: float) -> dict[str, Array]:
        """Cover is mostly near, so the search widens ring by ring for those who have none yet.

        Cheaper spots are given out first, so the result is that of one search at full width.
        """
        spacing = arguments.number("spacing", spacing, 0, math.inf)
        body, count = self._space.body, len(self._positions)
        stride = body.graph.lowest * min(body.graph.cell_size)
        is_looking, inner = self._cells >= 0, -math.inf
        settled = _Reached(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
        for cells in _RINGS:
            outer = cells * stride
            ring = self._reach(np.flatnonzero(is_looking), np.minimum(self._within, outer), inner)
            hidden = ring.only(np.flatnonzero(self._exposure(ring, at_edges=False) == 0))
            if len(hidden.agent):
                settled = self._settle(settled, hidden, spacing, stride)
            is_looking[settled.agent], inner = False, outer
            is_looking &= self._within > outer
            if not is_looking.any():
                break
        chosen = np.full(count, -1)
        chosen[settled.agent] = np.arange(len(settled.agent))
        return Spots(body, self._positions, settled, np.zeros(len(settled.agent)))._columns(chosen)

    def _settle(self, settled: _Reached, new: _Reached, spacing: float, stride: float) -> _Reached:
        """Add those who get one of the `new` cells, whose middles are hidden.

        A body's edges take many rays, so they are tried only in cells that are nearly the cheapest.
        """
        rows = _Reached(*map(np.concatenate, zip(settled, new, strict=True)))
        count = len(self._positions)
        places = _Places(rows, self._space.body.centres(rows.cell), count, spacing)
        order = np.lexsort((rows.cell, rows.agent, rows.cost))
        is_untried = np.full(len(order), self._space.radius > 0)
        is_untried[: len(settled.agent)], is_hidden = False, np.ones(len(order), bool)
        while True:
            chosen = places.give(order[is_hidden[order]])
            chosen = chosen[chosen >= 0]
            if not len(doubtful := chosen[is_untried[chosen]]):
                return rows.only(chosen)
            bars, stride = np.full(count, -math.inf), 2 * stride
            bars[rows.agent[doubtful]] = rows.cost[doubtful] + stride
            due = np.flatnonzero(is_untried & (rows.cost <= bars[rows.agent]))
            is_untried[due] = False
            is_hidden[due] = self._exposure(rows.only(due), at_edges=True) == 0

    def _reach(self, agents: Array, limits: Array, inner: float, stride: int = 1) -> _Reached:
        """The cells that cost more than `inner`, up to each agent's limit."""
        graph, total = self._space.body.graph, 0

        def flood(index: int) -> tuple[Array, Array]:
            nonlocal total
            agent = agents.item(index)
            with graph.searching() as search:
                cells = search.flood(self._cells[agent : agent + 1], limits.item(agent))
                cells = cells.astype(np.int64)
                if stride > 1:
                    rows, cols = np.divmod(cells, graph.width)
                    cells = cells[((rows - 1) % stride == 0) & ((cols - 1) % stride == 0)]
                costs = search.nodes["cost"][cells]
            total += len(cells)
            if total > MAX_SPOTS:
                raise ValueError(
                    f"there are over {MAX_SPOTS:,} spots; lower `within`, or ask for fewer agents"
                )
            return cells, costs

        floods = share_out(flood, len(agents), threads=self._threads, grain=_AGENTS_A_THREAD)
        cells = np.concatenate([np.empty(0, np.int64), *(cells for cells, _ in floods)])
        costs = np.concatenate([np.empty(0), *(costs for _, costs in floods)])
        reached = _Reached(agents.repeat([len(cells) for cells, _ in floods]), cells, costs)
        return reached.only(np.flatnonzero(costs > inner)) if inner >= 0 else reached

    def _exposure(self, reached: _Reached, at_edges: bool) -> Array:
        """The clearest view that its agent's threats have of the middle or edges of each body."""
        cells, body = reached.cell, self._space.body
        if self._are_shared:
            cells, places = _distinct(cells, body.graph.costs.size)
        exposure = np.empty(len(cells))
        for start in range(0, len(cells), _CELLS_AT_ONCE):
            part = slice(start, start + _CELLS_AT_ONCE)
            lists = None if self._are_shared else reached.agent[part]
            exposure[part] = self._views(body.centres(cells[part]), lists, at_edges)
        return exposure.take(places) if self._are_shared else exposure

    def _views(self, points: Array, lists: Array | None, at_edges: bool) -> Array:
        """`lists` says whose threats look at each point, unless they are shared."""
        space, terrain, threads = self._space, self._space.terrain, self._threads
        if terrain and at_edges:
            up, corners = 2 if terrain.up == "z" else 1, np.append(0, space.radius * _OUTLINE)
            tops = space.above(points[:, None] + corners, self._height)
            tops[..., up] = np.fmax(tops[..., up], tops[:, :1, up])
            targets = tops[:, 1:].reshape(-1, 3)
            lists = None if lists is None else lists.repeat(len(_OUTLINE))
        else:
            targets = space.above(points, self._height) if terrain else pairs(points)
        # Where an edit has opened a hole, as for a bridge, the height is unknown.
        is_watched = self._most_threats > 0 if lists is None else self._counts[lists] > 0
        views: Array = (np.isnan(targets[:, 1] + targets[:, -1]) & is_watched).astype(np.float64)
        rest = np.flatnonzero(views == 0)
        for turn in range(self._most_threats):
            eyes = self._eyes[turn : turn + 1]
            if lists is not None:
                rest = rest[self._counts[lists[rest]] > turn]
                eyes = self._eyes.take(self._firsts[lists[rest]] + turn, 0)
            ends = targets if len(rest) == len(targets) else targets.take(rest, 0)
            if terrain:
                seen = terrain.visibility(eyes, ends, threads=threads)
            elif at_edges:
                seen = space.sight.edges_visible(eyes, ends, space.radius)
            else:
                seen = space.sight.visible(eyes, ends, threads)
            views[rest] = np.maximum(views[rest], seen)
            if not len(rest := rest[seen < 1]):
                break
        return views if len(views) == len(points) else views.reshape(len(points), -1).max(1)


def _distinct(cells: Array, size: int) -> tuple[Array, Array]:
    """`np.unique` and its inverse for numbers under `size`, in no order, which saves a sort."""
    index, slots = np.arange(len(cells)), np.empty(size, np.intp)
    slots[cells] = index
    distinct = cells[slots[cells] == index]
    slots[distinct] = index[: len(distinct)]
    return distinct, slots[cells]


def _is_list_for_each(threats: Any) -> bool:
    """Whether it holds lists of points, which may be empty or of any lengths, and not points."""
    if isinstance(threats, np.ndarray):
        return threats.ndim == 3
    if not isinstance(threats, list | tuple):
        return False
    rows = [row for row in threats if isinstance(row, Sized) and np.iterable(row)]
    return any(not len(row) or np.iterable(next(iter(row))) for row in rows)
