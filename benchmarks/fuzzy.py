"""Fuzzy models beside fuzzylite's C++, pyfuzzylite and scikit-fuzzy."""

import re
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

import numpy as np

import gumption
from benchmarks import fuzzy_models, fuzzy_peers, fuzzylite_cpp
from benchmarks.harness import best_times, duration, ratio, report, report_versions, require

_ROWS = 1_000_000
_CALLS = 5_000


def run() -> None:
    models = {
        "thrust (9 rules)": (fuzzy_models.thrust(), 20_000),
        "grid625": (fuzzy_models.grid625(), 1_000),
        "Gaussian thrust": (fuzzy_models.gaussian(), 10_000),
        "15,625 rules": (fuzzy_models.table(6), 20),
    }
    if game := fuzzy_models.real_file("vcmi_object_priorities"):
        models["VCMI's object priorities"] = (game, 2_000)
    columns = ["fuzzylite C++", "evaluate", "One call", "float32", "Two threads", "First answer"]
    rows = (_beside_cpp(title, *model) for title, model in models.items())
    report("Fuzzy models: time for each decision", ["Model", *columns], rows)
    rows = chain(
        _in_python("thrust", fuzzy_models.thrust(), 100),
        _in_python("grid625", fuzzy_models.grid625(), 3),
    )
    report("Python peers", ["Model", "Peer", "Time for each decision", "Gumption's speed"], rows)
    report(
        "Crowds, on one thread",
        ["Agents", "thrust", "guard", "Memory besides the results"],
        _crowds(),
    )
    report_versions("pyfuzzylite", "scikit-fuzzy")


def _agree(ours: np.ndarray, theirs: np.ndarray, brain: gumption.Brain, share: float) -> bool:
    output = brain.model.outputs[0]
    tolerance = share * (output.high - output.low)
    return np.allclose(ours, theirs, rtol=0, atol=tolerance, equal_nan=True)


def _calls(decide: Callable[..., object], rows: list[list[float]]) -> None:
    for row in rows:
        decide(*row)


def _beside_cpp(title: str, fll: str, peer_rows: int) -> list[str]:
    brain = gumption.loads(fll, "fll")
    columns = fuzzy_models.random_columns(brain, _ROWS)
    singles = {name: column.astype(np.float32) for name, column in columns.items()}
    table = np.column_stack(list(columns.values()))
    rows = table[:_CALLS].tolist()
    (answers,) = brain.evaluate(columns).values()
    (rough,) = brain.evaluate(singles, dtype=np.float32).values()
    # The peer is timed at its default 100 samples, and checked with enough to be accurate.
    finely = re.sub(r"Centroid \d+", "Centroid 20000", fll)
    checked = min(peer_rows, 200)
    require(
        _agree(answers[:checked], fuzzylite_cpp.decide(finely, table[:checked])[1], brain, 1e-4),
        title,
    )
    require(_agree(answers[:_CALLS], rough[:_CALLS], brain, 1e-3), f"{title} in float32")
    require(np.array_equal([brain(*row)[0] for row in rows], answers[:_CALLS], True), title)

    peer, times = np.inf, np.full(4, np.inf)
    for _ in range(3):
        peer = min(peer, fuzzylite_cpp.decide(fll, table[:peer_rows])[0])
        jobs = (
            partial(brain.evaluate, columns, threads=1),
            partial(_calls, brain, rows),
            partial(brain.evaluate, singles, threads=1, dtype=np.float32),
            partial(brain.evaluate, columns, threads=2),
        )
        times = np.minimum(times, np.divide(best_times(*jobs), (_ROWS, _CALLS, _ROWS, _ROWS)))
    (first,) = best_times(lambda: gumption.loads(fll, "fll")(*rows[0]), rounds=2)
    return [
        title,
        duration(peer),
        *(f"{duration(t)} ({ratio(peer / t)})" for t in times),
        duration(first),
    ]


def _in_python(name: str, fll: str, count: int) -> Iterator[list[str]]:
    brain = gumption.loads(fll, "fll")
    columns = fuzzy_models.random_columns(brain, 2000)
    rows = np.column_stack(list(columns.values()))[:count].tolist()
    (answers,) = brain.evaluate(columns).values()
    peers = {"pyfuzzylite": fuzzy_peers.pyfuzzylite(fll)}
    if name == "thrust":  # scikit-fuzzy takes over five minutes to build a system of 625 rules
        peers["scikit-fuzzy"] = fuzzy_peers.scikit_fuzzy(brain)
    for title, peer in peers.items():
        require(_agree(answers[:count], np.ravel([peer(*row) for row in rows]), brain, 2e-2), title)
        theirs, ours = best_times(partial(_calls, peer, rows), partial(_calls, brain, rows * 100))
        yield [name, f"{title}, one call", duration(theirs / count), ratio(100 * theirs / ours)]
    batch = partial(peers["pyfuzzylite"], *columns.values())
    require(_agree(answers, batch(), brain, 2e-2), "pyfuzzylite's batch")
    theirs, ours = best_times(batch, partial(brain.evaluate, columns, threads=1), rounds=3)
    yield [name, "pyfuzzylite, arrays of 2,000", duration(theirs / 2000), ratio(theirs / ours)]


def _crowds() -> Iterator[list[str]]:
    brains = [gumption.load(gumption.example(name)) for name in ("thrust", "guard")]
    for size in (100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000):
        cells, extra = [], 0
        for brain in brains:
            columns = fuzzy_models.random_columns(brain, size)
            step = partial(brain.crowd(size).step, columns, 1 / 60, threads=1)
            last = brain.agent().step(
                {name: column[-1] for name, column in columns.items()}, 1 / 60
            )
            require(next(iter(step().values()))[-1] == last[0], f"a crowd of {size}")
            cells.append(duration(best_times(step, rounds=3)[0] / size))
            tracemalloc.start()
            results = sum(result.nbytes for result in step().values())
            extra = max(extra, tracemalloc.get_traced_memory()[1] - results)
            tracemalloc.stop()
        yield [f"{size:,}", *cells, f"{extra / 1024:.0f} KiB"]
