"""The velocity nearest to the preferred one that a walker's speed and half-planes allow.

The most violated half-plane is taken in, and the answer moves to its edge, until none is violated.
Only two half-planes are remembered, since in two dimensions no more can bind. If no velocity is
allowed, the soft half-planes all give way by the same slack, and the search starts again.
"""

from __future__ import annotations

import math
from typing import Any

from gumption.kernels.jit import inlined, stack
from gumption.kernels.simd import (
    bits,
    clamp,
    columns,
    maximum,
    minimum,
    sqrt,
    table,
    traced,
    where,
)
from gumption.navigation.kernels.walker import Group, dot, turned_left
from gumption.support.arrays import Array

#: Allows normal · velocity ≥ bound − slack × give. A hard one has no give, and allows standing.
HALF_PLANES = table([("normal", "c16"), ("bound", "f8"), ("give", "f8")])

_SEARCH = table(
    [(name, "c16") for name in ("velocity", "normal", "last_normal", "other_normal")]
    + [(name, "f8") for name in ("slack", "violation", "bound", "last_bound", "other_bound")]
)
_MOST_ROUNDS = 100  # only rounding can use them up, and the walker then stands still
# As shares of the speed:
_FASTEST_DEMAND, _FIRST_SLACK, _TOLERANCE = 0.9, 0.03, 1e-9


def put(planes: Array, index: Any, is_used: Any, normal: Any, bound: Any, give: float) -> None:
    plane = columns(planes[index])
    plane.normal, plane.bound, plane.give = normal, where(is_used, bound, -math.inf), give


@inlined
def choose_velocity(group: Group, planes: Array, count: int) -> None:
    search = stack(1, _SEARCH)[0]
    _start(group, search)
    for _ in range(_MOST_ROUNDS):
        for index in range(count):
            _check(group, search, planes, index)
        if not _improve(group, search):
            break


@traced
def _start(group: Group, state: Any) -> None:
    search = columns(state)
    search.velocity, search.slack, search.violation = columns(group).preferred, 0.0, 0.0
    search.normal = search.last_normal = search.other_normal = 0j
    search.bound = search.last_bound = search.other_bound = -math.inf


@traced
def _check(group: Group, state: Any, planes: Array, index: int) -> None:
    search, plane = columns(state), columns(planes[index])
    bound = minimum(plane.bound, _FASTEST_DEMAND * columns(group).speed) - search.slack * plane.give
    violation = bound - dot(plane.normal, search.velocity)
    search.violation, search.normal, search.bound = where(
        violation > search.violation,
        (violation, plane.normal, bound),
        (search.violation, search.normal, search.bound),
    )


@traced
def _improve(group: Group, state: Any) -> Any:
    """Take in the half-plane that `_check` found. Gives a bit for each walker that had one."""
    own, search = columns(group), columns(state)
    normal, bound, tolerance = search.normal, search.bound, _TOLERANCE * own.speed
    is_violated = search.violation > 2 * tolerance
    own.chosen = where(is_violated, 0j, search.velocity)

    # The answer is on the edge: normal × bound + along × t, for some t.
    along, high = turned_left(normal), sqrt(abs(own.speed * own.speed - bound * bound))
    low = -high
    basis = (search.last_normal, search.last_bound), (search.other_normal, search.other_bound)
    for its_normal, its_bound in basis:
        rate = dot(its_normal, along)
        # Between parallel edges the limit is infinite, on the side that says if they meet.
        limit = (its_bound - bound * dot(its_normal, normal) - tolerance) / (rate + 1e-100)
        low, high = where(rate >= 0, (maximum(limit, low), high), (low, minimum(limit, high)))
    velocity = normal * bound + along * clamp(dot(own.preferred, along), low, high)
    last, other = (its_bound - dot(its_normal, velocity) for its_normal, its_bound in basis)
    kept_normal, kept_bound = where(last >= other, *basis)

    is_lost = is_violated & ~(low <= high)
    search.velocity = where(is_lost, own.preferred, where(is_violated, velocity, search.velocity))
    search.slack = where(is_lost, 2 * search.slack + _FIRST_SLACK * own.speed, search.slack)
    search.last_normal, search.other_normal, search.violation = normal, kept_normal, 0.0
    search.last_bound = where(is_lost, -math.inf, bound)
    search.other_bound = where(is_lost, -math.inf, kept_bound)
    return bits(is_violated)
