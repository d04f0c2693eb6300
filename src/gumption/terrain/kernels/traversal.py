"""The one traversal: rays against the surface, from coarse to exact.

A ray moves through slabs of u. A slab is passed if the ray clears its tiles' bounds, or else
every edge that it crosses there. Only where rounded arithmetic cannot tell, or the hit itself is
wanted, are triangles tested exactly.

Many rays are under way at once. They take their steps through the pyramid in vectors, a ray to a
lane, and in rounds, so that their reads from memory overlap. Near the ground a vector holds the
columns of one ray's slab instead.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gumption.kernels.jit import kernel, routine, stack
from gumption.kernels.simd import (
    LANES,
    bits,
    clamp,
    count_bits,
    lane_numbers,
    lanes,
    maximum,
    minimum,
    prefetch,
    row,
    to_int,
    traced,
    traced_fma,
    where,
)
from gumption.support.arrays import Array
from gumption.terrain.kernels.culling import PROBES, cull
from gumption.terrain.kernels.grid import (
    LEAF,
    Frame,
    Point,
    cell_corners,
    interpolate,
    is_valid,
    point_at,
)
from gumption.terrain.kernels.octant import Ray, cell_at, init_line, map_cell, span
from gumption.terrain.kernels.surface import intersect, triangle
from gumption.terrain.kernels.wavefront import (
    BLOCK,
    BLOCKED,
    CAPACITY,
    CLEAR,
    LOW,
    MOVING,
    RAYS,
    Rays,
    find,
    retire,
)

#: The most rays for one call of `walk`, as a lane's index has 32 bits.
MAX_RAYS = 1 << 24
#: Where a ray first goes under the surface.
HIT = np.dtype([("fraction", "f8"), ("row", "i4"), ("col", "i4"), ("half", "i4")], align=True)


@kernel
def walk(
    heights: Array,
    tiles: Array,
    frames: Array,
    starts: Array,
    ends: Array,
    seen: Array,
    hits: Array,
) -> bool:
    """Find which rays are `seen`, and the `hits` of the others unless that is empty.

    `starts` and `ends` are users' points, flattened. False if any coordinate is invalid.
    """
    frame, total, locate = frames[0], len(seen), len(hits) > 0
    rays, lows = stack(1, RAYS)[0], stack(CAPACITY, np.int32)
    credits = stack(PROBES, np.int64)
    for probe in range(PROBES):
        credits[probe] = 0
    loaded = count = int(total == 1)
    if count and not _start_alone(frame, starts, ends, locate, rays):
        return False
    while count or loaded < total:
        if count < BLOCK and loaded < total:
            first, added = count, minimum(BLOCK, total - loaded)
            for k in range(0, added, LANES):
                if not _start_lanes(frame, starts, ends, locate, rays, first + k, loaded + k):
                    return False
            loaded, count = loaded + added, count + added
            if added >= LANES and not locate:
                count = cull(heights, frame, rays, first, count, credits, seen)
            continue
        if count == 1:  # a lone ray has nothing to overlap with, and scalar steps end sooner
            state = MOVING
            while state == MOVING:
                state = _step_alone(tiles, frame, rays)
            lows[0], found = 0, int(state == LOW)
        else:
            for slot in range(0, count, LANES):
                _plan_lanes(tiles, frame, rays, slot)
            for slot in range(0, count, LANES):
                _step_lanes(tiles, rays, slot)
            found = find(rays, 0, count, LOW, LOW, lows)
            for low in range(found):
                _prefetch_slab(heights, frames, rays, lows[low])
        for low in range(found):
            doubts = _test_edges(heights, frames, rays, lows[low], locate)
            if doubts:
                _test_exactly(heights, frames, starts, ends, rays, lows[low], doubts, hits)
        if count > 1 or rays.state[0] != MOVING:
            count = retire(rays, 0, count, seen)
    return True


@traced
def _start_alone(frame: Frame, starts: Array, ends: Array, locate: Any, rays: Rays) -> Any:
    return _start(frame, starts, ends, locate, row(rays, 0), 0)


@traced
def _start_lanes(
    frame: Frame, starts: Array, ends: Array, locate: Any, rays: Rays, slot: int, index: int
) -> Any:
    valid = _start(frame, starts, ends, locate, row(rays, lanes(slot)), index + lane_numbers())
    return bits(~valid) == 0


def _start(frame: Frame, starts: Array, ends: Array, locate: Any, ray: Ray, index: int) -> Any:
    """Put a ray at the start of its way over the map, and say whether its points are valid."""
    ray.index = index
    a, b = point_at(starts, ray.index, frame), point_at(ends, ray.index, frame)
    turn = (b[2] < a[2]) & ~locate  # obstacles are likelier at the lower end
    init_line(frame, where(turn, b, a), where(turn, a, b), ray)
    # A guess by length, as a level too high or too low costs a step or so for each.
    length = ray.end - ray.start
    level = minimum((length > 12.0) + (length > 24.0) + 2 * (length > 200.0), frame.levels - 1)
    ray.u, ray.level = ray.start, level
    return is_valid(a) & is_valid(b)


@traced_fma
def _step_alone(tiles: Array, frame: Frame, rays: Rays) -> Any:
    ray = row(rays, 0)
    _plan(frame, ray)
    _step(tiles, ray)
    return ray.state


@traced_fma
def _plan_lanes(tiles: Array, frame: Frame, rays: Rays, slot: int) -> None:
    ray = row(rays, lanes(slot))
    _plan(frame, ray)
    prefetch(tiles, ray.near)
    prefetch(tiles, ray.far)


@traced_fma
def _step_lanes(tiles: Array, rays: Rays, slot: int) -> None:
    _step(tiles, row(rays, lanes(slot)))


def _plan(frame: Frame, ray: Ray) -> None:
    """Find the ray's next slab, and the one or two tiles that it meets there."""
    u, level, last = ray.u, ray.level, span(frame) - 1.0
    shift, i = LEAF + level, to_int(minimum(u, last))
    stop = minimum((i >> shift) + 1 << shift, ray.end)
    near, far = (to_int(clamp(ray.v0 + ray.slope * at, 0.0, last)) >> shift for at in (u, stop))
    far = minimum(far, near + 1)
    first, width = frame.starts[level], (frame.cols - 1 >> shift) + 1

    def tile(band: Any) -> Any:
        col, row = map_cell(frame, ray.octant, i, band << shift)
        return first + (row >> shift) * width + (col >> shift)

    ray.near, ray.far = tile(near), tile(far)
    ray.number, ray.behind, ray.stop = i >> shift, u, stop
    ray.middle = clamp(((far << shift) - ray.v0) * ray.run, u, stop)


