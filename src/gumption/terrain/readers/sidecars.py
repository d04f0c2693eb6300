"""What the files beside a map say of it: a world file, a .prj and GDAL's .aux.xml."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree

from gumption.support.extras import MissingExtra, require
from gumption.terrain.readers.archive import MapFile
from gumption.terrain.readers.raster import Options, Placement, Raster, decoding


def with_sidecars(file: MapFile, options: Options, raster: Raster) -> Raster:
    """As in GDAL, an .aux.xml overrides the map, and the others fill in what the map leaves out."""
    with decoding("map's .aux.xml file"):
        aux = ElementTree.fromstring(file.sidecar(".aux.xml") or "<PAMDataset/>")
        band = aux.find(f"PAMRasterBand[@band='{options.band or 1}']")
        if band is not None and not raster.is_packed:
            fields: dict[str, Any] = {"unit": band.findtext("UnitType", raster.unit).strip()}
            for field, tag in (("nodata", "NoDataValue"), ("scale", "Scale"), ("offset", "Offset")):
                if text := band.findtext(tag):
                    fields[field] = float(text.replace(",", "."))
            raster = replace(raster, **fields)
        if text := aux.findtext("GeoTransform"):
            numbers = [float(number) for number in text.split(",")]
            raster = replace(raster, placement=Placement.of(numbers, raster.values.shape))
    if options.cell_size is not None:
        return raster
    raster = replace(raster, placement=raster.placement or _world_file(file, raster))
    text = aux.findtext("SRS") or ("" if raster.crs else _text(file, ".prj"))
    if not text or raster.placement is None:
        return raster
    if unit := re.search(r"(?im)^zunits\s+(?!no\b)(\S+)", text):
        raster = replace(raster, unit=raster.unit or unit[1])
    return replace(raster, crs=_crs(text))


def _text(file: MapFile, suffix: str) -> str:
    """Only its numbers and keywords matter, and those are ASCII in any encoding."""
    data = file.sidecar(suffix, replaces_suffix=True) or b""
    return data.decode("ascii", "ignore").replace("\0", "").strip()


def _world_file(file: MapFile, raster: Raster) -> Placement | None:
    for suffix in (f".{file.suffix[1]}{file.suffix[-1]}w", f"{file.suffix}w", ".wld"):
        if text := _text(file, suffix):
            try:
                a, d, b, e, x, y = map(float, text.replace(",", ".").split())
            except ValueError:
                raise ValueError(f"its {suffix} file is not six numbers; give cell_size") from None
            corner_x, corner_y = (
                x - (a + b) / 2,
                y - (d + e) / 2,
            )  # it gives the first cell's centre
            return Placement.of((corner_x, a, b, corner_y, d, e), raster.values.shape)
    return None


def _crs(text: str) -> Any:
    try:
        require("geotiff", "rasterio")
    except MissingExtra as error:
        raise ValueError(f"a coordinate system is beside it. {error}, or give cell_size") from None
    from gumption.terrain.readers import gdal

    try:
        return gdal.parse_crs(text)
    except ValueError as error:
        cause = f"the coordinate system beside it cannot be read ({error})"
        raise ValueError(f"{cause}; give cell_size") from None
