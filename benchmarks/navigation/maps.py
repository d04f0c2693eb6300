"""Paths on the Moving AI maps, checked against their published costs."""

import statistics

import numpy as np

from benchmarks.harness import SHARED, duration, ratio, report, report_versions, require
from benchmarks.navigation.common import megabytes, timed, w9_paths
from gumption.navigation import NavGrid


def run(quick):
    files = sorted((SHARED / "navigation").glob("*.map"))
    if not files:
        print("\nPaths on game maps were left out: the Moving AI maps are absent.")
        return
    header = ["Map", "w9 A*", "Gumption", "Speed-up", "Prepared", "Speed-up"]
    header += ["Prepared and smoothed", "Preparing", "Memory, prepared"]
    report("A path on a game map", header, _rows(files, quick))
    report_versions("w9-pathfinding")


def _rows(files, quick):
    gains = []
    for file in files:
        row, gain = _measure(file, quick)
        gains.append(gain)
        yield row
    plain, prepared = (ratio(statistics.geometric_mean(each)) for each in zip(*gains, strict=True))
    yield "geometric mean", "", "", plain, "", prepared, "", "", ""


def _measure(file, quick):
    lines = file.with_name(f"{file.name}.scen").read_text("ascii").splitlines()[1:]
    problems = np.array([line.split()[-5:] for line in lines], float)
    problems = problems[15::30] if quick else problems[1::3]  # they are in order of length
    starts, goals, costs = problems[:, :2] + 0.5, problems[:, 2:4] + 0.5, problems[:, 4]
    grid, count = NavGrid.load(file), len(problems)

    def ours(smooth=False):
        paths, seconds = timed(lambda: grid.paths(starts, goals, smooth=smooth, threads=1), 4)
        errors = paths.cost - costs
        require((errors if smooth else np.abs(errors)).max() < 0.01, f"our costs on {file.name}")
        return seconds / count

    def ready():
        fresh = NavGrid.load(file)
        fresh.prepare()
        return fresh

    found, theirs = w9_paths(grid.costs, starts, goals)
    require(np.abs(found - costs).max() < 0.01, f"w9's costs on {file.name}")
    plain = ours()
    _, preparing = timed(grid.prepare)
    prepared = ours()
    row = [file.stem, duration(theirs), duration(plain), ratio(theirs / plain), duration(prepared)]
    row += [ratio(theirs / prepared), duration(ours(smooth=True)), duration(preparing)]
    return [*row, megabytes(ready)], (theirs / plain, theirs / prepared)
