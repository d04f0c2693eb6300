"""Jump point search, for a path in eight directions over cells of one cost.

It is from Harabor and Grastien, "Online Graph Pruning for Pathfinding on Grid Maps" (2011), with
the bit scans and the pruning of diagonal jump points of their "Improving Jump Point Search" (2014).

Where a jump point leads depends only on the walls, so it is scanned once and kept until they
change. That is a graph, which grows as searches reach new places. What is kept changes only the
time that a search takes: neither its path nor its count of work.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gumption.kernels.jit import inlined, kernel
from gumption.kernels.simd import at, lowest_bit, maximum, minimum, to_int, traced, where
from gumption.navigation.kernels.moves import SOURCE, TIE, estimate, locate, mark, octile
from gumption.support.arrays import Array

#: A jump point. Where it leads is listed at `edges[lists[k // 2]]`, for each direction k in which
#: it has been entered, and 0 is not yet. One that is entered diagonally is a node of its own.
NODE = np.dtype(
    [("cost", "f8"), ("parent", "i4"), ("x", "u2"), ("y", "u2"), ("lists", "u4", 4)], align=True
)
#: In the queue. An edge is the node that it leads to << 3 | the direction in which it enters.
ENTRY = np.dtype([("cost", "f8"), ("edge", "u4"), ("next", "i4")], align=True)
STATE = np.dtype(
    [(name, "i8") for name in ("nodes", "edges", "entries", "taken", "key", "edition", "outcome")]
    + [("cost", "f8")]
)

#: Outcomes, in place of the length of a trail. A search can go on after the last two.
NO_WAY, PAUSED, FULL = 0, -1, -2
#: The cells of a tile search that take about as long as one entry from the queue.
ENTRY_WORK = 4

# A diagonal ends at every column that is a multiple of this, so that no scan covers a whole plain.
_LONGEST_DIAGONAL = 32
#: The most room that one node's list can take, with its length and reach.
MOST_EDGES = 8 * _LONGEST_DIAGONAL + 8

# The queue is a ring of buckets, which are linked lists, and then a bit for each that is in use.
# A bucket is not sorted, so a node that is reached more cheaply after its turn gets another.
_RING = 4096
BUCKETS = _RING + _RING // 64
_KEYS_A_STEP = 8.0

_FIRST, _LAST = 0, 1  # the nodes of a search's ends, which belong to no cell


@kernel
def jump(
    moves: Array,
    successors: Array,
    stops: Array,
    directions: Array,
    numbers: Array,
    buckets: Array,
    states: Array,
    nodes: Array,
    edges: Array,
    queue: Array,
    trail: Array,
    source: int,
    aim: int,
    price: float,
    landmarks: Array,
    unit: float,
    corner: complex,
    edition: int,
    is_new: bool,
    most: int,
) -> bool:
    """Search from `source` to `aim`, and give whether that is over.

    The state's `outcome` is then the length of the `trail` back from there.
    It pauses once it has taken `most` entries from the queue in all. `numbers` has two places for
    each cell's nodes, and needs no clearing. A new `edition` of the walls discards the graph.
    """
    state = states[0]
    aim_x, aim_y = locate(directions, aim)
    guide = aim_x, aim_y, 1.0, unit / price  # the costs here are lengths
    keys_per_length = _keys_per_length(directions)
    if is_new:
        for i in range(state.entries):
            _forget(nodes, queue, i)
        for i in range(_RING, BUCKETS):
            buckets[i] = 0
        _begin(directions, nodes, queue, buckets, state, source, aim, edition)

    entries, taken, key = state.entries, state.taken, state.key
    while taken < entries:
        if taken >= most or _is_full(nodes, edges, queue, state, entries):
            state.entries, state.taken, state.key = entries, taken, key
            state.outcome = where(taken >= most, PAUSED, FULL)
            return False
        while _in_use(buckets, key) == 0:
            key = (key | 63) + 1
        key += lowest_bit(_in_use(buckets, key))
        best = _cost(nodes, _LAST)
        if key > best * keys_per_length:
            break
        number, way, x, y, spent, first, is_stale = _take(nodes, queue, buckets, key)
        taken += 1
        if is_stale:
            continue
        if first == 0:
            first = _scan(
                moves, successors, stops, directions, numbers, nodes, edges, state, number, way
            )
            if entries == 1:  # no estimate is lower than the source's, so start the ring there
                key = int(estimate(directions, landmarks, guide, x, y) * keys_per_length)

        if maximum(abs(aim_x - x), abs(aim_y - y)) <= at(edges, first + 1):
            cost = spent + octile(directions, aim_x - x, aim_y - y)
            if cost < best and _leads_to(moves, stops, directions, x, y, aim_x, aim_y):
                _reach(nodes, _LAST, number, cost)
                best = cost
        for i in range(first + 2, first + 2 + at(edges, first)):
            edge, other_x, other_y, cost, is_cheaper = _offer(
                directions, nodes, edges, i, x, y, spent
            )
            if is_cheaper:
                whole = cost + estimate(directions, landmarks, guide, other_x, other_y)
                if whole < best * (1 - TIE):
                    _reach(nodes, edge >> 3, number, cost)
                    _enter(queue, buckets, entries, edge, cost, whole * keys_per_length, key)
                    entries += 1

    state.entries, state.taken, state.key = entries, taken, key
    state.cost = _cost(nodes, _LAST) * price
    is_found = state.cost < math.inf
    state.outcome = _trace(directions, nodes, price, corner, trail) if is_found else NO_WAY
    return bool(state.outcome != FULL)


@traced
def _keys_per_length(directions: Array) -> Any:
    """Finer buckets take longer to go through, and coarser ones give nodes more turns."""
    sides = directions[0].length, directions[2].length
    return _KEYS_A_STEP / maximum(minimum(*sides), maximum(*sides) / 16)


@traced
def _forget(nodes: Array, queue: Array, i: int) -> None:
    nodes[queue[i].edge >> 3].cost = math.inf


@traced
def _cost(nodes: Array, number: int) -> Any:
    return nodes[number].cost


@traced
def _begin(
    directions: Array,
    nodes: Array,
    queue: Array,
    buckets: Array,
    state: Any,
    source: int,
    aim: int,
    edition: int,
) -> None:
    is_kept = state.edition == edition
    state.nodes, state.edges = where(is_kept, (state.nodes, state.edges), (2, MOST_EDGES))
    state.edition, state.entries, state.taken, state.key = edition, 1, 0, 0
    for number, cell, cost in ((_FIRST, source, 0.0), (_LAST, aim, math.inf)):
        node = nodes[number]
        node.x, node.y = locate(directions, cell)
        node.cost, node.lists[0] = cost, 0
    entry = queue[0]
    entry.cost, entry.edge, entry.next = 0.0, _FIRST, -1
    buckets[0], buckets[_RING] = 0, 1


@traced
def _is_full(nodes: Array, edges: Array, queue: Array, state: Any, entries: int) -> Any:
    room = minimum(nodes.size - state.nodes, edges.size - state.edges)
    return minimum(room, queue.size - entries) < MOST_EDGES


# The queue


@traced
def _in_use(buckets: Array, key: int) -> Any:
    """A bit for this key's bucket and for those that follow it in the same word."""
    return buckets[_RING + ((key & _RING - 1) >> 6)] >> (key & 63)


