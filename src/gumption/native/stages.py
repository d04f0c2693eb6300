"""Stages, which give a kernel a block of one input column as packed numbers of its own type.

A stage returns the block in place if it already is that, and else converts it into a buffer. It
returns null if it finds a number to refuse. Each is compiled for one type, when first needed.
"""

from __future__ import annotations

from functools import cache
from typing import Literal

from gumption.native.builder import (
    Function,
    Value,
    Variable,
    clear,
    if_,
    range_,
    require,
    return_,
    select,
    value_of,
)
from gumption.native.jit import compile_once
from gumption.native.layout import (
    ADDRESS,
    BOOL,
    BYTE,
    FLOAT,
    INT,
    INT8,
    INT32,
    Array,
    Signature,
    Struct,
    Type,
)
from gumption.portable.items import SPACING

GRANULE = 64  # rows; a whole number of vectors for every kernel
_LANES = 16  # rows that a stage converts at once

Check = Literal["nothing", "nan", "index"]

BYTES, WHOLES = Array(BYTE), Array(INT)
# Where a column lies in one run. `number` is room for a Python scalar, and the rest is for items.
PLACE = Struct(data=BYTES, stride=INT, number=FLOAT, cells=WHOLES, starts=WHOLES, cleared=INT)
_STAGE = Signature(BYTES, ADDRESS, PLACE, INT, INT, BYTES)  # column, place, row, count, buffer
COLUMN = Struct(
    stage=_STAGE,  # null for an output, or an input that is not read
    options=INT,
    size=INT,
    buffer_at=INT,
    followers=INT,  # columns of the same array, which the kernel finds without their pointers
    is_buffered=BOOL,  # even if it could be used in place
    is_gathered=BOOL,
)


@cache
def compiled(element: Type, target: Type, check: Check, *, gathers: bool = False) -> int:
    if check == "nan" and not element.is_float:
        return compiled(element, target, "nothing", gathers=gathers)
    return compile_once((gathering if gathers else converting)(element, target, check).module())


def _converted(raw: Value, target: Type, check: Check, column: Value) -> tuple[Value, Value]:
    """The numbers, and whether to refuse each."""
    value, lanes = raw.to(target), raw.kind.lanes
    if check == "index":
        index = raw.to(INT32)
        is_inside = (index >= 0) & (index < column.to(COLUMN).options.to(INT32).splat(lanes))
        return value, (index.to(raw.kind.times(1)) != raw) | ~is_inside
    return value, raw.is_nan() if check == "nan" else value_of(False, BOOL.times(lanes))


def converting(element: Type, target: Type, check: Check) -> Function:
    """Rows past `count` in its last granule repeat the first, so that no lane holds rubbish."""
    if element is BOOL and target is INT8:
        element = BYTE  # kernels count any byte but 0 as true, as NumPy does
    is_plain = element.llvm == target.llvm

    def stage(column: Value, place: Value, start: Value, count: Value, buffer: Value) -> Value:
        stride, numbers = place.stride, buffer.to(Array(target))
        source = place.data.past(start * stride)
        with if_((stride == element.size) & (count >= GRANULE)):
            if not is_plain or check != "nothing":
                refused = Variable(BOOL.times(_LANES), False)
                for row in range_(count, step=_LANES):
                    raw = source.past(row * element.size).load(element.times(_LANES))
                    values, are_bad = _converted(raw, target, check, column)
                    refused.set(refused | are_bad)
                    if not is_plain:
                        numbers.at(row).store(values)
                require(~refused.any())
            return_(source if is_plain else buffer)
        first, is_bad = _converted(source.load(element), target, check, column)
        require(~is_bad)
        with if_((stride == 0) | (count < GRANULE)):
            for row in range_(select(count < GRANULE, value_of(GRANULE, INT), count), step=_LANES):
                numbers.at(row).store(first.splat(_LANES))
        for row in range_(select(stride != 0, count, 0)):
            value, is_bad = _converted(
                source.past(row * stride).load(element), target, check, column
            )
            require(~is_bad)
            numbers[row] = value
        return buffer

    return Function("stage", _STAGE, stage)


def gathering(element: Type, target: Type, check: Check) -> Function:
    """For a field of a list. It puts each item of these agents in the buffer for its place."""

    def stage(column: Value, place: Value, start: Value, count: Value, buffer: Value) -> Value:
        data, stride, cells = place.data, place.stride, place.cells
        numbers = buffer.to(Array(target))
        cleared = Variable(INT, place.cleared)
        for item in range_(place.starts[start + count], start=place.starts[start]):
            pair = cells.at(item * 2)
            raw, cell = data.past(pair[0] * stride).load(element), pair[1] - start
            value, is_bad = _converted(raw, target, check, column)
            require(~is_bad)
            # Idle lanes work on what lies in a place, and stale bits make slow subnormal numbers.
            with if_(cell >= cleared, seldom=True):
                end = (cell.apply("sdiv", SPACING) + 1) * SPACING
                clear(numbers.at(cleared), end - cleared)
                cleared.set(end)
            numbers[cell] = value
        place.cleared = cleared
        return buffer

    return Function("stage", _STAGE, stage)
