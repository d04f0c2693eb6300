"""What the things around a step cost: hooks, recording, small crowds, and members coming and going.

The brain is a watchman, `example:sentry`, with its points. Each row's peer is
Gumption's own plain step.
"""

import tempfile
from pathlib import Path

import numpy as np

import gumption
from benchmarks.harness import best_times, duration, ratio, report, require
from gumption.replay.replay import replay

DT, FRAMES, MANY = 1 / 60, 200, 10_000


def senses(count, random):
    """Columns for a quiet night, in which nobody is hurt and every number has all its digits."""
    points = ("position", "velocity", "intruder", "noise", "cover", "waypoint")
    flags = ("arrived", "stuck", "seen", "heard", "called")
    return {
        **{name: random.uniform(-20, 20, (count, 2)) for name in points},
        **{name: random.random(count) < 0.02 for name in flags},
        "distance": random.uniform(0, 12, count),
        "light": random.random(count),
        "health": random.uniform(95, 100, count),
    }


def rows_of(columns):
    lists = [c.tolist() if c.ndim == 1 else [*map(tuple, c.tolist())] for c in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def play(character, frames):
    step = character.step
    for inputs in frames:
        decision = step(inputs, DT)
    return decision


def observed(brain, random, path):
    frames, cries = rows_of(senses(FRAMES, random)), []
    plain, hooked, recorded = agents = [brain.agent(seed=0) for _ in range(3)]
    hooked.on_enter("duty", "hiding", lambda: cries.append("Help!"))
    recorded.record(path)
    require(len({play(agent, frames) for agent in agents}) == 1, "observed agents' decisions")
    found = replay(brain, path)
    require((found.steps, found.differing) == (FRAMES, 0), "the recording")
    times = best_times(*(lambda agent=agent: play(agent, frames) for agent in agents))
    recorded.record(None)
    hooked.step(frames[0] | {"health": 0}, DT)
    require(cries == ["Help!"] and plain.memory == recorded.memory, "the hook")
    alone, *others = (seconds / FRAMES for seconds in times)
    names = "A step with a hook that does not fire", "A step that is recorded"
    for name, seconds in zip(names, others, strict=True):
        yield name, duration(seconds), "a plain step", duration(alone), ratio(seconds / alone)


def small_crowd(brain, random):
    frames = [senses(10, random) for _ in range(FRAMES)]
    rows = [rows_of(columns) for columns in frames]
    crowd, agents = brain.crowd(10, seed=0), [brain.agent(seed=k) for k in range(10)]

    def one_by_one():
        for frame in rows:
            decisions = [a.step(inputs, DT) for a, inputs in zip(agents, frame, strict=False)]
        return decisions

    require(play(crowd, frames)["heading"].tolist() == [d.heading for d in one_by_one()], "ten")
    together, apart = (t / FRAMES for t in best_times(lambda: play(crowd, frames), one_by_one))
    return (
        "A crowd of ten",
        duration(together),
        "ten agents",
        duration(apart),
        ratio(together / apart),
    )


def turnover(brain, random):
    crowd, columns = brain.crowd(MANY, seed=0), senses(MANY, random)

    def replace_the_first():
        crowd.remove(crowd.ids[0])  # the worst to remove, since all the others move up
        crowd.add()

    crowd.step(columns, DT)
    before = crowd.memory["heading"]
    replace_the_first()
    require(crowd.memory["heading"].tolist() == [*before[1:], 0], "the survivors' memory")
    change, step = best_times(replace_the_first, lambda: crowd.step(columns, DT, threads=1))
    name = f"Adding and removing one of {MANY:,}"
    return name, duration(change), "their step", duration(step), ratio(change / step)


def comings_and_goings():
    brain, inputs = gumption.load(gumption.example("guard")), {"distance": 3.0, "health": 50.0}
    agent, twin, frames = brain.agent(), brain.agent(), [inputs | {"sees_enemy": True}] * FRAMES
    play(agent, frames[:5])
    text = agent.save()
    twin.restore(text)
    require(twin.memory == agent.memory != brain.agent().memory, "the restored agent")

    def often(call):
        return lambda: [call() for _ in frames]

    calls = {"A new guard": brain.agent, "His save": agent.save}
    calls["His restore"] = lambda: twin.restore(text)
    step, *times = best_times(lambda: play(twin, frames), *map(often, calls.values()))
    for name, time in zip(calls, times, strict=True):
        yield name, duration(time / FRAMES), "his step", duration(step / FRAMES), ratio(time / step)


def run():
    brain, random = gumption.load(gumption.example("sentry")), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        rows = [*observed(brain, random, Path(folder, "sentry.rec"))]
    rows += [small_crowd(brain, random), turnover(brain, random), *comings_and_goings()]
    report("Around a step", ("What", "Time", "Against", "Time", "Ratio"), rows)
