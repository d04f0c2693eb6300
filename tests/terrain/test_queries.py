import math

import numpy as np
import pytest

from gumption.terrain import Terrain
from tests.terrain.scenes import awkward_rays, random_land

NAN = math.nan


@pytest.mark.parametrize(("x", "y", "z"), [(1, 1, 4), (1, 0.5, 2), (2, 2, 0)])
def test_a_vertical_ray_on_a_grid_line_hits(x, y, z):
    hit = Terrain([[0, 0, 0], [0, 4, 0], [0, 0, 0]]).raycast((x, y, 10), (x, y, -10))
    assert hit.found
    assert hit.point == pytest.approx((x, y, z))


def test_the_last_partial_chunk_is_searched():
    hit = Terrain(np.zeros((21, 21))).raycast((0.5, 10.25, 19), (20, 10.25, -0.5))
    assert hit.point == pytest.approx((19.5, 10.25, 0))
    assert hit.cell == (10, 19)
    assert hit.normal.tolist() == [0, 0, 1]


def test_cells_may_be_scaled():
    hit = Terrain([[5, 5], [5, 5]], (20, 2)).raycast((15, 1, 10), (15, 1, 0))
    assert hit.point.tolist() == [15, 1, 5]


def test_the_diagonal_decides_what_blocks():
    ray = (0.25, 0.75, 1.5), (0.75, 0.25, 1.5)
    assert Terrain([[0, 0], [0, 4]]).raycast(*ray).fraction == 0.25
    assert Terrain([[0, 0], [0, 4]], diagonal="anti").visible(*ray) is True


def test_a_target_on_the_ground_is_visible_but_not_one_a_hair_under_it():
    land = Terrain(np.zeros((2, 2)))
    assert land.visible((0.5, 0.25, 1), (0.5, 0.25, 0)) is True
    assert land.visible((0.5, 0.25, 1), (0.5, 0.25, -5e-324)) is False


def test_a_ray_falls_through_a_hole():
    heights = np.zeros((3, 5))
    heights[1, 2] = NAN
    for land in (Terrain(heights), Terrain(np.ma.masked_equal(np.nan_to_num(heights, nan=7), 7))):
        miss = land.raycast((2, 1, 5), (2, 1, -5))
        assert (miss.found, miss.fraction, miss.cell) == (False, math.inf, (-1, -1))
        assert np.isnan([miss.point, miss.normal]).all()
        assert land.raycast((0.5, 1, 5), (0.5, 1, -5)).point[2] == 0


@pytest.mark.parametrize("shape", [(1025, 1025), (2, 300_000)])
@pytest.mark.parametrize("z", [0, 1])
def test_a_long_ray_over_level_ground_is_visible(shape, z):
    assert Terrain(np.zeros(shape)).visible((0, 0, z), (shape[1] - 1, shape[0] - 1, z))


def test_a_ray_that_comes_in_under_the_rim_hits_at_the_rim():
    land = Terrain(np.ones((3, 3)))
    assert land.raycast((-2, 1, 0), (2, 1, 0)).point.tolist() == [0, 1, 0]
    assert land.raycast((1, 1, 0), (1, 1, 9)).fraction == 0
    assert land.visible((-2, 1, 0), (-1, 1, 0))


def test_a_tilted_plane_has_its_height_slope_and_normal_everywhere():
    rows, cols = np.indices((5, 6))
    land = Terrain(6.0 * cols + 2 * rows, (2, 0.5), origin=(10, 20))  # z = 3 x + 4 y
    x, y = np.array([[10], [13.3], [20]]), np.array([20, 21.1, 22])
    assert land.height(x, y) == pytest.approx(3 * (x - 10) + 4 * (y - 20))
    assert land.slope(x, y) == pytest.approx(np.full((3, 3), math.degrees(math.atan(5))))
    assert land.normal(x, y)[1, 2] == pytest.approx(np.array([-3, -4, 1]) / 26**0.5)
    assert land.height(11, 20.25) == 4
    assert land.slope(11, 21) == pytest.approx(math.degrees(math.atan(5)))
    assert np.isnan([land.height(9, 20), land.slope(9, 20), *land.normal(9, 20)]).all()


def test_y_up_gives_the_same_answers_with_two_axes_swapped():
    land, swap = random_land(3, 40), [0, 2, 1]
    options = {"origin": land.origin, "diagonal": land.diagonal}
    other = Terrain(land.heights, land.cell_size, up="y", **options)
    a, b = awkward_rays(land, 0, 300)
    for each in (land, other):
        each.set_opacity("mist", 0.01, height=1)
    hits, others = land.raycast(a, b), other.raycast(a[:, swap], b[:, swap])
    np.testing.assert_array_equal(hits.point, others.point[:, swap])
    np.testing.assert_array_equal(hits.normal, others.normal[:, swap])
    np.testing.assert_array_equal(land.visibility(a, b), other.visibility(a[:, swap], b[:, swap]))
    np.testing.assert_array_equal(land.normal(*a.T[:2]), other.normal(*a.T[:2])[:, swap])
    np.testing.assert_array_equal(land.slope(*a.T[:2]), other.slope(*a.T[:2]))
    for i in range(20):
        np.testing.assert_array_equal(land.viewshed(a[i], 1), other.viewshed(a[i, swap], 1))
        single = other.raycast(a[i, swap], b[i, swap].tolist())
        np.testing.assert_array_equal(single.point[swap], hits.point[i])
        assert single.cell == tuple(hits.cell[i])
        assert other.visible(tuple(a[i, swap]), b[i, swap]) == (not hits.found[i])


