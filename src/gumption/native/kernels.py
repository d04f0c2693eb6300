"""A tape as machine code: a scalar function for one agent, and a vector kernel over columns."""

from __future__ import annotations

import ctypes
from array import array
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption.native import buffers
from gumption.native.arrays import Spacing
from gumption.native.codegen import ELEMENTS
from gumption.native.ir import IRWriter
from gumption.native.jit import Library, Target, host, opt_level_for
from gumption.native.jobs import BLOCK_BYTES, NO_JOB, Source, describe, spacings_of
from gumption.native.layout import Record
from gumption.native.searches import SearchingGenerator
from gumption.support.threads import check_threads, spread
from gumption.tape import Interval, Tape, Value
from gumption.tape.schedule import cost, each_operation, each_value, schedule
from gumption.tape.types import BIT, small_integers, worth_bytes

_AHEAD = 3  # the fewest vectors ahead to prefetch
_LONG_LOOPS = 32  # how many times the average operation runs
_MAX_STREAMS = 32  # columns that a processor's prefetcher can follow
_OUTPUTS_IN_A_PART = 8
_REPEATS_PER_OUTPUT = 16  # operations, which take as long as an output waits among many
_MAX_VARIANTS = 8  # of one kernel, for different sets of Boolean columns
_MIN_WORK_PER_THREAD = (
    10_000_000  # operations, about half a millisecond: less does not repay a thread
)
_Decide = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)


def decide_text(tape: Tape, target: Target) -> str:
    """`decide(row, results, tables)`, over two arrays of doubles."""
    out, inputs, outputs = IRWriter(1), len(tape.inputs), len(tape.outputs)
    parameters = "ptr noalias %row, ptr noalias %results, ptr %tables"

    def address(column: int, element: str) -> str:
        base, index = ("%row", column) if column < inputs else ("%results", column - inputs)
        return out.assign(f"getelementptr {element}, ptr {base}, i64 {index}")

    integers = worth_bytes(tape, small_integers(tape, {}))
    dtypes = ["float64"] * (inputs + outputs)
    code = SearchingGenerator(out, target, tape, dtypes, integers, parameters, address)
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

    def __call__(self, row: array[float], tables: Any = None) -> array[float]:
        if row.typecode != "d" or len(row) != self.inputs:
            raise TypeError(f"the kernel takes {self.inputs} doubles")
        results = array("d", bytes(8 * self.outputs))
        shared = None if tables is None else tables.buffer_info()[0]
        self._decide(row.buffer_info()[0], results.buffer_info()[0], shared)
        return results


