"""Pairs of an observer and a target within its range and view cone, from a sparse grid.

Targets are sorted by the key of their square bucket, row first, so each row of buckets that an
observer's range covers is one run. Empty buckets cost nothing, however far apart the crowd is.
"""

from __future__ import annotations

from typing import Any

from gumption.kernels.jit import inlined, kernel
from gumption.kernels.simd import at, clamp, maximum, sqrt, to_int, traced, where
from gumption.support.arrays import Array

#: A pair is the number observer << PAIR_BITS | target.
PAIR_BITS = 32

#: A bucket's key is its row << KEY_BITS | its column.
KEY_BITS = 31

_MIDDLE = 2.0 ** (KEY_BITS - 1)
_EDGE = 1e-12  # keeps a target that is on the cone's edge from being rounded out of it


@kernel
def bucket_keys(points: Array, size: float, keys: Array) -> None:
    for i in range(len(keys)):
        keys[i] = _bucket(points[i, 1], size) << KEY_BITS | _bucket(points[i, 0], size)


@kernel
def find_pairs(
    eyes: Array,
    ranges: Array,
    facings: Array,
    cosines: Array,
    flat: bool,
    teams: Array,
    targets: Array,
    target_teams: Array,
    numbers: Array,
    keys: Array,
    size: float,
    start: int,
    stop: int,
    pairs: Array,
) -> tuple[int, int]:
    """Fill `pairs` from observer `start` on. Gives the observer to resume at, and the count.

    Points have z up, and facings unit length. A `flat` cone ignores height. Targets come in the
    order of `keys`, and `numbers` are their own.
    """
    count, total = 0, len(keys)
    for i in range(start, stop):
        if len(pairs) - count < total:
            return i, count
        left, right, row, last_row = _buckets_in_range(eyes, ranges, i, size)
        observer = _observer(eyes, ranges, facings, cosines, teams, i)
        j = 0
        while row <= last_row:
            j = lower_bound(keys, j, row << KEY_BITS | left)
            while (j < total) & (at(keys, j) <= row << KEY_BITS | right):
                pairs[count] = i << PAIR_BITS | at(numbers, j)
                count += _may_see(observer, flat, targets, target_teams, j)
                j += 1
            if j == total:
                break
            row = maximum(row + 1, at(keys, j) >> KEY_BITS)
    return stop, count


@traced
def _buckets_in_range(eyes: Array, ranges: Array, i: int, size: float) -> tuple[int, ...]:
    """The first and last column of buckets, and then row."""
    reach = ranges[i] * (1 + _EDGE)
    plan = eyes[3 * i], eyes[3 * i + 1]
    return tuple(_bucket(middle + side, size) for middle in plan for side in (-reach, reach))


@traced
def _observer(
    eyes: Array, ranges: Array, facings: Array, cosines: Array, teams: Array, i: int
) -> tuple[Any, ...]:
    eye, facing = (tuple(rows[3 * i + axis] for axis in range(3)) for rows in (eyes, facings))
    return eye, ranges[i], facing, cosines[i] - _EDGE, teams[i]


@traced
def _may_see(observer: tuple[Any, ...], flat: bool, targets: Array, teams: Array, j: int) -> Any:
    eye, limit, (fx, fy, fz), cosine, team = observer
    dx, dy, dz = (targets[3 * j + axis] - eye[axis] for axis in range(3))
    distance = sqrt(dx * dx + dy * dy + dz * dz)
    length = sqrt(dx * dx + dy * dy + where(flat, 0.0, dz * dz))
    ahead = dx * fx + dy * fy + dz * fz >= cosine * length
    return (distance <= limit) & ahead & (team != teams[j])


@traced
def _bucket(position: float, size: float) -> Any:
    return to_int(clamp(position / size + _MIDDLE, 0.0, 2 * _MIDDLE - 1))


@inlined
def lower_bound(keys: Array, low: int, key: int) -> int:
    """The first index from `low` whose key is at least `key`."""
    high = len(keys)
    while low < high:
        middle = low + high >> 1
        low, high = (middle + 1, high) if at(keys, middle) < key else (low, middle)
    return low
