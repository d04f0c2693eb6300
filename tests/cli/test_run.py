import math
import subprocess
import sys
import tracemalloc

import pytest

from gumption.spreadsheets import reader as csv_reader
from tests.cli.helpers import call, table_of

RUN = [sys.executable, "-m", "gumption", "run"]


def test_one_decision_has_six_significant_digits_and_choices_by_name():
    name, _, value = call("run", "example:thrust", "distance=275", "power=6.5").stdout.split()
    assert name == "thrust" and float(value) == pytest.approx(5.561382, abs=1e-6)
    soldier = call("run", "example:soldier", "enemy=yes", "bearing=0", "distance=4", "ammo=30")
    assert soldier.stdout == "tactic = attack\nweapon = shotgun\nmove = strafe\nfire = true\n"


@pytest.mark.parametrize("words", [["-"], []])
def test_standard_input_gives_inputs_then_outputs(words):
    result = call("run", "example:thrust", *words, stdin="power,distance\n8,750\n1.5,750\n")
    assert result.stdout == "distance,power,thrust\n750,8,8\n750,1.5,1\n"


def test_a_word_beside_a_table_holds_for_every_row():
    result = call("run", "example:thrust", "-", "power=8", stdin="distance,power\n750,1\n150,1\n")
    assert table_of(result)[1:] == [["750", "8", "8"], ["150", "8", "8"]]


def test_with_dt_rows_are_the_steps_of_one_agent_even_across_blocks(monkeypatch):
    monkeypatch.setattr(csv_reader, "_CHUNK_BYTES", 16)
    words = ["run", "example:guard", "-", "distance=90", "health=90"]
    rows = table_of(call(*words, "--dt", 0.1, stdin="sees_enemy\n" + "true\n" * 12))[1:]
    paces = [4 - 2 * math.exp(-2 * 0.1 * step) for step in range(1, 13)]
    assert [float(row[3]) for row in rows] == pytest.approx(paces)
    assert [row[5] for row in rows] == ["patrol"] * 3 + ["chase"] * 9
    fresh = table_of(call(*words, stdin="sees_enemy\n" + "true\n" * 12))[1:]
    assert [row[3] for row in fresh] == ["2"] * 12


def test_a_brain_with_no_inputs_decides_once_or_for_each_row(tmp_path):
    (path := tmp_path / "idle.brain").write_text("output y = 3\n")
    assert call("run", path).stdout == "y = 3\n"
    assert call("run", path, stdin="id\na\nb\n").stdout == "y\n3\n3\n"


def test_the_output_file_changes_only_if_all_goes_well(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_reader, "_CHUNK_BYTES", 16)
    (path := tmp_path / "rows.csv").write_text(text := "distance,power\n" + "750,8\n" * 9 + "1,x\n")
    assert call("run", "example:thrust", path, "-o", path).exit_code == 1
    assert path.read_text() == text and list(tmp_path.iterdir()) == [path]
    path.write_text(text.removesuffix("1,x\n"))
    assert call("run", "example:thrust", path, "-o", path).stdout == ""
    assert path.read_text() == "distance,power,thrust\n" + "750,8,8\n" * 9


def test_a_dt_column_gives_each_step_its_length(tmp_path):
    (brain := tmp_path / "a.brain").write_text(
        "input x\nmemory t = 0\nchunk c\n  always t += x * dt\noutput y = t\n"
    )
    (path := tmp_path / "rows.csv").write_text("x;dt\n1;0,5\n2;0,25\n1;2\n")
    assert call("run", brain, path).stdout == "x,y\n1,0.5\n2,1\n1,3\n"
    assert call("run", brain, path, "--dt", 1).stdout == "x,y\n1,1\n2,3\n1,4\n"
    assert call("plot", brain, path, "-o", picture := tmp_path / "a.svg").exit_code == 0
    assert "2.5 s" in picture.read_text()
    path.write_text("x,dt\n1,1\n1,-1\n")
    assert "line 3: the dt -1" in call("run", brain, path).stderr


def test_each_row_rolls_its_own_dice_wherever_the_blocks_end(tmp_path, monkeypatch):
    (brain := tmp_path / "a.brain").write_text("input x\noutput y = chance(0.5)\n")
    (path := tmp_path / "rows.csv").write_text("x\n" + "1\n" * 1000)
    whole = call("run", brain, path).stdout
    assert 430 < whole.count(",1\n") < 570
    monkeypatch.setattr(csv_reader, "_CHUNK_BYTES", 64)
    assert call("run", brain, path).stdout == whole


def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_reader, "_CHUNK_BYTES", 2**13)

    def peak(rows):
        (path := tmp_path / "rows.csv").write_text("distance,power\n" + "750.123456,8.125\n" * rows)
        tracemalloc.start()
        try:
            assert call("run", "example:thrust", path, "-o", tmp_path / "out.csv").exit_code == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(40_000) < 1.3 * peak(4_000)


def test_progress_goes_to_standard_error_for_long_files_only(tmp_path, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    (path := tmp_path / "rows.csv").write_text("distance,power\n" + "750,8\n" * 100)
    assert call("run", "example:thrust", path).stderr == ""
    monkeypatch.setattr(csv_reader, "_LONG_BYTES", 100)
    result = call("run", "example:thrust", path)
    assert "Deciding" in result.stderr and len(table_of(result)) == 101


def test_a_pipe_gets_each_answer_at_once_and_may_hang_up():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*RUN, "example:thrust"], text=True, **pipes) as process:
        print("distance,power\n750,8", file=process.stdin, flush=True)
        assert [process.stdout.readline() for _ in range(2)][1] == "750,8,8\n"
        process.stdout.close()
        print("750,8", file=process.stdin, flush=True)
        assert process.stderr.read() == ""


def test_one_decision_loads_nothing_heavy():
    script = (
        "import sys; from gumption.cli import main;"
        "main(['run', 'example:thrust', 'distance=1', 'power=1'], standalone_mode=False);"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "gumption.native" in loaded
    assert not {"numba", "rich", "matplotlib", "gumption.spreadsheets.reader"} & {*loaded}


def test_real_models_run(shared):
    corpus = shared / "fuzzy" / "corpus"
    expected = shared / "fuzzy" / "expected" / "vcmi_object_priorities.fll.csv"
    header, *rows = table_of(call("run", corpus / "vcmi_object_priorities.fll", expected))
    names, *wanted = (line.split(",") for line in expected.read_text().splitlines())
    assert header == names
    assert [float(r[-1]) for r in rows] == pytest.approx([float(r[-1]) for r in wanted], abs=2e-4)
