from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

from gumption.cli import main
from tests.navigation.test_levels import layer, tmx


@pytest.fixture
def level(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.tmx").write_text(tmx(layer([0, 1, 0, 0, 2, 0, 0, 0, 0]), 3, 3))
    Path("m.csv").write_text("-1,3,-1\n-1,12,-1\n-1,-1,-1\n")
    Path("m.txt").write_text(".#.\n.~.\n...\n")
    return lambda line: CliRunner().invoke(main, ["level", *line.split()])


def test_without_walls_it_lists_what_the_file_offers(level):
    result = level("m.tmx")
    assert result.exit_code == 0 and not list(Path().glob("*.png"))
    assert "layer 'W': 2 tiles\n    type: water (1)\n    property: deep=True (1)" in result.stdout
    assert "-1 (7), 3 (1), 12 (1)" in level("m.csv").stdout


@pytest.mark.parametrize(
    "line",
    [
        "m.tmx --walls W --see-through layer=W,deep=true",
        "m.csv --walls 0-8,40 --see-through 12 --cell-size 16",
        "m.txt --walls # --see-through ~ --cell-size 16",
    ],
)
def test_the_picture_shows_walls_a_path_and_a_view(level, line):
    result = level(f"{line} --from 8,8 --to 40,8 --at 8,24")
    assert (
        "2 are blocked, 1 of them see-through" in result.stdout and "The path is" in result.stdout
    )
    image = Image.open("m-walls.png")
    wall, hidden, lit = (
        image.getpixel((48 * c + 42, 48 * r + 6)) for r, c in [(0, 1), (0, 2), (1, 2)]
    )
    assert max(wall) < 90 and min(hidden) > 200 and lit[0] > 2 * lit[2]
    assert image.getpixel((120, 24))[1] < 90  # the path's end


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("m.tmx --walls Wall", "no layer 'Wall'"),
        ("m.tmx --at 1,1", "give --walls"),
        ("m.tmx --walls W --at 99,1", "runs from 0,0 to 48,48"),
        ("m.tmx --walls W --to 1,1", "needs --from"),
        ("m.csv --walls x", "not a number"),
        ("absent.tmx", "No such file"),
    ],
)
def test_a_mistake_gets_a_message(level, line, message):
    result = level(line)
    assert result.exit_code in (1, 2) and message in result.stderr
