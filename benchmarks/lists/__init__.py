"""Agents who remember their enemies and pick one, beside NumPy, C and plain Python."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import gumption
from benchmarks.harness import best_times, duration, ratio, report, require
from benchmarks.lists import peers
from benchmarks.lists.scene import DT, Frame, as_dicts, brain_text, frames

AGENTS = 10_000
_ROUNDS = 8


def _play(step: Callable[[Frame], object], scene: list[Frame]) -> list[float]:
    moments = [time.perf_counter()]
    for frame in scene:
        step(frame)
        moments.append(time.perf_counter())
    return np.diff(moments).tolist()


def _crowd(agents: int, capacity: int) -> Callable[[Frame], tuple[np.ndarray, np.ndarray]]:
    crowd = gumption.loads(brain_text(capacity)).crowd(agents)

    def step(frame: Frame) -> tuple[np.ndarray, np.ndarray]:
        results = crowd.step(frame, DT, threads=1)
        return results["aim"], results["outnumbered"]

    return step


def _times(steps: list[Callable], scene: list[Frame]) -> list[float]:
    """Each one's mean over the scene of its best time for each step, once they have all agreed."""
    for frame in scene * 2:
        first, *others = (step(frame) for step in steps)
        require(all(np.array_equal(first, other) for other in others), "the targets")
    require(np.max(first[0]) >= 0, "somebody has a target")
    rounds = [[_play(step, scene) for step in steps] for _ in range(_ROUNDS)]
    return np.min(rounds, axis=0).mean(axis=1).tolist()


def _crowd_rows() -> Iterator[list[str]]:
    for agents, seen, order in [
        (AGENTS, 0.5, "by id"),
        (AGENTS, 0.5, "at random"),
        (AGENTS, 0.9, "by id"),
        (AGENTS, 0.1, "by id"),
        (100, 0.5, "by id"),
    ]:
        scene = frames(agents, 8, seen, is_shuffled=order != "by id")
        ours, *theirs = _times(
            [_crowd(agents, 8), peers.InNumPy(agents), peers.in_c(agents)], scene
        )
        speeds = (ratio(seconds / ours) for seconds in theirs)
        yield [f"{agents:,}", f"{8 * seen:g}", order, duration(ours), *speeds]


def _agent_rows() -> Iterator[list[str]]:
    for seen in (0.5, 0.9):
        scene = [as_dicts(frame) for frame in frames(1, 8, seen, is_shuffled=True, count=500)]
        ours, theirs = gumption.loads(brain_text(8)).agent().step, peers.InPython().step
        require(all(ours(frame, DT) == theirs(frame, DT) for frame in scene), "one agent")

        def play(step: Callable, scene: list[Frame] = scene) -> None:
            for frame in scene:
                step(frame, DT)

        times = best_times(partial(play, ours), partial(play, theirs))
        yield [f"{8 * seen:g}", duration(times[0] / len(scene)), ratio(times[1] / times[0])]


def _growth_rows() -> Iterator[list[str]]:
    agents = 2000
    for capacity, enemies in [(8, 8), (64, 8), (256, 8), (64, 64), (256, 256)]:
        scene = frames(agents, enemies, 0.5, is_shuffled=False, count=10)
        (seconds,) = _times([_crowd(agents, capacity)], scene)
        per_item = seconds / np.mean([len(frame["enemy"]["id"]) for frame in scene])
        yield [str(capacity), str(enemies // 2), duration(seconds), duration(per_item)]


def run() -> None:
    header = ["Agents", "Enemies in view", "Given", "A step", "Against NumPy", "Against C"]
    report("A crowd that remembers up to 8 enemies each", header, _crowd_rows())
    report("One such agent", ["Enemies in view", "A step", "Against Python"], _agent_rows())
    header = ["Up to", "Enemies in view", "A step", "For each item"]
    report("Longer lists, for 2,000 agents", header, _growth_rows())
