"""What a reader is told, what it gives back, and what the formats have in common."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gumption.support.arrays import Array

EARTH_RADIUS = 6_378_137.0  # metres, at the equator of WGS 84
ECCENTRICITY_SQUARED = 6.69437999014e-3


@dataclass(frozen=True)
class Options:
    """The arguments of `Terrain.load` that concern the file."""

    cell_size: ArrayLike | None = None
    scale: float | None = None
    offset: float | None = None
    nodata: ArrayLike | None = None
    shape: tuple[int, int] | None = None
    dtype: str | None = None
    byte_order: str | None = None
    encoding: str | None = None
    band: int | None = None
    text_encoding: str | None = None
    decimal: str | None = None


@dataclass(frozen=True)
class Placement:
    """Where a map lies, in the units of its coordinate system."""

    middle: Array
    across: tuple[float, float]  # the step from one column to the next
    along: tuple[float, float]  # and from one row to the next

    @classmethod
    def of(cls, geotransform: Sequence[float], shape: tuple[int, ...]) -> Placement:
        """From the six numbers of GDAL's affine transform."""
        (x, a, b, y, d, e), (rows, cols) = geotransform, shape
        middle = x + (a * cols + b * rows) / 2, y + (d * cols + e * rows) / 2
        return cls(np.array(middle), (a, d), (b, e))

    @property
    def cell_size(self) -> tuple[float, float]:
        return math.hypot(*self.across), math.hypot(*self.along)


@dataclass(frozen=True)
class Raster:
    """Stored values, and what their file says of them."""

    values: Array
    cell_size: tuple[float, float] = (1.0, 1.0)
    scale: float | None = 1.0  # None if the values are levels of unknown height
    offset: float = 0.0
    nodata: float | None = None
    holes: Array | None = None
    placement: Placement | None = None  # which decides the cell size, if there is one
    needs_size: str = ""  # why cells of 1 will not do, if there is none
    crs: Any = None  # rasterio's
    unit: str = ""  # of the heights, as free text such as "ft" or "metres above sea level"
    is_packed: bool = False  # whether the values are metres that were packed into colours

    def without(self, holes: Array) -> Raster:
        return replace(self, holes=holes if self.holes is None else holes | self.holes)


def degrees_to_metres(across: float, along: float, latitude: float) -> tuple[float, float]:
    """The size of a cell that spans these degrees of longitude and of latitude."""
    if not abs(latitude) < 90:
        raise ValueError(f"the map's latitude, {latitude:g}, is not on Earth; give cell_size")
    flattening = 1 - ECCENTRICITY_SQUARED * math.sin(math.radians(latitude)) ** 2
    east = EARTH_RADIUS * math.cos(math.radians(latitude)) / math.sqrt(flattening)
    north = EARTH_RADIUS * (1 - ECCENTRICITY_SQUARED) / flattening**1.5
    return east * math.radians(across), north * math.radians(along)


@contextmanager
def decoding(kind: str) -> Iterator[None]:
    """Around a call to a library's decoder, which may fail with nearly any exception."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        cause = re.sub(r"/vsimem/\w+/", "", str(error.__cause__ or error))  # GDAL's own folder
        raise ValueError(f"this {kind} is truncated or damaged ({cause})") from None
