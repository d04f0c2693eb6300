"""Everything that the page shows and changes. It lives on the server's thread."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from gumption.runtime.brain import Brain
from gumption.runtime.internal import prepare_reload
from gumption.studio.editing.document import Document
from gumption.studio.editing.version import Origin
from gumption.studio.live import hot_swap
from gumption.studio.live.game import Character, Game
from gumption.studio.live.timeline import Playhead, Sandbox
from gumption.studio.views.surface import Axes


class Session:
    """A brain in the sandbox."""

    game: Game | None = None

    def __init__(self, document: Document, view: Playhead) -> None:
        self.document = document
        self.view = view
        self.axes: Axes | None = None
        self.commands = 0  # how many have been carried out, so that a page knows what it has seen

    @staticmethod
    def of_brain(brain: Brain, history: int) -> Session:
        return Session(Document(brain), Sandbox(history))

    def poll(self) -> None:
        """Notice what has changed outside the studio."""
        self.document.follow()


class GameSession(Session):
    """The watched character of a game. Characters whose brains share a file share a document."""

    game: Game

    def __init__(self, game: Game) -> None:
        self.game = game
        self._keys: WeakKeyDictionary[Brain, object] = WeakKeyDictionary()
        brain = game.watched.character.brain
        super().__init__(Document(brain), Playhead(game.watched.timeline))
        self._key = self._key_of(brain)
        self._who = game.watched.name, game.watched.id
        self._set_aside: dict[object, Document] = {}

    def poll(self) -> None:
        self.game.poll()
        watched = self.game.watched
        if self.view.recording is not watched.timeline:
            self.view.recording = watched.timeline
            # A respawn under the same name must not snatch away a step that is being studied.
            if self.view.cursor is None or self._who != (watched.name, watched.id):
                self.view.scrub(None)
            self._who = watched.name, watched.id
        brain = watched.character.brain
        if (key := self._key_of(brain)) != self._key:
            document = self._set_aside.pop(key, None) or Document(brain)
            if self.document.is_edited or self.document.origin.path:
                self._set_aside[self._key] = self.document
            self.document, self._key = document, key
        super().poll()

    def players(self) -> list[Character]:
        """The characters that run the document's brain, in this edit or another."""
        characters = dict.fromkeys(self.game.characters().values())
        return [c for c in characters if self._key_of(c.brain) == self._key]

    def push(self) -> None:
        brain, players = self.document.current.brain, self.players()
        for character in players:
            hot_swap.check_compatible(brain, character.brain)
        self._keys[brain] = self._key
        for character in players:
            prepare_reload(brain, character)
        for character in players:
            self.game.push(character, brain)

    def _key_of(self, brain: Brain) -> object:
        if brain not in self._keys:
            origin = Origin.of(brain)
            self._keys[brain] = origin if origin.path else object()
        return self._keys[brain]
