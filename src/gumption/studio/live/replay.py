"""Taking a recorded decision again: with an edited brain, with other inputs, or a step later.

An explanation keeps the row that its step began with (inputs, dt, an agent's own params and its
memory), so every "what if" here is the engine's own tape run on a changed row.
"""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import isnan, nan

import numpy as np

from gumption.lower import Program
from gumption.model import Input, Model
from gumption.runtime.brain import Brain
from gumption.runtime.engine import Engine
from gumption.runtime.explain import Explanation
from gumption.runtime.explain.explainer import Explainer, program_of, row_of
from gumption.runtime.explain.trace import Numbers
from gumption.runtime.internal import engine_of
from gumption.runtime.pictures.ranges import resting_value
from gumption.runtime.snapshot import Snapshot

_ONLY_ID = np.zeros(1, dtype=np.int64)

Inputs = Mapping[str, float | str]
"""A choice is the name of its option, which an edit cannot turn into another."""


@dataclass(frozen=True)
class Moment:
    """All that one step reads, by name. An input is NaN if it was a sensor that nobody read."""

    inputs: Inputs
    dt: float
    kept: Snapshot
    invents_inputs: bool = False  # as the sandbox does, for those that nobody has set

    @staticmethod
    def first() -> Moment:
        return Moment({}, 0.0, Snapshot(0, _ONLY_ID, 1, {}, {}, {}))

    @staticmethod
    def of(explanation: Explanation, inherited: Collection[str] = ()) -> Moment:
        """`inherited` are params that the step's row holds only as a copy of its brain's."""
        moment = Moment._from_row(program_of(explanation), row_of(explanation))
        return replace(moment, kept=moment.kept.without_params(inherited))

    @staticmethod
    def _from_row(program: Program, row: Sequence[float]) -> Moment:
        parts = program.model.inputs
        params, memory = np.split(np.array(row[len(parts) + 1 :])[:, None], [len(program.params)])
        kept = Snapshot.of(program, 0, _ONLY_ID, 1, params, memory)
        inputs = {p.name: input_value(p, number) for p, number in zip(parts, row, strict=False)}
        return Moment(inputs, row[len(parts)], kept)

    def with_inputs(self, inputs: Inputs) -> Moment:
        return replace(self, inputs={**self.inputs, **inputs})

    def row_for(self, program: Program) -> list[float]:
        model, params = program.model, self.kept.params_in(program.model)
        inputs = (self._number(part, model) for part in model.inputs)
        own = (params[name].item() for name in program.params)
        return [*inputs, self.dt, *own, *self.kept.memory_in(program)[:, 0].tolist()]

    def _number(self, part: Input, model: Model) -> float:
        value = self.inputs.get(part.name)
        if isinstance(value, str):
            if value in part.options:
                return float(part.options.index(value))
        elif value is not None and (isnan(value) or not part.options):
            return value
        if self.invents_inputs:
            return resting_value(part, model)
        return part.default if value is None and part.default is not None else nan

    def engine_in(self, brain: Brain) -> Engine:
        return engine_of(brain, self.kept.params_in(brain.model))

    def explain(self, brain: Brain, *, compiled: bool = True) -> Explanation:
        """Compiling pays only over many frames, which a brain in the middle of a drag won't see."""
        engine = self.engine_in(brain)
        explainer = engine.explainer if compiled else _interpreter(engine)
        return Explanation(explainer, self.row_for(engine.program))

    def following(self, brain: Brain, dt: float) -> Moment:
        """The next step, if the inputs stay as they are."""
        engine = self.engine_in(brain)
        program = engine.program
        row = self.row_for(program)
        memory = engine.decide(array("d", row))[len(program.results) :]
        row[len(row) - len(memory) :] = memory
        row[len(program.inputs)] = dt
        return replace(Moment._from_row(program, row), invents_inputs=self.invents_inputs)


def input_value(part: Input, number: float) -> float | str:
    return part.options[int(number)] if part.options and not isnan(number) else number


class NoStep(Explanation):
    """Stands in for the step of a character that has taken none, so nothing in it is known."""

    def __init__(self, brain: Brain) -> None:
        engine = engine_of(brain)
        super().__init__(engine.explainer, Moment.first().row_for(engine.program))

    @cached_property
    def _numbers(self) -> Numbers:
        return defaultdict(lambda: None)


@lru_cache(maxsize=2)
def _interpreter(engine: Engine) -> Explainer:
    return Explainer(engine.program, native=False)
