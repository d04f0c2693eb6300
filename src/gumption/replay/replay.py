"""Running a recording's inputs through a brain, and finding the decisions that differ.

The brain runs on its own memory, so that an edit's later effects show. Wherever a number agrees
with the recorded one but for rounding, it takes the recorded one, so that rounding cannot grow.
"""

from __future__ import annotations

from array import array
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption.lower import lower
from gumption.replay.binding import Binding
from gumption.replay.reader import Header, Reader, Steps, is_unknown
from gumption.runtime import kernels
from gumption.runtime.brain import Brain
from gumption.runtime.explain import Explanation
from gumption.runtime.snapshot import Floats
from gumption.support.errors import BrainError
from gumption.support.files import StrPath
from gumption.tape import Tape, Value, reference, schedule
from gumption.tape.demand import Demand
from gumption.tape.operations import APPROXIMATE

LISTED = 10

_TRIALS = 128  # of other roundings, for one step
_ULP, _TABLE_ROUNDING = 2.0**-52, 5e-12  # exports give the tables of curves to 12 digits
_MOST_FAILED_TRIALS = 50  # they are slow, and after so many the brain has plainly changed


@dataclass
class Difference:
    """Successive steps of one agent that differ in the same way. The details are of the first."""

    id: int
    first: int  # among the agent's steps, from 1
    last: int
    seconds: float
    line: int
    was: dict[str, Any]  # the recorded values of the outputs that differ
    now: dict[str, Any]
    unread: str | None  # a sensor that the brain now needs, and that was not read
    explanation: Explanation


@dataclass
class Report:
    steps: int = 0
    agents: int = 0
    differing: int = 0
    rounded: int = 0  # steps that fell the other way at a threshold, as rounding may
    by_output: Counter[str] = field(default_factory=Counter)
    lost_outputs: dict[str, None] = field(default_factory=dict)
    differences: list[Difference] = field(default_factory=list)  # the first few
    is_cut_short: bool = False


@dataclass(slots=True)
class _Character:
    steps: int = 0
    seconds: float = 0.0
    memory: array[float] = field(default_factory=lambda: array("d"))
    is_in_step: bool = True  # its memory is the recorded one
    latest: tuple[object, Difference] | None = None  # with what it has in common with the next


def replay(brain: Brain, path: StrPath) -> Report:
    reader, report, characters = Reader(path), Report(), dict[int, _Character]()
    replayers: dict[Header, _Replayer] = {}
    for steps in reader.read():
        if steps.header not in replayers:
            replayers[steps.header] = _Replayer(Binding(brain, steps.header), report, characters)
        replayers[steps.header].run(steps)
    if not report.steps:
        fix = "Step the agent after record(), and flush or close the file."
        raise BrainError(f"{path}: the recording has no steps", fix=fix)
    report.agents, report.is_cut_short = len(characters), reader.has_partial_line
    return report


