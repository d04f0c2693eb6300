"""The cost of cells from the nearest source, for fields, spots, and paths where costs vary.

This is Dijkstra's search over tiles of 8 × 8 cells, or A* if it has an aim. Within a tile, all
moves are relaxed a row at a time in vectors until nothing changes, and a tile is queued again if a
neighbour can make one of its cells cheaper. That is more arithmetic than a queue of cells needs,
but it has few branches and stays in the cache.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gumption.kernels.jit import inlined, kernel, routine, stack
from gumption.kernels.simd import (
    at,
    bits,
    lanes,
    lowest_bit,
    maximum,
    minimum,
    prefetch,
    to_int,
    traced,
    where,
)
from gumption.navigation.kernels.moves import SOURCE, STEPS, TIE, estimate, locate, mark
from gumption.support.arrays import Array

NODE = np.dtype(
    [
        ("cost", "f8"),  # infinite until the cell is reached
        ("source", "i4"),  # an index into `sources`
        ("direction", "u1"),  # in which it is entered
        ("knows_source", "u1"),
    ],
    align=True,
)
#: The lengths of the tiles' two lists, and how many turns tiles have had.
STATE = np.dtype([(name, "i8") for name in ("waiting", "seen", "turns")])
#: What `flood` gives if it has had its turns, and can go on.
PAUSED = -1
#: Row i describes tile i, and also holds item i of two lists. Tiles are numbered from 1, because
#: the heap's places are.
TILE = np.dtype(
    [
        ("key", "f8"),  # the least cost, with the estimate, at which it is entered with a gain
        ("place", "i4"),  # in the heap; −1 if it has left, and 0 if it has never been there
        ("heap", "i4"),  # a binary heap with room for every tile, so it cannot overflow
        ("seen", "i4"),  # the tiles that have been in the heap
    ],
    align=True,
)

# A tile's costs are copied, with a ring of their neighbours, to where each row is one cache line.
_FIRST, _PITCH, _COPY = 24, 16, 176
_AROUND = tuple(y * _PITCH + x for x, y in STEPS)
_NEXT_FLOAT = 1 + 2.0**-52
_EAGER = 1 + 1e-10  # of tiles that tie, as all do on a plain, the one nearest the aim goes first


@kernel
def flood(
    costs: Array,
    directions: Array,
    landmarks: Array,
    nodes: Array,
    reached: Array,
    tiles: Array,
    states: Array,
    sources: Array,
    limit: float,
    aim: int,
    lowest: float,
    unit: float,
    until: int,
    most: int,
) -> int:
    """Fill `nodes` outwards from distinct `sources`, as far as the cost `limit`.

    It heads for the cell `aim`, unless `lowest` and `unit` are 0, and stops when the cost of the
    cell `until` is known. It pauses once tiles have had `most` turns in all. With `turns` above
    0 it goes on from where it was, and the outcome is the same wherever it has stopped on the way.

    If `until` is −1 it fills all that it can, finds directions, lists the cells in `reached` and
    gives their count. Of moves that tie for cheapest, the lowest direction wins.
    """
    spent, prices = stack(_COPY, np.float64), stack(512, np.float64)
    entries, ways = stack(8, np.float64), stack(8, np.int32)
    state, width = states[0], directions[2].offset
    waiting, seen, turns, across = state.waiting, state.seen, state.turns, width >> 3
    aim_x, aim_y = locate(directions, aim)
    guide = aim_x, aim_y, lowest * _EAGER, unit
    if turns == 0:
        for i in range(seen):
            corner = _forget(tiles, i, across)
            for row in range(8):
                _clear(nodes, corner + row * width)
        waiting = seen = 0
        for i in range(len(sources)):
            tile = _plant(directions, nodes, sources, i)
            waiting, seen = _queue(tiles, tile, 0.0, waiting, seen)
    until_x, until_y = locate(directions, maximum(until, 0))
    rest = estimate(directions, landmarks, guide, until_x, until_y)

    # When every cost is known, each tile is loaded once more, to find its cells' directions.
    count = finished = 0
    while finished < seen:
        is_finishing = waiting == 0
        if until >= 0 and (is_finishing or _cost(nodes, until) + rest <= _key(tiles, 1)):
            break
        if is_finishing:
            tile, upcoming = tiles[finished].seen, tiles[finished + 1].seen
            finished += 1
        elif turns >= most:
            count = PAUSED
            break
        else:
            tile, waiting, turns = tiles[1].heap, _pop(tiles, waiting), turns + 1
            upcoming = tiles[1].heap
        corner, ahead = _corner(tile, across), _corner(upcoming, across)
        for row in range(-1, 9):
            _load(nodes, corner + row * width, spent, row)
            _prefetch(costs, nodes, ahead + row * width)
        for row in range(8):
            _price(costs, directions, corner + row * width, prices, row)
        if is_finishing:
            for row in range(8):
                _choose(spent, prices, row, ways)
                for col in range(8):
                    count = _finish(nodes, corner + row * width + col, ways[col], reached, count)
            continue

        changes = 1
        while changes:
            changes = 0
            for i in range(8):  # even rows and then odd ones, so that none waits for the last
                changes |= _relax(spent, prices, 2 * i + (i >> 2) & 7, limit)
        for k in range(8):
            entries[k] = math.inf
        left, top = locate(directions, corner)
        for row in range(8):
            _store(spent, row, nodes, corner + row * width)
            exits = _exits(spent, prices, row)
            while exits:
                k, x, y, cost = _leave(spent, prices, row, lowest_bit(exits), directions)
                exits &= exits - 1
                if cost <= limit:
                    if lowest > 0:
                        cost += estimate(directions, landmarks, guide, left + x, top + y)
                    _lower(entries, k, cost)
        for k in range(8):
            if entries[k] < math.inf:
                other = tile + directions[k].y * across + directions[k].x
                waiting, seen = _queue(tiles, other, entries[k], waiting, seen)
    state.waiting, state.seen, state.turns = waiting, seen, turns
    return count


@traced
def _forget(tiles: Array, i: int, across: int) -> Any:
    """Gives the first cell of a tile that the last search saw."""
    tile = tiles[i].seen
    tiles[tile].place = 0
    return _corner(tile, across)


@traced
def _clear(nodes: Array, cell: int) -> None:
    for col in range(8):
        nodes[cell + col].cost = math.inf


@traced
def _plant(directions: Array, nodes: Array, sources: Array, i: int) -> Any:
    """Gives the source's tile."""
    node, (x, y) = nodes[sources[i]], locate(directions, sources[i])
    node.cost, node.source = 0.0, i
    return 1 + (y >> 3) * (directions[2].offset >> 3) + (x >> 3)