def _step(tiles: Array, ray: Ray) -> None:
    """Move the ray past its slab if it clears the tiles, or they are leaves. Else drop a level."""
    gap = minimum(
        _tile_gap(tiles[ray.near], ray, ray.u, ray.middle),
        _tile_gap(tiles[ray.far], ray, ray.middle, ray.stop),
    )
    clear = gap > ray.z_error
    passed = clear | (ray.level == 0)
    ray.state = where(clear, _state_after_slab(ray), where(passed, LOW, MOVING))
    ray.u = where(passed, ray.stop, ray.u)
    # Go up after the second half of a larger tile. The top level has only a first half.
    ray.level += where(passed, ray.number & 1, -1)


def _state_after_slab(ray: Ray) -> Any:
    return where(ray.stop < ray.end, MOVING, CLEAR)


def _tile_gap(tile: Any, ray: Ray, start: float, stop: float) -> Any:
    offset = ray.z0 - tile.base - tile.per_col * ray.col0 - tile.per_row * ray.row0
    rate = ray.climb - tile.per_col * ray.col_rate - tile.per_row * ray.row_rate
    over_plane = minimum(offset + rate * start, offset + rate * stop)
    over_top = minimum(ray.z0 + ray.climb * start, ray.z0 + ray.climb * stop) - tile.top
    return maximum(over_plane, over_top)


@traced_fma
def _prefetch_slab(heights: Array, frames: Array, rays: Rays, slot: int) -> None:
    ray = row(rays, slot)
    frame, i = frames[ray.octant], to_int(ray.behind) + lane_numbers()
    j = to_int(ray.v0 + ray.slope * i + 0.5)
    prefetch(heights, frame.corner + i * frame.u.step + j * frame.v.step)


