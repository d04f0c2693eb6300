"""Reading heightmaps. Each format is a function from a `MapFile` and `Options` to a `Raster`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from gumption.support.files import StrPath
from gumption.terrain import arguments
from gumption.terrain.kernels.grid import Array
from gumption.terrain.limits import MAX_HEIGHT
from gumption.terrain.readers.archive import opened
from gumption.terrain.readers.binary import read_hgt, read_npy, read_raw
from gumption.terrain.readers.esri import read_asc
from gumption.terrain.readers.geotiff import read_tiff
from gumption.terrain.readers.png import read_png
from gumption.terrain.readers.raster import Options, Raster

__all__ = ["Options", "errors_naming", "read"]

_READERS = {
    ".asc": read_asc,
    ".hgt": read_hgt,
    ".npy": read_npy,
    ".png": read_png,
    ".r16": read_raw,
    ".r32": read_raw,
    ".raw": read_raw,
    ".tif": read_tiff,
    ".tiff": read_tiff,
}


@contextmanager
def errors_naming(path: StrPath) -> Iterator[None]:
    """Name the file in whatever goes wrong with it."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None
    except MemoryError:
        raise ValueError(f"{os.fspath(path)}: the map is too large for the free memory") from None


def read(path: StrPath, options: Options) -> tuple[Array, ArrayLike]:
    """A file's heights, with NaN for holes, and its cell size."""
    with opened(path, _READERS) as file:
        raster = _READERS[file.suffix](file, options)
    size = raster.cell_size if options.cell_size is None else options.cell_size
    return _heights(raster, options), size


def _heights(raster: Raster, options: Options) -> Array:
    scale = raster.scale if options.scale is None else options.scale
    if scale is None:
        raise ValueError(
            f"the file holds levels from {raster.values.min()} to {raster.values.max()} but does "
            "not say how high they are; give scale, the height of one level (1 keeps the numbers)"
        )
    offset = raster.offset if options.offset is None else options.offset
    scale = arguments.number("scale", scale, -MAX_HEIGHT, MAX_HEIGHT)
    offset = arguments.number("offset", offset, -MAX_HEIGHT, MAX_HEIGHT)
    nodata = raster.nodata if options.nodata is None else options.nodata

    stored, unchanged = raster.values, scale == 1 and offset == 0
    narrow = unchanged and np.can_cast(stored.dtype, np.float32)
    with np.errstate(all="ignore"):  # heights that overflow are refused later, by row and column
        heights: Array = stored.astype(np.float32 if narrow else np.float64)
        if nodata is not None:
            # A Python float is compared in the stored type, as the file's writer rounded it.
            heights[stored == float(arguments.numbers("nodata", nodata))] = np.nan
        if raster.holes is not None:
            heights[raster.holes] = np.nan
        if not unchanged:
            heights *= scale
            heights += offset
    return heights
