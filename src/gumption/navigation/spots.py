"""Places near each agent, what they cost to reach, and who can see them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sized
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gumption.navigation.kernels.assignment import assign
from gumption.navigation.space import Space, pairs
from gumption.perception import Scorer, score_rows
from gumption.support import arguments
from gumption.support.arrays import Array
from gumption.support.threads import share_out

MAX_SPOTS = 50_000_000

_MEASURES = ("point", "cost", "distance", "exposure")
_AGENTS_A_THREAD = 8
# The corners of an octagon round a circle of radius 1.
_OUTLINE = np.exp(0.25j * np.pi * np.arange(8)) / math.cos(math.pi / 8)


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

    def __init__(
        self, positions: Array, agents: Array, points: Array, costs: Array, exposure: Array
    ) -> None:
        self._positions = positions
        self.agent, self.point, self.cost, self.exposure = agents, pairs(points), costs, exposure
        self.distance = np.abs(points - positions[agents])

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
        chosen = self._choose(order[scores[order] > -np.inf], spacing)
        return self._columns(chosen) | {"score": np.append(scores, -np.inf)[chosen]}

    def _choose(self, order: Array, spacing: float) -> Array:
        """Each agent's candidate, or −1."""
        turned, places = np.unique(self.point[:, 1] + 1j * self.point[:, 0], return_inverse=True)
        chosen, taken = np.full(len(self._positions), -1), np.zeros(len(turned), bool)
        assign(order, self.agent, places, turned, spacing * (1 - 1e-9), chosen, taken)
        return chosen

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
        #: All the threats, and how many each list has.
        self._eyes = np.concatenate(groups) if groups else np.empty((0, 2))
        self._counts = np.array([len(group) for group in groups], np.intp)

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
        agents = np.flatnonzero(self._cells >= 0)
        return Spots(self._positions, *self._candidates(agents, self._within, stride))

    def cover(self, spacing: float) -> dict[str, Array]:
        """Cover is mostly near, so the search widens only for those who have none yet.

        Cheaper spots are given out first, so the result is that of one search at full width.
        """
        spacing = arguments.number("spacing", spacing, 0, math.inf)
        graph = self._space.body.graph
        agents, reach = np.flatnonzero(self._cells >= 0), 8 * graph.lowest * min(graph.cell_size)
        settled = self._candidates(agents[:0], self._within, 1)
        for turn in range(4):
            limits = np.minimum(self._within, reach * 2**turn if turn < 3 else math.inf)
            found = self._candidates(agents, limits, 1)
            is_hidden = found[3] == 0
            rows = [
                np.concatenate([old, new[is_hidden]])
                for old, new in zip(settled, found, strict=True)
            ]
            spots = Spots(self._positions, *rows)
            chosen = spots._choose(np.lexsort((spots.agent, spots.cost)), spacing)
            settled = tuple(column[chosen[chosen >= 0]] for column in rows)
            agents = agents[(chosen[agents] < 0) & (limits[agents] < self._within[agents])]
            if not len(agents):
                break
        return spots._columns(chosen)

    def _candidates(self, agents: Array, limits: Array, stride: int) -> tuple[Array, ...]:
        """Columns of agent, point, cost and exposure."""
        body, total = self._space.body, 0

        def flood(index: int) -> tuple[Array, Array]:
            nonlocal total
            agent = agents[index]
            with body.graph.searching() as search:
                cells = np.sort(search.flood(self._cells[agent : agent + 1], float(limits[agent])))
                if stride > 1:
                    rows, cols = np.divmod(cells, body.graph.width)
                    cells = cells[((rows - 1) % stride == 0) & ((cols - 1) % stride == 0)]
                costs = search.nodes["cost"][cells]
            total += len(cells)
            if total > MAX_SPOTS:
                raise ValueError(
                    f"there are over {MAX_SPOTS:,} spots; lower `within`, or ask for fewer agents"
                )
            return cells, costs

        floods = share_out(flood, len(agents), threads=self._threads, grain=_AGENTS_A_THREAD)
        cells = np.concatenate([np.empty(0, np.int32), *(cells for cells, _ in floods)])
        costs = np.concatenate([np.empty(0), *(costs for _, costs in floods)])
        distinct, places = np.unique(cells, return_inverse=True)
        points = body.centres(distinct)
        owners = np.repeat(agents, [len(cells) for cells, _ in floods])
        if self._are_shared:
            exposure = self._exposure(points, np.zeros(len(points), np.intp))[places]
        else:
            exposure = self._exposure(points[places], owners)
        return owners, points[places], costs, exposure

    def _exposure(self, points: Array, lists: Array) -> Array:
        """The clearest view of each point that any threat in its list has."""
        space, exposure = self._space, np.zeros(len(points))
        firsts, counts = (self._counts.cumsum() - self._counts)[lists], self._counts[lists]
        for turn in range(counts.max(initial=0)):
            rest = np.flatnonzero((exposure < 1) & (counts > turn))
            eyes = self._eyes[firsts[rest] + turn]
            if space.terrain:
                seen = self._over_terrain(eyes, points[rest])
            else:
                seen = space.sight.any_visible(
                    eyes, pairs(points[rest]), space.radius, self._threads
                )
            exposure[rest] = np.maximum(exposure[rest], seen)
        return exposure

    def _over_terrain(self, eyes: Array, points: Array) -> Array:
        """The clearest view of the top of each body: of its middle, or of a corner round it."""
        space, terrain = self._space, self._space.terrain
        assert terrain
        tops = space.above(points, self._height)
        # Where an edit has opened a hole, as for a bridge, the height is unknown.
        seen = np.where(np.isnan(tops).any(1), 1.0, 0.0)
        up = 2 if terrain.up == "z" else 1
        for offset in (0, *(space.radius * _OUTLINE if space.radius else ())):
            rest = np.flatnonzero(seen < 1)
            targets = space.above(points[rest] + offset, self._height) if offset else tops[rest]
            targets[:, up] = np.fmax(targets[:, up], tops[rest, up])
            view = terrain.visibility(eyes[rest], targets, threads=self._threads)
            seen[rest] = np.maximum(seen[rest], view)
        return seen


def _is_list_for_each(threats: Any) -> bool:
    """Whether it holds lists of points, which may be empty or of any lengths, and not points."""
    if isinstance(threats, np.ndarray):
        return threats.ndim == 3
    if not isinstance(threats, list | tuple):
        return False
    rows = [row for row in threats if isinstance(row, Sized) and np.iterable(row)]
    return any(not len(row) or np.iterable(next(iter(row))) for row in rows)