@traced
def _take(nodes: Array, queue: Array, buckets: Array, key: int) -> tuple[Any, ...]:
    slot = key & _RING - 1
    entry = queue[buckets[slot]]
    buckets[slot] = entry.next
    buckets[_RING + (slot >> 6)] ^= (entry.next < 0) << (slot & 63)
    number, way = entry.edge >> 3, entry.edge & 7
    node = nodes[number]
    return number, way, node.x, node.y, node.cost, node.lists[way >> 1], entry.cost > node.cost


@traced
def _enter(
    queue: Array, buckets: Array, index: int, edge: int, cost: float, key: float, last: int
) -> None:
    """A key that is beyond the ring has its turn early, which does no harm."""
    slot = minimum(maximum(to_int(key), last), last + _RING - 65) & _RING - 1
    entry, word, bit = queue[index], buckets[_RING + (slot >> 6)], 1 << (slot & 63)
    entry.cost, entry.edge, entry.next = cost, edge, where(word & bit != 0, buckets[slot], -1)
    buckets[slot], buckets[_RING + (slot >> 6)] = index, word | bit


@traced
def _offer(
    directions: Array, nodes: Array, edges: Array, i: int, x: int, y: int, spent: float
) -> tuple[Any, ...]:
    edge = edges[i]
    other = nodes[edge >> 3]
    cost = spent + octile(directions, other.x - x, other.y - y)
    return edge, other.x, other.y, cost, cost < other.cost * (1 - TIE)


