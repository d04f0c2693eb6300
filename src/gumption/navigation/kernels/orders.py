"""Taking orders, and following those that need no path."""

from __future__ import annotations

import math
from typing import Any

from gumption.kernels.jit import direct_kernel, kernel
from gumption.kernels.simd import Complex, at, sqrt, traced, where
from gumption.navigation.kernels.walker import (
    FIELD,
    FLEE,
    IDLE,
    NOW,
    ROUTE,
    SEEK,
    STEER,
    WANDER,
    length,
)
from gumption.support.arrays import Array


@direct_kernel
def give_orders(
    walkers: Array, rows: Array, mode: int, goals: Array, speeds: Array
) -> tuple[bool, bool]:
    """One goal or speed serves every row, and no speed leaves theirs. A field's goal is its number.

    Gives whether any walker has changed its mode or its field, and whether any its speed.
    """
    has_changed = has_new_speed = False
    for i in range(len(rows)):
        walker, goal = walkers[rows[i]], at(goals, i)
        if len(speeds):
            has_new_speed |= walker.speed != at(speeds, i)
            walker.speed = at(speeds, i)
        is_new = walker.mode != mode
        if (goal == walker.goal) & (not is_new):
            continue
        shift = length(goal - walker.goal)
        walker.goal = goal
        if is_new:
            _take_up(walker, mode)
        if is_new | ((mode == FIELD) & (shift > 0)):
            walker.request, has_changed = NOW, True
            _start_afresh(walker)
        elif ((mode == ROUTE) | (mode == SEEK)) & (shift > walker.radius):
            _follow_goal(walker, shift)
    return has_changed, has_new_speed


@kernel
def place(walkers: Array, rows: Array, points: Array) -> None:
    for i in range(len(rows)):
        _place(walkers[rows[i]], at(points, i))


@traced
def _place(walker: Any, point: Any) -> None:
    walker.position, walker.velocity, walker.is_buried = point, 0j, False
    walker.request, walker.next = NOW, walker.stop
    walker.end = where(walker.mode == IDLE, point, walker.end)
    _start_afresh(walker)


@traced
def _take_up(walker: Any, mode: int) -> None:
    walker.mode, walker.next, walker.cut_off = mode, walker.stop, False
    walker.target = walker.end = walker.position


@traced
def _follow_goal(walker: Any, shift: float) -> None:
    """A far goal that keeps moving must not keep a walker from finding that it is stuck."""
    is_alike = (shift < 0.5 * length(walker.goal - walker.position)) & ~(
        walker.stuck | walker.settled
    )
    waited, anchor = walker.waited, walker.anchor
    _start_afresh(walker)
    walker.waited, walker.anchor = where(is_alike, (waited, anchor), (0.0, walker.position))


@traced
def _start_afresh(walker: Any) -> None:
    walker.arrived = walker.settled = walker.mode == IDLE
    walker.stuck = walker.is_apart = walker.has_been_there = False
    walker.room = walker.waited = walker.lingered = 0.0
    walker.anchor = walker.haunt = walker.position


@direct_kernel
def steer(walkers: Array, rows: Array, seed: int, step: int, dt: float) -> None:
    """Flee and wander: Reynolds, "Steering Behaviors for Autonomous Characters" (1999)."""
    for row in rows:
        walker = walkers[row]
        if walker.mode == WANDER:
            angle = _turn(walker, seed, step, dt)
            _turn_by(walker, math.cos(angle), math.sin(angle))
        _aim(walker, dt)


@traced
def _turn(walker: Any, seed: int, step: int, dt: float) -> Any:
    """At random, and always to one side of whatever hinders it."""
    strides, side = walker.speed * dt / walker.radius, where(walker.id & 1 != 0, 2.0, -2.0)
    return 2 * sqrt(dt) * _noise(seed, walker.id, step) + side * walker.hindrance * strides


@traced
def _turn_by(walker: Any, cosine: float, sine: float) -> None:
    walker.goal *= Complex(cosine, sine)


@traced
def _aim(walker: Any, dt: float) -> None:
    ahead = where(walker.mode == FLEE, walker.position - walker.goal, walker.goal)
    ahead = where(length(ahead) > 0, ahead * (1 / length(ahead)), walker.facing)
    velocity = where(walker.mode == STEER, walker.goal, ahead * walker.speed)
    walker.target = walker.position + velocity * dt


def _noise(seed: int, number: int, step: int) -> Any:
    """From −1 to 1, by SplitMix64's mixing, so a walker's turns depend on nobody else."""
    bits = seed
    for part in (1, number, step):
        bits += part * (0x9E3779B97F4A7C15 - 2**64)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 2**64 + 1)):
            bits = (bits ^ bits >> shift & 2 ** (64 - shift) - 1) * (factor - 2**64)
    return (bits ^ -(2**63)) / 2.0**63
