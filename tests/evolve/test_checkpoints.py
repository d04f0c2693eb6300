import json
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import gumption
from gumption import BrainError
from gumption.evolve import Evolution, Genes, Network
from tests.evolve.fitnesses import advance, bowl, same_run

ROOT = Path(__file__).parents[2]
SAVED = Path(__file__).parent / "saved"
LINE = "input x  # given\nparam k = 2 in 0..9\noutput y = k * x\n"


def python(script, *arguments):
    return subprocess.run([sys.executable, "-c", script, *map(str, arguments)], cwd=ROOT)


def test_five_and_five_in_a_new_process_is_ten(tmp_path):
    runs = {
        tmp_path / "ga": {"genes": 20, "mutation": 2.5, "selection": 0.2, "seed": 2**70},
        tmp_path / "cma": {"genes": 20, "method": "cma"},
        tmp_path / "lazy root": {"genes": 300, "method": "cma"},
        tmp_path / "diagonal": {"genes": 1200, "method": "cma"},
        tmp_path / "bounded": {"subject": Genes([1, 2], low=0, high=3, discrete=[1, 0])},
    }
    for path, options in runs.items():
        advance(Evolution(**options), 5).save(path)
    script = """
import sys
from gumption.evolve import Evolution
from tests.evolve.fitnesses import advance
for path in sys.argv[1:]:
    advance(Evolution.load(path), 5).save(path)
"""
    assert python(script, *runs).returncode == 0
    for path, options in runs.items():
        straight = advance(Evolution(**options), 10)
        assert same_run(Evolution.load(path), straight)
        straight.save(tmp_path / "straight")
        assert path.read_bytes() == (tmp_path / "straight").read_bytes()


@pytest.mark.parametrize("method", ["ga", "cma"])
@pytest.mark.parametrize("done", [0, 2])
def test_a_save_between_ask_and_tell_keeps_the_genomes(method, done, tmp_path):
    evolution = advance(Evolution(genes=3, method=method), done)
    scores = bowl(evolution.ask())
    evolution.save(tmp_path / "run")
    resumed = Evolution.load(tmp_path / "run")
    assert resumed.tell(scores) == evolution.tell(scores)
    assert same_run(resumed, evolution)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_kill_during_a_save_leaves_the_last_checkpoint(tmp_path):
    script = """
import os, signal, sys, zipfile
from gumption.evolve import Evolution
from tests.evolve.fitnesses import bowl
evolution, write = Evolution(genes=500), zipfile.ZipFile.writestr
def fatal(archive, member, data):
    write(archive, member, data)
    if evolution.generation == 4 and member.filename == "genomes.f64":
        os.kill(os.getpid(), signal.SIGKILL)
zipfile.ZipFile.writestr = fatal
evolution.run(bowl, checkpoint=sys.argv[1], progress=False)
"""
    assert python(script, tmp_path / "run").returncode == -signal.SIGKILL
    assert same_run(Evolution.load(tmp_path / "run"), advance(Evolution(genes=500), 3))


@pytest.mark.parametrize("method", ["ga", "cma"])
def test_ctrl_c_at_any_line_of_a_generation_tears_nothing(method):
    def interrupted_at(line):
        evolution, lines = (
            advance(Evolution(genes=3, population=4, method=method), 2),
            iter(range(line)),
        )

        def trace(frame, event, _):
            if event == "line" and next(lines, None) is None:
                raise KeyboardInterrupt
            return trace if frame.f_globals["__name__"].startswith("gumption.evolve") else None

        tracer = sys.gettrace()
        try:
            with np.errstate():  # an interrupt may leave NumPy's own settings changed
                sys.settrace(trace)
                advance(evolution, 1)
        except KeyboardInterrupt:
            return evolution
        finally:
            sys.settrace(tracer)

    straight, line = advance(Evolution(genes=3, population=4, method=method), 4), 0
    while evolution := interrupted_at(line := line + 1):
        assert same_run(advance(evolution, 4 - evolution.generation), straight)
    assert line > 50


def test_a_checkpoint_holds_its_brain_or_network(tmp_path):
    for subject in (gumption.loads(LINE), Network([2, 2], activation="relu", feedback=1)):
        evolution = advance(Evolution(subject), 2)
        evolution.save(tmp_path / "run")
        resumed = Evolution.load(tmp_path / "run")
        winners = [run.winner for run in (evolution, resumed)]
        texts = [(w.to_brain() if isinstance(w, Network) else w).dumps() for w in winners]
        assert texts[0] == texts[1]
        assert same_run(resumed, evolution)


