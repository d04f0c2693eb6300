"""One character, with its own memory."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from math import isnan
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.runtime import saves
from gumption.runtime.arguments import NO_DT, checked_params, checked_seed, keys_of, warn_of_params
from gumption.runtime.decision import Decision
from gumption.runtime.engine import Engine
from gumption.runtime.hooks import Hooks
from gumption.runtime.points import flattened, joined
from gumption.runtime.recording.writer import Recorder, Step, restarted
from gumption.runtime.snapshot import EventValue, Snapshot, with_values
from gumption.support import pickles
from gumption.support.errors import BrainError
from gumption.support.files import StrPath

if TYPE_CHECKING:
    from gumption.runtime.brain import Brain
    from gumption.runtime.explain import Explanation

_ONLY_ID = np.zeros(1, dtype=np.int64)
_NO_INPUTS = object()

# Places in an agent's state, and which steps native code leaves to Python; see `native/entry.ll`.
_SLOW_STEPS, _ROW = range(2)
_NONE, _WITHOUT_DT, _ALL = range(3)


class Agent:
    """One character with its own memory, made by `Brain.agent`. Step it from one thread at a time.

    `step(inputs, dt=0.0)` takes a mapping from input names to values, and the seconds since the
    last step. A callable value is a sensor: it is called only if the decision needs it, and at
    most once. If the step raises an error, memory is as it was.
    """

    __slots__ = (
        "__weakref__",
        "_after_step",
        "_brain",
        "_earlier_step",
        "_engine",
        "_genes",
        "_has_warned_of_dt",
        "_hooks",
        "_needs_dt_check",
        "_needs_name_check",
        "_recorder",
        "_restored_events",
        "_seed",
        "_state",
        "_watcher",
        "step",
    )

    if TYPE_CHECKING:

        def step(self, inputs: Mapping[str, Any], dt: float = 0.0) -> Decision: ...

    def __init__(
        self, brain: Brain, *, seed: int | None = 0, params: Mapping[str, ArrayLike] | None = None
    ) -> None:
        self._hooks = Hooks()
        self._watcher: Callable[[Explanation], object] | None = None
        self._after_step: Callable[[Any, None], object] | None = None  # see `internal.py`
        self._recorder: Recorder | None = None
        self._state = array("d", [0.0])
        self._earlier_step: tuple[Engine, array[float]] | None = None  # from before `_rebind`
        self._restored_events: dict[str, list[EventValue]] | None = None
        self._genes: frozenset[str] = frozenset()  # params that stand for a candidate's genes
        self._has_warned_of_dt, self._needs_name_check = (
            False,
            bool(brain.model.params or brain.model.points),
        )
        own = {
            name: row.reshape(1)
            for name, row in checked_params(brain.model, params or {}, 1).items()
        }
        self._rebind(brain, Snapshot(checked_seed(seed), _ONLY_ID, 1, {}, {}, own))

    @property
    def brain(self) -> Brain:
        """The brain that it runs now."""
        return self._brain

    @property
    def memory(self) -> dict[str, Any]:
        """A copy of what it remembers: choices as names, and states under `machine.state`."""
        saved = self._snapshot()
        memory: dict[str, Any] = {k: row.item() for k, row in saved.memory.items() if k[:1] != "("}
        for name in memory.keys() & saved.options.keys():
            memory[name] = saved.options[name][max(0, int(memory[name]))]
        return joined(self._brain.model, memory)

    @property
    def params(self) -> dict[str, Any]:
        """A copy of every param's value for this agent."""
        own = {name: row.item() for name, row in self._snapshot().params.items()}
        return joined(self._brain.model, self._brain.model.param_values | own)

    def set_params(self, params: Mapping[str, ArrayLike]) -> None:
        """Give this agent its own values for some params."""
        saved = self._snapshot()
        own = {k: row.reshape(1) for k, row in checked_params(self._brain.model, params, 1).items()}
        self._rebind(self._brain, replace(saved, params=saved.params | own))
        self._genes -= own.keys()

    def set_memory(self, memory: Mapping[str, Any]) -> None:
        """Change some of what it remembers. A choice or a set of states takes an option's name."""
        self._refuse_if_sensing()
        program = self._engine.program
        end = _ROW + len(program.row)
        start = end - len(program.memory)
        changed = with_values(program, np.array(self._state[start:end])[:, None], memory)
        self._state[start:end] = array("d", changed[:, 0])

    def reset(self) -> None:
        """Forget everything, and start its random numbers again. Params and hooks stay."""
        self._rebind(self._brain, replace(self._snapshot(), memory={}))
        self._forget_last_step(None)

    def snapshot(self) -> dict[str, Any]:
        """Its memory, seed and params as plain data that JSON can hold."""
        return self._snapshot_with_events().to_dict()

    def save(self) -> str:
        """Its memory and its own params, as text that an export can load."""
        return saves.to_text(self._snapshot(), self._brain.model)

    def restore(self, snapshot: Mapping[str, Any] | str) -> None:
        """Go back to a snapshot or a save, even one taken with an earlier edit of the brain."""
        if isinstance(snapshot, str):
            saved = saves.from_text(snapshot, self._engine.program, self._seed)
        else:
            saved = Snapshot.from_dict(snapshot)
        if len(saved.ids) != 1:
            raise BrainError(
                f"the snapshot is of {len(saved.ids):,} agents", fix="Restore it to a crowd."
            )
        saved.warn_of_dropped_names(self._engine.program)
        self._rebind(self._brain, replace(saved, seed=saved.seed + int(saved.ids[0]), ids=_ONLY_ID))
        self._forget_last_step(saved.events)

    def reload(self, source: Brain | StrPath | None = None) -> None:
        """Switch to another brain or file, or to its own file read again, keeping memory by name.

        If that raises an error, the old brain goes on running.
        """
        saved = self._snapshot().without_params(self._genes)
        self._rebind(self._brain._brain_for_reload(source), saved)
        self._genes = frozenset()

    def explain(self, inputs: Mapping[str, Any] | None = None, dt: float = 0.0) -> Explanation:
        """Why the last step decided as it did; or, given inputs, how a step with them would."""
        if inputs is not None:
            return self._engine.explain(self._engine.row(inputs, dt, self._params_and_memory()))
        if not (last := self._last_step()):
            raise BrainError(
                "there is no step to explain yet", fix="Take one, or pass inputs to try."
            )
        return last[0].explain(last[1])

    def on_enter(self, name: str, value: str | bool | int, hook: Callable[[], object]) -> None:
        """Call `hook()` after each step in which `name` changes to `value`.

        That is an option of a choice, a flag's True or False, the strongest of some states, or
        the number (from 1) of the rule that wins in a chunk. Exit hooks run before enter hooks.
        """
        self._add_hook(name, value, hook, entering=True)

    def on_exit(self, name: str, value: str | bool | int, hook: Callable[[], object]) -> None:
        """Call `hook()` after each step in which `name` stops having `value`."""
        self._add_hook(name, value, hook, entering=False)

    def watch(self, watcher: Callable[[Explanation], object] | None) -> None:
        """Call `watcher` with each step's explanation, which is cheap until read. None stops it."""
        self._watcher = watcher
        self._use_slow_path()

    def record(self, path: StrPath | None) -> None:
        """Write each step from now on to a new file, for replay and the studio. None stops it."""
        self._recorder = restarted(self._recorder, path, self._engine.program)
        self._use_slow_path()

    def __repr__(self) -> str:
        return f"<Agent of {self._brain.name}: {self.memory}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return pickles.reduce("agent", {"brain": self._brain, "snapshot": self.snapshot()})

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        if "brain" in state:  # version 1 made the agent first, and held only the snapshot here
            Agent.__init__(self, state["brain"])
        self.restore(state.get("snapshot", state))

    def _rebind(self, brain: Brain, saved: Snapshot) -> None:
        self._refuse_if_sensing()
        params = saved.params_in(brain.model)
        engine = brain._engine_for(params)
        memory = saved.memory_in(engine.program)
        state = engine.new_state((row.item() for row in params.values()), memory[:, 0])
        step = engine.bind("step", state, self._step)
        self._earlier_step = self._last_step()
        self._state[_SLOW_STEPS] = _ALL  # a saved reference to the old `step` now calls `_step`
        self._brain, self._engine, self._seed, self._state = brain, engine, saved.seed, state
        self._needs_dt_check = not self._has_warned_of_dt
        object.__setattr__(self, "step", step)
        self._use_slow_path()

    def _use_slow_path(self) -> None:
        """Tell native code which steps it must leave to `_step`."""
        is_always = (
            self._hooks
            or self._recorder
            or self._watcher
            or self._after_step
            or self._needs_name_check
        )
        self._state[_SLOW_STEPS] = (
            _ALL if is_always else _WITHOUT_DT if self._needs_dt_check else _NONE
        )

    def _refuse_if_sensing(self) -> None:
        if len(self._state) > _ROW and self._state[_ROW + len(self._engine.model.inputs)]:
            raise BrainError(
                "an agent cannot be changed or stepped while its step is reading sensors",
                fix="Do it before or after the step, or in a hook.",
            )

    def _add_hook(
        self, name: str, value: object, hook: Callable[[], object], *, entering: bool
    ) -> None:
        is_new = name not in self._hooks.names
        self._hooks.add(self._engine.program, name, value, hook, entering=entering)
        if is_new:
            self._hooks.last |= self._last_values([name])
        self._use_slow_path()

    def _last_step(self) -> tuple[Engine, array[float]] | None:
        """The row that the last step read, and the engine that took it."""
        row = self._state[_ROW + (len(self._state) - _ROW) // 2 :]
        has_stepped = row and not isnan(row[len(self._engine.model.inputs)])
        return (self._engine, row) if has_stepped else self._earlier_step

    def _forget_last_step(self, events: dict[str, list[EventValue]] | None) -> None:
        self._earlier_step, self._restored_events = None, events
        self._hooks.last = self._last_values(self._hooks.names) if self._hooks else {}

    def _last_values(self, names: Collection[str]) -> dict[str, EventValue]:
        saved, program = self._snapshot_with_events(), self._engine.program
        events = (event for name, event in program.events.items() if name in names)
        return {event.name: saved.last_values(program, event)[0] for event in events}

    def _snapshot_with_events(self) -> Snapshot:
        last = self._last_step()
        events = last[0].event_values(last[1]) if last else self._restored_events
        return replace(self._snapshot(), events=events)

    def _params_and_memory(self) -> array[float]:
        """The params and memory of the coming row."""
        program = self._engine.program
        return self._state[_ROW + len(program.inputs) + 1 : _ROW + len(program.row)]

    def _snapshot(self) -> Snapshot:
        program = self._engine.program
        params, memory = np.split(
            np.array(self._params_and_memory())[:, None], [len(program.params)]
        )
        return Snapshot.of(program, self._seed, _ONLY_ID, 1, params, memory)

    def _check_first_step(self, inputs: Any, dt: float) -> None:
        """Warn, once, of mistakes that would otherwise pass in silence."""
        if self._needs_name_check:
            warn_of_params(self._engine.model, keys_of(inputs))
            self._needs_name_check = False
        if self._needs_dt_check and dt is NO_DT:
            self._has_warned_of_dt = self._engine.warn_of_frozen_time()
            self._needs_dt_check = False
        self._use_slow_path()

    def _step(
        self, inputs: Any = _NO_INPUTS, dt: float = NO_DT, *spare: Any, **named: Any
    ) -> Decision:
        if inputs is _NO_INPUTS or spare or named:
            names = ", ".join(f"'{name}': ..." for name in named or self._brain.inputs[:3])
            raise TypeError(f"step takes its inputs in one dict: agent.step({{{names}}}, dt=...)")
        self._refuse_if_sensing()
        engine, state = self._engine, self._state
        is_sensing = _ROW + len(engine.model.inputs)
        state[is_sensing] = True
        try:
            row = engine.row(inputs, dt, self._params_and_memory(), self._hooks.names)
        finally:
            state[is_sensing] = False
        if self._needs_name_check or (dt is NO_DT and self._needs_dt_check):
            self._check_first_step(inputs, dt)
        results, end = engine.decide(row), _ROW + len(row)
        outputs = len(engine.program.results)
        state[end - len(engine.program.memory) :] = results[outputs:] + row
        if self._recorder:
            self._recorder.write(
                engine.program, [Step(0, row, results[:outputs], results[outputs:])]
            )
        if self._hooks:
            self._hooks.fire(engine.program, engine.event_kernel(row))
        if watcher := self._watcher:
            watcher(engine.explain(row))
        if after_step := self._after_step:
            after_step(inputs, None)
        return engine.decision(results[:outputs])


def step_rows(
    agent: Agent, columns: Mapping[str, NDArray[Any]], rows: int, dt: float
) -> dict[str, NDArray[Any]]:
    """Step an agent through some rows. The results are arrays, with one for each coordinate."""
    table = zip(range(rows), *(column.tolist() for column in columns.values()), strict=True)
    decisions = [agent.step(dict(zip(columns, row, strict=True)), dt) for _, *row in table]
    results, choices = {}, agent.brain.choices
    for name, values in zip(agent.brain.outputs, zip(*decisions, strict=True), strict=True):
        results[name] = np.array([*map(choices[name].index, values)] if name in choices else values)
    return flattened(agent.brain.model, results)
