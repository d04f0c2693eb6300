"""Getting NumPy's arrays to a batch kernel, in blocks of packed numbers from any columns.

A job describes objects of certain types, and the columns that they make. `run` finds where those
lie, which from Python would take longer than a small crowd's step, and runs the kernel over them
a block at a time.

Each input column has a stage for its type. That returns the block as packed numbers: in place if
it already is that, else converted into a buffer. It returns null if it finds a number to refuse.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Literal

import numpy as np

from gumption.native import cpython as py
from gumption.native.builder import (
    INLINE,
    UNHURRIED,
    Function,
    Value,
    Variable,
    break_if,
    continue_,
    copy,
    defer,
    else_,
    external,
    function,
    if_,
    local,
    loop,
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
    OBJECT,
    VOID,
    Array,
    Record,
    Signature,
    Struct,
    Type,
)

GRANULE = 64  # rows; a whole number of vectors for every kernel
_LANES = 16  # rows that a stage converts at once

UNFIT, OTHER_TYPES, REFUSED, DONE = range(4)  # what `run` returns
Check = Literal["nothing", "nan", "index"]

_BYTES = Array(BYTE)
_STAGE = Signature(_BYTES, _BYTES, INT, INT, _BYTES, INT)  # source, stride, count, buffer, options
SOURCE = Struct(dtype=INT32, is_checked=BOOL, is_output=BOOL, is_point=BOOL, columns=INT)
COLUMN = Struct(
    stage=_STAGE,  # null for an output, or an input that is not read
    options=INT,
    size=INT,
    buffer_at=INT,
    is_buffered=BOOL,  # even if it could be used in place
)
JOB = Struct(
    kernel=Signature(VOID, Array(_BYTES), INT, ADDRESS),
    sources=SOURCE,
    source_count=INT,
    columns=COLUMN,
    input_count=INT,
    column_count=INT,
    block=INT,  # rows
    brief=INT,  # rows that take too little time to let other threads in
    buffer_bytes=INT,
)
_PLACE = Struct(data=_BYTES, stride=INT, number=FLOAT)  # `number` is room for a Python scalar

# The start of NumPy's structs, which its own macros compile into every extension.
_DTYPE = Struct(
    py.HEAD, scalar=OBJECT, kind_letter=BYTE, letter=BYTE, order=BYTE, old=BYTE, num=INT32
)
_ARRAY = Struct(
    py.HEAD,
    data=_BYTES,
    ndim=INT32,
    shape=Array(INT),
    strides=Array(INT),
    base=OBJECT,
    dtype=_DTYPE,
    flags=INT32,
)
_WRITEABLE, _SWAPPED = 0x400, ord(">" if np.little_endian else "<")

_is_subtype = external("PyType_IsSubtype", INT32, OBJECT, OBJECT)
_release_gil = external("PyEval_SaveThread", ADDRESS)
_take_gil = external("PyEval_RestoreThread", VOID, ADDRESS)
_malloc, _free = external("c_malloc", _BYTES, INT), external("c_free", VOID, ADDRESS)
_no_memory = external("PyErr_NoMemory", OBJECT)


def stage(element: Type, target: Type, check: Check) -> Function:
    """Rows past `count` in its last granule repeat the first, so that no lane holds rubbish."""
    if element is BOOL and target is INT8:
        element = BYTE  # kernels count any byte but 0 as true, as NumPy does
    is_plain = element.llvm == target.llvm

    def converted(raw: Value, options: Value) -> tuple[Value, Value]:
        """The numbers, and whether to refuse each."""
        value = raw.to(target)
        if check == "index":
            index, limit = value.to(BYTE), options.to(BYTE)
            limit = limit.splat(_LANES) if raw.kind.lanes > 1 else limit
            return value, (value.to(element) != raw) | (index >= limit)
        return value, raw.is_nan() if check == "nan" else value_of(
            False, BOOL.times(raw.kind.lanes)
        )

    def write(source: Value, stride: Value, count: Value, buffer: Value, options: Value) -> Value:
        numbers = buffer.to(Array(target))
        with if_((stride == element.size) & (count >= GRANULE)):
            if not is_plain or check != "nothing":
                refused = Variable(BOOL.times(_LANES), False)
                for row in range_(count, step=_LANES):
                    raw = source.past(row * element.size).load(element.times(_LANES))
                    values, are_bad = converted(raw, options)
                    refused.set(refused | are_bad)
                    if not is_plain:
                        numbers.at(row).store(values)
                require(~refused.any())
            return_(source if is_plain else buffer)
        first, is_bad = converted(source.load(element), options)
        require(~is_bad)
        with if_((stride == 0) | (count < GRANULE)):
            for row in range_(select(count < GRANULE, value_of(GRANULE, INT), count), step=_LANES):
                numbers.at(row).store(first.splat(_LANES))
        for row in range_(select(stride != 0, count, 0)):
            value, is_bad = converted(source.past(row * stride).load(element), options)
            require(~is_bad)
            numbers[row] = value
        return buffer

    return Function("stage", _STAGE, write)


@cache
def compiled_stage(element: Type, target: Type, check: Check) -> int:
    if check == "nan" and not element.is_float:
        return compiled_stage(element, target, "nothing")
    return compile_once(stage(element, target, check).module())


def dtype_of(given: object) -> np.dtype[np.generic]:
    """The type as which `run` reads an object."""
    if isinstance(given, np.ndarray):
        dtype: np.dtype[np.generic] = given.dtype
        return dtype
    return np.dtype(bool if type(given) is bool else float)


@function(INT, OBJECT, SOURCE, _PLACE, attributes=UNHURRIED)
def _locate_numbers(given: Value, source: Value, places: Value) -> int:
    """For a Python number, or a point's tuple, which stands for every row."""
    require(~source.is_output)
    is_bool = py.is_exactly(given, bool)
    with if_(source.dtype != select(is_bool, value_of(dtype_of(True).num, INT32), dtype_of(0).num)):
        return_(OTHER_TYPES)
    numbers = Variable(py.OBJECTS, local(py.OBJECTS))
    numbers[0] = given
    with if_(source.is_point):
        require(py.is_exactly(given, tuple))
        require(py.length(given) == source.columns)
        numbers.set(py.items(given))
    with if_(~source.is_point & (source.columns != 1)):
        return_(OTHER_TYPES)
    for k in range_(source.columns):
        place = places.at(k)
        place.data, place.stride = place.past(_PLACE.offsets["number"]), 0
        place.number = py.number(numbers[k])
        require(~place.number.is_nan())
        with if_(is_bool):
            place.data[0] = place.number.to(BYTE)
    return DONE


