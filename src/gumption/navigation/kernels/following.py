"""Choosing each walker's target, from its path or its flow field."""

from __future__ import annotations

import math
from typing import Any

from gumption.kernels.jit import inlined, kernel
from gumption.kernels.simd import maximum, minimum, to_int, traced, where
from gumption.navigation.kernels.lines import SAME_COST, Frame, line_cost
from gumption.navigation.kernels.moves import SOURCE
from gumption.navigation.kernels.walker import NONE, NOW, PLANNING, SOON, WAITING, length, scaled
from gumption.support.arrays import Array

_LOOK_EVERY = 8  # steps; walkers take turns, since a long line is dear
_LOOK_AHEAD = 8  # cells
# As shares of its distance, how far a goal moves before its path is planned again, or dropped.
_DRIFT, _ELSEWHERE = 0.1, 0.5
_RETRY = 15.0  # the radii that a stuck walker would have walked, before it plans again
_DEARER = 4.0  # with no path, it keeps off ground that costs this many times its own and its end's


@kernel
def follow_routes(
    walkers: Array,
    rows: Array,
    corners: Array,
    costs: Array,
    frame: Frame,
    slim: Frame,
    walls: Array,
    point: Frame,
    lowest: float,
    diagonals: bool,
    steps: int,
    clock: float,
    dt: float,
    cells: float,
) -> tuple[bool, float]:
    """Gives whether any walker wants a search, and what is left of the `cells` for straight lines.

    `slim` is for a body that may brush a wall, and `point` for the line of sight in `walls`.
    """
    is_wanted, (height, width) = False, walls.shape
    for row in rows:
        walker = walkers[row]
        here, goal, stride = walker.position, walker.goal, walker.speed * dt
        is_due = (steps + walker.id) % _LOOK_EVERY == 0
        is_on_last_leg = (walker.next == walker.stop) & (walker.request == NONE)
        if is_on_last_leg & (goal == walker.planned_goal) & (not is_due):
            continue
        drift, far = length(goal - walker.planned_goal), length(walker.planned_goal - here)
        if drift > _ELSEWHERE * far:
            walker.next, walker.request = walker.stop, NOW
        elif drift > _DRIFT * far and walker.request != PLANNING:
            walker.request = NOW
        elif walker.stuck and walker.request == NONE:
            is_time = (clock - walker.planned_at) * walker.speed > _RETRY * walker.radius
            if is_time and line_cost(costs, slim, here, walker.target) == math.inf:
                walker.request = SOON
            elif is_time:  # only other walkers are in its way, and paths ignore those
                walker.planned_at = clock

        if walker.request == NOW:
            walker.planned_goal = goal
            if cells > 0:
                way, walker.request = goal - here, WAITING
                cells -= minimum(
                    abs(way.real) / frame[2] + abs(way.imag) / frame[3], height + width
                )
                is_allowed = diagonals or way.real == 0 or way.imag == 0
                if (
                    is_allowed
                    and line_cost(costs, frame, here, goal) <= lowest * length(way) * SAME_COST
                ):
                    walker.next, walker.request = walker.stop, NONE
            if walker.next == walker.stop:
                walker.end, walker.cut_off = goal, False
        target = corners[walker.next] if walker.next < walker.stop else walker.end

        distance = length(target - here)
        if walker.next < walker.stop and (is_due or distance < stride + walker.radius):
            following = corners[walker.next + 1] if walker.next + 1 < walker.stop else walker.end
            # In four directions it turns on the corner itself, unless it is jostled there.
            may_cut = diagonals or (walker.hindrance > 0.1 and distance < 4 * walker.radius)
            direct = line_cost(costs, slim, here, following) if may_cut else math.inf
            if distance < (stride / 2 if diagonals else 1e-6 * walker.radius) or (
                direct < math.inf
                and (
                    not diagonals
                    or direct
                    <= line_cost(costs, slim, here, target)
                    + line_cost(costs, slim, target, following)
                )
            ):
                walker.next += 1
                target, distance, is_due = following, length(following - here), False

        has_path = walker.request <= SOON
        is_guessing = not has_path and walker.next == walker.stop
        if is_guessing and not diagonals and abs(target.real - here.real) > 1e-6 * walker.radius:
            target = complex(target.real, here.imag)
            distance = length(target - here)
        if distance > 0 and (is_due or not has_path):
            stretch = minimum(
                2 * walker.radius + stride * (_LOOK_EVERY if has_path else 2), distance
            )
            cost = line_cost(walls, point, here, here + scaled(target - here, stretch / distance))
            if has_path and cost == math.inf:  # it was pushed behind a wall
                walker.request = WAITING
            usual = maximum(
                _price(walls, width, point, here), _price(walls, width, point, walker.end)
            )
            if not has_path and (
                cost == math.inf or (is_guessing and cost > _DEARER * usual * stretch)
            ):
                target = here
        walker.target = target
        is_wanted |= (walker.request != NONE) & (walker.request != NOW)
    return is_wanted, cells


