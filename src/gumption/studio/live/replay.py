"""Taking a recorded decision again: with an edited brain, with other inputs, or a step later.

An explanation keeps the row that its step began with (inputs, dt, an agent's own params and its
memory), so every "what if" here is the engine's own tape run on a changed row.
"""

from __future__ import annotations

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from gumption.lower import Program
from gumption.runtime.brain import Brain
from gumption.runtime.engine import Engine
from gumption.runtime.explain import Explanation
from gumption.runtime.explain.explainer import Explainer, program_of, row_of
from gumption.runtime.internal import engine_of
from gumption.runtime.pictures.ranges import resting_value
from gumption.runtime.snapshot import Snapshot

_ONLY_ID = np.zeros(1, dtype=np.int64)


@dataclass(frozen=True)
class Moment:
    """All that one step reads, by name. An input is NaN if it was a sensor that nobody read."""

    inputs: Mapping[str, float]
    dt: float
    kept: Snapshot

    @staticmethod
    def first() -> Moment:
        return Moment({}, 0.0, Snapshot(0, _ONLY_ID, 1, {}, {}, {}))

    @staticmethod
    def of(explanation: Explanation) -> Moment:
        return Moment._from_row(program_of(explanation), row_of(explanation))

    @staticmethod
    def _from_row(program: Program, row: Sequence[float]) -> Moment:
        names = [part.name for part in program.model.inputs]
        params, memory = np.split(np.array(row[len(names) + 1 :])[:, None], [len(program.params)])
        kept = Snapshot.of(program, 0, _ONLY_ID, 1, params, memory)
        return Moment(dict(zip(names, row, strict=False)), row[len(names)], kept)

    def with_inputs(self, inputs: Mapping[str, float]) -> Moment:
        return replace(self, inputs={**self.inputs, **inputs})

    def row_for(self, program: Program) -> list[float]:
        model, params = program.model, self.kept.params_in(program.model)
        inputs = []
        for part in model.inputs:
            value = self.inputs.get(part.name)
            if value is None or (part.options and (value < 0 or value >= len(part.options))):
                value = resting_value(part, model)
            inputs.append(value)
        own = (params[name].item() for name in program.params)
        return [*inputs, self.dt, *own, *self.kept.memory_in(program)[:, 0].tolist()]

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
        return Moment._from_row(program, row)


@lru_cache(maxsize=2)
def _interpreter(engine: Engine) -> Explainer:
    return Explainer(engine.program, native=False)
