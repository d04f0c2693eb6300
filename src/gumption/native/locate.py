"""Finding where arrays lie in memory. From Python, that takes longer than a small crowd's step."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

from gumption.native.jit import permanent
from gumption.native.staging import JOB_TYPE

_TEXT = """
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


def locator_text() -> str:
    return JOB_TYPE + _TEXT


@cache
def locator() -> Callable[[list[Any], int, int], bool]:
    """`locate(arrays, count, job)` gives each column of a job (see `staging`) its data and stride.

    It is false unless the list's arrays make just those columns, each a scalar or of `count` rows,
    and the outputs among them are packed and writable.
    """
    signature = ctypes.PYFUNCTYPE(ctypes.c_bool, ctypes.py_object, ctypes.c_int64, ctypes.c_void_p)
    return signature(permanent(locator_text(), "locate"))
