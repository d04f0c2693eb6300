"""Whether walls set a walker apart from the place where it is to stop."""

from __future__ import annotations

import math
from typing import Any

from gumption.kernels.jit import inlined, kernel, routine
from gumption.kernels.simd import at, maximum, minimum
from gumption.navigation.kernels.lines import Frame
from gumption.navigation.kernels.walker import length, scaled
from gumption.support.arrays import Array

#: In radii of a crowd: how far off a walker may be, for the crowd to make way for it at a door.
DOOR_REACH = 3.0

_PILLAR = 6.0  # in radii: a crowd closes round anything that is shorter


def room(radius: Any, root: Any) -> Any:
    """How far a round crowd reaches, from √(Σ r²). A loose one covers 55% of its circle."""
    return 2.5 * radius + 1.35 * root


@kernel
def find_apart(walkers: Array, rows: Array, walls: Array, frame: Frame) -> None:
    """A walker is apart if a wall hides its end, or if it stands in a passage that leads there.

    A passage is narrower than the way that is left, and than the floor round the end. Where the
    end is in a passage too, it is narrower than half of the way.
    """
    for row in rows:
        walker = walkers[row]
        here, end, pillar = walker.position, walker.end, _PILLAR * walker.radius
        left = length(end - here)
        width = _width(walls, frame, here, left, pillar)
        is_apart = width < left / 2
        if width < left and not is_apart:
            is_apart = width < 0.9 * _width(walls, frame, end, 2 * left, pillar)
        if left > 0 and not is_apart:
            is_apart = (
                _open_for(walls, frame, here, scaled(end - here, 1 / left), left, pillar) < left
            )
        walker.is_apart = is_apart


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
