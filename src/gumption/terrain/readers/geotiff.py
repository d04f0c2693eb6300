"""GeoTIFF elevation models, through tifffile."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np

from gumption.support.extras import require
from gumption.terrain.limits import MAX_METADATA, MAX_VERTICES, check_shape
from gumption.terrain.readers.archive import MapFile
from gumption.terrain.readers.raster import Options, Raster, decoding, degrees_to_metres

_PIXEL_SCALE, _TIE_POINT, _TRANSFORMATION, _KEYS = 33550, 33922, 34264, 34735
_GDAL_METADATA, _GDAL_NODATA = 42112, 42113
_TAGS = (_PIXEL_SCALE, _TIE_POINT, _TRANSFORMATION, _KEYS, _GDAL_METADATA, _GDAL_NODATA)
_MODEL_TYPE, _GEOGRAPHIC = 1024, 2
_MAX_TILE = 4096**2  # unless the map itself is larger


def read_tiff(file: MapFile, options: Options) -> Raster:
    require("geotiff", "tifffile", "imagecodecs")
    import tifffile

    if file.stream.read(2) not in (b"II", b"MM"):
        raise ValueError("this is not a TIFF")
    file.stream.seek(0)
    size = file.size(12 * MAX_VERTICES + MAX_METADATA)  # float64, with overviews
    with decoding("TIFF"):
        page = tifffile.TiffFile(file.stream, name="map.tif", size=size).pages.first
        rows, cols, bands = int(page.imagelength), int(page.imagewidth), int(page.samplesperpixel)
        numeric = page.dtype is not None and page.dtype.kind in "iuf" and page.imagedepth == 1
        tile, stored = math.prod(map(int, page.tiles)), sum(map(int, page.databytecounts))
    check_shape(rows, cols)
    if bands != 1:
        raise ValueError(f"a map has one band of heights, but this has {bands}")
    if not numeric or tile > max(4 * rows * cols, _MAX_TILE):
        raise ValueError("this TIFF is damaged, or holds something other than a grid of numbers")
    if stored > size + MAX_METADATA:
        raise ValueError(f"this TIFF is truncated: it has {size:,} bytes of {stored:,}")

    with decoding("TIFF"), np.errstate(all="ignore"):
        if any(at + n > size for at, n in zip(page.dataoffsets, page.databytecounts, strict=True)):
            raise EOFError("its heights run past the end")
        values = page.asarray(maxworkers=1).reshape(rows, cols)
        tags = {code: page.tags.valueof(code) for code in _TAGS}
        placement = _placement(tags, rows)
        nodata = float(tags[_GDAL_NODATA].replace(",", ".")) if tags[_GDAL_NODATA] else None
        scale, offset = (_band_item(tags[_GDAL_METADATA], role) for role in ("scale", "offset"))
    cell_size = (1.0, 1.0)
    if placement and options.cell_size is None:
        across, along, latitude = placement
        cell_size = across, along
        if latitude is not None:
            cell_size = degrees_to_metres(across, along, latitude)
    if scale is None and (placement or values.dtype.kind == "f"):  # else it is only a picture
        scale = 1.0
    return Raster(values, cell_size, scale, offset or 0.0, nodata)


def _placement(tags: dict[int, Any], rows: int) -> tuple[float, float, float | None] | None:
    """A cell's width and length, and the map's middle latitude if those are in degrees."""
    if tags[_PIXEL_SCALE] is not None:
        across, along = map(float, tags[_PIXEL_SCALE][:2])
        tie = (0.0,) * 6 if tags[_TIE_POINT] is None else np.ravel(tags[_TIE_POINT])
        middle = tie[4] - (rows / 2 - tie[1]) * along
    elif tags[_TRANSFORMATION] is not None:
        matrix = np.reshape(tags[_TRANSFORMATION], (4, 4))
        across, along = math.hypot(*matrix[:2, 0]), math.hypot(*matrix[:2, 1])
        middle = matrix[1, 3] + rows / 2 * matrix[1, 1]
    else:
        return None
    keys = () if tags[_KEYS] is None else tuple(tags[_KEYS])  # in fours: key, place, count, value
    geographic = dict(zip(keys[4::4], keys[7::4], strict=False)).get(_MODEL_TYPE) == _GEOGRAPHIC
    return abs(across), abs(along), float(middle) if geographic else None


def _band_item(metadata: str | None, role: str) -> float | None:
    item = re.search(rf'role="{role}"[^>]{{0,99}}>([^<]{{1,99}})<', metadata or "")
    return float(item[1]) if item else None
