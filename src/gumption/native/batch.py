"""A tape as a vector kernel over columns."""

from __future__ import annotations

import ctypes
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption.native import staging
from gumption.native.jit import Library, Target, effort_for, host
from gumption.native.locate import locator
from gumption.native.steps import StepWriter
from gumption.native.writer import Writer
from gumption.support.threads import spread
from gumption.tape import Tape
from gumption.tape.schedule import cost

_ELEMENTS = {"float64": "double", "float32": "float", "int32": "i32", "bool": "i8"}
_SCRATCH_BYTES = 2**15  # what fits in the nearest cache
_WORK_A_THREAD = 10_000_000  # operations, about half a millisecond: less does not repay a thread
_Drive = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, *[ctypes.c_int64] * 2, ctypes.c_void_p)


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
        self._locate, self._drive = locator(), _Drive(staging.driver())
        self._inputs, self._stores, self._checked = len(tape.inputs), list(stores), checked
        self._real = _ELEMENTS[real.name]
        total = self._inputs + len(stores)
        self._grain = _WORK_A_THREAD // (cost(tape.steps) + 8 * total + 1)
        rows = _SCRATCH_BYTES // (8 * (total + 1))
        block = min(max(rows - rows % staging.GRANULE, 4 * staging.GRANULE), 512)
        self._heading = (self._library.address("kernel"), self._inputs, total, block)
        self._scratch = total * (1 + block)
        self._jobs: dict[tuple[Any, ...], array[int]] = {}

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
        arrays = [*inputs, *outputs]
        layout = (len(inputs), *[(given.dtype, given.shape[:-1]) for given in arrays])
        if layout not in self._jobs:
            self._jobs[layout] = self._blank_job(inputs, outputs)
        job = self._jobs[layout][:]
        address = job.buffer_info()[0]
        if not self._locate(arrays, count, address):
            raise TypeError(f"native code needs {count} rows, and packed, writable outputs")

        def work(start: int, stop: int) -> bool:
            if not self._scratch:  # there are no columns
                return True
            scratch = ctypes.byref(ctypes.c_char.from_buffer(np.empty(self._scratch).data))
            return bool(self._drive(address, start, stop, scratch))

        return all(spread(work, count, threads=threads, grain=self._grain))

    def _blank_job(
        self, inputs: Sequence[NDArray[Any]], outputs: Sequence[NDArray[Any]]
    ) -> array[int]:
        """A job for arrays of these types, which lacks only where they lie."""
        sources, targets = _column_types(inputs), _column_types(outputs)
        if len(sources) != self._inputs:
            raise TypeError(f"the kernel takes {self._inputs} columns, not {len(sources)}")
        if targets != self._stores:
            raise TypeError("the output arrays are not of the kernel's types")
        job = array("q", self._heading)
        for position, source in enumerate(sources):
            kind, size = source.kind, source.itemsize
            if not (source.isnative and (kind in "biu" or (kind == "f" and size in (4, 8)))):
                raise TypeError(f"native code cannot read {source}")
            job.extend((0, 0, staging.stage(kind, size, self._real, position >= self._checked)))
        job.extend((0, 0, 0) * len(targets))
        return job


def _column_types(arrays: Sequence[NDArray[Any]]) -> list[np.dtype[Any]]:
    if any(given.ndim > 2 for given in arrays):
        raise TypeError("an array of columns has at most two axes")
    return [given.dtype for given in arrays for _ in range(len(given) if given.ndim == 2 else 1)]