@traced
def _reach(nodes: Array, number: int, parent: int, cost: float) -> None:
    node = nodes[number]
    node.cost, node.parent = cost, parent


# Jumps. Each goes diagonally and then straight.


@inlined
def _scan(
    moves: Array,
    successors: Array,
    stops: Array,
    directions: Array,
    numbers: Array,
    nodes: Array,
    edges: Array,
    state: Any,
    number: int,
    way: int,
) -> int:
    """List where a node leads, and give the list's place.

    A list starts with its length, and then the most rows or columns that its jumps looked across.
    The source's list is at 0, where the next search overwrites it.
    """
    first, ways, start_x, start_y = _open_list(
        moves, successors, directions, nodes, state, number, way
    )
    end, reach = first + 2, 0
    while ways:
        k = lowest_bit(ways)
        ways &= ways - 1
        x, y, gone = start_x, start_y, 0
        while True:
            rays, is_last = 1 << k, True
            if k & 1:
                is_open, x, y = _go(moves, directions, k, x, y)
                if not is_open:
                    break
                gone += 1
                is_last = x & _LONGEST_DIAGONAL - 1 == 0
                rays = where(is_last, rays, 1 << k - 1 | 1 << (k + 1 & 7))
            while rays:
                j = lowest_bit(rays)
                rays &= rays - 1
                steps, is_open = 0, True
                if j & 1 == 0:
                    steps, is_open = _ray(moves, stops, directions, j, x, y)
                reach = maximum(reach, gone + steps)
                if is_open:
                    slot, other, is_known = _find(directions, numbers, nodes, state, j, x, y, steps)
                    if not is_known:
                        other = _add(directions, numbers, nodes, state, slot)
                    edges[end], end = other << 3 | j, end + 1
            if is_last:
                break
    _close_list(nodes, edges, state, number, way, first, end, reach)
    return int(first)


@traced
def _open_list(
    moves: Array,
    successors: Array,
    directions: Array,
    nodes: Array,
    state: Any,
    number: int,
    way: int,
) -> tuple[Any, ...]:
    node = nodes[number]
    first, way = where(number == _FIRST, (0, SOURCE), (state.edges, way))
    allowed = moves[node.y * directions[2].offset + node.x]
    return first, successors[256 * way + allowed], node.x, node.y


@traced
def _close_list(
    nodes: Array, edges: Array, state: Any, number: int, way: int, first: int, end: int, reach: int
) -> None:
    edges[first], edges[first + 1] = end - first - 2, reach
    nodes[number].lists[way >> 1], state.edges = first, maximum(state.edges, end)


@traced
def _find(
    directions: Array, numbers: Array, nodes: Array, state: Any, k: int, x: int, y: int, steps: int
) -> tuple[Any, ...]:
    """A jump's end: its place in `numbers`, what that holds, and whether it is still true."""
    x, y = x + steps * directions[k].x, y + steps * directions[k].y
    slot = (k & 1) * (numbers.size >> 1) + y * directions[2].offset + x
    number = numbers[slot]
    node = nodes[number]
    is_known = (number > _LAST) & (number < state.nodes) & (node.x == x) & (node.y == y)
    return slot, number, is_known


