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
    break_if,
    emit,
    external,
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

GRANULE = 64  # rows; a whole number of vectors for every kernel
_LANES = 16  # rows that a stage converts at once

Check = Literal["nothing", "nan", "index"]

BYTES = Array(BYTE)
# Where a column lies in one run. `number` is room for a Python scalar, and the rest is for items.
PLACE = Struct(data=BYTES, stride=INT, number=FLOAT, table=BYTES, table_stride=INT, items=INT)
_STAGE = Signature(BYTES, ADDRESS, PLACE, INT, INT, BYTES)  # column, place, row, count, buffer
COLUMN = Struct(
    stage=_STAGE,  # null for an output, or an input that is not read
    options=INT,
    capacity=INT,  # of the list, if it is the first column of a field
    size=INT,
    buffer_at=INT,
    buffer_bytes=INT,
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
    """For a field of a list. It fills the buffers of all the places that some agent nearby uses."""
    doubles, flags, stored = (
        FLOAT.times(_LANES),
        BOOL.times(_LANES),
        BYTE if element is BOOL else element,
    )
    suffix = f"{'f' if stored.is_float else 'i'}{8 * stored.size}"
    load = external(f"llvm.masked.load.v{_LANES}f64.p0", doubles, ADDRESS, INT32, flags, doubles)
    vector, addresses = stored.times(_LANES), ADDRESS.times(_LANES)
    name = f"llvm.masked.gather.v{_LANES}{suffix}.v{_LANES}p0"
    gather = external(name, vector, addresses, INT32, flags, vector)
    lanes = Value(INT32.times(_LANES), f"<{', '.join(f'i32 {k}' for k in range(_LANES))}>")

    def stage(column: Value, place: Value, start: Value, count: Value, buffer: Value) -> Value:
        capacity, spacing = column.to(COLUMN).capacity, column.to(COLUMN).buffer_bytes
        data, gap, stride = place.data, place.table_stride, place.stride.splat(_LANES)
        items, refused = place.items.to(FLOAT).splat(_LANES), Variable(flags, False)
        for row in range_(count, step=_LANES):
            table = place.table.past((start + row) * FLOAT.size)
            counts = load(table, 1, lanes < (count - row).to(INT32).splat(_LANES), 0.0)
            for k in range_(capacity):
                is_used = counts > k.to(FLOAT).splat(_LANES)
                break_if(~is_used.any())
                rows = load(table.past((capacity + 1 + k) * gap), 1, is_used, 0.0)
                require(~(~((rows >= 0) & (rows < items))).any())
                offsets = rows.to(INT32).to(INT) * stride
                raw = gather(emit(addresses, f"getelementptr i8, {data}, {offsets}"), 1, True, 0)
                values, are_bad = _converted(raw.to(element), target, check, column)
                refused.set(refused | are_bad)  # a lane that is not used has the first item
                buffer.past(k * spacing + row * target.size).store(values)
        require(~refused.any())
        return buffer

    return Function("stage", _STAGE, stage)
