"""One agent's steps from a recording, which its game may still be writing."""

from __future__ import annotations

import tempfile
import time
import weakref
from array import array
from bisect import bisect_right
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gumption.runtime.brain import Brain
from gumption.runtime.recording.binding import Binding
from gumption.runtime.recording.reader import Reader, Steps, is_unknown
from gumption.runtime.snapshot import Floats
from gumption.studio.live.timeline import Step
from gumption.support.errors import BrainError, describe
from gumption.support.files import StrPath

# What is kept of a step: these, then its row, its recorded outputs and their tolerances.
_SECONDS, _RESTARTS, _ROW = range(3)


class _Segment(NamedTuple):
    """Successive steps that were read for one brain, and so have rows of one width."""

    first: int
    offset: int  # in bytes
    width: int
    binding: Binding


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

    def read(self, brain: Brain) -> None:
        """Take in the new steps. The game may have changed to this brain since the last ones."""
        for block in self.reader.read():
            self.id = block.ids.item(0) if self.id is None else self.id
            if (is_own := block.ids == self.id).any():
                self._add(brain, Steps._make([block.header, *(row[is_own] for row in block[1:])]))

    def follow(self, brain: Brain) -> None:
        """`read`, for a file that is already on show: a mistake in it becomes the `problem`."""
        count = self.count
        try:
            if not self.problem:
                self.read(brain)
        except BrainError as error:
            self.problem = error.cause
        except OSError as error:
            self.problem = describe(error)
        if self.count > count:
            self.grew_at = time.monotonic()

    def _add(self, brain: Brain, steps: Steps) -> None:
        last = self._segments[-1].binding if self._segments else None
        binding = _binding_for(steps, brain, last)
        seconds = self._seconds + np.cumsum(np.nan_to_num(steps.dt))
        restarts = self._restarts + np.cumsum(binding.is_replaced(steps))
        results, outputs = binding.results(steps), slice(len(binding.outputs))
        row = binding.given(steps), binding.memory_before(steps)
        recorded = results[:, outputs], binding.tolerances(results)[:, outputs]
        table = np.column_stack([seconds, restarts, *row, *recorded])
        end = self._rows.seek(0, 2)
        if binding is not last:
            self._segments.append(_Segment(self.count + 1, end, table.shape[1], binding))
        self._rows.write(table.tobytes())
        self.count, self._seconds, self._restarts = (
            self.count + len(table),
            seconds[-1],
            restarts[-1],
        )

    def _kept(self, number: int) -> tuple[Binding, Floats]:
        place = bisect_right(self._segments, number, key=lambda segment: segment.first) - 1
        first, offset, width, binding = self._segments[place]
        self._rows.seek(offset + (number - first) * width * 8)
        return binding, np.frombuffer(self._rows.read(width * 8))

    def _read_step(self, number: int, stride: int) -> Step:
        """It has a seam if there is one in the `stride` steps up to it."""
        (binding, kept), (earlier, before) = self._kept(number), self._kept(max(1, number - stride))
        seam = "loaded or reset" if kept[_RESTARTS] > before[_RESTARTS] else None
        if binding is not earlier:
            seam = "new brain" if binding.header is earlier.header else "recorded afresh"
        end = _ROW + len(binding.engine.program.row)
        return Step(
            number,
            kept.item(_SECONDS),
            binding.engine.explain(kept[_ROW:end].tolist()),
            _left_alone(binding, kept[_ROW:end]),
            seam,
        )

    def decided_otherwise(self, step: Step) -> dict[str, Any]:
        """The outputs that the game gave in this step, where they are not its explanation's."""
        binding, kept = self._kept(step.number)
        program, found = binding.engine.program, {}
        row, recorded = np.split(kept[_ROW:], [len(program.row)])
        decided = binding.engine.decide(array("d", row))
        pairs = zip(program.results, decided, *np.split(recorded, 2), strict=False)
        for result, now, was, tolerance in pairs:
            is_same = now == was or abs(now - float(was)) <= tolerance or np.isnan([now, was]).all()
            if not (is_same or is_unknown(was)):
                is_named = result.possible_values and was in range(len(result.possible_values))
                other = "an option that is gone" if result.options else float(was)
                found[result.name] = result.interpret(was) if is_named else other
        return found


def _binding_for(steps: Steps, brain: Brain, last: Binding | None) -> Binding:
    """A game that reloads an edit may write no new header, so only its decisions tell."""
    if last is None or last.header is not steps.header:
        return Binding(brain, steps.header)
    if last.engine.model is not brain.model and (misses := _misses(last, steps)):
        with suppress(BrainError):  # the edit needs what the game does not record
            if _misses(edited := Binding(brain, steps.header), steps) < misses:
                return edited
    return last


def _misses(binding: Binding, steps: Steps) -> int:
    """How many of the recorded outputs and memories the binding's brain would not give."""
    rows, recorded = (
        np.hstack([binding.given(steps), binding.memory_before(steps)]),
        binding.results(steps),
    )
    found = np.array([binding.engine.decide(array("d", row)) for row in rows])
    with np.errstate(invalid="ignore"):
        return int((np.abs(found - recorded) > binding.tolerances(recorded)).sum())


def _left_alone(binding: Binding, row: Floats) -> list[str]:
    """The params that have the brain's own values, and so follow an edit."""
    program = binding.engine.program
    own = zip(program.params, row[len(program.inputs) + 1 :].tolist(), strict=False)
    return [name for name, value in own if value == program.model.param_values[name]]
