"""Runnable forms of a tape: machine code where it can be made, and NumPy where it cannot."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.support.errors import warn
from gumption.support.garbage import collector_paused
from gumption.support.threads import spread
from gumption.tape import Interval, Tape, Value, reference
from gumption.tape.schedule import each_operation, each_value

if TYPE_CHECKING:
    from gumption.native import BatchKernel, ScalarKernel

BLOCK = 0  # the width of an array that has a column in each of its rows
_WORTH_ALIGNING = 256  # agents
_NOTHING = np.zeros(1)
_NUMBERS_AT_ONCE = 2**20  # bounds the fallback's temporary arrays, whatever the size of the crowd


class Tables(tuple[NDArray[np.float64], ...]):
    """The arrays that all rows of a step share, as in `Program.tables`. They are never edited."""

    @cached_property
    def pointers(self) -> array[int]:
        """For machine code: each one's address and length. An empty one can still be read."""
        pairs = (((t if len(t) else _NOTHING).ctypes.data, len(t)) for t in self)
        return array("q", [number for pair in pairs for number in pair])

    def having(self, index: int, table: NDArray[np.float64]) -> Tables:
        """With one of them replaced; or these very tables, if it holds the same numbers."""
        if table is self[index] or table.tobytes() == self[index].tobytes():
            return self
        return Tables((*self[:index], table, *self[index + 1 :]))

    @staticmethod
    def of(given: Sequence[ArrayLike], count: int) -> Tables:
        """At least `count` tables, of which those that are not given are empty."""
        if isinstance(given, Tables) and len(given) >= count:
            return given
        arrays = [np.ascontiguousarray(table, float) for table in given]
        return Tables([*arrays, *[_NOTHING[:0]] * (count - len(arrays))])


class Single:
    """From one row to its results."""

    def __init__(self, tape: Tape, code: ScalarKernel | None) -> None:
        self.code, self._tables = code, _table_count(tape)
        self._tape = None if code else tape

    def __call__(self, row: array[float], tables: Sequence[ArrayLike] = ()) -> array[float]:
        if self.code is None:
            assert self._tape is not None
            return array("d", map(float, reference.evaluate(self._tape, row, tables=tables)))
        if not self._tables:
            return self.code(row)
        whole = Tables.of(tables, self._tables)
        return self.code(row, whole.pointers)


class Batch:
    """From columns to columns. The first `checked` inputs may not hold NaN."""

    def __init__(self, tape: Tape, code: BatchKernel | _ReferenceBatch) -> None:
        self._code, self._tables = code, _table_count(tape)

    def run(
        self,
        inputs: Sequence[NDArray[Any]],
        outputs: Sequence[NDArray[Any]],
        count: int,
        threads: int | None,
        tables: Sequence[ArrayLike] = (),
    ) -> bool:
        whole = Tables.of(tables, self._tables)
        return self._code.run(inputs, outputs, count, threads, self.passed(whole))

    def bind(self, widths: Sequence[int]) -> Callable[..., bool | None]:
        """`run(arrays, count, threads, passed(tables))`, on the inputs and then the outputs.

        Each is a column (1), a point or a `BLOCK`. It gives False on a NaN, and None for arrays
        that it cannot read.
        """
        return self._code.bind(widths)

    def passed(self, tables: Tables) -> Any:
        """The tables in the form that its code takes."""
        if isinstance(self._code, _ReferenceBatch):
            return tables
        return tables.pointers if tables else None


