"""The updates for one open page. It gets the latest of each thing, never a backlog."""

from __future__ import annotations

import time
from typing import Any

from gumption.formats.brain import keywords
from gumption.runtime.crowd import Crowd
from gumption.runtime.explain import Explanation
from gumption.runtime.explain.explainer import gaps_of, program_of
from gumption.runtime.explain.explanation import for_json
from gumption.runtime.points import flattened
from gumption.studio.editing.document import Document, LoadFailure
from gumption.studio.live.batch import tracks
from gumption.studio.live.timeline import Step
from gumption.studio.session import GameSession, Session
from gumption.studio.views.brain import describe_brain, describe_node
from gumption.studio.views.curves import Curves
from gumption.studio.views.findings import Checker
from gumption.studio.views.json_data import Data, finite, finite_list
from gumption.studio.views.surface import axes_for, describe_surface

_SETTLING = 0.2  # seconds without an edit, before the work that a drag would only repeat
_LIVE_SURFACE = 1.0  # seconds between surfaces while a game runs
_MOST_NAMES = 1000


class Feed:
    def __init__(self, session: Session, checker: Checker) -> None:
        self._session = session
        self._checker = checker
        self._sent: dict[str, Any] = {}
        self._curves: Curves | None = None
        self._edited_at: float | None = None  # when the last edit had been drawn
        self._surface_at = -_LIVE_SURFACE
        self._tracked = 0  # the number of the first step that the page lacks

    @property
    def is_live(self) -> bool:
        return self._session.game is not None and self._session.view.cursor is None

    @property
    def _is_settled(self) -> bool:
        return self._edited_at is not None and time.monotonic() - self._edited_at > _SETTLING

    def update(self) -> Data:
        """The parts that have changed since the last call."""
        update: Data = {}
        session, now = self._session, time.monotonic()
        version, view = session.document.current, session.view
        step = view.step
        if self._is_new("sheet", version):
            self._edited_at = None
            self._curves = Curves(version.brain.model)
            update["sheet"] = self._sheet(self._explain(step))
            update["findings"] = self._sent["findings"] = None  # their lines may have moved
        decision = (version, step, dict(view.moved))
        if self._is_new("frame", decision):
            update["frame"] = self._frame(step)
        if self._is_new("status", status := _status(session)):
            update["status"] = status
        if tracked := self._tracks():
            update["tracks"] = tracked
        if self._edited_at is None:
            self._edited_at = time.monotonic()
        if not self._is_settled:
            return update
        is_due = not self.is_live or now - self._surface_at > _LIVE_SURFACE
        if is_due and self._is_new("surface", (decision, session.axes)):
            self._surface_at, axes = now, axes_for(version.brain, session.axes)
            update["surface"] = axes and describe_surface(version.brain, view.moment(step), axes)
        findings = self._checker.findings(version)
        if self._is_new("findings", findings):
            update["findings"] = findings
        return update

    def _is_new(self, part: str, key: object) -> bool:
        is_new = part not in self._sent or self._sent[part] != key
        self._sent[part] = key
        return is_new

    def _explain(self, step: Step | None) -> Explanation:
        brain, view = self._session.document.current.brain, self._session.view
        if step and not view.moved and step.explanation.model is brain.model:
            return step.explanation
        return view.moment(step).explain(brain, compiled=self._is_settled)

    def _sheet(self, explanation: Explanation) -> Data:
        assert self._curves
        version = self._session.document.current
        return describe_brain(explanation, version.values) | {
            "text": version.source.text,
            "keywords": keywords.highlighted(),
            "remembers": bool(program_of(explanation).memory),
            "curves": self._curves.terms(explanation, moving=False),
        }

    def _frame(self, step: Step | None) -> Data:
        assert self._curves
        session, explanation = self._session, self._explain(step)
        is_changed = session.view.moved or (
            step and not session.document.current.says(step.explanation.model)
        )
        recorded = step.explanation if step and session.game and is_changed else None
        own = session.view.moment(step).kept.params if program_of(explanation).params else {}
        data, model = explanation.to_dict(), explanation.model
        return data | {
            "trace": for_json([describe_node(node, model) for node in explanation.trace]),
            "steps": [step for step in data["steps"] if step["kind"] in ("outcome", "states")],
            "outputs": flattened(model, data["outputs"]),
            "gaps": gaps_of(explanation),
            "step": step and step.number,
            "seconds": step and finite(step.seconds),
            "recorded": recorded and flattened(recorded.model, recorded.to_dict()["outputs"]),
            "ownParams": {name: finite(row.item()) for name, row in own.items()},
            "curves": self._curves.terms(explanation, moving=True),
            "outlines": self._curves.outlines(explanation),
        }

    def _tracks(self) -> Data | None:
        """Each output over the timeline: all of it if `isWhole`, or else the steps to add."""
        timeline, model = self._session.view.timeline, self._session.document.current.brain.model
        names = [part.name for part in model.outputs]
        is_whole = self._is_new("tracks", (timeline, names))
        steps = timeline.steps(0 if is_whole else self._tracked)
        if not (steps or is_whole):
            return None
        self._tracked = steps[-1].number + 1 if steps else 0
        return {
            "isWhole": is_whole,
            "length": timeline.length,
            "end": self._tracked,
            "count": len(steps),
            "values": list(map(finite_list, tracks((s.explanation for s in steps), names))),
        }


def _status(session: Session) -> Data:
    """The state of the file, the game and the timeline, for the bars around the page."""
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
        "hasNewerFile": document.newer is not None,
        "mistake": document.mistake and _mistake(document.mistake, str(path)),
    }


def _mistake(mistake: LoadFailure, path: str) -> Data:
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
