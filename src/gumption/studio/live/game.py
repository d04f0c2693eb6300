"""The characters of a running game: watching one of them, and giving them new brains.

Agents and crowds belong to the game's thread. From any other, this only reads them and sets
their watcher, which is a single assignment. All the rest happens in that watcher, after a step.
"""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

from gumption.runtime.agent import Agent
from gumption.runtime.brain import Brain
from gumption.runtime.crowd import Crowd
from gumption.runtime.explain import Explanation
from gumption.studio.live.timeline import Timeline
from gumption.support.errors import BrainError, suggest

Character = Agent | Crowd
Characters = Character | Mapping[Any, Character] | Sequence[Character]


class Watch(NamedTuple):
    name: str
    character: Character
    id: int | None  # in a crowd
    timeline: Timeline


class Game:
    def __init__(self, characters: Characters, history: int) -> None:
        self._given = characters
        self._history = history
        self._pushes: dict[Character, Brain] = {}
        self._choosing = Lock()
        self._is_attached = True
        found = self.characters()
        if not found:
            raise TypeError("attach takes an agent, a crowd, or a dict or list with some in it")
        self.watched = self._new_watch(*next(iter(found.items())), None)
        self._listen(self.watched.character)

    def characters(self) -> dict[str, Character]:
        """By name. The game may add to its dict or list, and take from it, as it runs."""
        given = self._given
        if isinstance(given, Agent | Crowd):
            return {"agent" if isinstance(given, Agent) else "crowd": given}
        if not isinstance(given, Mapping):
            given = dict(enumerate(given if isinstance(given, Sequence) else ()))
        return {str(name): c for name, c in dict(given).items() if isinstance(c, Agent | Crowd)}

    def watch(self, name: object = None, id: int | None = None) -> None:
        with self._choosing:
            old, found = self.watched, self.characters()
            name = old.name if name is None else str(name)
            if name not in found:
                raise BrainError(f"no character is called '{name}'", fix=suggest(name, found))
            if (found[name], id) != (old.character, old.id):
                self.watched = self._new_watch(name, found[name], id)
                self._listen(old.character)
                self._listen(found[name])

    def poll(self) -> None:
        """Follow a name to its new agent, and a crowd's members as they come and go."""
        found = self.characters()
        if found.get(self.watched.name, self.watched.character) is not self.watched.character:
            self.watch()
        present = set(found.values()) if self._pushes else ()
        with self._choosing:
            for character in {self.watched.character, *list(self._pushes)}:
                if character not in present:
                    self._pushes.pop(character, None)
                self._listen(character)

    @property
    def is_watched_present(self) -> bool:
        name, character, id, _ = self.watched
        return name in self.characters() and _has(character, id)

    def push(self, character: Character, brain: Brain) -> None:
        """Have the character take `brain` at the end of its next step."""
        with self._choosing:
            self._pushes[character] = brain
            self._listen(character)

    def awaits_push(self, character: Character) -> bool:
        return character in self._pushes

    def detach(self) -> None:
        with self._choosing:
            self._is_attached = False
            for character in {self.watched.character, *list(self._pushes)}:
                character.watch(None)

    def _new_watch(self, name: str, character: Character, id: int | None) -> Watch:
        if isinstance(character, Agent):
            id = None
        elif id is None:
            id = int(character.ids[0]) if len(character) else 0
        elif not _has(character, id):
            raise BrainError(f"there is no agent with the id {id}")
        return Watch(name, character, id, Timeline(self._history))

    def _listen(self, character: Character) -> None:
        """Give it the watcher that it needs now: to record, only to take a push, or none."""
        _, watched, id, timeline = self.watched
        records = character is watched and _has(character, id)
        if not (self._is_attached and (records or character in self._pushes)):
            character.watch(None)
            return
        watcher = partial(self._after_step, character, timeline if records else None)
        if isinstance(character, Agent):
            character.watch(watcher)
            return
        with suppress(BrainError, IndexError):  # the member has just been removed
            character.watch(watcher, id if records and id is not None else int(character.ids[0]))

    def _after_step(
        self, character: Character, timeline: Timeline | None, explanation: Explanation
    ) -> None:
        if timeline:
            timeline.record(explanation)
        if self._pushes and (brain := self._pushes.get(character)):
            try:
                character.reload(brain)
            except BrainError:  # the game plays on with the brain that it has
                logging.getLogger("gumption.studio").exception("An edit could not be pushed")
            if self._pushes.get(character) is brain:
                self._pushes.pop(character, None)
        elif not timeline and self._choosing.acquire(blocking=False):
            try:
                self._listen(character)
            finally:
                self._choosing.release()


def _has(character: Character, id: int | None) -> bool:
    if isinstance(character, Agent) or id is None:
        return True
    ids = character.ids
    row = int(ids.searchsorted(id)) if 0 <= id < 2**63 else len(ids)
    return row < len(ids) and bool(ids[row] == id)
