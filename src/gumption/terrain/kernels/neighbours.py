"""Pairs of an observer and a target within its range and view cone, from a sparse grid.

Targets are sorted by the key of their square bucket, row first, so each row of buckets that an
observer's range covers is one run. Empty buckets cost nothing, however far apart the crowd is.
"""

from __future__ import annotations

import math

from gumption.terrain.kernels.grid import Array, clamp
from gumption.terrain.kernels.jit import inlined, kernel, maximum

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
    count = 0
    for i in range(start, stop):
        if len(pairs) - count < len(targets):
            return i, count
        x, y, z, limit = eyes[i, 0], eyes[i, 1], eyes[i, 2], ranges[i]
        fx, fy, fz, cosine = facings[i, 0], facings[i, 1], facings[i, 2], cosines[i] - _EDGE
        reach = limit * (1 + _EDGE)
        left, right = _bucket(x - reach, size), _bucket(x + reach, size)
        row, last_row = _bucket(y - reach, size), _bucket(y + reach, size)
        j = 0
        while row <= last_row:
            j = lower_bound(keys, j, row << KEY_BITS | left)
            while j < len(keys) and keys[j] <= row << KEY_BITS | right:
                dx, dy, dz = targets[j, 0] - x, targets[j, 1] - y, targets[j, 2] - z
                distance = math.sqrt(dx * dx + dy * dy + dz * dz)
                length = math.sqrt(dx * dx + dy * dy) if flat else distance
                ahead = dx * fx + dy * fy + dz * fz >= cosine * length
                pairs[count] = i << PAIR_BITS | numbers[j]
                count += (distance <= limit) & ahead & (teams[i] != target_teams[j])
                j += 1
            if j == len(keys):
                break
            row = maximum(row + 1, keys[j] >> KEY_BITS)
    return stop, count


@inlined
def _bucket(position: float, size: float) -> int:
    return int(clamp(position / size + _MIDDLE, 0.0, 2 * _MIDDLE - 1))


@inlined
def lower_bound(keys: Array, low: int, key: int) -> int:
    """The first index from `low` whose key is at least `key`."""
    high = len(keys)
    while low < high:
        middle = low + high >> 1
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low
