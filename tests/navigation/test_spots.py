import numpy as np
import pytest
from scipy.spatial.distance import pdist

import gumption
from gumption.navigation import NavGrid, spots
from gumption.terrain import Terrain
from tests.navigation.reference import cells, cheapest, random_costs

SCORER = gumption.loads("input cost\ninput exposure\noutput score = -cost - 1000 * exposure")


def one_by_one(found, order, spacing):
    """The plain rule: in this order, take each spot whose agent has none and that has room."""
    chosen = {}
    for index in order:
        gaps = [np.linalg.norm(found.point[index] - point) for point in chosen.values()]
        if found.agent[index] not in chosen and all(gap >= max(spacing, 1e-9) for gap in gaps):
            chosen[found.agent[index]] = found.point[index]
    return {agent: point.tolist() for agent, point in chosen.items()}


def test_the_candidates_are_the_cells_within_a_cost():
    costs = random_costs(np.random.default_rng(1), "any", (25, 25))
    starts = np.argwhere(np.isfinite(costs))[::100]
    positions = starts[:, ::-1] + 0.3
    found = NavGrid(costs).spots(positions, within=20)
    for agent, start in enumerate(starts):
        expected, own = cheapest(costs, [start]), found.agent == agent
        assert np.array_equal(found.point[own], np.argwhere(expected <= 20)[:, ::-1] + 0.5)
        assert found.cost[own] == pytest.approx(expected[expected <= 20])
    assert found.distance == pytest.approx(np.hypot(*(found.point - positions[found.agent]).T))
    assert not found.exposure.any()
    sparse = NavGrid(costs).spots(positions, within=20, stride=3)
    assert np.array_equal(sparse.point, found.point[(found.point % 3 == 0.5).all(1)])


def test_exposure_is_the_terrains_line_of_sight():
    land = Terrain.generate(33, relief=12, roughness=1, seed=2)
    land.set_opacity("mist", 0.02, height=50)
    grid = NavGrid.from_terrain(land, max_slope=80)
    eyes = grid.above([(2, 2), (30, 20)], 0.2)
    found = grid.spots((16, 16), within=14, threats=eyes, height=1)
    x, y = found.point.T
    heads = np.column_stack([x, y, land.height(x, y) + 1])
    assert np.array_equal(found.exposure, np.max([land.visibility(eye, heads) for eye in eyes], 0))
    assert 0.05 < (found.exposure == 0).mean() < 0.95


def test_walls_hide_on_a_plain_grid():
    grid = NavGrid(cells("...../..#../....."))
    found = grid.spots((0.5, 0.5), threats=(0.5, 1.5))
    hidden = found.point[found.exposure == 0].tolist()  # lines to x = 3.5 only touch its corners
    assert hidden == [[4.5, 0.5], [3.5, 1.5], [4.5, 1.5], [4.5, 2.5]]


@pytest.mark.parametrize("spacing", [0, 1, 2.5])
def test_no_two_agents_get_the_same_place(spacing):
    rng = np.random.default_rng(0)
    costs = rng.uniform(1, 2, (30, 30))
    costs[12:18, 22] = np.inf
    grid, options = NavGrid(costs), {"within": 25, "threats": [(3, 15)]}
    positions = rng.uniform(8, 20, (14, 2))
    found = grid.spots(positions, **options)
    order = np.argsort(found.cost + 1000 * found.exposure, kind="stable")
    best = found.best(SCORER, spacing=spacing)
    assert dict(enumerate(best["point"].tolist())) == one_by_one(found, order, spacing)
    assert pdist(best["point"]).min() >= max(spacing, 1)
    assert best["score"] == pytest.approx(-best["cost"] - 1000 * best["exposure"])

    cover = grid.cover(positions, spacing=spacing, **options)
    expected = one_by_one(found, order[found.exposure[order] == 0], spacing)
    assert len(expected) > 3
    assert cover["found"].tolist() == [agent in expected for agent in range(14)]
    assert cover["point"].tolist() == [expected.get(i, p) for i, p in enumerate(positions.tolist())]


def test_an_agent_with_nowhere_to_go_keeps_its_place():
    grid, positions = NavGrid(cells("..#")), [[0.25, 0.5], [2.5, 0.5], [9, 9]]
    cover = grid.cover(positions, threats=(1.5, 0.5))
    assert cover["point"].tolist() == positions and not cover["found"].any()
    assert grid.spots(positions).best(SCORER)["found"].tolist() == [True, False, False]
    assert grid.cover([], threats=[])["point"].shape == (0, 2)
    assert grid.spots([]).best(SCORER)["score"].shape == (0,)


def test_bad_input_is_named(monkeypatch):
    grid = NavGrid(np.ones((5, 5)))
    for options, message in [
        ({"within": np.nan}, "within"),
        ({"threats": [(1, np.nan)]}, "threats"),
        ({"threats": [(1, 1), (9, 1)]}, "threats\\[1\\].*off the map"),
        ({"stride": 0}, "stride"),
    ]:
        with pytest.raises(ValueError, match=message):
            grid.spots((1, 1), **options)
    with pytest.raises(ValueError, match=r"each of the 25 spots.*\.agent"):
        grid.spots((1, 1)).best(SCORER, {"cost": [1, 2, 3, 4]})
    monkeypatch.setattr(spots, "MAX_SPOTS", 30)
    with pytest.raises(ValueError, match="over 30 spots"):
        grid.spots([(1, 1), (2, 2)])


