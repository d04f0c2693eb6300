"""Paths, a flow field and edits on 1025² cells that cost from 10 to 132, by their slope."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from benchmarks.harness import duration, ratio, report, report_versions, require
from benchmarks.navigation.common import megabytes, timed, w9_paths
from gumption.navigation import NavGrid
from gumption.terrain import Terrain
from tests.navigation.reference import centres, grid_graph

_SIDE = 1025


def run(quick):
    slopes = np.hypot(*np.gradient(Terrain.generate(_SIDE, seed=1).heights.astype(float)))
    costs = 10 + 122 * slopes / slopes.max()
    NavGrid(costs[:9, :9]).path((0, 0), (8, 5))  # compiles
    header = ["Job", "Peer", "Its time", "Gumption", "Speed-up"]
    report("Over 1025² hills", header, _queries(costs, quick))
    report("Building and editing those hills", ["Job", "Time", "Memory"], _building(costs))
    report_versions("w9-pathfinding", "scipy")


def _queries(costs, quick):
    grid, graph = NavGrid(costs), grid_graph(costs)
    cells = np.random.default_rng(0).integers(0, _SIDE, (2, 2, 3 if quick else 24))
    (starts, goals), numbers = centres(*cells), cells[0] * _SIDE + cells[1]
    expected, times = [], []
    for (start, goal), point in zip(numbers.T, starts, strict=True):
        everywhere, scipy = timed(lambda start=start: dijkstra(graph, indices=start))
        field, ours = timed(lambda point=point: grid.flow_field(point))
        expected.append(everywhere[goal])
        times.append((scipy, ours))
    scipy, ours = np.median(times, axis=0)
    found = field.cost(centres(*np.indices(costs.shape)).reshape(-1, 2))
    require(np.allclose(found, everywhere, rtol=1e-9), "the flow field")
    yield "A flow field", "SciPy", duration(scipy), duration(ours), ratio(scipy / ours)

    found, theirs = w9_paths(costs, starts, goals)
    require(np.allclose(found, expected, 0.02), "w9's costs")
    for job in ("A path", "A path, prepared"):
        paths, ours = timed(lambda: grid.paths(starts, goals, smooth=False, threads=1), 3)
        require(np.allclose(paths.cost, expected, rtol=1e-9), job)
        ours /= len(starts)
        yield job, "w9 A*", duration(theirs), duration(ours), ratio(theirs / ours)
        grid.prepare()


def _building(costs):
    grid, seconds = timed(lambda: NavGrid(costs), 2)
    yield "The grid", duration(seconds), megabytes(lambda: NavGrid(costs))
    grid.flow_field((5, 5), limit=1)
    yield "A flow field", "", megabytes(lambda: grid.flow_field((5, 5)))
    _, seconds = timed(grid.prepare)
    grid.edit(0, 0, 200)
    yield "Preparing", duration(seconds), megabytes(grid.prepare)

    def toggle():
        for is_open in [False, True] * 50:
            grid.edit(500, 500, costs[500:508, 500:508] if is_open else np.zeros((8, 8), bool))

    yield "An edit of 8 × 8", duration(timed(toggle, 3)[1] / 100), ""
