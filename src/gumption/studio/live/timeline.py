"""Where steps come from, and the playhead that picks the one to show."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Protocol

from gumption.lower.program import ActionMemory, Program
from gumption.runtime.brain import Brain
from gumption.runtime.explain import Explanation
from gumption.runtime.explain.explainer import (
    Explainer,
    Tables,
    explainer_of,
    program_of,
    row_of,
    tables_of,
)
from gumption.runtime.layout import Layout
from gumption.runtime.teams import settle_alone
from gumption.studio.live.replay import Inputs, Moment
from gumption.support.errors import BrainError

_LONGEST_CATCH_UP = 0.25  # seconds that the sandbox's clock makes up for after a delay
_MOST_BYTES = 2**28


Answers = Mapping[str, bool]
"""Whether each of some running actions succeeded."""


class Step(NamedTuple):
    number: int  # since the timeline began
    seconds: float
    explanation: Explanation  # which holds the brain that took the step
    inherited: Collection[str] = ()  # see `Moment.of`
    mark: str | None = None  # why it does not simply follow the step before
    recorded: list[float] | None = None  # its results, if its brain may not be the game's

    def results(self) -> list[float]:
        """The outputs and then the next memory."""
        if self.recorded is not None:
            return self.recorded
        why = self.explanation
        return explainer_of(why).results(row_of(why), tables_of(why))

    def row_after(self) -> list[float]:
        """The row of the next step, if it had the same inputs."""
        row, program = row_of(self.explanation), program_of(self.explanation)
        return row[: len(row) - len(program.memory)] + self.results()[len(program.results) :]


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
    first_number = 0

    def __init__(self, length: int, steps: Iterable[Step] = ()) -> None:
        self.length = length
        self.grew_at: float | None = None
        self.next_mark: str | None = None
        self._steps: deque[Step] = deque(steps, length)  # each of its operations is atomic
        self._sizes: deque[int] = deque()  # of the arrays that each step brought
        self._bytes = 0

    @property
    def latest(self) -> Step | None:
        return self._steps[-1] if self._steps else None

    def record(self, explanation: Explanation, inherited: Collection[str] = ()) -> None:
        step = Step(self.first_number, explanation.dt, explanation, inherited)
        if last := self.latest:
            is_new = last.explanation.model is not explanation.model
            mark = self.next_mark or ("new brain" if is_new else None)
            step = Step(last.number + 1, last.seconds + step.seconds, explanation, inherited, mark)
        self.next_mark = None
        self._steps.append(step)
        if tables_of(explanation) or explanation.team:
            self._keep_within_bounds(_new_bytes(explanation, last.explanation if last else None))
        self.grew_at = time.monotonic()

    def _keep_within_bounds(self, added: int) -> None:
        """A large shared list that changes in every step would otherwise fill the memory."""
        self._sizes.append(added)
        self._bytes += added
        while len(self._sizes) > len(self._steps):
            self._bytes -= self._sizes.popleft()
        while self._bytes > _MOST_BYTES and len(self._sizes) > 1:
            self._steps.popleft()
            self._bytes -= self._sizes.popleft()

    def step(self, number: int) -> Step:
        while True:  # again, if the game's thread moved the steps along meanwhile
            first = self._steps[0]
            with suppress(IndexError):
                step = self._steps[min(max(0, number - first.number), len(self._steps) - 1)]
                if first is self._steps[0]:
                    return step

    def steps(self, start: int = 0) -> list[Step]:
        steps = list(self._steps)
        return steps[max(0, start - steps[0].number) :] if steps else steps

    def frozen(self) -> Timeline:
        return Timeline(self.length, self.steps())

    def ending_with(self, last: Step) -> Timeline:
        """A copy in which `last` takes the place of the step with its number, and of all after."""
        return Timeline(self.length, [*(s for s in self.steps() if s.number < last.number), last])


def _new_bytes(step: Explanation, last: Explanation | None) -> int:
    kept = set(map(id, tables_of(last))) if last else set()
    held = [array for each in step.team.holders.values() for array in each] if step.team else []
    return sum(a.nbytes for a in (*tables_of(step), *held) if a is not None and id(a) not in kept)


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
        moment = Moment.of([step.explanation], step.inherited) if step else Moment.first()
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

    def advance(self, brain: Brain, dt: float, count: int, answers: Answers | None = None) -> None:
        """Go on from the decision on show. Any steps that came after it are forgotten."""
        step = self.step
        moment = self.moment(step)
        engine = moment.engine_in(brain)
        take_step = partial(step_alone, engine.layout(), engine.explainer)
        row, tables = moment.rows_for(engine.program)[0].tolist(), moment.tables_for(brain.model)
        why, row, tables = take_step(row, tables, step)
        for name, is_success in (answers or {}).items():
            _answer(engine.program, row, name, is_success)
        last = step._replace(explanation=why) if step else Step(0, 0.0, why)
        if self.cursor is not None or self.moved or step is None:
            self.source = self.source.ending_with(last)
        for _ in range(count):
            row[engine.layout().dt] = dt
            why, row, tables = take_step(row, tables, self.source.latest)
            self.source.record(why)
        super().scrub(None)

    def reset(self) -> None:
        """Forget everything, but leave the inputs where they are."""
        inputs = self.moment(self.step).given()
        self.source = Timeline(self.source.length)
        self.play(False)
        self.scrub(None)
        self.moved = inputs


def step_alone(
    layout: Layout, explainer: Explainer, row: list[float], tables: Tables, earlier: Step | None
) -> tuple[Explanation, list[float], Tables]:
    """A step of a team of one, and the row and tables of its next if the inputs stay the same."""
    memory = explainer.results(row, tables)[len(layout.program.results) :]
    memory, next_tables, team = settle_alone(layout, memory, tables)
    if team and earlier and earlier.explanation.team:
        written = {name for name, id in earlier.explanation.team.writers.items() if id is not None}
        team.writers.update(dict.fromkeys(written & team.writers.keys(), team.id))
    why = Explanation(explainer, row, tables, team)
    return why, row[: len(row) - len(memory)] + memory, next_tables


def _answer(program: Program, row: list[float], name: str, is_success: bool) -> None:
    action = program.actions.get(name)
    place = program.row.index(action.status.before) if action else None
    if place is None or row[place] != ActionMemory.RUNNING:
        raise BrainError(f"the action '{name}' is not running")
    row[place] = ActionMemory.SUCCEEDED if is_success else ActionMemory.FAILED
