"""Describing to `buffers.run` how objects of certain types become a kernel's columns."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from gumption.native import buffers, stages
from gumption.native.arrays import Spacing
from gumption.native.layout import INT8, Record, number_type
from gumption.native.stages import GRANULE
from gumption.portable.items import SPACING
from gumption.tape import Tape, Value
from gumption.tape.arrays import among_inputs, among_outputs
from gumption.tape.schedule import each_operation, each_value

BLOCK_BYTES = 2**13  # of staged numbers, which then stay in the nearest cache
_ROWS_OF_BYTES = 4096  # in a block whose inputs are all bytes, which are seldom staged
_ROWS_THAT_SEARCH = 1024  # in a block that searches tables, since its agents share shortlists

NO_JOB = buffers.JOB.pack(**dict.fromkeys(buffers.JOB.fields, 0) | {"source_count": -1})


class Source(NamedTuple):
    """What a job depends on in one of its objects."""

    dtype: np.dtype[Any]
    number: int  # NumPy's for the dtype, in which two equal ones may differ
    is_point: bool
    width: int
    capacity: int = 0  # of its list, if it is `Items`
    options: int = 0

    @staticmethod
    def of(given: object, width: int) -> Source:
        dtype, is_point = buffers.dtype_of(given), width > 1
        if not is_point:
            width = len(given) if isinstance(given, np.ndarray) and given.ndim == 2 else 1
        if isinstance(given, buffers.Items):
            return Source(dtype, dtype.num, is_point, width, given.capacity, given.options)
        return Source(dtype, dtype.num, is_point, width)

    @property
    def columns(self) -> int:
        return self.width * (self.capacity or 1)


def describe(
    kernel: int,
    tape: Tape,
    sources: Sequence[Source],
    staged: Sequence[str],
    options: Sequence[int],
    *,
    brief: int,
) -> Record:
    """`staged` names the type in which the kernel takes each input.

    `options` has an entry for each input that is checked: how many if it is an index, or else 0.
    """
    inputs, read = len(tape.inputs), {*each_value(tape.steps)}
    starts = [*accumulate((source.columns for source in sources), initial=0)]
    owners = _owners(sources)
    sizes = [np.dtype(dtype).itemsize for dtype in staged]
    sizes += [sources[owner].dtype.itemsize for owner in owners[inputs:]]
    is_read = [k < len(options) or value in read for k, value in enumerate(tape.inputs)]
    in_arrays, buffered, followers = _arrays(tape, owners, len(options))

    wide = sum(sizes[k] for k in range(inputs) if sizes[k] > 1 and k not in in_arrays)
    rows = BLOCK_BYTES // max(wide, 8)
    if any(source.capacity for source in sources):
        rows = GRANULE  # which is as many as the places of a list have room for
    elif all(sizes[k] == 1 for k in range(inputs) if is_read[k]):
        rows = _ROWS_OF_BYTES
    elif not in_arrays and any(value.op == "size" for value in read):
        rows = max(rows, _ROWS_THAT_SEARCH)
    block = max(rows // GRANULE, 1) * GRANULE

    columns, end = [], 0
    for k, owner in enumerate(owners):
        source, stage = sources[owner], None
        count = source.options if source.capacity or k >= len(options) else options[k]
        if source.capacity:
            if (k - starts[owner]) % source.capacity == 0:
                stage = _stage(source, staged[k], "index" if count else "nan")
        elif k < inputs and is_read[k]:
            check: stages.Check = "nothing" if k >= len(options) else "index" if count else "nan"
            stage = _stage(source, staged[k], check)
        # Only the last few rows of a packed output go by way of its buffer. The odd line keeps
        # the columns of an array from sharing the same few sets of the cache.
        is_whole = k < inputs or source.is_point or k in buffered
        room = sizes[k] * (block if is_whole else GRANULE) + buffers.CACHE_LINE
        if source.capacity:
            room = sizes[k] * SPACING
        columns.append(
            {
                "stage": stage,
                "options": count,
                "size": sizes[k],
                "buffer_at": end,
                "followers": followers.get(k, 0),
                "is_buffered": k in buffered,
                "is_gathered": bool(source.capacity),
            }
        )
        end += room
    described = [
        {
            "dtype": source.number,
            "is_checked": start < len(options) or bool(source.capacity),
            "is_output": start >= inputs,
            "is_point": source.is_point,
            "width": source.width,
            "places": source.capacity or 1,
            "are_items": bool(source.capacity),
        }
        for source, start in zip(sources, starts, strict=False)
    ]
    return buffers.JOB.pack(
        kernel=kernel,
        sources=buffers.SOURCE.table(described),
        source_count=len(sources),
        columns=stages.COLUMN.table(columns),
        input_count=inputs,
        column_count=len(columns),
        block=block,
        brief=brief,
        buffer_bytes=end,
    )


def _stage(source: Source, staged: str, check: stages.Check) -> int:
    element, goal = number_type(source.dtype.kind, source.dtype.itemsize), np.dtype(staged)
    target = INT8 if goal.itemsize == 1 else number_type("f", goal.itemsize)
    return stages.compiled(element, target, check, gathers=bool(source.capacity))


def spacings_of(tape: Tape, sources: Sequence[Source]) -> dict[Value, Spacing]:
    """The arrays that are a list's given items, or that lie in one object with an earlier one."""
    owners, leaders, spacings = _owners(sources), dict[int, Value](), dict[Value, Spacing]()
    for array, first in _firsts(tape).items():
        if array.length > 1 and (owner := owners[first]) == owners[first + array.length - 1]:
            is_gathered = sources[owner].capacity
            spacings[array] = SPACING if is_gathered else leaders.setdefault(owner, array)
    return spacings


def _owners(sources: Sequence[Source]) -> list[int]:
    """Which source each column is from."""
    return [k for k, source in enumerate(sources) for _ in range(source.columns)]


def _firsts(tape: Tape) -> dict[Value, int]:
    """The first column of each array that lies among them."""
    outputs = {array: len(tape.inputs) + k for array, k in among_outputs(tape).items()}
    return among_inputs(tape) | outputs


def _arrays(
    tape: Tape, owners: Sequence[int], checked: int
) -> tuple[set[int], set[int], dict[int, int]]:
    """The columns of an array must be evenly spaced, as they are in one object or in buffers.

    Returns those that are in one object, those that are not, and how many follow each array's
    second column if the kernel needs no pointers to them. Empty places then cost nothing.
    """
    inputs, firsts = len(tape.inputs), _firsts(tape)
    operations = (args for value, _, args in each_operation(tape.steps) if value not in firsts)
    alone = {*tape.outputs, *(arg for args in operations for arg in args)}
    together, apart, followers = set[int](), set[int](), {}
    for array, first in firsts.items():
        run = range(first, first + array.length)
        if owners[first] != owners[run[-1]]:
            apart.update(run)
            continue
        together.update(run)
        is_whole = first >= inputs or (first >= checked and alone.isdisjoint(array.args[2:]))
        if is_whole and array.length > 2:
            followers[first + 1] = array.length - 2
    return together, apart, followers
