"""Fitting against anfis-toolbox, and the recovery of known values."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import gumption
from benchmarks import fitting_models as models
from benchmarks import harness
from gumption.evolve import fit


def _timed(job):
    start = time.perf_counter()
    result = job()
    return result, time.perf_counter() - start


def _fitted(text, data, **options):
    """Each call reads, differentiates and compiles the brain afresh."""
    return fit(gumption.loads(text), data, progress=False, **options)


def _rmse(found, wanted):
    return float(np.sqrt(np.mean((np.ravel(found) - wanted) ** 2)))


def mackey_glass():
    from anfis_toolbox import ANFISRegressor

    fitted, later = models.forecasts()
    inputs = [np.column_stack([rows[name] for name in models.LAGS]) for rows in (fitted, later)]
    peer = ANFISRegressor(n_mfs=2, mf_type="bell", optimizer="hybrid", epochs=500, random_state=0)
    _, theirs = _timed(lambda: peer.fit(inputs[0], fitted["ahead"]))
    their_error = _rmse(peer.predict(inputs[1]), later["ahead"])
    yield "anfis-toolbox, 500 epochs", f"{their_error:.4f}", harness.duration(theirs), ""
    runs = [_timed(lambda: _fitted(models.forecaster(), fitted)) for _ in range(3)]
    ours = min(seconds for _, seconds in runs)
    error = _rmse(runs[0][0].brain.evaluate(later)["ahead"], later["ahead"])
    harness.require(error <= min(their_error, 0.003), f"the forecast's error is {error}")
    yield "Gumption", f"{error:.4f}", harness.duration(ours), harness.ratio(theirs / ours)


def _thrust():
    rows = models.thrust_rows(2000)
    runs = [_timed(lambda k=k: _fitted(models.bent_thrust(k), rows)) for k in range(5)]
    worst = max(max(result.after["thrust"]) for result, _ in runs)
    harness.require(worst <= 1e-3, f"thrust's error is {worst}")
    return f"RMSE {worst:.2g}", harness.duration(np.median([seconds for _, seconds in runs]))


def _watchman():
    with tempfile.TemporaryDirectory() as folder:
        models.record_watchman(path := Path(folder, "night.rec"), 600, 1 / 30)
        runs = [_timed(lambda k=k: _fitted(models.wrong_watchman(k), path)) for k in range(5)]
    right = models.WATCHMAN
    worst = max(abs(run.brain.params[name] / right[name] - 1) for run, _ in runs for name in right)
    harness.require(worst <= 0.05, f"a value of the watchman's is out by {worst:.0%}")
    return f"within {worst:.1%}", harness.duration(np.median([seconds for _, seconds in runs]))


def recoveries():
    yield "thrust, 21 corners moved by 12%, 2,000 rows", *_thrust()
    yield "watchman, 7 thresholds and waits, 18,000 steps", *_watchman()


def million_rows():
    a, b, noise = np.random.default_rng(0).uniform(-1, 1, (3, 1_000_000))
    rows = {"a": a, "b": b, "y": np.sin(2 * a) * b + noise * 0.1 * np.sqrt(3)}
    for neurons in (6, 50):
        net = f"net n from a, b to y\n  layer {neurons} tanh\n  layer 1 identity"
        text, genes = f"input a\ninput b\noutput y\n{net}", 4 * neurons + 1
        result, seconds = _timed(lambda text=text: _fitted(text, rows))
        tracemalloc.start()
        _fitted(text, rows)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        harness.require(result.after["y"].held_out < 0.102, "the noise is 0.1")
        yield genes, f"{peak / 1e6:.0f} MB", f"{8 * genes:,} MB", harness.duration(seconds)


def run():
    _fitted("input x\nparam p = 0\noutput y = p * x", {"x": [1, 2], "y": [2, 4]})  # imports
    header = ("", "RMSE in the next 500 rows", "Time", "Speed")
    harness.report("Mackey–Glass", header, mackey_glass())
    harness.report("Recovering known values", ("Brain", "Worst of 5", "Median time"), recoveries())
    header = ("Genes", "Peak memory", "A whole Jacobian", "Time")
    harness.report("A net fitted to a million rows", header, million_rows())
    harness.report_versions("anfis-toolbox", "scipy")
