import math
import pickle

import numpy as np
import pytest

from gumption.navigation import NavGrid, graph, searches
from gumption.terrain import Terrain
from tests.navigation.reference import cells, centres, cheapest, clearance, random_costs, samples

KINDS = ["uniform", "few", "any", "extreme"]
MAPS = ["AR0011SR", "Aurora", "Berlin_0_512", "brc202d", "maze512-4-0", "random512-10-0"]


def check_against_scipy(grid, costs, rng, count=12):
    size, origin = grid.cell_size, grid.origin
    if not len(open_cells := np.argwhere(np.isfinite(costs))):
        return
    start = rng.choice(open_cells)
    expected = cheapest(costs, [start], size, grid.diagonals)
    reachable = centres(*np.nonzero(np.isfinite(expected)), size, origin)
    a = centres(*start, size, origin)
    for row, col in rng.integers(0, costs.shape, (count, 2)):
        b = centres(row, col, size, origin)
        path = grid.path(a, b, smooth=False)
        cols, rows = np.floor((path.points - origin) / size).astype(int).T
        assert path.found == np.isfinite(expected[row, col])
        assert path.cost == pytest.approx(expected[rows[-1], cols[-1]], rel=1e-9)
        nearest = np.linalg.norm(reachable - b, axis=1).min()
        assert np.linalg.norm(path.points[-1] - b) == pytest.approx(nearest, abs=1e-6)
        # The points are a legal way, at that cost.
        assert (rows[0], cols[0]) == tuple(start)
        assert (np.maximum(np.abs(np.diff(rows)), np.abs(np.diff(cols))) == 1).all()
        assert np.isfinite(costs[rows[1:], cols[:-1]] + costs[rows[:-1], cols[1:]]).all()
        lengths, prices = np.linalg.norm(np.diff(path.points, axis=0), axis=1), costs[rows, cols]
        assert lengths @ (prices[1:] + prices[:-1]) / 2 == pytest.approx(path.cost, rel=1e-9)


@pytest.mark.parametrize("name", MAPS)
def test_the_published_costs(shared, name):
    grid = NavGrid.load(shared / "navigation" / f"{name}.map")
    lines = (shared / "navigation" / f"{name}.map.scen").read_text("ascii").splitlines()[1:]
    problems = np.array([line.split()[-5:] for line in lines], float)
    starts, goals = problems[:, :2] + 0.5, problems[:, 2:4] + 0.5
    paths = grid.paths(starts, goals, smooth=False)
    assert len(paths) == 300 and paths.found.all()
    assert paths.cost == pytest.approx(problems[:, 4], abs=0.01)
    grid.prepare()
    assert grid.paths(starts, goals, smooth=False).cost == pytest.approx(paths.cost, rel=1e-9)
    assert (grid.paths(starts[::10], goals[::10]).cost <= paths.cost[::10] + 1e-9).all()


@pytest.mark.parametrize("kind", KINDS)
def test_random_grids_agree_with_scipy(kind):
    rng = np.random.default_rng(KINDS.index(kind))
    for trial in range(16):
        costs = random_costs(rng, kind)
        size, origin = [((1, 1), (0, 0)), ((0.7, 2.5), (-40, 1e4))][trial % 2]
        grid = NavGrid(costs, size, origin=origin)
        if trial % 4 > 1:
            grid.prepare()
        check_against_scipy(grid, costs, rng)


@pytest.mark.parametrize("kind", ["uniform", "few"])
def test_repeated_edits_agree_with_scipy(kind):
    rng = np.random.default_rng(5)
    costs = np.where(rng.random((30, 41)) < 0.3, np.inf, 1)
    grid = NavGrid(costs)
    for trial in range(70):
        shape = rng.integers(1, 14, 2) if trial % 3 else rng.permutation([1, 30])
        row, col = rng.integers(0, np.subtract(costs.shape, shape) + 1)
        block = np.where(rng.random(shape) < rng.choice([0, 0.2, 1]), np.inf, 1)
        block *= 1 if kind == "uniform" else rng.choice([0.5, 1, 3])
        costs[row : row + shape[0], col : col + shape[1]] = block
        grid.edit(row, col, block)
        if trial % 10 == 0:
            grid.prepare()
        check_against_scipy(grid, costs, rng, 4)
    assert np.array_equal(grid.costs, costs)


@pytest.mark.parametrize("kind", KINDS)
def test_four_directions_agree_with_scipy(kind):
    rng = np.random.default_rng(KINDS.index(kind))
    for trial in range(6):
        costs = random_costs(rng, kind)
        grid = NavGrid(costs, [(1, 1), (0.7, 2.5)][trial % 2], diagonals=False)
        if trial > 3:
            grid.prepare()
        check_against_scipy(pickle.loads(pickle.dumps(grid)), costs, rng)


