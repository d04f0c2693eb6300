"""The one traversal: a ray against the surface, from coarse to exact.

The ray moves through slabs of u. A slab is passed if the ray clears its chunks' bounds, or else
every edge that it crosses there. Only where rounded arithmetic cannot tell, or the hit itself is
wanted, are triangles tested exactly.
"""

from __future__ import annotations

import math

import numpy as np

from gumption.terrain.kernels.chunks import BASE, PER_COL, PER_ROW, TOP
from gumption.terrain.kernels.grid import (
    LEAF,
    Array,
    Frame,
    Point,
    at,
    blend,
    clamp,
    greater,
    lesser,
)
from gumption.terrain.kernels.jit import inlined, routine
from gumption.terrain.kernels.sector import Axis, Ray, Sector, aim
from gumption.terrain.kernels.triangles import pierce, triangle

#: The fraction of the way at which a ray goes under (infinity if it never does), and the triangle.
Strike = tuple[float, int]


@routine
def walk(heights: Array, chunks: Array, frame: Frame, a: Point, b: Point, locate: bool) -> Strike:
    """Where ab first goes under the surface. Unless `locate`, any finite fraction will do."""
    sector, ray = aim(frame, a, b)
    if not ray.start <= ray.end:
        return math.inf, -1
    if ray.slack == math.inf:
        return _settle(heights, frame, a, b, ray.start, ray.end)
    # Beside a hole or the rim, being well below a rounded position's height proves nothing.
    solid = ray.inside & (frame.holes == 0) & (not locate)

    u, cell = ray.start, min(int(ray.start), sector.u.last - 1)
    level = _first_level(frame, ray)
    while True:
        shift = LEAF + level
        boundary = (cell >> shift) + 1 << shift
        stop = lesser(float(boundary), ray.end)
        if not _chunk_gap(chunks, frame, sector, ray, level, cell, u, stop) > ray.slack:
            if level > 0:
                level -= 1
                continue
            gap = _edge_gap(heights, sector, ray, u, stop)
            if not gap > ray.slack:
                if solid & (gap < -ray.slack):
                    return 0.0, -1
                strike = _settle(heights, frame, a, b, u, stop)
                if strike[1] >= 0:
                    return strike
        if stop >= ray.end:
            return math.inf, -1
        u, cell = stop, boundary
        level = min(level + (~boundary >> shift & 1), frame.levels - 1)


@inlined
def _first_level(frame: Frame, ray: Ray) -> int:
    return int(ray.end - ray.start > 64.0) * max(frame.levels - 4, 0)


@inlined
def _cell(axis: Axis, position: float) -> int:
    return int(clamp(position, float(axis.first), axis.last - 1.0))


@inlined
def _chunk_gap(
    chunks: Array,
    frame: Frame,
    sector: Sector,
    ray: Ray,
    level: int,
    cell: int,
    start: float,
    stop: float,
) -> float:
    """The ray's least clearance over the bounds of the one or two chunks it meets in a slab."""
    shift = LEAF + level
    near = _cell(sector.v, ray.v0 + ray.slope * start) >> shift
    far = min(_cell(sector.v, ray.v0 + ray.slope * stop) >> shift, near + 1)
    middle = clamp(((far << shift) - ray.v0) * ray.run, start, stop)
    width = frame.widths[np.uint64(level)]
    u_step, v_step = (width, 1) if sector.swapped else (1, width)
    slab = frame.starts[np.uint64(level)] + ((cell ^ sector.u.mask) >> shift) * u_step
    mask = sector.v.mask >> shift
    return lesser(
        _bound_gap(chunks, slab + (near ^ mask) * v_step, sector, ray, start, middle),
        _bound_gap(chunks, slab + (far ^ mask) * v_step, sector, ray, middle, stop),
    )


