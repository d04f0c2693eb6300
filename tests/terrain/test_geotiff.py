"""Units, projections, masks and bands. The files in maps/ were written by GDAL."""

import logging
import math
from pathlib import Path

import numpy as np
import pytest
import tifffile

from gumption import BrainWarning
from gumption.terrain import Terrain
from tests.terrain.files import saved, tiff, zipped

MAPS = Path(__file__).with_name("maps")
RAMP = np.tile(np.arange(4, dtype=np.float32), (4, 1))
LEVELS = (100 + RAMP).astype(np.uint16)
VALID = np.arange(16).reshape(4, 4) != 5
HOLED = np.where(VALID, LEVELS, np.nan)
FOOT, US_FOOT, RADIUS = 0.3048, 1200 / 3937, 6_378_137
UTM = {1024: 1, 3072: 32615}


def geo(keys=UTM, cell=10.0, middle=0.0, z=(0, 0), text="", **items):
    """The tags of a 4 × 4 map. GeoKeys that are floats go among the doubles."""
    directory, doubles = [1, 1, 0, len(keys)], []
    for key, value in keys.items():
        is_double = isinstance(value, float)
        directory += [key, 34736 * is_double, 1, len(doubles) if is_double else value]
        doubles += [value] * is_double
    metadata = "".join(f'<Item sample="0" role="{k}">{v}</Item>' for k, v in items.items())
    return [
        (33550, "d", 3, (cell, cell, z[0])),
        (33922, "d", 6, (0, 0, 0, 0, middle + 2 * cell, z[1])),
        (34735, "H", len(directory), directory),
        (34736, "d", len(doubles) + 1, [*doubles, 0]),
        (34737, "s", 0, text + "|"),
        (42112, "s", 0, f"<GDALMetadata>{metadata}</GDALMetadata>"),
    ]


def nodata(text):
    return (42113, "s", 0, text)


@pytest.mark.parametrize("name", ["feet_z.tif", "mercator.tif"])
def test_declared_units_and_projections_give_true_slopes(name):
    land = Terrain.load(MAPS / name)
    assert land.cell_size == pytest.approx((10, 10), rel=1e-4)
    assert land.slope(12, 12) == pytest.approx(45, abs=0.01)


@pytest.mark.parametrize("name", ["masked.tif", "alpha.tif", "nd_round.tif"])
def test_masks_alpha_and_rounded_tags_make_holes_quietly(name, caplog):
    with caplog.at_level(logging.DEBUG, "tifffile"):
        np.testing.assert_array_equal(Terrain.load(MAPS / name).heights[1], [100, np.nan, 102, 103])
    assert not caplog.records


@pytest.mark.parametrize(
    ("tags", "cell", "step"),
    [
        (geo(UTM | {4096: 6360}), 10, US_FOOT),
        (geo(UTM | {4096: 32767, 4099: 9002}), 10, FOOT),
        (geo(UTM | {4096: 5715}), 10, -1),  # depth
        (geo(UTM | {4096: 8228}, z=(0.1, 0)), 10, 0.1 * FOOT),
        (geo(UTM | {4096: 8228}, scale=0.5), 10, 0.5 * FOOT),
        (geo(z=(30, 0)), 10, 1),  # GDAL too ignores it without a vertical system
        (geo(unittype="ft"), 10, FOOT),
        (geo(unittype="US survey foot"), 10, US_FOOT),
        (geo(unittype="Centimeters"), 10, 0.01),
        (geo(unittype="dm"), 10, 0.1),
        (geo(unittype="metres above sea level"), 10, 1),
        (geo({1024: 1, 3072: 2263, 4096: 5703}), 10 * US_FOOT, 1),
        (geo({1024: 1, 3072: 2992, 4096: 5703}), 10 * FOOT, 1),
        (geo({1024: 1, 3072: 32767, 3076: 32767, 3077: 0.5}, unittype="m"), 5, 1),
        (geo({1024: 1, 3072: 2263, 4096: 6360}), 10, 1),  # all in feet, and left so
        (geo({1024: 1, 3072: 2263, 4096: 8228}), 10, 1),
    ],
)
def test_cells_and_heights_come_in_one_unit(load, tags, cell, step):
    land = load("m.tif", tiff(RAMP, *tags))
    assert land.cell_size == pytest.approx((cell, cell), rel=1e-9)
    np.testing.assert_allclose(land.heights, RAMP.astype(float) * step, rtol=1e-9)


