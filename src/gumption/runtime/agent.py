"""One character, with its own memory."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from math import isnan, nan
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.runtime import arguments, saves
from gumption.runtime.arguments import NO_DT, Seed
from gumption.runtime.character import Character
from gumption.runtime.decision import Decision
from gumption.runtime.engine import Engine
from gumption.runtime.events import Hooks, check_value
from gumption.runtime.observers import Numbers, Step
from gumption.runtime.points import flattened, joined
from gumption.runtime.results import ReadOnly
from gumption.runtime.snapshot import Ids, LastValues, Snapshot
from gumption.runtime.state import IS_SENSING, State
from gumption.support import old_pickles, pickles
from gumption.support.errors import BrainError
from gumption.support.files import StrPath

if TYPE_CHECKING:
    from gumption.runtime.brain import Brain
    from gumption.runtime.explain import Explanation

_ONLY_ID = np.zeros(1, dtype=np.int64)
_ONLY_ROW = slice(None)
_NO_INPUTS = object()


class Agent(Character):
    """One character with its own memory, made by `Brain.agent`. Step it from one thread at a time.

    `step(inputs, dt)` takes a mapping from input names to values, and the seconds since the last
    step, which a brain that uses no time can do without. A callable value is a sensor: it is called
    only if the decision needs it, and at most once. A step that raises an error changes nothing.
    """

    __slots__ = ("_earlier", "_events", "_kept", "_last", "_restored", "_stepper", "step")

    if TYPE_CHECKING:

        def step(self, inputs: Mapping[str, Any], dt: float = 0.0) -> Decision: ...

    def __init__(
        self, brain: Brain, *, seed: Seed = ..., params: Mapping[str, ArrayLike] | None = None
    ) -> None:
        self._state = State(is_crowd=False)
        self._last: array[float] = array("d")  # the last step's row, and then its results
        self._earlier: tuple[Engine, array[float]] | None = None  # a row from before a reload
        self._restored: dict[str, LastValues] | None = None  # until the next step
        self._start(brain, 1, seed, params)

    @property
    def memory(self) -> Mapping[str, Any]:
        """A read-only copy of what it remembers: choices as names, states as `machine.state`."""
        saved = self._state.snapshot()
        memory: dict[str, Any] = {k: row.item() for k, row in saved.memory.items() if k[:1] != "("}
        for name in memory.keys() & saved.options.keys():
            memory[name] = saved.options[name][max(0, int(memory[name]))]
        return ReadOnly(joined(self._brain.model, memory), "set_memory")

    @property
    def params(self) -> Mapping[str, Any]:
        """A read-only copy of every param's value for this agent."""
        model, own = self._brain.model, self._state.snapshot().params
        values = model.param_values | {name: row.item() for name, row in own.items()}
        return ReadOnly(joined(model, values), "set_params")

    def set_params(self, params: Mapping[str, ArrayLike]) -> None:
        """Give this agent its own values for some params."""
        self._set_params(_ONLY_ROW, params)

    def set_memory(self, memory: Mapping[str, Any]) -> None:
        """Change some of what it remembers. A choice or a set of states takes an option's name."""
        self._set_memory(_ONLY_ROW, memory)

    def reset(self) -> None:
        """Forget everything, and start its random numbers again. Params and hooks stay."""
        self._reset(_ONLY_ROW)
        self._forget_last_step(None)

    def save(self) -> str:
        """Its memory and its own params, as text that an export can load."""
        saved = self._state.snapshot()
        inherited = [name for name, mask in saved.inherited.items() if mask.all()]
        return saves.to_text(saved.without_params(inherited).events_as_memory(), self._brain.model)

    def restore(self, snapshot: Mapping[str, Any] | str) -> None:
        """Go back to a snapshot or a save, even one taken with an earlier edit of the brain."""
        program = self._state.engine.program
        if isinstance(snapshot, str):
            saved = saves.from_text(snapshot, program, self._state.seed).events_from_memory()
        else:
            saved = Snapshot.from_dict(snapshot)
            saved.check_is_for(program)
        if len(saved.ids) != 1:
            raise BrainError(
                f"the snapshot is of {len(saved.ids):,} agents", fix="Restore it to a crowd."
            )
        self._restore(replace(saved, seed=saved.seed + int(saved.ids[0]), ids=_ONLY_ID, next_id=1))
        self._forget_last_step(saved.events)

    def explain(self, inputs: Mapping[str, Any] | None = None, dt: float = 0.0) -> Explanation:
        """Why the last step decided as it did; or, given inputs, how a step with them would."""
        if inputs is not None:
            return self._state.engine.explain(self._stepper.row(inputs, dt, self._kept))
        if not (last := self._last_row()):
            raise BrainError(
                "there is no step to explain yet", fix="Take one, or pass inputs to try."
            )
        return last[0].explain(last[1])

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
        layout = state.layout
        state.has_stepped = True  # `_snapshot` knows better
        self._earlier, self._stepper = earlier, state.engine.stepper(tuple(layout.followed))
        self._kept, self._events = state.numbers[:, 0].data, state.blocks[-1][:, 0].data
        self._last = array("d", [nan]) * (layout.memory.stop + layout.fault + 1)
        step: Callable[..., Decision] = self._step
        object.__setattr__(self, "step", step)
        if plan := self._stepper.plan:
            buffers = state.switches, self._kept, self._events, self._last
            object.__setattr__(self, "step", plan.step(*buffers, step, self._tell_observers))

    def _snapshot(self) -> Snapshot:
        last, saved = self._last_row(), self._state.snapshot()
        events = last[0].last_values(last[1]) if last else self._restored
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

    def _last_row(self) -> tuple[Engine, array[float]] | None:
        """The row that the last step read, and the engine that took it."""
        if not self._last or isnan(self._last[self._state.layout.dt]):
            return self._earlier
        return self._state.engine, self._last[: self._state.layout.memory.stop]

    def _forget_last_step(self, events: dict[str, LastValues] | None) -> None:
        self._last[self._state.layout.dt] = nan
        self._earlier, self._restored = None, events

    def _step(
        self, inputs: Any = _NO_INPUTS, dt: float = NO_DT, *spare: Any, **named: Any
    ) -> Decision:
        """What the native entry does, for the calls that it hands on and where there is none."""
        if inputs is _NO_INPUTS or spare or named:
            names = ", ".join(f"'{name}': ..." for name in named or self._brain.inputs[:3])
            raise TypeError(f"step takes its inputs in one dict: agent.step({{{names}}}, dt=...)")
        self._refuse_if_sensing()
        state, stepper = self._state, self._stepper
        state.switches[IS_SENSING] = True
        try:
            row = stepper.row(inputs, dt, self._kept)
        finally:
            state.switches[IS_SENSING] = False
        results = stepper.results(row)
        state.blocks[0][:, 0] = results[state.layout.next_memory]
        memoryview(self._last)[:] = row + results
        if state.observers:
            self._tell_observers(inputs)
        return stepper.decision(results)

    def _tell_observers(self, inputs: Any) -> None:
        state = self._state
        step = _AgentStep(state, inputs, self._last, self._events)
        for observer in state.observers:
            observer.stepped(step)


class _AgentStep(Step):
    """It holds copies, since a hook may step the agent again."""

    ids = _ONLY_ID

    def __init__(self, state: State, inputs: Any, last: array[float], events: Any) -> None:
        self.engine, self.inputs = state.engine, inputs
        self.layout = layout = state.layout
        self._row, self._results = last[: layout.memory.stop], last[layout.memory.stop :]
        self._events_before = events.tolist()
        if events:
            events[:] = self._results[layout.events]

    def numbers(self, ids: Ids | None = None) -> Iterable[Numbers]:
        return ((0, self._row, self._results),)

    def row(self, id: int) -> array[float]:
        return self._row

    def events(self) -> tuple[Any, Any]:
        return self._events_before, self._results[self.layout.events].tolist()

    def check_against(self, engine: Engine) -> None:
        model, names = engine.model, arguments.keys_of(self.inputs)
        arguments.refuse_kept_names(engine.layout().kept_names, names)
        for k, key in enumerate(arguments.keys_for(model, model.inputs, names)):
            if key is not None and not callable(self.inputs[key]):
                arguments.checked_reading(model, k, self.inputs[key], is_whole=key in model.points)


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