def test_a_brain_may_be_edited_between_runs_but_not_its_genes(tmp_path):
    advance(Evolution(gumption.loads(LINE)), 1).save(tmp_path / "run")
    reworded = gumption.loads(LINE.replace("given", "in metres"))
    assert "# in metres" in Evolution.load(tmp_path / "run", reworded).winner.dumps()
    with pytest.raises(BrainError, match="other genes"):
        Evolution.load(tmp_path / "run", gumption.loads(LINE.replace("0..9", "0..8")))


@pytest.mark.parametrize("name", ["vector-ga", "vector-cma", "network-ga", "brain-cma"])
def test_checkpoints_of_version_1_still_open(name):
    """Each was saved after three generations of `bowl`."""
    evolution = Evolution.load(SAVED / f"{name}-1.checkpoint")
    assert (evolution.generation, evolution.settings["method"]) == (3, name.split("-")[1])
    assert evolution.best.fitness == evolution.history[-1].best
    assert evolution.best.fitness == pytest.approx(bowl(evolution.best.genome))
    kind = {"vector": np.ndarray, "network": Network, "brain": gumption.Brain}[name.split("-")[0]]
    assert isinstance(evolution.winner, kind)
    assert advance(evolution, 60).best.fitness > evolution.history[2].best / 10


def altered(path, members=(), compression=zipfile.ZIP_STORED, **header):
    with zipfile.ZipFile(SAVED / "vector-cma-1.checkpoint") as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    contents["run.json"] = json.dumps(json.loads(contents["run.json"]) | header)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in (contents | dict(members)).items():
            archive.writestr(name, data)
    return path


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "newer Gumption"),
        ({"format": "other"}, "another program"),
        ({"genes": 10**12}, "genes must be"),
        ({"generation": 10**12}, "history has the wrong size"),
        ({"settings": {"method": "cma", "population": 10**12}}, "population"),
        ({"settings": []}, "damaged"),
        ({"subject": {"kind": "network", "shape": {"sizes": [10**4, 10**4]}}}, "limit"),
        ({"compression": zipfile.ZIP_DEFLATED}, "compressed"),
        ({"members": {"run.json": "[" * 10**5}}, "damaged"),
        ({"members": {"state/sigma.f64": np.array(np.nan).tobytes()}}, "not finite"),
        ({"members": {"scores.f64": b"short"}}, "scores has the wrong size"),
    ],
)
def test_a_bad_checkpoint_is_refused_by_name(change, message, tmp_path):
    with pytest.raises(BrainError, match=f"bad.checkpoint: .*{message}"):
        Evolution.load(altered(tmp_path / "bad.checkpoint", **change))


def test_damage_anywhere_is_refused_or_harmless(tmp_path):
    sound = (SAVED / "vector-cma-1.checkpoint").read_bytes()
    original, refused = Evolution.load(SAVED / "vector-cma-1.checkpoint"), 0
    for at in range(0, len(sound), 7):
        for data in (sound[:at], sound[:at] + bytes([sound[at] ^ 0x81]) + sound[at + 1 :]):
            (tmp_path / "run").write_bytes(data)
            try:
                assert same_run(Evolution.load(tmp_path / "run"), original)
            except BrainError:
                refused += 1
    assert refused > len(sound) / 7


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as stream:
        stream.truncate(2**31)
    with pytest.raises(BrainError, match="limit of 1 GiB"):
        Evolution.load(tmp_path / "huge")


def test_a_run_outlasts_a_checkpoint_that_cannot_be_written_for_a_while(tmp_path):
    folder, away = tmp_path / "saves", tmp_path / "away"
    folder.mkdir()

    def fitness(genomes, generation):
        if generation in (1, 2):
            folder.rename(away) if generation == 1 else away.rename(folder)
        return genomes.sum(axis=1)

    with pytest.warns(gumption.BrainWarning, match="the checkpoint was not saved"):
        Evolution(genes=3).run(
            fitness, generations=3, crowd=True, checkpoint=folder / "run", progress=False
        )
    assert Evolution.load(folder / "run").generation == 3
