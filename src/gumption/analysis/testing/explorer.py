"""The search for a play that meets a goal.

Random play seldom gets far into a brain, so this keeps each state that is unlike any before it, and
plays on from those that it has tried least (Go-Explore; Ecoffet and others, 2021). A state's
likeness is a hash of its choices, flags and places in trees, and of one of its numbers at a time.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from math import ceil, inf
from random import Random
from time import monotonic
from typing import NamedTuple

import numpy as np

from gumption.analysis.search.graph import Floats
from gumption.analysis.testing.controls import Controls, Play
from gumption.analysis.testing.landmarks import Landmarks
from gumption.analysis.testing.shrinking import shrunk
from gumption.analysis.testing.simulator import AGENTS, Simulator
from gumption.lower import Program
from gumption.lower.accumulation import pick
from gumption.lower.program import RANDOM_STATE
from gumption.model import Variable
from gumption.model.testing import STEPS_A_SECOND, steps_in
from gumption.tape import Value

TRIAL_WORK = 1e9  # operations, for a search that nobody waits for

# What Python's own part costs for each agent, as so many operations of the tape.
_STEP_WORK, _ROUND_WORK, _CONTROL_WORK = 300, 3_000, 600
_SHRINKING_WORK = 10**9
_HASHES = 2**22
_MOST_STATES = 20_000
_NUMBERS_KEPT = 2**23  # in all of them
_NEW_IN_A_STEP = 32
_SHORTEST_STRETCH, _LONGEST_STRETCH = 15, 120 * STEPS_A_SECOND
_LONGEST_PLAY = 600 * STEPS_A_SECOND
_USUAL_COUNT = 12  # a number is told apart by its whole part up to here, or its greatest threshold
_HIGHEST_COUNT = 200


class _State(NamedTuple):
    """Where an agent got to, by holding its controls still since the state before."""

    before: _State | None
    controls: Floats
    memory: Floats
    steps: int  # since the start


class Explorer:
    """`hints` are flags whose changes count as progress, such as the clauses of the goals."""

    def __init__(
        self, program: Program, goals: Sequence[Value], hints: Sequence[Value] = (), seed: int = 0
    ) -> None:
        landmarks = Landmarks(program.model)
        self.controls = Controls(program.model, landmarks)
        self.steps_tried = 0
        self._random = np.random.default_rng(seed)
        self._durations = [steps_in(seconds) for seconds in sorted(landmarks.durations)]
        focus, levels = program.builder.input("focus"), _levels(program, landmarks)
        likeness = _likeness(program, hints, levels, focus)
        self._simulator = Simulator(program, self.controls, goals, [likeness], focus)
        self._numbers = len(levels)
        self._is_seen = np.zeros(_HASHES, bool)
        self._states = [_State(None, self.controls.start, self._simulator.fresh, 0)]
        size = len(self.controls.start) + len(program.memory) + 1
        self._tries = np.zeros(max(min(_MOST_STATES, _NUMBERS_KEPT // size), 2))
        self._open = set(range(len(goals)))
        self._work_done, self._most_work, self._deadline = 0, inf, inf
        # The kinds of stretch take turns by the work that each has had.
        kinds = {"moment": True, "own wait": bool(self._durations), "any": bool(program.memory)}
        self._spent = {kind: 0 for kind, is_useful in kinds.items() if is_useful}

    def search(
        self, accept: Callable[[int, Play], bool], *, work: float = inf, seconds: float = inf
    ) -> None:
        """Offer short plays that meet each goal, until `accept` has taken one for all of them.

        `work` is counted in operations, so that a search is the same on any machine.
        """
        self._most_work, self._deadline = work, monotonic() + seconds
        while self._open and self._may_go_on():
            kind, before = min(self._spent, key=self._spent.__getitem__), self._work_done
            found = list(self._round(self._stretch(kind)))
            self._spent[kind] += self._work_done - before
            for goal, state in found:
                if accept(goal, shrunk(self._simulator, self._play_to(state), goal)):
                    self._open.remove(goal)
                else:
                    self._work_done += _SHRINKING_WORK

    def _may_go_on(self) -> bool:
        return self._work_done < self._most_work and monotonic() < self._deadline

    def _round(self, stretch: int) -> Iterator[tuple[int, _State]]:
        """Each agent takes up a state, changes some controls, and holds them for a while."""
        simulator, random, states = self._simulator, self._random, self._states
        weights = 1 / (1 + self._tries[: len(states)]) ** 2
        chosen = random.choice(len(states), AGENTS, p=weights / weights.sum())
        kinds, where, counts = np.unique(chosen, return_inverse=True, return_counts=True)
        self._tries[kinds] += counts / 16
        columns = np.array([states[k].controls for k in kinds]).T[:, where]
        simulator.memory[:] = np.array([states[k].memory for k in kinds]).T[:, where]
        self.controls.vary(columns, random)
        simulator.give(columns)
        simulator.dial[...] = random.integers(-1, self._numbers)
        is_playing, wanted = np.ones(AGENTS, bool), set(self._open)

        def state_of(agent: int, held: int) -> _State:
            before, memory = states[chosen[agent]], simulator.memory[:, agent].copy()
            return _State(before, columns[:, agent].copy(), memory, before.steps + held)

        self._work_done += AGENTS * (_ROUND_WORK + _CONTROL_WORK * len(self.controls))
        for held in range(1, stretch + 1):
            simulator.step()
            self.steps_tried += AGENTS
            self._work_done += AGENTS * (simulator.operations + _STEP_WORK)
            is_playing &= ~simulator.broken
            if simulator.met.any():
                for goal in sorted(wanted):
                    if len(agents := np.flatnonzero(simulator.met[goal] & is_playing)):
                        wanted.remove(goal)
                        soonest = min(agents.tolist(), key=lambda k: states[chosen[k]].steps)
                        yield goal, state_of(soonest, held)
            hashes = simulator.watched[0].astype(np.intp)
            if not (is_seen := self._is_seen.take(hashes)).all():
                for agent in np.flatnonzero(is_playing & ~is_seen)[:_NEW_IN_A_STEP].tolist():
                    if not self._is_seen[hashes[agent]]:
                        self._is_seen[hashes[agent]] = True
                        self._keep(state_of(agent, held))
            if not (wanted and self._may_go_on()):
                return
        if held >= STEPS_A_SECOND:  # what creeps up, or waits on the dice, shows nothing new
            for agent in np.flatnonzero(is_playing)[:2].tolist():
                self._keep(state_of(agent, held))

    def _keep(self, state: _State) -> None:
        if state.steps < _LONGEST_PLAY and len(self._states) < len(self._tries):
            self._states.append(state)

    def _stretch(self, kind: str) -> int:
        """Steps for which to hold the controls."""
        random, durations = self._random, self._durations
        if kind == "moment":
            return int(random.integers(1, 4)) if len(self._simulator.fresh) else 1
        if kind == "own wait":
            weights = 1 / np.array(durations)  # so that each gets the same share of the time
            return int(random.choice(durations, p=weights / weights.sum())) + 2
        # Each doubling is half as likely, for the same reason.
        return ceil(_SHORTEST_STRETCH / random.uniform(_SHORTEST_STRETCH / _LONGEST_STRETCH, 1))

    def _play_to(self, state: _State) -> Play:
        changes, at = [], state
        while at.before is not None:
            changes.append(self.controls.changes(at.before.steps, at.before.controls, at.controls))
            at = at.before
        return Play(tuple(change for some in reversed(changes) for change in some), state.steps)


def _levels(program: Program, landmarks: Landmarks) -> list[Value]:
    """Each number in memory, in quarters up to 1 and then in whole units."""
    tape, levels = program.builder, []
    for memory in program.memory:
        name = memory.name
        is_place = name in program.model.point_of or name.endswith((".x)", ".y)", ".z)"))
        is_later_item = memory.place is not None and memory.place[1] > 0
        if not (memory.options or is_place or is_later_item or name in RANDOM_STATE):
            is_hidden = name.startswith("(")
            marks = landmarks.durations if is_hidden else landmarks.thresholds.get(name, ())
            most = min(max([_USUAL_COUNT, *map(abs, marks)]) + 1, _HIGHEST_COUNT)
            quarters = tape.floor(4 * tape.clamp(memory.after, -1, 1))
            levels.append(quarters + tape.floor(tape.clamp(memory.after, -most, most)))
    return levels


def _likeness(program: Program, hints: Sequence[Value], levels: list[Value], focus: Value) -> Value:
    """A whole number below `_HASHES`. `focus` is the index of the level that counts, or −1."""
    tape, named = program.builder, program.model.named
    features = [tape.number(hint) for hint in hints]
    features += (result.value for result in program.results if result.kind != "number")
    for memory in (memory for memory in program.memory if memory.place is None):
        part = named.get(memory.name)
        if memory.options:
            features.append(memory.after)
        elif isinstance(part, Variable) and (part.timer or part.kind == "flag"):
            features.append(tape.number(memory.after > 0))
    features += (listed.count.after for listed in program.lists.values() if listed.count)
    if levels:
        features += [focus, tape.select(focus < 0, 0, pick(focus, levels))]
    factors = Random(0)
    total = tape.sum(feature * factors.randrange(_HASHES) for feature in features)
    return tape.clamp(total - tape.floor(total / _HASHES) * _HASHES, 0, _HASHES - 1)
