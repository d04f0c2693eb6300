"""Every walker ends up `arrived` or `stuck`, and truly so, at any size and speed."""

import numpy as np
import pytest

from gumption.navigation import NavGrid
from tests.navigation.reference import cells, centres

COLUMNS = "position", "arrived", "stuck"


def record(walkers, steps, dt):
    moves = [walkers.step(dt) for _ in range(steps)]
    return [np.array([moved[name] for moved in moves]) for name in COLUMNS]


def lattice(rows, cols, spacing, corner):
    return centres(*np.indices((rows, cols)), spacing, corner).reshape(-1, 2)


def random_crowd(seed, size=1.0, pace=1.0):
    """A scene whose lengths are multiplied by `size`, and whose times are divided by `pace`."""
    rng = np.random.default_rng(seed)
    is_open = (rng.random((7, 7)) > rng.choice([0, 0.15, 0.3])).repeat(3, 0).repeat(3, 1)
    is_open &= rng.random(is_open.shape) > rng.choice([0, 0.06])
    prices = rng.uniform(1, 3, is_open.shape) if seed % 3 == 0 else 1
    grid = NavGrid(np.where(is_open, prices, np.inf), size)
    places, count = centres(*np.nonzero(is_open)), rng.integers(2, 25)
    radii = rng.choice([[0.5], [0.3], [0.25, 0.75], [0.2, 0.35, 0.5, 0.7]][seed % 4], count) * size
    speeds = rng.choice([[2], [1, 2, 5], [1, 5]][rng.integers(3)], count) * size * pace
    goals = rng.choice(places, 1 if seed % 5 == 0 else rng.choice([1, 3, count]))
    goals = rng.choice(goals + rng.uniform(-0.4, 0.4, 2), count) * size
    walkers = grid.walkers(rng.permutation(places)[:count] * size, radius=radii, speed=speeds)
    walkers.go_to(grid.flow_field(goals[0]) if seed % 5 == 0 else goals)
    return walkers, goals, radii


@pytest.mark.parametrize("seed", range(24))
def test_every_walker_of_a_random_crowd_ends_up_arrived_or_stuck(seed):
    size, pace = 10 ** np.random.default_rng(seed).uniform(-3, 3, 2)
    walkers, goals, radii = random_crowd(seed, size, pace)
    for _ in range(75):
        moved = walkers.step(2 / pace)
        if (moved["arrived"] | moved["stuck"]).all() and not moved["velocity"].any():
            break
    trail, arrived, stuck = record(walkers, 20, 0.5 / pace)
    assert (arrived ^ stuck).all()
    assert (np.ptp(trail, axis=0).max(1) < 6 * radii)[stuck.all(0)].all()
    # One who has arrived is by its goal, or is joined to it by others who have.
    is_joined = arrived[-1] & (np.linalg.norm(trail[-1] - goals, axis=1) < 3 * radii + size)
    gaps = np.linalg.norm(trail[-1] - trail[-1][:, None], axis=2) - radii - radii[:, None]
    for _ in radii:
        is_joined |= arrived[-1] & ((gaps < 2 * radii[:, None]) & is_joined).any(1)
    assert np.array_equal(is_joined, arrived[-1])


@pytest.mark.parametrize("seed", [1, 2, 3, 5])
@pytest.mark.parametrize(("size", "pace"), [(1024, 1), (1 / 64, 256)])
def test_a_scene_plays_out_alike_at_any_scale(seed, size, pace):
    # Powers of two round alike, so that a crowd's chaos has nothing to feed on.
    usual = record(random_crowd(seed)[0], 60, 0.25)
    scaled = record(random_crowd(seed, size, pace)[0], 60, 0.25 / pace)
    np.testing.assert_allclose(scaled[0] / size, usual[0], atol=1e-6)
    assert np.array_equal(scaled[1:], usual[1:])


def test_a_walker_behind_a_fixed_one_in_a_door_is_stuck_and_stays_so():
    grid = NavGrid(cells("/".join(["....#...."] * 3 + ["........."] + ["....#...."] * 3)))
    walkers = grid.walkers([(3.5, 3.5), (4.5, 3.5)], radius=0.4, speed=[1.5, 0])
    walkers.go_to((8, 3.5), ids=0)
    stuck = record(walkers, 300, 0.1)[2][:, 0]
    assert not stuck[:10].any() and stuck[30:].all()


def test_a_chaser_is_found_stuck_though_its_far_goal_keeps_moving():
    grid = NavGrid(cells("/".join(["....#...."] * 3 + ["........."] + ["....#...."] * 3)))
    walkers = grid.walkers([(3.5, 3.5), (4.5, 3.5)], radius=0.4, speed=[1.5, 0])
    stuck = []
    for frame in range(100):
        walkers.go_to((8, 3 + frame // 3 % 2), ids=0)
        stuck.append(walkers.step(0.1)["stuck"][0])
    assert not any(stuck[:10]) and any(stuck[:40]) and any(stuck[60:])
    walkers.go_to((1, 1), ids=0)
    assert not walkers.step(0.1)["stuck"][0]


def test_steering_into_a_wall_is_stuck_after_three_widths_at_that_pace():
    walkers = NavGrid(np.ones((5, 5))).walkers((4.5, 2), speed=6)
    walkers.steer((1, 0))
    stuck = record(walkers, 40, 0.1)[2][:, 0]
    assert not stuck[:29].any() and stuck[31:].all()
    walkers.steer((0, 0))
    assert not walkers.step(0.1)["stuck"][0]


@pytest.mark.parametrize("dt", [1 / 60, 1 / 30, 0.1])
def test_a_small_walker_between_two_large_ones_arrives(dt):
    walkers = NavGrid(np.ones((20, 20))).walkers(
        [(3, 10), (11, 5), (6, 4)], radius=[0.75, 0.75, 0.25]
    )
    walkers.go_to((10, 10))
    assert record(walkers, round(15 / dt), dt)[1][-1].all()


def test_those_who_queue_in_a_corridor_for_a_full_room_are_stuck():
    is_open = np.zeros((24, 52), bool)
    is_open[:, :20] = is_open[11:13, 20:45] = is_open[9:15, 45:51] = True
    walkers = NavGrid(is_open).walkers(lattice(12, 12, 1.4, (2, 3)))
    walkers.go_to((48, 12))
    walkers.step(200)
    x = walkers.position[:, 0]
    assert walkers.stuck[x < 45].all() and walkers.arrived[x > 45.5].all() and (x > 45).sum() > 30


@pytest.mark.parametrize("speed", [1.5, 150, [1, 5] * 12 + [1]])
def test_a_crowd_settles_at_any_speed(speed):
    walkers = NavGrid(np.ones((40, 40))).walkers(lattice(5, 5, 1.5, (8, 8)), speed=speed)
    walkers.go_to((20, 20))
    walkers.step(60 / np.min(speed))
    _, arrived, _ = record(walkers, 20, 1 / 60)
    assert arrived.all() and np.abs(walkers.velocity).max() < 0.01 * np.min(speed)
    assert np.linalg.norm(walkers.position - 20, axis=1).max() < 6
