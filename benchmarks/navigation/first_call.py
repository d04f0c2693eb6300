"""A new user's wait for navigation's code, against Numba's for one trivial function."""

from benchmarks.first_call import first_call_times
from benchmarks.harness import duration, ratio, report

_PATH = """
from gumption.navigation import NavGrid
grid = NavGrid([[1, 9, 1], [1, 1, 1]])
assert grid.path((0, 0), (3, 0)).found
"""
_FIELD = _PATH + "assert grid.flow_field((1, 1)).cost((0.5, 1.5)) == 1\n"
_STEP = _FIELD + "w = grid.walkers((0.5, 0.5)); w.go_to((2.5, 0.5)); w.step(0.1)\n"
_CALLS = {
    "path": _PATH,
    "path and flow_field": _FIELD,
    "Those and a walker's step": _STEP,
    "All of navigation": _PATH + "grid.compile()",
}


def run(quick):
    if quick:
        return
    rows = []
    for name, program in _CALLS.items():
        trivial, cold, warm = first_call_times(program)
        rows.append((name, duration(cold), ratio(cold / trivial), duration(warm)))
    header = ["Calls", "Processor time", "Time / one trivial Numba function's", "From the cache"]
    report("A new process's first calls to navigation, with imports", header, rows)
