"""Runnable forms of a tape: machine code where it can be made, and NumPy where it cannot."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gumption.support.errors import warn
from gumption.support.garbage import collector_paused
from gumption.support.threads import spread
from gumption.tape import Interval, Tape, Value, reference
from gumption.tape.schedule import each_value

Single = Callable[["array[float]"], "array[float]"]
BoundBatch = Callable[[tuple[Any, ...], int, int | None], bool | None]
"""Takes arrays, a number of rows and of threads. False on a NaN; None if it cannot read them."""

BLOCK = 0  # the width of an array that has a column in each of its rows
_NUMBERS_AT_ONCE = 2**20  # bounds the fallback's temporary arrays, whatever the size of the crowd


class Batch(Protocol):
    def run(
        self,
        inputs: Sequence[NDArray[Any]],
        outputs: Sequence[NDArray[Any]],
        count: int,
        threads: int | None,
    ) -> bool: ...

    def bind(self, widths: Sequence[int]) -> BoundBatch:
        """A way to run it on inputs and then outputs, each a column (1), a point or a `BLOCK`."""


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

        return ScalarKernel(tape)
    return lambda row: array("d", map(float, reference.evaluate(tape, row)))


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

        return BatchKernel(tape, dtypes, real, checked, byte_inputs)
    return _ReferenceBatch(tape, real, checked)


def routine(function: Callable[..., Any], *records: Any, native: bool) -> Callable[..., Any]:
    """One of `gumption.portable`'s functions with its first arguments, compiled if it can be."""
    if native:
        from gumption.native.routines import bound

        with suppress(OSError):  # a frozen game may have no source to compile
            return bound(function, *records)
    return partial(function, *records)


class _ReferenceBatch:
    def __init__(self, tape: Tape, real: np.dtype[Any], checked: int) -> None:
        self._tape, self._real, self._checked = tape, real, checked
        self._block = max(64, _NUMBERS_AT_ONCE // (1 + sum(1 for _ in each_value(tape.steps))))

    def bind(self, widths: Sequence[int]) -> BoundBatch:
        def run(arrays: tuple[Any, ...], count: int, threads: int | None) -> bool:
            columns: list[NDArray[Any]] = []
            for given, width in zip(map(np.asarray, arrays), widths, strict=True):
                if width == BLOCK:
                    columns += list(given)
                else:
                    columns += [given] if width == 1 else [given[..., k] for k in range(width)]
            inputs = len(self._tape.inputs)
            return self.run(columns[:inputs], columns[inputs:], count, threads)

        return run

    def run(
        self,
        inputs: Sequence[NDArray[Any]],
        outputs: Sequence[NDArray[Any]],
        count: int,
        threads: int | None,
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
                results = reference.evaluate(self._tape, block, self._real.type)
                for target, result in zip(targets, results, strict=True):
                    target[rows] = result
            return True

        return all(spread(work, count, threads=threads, grain=8 * self._block))
