"""The state of a set of walkers, and what happens to it in a step."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from gumption.navigation.flow import FlowField
from gumption.navigation.kernels import following, gathering, moving, neighbours, orders
from gumption.navigation.kernels.half_planes import HALF_PLANES
from gumption.navigation.kernels.walker import (
    AIM,
    FIELD,
    FLEE,
    MOTION,
    NONE,
    NOW,
    ROUTE,
    SOON,
    WALKER,
)
from gumption.navigation.planning import Planner
from gumption.navigation.routes import Routes
from gumption.navigation.space import Body, Space, pairs
from gumption.support.arrays import Array
from gumption.support.threads import spread

MAX_SUBSTEPS = 10_000
MAX_WALKERS = 2**neighbours.ROW_BITS

_DEEPEST = 4  # widths of a body or of a cell: how far a walker is moved out of a wall
_CLASS_RATIO = 4  # of the radii in one class of size
_EDITS_KEPT_APART = 32
_WALKER_GRAIN = 1024


class Party(NamedTuple):
    """Walkers whose targets one call of a kernel chooses."""

    #: `ROUTE`, `FIELD`, or `FLEE` for all those who need neither.
    mode: int
    body: Body
    field: int
    rows: Array
    ground: following.Ground


class Simulation:
    """All that `set_walkers` does not work out is saved, since it bears on the next step."""

    def __init__(self, space: Space, seed: int) -> None:
        self.space, self.seed = space, seed
        self.walkers = np.zeros(0, WALKER)
        self.next_id = self.steps = 0
        self.clock = 0.0
        self.usual_radius, self.usual_speed = 0.5, 1.5
        self.routes = Routes(np.empty(0, np.complex128))
        self.planner = Planner(space, self.routes)
        self.fields: dict[int, FlowField] = {}
        #: Boxes that have changed since the last step, and whether any cost in them fell.
        self.edits: list[tuple[complex, complex]] = []
        self.is_cheaper = False
        self._sight = space.walls.costs, space.point.frame
        self.set_walkers(self.walkers)
        space.watchers.add(self)

    def notice_edit(self, low: complex, high: complex, is_cheaper: bool) -> None:
        self.edits.append((low, high))
        self.is_cheaper |= is_cheaper
        if len(self.edits) > _EDITS_KEPT_APART:
            corners = pairs(np.ravel(self.edits))
            self.edits = [(complex(*corners.min(0)), complex(*corners.max(0)))]

    def set_walkers(self, walkers: Array) -> None:
        """Walkers of nearly one size plan as the largest of them does, so there are few graphs."""
        if len(walkers) > MAX_WALKERS:
            raise ValueError(f"{len(walkers):,} walkers are over the limit of {MAX_WALKERS:,}")
        radii, kinds = np.unique(walkers["radius"], return_inverse=True)
        groups: dict[tuple[object, ...], list[int]] = {}
        for kind, radius in enumerate(radii.tolist()):
            key = self.space.footprint(radius), math.ceil(4 * math.log2(radius))
            groups.setdefault(key, []).append(kind)
        bodies, numbers = [], np.empty(len(radii), np.int64)
        for number, group in enumerate(groups.values()):
            bodies.append(Body(self.space, max(float(radii[group[-1]]), self.space.radius)))
            numbers[group] = number
        self._bodies, self._body_numbers = bodies, numbers[kinds]
        self._radii = walkers["radius"].copy()  # side by side, which is quicker to read
        self._classes, self._sizes = _size_classes(self._radii, self.space)
        # Two half-planes for each neighbour, and for each cell within a radius and a stride.
        largest = radii.max(initial=0)
        cells = math.prod(int(4 * largest / size) + 3 for size in self.space.cell_size)
        self._most_planes = 2 * (neighbours.NEIGHBOURS + cells)
        self.walkers, self.all_rows = walkers, np.arange(len(walkers))
        # Each substep fills these anew.
        types = np.int64, np.int64, np.complex128, MOTION, AIM
        keys, rows, drifts, motions, aims = (np.zeros(len(walkers), kind) for kind in types)
        self._scratch = keys, rows, drifts, motions, aims
        #: Views of the fields that users read, with a point as a row of two numbers.
        self.columns = {name: walkers[name] for name in ("id", "speed", "arrived", "stuck")}
        for name in ("position", "velocity", "facing"):
            self.columns[name] = walkers[name][:, None].view(np.float64)
        #: None once a walker has changed its mode or its field, or the grid is edited.
        self.parties: list[Party] | None = None
        #: The most radii that any walker covers in a second. None once a speed has changed.
        self.fastest: float | None = None

    def way_out(self, points: Array, radii: Array) -> tuple[Array, Array]:
        """The points, moved out of any wall, and which are left where they are as too deep."""
        moved = self.space.out_of_walls(points)
        is_deep = np.abs(moved - points) > _DEEPEST * np.maximum(
            2 * radii, max(self.space.cell_size)
        )
        is_deep |= self.space.walls.is_all_blocked
        return np.where(is_deep, points, moved), is_deep

    def step(self, dt: float, threads: int | None) -> None:
        """Takes as many substeps as keep every stride within its walker's radius."""
        walkers = self.walkers
        if not len(walkers) or not dt:
            return
        if self.fastest is None:
            rates = self.columns["speed"] / self._radii
            self.fastest = rates.item(rates.argmax())
        strides = self.fastest * dt
        if strides > MAX_SUBSTEPS:
            raise ValueError(
                f"in a dt of {dt:g} a walker would cover {strides:,.0f} times its radius, over the "
                f"limit of {MAX_SUBSTEPS:,}; give dt in seconds, or take several steps"
            )
        if self.edits:
            self._take_in_edits()
        count, work = math.ceil(strides) or 1, self.planner.budget(dt)
        cells = float(work)  # for straight lines, which take a fraction of a search's time
        for _ in range(count):
            is_wanted, cells = self._aim(dt / count, cells)
            if work > 0 and (is_wanted or self.planner.job):
                work = self.planner.plan(
                    walkers, self._bodies, self._body_numbers, self.clock, work
                )
            self._move(dt / count, threads)
            self.steps += 1
            self.clock += dt / count

    def _take_in_edits(self) -> None:
        walkers = self.walkers
        walkers["position"], walkers["is_buried"] = self.way_out(walkers["position"], self._radii)
        self.planner.notice_edits(walkers)
        has_route, requests = walkers["mode"] == ROUTE, walkers["request"]
        if self.is_cheaper:
            is_walking = has_route & (~walkers["arrived"] | (walkers["end"] != walkers["goal"]))
            requests[is_walking & (requests == NONE)] = SOON
            walkers["lingered"] = 0
        requests[has_route & self.routes.crossing(walkers, self.edits)] = NOW
        requests[walkers["mode"] == FIELD] = NOW
        self.edits, self.is_cheaper, self.parties = [], False, None

    def _aim(self, dt: float, cells: float) -> tuple[bool, float]:
        """Gives whether any walker wants a search, and what is left of the cells for lines."""
        walkers, sight, steps, is_wanted = self.walkers, self._sight, self.steps, False
        if self.parties is None:
            self.parties = list(self._parties())
        for mode, body, number, rows, ground in self.parties:
            if mode == ROUTE:
                wants, cells = following.follow_routes(
                    walkers, rows, self.routes.corners, ground, sight, steps, self.clock, dt, cells
                )
                is_wanted |= wants
            elif mode == FIELD:
                flood = self.fields[number]._flood(body)
                field = flood.nodes, flood.top, flood.left, flood.ends(body), body.graph.directions
                following.follow_field(walkers, rows, *field, ground, sight, body.reach, steps, dt)
            else:
                orders.steer(walkers, rows, self.seed, steps, dt)
        return is_wanted, cells

    def _parties(self) -> Iterator[Party]:
        modes, numbers = self.walkers["mode"].copy(), self.walkers["field"]
        for kind, body in enumerate(self._bodies):
            is_own, graph = self._body_numbers == kind, body.graph
            ground = graph.costs, body.frame, body.slim_frame, graph.lowest, graph.diagonals
            if len(routed := np.flatnonzero(is_own & (modes == ROUTE))):
                yield Party(ROUTE, body, 0, routed, ground)
            if self.fields and len(flowing := np.flatnonzero(is_own & (modes == FIELD))):
                own = numbers[flowing]
                for number in np.unique(own).tolist():
                    yield Party(FIELD, body, number, flowing[own == number], ground)
        if len(steered := np.flatnonzero(modes >= FLEE)):
            yield Party(FLEE, body, 0, steered, ground)  # for whom any body will do

    def _move(self, dt: float, threads: int | None) -> None:
        walkers, (keys, rows, drifts, motions, aims) = self.walkers, self._scratch
        if count := moving.take_stock(walkers, self._classes, self._sizes, keys, rows, drifts):
            self._measure_gatherings(rows[:count], drifts)
        keys.sort()
        moving.line_up(walkers, keys, rows, motions, aims, dt)
        spread(partial(self._move_some, dt), len(walkers), threads=threads, grain=_WALKER_GRAIN)

    def _move_some(self, dt: float, start: int, stop: int) -> None:
        planes, scene = np.empty(self._most_planes, HALF_PLANES), (self._sizes, *self._sight)
        moving.move(self.walkers, *self._scratch, *scene, self.clock, dt, planes, start, stop)

    def _measure_gatherings(self, rows: Array, drifts: Array) -> None:
        """Those whose ends are within about a usual width of each other make one crowd."""
        radii, middle = self._radii[rows], len(rows) // 2
        radii.partition(middle)
        places = *self._sight, complex(*self.space.origin), 2 * radii.item(middle)
        crowds = np.zeros(2 << len(rows).bit_length(), gathering.CROWD)
        gathering.measure_gatherings(
            self.walkers, rows, *places, self.steps, crowds, np.empty_like(rows), drifts
        )


def _size_classes(radii: Array, space: Space) -> tuple[Array, Array]:
    """Each walker's class of size, and a record of each class for the search for neighbours."""
    (left, top, right, bottom), most = space.bounds, 2.0**neighbours.KEY_BITS
    ordered, first = np.sort(radii), 0
    sizes: list[tuple[complex, float, float, float, int]] = []
    while first < len(ordered):
        stop = int(ordered.searchsorted(_CLASS_RATIO * ordered[first], "right"))
        stop = stop if len(sizes) < 31 else len(ordered)  # a key has five bits for the class
        largest = ordered[stop - 1]
        reach = (
            neighbours.OWN_REACH * np.quantile(ordered[first:stop], 0.75)
            + neighbours.OTHER_REACH * largest
        )
        per_y = min(1 / reach, most / (bottom - top))
        sizes.append((complex(left, top), most / (right - left), per_y, largest, first))
        first = stop
    table = np.array(sizes, neighbours.SIZE)
    return table["largest"].searchsorted(radii).astype(np.uint8), table
