"""Taking a recorded decision again: with an edited brain, with other inputs, or a step later.

An explanation keeps the row that its step began with (inputs, dt, an agent's own params and its
memory), so every "what if" here is the engine's own tape run on a changed row.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import isnan, nan

import numpy as np

from gumption.lower import Program
from gumption.model import Input, Model
from gumption.pictures.ranges import resting_value
from gumption.runtime.brain import Brain, engine_of
from gumption.runtime.engine import Engine
from gumption.runtime.explain import Explanation
from gumption.runtime.explain.explainer import Explainer, Floats
from gumption.runtime.explain.trace import Numbers
from gumption.runtime.snapshot import Snapshot

_DIGEST = re.compile(r"\b[0-9a-f]{12}\b")  # of a branch's text, in the names of a tree's memory

Inputs = Mapping[str, float | str]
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
    invents_inputs: bool = False  # as the sandbox does, for those that nobody has set

    @staticmethod
    def first() -> Moment:
        return Moment({}, {}, np.zeros(1), Snapshot(0, np.zeros(1, np.int64), 1, {}, {}, {}))

    @staticmethod
    def of(
        rows: Sequence[Sequence[float]], program: Program, inherited: Collection[str] = ()
    ) -> Moment:
        """`inherited` are params that the rows hold only as a copy of their brain's."""
        parts, columns = program.model.inputs, np.array(rows).T
        at_dt = program.row.index(program.dt)
        params, memory = np.split(columns[at_dt + 1 :], [len(program.params)])
        kept = Snapshot.of(program, 0, np.zeros(len(rows), np.int64), 1, params, memory)
        return Moment(
            {part.name: column for part, column in zip(parts, columns, strict=False)},
            {part.name: part.options for part in parts},
            columns[at_dt],
            kept.without_params(inherited),
        )

    def with_inputs(self, moved: Inputs) -> Moment:
        inputs, options = dict(self.inputs), dict(self.options)
        for name, value in moved.items():
            options[name] = (value,) if isinstance(value, str) else ()
            inputs[name] = np.full(len(self.dt), 0.0 if isinstance(value, str) else value)
        return replace(self, inputs=inputs, options=options)

    def input_values(self) -> Inputs:
        return {name: input_value(self.options[name], n.item()) for name, n in self.inputs.items()}

    def rows_for(self, program: Program) -> Floats:
        model, params = program.model, self.kept.params_in(program.model)
        inputs = (self._column(part, model) for part in model.inputs)
        own = (params[name] for name in program.params)
        return np.column_stack([*inputs, self.dt, *own, *self._memory_in(program)])

    def _column(self, part: Input, model: Model) -> Floats:
        given, options = self.inputs.get(part.name), self.options.get(part.name, ())
        spare = nan if given is not None or part.default is None else part.default
        column = np.full(len(self.dt), resting_value(part, model) if self.invents_inputs else spare)
        if given is None:
            return column
        if not (options or part.options):
            return given
        for index, option in enumerate(options):
            if option in part.options:
                column[given == index] = part.options.index(option)
        return column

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
        explainer = engine.explainer if compiled else _interpreter(engine)
        return Explanation(explainer, self.rows_for(engine.program)[0].tolist())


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
        super().__init__(engine.explainer, Moment.first().rows_for(engine.program)[0].tolist())

    @cached_property
    def _numbers(self) -> Numbers:
        return defaultdict(lambda: None)


@lru_cache(maxsize=2)
def _interpreter(engine: Engine) -> Explainer:
    return Explainer(engine.program, native=False)
