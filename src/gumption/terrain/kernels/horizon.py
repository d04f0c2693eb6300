"""A viewshed's sweep, which decides nearly every vertex without casting a ray to it.

A quadrant of the map is swept outwards from the eye, a column at a time. A point that is d columns
out, w to the side and z above the eye has direction w / d and elevation z / d, and in those terms
an edge is still straight. Directions are cut into bins, each with a lower and an upper bound on
the horizon so far. A target under the one is hidden, over both is seen, and between them is left
UNSURE for an exact ray. Tiles that are wholly under the horizon are never read. Of the
others, a vector holds the rows of one column.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from gumption.kernels.jit import inlined_fma, kernel, stack
from gumption.kernels.simd import (
    LANES,
    bits,
    clamp,
    columns,
    lane_numbers,
    lanes,
    lowest_bit,
    maximum,
    minimum,
    row,
    table,
    to_int,
    traced,
    traced_fma,
    where,
)
from gumption.support.arrays import Array
from gumption.terrain.kernels.grid import LEAF, Frame, Point
from gumption.terrain.kernels.octant import into_octant

HIDDEN, SEEN, UNSURE = range(3)
#: In cells. Ground nearer than this has no usable direction; the caller bounds its elevation.
NEAREST = 2.0**-10

_WIDTH = 1 << LEAF  # which is `LANES`
_PITCH = _WIDTH + 2
#: A tile's first row, and its heights with a ring of their neighbours, column by column.
PATCH = np.dtype([("first", "i8"), ("heights", "f8", _PITCH * _PITCH)])
# Edges as the eye sees them. They touch the bins from `start` to `stop`, and surely cover those
# from `near` to `far`. In bin `start + k` they are under `peak` and within `rise` of
# `base + rate × k`.
_EDGES = table(
    [(name, "f8") for name in ("base", "rate", "rise", "peak", "near", "far")]
    + [("start", "i4"), ("stop", "i4")]
)
_VERTICES = table([("elevation", "f8"), ("bin", "i4")])


class _View(NamedTuple):
    u: float  # the eye, in the octant
    v: float
    z: float
    lift: float  # of targets above their vertices
    xy_error: float
    z_error: float
    middle: float  # where direction 0 falls among the bins
    bins: float  # to a unit of direction
    lower: Array  # each has `LANES` to spare
    upper: Array


@kernel
def sweep(
    heights: Array,
    tiles: Array,
    frames: Array,
    quadrant: int,
    eye: Point,
    lift: float,
    xy_error: float,
    z_error: float,
    lower: Array,
    upper: Array,
    active: Array,
    states: Array,
) -> None:
    """Classify the vertices in one quadrant. `active` must have room for a row of tiles."""
    frame = frames[2 * quadrant + frames[2 * quadrant].crossed]  # cells split from (0, 0) to (1, 1)
    u, v = into_octant(frame, eye)
    half = (len(lower) - LANES) // 2
    view = _View(u, v, eye[2], lift, xy_error, z_error, half + 0.5, half - 2.0, lower, upper)
    edges, vertices = stack(3, _EDGES), stack(1, _VERTICES)[0]
    rim, end = int(frame.u.first), int(frame.u.last)
    first = int(clamp(u + NEAREST + 1, frame.u.first, frame.u.last + 1))
    while first <= end:
        last = first if first == rim else minimum((first - 1 | _WIDTH - 1) + 1, end)
        count = _find_active(tiles, frame, view, first, last, active)
        for slot in range(count):
            for column in range(_PITCH):
                _copy_column(heights, frame, active[slot], first, column)
        for i in range(first, last + 1):
            for slot in range(count):
                lit, seen = _classify(view, active[slot], first, i)
                if lit:
                    _mark(frame, active[slot], i, lit, seen, states)
            for slot in range(count):
                skylines = _find_skylines(view, active[slot], first, i)
                if skylines:
                    corners = _project(view, active[slot], first, i, skylines, edges, vertices)
                    while skylines:
                        _raise_by_edge(view, edges, lowest_bit(skylines))
                        skylines &= skylines - 1
                    while corners:
                        _raise_by_vertex(view, vertices, lowest_bit(corners))
                        corners &= corners - 1
        first = last + 1


@inlined_fma
def _rows_in_view(frame: Frame, view: _View, column: int) -> tuple[int, int]:
    reach, first, stop = column - view.u + 1.0, frame.v.first, frame.v.last + 1
    return int(clamp(view.v - reach, first, stop)), int(clamp(view.v + reach + 1, first, stop))


@inlined_fma
def _find_active(
    tiles: Array, frame: Frame, view: _View, first: int, last: int, active: Array
) -> int:
    """Note the first row of each tile in these columns that is not wholly under the horizon."""
    near, far = 1.0 / maximum(first - 1 - view.u, NEAREST / 2), 1.0 / (last - view.u)
    slab = ((maximum(first - 1, int(frame.u.first)) ^ frame.u.mask) >> LEAF) * frame.u_steps[0]
    low, high = _rows_in_view(frame, view, last)
    count = 0
    for j in range(low & -_WIDTH, high, _WIDTH):
        band = (minimum(j, int(frame.v.last) - 1) ^ frame.v.mask) >> LEAF
        rise = tiles[slab + band * frame.v_steps[0]].top + view.lift + view.z_error - view.z
        elevation = maximum(rise * near, rise * far)
        left, right = j - view.v - view.xy_error, j + _WIDTH - view.v + view.xy_error
        first_bin = _bin(view, minimum(left * near, left * far))
        exposed = False
        for index in range(first_bin, _bin(view, maximum(right * near, right * far)) + 1):
            exposed |= elevation >= view.lower[np.uint64(index)]
        active[count].first = j
        count += exposed
    return count


@traced_fma
def _bin(view: Any, direction: Any) -> Any:
    view = _View(*view)
    return to_int(clamp(view.middle + view.bins * direction, 0.0, view.lower.size - LANES - 1))


@traced
def _copy_column(heights: Array, frame: Frame, patch: Any, first: int, column: int) -> None:
    """Off the map, heights are NaN."""
    i = first - 1 + column
    is_on_map = (i >= frame.u.first) & (i <= frame.u.last)
    low, high = where(is_on_map, (to_int(frame.v.first), to_int(frame.v.last)), (0, -2))
    for k in range(_PITCH):
        j = patch.first - 1 + k
        height = heights[frame.corner + i * frame.u.step + j * frame.v.step]
        patch.heights[_PITCH * column + k] = where((j >= low) & (j <= high), height, math.nan)


def _around(view: _View, patch: Any, first: int, i: int) -> tuple[Any, Any, Any]:
    """How far out and aside a patch's vertices in a column are, and a way to read heights."""

    def height(out: int = 0, aside: int = 0) -> Any:
        return patch.heights[lanes(_PITCH * (i - first + 1 + out) + 1 + aside)]

    return i - view.u, lane_numbers() + patch.first - view.v, height


