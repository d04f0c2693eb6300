"""Choosing each walker's target, from its path or its flow field."""

from __future__ import annotations

import math
from typing import Any

from gumption.kernels.jit import direct_kernel, inlined, kernel
from gumption.kernels.simd import maximum, minimum, prefetch, to_int, traced, where
from gumption.navigation.kernels.lines import SAME_COST, Frame, line_cost
from gumption.navigation.kernels.moves import SOURCE
from gumption.navigation.kernels.walker import (
    NONE,
    NOW,
    PLANNING,
    SOON,
    WAITING,
    WALKER,
    length,
    scaled,
)
from gumption.support.arrays import Array

_LOOK_EVERY = 8  # steps; walkers take turns, since a long line is dear
_LOOK_AHEAD = 8  # cells
# As shares of its distance, how far a goal moves before its path is planned again, or dropped.
_DRIFT, _ELSEWHERE = 0.1, 0.5
_RETRY = 15.0  # the radii that a stuck walker would have walked, before it plans again
_JOSTLED = 0.1  # hindrance
_IN_LINE = 1e-6  # radii
_DEARER = 4.0  # with no path, it keeps off ground that costs this many times its own and its end's


#: A body's costs; its frame, and a slimmer one for when it may brush a wall; its least cost; and
#: whether it may go diagonally.
Ground = tuple[Array, Frame, Frame, float, bool]
#: The costs and the frame of a point, for lines of sight.
Sight = tuple[Array, Frame]


@direct_kernel
def follow_routes(
    walkers: Array,
    rows: Array,
    corners: Array,
    ground: Ground,
    sight: Sight,
    steps: int,
    clock: float,
    dt: float,
    cells: float,
) -> tuple[bool, float]:
    """Gives whether any walker wants a search, and what is left of the `cells` for lines."""
    is_wanted = False
    for i in range(len(rows)):
        walker = walkers[_fetch(walkers, rows, i)]
        is_due = (steps + walker.id) % _LOOK_EVERY == 0
        is_on_last_leg = (walker.next == walker.stop) & (walker.request == NONE)
        if is_on_last_leg & (walker.goal == walker.planned_goal) & (not is_due):
            continue
        _review(walker, ground, clock)
        if walker.request == NOW:
            cells = _try_a_line(walker, ground, cells)
        walker.target = corners[walker.next] if walker.next < walker.stop else walker.end
        if walker.next < walker.stop and _turn_corner(walker, corners, ground, is_due, dt):
            is_due = False
        if is_due or walker.request > SOON:
            _heed_the_ground(walker, sight, ground[4], dt)
        is_wanted |= (walker.request != NONE) & (walker.request != NOW)
    return is_wanted, cells


@traced
def _fetch(walkers: Array, rows: Array, i: int) -> Any:
    for offset in range(WALKER.itemsize - 1, 0, -64):
        prefetch(walkers, rows[i + 8], offset)
    return rows[i]


@inlined
def _review(walker: Any, ground: Ground, clock: float) -> None:
    """Ask for a new path if the goal has moved, or if a wall holds the walker up."""
    here, planned = walker.position, walker.planned_goal
    drift, far = length(walker.goal - planned), length(planned - here)
    is_overdue = (clock - walker.planned_at) * walker.speed > _RETRY * walker.radius
    if drift > _ELSEWHERE * far:
        walker.next, walker.request = walker.stop, NOW
    elif (drift > _DRIFT * far) & (walker.request != PLANNING):
        walker.request = NOW
    elif walker.stuck & (walker.request == NONE) & is_overdue:
        if line_cost(ground[0], ground[2], here, walker.target) == math.inf:
            walker.request = SOON
        else:  # only other walkers are in its way, and paths ignore those
            walker.planned_at = clock


