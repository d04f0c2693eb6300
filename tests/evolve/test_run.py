import itertools

import numpy as np
import pytest
from PIL import Image

from gumption.evolve import Evolution
from gumption.support import extras
from tests.evolve.fitnesses import advance, bowl, same_run


def run(fitness=bowl, **options):
    evolution = Evolution(genes=3, population=8)
    evolution.run(fitness, **{"progress": False, **options})
    return evolution


@pytest.mark.parametrize("crowd", [False, True])
def test_one_call_is_a_hundred_rounds_of_ask_and_tell(crowd):
    assert same_run(run(crowd=crowd), advance(Evolution(genes=3, population=8), 100))


def test_a_run_replaces_only_an_earlier_point_of_itself(tmp_path):
    first = run(generations=3, checkpoint=(path := tmp_path / "run"))
    kept = path.read_bytes()
    other = run(lambda genome: -bowl(genome), generations=5)
    for evolution in (Evolution(genes=3, population=8), other):
        with pytest.raises(ValueError, match=r"generation 3(?s:.*)Evolution.load"):
            evolution.run(bowl, checkpoint=path)
    assert path.read_bytes() == kept
    first.run(bowl, generations=1, checkpoint=path, progress=False)
    Evolution.load(path).run(bowl, generations=1, checkpoint=path, progress=False)
    assert Evolution.load(path).generation == 5


def test_a_second_call_goes_on_from_the_first():
    evolution = run(generations=3)
    winner = evolution.run(bowl, generations=4, progress=False)
    assert same_run(evolution, run(generations=7))
    assert bowl(winner) == evolution.best.fitness


@pytest.mark.parametrize(
    ("rules", "generations"),
    [
        ({"target": 3}, 4),
        ({"target": 3, "generations": 2}, 2),
        ({"patience": 4}, 10),
        ({"seconds": 0}, 1),
    ],
)
def test_the_first_rule_to_hold_ends_the_run(rules, generations):
    assert run(lambda _, generation: min(generation, 5), **rules).generation == generations


@pytest.mark.parametrize("rule", ["generations", "patience", "seconds", "chunk"])
def test_a_negative_rule_is_refused(rule):
    with pytest.raises(ValueError, match=rule):
        run(**{rule: -1})


@pytest.mark.parametrize("failure", [KeyboardInterrupt, ZeroDivisionError])
def test_a_failure_costs_only_the_generation_under_way(failure, tmp_path):
    calls = itertools.count()

    def fragile(genome):
        if next(calls) == 3 * 8 + 5:
            raise failure
        return bowl(genome)

    evolution = Evolution(genes=3, population=8)
    with pytest.raises(failure):
        evolution.run(fragile, checkpoint=tmp_path / "run")
    for survivor in (evolution, Evolution.load(tmp_path / "run")):
        assert survivor.generation == 3
        assert same_run(advance(survivor, 3), run(generations=6))


def test_a_bad_checkpoint_path_fails_before_any_work(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        run(lambda _: pytest.fail("scored"), checkpoint=tmp_path / "nowhere" / "run")


def test_a_log_gets_plain_lines_on_standard_error(capsys):
    run(lambda genomes: np.arange(8), crowd=True, generations=5, progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert err.endswith(
        "generation 5  best 7  mean 3.5  worst 0\nStopped: that was the last generation.\n"
    )


def test_a_terminal_gets_a_live_display(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    run(lambda _, generation: generation or -np.inf, generations=9, progress=True)
    err = capsys.readouterr().err
    assert "generation 9 of 9" in err
    assert err.count(" ▁▂▃▄▅▆▇█") == 3


def test_the_history_is_drawn(tmp_path):
    run(generations=5).plot(tmp_path / "fitness.png")
    colours = {colour[:3] for _, colour in Image.open(tmp_path / "fitness.png").getcolors(2**16)}
    assert {(0, 158, 115), (0, 114, 178), (230, 159, 0)} <= colours


def test_drawing_without_matplotlib_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(ImportError, match=r"\[plot\]"):
        run(generations=1).plot(tmp_path / "fitness.png")


def test_ctrl_c_during_a_save_still_keeps_that_generation(tmp_path, monkeypatch):
    saves = itertools.count()

    def fsync(_):
        if next(saves) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr("os.fsync", fsync)
    with pytest.raises(KeyboardInterrupt):
        run(checkpoint=tmp_path / "run")
    assert Evolution.load(tmp_path / "run").generation == 2
