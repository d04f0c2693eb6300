"""Getting NumPy's buffers to a batch kernel, in blocks of packed numbers from any columns.

A job lists the columns. `locate` fills in their addresses, which from Python would take longer
than a small crowd's step, and `drive` runs the kernel over them a block at a time.

Each input column has a `stage(source, stride, count, buffer)` function for its element type. That
returns the block as packed numbers: in place if it already is that, else converted into the
buffer. It returns null if it finds a NaN where none is allowed.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import cache
from string import Template
from typing import Any

from gumption.native.jit import compile_once

GRANULE = 64  # rows; a whole number of vectors for every kernel
_LANES = 16  # rows that a stage converts at once

_JOB_TYPE = """
; data, stride in bytes, stage function (inputs only), where in scratch its buffer starts
%Column = type { ptr, i64, ptr, i64 }
%Job = type { ptr, i64, i64, i64, [0 x %Column] }  ; kernel, inputs, all columns, rows in a block
"""

_DRIVER = """
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; Returns false on finding a NaN. `scratch` holds a pointer for each column, then their buffers.
define zeroext i1 @drive(ptr %job, i64 %start, i64 %stop, ptr %scratch) nounwind {
entry:
  %inputs_at = getelementptr %Job, ptr %job, i64 0, i32 1
  %total_at = getelementptr %Job, ptr %job, i64 0, i32 2
  %block_at = getelementptr %Job, ptr %job, i64 0, i32 3
  %columns = getelementptr %Job, ptr %job, i64 0, i32 4
  %kernel = load ptr, ptr %job
  %inputs = load i64, ptr %inputs_at
  %total = load i64, ptr %total_at
  %block = load i64, ptr %block_at
  br label %next_block
next_block:
  %row = phi i64 [%start, %entry], [%row_after, %run], [%row_after, %copy]
  %left = sub i64 %stop, %row
  %is_done = icmp sle i64 %left, 0
  br i1 %is_done, label %done, label %measure
measure:  ; whole granules go straight to the outputs, and the last few rows by way of scratch
  %whole = and i64 %left, -$granule
  %is_tail = icmp eq i64 %whole, 0
  %is_long = icmp sgt i64 %whole, %block
  %capped = select i1 %is_long, i64 %block, i64 %whole
  %count = select i1 %is_tail, i64 %left, i64 %capped
  %row_after = add i64 %row, %count
  br label %column
column:
  %k = phi i64 [0, %measure], [%k_after, %keep]
  %fields = getelementptr %Column, ptr %columns, i64 %k
  %stride_at = getelementptr %Column, ptr %fields, i64 0, i32 1
  %stage_at = getelementptr %Column, ptr %fields, i64 0, i32 2
  %data = load ptr, ptr %fields
  %stride = load i64, ptr %stride_at
  %offset = mul i64 %row, %stride
  %place = getelementptr i8, ptr %data, i64 %offset
  %buffer_offset_at = getelementptr %Column, ptr %fields, i64 0, i32 3
  %buffer_offset = load i64, ptr %buffer_offset_at
  %buffer = getelementptr i8, ptr %scratch, i64 %buffer_offset
  %is_input = icmp slt i64 %k, %inputs
  br i1 %is_input, label %input, label %output
input:
  %stage = load ptr, ptr %stage_at
  %staged = call ptr %stage(ptr %place, i64 %stride, i64 %count, ptr %buffer)
  %is_nan = icmp eq ptr %staged, null
  br i1 %is_nan, label %refuse, label %keep
output:
  %target = select i1 %is_tail, ptr %buffer, ptr %place
  br label %keep
keep:
  %pointer = phi ptr [%staged, %input], [%target, %output]
  %pointer_at = getelementptr ptr, ptr %scratch, i64 %k
  store ptr %pointer, ptr %pointer_at
  %k_after = add i64 %k, 1
  %is_last = icmp eq i64 %k_after, %total
  br i1 %is_last, label %run, label %column
run:
  call void %kernel(ptr %scratch, i64 %count)
  br i1 %is_tail, label %copy, label %next_block
copy:
  %j = phi i64 [%inputs, %run], [%j_after, %copy_one]
  %is_copied = icmp eq i64 %j, %total
  br i1 %is_copied, label %next_block, label %copy_one
copy_one:
  %out_fields = getelementptr %Column, ptr %columns, i64 %j
  %size_at = getelementptr %Column, ptr %out_fields, i64 0, i32 1
  %out_data = load ptr, ptr %out_fields
  %size = load i64, ptr %size_at
  %out_offset = mul i64 %row, %size
  %to = getelementptr i8, ptr %out_data, i64 %out_offset
  %from_at = getelementptr ptr, ptr %scratch, i64 %j
  %from = load ptr, ptr %from_at
  %bytes = mul i64 %count, %size
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %bytes, i1 false)
  %j_after = add i64 %j, 1
  br label %copy
