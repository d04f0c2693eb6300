"""Events: an agent or the members of a crowd starting or ceasing to do something."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from gumption.lower import Program, Result
from gumption.runtime.snapshot import EventValue, Snapshot
from gumption.support.errors import BrainError, suggest

Indexes = NDArray[np.int32]

_NOT_STEPPED, _UNKNOWN = -1, -2  # indexes for an `EventValue` of None and of False


def values_of(event: Result) -> tuple[str, ...]:
    """The values that an event can have, as text."""
    return event.options or ("False", "True")


def find_event(program: Program, name: str) -> Result:
    if name not in program.events:
        cause = f"'{name}' is not a choice, a flag, a set of states or a first-match chunk"
        raise BrainError(cause, fix=suggest(str(name), program.events))
    return program.events[name]


def _index(name: str, values: tuple[str, ...], value: object) -> int:
    if str(value) not in values:
        raise BrainError(f"'{name}' is never {value!r}", fix=suggest(str(value), values))
    return values.index(str(value))


class Hooks:
    """One agent's hooks, and in `last` the value that each event had in its last step."""

    def __init__(self) -> None:
        self.names: frozenset[str] = frozenset()
        self.last: dict[str, EventValue] = {}
        self._hooks: dict[tuple[str, str, bool], list[Callable[[], object]]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self.names)

    def add(
        self,
        program: Program,
        name: str,
        value: object,
        hook: Callable[[], object],
        *,
        entering: bool,
    ) -> None:
        _index(name, values_of(find_event(program, name)), value)
        if not callable(hook):
            raise TypeError(f"a hook must be callable, not {type(hook).__name__}")
        self._hooks[name, str(value), entering].append(hook)
        self.names |= {name}

    def fire(self, program: Program, numbers: Iterable[float]) -> None:
        """`numbers` has a value for each of the program's events."""
        pairs = zip(program.events.values(), numbers, strict=True)
        now = {e.name: values_of(e)[int(number)] for e, number in pairs if e.name in self.names}
        before, self.last = self.last, {**now}
        for entering, values, others in ((False, before, now), (True, now, before)):
            for name, value in values.items():
                if isinstance(value, str) and others.get(name) not in (value, False):
                    for hook in self._hooks.get((name, value, entering), ()):
                        hook()


class Tracker:
    """One event's value for each member of a crowd, before and after the last step."""

    def __init__(self, event: Result, saved: Snapshot, program: Program) -> None:
        self.name, self.values = event.name, values_of(event)
        self.before = self.now = self._indexes(saved.last_values(program, event))

    def record(self, rows: NDArray[np.intp] | slice, results: NDArray[np.generic]) -> None:
        self.before, self.now = self.now, self.now.copy()
        self.now[rows] = results

    def changed(self, value: object, *, entering: bool) -> NDArray[np.bool_]:
        index = _index(self.name, self.values, value)
        had, has = self.before == index, self.now == index
        mask: NDArray[np.bool_] = has & ~had & (self.before != _UNKNOWN) if entering else had & ~has
        return mask

    def rearrange(self, kept: NDArray[np.intp] | slice, added: int = 0) -> None:
        new = np.full(added, _NOT_STEPPED, np.int32)
        self.before, self.now = (np.concatenate([at[kept], new]) for at in (self.before, self.now))

    def reset(self, rows: NDArray[np.intp] | slice) -> None:
        self.before[rows] = self.now[rows] = _NOT_STEPPED

    def follow(self, event: Result) -> None:
        """Carry on with the event of the same name in another brain."""
        old, self.values = self._saved_values, values_of(event)
        moved = self._indexes(old)
        self.before, self.now = moved[self.before], moved[self.now]

    def saved(self) -> list[EventValue]:
        values: list[EventValue] = np.array(self._saved_values, object)[self.now].tolist()
        return values

    @property
    def _saved_values(self) -> list[EventValue]:
        return [*self.values, False, None]  # so that the two negative indexes find theirs

    def _indexes(self, values: list[EventValue]) -> Indexes:
        index: Mapping[EventValue, int] = {
            False: _UNKNOWN,
            **{value: k for k, value in enumerate(self.values)},
        }
        return np.array([index.get(value, _NOT_STEPPED) for value in values], np.int32)
