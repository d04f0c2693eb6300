"""The updates for one open page. It gets the latest of each thing, never a backlog."""

from __future__ import annotations

import time
from typing import Any

from gumption.runtime.explain import Explanation
from gumption.runtime.explain.explainer import explainer_of
from gumption.studio import messages
from gumption.studio.editing.version import Version
from gumption.studio.live.replay import NoStep
from gumption.studio.live.timeline import Sandbox, Step
from gumption.studio.live.tracks import Track, differences, track_values, tracks_of
from gumption.studio.session import Session
from gumption.studio.status import describe_status
from gumption.studio.views.brain import describe_brain
from gumption.studio.views.curves import Curves
from gumption.studio.views.decision import describe_decision
from gumption.studio.views.findings import Checker, describe_test
from gumption.studio.views.json_data import finite_list
from gumption.studio.views.surface import axes_for, describe_surface

_SETTLING = 0.2  # seconds without an edit, before the work that a drag would only repeat
_LIVE_SURFACE = 1.0  # seconds between surfaces while a game runs


class Feed:
    def __init__(self, session: Session, checker: Checker) -> None:
        self._session = session
        self._checker = checker
        self._sent: dict[str, Any] = {}
        self._curves = Curves(session.document.current.brain.model)
        self._tracks: list[Track] = []
        self._compared: Version | None = None  # with the game's steps, once its edits settled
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

    def update(self) -> messages.Update:
        """The parts that have changed since the last call."""
        update = messages.Update()
        session, view, now = self._session, self._session.view, time.monotonic()
        if isinstance(view, Sandbox):  # so that it plays only while a page can show it
            view.tick(session.document.current.brain)
        step = view.step
        version = session.version_for(step)
        if self._is_new("brain", (version, session.document.revision)):
            self._edited_at = None
            self._curves = Curves(version.brain.model)
            why = self._explain(version, step)
            self._tracks = tracks_of(explainer_of(why))
            update["brain"] = describe_brain(session.document, version, why, self._curves)
            update["findings"] = self._sent["findings"] = None  # their lines may have moved
            update["tests"] = self._sent["tests"] = None
        decision = (version, step, view.moved)
        if self._is_new("decision", (decision, session.shows_game(step))):
            why = self._explain(version, step)
            update["decision"] = describe_decision(session, step, version, why, self._curves)
        if self._is_new("status", status := describe_status(session)):
            update["status"] = status
        if self._edited_at is None:
            self._edited_at = time.monotonic()
        if timeline := self._timeline():
            update["timeline"] = timeline
        if not self._is_settled:
            return update
        is_due = not self.is_live or now - self._surface_at > _LIVE_SURFACE
        if is_due and self._is_new("surface", (decision, session.axes)):
            self._surface_at = now
            moment, surface = view.moment(step), None
            if not self._is_blank(step) and (axes := axes_for(version.brain, moment, session.axes)):
                surface = describe_surface(version.brain, moment, axes)
            update["surface"] = surface
        if version is session.document.current:
            findings = self._checker.findings(version)
            if self._is_new("findings", findings):
                update["findings"] = findings
            tests = self._checker.tests(version) if version.brain.model.tests else None
            if self._is_new("tests", tests) and tests is not None:
                session.tested = version, tests
                update["tests"] = list(map(describe_test, tests))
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

    def _timeline(self) -> messages.Timeline | None:
        view = self._session.view
        if self._is_settled and not isinstance(view, Sandbox):
            self._compared = self._session.document.current
        timeline, tracks = view.timeline, self._tracks
        is_whole = self._is_new("timeline", (timeline, timeline.stride, tracks, self._compared))
        steps = timeline.steps(0 if is_whole else self._tracked)
        if not (steps or is_whole):
            return None
        self._tracked = steps[-1].number + timeline.stride if steps else 0
        named = [messages.Track(name=t.name, kind=t.kind, options=t.options) for t in tracks]
        return messages.Timeline(
            tracks=named if is_whole else None,
            length=timeline.length,
            stride=timeline.stride,
            end=self._tracked,
            count=len(steps),
            values=list(map(finite_list, track_values(steps, tracks))),
            differences=differences(steps, self._compared, tracks) if self._compared else [],
            marks=[(step.number, step.mark) for step in steps if step.mark],
        )