@pytest.mark.parametrize("radius", [0, 0.5, 0.8])
def test_in_four_directions_a_path_has_only_its_corners_and_right_angles(radius):
    rng = np.random.default_rng(3)
    costs = np.where(rng.random((30, 30)) < 0.04, np.inf, rng.uniform(1, 2, (30, 30)))
    grid, count = NavGrid(costs, radius=radius, diagonals=False), 0
    starts = rng.uniform(0, 30, (60, 2))
    for a, b in zip(starts, starts + rng.normal(0, 1, (60, 2)) ** 3, strict=True):
        if not (path := grid.path(a, b)).found:
            continue
        legs, count = np.diff(path.points, axis=0), count + 1
        assert path.points[0].tolist() == a.tolist() and (legs == 0).any(1).all()
        if not radius:
            assert path.points[-1].tolist() == b.tolist() and not (legs[1:] * legs[:-1]).any()
            along, lengths = samples(path.points)
            prices = costs[along[:, 1].astype(int), along[:, 0].astype(int)]
            assert path.cost == pytest.approx(lengths @ prices, rel=0.01)
    assert count > 30


def test_jump_points_that_are_kept_change_no_path():
    rng = np.random.default_rng(6)
    is_open = (rng.random((20, 30)) > 0.15).repeat(5, 0).repeat(5, 1)
    used = NavGrid(is_open)
    for a, b in rng.uniform(0, (150, 100), (40, 2, 2)):
        fresh = NavGrid(is_open).path(a, b, smooth=False)
        assert np.array_equal(used.path(a, b, smooth=False).points, fresh.points)
    check_against_scipy(used, np.where(is_open, 1, np.inf), rng, 40)


def test_water_is_open_only_to_what_starts_on_it(tmp_path):
    (tmp_path / "bay.map").write_text("type octile\nheight 3\nwidth 3\nmap\nW.W\nWWW\n.W.\n")
    grid = pickle.loads(pickle.dumps(NavGrid.load(tmp_path / "bay.map")))
    wet, far, dry, other = (0.5, 0.5), (2.5, 0.5), (0.5, 2.5), (2.5, 2.5)
    paths = grid.paths([wet, dry, dry, wet], [far, wet, other, dry], smooth=False)
    assert paths.found.tolist() == [True, False, False, False] and paths[0].cost == 4
    assert grid.flow_field(far).cost([wet, dry]).tolist() == [4, math.inf]
    boats = grid.walkers(wet, radius=0.4)
    boats.go_to(far)
    assert boats.step(5)["position"][0] == pytest.approx(far)
    with pytest.raises(ValueError, match=r"positions\[0\] is on water"):
        grid.walkers([wet, dry])
    grid.edit(1, 1, [[True], [True]])  # a causeway
    assert grid.path(dry, other).found and not grid.path(wet, far).found


def test_a_queue_that_is_too_small_grows(monkeypatch):
    monkeypatch.setattr(searches, "_FIRST_ROOM", 3)
    rng = np.random.default_rng(0)
    for kind in KINDS:
        costs = random_costs(rng, kind, (50, 50))
        check_against_scipy(NavGrid(costs), costs, rng)


@pytest.mark.parametrize("kind", KINDS[:3])
@pytest.mark.parametrize("radius", [0, 0.3, 0.5, 0.8, 1.3])
def test_a_smoothed_path_keeps_clear_and_costs_no_more(kind, radius):
    rng = np.random.default_rng(3)
    costs = random_costs(rng, kind, (30, 30))
    costs = np.where(np.isfinite(costs), costs, costs.min())
    costs[rng.random(costs.shape) < (0.03 if radius > 0.5 else 0.2)] = np.inf
    grid, bent = NavGrid(costs, radius=radius), 0
    for a, b in rng.uniform(0, 30, (20, 2, 2)):
        rough = grid.path(a, b, smooth=False)
        if not rough.found:
            continue
        path = grid.path(rough.points[0], rough.points[-1])
        assert path.found and path.cost <= rough.cost * (1 + 1e-9)
        along, lengths = samples(path.points)
        assert clearance(np.isfinite(costs), along[::7]).min() > radius - 1e-6
        if radius <= 0.5:
            prices = costs[along[:, 1].astype(int), along[:, 0].astype(int)]
            assert path.cost == pytest.approx(lengths @ prices, rel=0.01)
        bent += len(path.points) > 2
    assert bent >= 3


def cost(text, a, b, **options):
    path = NavGrid(cells(text), **options).path(a, b, smooth=False)
    return path.cost if path.found else None


def test_no_corner_is_cut():
    assert cost("S#/.G", (0.5, 0.5), (1.5, 1.5)) == 2
    assert NavGrid(cells("S#/.G")).path((0.5, 0.5), (1.5, 1.5)).cost == pytest.approx(2)
    assert cost("S#/#G", (0.5, 0.5), (1.5, 1.5)) is None


