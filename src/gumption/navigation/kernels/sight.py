"""Exact lines of sight among square walls, and all that one eye sees.

A line is blocked if it enters the inside of the walls, taken together, or passes between two that
meet at a corner. `opaque` has a clear border, whose cells reach out without end. So grid line i,
at origin + i × size as float64 computes it, lies between cells i and i + 1.
"""

from __future__ import annotations

import math
from typing import Any

from gumption.kernels.jit import direct_kernel, inlined, kernel, routine, stack
from gumption.kernels.predicates import side, two_sum
from gumption.kernels.simd import (
    LANES,
    at,
    bits,
    clamp,
    columns,
    floor,
    fma,
    lane_numbers,
    lowest_bit,
    maximum,
    minimum,
    table,
    to_int,
    traced,
    where,
)
from gumption.support.arrays import Array

#: The first grid line, a cell's size, 1 over that, and the number of cells within the border.
Axis = tuple[float, float, float, float]
#: The numbers that `sweep` keeps for each beam that waits. There is at most one to a row.
BEAM = 5

_CLEAR = -1
_STEPS_TOGETHER = 48
_UNIT = 2.0**44  # of the fixed-point error term, across one cell
_DOUBT = 1e-14  # more than the relative error of a slope
_HAIR = 1e-9  # radians
# Lines on their way, measured in cells. `error` is as in `_blocker`.
_WALK = table(
    [(name, "f8") for name in ("run", "rise", "error", "doubt")]
    + [(name, "i4") for name in ("cell", "sideways", "onwards", "steps")]
    + [("is_blocked", "?"), ("is_unsure", "?")]
)


@traced
def _line(axis: Axis, index: Any) -> Any:
    return axis[0] + index * axis[1]


@traced
def _cells_at(axis: Axis, x: float) -> tuple[int, int]:
    """The cells just before and just after a coordinate. They differ if it is on a grid line."""
    origin, _, per_size, count = axis
    line = to_int(clamp((x - origin) * per_size + 1, 0.0, count + 1)) - 1
    line = line - ((line >= 0) & (x < _line(axis, line)))
    line = line + ((line < count) & (x >= _line(axis, line + 1)))
    return line + 1 - ((line >= 0) & (x == _line(axis, line))), line + 1


@direct_kernel
def sees(opaque: Array, frame: Array, ax: float, ay: float, bx: float, by: float) -> bool:
    across, down = _axes(frame)
    return _blocker(opaque, across, down, ax, ay, bx, by) == _CLEAR


@direct_kernel
def see_each(
    opaque: Array, words: Array, frame: Array, starts: Array, ends: Array, seen: Array
) -> None:
    """Points are rows of x and y, and a lone start or end serves every line.

    `words` is `opaque` as int32, which can be gathered. Lines first walk together in vectors, and
    those that are left in doubt, or are long, then go one by one.
    """
    across, down = _axes(frame)
    walk = stack(1, _WALK)[0]
    for first in range(0, len(seen), LANES):
        walking = _set_out(walk, words, across, down, starts, ends, first)
        for _ in range(_STEPS_TOGETHER):
            if not walking:
                break
            walking = _step(walk, words)
        clear, unsure = _outcome(walk)
        unsure |= walking
        for i in range(first, minimum(first + LANES, len(seen))):
            seen[i] = clear >> (i - first) & 1
        while unsure:
            i = first + lowest_bit(unsure)
            unsure &= unsure - 1
            if i < len(seen):
                (ax, ay), (bx, by) = _row(starts, i), _row(ends, i)
                seen[i] = _blocker(opaque, across, down, ax, ay, bx, by) == _CLEAR


@traced
def _row(points: Array, index: Any) -> tuple[Any, Any]:
    index = minimum(2 * index, points.size - 2)
    return points[index], points[index + 1]


@traced
def _is_opaque(words: Array, cell: Any) -> Any:
    return (words[cell >> 2] >> ((cell & 3) << 3) & 1) != 0


