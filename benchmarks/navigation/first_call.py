"""A new user's wait for navigation's code, against Numba's for one trivial function."""

import tempfile

from benchmarks.first_call import _TRIVIAL, _seconds
from benchmarks.harness import duration, ratio, report

_GRID = "from gumption.navigation import NavGrid; grid = NavGrid([[1, 9, 1], [1, 1, 1]])\n"
_CALLS = {
    "path and flow_field": "assert grid.path((0, 0), (3, 0)).found; grid.flow_field((1, 1))",
    "Then a walker's step": "w = grid.walkers((0.5, 0.5)); w.go_to((2.5, 0.5)); w.step(0.1)",
    "Then all the rest": "grid.compile()",
    "All, from the cache": "grid.compile()",
}


def run(quick):
    if quick:
        return
    with tempfile.TemporaryDirectory() as cache:
        trivial = _seconds(_TRIVIAL, cache)
        times = {name: _seconds(_GRID + calls, cache) for name, calls in _CALLS.items()}
    rows = [(name, duration(seconds), ratio(seconds / trivial)) for name, seconds in times.items()]
    header = ["Calls", "Processor time", "Time / one trivial Numba function's"]
    report("A new process's first calls to navigation, with imports", header, rows)
