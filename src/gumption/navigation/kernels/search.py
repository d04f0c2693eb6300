"""The search for one path, which is A* or jump point search as its arguments say.

- Jump points: Harabor and Grastien, "Online Graph Pruning for Pathfinding on Grid Maps" (2011),
  with the bit scans of their "Improving Jump Point Search" (2014).
- Landmarks: Goldberg and Harrelson, "Computing the Shortest Path: A* Search Meets Graph Theory"
  (2005).
- The queue: Denardo and Fox's multi-level buckets, "Shortest-Route Methods" (1979). An entry is
  filed under the highest base-64 digit in which its key differs from the last key taken, so no
  range of costs is too wide. A bucket is not sorted: a cell that is reached more cheaply after it
  was expanded is expanded again.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gumption.kernels.jit import inlined, kernel
from gumption.kernels.simd import (
    LANES,
    Complex,
    at,
    highest_bit,
    lanes,
    largest,
    lowest_bit,
    maximum,
    minimum,
    prefetch,
    to_int,
    traced,
    where,
)
from gumption.support.arrays import Array

#: The eight moves in order of angle, so that the odd ones are diagonal.
STEPS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))
#: The direction of a cell at which the search began.
SOURCE = 8
LANDMARKS = 2 * LANES
LEVELS = 10
_IN_USE = 64 * LEVELS  # after the buckets' lists, each level has a bit for each bucket in use
BUCKETS = _IN_USE + LEVELS + 1

Place = tuple[int, int]

DIRECTION = np.dtype(
    [
        ("x", "i8"),
        ("y", "i8"),
        ("offset", "i8"),  # between cells' numbers
        ("length", "f8"),
        # For a straight move, cell (x, y) has the bit bit + x × bit_x + y × bit_y of `stops`.
        ("bit", "i8"),
        ("bit_x", "i8"),
        ("bit_y", "i8"),
    ],
    align=True,
)
NODE = np.dtype(
    [
        ("cost", "f8"),  # infinite until the cell is reached
        ("source", "i4"),  # in a flood, an index into `sources`
        ("steps", "u2"),  # on a path, from its parent,
        ("direction", "u1"),  # which it left this way
        ("expanded", "u1"),
    ],
    align=True,
)
ENTRY = np.dtype([("key", "i8"), ("cell", "i4"), ("next", "i4")], align=True)
#: A cell of a path: its centre, and its cost for each unit of length.
MARK = np.dtype([("point", "c16"), ("cost", "f8")])

TIE = 1e-12  # costs this close differ only by the order in which they were added
_LAST_KEY = 2.0 ** (6 * LEVELS - 1)
_LONGEST_DIAGONAL = 16  # cutting jumps short keeps a short path from scanning a whole plain


@kernel
def search(
    costs: Array,
    moves: Array,
    successors: Array,
    stops: Array,
    directions: Array,
    landmarks: Array,
    nodes: Array,
    reached: Array,
    queue: Array,
    buckets: Array,
    count: int,
    start: int,
    goal: int,
    lowest: float,
    unit: float,
    keys_per_cost: float,
) -> int:
    """Fill `nodes` outwards from `start`, as far as `goal`.

    `reached` lists the cells that were filled: `count` from the last search, which are cleared.
    The result is the new count, or its complement (~) if the queue proved too small.

    It jumps if there are `stops`. The heuristic is the octile distance times `lowest`, raised by
    any `landmarks`, which are rounded down to whole `unit`s. Every path that ties for cheapest is
    explored and the lowest direction wins, so without jumps the heuristic never changes the path.
    """
    for i in range(count):
        forget(nodes, reached, i)
    target = _begin(nodes, reached, queue, buckets, directions, start, goal)
    used, count, unfiled, free, last = 1, 1, 0, -1, 0

    while True:
        while unfiled >= 0:
            unfiled = _file(queue, buckets, unfiled, last)
        level, last, taken = _take(buckets, last)
        if level == LEVELS or last > _cost(nodes, goal) * (1 + 1e-9) * keys_per_cost:
            return count
        if level:
            unfiled, taken = taken, -1

        while taken >= 0:
            free, (cell, taken) = taken, _release(queue, taken, free)
            ways = _expand(moves, successors, nodes, cell)
            if ways and not len(stops):
                ways &= _gains(costs, directions, nodes, cell)
            if not ways:
                continue
            x, y = _place(directions, cell)
            while ways:
                k = lowest_bit(ways)
                ways &= ways - 1
                steps = _jump(moves, stops, directions, k, x, y, target) if len(stops) else 1
                other, cost, is_cheaper = _offer(
                    costs, directions, nodes, cell, k, steps, lowest * (len(stops) > 0)
                )
                if not is_cheaper:
                    continue
                if free < 0:
                    if used == len(queue):
                        return ~count
                    free, used = _spare(queue, used), used + 1
                if not len(stops):
                    _fetch_around(costs, moves, directions, landmarks, nodes, other)
                count = _reach(nodes, reached, count, other, cost)
                rest = _octile(directions, x, y, k, steps, target) * lowest
                if len(landmarks):
                    rest = maximum(_by_landmarks(landmarks, other, goal) * unit, rest)
                key = (cost + rest) * keys_per_cost
                unfiled, free = free, _enter(queue, free, key, other, unfiled)


@traced
def forget(nodes: Array, reached: Array, i: int) -> None:
    nodes[reached[i]].cost = math.inf


@traced
def _cost(nodes: Array, cell: int) -> Any:
    return nodes[cell].cost


@traced
def _place(directions: Array, cell: int) -> tuple[Any, Any]:
    width = directions[2].offset
    y = to_int((cell + 0.5) / width)
    return cell - y * width, y


@traced
def _begin(
    nodes: Array,
    reached: Array,
    queue: Array,
    buckets: Array,
    directions: Array,
    start: int,
    goal: int,
) -> tuple[Any, Any]:
    """Gives the goal's place."""
    for level in range(LEVELS):
        buckets[_IN_USE + level] = 0
    node, entry = nodes[start], queue[0]
    node.cost, node.direction, node.expanded = 0.0, SOURCE, 0
    entry.key, entry.cell, entry.next, reached[0] = 0, start, -1, start
    return _place(directions, goal)


