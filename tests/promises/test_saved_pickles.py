"""Pickles of every released version load whole and carry on.

A `ModuleNotFoundError` or `AttributeError` here means that a name has moved: see
`support/old_pickles.py`. The saved files must never be made again.
"""

import copy
import math
import os
import pickle
import pickletools
from pathlib import Path

import numpy as np
import pytest

import gumption
from gumption.evolve import Network
from gumption.model import walk
from gumption.support import pickles
from gumption.terrain import Terrain

SAVED = Path(__file__).parent / "saved"
ROW = {"gap": 10, "heard": True}


def unpickled(name, version=1):
    data = (SAVED / f"pickles-{version}" / f"{name}.pickle").read_bytes()
    if b"PosixPath" in data and os.name == "nt":
        pytest.skip("Python itself cannot move a pickled path between systems")
    return pickle.loads(data)


@pytest.fixture(params=[1, 2])
def saved(request, monkeypatch):
    monkeypatch.chdir(SAVED)  # the pickles name their files from here
    return lambda name: unpickled(name, request.param)


def test_a_brain_keeps_its_text_and_places_and_decides_as_its_file_does(saved):
    brain, fresh = saved("brain"), gumption.load("language-1.brain")
    assert (brain.name, brain.dumps()) == ("keeper", fresh.dumps())
    assert brain(**ROW) == fresh(**ROW)
    place = brain.model.named["nerve"].place
    assert (place.source.path, place.line) == ("language-1.brain", 12)
    assert place.text == "param nerve = 3 in 0..10"
    files = {part.place.source.path for part in walk(brain.model) if part.place}
    assert files == {"language-1.brain", "rules-1.xml"}
    assert brain.explain(**ROW).rules[0].line == 29


def test_brains_from_other_formats_and_the_builder(saved):
    assert tuple(saved("brain-xml")(enemy=True)) == (True, "stand", 10)
    shut, wide = 0.5, 0.5 * max(0.5**2, 1 - 0.5)
    flow = (2 * shut + 8 * wide) / (shut + wide)
    assert saved("brain-fll")(heat=0.5).flow == pytest.approx(flow)
    assert saved("brain-built")(x=1)._asdict()["sum so far"] == 0.1 + 0.2


def test_an_evolved_brain_keeps_its_comments(saved):
    brain = saved("brain-evolved")
    assert brain.dumps() == "# Climb.\nparam p = 2.5 in 0..4\ninput x\noutput y = p * x\n"
    assert brain(x=2).y == 5


def test_an_agent_carries_on_and_can_read_its_file_again(saved):
    agent, twin = saved("agent"), gumption.load("language-1.brain").agent(params={"nerve": 5})
    assert twin.step(ROW, dt=0.5) == saved("decision")
    assert (agent.params["nerve"], agent.memory["travelled"]) == (5, 1 + 5 * 0.5)
    assert agent.memory["mood.alert"] == pytest.approx(1 - math.exp(-1))
    assert agent.snapshot()["seed"] == 7
    assert agent.step(ROW, dt=0.5) == twin.step(ROW, dt=0.5)
    agent.reload()
    assert agent.step(ROW, dt=0.5) == twin.step(ROW, dt=0.5)
    assert saved("decision").tactic == "attack"


def test_a_crowd_keeps_its_ids_params_memory_and_random_numbers(saved):
    crowd = saved("crowd")
    assert (crowd.ids.tolist(), crowd.params["gain"].tolist()) == ([0, 2, 3], [1, 3, 4])
    results = crowd.step({"x": 1})
    assert results["sum so far"].tolist() == [1.5, 4.5, 6]
    twin = crowd.brain.agent(seed=3 + 2)
    assert results["roll"][1] == [twin.step({"x": 0}).roll for _ in range(2)][1]
    assert crowd.add().tolist() == [5]


def test_a_network(saved):
    network = saved("network")
    assert network.weights.tolist() == [1, 2, 1, 0.5, -1, 0, 0, 0, 3, 5]
    first = 3 * (1 + 2 * 2 + 0.5)
    assert [network([1, 2])[0] for _ in range(2)] == [first, 3 * (1 + 2 * 2 + first + 0.5)]


def test_a_terrain_keeps_its_edits_and_layers_and_takes_more(saved):
    land = saved("terrain")
    assert (land.cell_size, land.origin, land.up, land.diagonal) == ((2, 3), (10, 20), "y", "anti")
    assert (land.heights.dtype, land.heights[2, 4], land.name) == (np.float32, 6, "ridge")
    assert np.argwhere(np.isnan(land.heights)).tolist() == [[4, 0]]
    assert land.layer("soil", 13, 24) == 1 * 8 + 1
    eye, target = (12, 3, 23), (24, 3, 23)
    assert land.raycast(eye, target).point.tolist() == pytest.approx([17, 3, 23])
    land.edit(0, 4, np.zeros((5, 1)))
    twin = Terrain(np.zeros((5, 9)), (2, 3), origin=(10, 20), up="y", diagonal="anti")
    twin.set_opacity("fog", 0.25, height=2)
    twin.set_opacity("reeds", 0.5, height=0.5)
    for height in (0.25, 1, 3):
        ray = (12, height, 24), (24, height, 24)
        assert land.visibility(*ray) == twin.visibility(*ray) > 0


def test_new_pickles_name_nothing_internal_and_say_their_version(saved):
    for path in (SAVED / "pickles-2").iterdir():
        data = pickle.dumps(saved(path.stem), protocol=2)
        names = {name for code, name, _ in pickletools.genops(data) if code.name == "GLOBAL"}
        assert {name for name in names if "gumption" in name} == {"gumption _unpickle"}, path
    with pytest.raises(gumption.BrainError, match="newer Gumption"):
        gumption._unpickle("brain", pickles.VERSION + 1)


class Island(Terrain):
    pass


class Reflex(Network):
    pass


def test_subclasses_stay_themselves_and_copies_share_nothing():
    land = Island(np.zeros((2, 2)))
    land.set_layer("soil", 1)
    twin = copy.deepcopy(land)
    twin.edit(0, 0, [[5]])
    twin.layers["soil"][0, 0] = 2
    assert (type(twin), land.heights[0, 0], land.layers["soil"][0, 0]) == (Island, 0, 1)
    assert type(pickle.loads(pickle.dumps(Reflex([1, 1])))) is Reflex


def test_a_module_that_never_existed_is_still_missing():
    with pytest.raises(ModuleNotFoundError):
        import gumption.runtime.nothing  # noqa: F401
    with pytest.raises(ImportError):
        from gumption.runtime.brain import nothing  # noqa: F401


def test_version_3_holds_teams_lists_and_sight():
    crowd = unpickled("team", 3)
    assert crowd.teams.tolist() == ["a", "a", "b"]
    assert crowd.memory["naps"].tolist() == [2, 2, 1]
    crowd.finish("tuck", [1])  # the first was answered before it was pickled
    found = crowd.step({"bed": {"id": [20, 10], "soft": [2, 1]}}, 1)
    assert found["asleep_in"].tolist() == [20, 10, -1]
    assert found["warm"].tolist() == [0, 3 + 4, 0]
    assert not crowd.brain.model.lenient
    grid = unpickled("grid", 3)  # a row of floor, a window, floor, a wall and floor
    assert np.isinf(grid.costs).tolist() == [[False, True, False, True, False]]
    assert grid.visible((0.5, 0.5), (2.5, 0.5)) and not grid.visible((2.5, 0.5), (4.5, 0.5))