class _Replayer:
    def __init__(self, binding: Binding, report: Report, characters: dict[int, _Character]) -> None:
        self._binding, self._report, self._characters = binding, report, characters
        self._engine, self._program = binding.engine, binding.engine.program
        self._outputs = len(self._program.results)
        self._failed_trials = 0
        self._tables = kernels.Tables()  # of the step that is being replayed
        report.lost_outputs |= dict.fromkeys(binding.lost_outputs)

    def run(self, steps: Steps) -> None:
        binding, decide, outputs = self._binding, self._engine.decide, self._outputs
        layout = self._engine.layout()
        given, recorded = binding.given(steps), binding.results(steps)
        tolerances, is_free = binding.tolerances(recorded), is_unknown(recorded)
        starts = self._starts(steps)
        has_unread = set(np.flatnonzero(is_unknown(given[:, layout.inputs]).any(axis=1)).tolist())
        all_given, all_recorded, all_tolerances = map(_flat, (given, recorded, tolerances))
        read, made = given.shape[1], recorded.shape[1]
        compared = [k for k, place in enumerate(binding.outputs) if place is not None]
        kept = [k for k, place in enumerate(binding.memory, outputs) if place is not None]
        for k, (id, dt) in enumerate(zip(steps.ids.tolist(), steps.dt.tolist(), strict=True)):
            character = self._characters.get(id) or self._characters.setdefault(id, _Character())
            character.steps += 1
            character.seconds += dt
            if k in starts:
                _set_memory(character, *starts[k])
            row = all_given[k * read : (k + 1) * read] + character.memory
            if self._program.tables:
                self._tables = binding.tables(steps.tables[k])
            results, expected = decide(row, self._tables), all_recorded[k * made : (k + 1) * made]
            if layout.lists:
                layout.blank(np.frombuffer(results)[layout.next_memory, None])
            unread = self._needed_sensor(row, is_free[k]) if k in has_unread else None
            if unread is None and results == expected:
                character.memory, character.is_in_step = results[outputs:], True
                continue
            near = zip(results, expected, all_tolerances[k * made : (k + 1) * made], strict=True)
            results = array("d", [e if abs(r - e) <= most else r for r, e, most in near])
            wrong = [j for j in compared if _differs(results[j], expected[j]) and not is_free[k, j]]
            is_astray = any(_differs(results[j], expected[j]) for j in kept)
            is_rounding = (
                unread is None
                and (bool(wrong) or is_astray)
                and character.is_in_step
                and self._may_round_to(row, recorded[k], tolerances[k])
            )
            if is_rounding or unread is not None:  # it carries on from the recorded memory
                for j in kept:
                    results[j] = expected[j]
                self._report.rounded += is_rounding
                wrong, is_astray = [], False
            if wrong or unread is not None:
                self._note(character, steps, k, row, {j: results[j] for j in wrong}, unread)
            character.memory, character.is_in_step = results[outputs:], not is_astray
        self._report.steps += len(steps.ids)

    def _starts(self, steps: Steps) -> dict[int, tuple[array[float], list[int] | None]]:
        """By step, the memory that the game gave an agent, and which of it if not all."""
        changed = steps.changed[:, : len(steps.header.memory)]
        rows = np.flatnonzero(steps.is_first | changed.any(axis=1))
        if not rows.size:
            return {}
        is_whole = self._binding.is_replaced(steps)
        memory, places = self._binding.memory_before(steps), [*enumerate(self._binding.memory)]
        return {
            k: (
                _flat(memory[k]),
                None
                if is_whole[k]
                else [j for j, at in places if at is not None and changed[k, at]],
            )
            for k in rows.tolist()
        }

    @cached_property
    def _waits(self) -> kernels.Single:
        """From a row to a sensor that each result needs and does not have, or infinity."""
        program = lower(self._program.model, varying=self._program.params)  # Demand adds to it
        demand = Demand(program.builder, program.inputs)
        waits = [demand.of(value) for value in program.step_tape().outputs]
        return kernels.single(schedule(waits, program.row), native=self._engine.is_native)

    def _needed_sensor(self, row: array[float], is_free: NDArray[np.bool_]) -> str | None:
        for k, wait in enumerate(self._waits(row, self._tables)):
            is_needed = wait < inf and (k >= self._outputs or not is_free[k])
            if is_needed and is_unknown(np.array(row[int(wait)])):
                return self._program.model.inputs[int(wait)].name
        return None

    @cached_property
    def _tape(self) -> Tape:
        return self._program.step_tape()

    def _may_round_to(self, row: array[float], recorded: Floats, tolerances: Floats) -> bool:
        """Whether the step gives the recorded results when it rounds as an export may."""
        if self._failed_trials >= _MOST_FAILED_TRIALS:
            return False
        generator = np.random.default_rng(0)

        def nudged(value: Value, number: Any) -> Any:
            error = _rounding_of(value)
            return number * (1 + error * generator.integers(-2, 3, _TRIALS)) if error else number

        agrees = np.ones(_TRIALS, bool)
        tried = reference.evaluate(self._tape, row, adjust=nudged, tables=self._tables)
        trials = np.array([np.broadcast_to(each, _TRIALS) for each in tried], float)
        self._engine.layout().blank(trials[self._outputs :])
        with np.errstate(invalid="ignore"):
            for found, wanted, most in zip(trials, recorded, tolerances, strict=True):
                is_same = (found == wanted) | (np.isnan(found) & np.isnan(wanted))
                agrees &= is_same | (np.abs(found - wanted) <= most) | is_unknown(wanted)
        self._failed_trials += not agrees.any()
        return bool(agrees.any())

    def _note(
        self,
        character: _Character,
        steps: Steps,
        k: int,
        row: array[float],
        wrong: dict[int, float],
        unread: str | None,
    ) -> None:
        report, results = self._report, self._program.results
        report.differing += 1
        report.by_output.update(results[j].name for j in wrong)
        follows = character.latest and character.latest[1].last == character.steps - 1
        if len(report.differences) == LISTED and not follows:
            return
        was, now = {}, {}
        for j, number in wrong.items():
            result, place = results[j], self._binding.outputs[j] or 0
            old, options = steps.outputs.item(k, place), steps.header.outputs[place].options
            is_flag = result.kind == "flag" and old in (0, 1)
            was[result.name] = options[int(old)] if options else bool(old) if is_flag else old
            now[result.name] = result.interpret(number)
        kind = unread, [(n, None if isinstance(v, float) else (was[n], v)) for n, v in now.items()]
        if follows and character.latest and character.latest[0] == kind:
            character.latest[1].last = character.steps
        elif len(report.differences) < LISTED:
            step, why = character.steps, self._engine.explain(row, self._tables)
            place_in_file = character.seconds, steps.lines.item(k)
            found = Difference(steps.ids.item(k), step, step, *place_in_file, was, now, unread, why)
            report.differences.append(found)
            character.latest = kind, found


def _set_memory(character: _Character, memory: array[float], only: list[int] | None) -> None:
    if only is None:
        character.memory, character.is_in_step = memory, True
    for k in only or ():
        character.memory[k] = memory[k]


def _rounding_of(value: Value) -> float:
    """How far, as a fraction, an export's number for this value may be from the library's."""
    if value.op == "lookup":
        return _TABLE_ROUNDING * (not np.array_equal(value.data, np.round(value.data, 6)))
    if value.op == "constant":  # Godot may misread a long number
        return _ULP * (not value.is_flag and float(f"{value.data:.15g}") != value.data)
    return _ULP * (value.op in APPROXIMATE)


def _differs(a: float, b: float) -> bool:
    return a != b and (a == a or b == b)


def _flat(numbers: Floats) -> array[float]:
    return array("d", numbers.tobytes())
