"""Taking a recorded decision again: with an edited brain, with other inputs, or a step later.

An explanation keeps the row that its step began with (inputs, dt, an agent's own params and its
memory), so every "what if" here is the engine's own tape run on a changed row.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from math import isnan, nan
from threading import Thread

import numpy as np

from gumption.lower import Program
from gumption.model import Input, Model
from gumption.pictures.ranges import resting_value
from gumption.runtime.brain import Brain, engine_of
from gumption.runtime.engine import Engine
from gumption.runtime.explain import Explanation
from gumption.runtime.explain.explainer import (
    Explainer,
    Floats,
    Tables,
    program_of,
    row_of,
    tables_of,
)
from gumption.runtime.explain.trace import Numbers
from gumption.runtime.snapshot import Snapshot
from gumption.studio.live.items import Items, converted

_DIGEST = re.compile(r"\b[0-9a-f]{12}\b")  # of a branch's text, in the names of a tree's memory

Inputs = Mapping[str, float | str | Items]
"""A choice is the name of its option, which an edit cannot turn into another."""


@dataclass(frozen=True)
class Moment:
    """All that some steps read, by name, with an entry for each step. There is usually one.

    An input is NaN if it was a sensor that nobody read.
    """

    inputs: Mapping[str, Floats]
    options: Mapping[str, tuple[str, ...]]  # that the inputs' numbers are indexes into, or ()
    dt: Floats
    kept: Snapshot
    lists: Mapping[str, Sequence[Items]] = field(default_factory=dict)
    invents_inputs: bool = False  # as the sandbox does, for those that nobody has set

    @staticmethod
    def first() -> Moment:
        return Moment({}, {}, np.zeros(1), Snapshot(0, np.zeros(1, np.int64), 1, {}, {}, {}))

    @staticmethod
    def of(steps: Sequence[Explanation], inherited: Collection[str] = ()) -> Moment:
        """Steps of one program. `inherited` are params that they only copy from their brain."""
        program = program_of(steps[0])
        parts, columns = program.model.inputs, np.array(list(map(row_of, steps))).T
        at_dt = program.row.index(program.dt)
        params, memory = np.split(columns[at_dt + 1 :], [len(program.params)])
        kept = Snapshot.of(program, 0, np.zeros(len(steps), np.int64), 1, params, memory)
        return Moment(
            inputs={part.name: column for part, column in zip(parts, columns, strict=False)},
            options={part.name: part.options for part in parts},
            dt=columns[at_dt],
            kept=kept.without_params(inherited),
            lists={
                name: [Items.of(program, place, row_of(step), tables_of(step)) for step in steps]
                for name, place in program.lists.items()
            },
        )

    def with_inputs(self, moved: Inputs) -> Moment:
        inputs, options, lists = dict(self.inputs), dict(self.options), dict(self.lists)
        for name, value in moved.items():
            if isinstance(value, Items):
                lists[name] = [value]
            elif isinstance(value, str):
                inputs[name], options[name] = np.zeros(1), (value,)
            else:
                inputs[name], options[name] = np.array([value], float), ()
        return replace(self, inputs=inputs, options=options, lists=lists)

    def given(self) -> Inputs:
        """All that the game gave in the step."""
        values = {
            name: input_value(self.options[name], n.item()) for name, n in self.inputs.items()
        }
        return {**values, **{name: self.items(name) for name in self.lists}}

    def items(self, name: str, step: int = 0) -> Items:
        return self.lists[name][step] if name in self.lists else Items()

    def rows_for(self, program: Program) -> Floats:
        model, params = program.model, self.kept.params_in(program.model)
        inputs = (self._column(part, model) for part in model.inputs)
        given = np.zeros((len(self.dt), len(program.given)))  # whose team is the first
        for name, place in program.lists.items():
            if place.given is not None:
                numbers = [self.items(name, k).given(place.part) for k in range(len(given))]
                given[:, place.given : place.given + len(numbers[0])] = numbers
        own = (params[name] for name in program.params)
        return np.column_stack([*inputs, given, self.dt, *own, *self._memory_in(program)])

    def tables_for(self, model: Model, step: int = 0) -> Tables:
        return [
            table
            for name, each in model.lists.items()
            for table in self.items(name, step).tables(each, is_claimed=name in model.claimed)
        ]

    def _column(self, part: Input, model: Model) -> Floats:
        spare = resting_value(part, model) if self.invents_inputs else nan
        if part.name in self.inputs:
            return converted(self.inputs[part.name], self.options[part.name], part, spare)
        return np.full(len(self.dt), spare if part.default is None else part.default)

    def _memory_in(self, program: Program) -> Floats:
        old, slots = self.kept, {slot.name: slot for slot in program.memory}
        names = dict(zip(old.memory, aligned(list(old.memory), list(slots)), strict=True))
        memory = {names[name]: row for name, row in old.memory.items()}
        options = {
            names[name]: aligned(own, slots[names[name]].options) if names[name] in slots else own
            for name, own in old.options.items()
        }
        return replace(old, memory=memory, options=options).memory_in(program)

    def engine_in(self, brain: Brain) -> Engine:
        return engine_of(brain, self.kept.params_in(brain.model))

    def explain(self, brain: Brain, *, compiled: bool = True) -> Explanation:
        """Compiling pays only over many frames, which a brain in the middle of a drag won't see."""
        engine = self.engine_in(brain)
        row, tables = self.rows_for(engine.program)[0].tolist(), self.tables_for(brain.model)
        stand_in = _stand_in(engine)
        is_ready = compiled and stand_in.has_compiled(row, tables)
        return Explanation(engine.explainer if is_ready else stand_in.explainer, row, tables)


def input_value(options: tuple[str, ...], number: float) -> float | str:
    return options[int(number)] if options and not isnan(number) else number


def aligned(old: Sequence[str], new: Sequence[str]) -> tuple[str, ...]:
    """The `old` names of a tree's state, with the `new` ones where a branch was edited in place.

    A reload starts such a branch afresh. A what-if should stay in the node that was running.
    """
    if len(old) != len(new):
        return tuple(old)
    kept = {*old} & {*new}
    return tuple(
        now if kept.isdisjoint((was, now)) and _DIGEST.sub("", was) == _DIGEST.sub("", now) else was
        for was, now in zip(old, new, strict=True)
    )


class NoStep(Explanation):
    """Stands in for the step of a character that has taken none, so nothing in it is known."""

    def __init__(self, brain: Brain) -> None:
        engine = engine_of(brain)
        row = Moment.first().rows_for(engine.program)[0].tolist()
        super().__init__(engine.explainer, row, Moment.first().tables_for(brain.model))

    @cached_property
    def _numbers(self) -> Numbers:
        return defaultdict(lambda: None)


class _StandIn:
    """Explains with NumPy, so that the page need not wait a second or two for machine code."""

    def __init__(self, engine: Engine) -> None:
        self.explainer = Explainer(engine.program, native=False)
        self._compiled = engine.explainer
        self._compiling: Thread | None = None

    def has_compiled(self, row: list[float], tables: Tables) -> bool:
        """Whether the engine's own explainer is ready. The first call sets about that."""
        if self._compiling is None:
            self._compiling = Thread(target=self._compile, args=(row, tables))
            self._compiling.start()
        return not self._compiling.is_alive()

    def _compile(self, row: list[float], tables: Tables) -> None:
        self._compiled.numbers(row, tables)
        if self._compiled.program.team or self._compiled.program.actions:
            self._compiled.results(row, tables)


_stand_in = lru_cache(maxsize=2)(_StandIn)