def test_arrays_of_any_type_stride_and_length_are_taken():
    land = Terrain(np.asfortranarray(np.eye(9) * 3))
    points = np.random.default_rng(0).integers(0, 9, (14, 6))
    a, b = points[::2, ::2], points[::-2, 1::2].astype(">f4")
    b.setflags(write=False)
    expected = [land.visible(*ray) for ray in zip(a.tolist(), b.tolist(), strict=True)]
    assert land.visible(a, b).tolist() == expected
    assert land.visible(a[:3], b[:3]).tolist() == expected[:3]
    assert land.visible(a[0], b[:1]).tolist() == expected[:1]
    assert land.visible(a[0], np.empty((0, 3))).shape == (0,)
    assert land.raycast([], []).point.shape == (0, 3)
    assert land.height([], []).shape == (0,)


def test_a_crater_is_a_bowl_that_opens_a_line_of_sight():
    heights = np.zeros((40, 40))
    heights[:, 16] = 10
    land = Terrain(heights, 2, origin=(100, 0))
    ray = (104, 32, 2), (160, 32, 2)
    assert not land.visible(*ray)
    land.crater(132, 32, radius=4, depth=8)
    assert land.heights[14:19, 16].tolist() == [10, 4, 2, 4, 10]
    assert land.visible(*ray)
    assert heights[16, 16] == 10
    land.crater(100, 0, radius=4, depth=-8)
    land.crater(-50, 900, radius=4, depth=1)
    assert land.heights[0, :3].tolist() == [8, 6, 0]


def test_generated_hills_follow_their_seed_size_and_relief():
    one, same, other = (Terrain.generate((20, 31), relief=7, seed=s).heights for s in (1, 1, 2))
    assert np.array_equal(one, same)
    assert not np.array_equal(one, other)
    assert (one.shape, one.min(), one.max()) == ((20, 31), 0, 7)
    smooth, rough = (Terrain.generate(64, roughness=r).heights for r in (0, 1))
    assert np.abs(np.diff(smooth, 2)).mean() < np.abs(np.diff(rough, 2)).mean()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda land: land.visible((0, NAN, 0), (1, 1, 1)), r"a is \[0.0, NaN, 0.0\]"),
        (lambda land: land.visible((0, 0, 0), [(1, 1, 1), (1, math.inf, 1)]), r"b\[1\] is"),
        (lambda land: land.raycast([(0, 0, 0), (1e60, 0, 0)], (1, 1, 1)), r"a\[1\] is"),
        (lambda land: land.visible((0, 0), (1, 1)), r"shape \(3,\) or \(n, 3\), not \(2,\)"),
        (lambda land: land.visible(np.ones((2, 3)), np.ones((4, 3))), "2 points but b has 4"),
        (lambda land: land.visible("123", (1, 1, 1)), "real numbers"),
        (lambda land: land.visible([(1, 2, 3), (1, 2)], (1, 1, 1)), "equal length"),
        (lambda land: land.visible((0, 0, 0), (1, 1, 1), threads=0), "threads"),
        (lambda land: land.viewshed((0, 0, NAN)), "eye is"),
        (lambda land: land.viewshed((0, 0, 1), -1), "target_height must be from 0"),
        (lambda land: land.height(NAN, 0), "x is NaN"),
        (lambda land: land.height([0, 1], [0, NAN]), r"y\[1\] is NaN"),
        (lambda land: land.height([0, 1], [0, 1, 2]), "x has shape"),
        (lambda land: land.edit(2, 2, np.ones((2, 2))), "does not fit"),
        (lambda land: land.edit(1, 1, [[1, math.inf]]), "row 1, column 2"),
        (lambda land: land.heights.fill(1), "read-only"),
        (lambda _: Terrain([1, 2, 3]), "rows, columns"),
        (lambda _: Terrain([[1, 2, 3]]), "at least 2 × 2"),
        (lambda _: Terrain(np.broadcast_to(0, (20_000, 20_000))), "over the limit"),
        (lambda _: Terrain(np.eye(2), 0), "cell_size"),
        (lambda _: Terrain(np.eye(2), origin=(NAN, 0)), "origin"),
        (lambda _: Terrain(np.eye(2), up="x"), "up must be"),
        (lambda _: Terrain(np.eye(2), diagonal="both"), "diagonal must be"),
        (lambda _: Terrain.generate(2.5), "whole number"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, message):
    land = Terrain(np.zeros((3, 3)))
    with pytest.raises(ValueError, match=message):
        call(land)
    assert not land.heights.any()


def test_a_ray_can_start_from_a_hit():
    land = Terrain.generate(33, relief=9, cell_size=0.7, seed=4)
    starts, ends = np.random.default_rng(0).uniform(1, 21, (2, 300, 3))
    starts[:, 2], ends[:, 2] = 10, -1
    points = land.raycast(starts, ends).point
    assert land.visible(points, points + np.array([0, 0, 5])).all()
    assert np.array_equal(land.raycast(starts[0], ends[0]).point, points[0])
