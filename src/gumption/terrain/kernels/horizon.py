"""A viewshed's sweep, which decides nearly every vertex without casting a ray to it.

A quarter of the map is swept outwards from the eye, a column at a time. A point that is d columns
out, w to the side and z above the eye has direction w / d and elevation z / d, and in those terms
an edge is still straight. Directions are cut into bins, each with a lower and an upper bound on
the horizon so far. A target under the one is hidden, over the other is seen, and between them is
left UNSURE for an exact ray.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from gumption.terrain.kernels.chunks import TOP
from gumption.terrain.kernels.grid import LEAF, Array, Frame, Point, at, clamp, greater, lesser
from gumption.terrain.kernels.jit import inlined, kernel
from gumption.terrain.kernels.sector import Sector, into_sector, sector_of

HIDDEN, SEEN, UNSURE = range(3)
#: In cells. Ground nearer than this has no usable direction; the caller bounds its elevation.
NEAREST = 2.0**-10

_WIDTH = 1 << LEAF


class _View(NamedTuple):
    u: float  # the eye, in the sector
    v: float
    z: float
    middle: float  # the bin of direction 0, and the bins per unit of direction
    bins: float
    drift: float
    slack: float


@kernel
def sweep(
    heights: Array,
    chunks: Array,
    frames: Array,
    quarter: int,
    eye: Point,
    lift: float,
    drift: float,
    slack: float,
    lower: Array,
    upper: Array,
    active: Array,
    verdicts: Array,
) -> None:
    """Judge one quarter's vertices, `lift` above the ground. `active` has room for a row of chunks."""
    frame = frames[0]
    sector = sector_of(frame, quarter >= 2, quarter % 2 == 1, np.bool_(False))
    u, v = into_sector(frame, sector, eye)
    view = _View(u, v, eye[2], len(lower) / 2, len(lower) / 2 - 2, drift, slack)
    # The vertices of column `first` are the far side of a strip of cells that is off the map.
    column = int(clamp(u + NEAREST + 1, float(sector.u.first), sector.u.last + 1.0))
    while column <= sector.u.last:
        last = (
            column
            if column == sector.u.first
            else min((column - 1 | _WIDTH - 1) + 1, sector.u.last)
        )
        count = _find_active(chunks, frame, sector, view, column, last, lift, lower, active)
        for i in range(column, last + 1):
            reach = i - u + 1.0
            low, high = int(greater(v - reach, 0.0)), int(clamp(v + reach, -1.0, sector.v.last))
            for slot in range(count):
                for j in range(max(active[slot], low), min(active[slot] + _WIDTH, high + 1)):
                    _judge(heights, sector, view, i, j, lift, lower, upper, verdicts)
            for slot in range(count):
                for j in range(max(active[slot], low), min(active[slot] + _WIDTH, high + 1)):
                    _raise_by_cell(heights, sector, view, i, j, lower, upper)
        column = last + 1


@inlined
def _find_active(
    chunks: Array,
    frame: Frame,
    sector: Sector,
    view: _View,
    column: int,
    last: int,
    lift: float,
    lower: Array,
    active: Array,
) -> int:
    """List the first row of each chunk in these columns that is not wholly under the horizon."""
    near, far = 1.0 / greater(column - 1 - view.u, NEAREST / 2), 1.0 / (last - view.u)
    reach = last - view.u + 1.0
    slab = (max(column - 1, sector.u.first) ^ sector.u.mask) >> LEAF
    count = 0
    low = int(clamp(view.v - reach, 0.0, sector.v.last)) & -_WIDTH
    for j in range(low, int(clamp(view.v + reach, -1.0, sector.v.last)) + 1, _WIDTH):
        band = min(j, sector.v.last - 1) >> LEAF
        row, col = (slab, band) if sector.swapped else (band, slab)
        rise = chunks[row * frame.widths[0] + col, TOP] + lift + view.slack - view.z
        elevation = greater(rise * near, rise * far)
        left, right = j - view.v - view.drift, j + _WIDTH - view.v + view.drift
        first_bin = _bin(view, lesser(left * near, left * far))
        last_bin = _bin(view, greater(right * near, right * far))
        exposed = False
        for index in range(first_bin, last_bin + 1):
            exposed |= elevation >= lower[np.uint64(index)]
        active[count] = j
        count += exposed
    return count


