"""The half-planes of velocities that keep a group of walkers from each other and from walls.

This is ORCA: van den Berg, Guy, Lin and Manocha, "Reciprocal n-Body Collision Avoidance" (2011).
Plain ORCA deadlocks and lets bodies sink into each other, so two things are added here.

- Hard half-planes, which never give way, keep bodies out of walls and limit their overlap.
- Of two who touch, the one behind defers to the one ahead, or the one that has settled to the one
  still walking. Without this, pressure builds at a door until an arch blocks it.
"""

from __future__ import annotations

import math
from typing import Any

from gumption.kernels.jit import inlined
from gumption.kernels.simd import (
    Complex,
    bits,
    columns,
    largest,
    maximum,
    minimum,
    sqrt,
    to_int,
    traced,
    where,
)
from gumption.navigation.kernels.half_planes import put
from gumption.navigation.kernels.lines import Frame
from gumption.navigation.kernels.neighbours import neighbours_in
from gumption.navigation.kernels.walker import (
    Group,
    dot,
    has_end,
    length,
    turned_left,
)
from gumption.support.arrays import Array

#: In radii: beside others who want the same place, a walker this near to it has arrived.
NEAR_ENOUGH = 1.5

_CLOSEST = 0.85  # of the sum of two radii
_DEEPLY = 0.5  # of that sum
_TOUCHING = 1.1  # of that sum's square
_HORIZON = 3.0  # in the time that it takes to walk the sum of two radii
_QUEUEING, _MAKING_WAY = 0.15, 0.6  # deference, as shares of the speed


def per_horizon(hindrance: Any) -> Any:
    """A hindered walker looks less far ahead."""
    return 1 / (_HORIZON * (1 - 0.8 * hindrance))


@inlined
def avoid_neighbours(
    group: Group, motions: Array, aims: Array, ranks: Array, slots: int, dt: float, planes: Array
) -> int:
    """Fill `planes` from the start, and give their count."""
    count = 0
    per_dt = 1 / dt
    for slot in range(slots):
        added, is_anyone_still = _avoid(group, motions, ranks, slot, per_dt, planes, count)
        if is_anyone_still:
            _share_places(group, motions, aims, ranks, slot, planes, count)
        count += added
    return count


@traced
def _avoid(
    group: Group, motions: Array, ranks: Array, slot: int, per_dt: float, planes: Array, count: int
) -> tuple[Any, Any]:
    """Add a soft half-plane, and a hard one if any neighbour is close, and give their number.

    It also says whether any of these walkers or neighbours stands still, or soon may.
    """
    own = columns(group)
    number, is_used = neighbours_in(own, ranks, slot)
    other = motions[number]
    has_settled, is_fixed = other.radius < 0, other.speed == 0
    is_still, is_mixed = has_settled | is_fixed, own.settled ^ has_settled
    offset, closing = other.position - own.position, own.velocity - other.velocity
    radii = own.radius + abs(other.radius)
    square, per_radii = dot(offset, offset) + 1e-18 * radii * radii, 1 / radii  # never zero
    distance = sqrt(square)
    away = offset * (-1 / distance)

    haste = where(own.settled & has_settled, 4.0, 1.0) * maximum(own.speed, other.speed)
    per_time = minimum(haste * per_radii * own.per_horizon, per_dt)
    normal, change = _leave_cone(offset, closing, radii, per_time)
    # Going round is up to the one who is walking.
    change = where(is_mixed & own.settled, minimum(change, -dot(own.velocity, normal)), change)
    share = where(is_fixed, 1.0, 0.5)
    normal, change = where(
        distance <= radii * (1 + 1e-12),  # there is no cone, so they part within the step
        (away, share * ((radii - distance) * per_dt - dot(closing, away))),
        (normal, where(is_mixed, 1.0, share) * change),
    )
    change += _deference(own, other, offset, radii, per_radii) * minimum(own.speed, other.speed)
    # Those who were put on one spot would hem each other in, so they walk out through each other.
    own.is_stacked |= is_used & (distance < _DEEPLY * radii)
    is_solid = is_used & ~own.is_stacked
    put(planes, count, is_solid, normal, dot(own.velocity, normal) + change, 1.0)

    fastest = maximum((distance - _CLOSEST * radii) * share * per_dt, 0.0)
    is_close = is_solid & (fastest < own.speed)
    put(planes, count + 1, is_close, away, -fastest, 0.0)

    is_against = (dot(offset, own.heading) > 0) & (dot(other.heading, own.heading) < 0)
    own.is_opposed |= is_used & is_against & ~is_still
    own.aside += where(is_used & (square < 0.5 * radii * radii), away * radii, 0j)
    may_stand = is_still | own.settled | own.may_settle | own.is_resigned
    return 1 + (bits(is_close) != 0), bits(is_used & may_stand)


