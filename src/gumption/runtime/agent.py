"""One character, with its own memory."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from math import isnan, nan
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.runtime import actions, arguments
from gumption.runtime.arguments import NO_DT, Seed
from gumption.runtime.character import Character
from gumption.runtime.decision import Decision
from gumption.runtime.engine import Engine
from gumption.runtime.events import Hooks, check_value
from gumption.runtime.kernels import Tables
from gumption.runtime.observers import Numbers, Step
from gumption.runtime.points import flattened, joined
from gumption.runtime.results import ReadOnly
from gumption.runtime.rows import RowStepper
from gumption.runtime.snapshot import (
    NOT_STEPPED,
    Ids,
    LastValues,
    Snapshot,
    values_of,
    warn_of_lost,
)
from gumption.runtime.state import IS_SENSING, ONLY_ID, LoneState, State
from gumption.support import old_pickles, pickles
from gumption.support.errors import BrainError
from gumption.support.files import StrPath

if TYPE_CHECKING:
    from gumption.runtime.brain import Brain
    from gumption.runtime.explain import Explanation

_NO_STEP = array("d")
_ONLY_ROW = slice(None)
_NO_INPUTS = object()


class _Taken(NamedTuple):
    """All that a step read."""

    engine: Engine
    row: array[float]
    tables: Tables


class Agent(Character):
    """One character with its own memory, made by `Brain.agent`. Step it from one thread at a time.

    `step(inputs, dt)` takes a mapping from input names to values, and the seconds since the last
    step, which a brain that uses no time can do without. A callable value is a sensor: it is called
    only if the decision needs it, and at most once. A step that raises an error changes nothing.
    """

    __slots__ = (
        "_earlier",
        "_entry",
        "_last",
        "_last_tables",
        "_pointers",
        "_restored",
        "_stepper",
        "_tables",
        "step",
    )

    _state: LoneState
    _entry: Callable[..., Decision]

    if TYPE_CHECKING:

        def step(self, inputs: Mapping[str, Any], dt: float = 0.0) -> Decision: ...

    def __init__(
        self, brain: Brain, *, seed: Seed = ..., params: Mapping[str, ArrayLike] | None = None
    ) -> None:
        self._state, engine = LoneState(), brain._engine
        self._last = _NO_STEP  # the last step's row, and then its results
        self._earlier: _Taken | None = None  # from before a reload
        self._last_tables = self._state.tables
        self._restored: dict[str, LastValues] | None = None  # until the next step
        if params:
            self._start(brain, 1, seed, params)
        else:
            self._brain = brain
            self._state.start(engine, arguments.checked_seed(seed))
            self._bind(engine.stepper())

    @property
    def memory(self) -> Mapping[str, Any]:
        """A read-only copy of what it remembers, with choices as names.

        A state is `machine.state`, and a list is a mapping for each item.
        """
        engine = self._state.engine
        return engine.memory_names.of_one(self._state.kept[len(engine.program.params) :])

    @property
    def params(self) -> Mapping[str, Any]:
        """A read-only copy of every param's value for this agent."""
        model, state = self._brain.model, self._state
        own = zip(state.engine.program.params, state.kept, strict=False)
        values = model.param_values | dict(own)
        return ReadOnly(joined(model, values), "set_params")

    def set_params(self, params: Mapping[str, ArrayLike]) -> None:
        """Give this agent its own values for some params."""
        self._set_params(_ONLY_ROW, params)

    def set_memory(self, memory: Mapping[str, Any]) -> None:
        """Change some of what it remembers. A choice or a set of states takes an option's name."""
        self._set_memory(_ONLY_ROW, memory)

    def started(self, action: str) -> dict[str, Any] | None:
        """The action's arguments if the last step started it, and otherwise None."""
        state = self._state
        found = actions.find_action(state, action)
        if not state.column(found.started)[0]:
            return None
        return actions.arguments_of_one(state, found)

    def cancelled(self, action: str) -> bool:
        """Whether the last step interrupted the action. Deal with that before `started`."""
        return bool(self._state.column(actions.find_action(self._state, action).cancelled)[0])

    def finish(self, action: str, ok: bool = True) -> None:
        """Answer an action that is running, so that it succeeds or fails in the next step."""
        self._refuse_if_sensing()
        actions.finish(self._state, action, _ONLY_ROW, ok)

    def reset(self) -> None:
        """Forget everything, and start its random numbers again. Params and hooks stay."""
        self._reset(_ONLY_ROW)
        self._forget_last_step(None)

    def save(self) -> str:
        """Its memory and its own params, as text that an export can load."""
        state, layout = self._state, self._state.layout
        params, memory = {}, state.kept[len(layout.program.params) :]
        for k, name in enumerate(layout.program.params):
            if not state.inherits[k, 0]:
                params[name] = state.kept[k]
        if layout.lists:
            layout.blank(np.frombuffer(memory)[:, None])
        return self._stepper.saves.write(params, memory + state.events)

    def restore(self, snapshot: Mapping[str, Any] | str) -> None:
        """Go back to a snapshot or a save, even one taken with an earlier edit of the brain."""
        if isinstance(snapshot, str):
            self._restore_save(snapshot)
            return
        saved = Snapshot.from_dict(snapshot)
        saved.check_is_for(self._state.engine.program)
        if len(saved.ids) != 1:
            raise BrainError(
                f"the snapshot is of {len(saved.ids):,} agents", fix="Restore it to a crowd."
            )
        seed = saved.seed + int(saved.ids[0])
        self._restore(replace(saved, seed=seed, ids=ONLY_ID, next_id=1, roster=None))
        self._forget_last_step(saved.events)

    def explain(self, inputs: Mapping[str, Any] | None = None, dt: float = 0.0) -> Explanation:
        """Why the last step decided as it did; or, given inputs, how a step with them would."""
        state = self._state
        if inputs is not None:
            tables = state.tables_for(inputs)
            row = self._stepper.row(inputs, dt, state.kept, tables)
            return state.engine.explain(row, tables, state.team_of(0))
        if not (last := self._last_row()):
            raise BrainError(
                "there is no step to explain yet", fix="Take one, or pass inputs to try."
            )
        is_current = last.engine.model is state.engine.model
        return last.engine.explain(last.row, last.tables, state.team_of(0) if is_current else None)

    def on_enter(self, name: str, value: str | bool | int, hook: Callable[[], object]) -> None:
        """Call `hook()` after each step in which `name` changes to `value`.

        That is an option of a choice, a flag's True or False, the strongest of some states, a
        tree's named node, or the number (from 1) of the rule that wins in a chunk. Exit hooks run
        before enter hooks.
        """
        self._add_hook(name, value, hook, is_entry=True)

    def on_exit(self, name: str, value: str | bool | int, hook: Callable[[], object]) -> None:
        """Call `hook()` after each step in which `name` stops having `value`."""
        self._add_hook(name, value, hook, is_entry=False)

    def watch(self, watcher: Callable[[Explanation], object] | None) -> None:
        """Call `watcher` with each step's explanation, which is cheap until read. None stops it."""
        self._watch(watcher, 0)

    def record(self, path: StrPath | None) -> None:
        """Write each step from now on to a new file, for replay and the studio. None stops it."""
        self._record(path, None)

    def __repr__(self) -> str:
        return f"<Agent of {self._brain.name}: {self.memory}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return pickles.reduce("agent", {"brain": self._brain, "snapshot": self.snapshot()})

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        state = old_pickles.character_state(self, state)
        Agent.__init__(self, state["brain"], seed=0)
        self.restore(state["snapshot"])

    def _load(self, brain: Brain, saved: Snapshot) -> None:
        earlier, state = self._last_row(), self._state
        super()._load(brain, saved)
        self._earlier = earlier
        self._bind(state.engine.stepper(tuple(state.layout.followed)))

    def _bind(self, stepper: RowStepper) -> None:
        """Make `step` work on the state's present buffers."""
        state, plan = self._state, stepper.plan
        self._stepper, self._last = stepper, stepper.no_step[:]
        self._tables = state.tables  # for the step that is being taken
        buffers = state.switches, state.kept, state.events, self._last
        step: Callable[..., Decision] = self._step
        if state.tables:
            self._pointers, self._entry = array("q", state.tables.pointers), self._python_step
            if plan:
                calls = self._python_step, self._tell_observers
                self._entry = plan.step(*buffers, *calls, self._pointers, self._settle)
        elif plan:
            settle = state.settle if state.settler else None
            step = plan.step(*buffers, step, self._tell_observers, None, settle)
        self.step = step  # type: ignore[method-assign]

    def _restore_save(self, text: str) -> None:
        self._refuse_if_sensing()
        state = self._state
        save = self._stepper.saves.read(text, state.engine.fresh_memory(state.seed))
        if save.lost:
            warn_of_lost(state.engine.program, save.lost)
        self._vary(save.params)
        varying, events = state.engine.program.params, save.events or None
        for k, name in enumerate(varying):
            state.kept[k] = save.params.get(name, self._brain.model.param_values[name])
            state.inherits[k] = name not in save.params
        memoryview(state.kept)[len(varying) :] = save.memory
        if state.settler:
            state.rejoin()
        if save.events.keys() >= state.layout.followed.keys():  # the usual case, done quickly
            for k, (name, event) in enumerate(state.layout.followed.items()):
                values, last = values_of(event), save.events[name].values
                state.events[k] = values.index(last[0]) if {*last} & {*values} else NOT_STEPPED
        else:
            state.recall(Snapshot(state.seed, ONLY_ID, 1, {}, {}, {}, events), state.blocks[0])
        self._forget_last_step(events)
        state.announce("restore", ONLY_ID)

    def _snapshot(self) -> Snapshot:
        last, saved = self._last_row(), self._state.snapshot()
        events = last.engine.last_values(last.row, last.tables) if last else self._restored
        return replace(saved, events=events)

    def _add_hook(
        self, name: str, value: object, hook: Callable[[], object], *, is_entry: bool
    ) -> None:
        check_value(self._state.engine, name, value)
        if not callable(hook):
            raise TypeError(f"a hook must be callable, not {type(hook).__name__}")
        self._follow(name, (str(value),))
        hooks = self._state.observer(Hooks) or Hooks()
        assert isinstance(hooks, Hooks)
        hooks.by_event[name, str(value), is_entry].append(hook)
        self._state.observe(Hooks, hooks)

    def _last_row(self) -> _Taken | None:
        if not self._last or isnan(self._last[self._state.layout.dt]):
            return self._earlier
        row = self._last[: self._state.layout.memory.stop]
        return _Taken(self._state.engine, row, self._last_tables)

    def _forget_last_step(self, events: dict[str, LastValues] | None) -> None:
        self._last[self._state.layout.dt] = nan
        self._earlier, self._restored = None, events

    def _step(
        self, inputs: Any = _NO_INPUTS, dt: float = NO_DT, *spare: Any, **named: Any
    ) -> Decision:
        """For calls that native code hands on, and for brains whose tables must be made first."""
        if inputs is _NO_INPUTS or spare or named:
            names = ", ".join(f"'{name}': ..." for name in named or self._brain.inputs[:3])
            raise TypeError(f"step takes its inputs in one dict: agent.step({{{names}}}, dt=...)")
        self._refuse_if_sensing()
        if not self._state.tables:
            return self._python_step(inputs, dt)
        self._tables = self._state.tables_for(inputs)
        memoryview(self._pointers)[:] = self._tables.pointers
        return self._entry(inputs) if dt is NO_DT else self._entry(inputs, dt)

    def _python_step(self, inputs: Any, dt: float = NO_DT) -> Decision:
        """What the native entry does."""
        state, stepper = self._state, self._stepper
        state.switches[IS_SENSING] = True
        try:
            row = stepper.row(inputs, dt, state.kept, self._tables)
        finally:
            state.switches[IS_SENSING] = False
        results = stepper.results(row, self._tables)
        state.blocks[0][:, 0] = results[state.layout.next_memory]
        memoryview(self._last)[:] = row + results
        self._settle()
        if state.observers:
            self._tell_observers(inputs)
        return stepper.decision(results)

    def _settle(self) -> None:
        self._state.tables = self._last_tables = self._tables
        self._state.settle()

    def _tell_observers(self, inputs: Any) -> None:
        state = self._state
        step = _AgentStep(state, inputs, self._last, state.events, self._last_tables)
        for observer in state.observers:
            observer.stepped(step)


