"""Units, projections, masks and bands. The files in maps/ were written by GDAL."""

import math
from pathlib import Path

import numpy as np
import pytest
import tifffile

from gumption.terrain import Terrain
from tests.terrain.files import metadata, png, saved, tiff, zipped

MAPS = Path(__file__).with_name("maps")
RAMP = np.tile(np.arange(4, dtype=np.float32), (4, 1))
LEVELS = (100 + RAMP).astype(np.uint16)
VALID = np.arange(16).reshape(4, 4) != 5
HOLED = np.where(VALID, LEVELS, np.nan)
FOOT, US_FOOT, RADIUS = 0.3048, 1200 / 3937, 6_378_137
AUX = "<PAMDataset>{}</PAMDataset>"
UTM = {1024: 1, 3072: 32615}


def geo(keys=UTM, cell=10.0, middle=0.0, z=(0, 0), text="", **items):
    """The tags of a 4 × 4 map. GeoKeys that are floats go among the doubles."""
    directory, doubles = [1, 1, 0, len(keys)], []
    for key, value in keys.items():
        is_double = isinstance(value, float)
        if isinstance(value, str):
            directory += [key, 34737, len(value) + 1, 0]
            text = value
            continue
        directory += [key, 34736 * is_double, 1, len(doubles) if is_double else value]
        doubles += [value] * is_double
    return [
        (33550, "d", 3, (cell, cell, z[0])),
        (33922, "d", 6, (0, 0, 0, 0, middle + 2 * cell, z[1])),
        (34735, "H", len(directory), directory),
        (34736, "d", len(doubles) + 1, [*doubles, 0]),
        (34737, "s", 0, text + "|"),
        (42112, "s", 0, metadata(**items)),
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
        (geo({1024: 1, 3072: 32767, 3075: 1, 3076: 32767, 3077: 0.5}, unittype="m"), 5, 1),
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
DEGREES = (
    'GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137.0,298.257223563]],'
    'PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]]'
)
WEB = (
    f'PROJCS["WGS_1984_Web_Mercator_Auxiliary_Sphere",{DEGREES},'
    'PROJECTION["Mercator_Auxiliary_Sphere"],PARAMETER["False_Easting",0.0],'
    'PARAMETER["False_Northing",0.0],PARAMETER["Central_Meridian",0.0],'
    'PARAMETER["Standard_Parallel_1",0.0],PARAMETER["Auxiliary_Sphere_Type",0.0],UNIT["Meter",1.0]]'
)
ESRI_WEB = f"ESRI PE String = {WEB}"
CUSTOM = {1024: 1, 3072: 32767}


@pytest.mark.parametrize(
    ("tags", "size"),
    [
        (geo({1024: 1, 3072: 3785}, middle=WEB_Y), (5, 5)),
        (geo({1024: 32767, 3073: ESRI_WEB}, middle=WEB_Y), (5, 5)),
        (geo({1024: 1, 3072: 3395}, middle=Y), (10 * K,) * 2),
        (geo({1024: 1, 3072: 3994}, middle=Y * K41), (10 * K / K41,) * 2),
        (geo(CUSTOM | {3075: 7, 3078: 41.0}, middle=Y * K41), (10 * K / K41,) * 2),
        (geo(CUSTOM | {3075: 7, 3083: 1e6, 3092: 0.5}, middle=1e6 + Y / 2), (20 * K,) * 2),
        (geo({1024: 1, 3072: 4087}, middle=RADIUS * math.pi / 3), (5, 10)),
        (geo(CUSTOM | {3075: 1}, middle=Y, text="Transverse_Mercator"), (10, 10)),
        (geo(CUSTOM | {3075: 20, 2056: 7035}, middle=0), (10, 10)),  # Miller's, at the equator
        (geo({1024: 2, 2054: 9104}, cell=3.6, middle=60 * 3600), (55.800, 111.412)),
        (geo({1024: 2, 2048: 4326}, cell=0.001, middle=60), (55.800, 111.412)),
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
        (geo({1024: 1, 3072: 2263}), "give scale: 1 if that is the same, or 3.28083", {"scale": 1}),
        (geo({}, unittype="ft"), "give scale: 1 if that is the same, or 0.3048", {"scale": 1}),
        (geo(unittype="cubits"), "'cubits', an unknown unit", {"scale": 0.45}),
        (geo({}, cell=0.001, middle=45), "may be in degrees", {"cell_size": 90}),
        (geo()[1:], "control points", {"cell_size": 90}),
    ],
)
def test_a_doubtful_unit_is_refused_until_an_option_settles_it(load, tags, message, options):
    with pytest.raises(ValueError, match=f"m.tif: .*{message}"):
        load("m.tif", tiff(RAMP, *tags))
    assert load("m.tif", tiff(RAMP, *tags), **options).heights[0, 1] == options.get("scale", 1)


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
        (
            "m.tif.aux.xml",
            AUX.format(
                '<PAMRasterBand band="1"><NoDataValue>0E+00</NoDataValue></PAMRasterBand>'
            ).encode(),
        ),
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
    item = (42112, "s", 0, metadata(1, scale=0.5))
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


def test_a_projection_that_is_far_from_true_scale_is_measured_too(load):
    # EPSG:3413 is true at 70° north, and at the pole its scale is about (1 + sin 70°) / 2.
    size = 20 / (1 + math.sin(math.radians(70)))
    land = load("m.tif", tiff(RAMP, *geo({1024: 1, 3072: 3413})))
    assert land.cell_size == pytest.approx((size, size), rel=1e-3)


AT_60 = (55.800, 111.412)  # metres in 0.001°
WORLD = "0.001\n0\n0\n-0.001\n10\n60.0015\n"
ASC = "ncols 2\nnrows 2\nxllcorner 0\nyllcorner {}\ncellsize {}\n1 2\n3 4\n"
IN_AUX = AUX.format(
    f"<SRS>{DEGREES}</SRS><GeoTransform>10, 1e-3, 0, 60.002, 0, -1e-3</GeoTransform>"
)


@pytest.mark.parametrize(
    ("name", "data", "beside", "size"),
    [
        ("m.png", png(LEVELS), {"m.pgw": "30\n0\n0\n-20\n500000\n4000000"}, (30, 20)),
        ("m.png", png(LEVELS), {"m.wld": "3,0\r\n4\r\n4\r\n-3\r\n5e5\r\n4e6\r\n"}, (5, 5)),
        ("m.png", png(LEVELS), {"m.pgw": WORLD, "m.prj": DEGREES}, AT_60),
        ("m.png", png(LEVELS), {"m.png.aux.xml": IN_AUX}, AT_60),
        ("m.tif", tiff(RAMP), {"m.TFW": WORLD, "m.PRJ": DEGREES}, AT_60),
        ("m.tif", tiff(RAMP, *geo()), {"m.tif.aux.xml": IN_AUX}, AT_60),
        ("m.asc", ASC.format(59.999, 0.001), {"m.prj": DEGREES}, AT_60),
        ("m.asc", ASC.format(59, 1), {"m.prj": DEGREES}, (55_800, 111_412)),
        ("m.asc", ASC.format(59.999, 0.001), {"m.prj": "Projection GEOGRAPHIC\nUnits DD"}, AT_60),
        ("m.asc", ASC.format(WEB_Y, 10), {"m.prj": WEB}, (5, 5)),
    ],
    ids=range(10),
)
def test_the_files_beside_a_map_give_its_cell_size(load, tmp_path, name, data, beside, size):
    assert load("m.zip", zipped({name: data, **beside}), scale=1).cell_size == pytest.approx(
        size, 1e-4
    )
    for other, text in beside.items():
        (tmp_path / other).write_text(text)
    assert load(name, data, scale=1).cell_size == pytest.approx(size, 1e-4)
    assert load(name, data, scale=1, cell_size=7).cell_size == (7, 7)


@pytest.mark.parametrize(
    "beside", [{"m.pgw": WORLD}, {"m.pgw": "30 0"}, {"m.pgw": WORLD, "m.prj": "GEOGCS[cut off"}]
)
def test_files_beside_a_map_that_leave_its_cell_size_in_doubt(load, beside):
    with pytest.raises(ValueError, match="give cell_size"):
        load("m.zip", zipped({"m.png": png(LEVELS), **beside}), scale=1)


def test_a_map_opens_no_file_that_it_names(load, tmp_path):
    other = tmp_path / "other.tif"
    other.write_bytes(tiff(VALID.astype("u1")))
    item = f'<Item name="OVERVIEW_FILE" domain="OVERVIEWS">{other}</Item>'
    with pytest.raises(ValueError, match="names another file"):
        load("m.tif", tiff(RAMP, (42112, "s", 0, f"<GDALMetadata>{item}</GDALMetadata>")))
    system = WEB[:-1] + f',EXTENSION["PROJ4","+init={other}:1"]]'
    with pytest.raises(ValueError, match="names another file"):
        load("m.zip", zipped({"m.asc": ASC.format(0, 1), "m.prj": system}))
    mask = (
        '<VRTDataset rasterXSize="4" rasterYSize="4"><VRTRasterBand band="1"><SimpleSource>'
        f"<SourceFilename>{other}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    )
    with pytest.raises(ValueError, match="msk file is truncated or damaged"):
        load("m.zip", zipped({"m.tif": tiff(RAMP), "m.tif.msk": mask}))
