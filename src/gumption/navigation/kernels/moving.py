"""One stride of every walker: the velocity that it prefers, the one it takes, and the outcome.

A walker measures lengths in its own radii, and time by how many of them it would have walked, so
the same scene plays out alike at any size and speed.
"""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from gumption.kernels.jit import direct_kernel, stack
from gumption.kernels.simd import (
    LANES,
    at,
    clamp,
    columns,
    minimum,
    prefetch,
    row,
    sqrt,
    traced,
    where,
)
from gumption.navigation.kernels.avoidance import (
    NEAR_ENOUGH,
    avoid_neighbours,
    avoid_walls,
    per_horizon,
)
from gumption.navigation.kernels.gathering import DOOR_REACH, room
from gumption.navigation.kernels.half_planes import choose_velocity
from gumption.navigation.kernels.lines import Frame
from gumption.navigation.kernels.neighbours import (
    HINTS,
    NEIGHBOURS,
    ROW_BITS,
    find_neighbours,
    key_of,
    neighbours_in,
)
from gumption.navigation.kernels.walker import (
    CHANGED,
    GROUP,
    IDLE,
    READ,
    STEER,
    WALKER,
    Group,
    dot,
    has_end,
    length,
    unit_vector,
)
from gumption.support.arrays import Array

# How many radii it waits,
_PATIENCE = 1.2  # before it settles for the edge of a round crowd on its end,
_STOPPED = 6.0  # before it has stopped,
_LONG_PATIENCE = 24.0  # before it accepts that walls keep that crowd from being round,
_RESIGNED = 30.0  # before it gives up jostling, to stand in line,
_LINGERING = 72.0  # and in one haunt before it has stopped, however it moves about there.
_EASING = 0.1  # the share of its time at its end that it takes off `lingered`

# Lengths, in radii.
_ON_IT = 1e-3  # from its end
_GETTING_ON, _FREED = 0.5, 2.0  # from its anchor towards its target; and once it is stuck
_TETHER = 4.0  # the most ground that it must make up after it is pushed back
_HAUNT = 6.0

_CORNERED = 2.0  # a crowd in a corner reaches this many times as far as a round one
_BOLT = 8.0  # how much a stacked walker prefers a way of its own to stepping aside
_CURL = 0.04  # radians to a radius by which that way turns, so that no corner holds it for ever
_MEMORY = 0.9  # radii, of hindrance
_VEER = 1.3  # radians, at full hindrance
_RANKS = LANES * NEIGHBOURS


@direct_kernel
def take_stock(
    walkers: Array, classes: Array, sizes: Array, keys: Array, gathering: Array, drifts: Array
) -> int:
    """Fill `keys`, and list in `gathering` those who have settled or wait where a crowd may reach.

    Gives their count, or 0 if none of them waits. It clears `drifts`.
    """
    count, squares = 0, 0.0
    for i in range(len(keys)):
        keys[i], is_listed, square = _stock(walkers, classes, sizes, i)
        gathering[count], drifts[i] = i, 0j
        count, squares = count + is_listed, squares + square
    kept, is_any_waiting = 0, False
    for i in range(count):
        is_kept, is_waiting = _is_gathering(walkers, at(gathering, i), squares)
        gathering[kept] = gathering[i]
        kept, is_any_waiting = kept + is_kept, is_any_waiting | is_waiting
    return kept if is_any_waiting else 0


@traced
def _stock(walkers: Array, classes: Array, sizes: Array, i: int) -> tuple[Any, ...]:
    walker = walkers[i]
    for offset in (0, 64):
        prefetch(walkers, i + 2 * LANES, offset)
    has_settled = has_end(walker) & walker.settled
    is_listed = has_settled | (has_end(walker) & (walker.waited > _PATIENCE))
    key = key_of(walker, sizes, classes[i]) << ROW_BITS | i
    return key, is_listed, has_settled * walker.radius * walker.radius


@traced
def _is_gathering(walkers: Array, i: int, squares: float) -> tuple[Any, Any]:
    walker = walkers[i]
    is_near = length(walker.end - walker.position) < DOOR_REACH * room(walker.radius, sqrt(squares))
    return is_near | walker.settled, is_near & (walker.waited > _PATIENCE) & ~walker.arrived


@direct_kernel
def line_up(
    walkers: Array, keys: Array, rows: Array, motions: Array, aims: Array, dt: float
) -> None:
    """Part the sorted `keys` from their `rows`, and copy what others need to know of those."""
    for i in range(len(rows)):
        keys[i], rows[i] = at(keys, i) >> ROW_BITS, at(keys, i) & (1 << ROW_BITS) - 1
    for i in range(len(rows)):
        _copy(walkers, rows, i, motions, aims, dt)


