"""Woodcutters at work among many sites, beside as many watchmen."""

import time
from collections.abc import Sequence

import numpy as np

import gumption
from benchmarks.harness import duration, ratio, report, require

AGENTS, SITES, SIDE = 10_000, 30_000, 1000
SECONDS, DT = 40, 1 / 60
# Of the sites: axes, timber, piles and meals. Whoever finds none free searches in every step.
_SHARES = {"Even": (0.25, 0.25, 0.25, 0.25), "Mostly forest": (0.05, 0.85, 0.05, 0.05)}
_PILE, _MEAL = 2, 3


class Village:
    """The game, which moves the woodcutters and does their work. Only `step` is timed."""

    def __init__(self, brain: gumption.Brain, shares: Sequence[float]) -> None:
        rng = np.random.default_rng(0)
        self.crowd = brain.crowd(AGENTS)
        kinds = rng.choice(len(shares), SITES, p=shares)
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


def _watch() -> dict[str, np.ndarray]:
    """Inputs for the watchmen, of whom a few see or hear something."""
    rng, points = np.random.default_rng(0), ("me", "enemy", "noise", "cover", "waypoint")
    return {
        **{name: rng.uniform(0, 30, (AGENTS, 2)) for name in points},
        **{name: rng.random(AGENTS) < 0.02 for name in ("arrived", "sees_enemy", "heard")},
        "health": np.full(AGENTS, 100.0),
    }


def _row(brain: gumption.Brain, shares: Sequence[float]) -> list[str]:
    village, watch, ours, theirs = Village(brain, shares), _watch(), [], []
    watchmen = gumption.load(gumption.example("watchman")).crowd(AGENTS)
    for _ in range(round(SECONDS / DT)):
        start = time.perf_counter()
        orders = village.step()
        ours.append(time.perf_counter() - start)
        village.carry_out(orders)
        start = time.perf_counter()
        watchmen.step(watch, DT, threads=1)
        theirs.append(time.perf_counter() - start)
    require(village.logs > AGENTS / 10, "logs reach the piles")
    mean, usual = float(np.mean(ours)), float(np.median(theirs))
    times = map(duration, (mean, float(np.median(ours)), ours[0], usual))
    return [*times, ratio(mean / usual), f"{village.logs:,}"]


def run() -> None:
    brain = gumption.load(gumption.example("woodcutter"))
    Village(brain, _SHARES["Even"]).step()  # which compiles
    header = ["Sites", "Mean step", "Median", "First", "Watchmen's median", "Mean ÷ that", "Logs"]
    rows = ([name, *_row(brain, shares)] for name, shares in _SHARES.items())
    report(f"{AGENTS:,} woodcutters among {SITES:,} sites, for {SECONDS} s", header, rows)
