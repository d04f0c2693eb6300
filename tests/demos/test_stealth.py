import inspect
import textwrap
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import gumption
from gumption.cli import main
from gumption.demos.hot_reload import HotReloader
from gumption.demos.stealth.game import RUN, SNEAK, STONES, Game
from gumption.demos.stealth.watchmen import Watchmen, check_brain
from gumption.demos.stealth.yard import EYES, GATE, GOLD, HIDEOUTS, ROUNDS

DT = 0.05
SOURCE = gumption.example("nightwatch").read_text(encoding="utf-8")
WATCH = gumption.loads(SOURCE)


def staged(intruder, *posts):
    """Watchmen who set off eastwards from their posts."""
    game = Game(WATCH, rounds=np.array([[(x, y), (x + 2, y)] for x, y in posts], float))
    game.body.place([intruder])
    return game


def run(game, seconds):
    """What each watchman did, in order."""
    doing = []
    for _ in range(round(seconds / DT)):
        game.step(DT)
        doing.append(game.watchmen.doing)
    return [list(dict.fromkeys(each)) for each in zip(*doing, strict=True)]


def test_a_watchman_walks_his_whole_round():
    game, trail = Game(WATCH, rounds=ROUNDS[3:4]), []
    for _ in range(300):
        game.step(0.1)
        trail.append(game.watchmen.bodies.position[0])
    assert game.behaviours == {"patrolling"}
    assert np.linalg.norm(np.array(trail)[:, None] - ROUNDS[3], axis=2).min(axis=0).max() < 0.5


def test_an_intruder_in_the_light_is_caught():
    game = staged((19.5, 19.5), (12, 20))
    assert run(game, 5) == [["patrolling", "watching", "calling", "chasing"]]
    assert game.outcome == "was caught"


@pytest.mark.parametrize(
    ("intruder", "post"),
    [((18, 2), (8, 2)), ((19.5, 19.5), (21.5, 19.5)), ((12, 22), (8.5, 22))],
    ids=["far off in the dark", "behind his back", "behind a wall"],
)
def test_an_intruder_is_not_noticed(intruder, post):
    assert run(staged(intruder, post), 0.6) == [["patrolling"]]


def test_a_wall_casts_a_shadow():
    # Both places are 4 m from the lamp at (32, 13.5), and the shed's wall hides the second.
    lit, shaded = staged(GATE, (2, 2)).yard.light([(28, 13.5), (32, 17.5)])
    assert lit == pytest.approx((1 - (4 / 6.5) ** 2) ** 2) and shaded == 0


def test_noise_goes_round_walls_and_not_through_them():
    # The first is 3 m off through a wall, and 12 round it; the second is 7 m round its end.
    game = staged(GATE, (8.5, 21), (9, 27))
    game.noises.append(game.yard.noise(np.array([11.5, 21]), 9))
    assert run(game, 0.5) == [["patrolling"], ["searching"]]


def test_a_watchman_searches_where_a_stone_fell_and_then_gives_up():
    game = staged((2, 28), (8, 22))
    game.throw((7, 26.5))
    game.body.place([GATE])
    run(game, 3)
    assert np.linalg.norm(game.watchmen.bodies.position[0] - (7, 26.5)) < 1
    assert run(game, 8) == [["searching", "patrolling"]] and game.stones_left == STONES - 1


@pytest.mark.parametrize(("speed", "doing"), [(SNEAK, "patrolling"), (RUN, "searching")])
def test_only_running_is_heard(speed, doing):
    game = staged((18, 2), (22, 2))
    game.body.steer((-speed, 0), speed)
    assert run(game, 0.5)[0][-1] == doing


def test_a_call_brings_those_in_earshot():
    game = staged((19.5, 19.5), (12, 20), (24, 14), (38, 3))
    _, near, far = run(game, 2)
    assert near[:2] == ["patrolling", "answering"] and far == ["patrolling"]


def test_a_hurt_watchman_takes_cover_until_he_has_healed():
    game = staged((19, 21), (19, 16))
    game.throw((19, 16))
    assert run(game, 3)[0][-1] == "hiding"
    assert not game.yard.land.visible((19, 21, EYES), (*game.watchmen.bodies.position[0], EYES))
    game.body.place([GATE])
    assert run(game, 9) == [["hiding", "searching"]]


