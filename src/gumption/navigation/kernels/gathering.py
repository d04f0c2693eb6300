"""The crowds that gather where walkers stop: how wide each may be, and who is shut out of it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gumption.kernels.jit import direct_kernel, inlined, routine
from gumption.kernels.simd import Complex, at, clamp, maximum, minimum, sqrt, to_int, traced, where
from gumption.navigation.kernels.lines import Frame
from gumption.navigation.kernels.walker import length, scaled
from gumption.support.arrays import Array

#: In radii of a crowd: how far off a walker may be, for the crowd to make way for it at a door.
DOOR_REACH = 3.0

#: A slot of a hash table, with sums over the walkers whose ends round to one `spot`.
CROWD = np.dtype(
    [
        ("spot", "c16"),
        ("members", "i8"),
        # Of those who have settled: how many, their squared radii, and their ways to their ends.
        ("settled", "f8"),
        ("squares", "f8"),
        ("ahead", "c16"),
        # The ways of those who wait: at a door, and beyond a lopsided crowd.
        ("at_door", "c16"),
        ("beyond", "c16"),
    ]
)

_PILLAR = 6.0  # in radii: a crowd closes round anything that is shorter
_LOPSIDED = 0.2  # in radii of the crowd, from its middle to its end
_LOOK_EVERY = 4  # steps, for those who have settled
_ROUNDER = 1.5 * 2**52  # a sum with this has no fraction


def room(radius: Any, root: Any) -> Any:
    """How far a round crowd reaches, from √(Σ r²). A loose one covers 55% of its circle."""
    return 2.5 * radius + 1.35 * root


@direct_kernel
def measure_gatherings(
    walkers: Array,
    rows: Array,
    walls: Array,
    frame: Frame,
    origin: complex,
    spacing: float,
    step: int,
    crowds: Array,
    slots: Array,
    drifts: Array,
) -> None:
    """Work out `room`, `is_apart` and `drifts` for those who wait or have settled.

    `crowds` starts clear. Its length is a power of two, and more than that of `rows` and `slots`.
    """
    for i in range(len(rows)):
        spot, slot = _spot(walkers, at(rows, i), origin, spacing)
        while _is_taken(crowds, slot, spot):
            slot += 1
        slots[i] = _join(walkers, at(rows, i), crowds, slot, spot)
    for i in range(len(rows)):
        walker = walkers[at(rows, i)]
        if _take_room(walker, crowds, at(slots, i), step):
            walker.is_apart = _is_apart(walls, frame, walker.position, walker.end, walker.radius)
        _press(walker, crowds, at(slots, i))
    for i in range(len(rows)):
        _drift(walkers, at(rows, i), crowds, at(slots, i), drifts)


@traced
def _spot(walkers: Array, row: int, origin: Any, spacing: float) -> tuple[Any, Any]:
    """Its end in whole spacings from the origin, and a hash of that."""
    apart = (walkers[row].end - origin) * (1 / spacing)
    x, y = (part + _ROUNDER - _ROUNDER for part in (apart.real, apart.imag))
    col, line = (to_int(clamp(part, -(2.0**62), 2.0**62)) for part in (x, y))
    return Complex(x, y), col * 0x1E3779B97F4A7C15 + line * 0x42B2AE3D27D4EB4F >> 32


@traced
def _is_taken(crowds: Array, slot: int, spot: Any) -> Any:
    crowd = crowds[slot & crowds.size - 1]
    return (crowd.members > 0) & ((crowd.spot.real != spot.real) | (crowd.spot.imag != spot.imag))


@traced
def _join(walkers: Array, row: int, crowds: Array, slot: int, spot: Any) -> Any:
    slot &= crowds.size - 1
    walker, crowd = walkers[row], crowds[slot]
    crowd.spot, crowd.members = spot, crowd.members + 1
    crowd.settled += walker.settled
    crowd.squares += walker.settled * walker.radius * walker.radius
    crowd.ahead += (walker.end - walker.position) * walker.settled
    return slot


def _is_near(walker: Any) -> Any:
    return length(walker.end - walker.position) < DOOR_REACH * walker.room


@traced
def _take_room(walker: Any, crowds: Array, slot: int, step: int) -> Any:
    """Gives whether it is time to see if the walker is apart."""
    walker.room = room(walker.radius, sqrt(crowds[slot].squares))
    return _is_near(walker) & (~walker.settled | (walker.id + step & _LOOK_EVERY - 1 == 0))


@traced
def _press(walker: Any, crowds: Array, slot: int) -> None:
    """Those who have settled must not plug a door, so they drift away from any who wait at it.

    They do not for one whom that has pushed out, or they would take turns for ever. A crowd that
    has grown on one side of its end moves over in the same way.
    """
    crowd, ahead = crowds[slot], walker.end - walker.position
    walker.has_been_there |= walker.settled
    is_outside = _is_near(walker) & ~walker.has_been_there
    is_lopsided = length(crowd.ahead * (1 / maximum(crowd.settled, 1.0))) > _LOPSIDED * walker.room
    crowd.at_door += ahead * (is_outside & walker.is_apart)
    crowd.beyond += ahead * (is_outside & is_lopsided & (length(ahead) > walker.room))


@traced
def _drift(walkers: Array, row: int, crowds: Array, slot: int, drifts: Array) -> None:
    walker, crowd = walkers[row], crowds[slot]
    drifts[row] = where(walker.settled & ~walker.is_apart, crowd.at_door + crowd.beyond, 0j)


@inlined
def _is_apart(walls: Array, frame: Frame, here: complex, end: complex, radius: float) -> bool:
    """A walker is apart if a wall hides its end, or if it stands in a passage that leads there.

    A passage is narrower than the way that is left, and than the floor round the end. Where the
    end is in a passage too, it is narrower than half of the way.
    """
    left: float = length(end - here)
    pillar = _PILLAR * radius
    width = _width(walls, frame, here, left, pillar)
    is_apart = width < left / 2
    if width < left and not is_apart:
        is_apart = width < 0.9 * _width(walls, frame, end, 2 * left, pillar)
    if left > 0 and not is_apart:
        is_apart = _open_for(walls, frame, here, scaled(end - here, 1 / left), left, pillar) < left
    return is_apart


@routine
def _width(walls: Array, frame: Frame, point: complex, most: float, pillar: float) -> float:
    """The lesser of the floor's lengths along x and along y, if that is under `most`."""
    for way in (1 + 0j, 1j):
        ahead = _open_for(walls, frame, point, way, most, pillar)
        most = minimum(
            ahead + _open_for(walls, frame, point, scaled(way, -1), most - ahead, pillar), most
        )
    return most