@inlined
def _try_a_line(walker: Any, ground: Ground, cells: float) -> float:
    """If any `cells` are left, see whether it needs a search. Gives how many are left then."""
    costs, frame, _, lowest, diagonals = ground
    here, goal = walker.position, walker.goal
    walker.planned_goal, way = goal, goal - here
    if cells > 0:
        crossed = abs(way.real) / frame[2] + abs(way.imag) / frame[3]
        cells, walker.request = cells - minimum(crossed, costs.shape[0] + costs.shape[1]), WAITING
        is_allowed = diagonals | (way.real == 0) | (way.imag == 0)
        if is_allowed and line_cost(costs, frame, here, goal) <= lowest * length(way) * SAME_COST:
            walker.next, walker.request = walker.stop, NONE
    if walker.next == walker.stop:
        walker.end, walker.cut_off = goal, False
    return cells


@inlined
def _turn_corner(walker: Any, corners: Array, ground: Ground, is_due: bool, dt: float) -> bool:
    """Aim past the next corner if it is there, or can cut it at no cost. Gives whether it did."""
    costs, _, slim, _, diagonals = ground
    here, corner, stride = walker.position, walker.target, walker.speed * dt
    distance: float = length(corner - here)
    following = corners[walker.next + 1] if walker.next + 1 < walker.stop else walker.end
    if diagonals:
        is_past: bool = distance < stride / 2
        may_cut = is_due | (distance < stride + walker.radius)
    else:  # it turns on the corner itself, unless it is jostled there
        is_past = distance < _IN_LINE * walker.radius
        may_cut = (walker.hindrance > _JOSTLED) & (distance < 4 * walker.radius)
    if may_cut and not is_past:
        direct = line_cost(costs, slim, here, following)
        is_past = direct < math.inf
        if is_past and diagonals:
            to_corner = line_cost(costs, slim, here, corner)
            is_past = direct <= to_corner + line_cost(costs, slim, corner, following)
    if is_past:
        walker.next, walker.target = walker.next + 1, following
    return is_past


@inlined
def _heed_the_ground(walker: Any, sight: Sight, diagonals: bool, dt: float) -> None:
    """With a path, notice a wall that it was pushed behind. With none, halt before bad ground."""
    (walls, point), here, has_path = sight, walker.position, walker.request <= SOON
    is_guessing = (not has_path) & (walker.next == walker.stop)
    is_level = abs(walker.target.real - here.real) < _IN_LINE * walker.radius
    if is_guessing & (not (diagonals | is_level)):
        walker.target = complex(walker.target.real, here.imag)
    way = walker.target - here
    distance = length(way)
    if distance > 0:
        strides = walker.speed * dt * (_LOOK_EVERY if has_path else 2)
        stretch = minimum(2 * walker.radius + strides, distance)
        cost = line_cost(walls, point, here, here + scaled(way, stretch / distance))
        if has_path:
            walker.request = WAITING if cost == math.inf else walker.request
            return
        usual = _dearer_end(walls, walls.shape[1], point, here, walker.end)
        if (cost == math.inf) | (is_guessing & (cost > _DEARER * usual * stretch)):
            walker.target = here


@traced
def _dearer_end(walls: Array, width: int, point: Frame, a: Any, b: Any) -> Any:
    """What the dearer of two points' cells costs. One that is blocked counts as 0."""
    left, top, dx, dy, _, _ = point
    cells = (to_int((p.imag - top) / dy) * width + to_int((p.real - left) / dx) for p in (a, b))
    return maximum(*(where(walls[cell] < math.inf, walls[cell], 0.0) for cell in cells))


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


@direct_kernel
def follow_field(
    walkers: Array,
    rows: Array,
    nodes: Array,
    top: int,
    left: int,
    ends: Array,
    directions: Array,
    ground: Ground,
    sight: Sight,
    reach: int,
    steps: int,
    dt: float,
) -> None:
    """Aim at the furthest of the next few cells that a straight line reaches as cheaply."""
    (costs, _, slim, _, diagonals), (walls, point) = ground, sight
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
        if not diagonals and walker.hindrance < _JOSTLED:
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
        is_level = abs(end.real - here.real) < _IN_LINE * radius
        return end if is_level else complex(end.real, here.imag)
    way = directions[nodes[y, x].direction]
    off_line = (here - centre).imag if way.x else (here - centre).real
    if abs(off_line) > _IN_LINE * radius:
        return complex(here.real, centre.imag) if way.x else complex(centre.real, here.imag)
    return centre - complex(way.x * way.length, way.y * way.length)
