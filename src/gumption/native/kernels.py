"""A tape as machine code: a scalar function for one agent, and a vector kernel over columns."""

from __future__ import annotations

import ctypes
from array import array
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption.native import buffers
from gumption.native.codegen import ELEMENTS, CodeGenerator
from gumption.native.ir import IRWriter
from gumption.native.jit import Library, Target, host, opt_level_for
from gumption.support.threads import spread
from gumption.tape import Interval, Tape, Value
from gumption.tape.schedule import cost, each_operation, each_value, schedule
from gumption.tape.types import BIT, small_integers, worth_bytes

_BLOCK_BYTES = 2**13  # of staged numbers, which then stay in the nearest cache
_ROWS_OF_BYTES = 4096  # in a block whose inputs are all bytes, which are seldom staged
_AHEAD = 3  # the fewest vectors ahead to prefetch
_LONG_LOOPS = 32  # how many times the average operation runs
_MAX_STREAMS = 32  # columns that a processor's prefetcher can follow
_OUTPUTS_IN_A_PART = 8
_REPEATS_PER_OUTPUT = 16  # operations, which take as long as an output waits among many
_MAX_VARIANTS = 8  # of one kernel, for different sets of Boolean columns
_MIN_WORK_PER_THREAD = (
    10_000_000  # operations, about half a millisecond: less does not repay a thread
)
_Decide = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)
_Drive = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, *[ctypes.c_int64] * 2, ctypes.c_void_p)


def decide_text(tape: Tape, target: Target) -> str:
    """`decide(row, results)`, over two arrays of doubles."""
    out, inputs, outputs = IRWriter(1), len(tape.inputs), len(tape.outputs)
    parameters = "ptr noalias %row, ptr noalias %results"

    def address(column: int, element: str) -> str:
        base, index = ("%row", column) if column < inputs else ("%results", column - inputs)
        return out.assign(f"getelementptr {element}, ptr {base}, i64 {index}")

    integers = worth_bytes(tape, small_integers(tape, {}))
    dtypes = ["float64"] * (inputs + outputs)
    code = CodeGenerator(out, target, tape, dtypes, integers, parameters, address)
    # Memory ends both arrays. One copy hands on all of it that skipped guards leave as it was.
    unchanged = {
        column: value
        for column, value in code.defaults.items()
        if column >= outputs and value is tape.inputs[column - outputs]
    }
    if unchanged:
        first, length = min(unchanged), max(unchanged) + 1 - min(unchanged)
        ends = (f"ptr {address(column, 'double')}" for column in (first, first - outputs))
        out.declarations["declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)"] = None
        out.emit(f"call void @llvm.memcpy.p0.p0.i64({', '.join(ends)}, i64 {8 * length}, i1 false)")
        code.stored.update(unchanged)
    code.write()
    out.emit("ret void")
    return out.module(f"void @decide({parameters})")


class ScalarKernel:
    def __init__(self, tape: Tape) -> None:
        self._library = Library(decide_text(tape, host()), opt_level_for(tape))
        self.address = self._library.address("decide")
        self._decide = _Decide(self.address)
        self.inputs, self.outputs = len(tape.inputs), len(tape.outputs)

    def __call__(self, row: array[float]) -> array[float]:
        if row.typecode != "d" or len(row) != self.inputs:
            raise TypeError(f"the kernel takes {self.inputs} doubles")
        results = array("d", bytes(8 * self.outputs))
        self._decide(row.buffer_info()[0], results.buffer_info()[0])
        return results


