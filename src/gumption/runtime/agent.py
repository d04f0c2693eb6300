"""One character, with its own memory."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Mapping
from dataclasses import replace
from math import isnan
from typing import TYPE_CHECKING, Any

import numpy as np

from gumption.runtime.arguments import whole
from gumption.runtime.decision import Decision
from gumption.runtime.hooks import Hooks
from gumption.runtime.snapshot import Snapshot, checked_params
from gumption.support import pickles
from gumption.support.errors import BrainError
from gumption.support.files import StrPath

if TYPE_CHECKING:
    from gumption.runtime.brain import Brain
    from gumption.runtime.explain import Explanation

_ONLY_ID = np.zeros(1, dtype=np.int64)


class Agent:
    """Made by `Brain.agent`. Step it from one thread at a time.

    `step(inputs, dt=0.0)` takes a mapping from input names to values, and the seconds since the
    last step. A callable value is a sensor: it is called only if the decision needs it, and at
    most once. If the step raises an error, memory is as it was.
    """

    __slots__ = (
        "__weakref__",
        "_brain",
        "_engine",
        "_hooks",
        "_seed",
        "_state",
        "_watcher",
        "step",
    )

    if TYPE_CHECKING:

        def step(self, inputs: Mapping[str, Any], dt: float = 0.0) -> Decision: ...

    def __init__(
        self, brain: Brain, *, seed: int = 0, params: Mapping[str, float] | None = None
    ) -> None:
        self._hooks = Hooks()
        self._watcher: Callable[[Explanation], object] | None = None
        self._state = array("d", [0.0])
        own = {
            name: row.reshape(1)
            for name, row in checked_params(brain.model, params or {}, 1).items()
        }
        self._become(brain, Snapshot(whole(seed, "a seed"), _ONLY_ID, 1, {}, {}, own))

    @property
    def brain(self) -> Brain:
        return self._brain

    @property
    def memory(self) -> dict[str, Any]:
        """A copy of what it remembers: choices as names, and states under `machine.state`."""
        saved = self._snapshot()
        memory: dict[str, Any] = {k: row.item() for k, row in saved.memory.items() if k[:1] != "("}
        for name in memory.keys() & saved.options.keys():
            memory[name] = saved.options[name][max(0, int(memory[name]))]
        return memory

    @property
    def params(self) -> dict[str, float]:
        own = {name: row.item() for name, row in self._snapshot().params.items()}
        return {**self._brain.params, **own}

    def set_params(self, params: Mapping[str, float]) -> None:
        """Give this agent its own values for some params."""
        saved = self._snapshot()
        own = {k: row.reshape(1) for k, row in checked_params(self._brain.model, params, 1).items()}
        self._become(self._brain, replace(saved, params=saved.params | own))

    def reset(self) -> None:
        """Forget everything, and start its random numbers again. Params and hooks stay."""
        self._become(self._brain, replace(self._snapshot(), memory={}))
        self._hooks.forget()

    def snapshot(self) -> dict[str, Any]:
        """Its memory, seed and params as plain data that JSON can hold."""
        return self._snapshot().to_dict()

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        """Go back to a snapshot, even one taken with an earlier edit of the brain."""
        saved = Snapshot.from_dict(snapshot)
        if len(saved.ids) != 1:
            raise BrainError(
                f"the snapshot is of {len(saved.ids):,} agents", fix="Restore it to a crowd."
            )
        saved.warn_of_losses(self._engine.program)
        self._become(self._brain, replace(saved, seed=saved.seed + int(saved.ids[0]), ids=_ONLY_ID))

    def reload(self, source: Brain | StrPath | None = None) -> None:
        """Switch to another brain or file, or to its own file read again, keeping memory by name.

        If that raises an error, the old brain goes on running.
        """
        self._become(self._brain._successor(source), self._snapshot())

    def explain(self, inputs: Mapping[str, Any] | None = None, dt: float = 0.0) -> Explanation:
        """Why the last step decided as it did; or, given inputs, how a step with them would."""
        if inputs is not None:
            return self._engine.explainer.explain(self._engine.row(inputs, dt, self._kept()))
        last = self._state[1 + len(self._engine.program.row) :]
        if isnan(last[len(self._brain.inputs)]):
            raise BrainError(
                "there is no step to explain yet", fix="Take one, or pass inputs to try."
            )
        return self._engine.explainer.explain(last)

    def on_enter(self, name: str, value: str | bool | int, hook: Callable[[], object]) -> None:
        """Call `hook()` after each step in which `name` comes to have `value`.

        That is an option of a choice, a flag's True or False, the strongest of some states, or
        the number (from 1) of the rule that wins in a chunk. Exit hooks run before enter hooks.
        """
        self._hooks.add(self._engine.program, name, value, hook, entering=True)
        self._divert()

    def on_exit(self, name: str, value: str | bool | int, hook: Callable[[], object]) -> None:
        """Call `hook()` after each step in which `name` stops having `value`."""
        self._hooks.add(self._engine.program, name, value, hook, entering=False)
        self._divert()

    def watch(self, watcher: Callable[[Explanation], object] | None) -> None:
        """Hand each step's explanation to `watcher`, or stop. One that is not read costs little."""
        self._watcher = watcher
        self._divert()

    def __repr__(self) -> str:
        return f"<Agent of {self._brain.name}: {self.memory}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return pickles.reduce("agent", {"brain": self._brain, "snapshot": self.snapshot()})

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        if "brain" in state:  # version 1 made the agent first, and held only the snapshot here
            Agent.__init__(self, state["brain"])
        self.restore(state.get("snapshot", state))

    def _become(self, brain: Brain, saved: Snapshot) -> None:
        params = saved.params_in(brain.model)
        engine = brain._engine_for(params)
        memory = saved.memory_in(engine.program)
        state = engine.new_state((row.item() for row in params.values()), memory[:, 0])
        step = engine.bind("step", state, self._step)
        self._state[0] = 1  # whoever still holds the old `step` is passed on to `_step`
        self._brain, self._engine, self._seed, self._state = brain, engine, saved.seed, state
        object.__setattr__(self, "step", step)
        self._divert()

    def _divert(self) -> None:
        self._state[0] = bool(self._hooks or self._watcher)

    def _kept(self) -> array[float]:
        """The params and memory of the coming row."""
        program = self._engine.program
        return self._state[2 + len(program.inputs) : 1 + len(program.row)]

    def _snapshot(self) -> Snapshot:
        program = self._engine.program
        params, memory = np.split(np.array(self._kept())[:, None], [len(program.params)])
        return Snapshot.of(program, self._seed, _ONLY_ID, 1, params, memory)

    def _step(self, inputs: Mapping[str, Any], dt: float = 0.0) -> Decision:
        engine, state = self._engine, self._state
        row = engine.row(inputs, dt, self._kept(), self._hooks.names)
        results, end = engine.decide(row), 1 + len(row)
        outputs = len(engine.program.results)
        state[end - len(engine.program.memory) :] = results[outputs:] + row
        if self._hooks:
            self._hooks.fire(engine.program, engine.happenings(row))
        if watcher := self._watcher:
            watcher(engine.explainer.explain(row))
        return engine.decision(results[:outputs])
