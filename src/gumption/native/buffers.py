"""Getting NumPy's arrays to a batch kernel, in blocks of packed numbers from any columns.

A job describes objects of certain types, and the columns that they make. `run` finds where those
lie, which from Python would take longer than a small crowd's step, and runs the kernel over them
a block at a time.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gumption.native import cpython as py
from gumption.native.builder import (
    INLINE,
    UNHURRIED,
    Value,
    Variable,
    break_if,
    continue_,
    copy,
    defer,
    else_,
    emit,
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
from gumption.native.layout import (
    ADDRESS,
    BOOL,
    BYTE,
    FLOAT,
    INT,
    INT32,
    OBJECT,
    VOID,
    Array,
    Record,
    Signature,
    Struct,
)
from gumption.native.stages import BYTES, COLUMN, GRANULE, PLACE

CACHE_LINE = 64  # bytes
UNFIT, OTHER_TYPES, REFUSED, DONE = range(4)  # what `run` returns

SOURCE = Struct(
    dtype=INT32,
    is_checked=BOOL,
    is_output=BOOL,
    is_point=BOOL,
    width=INT,  # a point's numbers, or a block's rows
    places=INT,  # the columns for each of those: 1, or for `Items` the capacity of their list
    are_items=BOOL,
)
JOB = Struct(
    kernel=Signature(VOID, Array(BYTES), INT, ADDRESS),
    sources=SOURCE,
    source_count=INT,
    columns=COLUMN,
    input_count=INT,
    column_count=INT,
    block=INT,  # rows
    brief=INT,  # rows that take too little time to let other threads in
    buffer_bytes=INT,
)

# The start of NumPy's structs, which its own macros compile into every extension.
_DTYPE = Struct(
    py.HEAD, scalar=OBJECT, kind_letter=BYTE, letter=BYTE, order=BYTE, old=BYTE, num=INT32
)
_ARRAY = Struct(
    py.HEAD,
    data=BYTES,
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
_malloc, _free = external("c_malloc", BYTES, INT), external("c_free", VOID, ADDRESS)
_no_memory = external("PyErr_NoMemory", OBJECT)


class Items(NamedTuple):
    """One field of a crowd's list, which is put in its places a block at a time."""

    column: Any  # with a row for each item, or one value for all
    cells: Any  # these two as `portable.items.give_all` left them
    starts: Any
    capacity: int
    options: int = 0  # how many, for a choice


def dtype_of(given: object) -> np.dtype[np.generic]:
    """The type as which `run` reads an object."""
    if isinstance(given, Items):
        return dtype_of(given.column)
    if isinstance(given, np.ndarray):
        dtype: np.dtype[np.generic] = given.dtype
        return dtype
    return np.dtype(bool if type(given) is bool else float)


@function(INT, OBJECT, SOURCE, PLACE, attributes=UNHURRIED)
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
        require(py.length(given) == source.width)
        numbers.set(py.items(given))
    with if_(~source.is_point & (source.width != 1)):
        return_(OTHER_TYPES)
    for k in range_(source.width):
        place = places.at(k * source.places)
        place.data, place.stride = place.past(PLACE.offsets["number"]), 0
        place.number = py.number(numbers[k])
        require(~place.number.is_nan())
        with if_(is_bool):
            place.data[0] = place.number.to(BYTE)
    return DONE


@function(INT, OBJECT, SOURCE, INT, COLUMN, PLACE, attributes=UNHURRIED)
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
    require((width == source.width) | ~source.is_point)
    with if_((width != source.width) | (array.dtype.num != source.dtype)):
        return_(OTHER_TYPES)
    with if_(source.is_output & (width > 0)):
        is_packed = (stride == columns.size) | (count <= 1)
        is_spread = source.is_point & (columns.size == FLOAT.size)
        require(((array.flags & _WRITEABLE) != 0) & (axes > 0) & (is_packed | is_spread))
    for k in range_(width):
        place = places.at(k * source.places)
        place.data, place.stride = array.data.past(k * gap), stride
    return DONE


@function(INT, OBJECT, SOURCE, INT, COLUMN, PLACE, attributes=UNHURRIED)
def _locate_items(
    given: Value, source: Value, count: Value, columns: Value, places: Value
) -> Value:
    column, cells, starts, capacity = (py.items(given)[k] for k in range(4))
    with if_(py.as_int(capacity) != source.places):
        return_(OTHER_TYPES)
    require(starts.to(_ARRAY).shape[0] == count + 1)
    with if_(py.is_exactly(column, np.ndarray)):
        require(column.to(_ARRAY).ndim <= source.is_point.to(INT32) + 1)
    for k in range_(source.width):
        place = places.at(k * source.places)
        place.cells, place.starts, place.cleared = cells.to(_ARRAY).data, starts.to(_ARRAY).data, 0
    return _locate(column, source, cells.to(_ARRAY).shape[0].apply("sdiv", 2), columns, places)


