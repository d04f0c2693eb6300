"""The ideal-sector transform, which lets one traversal serve all eight directions.

Swapping and mirroring the axes gives coordinates (u, v), in cells, in which a ray heads between
0° and 45°. A mirrored axis counts down from a power of two, so chunks stay aligned. Mirroring
changes which corner of a cell is lowest: vertex i is the map's span − i, but cell i is the map's
span − i − 1. That offset comes free as i XOR (span − 1), and holds for chunks after a shift.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from gumption.terrain.kernels.grid import (
    LEAF,
    ROUNDING,
    Frame,
    Point,
    greater,
    lesser,
    over_map,
)
from gumption.terrain.kernels.jit import inlined

#: In cells. Rays with more drift than this are left wholly to exact arithmetic.
MOST_DRIFT = 2.0**-10
_UPRIGHT = 2.0**-30  # in cells: a ray shorter than this in plan has no usable slope


class Axis(NamedTuple):
    """One axis of the sector."""

    zero: int  # the map's vertex i is at zero + sign × i
    sign: int
    mask: int  # XOR turns a cell's index into the map's
    first: int  # the map lies between these two vertices
    last: int
    step: int  # from one vertex to the next in `heights`


class Sector(NamedTuple):
    swapped: bool  # u runs along the map's y
    u: Axis
    v: Axis
    corner: int  # where (0, 0) would be in `heights`
    anti: int  # 1 if cells are split from (1, 0) to (0, 1), as the sector sees them


class Ray(NamedTuple):
    """The line v = v0 + slope × u, z = z0 + climb × u, from `start` to `end` over the map."""

    start: float
    end: float
    v0: float
    slope: float
    run: float  # 1 / slope
    z0: float
    climb: float
    drift: float  # in cells: the true ray is no further off than this in plan
    slack: float  # a rounded gap to the ground proves nothing unless it is larger than this
    inside: bool  # both ends are over the map


@inlined
def _axis(frame: Frame, cells: int, step: int, mirrored: bool) -> Axis:
    flip = -int(mirrored)  # all ones or none: directions are random, so branches cost dearly
    span = 1 << LEAF + frame.levels - 1
    first = span - cells & flip
    return Axis(span & flip, flip | 1, span - 1 & flip, first, first + cells, step * (flip | 1))


@inlined
def sector_of(frame: Frame, swapped: bool, mirror_u: bool, mirror_v: bool) -> Sector:
    rows, cols = frame.rows, frame.cols
    u = _axis(frame, rows if swapped else cols, cols + 1 if swapped else 1, mirror_u)
    v = _axis(frame, cols if swapped else rows, 1 if swapped else cols + 1, mirror_v)
    corner = -u.zero * u.step - v.zero * v.step
    return Sector(swapped, u, v, corner, frame.anti ^ mirror_u ^ mirror_v)


@inlined
def into_sector(frame: Frame, sector: Sector, p: Point) -> tuple[float, float]:
    x, y = (p[0] - frame.x0) * frame.per_dx, (p[1] - frame.y0) * frame.per_dy
    u, v = (y, x) if sector.swapped else (x, y)
    return sector.u.zero + sector.u.sign * u, sector.v.zero + sector.v.sign * v


@inlined
def aim(frame: Frame, a: Point, b: Point) -> tuple[Sector, Ray]:
    """The segment ab in its sector, cut to the map. If it misses, start is beyond end."""
    across, along = (b[0] - a[0]) * frame.per_dx, (b[1] - a[1]) * frame.per_dy
    swapped = abs(along) > abs(across)
    du, dv = (along, across) if swapped else (across, along)
    sector = sector_of(frame, swapped, du < 0, dv < 0)
    upright = abs(du) < _UPRIGHT
    per_u = 0.0 if upright else 1.0 / abs(du)
    slope, climb = lesser(abs(dv) * per_u, 1.0), (b[2] - a[2]) * per_u
    run = 1.0 / greater(slope, 1e-100)

    start, v = into_sector(frame, sector, a)
    end, far_v = into_sector(frame, sector, b)
    u, z, end = start, a[2], greater(start, end)
    drift, slack = frame.drift, frame.slack
    inside = over_map(frame, a) & over_map(frame, b)
    if not inside:
        if abs(end) + abs(far_v) < abs(u) + abs(v):  # measure from the nearer end
            u, v, z = end, far_v, b[2]
        drift += ROUNDING * (abs(u) + abs(v))
        slack *= drift / frame.drift
    slack += drift * abs(climb) + ROUNDING * abs(z)
    if upright | (drift > MOST_DRIFT):
        drift, slack = drift + _UPRIGHT, math.inf
    v0, z0 = v - slope * u, z - climb * u
    if not inside:
        start = greater(greater(start - drift, (sector.v.first - drift - v0) * run), sector.u.first)
        end = lesser(lesser(end + drift, (sector.v.last + drift - v0) * run), sector.u.last)
    return sector, Ray(start, end, v0, slope, run, z0, climb, drift, slack, inside)