@traced
def _set_out(
    walk: Any, words: Array, across: Axis, down: Axis, starts: Array, ends: Array, first: int
) -> Any:
    """Start the lines from `first` on. Gives a bit for each that has yet to be decided."""
    line, index = columns(walk), lane_numbers() + first
    is_unsure, steps, parts = False, 0, []
    for axis, a, b in zip((across, down), _row(starts, index), _row(ends, index), strict=True):
        a, b = ((end - axis[0]) * axis[2] for end in (a, b))
        for end in (a, b):
            is_near_grid_line = abs(end - floor(end) - 0.5) > 0.499
            is_unsure = is_near_grid_line | (end < 0) | (end > axis[3]) | is_unsure
        gap = where(b > a, floor(a) + 1 - a, a - floor(a))
        parts.append((floor(a) + 1, where(b > a, 1.0, -1.0), abs(b - a), gap))
        steps = abs(floor(b) - floor(a)) + steps
    (col, sign_x, line.run, gap_x), (row, sign_y, line.rise, gap_y) = parts
    width = across[3] + 2
    rounding = 1e-14 * sum(abs(axis[0]) * axis[2] + axis[3] + 64 for axis in (across, down))
    line.cell, line.steps = to_int(row * width + col), to_int(steps)
    line.sideways, line.onwards = to_int(sign_x), to_int(sign_y * width)
    line.error, line.doubt = gap_x * line.rise - gap_y * line.run, (line.run + line.rise) * rounding
    line.is_blocked, line.is_unsure = _is_opaque(words, line.cell), is_unsure | (line.doubt > 1e-6)
    return _walking(line)


@traced
def _step(walk: Any, words: Array) -> Any:
    """On to the next cell. Near a corner, a wall on either side of it puts the line in doubt."""
    line = columns(walk)
    is_on, by_side = (line.steps > 0) & ~line.is_blocked, line.error < 0
    ahead = line.cell + where(by_side, line.sideways, line.onwards)
    aside = line.cell + where(by_side, line.onwards, line.sideways)
    meets_wall, is_close = _is_opaque(words, ahead), abs(line.error) <= line.doubt
    line.is_unsure |= is_on & is_close & (meets_wall | _is_opaque(words, aside))
    line.is_blocked |= is_on & meets_wall
    line.cell, line.steps = ahead, line.steps - 1
    line.error += where(by_side, line.rise, -line.run)
    return _walking(line)


@traced
def _walking(line: Any) -> Any:
    return bits((line.steps > 0) & ~line.is_blocked & ~line.is_unsure)


@traced
def _outcome(walk: Any) -> tuple[int, int]:
    """A bit for each line that met no wall, and one for each that is in doubt."""
    line = columns(walk)
    return bits(~line.is_blocked), bits(line.is_unsure)


@traced
def _axes(frame: Array) -> tuple[Any, ...]:
    return tuple(tuple(frame[4 * axis + field] for field in range(4)) for axis in range(2))


@routine
def _blocker(
    opaque: Array, across: Axis, down: Axis, ax: float, ay: float, bx: float, by: float
) -> int:
    """The flat index of a cell that blocks the line from a to b, or `_CLEAR`."""
    width = opaque.shape[1]
    ax, ay, bx, by = where(ax <= bx, (ax, ay, bx, by), (bx, by, ax, ay))
    (left, col), (last_col, _) = _cells_at(across, ax), _cells_at(across, bx)
    (above_a, below_a), (above_b, below_b) = _cells_at(down, ay), _cells_at(down, by)
    if ay == by:
        if ax == bx:
            upper = at(opaque, above_a * width + left) & at(opaque, above_a * width + col)
            lower = at(opaque, below_a * width + left) & at(opaque, below_a * width + col)
            return below_a * width + col if upper & lower else _CLEAR
        return _along(opaque, above_a * width + col, below_a * width + col, 1, last_col - col + 1)
    row, last_row, sign = where(ay < by, (below_a, above_b, 1), (above_a, below_b, -1))
    cell, stride, steps = row * width + col, sign * width, sign * (last_row - row)
    if ax == bx:
        return _along(opaque, cell - col + left, cell, stride, steps + 1)

    # `error` is below zero if the line leaves its cell by the side, and above if by the end.
    run, rise, behind = bx - ax, abs(by - ay), int(sign < 0)
    scale = _UNIT / (across[1] * rise + down[1] * run)
    lead = (_line(across, col) - ax) * rise - sign * (_line(down, row - behind) - ay) * run
    sizes = (abs(across[0]) + abs(ax) + abs(bx)) * rise + (abs(down[0]) + abs(ay) + abs(by)) * run
    steps += last_col - col
    doubt = 2.0**-49 * sizes * scale + 2 * steps + 4
    is_inside = (col > 0) & (last_col < width - 1) & (minimum(row, last_row) > 0)
    if not (is_inside & (maximum(row, last_row) <= down[3]) & (doubt < _UNIT)):
        scale, doubt = 0.0, 1.0  # so every step is decided exactly
    error, margin = int(lead * scale), int(doubt)
    sideways, onwards = int(across[1] * rise * scale), -int(down[1] * run * scale)
    while not at(opaque, cell):
        if steps == 0:
            return _CLEAR
        turn = error
        if abs(error) <= margin:
            row = cell // width
            col = cell - row * width
            if (row == last_row) | (col == last_col):
                turn = -1 if row == last_row else 1
            else:
                turn = -sign * _side(ax, ay, bx, by, _line(across, col), _line(down, row - behind))
            if turn == 0:  # through the corner, and on by whichever cell beside it is clear
                turn = 1 if at(opaque, cell + 1) else -1
        move, change = where(turn < 0, (1, sideways), (stride, onwards))
        cell, error, steps = cell + move, error + change, steps - 1
    return int(cell)