refuse:
  ret i1 false
done:
  ret i1 true
}
"""

_STAGE = """
define ptr @stage(ptr %source, i64 %stride, i64 %count, ptr %buffer) nounwind {
entry:
  %is_packed = icmp eq i64 %stride, $size
  %is_whole = icmp sge i64 %count, $granule
  %is_quick = and i1 %is_packed, %is_whole
  %is_scalar = icmp eq i64 %stride, 0
  br i1 %is_quick, label $quick, label %uneven
as_it_is:
  ret ptr %source
convert:
  br label %granule
granule:
  %g = phi i64 [0, %convert], [%g_after, %granule]
  %g_nans = phi <$lanes x i1> [zeroinitializer, %convert], [%g_nans_after, %granule]
  %g_from = getelementptr $element, ptr %source, i64 %g
  %g_raw = load <$lanes x $element>, ptr %g_from, align 1
  $convert_granule
  %g_nan = $nan_test <$lanes x $element> %g_raw, %g_raw
  %g_nans_after = or <$lanes x i1> %g_nans, %g_nan
  %g_to = getelementptr $target, ptr %buffer, i64 %g
  $store_granule
  %g_after = add i64 %g, $lanes
  %g_more = icmp slt i64 %g_after, %count
  br i1 %g_more, label %granule, label %granules_done
granules_done:
  %g_bits = bitcast <$lanes x i1> %g_nans_after to i$lanes
  %g_clean = icmp eq i$lanes %g_bits, 0
  %g_result = select i1 %g_clean, ptr $packed, ptr null
  ret ptr %g_result
uneven:
  br label %row
row:
  %r = phi i64 [0, %uneven], [%r_after, %store]
  %r_offset = mul i64 %r, %stride
  %r_from = getelementptr i8, ptr %source, i64 %r_offset
  %r_raw = load $element, ptr %r_from, align 1
  $convert_row
  %r_nan = $nan_test $element %r_raw, %r_raw
  br i1 %r_nan, label %refuse, label %accept
accept:
  br i1 %is_scalar, label %fill, label %store
store:
  %r_to = getelementptr $target, ptr %buffer, i64 %r
  store $target %r_value, ptr %r_to
  %r_after = add i64 %r, 1
  %r_more = icmp slt i64 %r_after, %count
  br i1 %r_more, label %row, label %done
fill:
  %f = phi i64 [0, %accept], [%f_after, %fill]
  %f_one = insertelement <$lanes x $target> poison, $target %r_value, i32 0
  %f_all = shufflevector <$lanes x $target> %f_one, <$lanes x $target> poison,
                         <$lanes x i32> zeroinitializer
  %f_to = getelementptr $target, ptr %buffer, i64 %f
  store <$lanes x $target> %f_all, ptr %f_to, align 1
  %f_after = add i64 %f, $lanes
  %f_more = icmp slt i64 %f_after, %count
  br i1 %f_more, label %fill, label %done
refuse:
  ret ptr null
done:
  ret ptr %buffer
}
"""

_LOCATE = """
; CPython's Py_buffer: data, owner, bytes, item size, read-only, axes, format, shape, strides, ...
%View = type { ptr, ptr, i64, i64, i32, i32, ptr, ptr, ptr, ptr, ptr }