@function(INT, OBJECT, SOURCE, INT, COLUMN, _PLACE, attributes=UNHURRIED)
def _locate(given: Value, source: Value, count: Value, columns: Value, places: Value) -> int:
    """Say where each of an object's columns starts, and how far apart its rows are."""
    with if_(~py.is_exactly(given, np.ndarray)):
        with if_(_is_subtype(given.type, py.known(np.ndarray)) == 0):
            return_(_locate_numbers(given, source, places))
        require(~source.is_checked)  # it may have a mask, or options in another order
    array = given.to(_ARRAY)
    axes, shape, strides = array.ndim, array.shape, array.strides
    require((axes <= 2) & (array.dtype.order != _SWAPPED))
    width, gap, stride = Variable(INT, 1), Variable(INT, 0), Variable(INT, 0)
    with if_(axes == 2):
        across = source.is_point.to(INT)
        require(shape[across ^ 1] == count)
        width.set(shape[across])
        gap.set(strides[across])
        stride.set(strides[across ^ 1])
    with if_(axes == 1):
        with if_(source.is_point):  # one for all; whole numbers are more likely indexes
            require((array.dtype.kind_letter == ord("f")) & ~source.is_output)
            width.set(shape[0])
            gap.set(strides[0])
        with else_():
            require(shape[0] == count)
            stride.set(strides[0])
    require((width == source.columns) | ~source.is_point)
    with if_((width != source.columns) | (array.dtype.num != source.dtype)):
        return_(OTHER_TYPES)
    with if_(source.is_output & (width > 0)):
        is_packed = (stride == columns.size) | (count <= 1)
        is_spread = source.is_point & (columns.size == FLOAT.size)
        require(((array.flags & _WRITEABLE) != 0) & (axes > 0) & (is_packed | is_spread))
    for k in range_(width):
        place = places.at(k)
        place.data, place.stride = array.data.past(k * gap), stride
    return DONE


