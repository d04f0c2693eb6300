"""A viewshed's sweep, which decides nearly every vertex without casting a ray to it.

A quadrant of the map is swept outwards from the eye, a column at a time. A point that is d columns
out, w to the side and z above the eye has direction w / d and elevation z / d, and in those terms
an edge is still straight. Directions are cut into bins, each with a lower and an upper bound on
the horizon so far. A target under the one is hidden, over both is seen, and between them is left
UNSURE for an exact ray. Tiles that are wholly under the horizon are never read.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from gumption.kernels.jit import inlined_fma, kernel
from gumption.kernels.simd import at, clamp, maximum, minimum
from gumption.support.arrays import Array
from gumption.terrain.kernels.grid import LEAF, Frame, Point
from gumption.terrain.kernels.octant import into_octant

HIDDEN, SEEN, UNSURE = range(3)
#: In cells. Ground nearer than this has no usable direction; the caller bounds its elevation.
NEAREST = 2.0**-10

_WIDTH = 1 << LEAF


class _View(NamedTuple):
    u: float  # the eye, in the octant
    v: float
    z: float
    lift: float  # of targets above their vertices
    xy_error: float
    z_error: float
    middle: float  # where direction 0 falls among the bins
    bins: float  # to a unit of direction
    lower: Array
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
    half = len(lower) // 2
    view = _View(u, v, eye[2], lift, xy_error, z_error, half + 0.5, half - 2.0, lower, upper)
    rim, end = int(frame.u.first), int(frame.u.last)
    first = int(clamp(u + NEAREST + 1, frame.u.first, frame.u.last + 1))
    while first <= end:
        last = first if first == rim else minimum((first - 1 | _WIDTH - 1) + 1, end)
        count = _find_active(tiles, frame, view, first, last, active)
        for i in range(first, last + 1):
            low, high = _rows_in_view(frame, view, i)
            for slot in range(count):
                for j in range(maximum(active[slot], low), minimum(active[slot] + _WIDTH, high)):
                    _classify(heights, frame, view, i, j, states)
            for slot in range(count):
                for j in range(maximum(active[slot], low), minimum(active[slot] + _WIDTH, high)):
                    _raise_by_cell(heights, frame, view, i, j)
        first = last + 1


@inlined_fma
def _rows_in_view(frame: Frame, view: _View, column: int) -> tuple[int, int]:
    reach, first, stop = column - view.u + 1.0, frame.v.first, frame.v.last + 1
    return int(clamp(view.v - reach, first, stop)), int(clamp(view.v + reach + 1, first, stop))


@inlined_fma
def _find_active(
    tiles: Array, frame: Frame, view: _View, first: int, last: int, active: Array
) -> int:
    """List the first row of each tile in these columns that is not wholly under the horizon."""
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
        active[count] = j
        count += exposed
    return count


@inlined_fma
def _bin(view: _View, direction: float) -> int:
    return int(clamp(view.middle + view.bins * direction, 0.0, len(view.lower) - 1.0))


@inlined_fma
def _classify(heights: Array, frame: Frame, view: _View, i: int, j: int, states: Array) -> None:
    """Compare a vertex with the horizon of the columns before its own."""
    distance, aside = i - view.u, j - view.v
    vertex = frame.corner + i * frame.u.step + j * frame.v.step
    z, per_distance = at(heights, vertex) + view.lift, 1.0 / distance
    direction, elevation = aside * per_distance, (z - view.z) * per_distance
    index, z_error = np.uint64(_bin(view, direction)), view.z_error * per_distance
    if abs(aside) > distance + view.xy_error or not elevation + z_error >= view.lower[index]:
        return
    seen = (elevation - z_error > maximum(view.upper[index], view.lower[index])) & (distance > 1.5)
    if aside < 0:  # the last cell's diagonal lies across the way, `back` columns short
        back = 1.0 / (1.0 - direction)
        behind, beside = at(heights, vertex - frame.u.step), at(heights, vertex + frame.v.step)
        seen &= z - back * elevation - (back * behind + (1.0 - back) * beside) > view.z_error
    states[np.uint64(vertex)] = SEEN if seen else UNSURE


@inlined_fma
def _raise_by_cell(heights: Array, frame: Frame, view: _View, i: int, j: int) -> None:
    """Add what matters of the three edges that the cell from (i − 1, j) to (i, j + 1) owns.

    01 ── 11 ── 21      Its own are 10–11, 00–10 and 00–11. Triangle A is 00, 10, 11.
    │  ╱  │  ╱          An edge can be on the skyline only if it is a ridge, and the eye
    00 ── 10            is above one of its triangles' planes but not the other's.
    │  ╱
    0m
    """
    vertex, ahead, aside = (
        frame.corner + i * frame.u.step + j * frame.v.step,
        frame.u.step,
        frame.v.step,
    )
    has_0, has_2 = i > frame.u.first, i < frame.u.last
    has_m, has_1 = j > frame.v.first, j < frame.v.last
    z10 = at(heights, vertex) - view.z
    z11 = at(heights, vertex + aside) - view.z if has_1 else math.nan
    z00 = at(heights, vertex - ahead) - view.z if has_0 else math.nan
    z01 = at(heights, vertex - ahead + aside) - view.z if has_0 & has_1 else math.nan
    z21 = at(heights, vertex + ahead + aside) - view.z if has_2 & has_1 else math.nan
    z0m = at(heights, vertex - ahead - aside) - view.z if has_0 & has_m else math.nan
    d, w = i - view.u, j - view.v
    doubt = view.z_error * (d + abs(w) + 2)
    under_a = z10 - (z10 - z00) * d - (z11 - z10) * w  # A's plane, where the eye is
    # How sharply each edge is a ridge, and so how much higher the other plane is at the eye.
    far, low, diagonal = z10 - z00 - (z21 - z11), z00 - z0m - (z11 - z10), z00 + z11 - z10 - z01
    skylines = (
        _may_be_skyline(far, under_a, under_a + far * d, doubt),
        _may_be_skyline(low, under_a, under_a - low * w, doubt),
        _may_be_skyline(diagonal, under_a, under_a + diagonal * (w + 1 - d), doubt),
    )
    if not skylines[0] | skylines[1] | skylines[2]:
        return
    p00, p10, p11 = (d - 1, w, z00), (d, w, z10), (d, w + 1, z11)
    solid = not math.isnan(under_a)
    for edge, (p, q) in enumerate(((p10, p11), (p00, p10), (p00, p11))):
        if skylines[edge]:
            _raise_by_edge(view, p, q, solid)
    if skylines[0] | skylines[1]:
        _raise_by_vertex(heights, frame, view, i, j)
    if skylines[0] | skylines[2]:
        _raise_by_vertex(heights, frame, view, i, j + 1)


@inlined_fma
def _may_be_skyline(ridge: float, one: float, other: float, doubt: float) -> bool:
    """True for NaN too: the rim of a hole, or of the map, always may be."""
    both_face, both_hide = (one < -doubt) & (other < -doubt), (one > doubt) & (other > doubt)
    return not ((ridge < -doubt) | both_face | both_hide)


@inlined_fma
def _raise_by_edge(view: _View, p: Point, q: Point, solid: bool) -> None:
    """Raise the bounds by an edge, given from the eye with its nearer end first.

    It surely hides only if it is `solid`: the side of a triangle that is no hole.
    """
    if math.isnan(p[2] + q[2]):
        return
    if p[0] < NEAREST:
        share = NEAREST - p[0]
        p = (NEAREST, p[1] + share * (q[1] - p[1]), p[2] + share * (q[2] - p[2]))
    per_p, per_q = 1.0 / p[0], 1.0 / q[0]
    left, right = view.middle + view.bins * p[1] * per_p, view.middle + view.bins * q[1] * per_q
    at_left, at_right = p[2] * per_p, q[2] * per_q
    if left > right:
        left, right, at_left, at_right = right, left, at_right, at_left
    blur, z_error = 4 * view.xy_error * view.bins * per_p, view.z_error * per_p
    peak = maximum(at_left, at_right) + z_error
    rate = (at_right - at_left) / maximum(right - left, 1.0)
    # An edge within one bin's width is bounded by its peak, and hides nothing for sure.
    rise = abs(rate) * (0.5 + blur) + z_error if right - left >= 1.0 else math.inf
    count = float(len(view.lower))
    for index in range(
        int(clamp(left - blur, 0.0, count)), int(clamp(right + blur + 1, 0.0, count))
    ):
        slot = np.uint64(index)
        centre = at_left + rate * (index + 0.5 - left)
        view.upper[slot] = maximum(minimum(centre + rise, peak), view.upper[slot])
        covered = solid & (index >= left + blur) & (index + 1 <= right - blur)
        view.lower[slot] = maximum(centre - rise if covered else -math.inf, view.lower[slot])


@inlined_fma
def _raise_by_vertex(heights: Array, frame: Frame, view: _View, i: int, j: int) -> None:
    """Close the gap in a vertex's own bin, which neither of its edges covers alone."""
    distance, aside = i - view.u, j - view.v
    inland = (i > frame.u.first) & (j > frame.v.first) & (j < frame.v.last)
    if (
        inland
        & (abs(aside) <= distance + view.xy_error)
        & (distance > 1.0)
        & (2 * distance < view.bins)
    ):
        vertex = frame.corner + i * frame.u.step + j * frame.v.step
        z, step = at(heights, vertex), frame.v.step
        drop = maximum(z - minimum(at(heights, vertex - step), at(heights, vertex + step)), 0.0)
        around = z + at(heights, vertex - step) + at(heights, vertex + step)
        around += at(heights, vertex - frame.u.step) + at(heights, vertex - frame.u.step - step)
        elevation = (z - view.z - view.z_error) / distance - drop / view.bins + 0.0 * around
        index = np.uint64(_bin(view, aside / distance))
        view.lower[index] = maximum(elevation, view.lower[index])