# The queue. Its entries are in linked lists: a bucket's, the unfiled ones and the free ones.


@traced
def _file(queue: Array, buckets: Array, index: int, last: int) -> Any:
    """Put an entry in its bucket, and give the one that followed it."""
    entry = queue[index]
    key, following = maximum(entry.key, last), entry.next
    level = highest_bit(key ^ last | 1) * 43 >> 8  # divided by 6
    digit, in_use = key >> 6 * level & 63, buckets[_IN_USE + level]
    entry.next = where(in_use >> digit & 1 != 0, buckets[64 * level + digit], -1)
    buckets[64 * level + digit], buckets[_IN_USE + level] = index, in_use | 1 << digit
    return following


@traced
def _take(buckets: Array, last: int) -> tuple[Any, ...]:
    """Empty the first bucket. Gives its level or else `LEVELS`, its least key and its list."""
    levels = sum((buckets[_IN_USE + level] != 0) << level for level in range(LEVELS))
    level = lowest_bit(levels | 1 << LEVELS)
    in_use = buckets[_IN_USE + level]
    digit = lowest_bit(in_use) & 63
    buckets[_IN_USE + level] = in_use & in_use - 1
    return level, (last >> 6 * level & -64 | digit) << 6 * level, buckets[64 * level + digit]


@traced
def _release(queue: Array, index: int, free: int) -> tuple[Any, Any]:
    """Put an entry at the head of the free ones. Gives its cell, and the entry that followed it."""
    entry = queue[index]
    cell, following = entry.cell, entry.next
    entry.next = free
    return cell, following


@traced
def _spare(queue: Array, used: int) -> Any:
    queue[used].next = -1
    return used


@traced
def _enter(queue: Array, free: int, key: float, cell: int, unfiled: int) -> Any:
    """Put a free entry at the head of the unfiled ones, and give the next free one."""
    entry = queue[free]
    following = entry.next
    entry.key, entry.cell, entry.next = to_int(minimum(key, _LAST_KEY)), cell, unfiled
    return following


# Cells


@traced
def _expand(moves: Array, successors: Array, nodes: Array, cell: int) -> Any:
    """A bit for each move to try from a cell."""
    node = nodes[cell]
    ways = where(node.expanded == 0, successors[256 * node.direction + moves[cell]], 0)
    node.expanded = 1
    return ways


@traced
def _fetch_around(
    costs: Array, moves: Array, directions: Array, landmarks: Array, nodes: Array, cell: int
) -> None:
    """A wavefront's cells lie far apart in memory, so ask early for what one will need."""
    prefetch(moves, cell)
    for row in (-1, 0, 1):
        middle = cell + row * directions[2].offset
        for side in (middle - 1, middle + 1):
            prefetch(nodes, side)
            prefetch(landmarks, LANDMARKS * side * (landmarks.size > 0))  # a stray one is slow
        prefetch(costs, middle)


@traced
def _gains(costs: Array, directions: Array, nodes: Array, cell: int) -> Any:
    """Most single moves gain nothing. This has a bit for each that may, found without branches."""
    gains, spent, own = 0, nodes[cell].cost, costs[cell]
    for k in range(8):
        way = directions[k]
        cost = spent + way.length * 0.5 * (own + costs[cell + way.offset])
        gains |= (cost <= nodes[cell + way.offset].cost * (1 + 2 * TIE)) << k
    return gains


@traced
def _offer(
    costs: Array, directions: Array, nodes: Array, cell: int, k: int, steps: int, price: float
) -> tuple[Any, ...]:
    """Point the cell that a move leads to back along it, if that is cheaper or wins a tie.

    It gives that cell, its cost this way, and whether that is less. A `price` of 0 is the cells'.
    """
    way, spent = directions[k], nodes[cell].cost
    other = cell + steps * way.offset
    ends = (where(price > 0, 0, end) for end in (cell, other))  # a jump leaves `costs` unread
    price = where(price > 0, price, 0.5 * (costs[next(ends)] + costs[next(ends)]))
    cost, child = spent + steps * way.length * price, nodes[other]
    is_cheaper = (steps > 0) & (cost < child.cost * (1 - TIE))
    wins_tie = (cost <= child.cost * (1 + TIE)) & (k < child.direction) & (spent < child.cost)
    child.direction, child.steps = where(
        is_cheaper | wins_tie, (k, steps), (child.direction, child.steps)
    )
    return other, cost, is_cheaper


