"""Making machine code ahead of the frame that would otherwise wait for it."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np

from gumption.runtime.batches import Request, Selection
from gumption.runtime.engine import Engine
from gumption.runtime.snapshot import Snapshot
from gumption.runtime.state import CrowdState, State
from gumption.support.errors import BrainError


def compile_all(engine: Engine) -> None:
    """All that calls, steps with or without sensors, snapshots and arrays need."""
    stepper, model = engine.stepper(), engine.model
    _ = stepper.plan, stepper.next_sensor, engine.event_kernel
    params = dict.fromkeys(engine.program.params, np.array(0.0))
    # Flags as Booleans and as numbers run different code, and each type has its own reader.
    for dtype in (np.float64, np.float32, np.int64, np.int32):
        for flags in (dtype, np.bool_):
            given = {
                p.name: np.empty(0, flags if p.kind == "flag" else dtype) for p in model.inputs
            }
            _step_nobody(engine, given, None, ())
            engine.evaluate(given, Request(None), params, 0, 1)


def compile_like(engine: Engine, state: State) -> None:
    """All that a state has needed so far of the engine that it runs."""
    running = state.engine
    for name in vars(running).copy().keys() & {"event_kernel", "explainer"}:
        getattr(engine, name)
    if not state.is_crowd:
        old = running.stepper(tuple(state.layout.followed))
        new = engine.stepper(engine.events_behind(state.expected.copy()))
        for name in vars(old).copy().keys() & {"plan", "next_sensor"}:
            getattr(new, name)
    for outputs, job in dict(state.jobs).items():
        for binding in job.bindings.copy().values():
            with suppress(BrainError):  # the game's next step shows whether its columns will do
                _step_nobody(engine, binding.example or {}, outputs, state.expected.copy())


def _step_nobody(engine: Engine, given: Any, outputs: Selection, tracked: Collection[str]) -> None:
    state, ids = CrowdState(), np.empty(0, np.int64)
    state.expected = {name: set() for name in tracked}
    params = dict.fromkeys(engine.program.params, np.empty(0))
    state.load(engine, Snapshot(0, ids, 0, {}, {}, params))
    kept = state.params, *state.blocks[:2]
    listed = state.listed(given, slice(None))
    state.job(outputs).bound(given).step(given, listed, 0.0, kept, state.spares, ids, 1)
