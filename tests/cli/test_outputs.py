"""What commands write, and what they must not write over."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.helpers import call, table_of

GUMPTION = [sys.executable, "-m", "gumption"]
ROWS = 'id,x,y,note\n007,1,2.5,"a,b"\n8,2,-4,=1+1\n'
KEPT = 'id,y_kept,note,x,y,z\n007,2.5,"a,b",1,2,1\n8,-4,\'=1+1,2,4,2\n'
FILES = {
    "k.brain": 'input x\nuse "part.brain"\nparam p = 0 in 0..1\noutput y = part.y + p\n'
    'output z\nnet n from x to z\n  weights "n.weights"\n',
    "part.brain": "input x\noutput y = 2 * x\n",
    "n.weights": "gumption weights 1\ninputs 1\nlayer 1 linear\n  1 0\n",
    "r.csv": ROWS,
    "titled.csv": "Trials\nx\n1\n",
    "noted.csv": "x\n1\n# a note\n",
    "fit.py": "def fitness(brain):\n    return 1\n",
    "map.png": "",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)


@pytest.mark.parametrize(
    "line",
    [
        "run k.brain r.csv -o k.brain",
        "run k.brain x=1 -o ./k.brain",
        "run k.brain r.csv -o part.brain",
        "run k.brain r.csv -o n.weights",
        "run k.brain titled.csv -o titled.csv",
        "run k.brain noted.csv -o noted.csv",
        "convert k.brain k.brain",
        "convert k.brain part.brain",
        "export k.brain --to c -o part.brain",
        "plot k.brain map.png -o map.png",
        "evolve k.brain --fitness fit.py -o part.brain",
        "evolve k.brain --fitness fit.py --checkpoint fit.py",
        "viewshed map.png -o map.png",
        "demo race k.brain --headless -o k.brain",
        "demo crowd --headless --map map.png --picture map.png",
    ],
)
def test_no_command_writes_over_an_input(line):
    if line.startswith("demo"):
        pytest.importorskip("pygame")
    result = call(*shlex.split(line))
    assert result.exit_code in (1, 2) and "Choose another file" in result.stderr
    assert {path.name: path.read_text() for path in Path().iterdir()} == FILES


def test_keep_copies_spare_and_measured_columns():
    assert call("run", "k.brain", "r.csv", "--keep").stdout == KEPT
    again = table_of(call("run", "k.brain", "--keep", stdin=KEPT))
    assert again[0][:5] == ["id", "y_kept", "note", "y_kept_kept", "z_kept"]
    assert again[2][2] == "'=1+1"


def test_a_table_that_is_replaced_keeps_its_columns():
    before = Path("r.csv").read_text()
    assert call("run", "k.brain", "r.csv", "-o", "r.csv").exit_code == 0
    header, *rows = before.splitlines()
    assert header == "id,x,y,note"
    expected = ["id,x,y_kept,note,y,z", f"{rows[0]},2,1", f"{rows[1]},4,2"]
    assert Path("r.csv").read_text().splitlines() == expected


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8-sig", "utf-16"])
def test_a_table_that_is_replaced_keeps_its_cells_delimiter_and_encoding(encoding):
    Path("t.csv").write_bytes("Kto;X;note\nżółw;1,25;-x\n".encode(encoding))
    assert call("run", "part.brain", "t.csv", "-o", "t.csv", "--encoding", "cp1250").exit_code == 0
    assert Path("t.csv").read_bytes() == "Kto;X;note;y\nżółw;1,25;-x;2,5\n".encode(encoding)


@pytest.mark.parametrize(
    ("text", "words", "cause"),
    [("x\n1\n", ["x=2"], "column 'x'"), ("a,x\nidź,1\n", [], "encoding")],
)
def test_a_table_is_not_replaced_if_that_would_make_it_wrong(text, words, cause):
    Path("t.csv").write_bytes(data := text.encode("cp1250"))
    result = call("run", "part.brain", "t.csv", *words, "-o", "t.csv")
    assert result.exit_code == 1 and cause in result.stderr
    assert Path("t.csv").read_bytes() == data


@pytest.mark.skipif(sys.platform == "win32", reason="it has no /dev")
def test_a_log_behind_dev_stdout_is_added_to():
    Path("log").write_text("before\n")
    with Path("log").open("a") as log:
        subprocess.run([*GUMPTION, "run", "part.brain", "x=1", "-o", "/dev/stdout"], stdout=log)
    assert Path("log").read_text() == "before\ny = 2\n"


def test_a_pipe_gets_utf_8_whatever_the_code_page():
    Path("a.brain").write_text("output 体力 = 1\n", encoding="utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert (
        "体力"
        in subprocess.check_output([*GUMPTION, "explain", "a.brain"], env=environment).decode()
    )