class _AgentStep(Step):
    """It holds copies, since a hook may step the agent again."""

    ids = ONLY_ID

    def __init__(
        self, state: State, inputs: Any, last: array[float], events: Any, tables: Tables
    ) -> None:
        self.engine, self.inputs, self.team_of = state.engine, inputs, state.team_of
        self._tables = tables
        self.layout = layout = state.layout
        self._row, self._results = last[: layout.memory.stop], last[layout.memory.stop :]
        self._events_before = events.tolist()
        if events:
            memoryview(events)[:] = self._results[layout.events]

    def numbers(self, ids: Ids | None = None) -> Iterable[Numbers]:
        return ((0, self._row, self._results),)

    def row(self, id: int) -> array[float]:
        return self._row

    def tables(self, id: int) -> Tables:
        return self._tables

    def events(self) -> tuple[Any, Any]:
        return self._events_before, self._results[self.layout.events].tolist()

    def check_against(self, engine: Engine) -> None:
        model, names = engine.model, arguments.keys_of(self.inputs)
        arguments.refuse_kept_names(engine.layout().kept_names, names)
        for k, key in enumerate(arguments.keys_for(model, model.inputs, names)):
            if key is not None and not callable(self.inputs[key]):
                arguments.checked_reading(model, k, self.inputs[key], is_whole=key in model.points)
        if lists := engine.layout().lists:
            lists.check(self.inputs, 1)


def step_rows(
    agent: Agent, columns: Mapping[str, NDArray[Any]], rows: int, dt: ArrayLike
) -> dict[str, NDArray[Any]]:
    """Step an agent through some rows. The results are arrays, with one for each coordinate."""
    lists = (column.tolist() for column in (np.broadcast_to(dt, rows), *columns.values()))
    decisions = [
        agent.step(dict(zip(columns, row, strict=True)), seconds)
        for seconds, *row in zip(*lists, strict=True)
    ]
    results, choices = {}, agent.brain.choices
    for name, values in zip(agent.brain.outputs, zip(*decisions, strict=True), strict=True):
        results[name] = np.array([*map(choices[name].index, values)] if name in choices else values)
    return flattened(agent.brain.model, results)
