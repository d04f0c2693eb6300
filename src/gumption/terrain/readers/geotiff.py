"""GeoTIFF elevation models, through tifffile."""

from __future__ import annotations

import io
import logging
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from gumption.support.extras import require
from gumption.terrain.kernels.grid import Array
from gumption.terrain.limits import MAX_METADATA, MAX_VERTICES, check_shape
from gumption.terrain.readers.archive import MapFile
from gumption.terrain.readers.crs import CellSize, Crs, named_unit
from gumption.terrain.readers.image import band_index, decode_colours, warn_of_world_file
from gumption.terrain.readers.raster import Options, Raster, decoding

_PIXEL_SCALE, _TIE_POINT, _TRANSFORMATION = 33550, 33922, 34264
_GEO_KEYS, _GEO_DOUBLES, _GEO_TEXT = 34735, 34736, 34737
_GDAL_METADATA, _GDAL_NODATA = 42112, 42113
_ALPHA_SAMPLES = (1, 2)  # values of ExtraSamples
_MASK = 4  # a value of NewSubfileType
_JPEG = (6, 7)  # values of Compression
_MAX_TILE = 4096**2  # unless the map itself is larger
_MAX_PAGES = 64  # that are searched for a mask, among the overviews
_SIDECAR_ITEMS = {
    "nodata": "NoDataValue",
    "scale": "Scale",
    "offset": "Offset",
    "unittype": "UnitType",
}


def read_tiff(file: MapFile, options: Options) -> Raster:
    require("geotiff", "tifffile", "imagecodecs")
    import tifffile

    if file.stream.read(2) not in (b"II", b"MM"):
        raise ValueError("this is not a TIFF")
    file.stream.seek(0)
    size = file.size(12 * MAX_VERTICES + MAX_METADATA)  # float64, with overviews
    band = 0 if options.band is None else options.band - 1
    sidecar = (file.sidecar(".aux.xml") or b"").decode(errors="replace")
    with _without_nodata_logs(), decoding("TIFF"), np.errstate(all="ignore"):
        pages: Any = tifffile.TiffFile(file.stream, name="map.tif", size=size).pages
        page = pages.first
        items = _band_items(page, band, sidecar)
        nodata, scale, offset = (
            float(items[key].replace(",", ".")) if items.get(key) else None
            for key in ("nodata", "scale", "offset")
        )
        masks = [each for each in islice(pages, 1, _MAX_PAGES) if each.subfiletype == _MASK]
        sizes = [size]
        if not masks and (data := file.sidecar(".msk")):
            masks, sizes = [tifffile.TiffFile(io.BytesIO(data)).pages.first], [len(data)]
        crs = Crs(_numbers(page, _GEO_KEYS), _numbers(page, _GEO_DOUBLES), _text(page, _GEO_TEXT))
        placement = _placement(page)
        if scale is None and offset is None and crs.is_vertical:
            scale, offset = _vertical_transform(page)

    raster = _heights(file, options, page, _samples(page, size, nodata), nodata, bool(placement))
    for mask, mask_size in zip(masks, sizes, strict=False):
        layers = _samples(mask, mask_size, None)
        if layers.shape[:2] != raster.values.shape:
            raise ValueError("this TIFF's mask is not of the same size as its heights")
        masked = layers[..., min(band, layers.shape[2] - 1)] == 0
        raster = replace(raster, holes=masked if raster.holes is None else masked | raster.holes)
    raster = replace(raster, scale=raster.scale if scale is None else scale, offset=offset or 0.0)
    if placement is None:
        if options.cell_size is None and _numbers(page, _TIE_POINT):
            file.warn("it has control points but no cell size, so that is 1; give cell_size")
        warn_of_world_file(file, options)
        return raster
    cell = _cell_size(file, options, crs, *placement)
    return _in_one_unit(file, options, raster, cell, crs, items.get("unittype", "").strip())


@contextmanager
def _without_nodata_logs() -> Iterator[None]:
    """tifffile complains of valid no-data tags, such as -9999.0 for integers. We read our own."""

    def is_wanted(record: logging.LogRecord) -> bool:
        return "GDAL_NODATA" not in record.getMessage()

    logger = logging.getLogger("tifffile")
    logger.addFilter(is_wanted)
    try:
        yield
    finally:
        logger.removeFilter(is_wanted)


