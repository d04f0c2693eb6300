"""A new user's wait for terrain code, against Numba's for one trivial function."""

import os
import subprocess
import sys
import tempfile

from benchmarks.harness import duration, ratio, report

_TRIVIAL = "import numba; assert numba.njit(lambda x: x + 1)(1.0) == 2"
_QUERIES = """
from gumption.terrain import Terrain
land = Terrain([[0.0, 9.0, 0.0]] * 2)
assert land.height(0.5, 0.5) == 4.5
assert not land.visible((0, 0, 1), (2, 1, 1))
assert len(land.perceive([(0, 0, 1), (0, 1, 1), (2, 1, 1)])) == 2
"""


def run():
    trivial, cold, warm = first_call_times(_QUERIES)
    rows = [
        (name, duration(seconds), ratio(seconds / trivial))
        for name, seconds in (("empty", cold), ("filled", warm))
    ]
    header = ["Cache", "Processor time", "Time / one trivial Numba function's"]
    report("A new process's first height, visible and perceive, with imports", header, rows)


def first_call_times(program):
    """The best of three times: for the trivial function, and with an empty and a filled cache."""
    rounds = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as cache:
            rounds.append([_seconds(text, cache) for text in (_TRIVIAL, program, program)])
    return [min(times) for times in zip(*rounds, strict=True)]


def _seconds(program, cache):
    command = [sys.executable, "-c", f"{program}\nimport time; print(time.process_time())"]
    return float(subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}))
