"""Where steps come from, and the playhead that picks the one to show."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple, Protocol

from gumption.runtime.brain import Brain
from gumption.runtime.explain import Explanation
from gumption.studio.live.replay import Inputs, Moment

_LONGEST_CATCH_UP = 0.25  # seconds that the sandbox's clock makes up for after a delay


class Step(NamedTuple):
    number: int  # from 0, since the timeline began
    seconds: float
    explanation: Explanation  # which holds the brain that took the step
    inherited: Collection[str] = ()  # see `Moment.of`
    seam: str | None = None  # why it does not simply follow the step before


class StepSource(Protocol):
    """Numbered steps of one character. The playhead and the page need nothing more of them."""

    length: int  # the most steps that `steps` gives
    grew_at: float | None  # by `time.monotonic`

    @property
    def stride(self) -> int:
        """Of a long source, `steps` gives only one in so many."""

    @property
    def latest(self) -> Step | None: ...

    def step(self, number: int) -> Step:
        """That step, or the nearest that is held."""

    def steps(self, start: int = 0) -> list[Step]:
        """The steps from number `start` on that are held."""

    def frozen(self) -> StepSource:
        """A source that keeps the steps that this one has now."""


class Timeline:
    """The latest steps, in memory. One thread records while another reads, and neither waits."""

    stride = 1

    def __init__(self, length: int, steps: Iterable[Step] = ()) -> None:
        self.length = length
        self.grew_at: float | None = None
        self.seam: str | None = None  # for the next step
        self._steps: deque[Step] = deque(steps, length)  # each of its operations is atomic

    @property
    def latest(self) -> Step | None:
        return self._steps[-1] if self._steps else None

    def record(self, explanation: Explanation, inherited: Collection[str] = ()) -> None:
        number, seconds, seam, self.seam = 0, explanation.dt, self.seam, None
        if last := self.latest:
            number, seconds = last.number + 1, last.seconds + seconds
            if last.explanation.model is not explanation.model:
                seam = seam or "new brain"
        self._steps.append(Step(number, seconds, explanation, inherited, last and seam))
        self.grew_at = time.monotonic()

    def step(self, number: int) -> Step:
        steps = self.steps()
        return steps[min(max(0, number - steps[0].number), len(steps) - 1)]

    def steps(self, start: int = 0) -> list[Step]:
        steps = list(self._steps)
        return steps[max(0, start - steps[0].number) :] if steps else steps

    def frozen(self) -> Timeline:
        return Timeline(self.length, self.steps())

    def ending_with(self, last: Step) -> Timeline:
        """A copy in which `last` takes the place of the step with its number, and of all after."""
        return Timeline(self.length, [*(s for s in self.steps() if s.number < last.number), last])


class Playhead:
    """A place among a source's steps, and the inputs that the user has moved there.

    With no `cursor` it follows the latest step. With one its `timeline` is frozen, so that a game
    that runs on cannot push the interesting moment off the end.
    """

    def __init__(self, source: StepSource) -> None:
        self.source = self.timeline = source
        self.cursor: int | None = None
        self.moved: Inputs = {}

    @property
    def step(self) -> Step | None:
        return self.timeline.latest if self.cursor is None else self.timeline.step(self.cursor)

    def moment(self, step: Step | None) -> Moment:
        moment = Moment.of(step.explanation, step.inherited) if step else Moment.first()
        return moment.with_inputs(self.moved)

    def move(self, inputs: Inputs) -> None:
        if self.cursor is None and (step := self.step):
            self.scrub(step.number)
        self.moved = {**self.moved, **inputs}

    def scrub(self, number: int | None) -> None:
        """Stop at a step as it was taken, or with None go back to the latest."""
        self.moved = {}
        if number is None or self.timeline.latest is None:
            self.timeline, self.cursor = self.source, None
            return
        if self.cursor is None:
            self.timeline = self.source.frozen()
        self.cursor = self.timeline.step(number).number

    def step_by(self, brain: Brain, count: int) -> None:
        """Moved inputs come along to later steps."""
        moved, step = self.moved, self.step
        if step and count > 0 and step is self.timeline.latest:
            self.timeline = self.source.frozen()  # with the steps taken since the pause
        if step:
            self.scrub(max(0, step.number + count))
        if count > 0:
            self.moved = moved


class Sandbox(Playhead):
    """The studio's own character. It has the one clock, however many pages are open."""

    source: Timeline

    def __init__(self, history: int) -> None:
        super().__init__(Timeline(history))
        self.dt = 1 / 60
        self._played_to: float | None = None  # by `time.monotonic`

    @property
    def is_playing(self) -> bool:
        return self._played_to is not None

    def play(self, is_playing: bool) -> None:
        self._played_to = time.monotonic() if is_playing else None

    def tick(self, brain: Brain) -> None:
        """Take the steps that are due, if it is playing."""
        if self._played_to is not None:
            now = time.monotonic()
            count, spare = divmod(min(now - self._played_to, self.dt + _LONGEST_CATCH_UP), self.dt)
            if count:
                self.advance(brain, self.dt, int(count))
                self._played_to = now - spare

    def moment(self, step: Step | None) -> Moment:
        return replace(super().moment(step), invents_inputs=True)

    def move(self, inputs: Inputs) -> None:
        self.moved = {**self.moved, **inputs}

    def scrub(self, number: int | None) -> None:
        self.play(self.is_playing and number is None)
        super().scrub(number)

    def step_by(self, brain: Brain, count: int) -> None:
        self.play(False)
        if count > 0 and (self.moved or self.step is self.timeline.latest):
            self.advance(brain, self.dt, count)
        else:
            super().step_by(brain, count)

    def advance(self, brain: Brain, dt: float, count: int) -> None:
        """Go on from the decision on show. Any steps that came after it are forgotten."""
        step = self.step
        moment = self.moment(step)
        if self.cursor is not None or self.moved or step is None:
            taken_again = moment.explain(brain)
            last = step._replace(explanation=taken_again) if step else Step(0, 0.0, taken_again)
            self.source = self.source.ending_with(last)
        for _ in range(count):
            moment = moment.following(brain, dt)
            self.source.record(moment.explain(brain))
        super().scrub(None)

    def reset(self) -> None:
        """Forget everything, but leave the inputs where they are."""
        inputs = self.moment(self.step).inputs
        self.source = Timeline(self.source.length)
        self.play(False)
        self.scrub(None)
        self.moved = inputs
