"""What a reader is told, what it gives back, and what the formats have in common."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from numpy.typing import ArrayLike

from gumption.terrain.kernels.grid import Array

EARTH_RADIUS = 6_378_137.0  # metres, at the equator of WGS 84
ECCENTRICITY_SQUARED = 6.69437999014e-3


@dataclass(frozen=True)
class Options:
    """The arguments of `Terrain.load` that concern the file."""

    cell_size: ArrayLike | None = None
    scale: float | None = None
    offset: float | None = None
    nodata: float | None = None
    shape: tuple[int, int] | None = None
    dtype: str | None = None
    byte_order: str | None = None
    encoding: str | None = None
    band: int | None = None
    text_encoding: str | None = None
    decimal: str | None = None


@dataclass(frozen=True)
class Raster:
    """Stored values, and what their file says of them."""

    values: Array
    cell_size: tuple[float, float] = (1.0, 1.0)
    scale: float | None = 1.0  # None if the values are levels of unknown height
    offset: float = 0.0
    nodata: float | None = None
    holes: Array | None = None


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
        raise ValueError(f"this {kind} is truncated or damaged ({error})") from None
