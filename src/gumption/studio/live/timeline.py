"""The latest steps of one character, and the playhead that picks the one to show."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gumption.runtime.brain import Brain
from gumption.runtime.explain import Explanation
from gumption.studio.live.replay import Moment


class Step(NamedTuple):
    number: int  # from 0, since the timeline began
    seconds: float
    explanation: Explanation


class Timeline:
    """One thread records while another reads. Each deque operation is atomic, so neither waits."""

    def __init__(self, length: int, steps: Iterable[Step] = ()) -> None:
        self.length = length
        self._steps: deque[Step] = deque(steps, length)

    @property
    def latest(self) -> Step | None:
        return self._steps[-1] if self._steps else None

    def record(self, explanation: Explanation) -> None:
        number, seconds, _ = self._steps[-1] if self._steps else (-1, 0.0, None)
        self._steps.append(Step(number + 1, seconds + explanation.dt, explanation))

    def steps(self, start: int = 0) -> list[Step]:
        """The steps from number `start` on that are still held."""
        steps = list(self._steps)
        return steps[max(0, start - steps[0].number) :] if steps else steps

    def step(self, number: int) -> Step:
        """That step, or the nearest that is held."""
        steps = self.steps()
        return steps[min(max(0, number - steps[0].number), len(steps) - 1)]

    def copy(self) -> Timeline:
        return Timeline(self.length, self.steps())

    def ending_with(self, last: Step) -> Timeline:
        """A copy in which `last` takes the place of the step with its number, and of all after."""
        return Timeline(self.length, [*(s for s in self.steps() if s.number < last.number), last])


class Playhead:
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


class Sandbox(Playhead):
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