def kernel_text(
    tape: Tape,
    dtypes: Sequence[str],
    real: np.dtype[Any],
    byte_inputs: Mapping[Value, Interval],
    target: Target,
) -> str:
    """`kernel(pointers, count)`: a pointer for each input, then each output; whole vectors."""
    integers = worth_bytes(tape, small_integers(tape, byte_inputs))
    lanes = target.vector_bytes // real.itemsize
    if (widening := min(_widening(tape, integers), real.itemsize)) == 1:
        integers = dict(byte_inputs)  # bytes would only add conversions
    out, prefetched = IRWriter(lanes * widening, ELEMENTS[real.name]), set()

    def address(column: int, element: str) -> str:
        slot = out.assign(f"getelementptr ptr, ptr %columns, i64 {column}")
        at = out.assign(
            f"getelementptr {element}, ptr {out.assign(f'load ptr, ptr {slot}')}, i64 %row"
        )
        # The next block then arrives while this one is worked out, in however many streams.
        if column not in prefetched:
            prefetched.add(column)
            out.declarations["declare void @llvm.prefetch.p0(ptr, i32, i32, i32)"] = None
            length = out.lanes * np.dtype(dtypes[column]).itemsize
            distance = max(_AHEAD * length, _BLOCK_BYTES // max(len(tape.inputs), 1))
            for offset in range(0, length, 64):
                ahead = out.assign(f"getelementptr i8, ptr {at}, i64 {distance + offset}")
                is_write = int(column >= len(tape.inputs))
                out.emit(f"call void @llvm.prefetch.p0(ptr {ahead}, i32 {is_write}, i32 3, i32 1)")
        return at

    def loop_over_rows(part: Tape, first_output: int) -> None:
        inputs = len(tape.inputs)
        columns = [*range(inputs), *range(inputs + first_output, len(dtypes))]
        before = out.block
        out.emit("br label %rows")
        out.start_block("rows")
        head = len(out.lines)
        CodeGenerator(
            out,
            target,
            part,
            [dtypes[column] for column in columns],
            integers,
            "ptr noalias %columns, i64 %row",
            lambda column, element: address(columns[column], element),
        ).write()
        following = out.assign(f"add i64 %row, {out.lanes}")
        goes_on = out.assign(f"icmp slt i64 {following}, %count")
        out.emit(f"br i1 {goes_on}, label %rows, label %done")
        out.lines.insert(head, f"  %row = phi i64 [0, %{before}], [{following}, %{out.block}]")
        out.start_block("done")

    parameters, parts = "ptr noalias %columns, i64 %count", _split_by_outputs(tape)
    for first_output, part in parts.items():
        with out.subroutine(parameters) if len(parts) > 1 else nullcontext():
            loop_over_rows(part, first_output)
    out.emit("ret void")
    return out.module(f"void @kernel({parameters})")


def _split_by_outputs(tape: Tape) -> dict[int, Tape]:
    """Tapes to run one after another over a block of rows, by the index of their first outputs.

    A processor writes a few columns at once about twice as fast as hundreds. Each part repeats the
    work that it shares with the others, so a tape stays whole if there is much of that.
    """
    outputs = len(tape.outputs)
    if outputs <= _MAX_STREAMS:
        return {0: tape}
    parts, room = {}, cost(tape.steps) + _REPEATS_PER_OUTPUT * outputs
    for first in range(0, outputs, _OUTPUTS_IN_A_PART):
        parts[first] = schedule(tape.outputs[first : first + _OUTPUTS_IN_A_PART], tape.inputs)
        if (room := room - cost(parts[first].steps)) < 0:
            return {0: tape}
    return parts


def _widening(tape: Tape, integers: Mapping[Value, Interval]) -> int:
    """How many registers a floating-point value should take, so that flags and bytes fill theirs.

    It doubles while flags and bytes would still be at least a third of the instructions. Long loops
    get at least two, which share each pass's loads and cost little to compile.
    """
    narrow = wide = 0
    for value, _, args in each_operation(tape.steps):
        if all(v.is_flag or v in integers or v.op == "constant" for v in (value, *args)):
            narrow += 1
        else:
            wide += 1
    least = 2 if cost(tape.steps) > _LONG_LOOPS * (narrow + wide) else 1
    return max(least, 1 << (narrow // max(wide, 1)).bit_length())


class _JobTemplate(NamedTuple):
    """A job (see `buffers`) for arrays of certain types, which lacks only where they lie."""

    blank: array[int]
    scratch_bytes: int
    pool: list[array[int]]  # scratch that no thread is using
    input_dtypes: list[np.dtype[Any]]


class BatchKernel:
    """Runs a tape over arrays without the GIL. The first `checked` inputs may not hold NaN.

    The caller vouches that `byte_inputs` are whole numbers within their bounds. Code is compiled
    on first use, when it is known which other inputs are Boolean columns.
    """

    def __init__(
        self,
        tape: Tape,
        stores: Sequence[np.dtype[Any]],
        real: np.dtype[Any],
        checked: int,
        byte_inputs: Mapping[Value, Interval] | None = None,
    ) -> None:
        self._tape, self._stores, self._real, self._checked = tape, list(stores), real, checked
        self._byte_inputs = byte_inputs or {}
        self._locate, self._drive = buffers.locator(), _Drive(buffers.driver())
        self._grain = _MIN_WORK_PER_THREAD // (
            cost(tape.steps) + 8 * (len(tape.inputs) + len(stores)) + 1
        )
        self._libraries: dict[tuple[str, ...], Library] = {}  # by the types of the inputs
        self._jobs: dict[tuple[Any, ...], _JobTemplate] = {}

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
        layout = (
            len(inputs),
            *[
                given.dtype if given.ndim < 2 else (given.dtype, given.shape[:-1])
                for given in arrays
            ],
        )
        blank, size, pool, _ = self._jobs.get(layout) or self._jobs.setdefault(
            layout, self._job(inputs, outputs)
        )
        job = blank[:]
        address = job.buffer_info()[0]
        if not self._locate(arrays, count, address):
            raise TypeError(f"native code needs {count} rows, and packed, writable outputs")

        def work(start: int, stop: int) -> bool:
            if not size:  # there are no columns
                return True
            try:
                scratch = pool.pop()
            except IndexError:
                scratch = array("B", bytes(size))
            is_clean: bool = self._drive(address, start, stop, scratch.buffer_info()[0])
            pool.append(scratch)
            return is_clean

        return all(spread(work, count, threads=threads, grain=self._grain))

    def input_dtypes(self) -> list[list[np.dtype[Any]]]:
        """Each set of input types that it has been compiled for."""
        return [job.input_dtypes for job in list(self._jobs.values())]

    def _job(self, inputs: Sequence[NDArray[Any]], outputs: Sequence[NDArray[Any]]) -> _JobTemplate:
        sources, targets = _column_types(inputs), _column_types(outputs)
        if len(sources) != len(self._tape.inputs):
            raise TypeError(
                f"the kernel takes {len(self._tape.inputs)} columns, not {len(sources)}"
            )
        if targets != self._stores:
            raise TypeError("the output arrays are not of the kernel's types")
        for source in sources:
            if not (source.isnative and (source.kind in "biu" or source.char in "fd")):
                raise TypeError(f"native code cannot read {source}")
        staged, library = self._variant([source.kind == "b" for source in sources])
        sizes = [np.dtype(dtype).itemsize for dtype in staged]
        read = {*each_value(self._tape.steps)}
        is_used = [k < self._checked or value in read for k, value in enumerate(self._tape.inputs)]
        rows = _BLOCK_BYTES // max(sum(size for size in sizes if size > 1), 8)
        if all(size == 1 for size in compress(sizes, is_used)):
            rows = _ROWS_OF_BYTES
        block = max(rows // buffers.GRANULE, 1) * buffers.GRANULE
        total = len(sources) + len(targets)
        job, end = array("q", (library.address("kernel"), len(sources), total, block)), 8 * total
        for column, (source, dtype) in enumerate(zip(sources, staged, strict=True)):
            if is_used[column]:
                is_checked = column < self._checked
                stage = buffers.stage(source.kind, source.itemsize, ELEMENTS[dtype], is_checked)
            else:
                stage = buffers.skip()
            job.extend((0, 0, stage, end))
            end += sizes[column] * block * is_used[column]
        for target in targets:  # only the last few rows go by way of an output's buffer
            job.extend((0, 0, 0, end))
            end += target.itemsize * buffers.GRANULE
        return _JobTemplate(job, end, [], [given.dtype for given in inputs])

    def _variant(self, are_boolean: list[bool]) -> tuple[tuple[str, ...], Library]:
        """The code for such columns, and the type in which it takes each."""
        tape, known = self._tape, self._byte_inputs
        general = tuple("int8" if value in known else self._real.name for value in tape.inputs)
        staged = tuple("bool" if b else g for b, g in zip(are_boolean, general, strict=True))
        if staged not in self._libraries and len(self._libraries) >= _MAX_VARIANTS:
            staged = general
        if staged not in self._libraries:
            bits = {v: BIT for v, dtype in zip(tape.inputs, staged, strict=True) if dtype == "bool"}
            dtypes = [*staged, *(store.name for store in self._stores)]
            text = kernel_text(tape, dtypes, self._real, {**known, **bits}, host())
            # Jobs hold the code's address, so a second thread's copy must not replace the first.
            self._libraries.setdefault(staged, Library(text, opt_level_for(tape)))
        return staged, self._libraries[staged]


def _column_types(arrays: Sequence[NDArray[Any]]) -> list[np.dtype[Any]]:
    if any(given.ndim > 2 for given in arrays):
        raise TypeError("an array of columns has at most two axes")
    return [given.dtype for given in arrays for _ in range(len(given) if given.ndim == 2 else 1)]
