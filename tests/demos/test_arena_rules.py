"""The arena's physics, weapons and pickups, against figures worked out from their definitions."""

import math

import pytest

from gumption.demos.arena.layout import layout_of
from gumption.demos.arena.match import DT, Match, Shot, summary
from gumption.demos.deathmatch.body import Controls
from tests.demos.arena_stage import BOTS, put, room, stage

EAST = Controls(course=0, pace=1)


def run(match, seconds, controls=None):
    for _ in range(round(seconds / DT)):
        match.step(controls)


def launch(match, owner, weapon, start, heading=(1.0, 0.0, 0.0)):
    match.shots.append(Shot(owner, weapon, start, heading, start))


def test_a_seed_decides_the_whole_match():
    def trace(seed):
        match = Match(BOTS, seed)
        run(match, 15)
        return [(f.x, f.y, f.health, f.tally) for f in match.fighters]

    assert trace(3) == trace(3) != trace(4)


def test_veteran_beats_breaker_and_nobody_leaves_the_ground():
    matches = [Match(BOTS, seed, seconds=60) for seed in (1, 2, 3)]
    for match in matches:
        while not match.is_over:
            match.step()
            assert all(f.z >= match.layout.land.height(f.x, f.y) for f in match.living)
    totals = summary(matches)
    assert totals["wins"]["veteran"] > totals["wins"]["breaker"]
    assert sum(totals["deaths"].values()) == sum(
        [*totals["frags"].values(), *totals["suicides"].values()]
    )


def test_everything_in_the_arena_stands_on_level_ground():
    layout = layout_of()
    for thing in (*layout.spawns, *(item for item, _ in layout.pickups)):
        assert layout.land.height(thing.x, thing.y) == pytest.approx(thing.z)
        assert layout.land.slope(thing.x, thing.y) == 0


@pytest.mark.parametrize(("floor", "friction"), [(".", 1), ("~", 0.15), (",", 1.6)])
def test_a_slide_dies_away_at_the_rate_of_its_floor(floor, friction):
    match, bot, _ = stage(None, room(12, 3, floor=floor), 0, (6, 5))
    bot.vx = 8.0
    run(match, 0.5)
    assert bot.vx == pytest.approx(8 * math.exp(-10 * friction * 0.5))


@pytest.mark.parametrize("barrier", "#^")
@pytest.mark.parametrize("course", [0, 40, 80])
def test_walls_and_ridges_cannot_be_climbed_at_any_angle(barrier, course):
    plan = room(9, 12, {(5, row): barrier for row in range(1, 13)})
    match, bot, _ = stage(None, plan, 0, (8.5, 4))
    run(match, 2, Controls(course=course, pace=1))
    assert bot.x < 10
    assert bot.z == 0
    assert abs(bot.collision) == 180


def test_stairs_lead_up_and_a_ledge_costs_health():
    plan = room(12, 3, {(3 + k, 2): str(min(k, 4)) for k in range(1, 6)})
    match, bot, _ = stage(None, plan, 0, (5, 5))
    run(match, 1.5, EAST)
    assert bot.z == pytest.approx(2.4)
    run(match, 1.5, EAST)
    assert (bot.z, bot.tally["falls"]) == (0, 1)
    assert bot.health == pytest.approx(100 - 15 * (2.4 - 1.5))


def test_a_pit_kills_after_a_free_fall_and_the_victim_returns():
    match, bot, _ = stage(None, room(5, 5, floor="x"), 0, (7, 7))
    run(match, 1.2)
    assert bot.died_at == pytest.approx(math.sqrt(2 * 12 / 25), abs=2 * DT)
    assert bot.score == -1
    run(match, 1.5)
    assert match.living == [bot]


@pytest.mark.parametrize(
    ("weapon", "speed", "damage"),
    [("rocket_launcher", 24, 90), ("hyperblaster", 40, 13), ("railgun", math.inf, 70)],
)
def test_a_shot_takes_its_time_to_arrive(weapon, speed, damage):
    match, bot, dummy = stage(None, room(16, 3), 0, (4, 5), dummy=(28, 5))
    launch(match, bot, weapon, (4, 5, 1))
    while dummy.health == 100:
        match.step()
    assert match.time == pytest.approx(23.5 / speed, abs=DT)
    assert dummy.health == 100 - damage


def test_a_blast_weakens_with_distance_and_armour_takes_two_thirds():
    match, bot, dummy = stage(None, room(16, 3), 0, (4, 5), dummy=(22, 5))
    dummy.armour = 100
    launch(match, bot, "rocket_launcher", (20, 5, 0.5), (1e-9, 0, -1))
    match.step()
    damage = 90 * (1 - math.hypot(2, 1.75 / 2 - 0.05) / 4)
    assert (dummy.health, dummy.armour) == pytest.approx((100 - damage / 3, 100 - damage * 2 / 3))
    assert dummy.vx > 0


def test_a_wall_stops_sight_shots_and_blasts():
    match, bot, dummy = stage(None, room(9, 3, {(5, 2): "#"}), 0, (4, 5), dummy=(12.8, 5))
    for weapon in ("railgun", "rocket_launcher"):
        launch(match, bot, weapon, (4, 5, 1))
    run(match, 1)
    assert (bot.enemies(), dummy.health) == ([], 100)


@pytest.mark.parametrize(("angle", "seen"), [(44, True), (-44, True), (46, False), (180, False)])
def test_the_field_of_view_is_ninety_degrees(angle, seen):
    _, bot, dummy = stage(None, room(9, 9), 0, (11, 11), dummy=(0, 0))
    put(dummy, 11 + 6 * math.cos(math.radians(angle)), 11 + 6 * math.sin(math.radians(angle)))
    assert bool(bot.enemies()) == seen


def test_a_pickup_waits_until_it_is_needed_and_comes_back_later():
    match, bot, _ = stage(None, room(5, 3, {(3, 2): "h"}), 0, (7, 5))
    match.step()
    assert match.items("health")
    bot.health = 10
    run(match, 14.9)
    assert (bot.health, match.items("health")) == (45, [])
    run(match, 0.2)
    assert (bot.health, bot.tally["pickups"]) == (80, 2)
