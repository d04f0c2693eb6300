"""Sight on grids, against geometry in exact fractions."""

import math
import pickle
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

from gumption.navigation import NavGrid
from gumption.terrain import Terrain
from tests.navigation.reference import cells

FRAMES = [(1, 0), (32, -96), ((0.1, 0.7), (0.3, -1e6))]


def exactly_visible(grid, a, b):
    """Cut the segment at every grid line, and look at the cells that touch each part and cut."""
    opaque, a, b = grid.opaque, [*map(Fraction, a)], [*map(Fraction, b)]
    lines = [
        [Fraction(start + i * size) for i in range(count + 1)]
        for start, size, count in zip(grid.origin, grid.cell_size, opaque.shape[::-1], strict=True)
    ]

    def around(t):
        point = [p + t * (q - p) for p, q in zip(a, b, strict=True)]
        cols, rows = (
            (sum(line < x for line in axis), sum(line <= x for line in axis))
            for axis, x in zip(lines, point, strict=True)
        )
        return np.pad(opaque, 1)[np.ix_(rows, cols)]

    cuts = {
        (line - p) / (q - p)
        for axis, p, q in zip(lines, a, b, strict=True)
        if p != q
        for line in axis
    }
    inner = sorted(t for t in cuts if 0 < t < 1)
    if any(around((s + t) / 2).all() for s, t in pairwise([Fraction(0), *inner, Fraction(1)])):
        return False
    return not any((c[0, 0] and c[1, 1]) or (c[0, 1] and c[1, 0]) for c in map(around, inner))


def awkward_points(rng, grid, count):
    """On corners, edges and centres, a hair from them, anywhere, and off the map."""
    size = np.array(grid.opaque.shape[::-1])
    places = rng.integers(-2, 2 * size + 3, (count, 2)) / 2
    places += rng.random((count, 2)) * (rng.random((count, 1)) < 0.2)
    points = np.array(grid.origin) + places * grid.cell_size
    is_nudged = (rng.random((count, 2)) < 0.1) & (points != 0)
    return np.where(
        is_nudged, np.nextafter(points, rng.choice([-np.inf, np.inf], (count, 2))), points
    )


def centres(grid):
    places = np.indices(grid.opaque.shape)[::-1].reshape(2, -1).T + 0.5
    return np.array(grid.origin) + places * grid.cell_size


@pytest.mark.parametrize(("cell_size", "origin"), FRAMES)
def test_sight_is_exact_and_symmetric(cell_size, origin):
    rng = np.random.default_rng(0)
    for _ in range(6):
        grid = NavGrid(rng.random((5, 7)) > 0.25, cell_size, origin=origin)
        a, b = awkward_points(rng, grid, 120), awkward_points(rng, grid, 120)
        b[:10], b[10:25, 0], b[25:40, 1] = a[:10], a[10:25, 0], a[25:40, 1]
        expected = [exactly_visible(grid, p, q) for p, q in zip(a, b, strict=True)]
        assert grid.visible(a, b).tolist() == grid.visible(b, a).tolist() == expected
        assert [grid.visible(p, q) for p, q in zip(a, b, strict=True)] == expected


def test_a_line_may_touch_a_wall_but_not_pass_where_two_meet():
    assert NavGrid(cells(".#/..")).visible((0.5, 0.5), (1.5, 1.5)) is True
    pinched = NavGrid(cells(".#/#."))
    assert pinched.visible((0.5, 0.5), (1.5, 1.5)) is False
    assert not pinched.visible((0, 1), (2, 1))
    assert NavGrid(cells("##/..")).visible((0, 1), (2, 1))
    assert not NavGrid(cells("#./#.")).visible((0, 1), (2, 1))
    assert pinched.visible((-1e40, 5), (1e40, 6)) and not pinched.visible((-1e40, 0.4), (1e40, 0.6))


