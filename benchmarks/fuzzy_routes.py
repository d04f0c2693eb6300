"""The dearer ways to defuzzify, beside the plain centroid and fuzzylite's C++."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

import gumption
from benchmarks import fuzzy_models, fuzzylite_cpp
from benchmarks.harness import best_times, duration, ratio, report, require

_CHECKED = 50  # rows


def run() -> None:
    header = ["Model", "fuzzylite C++", "evaluate", "Gumption's speed", "× the time of thrust"]
    report("Defuzzifiers: time for each decision in a batch", header, _rows())


def _rows() -> Iterator[list[str]]:
    cases = {
        "thrust": (fuzzy_models.thrust(), 1_000_000),
        "thrust under product": (fuzzy_models.larsen(), 1_000_000),
        "thrust by bisector": (fuzzy_models.thrust().replace("Centroid", "Bisector"), 1_000_000),
    }
    for name in ("fl_investment", "fl_allterms"):  # the slowest real files that are known
        if fll := fuzzy_models.real_file(name):
            cases[name] = fll, 10_000
    jobs, samples = [], []
    for title, (fll, count) in cases.items():
        brain = gumption.loads(fll, "fll")
        columns = fuzzy_models.random_columns(brain, count)
        jobs.append(partial(brain.evaluate, columns, threads=1))
        samples.append((fll, np.column_stack([column[:3000] for column in columns.values()])))
        # The peer is timed at the file's own resolution, and checked at one that is accurate.
        finely = re.sub(r"(Centroid|Bisector) \d+", r"\1 100000", fll)
        expected = fuzzylite_cpp.decide(finely, samples[-1][1][:_CHECKED])[1]
        (output,), (answers,) = brain.model.outputs, jobs[-1]().values()
        tolerance = 1e-4 * (output.high - output.low)
        require(np.allclose(answers[:_CHECKED], expected, 0, tolerance, equal_nan=True), title)

    ours = theirs = np.full(len(cases), np.inf)
    for _ in range(5):
        theirs = np.minimum(theirs, [fuzzylite_cpp.decide(*sample)[0] for sample in samples])
        ours = np.minimum(ours, np.divide(best_times(*jobs), [n for _, n in cases.values()]))
    for title, time, peer in zip(cases, ours, theirs, strict=True):
        yield [title, duration(peer), duration(time), ratio(peer / time), ratio(time / ours[0])]
