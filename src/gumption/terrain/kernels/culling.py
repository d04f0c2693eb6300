"""Cheap tests that cull most blocked rays before traversal.

A probe looks at one point of each ray in a block, and drops those that are plainly under the
ground there. Each probe earns credit for the walks that it saves and pays for the rays that it
tries, so a batch soon uses only those that suit its map and rays. No answer depends on which.
"""

from __future__ import annotations

import numpy as np

from gumption.kernels.jit import routine
from gumption.kernels.simd import (
    LANES,
    lanes,
    maximum,
    minimum,
    row,
    to_int,
    traced_fma,
    where,
)
from gumption.support.arrays import Array
from gumption.terrain.kernels.grid import Frame, cell_corners, interpolate
from gumption.terrain.kernels.wavefront import BLOCKED, MOVING, Rays, retire

# How far from a ray's lower end each probe looks.
_FRACTIONS = np.array([64, 32, 96, 16, 112, 48, 80, 8, 120, 3, 125, 1.25, 126.75, 0.5]) / 128
_WALK_COST = 12  # in probes
_MAX_CREDIT = 1024

PROBES = len(_FRACTIONS)


@routine
def cull(
    heights: Array, frame: Frame, rays: Rays, first: int, count: int, credits: Array, seen: Array
) -> int:
    """Retire the rays from `first` that a probe finds under the ground, and give the new count."""
    for probe in range(PROBES):
        tried = count - first
        if credits[probe] < 0:
            credits[probe] += (tried >> 6) + 1  # so that it gets another chance, now and then
        elif tried >= LANES:
            for slot in range(first, count, LANES):
                _probe(heights, frame, rays, slot, _FRACTIONS[probe])
            count = retire(rays, first, count, seen)
            earned = (first + tried - count) * _WALK_COST - tried
            credits[probe] = minimum(credits[probe] + earned, _MAX_CREDIT)
    return count


@traced_fma
def _probe(heights: Array, frame: Frame, rays: Rays, slot: int, fraction: float) -> None:
    ray, width = row(rays, lanes(slot)), frame.cols + 1
    u = ray.start + fraction * (ray.end - ray.start)
    x, y = ray.col0 + ray.col_rate * u, ray.row0 + ray.row_rate * u
    i, j = minimum(to_int(x), frame.cols - 1), minimum(to_int(y), frame.rows - 1)
    corners = cell_corners(heights, j * width + i, 1, width, frame.anti)
    gap = ray.z0 + ray.climb * u - interpolate(corners, x - i, y - j, frame.anti)
    # On an edge, the true point may be over the next cell, and that a hole.
    on_edge = maximum(abs(x - i - 0.5), abs(y - j - 0.5)) >= 0.5 - frame.xy_error
    buried = (gap < -ray.z_error) & (ray.inside > on_edge * frame.holes)
    ray.state = where(buried, BLOCKED, MOVING)
