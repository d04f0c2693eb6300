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
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from gumption.terrain.kernels.grid import Array
from gumption.terrain.kernels.jit import inlined, kernel
from gumption.terrain.kernels.simd import prefetch, traced

#: The eight moves in order of angle, so that the odd ones are diagonal.
STEPS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))
#: The direction of a cell at which the search began.
SOURCE = 8
LANDMARKS = 8
LEVELS = 10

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
    slack: float,
    keys_per_cost: float,
) -> int:
    """Fill `nodes` outwards from `start`, as far as `goal`.

    `reached` lists the cells that were filled: `count` from the last search, which are cleared.
    The result is the new count, or its complement (~) if the queue proved too small.

    It jumps if there are `stops`. The heuristic is the octile distance times `lowest`, raised by
    any `landmarks`, which may overestimate by `slack`. Every path that ties for cheapest is
    explored and the lowest direction wins, so without jumps the heuristic never changes the path.
    """
    for i in range(count):
        nodes[reached[i]].cost = math.inf
    for i in range(LEVELS):
        buckets[i, 64] = 0  # a bit for each bucket in use; the first 64 columns are their lists
    node, entry = nodes[start], queue[0]
    node.cost, node.direction, node.expanded = 0.0, SOURCE, 0
    entry.key, entry.cell, entry.next, reached[0] = 0, start, -1, start
    width = directions[2].offset
    goal_y = int((goal + 0.5) / width)
    goal_x = goal - goal_y * width
    across, down = directions[0].length * lowest, directions[2].length * lowest
    saving = across + down - directions[1].length * lowest  # by each diagonal move
    used, count, unfiled, free, last = 1, 1, 0, -1, 0

    while True:
        while unfiled >= 0:
            entry = queue[unfiled]
            key = entry.key if entry.key > last else last
            level = (63 - leading_zeros(key ^ last | 1)) // 6
            digit = key >> 6 * level & 63
            following = entry.next
            entry.next = buckets[level, digit] if buckets[level, 64] >> digit & 1 else -1
            buckets[level, digit] = unfiled
            buckets[level, 64] |= 1 << digit
            unfiled = following
        level = 0
        while buckets[level, 64] == 0:
            level += 1
            if level == LEVELS:
                return count
        digit = trailing_zeros(buckets[level, 64])
        buckets[level, 64] ^= 1 << digit
        last = (last >> 6 * level & -64 | digit) << 6 * level
        if last > (nodes[goal].cost * (1 + 1e-9) + slack) * keys_per_cost:
            return count
        taken = buckets[level, digit]
        if level:
            unfiled, taken = taken, -1

        while taken >= 0:
            entry = queue[taken]
            cell, following = entry.cell, entry.next
            entry.next, free, taken = free, taken, following
            if following >= 0:  # a wavefront's cells lie far apart in memory
                upcoming = queue[following].cell
                _prefetch(moves, upcoming)
                for i in range(-1, 2):
                    _prefetch(nodes, upcoming + i * width)
                    _prefetch(costs, upcoming + i * width)
            node = nodes[cell]
            ways = 0 if node.expanded else successors[node.direction, moves[cell]] + 0
            node.expanded = 1
            if ways and not len(stops):  # most moves gain nothing; sift them out without branches
                gains = 0
                for k in range(8):
                    other = cell + directions[k].offset
                    cost = node.cost + directions[k].length * 0.5 * (costs[cell] + costs[other])
                    gains |= (cost <= nodes[other].cost * (1 + 2 * TIE)) << k
                ways &= gains
            y = int((cell + 0.5) / width)
            x = cell - y * width
            while ways:
                k = trailing_zeros(ways)
                ways &= ways - 1
                way = directions[k]
                steps = (
                    _jump(moves, stops, directions, k, x, y, goal_x, goal_y) if len(stops) else 1
                )
                other = cell + steps * way.offset
                price = lowest if len(stops) else 0.5 * (costs[cell] + costs[other])
                cost = node.cost + steps * way.length * price
                child = nodes[other]
                if steps == 0 or cost > child.cost * (1 + TIE):
                    continue
                if cost >= child.cost * (1 - TIE):
                    if k < child.direction and node.cost < child.cost:
                        child.direction, child.steps = k, steps
                    continue
                if free < 0:
                    if used == len(queue):
                        return ~count
                    free, queue[used].next = used, -1
                    used += 1
                if child.cost == math.inf:
                    reached[count] = other
                    count += 1
                child.cost, child.expanded = cost, 0
                child.direction, child.steps = k, steps

                far_x, far_y = abs(x + steps * way.x - goal_x), abs(y + steps * way.y - goal_y)
                rest = far_x * across + far_y * down - saving * (far_x if far_x < far_y else far_y)
                if len(landmarks):
                    for i in range(LANDMARKS):
                        bound = abs(landmarks[other, i] - landmarks[goal, i])
                        rest = bound if bound > rest else rest
                scaled = (cost + rest) * keys_per_cost
                entry = queue[free]
                entry.key, entry.cell = int(scaled if scaled < _LAST_KEY else _LAST_KEY), other
                entry.next, unfiled, free = unfiled, free, entry.next


@traced
def _prefetch(array: Array, index: Any) -> None:
    prefetch(array, index)


@inlined
def _jump(
    moves: Array, stops: Array, directions: Array, k: int, x: int, y: int, goal_x: int, goal_y: int
) -> int:
    """The number of steps in direction k to the next jump point, or 0 if a wall comes first."""
    if k & 1 == 0:
        return _scan(moves, stops, directions, k, x, y, goal_x, goal_y)
    way, width = directions[k], directions[2].offset
    steps = 0
    while moves[y * width + x] >> k & 1:
        x, y, steps = x + way.x, y + way.y, steps + 1
        if (
            steps == _LONGEST_DIAGONAL
            or (x == goal_x and y == goal_y)
            or _scan(moves, stops, directions, k - 1, x, y, goal_x, goal_y)
            or _scan(moves, stops, directions, k + 1 & 7, x, y, goal_x, goal_y)
        ):
            return steps
    return 0


@inlined
def _scan(
    moves: Array, stops: Array, directions: Array, k: int, x: int, y: int, goal_x: int, goal_y: int
) -> int:
    """A straight jump. `stops` has a bit set at each wall and each cell with a forced neighbour."""
    way = directions[k]
    start = way.bit + x * way.bit_x + y * way.bit_y
    index = start >> 6
    word = stops[index] & -2 << (start & 63)
    while word == 0:
        index += 1
        word = stops[index]
    steps: int = (index << 6) + trailing_zeros(word) - start
    to_goal: int = way.bit + goal_x * way.bit_x + goal_y * way.bit_y - start
    if 0 < to_goal <= steps:
        return to_goal
    return steps if moves[y * directions[2].offset + x + steps * way.offset] else 0


@kernel
def trace_back(nodes: Array, directions: Array, goal: int, cells: Array) -> int:
    """Put every cell of the path to `goal` at the end of `cells`, and give where they start."""
    first = len(cells) - 1
    cells[first] = goal
    node = nodes[goal]
    while node.direction != SOURCE and node.steps <= first:
        for _ in range(node.steps):
            first -= 1
            cells[first] = cells[first + 1] - directions[node.direction].offset
        node = nodes[cells[first]]
    return first
