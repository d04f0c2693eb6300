"""The octant transform, which lets one traversal serve all eight directions.

Swapping and mirroring the axes gives coordinates (u, v), in cells, in which a ray heads between
0° and 45°. A mirrored axis counts down from a power of two, so tiles stay aligned. Mirroring
changes which corner of a cell is lowest: vertex i is the map's span − i, but cell i is the map's
span − i − 1. That offset comes free as i XOR (span − 1), and holds for tiles after a shift.
"""

from __future__ import annotations

import math
from typing import Any

from gumption.kernels.simd import clamp, maximum, minimum, to_int, traced, where
from gumption.support.arrays import Array
from gumption.terrain.kernels.grid import LEAF, ROUNDING, Frame, Point, over_map

_MAX_XY_ERROR = 2.0**-10  # in cells: a ray with more is left wholly to exact arithmetic
_VERTICAL = 2.0**-30  # in cells: a ray shorter than this in plan has no usable slope

Ray = Any  # a row, or lanes of rows, of a table with the fields of LINE

LINE = [
    ("octant", "i4"),
    ("inside", "i4"),  # 1 if both ends are over the map
    # The line v = v0 + slope × u, z = z0 + climb × u is over the map from u = start to end.
    ("start", "f8"),
    ("end", "f8"),
    ("v0", "f8"),
    ("slope", "f8"),
    ("run", "f8"),  # 1 / slope
    ("z0", "f8"),
    ("climb", "f8"),
    # The same line in the map's own columns and rows, which tiles' planes are in.
    ("col0", "f8"),
    ("col_rate", "f8"),
    ("row0", "f8"),
    ("row_rate", "f8"),
    ("xy_error", "f8"),  # in cells: the true ray is no further off than this in plan
    ("z_error", "f8"),  # a rounded gap to the ground proves nothing unless it is larger
]


def init_frames(frames: Array) -> None:
    """Give frame 4 × swapped + 2 × (u is mirrored) + (v is mirrored) its octant."""
    rows, cols = int(frames[0]["rows"]), int(frames[0]["cols"])
    frames["levels"] = levels = max((max(rows, cols) - 1).bit_length() - LEAF, 0) + 1
    span = 1 << LEAF + levels - 1
    for index, frame in enumerate(frames):
        swapped, mirror_u, mirror_v = index >> 2, index >> 1 & 1, index & 1
        frame["swapped"], frame["crossed"] = swapped, frame["anti"] ^ mirror_u ^ mirror_v
        axes = [(cols, 1), (rows, cols + 1)][:: -1 if swapped else 1]
        for name, (cells, step), mirrored in zip("uv", axes, (mirror_u, mirror_v), strict=True):
            if mirrored:
                frame[name] = span, -1, span - cells, span, span - 1, -step
                frame["corner"] += span * step
            else:
                frame[name] = 0, 1, 0, cells, 0, step


@traced
def into_octant(frame: Frame, p: Point) -> tuple[float, float]:
    u, v = _ordered(frame.swapped != 0, *_in_cells(frame, p))
    return frame.u.zero + frame.u.sign * u, frame.v.zero + frame.v.sign * v


@traced
def cell_at(axis: Any, position: float) -> Any:
    """The nearest cell of the map, along one axis of an octant."""
    return to_int(clamp(position, axis.first, axis.last - 1.0))


def span(frame: Frame) -> Any:
    """The width in cells of the pyramid's top tile, from which mirrored axes count down."""
    return 1 << LEAF + frame.levels - 1


def map_cell(frame: Frame, octant: Any, i: Any, j: Any) -> tuple[Any, Any]:
    """The column and row nearest to an octant's cell (i, j), which must be within the span."""
    mask = span(frame) - 1
    i, j = i ^ -(octant >> 1 & 1) & mask, j ^ -(octant & 1) & mask
    col, row = _ordered(octant >= 4, i, j)
    return minimum(col, frame.cols - 1), minimum(row, frame.rows - 1)


def init_line(frame: Frame, a: Point, b: Point, ray: Ray) -> None:
    """Put the segment ab into its octant, cut to the map. `frame` is the first octant's."""
    across, along = (b[0] - a[0]) * frame.per_dx, (b[1] - a[1]) * frame.per_dy
    swapped = abs(along) > abs(across)
    du, dv = _ordered(swapped, across, along)
    u_cells, v_cells = _ordered(swapped, 1.0 * frame.cols, 1.0 * frame.rows)
    u_zero, u_sign, u_first, u_last = _axis(frame, u_cells, du < 0)
    v_zero, v_sign, v_first, v_last = _axis(frame, v_cells, dv < 0)
    vertical = abs(du) < _VERTICAL
    per_u = where(vertical, 0.0, 1.0 / abs(du))
    slope, climb = minimum(abs(dv) * per_u, 1.0), (b[2] - a[2]) * per_u
    run = 1.0 / maximum(slope, 1e-100)

    def transformed(p: Point) -> Point:
        u, v = _ordered(swapped, *_in_cells(frame, p))
        return u_zero + u_sign * u, v_zero + v_sign * v, p[2]

    near, far = transformed(a), transformed(b)
    inside = over_map(frame, a) & over_map(frame, b)
    # A ray that leaves the map is measured from its nearer end, and errs more.
    from_far = ~inside & (abs(far[0]) + abs(far[1]) < abs(near[0]) + abs(near[1]))
    u, v, z = where(from_far, far, near)
    xy_error = frame.xy_error + where(inside, 0.0, ROUNDING * (abs(u) + abs(v)))
    z_error = xy_error * (frame.z_error / frame.xy_error + abs(climb)) + ROUNDING * abs(z)
    is_rough = vertical | (xy_error > _MAX_XY_ERROR)
    xy_error, z_error = where(is_rough, (xy_error + _VERTICAL, math.inf), (xy_error, z_error))
    v0, z0 = v - slope * u, z - climb * u

    start, end = near[0], maximum(near[0], far[0])
    enters = maximum(maximum(start - xy_error, (v_first - xy_error - v0) * run), u_first)
    leaves = minimum(minimum(end + xy_error, (v_last + xy_error - v0) * run), u_last)
    start, end = where(inside, (start, end), (enters, leaves))
    # One that misses the map becomes a point on it, infinitely high.
    misses = ~(start <= end)
    end, z0, z_error = where(misses, (start, math.inf, 0.0), (end, z0, z_error))

    ray.octant, ray.inside = 4 * swapped + 2 * (du < 0) + (dv < 0), inside
    ray.start, ray.end = clamp(start, u_first, u_last), clamp(end, u_first, u_last)
    ray.v0, ray.slope, ray.run, ray.z0, ray.climb = v0, slope, run, z0, climb
    ray.col0, ray.row0 = _ordered(swapped, u_zero, (v0 - v_zero) * v_sign)
    ray.col_rate, ray.row_rate = _ordered(swapped, u_sign, slope * v_sign)
    ray.xy_error, ray.z_error = xy_error, z_error


def _in_cells(frame: Frame, p: Point) -> tuple[float, float]:
    return (p[0] - frame.x0) * frame.per_dx, (p[1] - frame.y0) * frame.per_dy


def _ordered(swapped: Any, first: Any, second: Any) -> Any:
    return where(swapped, (second, first), (first, second))


def _axis(frame: Frame, cells: Any, mirrored: Any) -> Any:
    """An axis's zero, sign, first and last, as `init_frames` sets them."""
    zero = 1.0 * span(frame)
    return where(mirrored, (zero, -1.0, zero - cells, zero), (0.0, 1.0, 0.0, cells))
