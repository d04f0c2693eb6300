"""The latest steps of one character."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from gumption.runtime.explain import Explanation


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
