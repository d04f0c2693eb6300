import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import gumption
from gumption.navigation import NavGrid, flow, simulation
from gumption.terrain import Terrain
from tests.navigation.reference import cells, centres, clearance


def walk(walkers, seconds, dt=0.1, until="arrived"):
    """Every position, from the start until all have arrived or the time is up."""
    trail = [walkers.position]
    for _ in range(round(seconds / dt)):
        moved = walkers.step(dt)
        trail.append(moved["position"])
        if until and moved[until].all():
            break
    return np.array(trail)


def check_trail(trail, is_open, radius=0.5, speed=1.5, dt=0.1, cell_size=1):
    if trail.shape[1] > 1:
        assert min(pdist(points).min() for points in trail) >= 0.8 * 2 * radius
    assert np.linalg.norm(np.diff(trail, axis=0), axis=2).max() <= speed * dt * (1 + 1e-6)
    # Only those near a wall need the exact distance.
    points, padded = trail.reshape(-1, 2), np.pad(is_open, 1)
    is_near = np.zeros(len(points), bool)
    for corner in [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]:
        cols, rows = ((points + 0.995 * radius * np.array(corner)) // cell_size + 1).astype(int).T
        is_near |= ~padded[rows, cols]
    assert clearance(is_open, points[is_near], cell_size).min(initial=radius) >= 0.99 * radius


def room_with_door(width=3):
    is_open = np.ones((41, 60), bool)
    is_open[:19, 25] = is_open[19 + width :, 25] = False
    return is_open


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("scene", ["circle of 8", "circle of 250", "door"])
def test_crowds_arrive_and_keep_apart(scene, seed):
    rng = np.random.default_rng(seed)
    if scene == "door":
        is_open, starts = (
            room_with_door(),
            centres(*np.indices((20, 10)), 1.5, (8, 5)).reshape(-1, 2),
        )
        goals = rng.permutation(starts + np.array([24, 0]))
    else:
        count = int(scene.split()[-1])
        radius, turns = max(5, count * 0.21), np.exp(2j * np.pi * np.arange(count) / count)
        ring, is_open = (
            radius * np.c_[turns.real, turns.imag],
            np.ones((int(2 * radius + 8),) * 2, bool),
        )
        starts, goals = radius + 4 + ring, radius + 4 - ring
    walkers = NavGrid(is_open).walkers(starts + rng.uniform(-0.1, 0.1, starts.shape) * (seed > 0))
    walkers.go_to(goals)
    trail = walk(walkers, 30 if len(starts) == 8 else 240)
    assert walkers.arrived.all() and not walkers.stuck.any()
    assert np.linalg.norm(trail[-1] - goals, axis=1).max() <= 0.5
    check_trail(trail, is_open)


@pytest.mark.parametrize("by_field", [False, True])
def test_a_crowd_with_one_goal_gathers_round_it_and_rests(by_field):
    grid = NavGrid(room_with_door())
    walkers = grid.walkers(centres(*np.indices((8, 5)), 1.5, (10, 10)).reshape(-1, 2))
    walkers.go_to(grid.flow_field((45, 10)) if by_field else (45, 10))
    check_trail(walk(walkers, 90), room_with_door())
    assert walkers.arrived.all() and np.linalg.norm(walkers.position - (45, 10), axis=1).max() < 7
    walk(walkers, 15, until=None)
    assert walkers.arrived.all() and np.abs(walkers.velocity).max() < 0.05


@pytest.mark.parametrize(("goal", "by_field"), [((31, 20.5), False), ((29, 15), True)])
def test_a_crowd_whose_goal_is_just_past_a_door_makes_room_for_the_rest(goal, by_field):
    grid = NavGrid(room_with_door())
    walkers = grid.walkers(centres(*np.indices((12, 8)), 1.5, (11, 11)).reshape(-1, 2))
    walkers.go_to(grid.flow_field(goal) if by_field else goal)
    walk(walkers, 120)
    assert walkers.arrived.all() and (walkers.position[:, 0] > 25).mean() > 0.9


@pytest.mark.parametrize("dt", [1 / 60, 0.1, 7])
def test_a_walker_stops_on_its_goal_and_stays_still(dt):
    walkers = NavGrid(np.ones((9, 9))).walkers((1, 1), speed=9)
    walkers.go_to((4.3, 2.2))
    assert walk(walkers, 7, dt)[-1, 0] == pytest.approx((4.3, 2.2), abs=1e-9)
    for _ in range(3):
        moved = walkers.step(dt)
        assert moved["arrived"].all() and not moved["velocity"].any()


def test_two_walkers_swap_places_along_one_line():
    ends = np.array([(2, 5), (8, 5)])
    walkers = NavGrid(np.ones((10, 10))).walkers(ends)
    walkers.go_to(ends[::-1])
    trail = walk(walkers, 10)
    assert trail[-1] == pytest.approx(ends[::-1]) and min(map(pdist, trail)) >= 1 - 1e-6


@pytest.mark.parametrize("idler_speed", [0, 1.5])
@pytest.mark.parametrize(("rows", "side"), [(1, 0.5), (2, 1.7), (11, 0.5), (11, 1.7)])
def test_a_walker_passes_an_idler_in_a_corridor(rows, side, idler_speed):
    is_open, size = np.ones((rows, rows * 6), bool), 2.2 / rows
    walkers = NavGrid(is_open, size).walkers([(1, 1.1), (6, side)], speed=[1.5, idler_speed])
    walkers.go_to((12, 1.1), ids=0)
    trail = walk(walkers, 25)
    assert trail[-1, 0] == pytest.approx((12, 1.1)) and trail[-1, 1, 0] < 9
    check_trail(trail, is_open, cell_size=size)


@pytest.mark.parametrize("count", [2, 30, 200])
def test_stacked_walkers_part(count):
    walkers = NavGrid(np.ones((40, 40))).walkers([(20, 20)] * count)
    trail = walk(walkers, 20, until=None)
    assert np.isfinite(trail).all() and pdist(trail[-1]).min() > 0.95


@pytest.mark.parametrize("count", [10, 100])
@pytest.mark.parametrize("place", [(0.5, 0.5), (38, 38)])
def test_walkers_that_are_stacked_in_a_corner_part(count, place):
    walkers = NavGrid(np.ones((40, 40))).walkers([place] * count, radius=0.4, speed=2)
    for _ in range(600):
        walkers.step(0.1)
    assert pdist(walkers.position).min() > 0.39  # none has its centre inside another


@pytest.mark.parametrize("by_field", [False, True])
@pytest.mark.parametrize(("gap", "radius"), [(1, 0.4), (1, 0.5), (1, 0.6), (2, 0.6), (2, 1)])
def test_a_walker_passes_only_a_gap_that_is_as_wide(gap, radius, by_field):
    grid = NavGrid(room_with_door(gap))
    walkers = grid.walkers((21.3, 13.7), radius=radius)
    walkers.go_to(grid.flow_field((29, 14)) if by_field else (29, 14))
    check_trail(walk(walkers, 15), room_with_door(gap), radius)
    assert walkers.arrived[0] == (2 * radius <= gap) != walkers.stuck[0]


@pytest.mark.parametrize("by_field", [False, True])
@pytest.mark.parametrize("dt", [1 / 30, 0.25])
def test_a_walker_threads_a_cluttered_map_without_dawdling(by_field, dt):
    rng = np.random.default_rng(7)
    is_open = rng.random((25, 25)) > 0.25
    grid = NavGrid(is_open)
    for a, b in centres(*rng.choice(np.argwhere(is_open), (2, 5)).T):
        if (path := grid.path(a, b, smooth=False)).found:
            walkers = grid.walkers(a, speed=4)
            walkers.go_to(grid.flow_field(b) if by_field else b)
            check_trail(walk(walkers, 0.5 + 1.2 * path.cost / 4, dt), is_open, speed=4, dt=dt)
            assert walkers.position[0] == pytest.approx(b)


@pytest.mark.parametrize("dt", [1 / 144, 1 / 30, 0.4])
def test_a_field_leads_to_a_goal_that_is_just_round_a_corner(dt):
    grid = NavGrid(cells(".#../..../#..."))
    walkers = grid.walkers((3.5, 1.5), radius=0.45, speed=3)
    walkers.go_to(grid.flow_field((0.55, 1.0)))
    assert walk(walkers, 4, dt)[-1, 0] == pytest.approx((0.55, 1.0)) and walkers.arrived[0]


@pytest.mark.parametrize("by_field", [False, True])
def test_a_door_shuts_and_opens_again(by_field):
    grid = NavGrid(room_with_door())
    walkers = grid.walkers((20, 20.5))
    walkers.go_to(grid.flow_field((30, 20.5)) if by_field else (30, 20.5))
    walk(walkers, 1)
    for _ in range(41):  # more edits than are kept apart
        grid.edit(19, 25, ~np.isfinite(grid.costs[19:22, 25:26]))
    walk(walkers, 3, until="stuck")
    assert walkers.stuck[0] and not walkers.arrived[0] and walkers.position[0, 0] <= 24.5 + 1e-6
    grid.edit(23, 25, True)
    walk(walkers, 10)
    assert walkers.position[0] == pytest.approx((30, 20.5)) and not walkers.stuck[0]


def test_a_walker_goes_round_a_new_crater_and_climbs_out_of_one():
    land = Terrain(np.zeros((31, 31)))
    grid = NavGrid.from_terrain(land, max_slope=30)
    walkers = grid.walkers([(2, 15, 0), (17.5, 15, 0)])
    walkers.go_to([(28, 15), (28, 28)])
    land.crater(15, 15, radius=4, depth=9)
    trail = walk(walkers, 25)
    assert trail[-1] == pytest.approx(np.array([(28, 15), (28, 28)]))
    check_trail(trail[5:], np.isfinite(grid.costs))


def test_a_goal_in_a_wall_is_reached_beside_it_and_a_start_in_one_is_moved():
    walkers = NavGrid(cells("#...##")).walkers((0.2, 0.5))
    assert walkers.position.tolist() == [[1.5, 0.5]]
    walkers.go_to((4.5, 0.5))
    assert walk(walkers, 3)[-1, 0] == pytest.approx((3.5, 0.5)) and walkers.arrived[0]


@pytest.mark.parametrize("by_field", [False, True])
@pytest.mark.parametrize(
    ("start", "radius", "planned"),
    [
        ((5.25, 5.25), 1, 0),  # by a corner, where a round body fits and a square one does not
        ((4.3, 8), 0.3, 1),  # nearer to a wall than the grid's radius
        ((7.5, 7.5), 0.3, 1),  # in a niche that is too narrow for the grid's radius
    ],
)
def test_a_walker_sets_off_from_where_no_path_would_take_it(start, radius, planned, by_field):
    is_open = np.ones((120, 120), bool)
    is_open[60:, 60:] = is_open[70:, :40] = False
    is_open[70:80, 60:80] = True
    grid = NavGrid(is_open, 0.1, radius=planned)
    walkers = grid.walkers(start, radius=radius)
    walkers.go_to(grid.flow_field((9, 2)) if by_field else (9, 2))
    trail = walk(walkers, 15)
    assert walkers.arrived[0] and trail[-1, 0] == pytest.approx((9, 2))
    check_trail(trail, is_open, radius, cell_size=0.1)


def test_walkers_who_cannot_pass_are_stuck_but_one_told_to_stand_is_not():
    walkers = NavGrid(np.ones((1, 12))).walkers([(3, 0.5), (7, 0.5)])
    walkers.go_to((11, 0.5), speed=[2, 0])
    walk(walkers, 8)
    assert walkers.stuck.tolist() == [True, False] and walkers.position[1].tolist() == [7, 0.5]


def test_a_goal_that_is_not_reached_is_never_reported_as_reached():
    grid = NavGrid(room_with_door(0))
    walkers = grid.walkers([(24, 5.5), (5, 30)], speed=[2, 0])
    for shift in range(4):
        walkers.go_to((55, 5.5 + shift))
        walk(walkers, 1)
        assert not walkers.arrived.any()
    grid.edit(0, 0, np.zeros((41, 60), bool))
    before = walkers.position
    walkers.steer((-9, 0))
    assert walkers.step(1)["stuck"].all() and np.array_equal(walkers.position, before)


def test_a_goal_that_moves_in_every_frame_is_caught_with_few_searches(monkeypatch):
    walkers, plans, plan = (
        NavGrid(room_with_door()).walkers((5, 5), speed=4),
        [],
        simulation.Routes.give,
    )
    monkeypatch.setattr(simulation.Routes, "give", lambda *a: plans.append(plan(*a)))
    for frame in range(500):
        walkers.go_to(goal := (40, 5 + frame / 30))
        walkers.step(1 / 30)
    assert walkers.position[0] == pytest.approx(goal) and len(plans) < 10


@pytest.mark.parametrize("stick", [(0, 0), (0, 0.25)])
def test_those_who_walk_into_a_steered_walker_do_not_speed_it_up(stick):
    walkers = NavGrid(np.ones((20, 20), bool)).walkers([(10, 10), (4, 10), (10, 3)], speed=3)
    walkers.steer(stick, ids=0)
    walkers.go_to([(16, 10), (10, 17)], ids=[1, 2])
    trail = walk(walkers, 8, until=None)
    assert np.linalg.norm(trail[-1, 0] - (10, 10)) <= 8 * np.hypot(*stick) + 1e-9
    assert walkers.arrived[1:].all()


def test_seek_flee_steer_pursue_and_wander():
    is_open = np.ones((40, 40), bool)
    walkers = NavGrid(is_open).walkers([(5, 5), (20, 5), (5, 30), (30, 10), (20, 37)], speed=2)
    walkers.seek((8, 9), ids=0)
    walkers.flee((21, 5), ids=1)
    walkers.steer((0, -0.5), ids=2)
    walkers.pursue((34, 10), (0, 1.2), ids=3)  # a 3-4-5 triangle, whose sides take 2.5 seconds
    walkers.wander(ids=4)
    expected = np.array([(8, 9), (15, 5), (5, 28.75), (34, 13)])
    assert walk(walkers, 2.5, until=None)[-1, :4] == pytest.approx(expected)
    assert walkers.facing[:2] == pytest.approx(np.array([(0.6, 0.8), (-1, 0)]))
    walkers.stop([0, 1, 2, 3])
    trail = walk(walkers, 60, until=None)
    check_trail(trail, is_open, speed=2)
    assert np.linalg.norm(np.diff(trail[:, 4], axis=0), axis=1).sum() > 90
    assert np.ptp(trail[:, 4], axis=0).min() > 8


def busy_walkers(count=120):
    rng = np.random.default_rng(0)
    grid = NavGrid(np.where(rng.random((40, 40)) < 0.05, np.inf, 1))
    walkers = grid.walkers(rng.uniform(0, 40, (count, 2)), radius=rng.uniform(0.2, 0.7, count))
    walkers.go_to(rng.uniform(0, 40, (count, 2)))
    walkers.go_to(grid.flow_field([(3, 3), (30, 9)]), ids=walkers.ids % 3 == 0)
    walkers.wander(ids=walkers.ids % 7 == 0)
    return grid, walkers


def test_the_number_of_threads_and_preparation_change_nothing(monkeypatch):
    monkeypatch.setattr(simulation, "_WALKER_GRAIN", 64)
    (_, one), (grid, many) = busy_walkers(200), busy_walkers(200)
    grid.prepare()
    for _ in range(20):
        one.step(0.1, threads=1)
        many.step(0.1, threads=3)
    assert one.snapshot() == many.snapshot()


def test_a_snapshot_or_a_pickle_goes_on_identically():
    grid, walkers = busy_walkers()
    walk(walkers, 2)
    walkers.remove([3, 50])
    grid.edit(10, 10, np.zeros((3, 9), bool))
    restored = NavGrid(grid.costs).walkers([])
    restored.restore(json.loads(json.dumps(walkers.snapshot(), allow_nan=False)))
    copies = [walkers, restored, pickle.loads(pickle.dumps(walkers))]
    for each in copies:
        each.go_to((20, 20), ids=each.add((1, 1)))
        walk(each, 4)
    assert copies[0].snapshot() == copies[1].snapshot() == copies[2].snapshot()


def test_walkers_come_and_go():
    walkers = NavGrid(np.ones((20, 20))).walkers([], radius=0.25, speed=3)
    assert walkers.step(0.1)["position"].shape == (0, 2)
    assert walkers.add([(2, 2), (2, 5), (2, 8)]).tolist() == [0, 1, 2]
    walkers.go_to([(9, 8), (9, 2)], ids=[2, 0])
    walkers.remove(1)
    assert walkers.add((15, 15), radius=2).tolist() == [3] and walkers.ids.tolist() == [0, 2, 3]
    walkers.step(1)
    walkers.place((9, 5), ids=0)
    assert walk(walkers, 1.5)[-1] == pytest.approx(np.array([(9, 2), (9, 8), (15, 15)]))


def test_walkers_of_many_radii_share_a_field_and_each_stops_clear_of_the_wall(monkeypatch):
    floods, flood = [], flow._flood
    monkeypatch.setattr(flow, "_flood", lambda *a: floods.append(a) or flood(*a))
    grid = NavGrid(np.ones((5, 5)))
    field, walkers = grid.flow_field((4.99, 2.5)), grid.walkers([])
    for radius in np.random.default_rng(0).uniform(0.1, 0.5, 8):
        walkers.go_to(field, ids=walkers.add((2, 2), radius=radius))
        assert walk(walkers, 5)[-1, 0] == pytest.approx((5 - radius, 2.5))
        walkers.remove(walkers.ids)
    assert len(floods) == 1


def test_the_columns_go_into_a_crowd_and_its_pace_comes_back():
    crowd = gumption.loads("input arrived flag\noutput pace = 2 * (not arrived)").crowd(1)
    walkers = NavGrid(np.ones((9, 9))).walkers((1, 1))
    walkers.go_to((5, 1))
    for _ in range(20):
        walkers.go_to((5, 1), crowd.step(walkers.step(0.1), 0.1)["pace"])
    assert walk(walkers, 1)[-1, 0] == pytest.approx((5, 1))


def test_bad_input_is_named_and_changes_nothing():
    grid, walkers = busy_walkers(4)
    walkers.step(0.1)
    saved = walkers.snapshot()

    def damaged(name, value):
        return saved | {"walkers": saved["walkers"] | {name: [value] * 4}}

    for call, message in [
        (lambda: walkers.go_to((np.nan, 1)), "goals is \\[NaN"),
        (lambda: walkers.go_to([(1, 1)] * 3), "each of 4 walkers, not 3"),
        (lambda: walkers.go_to((1, 1), -1), "speed"),
        (lambda: walkers.go_to((1, 1), ids=9), "no walker with the id 9"),
        (lambda: walkers.go_to(NavGrid([[1]]).flow_field([])), "another grid"),
        (lambda: walkers.add([(1, 1), (-1, 1)]), "positions\\[1\\].*off the map"),
        (lambda: walkers.add((1, 1), radius=0), "radius"),
        (lambda: walkers.add((1, 1), radius=99), "cells wide"),
        (lambda: walkers.step(np.nan), "dt"),
        (lambda: walkers.step(1e9), "several steps"),
        (lambda: grid.walkers((1, 1), seed=-1), "seed"),
        (lambda: walkers.restore({}), "not a snapshot"),
        (lambda: walkers.restore(saved | {"version": 3}), "upgrade"),
        (lambda: walkers.restore(saved | {"corner_counts": [99] * 4}), "corners"),
        (lambda: walkers.restore(saved | {"fields": [], "walkers": {}}), "is missing"),
        (lambda: walkers.restore(damaged("position", [1, 1e9])), "off the map"),
        (lambda: walkers.restore(damaged("radius", -1)), "radius"),
        (lambda: walkers.restore(damaged("mode", "field")), "follows a field"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert walkers.snapshot() == saved


@pytest.mark.parametrize("name", ["ids", "position", "velocity", "facing", "arrived", "stuck"])
def test_a_write_that_would_be_lost_raises(name):
    walkers = NavGrid(np.ones((4, 4))).walkers([(1, 1)])
    with pytest.raises(ValueError, match="read-only"):
        getattr(walkers, name)[0] = 1


def test_a_giant_far_away_changes_nothing():
    trails = []
    for has_giant in (False, True):
        walkers = NavGrid(np.ones((70, 200))).walkers(
            centres(*np.indices((6, 6)), 2).reshape(-1, 2)
        )
        walkers.go_to((20, 20))
        if has_giant:
            walkers.add((160, 35), radius=30)
        trails.append(walk(walkers, 40)[:, :36])
    assert np.array_equal(*trails)


def test_walkers_of_very_different_sizes_keep_apart():
    rng = np.random.default_rng(0)
    radii = np.r_[6, 1.5, 1.5, np.full(40, 0.3), np.full(40, 0.05)]
    starts = np.r_[
        [(8, 20), (33, 17), (33, 23)], centres(*np.indices((16, 5)), 1, (20, 12)).reshape(-1, 2)
    ]
    walkers = NavGrid(np.ones((40, 40))).walkers(starts, radius=radii)
    walkers.go_to(40 - starts + rng.uniform(-8, 8, starts.shape) * (radii < 1)[:, None])
    sums = (radii + radii[:, None])[np.triu_indices(len(radii), 1)]
    trail = walk(walkers, 20)
    assert min((pdist(points) / sums).min() for points in trail) > 0.8
    assert walkers.arrived[3:].mean() > 0.9


def test_no_walker_is_moved_far_in_silence():
    is_open = np.ones((20, 60), bool)
    is_open[:, 10:] = False
    walkers = NavGrid(is_open).walkers((5, 5))
    saved, elsewhere = walkers.snapshot(), NavGrid(np.ones((20, 60))).walkers((55, 5)).snapshot()
    for call in (walkers.add, walkers.place, NavGrid(is_open).walkers):
        with pytest.raises(ValueError, match=r"positions\[0\] is \(55, 5\), which is deep in a"):
            call((55, 5))
    with pytest.raises(ValueError, match=r"id 0 is at .* deep in a wall"):
        walkers.restore(elsewhere)
    assert walkers.snapshot() == saved


def test_a_walker_that_is_buried_stays_where_it_is_until_it_is_dug_out():
    grid = NavGrid(np.ones((40, 40)))
    walkers = grid.walkers((20, 20))
    walkers.go_to((38, 20))
    grid.edit(5, 5, np.zeros((30, 30), bool))
    assert walkers.step(1)["stuck"][0] and walkers.position.tolist() == [[20, 20]]
    walkers.restore(walkers.snapshot())
    grid.edit(5, 5, np.ones((30, 30), bool))
    assert walk(walkers, 15)[-1, 0] == pytest.approx((38, 20))


@pytest.mark.parametrize("by_field", [False, True])
def test_in_four_directions_a_walker_turns_at_right_angles_and_a_crowd_arrives(by_field):
    is_open = np.random.default_rng(2).random((16, 16)) > 0.1
    is_open[1:6, 1:4] = is_open[10:, 10:] = True
    grid = NavGrid(is_open, diagonals=False)
    goal = grid.flow_field((13.3, 12.6)) if by_field else (13.3, 12.6)
    one = grid.walkers((1.5, 1.5), radius=0.4)
    crowd = grid.walkers(centres(*np.indices((4, 2)), 1.1, (1, 1)).reshape(-1, 2), radius=0.4)
    one.go_to(goal), crowd.go_to(goal)
    trail = walk(one, 20)[:, 0]
    assert trail[-1] == pytest.approx((13.3, 12.6))
    assert np.abs(np.diff(trail, axis=0)).min(1).max() < 1e-6
    check_trail(walk(crowd, 50), is_open, 0.4)
    assert crowd.arrived.all()


def test_no_call_compiles_anything_after_compile():
    # Overloads that this process has already loaded would hide a missing one.
    program = """
import numpy as np
from gumption.navigation import NavGrid
NavGrid([[1]]).compile()
from numba.core.dispatcher import Dispatcher
compile = Dispatcher.compile
Dispatcher.compile = lambda self, kinds: compile(self, kinds) if kinds in self.overloads else 1 / 0
rng = np.random.default_rng(0)
for diagonals in (True, False):
    for prices in (1, rng.uniform(1, 3, (20, 20))):
        grid = NavGrid(np.where(rng.random((20, 20)) < 0.2, np.inf, prices), diagonals=diagonals)
        points = rng.uniform(0, 20, (40, 2))
        grid.paths(points, points[::-1])
        grid.prepare()
        grid.paths(points, (3, 3)), grid.cover(points, threats=points[:2])
        walkers = grid.walkers(points, radius=rng.uniform(0.1, 0.8, 40))
        walkers.go_to((10, 10))
        walkers.go_to(grid.flow_field(points[:3]), ids=range(9))
        walkers.step(5), grid.edit(3, 3, False), walkers.step(5)
"""
    run = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=600
    )
    assert (run.returncode, run.stderr) == (0, "")
