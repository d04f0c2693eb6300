"""What every kernel knows about a map: its layout, and how far rounding can move things."""

from __future__ import annotations

from typing import Any

import numpy as np

from gumption.kernels.arguments import MAX_COORDINATE
from gumption.kernels.simd import minimum, traced
from gumption.support.arrays import Array

Frame = Any  # one record of FRAME
Point = tuple[float, float, float]

#: Bounds the relative error of any short chain of float64 operations here: 64 roundings.
ROUNDING = 2.0**-47
#: The smallest tiles are 2**LEAF cells wide.
LEAF = 3

_MAX_LEVELS = 20
_AXIS = np.dtype(
    [
        ("zero", "f8"),  # the map's vertex i is at zero + sign × i
        ("sign", "f8"),
        ("first", "f8"),  # the map lies between these two vertices
        ("last", "f8"),
        ("mask", "i8"),  # XOR turns a cell's index into the map's
        ("step", "i8"),  # from one vertex to the next in `heights`
    ],
    align=True,
)
#: A map has eight frames, which differ only in their octant. The first has u = x and v = y.
FRAME = np.dtype(
    [
        ("rows", "i8"),  # of cells: one fewer than of heights
        ("cols", "i8"),
        ("x0", "f8"),
        ("y0", "f8"),
        ("dx", "f8"),
        ("dy", "f8"),
        ("per_dx", "f8"),
        ("per_dy", "f8"),
        ("anti", "i8"),  # 1 if cells are split from (1, 0) to (0, 1)
        ("up", "i8"),  # where height comes in users' points: 2, or 1
        ("holes", "i8"),  # 1 if any height is, or was, NaN
        ("floor", "f8"),  # no height is lower
        ("ceiling", "f8"),  # or higher
        ("xy_error", "f8"),  # in cells: the most that rounding moves a point of the map in plan
        ("z_error", "f8"),  # the most that this, and rounding, change the height under it
        # The octant, as `octant.init_frames` explains.
        ("swapped", "i8"),  # 1 if u runs along the map's y
        ("crossed", "i8"),  # `anti`, as the octant sees it
        ("corner", "i8"),  # where (0, 0) would be in `heights`
        ("u", _AXIS),
        ("v", _AXIS),
        ("levels", "i8"),  # of the pyramid
        ("starts", "i8", (_MAX_LEVELS,)),  # each level's first tile
        ("u_steps", "i8", (_MAX_LEVELS,)),  # and the way to the next, along each axis
        ("v_steps", "i8", (_MAX_LEVELS,)),
    ],
    align=True,
)


@traced
def point_at(points: Array, index: int, frame: Frame) -> Point:
    """A row of users' points, with z up. A lone row stands for every index."""
    first = minimum(3 * index, points.size - 3)
    return points[first], points[first + 3 - frame.up], points[first + frame.up]


@traced
def is_valid(p: Point) -> Any:
    x, y, z = (abs(coordinate) <= MAX_COORDINATE for coordinate in p)
    return x & y & z


@traced
def over_map(frame: Frame, p: Point) -> Any:
    across = (frame.x0 <= p[0]) & (p[0] <= frame.x0 + frame.cols * frame.dx)
    along = (frame.y0 <= p[1]) & (p[1] <= frame.y0 + frame.rows * frame.dy)
    return across & along


def cell_corners(heights: Array, corner: int, u_step: int, v_step: int, anti: Any) -> Any:
    """A cell's heights at (0, 0), (1, 0), (0, 1) and (1, 1), with u mirrored if `anti`."""
    left, right = corner + anti * u_step, corner + (1 - anti) * u_step
    return heights[left], heights[right], heights[left + v_step], heights[right + v_step]


def interpolate(corners: Any, u: float, v: float, anti: Any) -> Any:
    """The rounded height at (u, v) in a unit cell. NaN if any of its `cell_corners` is a hole."""
    z00, z10, z01, z11 = corners
    u = u * (1.0 - 2 * anti) + anti
    return z00 + u * (z10 - z00) + v * (z01 - z00) + minimum(u, v) * ((z11 - z01) - (z10 - z00))
