"""`gumption run` on a long CSV file, beside a program that uses NumPy's `loadtxt` and `savetxt`."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import gumption
from benchmarks.harness import best_times, duration, ratio, report, require

ROWS = 1_000_000
PEER = """
import sys, numpy as np, gumption
brain = gumption.load(gumption.example("thrust"))
table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
results = brain.evaluate(dict(zip(brain.inputs, table.T)))
header = ",".join([*brain.inputs, *results])
np.savetxt(sys.argv[2], np.column_stack([table, *results.values()]), "%.9g", ",", header=header)
"""


def _rows(folder: Path) -> Iterator[list[str]]:
    source, ours, theirs = (folder / f"{name}.csv" for name in ("inputs", "ours", "theirs"))
    inputs = gumption.load(gumption.example("thrust")).inputs
    table = np.random.default_rng(0).uniform(0, (800, 10), (ROWS, 2))
    commands = (
        [sys.executable, "-m", "gumption", "run", "example:thrust", source, "-o", ours],
        [sys.executable, "-c", PEER, source, theirs],
    )
    for title, form in (("Two decimals", "%.2f"), ("17 digits", "%.17g")):
        np.savetxt(source, table, form, ",", header=",".join(inputs), comments="")
        jobs = (partial(subprocess.run, command, check=True) for command in commands)
        our_time, their_time = best_times(*jobs, rounds=3)
        found, wanted = (np.loadtxt(p, delimiter=",", skiprows=1)[:, -1] for p in (ours, theirs))
        require(len(found) == ROWS and np.array_equal(found, wanted, equal_nan=True), title)
        yield [title, duration(our_time), ratio(their_time / our_time)]


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        header = ["Cells", "The whole command", "Against NumPy"]
        report(f"`gumption run` on {ROWS:,} rows", header, _rows(Path(folder)))
