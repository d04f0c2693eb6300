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
    header += [
        "Prepared and smoothed",
        "Straight after an edit",
        "Speed-up",
        "Preparing",
        "Memory, prepared",
    ]
    report("A path on a game map", header, _rows(files, quick))
    report_versions("w9-pathfinding")


def _rows(files, quick):
    gains = []
    for file in files:
        row, gain = _measure(file, quick)
        gains.append(gain)
        yield row
    plain, prepared, edited = (
        ratio(statistics.geometric_mean(each)) for each in zip(*gains, strict=True)
    )
    yield "geometric mean", "", "", plain, "", prepared, "", "", edited, "", ""


def _measure(file, quick):
    lines = file.with_name(f"{file.name}.scen").read_text("ascii").splitlines()[1:]
    problems = np.array([line.split()[-5:] for line in lines], float)
    others = np.concatenate([problems[::3], problems[2::3]])
    problems = problems[15::30] if quick else problems[1::3]  # they are in order of length
    starts, goals, costs = problems[:, :2] + 0.5, problems[:, 2:4] + 0.5, problems[:, 4]
    cells, count = NavGrid.load(file).costs, len(problems)

    def in_use(is_prepared):
        """A grid keeps the jump points that it has scanned, so it is first asked other problems."""
        grid = NavGrid(cells)
        grid.paths(others[:, :2] + 0.5, others[:, 2:4] + 0.5, smooth=False, threads=1)
        if is_prepared:
            grid.prepare()
        return grid

    def ours(is_prepared, smooth=False):
        grids = iter([in_use(is_prepared) for _ in range(3)])
        paths, seconds = timed(
            lambda: next(grids).paths(starts, goals, smooth=smooth, threads=1), 3
        )
        errors = paths.cost - costs
        require((errors if smooth else np.abs(errors)).max() < 0.01, f"our costs on {file.name}")
        return seconds / count

    def after_edits():
        grid, seconds, cell = in_use(False), 0.0, np.argwhere(np.isfinite(cells))[0]
        for a, b, cost in zip(starts, goals, costs, strict=True):
            for is_open in (False, True):
                grid.edit(*cell, is_open)
            path, taken = timed(lambda a=a, b=b: grid.path(a, b, smooth=False))
            require(abs(path.cost - cost) < 0.01, f"our costs on {file.name}, after an edit")
            seconds += taken
        return seconds / count

    found, theirs = w9_paths(cells, starts, goals)
    require(np.abs(found - costs).max() < 0.01, f"w9's costs on {file.name}")
    plain, prepared, edited = ours(False), ours(True), after_edits()
    row = [file.stem, duration(theirs), duration(plain), ratio(theirs / plain), duration(prepared)]
    row += [ratio(theirs / prepared), duration(ours(True, smooth=True)), duration(edited)]
    row += [ratio(theirs / edited), duration(timed(NavGrid(cells).prepare)[1])]
    gains = theirs / plain, theirs / prepared, theirs / edited
    return [*row, megabytes(lambda: in_use(True))], gains
