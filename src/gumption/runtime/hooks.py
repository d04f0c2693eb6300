"""Calling the game when an agent starts or stops doing something."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

from gumption.lower import Program
from gumption.runtime.engine import interpret, meaning
from gumption.support.errors import BrainError, suggest


class Hooks:
    def __init__(self) -> None:
        self.names: frozenset[str] = frozenset()
        self._hooks: dict[tuple[str, str, bool], list[Callable[[], object]]] = defaultdict(list)
        self._last: dict[str, str] = {}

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
        if name not in program.events:
            cause = f"'{name}' is not a choice, a flag, a set of states or a first-match chunk"
            raise BrainError(cause, fix=suggest(name, program.events))
        possible = list(map(str, meaning(program.events[name]) or ()))
        if str(value) not in possible:
            raise BrainError(f"'{name}' is never {value!r}", fix=suggest(str(value), possible))
        if not callable(hook):
            raise TypeError(f"a hook must be callable, not {type(hook).__name__}")
        self._hooks[name, str(value), entering].append(hook)
        self.names |= {name}

    def forget(self) -> None:
        self._last = {}

    def fire(self, program: Program, numbers: Iterable[float]) -> None:
        """`numbers` has a value for each of the program's events."""
        pairs = zip(program.events.values(), numbers, strict=True)
        now = {e.name: str(interpret(e, number)) for e, number in pairs if e.name in self.names}
        before, self._last = self._last, now
        for entering, values, others in ((False, before, now), (True, now, before)):
            for name, value in values.items():
                if others.get(name) != value:
                    for hook in self._hooks.get((name, value, entering), ()):
                        hook()