@pytest.mark.parametrize(("cell_size", "origin"), FRAMES)
@pytest.mark.parametrize("walls", [0.03, 0.15, 0.4])
def test_a_viewshed_is_what_a_line_to_each_centre_gives(cell_size, origin, walls):
    rng = np.random.default_rng(1)
    grid = NavGrid(rng.random((23, 31)) > walls, cell_size, origin=origin)
    points = centres(grid)
    for eye in [*awkward_points(rng, grid, 150), (1e9, -3e8)]:
        seen = grid.visible(eye, points)
        assert np.array_equal(grid.viewshed(eye).ravel(), seen), eye
        within = rng.choice([0, 5, 7.3]) * grid.cell_size[1]
        is_near = np.square(points - eye).sum(1) <= within**2
        assert np.array_equal(grid.viewshed(eye, within).ravel(), seen & is_near), eye


def test_perception_is_range_then_cone_then_line():
    rng = np.random.default_rng(2)
    grid = NavGrid(rng.random((30, 30)) > 0.1, 2)
    eyes, facing = rng.uniform(0, 60, (80, 2)), rng.normal(size=(80, 2))
    found = grid.perceive(eyes, within=20, facing=facing, fov=140, teams=np.arange(80) % 3)
    who, whom = np.indices((80, 80)).reshape(2, -1)
    turned = ((eyes[whom] - eyes[who]) @ [1, 1j]) / (facing[who] @ [1, 1j])
    distance, bearing = np.hypot(*(eyes[whom] - eyes[who]).T), np.angle(turned, deg=True)
    kept = (distance <= 20) & (abs(bearing) <= 70) & (who % 3 != whom % 3)
    kept &= grid.visible(eyes[who], eyes[whom])
    assert kept.sum() > 50
    assert np.array_equal([found.observer, found.target], [who[kept], whom[kept]])
    assert np.array_equal(found.position, eyes[whom[kept]])
    assert found.distance == pytest.approx(distance[kept])
    assert found.bearing == pytest.approx(bearing[kept])
    assert found.visibility.dtype == float and (found.visibility == 1).all()
    assert not len(grid.perceive([])) and not grid.perceive(eyes, []).nearest()["seen"].any()


def test_sight_follows_edits_and_a_window_stays_a_window():
    grid = NavGrid(cells(".#./.#./..."), opaque=~cells(".#./.../.#."))

    def views(grid):
        return grid.visible(
            [(0.5, y) for y in (0.5, 1.5, 2.5)], [(2.5, y) for y in (0.5, 1.5, 2.5)]
        ).tolist()

    assert views(grid) == [False, True, False]
    grid.edit(0, 1, np.ones((3, 1), bool))
    assert views(grid) == [True, True, False]
    grid = pickle.loads(pickle.dumps(grid))
    grid.edit(0, 1, np.zeros((3, 1), bool))
    assert views(grid) == [False, True, False]
    grid.edit(0, 1, np.zeros((3, 1), bool), opaque=[[False], [True], [False]])
    assert views(grid) == [True, False, True]
    assert grid.viewshed((0.5, 0.5))[0].all() and len(grid.perceive([(0.5, 1.5), (2.5, 1.5)])) == 0


def test_bad_input_is_named():
    grid = NavGrid(np.ones((3, 3)))
    for call, message in [
        (lambda: grid.visible((0, math.nan), (1, 1)), "a is"),
        (lambda: grid.visible([(0, 0)] * 2, [(1, 1)] * 3), "a has 2 points but b has 3"),
        (lambda: grid.viewshed((1, 1), -1), "within"),
        (lambda: grid.viewshed([(1, 1), (2, 2)]), "one point"),
        (lambda: grid.perceive([(1, 1, 1)]), r"eyes must have shape \(2,\)"),
        (lambda: NavGrid(np.ones((3, 3)), opaque=np.ones((2, 3))), "opaque must"),
        (lambda: grid.edit(0, 0, [[False]], opaque=0.5), "True or False"),
        (lambda: NavGrid.from_terrain(Terrain(np.zeros((3, 3)))).visible((0, 0), (1, 1)), "above"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert grid.costs[0, 0] == 1
