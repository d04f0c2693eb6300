"""TIFF elevation models and pictures."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from gumption.support.arrays import Array
from gumption.support.extras import require
from gumption.terrain.limits import MAX_METADATA, MAX_VERTICES, check_shape
from gumption.terrain.readers.archive import MapFile
from gumption.terrain.readers.image import band_index, decode_colours
from gumption.terrain.readers.raster import Options, Placement, Raster, decoding

_MAX_TILE = 4096**2  # unless the map itself is larger


def read_tiff(file: MapFile, options: Options) -> Raster:
    require("geotiff", "rasterio")
    from gumption.terrain.readers import gdal

    if file.stream.read(2) not in (b"II", b"MM"):
        raise ValueError("this is not a TIFF")
    file.stream.seek(0)
    data = file.read(file.size(12 * MAX_VERTICES + MAX_METADATA))  # float64, with overviews
    with gdal.dataset("GTiff", "TIFF", {"map.tif": data}) as tiff:
        _check_size(tiff)
        band = band_index(options.band or 1, tiff.count)
        raster = _heights(tiff, options, band)
        with decoding("TIFF"):
            if [flag.name for flag in tiff.mask_flag_enums[band]] == ["per_dataset"]:
                raster = raster.without(tiff.read_masks(band + 1) == 0)
            if not tiff.transform.is_identity:
                place = Placement.of(tiff.transform.to_gdal(), tiff.shape)
                raster = replace(raster, placement=place)
            needs_size = raster.needs_size or (tiff.gcps[0] and "it has only control points")
            raster = replace(raster, crs=tiff.crs, needs_size=needs_size or "")
    # Left to itself, GDAL would take a mask in any format, even one that names other files.
    if data := file.sidecar(".msk") or b"":
        with gdal.dataset("GTiff", ".msk file", {"mask.tif": data}) as mask:
            _check_size(mask)
            if mask.shape != raster.values.shape:
                raise ValueError("this TIFF's mask is not of the same size as its heights")
            raster = raster.without(_read(mask, min(band, mask.count - 1)) == 0)
    return raster


def _check_size(tiff: Any) -> None:
    (rows, cols), (tile_rows, tile_cols) = tiff.shape, tiff.block_shapes[0]
    check_shape(rows, cols)
    tile = tile_rows * tile_cols * max(tiff.count // 4, 1)
    if "complex" in tiff.dtypes[0] or tile > max(4 * rows * cols, _MAX_TILE):
        raise ValueError("this TIFF is damaged, or holds something other than a grid of numbers")
    if rows * cols * tiff.count > 4 * MAX_VERTICES:
        raise ValueError(f"its {tiff.count:,} bands are over the limit; save the heights alone")


def _read(tiff: Any, band: int) -> Array:
    with decoding("TIFF"):
        return np.asarray(tiff.read(band + 1))


def _heights(tiff: Any, options: Options, band: int) -> Raster:
    """One band, or the heights that three bands of colour stand for. Alpha marks holes."""
    with decoding("TIFF"):
        kinds = [kind.name for kind in tiff.colorinterp]
        nodata, scale, offset = tiff.nodatavals[band], tiff.scales[band], tiff.offsets[band]
        unit = tiff.units[band] or ""
    bands = [band] if options.band else [k for k, kind in enumerate(kinds) if kind != "alpha"]
    has_alpha = "alpha" in kinds and kinds[band] != "alpha"
    holes = _read(tiff, kinds.index("alpha")) == 0 if has_alpha else None

    if len(bands) == 3 and tiff.dtypes[0] in ("uint8", "uint16"):
        colours = np.dstack([_read(tiff, each) for each in bands])
        if nodata is not None:
            empty = (colours == nodata).all(axis=2)
            holes = empty if holes is None else holes | empty
        is_lossy = "JPEG" in tiff.tags(ns="IMAGE_STRUCTURE").get("COMPRESSION", "")
        return decode_colours(options, colours, holes, is_lossy=is_lossy)
    if len(bands) > 1:
        raise ValueError(f"it has {len(bands)} bands; give band, the number of the one to read")
    values = _read(tiff, band)
    if not tiff.transform.is_identity or values.dtype.kind == "f" or scale != 1:
        return Raster(values, scale=scale, offset=offset, nodata=nodata, holes=holes, unit=unit)
    if kinds[band] == "palette" and nodata is None:  # on an elevation model it is only for display
        palette = np.array(list(tiff.colormap(band + 1).values()), np.uint8)
        if (palette[:, :3] == palette[:, :1]).all():
            values = palette[:, 0].take(values, mode="clip")
    return Raster(values, scale=None, offset=offset, nodata=nodata, holes=holes)