@inlined
def _bound_gap(
    chunks: Array, index: int, sector: Sector, ray: Ray, start: float, stop: float
) -> float:
    chunk = np.uint64(index)
    per_u = chunks[chunk, np.uint64(PER_ROW if sector.swapped else PER_COL)] * float(sector.u.sign)
    per_v = chunks[chunk, np.uint64(PER_COL if sector.swapped else PER_ROW)] * float(sector.v.sign)
    offset = ray.z0 - chunks[chunk, BASE] + per_u * sector.u.zero - per_v * (ray.v0 - sector.v.zero)
    rate = ray.climb - per_u - per_v * ray.slope
    over_plane = offset + lesser(rate * start, rate * stop)
    over_top = ray.z0 + lesser(ray.climb * start, ray.climb * stop) - chunks[chunk, TOP]
    return greater(over_plane, over_top)


@inlined
def _edge_gap(heights: Array, sector: Sector, ray: Ray, start: float, stop: float) -> float:
    """The least clearance over the edges crossed and the ray's own ends. NaN beside a hole.

    Three plain loops, in no order along the ray, outrun one ordered walk.
    """
    corner, u_step, v_step = sector.corner, sector.u.step, sector.v.step
    least, total = math.inf, 0.0

    for i in range(math.ceil(start), int(stop) + 1):
        v = ray.v0 + ray.slope * i
        vertex = corner + i * u_step + int(v) * v_step
        gap = ray.z0 + ray.climb * i - _along(heights, vertex, v_step, v - int(v))
        least, total = lesser(gap, least), total + gap

    for j in range(int(ray.v0 + ray.slope * start) + 1, int(ray.v0 + ray.slope * stop) + 1):
        u = clamp((j - ray.v0) * ray.run, start, stop)
        vertex = corner + int(u) * u_step + j * v_step
        gap = ray.z0 + ray.climb * u - _along(heights, vertex, u_step, u - int(u))
        least, total = lesser(gap, least), total + gap

    sign = 2 * sector.anti - 1  # diagonals are the lines u + sign × v = k
    k0, rate = sign * ray.v0, 1.0 + sign * ray.slope
    spacing = 1.0 / rate
    for k in range(math.floor(k0 + rate * start) + 1, math.floor(k0 + rate * stop) + 1):
        u = clamp((k - k0) * spacing, start, stop)
        vertex = corner + int(u) * u_step + (k - int(u)) * sign * v_step
        gap = ray.z0 + ray.climb * u - _along(heights, vertex, u_step - sign * v_step, u - int(u))
        least, total = lesser(gap, least), total + gap

    if (start == ray.start) | (stop == ray.end):
        for u in (start, stop):
            v = ray.v0 + ray.slope * u
            vertex = corner + int(u) * u_step + int(v) * v_step
            ground = blend(heights, vertex, u_step, v_step, u - int(u), v - int(v), sector.anti)
            gap = ray.z0 + ray.climb * u - ground
            least, total = lesser(gap, least), total + gap
    return least + 0.0 * total


@inlined
def _along(heights: Array, vertex: int, step: int, share: float) -> float:
    height = at(heights, vertex)
    return height + share * (at(heights, vertex + step) - height)


@routine
def _settle(heights: Array, frame: Frame, a: Point, b: Point, start: float, stop: float) -> Strike:
    """Test exactly, a column at a time, every triangle that the ray may meet in a slab."""
    sector, ray = aim(frame, a, b)
    first, struck = math.inf, -1
    for i in range(_cell(sector.u, start - ray.drift), _cell(sector.u, stop + ray.drift) + 1):
        near, far = clamp(float(i), ray.start, ray.end), clamp(i + 1.0, ray.start, ray.end)
        if ray.slack < math.inf and _edge_gap(heights, sector, ray, near, far) > ray.slack:
            continue
        lowest = _cell(sector.v, ray.v0 + ray.slope * near - 2 * ray.drift)
        highest = _cell(sector.v, ray.v0 + ray.slope * far + 2 * ray.drift)
        for j in range(lowest, highest + 1):
            row, col = j ^ sector.v.mask, i ^ sector.u.mask
            if sector.swapped:
                row, col = col, row
            for half in range(2):
                p, q, r = triangle(heights, frame, row, col, half)
                fraction = pierce(p, q, r, a, b) if frame.anti else pierce(p, r, q, a, b)
                if fraction < first:
                    first, struck = fraction, 2 * (row * frame.cols + col) + half
        if struck >= 0:
            break
    return first, struck
