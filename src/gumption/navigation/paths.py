"""Cheapest paths between points."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gumption.navigation.kernels.lines import SAME_COST, pull_tight
from gumption.navigation.regions import Regions
from gumption.navigation.space import Body
from gumption.support.arrays import Array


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


def find_path(body: Body, a: complex, b: complex, smooth: bool) -> Path:
    found, points, cost = _find(body, a, b, smooth)
    return Path(found, points.view(np.float64).reshape(-1, 2), cost)


def _find(body: Body, a: complex, b: complex, smooth: bool) -> tuple[bool, Array, float]:
    graph, start, goal = body.graph, body.cell(a), body.cell(b)
    if start < 0:
        return False, np.array([a]), math.inf
    if smooth and goal >= 0 and graph.diagonals:
        ends = body.fit(a, start), body.fit(b, goal)
        cost = body.line_cost(*ends)
        if cost <= graph.lowest * abs(ends[1] - ends[0]) * SAME_COST:
            return True, *_with_ends(body, a, b, np.array(ends), cost)

    regions = graph.regions
    while True:
        end = end_of_way(body, start, b, goal, regions)
        found = end == goal
        with graph.route(start, end, body.corner, guided=True) as search:
            search.run(start)
            if route := search.route(start):
                trail, cost = route
                if smooth:
                    return found, *smoothed(body, a, b, found, trail)
                return found, trail["point"][1:-1].copy(), cost
        regions = graph.exact_regions()


def end_of_way(body: Body, start: int, b: complex, goal: int, regions: Regions | None) -> int:
    """`goal`, which is b's cell, or else the nearest that `regions` do not rule out."""
    if goal >= 0 and (regions is None or regions.of(start) == regions.of(goal)):
        return goal
    return body.graph.nearest(*body.in_cells(b), start, regions)


def smoothed(body: Body, a: complex, b: complex, found: bool, trail: Array) -> tuple[Array, float]:
    """The corners and cost of a way from `a` along a search's trail, and to `b` if it is found."""
    points, costs = trail["point"].copy(), trail["cost"].copy()
    points[0] = body.fit(a, body.cell(a))
    if found:
        points[-1] = body.fit(b, body.cell(b))
    if body.graph.diagonals:
        count = pull_tight(body.graph.costs, body.frame, points, costs, len(points))
        return _with_ends(body, a, b, points[:count].copy(), costs.item(count - 1))
    points = _squared(points)
    cost = sum(body.line_cost(*leg) for leg in pairwise(points.tolist()))
    return _with_ends(body, a, b, points, cost)


def _squared(points: Array) -> Array:
    """The corners of a way in four directions. Only its ends may be off their cells' centres."""
    elbows = []
    for end, centre, following in (points[:3], points[:-4:-1]):
        is_across = following.imag == centre.imag
        elbows.append(
            complex(end.real, centre.imag) if is_across else complex(centre.real, end.imag)
        )
    points = np.concatenate([points[:1], elbows[:1], points[2:-2], elbows[1:], points[-1:]])
    points = points[np.append(True, points[1:] != points[:-1])]
    before, after = points[:-2], points[2:]
    is_corner = (before.real != after.real) & (before.imag != after.imag)
    return np.concatenate([points[:1], points[1:-1][is_corner], points[-1:]])


def _with_ends(
    body: Body, a: complex, b: complex, points: Array, cost: float
) -> tuple[Array, float]:
    """Begin at the true start, even if it is too near a wall for the body."""
    if abs(points.item(-1) - b) < body.nudge:
        points[-1] = b
    first = points.item(0)
    if abs(first - a) < body.nudge:
        points[0] = a
        return points, cost
    price = body.graph.costs.item(body.cell(a))
    way = [a]
    if not body.graph.diagonals and first.real != a.real and first.imag != a.imag:
        way.append(complex(first.real, a.imag))
    length = abs(way[-1] - a) + abs(first - way[-1])
    return np.concatenate([way, points]), cost + length * price
