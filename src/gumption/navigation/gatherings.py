"""The crowds that gather where walkers stop: how wide each may be, and who is shut out of it."""

from __future__ import annotations

import numpy as np

from gumption.navigation.kernels.gathering import DOOR_REACH, find_apart, room
from gumption.navigation.space import Space
from gumption.support.arrays import Array

_LOPSIDED = 0.2  # in radii of the crowd, from its middle to its end
_LOOK_EVERY = 4  # steps, for those who have settled


def measure_gatherings(walkers: Array, rows: Array, space: Space, step: int, drifts: Array) -> None:
    """Work out `room`, `is_apart` and `drifts` for those who wait or have settled."""
    names = "position", "end", "radius", "settled"
    positions, ends, radii, is_settled = (walkers[name][rows] for name in names)
    usual = np.partition(radii, len(radii) // 2)[len(radii) // 2]
    apart = ends - complex(*space.origin)
    _, places = np.unique(np.round(apart / (2 * usual)), return_inverse=True)
    rooms = room(radii, np.sqrt(_sums(places, is_settled * radii**2)))
    walkers["room"][rows] = rooms
    ahead = ends - positions
    is_near = np.abs(ahead) < DOOR_REACH * rooms
    is_due = is_near & (~is_settled | ((walkers["id"][rows] + step) % _LOOK_EVERY == 0))
    find_apart(walkers, rows[is_due], space.walls.costs, space.point.frame)

    # Those who have settled must not plug a door, so they drift away from any who wait at it.
    # They do not for one whom that has pushed out, or they would take turns for ever.
    is_apart = walkers["is_apart"][rows]
    walkers["has_been_there"][rows[is_settled]] = True
    is_outside = is_near & ~walkers["has_been_there"][rows]
    ways = _sums(places, ahead * (is_outside & is_apart))
    # A crowd that has grown on one side of its end moves over in the same way.
    lopsidedness = _sums(places, ahead * is_settled) / np.maximum(_sums(places, is_settled), 1)
    is_lopsided = np.abs(lopsidedness) > _LOPSIDED * rooms
    ways += _sums(places, ahead * (is_outside & is_lopsided & (np.abs(ahead) > rooms)))
    drifts[rows] = ways * (is_settled & ~is_apart)


def _sums(places: Array, values: Array) -> Array:
    """For each walker, the sum over those whose end is in the same place."""
    sums = np.bincount(places, values.real)
    return (sums + 1j * np.bincount(places, values.imag) if values.dtype == complex else sums)[
        places
    ]
