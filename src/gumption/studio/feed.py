"""The updates for one open page. It gets the latest of each thing, never a backlog."""

from __future__ import annotations

import time
from typing import Any

from gumption.formats.brain import keywords
from gumption.runtime.explain import Explanation
from gumption.runtime.explain.explainer import gaps_of, program_of
from gumption.runtime.explain.explanation import for_json
from gumption.runtime.points import flattened
from gumption.studio.editing.version import Version
from gumption.studio.live.batch import track_values, tracks_of
from gumption.studio.live.replay import NoStep
from gumption.studio.live.timeline import Sandbox, Step
from gumption.studio.session import RecordingSession, Session
from gumption.studio.status import describe_status
from gumption.studio.views.brain import describe_brain, describe_node
from gumption.studio.views.curves import Curves
from gumption.studio.views.findings import Checker
from gumption.studio.views.json_data import Data, finite, finite_list
from gumption.studio.views.surface import axes_for, describe_surface

_SETTLING = 0.2  # seconds without an edit, before the work that a drag would only repeat
_LIVE_SURFACE = 1.0  # seconds between surfaces while a game runs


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
        view = self._session.view
        return not isinstance(view, Sandbox) and view.cursor is None

    @property
    def is_playing(self) -> bool:
        return isinstance(view := self._session.view, Sandbox) and view.is_playing

    @property
    def _is_settled(self) -> bool:
        return self._edited_at is not None and time.monotonic() - self._edited_at > _SETTLING

    def update(self) -> Data:
        """The parts that have changed since the last call."""
        update: Data = {}
        session, view, now = self._session, self._session.view, time.monotonic()
        if isinstance(view, Sandbox):  # so that it plays only while a page can show it
            view.tick(session.document.current.brain)
        step = view.step
        version = session.version_for(step)
        is_past = version is not session.document.current
        if self._is_new("sheet", version):
            self._edited_at = None
            self._curves = Curves(version.brain.model)
            update["sheet"] = self._sheet(version, step) | {"isPast": is_past}
            update["findings"] = self._sent["findings"] = None  # their lines may have moved
        decision = (version, step, view.moved)
        if self._is_new("frame", decision):
            update["frame"] = self._frame(version, step)
        if self._is_new("status", status := describe_status(session)):
            update["status"] = status
        if tracked := self._tracks(version):
            update["tracks"] = tracked
        if self._edited_at is None:
            self._edited_at = time.monotonic()
        if not self._is_settled:
            return update
        is_due = not self.is_live or now - self._surface_at > _LIVE_SURFACE
        if is_due and self._is_new("surface", (decision, session.axes)):
            self._surface_at = now
            axes = None if self._is_blank(step) else axes_for(version.brain, session.axes)
            update["surface"] = axes and describe_surface(version.brain, view.moment(step), axes)
        if not is_past and self._is_new("findings", findings := self._checker.findings(version)):
            update["findings"] = findings
        return update

    def _is_new(self, part: str, key: object) -> bool:
        is_new = part not in self._sent or self._sent[part] != key
        self._sent[part] = key
        return is_new

    def _is_blank(self, step: Step | None) -> bool:
        view = self._session.view
        return step is None and not view.moved and not isinstance(view, Sandbox)

    def _explain(self, version: Version, step: Step | None) -> Explanation:
        brain, view = version.brain, self._session.view
        if self._is_blank(step):
            return NoStep(brain)
        if step and not view.moved and step.explanation.model is brain.model:
            return step.explanation
        return view.moment(step).explain(brain, compiled=self._is_settled)

    def _sheet(self, version: Version, step: Step | None) -> Data:
        assert self._curves
        explanation = self._explain(version, step)
        return describe_brain(explanation, version.addresses) | {
            "document": str(id(self._session.document)),
            "text": version.source.text,
            "keywords": keywords.highlighted(),
            "remembers": bool(program_of(explanation).memory),
            "curves": self._curves.terms(explanation, moving=False),
        }

    def _frame(self, version: Version, step: Step | None) -> Data:
        assert self._curves
        view, explanation = self._session.view, self._explain(version, step)
        is_history = view.cursor is not None or not isinstance(view, Sandbox)
        is_retaken = bool(is_history and step and not version.says(step.explanation.model))
        moved = list(view.moved) if is_history else []
        recorded = step.explanation if step and (moved or is_retaken) else None
        own = view.moment(step).kept.params if program_of(explanation).params else {}
        data, model = explanation.to_dict(), explanation.model
        was = recorded and flattened(recorded.model, recorded.to_dict()["outputs"])
        otherwise = {}
        if step and isinstance(self._session, RecordingSession):
            otherwise = for_json(self._session.recording.decided_otherwise(step))
        if otherwise:
            was = (was or flattened(model, data["outputs"])) | otherwise
        return data | {
            "outputs": flattened(model, data["outputs"]),
            "trace": for_json([describe_node(node, model) for node in explanation.trace]),
            "steps": [step for step in data["steps"] if step["kind"] in ("outcome", "states")],
            "gaps": gaps_of(explanation),
            "step": step and step.number,
            "seconds": step and finite(step.seconds),
            "moved": moved,
            "isRetaken": is_retaken,
            "recorded": was,
            "decidedOtherwise": list(otherwise),
            "ownParams": {name: finite(row.item()) for name, row in own.items()},
            "curves": self._curves.terms(explanation, moving=True),
            "outlines": self._curves.outlines(explanation),
        }

    def _tracks(self, version: Version) -> Data | None:
        """The tracks over the timeline: all of it if `isWhole`, or else the steps to add."""
        timeline, tracks = self._session.view.timeline, tracks_of(version.brain)
        is_whole = self._is_new("tracks", (timeline, timeline.stride, tracks))
        steps = timeline.steps(0 if is_whole else self._tracked)
        if not (steps or is_whole):
            return None
        self._tracked = steps[-1].number + timeline.stride if steps else 0
        return {
            "isWhole": is_whole,
            "length": timeline.length,
            "stride": timeline.stride,
            "end": self._tracked,
            "count": len(steps),
            "lanes": [track._asdict() for track in tracks] if is_whole else None,
            "values": list(map(finite_list, track_values((s.explanation for s in steps), tracks))),
            "seams": [(step.number, step.seam) for step in steps if step.seam],
        }