@inlined
def _bin(view: _View, direction: float) -> int:
    return int(clamp(view.middle + view.bins * direction, 0.0, 2 * view.middle - 1))


@inlined
def _judge(
    heights: Array,
    sector: Sector,
    view: _View,
    i: int,
    j: int,
    lift: float,
    lower: Array,
    upper: Array,
    verdicts: Array,
) -> None:
    """Compare a vertex with the horizon of the columns before its own."""
    distance, aside = i - view.u, j - view.v
    if abs(aside) > distance + view.drift:
        return
    vertex = sector.corner + i * sector.u.step + j * sector.v.step
    z, per_distance = at(heights, vertex) + lift, 1.0 / distance
    direction, elevation = aside * per_distance, (z - view.z) * per_distance
    index, slack = np.uint64(_bin(view, direction)), view.slack * per_distance
    if not elevation + slack >= lower[index]:
        return
    seen = (elevation - slack > upper[index]) & (distance > 1.5)
    if (aside > 0) == (sector.anti == 1):  # the last cell's diagonal lies across the way
        back = 1.0 / (1.0 + abs(direction))
        beside = j - 1 if aside > 0 else j + 1
        behind = at(heights, vertex - sector.u.step)
        ground = back * behind + (1.0 - back) * at(heights, vertex + (beside - j) * sector.v.step)
        seen &= z - back * elevation - ground > view.slack
    verdicts[np.uint64(vertex)] = SEEN if seen else UNSURE


@inlined
def _raise_by_cell(
    heights: Array, sector: Sector, view: _View, i: int, j: int, lower: Array, upper: Array
) -> None:
    """Add three edges of the cell from (i − 1, j) to (i, j + 1); its neighbours add the others."""
    vertex = sector.corner + i * sector.u.step + j * sector.v.step
    behind, beside = i > sector.u.first, j < sector.v.last
    z10 = at(heights, vertex)
    z11 = at(heights, vertex + sector.v.step) if beside else math.nan
    z00 = at(heights, vertex - sector.u.step) if behind else math.nan
    z01 = at(heights, vertex - sector.u.step + sector.v.step) if behind & beside else math.nan
    whole = not math.isnan(z00 + z01 + z10 + z11)
    d, w = i - view.u, j - view.v
    p00, p01, p10, p11 = (d - 1, w, z00), (d - 1, w + 1, z01), (d, w, z10), (d, w + 1, z11)
    for p, q in ((p10, p11), (p00, p10), (p01, p10) if sector.anti else (p00, p11)):
        _raise_by_edge(view, p, q, whole, lower, upper)


@inlined
def _raise_by_edge(
    view: _View, p: Point, q: Point, whole: bool, lower: Array, upper: Array
) -> None:
    """Raise the bounds by an edge, whose nearer end is p. Only `whole` ground surely hides."""
    if math.isnan(p[2] + q[2]):
        return
    if p[0] < NEAREST:
        share = (NEAREST - p[0]) / greater(q[0] - p[0], 1.0)
        p = (NEAREST, p[1] + share * (q[1] - p[1]), p[2] + share * (q[2] - p[2]))
    per_p, per_q = 1.0 / p[0], 1.0 / q[0]
    left, right = view.middle + view.bins * p[1] * per_p, view.middle + view.bins * q[1] * per_q
    at_left, at_right = (p[2] - view.z) * per_p, (q[2] - view.z) * per_q
    if left > right:
        left, right, at_left, at_right = right, left, at_right, at_left
    blur, slack = 4 * view.drift * view.bins * per_p, view.slack * per_p
    peak = greater(at_left, at_right) + slack
    rate = (at_right - at_left) / greater(right - left, 1.0)
    # An edge within one bin's width is bounded by its peak, and hides nothing for sure.
    rise = abs(rate) * (0.5 + blur) + slack if right - left >= 1.0 else math.inf
    count = 2 * view.middle
    for index in range(
        int(clamp(left - blur, 0.0, count)), int(clamp(right + blur + 1, 0.0, count))
    ):
        slot = np.uint64(index)
        centre = at_left + rate * (index + 0.5 - left)
        upper[slot] = greater(lesser(centre + rise, peak), upper[slot])
        covered = whole & (index >= left + blur) & (index + 1 <= right - blur)
        lower[slot] = greater(centre - rise if covered else -math.inf, lower[slot])
