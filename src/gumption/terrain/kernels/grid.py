"""What every kernel knows about a map: its layout, and how far rounding can move things."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption.terrain.kernels.jit import inlined, inlined_fma, maximum, minimum

Array = NDArray[Any]
Frame = Any  # one record of FRAME
Point = tuple[float, float, float]
# Numba compiles a routine again for each Python constant that it is passed, but not for NumPy's.
Count = int | np.int64
Flag = bool | np.bool_

#: The largest coordinate. A product of three must fit in a float, with room for scaling.
MAX_COORDINATE = 1e50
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


@inlined
def at(values: Array, index: int) -> float:
    """An element as a float64. An index out of range reads the last one.

    Interpolation on the rim of the map names vertices beyond it, but gives them no weight.
    """
    return np.float64(values[minimum(np.uint64(index), np.uint64(len(values) - 1))])


@inlined
def clamp(value: float, low: float, high: float) -> float:
    """The nearest number from `low` to `high`; `low` for NaN."""
    value = value if value > low else low
    return value if value < high else high


@inlined
def compact(items: Array, wanted: Array, count: int, chosen: Array, length: Count) -> int:
    """Append the wanted ones of the first `count` items to `chosen`, and give its new length.

    This is a loop apart because a store whose address waits on a slow test can hold up every
    later load. The two lists may be the same.
    """
    for slot in range(count):
        chosen[np.uint64(length)] = items[slot]
        length += wanted[slot]
    return int(length)


@inlined
def point_at(points: Array, index: int, frame: Frame) -> Point:
    """A row of users' points, with z up. A lone row stands for every index."""
    row = np.uint64(minimum(index, len(points) - 1))
    return points[row, 0], points[row, np.uint64(3 - frame.up)], points[row, np.uint64(frame.up)]


@inlined
def is_valid(p: Point) -> bool:
    return (
        (abs(p[0]) <= MAX_COORDINATE)
        & (abs(p[1]) <= MAX_COORDINATE)
        & (abs(p[2]) <= MAX_COORDINATE)
    )


@inlined
def over_map(frame: Frame, p: Point) -> bool:
    across = (frame.x0 <= p[0]) & (p[0] <= frame.x0 + frame.cols * frame.dx)
    along = (frame.y0 <= p[1]) & (p[1] <= frame.y0 + frame.rows * frame.dy)
    return bool(across & along)


@inlined_fma
def interpolate(
    heights: Array, corner: int, u_step: int, v_step: int, u: float, v: float, anti: int
) -> float:
    """The rounded height at (u, v) in a unit cell. NaN if any of its corners is a hole."""
    if anti:  # mirror it into a cell that is split from (0, 0) to (1, 1)
        corner, u_step, u = corner + u_step, -u_step, 1.0 - u
    low, high = minimum(u, v), maximum(u, v)
    return (
        at(heights, corner) * (1.0 - high)
        + at(heights, corner + u_step) * (u - low)
        + at(heights, corner + v_step) * (v - low)
        + at(heights, corner + u_step + v_step) * low
    )