@routine
def _open_for(
    walls: Array, frame: Frame, point: complex, way: complex, most: float, pillar: float
) -> float:
    """How far a unit vector leads from a point before it meets a wall, or else infinity."""
    left, top, dx, dy, _, _ = frame
    height, width = walls.shape
    x, y = (point.real - left) / dx, (point.imag - top) / dy
    col, row = int(x), int(y)
    per_col, per_row = dx / (abs(way.real) + 1e-100), dy / (abs(way.imag) + 1e-100)
    to_col = per_col * (x - col if way.real < 0 else col + 1 - x) if way.real else math.inf
    to_row = per_row * (y - row if way.imag < 0 else row + 1 - y) if way.imag else math.inf
    while True:
        gone: float = minimum(to_col, to_row)
        if not gone < most:
            return math.inf
        if to_col < to_row:
            col, to_col = col + (-1 if way.real < 0 else 1), to_col + per_col
        else:
            row, to_row = row + (-1 if way.imag < 0 else 1), to_row + per_row
        if not (0 < col < width - 1 and 0 < row < height - 1):
            return gone
        cell = row * width + col
        if at(walls, cell) == math.inf and (
            _is_long(walls, cell, 1, pillar / dx) or _is_long(walls, cell, width, pillar / dy)
        ):
            return gone


@inlined
def _is_long(walls: Array, cell: int, step: int, cells: float) -> bool:
    """Whether a blocked cell is in a straight run of more than so many, and of more than one."""
    count, cells = 1, maximum(cells, 1.0)
    for way in (step, -step):
        other = cell + way
        while count <= cells and at(walls, other) == math.inf:
            count, other = count + 1, other + way
    return bool(count > cells)
