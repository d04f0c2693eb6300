"""Seeded properties. `test_native` runs this file again with Numba's bounds checks on."""

import os
from fractions import Fraction

import numpy as np
import pytest

from gumption.terrain import Terrain
from tests.terrain.oracle import Oracle
from tests.terrain.scenes import awkward_rays, place, random_land, vertices

# The checked run compiles everything anew in any case, so it takes the other type of height.
DTYPE = np.float32 if os.environ.get("NUMBA_BOUNDSCHECK") else np.float64


def assert_matches_oracle(land, a, b):
    oracle = Oracle(land)
    seen, hits = land.visible(a, b), land.raycast(a, b)
    for i in range(len(a)):
        fraction, struck = oracle.first_hit(a[i], b[i])
        ray = f"{a[i].tolist()} to {b[i].tolist()}"
        assert seen[i] == (fraction is None), ray
        assert hits.found[i] == (fraction is not None), ray
        if fraction is not None:
            assert hits.fraction[i] == pytest.approx(float(fraction), abs=1e-6), ray
            p, q, r = oracle.points[struck].transpose(1, 0, 2)
            normals = np.cross(q - p, r - p)
            normals /= np.linalg.norm(normals, axis=1, keepdims=True)
            right = np.abs(normals - hits.normal[i]).max(axis=1) < 1e-9
            assert tuple(hits.cell[i]) in [oracle.cells[k] for k in np.array(struck)[right]], ray


@pytest.mark.parametrize("seed", range(16))
def test_awkward_rays_agree_with_rational_arithmetic(seed):
    land = random_land(seed, dtype=DTYPE)
    assert_matches_oracle(land, *awkward_rays(land, seed, 70))


@pytest.mark.parametrize("diagonal", ["main", "anti"])
def test_long_rays_agree_with_rational_arithmetic_in_all_eight_sectors(diagonal):
    heights = Terrain.generate((70, 75), relief=12, seed=1).heights.astype(DTYPE)
    land = Terrain(heights, (2, 3), diagonal=diagonal)
    angles = np.radians(np.arange(32) * 11.25 + 4)
    reach = 33 * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    lifts = np.tile([0.5, 2, 5, 12], 8)
    a, b = place(land, 35 - reach, lifts), place(land, 35 + reach, lifts)
    assert 0 < land.visible(a, b).sum() < 32
    assert_matches_oracle(land, a, b)


@pytest.mark.parametrize("distance", [1e3, 1e9, 1e15, 1e40])
def test_rays_from_far_away_are_exact_too(distance):
    for seed in range(4):
        land = random_land(seed, 8, DTYPE)
        a, b = awkward_rays(land, seed, 12)
        far = b + distance * (b - a)
        assert_matches_oracle(land, a, far)
        assert_matches_oracle(land, far, a - distance * (b - a))


@pytest.mark.parametrize("seed", range(24))
def test_sight_is_symmetric_and_agrees_with_first_hits(seed):
    land = random_land(seed, 150, DTYPE)
    a, b = awkward_rays(land, seed, 2000)
    seen = land.visible(a, b)
    assert np.array_equal(seen, land.visible(b, a))
    assert np.array_equal(seen, ~land.raycast(a, b).found)
    assert np.array_equal(seen, ~land.raycast(b, a).found)


@pytest.mark.parametrize("seed", range(24))
def test_a_viewshed_agrees_with_visible_on_every_vertex(seed):
    land = random_land(seed, 90, DTYPE)
    for eye, lift in zip(awkward_rays(land, seed, 6)[0], [0, 0, 0.5, 1, 2, 5], strict=True):
        targets = vertices(land, lift)
        expected = land.visible(eye, np.nan_to_num(targets)) & ~np.isnan(targets[:, 2])
        assert np.array_equal(land.viewshed(eye, lift).ravel(), expected), eye.tolist()


