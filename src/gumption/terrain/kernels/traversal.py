"""The one traversal: rays against the surface, from coarse to exact.

A ray moves through slabs of u. A slab is passed if the ray clears its tiles' bounds, or else
every edge that it crosses there. Only where rounded arithmetic cannot tell, or the hit itself is
wanted, are triangles tested exactly.

Rays take their steps in turn and choose the next without branching. Each step is a long chain of
dependent instructions with an unpredictable end, and this way the processor overlaps several.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gumption.terrain.kernels.grid import (
    LEAF,
    Array,
    Flag,
    Frame,
    at,
    clamp,
    compact,
    interpolate,
)
from gumption.terrain.kernels.jit import (
    inlined,
    inlined_fma,
    maximum,
    minimum,
    prefetch,
    routine,
    stack,
)
from gumption.terrain.kernels.octant import Ray, cell_at
from gumption.terrain.kernels.surface import intersect, triangle

_MAX_RAYS = 256
_Gaps = tuple[float, float, float]  # the least gap, their sum (which keeps a NaN), the first doubt
_SLAB = np.dtype(
    # The ray passes from tile `near` to tile `far` at u = middle.
    [("number", "i8"), ("middle", "f8"), ("stop", "f8"), ("near", "u8"), ("far", "u8")],
    align=True,
)


@routine
def walk(heights: Array, tiles: Array, frames: Array, rays: Array, locate: Flag) -> None:
    """Set each ray's fraction to where it first goes under the surface, or to infinity.

    Unless `locate`, a blocked ray may get any finite fraction and no triangle.
    """
    moving, low = stack(_MAX_RAYS, np.uint8), stack(_MAX_RAYS, np.uint8)
    goes_on, goes_low = stack(_MAX_RAYS, np.uint8), stack(_MAX_RAYS, np.uint8)
    slabs = stack(_MAX_RAYS, _SLAB)
    count = 0
    for index in range(len(rays)):
        ray = rays[index]
        ray.fraction, ray.triangle = math.inf, -1
        if not ray.start <= ray.end:
            continue
        if ray.z_error == math.inf:
            _test_exactly(heights, frames[ray.octant], ray, ray.start, ray.end)
        else:
            ray.u, ray.level = ray.start, _first_level(frames[0], ray)
            moving[np.uint64(count)] = index
            count += 1

    while count:
        for slot in range(count):
            ray = rays[moving[slot]]
            _plan(tiles, frames[ray.octant], ray, slabs[slot])
        for slot in range(count):
            ray = rays[moving[slot]]
            clear, passed = _step(tiles, ray, slabs[slot])
            goes_on[slot] = clear & (ray.u < ray.end) | (not passed)
            goes_low[slot] = passed & (not clear)
        lows = compact(moving, goes_low, count, low, np.int64(0))
        count = compact(moving, goes_on, count, moving, np.int64(0))
        for slot in range(lows):
            _prefetch_slab(heights, frames[rays[low[slot]].octant], rays[low[slot]])
        for slot in range(lows):
            ray = rays[low[slot]]
            frame = frames[ray.octant]
            gap, doubt = _edge_gap(heights, frame, ray, ray.behind, ray.u)
            # Beside a hole or the rim, being well below a rounded position's height proves nothing.
            buried = (gap < -ray.z_error) & (ray.inside > frame.holes) & (not locate)
            ray.fraction = 0.0 if buried else math.inf
            if not buried | (gap > ray.z_error):
                _test_exactly(heights, frame, ray, doubt, ray.u)
            goes_on[slot] = (ray.fraction == math.inf) & (ray.u < ray.end)
        count = compact(low, goes_on, lows, moving, count)


@inlined
def _first_level(frame: Frame, ray: Ray) -> int:
    """A guess by length, as a level too high or too low costs a step or so for each."""
    length = ray.end - ray.start
    return minimum(
        int(length > 12.0) + int(length > 24.0) + 2 * int(length > 200.0), frame.levels - 1
    )


@inlined_fma
def _prefetch_slab(heights: Array, frame: Frame, ray: Ray) -> None:
    first = int(ray.behind)
    for i in range(first, first + (1 << LEAF) + 1):
        j = int(ray.v0 + ray.slope * i + 0.5)
        prefetch(heights, frame.corner + i * frame.u.step + j * frame.v.step)


@inlined_fma
def _plan(tiles: Array, frame: Frame, ray: Ray, slab: Any) -> None:
    """Find the ray's next slab, and the one or two tiles that it meets there."""
    level, shift = np.uint64(ray.level), LEAF + ray.level
    slab.number = number = int(minimum(ray.u, frame.u.last - 1.0)) >> shift
    slab.stop = stop = minimum(float(number + 1 << shift), ray.end)
    near = cell_at(frame.v, ray.v0 + ray.slope * ray.u) >> shift
    far = minimum(cell_at(frame.v, ray.v0 + ray.slope * stop) >> shift, near + 1)
    slab.middle = clamp(((far << shift) - ray.v0) * ray.run, ray.u, stop)
    first = frame.starts[level] + (number ^ frame.u.mask >> shift) * frame.u_steps[level]
    mask, step = frame.v.mask >> shift, frame.v_steps[level]
    slab.near, slab.far = first + (near ^ mask) * step, first + (far ^ mask) * step
    prefetch(tiles, slab.near)
    prefetch(tiles, slab.far)