@traced
def _copy(walkers: Array, rows: Array, i: int, motions: Array, aims: Array, dt: float) -> None:
    walker, motion, aim = _fetch(walkers, rows, i, "hindrance"), motions[i], aims[i]
    motion.position, motion.velocity = walker.position, walker.velocity
    motion.heading, distance = _heading(walker)
    motion.speed = _speed(walker, distance, dt)
    motion.radius = where(walker.settled, -walker.radius, walker.radius)
    aim.end, aim.hindrance = walker.end, walker.hindrance
    aim.stage = (walker.mode != IDLE) * (1 + (walker.arrived | (walker.settled & walker.stuck)))


def _fetch(walkers: Array, rows: Array, i: Any, last: str) -> Any:
    """A walker. The rows are in no order, so a later one is asked for, up to its field `last`."""
    size = cast(Any, WALKER.fields)[last][1] + WALKER[last].itemsize
    for offset in range(0, size + 63, 64):
        prefetch(walkers, rows[i + 2 * LANES], min(offset, size - 1))
    return walkers[rows[i]]


def _speed(walker: Any, distance: Any, dt: float) -> Any:
    """One that is steered goes no faster than it is told, so a player at rest is not pushed."""
    speed = where(walker.mode == STEER, minimum(distance * (1 / dt), walker.speed), walker.speed)
    return where(walker.is_buried, 0.0, speed)


def _heading(walker: Any) -> tuple[Any, Any]:
    ahead = walker.target - walker.position
    distance = length(ahead)
    return ahead * (1 / (distance + 1e-100)), distance


@direct_kernel
def move(
    walkers: Array,
    keys: Array,
    rows: Array,
    drifts: Array,
    motions: Array,
    aims: Array,
    sizes: Array,
    walls: Array,
    frame: Frame,
    clock: float,
    dt: float,
    planes: Array,
    start: int,
    stop: int,
) -> None:
    """Step `walkers[rows[start:stop]]`, whose buckets have the sorted `keys`."""
    group, ranks = stack(1, GROUP)[0], stack(_RANKS, np.float64)
    hints = stack(HINTS, np.int64)
    for i in range(HINTS):
        hints[i] = 0
    for first in range(start, stop, LANES):
        for lane in range(LANES):  # the last walker fills any spare lanes
            _join(group, lane, walkers, drifts, rows, minimum(first + lane, stop - 1))
        _look_ahead(group, dt)
        slots = find_neighbours(
            group, first, minimum(first + LANES, stop), motions, keys, sizes, hints, ranks
        )
        count = avoid_neighbours(group, motions, aims, ranks, slots, dt, planes)
        _prefer(group, ranks, clock, dt)
        choose_velocity(group, planes, avoid_walls(group, walls, frame, dt, planes, count))
        _advance(group, ranks, dt)
        for lane in range(LANES):
            _leave(group, lane, walkers, rows)


@traced
def _join(group: Group, lane: int, walkers: Array, drifts: Array, rows: Array, number: int) -> None:
    walker, member = _fetch(walkers, rows, number, "facing"), row(group, lane)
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
def _look_ahead(group: Group, dt: float) -> None:
    own = columns(group)
    own.heading, own.distance = _heading(own)
    own.speed = _speed(own, own.distance, dt)
    own.left, own.aside = length(own.end - own.position), 0j
    own.per_radius, own.per_horizon = 1 / own.radius, per_horizon(own.hindrance)
    is_weary = own.lingered > _LINGERING
    reach = where(
        is_weary | (own.waited > _LONG_PATIENCE), _CORNERED, 1.0 * (own.waited > _PATIENCE)
    )
    reach = where(own.settled, 1.2 * _CORNERED, reach)
    own.may_settle = (own.left < reach * own.room) & ~own.is_apart
    own.drift = where(own.may_settle & (own.left < 1.2 * own.room), own.drift, 0j)
    own.is_resigned, own.is_behind = own.stuck & (is_weary | (own.waited > _RESIGNED)), False
    own.is_opposed = own.is_beside_rival = own.is_crowded_out = own.is_stacked = False


def _is_zero(way: Any) -> Any:
    return (way.real == 0) & (way.imag == 0)


