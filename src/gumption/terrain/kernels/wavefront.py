"""The rays that are under way, as a table with a column for each field, so that they fill vectors.

They stay packed at its front: the last takes the place of each one that finishes.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from gumption.kernels.jit import routine, stack
from gumption.kernels.simd import LANES, bits, count_bits, lane_numbers, lanes, traced
from gumption.support.arrays import Array
from gumption.terrain.kernels.octant import LINE

#: Rays join in blocks of this many, whenever fewer are under way.
BLOCK = 128
CAPACITY = 2 * BLOCK + 2 * LANES
#: A ray's states. One that is LOW has just passed a slab without clearing its tiles.
MOVING, LOW, CLEAR, BLOCKED = range(4)

_FIELDS = [*LINE, ("index", "i4"), ("state", "i4"), ("level", "i4"), ("u", "f8")]
# A ray's slab, from u = `behind` to `stop`. At `middle` it goes from tile `near` to tile `far`.
_SLAB = [(name, "f8") for name in ("behind", "middle", "stop")]
_SLAB += [(name, "i4") for name in ("number", "near", "far")]

RAYS = np.dtype([(name, kind, CAPACITY) for name, kind in _FIELDS + _SLAB], align=True)
Rays = Any  # one record of RAYS

# For each pattern of bits, the lanes that are set come first.
_SET_LANES = np.argsort(~np.arange(1 << LANES)[:, None] >> np.arange(LANES) & 1, kind="stable")
_SET_LANES = _SET_LANES.astype(np.uint8)


@routine
def find(rays: Rays, first: int, count: int, low: int, high: int, slots: Array) -> int:
    """List the rays from `first` whose states are from `low` to `high`, and count them."""
    found = 0
    while first < count:
        found = _append(rays, first, count, low, high, slots, found, _SET_LANES)
        first += LANES
    return found


@traced
def _append(
    rays: Rays, first: int, count: int, low: int, high: int, slots: Array, found: int, table: Array
) -> Any:
    state = rays.state[lanes(first)]
    wanted = bits((state >= low) & (state <= high) & (first + lane_numbers() < count))
    slots[lanes(found)] = first + table[lanes(LANES * wanted)]
    return found + count_bits(wanted)


@routine
def retire(rays: Rays, first: int, count: int, seen: Array) -> int:
    """Record and remove the rays from `first` that have finished, and give the new count."""
    slots = stack(CAPACITY, np.int32)
    found = find(rays, first, count, CLEAR, BLOCKED, slots)
    while found:
        found, count = found - 1, count - 1
        _replace(rays, slots[found], count, seen)
    return count


@traced
def _replace(rays: Rays, slot: int, last: int, seen: Array) -> None:
    seen[rays.index[slot]] = rays.state[slot] == CLEAR
    for name, _ in _FIELDS:
        column = getattr(rays, name)
        column[slot] = column[last]
