"""`gumption fit`, and recordings as columns."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gumption
from tests.cli.helpers import call

COWARD = """\
brain coward
input health 0..100
input armed flag default true
param nerve = {} in 0..100   # below this he runs
memory wounds = 0
output move one of fight, flee
output pace = health / 10

chunk legs
  if health < nerve or not armed then move = flee, wounds += 1
"""
ROWS = [(h / 2, "flee" if h < 90 else "fight") for h in range(200)]
CLEAN = "health,move\n" + "".join(f"{health},{move}\n" for health, move in ROWS)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "coward.brain").write_text(COWARD.format(20))
    (tmp_path / "duels.csv").write_text(CLEAN)
    return tmp_path


def test_it_writes_a_new_file_and_a_picture_and_keeps_the_last_result(folder):
    result = call("fit", "coward.brain", "duels.csv", "--holdout", 0, "--plot", "fit.png")
    assert "nerve  20  ->  45" in result.stdout and "move, wrong     25%     0%" in result.stdout
    assert (folder / "coward.fitted.brain").read_text() == COWARD.format(45)
    assert (folder / "coward.brain").read_text() == COWARD.format(20)
    assert Image.open("fit.png").width > 600
    (folder / "coward.fitted.brain").write_text("# edited")
    assert call("fit", "coward.brain", "duels.csv").exit_code == 0
    assert (folder / "coward.fitted.brain.old").read_text() == "# edited"


def test_a_file_that_is_named_for_the_result_is_kept_too(folder):
    for name in ("a.brain", "a.brain.old", "a.svg"):
        (folder / name).write_text(f"was {name}")
    call("fit", "coward.brain", "duels.csv", "-o", "a.brain", "--plot", "a.svg")
    kept = [(folder / name).read_text() for name in ("a.brain.old", "a.brain.old1", "a.svg.old")]
    assert kept == ["was a.brain", "was a.brain.old", "was a.svg"]


@pytest.mark.parametrize(
    "text",
    [
        "Move log\n\n" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "\ufeff" + CLEAN.replace("health,move", "Health, Move").replace("flee", "FLEE"),
        "note,move,health\n" + "".join(f"n{k},{m},{h}\n" for k, (h, m) in enumerate(ROWS)),
    ],
)
def test_a_file_as_people_save_it(folder, text):
    (folder / "saved.csv").write_bytes(text.encode())
    call("fit", "coward.brain", "saved.csv", "--holdout", 0, "--output", "a.brain")
    assert (folder / "a.brain").read_text() == COWARD.format(45)
    assert call("fit", "--new", "saved.csv", "--output", "move", "-o", "b.brain").exit_code == 0
    drafted = gumption.load("b.brain")
    assert [drafted(health)[0].lower() for health in (44, 46)] == ["flee", "fight"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("move", "mve"), "Is 'mve' a misspelling of 'move'?"),
        (CLEAN.replace("health", "helth"), "Is 'helth' a misspelling of it?"),
        (CLEAN.replace("1.0,flee", "1.0,", 1), "line 4, column 2 (move): the cell is empty"),
        (CLEAN.replace("1.0,", ",", 1), "line 4, column 1 (health): the cell is empty"),
        (CLEAN.replace("1.0,flee", "1.0,run", 1), "there is no option 'run'"),
        ("health,pace\n1,2\n3,inf\n", "line 3: 'pace' is infinite"),
        ("health,move\n", "it has no rows"),
        ("", "it is empty"),
    ],
)
def test_bad_data_writes_nothing(folder, text, message):
    (folder / "duels.csv").write_text(text)
    result = call("fit", "coward.brain", "duels.csv")
    assert result.exit_code == 1 and message in result.stderr
    assert not (folder / "coward.fitted.brain").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("coward.brain duels.csv -o coward.brain", "would replace an input"),
        ("coward.brain duels.csv --output ./coward.brain", "would replace an input"),
        ("coward.brain duels.csv --plot duels.csv", "would replace an input"),
        ("coward.brain duels.csv -o better.fcl", "must end in .brain"),
        ("coward.brain duels.csv --genes nerv", "Did you mean 'nerve'?"),
        ("coward.brain duels.csv --dt -1", "dt cannot be -1"),
        ("duels.csv", "Give a brain and then the data"),
        ("--new duels.csv", "--output NAME"),
        ("--new duels.csv --output mover", "Did you mean 'move'?"),
        ("--new duels.csv --output move --inputs gap", "no column called 'gap'"),
    ],
)
def test_mistakes_in_the_command(folder, words, message):
    result = call("fit", *words.split())
    assert result.exit_code and message in result.stderr
    assert (folder / "coward.brain").read_text() == COWARD.format(20)
    assert (folder / "duels.csv").read_text() == CLEAN


def test_a_recording_as_columns():
    crowd = gumption.loads(COWARD.format(45)).crowd(2, params={"nerve": [10, 60]})
    crowd.record("play.rec")
    crowd.step({"health": [50, 50]}, dt=0.5)
    crowd.step({"health": [5, 70]}, dt=0.25, outputs=["pace"])
    crowd.reload(gumption.loads(COWARD.format(45) + "output calm flag = health > 1\n"))
    crowd.step({"health": [30]}, dt=1, ids=[1])
    crowd.record(None)
    wanted = {
        "id": [0, 1, 0, 1, 1],
        "dt": [0.5, 0.5, 0.25, 0.25, 1],
        "health": [50, 50, 5, 70, 30],
        "armed": [1] * 5,
        "move": ["fight", "flee", "", "", "flee"],
        "pace": [5, 5, 0.5, 7, 3],
        "wounds": [0, 1, 1, 1, 2],
        "nerve": [10, 60, 10, 60, 60],
        "calm": [np.nan] * 4 + [1],
    }
    found = pd.DataFrame(gumption.read_recording("play.rec"))
    pd.testing.assert_frame_equal(found, pd.DataFrame(wanted), check_dtype=False)
    with pytest.raises(gumption.BrainError, match="not a recording"):
        gumption.read_recording("duels.csv")


def test_it_fits_and_drafts_from_a_recording(folder):
    agent = gumption.loads(COWARD.format(45)).agent()
    agent.record("play.rec")
    for health, _ in ROWS * 5:
        agent.step({"health": health}, dt=0.1)
    agent.record(None)
    call("fit", "coward.brain", "play.rec", "-o", "a.brain")
    assert call("replay", "a.brain", "play.rec").exit_code == 0
    call("fit", "--new", "play.rec", "--output", "move")
    assert gumption.load("play.fitted.brain").inputs == ("health",)