@traced
def _add(directions: Array, numbers: Array, nodes: Array, state: Any, slot: int) -> Any:
    number, cells = state.nodes, numbers.size >> 1
    node = nodes[number]
    node.x, node.y = locate(directions, where(slot < cells, slot, slot - cells))
    node.cost = math.inf
    for k in range(4):
        node.lists[k] = 0
    twin = where(slot < cells, slot + cells, slot - cells)  # it may hold this number from before
    numbers[twin] = where(numbers[twin] == number, 0, numbers[twin])
    numbers[slot], state.nodes = number, number + 1
    return number


@traced
def _go(moves: Array, directions: Array, k: int, x: int, y: int) -> tuple[Any, ...]:
    is_open = moves[y * directions[2].offset + x] >> k & 1 != 0
    return is_open, x + directions[k].x, y + directions[k].y


@inlined
def _ray(moves: Array, stops: Array, directions: Array, k: int, x: int, y: int) -> tuple[int, bool]:
    """The steps straight on to a jump point or into a wall, and whether it is a jump point.

    `stops` has a bit set at each wall and each cell with a forced neighbour.
    """
    start = _bit(directions, k, x, y)
    index = start >> 6
    word = at(stops, index) & -2 << (start & 63)
    while word == 0:
        index += 1
        word = at(stops, index)
    steps = (index << 6) + lowest_bit(word) - start
    return steps, _is_open(moves, directions, k, x, y, steps)


@traced
def _bit(directions: Array, k: int, x: int, y: int) -> Any:
    way = directions[k]
    return way.bit + x * way.bit_x + y * way.bit_y


@traced
def _is_open(moves: Array, directions: Array, k: int, x: int, y: int, steps: int) -> Any:
    return moves[y * directions[2].offset + x + steps * directions[k].offset] != 0


@inlined
def _leads_to(
    moves: Array, stops: Array, directions: Array, x: int, y: int, aim_x: int, aim_y: int
) -> bool:
    """Whether one jump goes from a cell to the aim, or over it."""
    diagonal, turn, straight, rest = _legs(aim_x - x, aim_y - y)
    if turn > _LONGEST_DIAGONAL:
        return False
    for _ in range(turn):
        is_open, x, y = _go(moves, directions, diagonal, x, y)
        if not is_open:
            return False
    steps, is_open = _ray(moves, stops, directions, straight, x, y)
    return bool(rest < steps + is_open)


@traced
def _legs(far_x: int, far_y: int) -> tuple[Any, ...]:
    """The direction and the steps of a jump's diagonal, and then of the rest."""
    across, down = abs(far_x), abs(far_y)
    diagonal = where(far_y > 0, where(far_x > 0, 1, 3), where(far_x > 0, 7, 5))
    straight = where(across > down, where(far_x > 0, 0, 4), where(far_y > 0, 2, 6))
    return diagonal, minimum(across, down), straight, abs(across - down)


@inlined
def _trace(directions: Array, nodes: Array, price: float, corner: complex, trail: Array) -> int:
    """Put every cell from the aim back to the source in `trail`, with each end twice."""
    number, count = _LAST, 1
    x, y = _where(nodes, _LAST)
    mark(trail, 0, directions, corner, x, y, price)
    while number != _FIRST:
        number = _parent(nodes, number)
        from_x, from_y = _where(nodes, number)
        diagonal, turn, straight, rest = _legs(x - from_x, y - from_y)
        if count + turn + rest + 2 > len(trail):
            return FULL
        for step in range(rest + turn):
            mark(trail, count, directions, corner, x, y, price)
            x, y = _back(directions, where(step < rest, straight, diagonal), x, y)
            count += 1
    for last in range(count, count + 2):
        mark(trail, last, directions, corner, x, y, price)
    return count + 2


@traced
def _where(nodes: Array, number: int) -> tuple[Any, Any]:
    return nodes[number].x, nodes[number].y


@traced
def _parent(nodes: Array, number: int) -> Any:
    return nodes[number].parent


@traced
def _back(directions: Array, k: int, x: int, y: int) -> tuple[Any, Any]:
    return x - directions[k].x, y - directions[k].y
