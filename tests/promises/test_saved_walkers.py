"""Walkers that were saved with a game, as a snapshot or a pickle, go on to their goals.

The files hold a room of 10 × 12 cells with a wall down column 6 as far as row 7. Walker 0 has a
path to (10, 1), walker 1 follows a field to (10, 5), walker 2 was removed, and walker 3 is idle.
"""

import json
import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from gumption.navigation import NavGrid

SAVED = Path(__file__).parent / "saved"


def from_snapshot(version):
    floor = np.ones((10, 12), bool)
    floor[:7, 6] = False
    walkers = NavGrid(floor).walkers([])
    walkers.restore(json.loads((SAVED / f"walkers-{version}.json").read_text("utf-8")))
    return walkers


def from_pickle():
    grid, field, walkers = pickle.loads((SAVED / "walkers-2.pickle").read_bytes())
    assert np.isinf(grid.costs).sum() == 7 and field.cost((10.5, 2.5)) == 3
    return walkers


@pytest.mark.parametrize(
    "load", [partial(from_snapshot, 1), partial(from_snapshot, 2), from_pickle]
)
def test_saved_walkers_go_on(load):
    walkers = load()
    assert walkers.ids.tolist() == [0, 1, 3] and walkers.arrived.tolist() == [False, False, True]
    assert walkers.step(20)["position"] == pytest.approx(np.array([(10, 1), (10, 5), (1, 9)]))
    assert walkers.add((1, 1)).tolist() == [4]
