"""Choosing each walker's target, from its path or its flow field."""

from __future__ import annotations

import math

from gumption.kernels.jit import kernel
from gumption.kernels.simd import maximum, minimum
from gumption.navigation.kernels.lines import SAME_COST, Frame, line_cost
from gumption.navigation.kernels.moves import SOURCE
from gumption.navigation.kernels.walker import NONE, NOW, SOON, length, scaled
from gumption.support.arrays import Array

_LOOK_EVERY = 8  # steps; walkers take turns, since a long line is dear
_LOOK_AHEAD = 8  # cells
_DRIFT = 0.1  # a goal may move this share of its distance before the path is planned again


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
    steps: int,
    dt: float,
) -> bool:
    """Gives whether any walker may need a new path.

    `slim` is for a body that may brush a wall, and `point` for the line of sight in `walls`.
    """
    is_wanted = False
    for row in rows:
        walker = walkers[row]
        here, goal, planned = walker.position, walker.goal, walker.planned_goal
        if length(goal - planned) > _DRIFT * length(planned - here):
            walker.request = NOW
        is_wanted |= walker.stuck | (walker.request != NONE)
        if walker.request == NOW:
            if line_cost(costs, frame, here, goal) <= lowest * length(goal - here) * SAME_COST:
                walker.end = walker.planned_goal = walker.target = goal
                walker.next, walker.request, walker.cut_off = walker.stop, NONE, False
            continue
        target = walker.target
        distance, stride = length(target - here), walker.speed * dt
        is_due = (steps + walker.id) % _LOOK_EVERY == 0
        if walker.next < walker.stop and (is_due or distance < stride + walker.radius):
            following = corners[walker.next + 1] if walker.next + 1 < walker.stop else walker.end
            direct = line_cost(costs, slim, here, following)
            if distance < stride / 2 or (
                direct < math.inf
                and direct
                <= line_cost(costs, slim, here, target) + line_cost(costs, slim, target, following)
            ):
                walker.next += 1
                walker.target = following
                continue
        if is_due and distance > 0 and walker.request == NONE:
            share = (walker.radius * 2 + stride * _LOOK_EVERY) / distance
            ahead = here + scaled(target - here, share) if share < 1 else target
            if line_cost(walls, point, here, ahead) == math.inf:  # it was pushed behind a wall
                walker.request, is_wanted = SOON, True
    return is_wanted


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
        if not (is_near or walker.request != NONE or (steps + walker.id) % _LOOK_EVERY == 0):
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
