"""The columns of each part go straight into the next."""

import numpy as np
import pytest

import gumption
from gumption.navigation import NavGrid


def test_watchmen_patrol_and_take_cover():
    floor = np.ones((20, 20), bool)
    floor[6:14, 10] = False
    grid, enemy = NavGrid(floor), (2, 10)
    walkers = grid.walkers([(5, 3), (5, 17)])
    minds = gumption.load(gumption.example("watchman")).crowd(2)
    senses = {"sees_enemy": False, "enemy": enemy, "noise": enemy, "waypoint": [(8, 3), (8, 17)]}

    def play(health, frames):
        for _ in range(frames):
            moved = walkers.step(0.1)
            cover = grid.cover(moved["position"], threats=enemy, within=12)
            own = {"me": moved["position"], "cover": cover["point"], "health": health}
            orders = minds.step(senses | moved | own, 0.1)
            walkers.go_to(orders["goal"], orders["pace"])
        return cover

    play(100, 20)
    assert walkers.position == pytest.approx(np.array(senses["waypoint"]))
    cover = play(10, 25)
    assert cover["cost"].tolist() == [0, 0] and (walkers.position[:, 0] > 10).all()


def test_a_brain_scores_spots_by_their_points():
    brain = gumption.loads("input point point\noutput score = -distance(point, (7.5, 2.5))")
    best = NavGrid(np.ones((9, 9))).spots((1, 1)).best(brain)
    assert best["point"].tolist() == [[7.5, 2.5]]


def test_targets_keep_their_ids_when_another_is_removed():
    grid = NavGrid(np.ones((9, 9), bool))
    thieves = grid.walkers([(2, 2), (4, 4), (7, 7)])
    thieves.remove([0])
    sightings = grid.perceive([(8, 8), (0, 0)], thieves.position, within=2, ids=thieves.ids)
    assert (sightings.target.tolist(), sightings.id.tolist()) == ([1], [2])
    assert sightings.nearest()["id"].tolist() == [2, -1]
    assert grid.perceive((0, 0), np.empty((0, 2)), ids=[]).nearest()["id"].tolist() == [-1]


def test_memory_follows_a_target_when_an_earlier_one_is_removed():
    grid = NavGrid(np.ones((9, 9), bool))
    thieves = grid.walkers([(2, 2), (4, 4)])
    mind = gumption.loads("""
    each thief up to 4
      memory looks = 0
      chunk counting
        if thief.present then thief.looks += 1
    output most = max(thief.looks for thief)
    output least = min(thief.looks for thief)
    """).crowd(1)

    def look():
        sightings = grid.perceive((8, 8), thieves.position, ids=thieves.ids)
        orders = mind.step({"thief": sightings}, dt=1)
        return orders["least"][0], orders["most"][0]

    assert look() == (1, 1)
    thieves.remove([0])
    thieves.add([(6, 6)])
    assert look() == (1, 2)


@pytest.mark.parametrize("ids", [[1], [1, 2.5], [1, -2], ["a", "b"], [True, False]])
def test_bad_ids_of_targets_are_refused(ids):
    with pytest.raises(ValueError, match="ids must"):
        NavGrid([[1]]).perceive([(0, 0), (1, 1)], ids=ids)
