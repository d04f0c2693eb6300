"""One agent's steps from a recording, which its game may still be writing."""

from __future__ import annotations

import tempfile
import time
import weakref
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption.replay.binding import Binding
from gumption.replay.reader import Header, Reader, Steps
from gumption.runtime.brain import Brain
from gumption.runtime.explain import Explanation
from gumption.runtime.saves import Column
from gumption.runtime.snapshot import Floats
from gumption.studio.live.replay import aligned
from gumption.studio.live.timeline import Step
from gumption.support.errors import BrainError, describe
from gumption.support.files import StrPath

# What is kept of a step: these, then its row, and then its recorded results.
_SECONDS, _RESTARTS, _TABLES, _ROW = range(4)


class _Segment(NamedTuple):
    """Successive steps that were read for one brain, and so have rows of one width."""

    first: int
    offset: int  # in bytes
    width: int
    binding: Binding
    mark: str


class Recording:
    """A `StepSource` that numbers its steps from 1, as `replay` does.

    Each step's row goes to a temporary file, so any step is one read away and memory stays small.
    Without an `id`, it is of the first agent in the file.
    """

    def __init__(self, path: StrPath, id: int | None, length: int) -> None:
        self.reader, self.id, self.length = Reader(path), id, length
        self.count = 0
        self.grew_at: float | None = None
        self.problem: str | None = None  # which has stopped the reading
        self._rows = tempfile.TemporaryFile()  # noqa: SIM115
        self.close = weakref.finalize(self, self._rows.close)
        self._segments: list[_Segment] = []
        self._tables: list[Any] = [()]  # each set of versions that the shared tables have had
        self._header: Header | None = None  # of the last steps
        self._bindings: dict[Brain, list[Binding]] = {}  # under that header
        self._seconds = self._restarts = 0.0
        self._step = lru_cache(maxsize=4)(self._read_step)  # the page compares steps by identity

    @property
    def stride(self) -> int:
        return 1 << (max(0, self.count - 1) // self.length).bit_length()

    @property
    def latest(self) -> Step | None:
        return self.step(self.count) if self.count else None

    def step(self, number: int) -> Step:
        return self._step(min(max(1, number), self.count), 1)

    def steps(self, start: int = 0) -> list[Step]:
        first = max(1, start + (1 - start) % self.stride)
        return [self._read_step(n, self.stride) for n in range(first, self.count + 1, self.stride)]

    def frozen(self) -> Recording:
        return self  # it never lets a step go

    def read(self, brains: Sequence[Brain]) -> None:
        """Take in the new steps. The game may be running any of these edits, the newest first."""
        with suppress(FileNotFoundError):  # the game has not started yet
            for block in self.reader.read():
                self.id = block.ids.item(0) if self.id is None else self.id
                if (is_own := block.ids == self.id).any():
                    self._share_out(_only(block, is_own), brains)

    def follow(self, brains: Sequence[Brain]) -> None:
        """`read`, for a file that is already on show: a mistake in it becomes the `problem`."""
        count = self.count
        try:
            if not self.problem:
                self.read(brains)
        except BrainError as error:
            self.problem = error.cause
        except OSError as error:
            self.problem = describe(error)
        if self.count > count:
            self.grew_at = time.monotonic()

    def _share_out(self, steps: Steps, brains: Sequence[Brain]) -> None:
        """Give each step to the edit that took it. Only its results tell, if no header does."""
        last = self._segments[-1].binding if self._segments else None
        mark = "new brain"
        if steps.header is not self._header:
            mark = "recorded afresh" if steps.header == self._header else mark
            self._header, self._bindings, last = steps.header, {}, None
        candidates = self._candidates(steps, brains, last)
        if len(candidates) == 1:
            self._add(candidates[0], steps, mark)
            return
        misses = [_misses(binding, steps) for binding in candidates]
        for index, stretch in _stretches(np.array(misses), keeps_first=last is not None):
            self._add(candidates[index], _only(steps, stretch), mark)
            mark = "new brain"

    def _candidates(
        self, steps: Steps, brains: Sequence[Brain], last: Binding | None
    ) -> list[Binding]:
        """Those that can read the steps, from `last` on. If none can, it raises the reason."""
        found, errors = [last] if last else [], []
        for brain in brains:
            try:
                if brain not in self._bindings:
                    self._bindings[brain] = list(_bindings_for(brain, steps.header))
                found += self._bindings[brain]
            except BrainError as error:  # the edit needs what the game does not record
                errors.append(error)
        usable = []
        for binding in dict.fromkeys(found):
            try:
                binding.given(steps)
                usable.append(binding)
            except BrainError as error:
                errors.append(error)
        if not usable:
            raise errors[0]
        return usable

    def _add(self, binding: Binding, steps: Steps, mark: str) -> None:
        seconds = self._seconds + np.cumsum(np.nan_to_num(steps.dt))
        restarts = self._restarts + np.cumsum(binding.is_replaced(steps))
        kept = binding.given(steps), binding.memory_before(steps), binding.results(steps)
        table = np.column_stack([seconds, restarts, self._numbered(steps), *kept])
        end = self._rows.seek(0, 2)
        last = self._segments[-1].binding if self._segments else None
        if last and last.engine.model is not binding.engine.model:
            mark = "new brain"
        if binding is not last:
            self._segments.append(_Segment(self.count + 1, end, table.shape[1], binding, mark))
        self._rows.write(table.tobytes())
        self.count += len(table)
        self._seconds, self._restarts = seconds[-1], restarts[-1]

    def _numbered(self, steps: Steps) -> Floats:
        """Each step's place in `_tables`."""
        places = np.zeros(len(steps.ids))
        for step, versions in enumerate(steps.tables if steps.header.tables else ()):
            if versions is not self._tables[-1]:
                self._tables.append(versions)
            places[step] = len(self._tables) - 1
        return places

    def _kept(self, number: int) -> tuple[_Segment, Floats]:
        place = bisect_right(self._segments, number, key=lambda segment: segment.first) - 1
        segment = self._segments[place]
        self._rows.seek(segment.offset + (number - segment.first) * segment.width * 8)
        return segment, np.frombuffer(self._rows.read(segment.width * 8))

    def _read_step(self, number: int, stride: int) -> Step:
        """It has a mark if there is one in the `stride` steps up to it."""
        (segment, kept), (earlier, before) = self._kept(number), self._kept(max(1, number - stride))
        mark = "loaded or reset" if kept[_RESTARTS] > before[_RESTARTS] else None
        engine = segment.binding.engine
        tables = segment.binding.tables(self._tables[int(kept[_TABLES])])
        row, results = np.split(kept[_ROW:], [len(engine.program.row)])
        return Step(
            number,
            kept.item(_SECONDS),
            Explanation(engine.explainer, row.tolist(), tables),
            inherited=_left_alone(segment.binding, row),
            mark=mark if segment is earlier else segment.mark,
            recorded=results.tolist(),
        )


def _only(steps: Steps, which: slice | NDArray[np.bool_]) -> Steps:
    return Steps._make([steps.header, *(column[which] for column in steps[1:])])


def _bindings_for(brain: Brain, header: Header) -> Iterator[Binding]:
    """For a game that runs what its header says, and for one that took this brain in its place."""
    by_name = Binding(brain, header)
    program = by_name.engine.program
    slots = {slot.name: slot.options for slot in program.memory}
    names = aligned([column.name for column in header.memory], list(slots))
    memory = tuple(
        column._replace(name=name, options=aligned(column.options, slots.get(name, ())))
        for column, name in zip(header.memory, names, strict=True)
    )
    yield Binding(brain, replace(header, memory=memory))
    outputs = {result.name: result.options for result in program.results}
    if list(names) == list(slots) and [c.name for c in header.outputs] == list(outputs):
        own = _with_options(header.outputs, outputs), _with_options(memory, slots)
        if own != (header.outputs, memory):
            yield Binding(brain, replace(header, outputs=own[0], memory=own[1]))


def _with_options(
    columns: tuple[Column, ...], options: dict[str, tuple[str, ...]]
) -> tuple[Column, ...]:
    """An edit may have fewer options than the header, whose indexes must all stay readable."""
    return tuple(
        c._replace(options=options[c.name] + ("",) * (len(c.options) - len(options[c.name])))
        for c in columns
    )


def _misses(binding: Binding, steps: Steps) -> NDArray[np.bool_]:
    """Which steps have a recorded output or memory that the binding's brain would not give."""
    rows = np.hstack([binding.given(steps), binding.memory_before(steps)])
    recorded = binding.results(steps)
    tables, engine = map(binding.tables, steps.tables), binding.engine
    found = np.array(list(map(engine.explainer.results, rows.tolist(), tables)))
    for results in (found, recorded):
        engine.layout().blank(results.T[len(engine.program.results) :])
    with np.errstate(invalid="ignore"):
        is_off = np.abs(found - recorded) > binding.tolerances(recorded)
    return np.asarray(is_off.any(axis=1))


def _stretches(misses: NDArray[np.bool_], *, keeps_first: bool) -> Iterator[tuple[int, slice]]:
    """Which row of `misses` to go by for which steps, changing only where that explains more."""
    start, count = 0, misses.shape[1]
    left = np.cumsum(misses[:, ::-1], axis=1)[:, ::-1]  # the misses from each step on
    good_for = np.where(misses.any(axis=1), misses.argmax(axis=1), count)
    row = 0 if keeps_first else int(good_for.argmax())
    for step in np.flatnonzero(misses.any(axis=0)).tolist():
        best = int(left[:, step].argmin())
        if misses[row, step] > misses[best, step] and left[best, step] < left[row, step]:
            if step > start:
                yield row, slice(start, step)
            row, start = best, step
    yield row, slice(start, count)


def _left_alone(binding: Binding, row: Floats) -> list[str]:
    """The params that have the brain's own values, and so follow an edit."""
    program = binding.engine.program
    own = zip(program.params, row[program.row.index(program.dt) + 1 :].tolist(), strict=False)
    return [name for name, value in own if value == program.model.param_values[name]]
