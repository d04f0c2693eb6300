"""What a GeoTIFF's coordinate reference system means for its cell size and its units."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from gumption.terrain.readers import epsg
from gumption.terrain.readers.raster import EARTH_RADIUS, ECCENTRICITY_SQUARED, degrees_to_metres

# GeoKeys, and some of their values, as the GeoTIFF standard numbers them.
_MODEL_TYPE, _GEOGRAPHIC_CRS, _PROJECTED_CRS, _VERTICAL_CRS = 1024, 2048, 3072, 4096
_ANGULAR_UNIT, _LINEAR_UNIT, _LINEAR_UNIT_SIZE, _VERTICAL_UNIT = 2054, 3076, 3077, 4099
_SEMI_MAJOR_AXIS, _SEMI_MINOR_AXIS = 2057, 2058
_METHOD, _STANDARD_PARALLEL, _ORIGIN_LATITUDE = 3075, 3078, 3081
_FALSE_NORTHING, _SCALE_AT_ORIGIN = 3083, 3092
_GEOGRAPHIC, _MERCATOR, _EQUIRECTANGULAR, _USER_DEFINED = 2, 7, 17, 32767
_DOUBLES_TAG = 34736

# Web Mercator has no method of its own in GeoTIFF, so writers name it in a citation.
_WEB_MERCATOR = re.compile(r"(?i)mercator.auxiliary.sphere|(pseudo|web).mercator|popular.visuali")
_UNIT_NAMES = {
    r"(us.?)(survey.?)?(ft|f[oe]{2}t)|(ft|f[oe]{2}t).?us|survey.f[oe]{2}t": epsg.US_FOOT,
    r"(international.)?(ft|f[oe]{2}t)": epsg.FOOT,
    r"m|met(er|re)s?": epsg.METRE,
    r"mm|millimet(er|re)s?": 1025,
    r"cm|centimet(er|re)s?": 1033,
    r"km|kilomet(er|re)s?": 9036,
    r"yd|yards?": 9096,
    r"fathoms?": 9014,
}


class CellSize(NamedTuple):
    across: float
    along: float
    unit: float | None  # in metres, if it is known


class Crs:
    """A GeoTIFF's numeric GeoKeys, and the text of its citations."""

    def __init__(self, directory: Sequence[int], doubles: Sequence[float], citations: str) -> None:
        self._citations = citations
        self._keys: dict[int, float] = {}
        for start in range(4, len(directory) - 3, 4):
            key, tag, _, value = map(int, directory[start : start + 4])
            if tag == _DOUBLES_TAG:
                self._keys[key] = float(doubles[value])
            elif not tag:
                self._keys[key] = value

    @property
    def is_vertical(self) -> bool:
        return _VERTICAL_CRS in self._keys

    @property
    def is_depth(self) -> bool:
        return epsg.is_depth(self._code(_VERTICAL_CRS))

    @property
    def height_unit(self) -> float | None:
        """In metres, if it is declared."""
        return self._unit(_VERTICAL_UNIT, _VERTICAL_CRS)

    def cell_size(self, across: float, along: float, middle_y: float) -> CellSize:
        """The size on the ground of a cell at the middle of the map, from its size in the CRS."""
        keys = self._keys
        radius = keys.get(_SEMI_MAJOR_AXIS, EARTH_RADIUS)
        is_geographic = _GEOGRAPHIC_CRS in keys and _PROJECTED_CRS not in keys
        if keys.get(_MODEL_TYPE, _GEOGRAPHIC * is_geographic) == _GEOGRAPHIC:
            unit = epsg.DEGREES.get(self._code(_ANGULAR_UNIT), 1.0)
            east, north = degrees_to_metres(across * unit, along * unit, middle_y * unit)
            # Another planet's, or else Earth's: its ellipsoids differ by too little to matter.
            ratio = 1.0 if abs(radius / EARTH_RADIUS - 1) < 0.01 else radius / EARTH_RADIUS
            return CellSize(east * ratio, north * ratio, 1.0)
        metres = keys.get(_LINEAR_UNIT_SIZE) or self._unit(_LINEAR_UNIT, _PROJECTED_CRS)
        if projection := self._cylindrical(metres or 1.0):
            east, north = _ground_scale(projection, middle_y * (metres or 1.0), radius)
            return CellSize(across * east, along * north, metres or 1.0)
        return CellSize(across, along, metres)

    def _code(self, key: int) -> int:
        """An EPSG code, or 0 for none."""
        code = int(self._keys.get(key, 0))
        return code if code != _USER_DEFINED else 0

    def _unit(self, unit_key: int, system_key: int) -> float | None:
        system = self._code(system_key)
        return epsg.METRES.get(self._code(unit_key) or (system and epsg.unit_of(system)))

    def _cylindrical(self, unit: float) -> epsg.Cylindrical | None:
        keys = self._keys
        if known := epsg.CYLINDRICAL.get(self._code(_PROJECTED_CRS)):
            return known
        is_sphere = keys.get(_SEMI_MINOR_AXIS, 0) == keys.get(_SEMI_MAJOR_AXIS)
        is_mercator = keys.get(_METHOD) == _MERCATOR
        if _WEB_MERCATOR.search(self._citations) or (is_mercator and is_sphere):
            kind = "spherical mercator"
        elif is_mercator or keys.get(_METHOD) == _EQUIRECTANGULAR:
            kind = "mercator" if is_mercator else "equirectangular"
        else:
            return None
        parallel = keys.get(_STANDARD_PARALLEL, keys.get(_ORIGIN_LATITUDE, 0.0))
        northing = keys.get(_FALSE_NORTHING, 0.0) * unit
        return epsg.Cylindrical(kind, keys.get(_SCALE_AT_ORIGIN) or 1.0, parallel, northing)


def named_unit(name: str) -> float | None:
    """The metres in a unit that is given as free text, such as "ft" or "metres above MSL"."""
    if re.match(r"(?i)(dm|decimet(er|re)s?)\b", name):  # EPSG has no code for it
        return 0.1
    codes = (code for words, code in _UNIT_NAMES.items() if re.match(rf"(?i)({words})\b", name))
    return epsg.METRES.get(next(codes, 0))


def _ground_scale(projection: epsg.Cylindrical, y: float, radius: float) -> tuple[float, float]:
    """The length on the ground of one unit of the projection at northing `y`: east and north."""
    e = math.sqrt(ECCENTRICITY_SQUARED) if projection.kind == "mercator" else 0.0

    def parallel_radius(latitude: float) -> float:
        return math.cos(latitude) / math.sqrt(1 - (e * math.sin(latitude)) ** 2)

    equator = projection.scale * parallel_radius(math.radians(projection.parallel))
    northing = (y - projection.false_northing) / radius
    if projection.kind == "equirectangular":
        return math.cos(northing) / equator, 1.0
    # Mercator's northing is atanh(sin φ) − e × atanh(e × sin φ), which is solved by iteration.
    sine = 0.0
    for _ in range(8):
        sine = math.tanh(northing / equator + e * math.atanh(e * sine))
    scale = parallel_radius(math.asin(sine)) / equator
    return scale, scale
