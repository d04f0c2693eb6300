"""A recording as a table."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption.replay.reader import Reader, Steps
from gumption.support.errors import BrainError
from gumption.support.files import StrPath


def steps_in(path: StrPath) -> Iterator[Steps]:
    """All of a recording, a block at a time."""
    is_empty = True
    for steps in Reader(path).read():
        is_empty = False
        yield steps
    if is_empty:
        fix = "Step the agent after record(), and flush or close the file."
        raise BrainError(f"{path}: the recording has no steps", fix=fix)


def read_recording(path: StrPath) -> dict[str, NDArray[Any]]:
    """A recording as columns with a row for each step, which a data frame takes as they are.

    They are the agent's `id`, `dt`, the inputs, the outputs, the memory after the step, and any
    params that agents had their own values of. A choice holds the names of its options. What was
    not read or worked out in a step is NaN, or "" for a choice.
    """
    columns: dict[str, list[NDArray[Any]]] = {}
    sizes: list[int] = []
    for steps in steps_in(path):
        for name, column in _named(steps).items():
            blocks = columns.setdefault(name, [])
            blocks += (_blank(column, size) for size in sizes[len(blocks) :])
            blocks.append(column)
        sizes.append(len(steps.ids))
    for blocks in columns.values():  # the brain may have been edited in mid-run
        blocks += [_blank(blocks[0], size) for size in sizes[len(blocks) :]]
    return {name: np.concatenate(blocks) for name, blocks in columns.items()}


def _named(steps: Steps) -> dict[str, NDArray[Any]]:
    header, named = steps.header, dict[str, NDArray[Any]]()
    sections = (
        (header.inputs, steps.inputs),
        (header.outputs, steps.outputs),
        (header.memory, steps.after),
        (header.params, steps.before[:, len(header.memory) :]),
    )
    for columns, table in sections:
        for column, numbers in zip(columns, table.T, strict=True):
            is_hidden = column.kind in ("memory", "choice") and "(" in column.name
            if not is_hidden and column.name not in named:
                named[column.name] = _as_given(numbers, column.options)
    own = {"id": steps.ids, "dt": steps.dt}
    return {f"({name})" if name in named else name: own[name] for name in own} | named


def _as_given(numbers: NDArray[np.float64], options: tuple[str, ...]) -> NDArray[Any]:
    if not options:
        return numbers
    return np.array([*options, ""])[np.nan_to_num(numbers, nan=-1).astype(np.intp)]


def _blank(like: NDArray[Any], size: int) -> NDArray[Any]:
    return np.full(size, "" if like.dtype.kind == "U" else np.nan)