@traced_fma
def _classify(view: Any, patch: Any, first: int, i: int) -> tuple[int, int]:
    """Bits for the vertices that may be over the earlier columns' horizon, and that surely are."""
    view = _View(*view)
    distance, aside, height = _around(view, patch, first, i)
    z, per_distance = height() + view.lift, 1.0 / distance
    direction, elevation = aside * per_distance, (z - view.z) * per_distance
    index, z_error = _bin(view, direction), view.z_error * per_distance
    lower, upper = view.lower[index], view.upper[index]
    is_lit = (abs(aside) <= distance + view.xy_error) & (elevation + z_error >= lower)
    is_seen = (elevation - z_error > maximum(upper, lower)) & (distance > 1.5)
    # On one side, the last cell's diagonal lies across the way, `back` columns short.
    back = 1.0 / (1.0 - direction)
    diagonal = back * height(-1, 0) + (1.0 - back) * height(0, 1)
    is_seen &= (aside >= 0) | (z - back * elevation - diagonal > view.z_error)
    return bits(is_lit), bits(is_seen)


@traced
def _mark(frame: Frame, patch: Any, i: int, lit: int, seen: int, states: Array) -> None:
    """In place of each vertex that is not `lit`, the first that is gets marked again."""
    vertex = frame.corner + i * frame.u.step + patch.first * frame.v.step
    for k in range(LANES):
        lane = where(lit >> k & 1 != 0, k, lowest_bit(lit))
        states[vertex + lane * frame.v.step] = where(seen >> lane & 1 != 0, SEEN, UNSURE)


@traced_fma
def _find_skylines(view: Any, patch: Any, first: int, i: int) -> Any:
    """`LANES` bits for each of the three edges that a cell from (i − 1, j) to (i, j + 1) owns.

    01 ── 11 ── 21      Its own are 10–11, 00–10 and 00–11. Triangle A is 00, 10, 11.
    │  ╱  │  ╱          An edge can be on the skyline only if it is a ridge, and the eye
    00 ── 10            is above one of its triangles' planes but not the other's.
    │  ╱
    0m
    """
    view = _View(*view)
    d, w, height = _around(view, patch, first, i)
    places = (0, 0), (0, 1), (-1, 0), (-1, 1), (1, 1), (-1, -1)
    z10, z11, z00, z01, z21, z0m = (height(*place) - view.z for place in places)
    doubt = view.z_error * (d + abs(w) + 2)
    under_a = z10 - (z10 - z00) * d - (z11 - z10) * w  # A's plane, where the eye is
    # How sharply each edge is a ridge, and so how much higher the other plane is at the eye.
    far, low, diagonal = z10 - z00 - (z21 - z11), z00 - z0m - (z11 - z10), z00 + z11 - z10 - z01
    skylines = (
        _may_be_skyline(far, under_a, under_a + far * d, doubt) & _is_known(z10 + z11),
        _may_be_skyline(low, under_a, under_a - low * w, doubt) & _is_known(z00 + z10),
        _may_be_skyline(diagonal, under_a, under_a + diagonal * (w + 1 - d), doubt)
        & _is_known(z00 + z11),
    )
    is_in_view = abs(w) < d + 2
    return sum(bits(flags & is_in_view) << LANES * edge for edge, flags in enumerate(skylines))