def test_no_two_take_one_hiding_place():
    game = staged((19, 21), (20, 12), (20, 11), (19, 11.5))
    for _ in range(100):
        game.watchmen.health[:] = 10
        game.step(DT)
        goals = game.watchmen.orders["goal"][game.watchmen.orders["pace"] > 0]
        assert len(np.unique(goals, axis=0)) == len(goals)
    gaps = np.linalg.norm(game.watchmen.bodies.position[:, None] - HIDEOUTS, axis=2)
    assert len({*gaps.argmin(axis=1)}) == 3 and gaps.min(axis=1).max() < 0.5


def test_every_hiding_place_can_be_reached():
    grid = staged(GATE, (2, 2)).yard.grid
    assert np.isfinite(grid.flow_field(GATE).cost(HIDEOUTS)).all()


def test_he_takes_up_his_round_where_he_left_it():
    game = Game(WATCH, rounds=ROUNDS[3:4])
    while game.watchmen.orders["goal"][0].tolist() != ROUNDS[3, 2].tolist() and game.time < 20:
        game.step(DT)
    game.noises.append(game.yard.noise(np.array([36.0, 7]), 9))
    assert run(game, 9.2) == [["searching", "patrolling"]]
    assert game.watchmen.orders["goal"][0].tolist() == ROUNDS[3, 2].tolist()


def test_the_gate_wins_only_with_the_gold():
    game, outcomes = staged(GATE, (2, 2)), []
    for place in GATE, GOLD, GATE:
        game.body.place([place])
        game.step(DT)
        outcomes.append(game.outcome)
    assert outcomes == [None, None, "escaped"]
    game.restart()
    assert not game.outcome and not game.has_gold


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("output grab flag", "working grab flag", "needs the output 'grab'"),
        ("input exposed flag", "input exposed flag\n  input depth", "depth"),
        ("input stuck flag", "input stuck flag\ninput smell", "smell"),
        ("wait 0.7", "wiat 0.7", "wiat"),
    ],
)
def test_a_bad_edit_is_refused_and_a_good_one_taken(old, new, message, tmp_path):
    game, path = staged(GATE, (20, 2)), tmp_path / "nightwatch.brain"
    live = HotReloader(path, game.minds, check_brain)
    path.write_text(SOURCE.replace(old, new), encoding="utf-8")
    assert live.poll() and message in live.error and game.minds.brain is WATCH
    path.write_text(SOURCE.replace("pace = 1.5", "pace = 1.25"), encoding="utf-8")
    assert live.poll() and not live.error
    game.step(DT)
    assert game.watchmen.orders["pace"].tolist() == [1.25]


def test_an_order_with_no_value_is_named():
    game = Game(gumption.loads(SOURCE.replace("pace 0..9 default 0", "pace 0..9")))
    with pytest.raises(ValueError, match="no value for 'pace'"):
        run(game, 1)


def test_the_manual_prints_the_real_code():
    page = (Path(__file__).parents[2] / "docs" / "demos.md").read_text(encoding="utf-8")
    assert f"```python notest\n{textwrap.dedent(inspect.getsource(Watchmen.step))}```" in page


def test_the_command_records(tmp_path):
    pytest.importorskip("pygame")
    path = tmp_path / "a.gif"
    arguments = ["demo", "stealth", "--headless", "--seconds", "0.2", "--record", str(path)]
    result = CliRunner().invoke(main, arguments)
    assert "still inside after 0.2 s" in result.output
    with Image.open(path) as animation:
        assert animation.n_frames == 4


def test_the_player_moves_throws_and_restarts(monkeypatch):
    pytest.importorskip("pygame")
    from collections import defaultdict

    from gumption.demos.screen import Screen, pygame
    from gumption.demos.stealth.play import play
    from gumption.demos.stealth.view import SIZE

    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    held = defaultdict(bool, {pygame.K_d: True, pygame.K_UP: True})
    monkeypatch.setattr(pygame.key, "get_pressed", lambda: held)
    game = Game(WATCH)
    start, game.outcome = game.intruder, "was caught"
    with Screen("", SIZE) as screen:
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_r))
        live = HotReloader(gumption.example("nightwatch"), game.minds, check_brain)
        play(screen, game, live, 0.1)
        pygame.event.post(pygame.event.Event(pygame.MOUSEBUTTONDOWN, button=1, pos=(60, 400)))
        play(screen, game, live, 0.1)
    assert game.intruder - start == pytest.approx(
        game.time * SNEAK * np.sqrt(0.5) * np.array([1, -1])
    )
    assert game.stones_left == STONES - 1