@traced
def _price(walls: Array, width: int, point: Frame, place: Any) -> Any:
    """What a point's cell costs, or 0 if it is blocked."""
    left, top, dx, dy, _, _ = point
    price = walls[to_int((place.imag - top) / dy) * width + to_int((place.real - left) / dx)]
    return where(price < math.inf, price, 0.0)


@kernel
def foothold(
    costs: Array, frame: Frame, walls: Array, point: Frame, here: complex, reach: int
) -> tuple[int, int]:
    """The row and column of the nearest open cell in sight, up to `reach` cells off, or −1s.

    A walker can stand outside its graph's cells: it is round, and may plan for a larger body.
    """
    left, top, dx, dy, _, _ = frame
    x, y = int((here.real - left) / dx), int((here.imag - top) / dy)
    height, width = costs.shape
    if 0 <= y < height and 0 <= x < width and costs[y, x] < math.inf:
        return y, x
    found, nearest = (-1, -1), math.inf
    for row in range(maximum(y - reach, 0), minimum(y + reach + 1, height)):
        for col in range(maximum(x - reach, 0), minimum(x + reach + 1, width)):
            centre = complex(left + (col + 0.5) * dx, top + (row + 0.5) * dy)
            is_nearer = costs[row, col] < math.inf and length(centre - here) < nearest
            if is_nearer and line_cost(walls, point, here, centre) < math.inf:
                found, nearest = (row, col), length(centre - here)
    return found


@kernel
def follow_field(
    walkers: Array,
    rows: Array,
    nodes: Array,
    top: int,
    left: int,
    ends: Array,
    directions: Array,
    costs: Array,
    slim: Frame,
    walls: Array,
    point: Frame,
    reach: int,
    diagonals: bool,
    steps: int,
    dt: float,
) -> None:
    """Aim at the furthest of the next few cells that a straight line reaches as cheaply."""
    dx, dy = slim[2], slim[3]
    first = complex(slim[0] + (left + 0.5) * dx, slim[1] + (top + 0.5) * dy)  # node [0, 0]'s centre
    for row in rows:
        walker = walkers[row]
        here = walker.position
        is_near = length(walker.target - here) < 2 * walker.speed * dt
        is_due = is_near or not diagonals or (steps + walker.id) % _LOOK_EVERY == 0
        if not (is_due or walker.request != NONE):
            continue
        y, x = foothold(costs, slim, walls, point, here, reach)
        x, y, walker.request = x - left, y - top, NONE
        is_inside = 0 <= y < nodes.shape[0] and 0 <= x < nodes.shape[1]
        walker.cut_off = not is_inside or nodes[y, x].cost == math.inf
        if walker.cut_off:
            walker.target = walker.end = here
            continue
        walker.end = ends[nodes[y, x].source]
        walker.target = first + complex(x * dx, y * dy)
        budget = nodes[y, x].cost + costs[top + y, left + x] * 2 * length(walker.target - here)
        if not diagonals and walker.hindrance < 0.1:
            walker.target = _along_an_axis(
                nodes, directions, x, y, walker.target, here, walker.end, walker.radius
            )
            continue
        for count in range(_LOOK_AHEAD):
            is_there = nodes[y, x].direction == SOURCE
            if not is_there:
                way = directions[nodes[y, x].direction]
                x, y = x - way.x, y - way.y
            is_last = nodes[y, x].direction == SOURCE
            if is_last or count & count + 1 == 0:
                ahead = first + complex(x * dx, y * dy)
                # A corner may hide the end from all but its own cell.
                if is_there or (is_last and line_cost(costs, slim, here, walker.end) < math.inf):
                    ahead = walker.end
                cost = line_cost(costs, slim, here, ahead)
                if (
                    cost < math.inf
                    and (count == 0 or cost <= budget * SAME_COST - nodes[y, x].cost)
                ) or (count == 0 and length(walker.target - here) < walker.radius / 4):
                    walker.target = ahead
                if is_last:
                    break


@inlined
def _along_an_axis(
    nodes: Array,
    directions: Array,
    x: int,
    y: int,
    centre: complex,
    here: complex,
    end: complex,
    radius: float,
) -> complex:
    """In four directions: the next cell's centre, or its own if the walker is not in line."""
    if nodes[y, x].direction == SOURCE:
        is_level = abs(end.real - here.real) < 1e-6 * radius
        return end if is_level else complex(end.real, here.imag)
    way = directions[nodes[y, x].direction]
    off_line = (here - centre).imag if way.x else (here - centre).real
    if abs(off_line) > 1e-6 * radius:
        return complex(here.real, centre.imag) if way.x else complex(centre.real, here.imag)
    return centre - complex(way.x * way.length, way.y * way.length)
