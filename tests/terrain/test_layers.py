import numpy as np
import pytest

from gumption.terrain import Terrain
from tests.terrain.scenes import place


def test_a_layer_is_read_at_points_and_at_hits():
    land = Terrain(np.zeros((3, 4)), 10)
    land.set_layer("friction", [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]])
    land.set_layer("soil", np.full((3, 4), "clay"))
    assert land.layer("friction", 25, 5) == 0.3
    np.testing.assert_array_equal(land.layer("friction", [5, 30, 31], 20), [0.4, 0.6, np.nan])
    assert land.layer("friction", land.raycast((15, 15, 1), (15, 15, -1))) == 0.5
    hits = land.raycast((15, 15, 1), [(15, 15, -1), (15, 15, 2)])
    assert land.layer("soil", hits, default="air").tolist() == ["clay", "air"]


def test_level_cover_follows_the_law_of_absorption():
    land = Terrain(np.zeros((11, 11)), 2)
    forest = np.zeros((10, 10))
    forest[:, 2:5] = 0.1
    land.set_opacity("forest", forest, height=4)
    assert land.visibility((-9, 3, 1), (30, 3, 1)) == pytest.approx(0.9**6)
    assert land.visibility((0, 3, 5), (20, 3, 5)) == 1
    assert land.visibility((5, 3, 10), (5, 3, 0)) == pytest.approx(0.9**4)
    assert land.visibility((5, 3, 1), (5, 3, 1)) == 1
    assert land.visibility((0, 3, 1), (1, 3, -1)) == 0
    land.set_opacity("smoke", 0.5, height=np.inf)
    assert land.visibility((3, 3, 1), (5, 3, 1)) == pytest.approx(0.9 * 0.5**2)
    land.remove_layer("smoke")
    land.layers["forest"][:, 2] = 1
    assert land.visibility((0, 3, 1), [(20, 3, 1), (4, 3, 1)]).tolist() == [0, 1]


@pytest.mark.parametrize("diagonal", ["main", "anti"])
def test_cover_on_hills_matches_numerical_integration(diagonal):
    rng = np.random.default_rng(0)
    land = Terrain.generate(12, relief=4, cell_size=(2, 3), origin=(5, -9), diagonal=diagonal)
    land.edit(5, 5, np.nan)
    depths = rng.uniform(0, 5, (11, 11))
    land.set_opacity("scrub", rng.uniform(0, 0.2, (11, 11)), height=depths)
    land.set_layer("depth", depths)
    a, b = (place(land, rng.uniform(-2, 13, (30, 2)), rng.uniform(1, 5, 30)) for _ in "ab")
    along = (np.arange(8000) + 0.5)[:, None, None] / 8000
    x, y, z = (a + along * (b - a)).T
    covered = z < land.height(x, y) + land.layer("depth", x, y)
    kept = np.where(covered, np.log1p(-land.layer("scrub", x, y)), 0).mean(axis=1)
    expected = np.exp(kept * np.linalg.norm(b - a, axis=1)) * land.visible(a, b)
    assert land.visibility(a, b) == pytest.approx(expected, abs=2e-3)
    assert np.array_equal(land.visibility(a, b), land.visibility(b, a))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda land: land.layer("fricton", 0, 0), "Did you mean 'friction'"),
        (lambda land: land.layer("friction", 0), "x and y, or a hit"),
        (lambda land: land.set_layer("friction", [1, 2]), r"shape \(2, 2\) for the cells"),
        (lambda land: land.set_opacity("friction", 1.5, height=1), "from 0 to 1"),
        (lambda land: land.set_opacity("friction", 0.5, height=np.nan), "height must be"),
    ],
)
def test_a_bad_layer_is_refused_and_the_old_one_kept(call, message):
    land = Terrain(np.zeros((3, 3)))
    land.set_layer("friction", 0.7)
    with pytest.raises(ValueError, match=message):
        call(land)
    assert land.layer("friction", 1, 1) == 0.7


def test_a_masked_cell_has_no_value():
    land = Terrain(np.zeros((2, 3)))
    land.set_layer("friction", np.ma.array([[0.5, 0.25]], mask=[[False, True]]))
    assert land.layer("friction", 0.5, 0.5) == 0.5
    assert np.isnan(land.layer("friction", 1.5, 0.5))
