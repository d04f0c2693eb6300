"""Starting and stopping the studio."""

from __future__ import annotations

import atexit
import sys
from typing import Self

from gumption.runtime.arguments import checked_int
from gumption.runtime.brain import Brain
from gumption.studio.live.game import Characters, Game
from gumption.studio.live.recording import Recording
from gumption.studio.session import GameSession, RecordingSession, Session
from gumption.support.errors import BrainError
from gumption.support.extras import require
from gumption.support.files import StrPath

_HISTORY = 3600  # steps: a minute at 60 a second


class Studio:
    """A running studio, made by `attach`. It serves its page from a thread until it is closed."""

    def __init__(self, session: Session, port: int, open_browser: bool) -> None:
        from gumption.studio.server.runner import Server

        self._session, self._game = session, session.game
        self._is_closed = False
        self._server = Server(session, port)
        atexit.register(self.close)
        print(self.url, flush=True)
        if open_browser:
            self._server.open_browser()

    @property
    def url(self) -> str:
        """The page's address, with the token that every request needs."""
        return self._server.url

    def watch(self, name: object = None, *, id: int | None = None) -> None:
        """Show another character, by its key in what was attached, its id in a crowd, or both."""
        if self._game is None:
            raise BrainError("no game is attached")
        self._game.watch(self._game.name_of(name), None if id is None else checked_int(id, "an id"))

    def close(self) -> None:
        """Stop watching and serving. Pushed edits stay in the game, and unsaved ones are kept."""
        if self._is_closed:
            return
        self._is_closed = True
        atexit.unregister(self.close)
        if self._game:
            self._game.detach()
        self._server.close()
        self._session.keep_drafts()
        for document in self._session.documents:
            if document.edits:
                name = document.origin.path or document.current.brain.name
                fate = "Open it in the studio again to restore them."
                if document.draft.error:
                    fate = f"They could not be kept ({document.draft.error})."
                edits = (str(edit).replace("→", "->") for edit in document.edits)
                print(f"{name} has unsaved edits. {fate}", *edits, sep="\n  ", file=sys.stderr)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Studio at {self.url}>"


def attach(
    characters: Characters, *, port: int = 0, open_browser: bool = True, history: int = _HISTORY
) -> Studio:
    """Open the studio on an agent, a crowd, or a dict or list of them, and return at once.

    It prints the page's address; port 0 is any free one. The timeline holds the watched
    character's last `history` steps. That character's `watch` is replaced meanwhile.
    """
    _check(port)
    if not checked_int(history, "history"):
        raise BrainError("history must be at least one step")
    game = Game(characters, history)
    try:
        return Studio(GameSession(game), port, open_browser)
    except BaseException:
        game.detach()
        raise


def serve(brain: Brain, *, port: int, open_browser: bool) -> None:
    """Open the studio on a brain with no game around it, until interrupted."""
    _check(port)
    with Studio(Session.of_brain(brain, _HISTORY), port, open_browser) as studio:
        studio._server.wait()


def serve_recording(
    brain: Brain, path: StrPath, id: int | None, *, port: int, open_browser: bool
) -> None:
    """Open the studio on one agent of a recording, and follow the file until interrupted."""
    _check(port)
    session = RecordingSession(brain, Recording(path, id, _HISTORY))
    with Studio(session, port, open_browser) as studio:
        studio._server.wait()


def _check(port: int) -> None:
    require("studio", "starlette", "uvicorn")
    checked_int(port, "a port", 2**16)
