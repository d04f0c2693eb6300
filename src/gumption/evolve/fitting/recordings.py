"""Examples from a recording."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gumption import Brain
from gumption.evolve.checks import Floats, Mask
from gumption.evolve.fitting.examples import (
    DT,
    KEPT,
    LARGEST,
    Examples,
    by_agent,
    no_outputs,
    window_of,
)
from gumption.lower import Result
from gumption.lower.program import RANDOM_STATE
from gumption.replay.binding import Binding
from gumption.replay.columns import steps_in
from gumption.replay.reader import Header, Steps, is_unknown
from gumption.runtime.brain import engine_of
from gumption.runtime.kernels import Tables
from gumption.runtime.recording import FORMAT
from gumption.runtime.snapshot import Ids
from gumption.support import limits
from gumption.support.errors import BrainError
from gumption.support.files import StrPath
from gumption.support.text import Decoder


def is_recording(path: StrPath) -> bool:
    with Path(path).open("rb") as stream:
        start = stream.read(256)
    if len(start) <= len(FORMAT):
        return False
    text = start.decode(Decoder(path).encoding_of(start, is_whole=False), "replace")
    return text.lstrip("\ufeff \t\r\n").startswith(FORMAT)


class _Block(NamedTuple):
    """Some steps, in the terms of the brain that is being fitted."""

    ids: Ids
    lines: Ids
    outputs: Floats
    is_set: Mask  # whether the step begins with memory that the game set
    memory: Floats  # a row for each of those steps


def from_recording(brain: Brain, path: StrPath) -> Examples:
    program, model = engine_of(brain).program, brain.model
    names = [*(part.name for part in model.inputs), *(str(v.name) for v in program.given), DT]
    bindings: dict[Header, Binding] = {}  # the recorded brain may have been edited in mid-run
    blocks, given_blocks, versions = [], [], _Versions(program.tables, path)
    for steps in steps_in(path):
        if steps.header not in bindings:
            bindings[steps.header] = Binding(brain, steps.header)
        binding = bindings[steps.header]
        outputs = binding.results(steps)[:, : len(program.results)]
        blocks.append(_Block(steps.ids, steps.lines, outputs, *_set_memory(binding, steps)))
        columns = zip([*names, *binding.engine.program.params], binding.given(steps).T, strict=True)
        given_blocks.append(dict(columns) | versions.windows(binding, steps))
    whole = _Block._make(map(np.concatenate, zip(*blocks, strict=True)))

    if not (wanted := _wanted(program.results, whole.outputs)):
        recorded = [column.name for header in bindings for column in header.outputs]
        raise no_outputs(model, recorded, os.fspath(path))
    examples = Examples(
        len(whole.ids),
        _joined(given_blocks, model.param_values),
        wanted,
        lambda row: f"{path}, line {whole.lines[row]}",
        tables=versions.tables(),
        has_draws=all(RANDOM_STATE[0] in (c.name for c in header.memory) for header in bindings),
        starts=np.flatnonzero(whole.is_set),
        memory=dict(zip((slot.name for slot in program.memory), whole.memory.T, strict=True)),
    )
    examples = by_agent(examples, whole.ids)
    for part in model.inputs:
        examples.given[part.name] = _last_read(examples.given[part.name])
    return examples


def _wanted(results: Sequence[Result], outputs: Floats) -> dict[str, Floats]:
    wanted = {}
    for result, column in zip(results, outputs.T, strict=True):
        is_usable = column >= 0 if result.options else abs(column) <= LARGEST
        if is_usable.any():
            wanted[result.name] = np.where(is_usable, column, np.nan)
    return wanted


def _joined(blocks: list[dict[str, Floats]], params: Mapping[str, float]) -> dict[str, Floats]:
    """Until the game first sets a param, it has the brain's own value."""
    columns = {}
    for name in dict.fromkeys(name for block in blocks for name in block):
        pieces = [b[name] if name in b else np.full_like(b[DT], params[name]) for b in blocks]
        columns[name] = np.concatenate(pieces)
    return columns


def _set_memory(binding: Binding, steps: Steps) -> tuple[Mask, Floats]:
    changed = steps.changed[:, : len(steps.header.memory)]
    is_set = steps.is_first | changed.any(axis=1)
    starting = Steps._make([steps.header, *(column[is_set] for column in steps[1:])])
    memory, is_kept = binding.memory_before(starting), ~binding.is_replaced(starting)
    for column, place in zip(memory.T, binding.memory, strict=True):
        column[is_kept if place is None else is_kept & ~changed[is_set, place]] = KEPT
    return is_set, memory


class _Versions:
    """Each table's versions in a recording, end to end."""

    def __init__(self, names: Sequence[str], path: StrPath) -> None:
        self._names, self._path = names, path
        self._starts: list[dict[bytes, int]] = [{} for _ in names]  # by a version's contents
        self._ends = [0] * len(names)

    def windows(self, binding: Binding, steps: Steps) -> dict[str, Floats]:
        """Where each step's version of each table lies."""
        found = {
            versions: [self._add(k, table) for k, table in enumerate(binding.tables(versions))]
            for versions in dict.fromkeys(steps.tables if self._names else ())
        }
        columns: dict[str, Floats] = {}
        for k, name in enumerate(self._names):
            windows = np.array([found[versions][k] for versions in steps.tables], float)
            columns.update(zip(window_of(name), windows.T, strict=True))
        return columns

    def _add(self, k: int, table: Floats) -> tuple[int, int]:
        if (contents := table.tobytes()) not in self._starts[k]:
            self._starts[k][contents] = self._ends[k]
            self._ends[k] += len(table)
        if self._ends[k] > limits.TABLE_NUMBERS:
            raise BrainError(
                f"{self._path}: the versions of '{self._names[k]}' hold more than the limit of "
                f"{limits.TABLE_NUMBERS:,} numbers",
                fix="Fit to a shorter recording.",
            )
        return self._starts[k][contents], len(table)

    def tables(self) -> Tables:
        return Tables(np.frombuffer(b"".join(versions)) for versions in self._starts)


def _last_read(column: Floats) -> Floats:
    """Other values may need a sensor in steps in which the recorded brain did not read it."""
    is_read = ~is_unknown(column)
    if is_read.all() or not is_read.any():
        return column
    latest = np.maximum.accumulate(np.where(is_read, np.arange(len(column)), is_read.argmax()))
    return column[latest]
