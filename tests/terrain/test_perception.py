import numpy as np
import pytest

import gumption
from gumption.terrain import Terrain
from tests.terrain.scenes import place

LINE = [(0, 5, 1), (3, 5, 1), (7, 5, 1), (40, 5, 1)]


@pytest.fixture
def plain():
    return Terrain(np.zeros((11, 11)))


@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize("up", ["z", "y"])
def test_sightings_are_the_pairs_that_brute_force_finds(axes, up):
    rng, count, order = np.random.default_rng(axes), 300, [0, 1, 2] if up == "z" else [0, 2, 1]
    land = Terrain.generate(65, relief=12, origin=(-30, -30), up=up)
    land.set_opacity("fog", 0.02, height=3)
    eyes = place(land, rng.uniform(-5, 70, (count, 2)), 2)
    eyes[0, 0] = 1e12
    facing, teams = rng.normal(size=(count, axes)), rng.integers(3, size=count)
    within, fov = rng.uniform(0, 40, count), rng.uniform(0, 360, count)
    within[1] = np.inf
    given = facing if axes == 2 else facing[:, order]
    seen = land.perceive(eyes[:, order], within=within, facing=given, fov=fov, teams=teams)

    who, whom = np.indices((count, count)).reshape(2, -1)
    who, whom = who[teams[who] != teams[whom]], whom[teams[who] != teams[whom]]
    offsets = eyes[whom] - eyes[who]
    distance = np.linalg.norm(offsets, axis=1)
    cosine = (offsets[:, :axes] * facing[who]).sum(axis=1)
    cosine /= np.linalg.norm(offsets[:, :axes], axis=1) * np.linalg.norm(facing[who], axis=1)
    degree = land.visibility(eyes[who][:, order], eyes[whom][:, order])
    kept = (
        (distance <= within[who]) & (np.degrees(np.arccos(cosine)) <= fov[who] / 2) & (degree > 0)
    )
    assert kept.sum() > 500
    assert np.array_equal([seen.observer, seen.target], [who[kept], whom[kept]])
    np.testing.assert_allclose([seen.distance, seen.visibility], [distance[kept], degree[kept]])
    turn = (offsets[:, 0] + 1j * offsets[:, 1]) / (facing[who, 0] + 1j * facing[who, 1])
    np.testing.assert_allclose(seen.bearing, np.angle(turn[kept], deg=True), atol=1e-9)


def test_a_dense_crowd_is_the_same_on_any_number_of_threads(plain):
    eyes = np.random.default_rng(0).uniform(0, 10, (1100, 3))
    one, two = (plain.perceive(eyes, within=3, threads=threads) for threads in (1, 2))
    near = np.linalg.norm(eyes[:, None] - eyes, axis=2) <= 3
    expected = np.nonzero(near & ~np.eye(1100, dtype=bool))
    assert np.array_equal([one.observer, one.target], expected)
    assert np.array_equal([two.observer, two.target], expected)


def test_the_edges_of_the_range_and_cone_count_as_inside(plain):
    targets = [(3, 3, 1), (5, 0, 1), (3, 3.01, 1), (5.01, 0, 1), (0, 0, 1)]
    seen = plain.perceive((0, 0, 1), targets, within=5, facing=(1, 0), fov=90)
    assert seen.target.tolist() == [0, 1, 4]


def test_nearest_gives_a_row_for_each_observer(plain):
    columns = plain.perceive(LINE, within=10).nearest()
    assert {name: column.tolist() for name, column in columns.items()} == {
        "seen": [True, True, True, False],
        "count": [2, 2, 2, 0],
        "target": [1, 0, 1, -1],
        "distance": [3, 3, 4, np.inf],
        "bearing": [0, 180, 180, 0],
        "visibility": [1, 1, 1, 0],
    }


def test_empty_crowds_see_nothing(plain):
    assert len(plain.perceive([]).nearest()["seen"]) == 0
    assert plain.perceive(LINE, []).nearest()["target"].tolist() == [-1] * 4


def test_a_brain_picks_the_best_target_and_a_crowd_takes_the_columns(plain):
    scorer = gumption.loads("input distance\ninput worth\noutput appeal = worth - distance")
    seen, worth = plain.perceive(LINE, within=10), np.array([0, 1, 9, 0])
    best = seen.best(scorer, {"worth": worth[seen.target]})
    assert best["target"].tolist() == [2, 2, 1, -1]
    assert best["score"].tolist() == [2, 5, -3, -np.inf]
    assert plain.perceive(LINE, within=1).best(scorer, {"worth": 1})["target"].tolist() == [-1] * 4

    guard = gumption.loads(
        "input seen\ninput distance 0..10\noutput alarm = seen * (10 - distance)"
    )
    assert guard.crowd(4).step(best, dt=0.1)["alarm"].tolist() == [3, 6, 6, 0]
    with pytest.raises(ValueError, match="input 'worth' has no column"):
        seen.best(scorer)
    with pytest.raises(ValueError, match="each of the 6 sightings"):
        seen.best(scorer, {"worth": worth})
    with pytest.raises(ValueError, match="Did you mean 'appeal'"):
        seen.best(scorer, output="apeal")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fov": 90}, "needs facing"),
        ({"facing": [(1, 0), (0, 0), (1, 0), (1, 0)]}, r"facing\[1\] is zero"),
        ({"facing": [1, 2, 3, 4]}, "one direction or 4"),
        ({"within": -1}, "within must be from 0"),
        ({"within": [1, 2]}, "one number or 4"),
        ({"teams": [1, 2]}, "teams must have shape"),
        ({"targets": [(0, 0, 0), (np.nan, 0, 0)]}, r"targets\[1\]"),
    ],
)
def test_bad_options_are_named(plain, options, message):
    with pytest.raises(ValueError, match=message):
        plain.perceive(LINE, **options)


@pytest.mark.parametrize("spread", [(3000, 1), (1, 3000), (60, 60), (1e5, 1e5)])
def test_a_crowd_of_any_shape_finds_each_neighbour_once(spread):
    """Far buckets share slots, and runs of them wrap round the table."""
    rng, land = np.random.default_rng(0), Terrain(np.full((2, 2), -1.0))
    for count in (3, 9, 40, 400):
        plan = rng.uniform(-1, 1, (count, 2)) * spread
        plan = np.concatenate([plan, plan + rng.normal(size=plan.shape) * 5])
        eyes, within = np.pad(plan, ((0, 0), (0, 1))), rng.choice([7, 7, 7, 2, 30], len(plan))
        gaps = np.linalg.norm(eyes[:, None] - eyes, axis=2)
        seen = land.perceive(eyes, within=within)
        expected = np.nonzero((gaps > 0) & (gaps <= within[:, None]))
        assert np.array_equal([seen.observer, seen.target], expected)


def test_bearings_are_right_to_the_last_few_bits_and_exact_at_the_eight_winds(plain):
    plan = np.random.default_rng(0).normal(size=(5000, 2)) * np.logspace(-9, 9, 5000)[:, None]
    winds = [(0, 0), (3, 0), (3, 3), (0, 3), (-3, 3), (-3, 0), (-3, -3), (0, -3), (3, -3)]
    targets = np.pad(np.concatenate([winds, plan]), ((0, 0), (0, 1)))
    bearing = plain.perceive((0, 0, 0), targets).bearing
    assert bearing[:9].tolist() == [0, 0, 45, 90, 135, 180, -135, -90, -45]
    np.testing.assert_allclose(bearing[9:], np.angle(plan @ (1, 1j), deg=True), rtol=2e-15)