@traced
def _prefer(group: Group, ranks: Array, clock: float, dt: float) -> None:
    """A hindered walker veers round those who oppose it and then casts about, to end deadlocks."""
    own = columns(group)
    way = own.phase + _CURL * clock * own.speed * own.per_radius
    own.aside += unit_vector(way) * where(own.is_stacked, _BOLT * own.radius, 0.0)
    is_aside = ~_is_zero(own.aside)
    is_resting = own.settled & (own.is_beside_rival & own.arrived | own.is_crowded_out | is_aside)
    is_resting |= ~_is_zero(own.drift) | (own.mode == IDLE) | (own.distance < 1e-9 * own.radius)
    is_resting |= own.is_behind
    own.wanted = where(is_resting, 0.0, minimum(own.distance / dt, own.speed))
    veers = own.is_opposed & (own.left > 2 * own.radius) & ~own.settled
    late = own.waited * (1 / _STOPPED)
    casting = clamp(2 * late - 1, 0.0, 1.0) * unit_vector(4 * late + own.phase).imag
    turn = (
        veers * _VEER * own.hindrance + (neighbours_in(own, ranks, 0)[1] & ~own.arrived) * casting
    )
    own.preferred = where(
        is_aside,
        own.aside * (0.7 * own.speed / (length(own.aside) + own.radius)),
        own.heading * unit_vector(turn) * own.wanted,
    )


@traced
def _advance(group: Group, ranks: Array, dt: float) -> None:
    own = columns(group)
    own.position, own.velocity = own.position + own.chosen * dt, own.chosen
    pace, stride = length(own.chosen), own.speed * dt
    own.facing = where(pace > 0.05 * own.speed, own.chosen * (1 / pace), own.facing)
    hindrance = clamp(1 - dot(own.chosen, own.heading) / own.wanted, 0.0, 1.0) * (own.wanted > 0)
    own.hindrance += (hindrance - own.hindrance) * (stride / (stride + _MEMORY * own.radius))
    _judge(own, neighbours_in(own, ranks, 0)[1], dt)


def _judge(own: Any, has_company: Any, dt: float) -> None:
    """One that stops has arrived if it is at its end or in the crowd there, and else is stuck."""
    left, is_idle = length(own.end - own.position) * own.per_radius, own.mode == IDLE
    is_covering = (own.settled & has_company) | (own.waited > _STOPPED)
    tolerance = where(own.is_beside_rival, NEAR_ENOUGH, where(is_covering, 1.0, _ON_IT))
    is_there = has_end(own) & ((left < tolerance) | own.is_crowded_out | ~_is_zero(own.drift))

    urge = minimum(own.distance, own.speed * dt)
    is_content = is_idle | (is_there & (left < _ON_IT))
    is_content |= (urge == 0) & (~has_end(own) | (own.speed == 0))
    shortfall = clamp(urge - dot(own.chosen, own.heading) * dt, 0.0, 2 * urge) * own.per_radius
    is_afresh = _wait(own, shortfall * ~is_there, is_content | (own.arrived & ~is_there), is_there)
    _linger(
        own, where(is_there | is_content, own.speed * dt * own.per_radius * -_EASING, shortfall)
    )

    is_at_crowd = (own.room > 3 * own.radius) & (own.left < _CORNERED * own.room) & ~own.is_apart
    patience = where(is_at_crowd & ~own.settled, 1.1 * _LONG_PATIENCE, _STOPPED)
    has_stopped = (own.waited > patience) | (own.stuck & ~is_afresh)
    has_stopped |= (own.lingered > _LINGERING) & ~is_content
    is_only_displaced = own.settled & (left < 6) & ~has_stopped
    own.settled = is_there | is_only_displaced | is_idle
    own.arrived = (is_there & ~own.cut_off) | is_idle
    own.stuck = ~own.arrived & (is_there | has_stopped | own.is_buried)


def _wait(own: Any, shortfall: Any, is_afresh: Any, is_there: Any) -> Any:
    """Add to `waited`, unless the walker has got on or starts afresh. Gives whether it has."""
    gone = own.position - own.anchor
    is_afresh |= ~is_there & (
        dot(gone, own.heading) > where(own.stuck, _FREED, _GETTING_ON) * own.radius
    )
    tethered = own.position - gone * minimum(_TETHER * own.radius / length(gone), 1.0)
    own.anchor, own.waited = where(
        is_afresh, (own.position, 0.0), (tethered, own.waited + shortfall)
    )
    return is_afresh


def _linger(own: Any, change: Any) -> None:
    """A walker can seem to get on for ever, by turns in two directions. This sees through that."""
    gone = own.position - own.haunt
    has_left = dot(gone, gone) > _HAUNT * _HAUNT * own.radius * own.radius
    lingered = clamp(own.lingered + change, 0.0, 1.5 * _LINGERING)
    own.haunt, own.lingered = where(has_left, (own.position, 0.0), (own.haunt, lingered))