def _numbers(page: Any, tag: int) -> list[Any]:
    return list(np.ravel(page.tags.valueof(tag, ())).tolist())


def _text(page: Any, tag: int) -> str:
    return str(page.tags.valueof(tag, ""))


def _band_items(page: Any, band: int, sidecar: str) -> dict[str, str]:
    """GDAL's no-data value, scale, offset and unit for a band. As in GDAL, the sidecar wins."""
    items = {"nodata": _text(page, _GDAL_NODATA).strip()}
    for about, text in re.findall(r"<Item([^<>]*)>([^<]{1,99})<", _text(page, _GDAL_METADATA)):
        role, sample = re.search(r'role="(\w+)"', about), re.search(r'sample="(\d+)"', about)
        if role and int(sample[1] if sample else 0) == band:
            items[role[1]] = text
    element = sidecar.partition(f'<PAMRasterBand band="{band + 1}"')[2].partition("</PAMRaster")[0]
    for key, name in _SIDECAR_ITEMS.items():
        if found := re.search(rf"<{name}\b[^<>]*>([^<]{{1,99}})<", element):
            items[key] = found[1]
    return items


def _samples(page: Any, size: int, nodata: float | None) -> Array:
    """A page's values, by row, column and band, once it is known to be safe to unpack."""
    with decoding("TIFF"):
        rows, cols, bands = int(page.imagelength), int(page.imagewidth), int(page.samplesperpixel)
        numeric = page.dtype is not None and page.dtype.kind in "biuf" and page.imagedepth == 1
        tile, stored = math.prod(map(int, page.chunks)), sum(map(int, page.databytecounts))
    check_shape(rows, cols)
    if not numeric or tile > min(bands, 4) * max(4 * rows * cols, _MAX_TILE):
        raise ValueError("this TIFF is damaged, or holds something other than a grid of numbers")
    if rows * cols * bands > 4 * MAX_VERTICES:
        raise ValueError(f"its {bands:,} bands are over the limit on size; save the heights alone")
    if stored > size + MAX_METADATA:
        raise ValueError(f"this TIFF is truncated: it has {size:,} bytes of {stored:,}")
    with decoding("TIFF"), np.errstate(all="ignore"):
        if any(at + n > size for at, n in zip(page.dataoffsets, page.databytecounts, strict=True)):
            raise EOFError("its heights run past the end")
        if nodata is not None:  # which fills the tiles that a sparse file leaves out
            with suppress(OverflowError, ValueError):
                page.nodata = page.dtype.type(nodata)
        values = page.asarray(maxworkers=1)
        if page.planarconfig == 2:
            values = np.moveaxis(values.reshape(bands, rows, cols), 0, -1)
        return np.asarray(values).reshape(rows, cols, bands)


def _heights(
    file: MapFile,
    options: Options,
    page: Any,
    samples: Array,
    nodata: float | None,
    is_georeferenced: bool,
) -> Raster:
    """One band, or the heights that three bands of colour stand for. Alpha marks holes."""
    bands = list(range(samples.shape[2]))
    with decoding("TIFF"):
        extras = zip(reversed(bands[1:]), reversed(tuple(page.extrasamples)), strict=False)
        alpha = next((band for band, kind in extras if kind in _ALPHA_SAMPLES), None)
        palette = None if page.colormap is None else np.reshape(page.colormap, (3, -1))
    if options.band is not None:
        bands = [band_index(options.band, len(bands))]
    holes = None
    if alpha is not None and bands != [alpha]:
        holes, bands = samples[..., alpha] == 0, [band for band in bands if band != alpha]

    is_picture = samples.dtype.kind == "u" and samples.itemsize <= 2
    if len(bands) == 3 and is_picture:
        colours = samples[..., bands]
        if nodata is not None:
            empty = (colours == nodata).all(axis=2)
            holes = empty if holes is None else holes | empty
        return decode_colours(file, options, colours, holes, is_lossy=page.compression in _JPEG)
    if len(bands) > 1:
        raise ValueError(f"it has {len(bands)} bands; give band, the number of the one to read")
    values = samples[..., bands[0]]
    if is_georeferenced or values.dtype.kind == "f":  # a palette on these is only for display
        return Raster(values, nodata=nodata, holes=holes)
    if palette is not None and is_picture and nodata is None and (palette == palette[0]).all():
        values = palette[0].take(values, mode="clip") >> 8 * (palette.max() > 255)
    return Raster(values, scale=None, nodata=nodata, holes=holes)


