"""`gumption demo arena`, and its window."""

import json

import pytest
from click.testing import CliRunner
from PIL import Image

from gumption.cli import main
from gumption.demos.arena.match import Match
from tests.demos.arena_stage import BOTS, put


def arena(*words):
    return CliRunner().invoke(main, ["demo", "arena", *map(str, words)])


def test_json_totals_are_the_sums_of_each_seeds_match():
    def results(seed, matches):
        run = arena("--headless", "--json", "--minutes", 0.3, "--seed", seed, "--matches", matches)
        return json.loads(run.stdout)

    together, first, second = results(5, 2), results(5, 1), results(6, 1)
    assert sum(together["wins"].values()) + together["draws"] == 2
    assert together["pickups"]["veteran"] > 0
    for count in ("wins", "frags", "falls", "weapon_switches", "pickups"):
        assert together[count] == {name: first[count][name] + second[count][name] for name in BOTS}


def test_a_users_own_brain_can_enter_twice(tmp_path):
    path = tmp_path / "statue.brain"
    path.write_text("output fire flag")
    run = arena("--headless", "--minutes", 0.05, "--bots", f"{path},{path}")
    assert [line.split("  ")[0] for line in run.stdout.splitlines()] == [
        "bot",
        "statue",
        "statue 2",
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--bots", "veteran"], "2 to 8 fighters"),
        (["--bots", "veteran,braker"], "'braker' is not veteran, breaker"),
        (["--bots", "veteran,absent.brain"], "absent.brain"),
        (["--bots", "veteran,example:thrust"], "no sensor called 'distance'"),
        (["--play"], "needs a window"),
        (["--minutes", "nan"], "--minutes"),
    ],
)
def test_mistakes_get_a_plain_message(words, message):
    run = arena("--headless", *words)
    assert isinstance(run.exception, SystemExit)
    assert message in run.stderr


def test_a_recording_is_an_animation_and_leaves_the_result_alone(tmp_path):
    pytest.importorskip("pygame")
    words = "--headless", "--json", "--minutes", 0.01
    assert arena(*words, "--record", tmp_path / "match.gif").stdout == arena(*words).stdout
    with Image.open(tmp_path / "match.gif") as animation:
        assert animation.n_frames == 12


def test_the_studio_follows_the_bots_and_keeps_its_address_out_of_the_results():
    pytest.importorskip("starlette")
    words = "--headless", "--json", "--minutes", 0.05, "--matches", 2
    run = arena(*words, "--studio")
    assert run.stderr.startswith("http://127.0.0.1:")
    assert run.stdout == arena(*words).stdout


@pytest.fixture
def play(monkeypatch):
    """Shows a match in a window that nobody sees, with one list of events for each frame."""
    pygame = pytest.importorskip("pygame")
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    from gumption.demos.arena.view import Window

    def show(match, *frames):
        script = iter([*frames, [("QUIT", {})]])
        events = lambda: [pygame.Event(getattr(pygame, k), v) for k, v in next(script)]  # noqa: E731
        monkeypatch.setattr(pygame.event, "get", events)
        window = Window(headless=False, playing=len(match.bots) < len(match.fighters), record=None)
        with window.screen:
            window.show(match)

    return show


def key(letter):
    return "KEYDOWN", {"key": ord(letter)}


def test_space_pauses_and_n_takes_one_step(play):
    match = Match(BOTS, 0)
    play(match, [key(" ")], [], [key("n")], [], [], [], [key("\t")], [key("n")], [])
    assert match.ticks == 2


def test_a_person_runs_aims_changes_weapon_and_fires(play):
    match = Match({"you": None}, 0)
    (person,) = match.fighters
    put(person, 20, 39)
    pointer = "MOUSEMOTION", {"pos": (0, 0)}  # the north-west corner
    trigger = "MOUSEBUTTONDOWN", {"button": 1, "pos": (0, 0)}
    play(match, [key("d"), key("2"), pointer, trigger], *[[]] * 36)
    assert person.x > 23
    assert person.y == 39
    assert 135 < person.facing < 180
    assert (person.weapon, person.rounds["railgun"]) == ("railgun", 3)
