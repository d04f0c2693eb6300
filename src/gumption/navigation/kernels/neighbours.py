"""The nearest neighbours of a group of walkers.

Walkers are sorted by a key: their class of size, their row, and then x. Each class has rows of its
own height, so a giant widens no search among the small.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gumption.kernels.jit import inlined, stack
from gumption.kernels.simd import (
    LANES,
    at,
    bits,
    clamp,
    columns,
    floor,
    lanes,
    maximum,
    minimum,
    to_int,
    traced,
    where,
)
from gumption.navigation.kernels.walker import Group, dot
from gumption.support.arrays import Array

NEIGHBOURS = 10
#: A walker heeds one whose centre is within so many of its own radius and of the other's.
OWN_REACH, OTHER_REACH = 4.0, 2.0
#: Of a row's number, and of x.
KEY_BITS = 16
#: To be sorted, a key is followed by this many bits of the walker's row in the table.
ROW_BITS = 26

#: A class of walkers.
SIZE = np.dtype(
    [
        ("corner", "c16"),  # of the map
        ("per_x", "f8"),  # keys in a unit of length
        ("per_y", "f8"),  # rows in one
        ("largest", "f8"),  # radius
        ("first", "i8"),  # its first place in the order
    ]
)

# A rank is the whole number gap × _NUMBERS + the neighbour's number, which a float holds exactly.
_GAPS, _NUMBERS = 2.0**21, 2.0**31
_WIDEST_GAP = 64.0  # any wider ranks alike
# Those who are near anyone in the group are gathered, and then sorted in so many at a time.
_GATHERED, _AT_A_TIME = 64, 4
HINTS = 16
_NEAR = LANES * (_GATHERED + _AT_A_TIME)


def key_of(walker: Any, sizes: Array, kind: Any) -> Any:
    col, row = _bucket(sizes, kind, walker.position.real, walker.position.imag)
    return row << KEY_BITS | col


def _bucket(sizes: Array, kind: Any, x: Any, y: Any) -> tuple[Any, Any]:
    """The column, and the row with its class."""
    size = sizes[kind]
    spans = (x - size.corner.real) * size.per_x, (y - size.corner.imag) * size.per_y
    col, row = (to_int(clamp(span, 0.0, 2.0**KEY_BITS - 1)) for span in spans)
    return col, kind << KEY_BITS | row


@inlined
def find_neighbours(
    group: Group,
    first: int,
    stop: int,
    motions: Array,
    keys: Array,
    sizes: Array,
    hints: Array,
    ranks: Array,
) -> int:
    """Fill `ranks` with a vector for each slot, nearest first. Gives the number of slots in use.

    The group is `motions[first:stop]`. Those of it who share a row look round together.
    `hints` are where some rows were last entered, which saves time if they are right.
    """
    _clear(ranks)
    total, near, count = len(keys), stack(_NEAR, np.float64), 0
    while first < stop:
        end, box = first, (math.inf, -math.inf, math.inf, -math.inf)
        while (end < stop) & (at(keys, end) >> KEY_BITS == at(keys, first) >> KEY_BITS):
            box, end = _widened(box, motions, end), end + 1
        for kind in range(len(sizes)):
            number, left, row, right, last_row = _in_reach(box, sizes, kind)
            while (row <= last_row) & (number < total):
                number = _seek(keys, number, row << KEY_BITS | left, hints, row)
                while (number < total) & (at(keys, number) <= row << KEY_BITS | right):
                    count += _rank(group, first, end, motions, number, near, count)
                    number += 1
                    if count == _GATHERED:
                        count = _sort_in(near, count, ranks)
                row = maximum(row + 1, at(keys, number) >> KEY_BITS)
        first = end
    _sort_in(near, count, ranks)
    return int(_slots_in_use(ranks))


@traced
def _clear(ranks: Array) -> None:
    for slot in range(NEIGHBOURS):
        ranks[lanes(LANES * slot)] = math.inf


@traced
def _widened(box: tuple[float, ...], motions: Array, number: int) -> tuple[Any, ...]:
    """The least and greatest x, and then y, that their own radii make them look at."""
    left, right, top, bottom = box
    motion = motions[number]
    x, y, reach = motion.position.real, motion.position.imag, OWN_REACH * abs(motion.radius)
    across = minimum(x - reach, left), maximum(x + reach, right)
    return *across, minimum(y - reach, top), maximum(y + reach, bottom)


@traced
def _in_reach(box: tuple[float, ...], sizes: Array, kind: int) -> tuple[Any, ...]:
    left, right, top, bottom = box
    reach = OTHER_REACH * sizes[kind].largest
    low = _bucket(sizes, kind, left - reach, top - reach)
    return sizes[kind].first, *low, *_bucket(sizes, kind, right + reach, bottom + reach)


@inlined
def _seek(keys: Array, low: int, key: int, hints: Array, row: int) -> int:
    """The first place from `low` whose key is at least `key`."""
    slot = row + 5 * (row >> KEY_BITS) & HINTS - 1
    place, is_right = _by_hint(keys, at(hints, slot), key)
    hints[slot] = place = maximum(place, low) if is_right else _lower_bound(keys, low, key)
    return int(place)


@traced
def _by_hint(keys: Array, hint: int, key: int) -> tuple[Any, Any]:
    """The next group mostly enters a row a little further on."""
    place = hint
    for step in (16, 8, 4, 2, 1):
        place += where(keys[place + step - 1] < key, step, 0)
    return place, ((place == 0) | (keys[place - 1] < key)) & (keys[place] >= key)


@traced
def _rank(
    group: Group, first: int, end: int, motions: Array, number: int, near: Array, count: int
) -> Any:
    """Gives whether any of the group is near this walker."""
    own, other = columns(group), motions[number]
    offset, radius = other.position - own.position, abs(other.radius)
    square, radii = dot(offset, offset), own.radius + radius
    reach = OWN_REACH * own.radius + OTHER_REACH * radius
    is_looking = (own.number >= first) & (own.number < end) & (own.number != number)
    is_near = is_looking & (square < reach * reach)
    # This grows with the gap between them, and needs no square root.
    scale = own.per_radius * own.per_radius * (_GAPS / _WIDEST_GAP)
    rank = floor(clamp((square - radii * radii) * scale, -_GAPS, _GAPS)) * _NUMBERS + number
    near[lanes(LANES * count)] = where(is_near, rank, math.inf)
    return bits(is_near) != 0


@inlined
def _sort_in(near: Array, count: int, ranks: Array) -> int:
    """Gives how many are left, which is none."""
    _pad(near, count)
    for first in range(0, count, _AT_A_TIME):
        _insert(near, first, ranks)
    return 0


@traced
def _pad(near: Array, count: int) -> None:
    for i in range(_AT_A_TIME):
        near[lanes(LANES * (count + i))] = math.inf


@traced
def _insert(near: Array, first: int, ranks: Array) -> None:
    new = [near[lanes(LANES * (first + i))] for i in range(_AT_A_TIME)]
    for slot in range(NEIGHBOURS):
        held = ranks[lanes(LANES * slot)]
        for i, rank in enumerate(new):
            held, new[i] = minimum(held, rank), maximum(held, rank)
        ranks[lanes(LANES * slot)] = held


@traced
def _slots_in_use(ranks: Array) -> Any:
    return sum(bits(ranks[lanes(LANES * slot)] < math.inf) != 0 for slot in range(NEIGHBOURS))


def neighbours_in(own: Any, ranks: Array, slot: int) -> tuple[Any, Any]:
    """The number of each walker's neighbour, or else its own, and whether it has one."""
    rank = ranks[lanes(LANES * slot)]
    number = to_int(rank - floor(rank * (1 / _NUMBERS)) * _NUMBERS)
    return where(rank < math.inf, number, own.number), rank < math.inf


@inlined
def _lower_bound(keys: Array, low: int, key: int) -> int:
    """The first index from `low` whose key is at least `key`."""
    high = len(keys)
    while low < high:
        middle = low + high >> 1
        low, high = (middle + 1, high) if at(keys, middle) < key else (low, middle)
    return low