@pytest.mark.parametrize("radius", [0.3, 0.5, 0.9])
def test_a_spot_is_hidden_exactly_when_the_whole_body_is(radius):
    rng = np.random.default_rng(3)
    floor = rng.random((24, 24)) > 0.07
    floor[10:14, 10:14] = True
    grid, eye = NavGrid(floor, radius=radius), (12.13, 11.71)
    found = grid.spots((12, 12), within=99, threats=eye)
    rim = np.exp(2j * np.pi * np.arange(2000) / 2000) * radius * (1 - 1e-9)
    rim = np.column_stack([rim.real, rim.imag])
    shows = np.array([grid.visible(eye, point + rim).any() for point in found.point])
    assert np.array_equal(found.exposure == 1, shows)
    assert (shows & ~grid.visible(eye, found.point)).sum() > 5 and (~shows).sum() > 5


def test_cover_on_a_terrain_hides_the_shoulders_too():
    land = Terrain.generate(33, relief=9, roughness=0.8, seed=2)
    grid = NavGrid.from_terrain(land, radius=0.5, max_slope=80)
    eye = grid.above((3, 3), 1.7)
    found = grid.spots((16, 16), threats=eye)
    hidden = found.point[found.exposure == 0]
    assert len(hidden) > 20
    for angle in np.linspace(0, 6, 13):
        shoulders = grid.above(hidden, 1.7) + 0.5 * np.array([np.cos(angle), np.sin(angle), 0])
        assert not land.visible(eye, shoulders).any()


def test_each_agent_may_have_threats_of_its_own():
    grid, agents = NavGrid(cells("......./...#.../.......")), [(3.5, 0.5)] * 3
    west, east = (0.5, 1.5), (6.5, 1.5)
    cover = grid.cover(agents, threats=[[west], [east], []])
    assert cover["point"].tolist() == [[4.5, 1.5], [2.5, 1.5], [3.5, 0.5]]
    both = grid.cover(agents[:2], threats=np.array([[west, east], [west, west]]))
    assert both["found"].tolist() == [False, True]
    with pytest.raises(ValueError, match="3 agents but 2 lists"):
        grid.cover(agents, threats=[[west], [east]])


def test_a_threat_on_water_looks_from_there():
    grid = NavGrid(cells("###.."), opaque=~cells(".#..."))
    assert grid.cover((4.5, 0.5), threats=(0.5, 0.5))["found"].all()


@pytest.mark.parametrize("refusal", [-np.inf, np.nan])
def test_best_refuses_a_score_of_minus_infinity_or_nan(refusal):
    class Scores:
        inputs, outputs = ["own"], ["score"]

        def evaluate(self, columns, outputs):
            return {"score": columns["own"]}

    grid, agents = NavGrid(np.ones((3, 3))), [(0.5, 0.5), (2.5, 2.5)]
    found = grid.spots(agents)
    best = found.best(Scores(), {"own": np.where(found.agent == 0, refusal, 1)})
    assert best["found"].tolist() == [False, True] and best["point"][0].tolist() == [0.5, 0.5]
    best = grid.perceive(agents).best(Scores(), {"own": [refusal, 1]})
    assert best["seen"].tolist() == [False, True] and best["target"].tolist() == [-1, 0]


def test_a_cost_layer_cannot_change_behind_its_grid():
    land = Terrain(np.zeros((6, 21)))
    land.set_layer("mud", 1.0)
    earlier = land.layers["mud"]
    grid = NavGrid.from_terrain(land, cost="mud")
    mud = land.layers["mud"]
    assert isinstance(mud.max(), float) and type(mud + 1) is np.ndarray
    mud[:, 10] = np.inf
    assert not grid.path((1, 1), (19, 1)).found and land.layer("mud", 10.5, 1) == np.inf
    for change in (lambda: earlier.fill(2), lambda: mud[0].fill(2), lambda: np.copyto(mud, 2)):
        with pytest.raises(ValueError, match="read-only"):
            change()
    with pytest.raises(ValueError, match="costs must be"):
        mud[0, 0] = -1
    land.set_layer("mud", mud)
    land.layers["mud"][2, 10] = 3
    assert grid.path((1, 1), (19, 1)).found and mud[0, 0] == 1
    land.remove_layer("mud")
    assert (grid.costs == 1).all()


@pytest.mark.parametrize("on_hills", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_cover_is_the_cheapest_of_all_the_hidden_spots(seed, on_hills):
    rng, radius = np.random.default_rng(seed), 0.4 * (seed > 0)
    grid = NavGrid(rng.random((64, 64)) > 0.01, radius=radius)
    if on_hills:
        grid = NavGrid.from_terrain(Terrain.generate(65, relief=9, seed=seed), radius=radius)
    agents, within = rng.uniform(20, 44, (10, 2)), rng.uniform(0, 45, 10)
    threats = rng.uniform(1, 63, (10, 2, 2) if seed % 2 else (2, 2))
    found = grid.spots(agents, threats=threats, within=within)
    order = np.lexsort((found.agent, found.cost))
    expected = one_by_one(found, order[found.exposure[order] == 0], 2.5)
    cover = grid.cover(agents, threats=threats, within=within, spacing=2.5)
    assert expected
    assert {k: cover["point"][k].tolist() for k in np.flatnonzero(cover["found"])} == expected
