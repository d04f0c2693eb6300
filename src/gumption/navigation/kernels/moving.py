"""One stride of every walker: the velocity that it prefers, the one it takes, and the outcome."""

from __future__ import annotations

from typing import Any

import numpy as np

from gumption.kernels.jit import kernel, stack
from gumption.kernels.simd import (
    LANES,
    clamp,
    columns,
    minimum,
    prefetch,
    row,
    traced,
    where,
)
from gumption.navigation.kernels.avoidance import avoid_neighbours, avoid_walls
from gumption.navigation.kernels.half_planes import choose_velocity
from gumption.navigation.kernels.lines import Frame
from gumption.navigation.kernels.neighbours import NEIGHBOURS, find_neighbours, neighbours_in
from gumption.navigation.kernels.walker import (
    CHANGED,
    GROUP,
    IDLE,
    READ,
    Group,
    dot,
    has_end,
    length,
    unit_vector,
)
from gumption.support.arrays import Array

#: Seconds without progress before a walker settles for the edge of a crowd round its goal.
PATIENCE = 0.4

_LONG_PATIENCE = 10.0  # for a crowd that walls keep from being round
_STUCK_SECONDS = 3.0
_VEER = 1.3  # radians, at full hindrance
_RANKS = LANES * NEIGHBOURS


@kernel
def line_up(walkers: Array, rows: Array, motions: Array, aims: Array) -> None:
    """Copy what others need to know of `walkers[rows]`."""
    for i in range(len(rows)):
        _copy(walkers, rows, i, motions, aims)


@traced
def _copy(walkers: Array, rows: Array, i: int, motions: Array, aims: Array) -> None:
    walker, motion, aim = _fetch(walkers, rows, i), motions[i], aims[i]
    motion.position, motion.velocity = walker.position, walker.velocity
    motion.heading, motion.speed = _heading(walker)[0], walker.speed
    motion.radius = where(walker.settled, -walker.radius, walker.radius)
    aim.end, aim.hindrance = walker.end, walker.hindrance
    aim.stage = (walker.mode != IDLE) * (1 + walker.arrived)


def _fetch(walkers: Array, rows: Array, i: Any) -> Any:
    """A walker. The rows are in no order, so one that is needed soon is asked for too."""
    for offset in (0, 64, 128):
        prefetch(walkers, rows[i + LANES], offset)
    return walkers[rows[i]]


def _heading(walker: Any) -> tuple[Any, Any]:
    ahead = walker.target - walker.position
    distance = length(ahead)
    return ahead * (1 / (distance + 1e-100)), distance


@kernel
def move(
    walkers: Array,
    drifts: Array,
    rows: Array,
    keys: Array,
    motions: Array,
    aims: Array,
    largest: float,
    walls: Array,
    frame: Frame,
    dt: float,
    planes: Array,
    start: int,
    stop: int,
) -> None:
    """Step `walkers[rows[start:stop]]`, whose buckets have the sorted `keys`."""
    group, ranks, firsts = stack(1, GROUP)[0], stack(_RANKS, np.float64), stack(3, np.int64)
    firsts[0] = firsts[1] = firsts[2] = 0
    for first in range(start, stop, LANES):
        for lane in range(LANES):  # the last walker fills any spare lanes
            _join(group, lane, walkers, drifts, rows, minimum(first + lane, stop - 1))
        _look_ahead(group)
        slots = find_neighbours(group, motions, keys, largest, firsts, ranks)
        count = avoid_neighbours(group, motions, aims, ranks, slots, dt, planes)
        _prefer(group, ranks, dt)
        choose_velocity(group, planes, avoid_walls(group, walls, frame, dt, planes, count))
        _advance(group, ranks, dt)
        for lane in range(LANES):
            _leave(group, lane, walkers, rows)


@traced
def _join(group: Group, lane: int, walkers: Array, drifts: Array, rows: Array, number: int) -> None:
    walker, member = _fetch(walkers, rows, number), row(group, lane)
    for name in CHANGED + READ:
        setattr(member, name, getattr(walker, name))
    member.number, member.phase = number, 2.4 * walker.id
    member.drift = drifts[rows[number]]


@traced
def _leave(group: Group, lane: int, walkers: Array, rows: Array) -> None:
    member = row(group, lane)
    walker = walkers[rows[member.number]]
    for name in CHANGED:
        setattr(walker, name, getattr(member, name))


@traced
def _look_ahead(group: Group) -> None:
    own = columns(group)
    own.heading, own.distance = _heading(own)
    own.left, own.aside = length(own.end - own.position), 0j
    own.may_settle = (own.waited > _LONG_PATIENCE) | where(
        own.settled, own.left < 1.2 * own.room, (own.left < own.room) & (own.waited > PATIENCE)
    )
    own.is_opposed = own.is_beside_rival = own.is_crowded_out = False


def _is_zero(way: Any) -> Any:
    return (way.real == 0) & (way.imag == 0)


@traced
def _prefer(group: Group, ranks: Array, dt: float) -> None:
    """A hindered walker veers round those who oppose it and then casts about, to end deadlocks."""
    own = columns(group)
    is_aside = ~_is_zero(own.aside)
    is_resting = own.settled & (own.is_beside_rival & own.arrived | own.is_crowded_out | is_aside)
    is_resting |= ~_is_zero(own.drift) | (own.mode == IDLE) | (own.distance < 1e-9 * own.radius)
    own.wanted = where(is_resting, 0.0, minimum(own.distance / dt, own.speed))
    veers = own.is_opposed & (own.left > 2 * own.radius) & ~own.settled
    cast = clamp(own.waited - 1, 0.0, 1.0) * unit_vector(2 * own.waited + own.phase).imag
    turn = veers * _VEER * own.hindrance + neighbours_in(own, ranks, 0)[1] * cast
    own.preferred = where(
        is_aside,
        own.aside * (0.7 * own.speed / (length(own.aside) + own.radius)),
        own.heading * unit_vector(turn) * own.wanted,
    )


@traced
def _advance(group: Group, ranks: Array, dt: float) -> None:
    own = columns(group)
    radius, speed, wanted, waited = own.radius, own.speed, own.wanted, own.waited
    own.position, own.velocity = own.position + own.chosen * dt, own.chosen
    pace = length(own.chosen)
    own.facing = where(pace > 0.05 * speed, own.chosen * (1 / pace), own.facing)
    hindrance = clamp(1 - dot(own.chosen, own.heading) / wanted, 0.0, 1.0) * (wanted > 0)
    own.hindrance += (hindrance - own.hindrance) * (dt / (dt + 0.3))

    progress = own.progress + own.distance - length(own.target - own.position)
    is_getting_on = (progress > radius / 2) | (progress > speed / 4) | (wanted == 0)
    own.progress, own.waited = where(
        is_getting_on & ~own.is_crowded_out,
        (0.0, 0.0),
        (clamp(progress, -2 * radius, radius), waited + dt * wanted / (speed + 1e-100)),
    )

    left, is_idle = length(own.end - own.position), own.mode == IDLE
    has_company = neighbours_in(own, ranks, 0)[1]
    tolerance = where(own.is_beside_rival, 1.5, where(own.settled & has_company, 1.0, 1e-3))
    is_there = has_end(own) & (
        (left < tolerance * radius) | own.is_crowded_out | ~_is_zero(own.drift)
    )
    is_only_displaced = own.settled & (left < 6 * radius) & (waited < 2)
    own.settled = is_there | is_only_displaced | is_idle
    own.arrived = (is_there & ~own.cut_off) | is_idle
    own.stuck = ~own.arrived & (is_there | (own.waited > _STUCK_SECONDS))
