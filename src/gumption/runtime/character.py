"""What an agent and a crowd have in common: a brain, a state, and the ways to change them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gumption.runtime.arguments import Seed, checked_params, checked_seed
from gumption.runtime.memory import with_values
from gumption.runtime.observers import Watcher
from gumption.runtime.recording.recorder import Recorder
from gumption.runtime.snapshot import Ids, Roster, Snapshot, warn_of_lost
from gumption.runtime.state import IS_SENSING, Rows, State
from gumption.support.errors import BrainError
from gumption.support.files import StrPath

if TYPE_CHECKING:
    from gumption.runtime.brain import Brain
    from gumption.runtime.explain import Explanation


class Character:
    __slots__ = ("__weakref__", "_brain", "_state")

    _brain: Brain
    _state: State

    @property
    def brain(self) -> Brain:
        """The brain that it runs now."""
        return self._brain

    def snapshot(self) -> dict[str, Any]:
        """Its ids, memory, seed and params as plain data that JSON can hold."""
        return self._snapshot().to_dict()

    def reload(self, source: Brain | StrPath | None = None) -> None:
        """Switch to another brain or file, or to its own file read again, keeping memory by name.

        If that raises an error, the old brain goes on running.
        """
        state = self._state
        saved = state.snapshot().without_params(state.genes)
        self._load(self._brain._brain_for_reload(source), saved)
        state.genes = frozenset()
        state.announce("reload", state.ids)

    def _start(
        self,
        brain: Brain,
        size: int,
        seed: Seed,
        params: Mapping[str, ArrayLike] | None,
        roster: Roster | None = None,
    ) -> None:
        own = checked_params(brain.model, params or {}, size)
        ids = np.arange(size, dtype=np.int64)
        self._load(brain, Snapshot(checked_seed(seed), ids, size, {}, {}, own, roster=roster))

    def _load(self, brain: Brain, saved: Snapshot) -> None:
        self._refuse_if_sensing()
        self._state.load(brain._engine_for(saved.params_in(brain.model)), saved)
        self._brain = brain

    def _snapshot(self) -> Snapshot:
        """With all that is known of the last step's events."""
        return self._state.snapshot()

    def _follow(self, name: str, values: tuple[str, ...]) -> None:
        """Have each step work out this event, whose `values` the program will ask about."""
        state = self._state
        self._refuse_if_sensing()
        state.expected.setdefault(name, set()).update(values)
        state.jobs = {}
        if not state.layout.followed.keys() >= {*state.engine.events_behind([name])}:
            self._load(self._brain, self._snapshot())

    def _reset(self, rows: Rows) -> None:
        self._refuse_if_sensing()
        self._state.reset(rows)
        self._state.announce("reset", self._state.ids[rows])

    def _set_params(self, rows: Rows, params: Mapping[str, ArrayLike]) -> None:
        self._refuse_if_sensing()
        state = self._state
        values = checked_params(self._brain.model, params, len(state.ids[rows]))
        self._vary(values)
        state.set_params(rows, values)
        state.announce("set_params", state.ids[rows])

    def _vary(self, params: Collection[str]) -> None:
        """Run code in which each agent can have its own value of these params."""
        if added := [name for name in params if name not in self._state.engine.program.params]:
            saved, values = self._state.snapshot(), self._brain.model.param_values
            saved.params.update({name: np.array(values[name]) for name in added})
            saved.inherited.update(dict.fromkeys(added, np.array(True)))
            self._load(self._brain, saved)

    def _set_memory(self, rows: Rows, memory: Mapping[str, Any]) -> None:
        self._refuse_if_sensing()
        state = self._state
        state.set_memory(rows, with_values(state.engine.program, state.memory(rows), memory))
        state.announce("set_memory", state.ids[rows])

    def _restore(self, saved: Snapshot) -> None:
        warn_of_lost(self._state.engine.program, (*saved.memory, *saved.params))
        self._load(self._brain, saved)
        self._state.announce("restore", self._state.ids)

    def _watch(self, call: Callable[[Explanation], object] | None, id: int) -> None:
        old = self._state.observer(Watcher)
        if call and isinstance(old, Watcher) and old.id == id:
            old.call = call
        else:
            self._state.observe(Watcher, Watcher(call, id) if call else None)

    def _record(self, path: StrPath | None, ids: Ids | None) -> None:
        """If the new file cannot be made, the old recording goes on."""
        old = self._state.observer(Recorder)
        assert old is None or isinstance(old, Recorder)
        new = None if path is None else Recorder(path, self._state.layout, ids, old)
        self._state.observe(Recorder, new)
        if old:
            old.close()

    def _refuse_if_sensing(self) -> None:
        if self._state.switches[IS_SENSING]:
            raise BrainError(
                "an agent cannot be changed or stepped while its step is reading sensors",
                fix="Do it before or after the step, or in a hook.",
            )


def state_of(character: Character) -> State:
    """For tools such as the studio and evolution."""
    return character._state