declare i64 @PyList_Size(ptr)
declare ptr @PyList_GetItem(ptr, i64)
declare i32 @PyObject_GetBuffer(ptr, ptr, i32)
declare void @PyBuffer_Release(ptr)

define zeroext i1 @locate(ptr %arrays, i64 %count, ptr %job) nounwind {
entry:
  %view = alloca %View
  %size_at = getelementptr %View, ptr %view, i64 0, i32 3
  %frozen_at = getelementptr %View, ptr %view, i64 0, i32 4
  %axes_at = getelementptr %View, ptr %view, i64 0, i32 5
  %shape_at = getelementptr %View, ptr %view, i64 0, i32 7
  %strides_at = getelementptr %View, ptr %view, i64 0, i32 8
  %inputs_at = getelementptr %Job, ptr %job, i64 0, i32 1
  %total_at = getelementptr %Job, ptr %job, i64 0, i32 2
  %inputs = load i64, ptr %inputs_at
  %total = load i64, ptr %total_at
  %length = call i64 @PyList_Size(ptr %arrays)
  %is_short = icmp sle i64 %count, 1
  br label %next_array
next_array:
  %a = phi i64 [0, %entry], [%a_after, %release]
  %first = phi i64 [0, %entry], [%k, %release]
  %a_after = add i64 %a, 1
  %is_done = icmp sge i64 %a, %length
  br i1 %is_done, label %done, label %open
open:
  %array = call ptr @PyList_GetItem(ptr %arrays, i64 %a)
  %status = call i32 @PyObject_GetBuffer(ptr %array, ptr %view, i32 24)  ; PyBUF_STRIDES
  %is_open = icmp eq i32 %status, 0
  br i1 %is_open, label %read, label %fail
read:
  %data = load ptr, ptr %view
  %size = load i64, ptr %size_at
  %frozen = load i32, ptr %frozen_at
  %axes = load i32, ptr %axes_at
  %is_scalar = icmp eq i32 %axes, 0
  br i1 %is_scalar, label %measured, label %measure
measure:
  %shape = load ptr, ptr %shape_at
  %strides = load ptr, ptr %strides_at
  %last = sub i32 %axes, 1
  %width_at = getelementptr i64, ptr %shape, i32 %last
  %step_at = getelementptr i64, ptr %strides, i32 %last
  %width = load i64, ptr %width_at
  %step = load i64, ptr %step_at
  %height = load i64, ptr %shape
  %row_step = load i64, ptr %strides
  %is_table = icmp sgt i32 %axes, 1
  %table_rows = select i1 %is_table, i64 %height, i64 1
  %used_step = select i1 %is_short, i64 %size, i64 %step
  %is_fit = icmp eq i64 %width, %count
  br i1 %is_fit, label %measured, label %refuse
measured:
  %rows = phi i64 [1, %read], [%table_rows, %measure]
  %gap = phi i64 [0, %read], [%row_step, %measure]
  %stride = phi i64 [0, %read], [%used_step, %measure]
  %is_packed = icmp eq i64 %stride, %size
  %is_writable = icmp eq i32 %frozen, 0
  %can_store = and i1 %is_packed, %is_writable
  br label %next_row
next_row:
  %row = phi i64 [0, %measured], [%row_after, %keep]
  %k = add i64 %first, %row
  %has_more = icmp slt i64 %row, %rows
  br i1 %has_more, label %check, label %release
check:
  %has_room = icmp slt i64 %k, %total
  %is_input = icmp slt i64 %k, %inputs
  %is_usable = or i1 %is_input, %can_store
  %is_good = and i1 %has_room, %is_usable
  br i1 %is_good, label %keep, label %refuse
keep:
  %offset = mul i64 %row, %gap
  %start = getelementptr i8, ptr %data, i64 %offset
  %start_at = getelementptr %Job, ptr %job, i64 0, i32 4, i64 %k, i32 0
  %stride_at = getelementptr %Job, ptr %job, i64 0, i32 4, i64 %k, i32 1
  store ptr %start, ptr %start_at
  store i64 %stride, ptr %stride_at
  %row_after = add i64 %row, 1
  br label %next_row
release:
  call void @PyBuffer_Release(ptr %view)
  br label %next_array
refuse:
  call void @PyBuffer_Release(ptr %view)
  br label %fail
fail:
  ret i1 false
done:
  %is_full = icmp eq i64 %first, %total
  ret i1 %is_full
}
"""


def driver_text() -> str:
    return _JOB_TYPE + Template(_DRIVER).substitute(granule=GRANULE)


def stage_text(kind: str, size: int, target: str, refuses_nan: bool) -> str:
    """`kind` and `size` are a NumPy dtype's: b, i, u or f, and bytes. `target` is LLVM's type."""
    element = {4: "float", 8: "double"}[size] if kind == "f" else f"i{8 * size}"
    is_plain, may_refuse = element == target, refuses_nan and kind == "f"

    def convert(prefix: str, shape: str) -> str:
        source, raw, goal = shape.format(element), f"%{prefix}_raw", shape.format(target)
        if is_plain:
            op = "bitcast"
        elif kind == "b":  # NumPy counts any byte but 0 as true
            return (
                f"%{prefix}_set = icmp ne {source} {raw}, zeroinitializer\n"
                f"  %{prefix}_value = uitofp {shape.format('i1')} %{prefix}_set to {goal}"
            )
        elif target == "i8":
            op = "fptosi" if kind == "f" else "trunc"
        else:
            resize = "fpext" if target == "double" else "fptrunc"
            op = {"i": "sitofp", "u": "uitofp", "f": resize}[kind]
        return f"%{prefix}_value = {op} {source} {raw} to {goal}"

    store = f"store <{_LANES} x {target}> %g_value, ptr %g_to, align 1"
    return Template(_STAGE).substitute(
        granule=GRANULE,
        lanes=_LANES,
        size=size,
        element=element,
        target=target,
        quick="%as_it_is" if is_plain and not may_refuse else "%convert",
        convert_granule=convert("g", f"<{_LANES} x {{}}>"),
        convert_row=convert("r", "{}"),
        nan_test="fcmp uno" if may_refuse else "fcmp false" if kind == "f" else "icmp ne",
        store_granule="" if is_plain else store,
        packed="%source" if is_plain else "%buffer",
    )


@cache
def driver() -> int:
    return compile_once(driver_text(), "drive")


@cache
def stage(kind: str, size: int, target: str, refuses_nan: bool) -> int:
    return compile_once(stage_text(kind, size, target, refuses_nan), "stage")


@cache
def skip() -> int:
    """The stage for a column that the kernel never reads, such as `dt` in a brain with no clock."""
    head = "define ptr @skip(ptr %source, i64 %stride, i64 %count, ptr %buffer) nounwind"
    return compile_once(head + " { ret ptr %buffer }", "skip")


def locate_text() -> str:
    return _JOB_TYPE + _LOCATE


@cache
def locator() -> Callable[[list[Any], int, int], bool]:
    """`locate(arrays, count, job)` gives each column of a job its data and stride.

    It is false unless the list's arrays make just those columns, each a scalar or of `count` rows,
    and the outputs among them are packed and writable.
    """
    signature = ctypes.PYFUNCTYPE(ctypes.c_bool, ctypes.py_object, ctypes.c_int64, ctypes.c_void_p)
    return signature(compile_once(locate_text(), "locate"))
