"""Cheapest paths between points."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from gumption.navigation.kernels.lines import SAME_COST, pull_tight
from gumption.navigation.space import Body
from gumption.support.arrays import Array
from gumption.support.threads import share_out

_NUDGE = 1e-4  # of a cell: an end that moves less to clear a wall was only touching it


class Path(NamedTuple):
    """A way to the goal or, if that is not `found`, to the nearest place that can be reached.

    From a start in a wall or off the map there is only the start itself, at an infinite cost.
    """

    found: bool
    #: Of shape (n, 2), with both ends.
    points: Array
    cost: float


class Paths(list[Path]):
    """A list of paths, with two of their fields as columns."""

    @property
    def found(self) -> Array:
        """Whether each path reaches its goal."""
        return np.array([path.found for path in self], bool)

    @property
    def cost(self) -> Array:
        """Each path's cost."""
        return np.array([path.cost for path in self], float)


def find_path(body: Body, a: complex, b: complex, smooth: bool, repeatable: bool = False) -> Path:
    found, points, cost = _find(body, a, b, smooth, repeatable)
    return Path(found, points.view(np.float64).reshape(-1, 2), cost)


def find_paths(body: Body, starts: Array, goals: Array, smooth: bool, threads: int | None) -> Paths:
    ends = list(zip(starts.tolist(), goals.tolist(), strict=True))
    return Paths(share_out(lambda i: find_path(body, *ends[i], smooth), len(ends), threads=threads))


def _find(
    body: Body, a: complex, b: complex, smooth: bool, repeatable: bool
) -> tuple[bool, Array, float]:
    graph, start, goal = body.graph, body.cell(a), body.cell(b)
    if start < 0:
        return False, np.array([a]), math.inf
    if smooth and goal >= 0:
        ends = body.fit(a, start), body.fit(b, goal)
        cost = body.line_cost(*ends)
        if cost <= graph.lowest * abs(ends[1] - ends[0]) * SAME_COST:
            return True, *_with_ends(body, a, b, np.array(ends), cost)

    while True:
        regions = graph.regions
        found = goal >= 0 and regions.of(start) == regions.of(goal)
        end = goal if found else graph.nearest(*body.in_cells(b), like=start)
        if route := graph.route(start, end, body.corner, repeatable):
            break
        graph.forget_regions()  # an edit has cut one in two
    points, costs, cost = route
    if not smooth:
        return found, points[1:-1], cost

    points[0] = body.fit(a, start)
    if found:
        points[-1] = body.fit(b, goal)
    count = pull_tight(graph.costs, body.frame, points, costs)
    return found, *_with_ends(body, a, b, points[:count].copy(), costs.item(count - 1))


def _with_ends(
    body: Body, a: complex, b: complex, points: Array, cost: float
) -> tuple[Array, float]:
    """Begin at the true start, even if it is too near a wall for the body."""
    nudge = _NUDGE * min(body.graph.cell_size)
    if abs(points[-1] - b) < nudge:
        points[-1] = b
    first = complex(points[0])
    if abs(first - a) < nudge:
        points[0] = a
        return points, cost
    price = body.graph.costs.item(body.cell(a))
    return np.concatenate([[a], points]), cost + abs(first - a) * price
