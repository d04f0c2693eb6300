"""Woodcutters at work among many sites, beside as many watchmen."""

import time
from pathlib import Path

import numpy as np

import gumption
from benchmarks.harness import duration, ratio, report, require

AGENTS, SITES, SIDE = 10_000, 30_000, 1000
SECONDS, DT = 60, 1 / 60
_SHARES = (0.3, 0.4, 0.15, 0.15)  # of the sites: axes, timber, piles and meals
_PILE, _MEAL = 2, 3


class Village:
    """The game, which moves the woodcutters and does their work. Only `step` is timed."""

    def __init__(self, brain: gumption.Brain, rng: np.random.Generator) -> None:
        self.crowd = brain.crowd(AGENTS)
        kinds = rng.choice(len(_SHARES), SITES, p=_SHARES)
        self.sites = {"kind": kinds, "place": rng.uniform(0, SIDE, (SITES, 2))}
        self.position, self.hunger = rng.uniform(0, SIDE, (AGENTS, 2)), rng.uniform(0, 40, AGENTS)
        self.arrived, self.logs = np.zeros(AGENTS, bool), 0
        self.site, self.work_left = np.zeros(AGENTS, int), np.full(AGENTS, np.inf)

    def step(self) -> dict[str, np.ndarray]:
        inputs = {"position": self.position, "arrived": self.arrived, "hunger": self.hunger}
        return self.crowd.step({**inputs, "site": self.sites}, DT, threads=1)

    def carry_out(self, orders: dict[str, np.ndarray]) -> None:
        way = orders["goal"] - self.position
        gap = np.hypot(*way.T)
        self.position += way * np.minimum(orders["pace"] * DT / (gap + 1e-9), 1)[:, None]
        self.arrived = (gap < 0.1) & (orders["pace"] > 0)
        self.hunger += DT
        self.work_left -= DT
        self.work_left[self.crowd.cancelled("work")] = np.inf
        started = self.crowd.started("work")
        who, where = started["id"], started["site_id"].astype(int)
        self.site[who], self.work_left[who] = where, started["seconds"]
        in_use = self.site[self.work_left < np.inf]
        require(np.bincount(in_use).max(initial=0) <= 1, "no site has two workers")
        require(np.array_equal(self.sites["place"][where], orders["goal"][who]), "where they work")

        done = np.flatnonzero(self.work_left <= 0)
        self.crowd.finish("work", done)
        self.work_left[done], kinds = np.inf, self.sites["kind"][self.site[done]]
        self.hunger[done[kinds == _MEAL]] = 0
        self.logs += int((kinds == _PILE).sum())


def _watch(rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Inputs for the watchmen, of whom a few see or hear something."""
    points = ("position", "velocity", "intruder", "noise", "cover", "waypoint")
    flags = ("arrived", "stuck", "seen", "heard", "called")
    return {
        **{name: rng.uniform(0, 30, (AGENTS, 2)) for name in points},
        **{name: rng.random(AGENTS) < 0.002 for name in flags},
        "distance": rng.uniform(0, 12, AGENTS),
        "light": rng.random(AGENTS),
        "health": np.full(AGENTS, 100.0),
    }


def run() -> None:
    rng = np.random.default_rng(0)
    brain = gumption.load(Path(__file__).with_name("woodcutter.brain"))
    Village(brain, rng).step()  # which compiles
    village, watchmen = Village(brain, rng), gumption.load(gumption.example("sentry")).crowd(AGENTS)
    watch, ours, theirs = _watch(rng), [], []
    for step in range(round(SECONDS / DT)):
        start = time.perf_counter()
        orders = village.step()
        ours.append(time.perf_counter() - start)
        village.carry_out(orders)
        for _ in range(5 if step % 60 == 0 else 0):
            start = time.perf_counter()
            watchmen.step(watch, DT, threads=1)
            theirs.append(time.perf_counter() - start)
    require(village.logs > AGENTS / 2, "logs reach the piles")
    mean, quickest = float(np.mean(ours)), min(theirs)
    header = ["Mean step", "Median", "First", "The watchmen's quickest", "Mean ÷ that", "Logs"]
    times = map(duration, (mean, float(np.median(ours)), ours[0], quickest))
    title = f"{AGENTS:,} woodcutters among {SITES:,} sites, for {SECONDS} s"
    report(title, header, [[*times, ratio(mean / quickest), f"{village.logs:,}"]])