def _placement(page: Any) -> tuple[float, float, float] | None:
    """A cell's width and length, and the y of the map's middle, all in the units of the CRS."""
    rows, cols = page.imagelength, page.imagewidth
    if scale := _numbers(page, _PIXEL_SCALE):
        tie = _numbers(page, _TIE_POINT) or [0.0] * 6
        return abs(scale[0]), abs(scale[1]), tie[4] - (rows / 2 - tie[1]) * scale[1]
    if numbers := _numbers(page, _TRANSFORMATION):
        matrix = np.reshape(numbers, (4, 4))
        middle = float(matrix[1] @ (cols / 2, rows / 2, 0, 1))
        return math.hypot(*matrix[:2, 0]), math.hypot(*matrix[:2, 1]), middle
    return None


def _vertical_transform(page: Any) -> tuple[float | None, float | None]:
    """The scale and offset in the placement's third axis, where GDAL puts those of one band."""
    scale, tie = _numbers(page, _PIXEL_SCALE), _numbers(page, _TIE_POINT)
    if len(scale) < 3 or len(tie) < 6 or not scale[2] or page.samplesperpixel > 1:
        return None, None
    return scale[2], tie[5] - tie[2] * scale[2]


def _cell_size(
    file: MapFile, options: Options, crs: Crs, across: float, along: float, middle_y: float
) -> CellSize:
    try:
        cell = crs.cell_size(across, along, middle_y)
    except (ArithmeticError, ValueError) as error:
        if options.cell_size is not None:
            return CellSize(across, along, None)
        if isinstance(error, ValueError) and "give" in str(error):
            raise
        raise ValueError("its coordinate system makes no sense; give cell_size") from None
    if options.cell_size is None and cell.unit is None and along < 0.05 and abs(middle_y) <= 90:
        file.warn(f"its cells of {along:g} have no unit and may be in degrees; give cell_size")
    return cell


def _in_one_unit(
    file: MapFile, options: Options, raster: Raster, cell: CellSize, crs: Crs, unit_name: str
) -> Raster:
    """Slopes need cells and heights in one unit. If the file's two differ, both become metres."""
    raster = replace(raster, cell_size=(cell.across, cell.along))
    scale, unit = raster.scale, named_unit(unit_name) or crs.height_unit
    if scale is not None and options.scale is None and crs.is_depth:
        raster = replace(raster, scale=-scale, offset=-raster.offset)
    if unit is None or cell.unit is None:
        known = unit or cell.unit or 1.0
        if options.scale is None and options.cell_size is None and scale is not None:
            if unit is None and unit_name:
                file.warn(f"its heights are in '{unit_name}', which is not converted; give scale")
            elif not math.isclose(known, 1, rel_tol=1e-4):
                stated, other = ("heights", "cells") if unit else ("cells", "heights")
                file.warn(
                    f"its {stated} are in units of {known:.4g} m, and its {other} are taken to be "
                    f"too; give scale: {scale:g} if so, or {scale * (unit or 1 / known):.6g} if "
                    f"the {other} are in metres"
                )
        return raster
    ratio = unit / cell.unit
    is_converted = (
        math.isclose(ratio, 1, rel_tol=1e-4)  # the various feet differ by less
        or _is_about(options.scale, (scale or 1) * ratio)
        or _is_about(options.cell_size, np.divide(raster.cell_size, ratio))
    )
    if is_converted:
        return raster
    raster = replace(raster, cell_size=(cell.across * cell.unit, cell.along * cell.unit))
    if raster.scale is None or options.scale is not None:
        return raster
    return replace(raster, scale=raster.scale * unit, offset=raster.offset * unit)


def _is_about(option: Any, value: Any) -> bool:
    """Whether the caller's option has done the conversion already."""
    return option is not None and bool(np.allclose(option, value, rtol=0.01, atol=0))