def test_an_offset_is_in_the_unit_of_the_heights(load):
    for tags in (geo(UTM | {4096: 8228}, z=(2, 100)), geo(unittype="ft", scale=2, offset=100)):
        assert load("m.tif", tiff(RAMP, *tags)).heights[0, 1] == pytest.approx(102 * FOOT)


@pytest.mark.parametrize("options", [{"scale": FOOT}, {"cell_size": 10 / FOOT}, {"cell_size": 10}])
def test_an_option_that_converts_the_units_is_not_converted_again(options):
    assert Terrain.load(MAPS / "feet_z.tif", **options).slope(12, 12) == pytest.approx(45)


def mercator(latitude, e=0.0818191908426):
    """Northing, and the ground's length in a unit of the map (Snyder's 7-7 and 7-8)."""
    phi = math.radians(latitude)
    sine = e * math.sin(phi)
    y = RADIUS * math.log(math.tan(math.pi / 4 + phi / 2) * ((1 - sine) / (1 + sine)) ** (e / 2))
    return y, math.cos(phi) / math.sqrt(1 - sine**2)


Y, K = mercator(-60)
K41, WEB_Y = mercator(41)[1], mercator(60, e=0)[0]
CUSTOM = {1024: 1, 3072: 32767}


@pytest.mark.parametrize(
    ("tags", "size"),
    [
        (geo({1024: 1, 3072: 3785}, middle=WEB_Y), (5, 5)),
        (geo({1024: 32767}, middle=WEB_Y, text='PROJECTION["Mercator_Auxiliary_Sphere"]'), (5, 5)),
        (geo({1024: 1, 3072: 3395}, middle=Y), (10 * K,) * 2),
        (geo({1024: 1, 3072: 3994}, middle=Y * K41), (10 * K / K41,) * 2),
        (geo(CUSTOM | {3075: 7, 3078: 41.0}, middle=Y * K41), (10 * K / K41,) * 2),
        (geo(CUSTOM | {3075: 7, 3083: 1e6, 3092: 0.5}, middle=1e6 + Y / 2), (20 * K,) * 2),
        (geo({1024: 1, 3072: 4087}, middle=RADIUS * math.pi / 3), (5, 10)),
        (geo(CUSTOM | {3075: 1}, middle=Y, text="Transverse_Mercator"), (10, 10)),
        (geo({1024: 2, 2054: 9104}, cell=3.6, middle=60 * 3600), (55.800, 111.412)),
        (geo({2048: 4326}, cell=0.001, middle=60), (55.800, 111.412)),
    ],
)
def test_cells_have_their_size_on_the_ground(load, tags, size):
    assert load("m.tif", tiff(RAMP, *tags)).cell_size == pytest.approx(size, rel=1e-5)


def test_degrees_on_mars_are_shorter(load):
    land = load("m.tif", tiff(RAMP, *geo({1024: 2, 2057: 3_396_190.0}, cell=1.0)))
    assert land.cell_size == pytest.approx((3_396_190 * math.pi / 180,) * 2, rel=0.01)


@pytest.mark.parametrize(
    ("tags", "message", "options"),
    [
        (geo({1024: 1, 3072: 2263}), "give scale: 1 if so, or 3.28083", {"scale": 1}),
        (geo({}, unittype="ft"), "give scale: 1 if so, or 0.3048", {"scale": 1}),
        (geo(unittype="cubits"), "'cubits', which is not converted", {"scale": 0.45}),
        (geo({}, cell=0.001, middle=45), "may be in degrees", {"cell_size": 90}),
        (geo()[1:], "control points", {"cell_size": 90}),
    ],
)
def test_a_doubtful_unit_is_a_warning_until_an_option_settles_it(load, tags, message, options):
    with pytest.warns(BrainWarning, match=f"m.tif: .*{message}"):
        assert np.array_equal(load("m.tif", tiff(RAMP, *tags)).heights, RAMP)
    load("m.tif", tiff(RAMP, *tags), **options)


