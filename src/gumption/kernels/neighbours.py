"""Pairs of an observer and a target within its range and view cone, and their measures.

Targets are sorted into square buckets, which share the slots of a hash table. A row of buckets
takes consecutive slots, so each row that an observer's range covers is one run of targets. Empty
buckets cost nothing, however far apart the crowd is.

Points and facings are the user's own rows. Where there is only one row, it serves every index.
"""

from __future__ import annotations

import math
from typing import Any

from gumption.kernels.jit import direct_kernel
from gumption.kernels.simd import (
    LANES,
    at,
    bits,
    clamp,
    lane_numbers,
    lanes,
    lowest_bit,
    maximum,
    minimum,
    sqrt,
    to_int,
    traced,
    where,
)
from gumption.support.arrays import Array

#: How many numbers a point has, how many a facing has, and where a point of three has its height.
Layout = tuple[int, int, int]
#: The rows of a table of targets: x, y, height, the row of its bucket, and its own number.
FIELDS = 5

_PAIR_BITS = 32  # a pair is the number observer << _PAIR_BITS | target
_MIDDLE = 2.0**30  # of the buckets along each axis
_EDGE = 1e-12  # keeps a target that is on the cone's edge from being rounded out of it
_GOLDEN = 0x9E3779B9  # 2³² over the golden ratio, whose multiples spread most evenly


@direct_kernel
def sort_targets(targets: Array, layout: Layout, size: float, firsts: Array, table: Array) -> None:
    """Fill `table` in order of slot, and `firsts`, which starts at 0, with where each slot starts.

    `firsts` is one longer than a power of two, and `table` has `LANES` columns to spare.
    """
    slots = len(firsts) - 1
    for i in range(len(targets)):
        firsts[_slot_of(targets, layout, i, size, slots)] += 1
    for slot in range(slots):
        firsts[slot + 1] += firsts[slot]
    for i in range(len(targets)):
        _enter(targets, layout, i, size, firsts, table, table.shape[1])


@traced
def _slot_of(targets: Array, layout: Layout, i: int, size: float, slots: int) -> Any:
    x, y, _ = _upright(targets, layout[0], layout[2], i)
    return _slot(_bucket(y, size), _bucket(x, size), slots)


@traced
def _enter(
    targets: Array, layout: Layout, i: int, size: float, firsts: Array, table: Array, width: int
) -> None:
    slot = _slot_of(targets, layout, i, size, firsts.size - 1)
    firsts[slot] = place = firsts[slot] - 1
    x, y, z = _upright(targets, layout[0], layout[2], i)
    for field, value in enumerate((x, y, z, _bucket(y, size), i)):
        table[field * width + place] = value


@direct_kernel
def find_pairs(
    eyes: Array,
    facings: Array,
    layout: Layout,
    ranges: Array,
    angles: Array,
    teams: Array,
    target_teams: Array,
    size: float,
    firsts: Array,
    table: Array,
    start: int,
    stop: int,
    pairs: Array,
) -> tuple[int, int]:
    """Fill `pairs` from observer `start` on. Gives the observer to resume at, and the count.

    The count is −1 if that observer's facing is zero.
    """
    slots, width = len(firsts) - 1, table.shape[1]
    count, total, angle, cosine = 0, at(firsts, slots), 360.0, -1.0
    for i in range(start, stop):
        if len(pairs) - count <= total:
            return i, count
        facing, is_zero = _facing(facings, layout, i)
        if is_zero:
            return i, -1
        if at(angles, i) != angle:
            angle = at(angles, i)
            cosine = math.cos(angle * (math.pi / 360))
        eye, reach, team = _upright(eyes, layout[0], layout[2], i), at(ranges, i), at(teams, i)
        left, span, row, last_row = _buckets_in_range(eye, reach, size, slots)
        while row <= last_row:
            j, end, wrapped = _run(firsts, row, left, span)
            for _ in range(2):
                while j < end:
                    found = _may_see(eye, reach, facing, cosine, layout, table, width, j, end, row)
                    while found:
                        target = int(at(table, 4 * width + j + lowest_bit(found)))
                        pairs[count] = i << _PAIR_BITS | target
                        count, found = count + (team != at(target_teams, target)), found & found - 1
                    j += LANES
                j, end = 0, wrapped
            row += 1
    return stop, count


@traced
def _buckets_in_range(eye: Any, reach: float, size: float, slots: int) -> Any:
    """The first column, how many there are, and the first and last row.

    Where it is quicker to try every slot, that is given as one row, numbered −1.
    """
    reach = reach * (1 + _EDGE)
    left, right, top, bottom = (_bucket(x + way, size) for x in eye[:2] for way in (-reach, reach))
    span = right - left + 1
    return where(span * (bottom - top + 1) < slots, (left, span, top, bottom), (0, slots, -1, -1))


@traced
def _run(firsts: Array, row: int, left: int, span: int) -> tuple[int, int, int]:
    """Where the targets of some buckets start and end, and how many more wrap round to 0."""
    slots = firsts.size - 1
    slot = where(row < 0, 0, _slot(row, left, slots))
    return firsts[slot], firsts[slot + span], firsts[maximum(slot + span - slots, 0)]


@traced
def _may_see(
    eye: Any,
    reach: float,
    facing: Any,
    cosine: float,
    layout: Layout,
    table: Array,
    width: int,
    j: int,
    end: int,
    row: int,
) -> Any:
    """A bit for each target from `j` on. A facing of two numbers has a cone that ignores height."""
    dx, dy, dz = (table[lanes(axis * width + j)] - eye[axis] for axis in range(3))
    distance = sqrt(dx * dx + dy * dy + dz * dz)
    length = sqrt(dx * dx + dy * dy + dz * dz * (layout[1] == 3))
    is_ahead = dx * facing[0] + dy * facing[1] + dz * facing[2] >= (cosine - _EDGE) * length
    is_in_row = (table[lanes(3 * width + j)] == row) | (row < 0)
    return bits((distance <= reach) & is_ahead & is_in_row & (lane_numbers() < end - j))


