"""What is inferred of pictures and headerless files, and what is said when that is in doubt."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from gumption.terrain import Terrain
from gumption.terrain.generate import fractal
from tests.terrain.files import png, saved, tiff

MAPS = Path(__file__).with_name("maps")
HILLS = fractal((300, 400), 1, 0.7, seed=1)
GREYS = (HILLS[:64, :64] * 255).astype(np.uint8)
DECIMETRES = np.round(HILLS[:32, :32] * 60_000 - 5000)


def picture(pixels, kind, **options):
    return saved(lambda stream: Image.fromarray(pixels).save(stream, kind, **options))


def packed(numbers):
    return np.dstack([numbers.astype(int) >> shift & 255 for shift in (16, 8, 0)]).astype(np.uint8)


MAPBOX = packed(DECIMETRES + 100_000)


@pytest.mark.parametrize(
    ("name", "options", "row"),
    [
        ("near_grey.png", {"scale": 1}, [40, 70, 100, 130]),
        ("grey.bmp", {"scale": 1}, [40, 70, 100, 130]),
        ("terrain_rgb.png", {"cell_size": 9}, [500, 525, 550, 575]),
        ("terrain_rgb.png", {"encoding": "mapbox", "cell_size": 9}, [500, 525, 550, 575]),
    ],
)
def test_saved_pictures(name, options, row):
    assert Terrain.load(MAPS / name, **options).heights[1].tolist() == row


@pytest.mark.parametrize("channels", [GREYS, np.dstack([GREYS] * 3)])
@pytest.mark.parametrize(
    ("suffix", "kind", "error"),
    [
        ("bmp", "BMP", 0),
        ("tga", "TGA", 0),
        ("tif", "TIFF", 0),
        ("JPG", "JPEG", 3),
        ("webp", "WEBP", 6),
    ],
)
def test_grey_pictures_of_each_format(load, channels, suffix, kind, error):
    data = picture(channels, kind, **({"quality": 95} if error else {}))
    assert np.abs(load(f"m.{suffix}", data, scale=1).heights - GREYS).max() <= error
    with pytest.raises(ValueError, match="truncated"):
        load(f"m.{suffix}", data[:-100], scale=1)


@pytest.mark.parametrize("levels", [GREYS // 2 + 1, GREYS // 4 + 90, GREYS * np.uint16(200)])
def test_noise_in_one_channel_is_outvoted_even_where_the_reds_suit_terrarium(load, levels):
    pixels = np.dstack([levels] * 3)
    pixels[::2, :, 0] += 2
    pixels[1::2, :, 2] += 1
    assert np.array_equal(load("m.png", png(pixels), scale=1).heights, levels)


@pytest.mark.parametrize(
    ("name", "write"),
    [("m.png", png), ("m.tif", tiff), ("m.webp", lambda p: picture(p, "WEBP", lossless=True))],
)
def test_packed_heights_are_metres_in_any_lossless_format(load, name, write):
    assert np.array_equal(load(name, write(MAPBOX), cell_size=9).heights, DECIMETRES / 10)
    terrarium = packed(DECIMETRES * 16 + 32768 * 256)
    assert np.array_equal(load(name, write(terrarium), cell_size=9).heights, DECIMETRES / 16)
    with_alpha = np.dstack([MAPBOX, np.full((32, 32), 255, np.uint8)])
    with_alpha[3, 4] = (200, 9, 9, 0)
    assert np.argwhere(np.isnan(load(name, write(with_alpha), cell_size=9).heights)).tolist() == [
        [3, 4]
    ]


def test_packed_heights_do_not_survive_lossy_compression(load):
    with pytest.raises(ValueError, match="lossless"):
        load("m.jpg", picture(MAPBOX, "JPEG"), encoding="mapbox")


@pytest.mark.parametrize("encoding", ["grey", "terrarium"])
def test_the_wrong_encoding_for_a_mapbox_tile_is_refused(load, encoding):
    with pytest.raises(ValueError, match="give encoding 'mapbox'"):
        load("m.png", png(MAPBOX), encoding=encoding, scale=1)


@pytest.mark.parametrize("side", [4, 64])
@pytest.mark.parametrize("green", [GREYS // 4 + 60, GREYS // 16, 200 - GREYS // 2])
def test_a_tinted_picture_is_not_taken_for_terrarium(load, green, side):
    sepia = np.dstack([GREYS // 4 + 90, green, GREYS // 8])[:side, :side]
    with pytest.raises(ValueError, match=r"tinted.*give encoding"):
        load("m.png", png(sepia), cell_size=9)
    assert np.array_equal(
        load("m.png", png(sepia), encoding="grey", scale=1).heights, sepia[..., 0]
    )


def test_band_picks_a_channel_and_alpha_may_hold_the_heights(load):
    pixels = np.zeros((64, 64, 4), np.uint8)
    pixels[..., 3] = GREYS
    with pytest.raises(ValueError, match="give band 4"):
        load("m.png", png(pixels), scale=1)
    assert np.array_equal(load("m.png", png(pixels), scale=1, band=4).heights, GREYS)
    green = png(pixels[..., [0, 3, 0]])
    with pytest.raises(ValueError, match="or band"):
        load("m.png", green, scale=1)
    assert np.array_equal(load("m.png", green, scale=1, band=2).heights, GREYS)


def test_black_in_a_mapbox_tile_is_not_a_pit(load):
    pixels = MAPBOX.copy()
    pixels[0, 0] = 0
    with pytest.raises(ValueError, match="give nodata: -10000"):
        load("m.png", png(pixels), cell_size=9)
    assert np.isnan(load("m.png", png(pixels), cell_size=9, nodata=-10_000).heights).sum() == 1


@pytest.mark.parametrize("marks", [[-9999], [32767], [-32768], [-999], [-9999, 32767]])
def test_an_undeclared_mark_for_missing_data_is_refused(load, marks):
    values = GREYS.astype("i2")
    values[0, : len(marks)] = marks
    data = saved(lambda stream: np.save(stream, values))
    with pytest.raises(ValueError, match=f"give nodata: {' and '.join(map(str, marks))} "):
        load("m.npy", data)
    assert np.isnan(load("m.npy", data, nodata=marks).heights).sum() == len(marks)
    assert np.array_equal(load("m.npy", data, nodata=np.nan).heights, values)


def test_heights_that_reach_the_ends_of_their_type_are_no_marks(load):
    signed = (fractal(33, 65_535, 0.5, seed=0).round() - 32_768).astype("<i2")
    assert load("m.raw", signed.tobytes(), scale=1, dtype="int16").heights.max() == 32_767
    tower = np.array([[0, 0], [0, 65_535]], np.uint16)
    assert load("m.png", png(tower), scale=1).heights.max() == 65_535


@pytest.mark.parametrize("order", "<>")
def test_unity_raw_that_came_from_8_bits(load, order):
    levels = np.fromfile(MAPS / "unity_from_8bit.raw", "<u2").reshape(33, 33)
    assert np.array_equal(
        load("m.raw", levels.astype(order + "u2").tobytes(), scale=1).heights, levels
    )


def test_8_bit_levels_shifted_into_16_fit_either_byte_order(load):
    levels = GREYS.astype("<u2") << 8
    with pytest.raises(ValueError, match="give byte_order"):
        load("m.raw", levels.tobytes(), scale=1)
    assert np.array_equal(load("m.r16", levels.tobytes(), scale=1).heights, levels)


@pytest.mark.parametrize("relief", [20, 255])
def test_an_oblong_of_8_bits_is_not_taken_for_a_square_of_16(load, relief):
    with pytest.raises(ValueError, match=r"give byte_order.*shape"):
        load("m.raw", (HILLS[:128, :256] * relief).astype("u1").tobytes(), scale=1)


@pytest.mark.parametrize("shape", [(64, 256), (256, 64), (100, 400), (90, 160), (160, 90)])
@pytest.mark.parametrize(("name", "dtype"), [("m.r16", "<u2"), ("m.raw", ">u2"), ("m.r32", "<f4")])
def test_an_oblong_with_a_square_number_of_heights_is_refused(load, shape, name, dtype):
    for hills in (HILLS[: shape[0], : shape[1]], fractal(shape, 1, 0.7, seed=2)):  # which tiles
        values = (hills * 60_000).astype(dtype)
        with pytest.raises(ValueError, match="looks like {} × {}; give shape".format(*shape)):
            load(name, values.tobytes(), scale=1)
        assert np.array_equal(load(name, values.tobytes(), scale=1, shape=shape).heights, values)


@pytest.mark.parametrize("side", [16, 33, 64, 100, 128, 256, 257])
@pytest.mark.parametrize("roughness", [0, 0.7, 1])
def test_a_true_square_loads(load, side, roughness):
    values = fractal(side, 60_000, roughness, seed=side).astype("<u2")
    assert np.array_equal(load("m.r16", values.tobytes(), scale=1).heights, values)


@pytest.mark.parametrize("values", [np.arange(2**14), np.random.default_rng(0).permutation(2**14)])
def test_a_shape_that_nothing_bears_out_is_refused(load, values):
    with pytest.raises(ValueError, match="give shape"):
        load("m.r16", values.astype("<u2").tobytes(), scale=1)


def test_negative_heights_in_a_headerless_file_are_a_warning(load):
    values = fractal(65, 3000, 0.7, seed=0).astype("<i2") - 1000
    with pytest.raises(ValueError, match="look signed; give dtype"):
        load("m.r16", values.tobytes(), scale=1)
    assert np.array_equal(load("m.r16", values.tobytes(), scale=1, dtype="int16").heights, values)
