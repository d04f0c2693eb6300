"""Which decision is on show: one of the sandbox's, or one of a character in a game."""

from __future__ import annotations

from collections.abc import Mapping

from gumption.runtime.brain import Brain
from gumption.studio.running.replay import Moment
from gumption.studio.running.timeline import Step, Timeline


class Viewpoint:
    """A place on a timeline, and the inputs that the user has moved there.

    With no `cursor` it follows the latest step. With one it reads a copy of the timeline, so that
    a game that runs on cannot push the interesting moment off the end.
    """

    def __init__(self, timeline: Timeline) -> None:
        self.recording = self.timeline = timeline
        self.cursor: int | None = None
        self.moved: dict[str, float] = {}

    @property
    def step(self) -> Step | None:
        return self.timeline.latest if self.cursor is None else self.timeline.step(self.cursor)

    def moment(self, step: Step | None) -> Moment:
        return (Moment.of(step.explanation) if step else Moment.first()).with_inputs(self.moved)

    def move(self, inputs: Mapping[str, float]) -> None:
        if self.cursor is None and (step := self.step):
            self.scrub(step.number)
        self.moved |= inputs

    def scrub(self, number: int | None) -> None:
        """Stop at a step, or with None go back to the latest."""
        self.moved = {}
        if number is None or self.timeline.latest is None:
            self.timeline, self.cursor = self.recording, None
            return
        if self.cursor is None:
            self.timeline = self.recording.copy()
        self.cursor = self.timeline.step(number).number


class Sandbox(Viewpoint):
    """The studio's own character, which steps only when it is told to."""

    def __init__(self, history: int) -> None:
        super().__init__(Timeline(history))

    def move(self, inputs: Mapping[str, float]) -> None:
        self.moved |= inputs

    def advance(self, brain: Brain, dt: float, count: int) -> None:
        """Go on from the decision on show. Any steps that came after it are forgotten."""
        step = self.step
        moment = self.moment(step)
        if self.cursor is not None or self.moved or step is None:
            number, seconds = step[:2] if step else (0, 0.0)
            taken_again = Step(number, seconds, moment.explain(brain))
            self.recording = self.recording.ending_with(taken_again)
        for _ in range(count):
            moment = moment.following(brain, dt)
            self.recording.record(moment.explain(brain))
        self.scrub(None)

    def reset(self) -> None:
        """Forget everything, but leave the inputs where they are."""
        inputs = dict(self.moment(self.step).inputs)
        self.recording = Timeline(self.recording.length)
        self.scrub(None)
        self.moved = inputs
