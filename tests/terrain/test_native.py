"""The kernels under strain: bounds checks, threads and other processes."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np
import pytest

from gumption.kernels import pipeline
from gumption.terrain import Terrain
from tests.terrain.scenes import awkward_rays, vertices


@pytest.fixture(scope="module")
def scene():
    land = Terrain.generate(720, relief=60)
    a, b = awkward_rays(land, 0, 9000)
    return land, a, b, land.visible(a, b, threads=1)


def test_the_properties_hold_with_bounds_checks_on():
    tests = Path(__file__).with_name("test_exactness.py")
    command = [sys.executable, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", str(tests)]
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "1"}  # compiles sooner
    run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stdout


def test_sixteen_threads_share_one_terrain(scene):
    land, a, b, seen = scene
    with ThreadPoolExecutor(16) as pool:
        sights = [pool.submit(land.visible, a, b, threads=2) for _ in range(16)]
        hits = [pool.submit(land.raycast, a, b, threads=2) for _ in range(8)]
    assert all(np.array_equal(each.result(), seen) for each in sights)
    assert all(np.array_equal(each.result().found, ~seen) for each in hits)


def test_a_viewshed_on_four_threads_agrees_with_visible(scene):
    land = scene[0]
    eye = (300.5, 411, land.height(300.5, 411) + 5)
    assert np.array_equal(
        land.viewshed(eye, 2, threads=4).ravel(), land.visible(eye, vertices(land, 2))
    )


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_a_terrain_works_in_a_child_process(scene, method):
    land, a, b, seen = scene
    land.visible(a, b, threads=2)
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        assert np.array_equal(pool.submit(land.visible, a, b, threads=2).result(300), seen)


def test_no_query_compiles_anything_after_compile():
    # Overloads that this process has already loaded would hide a missing one.
    program = """
import numpy as np
from gumption.terrain import Terrain
land = Terrain.generate(33, up="y").compile()
from numba.core.dispatcher import Dispatcher
Dispatcher.compile = None
eyes = np.random.default_rng(0).uniform(0, 32, (20, 3))
land.set_opacity("trees", np.full((33, 33), 0.1), height=np.ones((33, 33)))
land.crater(9, 9, radius=4, depth=2)
for a in (eyes, eyes[0], (1, 60, 1)):
    land.visible(a, eyes[1]), land.visibility(a, eyes[1]), land.raycast(a, eyes[1])
land.height(3, 4), land.slope(eyes[:, 0], 2), land.viewshed((5, 60, 5), 2)
land.perceive(eyes, within=9, facing=(1, 0), fov=90, teams=np.arange(20) % 2)
land.perceive(eyes[:1], eyes)
"""
    run = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=600
    )
    assert (run.returncode, run.stderr) == (0, "")


@pytest.mark.parametrize("is_terminal", [True, False])
def test_compiling_is_announced_once_and_only_on_a_terminal(is_terminal, monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    pipeline._announce.cache_clear()
    for _ in range(2):
        assert numba.njit(lambda x: x + 1, pipeline_class=pipeline.Compiler)(1) == 2
    assert capsys.readouterr().err.count("compiling") == is_terminal