@pytest.mark.parametrize(
    ("gap", "radius", "passes"),
    [
        (1, 0.4, True),
        (1, 0.5, True),
        (1, 0.6, False),
        (2, 0.6, True),
        (2, 1, True),
        (2, 1.1, False),
    ],
)
def test_a_body_passes_a_gap_that_is_as_wide(gap, radius, passes):
    is_open = np.ones((9, 9), bool)
    grid = NavGrid(is_open, radius=radius)
    grid.edit(4, 0, [3 <= col < 3 + gap for col in range(9)])
    assert grid.path((2, 2), (7, 7)).found == passes


def test_an_unreachable_goal_gives_the_way_to_the_nearest_place():
    for smooth in (False, True):
        path = NavGrid(cells("S.#G")).path((0.5, 0.5), (3.5, 0.5), smooth=smooth)
        assert (path.found, path.points.tolist(), path.cost) == (False, [[0.5, 0.5], [1.5, 0.5]], 1)
    far = NavGrid(np.ones((3, 3))).path((0.5, 0.5), (1e50, 1e50))
    assert not far.found and far.points[-1].tolist() == [2.5, 2.5]


def test_a_hopeless_search_is_not_made_twice(monkeypatch):
    grid, ends, route = NavGrid(np.ones((5, 9))), [], graph.Graph.route
    grid.path((0.5, 0.5), (8.5, 0.5), smooth=False)
    grid.edit(0, 4, np.zeros((5, 1), bool))
    assert not grid.path((0.5, 0.5), (8.5, 0.5)).found
    monkeypatch.setattr(graph.Graph, "route", lambda *a, **k: ends.append(a) or route(*a, **k))
    assert not grid.path((0.5, 0.5), (8.5, 0.5)).found
    assert len(ends) == 1


def test_open_ground_gives_a_straight_line():
    for a in ([0.5, 0.5], [0, 0], [1, 1]):
        path = NavGrid(np.ones((4, 8))).path(a, np.add(a, (7, 3)))
        assert path.points.tolist() == [a, [a[0] + 7, a[1] + 3]]
        assert path.cost == pytest.approx(math.hypot(7, 3))


def test_costs_below_one():
    grid = NavGrid([[1] * 5, [0.1] * 5])
    assert grid.path((0.5, 0.5), (4.5, 0.5), smooth=False).cost == pytest.approx(1.5)


def test_an_edit_takes_effect_at_once():
    grid, found = NavGrid(cells("S.G/...")), []
    for is_open in (True, False, True):
        grid.edit(0, 1, is_open)
        found.append(grid.path((0.5, 0.5), (2.5, 0.5), smooth=False).cost)
    assert found == [2, 4, 2]


def test_preparation_lapses_only_while_a_cell_is_cheaper():
    grid, states = NavGrid(np.full((4, 4), 2)), []
    assert not grid.prepared
    grid.prepare()
    for price in (np.inf, 2, 1, 3):
        grid.edit(1, 1, price)
        states.append(grid.prepared)
    assert states == [True, True, False, True]


@pytest.mark.parametrize("start", [(1.5, 0.5), (-1, 0.5), (0.5, 1e40)])
def test_a_start_in_a_wall_or_off_the_map_has_no_path(start):
    path = NavGrid(cells(".#.")).path(start, (0.5, 0.5))
    assert (path.found, path.points.tolist(), path.cost) == (False, [list(start)], math.inf)


def test_many_paths_are_the_single_ones_on_any_number_of_threads():
    rng = np.random.default_rng(1)
    grid, ends = NavGrid(random_costs(rng, "few", (40, 40))), rng.uniform(0, 40, (2, 50, 2))
    singles = [grid.path(a, b).points.tolist() for a, b in zip(*ends, strict=True)]
    for threads in (1, 3):
        assert [path.points.tolist() for path in grid.paths(*ends, threads=threads)] == singles
    assert len(grid.paths(ends[0], (1, 1))) == 50 and grid.paths([], []).cost.shape == (0,)


@pytest.mark.parametrize("diagonal", ["main", "anti"])
def test_a_terrain_blocks_its_steep_triangles_and_holes(diagonal):
    heights = np.random.default_rng(0).uniform(0, 2, (12, 15))
    heights[4, 4] = np.nan
    land = Terrain(heights, (2, 3), origin=(10, -5), diagonal=diagonal)
    grid = NavGrid.from_terrain(land, max_slope=25)
    x, y = np.moveaxis(centres(*np.indices((11, 14)), (2, 3), (10, -5)), -1, 0)
    steepest = np.maximum(land.slope(x - 0.5, y), land.slope(x + 0.5, y))
    assert np.array_equal(np.isfinite(grid.costs), steepest <= 25)
    assert 20 < np.isfinite(grid.costs).sum() < 130


