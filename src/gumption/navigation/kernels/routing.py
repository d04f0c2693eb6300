"""Planning many short paths in one call, since Python would take longer than their searches."""

from __future__ import annotations

from typing import Any

from gumption.kernels.jit import call_at, direct_kernel
from gumption.kernels.simd import at, minimum, traced, where
from gumption.navigation.kernels.jumps import ENTRY_WORK
from gumption.navigation.kernels.lines import Frame, fit, pull_tight
from gumption.navigation.kernels.walker import NONE, length
from gumption.support.arrays import Array

_SHORT = 2048  # entries: a search that takes more is given up, and begun again as a job


@direct_kernel
def plan_short_routes(
    walkers: Array,
    queue: Array,
    cells: Array,
    search: Any,
    body: tuple[Array, Frame, float, float],
    scratch: tuple[Array, Array],
    corners: Array,
    used: int,
    clock: float,
    work: int,
    prices: tuple[int, int],
) -> tuple[int, int, int]:
    """Do as a job would for each walker in turn, up to the first who needs more than one search.

    `cells` has the start and the goal of each, and `prices` are the work of a path and of each of
    its cells. Gives how many are done, how many `corners` are `used`, and what is left of `work`.
    """
    jump, memory, price, landmarks, corner, edition = search
    (costs, frame, epsilon, nudge), (points, totals) = body, scratch
    states, trail = memory[6], memory[10]
    for i in range(len(cells) >> 1):
        start, goal = at(cells, 2 * i), at(cells, 2 * i + 1)
        if work <= 0:
            return i, used, work
        most = minimum(work // ENTRY_WORK, _SHORT)
        call_at(jump, (*memory, goal, start, price, landmarks, 1.0, corner, edition, True, most))
        count, taken, here, wanted = _outcome(states, walkers, queue, i)
        if (count <= 0) | (count > len(points)):
            return i, used, work
        for k in range(count):
            _copy_mark(trail, k, points, totals)
        points[0] = fit(costs, frame, epsilon, here, start)
        points[count - 1] = fit(costs, frame, epsilon, wanted, goal)
        last = pull_tight(costs, frame, points, totals, count) - 1
        first = _mend_ends(points, last, here, wanted, nudge)
        if used + last > len(corners):
            return i, used, work
        for k in range(first, last):
            corners[used + k - first] = points[k]
        used = _set_off(walkers, at(queue, i), points, first, last, used, clock)
        work -= taken * ENTRY_WORK + prices[0] + count * prices[1]
    return len(cells) >> 1, used, work


@traced
def _outcome(states: Array, walkers: Array, queue: Array, i: int) -> tuple[Any, ...]:
    walker = walkers[queue[i]]
    return states[0].outcome, states[0].taken, walker.position, walker.goal


@traced
def _copy_mark(trail: Array, k: int, points: Array, totals: Array) -> None:
    points[k], totals[k] = trail[k].point, trail[k].cost


@traced
def _mend_ends(points: Array, last: int, here: Any, goal: Any, nudge: float) -> Any:
    """Gives the first point to walk to. An end that has moved by under `nudge` goes back."""
    points[last] = where(length(points[last] - goal) < nudge, goal, points[last])
    return where(length(points[0] - here) < nudge, 1, 0)


@traced
def _set_off(
    walkers: Array, row: int, points: Array, first: int, last: int, used: int, clock: float
) -> Any:
    walker, stop = walkers[row], used + last - first
    walker.next, walker.stop, walker.target, walker.end = used, stop, points[first], points[last]
    walker.planned_goal, walker.planned_at = walker.goal, clock
    walker.cut_off, walker.request = False, NONE
    return stop