@inlined
def _along(opaque: Array, near: int, far: int, stride: int, count: int) -> int:
    """For a line along an axis, with cells either side that are the same unless it is between."""
    near_before = far_before = 0
    for _ in range(count):
        near_now, far_now = at(opaque, near), at(opaque, far)
        if (near_now | near_before) & (far_now | far_before):
            return near if near_now else far
        near, far, near_before, far_before = near + stride, far + stride, near_now, far_now
    return _CLEAR


@routine
def _side(ax: float, ay: float, bx: float, by: float, x: float, y: float) -> int:
    """The sign of (b − a) × (the point − a)."""
    turn, is_exact = _short_side(ax, ay, bx, by, x, y)
    if not is_exact:
        turn = side((ax, ay, 0.0), (bx, by, 0.0), (x, y, 0.0))
    return int(turn > 0) - int(turn < 0)


@traced
def _short_side(ax: float, ay: float, bx: float, by: float, x: float, y: float) -> Any:
    """Lines between cells' centres often meet corners, and their differences are not rounded."""
    parts = [two_sum(end, -start) for end, start in ((bx, ax), (y, ay), (by, ay), (x, ax))]
    a, b, c, d = (difference for difference, _ in parts)
    turn = where(a * b == c * d, fma(a, b, -(a * b)) - fma(c, d, -(c * d)), a * b - c * d)
    return turn, sum(abs(rest) for _, rest in parts) == 0


