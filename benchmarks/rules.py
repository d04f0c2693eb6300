"""First-match rules beside plain and branch-free C, Python's ifs, CLIPS and py_trees."""

from collections.abc import Callable, Iterator
from functools import partial
from timeit import timeit

import numpy as np

import gumption
from benchmarks.harness import best_times, duration, ratio, report, report_versions, require
from benchmarks.rule_sets import INPUTS, OPTIONS, RuleSet

SMALL = RuleSet.drawn([4, 5, 2, 7], (1, 3))
NARROW = RuleSet.drawn([1000], (8, 10))
SETS = {
    "18 rules in four chunks": (SMALL, 200_000),
    "1,000 rules in chunks of five": (RuleSet.drawn([5] * 200, (1, 3)), 20_000),
    "1,000 narrow rules in one chunk": (NARROW, 50_000),
}


def run() -> None:
    header = ["Rules", "Flags true", "Gumption", "C ifs", "Branch-free C"]
    report("Rules: a batch, for each agent, with Gumption's speed in brackets", header, _batches())
    report("Rules: a crowd of 100", ["Rules", "First step", "Each later step"], _small_crowds())
    report("18 rules: one agent's step", ["Engine", "Time", "Gumption's speed"], _steps())
    report("A chunk whose context is off", ["Brain", "One agent's step"], _idle())
    report_versions("clipspy", "py_trees")


def _flags(count: int, share: float = 0.5) -> np.ndarray:
    return np.random.default_rng(0).random((len(INPUTS), count)) < share


def _senses(count: int, **more: bool) -> list[dict[str, bool]]:
    return [dict(zip(INPUTS, row, strict=True), **more) for row in _flags(count).T.tolist()]


def _each(decide: Callable[..., object], senses: list[dict[str, bool]]) -> None:
    for row in senses:
        decide(row)


def _batches() -> Iterator[list[str]]:
    for title, (rules, count) in (SETS | {"18 rules, a million agents": (SMALL, 10**6)}).items():
        crowd = gumption.loads(rules.brain_text()).crowd(count)
        peers = [rules.in_c(branch_free=branch_free) for branch_free in (False, True)]
        for share in (0.5, 0.02):
            flags = _flags(count, share)
            ours = partial(crowd.step, dict(zip(INPUTS, flags, strict=True)), threads=1)
            theirs = [partial(peer, flags) for peer in peers]
            for peer in theirs:
                require(np.array_equal(list(ours().values()), peer()), title)
            our_time, *times = best_times(ours, *theirs, rounds=9)
            yield [
                title,
                f"{share:.0%}",
                duration(our_time / count),
                *(f"{duration(time / count)} ({ratio(time / our_time)})" for time in times),
            ]


def _small_crowds() -> Iterator[list[str]]:
    """The first step includes compiling; later ones are mostly the cost of a call from Python."""
    columns, senses = dict(zip(INPUTS, _flags(100), strict=True)), _senses(100)
    for title, (rules, _) in SETS.items():
        crowds = (gumption.loads(rules.brain_text()).crowd(100) for _ in range(2))
        steps = [partial(crowd.step, columns) for crowd in crowds]
        first = min(timeit(step, number=1) for step in steps)
        chosen = np.take(OPTIONS, np.transpose(list(steps[0]().values())))
        require(np.array_equal(chosen, list(map(rules.in_python(), senses))), title)
        yield [title, duration(first), duration(best_times(steps[0])[0])]


def _steps() -> Iterator[list[str]]:
    senses = _senses(2000)
    engines = {
        "Python ifs": SMALL.in_python(),
        "Gumption": gumption.loads(SMALL.brain_text()).agent().step,
        "CLIPS": SMALL.in_clips(),
        "py_trees": SMALL.in_py_trees(),
    }
    expected = list(map(engines["Python ifs"], senses))
    for name, decide in engines.items():
        require(list(map(decide, senses)) == expected, name)
    times = best_times(*(partial(_each, decide, senses) for decide in engines.values()), rounds=9)
    for name, time in zip(engines, times, strict=True):
        yield [name, duration(time / len(senses)), ratio(time / times[1])]


def _idle() -> Iterator[list[str]]:
    one_rule = RuleSet([NARROW.chunks[0][:1]])
    cases = {
        "1 rule, context off": (one_rule, False),
        "1,000 rules, context off": (NARROW, False),
        "1,000 rules, context on": (NARROW, True),
    }
    jobs = []
    for title, (rules, awake) in cases.items():
        step = gumption.loads(rules.brain_text(behind="awake")).agent().step
        senses, plain = _senses(2000, awake=awake), rules.in_python()
        require(all(step(row) == (plain(row) if awake else ("none",)) for row in senses), title)
        jobs.append(partial(_each, step, senses))
    for title, time in zip(cases, best_times(*jobs, rounds=15), strict=True):
        yield [title, duration(time / 2000)]
