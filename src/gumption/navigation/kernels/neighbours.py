"""The nearest neighbours of a group of walkers, who are sorted by their buckets' keys."""

from __future__ import annotations

import math
from typing import Any

from gumption.kernels.jit import inlined
from gumption.kernels.neighbours import KEY_BITS
from gumption.kernels.simd import (
    LANES,
    bits,
    columns,
    floor,
    lanes,
    maximum,
    minimum,
    to_int,
    traced,
    where,
)
from gumption.navigation.kernels.walker import Group, length
from gumption.support.arrays import Array

NEIGHBOURS = 10
#: A walker heeds those whose centres are within so many of its own radius and of the largest.
OWN_REACH, LARGEST_REACH = 4.0, 2.0

# A rank is the whole number gap × _NUMBERS + the neighbour's number, which a float holds exactly.
_GAPS, _NUMBERS = 2.0**21, 2.0**31


@inlined
def find_neighbours(
    group: Group, motions: Array, keys: Array, largest: float, firsts: Array, ranks: Array
) -> int:
    """Fill `ranks` with a vector for each slot, nearest first. Gives the number of slots in use.

    `firsts` are where the three rows of buckets began for the last group. They only move on.
    """
    low, high = _clear(group, keys, ranks)
    number = 0
    for k in range(3):
        shift = k - 1 << KEY_BITS
        while _is_below(keys, firsts[k], low + shift):
            firsts[k] += 1
        number = maximum(number, firsts[k])
        while _is_below(keys, number, high + shift):
            _insert(group, motions, number, largest, ranks)
            number += 1
    return int(_slots_in_use(ranks))


@traced
def _clear(group: Group, keys: Array, ranks: Array) -> tuple[Any, Any]:
    """Gives the range of keys of the group's buckets, with one more at each side."""
    for slot in range(NEIGHBOURS):
        ranks[lanes(LANES * slot)] = math.inf
    return keys[group.number[0]] - 1, keys[group.number[LANES - 1]] + 2


@traced
def _is_below(keys: Array, number: int, key: int) -> Any:
    return (number < keys.size) & (keys[number] < key)


@traced
def _insert(group: Group, motions: Array, number: int, largest: float, ranks: Array) -> None:
    own, other = columns(group), motions[number]
    distance = length(other.position - own.position)
    reach = OWN_REACH * own.radius + LARGEST_REACH * largest
    gap = (distance - abs(other.radius) + largest) * (_GAPS / (reach + largest))
    is_near = (distance < reach) & (own.number != number)
    rank = where(is_near, floor(gap) * _NUMBERS + number, math.inf)
    for slot in range(NEIGHBOURS):
        held = ranks[lanes(LANES * slot)]
        ranks[lanes(LANES * slot)], rank = minimum(held, rank), maximum(held, rank)


@traced
def _slots_in_use(ranks: Array) -> Any:
    return sum(bits(ranks[lanes(LANES * slot)] < math.inf) != 0 for slot in range(NEIGHBOURS))


def neighbours_in(own: Any, ranks: Array, slot: int) -> tuple[Any, Any]:
    """The number of each walker's neighbour, or else its own, and whether it has one."""
    rank = ranks[lanes(LANES * slot)]
    number = to_int(rank - floor(rank * (1 / _NUMBERS)) * _NUMBERS)
    return where(rank < math.inf, number, own.number), rank < math.inf
