"""The state of a set of walkers, and what happens to it in a step."""

from __future__ import annotations

import math

import numpy as np

from gumption.kernels.neighbours import bucket_keys
from gumption.navigation.flow import FlowField
from gumption.navigation.kernels import following, moving
from gumption.navigation.kernels.half_planes import HALF_PLANES
from gumption.navigation.kernels.neighbours import LARGEST_REACH, NEIGHBOURS, OWN_REACH
from gumption.navigation.kernels.walker import (
    AIM,
    FIELD,
    FLEE,
    MOTION,
    NONE,
    NOW,
    ROUTE,
    SOON,
    STEER,
    WALKER,
    WANDER,
)
from gumption.navigation.routes import Routes
from gumption.navigation.space import Body, Space, pairs
from gumption.support.arrays import Array
from gumption.support.threads import spread

MAX_SUBSTEPS = 10_000

_PLANS_A_STEP = 16  # of those that can wait
_REPLAN_SECONDS = 5.0
_DOOR_REACH = 3.0  # in radii of the crowd
_EDITS_KEPT_APART = 32
_WALKER_GRAIN = 1024


class Simulation:
    """Everything here but `_bodies` and `_radii` is saved, since it all bears on the next step."""

    def __init__(self, space: Space, seed: int) -> None:
        self.space, self.seed = space, seed
        self.walkers = np.zeros(0, WALKER)
        self.next_id = self.steps = 0
        self.clock = 0.0
        self.usual_radius, self.usual_speed = 0.5, 1.5
        self.routes = Routes(np.empty(0, np.complex128))
        self.fields: dict[int, FlowField] = {}
        #: Boxes that have changed since the last step, and whether any cost in them fell.
        self.edits: list[tuple[complex, complex]] = []
        self.is_cheaper = False
        self._bodies: list[tuple[Body, Array]] = []
        self._radii = np.zeros(0)  # side by side, which is quicker to read than a field
        space.watchers.add(self)

    def notice_edit(self, low: complex, high: complex, is_cheaper: bool) -> None:
        self.edits.append((low, high))
        self.is_cheaper |= is_cheaper
        if len(self.edits) > _EDITS_KEPT_APART:
            corners = pairs(np.ravel(self.edits))
            self.edits = [(complex(*corners.min(0)), complex(*corners.max(0)))]

    def set_walkers(self, walkers: Array) -> None:
        """Walkers of nearly one size plan as the largest of them does, so there are few graphs."""
        radii, kinds = np.unique(walkers["radius"], return_inverse=True)
        groups: dict[tuple[object, ...], list[int]] = {}
        for kind, radius in enumerate(radii.tolist()):
            key = self.space.footprint(radius), math.ceil(4 * math.log2(radius))
            groups.setdefault(key, []).append(kind)
        self._bodies = [
            (
                Body(self.space, max(float(radii[last]), self.space.radius)),
                np.flatnonzero((kinds >= first) & (kinds <= last)),
            )
            for first, last in ((group[0], group[-1]) for group in groups.values())
        ]
        self.walkers, self._radii = walkers, walkers["radius"].copy()

    def step(self, dt: float, threads: int | None) -> None:
        """Takes as many substeps as keep every stride within its walker's radius."""
        walkers = self.walkers
        if not len(walkers) or not dt:
            return
        strides = float((walkers["speed"] / self._radii).max()) * dt
        if strides > MAX_SUBSTEPS:
            raise ValueError(
                f"in a dt of {dt:g} a walker would cover {strides:,.0f} times its radius, over the "
                f"limit of {MAX_SUBSTEPS:,}; give dt in seconds, or take several steps"
            )
        if self.space.walls.is_all_blocked:  # so there is nowhere to put those who are in a wall
            walkers["velocity"], walkers["stuck"] = 0, ~walkers["arrived"]
            return
        if self.edits:
            self._take_in_edits()
        count = max(math.ceil(strides), 1)
        for _ in range(count):
            self._aim(dt / count)
            self._move(dt / count, threads)
            self.steps += 1
            self.clock += dt / count

    def _take_in_edits(self) -> None:
        walkers = self.walkers
        walkers["position"] = self.space.out_of_walls(walkers["position"])
        has_route, requests = walkers["mode"] == ROUTE, walkers["request"]
        if self.is_cheaper:
            is_walking = has_route & (~walkers["arrived"] | (walkers["end"] != walkers["goal"]))
            requests[is_walking & (requests == NONE)] = SOON
        requests[has_route & self.routes.crossing(walkers, self.edits)] = NOW
        requests[walkers["mode"] == FIELD] = NOW
        self.edits, self.is_cheaper = [], False

    def _aim(self, dt: float) -> None:
        walkers, space = self.walkers, self.space
        modes, sight = walkers["mode"].copy(), (space.walls.costs, space.point.frame)
        for body, rows in self._bodies:
            own, costs = modes[rows], body.graph.costs
            if len(routed := rows[own == ROUTE]):
                is_wanted = following.follow_routes(
                    *(walkers, routed, self.routes.corners, costs, body.frame, body.slim_frame),
                    *(*sight, body.graph.lowest, self.steps, dt),
                )
                if is_wanted:
                    self._plan(body, routed)
            if self.fields and len(flowing := rows[own == FIELD]):
                numbers = walkers["field"][flowing]
                for number in np.unique(numbers).tolist():
                    flood = self.fields[number]._flood(body)
                    following.follow_field(
                        *(walkers, flowing[numbers == number], *flood[:3], flood.ends(body)),
                        *(body.graph.directions, costs, body.slim_frame, *sight, body.reach),
                        *(self.steps, dt),
                    )
        if modes.max() >= FLEE:
            self._steer(np.flatnonzero(modes >= FLEE), dt)

    def _plan(self, body: Body, rows: Array) -> None:
        walkers = self.walkers
        is_held_up = walkers["stuck"] & (walkers["planned_at"] < self.clock - _REPLAN_SECONDS)
        rows = rows[(is_held_up | (walkers["request"] != NONE))[rows]]
        if len(rows):
            is_urgent = walkers["request"][rows] == NOW
            waiting = rows[~is_urgent]
            oldest = np.argsort(walkers["planned_at"][waiting], kind="stable")[:_PLANS_A_STEP]
            for row in (*rows[is_urgent].tolist(), *waiting[oldest].tolist()):
                self.routes.plan(walkers, row, self.space, body, self.clock)

    def _steer(self, rows: Array, dt: float) -> None:
        """Flee and wander: Reynolds, "Steering Behaviors for Autonomous Characters" (1999)."""
        own = self.walkers[rows]
        modes, goals = own["mode"], own["goal"]
        if (is_wandering := modes == WANDER).any():
            turns = 2 * math.sqrt(dt) * _noise(self.seed, own["id"], self.steps)
            turns += np.where(own["id"] % 2, 6, -6) * own["hindrance"] * dt
            goals = np.where(is_wandering, goals * np.exp(1j * turns), goals)
            self.walkers["goal"][rows] = goals
        ahead = np.where(modes == FLEE, own["position"] - goals, goals)
        ahead = np.where(ahead == 0, own["facing"], ahead)
        velocities = np.where(modes == STEER, goals, own["speed"] * np.exp(1j * np.angle(ahead)))
        self.walkers["target"][rows] = own["position"] + velocities * dt

    def _move(self, dt: float, threads: int | None) -> None:
        walkers, space = self.walkers, self.space
        largest = float(self._radii.max())
        is_waiting = walkers["waited"] + dt > moving.PATIENCE
        is_waiting[is_waiting] = ~walkers["arrived"][is_waiting]
        drifts = np.zeros(len(walkers), complex)
        if is_waiting.any():
            self._measure_crowds(np.flatnonzero(is_waiting | walkers["settled"]), largest, drifts)
        keys = np.empty(len(walkers), np.int64)
        size = (OWN_REACH + LARGEST_REACH) * largest
        bucket_keys(pairs(walkers["position"]), size, keys)
        rows = keys.argsort()
        motions, aims = np.empty(len(rows), MOTION), np.empty(len(rows), AIM)
        moving.line_up(walkers, rows, motions, aims)
        scene = keys[rows], motions, aims, largest, space.walls.costs, space.point.frame
        # Two half-planes for each neighbour, and for each cell within a radius and a stride.
        cells = math.prod(int(4 * largest / size) + 3 for size in space.cell_size)

        def work(start: int, stop: int) -> None:
            planes = np.empty(2 * (NEIGHBOURS + cells), HALF_PLANES)
            moving.move(walkers, drifts, rows, *scene, dt, planes, start, stop)

        spread(work, len(walkers), threads=threads, grain=_WALKER_GRAIN)

    def _measure_crowds(self, rows: Array, radius: float, drifts: Array) -> None:
        """Work out the `room` of those who wait or have settled, and which way they drift.

        A loose crowd covers 55% of a circle, which is then 1.35 √n times as wide as one body.
        """
        walkers = self.walkers
        positions, ends, is_settled = (walkers[n][rows] for n in ("position", "end", "settled"))
        _, places = np.unique(np.round(ends / (2 * radius)), return_inverse=True)
        rooms = radius * (2.5 + 1.35 * np.sqrt(np.bincount(places, is_settled)[places]))
        is_near = np.abs(ends - positions) < _DOOR_REACH * rooms
        sees_end = is_near.copy()
        sees_end[is_near] = self.space.are_clear(positions[is_near], ends[is_near])
        walkers["room"][rows] = rooms * sees_end
        # Those who have settled must not plug a door, so they drift away from any who wait at it.
        is_shut_out = is_near & ~(sees_end | is_settled)
        if is_shut_out.any():
            ways = np.zeros(places.max() + 1, complex)
            np.add.at(ways, places[is_shut_out], (ends - positions)[is_shut_out])
            drifts[rows] = ways[places] * (is_settled & sees_end)


def _noise(seed: int, ids: Array, step: int) -> Array:
    """From −1 to 1, by SplitMix64's mixing, so a walker's turns depend on nobody else."""
    bits = np.full(len(ids), seed, np.uint64)
    for part in (np.uint64(1), ids.astype(np.uint64), np.uint64(step)):
        bits += np.full_like(bits, 0x9E3779B97F4A7C15) * part
        bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        bits ^= bits >> np.uint64(31)
    return bits / 2.0**63 - 1