@traced
def _cost(nodes: Array, cell: int) -> Any:
    return nodes[cell].cost


@routine
def _queue(tiles: Array, tile: int, key: float, waiting: int, seen: int) -> tuple[int, int]:
    """Add a tile to the heap or lower its key. Gives the new lengths of the two lists."""
    place = tiles[tile].place
    if place == 0:
        tiles[seen].seen, seen = tile, seen + 1
    if place <= 0:
        place = waiting = waiting + 1
    elif key >= tiles[tile].key:
        return waiting, seen
    tiles[tile].key = key
    while place > 1 and key < _key(tiles, place >> 1):
        _put(tiles, tiles[place >> 1].heap, place)
        place >>= 1
    _put(tiles, tile, place)
    return waiting, seen


@inlined
def _pop(tiles: Array, waiting: int) -> int:
    """Remove the first tile from the heap, and give the number left."""
    first, last, place, child = tiles[1].heap, tiles[waiting].heap, 1, 2
    while child < waiting:
        child += _key(tiles, child + 1) < _key(tiles, child)
        if _key(tiles, child) >= tiles[last].key:
            break
        _put(tiles, tiles[child].heap, place)
        place, child = child, 2 * child
    _put(tiles, last, place)
    tiles[first].place = -1
    return waiting - 1


@traced
def _corner(tile: int, across: int) -> Any:
    """A tile's first cell."""
    return 8 * (tile - 1 + to_int((tile - 0.5) / across) * 7 * across)


@traced
def _key(tiles: Array, place: int) -> Any:
    return tiles[tiles[place].heap].key


@traced
def _put(tiles: Array, tile: int, place: int) -> None:
    tiles[place].heap, tiles[tile].place = tile, place


@traced
def _load(nodes: Array, cell: int, spent: Array, row: int) -> None:
    for col in range(-1, 9):
        spent[_FIRST + _PITCH * row + col] = nodes[cell + col].cost


@traced
def _prefetch(costs: Array, nodes: Array, cell: int) -> None:
    """This also keeps LLVM from turning the loop round `_load` into gathers, which are slower."""
    for col in (-1, 4, 8):
        prefetch(costs, cell + col)
    for col in (-1, 2, 5, 8):
        prefetch(nodes, cell + col)


@traced
def _store(spent: Array, row: int, nodes: Array, cell: int) -> None:
    for col in range(8):
        nodes[cell + col].cost = spent[_FIRST + _PITCH * row + col]


@traced
def _price(costs: Array, directions: Array, cell: int, prices: Array, row: int) -> None:
    """What each move from a row of cells costs, which is the same both ways, or infinity."""
    own, beside = costs[lanes(cell)], [costs[lanes(cell + directions[k].offset)] for k in range(8)]
    for k in range(8):
        price = directions[k].length * (0.5 * (own + beside[k]))
        if k % 2:
            price = where(beside[k - 1] + beside[k - 7] < math.inf, price, math.inf)
        prices[lanes(64 * row + 8 * k)] = price