@function(BOOL, JOB, _PLACE, _BYTES, ADDRESS, INT, INT, attributes=INLINE)
def _run_block(
    job: Value, places: Value, buffers: Value, tables: Value, row: Value, count: Value
) -> bool:
    """Whole granules go straight to packed outputs, and all else by way of their buffers."""
    pointers = places.at(job.column_count).to(Array(_BYTES))
    for k in range_(job.column_count):
        column, place = job.columns.at(k), places.at(k)
        data, buffer = place.data.past(row * place.stride), buffers.past(column.buffer_at)
        is_direct = (k >= job.input_count) & (count >= GRANULE) & (place.stride == column.size)
        pointers[k] = select(is_direct & ~column.is_buffered, data, buffer)
        with if_(~py.is_null(column.stage)):
            staged = column.stage(data, place.stride, count, buffer, column.options)
            require(~py.is_null(staged))
            with if_(column.is_buffered & (staged != buffer), seldom=True):
                copy(buffer, staged, count * column.size)
            with else_():
                pointers[k] = staged
    job.kernel(pointers, count, tables)
    for k in range_(job.column_count, start=job.input_count):
        size, stride, written = job.columns.at(k).size, places.at(k).stride, pointers[k]
        data = places.at(k).data.past(row * stride)
        with if_(written == data):
            continue_()
        with if_((stride == size) | (count == 1)):
            copy(data, written, count * size)
        with else_():
            for at in range_(count):
                data.past(at * stride).store(written.to(Array(FLOAT))[at])
    return True


@function(INT, OBJECT, OBJECT, ADDRESS, INT, INT, INT)
def run(
    record: Value, objects: Value, tables: Value, count: Value, start: Value, stop: Value
) -> int:
    """Run a job over the rows from `start` to `stop` of a tuple of objects of `count` rows."""
    job = py.unpacked(record, JOB)
    with if_(py.length(objects) != job.source_count):
        return_(OTHER_TYPES)
    total = job.column_count
    scratch = _malloc(total * (_PLACE.stride + ADDRESS.size) + job.buffer_bytes + 1)
    with if_(py.is_null(scratch), seldom=True):
        _no_memory()
        return_(UNFIT)
    defer(scratch, lambda: _free(scratch))
    places = scratch.past(job.buffer_bytes, _PLACE)

    first = Variable(INT, 0)
    for k in range_(job.source_count):
        given, source = py.items(objects)[k], job.sources.at(k)
        status = _locate(given, source, count, job.columns.at(first), places.at(first))
        with if_(status != DONE, seldom=True):
            return_(status)
        first.set(first + source.columns)

    thread, row = Variable(ADDRESS, None), Variable(INT, start)
    with if_(stop - start > job.brief):
        thread.set(_release_gil())
    with loop():
        break_if(row >= stop)
        whole = (stop - row) & -GRANULE
        rows = select(whole == 0, stop - row, select(whole < job.block, whole, job.block))
        break_if(~_run_block(job, places, scratch, tables, row, rows))
        row.set(row + rows)
    with if_(~py.is_null(thread)):
        _take_gil(thread)
    with if_(row < stop):
        return_(REFUSED)
    return DONE


@cache
def runner() -> Callable[[Record, tuple[object, ...], int, int, int, int], int]:
    whole, anything = ctypes.c_int64, ctypes.py_object
    signature = ctypes.PYFUNCTYPE(whole, anything, anything, whole, whole, whole, whole)
    return signature(compile_once(run.module()))
