"""Many lone agents of one brain, stepped side by side on its tape, and watched for goals."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gumption.analysis.search.graph import Floats
from gumption.analysis.testing.controls import Controls, Play
from gumption.lower import Program
from gumption.lower.program import ActionMemory
from gumption.model import Each, Model
from gumption.model.testing import STEPS_A_SECOND
from gumption.runtime import kernels
from gumption.runtime.kernels import Tables
from gumption.runtime.layout import DOUBLE, Layout
from gumption.runtime.snapshot import Roster
from gumption.runtime.teams import Settler
from gumption.tape import Value, schedule
from gumption.tape.operations import APPROXIMATE
from gumption.tape.schedule import cost, each_value

Indexes = NDArray[np.intp]

AGENTS = 1000  # not a power of two, at which the rows of an array would collide in the cache
_MOST_ITEMS, _SHARED_ITEMS = 12, 4
_OPERATIONS_IN_A_CALL = 100  # such as a sine, which is not done in vectors
_NUMPY_SLOWNESS = 30


def with_small_lists(model: Model) -> Model:
    """More items seldom show anything new. To a lone agent, a shared list is like its own."""
    parts = (
        replace(part, capacity=min(part.capacity or _SHARED_ITEMS, _MOST_ITEMS))
        if isinstance(part, Each)
        else part
        for part in model.parts
    )
    return replace(model, parts=tuple(parts))


class Simulator:
    """Every agent draws the random numbers of seed 0, as a test's does.

    After a step, `met` has a row for each goal, `broken` marks the agents whose step was an error,
    and `watched` has a row for each of those values. `dial` is one more input that they may read.
    """

    def __init__(
        self,
        program: Program,
        controls: Controls,
        goals: Sequence[Value],
        watched: Sequence[Value],
        dial: Value,
    ) -> None:
        self.program, self.controls = program, controls
        tape, fault = program.builder, program.fault()
        is_broken = tape.constant(False) if fault is None else fault > 0
        met = [goal & ~is_broken for goal in goals]
        flags = [tape.number(flag) for flag in (*met, is_broken)]
        memory = [each.after for each in program.memory]
        step = schedule([*flags, *watched, *memory], [*program.row, dial])
        is_native = kernels.has_native_code()
        calls = sum(value.op in APPROXIMATE for value in each_value(step.steps))
        self.operations = cost(step.steps) + len(step.inputs) + _OPERATIONS_IN_A_CALL * calls
        self.operations *= 1 if is_native else _NUMPY_SLOWNESS
        stores = [np.dtype(np.bool_)] * len(flags) + [DOUBLE] * (len(watched) + len(memory))
        self._kernel = kernels.batch(step, stores, DOUBLE, 0, native=is_native)
        self._given = np.zeros((len(program.inputs) + len(program.given), AGENTS))
        self._dt, self.dial = np.array(1 / STEPS_A_SECOND), np.array(0.0)
        self._flags = np.zeros((len(flags), AGENTS), bool)
        self.met, self.broken = self._flags[:-1], self._flags[-1]
        self.watched = np.zeros((len(watched), AGENTS))
        self.fresh = program.fresh_memory(np.zeros(1, np.uint64))[:, 0]
        self.memory, self._spare = np.zeros((2, len(memory), AGENTS))
        rows = {each.name: row for row, each in enumerate(program.memory)}
        self._statuses = [rows[action.status.name] for action in program.actions.values()]
        self._shared = (
            [rows[each.value.name] for each in program.team.shared] if program.team else []
        )
        self._settler = _teams_of_one(program, is_native) if program.team else None
        self._tables = Tables.of((), len(program.tables))
        if program.tables:
            self._given[-1] = np.arange(AGENTS)  # the index of its team

    def give(self, columns: Floats) -> None:
        """Take up `memory`, and the controls. An answer counts once, and only if it is awaited."""
        if self._settler:
            self._settler.values[:] = self.memory[self._shared]
            self._tables = self._settler.with_taken(self.memory.reshape(-1).data, self._tables)
        program, given, inputs = self.program, self._given, len(self.program.inputs)
        given[:inputs] = columns[:inputs]
        for name, listed in program.lists.items():
            assert listed.given is not None and listed.part.capacity is not None
            first, capacity = inputs + listed.given, listed.part.capacity
            rows = np.array([item.rows[0] for item in self.controls.items[name]])
            ids = np.argsort(columns[rows] < 0.5, axis=0, kind="stable")  # those present first
            given[first] = columns[rows].sum(axis=0)
            for k in range(1 + len(listed.part.inputs)):
                start = first + 1 + k * capacity
                field = np.take_along_axis(columns[rows + k], ids, 0) if k else ids
                given[start : start + len(rows)] = field
        for row, status in zip(self.controls.answers, self._statuses, strict=True):
            counts = (self.memory[status] == ActionMemory.RUNNING) & (columns[row] > 0)
            self.memory[status, counts] = columns[row, counts]
            columns[row, ~counts] = 0

    def step(self, count: int = AGENTS) -> None:
        inputs = [self._given, self._dt, self.memory, self.dial]
        outputs = [self._flags, self.watched, self._spare]
        if count < AGENTS:
            inputs = [each[:, :count] if each.ndim else each for each in inputs]
            outputs = [each[:, :count] for each in outputs]
        self._kernel.run(inputs, outputs, count, 1, self._tables)
        self.memory, self._spare = self._spare, self.memory
        if self._settler:
            self._tables = self._settler.settle(self.memory.reshape(-1).data, self._tables)

    def first_steps(self, plays: Sequence[Play], goal: int) -> Indexes:
        """The steps that each of up to `AGENTS` plays takes to meet the goal, or else 0."""
        count, changes = len(plays), defaultdict(list)
        for agent, play in enumerate(plays):
            for change in play.changes:
                changes[change.step].append((agent, change))
        columns = np.repeat(self.controls.start[:, None], AGENTS, axis=1)
        self.memory[:] = self.fresh[:, None]
        taken, is_open = np.zeros(count, np.intp), np.ones(count, bool)
        for step in range(max(play.steps for play in plays)):
            if step in changes or not step:
                columns[self.controls.answers] = 0
                for agent, (_, control, values) in changes[step]:
                    rows = self.controls[control].rows
                    columns[rows.start : rows.stop, agent] = values
                self.give(columns)
            self.step(count)
            if self._flags[:, :count].any():
                taken[is_open & self.met[goal, :count]] = step + 1
                is_open &= ~(self.met[goal, :count] | self.broken[:count])
                if not is_open.any():
                    break
        return taken


def _teams_of_one(program: Program, is_native: bool) -> Settler:
    layout, ids = Layout(program, (), is_native=is_native), np.arange(AGENTS, dtype=np.int64)
    roster = Roster(tuple(range(AGENTS)), ids)
    return Settler(layout, layout.storage(in_bytes=False), AGENTS, ids, roster)
