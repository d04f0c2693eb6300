"""The longest frame while 1,000 walkers all need paths, over 512² cells of varied cost."""

import numpy as np

from benchmarks.harness import duration, ratio, report, require
from benchmarks.navigation.common import timed
from gumption.navigation import NavGrid

_SIDE, _COUNT, _DT = 512, 1000, 1 / 60


def run(quick):
    header = ["Walkers", "One such path", "Longest frame", "In paths", "Median frame"]
    header += ["Paths given a frame", "Walking in the first frame"]
    jobs = "Each with a far goal", "With one far goal", "When a gate shuts on them"
    report("Frames while 1,000 walkers plan", header, (_measure(job, quick) for job in jobs))


def _measure(job, quick):
    rng = np.random.default_rng(0)
    costs = rng.uniform(1, 4, (_SIDE // 8,) * 2).repeat(8, 0).repeat(8, 1)
    costs[20:200, 256] = costs[312:-20, 256] = np.inf
    starts = rng.uniform((1, 1), (100, _SIDE - 1), (_COUNT, 2))
    goals = _SIDE - starts if job == "Each with a far goal" else np.full((_COUNT, 2), (500, 256))
    grid = NavGrid(costs).compile()
    path = timed(lambda: grid.paths(starts[:20], goals[:20], threads=1), 2)[1] / 20

    def waiting(walkers):
        return np.not_equal(walkers.snapshot()["walkers"]["request"], "none").sum()

    def play():
        grid.edit(200, 256, costs[200:312, 256:257])
        walkers = grid.walkers(starts, speed=4)
        if "gate" in job:
            walkers.go_to(goals)
            while waiting(walkers):
                walkers.step(1)
            grid.edit(200, 256, np.zeros((112, 1), bool))

        def frame():
            walkers.go_to(goals)
            return walkers.step(_DT, threads=1)

        moved, first = timed(frame)
        before, times = waiting(walkers), [first]
        while len(times) < (20 if quick else 100) and (len(times) % 10 or waiting(walkers)):
            times.append(timed(frame)[1])
        require(not walkers.arrived.any(), "no walker is there yet")
        return times, (before - waiting(walkers)) / len(times), moved["velocity"].any(1).mean()

    # Every play does the same work in each frame, so the least of its times is free of noise.
    times, given, walking = zip(*(play() for _ in range(3)), strict=True)
    times = np.min(times, axis=0)
    require(given[0] > 0 and len(set(given)) == 1, "each play plans as many paths")
    longest, median = times.max(), np.median(times)
    row = job, duration(path), duration(longest), ratio(longest / path), duration(median)
    return *row, f"{given[0]:.1f}", f"{walking[0]:.0%}"