def test_a_grid_follows_craters_and_its_cost_layer_even_after_pickling():
    rng = np.random.default_rng(2)
    land = Terrain.generate(33, relief=4, up="y")
    land.set_layer("mud", rng.uniform(1, 3, (32, 32)))
    options = {"radius": 0.8, "max_slope": 35, "cost": "mud"}
    land, grid = pickle.loads(pickle.dumps((land, NavGrid.from_terrain(land, **options))))
    before = grid.costs.copy()
    for x, y in rng.uniform(-1, 33, (8, 2)):
        land.crater(x, y, radius=3, depth=2)
        if x < 10:
            land.set_layer("mud", rng.uniform(1, 3, (32, 32)))
        fresh, ends = NavGrid.from_terrain(land, **options), rng.uniform(0, 32, (2, 6, 3))
        assert np.array_equal(grid.costs, fresh.costs)
        assert grid.paths(*ends).cost.tolist() == fresh.paths(*ends[..., ::2]).cost.tolist()
    assert np.isinf(grid.costs).sum() > np.isinf(before).sum() + 30
    with pytest.raises(ValueError, match="row 0, column 0 is 0"):
        land.set_layer("mud", 0)
    assert land.layers["mud"].min() >= 1


def test_a_bad_cost_is_refused_even_on_a_cliff_that_a_crater_might_level():
    land = Terrain(np.pad([[9.0]], 2))
    land.set_layer("mud", 1)
    grids = [NavGrid.from_terrain(land, max_slope=slope, cost="mud") for slope in (10, 90)]
    mud = np.pad(np.zeros((2, 2)), 1, constant_values=3)
    with pytest.raises(ValueError, match="row 1, column 1 is 0"):
        land.set_layer("mud", mud)
    assert [grid.costs[0, 0] for grid in grids] == [1, 1]
    land.set_layer("sand", mud)
    with pytest.raises(ValueError, match="row 1, column 1 is 0"):
        NavGrid.from_terrain(land, cost="sand")


def test_an_edit_stands_over_the_terrain_until_it_is_given_back():
    land = Terrain(np.zeros((9, 9)))
    land.set_layer("mud", 3)
    grid = NavGrid.from_terrain(land, cost="mud")
    grid.edit(4, 4, [[np.inf, 2]])
    land.crater(4, 4, radius=3, depth=0.1)
    assert grid.costs[4, 3:6].tolist() == [3, np.inf, 2]
    grid.edit(4, 4, [[True, True]])
    assert grid.costs[4, 3:6].tolist() == [3, 3, 3]
    assert grid.above([(8, 1)], 2).tolist() == [[8, 1, 2]]


GRID = NavGrid(np.ones((3, 3)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: NavGrid([[1, 0]]), "row 0, column 1 is 0.*block a cell"),
        (lambda: NavGrid([[1], [-np.inf]]), "row 1, column 0 is -inf"),
        (lambda: NavGrid([[1e300]]), "1e\\+300"),
        (lambda: NavGrid([1, 1]), "shape \\(rows, columns\\)"),
        (lambda: NavGrid([[]]), "at least one cell"),
        (lambda: NavGrid([["a"]]), "real numbers"),
        (lambda: NavGrid(np.ones((1, 70_000))), "over the limit"),
        (lambda: NavGrid([[1]], diagonals="no"), "True or False"),
        (lambda: NavGrid([[1]], 0), "cell_size"),
        (lambda: NavGrid([[1]], radius=100), "200 cells wide"),
        (lambda: NavGrid([[1]], origin=(np.inf, 0)), "origin"),
        (lambda: NavGrid.from_terrain(Terrain(np.zeros((2, 2))), cost="mud"), "no layer 'mud'"),
        (lambda: GRID.edit(2, 2, [[1, 1]]), "does not fit"),
        (lambda: GRID.edit(-1, 0, 1), "does not fit"),
        (lambda: GRID.edit(1, 1, [[1, -2]]), "row 1, column 2 is -2"),
        (lambda: GRID.path((np.nan, 0), (1, 1)), "a is \\[NaN"),
        (lambda: GRID.path((0, 0), (1, 1, 1)), "b must have shape"),
        (lambda: GRID.path([(0, 0), (1, 1)], (1, 1)), "`paths` takes many"),
        (lambda: GRID.paths([(0, 0), (1, np.inf)], (1, 1)), "starts\\[1\\]"),
        (lambda: GRID.paths([(0, 0)] * 2, [(1, 1)] * 3), "2 starts but 3 goals"),
        (lambda: GRID.paths((0, 0), (1, 1), threads=0), "threads"),
        (lambda: GRID.flow_field((1, 1), limit=-1), "limit"),
        (lambda: GRID.above((1, 1)), "from_terrain"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
    assert (GRID.costs == 1).all()
