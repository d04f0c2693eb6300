import re

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import gumption
from gumption.cli import main
from gumption.demos.race import physics
from gumption.demos.race.tracks import MAX_DIFFICULTY, Track, generate
from gumption.demos.race.training import DT, Race, Training, validation_race
from gumption.demos.screen import pygame
from gumption.support import extras

PUPPET = "input speed\nparam s = 0\nparam t = 0\noutput steer = s\noutput throttle = t\n"


def example(name):
    return gumption.load(gumption.example(name))


def puppets(track, steer, throttle):
    params = {"s": steer, "t": throttle}
    return Race([track], gumption.loads(PUPPET).crowd(len(throttle), params=params))


def ring(radius, width):
    turn = np.linspace(0, 2 * np.pi, 2000, endpoint=False)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    return Track(circle * (radius - width / 2), circle * (radius + width / 2))


def walls(track):
    """Every piece of wall, as a start and an extent in complex numbers."""
    loops = [wall @ [1, 1j] for wall in (track.left, track.right)]
    return np.concatenate(loops), np.concatenate([np.roll(loop, -1) - loop for loop in loops])


def meetings(origin, direction, starts, extents):
    """How many lengths of `direction` lead to each wall, or infinity."""
    with np.errstate(all="ignore"):
        across = (np.conj(direction) * extents).imag
        along, share = ((np.conj(starts - origin) * x).imag / across for x in (extents, direction))
    return np.where((along > 1e-9) & (share > 1e-9) & (share < 1 - 1e-9), along, np.inf)


def test_tracks_grow_longer_and_narrower_and_never_cross_themselves():
    lengths, widths = [], []
    for difficulty in range(1, MAX_DIFFICULTY + 1):
        tracks = [generate(difficulty, seed) for seed in range(3)]
        lengths.append(np.mean([track.length for track in tracks]))
        widths.append(np.linalg.norm(tracks[0].left - tracks[0].right, axis=1).mean())
        for starts, extents in map(walls, tracks):
            assert meetings(starts[:, None], extents[:, None], starts, extents).min() > 1 - 1e-9
    assert (np.diff(lengths) > 0).all()
    assert (np.diff(widths) < 0).all()


def test_rays_match_a_test_of_every_wall():
    track = generate(MAX_DIFFICULTY, 7)
    race = Race([track], example("racer_evolved").crowd(1))
    for _ in range(300):
        race.step()
        x, y, heading, _ = race.cars[:, 0]
        rays = np.exp(1j * (heading + np.array(physics.RAYS)))[:, None]
        nearest = meetings(x + 1j * y, rays, *walls(track)).min(axis=1)
        assert race.rays[:, 0] == pytest.approx(np.minimum(nearest, physics.SIGHT))


def test_a_car_that_goes_straight_stops_at_the_wall():
    race = puppets(ring(100, 10), [0], [1]).run()
    assert np.hypot(*race.cars[:2, 0]) == pytest.approx(105, abs=0.01)
    assert race.progress[0] == pytest.approx(np.arccos(100 / 105) / (2 * np.pi), rel=0.01)


def test_a_lap_takes_its_length_over_the_speed():
    circler = gumption.loads(
        "input speed\noutput throttle = 1\n"
        f"output steer = -speed / 100 / max(1e-9, min(speed / {physics.TIGHTEST_TURN}, "
        f"{physics.GRIP} / speed))"
    )
    race = Race([ring(100, 20)], circler.crowd(1)).run()
    lap = 2 * np.pi * 100 / physics.TOP_SPEED + physics.TOP_SPEED / physics.ENGINE / 2
    assert race.lap_times[0] == pytest.approx(lap, abs=5 * DT)
    assert race.fitness()[0] == pytest.approx(1 + 2 * np.pi * 100 / lap / 40, abs=0.02)


def test_even_hopeless_drivers_are_ranked():
    fitness = puppets(ring(100, 10), [0, 0, 0, 1, 0], [-1, -0.1, 0.01, 1, 1]).run().fitness()
    assert (np.diff(fitness) > 0).all()
    assert fitness.max() < 1


def test_the_shipped_winner_laps_tracks_it_never_saw():
    assert validation_race(example("racer_evolved")).run().finished().sum() >= 18


def test_a_network_learns_to_drive_and_is_drawn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = "demo race --headless --generations 20 -o won.brain"
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert re.search("difficulty 1.*difficulty 3.*difficulty 5", result.stderr, re.DOTALL)
    lapped = validation_race(gumption.load("won.brain")).run().finished().sum()
    assert f"finished {lapped} of 20" in result.stdout
    assert lapped >= 18
    assert len(Image.open("race.png").getcolors(2**20)) > 500


def test_a_fuzzy_driver_improves_on_unseen_tracks_and_stays_readable():
    driver, original = example("racer_fuzzy"), gumption.example("racer_fuzzy").read_text()
    training = Training(driver, generations=10, population=24, seed=0)
    while not training.is_over:
        training.score(training.next_race())
    text = training.evolution.winner.dumps()
    before, after = (validation_race(brain).run() for brain in (driver, gumption.loads(text)))
    assert after.finished().sum() >= before.finished().sum() + 10
    assert [line.split()[:1] for line in text.split("\n")] == [
        line.split()[:1] for line in original.split("\n")
    ]
    assert not re.search(r"\.\d{3}", text)


def test_the_window_obeys_its_keys_and_keeps_the_winner(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    keys = [pygame.K_UP, pygame.K_SPACE, pygame.K_SPACE, *[pygame.K_a] * 6, pygame.K_RETURN]
    keys = iter([*keys, pygame.K_a, pygame.K_ESCAPE])
    monkeypatch.setattr(pygame.event, "get", lambda: [pygame.Event(pygame.KEYDOWN, key=next(keys))])
    words = "demo race --population 8 -o won.brain --record race.gif"
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.stderr.count("generation") == 1
    assert gumption.load("won.brain").outputs == ("steer", "throttle")
    assert Image.open("race.gif").n_frames >= 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("example:thrust", "cannot drive: a car has no input 'distance'"),
        ("--picture race.doc", "must end in .png"),
        ("--record race.avi", "must end in .gif"),
        ("-o nowhere/won.brain", "no folder nowhere"),
    ],
)
def test_a_mistake_is_named_before_the_race(words, message):
    assert message in CliRunner().invoke(main, f"demo race --headless {words}").stderr


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    assert '".[demo]"' in CliRunner().invoke(main, "demo race").stderr