@direct_kernel
def lines_between(eyes: Array, targets: Array, pairs: Array, starts: Array, ends: Array) -> None:
    for k in range(len(pairs)):
        _copy_line(eyes, targets, eyes.shape[1], at(pairs, k), k, starts, ends)


@traced
def _copy_line(
    eyes: Array, targets: Array, width: int, pair: int, k: int, starts: Array, ends: Array
) -> None:
    for points, index, rows in zip((eyes, targets), _parted(pair), (starts, ends), strict=True):
        for axis in (0, 1, width - 1):
            rows[width * k + axis] = points[width * index + axis]


@direct_kernel
def measure(
    eyes: Array,
    targets: Array,
    facings: Array,
    layout: Layout,
    pairs: Array,
    degrees: Array,
    observer: Array,
    target: Array,
    distance: Array,
    bearing: Array,
    visibility: Array,
) -> None:
    """Fill the last five, for the pairs whose degree of visibility is not 0.

    It uses up `pairs` and `degrees`.
    """
    count = 0
    for k in range(len(pairs)):  # with no branch, which would be hard to predict
        pairs[count], degrees[count] = pairs[k], degrees[k]
        count += at(degrees, k) != 0
    for k in range(len(observer)):
        visibility[k], offset = degrees[k], _offset(eyes, targets, facings, layout, at(pairs, k))
        observer[k], target[k], distance[k], degrees[k], bearing[k] = offset
    for k in range(len(observer)):  # in a loop of its own, which LLVM makes into vectors
        bearing[k] = _angle(degrees[k], bearing[k])


@traced
def _offset(eyes: Array, targets: Array, facings: Array, layout: Layout, pair: int) -> Any:
    """A pair's two numbers and their distance, and how far the target is ahead and aside."""
    who, whom = _parted(pair)
    a, b = (_upright(p, layout[0], layout[2], i) for p, i in ((eyes, who), (targets, whom)))
    x, y, z = (end - start for start, end in zip(a, b, strict=True))
    fx, fy, _ = _upright(facings, layout[1], layout[2], who)
    return who, whom, sqrt(x * x + y * y + z * z), fx * x + fy * y, fx * y - fy * x


@traced
def _angle(x: Any, y: Any) -> Any:
    """atan2(y, x) in degrees. With no branches, it is several times as quick as the C library's."""
    low, high = minimum(abs(x), abs(y)), maximum(maximum(abs(x), abs(y)), 5e-324)
    is_steep = low > (math.sqrt(2) - 1) * high  # so it is measured from the diagonal
    tangent = where(is_steep, low - high, low) / where(is_steep, low + high, high)
    half, series = tangent / (1 + sqrt(1 + tangent * tangent)), 0.0
    for power in range(23, 0, -2):  # the tangent of half the angle is under 0.2
        series = 1 / power - series * (half * half)
    angle = where(is_steep, 45.0, 0.0) + half * series * (360 / math.pi)
    angle = where(abs(y) > abs(x), 90 - angle, angle)
    angle = where(x < 0, 180 - angle, angle)
    return where(1 / y < 0, -angle, angle)


@direct_kernel
def choose(
    observer: Array, scores: Array, pairs: Any, seen: Array, counts: Array, chosen: Any
) -> None:
    """For each observer, copy the first pair that has its highest score, if that is above −∞.

    `pairs` and `chosen` are columns of target, distance, bearing and visibility.
    """
    k = 0
    for i in range(len(seen)):
        first, best, highest = k, -1, -math.inf
        while k < len(observer) and at(observer, k) == i:
            best, highest = where(at(scores, k) > highest, (k, at(scores, k)), (best, highest))
            k += 1
        seen[i], counts[i] = best >= 0, k - first
        _set_row(chosen, i, _get_row(pairs, best) if best >= 0 else (-1, math.inf, 0.0, 0.0))


@traced
def _get_row(columns: Any, index: int) -> Any:
    return tuple(column[index] for column in columns)


@traced
def _set_row(columns: Any, index: int, values: Any) -> None:
    for column, value in zip(columns, values, strict=True):
        column[index] = value


def _parted(pair: Any) -> tuple[Any, Any]:
    return pair >> _PAIR_BITS, pair & (1 << _PAIR_BITS) - 1


@traced
def _upright(rows: Array, width: int, up: int, index: int) -> Any:
    """A row's x, y and height, which is 0 if it has none."""
    first, has_height = minimum(width * index, rows.size - width), width == 3
    along = where(has_height, 3 - up, 1)
    return rows[first], rows[first + along], where(has_height, rows[first + up], 0.0)


@traced
def _facing(facings: Array, layout: Layout, index: int) -> Any:
    """A unit vector with z up, and whether there is none."""
    x, y, z = _upright(facings, layout[1], layout[2], index)
    length = sqrt(x * x + y * y + z * z)
    return (x / length, y / length, z / length), length == 0


def _bucket(position: float, size: float) -> Any:
    return to_int(clamp(position / size + _MIDDLE, 0.0, 2 * _MIDDLE - 1))


def _slot(row: int, col: int, slots: int) -> Any:
    return ((row * _GOLDEN & 2**32 - 1) * slots >> 32) + col & slots - 1