@kernel
def see_bodies(
    opaque: Array, frame: Array, eyes: Array, centres: Array, radius: float, seen: Array
) -> None:
    """Whether each eye sees any of the disc about its centre, given that it misses the centre.

    Rays fan across the disc. When a cell blocks one, the next is aimed just past that cell.
    """
    (across, down), width = _axes(frame), opaque.shape[1]
    for i in range(len(seen)):
        ex, ey = at(eyes, 2 * i), at(eyes, 2 * i + 1)
        x, y = at(centres, 2 * i) - ex, at(centres, 2 * i + 1) - ey
        distance, middle = math.sqrt(x * x + y * y), math.atan2(y, x)
        half = math.asin(minimum(radius / distance, 1.0)) + _HAIR
        angle, cell = -half, _CLEAR if distance <= radius else 0
        while (cell != _CLEAR) & (angle <= half):
            aside = distance * math.sin(angle)
            reach = distance * math.cos(angle) - math.sqrt(maximum(radius**2 - aside**2, 0.0))
            ux, uy = math.cos(middle + angle), math.sin(middle + angle)
            cell = _blocker(opaque, across, down, ex, ey, ex + reach * ux, ey + reach * uy)
            past = 0.0
            for corner in range(4):
                x = _line(across, cell % width - (corner & 1)) - ex
                y = _line(down, cell // width - (corner >> 1)) - ey
                past = maximum(past, math.atan2(ux * y - uy * x, ux * x + uy * y))
            angle += past + _HAIR / 2
        seen[i] = cell == _CLEAR


@direct_kernel
def sweep(
    opaque: Array, frame: Array, beams: Array, ex: float, ey: float, within: float, seen: Array
) -> None:
    """Mark the cells, within the border, whose centres an eye sees.

    Light spreads row by row, down and then up, in beams between two slopes (x over depth). In a
    row, a ray stays lit only while it keeps to one run of clear cells, so each run narrows the beam
    that enters it. A centre that is too near a beam's edge to be sure of gets a ray of its own.
    """
    across, down = _axes(frame)
    rows, cols = seen.shape
    width = cols + 2
    is_exact = _is_round(across, ex) & _is_round(down, ey)
    reach = within * (1 + _DOUBT) + _DOUBT * abs(ex)
    leftmost, rightmost = _cells_at(across, ex - reach)[0], _cells_at(across, ex + reach)[1]
    for half in range(2):
        sign, behind = 1 - 2 * half, half
        above, below = _cells_at(down, ey)
        row = maximum(below, 1) if sign > 0 else minimum(above, rows)
        low, high, first, last, waiting = -math.inf, math.inf, leftmost, rightmost, 0
        while True:
            near = maximum(sign * (_line(down, row - 1 + behind) - ey), 0.0)
            start, end = _columns(across, ex, low, high, near, near)
            col, end = maximum(start, first), minimum(end, last)
            if (row < 1) | (row > rows) | (near > within):
                end = -1
            while (col <= end) and at(opaque, row * width + col):
                col += 1
            if col > end:
                if waiting == 0:
                    break
                waiting -= 1
                row, low, high, first, last = _beam(beams, waiting)
                continue

            far = sign * (_line(down, row - behind) - ey)
            start, stop = _columns(across, ex, low, high, near, far)
            start, stop = maximum(start, leftmost), minimum(stop, rightmost)
            left = right = col
            while (left > start) and not at(opaque, row * width + left - 1):
                left -= 1
            while (right < stop) and not at(opaque, row * width + right + 1):
                right += 1
            if right + 2 <= end:
                _keep_beam(beams, waiting, (row, low, high, right + 2, last))
                waiting += 1

            sides = _sides(across, ex, left, right)
            y = _line(down, row - 0.5)
            depth = sign * (y - ey)
            if depth >= 0:
                surely, maybe = _lit_span(low, high, sides, near, depth)
                surely = where(is_exact, maybe, surely)
                start, stop = maximum(left, 1), minimum(right, cols)
                for way in range(1, -2, -2):  # close in from both ends on the centres that are lit
                    while start <= stop:
                        col = where(way > 0, start, stop)
                        x = _line(across, col - 0.5)
                        if (x - ex) * (x - ex) + depth * depth <= within * within:
                            if _is_between(x - ex, surely):
                                break
                            if _is_between(x - ex, maybe):
                                blocker = _blocker(opaque, across, down, ex, ey, x, y)
                                seen[row - 1, col - 1] |= blocker == _CLEAR
                        start, stop = start + (way > 0), stop - (way < 0)
                lit = seen[row - 1, start - 1 : stop]
                for col in range(len(lit)):
                    lit[col] = True
            low, high = _narrowed(low, high, sides, near, far)
            row, first, last = row + sign, left, right
            if not low <= high + _DOUBT * abs(high):
                last = -1


@traced
def _is_round(axis: Axis, eye: float) -> Any:
    """Whether all is in so few quarters that two slopes within `_DOUBT` of each other are equal."""
    origin, size, _, count = axis
    fractions = sum(4 * number - floor(4 * number) for number in (origin, size, eye))
    return (fractions == 0) & (abs(origin) + abs(eye) + size * count < 2.0**19)


@traced
def _is_between(x: float, span: tuple[float, float]) -> Any:
    return (x >= span[0]) & (x <= span[1])


@traced
def _columns(across: Axis, ex: float, low: float, high: float, near: float, far: float) -> Any:
    """Columns that surely include all that a beam crosses between two depths."""
    origin, _, per_size, count = across
    ends = []
    for slope, depth, spare in (
        (low, where(low < 0, far, near), 0),
        (high, where(high > 0, far, near), 2),
    ):
        x = ex + where(depth > 0, slope * depth, 0.0)
        slack = (1e-4 + _DOUBT * abs(ex) * per_size) * (spare - 1)
        ends.append(to_int(clamp((x - origin) * per_size + 1 + slack, 0.0, count + 1)))
    return tuple(ends)


@traced
def _sides(across: Axis, ex: float, left: int, right: int) -> tuple[float, float]:
    """Where a run of cells starts and ends, from the eye."""
    start = where(left == 0, -math.inf, _line(across, left - 1) - ex)
    return start, where(right > across[3], math.inf, _line(across, right) - ex)


@traced
def _narrowed(low: float, high: float, sides: Any, near: float, far: float) -> tuple[float, float]:
    """The slopes of the rays of a beam that keep between two sides from one depth to another."""
    start, end = sides
    low = maximum(low, start / where(start > 0, near, far))
    return low, minimum(high, end / where(end < 0, near, far))


@traced
def _lit_span(low: float, high: float, sides: Any, near: float, depth: float) -> Any:
    """From the eye, the span of x that is surely lit at a depth, and the span that may be."""
    low, high = _narrowed(low, high, sides, near, depth)
    is_beside = (sides[0] <= 0) & (sides[1] >= 0)  # for centres that are level with the eye
    level = where(is_beside, sides[0], math.inf), sides[1]
    start, end = (
        clamp(x, -1e300, 1e300) for x in where(depth > 0, (low * depth, high * depth), level)
    )
    before, after = _DOUBT * abs(start) + 1e-300, _DOUBT * abs(end) + 1e-300
    return (start + before, end - after), (start - before, end + after)


@traced
def _keep_beam(beams: Array, index: int, beam: tuple[Any, ...]) -> None:
    for field, value in enumerate(beam):
        beams[BEAM * index + field] = value


@traced
def _beam(beams: Array, index: int) -> tuple[Any, ...]:
    row, low, high, first, last = (beams[BEAM * index + field] for field in range(BEAM))
    return to_int(row), low, high, to_int(first), to_int(last)
