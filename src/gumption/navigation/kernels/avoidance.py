"""Moving walkers so that they avoid each other and the walls.

This is ORCA: van den Berg, Guy, Lin and Manocha, "Reciprocal n-Body Collision Avoidance" (2011).
Each neighbour allows a half-plane of velocities, normal · velocity ≥ bound, and a walker takes the
allowed velocity that is nearest to the one it prefers. If there is none, the half-planes all give
way by the same amount.

Plain ORCA deadlocks and lets bodies sink into each other, so three things are added.

- Hard half-planes, which never give way and always allow standing still, keep bodies out of walls
  and limit their overlap.
- Of two who touch, the one behind defers to the one ahead, or the one that has settled to the one
  still walking. Without this, pressure builds at a door until an arch blocks it.
- A hindered walker looks less far ahead, veers round those who oppose it, and then casts about.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from gumption.navigation.kernels.lines import Frame
from gumption.navigation.kernels.walker import IDLE, SEEK, dot, length, scaled
from gumption.terrain.kernels.grid import Array, clamp
from gumption.terrain.kernels.jit import inlined, kernel, maximum, minimum, routine, stack
from gumption.terrain.kernels.neighbours import KEY_BITS
from gumption.terrain.kernels.simd import (
    LANES,
    bits,
    count_bits,
    lane_numbers,
    lanes,
    prefetch,
    sqrt,
    traced,
    where,
)

NEIGHBOURS = 10
#: A walker heeds those whose centres are within so many of its own radius and of the largest.
OWN_REACH, LARGEST_REACH = 4.0, 2.0
#: Seconds without progress before a walker settles for the edge of a crowd round its goal.
PATIENCE = 0.4

HALF_PLANE = np.dtype([("normal", "c16"), ("bound", "f8"), ("give", "f8")])
#: What the vector code reads of a walker, in one cache line. A settled one's radius is negated.
MOTION = np.dtype([(name, "f8") for name in ("x", "y", "vx", "vy", "hx", "hy", "radius", "speed")])
#: The length of a row of neighbours, in whole vectors.
SLOTS = 2 * LANES

_CONES = 3 * SLOTS
_AHEAD = 8  # walkers, for prefetching
_CLOSEST = 0.85  # of the sum of two radii
_HORIZON = 3.0  # in the time that it takes to walk the sum of two radii
_VEER = 1.3  # radians, at full hindrance
_QUEUEING, _MAKING_WAY = 0.15, 0.6  # deference, as shares of the speed
_STUCK_SECONDS = 3.0
_LONG_PATIENCE = 10.0  # for a crowd that walls keep from being round


@kernel
def line_up(walkers: Array, rows: Array, before: Array, motions: Array) -> None:
    """Work out each walker's heading, and copy `walkers[rows]`."""
    for i in range(len(rows)):
        _prefetch(walkers, rows, i + _AHEAD)
        walker = walkers[rows[i]]
        ahead = walker.target - walker.position
        walker.heading = scaled(ahead, 1 / (length(ahead) + 1e-100))
        before[i], motion = walker, motions[i]
        motion.x, motion.y = walker.position.real, walker.position.imag
        motion.vx, motion.vy = walker.velocity.real, walker.velocity.imag
        motion.hx, motion.hy = walker.heading.real, walker.heading.imag
        motion.radius = -walker.radius if walker.settled else walker.radius
        motion.speed = walker.speed


@traced
def _prefetch(walkers: Array, rows: Array, i: int) -> None:
    """Ask for both ends of a record. The processor then fetches the lines next to them."""
    prefetch(walkers, rows[i])
    prefetch(walkers, rows[i] + 1)


