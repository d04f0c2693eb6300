import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from gumption.cli import main


@pytest.fixture
def viewshed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    heights = np.zeros((20, 40))
    heights[:, 19] = 50
    np.save("wall.npy", heights)
    Image.fromarray(heights.astype(np.uint8)).save("wall.png")
    return lambda line: CliRunner().invoke(main, ["viewshed", *line.split()])


def test_the_picture_marks_the_near_side_of_a_wall(viewshed):
    result = viewshed("wall.npy --at 5,10")
    assert "50.0% is visible" in result.stdout
    pixels = np.asarray(Image.open("wall-viewshed.png")).astype(int)
    assert pixels.shape == (320, 640, 3)
    warmth = pixels[20, :, 0] - pixels[20, :, 2]
    assert (warmth[:320] > 0).all()
    assert (warmth[320:] < 0).all()


def test_the_observer_stands_on_the_summit_by_default(viewshed):
    result = viewshed("wall.npy --cell-size 2,3 -o top.jpg")
    assert "From 38,0 at height 52, 100.0% is visible" in result.stdout
    assert Image.open("top.jpg").format == "JPEG"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("wall.png", "give --scale"),
        ("wall.png --scale 1 -o wall.png", "would replace the map"),
        ("wall.npy --at 99,0", "the map runs from 0,0 to 39,19"),
        ("wall.npy --at 5", "not two numbers"),
        ("wall.npy --eye-height nan", "zero or more"),
        ("wall.npy -o seen.txt", "must end in"),
        ("absent.hgt", "No such file"),
    ],
)
def test_a_mistake_gets_a_message(viewshed, line, message):
    result = viewshed(line)
    assert result.exit_code in (1, 2)
    assert message in result.stderr


def test_an_error_names_the_flag_that_settles_it(viewshed):
    (np.indices((16, 64)).sum(0) * 9).astype("<u2").tofile("long.r16")
    assert "looks like 16 × 64; give --shape" in viewshed("long.r16 --scale 1").stderr
    assert not viewshed("long.r16 --scale 1 --shape 16,64").stderr
