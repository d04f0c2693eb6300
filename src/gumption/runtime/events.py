"""Events: an agent or the members of a crowd starting or ceasing to do something."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from gumption.runtime.engine import Engine
from gumption.runtime.observers import Change, Observer, Step
from gumption.runtime.snapshot import NOT_STEPPED, UNKNOWN, Ids, values_of
from gumption.support.errors import BrainError, suggest


def checked_values(engine: Engine, name: str) -> tuple[str, ...]:
    """The values that a program may ask about, or an error if `name` cannot be followed."""
    events = engine.program.events
    if name not in events:
        cause = f"'{name}' is not a choice, a flag, a set of states or a first-match chunk"
        raise BrainError(cause, fix=suggest(str(name), events))
    return values_of(events[name])


def check_value(engine: Engine, name: str, value: object) -> None:
    if str(value) not in (values := checked_values(engine, name)):
        raise BrainError(f"'{name}' is never {value!r}", fix=suggest(str(value), values))


def _locate(engine: Engine, name: str, value: str) -> tuple[str, int] | None:
    """The event that says whether `name` has `value`, and that event's number when it does."""
    if node := engine.program.named_nodes.get(name, {}).get(value):
        return node.name, 1  # it may run while a named child, or a parallel branch, does too
    values = values_of(engine.events[name]) if name in engine.events else ()
    return (name, values.index(value)) if value in values else None


class Hooks(Observer):
    """One agent's hooks."""

    rank, needs_every_step = 1, False

    def __init__(self) -> None:
        self.by_event: dict[tuple[str, str, bool], list[Callable[[], object]]] = defaultdict(list)

    def stepped(self, step: Step) -> None:
        before, after = step.events()
        if before == after:
            return
        places = {name: k for k, name in enumerate(step.layout.followed)}
        exits, entries = [], []
        for (name, value, is_entry), hooks in self.by_event.items():
            if found := _locate(step.engine, name, value):
                k, number = places[found[0]], found[1]
                if is_entry and after[k] == number and before[k] not in (number, UNKNOWN):
                    entries.append((k, [*hooks]))
                elif not is_entry and before[k] == number != after[k]:
                    exits.append((-k, [*hooks]))
        # Named nodes lie in the file's order, so the inner is left first and entered last.
        for _, hooks in (*sorted(exits, key=itemgetter(0)), *sorted(entries, key=itemgetter(0))):
            for hook in hooks:
                hook()


class Tracker(Observer):
    """Who in a crowd entered or left what, in its last step."""

    rank = 1

    def __init__(self) -> None:
        self._engine: Engine | None = None
        self._ids: Ids = np.empty(0, np.int64)
        self._events: dict[str, tuple[NDArray[np.int8], NDArray[np.int8]]] = {}

    def stepped(self, step: Step) -> None:
        self._engine, self._ids = step.engine, step.ids
        before, after = (events.copy() for events in step.events())
        self._events = dict(zip(step.layout.followed, zip(before, after, strict=True), strict=True))

    def changed(self, change: Change, ids: Ids) -> None:
        if change == "restore":
            self._engine = None
        elif change == "reset":
            places = np.isin(self._ids, ids)
            for before, after in self._events.values():
                before[places] = after[places] = NOT_STEPPED

    def mask(self, ids: Ids, name: str, value: str, *, is_entry: bool) -> NDArray[np.bool_]:
        """Which of `ids`, the crowd's members now, did so."""
        found = self._engine and _locate(self._engine, name, value)
        if not found or found[0] not in self._events:
            return np.zeros(len(ids), bool)
        (before, after), number = self._events[found[0]], found[1]
        had, has = before == number, after == number
        changed: NDArray[np.bool_] = has & ~had & (before != UNKNOWN) if is_entry else had & ~has
        return changed if ids is self._ids else np.isin(ids, self._ids[changed])
