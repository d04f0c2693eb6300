import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

import gumption
from gumption.cli import main
from gumption.evolve import Evolution
from gumption.support import extras

BRAIN = "input x  # metres\nparam k = 2 in 0..9\noutput y = k * x\n"
FITNESS = """\
import os

def fitness(brain):
    return -abs(brain(1).y - 5)

def together(crowd):
    return -abs(crowd.step({"x": 1})["y"] - 5)

def interrupted(brain, generation):
    if generation == 3:
        raise KeyboardInterrupt
    return fitness(brain)

def broken(brain, generation):
    return fitness(brain) + 0 / (3 - generation)

def deadly(brain, generation):
    return os._exit(1) if generation == 3 else fitness(brain)

def undefined(brain):
    return float("nan")

def forgetful(brain):
    brain(1)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.brain").write_text(BRAIN)
    Path("fit.py").write_text(FITNESS)


def evolve(line):
    result = CliRunner().invoke(main, ["evolve", *shlex.split(line)], catch_exceptions=False)
    assert "Traceback" not in result.output
    return result


def test_it_writes_a_winner_a_checkpoint_and_a_plot():
    result = evolve("a.brain --fitness fit.py --target -0.001 --plot fitness.png")
    assert result.stdout.startswith("a.evolved.brain: fitness ")
    assert "best" in result.stderr
    assert gumption.load("a.evolved.brain").params["k"] == pytest.approx(5, abs=0.001)
    assert (
        Path("a.evolved.brain").read_text() == Evolution.load("a.evolved.checkpoint").winner.dumps()
    )
    assert "# metres" in Path("a.evolved.brain").read_text()
    assert Path("a.brain").read_text() == BRAIN
    assert Image.open("fitness.png").width > 500


@pytest.mark.parametrize(
    ("failure", "code", "message"),
    [
        ("interrupted", 130, "--resume"),
        ("broken", 1, "fit.py:15:5: ZeroDivisionError"),
        ("deadly --workers 2", 1, "worker process died"),
    ],
)
def test_a_failed_run_resumes_to_the_same_end(failure, code, message):
    options = "a.brain --generations 6 --population 8 --genes k --seed 3 --fitness fit.py"
    evolve(f"{options}:together --crowd -o straight.brain")
    result = evolve(f"{options}:{failure}")
    assert result.exit_code == code
    assert message in result.stderr
    assert "at generation 3" in result.stdout
    assert evolve(f"{options} --resume").exit_code == 0
    assert Path("a.evolved.checkpoint").read_bytes() == Path("straight.checkpoint").read_bytes()


def test_resuming_keeps_the_settings_and_forgetting_to_keeps_the_old_run():
    evolve("a.brain --fitness fit.py --generations 2 --method cma")
    assert "another --method" in evolve("a.brain --fitness fit.py --resume --method ga").stderr
    assert "a.evolved.checkpoint.old" in evolve("a.brain --fitness fit.py --generations 1").stderr
    assert Evolution.load("a.evolved.checkpoint.old").generation == 2
    evolve("a.brain --fitness fit.py --generations 3")
    kept = [Evolution.load(path).generation for path in Path().glob("*.checkpoint*")]
    assert sorted(kept) == [1, 2, 3] and len([*Path().glob("a.evolved.brain*")]) == 3


def test_a_winner_replaces_no_file_with_or_without_a_checkpoint():
    for options in ("--generations 1", "--generations 2 --resume"):
        Path("b.brain").write_text(options)
        evolve(f"a.brain --fitness fit.py -o b.brain {options}")
        assert Path("b.brain.old").read_text() == options


def test_runs_that_fail_leave_the_good_one_in_place():
    evolve("a.brain --fitness fit.py --generations 5")
    good = {path: path.read_bytes() for path in Path().glob("a.evolved.*")}
    assert "every genome scored NaN" in evolve("a.brain --fitness fit.py:undefined").stderr
    assert set(Path().glob("a.evolved.*")) == set(good)
    assert evolve("a.brain --fitness fit.py:broken").exit_code == 1
    assert {path: path.read_bytes() for path in good} == good
    assert "generation 4" in evolve("a.brain --fitness fit.py --resume --generations 4").stdout
    assert Evolution.load("a.evolved.checkpoint").generation == 4
    assert all(Path(f"{path}.old").read_bytes() == data for path, data in good.items())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_fitness_file_may_be_saved_any_way_and_import_its_neighbours(encoding):
    Path("game").mkdir()
    Path("game/race_rules_of_mine.py").write_text("PRIZE = 7")
    text = "from race_rules_of_mine import PRIZE  # café\r\nfitness = lambda brain: PRIZE\r\n"
    Path("game/fit.py").write_bytes(text.encode(encoding))
    assert "fitness 7 " in evolve("a.brain --fitness game/fit.py --generations 1").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.brain", "--fitness or --gym"),
        ("a.brain --fitness nothing.py", "nothing.py: No such file"),
        ("a.brain --fitness a.brain", "a.brain:1:1: SyntaxError"),
        ("a.brain --fitness fit.py:fitnes", "Did you mean 'fitness'"),
        ("a.brain --fitness fit.py:forgetful", "end with `return`"),
        ("a.brain --fitness fit.py --resume", "a.evolved.checkpoint: No such file"),
        ("a.brain --fitness fit.py --resume --checkpoint fit.py", "not a checkpoint"),
        ("a.brain --fitness fit.py -o a.brain", "their own file"),
        ("a.brain --fitness fit.py -o nowhere/b.brain", "no folder nowhere"),
        ("a.brain --fitness fit.py -o b.txt", "must end in .brain"),
        ("a.brain --fitness fit.py --plot b.doc", "must end in .png"),
        ("a.brain --fitness fit.py --method cma --mutation 2", "leave out mutation"),
        ("example:thrust --fitness fit.py", "no params or weights"),
        ("a.brain --gym CartPoel-v1", "CartPole"),
        ("a.brain --gym CartPole-v1", "gives 4 inputs"),
    ],
)
def test_a_mistake_is_named_and_writes_no_winner(line, message):
    result = evolve(line)
    assert result.exit_code in (1, 2)
    assert message in result.stderr
    assert [path.name for path in Path().glob("*.brain")] == ["a.brain"]


@pytest.mark.parametrize(
    ("options", "extra"),
    [
        ("--gym CartPole-v1", "gym"),
        ("--fitness fit.py --plot a.png", "plot"),
        ("--fitness fit.py --scheduler tcp://127.0.0.1:0", "cluster"),
    ],
)
def test_a_missing_extra_is_named(options, extra, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    assert f'".[{extra}]"' in evolve(f"a.brain {options}").stderr


def test_a_gymnasium_environment_is_a_fitness():
    Path("cart.brain").write_text(
        "input x\ninput v\ninput angle\ninput spin\noutput push\n"
        "net pusher from x, v, angle, spin to push\n  layer 1 tanh without bias\n"
    )
    result = evolve("cart.brain --gym CartPole-v1 --episodes 1 --population 16 --target 500")
    assert "fitness 500 " in result.stdout
