"""The Doom adapter, against the real engine."""

import json
import math

import pytest
from click.testing import CliRunner
from PIL import Image

pytest.importorskip("vizdoom")

import gumption
from gumption.cli import main
from gumption.demos.deathmatch.body import Controls, bearing, direction, wrapped
from gumption.demos.doom.engine import feelers_of, running
from gumption.demos.doom.marine import Marine
from gumption.demos.doom.match import Setup, started


def doom(*words):
    run = CliRunner().invoke(main, ["demo", "doom", "--headless", "--json", *map(str, words)])
    assert run.exit_code == 0, run.output
    return json.loads(run.stdout)


def obey(game, marine, controls, times=1):
    for _ in range(times):
        for buttons in marine.buttons(controls):
            game.make_action(buttons)
        marine.look()


def test_a_seed_decides_the_match_and_the_engine_leaves_no_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = doom("--minutes", 0.3, "--bots", "veteran,breaker,veteran")
    first, breaker, again = results["games"]
    assert again == first | {"bot": "veteran 2"}
    assert len(breaker["rivals"]) == 7
    assert list(results["wins"]) == ["veteran", "breaker", "veteran 2"]
    assert list(tmp_path.iterdir()) == []


def test_controls_turn_tilt_and_run_as_asked_and_no_faster_than_the_keys():
    with running(1, seed=1) as game:
        marine = Marine(game)
        assert "-host 1 " in game.get_game_args()
        obey(game, marine, Controls(), 10)  # a new player is frozen for a moment
        facing = marine.facing
        obey(game, marine, Controls(turn=20, pitch=5))
        assert wrapped(marine.facing - facing) == pytest.approx(20, abs=0.05)
        assert marine.pitch == pytest.approx(5, abs=0.05)

        course = marine.facing + 60
        obey(game, marine, Controls(course=course, pace=1), 2)
        assert wrapped(direction(marine.vx, marine.vy) - course) == pytest.approx(0, abs=2)
        collided = False
        for _ in range(80):
            obey(game, marine, Controls(course=course, pace=1))
            collided |= marine.collision is not None
            # Doom's top speed is 50/32 a tic, over 1 − 29/32 lost to friction.
            assert math.hypot(marine.vx, marine.vy) <= 50 / 3 * 35 / 32
        assert collided


@pytest.mark.parametrize("level", [1, 2])
def test_a_bot_knows_only_what_is_before_it_and_stands_on_the_copied_map(level):
    brain = gumption.load(gumption.example("veteran"))
    land, sightings, grounded = feelers_of(level).land, 0, []
    with started(brain, Setup(seconds=15, level=level), 2) as match:
        while not match.is_over:
            match.step()
            marine = match.marine
            grounded.append(abs(land.height(marine.x, marine.y) - marine.z) < 0.6)
            for enemy in marine.enemies():
                sightings += 1
                assert abs(bearing(marine, enemy)) < 90  # a sprite's edge may be all that shows
    assert sightings > 0
    assert sum(grounded) > 0.85 * len(grounded)


def test_a_brain_that_does_not_fit_gets_a_plain_message_and_the_engine_stops():
    run = CliRunner().invoke(main, ["demo", "doom", "--headless", "--bots", "example:thrust"])
    assert isinstance(run.exception, SystemExit)
    assert "no sensor called 'distance'" in run.stderr
    with pytest.raises(KeyboardInterrupt), running(1) as game:
        raise KeyboardInterrupt
    assert not game.is_running()


def test_a_recording_shows_the_game(tmp_path):
    doom("--minutes", 0.01, "--record", tmp_path / "doom.gif")
    with Image.open(tmp_path / "doom.gif") as animation:
        assert animation.n_frames > 5
        assert len(animation.crop((0, 0, 500, 380)).getcolors()) > 10
