"""The state of the file, the game and the playhead, for the bars around the page."""

from __future__ import annotations

import time

from gumption.runtime.crowd import Crowd
from gumption.studio import messages
from gumption.studio.editing.document import Document, LoadFailure
from gumption.studio.editing.merge import Edit, Merge, value_text
from gumption.studio.live.timeline import Sandbox
from gumption.studio.session import GameSession, RecordingSession, Session

_MOST_NAMES = 1000
_QUIET = 1.5  # seconds without a step, after which a character is no longer called live


def describe_status(session: Session) -> messages.Status:
    view, document = session.view, session.document
    grew_at, sandbox = view.source.grew_at, None
    if isinstance(view, Sandbox):
        grew_at, sandbox = None, messages.Sandbox(dt=view.dt, is_playing=view.is_playing)
    return messages.Status(
        commands=session.commands,
        file=_file(document),
        also_edited=[_name(d) for d in session.documents if d is not document and d.is_edited],
        game=_game(session) if isinstance(session, GameSession) else None,
        recording=_recording(session) if isinstance(session, RecordingSession) else None,
        sandbox=sandbox,
        trial=session.trial.title if session.trial else None,
        cursor=view.cursor,
        is_stepping=grew_at is not None and time.monotonic() < grew_at + _QUIET,
    )


def _name(document: Document) -> str:
    return document.origin.path.name if document.origin.path else document.current.brain.name


def _file(document: Document) -> messages.File:
    path, preview = document.origin.path, document.merge_preview
    offered = document.edits if document.newer else document.draft.recovered
    return messages.File(
        name=path.name if path else None,
        path=str(path) if path else None,
        is_edited=document.is_edited,
        saves_a_copy=document.saves_a_copy,
        loses_comments=document.loses_comments,
        can_undo=bool(document.past),
        can_redo=bool(document.future),
        has_newer_file=document.newer is not None,
        offered=_edits(offered, _problems(preview, document)) if preview else [],
        misfits=_edits(list(document.misfits), document.misfits),
        draft_error=document.draft.error,
        mistake=_mistake(document.mistake, str(path)) if document.mistake else None,
    )


def _problems(preview: Merge, document: Document) -> dict[Edit, str]:
    problems = {edit: f"will be left out: {why}" for edit, why in preview.misfits.items()}
    unsaved = () if document.newer else [edit.address for edit in document.edits]
    for edit, other in preview.conflicts.items():
        whose = (
            "it would replace your unsaved" if preview.made[edit] in unsaved else "the file says"
        )
        problems[edit] = f"{whose} {value_text(other)}"
    return problems


def _edits(edits: list[Edit], problems: dict[Edit, str]) -> list[messages.Edit]:
    """Those with a problem come first."""
    ordered = sorted(edits, key=lambda edit: edit not in problems)
    return [messages.Edit(text=str(edit), problem=problems.get(edit)) for edit in ordered]


def _mistake(mistake: LoadFailure, path: str) -> messages.Mistake:
    error = mistake.error
    is_here = error.path == path
    elsewhere = f"{error.path}:{error.line}: " if error.path and not is_here else ""
    return messages.Mistake(
        cause=elsewhere + error.cause,
        fix=error.fix,
        line=error.line if is_here else None,
        text=mistake.text if is_here else None,
    )


def _recording(session: RecordingSession) -> messages.Recording:
    recording, path = session.recording, session.recording.reader.path
    return messages.Recording(
        name=path.name, id=recording.id, exists=path.exists(), problem=recording.problem
    )


def _game(session: GameSession) -> messages.Game:
    game, version = session.game, session.document.current
    name, character, id = game.watched[:3] if game.watched else (None, None, None)
    players = session.players()
    lacking = [player for player in players if not version.says(player.brain.model)]
    refusal = game.refusal if lacking else None
    return messages.Game(
        names=list(game.characters())[:_MOST_NAMES],
        name=name,
        id=id,
        size=len(character) if isinstance(character, Crowd) else None,
        is_present=game.is_watched_present,
        players=len(players),
        lacking=len(lacking),
        is_pushing=bool(lacking) and all(game.awaited_brain(p) is version.brain for p in lacking),
        has_this_edit=bool(players) and not lacking,
        refusal=refusal.cause if refusal else None,
    )