@traced_fma
def _test_edges(heights: Array, frames: Array, rays: Rays, slot: int, locate: Any) -> Any:
    """Settle a low ray by its clearance over every edge that it crosses in its slab.

    Gives a bit for each column that is still in doubt. In a column the ray meets one or two cells.
    """
    ray = row(rays, slot)
    frame = frames[ray.octant]
    anti, first = frame.crossed, cell_at(frame.u, ray.behind)
    last = minimum(cell_at(frame.u, ray.stop), first | (1 << LEAF) - 1)
    i = minimum(first + lane_numbers(), last)
    near, far = maximum(i, ray.behind), minimum(i + 1, ray.stop)
    low = cell_at(frame.v, ray.v0 + ray.slope * near)
    high = minimum(cell_at(frame.v, ray.v0 + ray.slope * far), low + 1)
    middle = clamp((high - ray.v0) * ray.run, near, far)

    column, steps = frame.corner + i * frame.u.step, (frame.u.step, frame.v.step)
    lower = cell_corners(heights, column + low * frame.v.step, *steps, anti)
    upper = cell_corners(heights, column + high * frame.v.step, *steps, anti)
    upper = where(high > low, lower[2:], lower[:2]) + upper[2:]  # which saves two gathers

    def gap(corners: Any, j: Any, u: Any) -> Any:
        ground = interpolate(corners, u - i, ray.v0 + ray.slope * u - j, anti)
        return ray.z0 + ray.climb * u - ground

    def diagonal(j: Any) -> Any:
        sign = 2.0 * anti - 1.0  # diagonals are the lines u + sign × v = a whole number
        return (i + sign * (j + anti - ray.v0)) * (1.0 / (1.0 + sign * ray.slope))

    before = minimum(gap(lower, low, near), gap(lower, low, clamp(diagonal(low), near, middle)))
    after = minimum(gap(upper, high, far), gap(upper, high, clamp(diagonal(high), middle, far)))
    before = minimum(before, gap(lower, low, middle))
    clear = (before > ray.z_error) & (after > ray.z_error)
    # Beside a hole or the rim, being well below a rounded position's height proves nothing.
    buried = bits(minimum(before, after) < -ray.z_error) != 0
    buried &= (ray.inside > frame.holes) & ~locate
    ray.state = where(buried, BLOCKED, _state_after_slab(ray))
    return where(buried, 0, bits(~clear) & (2 << last - first) - 1)


@routine
def _test_exactly(
    heights: Array,
    frames: Array,
    starts: Array,
    ends: Array,
    rays: Rays,
    slot: int,
    doubts: int,
    hits: Array,
) -> None:
    """Test exactly, a column at a time, every triangle that a ray may meet where it is in doubt."""
    frame, index = frames[rays.octant[slot]], rays.index[slot]
    a, b = point_at(starts, index, frame), point_at(ends, index, frame)
    i, last = _columns(frame, rays, slot, doubts)
    nearest = math.inf
    while (i <= last) & (nearest == math.inf):
        lowest, highest = _rows(frame, rays, slot, i)
        for halves in range(2 * lowest, 2 * highest + 2):
            row, col, p, q, r = _anticlockwise(heights, frame, i, halves >> 1, halves & 1)
            fraction = intersect(p, q, r, a, b)
            if fraction < nearest:
                nearest, rays.state[slot] = fraction, BLOCKED
                if len(hits):
                    hit = hits[index]
                    hit.fraction, hit.row, hit.col, hit.half = fraction, row, col, halves & 1
        i += 1


@traced
def _columns(frame: Frame, rays: Rays, slot: int, doubts: int) -> tuple[int, int]:
    """The first and last column in doubt. At its ends, the true ray may reach into another."""
    ray = row(rays, slot)
    slab = cell_at(frame.u, ray.behind)
    first = slab + count_bits((doubts & -doubts) - 1)
    last = slab + sum(doubts >= 1 << lane for lane in range(1, LANES))
    return (
        where(first <= ray.start, cell_at(frame.u, ray.start - ray.xy_error), first),
        where(last + 1 >= ray.end, cell_at(frame.u, ray.end + ray.xy_error), last),
    )


@traced
def _rows(frame: Frame, rays: Rays, slot: int, i: int) -> tuple[int, int]:
    """The first and last cell that the true ray may meet in a column."""
    ray = row(rays, slot)
    near, far = (ray.v0 + ray.slope * clamp(u, ray.start, ray.end) for u in (i, i + 1))
    return cell_at(frame.v, near - 2 * ray.xy_error), cell_at(frame.v, far + 2 * ray.xy_error)


@traced
def _anticlockwise(
    heights: Array, frame: Frame, i: int, j: int, half: int
) -> tuple[int, int, Point, Point, Point]:
    """The map's row and column for an octant's cell, and the corners of one of its triangles."""
    i, j = i ^ frame.u.mask, j ^ frame.v.mask
    row, col = where(frame.swapped != 0, (i, j), (j, i))
    p, q, r = triangle(heights, frame, row, col, half)
    q, r = where(frame.anti != 0, (q, r), (r, q))
    return row, col, p, q, r
