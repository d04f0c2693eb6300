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