def _deference(own: Any, other: Any, offset: Any, radii: Any, per_radii: Any) -> Any:
    """As a share of the speed: above 0 for one who is behind the other, and below 0 if ahead."""
    are_walking = ~(own.settled | (other.radius < 0) | (other.speed == 0))
    is_queueing = are_walking & (dot(offset, offset) < _TOUCHING * radii * radii)
    return where(is_queueing, _QUEUEING * dot(offset, other.heading + own.heading) * per_radii, 0.0)


def _leave_cone(offset: Any, closing: Any, radii: Any, per_horizon: Any) -> tuple[Any, Any]:
    """The direction and size of the least change of relative velocity that avoids a collision."""
    from_tip = closing - offset * per_horizon  # from the centre of the cone's round tip
    tip, square, along = dot(from_tip, from_tip), dot(offset, offset), dot(from_tip, offset)
    is_at_tip = (along < 0) & (along * along > radii * radii * tip)
    size = sqrt(where(is_at_tip, tip, square - radii * radii))  # or the length of the cone's side
    side = where(dot(from_tip, turned_left(offset)) < 0, -size, size)
    normal, norm = where(is_at_tip, (from_tip, size), (offset * Complex(-radii, side), square))
    normal *= 1 / norm
    return normal, where(is_at_tip, radii * per_horizon - size, -dot(closing, normal))


@traced
def _share_places(
    group: Group, motions: Array, aims: Array, ranks: Array, slot: int, planes: Array, index: int
) -> None:
    """Decide who steps aside for whom, and whose end is so full that it must settle short of it."""
    own = columns(group)
    number, is_used = neighbours_in(own, ranks, slot)
    other, aim = motions[number], aims[number]
    has_settled, is_fixed, has_arrived = other.radius < 0, other.speed == 0, aim.stage == 2
    is_walking, is_settling = ~(has_settled | is_fixed), own.may_settle | own.settled
    offset, radii = other.position - own.position, own.radius + abs(other.radius)
    square = dot(offset, offset)

    # A rival is going to the same place, or is in a crowd that covers it.
    spread = length(aim.end - other.position)
    spread = radii + where(has_arrived & (spread > 2 * radii), spread, 0.0)
    is_rival = has_end(own) & (is_settling | has_settled) & (aim.stage > 0)
    is_rival &= length(aim.end - own.end) < spread
    is_ahead = dot(offset, own.heading) > 0
    own.is_opposed |= is_used & is_ahead & (is_fixed | (has_settled & is_rival))

    defers = (square < _TOUCHING * radii * radii) & (own.settled ^ has_settled) & ~is_rival
    deference = defers * _MAKING_WAY * where(own.settled, aim.hindrance, -own.hindrance)
    # Those who have long queued for one place stand in line, and no longer give way to each other.
    is_in_line = is_used & own.is_resigned & (length(aim.end - own.end) < radii)
    in_line = is_in_line * _deference(own, other, offset, radii, 1 / radii)
    own.is_behind |= in_line > 0.5 * _QUEUEING
    columns(planes[index]).bound += (deference - in_line) * minimum(own.speed, other.speed)

    reach = radii + own.radius * where(own.settled, where(own.arrived | own.stuck, 1.5, 0.75), 0.3)
    is_beside = is_used & is_settling & (square < reach * reach)
    beyond = length(other.position - own.end)
    is_nearer = beyond - NEAR_ENOUGH * abs(other.radius) < own.left - NEAR_ENOUGH * own.radius
    is_nearer &= is_rival & (has_arrived | own.arrived)
    own.is_beside_rival |= is_beside & is_rival
    own.is_crowded_out |= is_beside & own.may_settle & (is_nearer | (is_fixed & (beyond < radii)))

    sideways = turned_left(other.heading)
    across = -dot(offset, sideways)  # from the other's line
    is_in_the_way = is_beside & (dot(offset, other.heading) < 0) & (abs(across) < radii)
    step = sideways * (where(across < 0, -radii, radii) - across)
    own.aside += where(is_in_the_way & own.settled & is_walking & ~is_rival, step, 0j)
    # A drifting crowd passes on the press from behind, until those at its far edge move out.
    is_pressed = is_beside & (dot(offset, own.drift) < 0)
    own.aside -= where(is_pressed, offset * ((reach - sqrt(square)) * 4 / radii), 0j)


