"""Sight on grids against tcod's field of view (pip install tcod), on one thread.

tcod's rules differ from exact geometry at the edges of shadows, so its answers are only checked to
be close. Ours are checked against a line to every target.
"""

import statistics

import numpy as np
from tcod import constants
from tcod.map import compute_fov

from benchmarks.harness import SHARED, best_times, duration, ratio, report, report_versions, require
from gumption.navigation import NavGrid

AGENTS, RANGE, EYES = 1000, 15, 100
ALGORITHMS = ("FOV_BASIC", "FOV_SHADOW", "FOV_RESTRICTIVE", "FOV_SYMMETRIC_SHADOWCAST")


def run():
    maps = dict(_maps())
    header = ["Map", "Pairs seen", "tcod", "Gumption", "Speed-up"]
    title = f"Who sees whom among {AGENTS:,} agents, within {RANGE} cells"
    report(title, header, _with_mean([name, *_crowd(floor)] for name, floor in maps.items()))
    for within, title in ((RANGE, f"within {RANGE} cells"), (0, "with no limit")):
        rows = ([name, *_viewsheds(floor, within)] for name, floor in maps.items())
        header = ["Map", "tcod, given the whole map", "tcod", "Gumption", "Speed-up"]
        report(f"A viewshed {title}", header, _with_mean(rows))
    report_versions("tcod")


def _maps():
    rng = np.random.default_rng(0)
    rooms = rng.random((128, 128)) > 0.03
    rooms[::12], rooms[:, ::12] = rng.random((11, 128)) < 0.2, rng.random((128, 11)) < 0.2
    yield "rooms, 128²", rooms
    yield "pillars, 256²", rng.random((256, 256)) > 0.1
    for name in ("brc202d", "AR0011SR", "Berlin_0_512"):
        if (file := SHARED / "navigation" / f"{name}.map").exists():
            yield name, NavGrid.load(file).costs == 1


def _with_mean(rows):
    gains = []
    for *start, theirs, ours in rows:
        gains.append(theirs / ours)
        yield *start, duration(theirs), duration(ours), ratio(gains[-1])
    yield "geometric mean", "", "", "", ratio(statistics.geometric_mean(gains))


def _cells(floor, count):
    return np.random.default_rng(1).permutation(np.argwhere(floor))[:count]


def _fields(floor, cells, within, algorithm):
    """tcod's view from each cell, worked out on only the part of the map that is in range."""
    reach, kind = within or max(floor.shape), getattr(constants, algorithm)
    for row, col in cells.tolist():
        top, left = max(row - reach, 0), max(col - reach, 0)
        window = floor[top : row + reach + 1, left : col + reach + 1]
        yield top, left, compute_fov(window, (row - top, col - left), within, False, kind)


def _crowd(floor):
    grid, cells = NavGrid(floor), _cells(floor, AGENTS)
    points, who = cells[:, ::-1] + 0.5, np.zeros(floor.shape, np.int32)
    who[tuple(cells.T)] = np.arange(1, AGENTS + 1)

    def theirs(algorithm):
        lists = []
        for top, left, seen in _fields(floor, cells, RANGE, algorithm):
            lit = who[top : top + len(seen), left : left + seen.shape[1]][seen]
            lists.append(lit[lit > 0])
        return lists

    found = grid.perceive(points, within=RANGE)
    gaps = np.square(points[:, None] - points).sum(2)
    a, b = np.nonzero((gaps > 0) & (gaps <= RANGE**2))
    seen = grid.visible(points[a], points[b])
    require(np.array_equal([found.observer, found.target], [a[seen], b[seen]]), "our pairs")
    their_pairs = sum(map(len, theirs("FOV_SYMMETRIC_SHADOWCAST"))) - AGENTS
    require(0.7 < their_pairs / len(found) < 1.5, "the number of pairs")
    ours, *times = best_times(
        lambda: grid.perceive(points, within=RANGE, threads=1),
        *(lambda name=name: theirs(name) for name in ALGORITHMS),
    )
    return f"{len(found):,}", min(times), ours


def _viewsheds(floor, within):
    grid, cells = NavGrid(floor), _cells(floor, EYES if within else EYES // 10)
    eyes, reach = (cells[:, ::-1] + 0.5).tolist(), within or float("inf")
    centres = np.indices(floor.shape)[::-1].reshape(2, -1).T + 0.5
    for eye in eyes[:2]:
        lines = grid.visible(eye, centres) & (np.square(centres - eye).sum(1) <= reach**2)
        require(np.array_equal(grid.viewshed(eye, reach).ravel(), lines), "our viewshed")
    for eye, (top, left, lit) in zip(
        eyes, _fields(floor, cells, within, ALGORITHMS[-1]), strict=True
    ):
        seen = grid.viewshed(eye, reach - 1)[top : top + len(lit), left : left + lit.shape[1]]
        require(lit[seen].mean() > 0.8, "tcod, whose walls are diamonds, lights what we see")

    def theirs(algorithm):
        for top, left, seen in _fields(floor, cells, within, algorithm):
            if within:  # both give an array of the whole map
                whole = np.zeros(floor.shape, bool)
                whole[top : top + len(seen), left : left + seen.shape[1]] = seen

    def ours():
        for eye in eyes:
            grid.viewshed(eye, reach)

    def theirs_whole():
        for cell in cells.tolist():
            compute_fov(floor, cell, within, False, constants.FOV_SHADOW)

    jobs = (lambda name=name: theirs(name) for name in ALGORITHMS)
    our_time, whole, *times = (t / len(eyes) for t in best_times(ours, theirs_whole, *jobs))
    return duration(whole), min(times), our_time