@kernel
def find_neighbours(
    motions: Array,
    keys: Array,
    largest: float,
    start: int,
    stop: int,
    near: Array,
    gaps: Array,
    found: Array,
) -> None:
    """For walkers sorted by their buckets' `keys`, list the nearest in a row of `found` each.

    A walker fills the rest of its own row. `near` and `gaps` are scratch, with room for every
    walker and a row more.
    """
    bounds = stack(6, np.int64)  # where the three rows of buckets begin and end, which only move on
    for k in range(6):
        bounds[k] = 0
    for i in range(start, stop):
        own = motions[i]
        reach = OWN_REACH * abs(own.radius) + LARGEST_REACH * largest
        if i == start or keys[i] != keys[i - 1]:
            for k in range(6):
                key = keys[i] + ((k >> 1) - 1 << KEY_BITS) + 3 * (k & 1) - 1
                j, passed = bounds[k], 4
                while passed == 4:
                    passed = _count_below(keys, j, key)
                    j += passed
                bounds[k] = j
        count = 0
        # One loop over all three rows has only one end to mispredict.
        first = bounds[1] - bounds[0]
        second = first + bounds[3] - bounds[2]
        for k in range(second + bounds[5] - bounds[4]):
            j = k + where(
                k < first, bounds[0], where(k < second, bounds[2] - first, bounds[4] - second)
            )
            other = motions[np.uint64(j)]
            offset = complex(other.x - own.x, other.y - own.y)
            gap = dot(offset, offset)
            near[np.uint64(count)], gaps[np.uint64(count)] = j, gap
            count += (gap < reach * reach) & (j != i)
        _fill_row(found, i, near, count)
        widest, slot = 0.0, 0
        for j in range(count if count > NEIGHBOURS else 0):
            gap = math.sqrt(gaps[j]) - abs(motions[near[j]].radius)
            if j < NEIGHBOURS or gap < widest:
                slot = j if j < NEIGHBOURS else slot
                found[i, slot], gaps[slot] = near[j], gap
                if j >= NEIGHBOURS - 1:
                    widest = -math.inf
                    for k in range(NEIGHBOURS):
                        slot = k if gaps[k] > widest else slot
                        widest = gaps[k] if gaps[k] > widest else widest


@traced
def _fill_row(found: Array, i: int, near: Array, count: int) -> None:
    for first in range(0, SLOTS, LANES):
        is_used = lane_numbers() + first < minimum(count, NEIGHBOURS)
        found[lanes(SLOTS * i + first)] = where(is_used, near[lanes(first)], i)


@traced
def _count_below(keys: Array, first: int, key: int) -> Any:
    """How many of the next four keys are less than `key`."""
    return sum((keys[first + k] < key) & (first + k < keys.size) for k in range(4))


