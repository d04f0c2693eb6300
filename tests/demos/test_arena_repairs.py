"""Each weakness that Breaker's authors admit, staged: Breaker shows it, and Veteran does not."""

import math

import pytest

from gumption.demos.deathmatch.body import Entity, bearing
from tests.demos.arena_stage import BOTS, put, room, stage

SEEDS = range(4)


def both(scene):
    """What each bot does in a scene, for each seed."""
    return ([scene(BOTS[name], seed) for seed in SEEDS] for name in ("breaker", "veteran"))


def test_an_enemy_at_the_edge_of_far_makes_only_breaker_swap_weapons():
    def switches(brain, seed):
        match, bot, dummy = stage(brain, room(16, 7), seed, (4, 9), dummy=(24, 9))
        while match.time < 10:
            bot.x, bot.y, bot.rounds = 4, 9, {"chaingun": 60, "railgun": 8}
            put(dummy, 24 + math.sin(math.pi * match.time), 9)
            match.step()
        return bot.tally["weapon_switches"]

    breaker, veteran = both(switches)
    assert min(breaker) >= 5
    assert max(veteran) <= 1


def test_only_veteran_reckons_that_a_sideways_slide_will_end_at_a_wall():
    def collides(brain, seed):
        match, bot, _ = stage(brain, room(30, 10, floor="~"), seed, (6, 5.5))
        bot.vy = -8.0  # towards the south wall, while it looks east along it
        collided = False
        while match.time < 1.5:
            match.step()
            collided |= bot.collision is not None
        return collided

    breaker, veteran = both(collides)
    assert all(breaker)
    assert not any(veteran)


def test_only_veteran_reckons_where_an_enemy_that_it_has_lost_has_got_to():
    def miss(brain, seed):
        match, bot, dummy = stage(brain, room(20, 20), seed, (10, 20), dummy=(18, 20))
        dummy.vy = 8.0
        match.step()
        match.living.remove(dummy)
        while match.time < 0.5:
            bot.x, bot.y, bot.vx, bot.vy = 10, 20, 0, 0
            match.step()
        return abs(bearing(bot, Entity("enemy", 18, 20 + 8 * match.time, 0)))

    breaker, veteran = both(miss)
    assert sum(breaker) / len(breaker) > 20
    assert max(veteran) < 5


@pytest.mark.parametrize("mark", ["B", "m"], ids=["weapon", "ammunition"])
def test_only_veteran_goes_out_of_its_way_to_arm_itself(mark):
    def pickups(brain, seed):
        match, bot, _ = stage(brain, room(20, 20, {(12, 15): mark}), seed, (11, 21))
        bot.rounds = {"chaingun": 5}
        while match.time < 3:
            match.step()
        return bot.tally["pickups"]

    breaker, veteran = both(pickups)
    assert not any(breaker)
    assert all(veteran)


def test_an_enemy_across_a_chasm_lures_only_breaker_over_the_edge():
    def falls(brain, seed):
        chasm = {(col, row): "x" for col in range(8, 13) for row in range(1, 11)}
        match, bot, dummy = stage(brain, room(20, 10, chasm), seed, (8, 11), dummy=(34, 11))
        while match.time < 5 and bot.died_at is None:
            put(dummy, 34, 11)
            match.step()
        return bot.tally["falls"]

    breaker, veteran = both(falls)
    assert all(breaker)
    assert not any(veteran)


def test_only_breaker_spins_while_it_falls():
    def spin(brain, seed):
        match, bot, _ = stage(brain, room(9, 9, floor="x"), seed, (11, 11))
        turned = 0.0
        while bot.died_at is None:
            facing = bot.facing
            match.step()
            turned += abs((bot.facing - facing + 180) % 360 - 180) * (match.ticks > 1)
        return turned

    breaker, veteran = both(spin)
    assert min(breaker) > 360
    assert max(veteran) == 0