@pytest.mark.parametrize(
    ("dtype", "stored", "tag"),
    [
        ("f4", np.finfo("f4").min, "-3.40282e+38"),
        ("f4", np.finfo("f4").min, "-1.7976931348623157e+308"),
        ("f4", np.finfo("f4").max, "3.4e38"),
        ("f8", np.finfo("f4").min, "-3.402823e+38"),
        ("f8", np.float32(-9999.9), "-9999.9"),
        ("f4", -2_147_483_647, "-2.14748e+09"),
        ("i2", -9999, "-9999.0"),
        ("i2", 32767, "32767"),
    ],
)
def test_a_no_data_tag_matches_what_its_writer_meant(load, caplog, dtype, stored, tag):
    values = LEVELS.astype(dtype)
    values[~VALID] = stored
    np.testing.assert_array_equal(load("m.tif", tiff(values, *geo(), nodata(tag))).heights, HOLED)
    assert not caplog.records


def test_the_tiles_that_a_sparse_file_leaves_out_are_holes(load):
    tiles, layout = iter([np.ones((16, 16), "i2"), None]), {"shape": (16, 32), "dtype": "i2"}
    heights = load("m.tif", tiff(tiles, *geo(), nodata("32767"), tile=(16, 16), **layout)).heights
    assert (heights[:, :16] == 1).all()
    assert np.isnan(heights[:, 16:]).all()


def test_a_mask_is_found_among_overviews(load):
    def write(stream):
        with tifffile.TiffWriter(stream) as writer:
            writer.write(LEVELS, extratags=geo())
            writer.write(LEVELS[::2, ::2], subfiletype=1)
            writer.write(VALID[::2, ::2], subfiletype=5, photometric="mask")
            writer.write(VALID, subfiletype=4, photometric="mask")

    np.testing.assert_array_equal(load("m.tif", saved(write)).heights, HOLED)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("m.tif.msk", tiff(VALID.astype("u1") * 255)),
        ("m.tif.aux.xml", b'<PAMRasterBand band="1"><NoDataValue>0E+00</NoDataValue>'),
    ],
)
def test_holes_may_be_in_a_sidecar_file(load, tmp_path, name, data):
    heights = tiff(LEVELS * VALID, *geo())
    archive = zipped({"a/m.tif": heights, f"a/{name}": data, "preview.jpg": b"x"})
    np.testing.assert_array_equal(load("m.zip", archive).heights, HOLED)
    (tmp_path / name).write_bytes(data)
    np.testing.assert_array_equal(load("m.tif", heights).heights, HOLED)


@pytest.mark.parametrize(("layout", "axis"), [("contig", 2), ("separate", 0)])
def test_band_picks_one_of_several_with_its_own_scale(load, layout, axis):
    item = (42112, "s", 0, '<Item name="SCALE" sample="1" role="scale">0.5</Item>')
    bands = np.stack([RAMP, RAMP + 10, VALID], axis)
    kinds = {"photometric": "minisblack", "extrasamples": [0, 2], "planarconfig": layout}
    data = tiff(bands, *geo()[:3], item, **kinds)
    np.testing.assert_array_equal(load("m.tif", data, band=1).heights, HOLED - 100)
    np.testing.assert_array_equal(load("m.tif", data, band=2).heights, (HOLED - 90) / 2)
    for band, message in [(None, "2 bands; give band"), (4, "from 1 to 3"), (0, "from 1 up")]:
        with pytest.raises(ValueError, match=message):
            load("m.tif", data, band=band)


def test_a_palette_holds_the_greys_of_a_picture_but_only_the_colours_of_a_dem(load):
    indices, palette = RAMP.astype("u1"), np.tile(np.arange(256, dtype="u2")[::-1] * 257, (3, 1))
    assert load("m.tif", tiff(indices, colormap=palette), scale=1).heights[0, 1] == 254
    assert load("m.tif", tiff(indices, *geo(), colormap=palette)).heights[0, 1] == 1
