"""The octant transform, which lets one traversal serve all eight directions.

Swapping and mirroring the axes gives coordinates (u, v), in cells, in which a ray heads between
0° and 45°. A mirrored axis counts down from a power of two, so tiles stay aligned. Mirroring
changes which corner of a cell is lowest: vertex i is the map's span − i, but cell i is the map's
span − i − 1. That offset comes free as i XOR (span − 1), and holds for tiles after a shift.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gumption.terrain.kernels.grid import (
    LEAF,
    ROUNDING,
    Array,
    Frame,
    Point,
    clamp,
    over_map,
)
from gumption.terrain.kernels.jit import inlined, maximum, minimum

_MAX_XY_ERROR = 2.0**-10  # in cells: a ray with more is left wholly to exact arithmetic
_VERTICAL = 2.0**-30  # in cells: a ray shorter than this in plan has no usable slope

Ray = Any  # one record of RAY

RAY = np.dtype(
    [
        *((end + axis, "f8") for end in "ab" for axis in "xyz"),  # as given, for exact tests
        ("octant", "u8"),
        ("inside", "i8"),  # 1 if both ends are over the map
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
        # How far the walk has come, and what it found.
        ("u", "f8"),
        ("behind", "f8"),  # u before the last step
        ("level", "i8"),
        ("fraction", "f8"),
        ("triangle", "i8"),
    ],
    align=True,
)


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


@inlined
def into_octant(frame: Frame, p: Point) -> tuple[float, float]:
    x, y = (p[0] - frame.x0) * frame.per_dx, (p[1] - frame.y0) * frame.per_dy
    u, v = (y, x) if frame.swapped else (x, y)
    return frame.u.zero + frame.u.sign * u, frame.v.zero + frame.v.sign * v


@inlined
def cell_at(axis: Any, position: float) -> int:
    """The nearest cell of the map, along one axis of an octant."""
    return int(clamp(position, axis.first, axis.last - 1.0))


@inlined
def init_ray(frames: Array, a: Point, b: Point, ray: Ray) -> None:
    """Put the segment ab into its octant, cut to the map. If it misses, start is beyond end."""
    across, along = (b[0] - a[0]) * frames[0].per_dx, (b[1] - a[1]) * frames[0].per_dy
    swapped = abs(along) > abs(across)
    du, dv = (along, across) if swapped else (across, along)
    ray.octant = 4 * swapped + 2 * (du < 0) + (dv < 0)
    frame = frames[ray.octant]
    vertical = abs(du) < _VERTICAL
    per_u = 0.0 if vertical else 1.0 / abs(du)
    slope, climb = minimum(abs(dv) * per_u, 1.0), (b[2] - a[2]) * per_u
    run = 1.0 / maximum(slope, 1e-100)

    start, v = into_octant(frame, a)
    end, far_v = into_octant(frame, b)
    u, z, end = start, a[2], maximum(start, end)
    xy_error, z_error = frame.xy_error, frame.z_error
    inside = over_map(frames[0], a) & over_map(frames[0], b)
    if not inside:
        if abs(end) + abs(far_v) < abs(u) + abs(v):  # measure from the nearer end
            u, v, z = end, far_v, b[2]
        xy_error += ROUNDING * (abs(u) + abs(v))
        z_error *= xy_error / frame.xy_error
    z_error += xy_error * abs(climb) + ROUNDING * abs(z)
    if vertical | (xy_error > _MAX_XY_ERROR):
        xy_error, z_error = xy_error + _VERTICAL, math.inf
    v0, z0 = v - slope * u, z - climb * u
    if inside:  # though rounding may have put an end beyond the rim
        start, end = (
            clamp(start, frame.u.first, frame.u.last),
            clamp(end, frame.u.first, frame.u.last),
        )
    else:
        start = maximum(
            maximum(start - xy_error, (frame.v.first - xy_error - v0) * run), frame.u.first
        )
        end = minimum(minimum(end + xy_error, (frame.v.last + xy_error - v0) * run), frame.u.last)

    (ray.ax, ray.ay, ray.az), (ray.bx, ray.by, ray.bz), ray.inside = a, b, inside
    ray.start, ray.end, ray.xy_error, ray.z_error = start, end, xy_error, z_error
    ray.v0, ray.slope, ray.run, ray.z0, ray.climb = v0, slope, run, z0, climb
    major = -frame.u.zero * frame.u.sign, frame.u.sign
    minor = (v0 - frame.v.zero) * frame.v.sign, slope * frame.v.sign
    (ray.col0, ray.col_rate), (ray.row0, ray.row_rate) = (
        (minor, major) if swapped else (major, minor)
    )
