import numpy as np
import pytest
from PIL import Image

from gumption.navigation import NavGrid

MAP = "type octile\nheight 2\nwidth 4\nmap\n.GS@\nOTW.\n"
OPEN = np.array([[1, 1, 1, 0], [0, 0, 0, 1]], bool)


@pytest.mark.parametrize(
    "data",
    [
        MAP.encode(),
        MAP.replace("\n", "\r\n").encode("utf-8-sig"),
        MAP.replace("\n", " \n\n").rstrip().encode("utf-16"),
        MAP.replace("height 2\nwidth 4", "Width\t4\nHEIGHT  2").encode(),
    ],
)
def test_a_map_as_people_save_it(tmp_path, data):
    (tmp_path / "level.MAP").write_bytes(data)
    grid = NavGrid.load(tmp_path / "level.MAP", 2)
    assert np.array_equal(grid.costs == 1, OPEN) and grid.cell_size == (2, 2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("OTW.\n", "", "cut off: it has 1 of its 2 rows"),
        ("W.\n", "", "line 6: the row has 2 cells, but the width is 4"),
        ("W.\n", "W.\n....\n", "line 7: there are more rows"),
        ("GS", "G?", "line 5: '\\?' in column 3"),
        ("height 2\n", "", "does not give the height"),
        ("height 2", "height -2", "line 2: the height must be"),
        ("height 2", "height 999999999", "over the limit"),
        ("width 4", "height 2", "line 3"),
        ("octile", "hex", "line 1"),
        (MAP, "", "ends before the line 'map'"),
    ],
)
def test_a_damaged_map_is_refused_at_its_line(tmp_path, old, new, message):
    (tmp_path / "level.map").write_text(MAP.replace(old, new), "utf-8")
    with pytest.raises(ValueError, match=f"level.map: .*{message}"):
        NavGrid.load(tmp_path / "level.map")


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA", "I;16"])
def test_light_pixels_are_open(tmp_path, mode):
    if mode == "I;16":
        image = Image.fromarray(np.where(OPEN, 60_000, 3_000).astype(np.uint16))
    else:
        image = Image.fromarray(np.where(OPEN, 240, 12).astype(np.uint8)).convert(mode)
    image.save(tmp_path / "level.png")
    assert np.array_equal(NavGrid.load(tmp_path / "level.png").costs == 1, OPEN)


def test_a_picture_that_is_ambiguous_or_damaged_is_refused(tmp_path):
    path = tmp_path / "level.png"
    for image, message in [
        (Image.new("RGBA", (2, 2)), "transparent"),
        (Image.fromarray(OPEN.astype(np.uint8)), "nothing is open"),
    ]:
        image.save(path)
        with pytest.raises(ValueError, match=message):
            NavGrid.load(path)
    Image.effect_noise((40, 40), 50).save(path)
    for data, message in [
        (path.read_bytes()[:500], "cannot be read"),
        (MAP.encode(), "not a picture"),
    ]:
        path.write_bytes(data)
        with pytest.raises(ValueError, match=message):
            NavGrid.load(path)