@traced
def _reach(nodes: Array, reached: Array, count: int, cell: int, cost: float) -> Any:
    node = nodes[cell]
    reached[count], count = cell, count + (node.cost == math.inf)
    node.cost, node.expanded = cost, 0
    return count


@traced
def _octile(directions: Array, x: int, y: int, k: int, steps: int, target: Place) -> Any:
    """The distance to the target on open ground, after a move."""
    way, (across, diagonal, down) = directions[k], (directions[j].length for j in range(3))
    far_x, far_y = abs(x + steps * way.x - target[0]), abs(y + steps * way.y - target[1])
    return far_x * across + far_y * down - (across + down - diagonal) * minimum(far_x, far_y)


@traced
def _by_landmarks(landmarks: Array, cell: int, goal: int) -> Any:
    gaps = (
        abs(landmarks[lanes(LANDMARKS * cell + k)] - landmarks[lanes(LANDMARKS * goal + k)])
        for k in (0, LANES)
    )
    return largest(maximum(*gaps)) - 1  # for the rounding


# Jumps


@inlined
def _jump(
    moves: Array, stops: Array, directions: Array, k: int, x: int, y: int, goal: Place
) -> int:
    """The number of steps in direction k to the next jump point, or 0 if a wall comes first."""
    if k & 1 == 0:
        return _scan(moves, stops, directions, k, x, y, goal)
    steps = 0
    while True:
        is_open, x, y, is_goal = _go(moves, directions, k, x, y, goal)
        steps += 1
        if not is_open:
            return 0
        if (
            is_goal | (steps == _LONGEST_DIAGONAL)
            or _scan(moves, stops, directions, k - 1, x, y, goal)
            or _scan(moves, stops, directions, k + 1 & 7, x, y, goal)
        ):
            return steps


@traced
def _go(moves: Array, directions: Array, k: int, x: int, y: int, goal: Place) -> tuple[Any, ...]:
    is_open = moves[y * directions[2].offset + x] >> k & 1
    x, y = x + directions[k].x, y + directions[k].y
    return is_open, x, y, (x == goal[0]) & (y == goal[1])


@inlined
def _scan(
    moves: Array, stops: Array, directions: Array, k: int, x: int, y: int, goal: Place
) -> int:
    """A straight jump. `stops` has a bit set at each wall and each cell with a forced neighbour."""
    start = _bit(directions, k, x, y)
    index = start >> 6
    word = at(stops, index) & -2 << (start & 63)
    while word == 0:
        index += 1
        word = at(stops, index)
    return int(_land(moves, directions, k, x, y, goal, index, word))


@traced
def _bit(directions: Array, k: int, x: int, y: int) -> Any:
    way = directions[k]
    return way.bit + x * way.bit_x + y * way.bit_y


@traced
def _land(
    moves: Array, directions: Array, k: int, x: int, y: int, goal: Place, index: int, word: int
) -> Any:
    start = _bit(directions, k, x, y)
    steps, to_goal = (index << 6) + lowest_bit(word) - start, _bit(directions, k, *goal) - start
    is_open = moves[y * directions[2].offset + x + steps * directions[k].offset] != 0
    return where((to_goal > 0) & (to_goal <= steps), to_goal, steps * is_open)


@kernel
def trace_back(
    costs: Array, directions: Array, nodes: Array, goal: int, corner: complex, trail: Array
) -> int:
    """Put every cell of the path to `goal` at the end of `trail`, with each end twice.

    It gives where they start, or −1 if there is too little room. `corner` is cell 0's centre.
    """
    first, cell, k, steps = len(trail) - 1, goal, 0, 0
    _mark(costs, directions, cell, corner, trail, first)
    while first > 1:
        first -= 1
        _mark(costs, directions, cell, corner, trail, first)
        following, k, steps = _step_back(directions, nodes, cell, k, steps)
        if k == SOURCE:
            _mark(costs, directions, cell, corner, trail, first - 1)
            return first - 1
        cell = following
    return -1


@traced
def _mark(costs: Array, directions: Array, cell: int, corner: Any, trail: Array, i: int) -> None:
    x, y = _place(directions, cell)
    mark = trail[i]
    mark.point = Complex(x * directions[0].length, y * directions[2].length) + corner
    mark.cost = costs[cell]


@traced
def _step_back(directions: Array, nodes: Array, cell: int, k: int, steps: int) -> tuple[Any, ...]:
    """Go on with a jump that has `steps` left in direction k, or else begin the cell's own."""
    k, steps = where(steps > 0, (k, steps), (nodes[cell].direction, nodes[cell].steps))
    return cell - directions[k].offset, k, steps - 1
