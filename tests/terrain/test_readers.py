import csv
import gzip
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from gumption.terrain import Terrain
from tests.terrain.files import metadata, png, saved, tiff, zipped

ROWS, COLS = np.indices((24, 24))
LEVELS = (20_000 + 9000 * np.sin(ROWS / 7) * np.cos(COLS / 9)).astype(np.uint16)
GRID = """\
ncols 3
nrows 2
xllcorner 0
yllcorner 0
cellsize 2.5
NODATA_value -1
1.5 2 3
4 -1 6.25
"""


def test_real_maps_read_as_gdal_reads_them(shared):
    with (shared / "terrain/SOURCES.tsv").open(encoding="utf-8") as table:
        sources = list(csv.DictReader(table, delimiter="\t"))
    assert len(sources) == 6
    for source in sources:
        options = {"scale": 1} if source["dtype"] == "uint16" else {}
        if source["file"] == "terrarium.png":
            with pytest.raises(ValueError, match="give cell_size"):
                Terrain.load(shared / "terrain/terrarium.png")
            options = {"cell_size": 30}
        land = Terrain.load(shared / "terrain" / source["file"], **options)
        heights = land.heights
        assert "{}x{}".format(*heights.shape) == source["shape"]
        assert [np.nanmin(heights), np.nanmax(heights)] == [
            float(source[k]) for k in ("min", "max")
        ]
        for key in ("value1", "value2", "value3"):
            row, col, value = re.findall(r"[\d.]+", source[key])
            assert heights[int(row), int(col)] == float(value)
        assert np.isnan(heights).sum() == int(source["nodata"].partition("x")[2] or 0)
        if size := re.search(r"res (\d\d[\d.]*)x", source["notes"]):
            assert land.cell_size == pytest.approx((float(size[1]),) * 2, abs=1e-4)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("levels", [LEVELS, (LEVELS >> 8).astype(np.uint8)])
def test_grey_pngs_keep_every_bit_however_they_are_stored(load, levels, channels):
    pixels, expected = np.dstack([levels] * channels), levels * 0.5 - 3
    if channels in (2, 4):
        pixels[1, 2, -1], expected[1, 2] = 0, np.nan
    np.testing.assert_array_equal(
        load("m.PNG", png(pixels), scale=0.5, offset=-3).heights, expected
    )


def test_a_palette_of_greys_is_looked_up(load):
    image = Image.fromarray(np.array([[0, 1], [1, 0]], np.uint8))
    image.putpalette([200] * 3 + [7] * 3)
    data = saved(lambda stream: image.save(stream, "PNG"))
    assert load("m.png", data, scale=1).heights.tolist() == [[200, 7], [7, 200]]


def test_terrarium_colours_are_metres(load):
    pixels = np.array([[(128, 0, 0), (137, 219, 64)], [(127, 255, 128), (128, 1, 0)]], np.uint8)
    assert load("m.png", png(pixels), cell_size=9).heights.tolist() == [[0, 2523.25], [-0.5, 1]]


@pytest.mark.parametrize(
    ("name", "values", "options"),
    [
        ("m.r16", LEVELS.astype("<u2"), {}),
        ("m.r16", LEVELS.astype(">u2"), {}),
        ("m.raw", LEVELS.astype("<u2"), {}),
        ("m.raw", LEVELS.astype(">u2"), {}),
        ("m.raw", (LEVELS >> 8).astype("u1"), {}),
        ("m.r32", (LEVELS / 7).astype("<f4"), {}),
        ("m.r32", (LEVELS / 7).astype(">f4"), {}),
        ("m.raw", LEVELS[:5], {"shape": (5, 24)}),
        ("m.raw", np.full((2, 2), -2, ">i2"), {"dtype": "int16", "byte_order": "big"}),
    ],
)
def test_a_headerless_layout_is_inferred_or_given(load, name, values, options):
    assert np.array_equal(load(name, values.tobytes(), scale=1, **options).heights, values)


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("N44W072.hgt", bytes),
        ("s45e007.HGT.gz", gzip.compress),
        ("tile.zip", lambda data: zipped({"a/N44W072.hgt": data, "__MACOSX/._N44W072.hgt": b"x"})),
    ],
)
def test_an_srtm_tile_has_voids_and_cells_in_metres(load, name, pack):
    land = load(name, pack(np.array([[1, -2, 3], [4, -32768, 6], [7, 8, 900]], ">i2").tobytes()))
    np.testing.assert_array_equal(land.heights, [[1, -2, 3], [4, np.nan, 6], [7, 8, 900]])
    # The usual series for the length of a degree on WGS 84; these cells span half of one.
    phi = np.radians(44.5)
    east = 111_412.84 * np.cos(phi) - 93.5 * np.cos(3 * phi)
    north = 111_132.92 - 559.82 * np.cos(2 * phi) + 1.175 * np.cos(4 * phi)
    assert land.cell_size == pytest.approx((east / 2, north / 2), rel=1e-5)


