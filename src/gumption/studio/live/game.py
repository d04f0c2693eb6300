"""The characters of a running game: watching one of them, and giving them new brains.

Agents and crowds belong to the game's thread. From any other, this only reads them and sets their
observers. All the rest happens when those are called.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import count
from threading import RLock
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, ref

from gumption.runtime.agent import Agent
from gumption.runtime.brain import Brain, engine_of
from gumption.runtime.character import state_of
from gumption.runtime.crowd import Crowd
from gumption.runtime.observers import Change, Observer, Step
from gumption.runtime.snapshot import Ids
from gumption.runtime.state import State
from gumption.studio.live.timeline import Timeline
from gumption.support.errors import BrainError, suggest

Character = Agent | Crowd
Characters = Character | Mapping[Any, Character] | Sequence[Character]

_TIMELINES_KEPT = 16
_MARKS = {"restore": "restored", "reset": "reset", "set_memory": "memory set"}


class Watch(NamedTuple):
    name: str
    character: Character
    id: int | None  # in a crowd
    timeline: Timeline


class _Listener(Observer):
    """Adds one agent's steps to its timeline."""

    def __init__(self, state: State, id: int, timeline: Timeline) -> None:
        self._state, self._id, self._timeline = state, id, timeline

    def stepped(self, step: Step) -> None:
        if (explanation := step.explain(self._id)) is not None:
            self._timeline.record(explanation, self._state.inherited_params(self._id))

    def changed(self, change: Change, ids: Ids) -> None:
        if change in _MARKS and self._id in ids:
            self._timeline.next_mark = _MARKS[change]
        elif change == "restore":  # its id may be given again, to another
            self._timeline.next_mark = "new character"


class _Push(Observer):
    rank = 4  # it changes the brain, so all others have seen the step by then

    def __init__(self, take: Callable[[Step], None]) -> None:
        self._take = take

    def stepped(self, step: Step) -> None:
        self._take(step)


class Game:
    def __init__(self, characters: Characters, history: int) -> None:
        self.watched: Watch | None = None  # until the game has a character
        self.refusal: BrainError | None = None  # of the last push, by a step that it would break
        self._given = characters
        self._history = history
        self._timelines: dict[tuple[str, int | None], tuple[ref[Character], Timeline]] = {}
        self._numbers: WeakKeyDictionary[Character, str] = WeakKeyDictionary()
        self._next_number = count()
        self._pushes: dict[Character, Brain] = {}
        self._choosing = RLock()
        self._is_attached = True
        is_empty = isinstance(characters, Mapping | list) and not characters
        if not (is_empty or self.characters()):
            raise TypeError("attach takes an agent, a crowd, or a dict or list of them")
        self.poll()

    def characters(self) -> dict[str, Character]:
        """By name. The game may add to its dict or list, and take from it, as it runs.

        A list's are numbered as they are first seen, and keep their numbers wherever they move.
        """
        given = self._given
        if isinstance(given, Character):
            return {"agent" if isinstance(given, Agent) else "crowd": given}
        if isinstance(given, Mapping):
            return {str(name): c for name, c in dict(given).items() if isinstance(c, Character)}
        items = list(given) if isinstance(given, Sequence) else []
        with self._choosing:
            is_first = not self._numbers
            for item in items:
                if isinstance(item, Character) and item not in self._numbers:
                    self._numbers[item] = str(next(self._next_number))
                elif is_first:
                    next(self._next_number)  # so that the numbers begin as the indexes
            return {self._numbers[c]: c for c in items if isinstance(c, Character)}

    def name_of(self, key: object) -> object:
        """The name of the character that the game's own dict or list has under `key` now."""
        if key is None or not isinstance(self._given, Sequence):
            return key
        items = {str(index): item for index, item in enumerate(list(self._given))}
        for name, character in self.characters().items():
            if character is items.get(str(key)):
                return name
        raise BrainError(f"the list has no character at the index {key}")

    def watch(self, name: object = None, id: int | None = None) -> None:
        with self._choosing:
            found = self.characters()
            name = str(self.watched.name if name is None and self.watched else name)
            if name not in found:
                fix = suggest(name, found) if found else "The game has none now."
                raise BrainError(f"no character is called '{name}'", fix=fix)
            character = found[name]
            if isinstance(character, Agent):
                id = None
            elif id is None:
                earlier = (i for n, i in reversed(self._timelines) if n == name and i is not None)
                first = int(character.ids[0]) if len(character) else 0
                id = next((i for i in earlier if _has(character, i)), first)
            elif not _has(character, id):
                raise BrainError(f"there is no agent with the id {id}")
            self._switch(name, character, id)

    def poll(self) -> None:
        """Follow the watched character to its new name, or else its name to a new character."""
        with self._choosing:
            found, old = self.characters(), self.watched
            if old is None:
                if found:
                    self.watch(next(iter(found)))
            elif found.get(old.name) is not old.character:
                if names := [name for name, c in found.items() if c is old.character]:
                    self._timelines[names[0], old.id] = self._timelines.pop((old.name, old.id))
                    self.watched = old._replace(name=names[0])
                elif old.name in found:
                    self.watch(old.name, old.id if _has(found[old.name], old.id) else None)
            for character in self._pushes.copy().keys() - found.values():
                self._end_push(character)
            for character in list(self._pushes):  # again, in case the game's thread undid it
                push = _Push(partial(self._take_push, character))
                state_of(character).observe((self, _Push), push)

    @property
    def is_watched_present(self) -> bool:
        watched = self.watched
        return watched is not None and _has(self.characters().get(watched.name), watched.id)

    def push(self, characters: Iterable[Character], brain: Brain) -> None:
        """Have each take `brain` at the end of its next step."""
        self.refusal = None
        self._pushes |= dict.fromkeys(characters, brain)
        self.poll()

    def awaited_brain(self, character: Character) -> Brain | None:
        return self._pushes.get(character)

    def detach(self) -> None:
        with self._choosing:
            self._is_attached = False
            if self.watched:
                state_of(self.watched.character).observe((self, _Listener), None)
            for character in list(self._pushes):
                self._end_push(character)

    def _switch(self, name: str, character: Character, id: int | None) -> None:
        old = self.watched
        if old and old[:3] == (name, character, id):
            return
        owner, timeline = self._timelines.pop((name, id), (None, Timeline(self._history)))
        if owner:
            timeline.next_mark = "watched again" if owner() is character else "new character"
        self._timelines[name, id] = ref(character), timeline
        if len(self._timelines) > _TIMELINES_KEPT:
            del self._timelines[next(iter(self._timelines))]
        self.watched = Watch(name, character, id, timeline)
        if old:
            state_of(old.character).observe((self, _Listener), None)
        if self._is_attached:
            state = state_of(character)
            state.observe((self, _Listener), _Listener(state, id or 0, timeline))

    def _take_push(self, character: Character, step: Step) -> None:
        """On the game's thread, which has just stepped the character."""
        if brain := self._pushes.get(character):
            try:
                step.check_against(engine_of(brain))
                character.reload(brain)
            except BrainError as error:  # the game plays on with the brain that it has
                self.refusal = error
        if self._pushes.get(character) is brain:
            self._end_push(character)

    def _end_push(self, character: Character) -> None:
        state_of(character).observe((self, _Push), None)
        self._pushes.pop(character, None)


def _has(character: Character | None, id: int | None) -> bool:
    if not isinstance(character, Crowd) or id is None:
        return character is not None
    ids = character.ids
    row = int(ids.searchsorted(id)) if 0 <= id < 2**63 else len(ids)
    return row < len(ids) and bool(ids[row] == id)