@pytest.mark.parametrize("eye", [(-300, 20, 60), (1e7, 1e7, 3e6), (-1e30, 5, 1e29), (9, 9, 1e9)])
def test_a_viewshed_from_far_away_agrees_with_visible(eye):
    land = Terrain(Terrain.generate(33, relief=20).heights.astype(DTYPE))
    assert np.array_equal(land.viewshed(eye, 1).ravel(), land.visible(eye, vertices(land, 1)))


@pytest.mark.parametrize("seed", range(8))
def test_height_is_the_surface_rounded_up(seed):
    land = random_land(seed, dtype=DTYPE)
    oracle = Oracle(land)
    x, y, _ = awkward_rays(land, seed, 40)[0].T
    for point in zip(x, y, land.height(x, y), strict=True):
        fraction, _ = oracle.first_hit((*point[:2], 64), (*point[:2], -64))
        if fraction is None:
            assert np.isnan(point[2])
        else:
            assert 0 <= Fraction(point[2]) - (64 - 128 * fraction) < 1e-13


@pytest.mark.parametrize("seed", range(8))
def test_an_edited_map_answers_as_a_new_one_does(seed):
    land = random_land(seed, 120, DTYPE)
    rng = np.random.default_rng(seed)
    for value in (40, np.nan, -30, 15):
        row, col = np.minimum(8 * rng.integers(0, 12, 2), np.array(land.heights.shape) - 1)
        land.edit(row, col, np.full_like(land.heights[row : row + 9, col : col + 1], value))
    fresh = Terrain(land.heights, land.cell_size, origin=land.origin, diagonal=land.diagonal)
    a, b = awkward_rays(land, seed, 4000)
    assert np.array_equal(land.visible(a, b), fresh.visible(a, b))


def test_extreme_coordinates_neither_crash_nor_hang():
    rng = np.random.default_rng(0)
    extremes = [0, -0.0, 5e-324, -1e-300, 1e-17, 1, 7, 8, 2.0**31, -(2.0**63), 1e19, 1e50, -1e50]
    for seed in range(6):
        land = random_land(seed, dtype=DTYPE)
        land.set_opacity("haze", 0.1, height=2)
        a, b = rng.choice(extremes, (2, 300, 3))
        degrees = land.visibility(a, b)
        assert ((degrees >= 0) & (degrees <= land.visible(a, b))).all()
        assert not (land.raycast(a, b).fraction < 0).any()
        assert not np.isinf(land.height(a[:, 0], a[:, 1])).any()
        assert (land.perceive(a[:60], within=np.abs(b[:60, 0])).visibility > 0).all()
        for eye in a[:10]:
            assert not land.viewshed(eye)[np.isnan(land.heights)].any()


@pytest.mark.parametrize("seed", range(4))
def test_a_ray_gets_the_same_answer_alone_and_in_a_batch_of_any_length(seed):
    land = random_land(seed, 150, DTYPE)
    a, b = awkward_rays(land, seed, 400)
    hits = land.raycast(a, b)
    assert [land.raycast(*ray).fraction for ray in zip(a, b, strict=True)] == hits.fraction.tolist()
    assert [land.visible(*ray) for ray in zip(a, b, strict=True)] == (~hits.found).tolist()
    for count in (0, 1, 2, 7, 8, 9, 127, 128, 129, 257):
        assert np.array_equal(land.visible(a[:count], b[:count]), ~hits.found[:count])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("seed", range(8))
def test_a_point_gets_the_same_ground_alone_and_in_a_batch(seed, dtype):
    land, rng = random_land(seed, dtype=dtype), np.random.default_rng(seed)
    cells = rng.uniform(-1, land.heights.shape[::-1], (300, 2))
    cells[:100], cells[100:200] = np.floor(cells[:100]) + 0.5, np.round(cells[100:200] * 8) / 8
    land.set_layer("number", rng.random(np.subtract(land.heights.shape, 1)))
    x, y = (land.origin + cells * land.cell_size).T
    for query in (land.height, land.normal, lambda x, y: land.layer("number", x, y)):
        np.testing.assert_array_equal(query(x, y), list(map(query, x.tolist(), y.tolist())))
