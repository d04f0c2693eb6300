"""Walkers' paths are planned a little in each step, with the same result after a restore."""

import json
import pickle

import numpy as np
import pytest

from gumption.navigation import NavGrid, planning, searches


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr(planning, "BUDGET", 300)
    monkeypatch.setattr(planning, "_A_PATH", 50)
    monkeypatch.setattr(planning, "_A_CELL_OF_IT", 1)


def cluttered(is_varied, side=48):
    rng = np.random.default_rng(0)
    prices = rng.uniform(1, 3, (side, side)) if is_varied else 1
    costs = np.where(rng.random((side, side)) < 0.12, np.inf, prices)
    costs[:6, :6] = costs[-6:, -6:] = 1
    return costs


def waiting(walkers):
    return np.not_equal(walkers.snapshot()["walkers"]["request"], "none").sum()


def test_no_step_searches_more_than_its_budget_and_all_set_off(monkeypatch):
    rng, done, run = np.random.default_rng(0), [], searches.TileSearch.run

    def counted(search, *arguments):
        before, is_known = search.work, run(search, *arguments)
        done[-1] += search.work - before
        return is_known

    monkeypatch.setattr(searches.TileSearch, "run", counted)
    starts = np.c_[np.full(40, 5), np.arange(40) * 12 + 9]
    walkers = NavGrid(rng.uniform(1, 3, (512, 512))).walkers(starts)
    walkers.go_to(512 - starts)
    for _ in range(12):
        done.append(0)
        moved = walkers.step(1 / 60)
        assert not (moved["arrived"] | moved["stuck"]).any()
        assert (np.einsum("ij,ij->i", moved["velocity"], 512 - 2 * starts) > 0).all()
    assert max(done) <= planning.BUDGET + 64 and 0 < waiting(walkers) < 40


@pytest.mark.parametrize("budget", [4000, 2**17])
def test_short_paths_planned_together_are_those_planned_one_by_one(budget, monkeypatch):
    monkeypatch.setattr(planning, "BUDGET", budget)
    served, together = [], planning.Planner._plan_short

    def counted(*arguments):
        served.append(together(*arguments))
        return served[-1]

    def play(plan_short):
        monkeypatch.setattr(planning.Planner, "_plan_short", plan_short)
        rng, states = np.random.default_rng(2), []
        grid = NavGrid(cluttered(False), cell_size=(1, 0.7), origin=(-3.3, 8))
        starts = rng.uniform(0, 1, (60, 2)) * (48, 33) + (-3.3, 8)
        walkers = grid.walkers(starts, radius=rng.choice([0.1, 0.3, 0.45], 60, p=[0.1, 0.7, 0.2]))
        for step in range(60):
            if step % 20 == 0:
                walkers.go_to(rng.permutation(starts).round(step // 20))
            walkers.step(0.1)
            states.append(walkers.snapshot())
        return states

    assert play(counted) == play(lambda *arguments: (0, arguments[-1]))
    assert sum(done for done, _ in served) > 20


def test_one_search_serves_all_who_have_one_goal(monkeypatch):
    begun, begin = [], searches.TileSearch.begin
    monkeypatch.setattr(searches.TileSearch, "begin", lambda *a: begun.append(begin(*a)))
    costs = cluttered(True)
    walkers = NavGrid(costs).walkers(np.indices((5, 5)).reshape(2, -1).T + 0.5, radius=0.3)
    walkers.go_to((45, 45))
    walkers.step(0.1)
    assert len(begun) == 1 and not waiting(walkers)


@pytest.mark.parametrize("price", [1e6, np.inf])
def test_with_no_path_a_walker_stops_short_of_walls_and_dear_ground(price, monkeypatch):
    costs = np.ones((20, 20))
    costs[:17, 10:12] = price
    walkers = NavGrid(costs).walkers((3, 3), speed=3)
    walkers.go_to((17, 3))
    with monkeypatch.context() as patch:
        patch.setattr(planning, "BUDGET", 0)
        moved = [walkers.step(0.1) for _ in range(100)][-1]
    assert 8 < moved["position"][0, 0] < 9.5 and not (moved["arrived"] | moved["stuck"]).any()
    assert walkers.step(15)["arrived"].all()


@pytest.mark.parametrize("is_varied", [False, True])
def test_a_search_goes_on_identically_from_any_snapshot(is_varied, small_budget):
    costs, rng = cluttered(is_varied), np.random.default_rng(1)
    grid = NavGrid(costs)
    grid.prepare()
    walkers = grid.walkers(rng.uniform(1, 5, (6, 2)), radius=0.2, speed=2)
    walkers.go_to([(45, 45)] * 3 + [(44, 47), (3, 45), (99, 20)])
    copies, searching = [], 0
    for step in range(60):
        if step == 25:  # the goals are cut off
            for each in (grid, *(grid for grid, _ in copies)):
                each.edit(30, 0, np.zeros((1, 48), bool))
        saved = json.loads(json.dumps(walkers.snapshot(), allow_nan=False))
        searching += saved["search"]["work"] > 0
        if step % 7 == 3:
            fresh = NavGrid(grid.costs)
            copies += [(fresh, fresh.walkers([])), pickle.loads(pickle.dumps((grid, walkers)))]
            copies[-2][1].restore(saved)
        grid.path((1, 1), (45, 45))
        for each in (walkers, *(copy for _, copy in copies)):
            each.step(0.1)
    assert searching > 5 and all(copy.snapshot() == walkers.snapshot() for _, copy in copies)


@pytest.mark.parametrize("is_varied", [False, True])
@pytest.mark.parametrize("is_edited", [False, True])
def test_walkers_arrive_on_a_small_budget_even_with_an_edit_in_every_step(
    is_varied, is_edited, small_budget
):
    grid = NavGrid(cluttered(is_varied))
    walkers = grid.walkers([(1, 1), (3, 1), (1, 4), (4, 4)], radius=0.3, speed=3)
    walkers.go_to([(45, 45), (45, 45), (43, 47), (47, 43)])
    for step in range(500):
        if is_edited:
            grid.edit(0, 47, np.inf if step % 2 else 1)
        if step == 2:
            walkers.remove(0)
        if walkers.step(0.1)["arrived"].all():
            break
    assert walkers.position == pytest.approx(np.array([(45, 45), (43, 47), (47, 43)]))