@function(BOOL, JOB, PLACE, BYTES, ADDRESS, INT, INT, attributes=INLINE)
def _run_block(
    job: Value, places: Value, buffers: Value, tables: Value, row: Value, count: Value
) -> bool:
    """Whole granules go straight to packed outputs, and all else by way of their buffers."""
    pointers = places.at(job.column_count).to(Array(BYTES))
    k, is_copied = Variable(INT, 0), Variable(BOOL, False)
    with loop():
        break_if(k >= job.column_count)
        column, place = job.columns.at(k), places.at(k)
        data, buffer = place.data.past(row * place.stride), buffers.past(column.buffer_at)
        pointer = Variable(BYTES, buffer)
        with if_(k >= job.input_count):
            is_direct = (count >= GRANULE) & (place.stride == column.size) & ~column.is_buffered
            pointer.set(select(is_direct, data, buffer))
            is_copied.set(is_copied | ~is_direct)
        with if_(~py.is_null(column.stage)):
            pointer.set(column.stage(column, place, row, count, buffer))
            require(~py.is_null(pointer))
            with if_(column.is_buffered & (pointer != buffer), seldom=True):
                copy(buffer, pointer, count * column.size)
                pointer.set(buffer)
        pointers[k] = pointer
        k.set(k + 1 + select((pointer != buffer) | column.is_gathered, column.followers, 0))
    job.kernel(pointers, count, tables)
    with if_(is_copied):
        _copy_outputs(job, places, buffers, row, count)
    return True


def _copy_outputs(job: Value, places: Value, buffers: Value, row: Value, count: Value) -> None:
    for k in range_(job.column_count, start=job.input_count):
        column, stride = job.columns.at(k), places.at(k).stride
        data, buffer = places.at(k).data.past(row * stride), buffers.past(column.buffer_at)
        with if_((stride != column.size) & (count > 1)):
            for at in range_(count):
                data.past(at * stride).store(buffer.to(Array(FLOAT))[at])
            continue_()
        with if_((count < GRANULE) | column.is_buffered):
            copy(data, buffer, count * column.size)


@function(INT, OBJECT, OBJECT, ADDRESS, INT, INT, INT, attributes=INLINE)
def _run(
    record: Value, objects: Value, tables: Value, count: Value, start: Value, stop: Value
) -> int:
    job = py.unpacked(record, JOB)
    with if_(py.length(objects) != job.source_count):
        return_(OTHER_TYPES)
    total = job.column_count
    scratch = _malloc(total * (PLACE.stride + ADDRESS.size) + job.buffer_bytes + CACHE_LINE)
    with if_(py.is_null(scratch), seldom=True):
        _no_memory()
        return_(UNFIT)
    defer(scratch, lambda: _free(scratch))
    misalignment = emit(INT, f"ptrtoint {scratch} to i64") & (CACHE_LINE - 1)
    buffers = scratch.past(misalignment * -1 + CACHE_LINE)
    places = buffers.past(job.buffer_bytes, PLACE)

    first = Variable(INT, 0)
    for k in range_(job.source_count):
        given, source = py.items(objects)[k], job.sources.at(k)
        with if_(source.are_items != py.is_exactly(given, Items), seldom=True):
            return_(OTHER_TYPES)
        locate = select(source.are_items, _locate_items.address(), _locate.address())
        status = locate(given, source, count, job.columns.at(first), places.at(first))
        with if_(status != DONE, seldom=True):
            return_(status)
        first.set(first + source.width * source.places)

    thread, row = Variable(ADDRESS, None), Variable(INT, start)
    with if_(stop - start > job.brief):
        thread.set(_release_gil())
    with loop():
        break_if(row >= stop)
        whole = (stop - row) & -GRANULE
        rows = select(whole == 0, stop - row, select(whole < job.block, whole, job.block))
        break_if(~_run_block(job, places, buffers, tables, row, rows))
        row.set(row + rows)
    with if_(~py.is_null(thread)):
        _take_gil(thread)
    with if_(row < stop):
        return_(REFUSED)
    return DONE


@function(OBJECT, OBJECT, py.OBJECTS, INT)
def run(_: Value, given: Value, count: Value) -> Value:
    """`run(job, objects, tables, count, start, stop)`, over some of a tuple of objects' rows."""
    tables, *rows = (py.as_int(given[k]) for k in range(2, 6))
    require(py.is_null(py.error()))
    status = _run(given[0], given[1], emit(ADDRESS, f"inttoptr {tables} to ptr"), *rows)
    require(py.is_null(py.error()))
    return py.new_int(status)


@cache
def runner() -> Callable[[Record, tuple[object, ...], int, int, int, int], int]:
    return py.Builtin(run, py.FASTCALL).bind(None)
