"""The exact bisector of straight-sided sets under min and max."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from math import inf
from typing import NamedTuple

from gumption.lower.accumulation import pick
from gumption.lower.defuzzify.aggregation import AggregatedSet, Cell, CrispResult
from gumption.tape import Operand, Value

BALANCE = 1e-12  # halves this close, relatively, are equal
_FLAT = 1e-300  # a smaller rise has no reciprocal


class _Line(NamedTuple):
    """A degree across a cell of width 1, and the level that clips it."""

    start: Value
    rise: Value
    level: Value


def applies(aggregated: AggregatedSet) -> bool:
    return (
        aggregated.aggregate == "max" and aggregated.uses("min") and aggregated.is_piecewise_linear
    )


def bisector(aggregated: AggregatedSet) -> CrispResult:
    tape, cells = aggregated.tape, aggregated.cells()
    zero = tape.constant(0.0)
    stacks = [_stack(aggregated, cell) for cell in cells]
    areas = [
        tape.value(cell.right - cell.left) * _area(stack, _under_all)
        for cell, stack in zip(cells, stacks, strict=True)
    ]
    before = list(accumulate(areas, initial=zero))
    half = before[-1] / 2

    # Take the cell in which the area reaches half, then find the place within it.
    depth = max(map(len, stacks))
    chosen = [zero] * (3 + 3 * depth)
    for cell, stack, start in zip(cells, stacks, before, strict=False):
        fields: list[Value | float] = [cell.left, cell.right - cell.left, start]
        fields += [n for line in stack for n in line]
        fields += [zero] * (len(chosen) - len(fields))
        chosen = [tape.select(start < half, *pair) for pair in zip(fields, chosen, strict=True)]
    left, width, start, *flat = chosen
    lines = list(map(_Line, flat[::3], flat[1::3], flat[2::3]))
    inside = left + width * _reach(lines, (half - start) / width)

    first, last = tape.constant(inf), tape.constant(-inf)
    for cell, start in zip(cells, before, strict=False):
        is_balanced = abs(start - half) <= BALANCE * half
        first = tape.select(is_balanced, tape.min(first, cell.left), first)
        last = tape.select(is_balanced, cell.left, last)
    return CrispResult(tape.select(first <= last, (first + last) / 2, inside), half > 0)


def _stack(aggregated: AggregatedSet, cell: Cell) -> list[_Line]:
    tape = aggregated.tape
    levels = accumulate((aggregated.terms[k].strength for k, _, _ in cell.lines), tape.max)
    return [
        _Line(tape.constant(start), tape.constant(end - start), level)
        for (_, start, end), level in zip(cell.lines, levels, strict=True)
    ]


def _reach(stack: Sequence[_Line], goal: Value) -> Value:
    """The fraction of a cell over which the area comes to `goal`."""
    tape = goal.tape
    corners = [tape.clamp(_meeting(line), 0, 1) for line, _ in _signed(stack)]

    def narrow(index: Value, state: list[Value]) -> list[Value]:
        left, right, before = state
        corner = pick(index, corners)
        area = _area(stack, partial(_under, fraction=corner))
        is_short = area < goal
        advances = is_short & (corner > left)
        return [
            tape.select(advances, corner, left),
            tape.select(is_short, right, tape.min(corner, right)),
            tape.select(advances, area, before),
        ]

    left, right, before = tape.loop(len(corners), [0, 1, 0], narrow)
    # The outline is straight between two corners. It is measured away from them, since rounding
    # can put a weak rule's corner on the foot of its term.
    width = right - left
    first, second = (
        tape.max(*(tape.min(y + rise * (left + width * t), level) for y, rise, level in stack))
        for t in (0.25, 0.75)
    )
    mean = (first + second) / 2
    tilt, share = (second - first) / mean, (goal - before) / (mean * width)
    # The root of (1 − tilt) u + tilt u² = share, in the form that does not cancel.
    root = tape.sqrt(tape.max((1 - tilt) * (1 - tilt) + 4 * tilt * share, 0))
    return left + width * tape.clamp(2 * share / (1 - tilt + root), 0, 1)


def _signed(stack: Sequence[_Line]) -> list[tuple[_Line, int]]:
    """Clipped lines to add and to take away, band by band as for the centroid."""
    lower = [line._replace(level=above.level) for above, line in pairwise(stack)]
    return [*((line, 1) for line in stack), *((line, -1) for line in lower)]


def _area(stack: Sequence[_Line], under: Callable[[_Line], Value]) -> Operand:
    area: Operand = 0.0
    for line, sign in _signed(stack):
        area = area + under(line) if sign > 0 else area - under(line)
    return area


def _meeting(line: _Line) -> Value:
    return (line.level - line.start) / line.rise


def _under_all(line: _Line) -> Value:
    """∫ min(level, line) over the whole cell, for a line that is known: a block and a wedge."""
    tape, rise = line.level.tape, float(line.rise.data)
    lowest = line.start.data + min(rise, 0)
    block = tape.min(line.level, lowest)
    if abs(rise) < _FLAT:
        return block
    wedge = tape.clamp(line.level - lowest, 0, abs(rise))
    return block + wedge * (1 - wedge * (0.5 / abs(rise)))


def _under(line: _Line, fraction: Value) -> Value:
    """∫ min(level, line) from 0 to `fraction`: a trapezium on each side of where they meet."""
    tape, (start, rise, level) = fraction.tape, line
    meet = tape.clamp(_meeting(line), 0, fraction)
    first, second = (
        tape.min(start + rise * middle, level) for middle in (meet / 2, (meet + fraction) / 2)
    )
    return meet * first + (fraction - meet) * second