def test_a_geotiff_gives_its_cells_scale_and_holes(load):
    tags = [
        (33550, "d", 3, (0.001, 0.001, 0)),
        (33922, "d", 6, (0, 0, 0, 10, 60.012, 0)),
        (34735, "H", 8, (1, 1, 0, 1, 1024, 0, 1, 2)),
        (42112, "s", 0, metadata(scale=0.25)),
        (42113, "s", 0, "20000"),
    ]
    land = load("m.tif", tiff(LEVELS, *tags, compression="zlib", tile=(16, 16)))
    np.testing.assert_array_equal(land.heights, np.where(LEVELS == 20_000, np.nan, LEVELS / 4))
    assert land.cell_size == pytest.approx((55.800, 111.412), abs=1e-3)  # at 60°


def test_npy_files_load_in_either_order(load):
    for values in (LEVELS[:5] / 3, np.asfortranarray(LEVELS[:5].astype(">i4"))):
        data = saved(lambda stream, values=values: np.save(stream, values))
        assert np.array_equal(load("m.npy.gz", gzip.compress(data)).heights, values)


@pytest.mark.parametrize(
    "data",
    [
        GRID,
        GRID.encode("utf-8-sig"),
        GRID.encode("utf-16"),
        GRID.encode("utf-16-be"),
        ("Relevé du 3 mai\n\n" + GRID).encode("cp1252"),
        GRID.replace("\n", "\r\n\r\n") + "\x1a",
        GRID.replace("\n", "\r"),
        GRID.upper().replace(" ", "\t"),
        GRID.replace(".", ","),
        GRID.replace(".", ",").replace(" ", ";").replace("\n", ";;\n"),
        GRID.replace(" ", ","),
        GRID.replace(" ", ", "),
        GRID.replace("3\n4 -1", "3 4\n-1"),
        GRID.replace("cellsize 2.5", "dy 2.5\ndx 2.5").replace("corner", "center"),
        GRID.replace("NODATA_value -1\n", "").replace("-1", "-9999"),
        GRID.replace("-1", "NaN"),
    ],
)
def test_an_everyday_ascii_grid_reads_as_the_clean_one(load, data):
    land = load("m.asc", data)
    np.testing.assert_array_equal(land.heights, [[1.5, 2, 3], [4, np.nan, 6.25]])
    assert land.cell_size == (2.5, 2.5)


def test_an_ascii_grid_in_arc_seconds_gets_cells_in_metres(load):
    text = GRID.replace("yllcorner 0", "yllcorner 60").replace("2.5", "0.000277777778")
    assert load("m.asc", text).cell_size == pytest.approx((55_800 / 3600, 111_412 / 3600), rel=1e-4)


def test_options_settle_an_ascii_grids_decimal_mark_and_encoding(load):
    text = GRID.replace("1.5", "1,500").replace(".25", "")
    assert load("m.asc", text, decimal=",").heights[0, 0] == 1.5
    assert load("m.asc", text, decimal=".").heights[0, 0] == 1500
    assert load("m.asc", GRID.encode("cp500"), text_encoding="cp500").heights[0, 0] == 1.5
    with pytest.raises(ValueError, match="decimal must be"):
        load("m.asc", text, decimal="comma")