@inlined_fma
def _step(tiles: Array, ray: Ray, slab: Any) -> tuple[bool, bool]:
    """Whether the ray clears a slab's tiles, and whether it moved past them.

    If it does not clear them it drops a level instead, unless they are leaves.
    """
    gap = minimum(
        _tile_gap(tiles[slab.near], ray, ray.u, slab.middle),
        _tile_gap(tiles[slab.far], ray, slab.middle, slab.stop),
    )
    clear = gap > ray.z_error
    passed = clear | (ray.level == 0)
    ray.behind, ray.u = ray.u, maximum(slab.stop * passed, ray.u)
    # Go up after the second half of a larger tile. The top level has only a first half.
    ray.level += (passed & slab.number & 1) + passed - 1
    return clear, passed


@inlined_fma
def _tile_gap(tile: Any, ray: Ray, start: float, stop: float) -> float:
    offset = ray.z0 - tile.base - tile.per_col * ray.col0 - tile.per_row * ray.row0
    rate = ray.climb - tile.per_col * ray.col_rate - tile.per_row * ray.row_rate
    over_plane: float = minimum(offset + rate * start, offset + rate * stop)
    over_top: float = minimum(ray.z0 + ray.climb * start, ray.z0 + ray.climb * stop) - tile.top
    return maximum(over_plane, over_top)


@inlined_fma
def _edge_gap(
    heights: Array, frame: Frame, ray: Ray, start: float, stop: float
) -> tuple[float, float]:
    """The least clearance over the edges crossed and the ray's own ends (NaN beside a hole), and
    the first u at which a clearance is in doubt.

    Three plain loops, in no order along the ray, outrun one ordered walk.
    """
    corner, u_step, v_step = frame.corner, frame.u.step, frame.v.step
    gaps = math.inf, 0.0, stop

    for i in range(math.ceil(start), int(stop) + 1):
        v = ray.v0 + ray.slope * i
        vertex = corner + i * u_step + int(v) * v_step
        gap = ray.z0 + ray.climb * i - _along(heights, vertex, v_step, v - int(v))
        gaps = _with_gap(gaps, ray, float(i), gap)

    for j in range(int(ray.v0 + ray.slope * start) + 1, int(ray.v0 + ray.slope * stop) + 1):
        u = clamp((j - ray.v0) * ray.run, start, stop)
        vertex = corner + int(u) * u_step + j * v_step
        gap = ray.z0 + ray.climb * u - _along(heights, vertex, u_step, u - int(u))
        gaps = _with_gap(gaps, ray, u, gap)

    sign = 2 * frame.crossed - 1  # diagonals are the lines u + sign × v = k
    k0, rate = sign * ray.v0, 1.0 + sign * ray.slope
    spacing = 1.0 / rate
    for k in range(math.floor(k0 + rate * start) + 1, math.floor(k0 + rate * stop) + 1):
        u = clamp((k - k0) * spacing, start, stop)
        vertex = corner + int(u) * u_step + (k - int(u)) * sign * v_step
        gap = ray.z0 + ray.climb * u - _along(heights, vertex, u_step - sign * v_step, u - int(u))
        gaps = _with_gap(gaps, ray, u, gap)

    if (start == ray.start) | (stop == ray.end):
        for u in (start, stop):
            v = ray.v0 + ray.slope * u
            vertex = corner + int(u) * u_step + int(v) * v_step
            ground = interpolate(
                heights, vertex, u_step, v_step, u - int(u), v - int(v), frame.crossed
            )
            gap = ray.z0 + ray.climb * u - ground
            gaps = _with_gap(gaps, ray, u, gap)
    least, total, doubt = gaps
    return least + 0.0 * total, doubt


@inlined_fma
def _with_gap(gaps: _Gaps, ray: Ray, u: float, gap: float) -> _Gaps:
    least, total, doubt = gaps
    return minimum(gap, least), total + gap, minimum(math.inf if gap > ray.z_error else u, doubt)


@inlined_fma
def _along(heights: Array, vertex: int, step: int, share: float) -> float:
    height = at(heights, vertex)
    return height + share * (at(heights, vertex + step) - height)


@routine
def _test_exactly(heights: Array, frame: Frame, ray: Ray, start: float, stop: float) -> None:
    """Test exactly, a column at a time, every triangle that the ray may meet in a slab."""
    a, b = (ray.ax, ray.ay, ray.az), (ray.bx, ray.by, ray.bz)
    for i in range(
        cell_at(frame.u, start - ray.xy_error), cell_at(frame.u, stop + ray.xy_error) + 1
    ):
        near, far = clamp(float(i), ray.start, ray.end), clamp(i + 1.0, ray.start, ray.end)
        if (near > start) & (ray.z_error < math.inf):  # the column at `start` is already in doubt
            gap, _ = _edge_gap(heights, frame, ray, near, far)
            if gap > ray.z_error:
                continue
        lowest = cell_at(frame.v, ray.v0 + ray.slope * near - 2 * ray.xy_error)
        highest = cell_at(frame.v, ray.v0 + ray.slope * far + 2 * ray.xy_error)
        for j in range(lowest, highest + 1):
            row, col = j ^ frame.v.mask, i ^ frame.u.mask
            if frame.swapped:
                row, col = col, row
            for half in range(2):
                p, q, r = triangle(heights, frame, row, col, half)
                q, r = (q, r) if frame.anti else (r, q)  # anticlockwise
                fraction = intersect(p, q, r, a, b)
                if fraction < ray.fraction:
                    ray.fraction, ray.triangle = fraction, 2 * (row * frame.cols + col) + half
        if ray.triangle >= 0:
            return
