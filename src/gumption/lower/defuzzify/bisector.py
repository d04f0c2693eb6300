"""The exact bisector of straight-sided sets under min and max."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from math import inf

from gumption.lower.defuzzify.aggregation import AggregatedSet, Cell, CrispResult
from gumption.tape import Operand, Value

BALANCE = 1e-12  # halves this close, relatively, are equal
_HALVINGS = 48

_Line = tuple[Operand, Operand, Value]  # degree at each end of the cell, and the level over it


def applies(aggregated: AggregatedSet) -> bool:
    return (
        aggregated.aggregate == "max" and aggregated.uses("min") and aggregated.is_piecewise_linear
    )


def bisector(aggregated: AggregatedSet) -> CrispResult:
    tape, cells = aggregated.tape, aggregated.cells()
    zero = tape.constant(0.0)
    stacks = [_stack(aggregated, cell) for cell in cells]
    areas = [
        (cell.right - cell.left) * _area(stack, tape.constant(1.0))
        for cell, stack in zip(cells, stacks, strict=True)
    ]
    before = list(accumulate(areas, initial=zero))
    half = before[-1] / 2

    # Take the cell in which the area reaches half, then close in on the place within it.
    depth = max(map(len, stacks))
    chosen = [zero] * (3 + 3 * depth)
    for cell, stack, start in zip(cells, stacks, before, strict=False):
        fields = [cell.left, cell.right - cell.left, start, *(n for line in stack for n in line)]
        fields += [zero] * (len(chosen) - len(fields))
        chosen = [tape.select(start < half, *pair) for pair in zip(fields, chosen, strict=True)]
    left, width, start, *flat = chosen
    lines = list(zip(flat[::3], flat[1::3], flat[2::3], strict=True))

    def halve(_: Value, state: list[Value]) -> list[Value]:
        fraction, step = state
        is_short = start + width * _area(lines, fraction + step) < half
        return [tape.select(is_short, fraction + step, fraction), step / 2]

    inside = left + width * tape.loop(_HALVINGS, [0, 0.5], halve)[0]

    first, last = tape.constant(inf), tape.constant(-inf)
    for cell, start in zip(cells, before, strict=False):
        is_balanced = abs(start - half) <= BALANCE * half
        first = tape.select(is_balanced, tape.min(first, cell.left), first)
        last = tape.select(is_balanced, cell.left, last)
    return CrispResult(tape.select(first <= last, (first + last) / 2, inside), half > 0)


def _stack(aggregated: AggregatedSet, cell: Cell) -> list[_Line]:
    levels = accumulate(
        (aggregated.terms[k].strength for k, _, _ in cell.lines), aggregated.tape.max
    )
    return [(line.start, line.end, level) for line, level in zip(cell.lines, levels, strict=True)]


def _area(stack: Sequence[_Line], fraction: Value) -> Value:
    """The area over the first `fraction` of a cell of width 1, band by band as for the centroid."""
    area = fraction.tape.constant(0.0)
    for depth, (start, end, level) in enumerate(stack):
        area += _under(start, end, level, fraction)
        if depth:
            area -= _under(start, end, stack[depth - 1][2], fraction)
    return area


def _under(start: Operand, end: Operand, level: Value, fraction: Value) -> Value:
    """∫ min(level, line) from 0 to `fraction`: a trapezium on each side of where they meet."""
    tape = level.tape
    rise = tape.value(end) - start
    meet = tape.clamp((level - start) / rise, 0, fraction)
    at_start, at_meet, at_end = (tape.min(start + rise * t, level) for t in (0, meet, fraction))
    at_meet = tape.select((meet > 0) & (meet < fraction), level, at_meet)
    return (meet * (at_start + at_meet) + (fraction - meet) * (at_meet + at_end)) / 2
