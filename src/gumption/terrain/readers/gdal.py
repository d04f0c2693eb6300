"""What is asked of GDAL and PROJ, through rasterio. They get bytes, and never a path."""

from __future__ import annotations

import math
import re
import uuid
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import rasterio
from rasterio.crs import CRS
from rasterio.errors import NotGeoreferencedWarning
from rasterio.io import MemoryFile
from rasterio.warp import transform

from gumption.terrain.readers.raster import EARTH_RADIUS, Placement, decoding

_NAMES_A_FILE = re.compile(rb"\+(?:init|file|nadgrids|geoidgrids|grids) *= *[!-~]{0,200}[/\\]")
_ONE_CELL = b"ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n0\n"
_ELLIPSOID = ("ellps", "R", "a", "b", "rf", "f")
_TRUE_TO_SCALE = 0.02  # UTM and national grids are within this, and keep their round cell sizes


@contextmanager
def dataset(driver: str, kind: str, files: dict[str, bytes]) -> Iterator[Any]:
    """The first of these files, opened in a folder in memory that holds only them."""
    folder = uuid.uuid4().hex
    with ExitStack() as stack:
        stack.enter_context(rasterio.Env(GTIFF_REPORT_COMPD_CS=True, GDAL_PAM_ENABLED=False))
        stack.enter_context(
            warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning)
        )
        copies = []
        for name, data in files.items():
            _check_names_no_file(data)
            copies.append(stack.enter_context(MemoryFile(data, dirname=folder, filename=name)))
        with decoding(kind):
            opened = stack.enter_context(copies[0].open(driver=driver))
            overviews = opened.tags(ns="OVERVIEWS")
        if overviews:  # GDAL would open them as it looks for a mask
            raise ValueError("it names another file for its overviews; save it without that")
        yield opened


def _check_names_no_file(data: bytes) -> None:
    if _NAMES_A_FILE.search(data):
        raise ValueError("its coordinate system names another file; save it without that")


def parse_crs(text: str) -> Any:
    """A coordinate system in well-known text, or in the older form of a .prj file."""
    if "[" in text:
        _check_names_no_file(text.encode())
        with rasterio.Env():
            return CRS.from_wkt(text)
    with dataset("AAIGrid", ".prj file", {"map.asc": _ONE_CELL, "map.prj": text.encode()}) as grid:
        if not grid.crs:
            raise ValueError("it is not a coordinate system")
        return grid.crs


def vertical_axis(crs: Any) -> tuple[float | None, bool]:
    """The heights' unit in metres, if the system has one, and whether they are depths."""
    system = crs.to_dict(projjson=True)
    for part in system.get("source_crs", system).get("components", [system]):
        for axis in part.get("source_crs", part).get("coordinate_system", {}).get("axis", []):
            if axis["direction"] in ("up", "down"):
                unit = axis.get("unit", "metre")
                metres = 1.0 if unit == "metre" else unit["conversion_factor"]
                return metres, axis["direction"] == "down"
    return None, False


def cell_size(crs: Any, place: Placement) -> tuple[tuple[float, float], float] | None:
    """The middle cell's size on the ground, and the metres in its unit, if the system says."""
    name, unit = crs.units_factor
    if crs.is_geographic:
        return _measured(crs, place, math.degrees(unit)), 1.0
    if not crs.is_projected:
        return None if name == "unknown" else (place.cell_size, unit)
    is_cylindrical = crs.to_dict().get("proj") in ("merc", "webmerc", "eqc")
    try:
        across, along = (metres / unit for metres in _measured(crs, place, 1.0))
    except Exception:  # PROJ's errors have no public class
        if is_cylindrical:
            raise
        return place.cell_size, unit  # the map is not where the projection is defined
    if not is_cylindrical and np.allclose(place.cell_size, (across, along), _TRUE_TO_SCALE, 0):
        return place.cell_size, unit
    return (across, along), unit


def _measured(crs: Any, place: Placement, factor: float) -> tuple[float, float]:
    """The metres between points either side of the map's middle, scaled up to a whole cell."""
    # Without a datum, PROJ has no grid of shifts to look for.
    keys = {
        key: value
        for key, value in crs.to_dict().items()
        if key in ("proj", "ellps", "units") or not isinstance(value, str)
    }
    if keys.get("proj") == "eqc":  # which is defined on a sphere
        keys.setdefault("R", keys.get("a", EARTH_RADIUS))
    body = {key: keys[key] for key in _ELLIPSOID if key in keys} or {"ellps": "WGS84"}
    steps = np.array([place.across, place.along]) / 200
    x, y = factor * np.concatenate([place.middle - steps, place.middle + steps]).T
    with rasterio.Env():
        source, space = CRS.from_dict(keys | body), CRS.from_dict(proj="geocent", **body)
        points = np.transpose(transform(source, space, x, y, np.zeros(4)))
    across, along = 100 * np.linalg.norm(points[2:] - points[:2], axis=1)
    if not (0 < across < math.inf and 0 < along < math.inf):
        raise ValueError("the map is not on the globe")
    return float(across), float(along)
