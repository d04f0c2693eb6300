"""The state of the file, the game and the timeline, for the bars around the page."""

from __future__ import annotations

from gumption.runtime.crowd import Crowd
from gumption.studio.editing.document import Document, Mistake
from gumption.studio.session import GameSession, Session
from gumption.studio.showing.plain import Data

_MOST_NAMES = 1000


def describe_status(session: Session) -> Data:
    return {
        "commands": session.commands,
        "file": _file(session.document),
        "game": _game(session) if isinstance(session, GameSession) else None,
        "cursor": session.view.cursor,
    }


def _file(document: Document) -> Data:
    path = document.origin.path
    return {
        "name": path and path.name,
        "path": path and str(path),
        "isEdited": document.is_edited,
        "savesACopy": document.saves_a_copy,
        "canUndo": bool(document.past),
        "canRedo": bool(document.future),
        "hasRival": document.rival is not None,
        "mistake": document.mistake and _mistake(document.mistake, str(path)),
    }


def _mistake(mistake: Mistake, path: str) -> Data:
    error = mistake.error
    is_here = error.path == path
    elsewhere = f"{error.path}:{error.line}: " if error.path and not is_here else ""
    return {
        "cause": elsewhere + error.cause,
        "fix": error.fix,
        "line": error.line if is_here else None,
        "column": error.column,
        "text": mistake.text if is_here else None,
    }


def _game(session: GameSession) -> Data:
    game, version = session.game, session.document.current
    name, character, id, _ = game.watched
    players = session.players()
    return {
        "names": list(game.characters())[:_MOST_NAMES],
        "name": name,
        "id": id,
        "size": len(character) if isinstance(character, Crowd) else None,
        "isPresent": game.is_watched_present,
        "isPushing": any(map(game.awaits_push, players)),
        "hasThisEdit": all(version.says(player.brain.model) for player in players),
    }
