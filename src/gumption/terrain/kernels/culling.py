"""Cheap tests that cull most blocked rays before traversal.

A probe looks at one point of each ray in a block, and drops those that are plainly under the
ground there. Each probe earns credit for the walks that it saves and pays for the rays that it
tries, so a batch soon uses only those that suit its map and rays. No answer depends on which.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gumption.terrain.kernels.grid import (
    ROUNDING,
    Array,
    Frame,
    Point,
    compact,
    interpolate,
    over_map,
)
from gumption.terrain.kernels.jit import inlined, inlined_fma, maximum, minimum, prefetch, stack

#: Rays that are probed together.
BLOCK = 128
#: A ray's start and extent, in columns, rows and height.
LINE = np.dtype([(field, "f8") for field in ("x", "y", "z", "dx", "dy", "dz")], align=True)

# How far from a ray's lower end each probe looks.
_FRACTIONS = np.array([64, 32, 96, 16, 112, 48, 80, 8, 120, 3, 125, 1.25, 126.75, 0.5]) / 128
_WALK_COST = 16  # in probes
_MAX_CREDIT = 1024

PROBES = len(_FRACTIONS)


@inlined
def init_line(frame: Frame, a: Point, b: Point, line: Any) -> None:
    """Make a ray's line, raised by its error bound. One that leaves the map is never dropped."""
    inside = over_map(frame, a) & over_map(frame, b)
    per_dx, per_dy = (frame.per_dx, frame.per_dy) if inside else (0.0, 0.0)
    line.x, line.dx = (a[0] - frame.x0) * per_dx, (b[0] - a[0]) * per_dx
    line.y, line.dy = (a[1] - frame.y0) * per_dy, (b[1] - a[1]) * per_dy
    z_error = frame.z_error + ROUNDING * (abs(a[2]) + abs(b[2])) if inside else math.inf
    line.z, line.dz = a[2] + z_error, b[2] - a[2]


@inlined_fma
def cull(heights: Array, frame: Frame, lines: Array, kept: Array, credits: Array) -> int:
    """Move the lines that no probe drops to the front of `kept`, and count them.

    The loops have no branch that depends on the map, so their reads from it overlap.
    """
    count, width = len(kept), frame.cols + 1
    unproven = stack(BLOCK, np.uint8)
    for probe in range(PROBES):
        if credits[probe] < 0:
            credits[probe] += (count >> 5) + 1  # so that it gets another chance, now and then
            continue
        fraction, tried = _FRACTIONS[probe], count
        for slot in range(tried):
            x, y, z = _along(lines[kept[slot]], fraction)
            prefetch(heights, int(y) * width + int(x))
            prefetch(heights, int(y) * width + int(x) + width)
        for slot in range(tried):
            x, y, z = _along(lines[kept[slot]], fraction)
            u, v = x - int(x), y - int(y)
            buried = z < interpolate(heights, int(y) * width + int(x), 1, width, u, v, frame.anti)
            if frame.holes:  # the true point may be over the next cell, and that a hole
                buried &= maximum(abs(u - 0.5), abs(v - 0.5)) < 0.5 - frame.xy_error
            unproven[slot] = not buried
        count = compact(kept, unproven, tried, kept, np.int64(0))
        credits[probe] = minimum(credits[probe] + (tried - count) * _WALK_COST - tried, _MAX_CREDIT)
    return count


@inlined_fma
def _along(line: Any, fraction: float) -> Point:
    return line.x + fraction * line.dx, line.y + fraction * line.dy, line.z + fraction * line.dz
