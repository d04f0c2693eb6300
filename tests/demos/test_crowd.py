import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gumption
from gumption.cli.demo.common import editable_copy
from gumption.demos.crowd import field
from gumption.demos.crowd.guards import Guards, check_brain
from gumption.demos.crowd.view import SIZE, View, moods_of, play
from gumption.demos.hot_reload import HotReloader
from gumption.demos.screen import COLOURS, Screen, pygame
from gumption.terrain import Terrain
from tests.cli.helpers import call

GUARD = gumption.example("guard").read_text(encoding="utf-8")


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "guard.brain").write_text(GUARD, encoding="utf-8")
    return path


@pytest.fixture
def guards(path):
    """Flat ground, with a high wall along x = 50."""
    heights = np.zeros((41, 101))
    heights[:, 50] = 99
    return Guards(gumption.load(path), Terrain(heights), 400)


def save(path, text):
    later = path.stat().st_mtime + 1
    path.write_text(text, encoding="utf-8")
    os.utime(path, (later, later))


def test_only_guards_on_the_intruders_side_of_a_wall_are_roused(guards):
    for _ in range(20):
        guards.step(20 + 20j, 0.1)
    calm, xs = moods_of(guards)["calm"], guards.posts.real
    assert calm[xs < 35] == pytest.approx(np.exp(-2 * 2)) and (calm[xs > 55] == 1).all()


def test_the_frail_run_away_and_the_hale_close_in(guards):
    for _ in range(30):
        guards.step(20 + 20j, 0.1)
    before, after = (np.abs(places - (20 + 20j)) for places in (guards.posts, guards.places))
    in_sight = (guards.posts.real < 42) & (before > 18) & (before < 24)
    frail, hale = in_sight & (guards.health < 30), in_sight & (guards.health > 60)
    assert (after - before)[frail].mean() > 1 and (after - before)[hale].mean() < -3


def test_a_saved_edit_takes_effect_and_moods_carry_over(guards, path):
    live = HotReloader(path, guards.crowd, check_brain)
    guards.step(20 + 20j, 0.1)
    alert = moods_of(guards)["alert"]
    assert not live.poll()
    save(path, GUARD.replace("panic_below = 30", "panic_below = 100"))
    assert live.poll() and live.error is None and not live.poll()
    assert np.array_equal(moods_of(guards)["alert"], alert)
    guards.step(20 + 20j, 0.1)
    assert guards.sees.any() and (guards.moves[guards.sees] == 2).all()  # flee


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GUARD.replace("is near", "is naer"), "Did you mean 'near'"),
        (GUARD + "input smell\n", "no sense"),
        (GUARD.replace("move", "go"), "needs the choice 'move'"),
    ],
    ids=["misspelt", "another sense", "no move"],
)
def test_a_broken_edit_is_shown_and_the_old_brain_runs_on(guards, path, text, cause):
    live, brain = HotReloader(path, guards.crowd, check_brain), guards.crowd.brain
    save(path, text)
    with Screen("", SIZE, headless=True) as screen:
        play(screen, guards, live, seconds=0.05)
        assert screen.surface.get_at((500, SIZE[1] - 21))[:3] == COLOURS["red"]
    assert cause in live.error and guards.crowd.brain is brain and guards.time > 0
    save(path, GUARD)
    assert live.poll() and live.error is None


def test_a_pushed_brain_that_does_not_suit_a_guard_is_undone(guards, path):
    live, brain = HotReloader(path, guards.crowd, check_brain), guards.crowd.brain
    guards.crowd.reload(gumption.loads(GUARD + "input smell\n"))
    live.reject_unfit()
    assert guards.crowd.brain is brain and "smell" in live.error


def test_an_example_is_copied_once_and_never_edited_in_place(tmp_path, path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy = editable_copy("example:guard", "guards")
    assert copy.resolve().parent == tmp_path and copy.read_text(encoding="utf-8") == GUARD
    copy.write_text("my edits")
    assert editable_copy("example:guard", "guards").read_text() == "my edits"
    assert editable_copy(str(path), "guards") == path


def test_guards_keep_off_the_holes_of_a_loaded_map(tmp_path, path):
    heights = np.random.default_rng(0).uniform(1000, 3000, (20, 40))
    heights[5:15, 10:30] = np.nan
    np.save(tmp_path / "map.npy", heights)
    guards = Guards(gumption.load(path), field.loaded(tmp_path / "map.npy"), 300)
    assert field.extent_of(guards.land).real == pytest.approx(field.WIDTH)
    for _ in range(30):
        guards.step(150 + 70j, 0.1)
    assert np.isfinite(guards.land.height(guards.places.real, guards.places.imag)).all()


def test_the_intruder_follows_the_pointer_and_a_click_picks_a_guard(guards, path, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(pygame.mouse, "get_focused", lambda: True)
    monkeypatch.setattr(pygame.mouse, "get_pos", lambda: (400, 340))
    live, studied = HotReloader(path, guards.crowd, check_brain), []
    with Screen("", SIZE) as screen:
        place = View(screen, guards, live).place_at((400, 340))
        pygame.event.post(pygame.event.Event(pygame.MOUSEBUTTONDOWN, pos=(400, 340), button=1))
        play(screen, guards, live, 0.01, studied.append)
    assert guards.intruder == place == pytest.approx(20 + 14j, abs=0.3)
    assert studied[-1] == np.abs(guards.posts - place).argmin()


def test_a_headless_run_saves_a_picture_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = call("demo", "crowd", "--headless", "--seconds", 0.2)
    assert result.exit_code == 0 and "10,000 guards: senses" in result.stdout
    assert list(Path().iterdir()) == [Path("crowd.png")]
    with Image.open("crowd.png") as picture:
        assert picture.size == SIZE


def test_the_studio_can_be_attached(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = call("demo", "crowd", "--headless", "--studio", "--seconds", 0.05, "--guards", 9)
    assert result.exit_code == 0 and "http://127.0.0.1:" in result.stdout
    assert Path("my-guard.brain").exists()
