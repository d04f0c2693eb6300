"""`Walkers`: round bodies that go where they are told, and keep apart on the way."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gumption.kernels import arguments
from gumption.navigation.flow import FlowField
from gumption.navigation.kernels import orders
from gumption.navigation.kernels.walker import (
    FIELD,
    FLEE,
    IDLE,
    ROUTE,
    SEEK,
    STEER,
    WALKER,
    WANDER,
)
from gumption.navigation.simulation import Simulation
from gumption.navigation.snapshots import from_snapshot, to_snapshot
from gumption.navigation.space import MAX_RADIUS, MAX_SPEED, MIN_RADIUS, Space
from gumption.support import pickles
from gumption.support.arrays import Array
from gumption.support.ids import rows_of
from gumption.support.threads import check_threads

_SHORTEST_STEP, _LONGEST_STEP = 1e-12, 1e12  # seconds
_SAME_SPEEDS = np.empty(0)
_PAIR = np.dtype((np.float64, 2))


class Walkers:
    """Bodies that move over a grid, made by `NavGrid.walkers`. Use it from one thread at a time.

    Rows are in the order of `ids`, and an id is never used again. Wherever `ids` is an argument,
    it may also be a Boolean mask. An order takes one point or speed for all, or one for each, and
    stands until the next order. So does a `speed`, and a walker whose speed is 0 does not move.
    """

    _simulation: Simulation

    def __init__(
        self, space: Space, positions: ArrayLike, radius: ArrayLike, speed: ArrayLike, seed: int
    ) -> None:
        if isinstance(seed, bool) or not isinstance(seed, Integral) or not 0 <= seed < 2**63:
            raise ValueError(f"seed must be a whole number from 0 to 2**63 - 1, not {seed!r:.60}")
        self._simulation = simulation = Simulation(space, int(seed))
        self.add(positions, radius=radius, speed=speed)
        if np.size(radius):
            simulation.usual_radius = float(np.ravel(radius)[0])
        if np.size(speed):
            simulation.usual_speed = float(np.ravel(speed)[0])

    def __len__(self) -> int:
        return len(self._simulation.walkers)

    def __repr__(self) -> str:
        return f"<Walkers: {len(self):,}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return pickles.reduce("walkers", (self._simulation.space, self.snapshot()))

    def __setstate__(self, state: tuple[Space, dict[str, Any]]) -> None:
        self._simulation = from_snapshot(*state)

    @property
    def ids(self) -> Array:
        """The id of the walker in each row, in ascending order."""
        return self._attribute("id")

    @property
    def position(self) -> Array:
        """Where each walker is now, of shape (n, 2). It is read-only: `place` moves them."""
        return self._attribute("position")

    @property
    def velocity(self) -> Array:
        """Each walker's velocity at the end of the last step, of shape (n, 2)."""
        return self._attribute("velocity")

    @property
    def facing(self) -> Array:
        """Unit vectors: the way that each walker last moved, and at first (1, 0)."""
        return self._attribute("facing")

    @property
    def arrived(self) -> Array:
        """Whether each is at its goal, or in the crowd that fills it. True if it has no order."""
        return self._attribute("arrived")

    @property
    def stuck(self) -> Array:
        """Whether each has stopped short: cut off, or held up for as long as three widths take."""
        return self._attribute("stuck")

    def step(self, dt: float, *, threads: int | None = None) -> dict[str, Array]:
        """Let `dt` seconds pass. The columns are `position`, `velocity`, `arrived` and `stuck`."""
        dt = arguments.number("dt", dt, 0, _LONGEST_STEP)
        check_threads(threads)
        if dt >= _SHORTEST_STEP:
            self._simulation.step(dt, threads)
        columns, walkers = self._simulation.columns, self._simulation.walkers
        return {
            "position": _pairs(walkers["position"]),
            "velocity": _pairs(walkers["velocity"]),
            "arrived": columns["arrived"].copy(),
            "stuck": columns["stuck"].copy(),
        }

    def go_to(
        self,
        goals: ArrayLike | FlowField,
        speed: ArrayLike | None = None,
        ids: ArrayLike | None = None,
    ) -> None:
        """Walk to points by the cheapest path, or along a flow field. It is cheap to repeat."""
        rows, simulation = self._rows(ids), self._simulation
        if not isinstance(goals, FlowField):
            self._order(ROUTE, self._points("goals", goals, rows), speed, rows)
            return
        if goals._space is not simulation.space:
            raise ValueError(
                "the flow field is of another grid, or only one of the two is on water"
            )
        fields, numbers = simulation.fields, simulation.walkers["field"]
        same = (n for n, field in fields.items() if field._is_like(goals))
        number = next(same, max(fields, default=0) + 1)
        if self._order(FIELD, np.array([complex(number)]), speed, rows):
            fields[number], numbers[rows] = goals, number
            in_use = np.unique(numbers[simulation.walkers["mode"] == FIELD]).tolist()
            simulation.fields = {number: fields[number] for number in in_use}

    def seek(
        self, points: ArrayLike, speed: ArrayLike | None = None, ids: ArrayLike | None = None
    ) -> None:
        """Head straight for points with no path, sliding along any wall, and stop on them."""
        rows = self._rows(ids)
        goals, walkers = self._points("points", points, rows), self._simulation.walkers
        self._order(SEEK, goals, speed, rows)
        walkers["target"][rows] = walkers["end"][rows] = goals

    def flee(
        self, points: ArrayLike, speed: ArrayLike | None = None, ids: ArrayLike | None = None
    ) -> None:
        """Head straight away from points, sliding along any wall."""
        rows = self._rows(ids)
        self._order(FLEE, self._points("points", points, rows), speed, rows)

    def pursue(
        self,
        points: ArrayLike,
        velocities: ArrayLike,
        speed: ArrayLike | None = None,
        ids: ArrayLike | None = None,
    ) -> None:
        """`go_to` where moving targets can be met, unless a wall is in the targets' way."""
        rows, walkers = self._rows(ids), self._simulation.walkers
        targets, drift = (
            self._points("points", points, rows),
            self._points("velocities", velocities, rows),
        )
        speeds, apart = self._speeds(speed, rows), targets - walkers["position"][rows]
        # The first root of |apart + drift × t| = speed × t, up to twice the time to get there.
        distance, receding = np.abs(apart), (apart * drift.conj()).real
        square = receding**2 + distance**2 * (speeds**2 - np.abs(drift) ** 2)
        rate = np.maximum(np.sqrt(np.maximum(square, 0)) - receding, distance * speeds / 2)
        ahead = targets + drift * np.divide(
            distance**2, rate, out=np.zeros(len(rows)), where=rate > 1e-40
        )
        is_clear = self._simulation.space.are_clear(targets, ahead)
        self._order(ROUTE, np.where(is_clear, ahead, targets), speeds, rows)

    def wander(self, speed: ArrayLike | None = None, ids: ArrayLike | None = None) -> None:
        """Stroll in a direction that drifts at random, turning away from whatever is in the way."""
        rows, walkers = self._rows(ids), self._simulation.walkers
        is_new = walkers["mode"][rows] != WANDER
        headings = np.where(is_new, walkers["facing"][rows], walkers["goal"][rows])
        self._order(WANDER, headings, speed, rows)

    def steer(
        self, velocities: ArrayLike, speed: ArrayLike | None = None, ids: ArrayLike | None = None
    ) -> None:
        """Move at these velocities as far as speed, walls and others allow, as a player does.

        Nobody pushes a steered walker faster than it is told to go, so at rest it stands firm.
        """
        rows = self._rows(ids)
        self._order(STEER, self._points("velocities", velocities, rows), speed, rows)

    def stop(self, ids: ArrayLike | None = None) -> None:
        """Drop the order. An idle walker still steps aside for others."""
        rows = self._rows(ids)
        self._order(IDLE, self._simulation.walkers["position"][rows], None, rows)

    def place(self, positions: ArrayLike, ids: ArrayLike | None = None) -> None:
        """Put walkers somewhere else at once. They keep their orders."""
        rows, walkers = self._rows(ids), self._simulation.walkers
        points = self._points("positions", positions, rows)
        orders.place(walkers, rows, self._standing(points, walkers["radius"][rows]))

    def add(
        self,
        positions: ArrayLike,
        *,
        radius: ArrayLike | None = None,
        speed: ArrayLike | None = None,
    ) -> Array:
        """Append idle walkers, and return their ids. By default they are like the first one."""
        simulation = self._simulation
        places = simulation.space.points("positions", positions).ravel()
        count, new = len(places), np.zeros(len(places), WALKER)
        radius = simulation.usual_radius if radius is None else radius
        speed = simulation.usual_speed if speed is None else speed
        new["radius"] = arguments.broadcast("radius", radius, count, MIN_RADIUS, MAX_RADIUS)
        new["speed"] = arguments.broadcast("speed", speed, count, 0, MAX_SPEED)
        new["id"] = ids = np.arange(simulation.next_id, simulation.next_id + count, dtype=np.int64)
        new["position"] = new["end"] = new["anchor"] = self._standing(places, new["radius"])
        new["facing"], new["arrived"], new["settled"] = 1, True, True
        simulation.set_walkers(np.concatenate([simulation.walkers, new], dtype=WALKER))
        simulation.next_id += count
        return ids

    def remove(self, ids: ArrayLike) -> None:
        """Remove these walkers. The rest keep their ids and their order."""
        self._simulation.set_walkers(np.delete(self._simulation.walkers, self._rows(ids)))

    def snapshot(self) -> dict[str, Any]:
        """Every walker, with its order and path, as plain data that JSON can hold."""
        return to_snapshot(self._simulation)

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        """Replace every walker with those of a snapshot. On the same costs they go on as before."""
        self._simulation = from_snapshot(self._simulation.space, snapshot)

    def _attribute(self, name: str) -> Array:
        """A write to a copy would be lost, so it raises."""
        return arguments.frozen(self._simulation.columns[name].copy())

    def _rows(self, ids: ArrayLike | None) -> Array:
        simulation = self._simulation
        if ids is None:
            return simulation.all_rows
        return rows_of(simulation.columns["id"], ids, "walker")

    def _points(self, name: str, values: ArrayLike, rows: Array) -> Array:
        points = self._simulation.space.points(name, values)
        if points.size not in (1, len(rows)):
            raise ValueError(
                f"{name} must be one point, or one for each of {len(rows)} walkers, "
                f"not {points.size}"
            )
        return points.repeat(len(rows)) if points.size == 1 else points

    def _speeds(self, speed: ArrayLike | None, rows: Array) -> Array:
        if speed is None:
            return np.asarray(self._simulation.walkers["speed"][rows])
        return arguments.broadcast("speed", speed, len(rows), 0, MAX_SPEED)

    def _standing(self, points: Array, radii: Array) -> Array:
        self._simulation.space.check_on_map("positions", points)
        moved, is_deep = self._simulation.way_out(points, radii)
        for index in np.flatnonzero(is_deep)[:1]:
            raise ValueError(
                f"positions[{index}] is ({points[index].real:g}, {points[index].imag:g}), which is "
                "deep in a wall; a point is (x, y), where x runs along a row"
            )
        return moved

    def _order(self, mode: int, goals: Array, speed: ArrayLike | None, rows: Array) -> bool:
        """Gives whether any walker has changed its mode or its field."""
        simulation, speeds = self._simulation, _SAME_SPEEDS
        if speed is not None:
            speeds = arguments.one_or_each("speed", speed, len(rows), 0, MAX_SPEED)
        has_changed, has_new_speed = orders.give_orders(
            simulation.walkers, rows, mode, goals, speeds
        )
        if has_changed:
            simulation.parties = None
        if has_new_speed:
            simulation.fastest = None
        return has_changed


def _pairs(points: Array) -> Array:
    """A column of complex numbers copies several times as fast as one of pairs does."""
    return points.copy().view(_PAIR)
