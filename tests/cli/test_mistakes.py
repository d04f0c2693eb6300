import shlex
from pathlib import Path

import pytest

from gumption.support import extras
from tests.cli.helpers import call

MISTAKES = {
    "run": "Missing argument",
    "run absent.brain": "absent.brain",
    "run . --format brain": "directory",
    "run example:thrusts": "Did you mean 'thrust'",
    "run rows.csv example:thrust": "extension",
    "run broken.brain": "broken.brain:1",
    "run example:thrust": "'distance' is missing",
    "run example:thrust distance=1": "'power' is missing",
    "run example:thrust distance=1 pwer=2": "Did you mean 'power'",
    "run example:thrust distance=1 power=lots": "must be a number",
    "run example:thrust distance=1 power=nan": "NaN",
    "run example:thrust distance=1 distance=2": "twice",
    "run example:thrust distance 1 power 2": "name=value",
    "run example:thrust absent.csv": "absent.csv",
    "run example:thrust rows.csv": "line 2, column 2 (power)",
    "run example:thrust rows.csv pwer=1": "Did you mean 'power'",
    "run example:thrust rows.csv power=1 --dt -1": "--dt",
    "run example:thrust rows.csv power=1 --dt nan": "--dt",
    "run example:thrust rows.csv power=1 -o nowhere/out.csv": "nowhere",
    "run example:thrust distance=1 power=1 -o .": "directory",
    "run example:thrust -": "empty",
    "explain example:thrust distance=1": "'power' is missing",
    "explain example:thrust 1 2": "name=value",
    "check": "Missing argument",
    "check broken.brain": "broken.brain:1",
    "check example:guard --dialect iec": "no dialect",
    "plot broken.brain": "broken.brain:1",
    "plot example:thrust -o x.doc": ".png",
    "plot example:thrust -o nowhere/x.png --show terms": "nowhere",
    "plot example:thrust -x speed": "no input called 'speed'",
    "plot example:thrust -x power -y power": "twice",
    "plot example:thrust --of thrst": "Did you mean 'thrust'",
    "plot example:thrust pwer=1": "Did you mean 'power'",
    "plot example:thrust --dt 0": "times dt",
    "plot example:thrust --seconds 1e308 --dt 1e-308": "seconds must be",
    "plot example:thrust rows.csv": "line 2, column 2 (power)",
    "plot example:breaker --show terms": "no terms",
    "demo crowd example:thrust --headless": "no sense",
    "demo crowd --headless --map absent.png": "absent.png",
    "demo crowd --headless --picture x.doc": "x.doc",
    "demo crowd --headless --guards 0": "--guards",
    "jump": "No such command",
}


@pytest.mark.parametrize("line", MISTAKES)
def test_a_mistake_exits_with_a_message_and_writes_nothing(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("broken.brain").write_text("inpt x\n")
    Path("rows.csv").write_text("distance,power\n1,x\n")
    result = call(*shlex.split(line))
    assert result.exit_code in (1, 2) and result.stdout == ""
    assert MISTAKES[line] in result.stderr
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("line", "extra"), [("plot example:thrust", "plot"), ("demo crowd", "demo")]
)
def test_a_missing_extra_says_what_to_install(line, extra, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    result = call(*line.split())
    assert result.exit_code == 1 and f"[{extra}]" in result.stderr