@kernel
def move(
    before: Array,
    motions: Array,
    neighbours: Array,
    rows: Array,
    start: int,
    stop: int,
    walkers: Array,
    walls: Array,
    frame: Frame,
    planes: Array,
    dt: float,
) -> None:
    """Step `before[start:stop]`, which are copies of `walkers[rows]`, so order cannot matter."""
    cones = stack(_CONES, np.float64)
    for i in range(start, stop):
        _prefetch(walkers, rows, i + 1)
        walker = before[i]
        here, radius, speed, waited = walker.position, walker.radius, walker.speed, walker.waited
        heading, left = walker.heading, length(walker.end - here)
        distance = length(walker.target - here)
        has_end = (walker.mode > IDLE) & (walker.mode <= SEEK)
        may_settle = (waited > _LONG_PATIENCE) | (
            left < 1.2 * walker.room
            if walker.settled
            else (left < walker.room) & (waited > PATIENCE)
        )

        count = special = opposed = 0
        while count % LANES == 0 and neighbours[i, count] != i:
            more, marked, facing = _cones(
                motions, neighbours, i, count, walker.hindrance, dt, cones
            )
            special, opposed, count = special | marked << count, opposed | facing, count + more
        for slot in range(count):
            plane = planes[slot]
            plane.normal = complex(cones[slot], cones[SLOTS + slot])
            plane.bound, plane.give = minimum(cones[2 * SLOTS + slot], 0.9 * speed), 1.0

        aside, is_opposed = 0j, opposed != 0
        is_beside_rival = is_crowded_out = False
        special = (1 << count) - 1 if may_settle | walker.settled else special
        while special:
            slot = trailing_zeros(special)
            special &= special - 1
            other = before[neighbours[i, slot]]
            offset, radii = other.position - here, radius + other.radius
            is_fixed, is_rival = other.speed == 0, False
            is_walking = not (is_fixed | other.settled)
            if has_end & (may_settle | walker.settled | other.settled):
                # A rival is going to the same place, or is in a crowd that covers it.
                spread = length(other.end - other.position) * other.arrived
                spread = radii + spread * (spread > 2 * radii)
                is_rival = (other.mode != IDLE) & (length(other.end - walker.end) < spread)
            is_opposed |= (dot(offset, heading) > 0) & (not is_walking) & (is_fixed | is_rival)
            deference = 0.0
            if dot(offset, offset) < 1.1 * radii * radii:
                deference = _QUEUEING * is_walking * dot(offset, other.heading + heading) / radii
                if walker.settled != other.settled:
                    deference = other.hindrance if walker.settled else -walker.hindrance
                    deference *= _MAKING_WAY * (not is_rival)
                deference *= minimum(speed, other.speed)
            bound = cones[2 * SLOTS + slot]
            count = _keep_apart(walker, other, bound, deference, dt, planes, slot, count)
            if dot(offset, offset) < 0.5 * radii * radii:  # they were put on top of each other
                aside += planes[slot].normal * radii
            touching = radii + radius * (1.5 if walker.settled else 0.3)
            if (may_settle | walker.settled) and length(offset) < touching:
                beyond = length(other.position - walker.end)
                is_beside_rival |= is_rival
                is_crowded_out |= may_settle & (
                    (is_fixed & (beyond < radii))
                    | (is_rival & (beyond < left) & (other.arrived | walker.arrived))
                )
                across = -dot(offset, other.heading * 1j)  # from the other's line
                is_in_the_way = (dot(offset, other.heading) < 0) & (abs(across) < radii)
                if walker.settled & is_walking & is_in_the_way & (not is_rival):
                    aside += other.heading * complex(0, math.copysign(radii, across) - across)

        wanted = speed if distance > speed * dt else distance / dt
        is_resting = walker.settled & (is_beside_rival | is_crowded_out | (aside != 0))
        wanted *= not (is_resting | (walker.mode == IDLE) | (distance < 1e-9 * radius))
        turn = _VEER * walker.hindrance * (is_opposed & (left > 2 * radius) & (not walker.settled))
        if (waited > 1) & (count > 0):
            turn += clamp(waited - 1, 0.0, 1.0) * math.sin(2 * waited + 2.4 * walker.id)
        preferred = scaled(heading, wanted)
        if turn:
            preferred *= complex(math.cos(turn), math.sin(turn))
        if aside != 0:
            preferred = aside * (0.7 * speed / (length(aside) + radius))
        count = _keep_off_walls(walker, preferred, walls, frame, dt, planes, count)
        velocity = _solve(planes, count, preferred, speed)

        after, pace = walkers[rows[i]], length(velocity)
        after.position, after.velocity = here + velocity * dt, velocity
        if pace > 0.05 * speed:
            after.facing = velocity * (1 / pace)
        hindrance = clamp(1 - dot(velocity, heading) / wanted, 0.0, 1.0) if wanted else 0.0
        after.hindrance = walker.hindrance + (hindrance - walker.hindrance) * dt / (dt + 0.3)
        progress = walker.progress + distance - length(walker.target - after.position)
        after.progress = clamp(progress, -2 * radius, radius)
        after.waited = waited + dt * wanted / (speed + 1e-100)
        if (
            (progress > radius / 2) | (progress > speed / 4) | (wanted == 0)
        ) and not is_crowded_out:
            after.progress = after.waited = 0.0

        left = length(walker.end - after.position)
        tolerance = 1.5 if is_beside_rival else 1.0 if walker.settled & (count > 0) else 1e-3
        is_there = has_end & ((left < tolerance * radius) | is_crowded_out)
        is_only_displaced = walker.settled & (left < 6 * radius) & (waited < 2)
        after.settled = is_there | is_only_displaced | (walker.mode == IDLE)
        after.arrived = (is_there & (not walker.cut_off)) | (walker.mode == IDLE)
        after.stuck = (not after.arrived) & (is_there | (after.waited > _STUCK_SECONDS))


