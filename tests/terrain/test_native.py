"""The kernels under strain: bounds checks, threads and other processes."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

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
