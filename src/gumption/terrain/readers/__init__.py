"""Reading heightmaps. Each format is a function from a `MapFile` and `Options` to a `Raster`."""

from __future__ import annotations

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from gumption.kernels import arguments
from gumption.support.arrays import Array
from gumption.support.files import StrPath
from gumption.terrain.limits import MAX_HEIGHT
from gumption.terrain.readers.archive import opened
from gumption.terrain.readers.binary import read_hgt, read_npy, read_raw
from gumption.terrain.readers.esri import read_asc
from gumption.terrain.readers.geotiff import read_tiff
from gumption.terrain.readers.image import DECODERS, band_index, read_image
from gumption.terrain.readers.raster import Options, Raster
from gumption.terrain.readers.sidecars import with_sidecars
from gumption.terrain.readers.units import in_one_unit

__all__ = ["Options", "read"]

_READERS = {
    ".asc": read_asc,
    ".hgt": read_hgt,
    ".npy": read_npy,
    ".r16": read_raw,
    ".r32": read_raw,
    ".raw": read_raw,
    ".tif": read_tiff,
    ".tiff": read_tiff,
    **dict.fromkeys(DECODERS, read_image),
}
# Marks for missing data that files often leave undeclared. -10,000 is black in Mapbox's tiles.
_USUAL_NODATA = (
    *(-999, -9999, -10_000, -32_767, -32_768, -99_999, -999_999, -(2**31) + 1, -(2**31)),
    *(9999, 32_767, 65_535, 99_999, 999_999, 2**31 - 1),
)


def read(path: StrPath, options: Options) -> tuple[Array, ArrayLike]:
    """A file's heights, with NaN for holes, and its cell size."""
    band = options.band
    if band is not None and (isinstance(band, bool) or not isinstance(band, Integral) or band < 1):
        raise ValueError(f"band must be a whole number from 1 up, not {band!r}")
    if options.decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {options.decimal!r}")
    with opened(path, _READERS) as file:
        reader = _READERS[file.suffix]
        if band is not None and reader not in (read_image, read_tiff):
            band_index(band, 1)
        raster = in_one_unit(with_sidecars(file, options, reader(file, options)), options)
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
            for mark in arguments.numbers("nodata", nodata).ravel():
                heights[_is_nodata(stored, float(mark))] = np.nan
        if raster.holes is not None:
            heights[raster.holes] = np.nan
        is_picture = raster.scale is None and stored.dtype.kind == "u"  # where white is a height
        if options.nodata is None and not is_picture:
            _check_for_undeclared_nodata(heights)
        if not unchanged:
            heights *= scale
            heights += offset
    return heights


def _is_nodata(stored: Array, nodata: float) -> Array:
    """Writers round the value to float32 in the data, and to fewer digits in the header."""
    # A Python float is compared in the stored type.
    found: Array = stored == nodata
    if stored.dtype.kind != "f":
        return found
    if abs(nodata) > MAX_HEIGHT:  # -3.4e38, -1.8e308 and -inf all mean "the lowest float"
        found |= stored > MAX_HEIGHT if nodata > 0 else stored < -MAX_HEIGHT
    elif abs(nodata) >= 1e6:
        found |= np.abs(stored - nodata) <= 5e-6 * abs(nodata)  # printed with six digits
    found |= stored == np.float32(nodata)
    return found


def _check_for_undeclared_nodata(values: Array) -> None:
    """Refuse a usual mark for missing data that lies far from all other values."""
    ends = {float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))}
    if not (marks := sorted(ends.intersection(_USUAL_NODATA))):
        return
    is_other = ~np.isin(values, marks)
    low = np.fmin.reduce(values, None, where=is_other, initial=np.inf)
    high = np.fmax.reduce(values, None, where=is_other, initial=-np.inf)
    gap = max(900, (high - low) / 8)
    if low <= high and (far := [mark for mark in marks if not low - gap < mark < high + gap]):
        listed = " and ".join(f"{mark:.0f}" for mark in far)
        raise ValueError(
            f"it holds {listed}, far from its other values, of {low:g} to {high:g}; "
            f"give nodata: {listed} to make holes there, or nan to keep all as heights"
        )
