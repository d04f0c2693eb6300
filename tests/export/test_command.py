"""`gumption export`, and the programs that `--main` makes."""

import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
from click.testing import CliRunner

import gumption
from gumption.cli import main
from gumption.export import source_code
from gumption.support.files import write_atomically
from tests.export.conformance import Case, numbers
from tests.export.tools import LANGUAGES, SUFFIXES, TARGETS, assert_godot_4_syntax, build, run, save


def export(*arguments):
    return CliRunner().invoke(main, ["export", *map(str, arguments)])


@pytest.mark.parametrize("target", TARGETS)
def test_main_steps_one_agent_through_its_input(target, tmp_path):
    language = LANGUAGES[target]
    path = tmp_path / f"out{SUFFIXES[language]}"
    assert export("example:soldier", "--to", language, "--main", "-o", path).exit_code == 0
    case = Case.of("soldier", gumption.load(gumption.example("soldier")), 300, hold=10)
    printed = run(tmp_path, *build(target, tmp_path, path), text=case.text).stdout
    assert printed == "".join(" ".join(f"{x:g}" for x in row) + "\n" for row in case.expected)
    if language == "gdscript":
        assert_godot_4_syntax([path])


@pytest.mark.parametrize("target", [t for t in TARGETS if t != "c++"])
def test_main_prints_every_bit_and_refuses_a_bad_row(target, tmp_path):
    brain = gumption.loads("input a\ninput b\ninput c one of p, q\noutput y = a / b")
    program = build(target, tmp_path, save(tmp_path, brain, LANGUAGES[target], "ratio", main=True))
    pairs = [
        (1, 3),
        (-2, 7),
        (1, 3e15),
        (1e22, 7),
        (1, 4096),
        (1e22, 2**-10),
        (1, 700),
        (1e15, 1),
        (9, 1),
        (1, 0),
        (-1, 0),
        (0, 0),
    ]
    text = "\r\n\n".join(f" {a}\t{b}  1" for a, b in pairs)  # and no line end after the last
    with np.errstate(all="ignore"):
        expected = np.divide(*np.array(pairs).T)
    np.testing.assert_array_equal(numbers(run(tmp_path, *program, text=text).stdout), expected)
    for bad in ("1 2", "1 2 0 0", "1 x 0", "nan 2 0", "1 2 2", "1 2 0.5"):
        done = run(tmp_path, *program, text=f"1 2 0\n{bad}\n1 4 0\n", check=False)
        assert (done.returncode, done.stdout) == (1, "0.5\n")
        assert "line 2: expected 3 numbers" in done.stderr


def test_the_language_may_come_from_the_extension_and_the_code_may_go_to_standard_output(tmp_path):
    assert export("example:guard", "-o", tmp_path / "Guard.cs", "--name", "sentry").exit_code == 0
    code = (tmp_path / "Guard.cs").read_text()
    assert "class SentryBrain" in code
    assert export("example:guard", "--to", "csharp", "--name", "sentry").output == code


def test_mistakes_are_named_and_overwrite_nothing(tmp_path):
    path = shutil.copy(gumption.example("guard"), tmp_path)
    assert "--to" in export(path).output
    assert "the brain itself" in export(path, "--to", "c", "-o", path).output
    assert (tmp_path / "guard.brain").read_bytes() == gumption.example("guard").read_bytes()
    brain = gumption.load(path)
    assert source_code(brain, "JavaScript") == source_code(brain, "js")
    with pytest.raises(gumption.BrainError, match="Did you mean 'csharp'"):
        source_code(gumption.load(path), "c-sharp")


def test_the_same_brain_gives_the_same_bytes_in_any_folder_and_process(tmp_path):
    path = shutil.copy(gumption.example("soldier"), tmp_path)
    script = (
        "import sys, gumption, gumption.export as e\n"
        "for to in sys.argv[2:]:\n"
        "    sys.stdout.buffer.write(e.source_code(gumption.load(sys.argv[1]), to).encode())"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "1"}
    there = subprocess.check_output(
        [sys.executable, "-c", script, path, *SUFFIXES], env=environment
    )
    brain = gumption.load(gumption.example("soldier"))
    assert there.decode() == "".join(source_code(brain, language) for language in SUFFIXES)


@pytest.mark.parametrize("language", SUFFIXES)
def test_the_code_has_the_brains_names_and_points_to_its_rules(language):
    code = source_code(gumption.load(gumption.example("guard")), language)
    assert "line 40: if mood is not calm then move = chase" in code
    for name in ("distancenear", "moodafraid", "panicbelow", "voiceloud", "voicearea"):
        assert name in code.lower().replace("_", "")


def test_watch_writes_on_each_save_and_a_broken_edit_leaves_the_last_export(tmp_path):
    brain, used, out = (tmp_path / name for name in ("it.brain", "part.brain", "it.lua"))
    brain.write_text("input x\noutput y = x + 101")
    command = [sys.executable, "-m", "gumption", "export", brain, "-o", out, "--watch"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as job:
        guard = threading.Timer(120, job.kill)
        guard.start()

        def after(path, text, awaited):
            write_atomically(path, text)
            assert any(awaited in line for line in job.stdout)
            return out.read_text()

        try:
            assert "Watching it.brain" in job.stdout.readline()
            assert "102.0" in after(brain, "input x\noutput y = x + 102", "Wrote")
            uses = 'input x\nuse "part.brain" as part\noutput y = part.z'
            assert "102.0" in after(brain, uses, "is as it was")
            assert "103.0" in after(used, "input x\noutput z = x + 103", "Wrote")
            assert "104.0" in after(used, "input x\noutput z = x + 104", "Wrote")
        finally:
            guard.cancel()
            job.terminate()
    assert "give -o OUT" in export(brain, "--to", "lua", "--watch").output