NOISE = np.random.default_rng(0).integers(0, 256, (24, 24, 3), np.uint8)
NPY = saved(lambda stream: np.save(stream, LEVELS))
REFUSALS = [
    ("m.png", png(LEVELS), "give scale"),
    ("m.png", png(NOISE), "give encoding"),
    ("m.png", png(LEVELS)[:200], "truncated"),
    ("m.png", png(LEVELS, (60_000, 60_000)), "over the limit"),
    ("m.png", b"GIF89a" * 9, "not a PNG"),
    ("m.r16", LEVELS.tobytes(), "give scale"),
    ("m.r16", LEVELS.tobytes()[:-2], "truncated, give shape"),
    ("m.raw", NOISE[..., :2].tobytes(), "give byte_order"),
    ("m.raw", (LEVELS / 7).astype("f4").tobytes(), "give dtype"),
    ("tile.hgt", LEVELS.tobytes(), "give cell_size"),
    ("N44W072.hgt", LEVELS.tobytes()[:-9], "truncated"),
    ("N44W072.hgt.gz", gzip.compress(LEVELS.tobytes())[:-20], "truncated"),
    ("m.zip", zipped({"m.npy": NPY})[:-30], "truncated"),
    ("m.zip", zipped({"a.npy": NPY, "b.npy": NPY}), "holds 2, a.npy, b.npy"),
    ("m.npy", NPY[:-1], "truncated"),
    ("m.npy", saved(lambda stream: np.save(stream, np.full((2, 2), None))), "array of numbers"),
    ("m.npy", saved(lambda stream: np.save(stream, np.full((2, 2), -3e38))), "give nodata"),
    ("m.tif", tiff(LEVELS), "give scale"),
    ("m.tif", tiff(NOISE), "or band"),
    ("m.tif", tiff(LEVELS)[:-100], "truncated"),
    ("m.asc", GRID[:-6], "only 5, so it may be truncated; line 8 has 2"),
    ("m.asc", GRID + "7", "has more"),
    ("m.asc", GRID.replace("6.25", "6.2o"), "line 8: value 3, '6.2o'"),
    ("m.asc", GRID.replace("1.5", "1,500").replace(".25", ""), "line 7: .*thousands"),
    ("m.asc", GRID.replace("nrows 2\n", ""), "must give nrows"),
    ("m.asc", GRID.replace("cellsize 2.5\n", ""), "give cell_size"),
    ("m.asc", GRID.replace("r 0", "r 45").replace("2.5", "0.01"), "may be in degrees"),
    ("m.asc", GRID.replace("ncols 3", "ncols 999999999"), "over the limit"),
    ("m.asc", b"", "empty"),
    ("m.bmp", b"BM", "truncated"),
    ("m.gif", b"GIF", "must end in one of"),
]


@pytest.mark.parametrize(("name", "data", "message"), REFUSALS, ids=range(len(REFUSALS)))
def test_a_refusal_names_the_file_and_the_cause(load, name, data, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        load(name, data)


CAPPED = """
import resource, sys
from gumption.terrain import Terrain
import gumption.terrain.readers
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 200 * 2**20,) * 2)
for path in sys.argv[1:]:
    try:
        Terrain.load(path, scale=1)
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_maps_that_unpack_to_gigabytes_are_refused_under_a_memory_cap(tmp_path):
    zeros, ones, blanks = (gzip.compress(unit * 2**22, 1) * 600 for unit in (b"\0", b"1 ", b"\n"))
    files = {
        "N44W072.hgt.gz": (zeros, "the limit for such a map"),
        "long.asc.gz": (gzip.compress(GRID.encode()) + ones, "far more text"),
        "blank.asc.gz": (blanks, "far more text"),
        "padded.png.gz": (gzip.compress(png(LEVELS)) + zeros, "the limit for such a map"),
        "allowed.png": (png(LEVELS, (16_000, 16_000)), "too large for the free memory"),
    }
    for name, (data, _) in files.items():
        (tmp_path / name).write_bytes(data)
    command = [sys.executable, "-c", CAPPED, *files]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stderr
    for line, (_, message) in zip(run.stdout.splitlines(), files.values(), strict=True):
        assert message in line