def kernel_text(
    tape: Tape,
    dtypes: Sequence[str],
    real: np.dtype[Any],
    byte_inputs: Mapping[Value, Interval],
    target: Target,
    spacings: Mapping[Value, Spacing] | None = None,
) -> str:
    """`kernel(columns, count, tables)`, with a pointer for each input and output; whole vectors."""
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
            distance = max(_AHEAD * length, BLOCK_BYTES // max(len(tape.inputs), 1))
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
        SearchingGenerator(
            out,
            target,
            part,
            [dtypes[column] for column in columns],
            integers,
            "ptr noalias %columns, i64 %row, ptr %tables",
            lambda column, element: address(columns[column], element),
            spacings,
        ).write()
        following = out.assign(f"add i64 %row, {out.lanes}")
        goes_on = out.assign(f"icmp slt i64 {following}, %count")
        out.emit(f"br i1 {goes_on}, label %rows, label %done")
        out.lines.insert(head, f"  %row = phi i64 [0, %{before}], [{following}, %{out.block}]")
        out.start_block("done")

    parameters = "ptr noalias %columns, i64 %count, ptr %tables"
    parts = _split_by_outputs(tape)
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
    if outputs <= _MAX_STREAMS or _has_arrays(tape):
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
    widening = max(least, 1 << (narrow // max(wide, 1)).bit_length())
    return min(widening, 2) if _has_arrays(tape) else widening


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
        self._grain = _MIN_WORK_PER_THREAD // (
            cost(tape.steps) + 8 * (len(tape.inputs) + len(stores)) + 1
        )
        # By how its arrays are spaced, and then by the types of its inputs.
        self._libraries: dict[object, dict[tuple[str, ...], Library]] = {}
        self._jobs: dict[tuple[Source, ...], Record] = {}
        self._run = self.bind(None)

    def run(
        self,
        inputs: Sequence[NDArray[Any]],
        outputs: Sequence[NDArray[Any]],
        count: int,
        threads: int | None,
        tables: Any = None,
    ) -> bool:
        """Fill `outputs`, or return False on a NaN.

        An array is one column, or a column for each of its rows; an input may also be a scalar.
        """
        is_clean = self._run((*inputs, *outputs), count, threads, tables)
        if is_clean is None:
            raise TypeError(f"native code needs {count} rows of each column, in the kernel's types")
        return is_clean

    def bind(self, widths: Sequence[int] | None) -> Callable[..., bool | None]:
        """`run(objects, count, threads, tables=None)`, for a program's own values as they are.

        The objects are the inputs and then the outputs. One of width 2 or 3 is a point: an array
        with a row for each agent, or one for all. Any other is as for `run`, or a Python number.
        A field of a list is `buffers.Items`.
        It gives None if it cannot take an object, and False on a NaN or an index of no option.
        """
        run_job, grain, job = buffers.runner(), self._grain, NO_JOB

        def run(
            objects: tuple[Any, ...], count: int, threads: int | None, tables: Any = None
        ) -> bool | None:
            nonlocal job
            if threads is not None:
                check_threads(threads)
            address = 0 if tables is None else tables.buffer_info()[0]
            is_shared = count >= 2 * grain and threads != 1
            stop, found = 0 if is_shared else count, job  # another thread may change `job`
            status = run_job(found, objects, address, count, 0, stop)
            if status == buffers.OTHER_TYPES:
                job = found = self._job_for(objects, widths or [1] * len(objects))
                status = run_job(found, objects, address, count, 0, stop)
            if is_shared and status == buffers.DONE:
                work = partial(run_job, found, objects, address, count)
                status = min(spread(work, count, threads=threads, grain=grain))
            return None if status < buffers.REFUSED else status == buffers.DONE

        return run

    def _job_for(self, objects: Sequence[Any], widths: Sequence[int]) -> Record:
        sources = tuple(map(Source.of, objects, widths))
        if sources not in self._jobs:
            self._jobs[sources] = self._job(sources)
        return self._jobs[sources]

    def _job(self, sources: Sequence[Source]) -> Record:
        inputs = len(self._tape.inputs)
        dtypes = [source.dtype for source in sources for _ in range(source.columns)]
        if dtypes[inputs:] != self._stores or len(dtypes) < inputs:
            return NO_JOB
        if not all(d.isnative and (d.kind in "biu" or d.char in "fd") for d in dtypes):
            return NO_JOB
        are_flags = [
            s.dtype.kind == "b" and not s.capacity for s in sources for _ in range(s.columns)
        ]
        staged, library = self._variant(are_flags[:inputs], spacings_of(self._tape, sources))
        checked = self._tape.inputs[: self._checked]
        options = [int(self._byte_inputs.get(value, (0, -1))[1]) + 1 for value in checked]
        kernel = library.address("kernel")
        return describe(kernel, self._tape, sources, staged, options, brief=self._grain // 100)

    def _variant(
        self, are_boolean: list[bool], spacings: Mapping[Value, Spacing]
    ) -> tuple[tuple[str, ...], Library]:
        """The code for such columns, and the type in which it takes each."""
        tape, known = self._tape, self._byte_inputs
        libraries = self._libraries.setdefault(tuple(spacings.items()), {})
        general = tuple("int8" if value in known else self._real.name for value in tape.inputs)
        staged = tuple("bool" if b else g for b, g in zip(are_boolean, general, strict=True))
        if staged not in libraries and len(libraries) >= _MAX_VARIANTS:
            staged = general
        if staged not in libraries:
            bits = {v: BIT for v, dtype in zip(tape.inputs, staged, strict=True) if dtype == "bool"}
            dtypes = [*staged, *(store.name for store in self._stores)]
            text = kernel_text(tape, dtypes, self._real, {**known, **bits}, host(), spacings)
            # Jobs hold the code's address, so a second thread's copy must not replace the first.
            libraries.setdefault(staged, Library(text, opt_level_for(tape)))
        return staged, libraries[staged]


def _has_arrays(tape: Tape) -> bool:
    return any(value.length for value in each_value(tape.steps))
