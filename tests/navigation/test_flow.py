import math
import pickle

import numpy as np
import pytest

from gumption.navigation import NavGrid
from tests.navigation.reference import cells, centres, cheapest, clearance, random_costs


@pytest.mark.parametrize("kind", ["uniform", "few", "any", "extreme"])
def test_costs_agree_with_scipy_with_and_without_a_limit(kind):
    rng = np.random.default_rng(0)
    for size in [(1, 1), (3, 0.5)] * 4:
        costs = random_costs(rng, kind)
        goals = rng.choice(np.argwhere(np.isfinite(costs)), rng.integers(1, 5))
        expected = cheapest(costs, goals, size).ravel()
        grid, points = NavGrid(costs, size), centres(*np.indices(costs.shape), size).reshape(-1, 2)
        for limit in (np.inf, np.percentile(expected[expected < np.inf], 20) * 1.0001):
            field = grid.flow_field(centres(*goals.T, size), limit=limit)
            wanted = np.where(expected <= limit, expected, np.inf)
            np.testing.assert_allclose(field.cost(points), wanted, rtol=1e-9)


def test_following_the_directions_leads_to_a_goal_and_through_no_wall():
    rng = np.random.default_rng(4)
    costs = np.where(rng.random((20, 20)) < 0.25, np.inf, rng.uniform(1, 3, (20, 20)))
    goals = centres(*rng.choice(np.argwhere(np.isfinite(costs)), 3).T) + 0.2
    field, points = NavGrid(costs).flow_field(goals), rng.uniform(0, 20, (60, 2))
    points = points[np.isfinite(field.cost(points))]
    assert np.linalg.norm(field.direction(points), axis=1) == pytest.approx(1)
    for _ in range(300):
        points = points + 0.15 * field.direction(points)
        assert clearance(np.isfinite(costs), points).min() > 0
    assert np.linalg.norm(points[:, None] - goals, axis=2).min(1).max() < 0.16


def test_directions_form_no_loop_where_rounding_hides_the_cost_of_a_move():
    costs = np.full((20, 20), 1e-12)
    costs[:, 3] = 1e12
    field, point = NavGrid(costs).flow_field((0.5, 0.5)), np.array([19.5, 19.5])
    for _ in range(costs.size):
        point += np.sign(field.direction(point))
    assert point.tolist() == [0.5, 0.5]


def test_a_noise_carries_round_a_wall_and_follows_edits():
    grid = NavGrid(cells(".#./.#./..."))
    grid, noise = pickle.loads(pickle.dumps((grid, grid.flow_field((0.5, 0.5), limit=5))))
    assert noise.cost([(2.5, 1.5), (2.5, 0.5)]).tolist() == [5, math.inf]
    grid.edit(0, 1, True)
    assert noise.cost((2.5, 0.5)) == 2 and noise.direction((2.5, 0.5)).tolist() == [-1, 0]


def test_there_is_no_direction_at_a_goal_in_a_wall_off_the_map_or_without_goals():
    grid, points = NavGrid(cells("..#.")), [(0.5, 0.5), (2.5, 0.5), (3.5, 0.5), (-9, 1e30)]
    field = grid.flow_field([(0.5, 0.5), (2.5, 0.5)])
    assert field.cost(points).tolist() == [0, math.inf, math.inf, math.inf]
    assert not field.direction(points).any() and field.direction([]).shape == (0, 2)
    assert np.isinf(grid.flow_field([]).cost(points)).all()


def test_every_cell_can_be_a_goal():
    points = centres(*np.indices((80, 80))).reshape(-1, 2)
    assert not NavGrid(np.ones((80, 80))).flow_field(points).cost(points).any()


def test_a_field_in_four_directions():
    rng = np.random.default_rng(4)
    costs = np.where(rng.random((20, 20)) < 0.2, np.inf, rng.uniform(1, 3, (20, 20)))
    goal = np.argwhere(np.isfinite(costs))[150]
    field = NavGrid(costs, diagonals=False).flow_field(centres(*goal))
    points = centres(*np.indices(costs.shape)).reshape(-1, 2) + np.array([0.2, -0.3])
    expected = cheapest(costs, [goal], diagonals=False).ravel()
    np.testing.assert_allclose(field.cost(points), expected, rtol=1e-9)
    points = points[np.isfinite(expected) & (expected > 0)]
    ways = field.direction(points)
    assert (np.sort(np.abs(ways)) == [0, 1]).all()
    assert (field.cost(points + ways) < field.cost(points)).all()