@inlined
def avoid_walls(
    group: Group, walls: Array, frame: Frame, dt: float, planes: Array, count: int
) -> int:
    """Add half-planes for each side and outer corner of a wall that this step could reach."""
    width = walls.shape[1]
    cols, rows = _widest_window(group, frame, dt)
    for row in range(rows):
        for col in range(cols):
            if _is_any_wall(group, walls, width, frame, dt, col, row):
                count += _avoid_wall(group, walls, width, frame, dt, col, row, planes, count)
    return count


def _window(own: Any, frame: Frame, dt: float) -> list[tuple[Any, ...]]:
    """Across and down: the distance from the border, and the first, own and last cell in reach."""
    left, top, dx, dy, _, _ = frame
    reach = own.radius + own.speed * dt
    return [
        (at, *(to_int(maximum(at + way, 0.0) * (1 / size)) for way in (-reach, 0.0, reach)))
        for at, size in ((own.position.real - left, dx), (own.position.imag - top, dy))
    ]


@traced
def _widest_window(group: Group, frame: Frame, dt: float) -> tuple[Any, ...]:
    window = _window(columns(group), frame, dt)
    return tuple(largest(last - first) + 1 for _, first, _, last in window)


def _wall(
    own: Any, walls: Array, width: int, frame: Frame, dt: float, across: int, down: int
) -> tuple[Any, Any, Any]:
    """A cell of each walker's window, and whether it is blocked."""
    (_, left, _, right), (_, top, _, bottom) = _window(own, frame, dt)
    col, row = left + across, top + down
    is_inside = (col <= right) & (row <= bottom) & (col < width) & (row * width < walls.size)
    return col, row, is_inside & (walls[row * width + col] == math.inf)


@traced
def _is_any_wall(
    group: Group, walls: Array, width: int, frame: Frame, dt: float, across: int, down: int
) -> Any:
    return bits(_wall(columns(group), walls, width, frame, dt, across, down)[2])


@traced
def _avoid_wall(
    group: Group,
    walls: Array,
    width: int,
    frame: Frame,
    dt: float,
    across: int,
    down: int,
    planes: Array,
    count: int,
) -> Any:
    own = columns(group)
    col, row, is_wall = _wall(own, walls, width, frame, dt, across, down)
    radius, stride = own.radius, own.preferred * dt
    sides = []
    for (at, _, its, _), cell, size, step, ahead in zip(
        _window(own, frame, dt),
        (col, row),
        frame[2:4],
        (1, width),
        (stride.real, stride.imag),
        strict=True,
    ):
        sign = (cell < its) - (cell > its)  # towards the walker
        is_wall &= (sign == 0) | (walls[row * width + col + sign * step] < math.inf)
        gap = (at - (cell + (sign > 0)) * size) * sign
        sides.append((sign, gap, (gap > 0.999 * radius) & (ahead * sign > 0.998 * radius - gap)))
    (sign_x, gap_x, clears_x), (sign_y, gap_y, clears_y) = sides
    is_wall &= (sign_x | sign_y) != 0
    normal = Complex(sign_x * (gap_x + 1e-100), sign_y * (gap_y + 1e-100))
    distance = length(normal)
    normal *= 1 / distance

    # A body that is level with a side slides along it, where the tangent would slow it.
    is_slowed = dot(stride, normal) < radius - distance
    normal, distance = where(is_slowed & clears_y, (Complex(0, sign_y), gap_y), (normal, distance))
    normal, distance = where(is_slowed & clears_x, (Complex(sign_x, 0), gap_x), (normal, distance))
    bound, is_inside = (radius - distance) * (1 / dt), is_wall & (distance < 0.998 * radius)
    put(planes, count, is_wall, normal, minimum(bound, 0.0), 0.0)
    put(planes, count + 1, is_inside, normal, minimum(bound, own.speed / 2), 1.0)  # put there
    return (bits(is_wall) != 0) + (bits(is_inside) != 0)