@traced
def _cones(
    motions: Array, neighbours: Array, i: int, first: int, hindrance: float, dt: float, cones: Array
) -> tuple[Any, ...]:
    """Rows of normals' x and y and of bounds, for a vector of neighbours who do not overlap it.

    It gives their number, a bit for each who is close or is not walking, and one for each who is
    walking against it.
    """
    numbers = neighbours[lanes(SLOTS * i + first)]
    own, other = motions[i], motions[numbers]
    x, y, vx, vy = other.x - own.x, other.y - own.y, own.vx - other.vx, own.vy - other.vy
    is_settled, has_settled = own.radius < 0, other.radius < 0
    radii, square = abs(own.radius) + abs(other.radius), x * x + y * y
    haste = where(is_settled & has_settled, 4.0, 1.0) * maximum(own.speed, other.speed)
    per_horizon = minimum(haste / (_HORIZON * radii * (1 - 0.8 * hindrance)), 1 / dt)

    # `change` is the least change of relative velocity, along the normal, that avoids a collision.
    bx, by = vx - x * per_horizon, vy - y * per_horizon  # from the centre of the cone's round tip
    size = sqrt(bx * bx + by * by)
    side = sqrt(square - radii * radii)
    side = where(by * x < bx * y, -side, side)
    is_at_tip = bx * x + by * y < -radii * size
    nx, ny, norm = where(
        is_at_tip, (bx, by, size), (-x * radii - y * side, x * side - y * radii, square)
    )
    inverse = 1 / norm
    nx, ny = nx * inverse, ny * inverse
    change = where(is_at_tip, radii * per_horizon - size, -(vx * nx + vy * ny))
    along, is_mixed = own.vx * nx + own.vy * ny, is_settled ^ has_settled
    # Going round is up to the one who is walking.
    change = where(is_mixed & is_settled, minimum(change, -along), change)
    bound = along + where(is_mixed | (other.speed == 0), 1.0, 0.5) * change
    for row, values in enumerate((nx, ny, bound)):
        cones[lanes(SLOTS * row + first)] = values

    is_used, is_still = numbers != i, has_settled | (other.speed == 0)
    close = maximum(1.05 * radii, _CLOSEST * radii + 2 * own.speed * dt)
    is_against = (x * own.hx + y * own.hy > 0) & (other.hx * own.hx + other.hy * own.hy < 0)
    return (
        count_bits(bits(is_used)),
        bits(is_used & (is_still | (square < close * close))),
        bits(is_used & is_against & ~is_still),
    )


@inlined
def _keep_apart(
    walker: Any,
    other: Any,
    bound: float,
    deference: float,
    dt: float,
    planes: Array,
    slot: int,
    count: int,
) -> int:
    """Amend a neighbour's half-plane, add a hard one if it is close, and give their new count."""
    offset, closing = other.position - walker.position, walker.velocity - other.velocity
    distance, radii, speed = length(offset), walker.radius + other.radius, walker.speed
    per_distance = 1 / distance
    away = scaled(offset, -per_distance)
    if distance <= 1e-9 * radii:  # as if they stood on a tiny circle, at angles set by their ids
        own, its = 2.4 * walker.id, 2.4 * other.id
        away = complex(math.cos(own) - math.cos(its), math.sin(own) - math.sin(its))
        away *= 1 / (length(away) + 1e-100)
    share = 0.5 if other.speed else 1.0
    fastest = (distance - _CLOSEST * radii) * share
    if fastest < speed * dt:
        plane = planes[count]
        plane.normal, plane.bound, plane.give = away, -fastest / dt * (fastest > 0), 0.0
        count += 1
    plane = planes[slot]
    if distance <= radii * (1 + 1e-12):  # there is no cone, so they part within the step
        change = (radii - distance) / dt - dot(closing, away)
        plane.normal, bound = away, dot(walker.velocity, away) + share * change
    plane.bound = minimum(bound + deference, 0.9 * speed)
    return count