def room_for(count: int) -> int:
    """A length for the rows of a block: whole lines of cache, but not so many that rows collide."""
    room = -(-count // 8) * 8
    return room if room % 64 else room + 8


def aligned(rows: int, room: int) -> NDArray[np.float64]:
    """An empty block of floats that starts on a line of cache, if it is long enough to gain."""
    if room < _WORTH_ALIGNING:
        return np.empty((rows, room))
    numbers = np.empty(rows * room + 8)
    start = -numbers.ctypes.data % 64 // 8
    return numbers[start : start + rows * room].reshape(rows, room)


def _table_count(tape: Tape) -> int:
    operands = (arg for _, _, args in each_operation(tape.steps) for arg in args)
    return max((arg.data + 1 for arg in operands if arg.op == "table"), default=0)


@cache
def _native_error() -> str | None:
    try:
        from gumption.native.jit import host

        host()
    except (ImportError, OSError, RuntimeError) as error:
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return None


def has_native_code() -> bool:
    """Whether machine code can be made here. Warns if not."""
    if reason := _native_error():
        warn(
            f"native code cannot be made here ({reason}), so brains run slowly, in NumPy",
            fix="Reinstall llvmlite, or allow this process to use executable memory.",
        )
    return reason is None


@collector_paused()
def single(tape: Tape, *, native: bool) -> Single:
    if native:
        from gumption.native import ScalarKernel

        return Single(tape, ScalarKernel(tape))
    return Single(tape, None)


@collector_paused()
def batch(
    tape: Tape,
    dtypes: Sequence[np.dtype[Any]],
    real: np.dtype[Any],
    checked: int,
    byte_inputs: Mapping[Value, Interval] | None = None,
    *,
    native: bool,
) -> Batch:
    if native:
        from gumption.native import BatchKernel

        return Batch(tape, BatchKernel(tape, dtypes, real, checked, byte_inputs))
    return Batch(tape, _ReferenceBatch(tape, real, checked))


def routine(function: Callable[..., Any], *records: Any, native: bool) -> Callable[..., Any]:
    """One of `gumption.portable`'s functions with its first arguments, compiled if it can be."""
    if native:
        from gumption.native.routines import bound

        with suppress(OSError):  # a frozen game may have no source to compile
            return bound(function, *records)
    return partial(function, *records)


def packed(function: Callable[..., Any], record: Any, *, native: bool) -> Any:
    """A record that the function takes, in the form in which `routine` binds it most quickly."""
    if native:
        from gumption.native.routines import packed_for

        with suppress(OSError):
            return packed_for(function, record)
    return record


class _ReferenceBatch:
    def __init__(self, tape: Tape, real: np.dtype[Any], checked: int) -> None:
        self._tape, self._real, self._checked = tape, real, checked
        self._block = max(64, _NUMBERS_AT_ONCE // (1 + sum(1 for _ in each_value(tape.steps))))

    def bind(self, widths: Sequence[int]) -> Callable[..., bool | None]:
        def run(arrays: Sequence[Any], count: int, threads: int | None, tables: Any = ()) -> bool:
            columns: list[NDArray[Any]] = []
            for given, width in zip(map(np.asarray, arrays), widths, strict=True):
                if width == BLOCK:
                    columns += list(given)
                else:
                    columns += [given] if width == 1 else [given[..., k] for k in range(width)]
            inputs = len(self._tape.inputs)
            return self.run(columns[:inputs], columns[inputs:], count, threads, tables)

        return run

    def run(
        self,
        inputs: Sequence[NDArray[Any]],
        outputs: Sequence[NDArray[Any]],
        count: int,
        threads: int | None,
        tables: Any,
    ) -> bool:
        sources, targets = (
            [column for given in arrays for column in (given if given.ndim == 2 else [given])]
            for arrays in (inputs, outputs)
        )

        def work(start: int, stop: int) -> bool:
            for first in range(start, stop, self._block):
                rows = slice(first, min(first + self._block, stop))
                block = [source[rows] if source.ndim else source for source in sources]
                if any(np.isnan(column).any() for column in block[: self._checked]):
                    return False
                results = reference.evaluate(self._tape, block, self._real.type, tables=tables)
                for target, result in zip(targets, results, strict=True):
                    target[rows] = result
            return True

        return all(spread(work, count, threads=threads, grain=8 * self._block))
