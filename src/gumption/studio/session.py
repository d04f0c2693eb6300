"""Everything that the page shows and changes. It lives on the server's thread."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from weakref import WeakKeyDictionary

from gumption.analysis.background import TestResult
from gumption.model import Model
from gumption.runtime.brain import Brain, loads, prepare_reload
from gumption.studio.editing.document import Document
from gumption.studio.editing.version import Version, key_of
from gumption.studio.live.game import Character, Game
from gumption.studio.live.hot_swap import Compatibility
from gumption.studio.live.recording import Recording
from gumption.studio.live.timeline import Playhead, Sandbox, Step, Timeline
from gumption.studio.live.trial import Trial
from gumption.studio.views.surface import Axes
from gumption.support.errors import BrainError

_NOBODY = "input nothing"  # the brain on show while a game has no characters
_TRIAL_HISTORY = 36_000  # steps: ten minutes of a test
_EDITS_KEPT = 4  # of the saved brain, any of which a recorded game may be running


class Session:
    """A brain, and the steps that it is shown with. On its own, those of the sandbox."""

    game: Game | None = None

    def __init__(self, document: Document, view: Playhead) -> None:
        self.document = document
        self.trial: Trial | None = None
        self.tested: tuple[Version, list[TestResult]] | None = None  # as the page last saw
        self._view = view
        self.axes: Axes | None = None
        self.commands = 0  # how many have been carried out, so that a page knows what it has seen
        self._choice: tuple[Step | None, bool] = None, False
        self._past: tuple[Model, Version] | None = None

    @staticmethod
    def of_brain(brain: Brain, history: int) -> Session:
        return Session(Document(brain), Sandbox(history))

    @property
    def view(self) -> Playhead:
        return self.trial or self._view

    @property
    def documents(self) -> Iterable[Document]:
        return (self.document,)

    def open_test(self, index: int) -> None:
        """Show the steps of a test that failed, until `trial` is cleared."""
        version, results = self.tested or (None, [])
        if version is not self.document.current or index >= len(results):
            raise BrainError("the tests are still running")
        self.trial = Trial(self.document.current, index, results[index], _TRIAL_HISTORY)

    def poll(self) -> None:
        """Notice what has changed outside the studio."""
        self.document.follow()

    def keep_drafts(self) -> None:
        for document in self.documents:
            document.keep_draft()

    def retake(self, is_retaken: bool) -> None:
        """Show the present step with the open brain, or else with the one that took it."""
        self._choice = self.view.step, is_retaken

    def version_for(self, step: Step | None) -> Version:
        """The open brain, unless the step was taken by one that has since been replaced."""
        current, (chosen, is_retaken) = self.document.current, self._choice
        if step is None or (is_retaken if step is chosen else not self._is_replaced(step)):
            return current
        if current.says(model := step.explanation.model):
            return current
        if self._past is None or self._past[0] is not model:
            self._past = model, Version.read_only(model)
        return self._past[1]

    def shows_game(self, step: Step | None) -> bool:
        """Whether what the game did comes first. A what-if takes a pause, and a move or an edit."""
        view, (chosen, is_retaken) = self.view, self._choice
        is_edited = is_retaken if step is chosen else self.document.is_edited
        is_what_if = bool(view.moved) or (view.cursor is not None and is_edited)
        return not (isinstance(view, Sandbox) or is_what_if)

    def _is_replaced(self, step: Step) -> bool:
        latest = self.view.source.latest
        return latest is not None and latest.explanation.model is not step.explanation.model


class RecordingSession(Session):
    """One agent of a recording. If the game begins its file again, so does the timeline."""

    def __init__(self, brain: Brain, recording: Recording) -> None:
        self.recording = recording
        self._wanted_id = recording.id
        super().__init__(Document(brain), Playhead(recording))
        self._brains = deque([self.document.saved.brain], _EDITS_KEPT)  # the newest first
        recording.read(self._brains)

    def poll(self) -> None:
        super().poll()
        old, is_new = self.recording, self.document.saved.brain is not self._brains[0]
        if is_new:
            self._brains.appendleft(self.document.saved.brain)
        with suppress(OSError):  # the game may have removed the file for a moment
            if (is_new and old.problem) or old.reader.is_replaced():
                self.recording = Recording(old.reader.path, self._wanted_id, old.length)
                self._view = Playhead(self.recording)
                old.close()
            self.recording.follow(self._brains)


class GameSession(Session):
    """The watched character of a game. Characters whose brains share a file share a document."""

    game: Game

    def __init__(self, game: Game) -> None:
        self.game = game
        self._documents: dict[str, Document] = {}
        self._keys: WeakKeyDictionary[Brain, str] = WeakKeyDictionary()
        self._compatibility = Compatibility()
        brain = game.watched.character.brain if game.watched else loads(_NOBODY)
        self._key = self._key_of(brain)
        super().__init__(self._open(brain), Playhead(Timeline(1)))
        self.poll()

    @property
    def documents(self) -> Iterable[Document]:
        return self._documents.values()

    def poll(self) -> None:
        self.game.poll()
        if watched := self.game.watched:
            if self._view.source is not watched.timeline:
                self._view, self.trial = Playhead(watched.timeline), None
            if self._key_of(brain := watched.character.brain) != self._key:
                self.document = self._open(brain)
        super().poll()

    def players(self) -> list[Character]:
        """The characters that run the document's brain, in this edit or another."""
        characters = dict.fromkeys(self.game.characters().values())
        return [c for c in characters if self._key_of(c.brain) == self._key]

    def push(self) -> None:
        brain, players = self.document.current.brain, self.players()
        if not players:
            raise BrainError("no character in the game runs this brain")
        for character in players:
            self._compatibility.check(brain, character)
        self._keys[brain] = self._key
        for character in players:
            prepare_reload(brain, character)
        self.retake(self.version_for(self.view.step).brain is brain)
        self.game.push(players, brain)

    def _is_replaced(self, step: Step) -> bool:
        if self.trial or not self.game.watched:
            return False
        running = self.game.watched.character.brain
        is_just_pushed = self.view.cursor is None and running is self.document.current.brain
        return running.model is not step.explanation.model and not is_just_pushed

    def _open(self, brain: Brain) -> Document:
        """A game may make brains without end, so only documents that hold something are kept."""
        old = self._documents.get(self._key)
        if old and not (old.origin.path or old.is_edited or old.past or old.future):
            del self._documents[self._key]
        self._key = self._key_of(brain)
        if self._key not in self._documents:
            self._documents[self._key] = Document(brain)
        return self._documents[self._key]

    def _key_of(self, brain: Brain) -> str:
        if brain not in self._keys:
            self._keys[brain] = key_of(brain)
        return self._keys[brain]
