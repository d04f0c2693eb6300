import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

# The tests already run on every core, where BLAS threads that spin for each other are very slow.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# A worker has every library loaded, so collecting at the usual rate takes a tenth of its time.
gc.set_threshold(5000, 10, 30)
os.environ.setdefault("MPLBACKEND", "Agg")  # no test opens a window

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _first_seeds(monkeypatch):
    """Agents without a seed get the random numbers that they would in a program of their own."""
    from gumption.runtime import arguments  # which loads NumPy, so not until BLAS is set up

    monkeypatch.setattr(arguments, "_default_seeds", arguments.default_seeds())


@pytest.fixture(autouse=True, scope="session")
def _checked_entry_points():
    """An entry point trusts the types of its arguments, so here each call's are checked."""
    import numba

    from gumption.kernels import jit

    def plain(kind):
        if isinstance(kind, numba.types.BaseTuple):
            return tuple(map(plain, kind))
        return kind.copy(readonly=False) if isinstance(kind, numba.types.Array) else kind

    def checked_entry_point(compiled, *examples):
        entry, kinds = entry_point(compiled, *examples), plain(compiled.typeof_pyval(examples))
        right = set()

        def call(*arguments):
            if (fingerprint := numba._dispatcher.compute_fingerprint(arguments)) not in right:
                assert plain(compiled.typeof_pyval(arguments)) == kinds, compiled
                right.add(fingerprint)
            return entry(*arguments)

        return call

    entry_point, jit.entry_point = jit.entry_point, checked_entry_point


@pytest.fixture(scope="session")
def shared():
    """Other people's models and maps, kept beside the checkout and never in it."""
    if not SHARED.is_dir():
        pytest.skip("the folder of third-party files is absent")
    return SHARED
