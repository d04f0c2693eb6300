"""A tape as a vector kernel over columns."""

from __future__ import annotations

import ctypes
from array import array
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption.native import staging
from gumption.native.jit import Library, Target, effort_for, host
from gumption.native.steps import StepWriter
from gumption.native.writer import Writer
from gumption.support.threads import spread
from gumption.tape import Tape
from gumption.tape.schedule import cost

_ELEMENTS = {"float64": "double", "float32": "float", "int32": "i32", "bool": "i8"}
_SCRATCH_BYTES = 2**15  # what fits in the nearest cache
_WORK_A_THREAD = 10_000_000  # operations, about half a millisecond: less does not repay a thread
_Drive = ctypes.CFUNCTYPE(
    ctypes.c_bool, ctypes.c_void_p, ctypes.c_void_p, *[ctypes.c_int64] * 5, ctypes.c_void_p
)


def kernel_text(
    tape: Tape, stores: Sequence[np.dtype[Any]], real: np.dtype[Any], target: Target
) -> str:
    """`kernel(pointers, count)`: a pointer for each input, then each output; whole vectors."""
    out = Writer(target.vector_bytes // real.itemsize, _ELEMENTS[real.name])
    positions = {value: position for position, value in enumerate(tape.inputs)}

    def address(position: int, element: str) -> str:
        column = out.let(
            f"load ptr, ptr {out.let(f'getelementptr ptr, ptr %columns, i64 {position}')}"
        )
        return out.let(f"getelementptr {element}, ptr {column}, i64 %row")

    steps = StepWriter(
        out,
        lambda value: out.let(
            f"load {out.number}, ptr {address(positions[value], out.real)}, align 1"
        ),
    )
    out.do("br label %rows")
    out.start("rows")
    head = len(out.lines)
    steps.write(tape.steps)
    for position, (value, store) in enumerate(
        zip(tape.outputs, stores, strict=True), len(positions)
    ):
        element, result = _ELEMENTS[store.name], steps.name(value)
        if element == "i8":
            result = out.let(f"zext {out.flag} {out.compare('one', result, 0)} to {out.type('i8')}")
        elif element == "i32":
            result = out.let(f"fptosi {out.number} {result} to {out.type('i32')}")
        out.do(f"store {out.type(element)} {result}, ptr {address(position, element)}, align 1")
    following = out.let(f"add i64 %row, {out.lanes}")
    out.do(f"br i1 {out.let(f'icmp slt i64 {following}, %count')}, label %rows, label %done")
    out.lines.insert(head, f"  %row = phi i64 [0, %entry], [{following}, %{out.block}]")
    out.start("done")
    out.do("ret void")
    return out.module("void @kernel(ptr %columns, i64 %count)")


class BatchKernel:
    """Runs a tape over arrays without the GIL. The first `checked` inputs may not hold NaN."""

    def __init__(
        self, tape: Tape, stores: Sequence[np.dtype[Any]], real: np.dtype[Any], checked: int
    ) -> None:
        self._library = Library(kernel_text(tape, stores, real, host()), effort_for(tape))
        self._kernel = self._library.address("kernel")
        self._drive = _Drive(staging.driver())
        self._inputs, self._stores, self._checked = len(tape.inputs), list(stores), checked
        self._real = _ELEMENTS[real.name]
        self._grain = _WORK_A_THREAD // (cost(tape.steps) + 8 * (self._inputs + len(stores)) + 1)
        rows = _SCRATCH_BYTES // (8 * (self._inputs + len(stores) + 1))
        self._block = min(max(rows - rows % staging.GRANULE, 4 * staging.GRANULE), 512)

    def run(
        self,
        inputs: Sequence[NDArray[Any]],
        outputs: Sequence[NDArray[Any]],
        count: int,
        threads: int | None,
    ) -> bool:
        """Fill `outputs`, or return False on a NaN.

        An array is one column, or a column for each of its rows; an input may also be a scalar.
        """
        table = array("q")
        for given in inputs:
            kind, size = given.dtype.kind, given.itemsize
            is_number = kind in "biu" or (kind == "f" and size in (4, 8))
            if not (is_number and given.dtype.isnative):
                raise TypeError(f"native code cannot read {given.dtype}")
            stage = staging.stage(kind, size, self._real, len(table) >= 3 * self._checked)
            _describe(table, given, count, stage)
        if len(table) != 3 * self._inputs:
            raise TypeError(f"the kernel takes {self._inputs} columns, not {len(table) // 3}")
        stores: list[np.dtype[Any]] = []
        for target in outputs:
            is_packed = target.ndim and (
                not target.size or count == 1 or target.strides[-1] == target.itemsize
            )
            if not (is_packed and target.flags.writeable):
                raise TypeError("native code writes only to packed, writable arrays")
            stores += [target.dtype] * _describe(table, target, count, 0)
        if stores != self._stores:
            raise TypeError("the output arrays are not of the kernel's types")
        total = len(table) // 3

        def work(start: int, stop: int) -> bool:
            scratch = np.empty(total * (1 + self._block))
            address = table.buffer_info()[0]
            span = (self._inputs, total, start, stop, self._block)
            return not total or bool(self._drive(self._kernel, address, *span, _address(scratch)))

        return all(spread(work, count, threads=threads, grain=self._grain))


def _describe(table: array[int], given: NDArray[Any], count: int, stage: int) -> int:
    """Add the address, stride and stage of each column in `given`, and say how many there were."""
    if given.ndim > 2 or (given.ndim and given.shape[-1] != count):
        raise TypeError(f"an array of shape {given.shape} is not columns of {count} rows")
    address = _address(given)
    stride = 0 if not given.ndim else given.strides[-1] if count > 1 else given.itemsize
    if given.ndim < 2:
        table.fromlist([address, stride, stage])
        return 1
    table.extend(_rows(address, len(given), given.strides[0], stride, stage))
    return len(given)


def _address(given: NDArray[Any]) -> int:
    if given.size and given.flags.carray:  # the buffer protocol costs a quarter of `.ctypes`
        return ctypes.addressof(ctypes.c_char.from_buffer(given))
    return given.ctypes.data


@lru_cache(maxsize=64)
def _rows(address: int, count: int, gap: int, stride: int, stage: int) -> array[int]:
    """A crowd passes the same tables in every step, and a population's may have many rows."""
    return array("q", (x for row in range(count) for x in (address + row * gap, stride, stage)))
