"""Every agent picks the best of a shared list, beside NumPy in blocks and vectorised C."""

import ctypes
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import gumption
from benchmarks.harness import best_times, compiled_c, duration, ratio, report, require

BRAIN = """
input me point
each site shared
  input place point
  input worth
pick best from site by site.worth - distance(me, site.place)
output choice = best.id
"""
_NUMBERS_IN_A_BLOCK = 2**15  # two such tables stay in the second cache


def _in_numpy(me: np.ndarray, places: np.ndarray, worth: np.ndarray) -> np.ndarray:
    rows, (x, y) = max(_NUMBERS_IN_A_BLOCK // len(worth), 1), places.T.copy()
    choices, tables = np.empty(len(me), np.int64), np.empty((2, rows, len(worth)))
    for start in range(0, len(me), rows):
        block = me[start : start + rows]
        a, b = tables[:, : len(block)]
        np.square(np.subtract(block[:, :1], x, out=a), out=a)
        np.square(np.subtract(block[:, 1:], y, out=b), out=b)
        np.sqrt(np.add(a, b, out=a), out=a)
        np.subtract(worth, a, out=a).argmax(axis=1, out=choices[start : start + rows])
    return choices


def _in_c() -> Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]:
    search = compiled_c(Path(__file__).with_name("search.c"), "-mprefer-vector-width=512").search

    def run(me: np.ndarray, places: np.ndarray, worth: np.ndarray) -> np.ndarray:
        choices = np.empty(len(me))
        arrays = (each.ctypes for each in (me, places, worth, choices))
        search(ctypes.c_long(len(me)), ctypes.c_long(len(worth)), *arrays)
        return choices

    return run


def _row(agents: int, items: int, in_c: Callable[..., np.ndarray]) -> list[str]:
    rng, crowd = np.random.default_rng(0), gumption.loads(BRAIN).crowd(agents)
    me, places = (rng.uniform(0, 1000, (count, 2)) for count in (agents, items))
    worth = rng.uniform(0, 100, items)
    inputs = {"me": me, "site": {"place": places, "worth": worth}}
    jobs = [
        lambda: crowd.step(inputs, 0, threads=1)["choice"],
        lambda: _in_numpy(me, places, worth),
        lambda: in_c(me, places, worth),
    ]
    require(all(np.array_equal(jobs[0](), job()) for job in jobs[1:]), "the best items")
    ours, *theirs = best_times(*jobs)
    return [f"{agents:,}", f"{items:,}", duration(ours), *(ratio(time / ours) for time in theirs)]


def _rows() -> Iterator[list[str]]:
    in_c = _in_c()
    for agents, items in [(10_000, 1000), (10_000, 30), (10_000, 100), (320, 30_000)]:
        yield _row(agents, items, in_c)


def run() -> None:
    header = ["Agents", "Items", "A step", "Against NumPy", "Against vectorised C"]
    report("The best of a shared list, for every agent", header, _rows())