def _moves(spent: Array, prices: Array, row: int) -> tuple[Any, list[tuple[Any, Any]]]:
    """What a row has spent, and for each direction, what its neighbours have and the price."""
    first = _FIRST + _PITCH * row
    return spent[lanes(first)], [
        (spent[lanes(first + offset)], prices[lanes(64 * row + 8 * k)])
        for k, offset in enumerate(_AROUND)
    ]


def _after(cost: Any, price: Any) -> Any:
    """A move costs something even where rounding would hide it, so directions never form a loop."""
    return maximum(cost + price, cost * _NEXT_FLOAT)


@traced
def _relax(spent: Array, prices: Array, row: int, limit: float) -> Any:
    """Enter each cell of a row in the cheapest way, and give a bit for each one that gained."""
    own, moves = _moves(spent, prices, row)
    offers = [_after(*move) for move in moves]
    while len(offers) > 1:
        offers = [*offers[2:], minimum(offers[0], offers[1])]
    gains = (offers[0] < own) & (offers[0] <= limit)
    spent[lanes(_FIRST + _PITCH * row)] = where(gains, offers[0], own)
    return bits(gains)


@traced
def _exits(spent: Array, prices: Array, row: int) -> Any:
    """The bit 8 × direction + column, for each move from a row that would gain."""
    own, moves = _moves(spent, prices, row)
    return sum(bits(_after(own, price) < cost) << 8 * k for k, (cost, price) in enumerate(moves))


@traced
def _leave(spent: Array, prices: Array, row: int, move: int, directions: Array) -> tuple[Any, ...]:
    """For one of the `_exits`, the way to the next tile, the cell that it enters, and its cost.

    Only the limit keeps a move within the tile from having been made, and that rules it out.
    """
    col, way = move & 7, directions[move >> 3]
    x, y = col + way.x, row + way.y
    k = where(y >> 3 == 0, 2 - 2 * (x >> 3), 2 - (x >> 3)) * where(y < 0, -1, 1) & 7
    return k, x, y, _after(spent[_FIRST + _PITCH * row + col], prices[64 * row + move])


@traced
def _lower(entries: Array, k: int, key: float) -> None:
    entries[k] = minimum(key, entries[k])


@traced
def _choose(spent: Array, prices: Array, row: int, ways: Array) -> None:
    """The direction in which each cell of a row is entered."""
    own, moves = _moves(spent, prices, row)
    way = SOURCE
    for k in reversed(range(8)):
        cost, price = moves[k - 4]
        way = where((cost + price <= own * (1 + TIE)) & (cost < own), k, way)
    ways[lanes(0)] = way


@traced
def _finish(nodes: Array, cell: int, way: int, reached: Array, count: int) -> Any:
    node = nodes[cell]
    node.direction, node.knows_source = way, way == SOURCE
    node.source = where(way == SOURCE, node.source, 0)
    reached[count] = cell
    return count + (node.cost < math.inf)


@kernel
def find_sources(nodes: Array, directions: Array, reached: Array) -> None:
    """After a flood, which gives every cell source 0, hand the true ones down the directions."""
    for i in range(len(reached)):
        cell = known = np.int64(reached[i])
        while not nodes[known].knows_source:
            known -= directions[nodes[known].direction].offset
        while cell != known:
            nodes[cell].source, nodes[cell].knows_source = nodes[known].source, 1
            cell -= directions[nodes[cell].direction].offset


@kernel
def descend(
    costs: Array,
    moves: Array,
    directions: Array,
    nodes: Array,
    cell: int,
    corner: complex,
    trail: Array,
) -> int:
    """Put every cell from one whose cost is known down to the source in `trail`, each end twice.

    It gives their count, or 0 if there is too little room. `corner` is the centre of cell 0.
    """
    x, y = locate(directions, cell)
    mark(trail, 0, directions, corner, x, y, at(costs, cell))
    for count in range(1, len(trail) - 1):
        x, y = locate(directions, cell)
        for i in range(count, count + 2):
            mark(trail, i, directions, corner, x, y, at(costs, cell))
        if _cost(nodes, cell) == 0:
            return count + 2
        cell = _downhill(costs, moves, directions, nodes, cell)
    return 0


@traced
def _downhill(costs: Array, moves: Array, directions: Array, nodes: Array, cell: int) -> Any:
    least, chosen = math.inf, cell
    for k in range(8):
        other = cell + directions[k].offset
        spent = nodes[other].cost
        cost = spent + directions[k].length * (0.5 * (costs[cell] + costs[other]))
        is_better = (moves[cell] >> k & 1 != 0) & (spent < nodes[cell].cost)
        least, chosen = where(
            is_better & (cost < least * (1 - TIE)), (cost, other), (least, chosen)
        )
    return chosen
