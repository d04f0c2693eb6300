"""The sensors and effectors between a brain and its body."""

import math

import pytest

import gumption
from gumption.demos.arena.match import DT
from gumption.demos.deathmatch.body import wrapped
from gumption.demos.deathmatch.bot import EFFECTORS, load_bots
from gumption.demos.deathmatch.senses import Senses
from tests.demos.arena_stage import BOTS, room, stage

HALL = room(20, 9)


def read(match, fighter, *names):
    sensors = Senses(fighter, match.layout.feelers).sensors()
    return tuple(sensors[name]() for name in names)


def orders(text, **scene):
    match, bot, _ = stage(gumption.loads(text), HALL, 0, (10, 11), **scene)
    return match.bots[bot].think(DT)


@pytest.mark.parametrize("mark", "#^x")
def test_walls_ridges_and_ledges_are_all_obstacles(mark):
    match, bot, _ = stage(None, room(9, 9, {(6, 6): mark}), 0, (10, 11.2))
    assert read(match, bot, "obstacle_left", "obstacle_front", "obstacle_right") == (1, 0, 0)
    kind = "ledge" if mark == "x" else "wall"
    gap, angle = read(match, bot, f"{kind}_distance", f"{kind}_bearing")
    assert gap == pytest.approx(math.hypot(2, 0.8), abs=0.6)
    assert 15 < angle < 50


@pytest.mark.parametrize(
    ("gap", "close", "far"), [(9.9, 1, 0), (10.1, 0, 0), (19.9, 0, 0), (20.1, 0, 1), (-5, 0, 0)]
)
def test_close_is_under_ten_steps_and_far_over_twenty(gap, close, far):
    match, bot, _ = stage(None, HALL, 0, (10, 11), dummy=(10 + gap, 11))
    assert read(match, bot, "enemy_close", "enemy_far") == (close, far)


def test_an_item_beyond_a_pit_is_seen_but_has_no_distance():
    match, bot, _ = stage(None, room(9, 3, {(4, 2): "x", (7, 2): "h"}), 0, (4, 5))
    assert read(match, bot, "health_item", "health_distance") == (True, math.inf)


def test_breaker_reads_no_sensor_that_its_rules_do_not_reach():
    match, bot, _ = stage(BOTS["breaker"], HALL, 0, (10, 11), dummy=(15, 11))
    match.step()
    inputs = match.bots[bot].agent.explain().inputs
    assert inputs["enemy_close"].value == 1
    assert inputs["obstacle_front"].value is inputs["health_item"].value is None


@pytest.mark.parametrize(("slugs", "weapon"), [(1, "railgun"), (0, "rocket_launcher")])
def test_the_backup_weapon_serves_when_the_first_is_empty(slugs, weapon):
    match, bot, _ = stage(BOTS["breaker"], HALL, 0, (10, 11), dummy=(35, 11))
    bot.rounds = {"chaingun": 9, "railgun": slugs, "rocket_launcher": 1}
    match.step()
    assert bot.weapon == weapon


def test_aim_leads_a_moving_enemy_by_the_angle_of_interception():
    match, bot, dummy = stage(None, HALL, 0, (10, 11), dummy=(25, 11))
    bot.weapon, dummy.vy = "rocket_launcher", 8.0
    turn, _ = Senses(bot, match.layout.feelers).aim()
    assert turn == pytest.approx(math.degrees(math.asin(8 / 24)), abs=0.1)


@pytest.mark.parametrize(("legs", "course"), [("seek", 30), ("flee", 150), ("forward", 0)])
def test_legs_run_by_where_the_enemy_is(legs, course):
    controls = orders(f"output legs one of {legs}, stand", dummy=(10 + 6 * math.sqrt(3), 17))
    assert abs(wrapped(controls.course)) == pytest.approx(course)


@pytest.mark.parametrize(("view", "turn"), [("left", 30), ("right", -30), ("health", 0)])
def test_the_view_turns_as_it_is_told(view, turn):
    assert orders(f"output view one of {view}, ahead").turn == pytest.approx(turn)


def test_looking_behind_is_a_quarter_turn_that_is_seen_through():
    text = "counter n\noutput view one of ahead, behind, around\nchunk c\n"
    text += "  if n == 0 then view = behind, n = 1\n  else view = around"
    match, bot, _ = stage(gumption.loads(text), HALL, 0, (10, 11))
    for _ in range(3):
        match.step()
    assert abs(bot.facing) == pytest.approx(90)


@pytest.mark.parametrize("value", ["1e300", "inf", "-inf", "nan"])
def test_no_number_gets_a_brain_past_the_limits_of_its_body(value):
    text = "output legs one of steer, stand\noutput view one of turn, ahead\n"
    controls = orders(
        text + "".join(f"output {n} = {value}\n" for n in ("pace", "turn", "heading"))
    )
    assert 0 <= controls.pace <= 1
    assert abs(controls.turn) <= 30
    assert math.isfinite(controls.course)


@pytest.mark.parametrize(
    ("text", "message", "line"),
    [
        ("output fire flag\ninput helth", "no sensor called 'helth'(.|\n)*'health'", 2),
        ("output legs one of foward, stand", "cannot be 'foward'(.|\n)*'forward'", 1),
        ("output legs = 1", "'legs' must be one of stand", 1),
        ("output pace one of slow, fast", "must be a number or a flag", 1),
    ],
)
def test_a_brain_that_does_not_fit_is_told_where_and_why(text, message, line):
    with pytest.raises(gumption.BrainError, match=message) as caught:
        orders(text)
    assert caught.value.line == line


def test_a_misspelt_output_draws_a_warning():
    with pytest.warns(gumption.BrainWarning, match="ignores 'headng'"):
        orders("output headng = 3")


def test_a_reloaded_brain_gets_the_sensors_that_it_now_asks_for():
    match, bot, _ = stage(BOTS["breaker"], HALL, 0, (10, 11))
    match.step()
    match.bots[bot].agent.reload(BOTS["veteran"])
    match.step()
    assert match.bots[bot].agent.explain().inputs["health"].value == 100


def test_breaker_plays_the_same_from_xml():
    def place(name):
        (brain,) = load_bots([name]).values()
        match, bot, _ = stage(brain, HALL, 0, (10, 11), dummy=(35, 11))
        for _ in range(100):
            match.step()
        return bot.x, bot.y, bot.tally

    assert place("example:breaker.xml") == place("breaker")


def test_the_manual_lists_every_sensor_and_effector(pytestconfig):
    page = (pytestconfig.rootpath / "docs" / "demos.md").read_text(encoding="utf-8")
    match, bot, _ = stage(None, HALL, 0, (10, 11))
    names = [*Senses(bot, match.layout.feelers).sensors(), *EFFECTORS]
    assert [name for name in names if f"`{name}`" not in page] == []
