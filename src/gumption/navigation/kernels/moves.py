"""What both searches know of moves between cells, and of the cost that is still to come.

Landmarks are from Goldberg and Harrelson, "Computing the Shortest Path: A* Search Meets Graph
Theory" (2005).
"""

from __future__ import annotations

from typing import Any

import numpy as np

from gumption.kernels.jit import inlined
from gumption.kernels.simd import LANES, Complex, lanes, largest, maximum, minimum, to_int, traced
from gumption.support.arrays import Array

#: The eight moves in order of angle, so that the odd ones are diagonal.
STEPS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))
#: The direction of a cell at which the search began.
SOURCE = 8
LANDMARKS = 2 * LANES
TIE = 1e-12  # costs this close differ only by the order in which they were added

DIRECTION = np.dtype(
    [
        ("x", "i8"),
        ("y", "i8"),
        ("offset", "i8"),  # between cells' numbers
        ("length", "f8"),  # infinite for a diagonal, on a grid that has none
        # For a straight move, cell (x, y) has the bit bit + x × bit_x + y × bit_y of `stops`.
        ("bit", "i8"),
        ("bit_x", "i8"),
        ("bit_y", "i8"),
    ],
    align=True,
)
#: A cell of a path: its centre, and its cost for each unit of length.
MARK = np.dtype([("point", "c16"), ("cost", "f8")])

#: A cell's column and row, the least cost of any cell, and the cost of a landmarks' unit.
Aim = tuple[int, int, float, float]


@traced
def locate(directions: Array, cell: int) -> tuple[Any, Any]:
    """A cell's column and row."""
    width = directions[2].offset
    y = to_int((cell + 0.5) / width)
    return cell - y * width, y


@traced
def octile(directions: Array, far_x: int, far_y: int) -> Any:
    """The length of a way over open ground."""
    across, diagonal, down = (directions[k].length for k in range(3))
    far_x, far_y = abs(far_x), abs(far_y)
    saving = maximum(across + down - diagonal, 0.0)
    return far_x * across + far_y * down - saving * minimum(far_x, far_y)


@inlined
def estimate(directions: Array, landmarks: Array, aim: Aim, x: int, y: int) -> float:
    """No more than the cost from a cell to the aim."""
    rest: float = octile(directions, x - aim[0], y - aim[1]) * aim[2]
    if len(landmarks):
        rest = maximum(_by_landmarks(directions, landmarks, aim, x, y), rest)
    return rest


@traced
def _by_landmarks(directions: Array, landmarks: Array, aim: Aim, x: int, y: int) -> Any:
    own, its = (LANDMARKS * (row * directions[2].offset + col) for col, row in ((x, y), aim[:2]))
    gaps = (abs(landmarks[lanes(own + k)] - landmarks[lanes(its + k)]) for k in (0, LANES))
    return (largest(maximum(*gaps)) - 1) * aim[3]  # they are rounded down to whole units


@traced
def mark(trail: Array, i: int, directions: Array, corner: Any, x: int, y: int, cost: float) -> None:
    """Put a cell in a path. `corner` is the centre of cell 0."""
    item = trail[i]
    item.point = Complex(x * directions[0].length, y * directions[2].length) + corner
    item.cost = cost