@routine
def _keep_off_walls(
    walker: Any,
    preferred: complex,
    walls: Array,
    frame: Frame,
    dt: float,
    planes: Array,
    count: int,
) -> int:
    """Add half-planes for each side and outer corner of a wall that this step could reach."""
    left, top, dx, dy, _, _ = frame
    x, y, radius = walker.position.real - left, walker.position.imag - top, walker.radius
    reach = radius + walker.speed * dt
    own_col, own_row = int(x / dx), int(y / dy)
    for row in range(int((y - reach) / dy), int((y + reach) / dy) + 1):
        for col in range(int((x - reach) / dx), int((x + reach) / dx) + 1):
            if not (0 <= row < walls.shape[0] and 0 <= col < walls.shape[1]):
                continue
            if walls[row, col] < math.inf:
                continue
            sign_x, sign_y = (col < own_col) - (col > own_col), (row < own_row) - (row > own_row)
            if sign_x and walls[row, col + sign_x] == math.inf:
                continue
            if (sign_y and walls[row + sign_y, col] == math.inf) or not (sign_x or sign_y):
                continue
            gap_x = (x - (col + (sign_x > 0)) * dx) * sign_x
            gap_y = (y - (row + (sign_y > 0)) * dy) * sign_y
            distance = math.hypot(gap_x, gap_y)
            normal = complex(sign_x * (gap_x + 1e-100), sign_y * (gap_y + 1e-100))
            normal *= 1 / length(normal)
            # A body that is level with a side slides along it, where the tangent would slow it.
            if dot(preferred, normal) * dt < radius - distance:
                if gap_x > 0.999 * radius and preferred.real * sign_x * dt > 0.998 * radius - gap_x:
                    normal, distance = complex(sign_x, 0), gap_x
                elif (
                    gap_y > 0.999 * radius and preferred.imag * sign_y * dt > 0.998 * radius - gap_y
                ):
                    normal, distance = complex(0, sign_y), gap_y
            bound = (radius - distance) / dt
            plane = planes[count]
            plane.normal, plane.bound, plane.give = normal, bound if bound < 0 else 0.0, 0.0
            count += 1
            if distance < 0.998 * radius:  # it was put there
                plane = planes[count]
                plane.normal, plane.give = normal, 1.0
                plane.bound = bound if bound < walker.speed / 2 else walker.speed / 2
                count += 1
    return count


@routine
def _solve(planes: Array, count: int, preferred: complex, speed: float) -> complex:
    """The allowed velocity nearest to `preferred`, by incremental linear programming."""
    slack, tolerance = 0.0, 1e-9 * speed
    while slack < 4 * speed:
        velocity, is_feasible = preferred, True
        for i in range(count):
            normal, bound = planes[i].normal, planes[i].bound - slack * planes[i].give
            if dot(normal, velocity) >= bound - tolerance:
                continue
            # The answer is on this half-plane's edge: normal × (bound + i t), for some t.
            along = complex(-normal.imag, normal.real)
            high = math.sqrt(abs(speed * speed - bound * bound))
            low = -high
            for j in range(i):
                plane = planes[j]
                rate = dot(plane.normal, along)
                need = (
                    plane.bound - slack * plane.give - bound * dot(plane.normal, normal) - tolerance
                )
                # Between parallel edges the limit is infinite, on the side that says if they meet.
                limit = need / (rate + 1e-100)
                low = maximum(limit if rate >= 0 else low, low)
                high = minimum(high if rate >= 0 else limit, high)
            is_feasible = low <= high
            if not is_feasible:
                break
            t = dot(preferred, along)
            velocity = normal * complex(bound, clamp(t, low, high))
        if is_feasible:
            return velocity
        slack = 2 * slack + 0.03 * speed
    return 0j