def _may_be_skyline(ridge: Any, one: Any, other: Any, doubt: Any) -> Any:
    """True for NaN too: the rim of a hole, or of the map, always may be."""
    both_face, both_hide = (one < -doubt) & (other < -doubt), (one > doubt) & (other > doubt)
    return ~((ridge < -doubt) | both_face | both_hide)


def _is_known(height: Any) -> Any:
    return height < math.inf


@traced_fma
def _project(
    view: Any, patch: Any, first: int, i: int, skylines: int, edges: Array, vertices: Any
) -> Any:
    """Fill `edges` and `vertices`, and give a bit for each vertex that may end a skyline."""
    view = _View(*view)
    d, w, height = _around(view, patch, first, i)
    p00 = d - 1, w, height(-1, 0) - view.z
    p10, p11 = (d, w, height() - view.z), (d, w + 1, height(0, 1) - view.z)
    is_solid = _is_known(p00[2] + p10[2] + p11[2])
    for edge, ends in enumerate(((p10, p11), (p00, p10), (p00, p11))):
        _project_edge(view, *ends, is_solid, columns(edges[edge]))

    # A vertex closes the gap in its own bin, which neither of its edges covers alone.
    drop = maximum(height() - minimum(height(0, -1), height(0, 1)), 0.0)
    vertex = columns(vertices)
    vertex.elevation = (p10[2] - view.z_error) * (1.0 / d) - drop * (1.0 / view.bins)
    vertex.bin = _bin(view, w * (1.0 / d))
    is_inland = is_solid & _is_known(height(0, -1) + height(-1, -1))
    is_usable = is_inland & (abs(w) <= d + view.xy_error) & (d > 1.0) & (2 * d < view.bins)
    far, low, diagonal = (skylines >> LANES * edge for edge in range(3))
    return bits(is_usable) & (far | low | (far | diagonal) << 1 | 1)


def _project_edge(view: _View, p: Point, q: Point, is_solid: Any, edge: Any) -> None:
    """The ends are given from the eye, the nearer first.

    An edge surely hides only if it `is_solid`: the side of a triangle that is no hole.
    """
    share = maximum(NEAREST - p[0], 0.0)
    p = maximum(p[0], NEAREST), p[1] + share * (q[1] - p[1]), p[2] + share * (q[2] - p[2])
    per_p, per_q = 1.0 / p[0], 1.0 / q[0]
    one = view.middle + view.bins * p[1] * per_p, p[2] * per_p
    other = view.middle + view.bins * q[1] * per_q, q[2] * per_q
    (left, at_left), (right, at_right) = where(one[0] > other[0], (other, one), (one, other))
    blur, z_error = 4 * view.xy_error * view.bins * per_p, view.z_error * per_p
    edge.peak = maximum(at_left, at_right) + z_error
    edge.rate = rate = (at_right - at_left) / maximum(right - left, 1.0)
    # An edge within one bin's width is bounded by its peak, and hides nothing for sure.
    edge.rise = where(right - left >= 1.0, abs(rate) * (0.5 + blur) + z_error, math.inf)
    count = view.lower.size - LANES
    edge.start = to_int(clamp(left - blur, 0.0, count))
    edge.stop = to_int(clamp(right + blur + 1, 0.0, count))
    edge.base = at_left + rate * (edge.start + 0.5 - left)
    edge.near, edge.far = where(is_solid, left + blur, math.inf), right - blur


@inlined_fma
def _raise_by_edge(view: _View, edges: Array, number: int) -> None:
    start, stop = _span(edges, number)
    while start < stop:
        _raise_bins(view, edges, number, start)
        start += LANES


@traced
def _span(edges: Array, number: int) -> tuple[int, int]:
    edge = row(edges[number >> LEAF], number & LANES - 1)
    return edge.start, edge.stop


@traced_fma
def _raise_bins(view: Any, edges: Array, number: int, first: int) -> None:
    view, edge = _View(*view), row(edges[number >> LEAF], number & LANES - 1)
    index, slots = lane_numbers() + first, lanes(first)
    centre = edge.base + edge.rate * (index - edge.start)
    highest = where(index < edge.stop, minimum(centre + edge.rise, edge.peak), -math.inf)
    view.upper[slots] = maximum(highest, view.upper[slots])
    is_covered = (index >= edge.near) & (index + 1 <= edge.far)
    view.lower[slots] = maximum(where(is_covered, centre - edge.rise, -math.inf), view.lower[slots])


@traced
def _raise_by_vertex(view: Any, vertices: Any, lane: int) -> None:
    lower, vertex = _View(*view).lower, row(vertices, lane)
    lower[vertex.bin] = maximum(vertex.elevation, lower[vertex.bin])
