"""Maps that are plain arrays of numbers: headerless files, SRTM tiles and NumPy's own."""

from __future__ import annotations

import math
import re
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from gumption.support.arrays import Array
from gumption.terrain.limits import MAX_VERTICES, check_shape
from gumption.terrain.readers.archive import MapFile
from gumption.terrain.readers.raster import Options, Raster, decoding, degrees_to_metres

_RAW_TYPES = {".r16": ("uint16",), ".r32": ("float32",), ".raw": ("uint16", "uint8")}
_DTYPES = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64")
_BYTE_ORDERS = ("little", "big")
_SAMPLE = 1 << 16  # values that are examined to infer a layout

_MAX_TILE = 10_801  # a third of an arc-second
_HALVED_TILE = (3601, 1801)  # beyond 50° of latitude some tiles have half the columns
_VOID = -32768


def read_raw(file: MapFile, options: Options) -> Raster:
    if options.byte_order not in (None, *_BYTE_ORDERS):
        raise ValueError(f"byte_order must be 'little' or 'big', not {options.byte_order!r}")
    if options.dtype not in (None, *_DTYPES):
        raise ValueError(f"dtype must be one of {', '.join(_DTYPES)}, not {options.dtype!r}")
    kinds = [
        np.dtype(name) for name in ([options.dtype] if options.dtype else _RAW_TYPES[file.suffix])
    ]
    size = file.size(MAX_VERTICES * kinds[0].itemsize)
    kind, shape = _layout(size, kinds, options.shape)
    values = np.frombuffer(file.read(size), kind.newbyteorder("<")).reshape(shape)
    if kind.itemsize > 1:
        order = options.byte_order or _byte_order(file, values)
        values = values.view(kind.newbyteorder(order))  # type: ignore[arg-type]
    elif options.dtype is None and _roughness(values, 1) > 1.5 * _roughness(values, 4):
        raise ValueError(
            "this does not look like 8-bit heights; give dtype, and shape if not square"
        )
    if options.shape is None:
        _check_square(values)
    if options.dtype is None and kind.name == "uint16":
        _check_unsigned(values)
    return Raster(values, scale=1.0 if kind.kind == "f" else None)


def _layout(
    size: int, kinds: list[np.dtype[np.generic]], shape: tuple[int, int] | None
) -> tuple[np.dtype[np.generic], tuple[int, int]]:
    """The type and shape that account for every byte. With no shape, the map is square."""
    if shape is not None and (np.shape(shape) != (2,) or np.asarray(shape).dtype.kind not in "iu"):
        raise ValueError(f"shape must be (rows, columns), not {shape!r}")
    for kind in kinds:
        side = math.isqrt(size // kind.itemsize)
        rows, cols = (side, side) if shape is None else map(int, shape)
        if rows * cols * kind.itemsize == size:
            check_shape(rows, cols)
            return kind, (rows, cols)
    wanted = "a square" if shape is None else f"{shape[0]} × {shape[1]}"
    raise ValueError(
        f"{size:,} bytes do not make {wanted} of {' or '.join(kind.name for kind in kinds)} "
        "values; unless the file is truncated, give shape (rows, columns) or dtype"
    )


def _byte_order(file: MapFile, little: Array) -> str:
    """The order in which the ground is clearly smoother: the other turns detail into noise."""
    big = little.view(little.dtype.newbyteorder(">"))
    as_little, as_big = _roughness(little, 1), _roughness(big, 1)
    if 2 * as_big < as_little:
        return "big"
    if 2 * as_little < as_big or file.suffix != ".raw" or np.array_equal(little, big):
        return "little"
    if little.itemsize == 2:
        sample = _sample_rows(little).view("<u2")
        low, high = (sample & 255).astype(np.float64), (sample >> 8).astype(np.float64)
        if _is_from_8_bits(low, high):
            bends = [np.abs(np.diff(byte, 2)).sum() for byte in (low, high)]
            return "big" if bends[0] < 0.9 * bends[1] else "little"
    raise ValueError(
        "the byte order cannot be inferred; give byte_order ('little' or 'big'), or dtype and shape"
    )


def _is_from_8_bits(low: Array, high: Array) -> bool:
    """Unity writes an imported 8-bit level as about 257 times itself: two nearly equal bytes.

    So are two neighbours in an 8-bit file, but then their difference follows the slope.
    """
    gap, total = (high - low)[:, 1:-1], high + low
    if not gap.size or np.abs(gap).max() > 8:
        return False
    slope = total[:, 2:] - total[:, :-2]
    return bool(((gap - gap.mean()) * slope).mean() <= 0.25 * gap.std() * slope.std() + 1e-9)


def _check_square(values: Array) -> None:
    """Refuse a map unless its values bear out that it is square.

    Values that are one row apart are neighbours on the ground, so at the true row length they
    differ much less than at half of it.
    """
    side, flat = len(values), values.ravel()
    lengths = range(max(side // 8, 8), min(8 * side, flat.size // 8) + 1)
    others = [length for length in lengths if flat.size % length == 0 and length != side]
    if not others:
        return
    starts = np.random.default_rng(0).integers(0, flat.size - max(*others, side), _SAMPLE // 16)

    def change(lag: int) -> float:
        with np.errstate(all="ignore"):
            steps = np.abs(flat[starts + lag].astype(np.float64) - flat[starts])
        return float(np.minimum(np.nan_to_num(steps), 1e5).mean())

    best = min(
        others, key=lambda length: (change(length) >= 0.7 * change(length // 2), change(length))
    )
    guess = f"it has as many heights as {side} × {side}"
    if change(best) < min(0.7 * change(best // 2), 0.85 * change(side)):
        raise ValueError(f"{guess}, but looks like {flat.size // best} × {best}; give shape")
    if change(side) >= 0.7 * change(side // 2) and (side - 1).bit_count() != 1:  # as engines have
        raise ValueError(f"{guess}, but nothing shows that it is square; give shape")


def _check_unsigned(values: Array) -> None:
    """Refuse ground that leaps between the ends of the range, as negative values do."""
    rows = _sample_rows(values)
    unsigned, signed = rows.astype(np.int32), rows.astype(np.int16).astype(np.int32)
    is_smoother = 2 * np.abs(np.diff(signed)).sum() < np.abs(np.diff(unsigned)).sum()
    if is_smoother and signed.min() < -1:  # a map of only 0 and 65,535 has true cliffs
        raise ValueError("its values look signed; give dtype: 'int16' if so, or else 'uint16'")


def _sample_rows(values: Array) -> Array:
    return values[:: max(1, values.size // _SAMPLE)]


def _roughness(values: Array, lag: int) -> float:
    """The mean change over `lag` columns, as a share of the spread, in rows from all over."""
    with np.errstate(all="ignore"):
        rows = _sample_rows(values).astype(np.float64)
        if values.dtype.kind == "f":  # swapped bytes give wild exponents, which would swamp a mean
            rows = np.log1p(np.abs(np.nan_to_num(rows)))
    if rows.shape[1] <= lag or not rows.std():
        return math.nan
    return float(np.abs(rows[:, lag:] - rows[:, :-lag]).mean() / rows.std())


def read_hgt(file: MapFile, options: Options) -> Raster:
    size = file.size(2 * _MAX_TILE**2)
    shape = _HALVED_TILE if size == 2 * math.prod(_HALVED_TILE) else options.shape
    kind, (rows, cols) = _layout(size, [np.dtype(">i2")], shape)
    values = np.frombuffer(file.read(size), kind).reshape(rows, cols)
    if options.cell_size is not None:
        return Raster(values, nodata=_VOID)
    names = f"{Path(file.inner_path).name} {Path(file.path).name}"
    corner = re.search(r"([NS])(\d\d)_?[EW]\d{3}", names, re.IGNORECASE)
    if not corner:
        raise ValueError("the name does not give the latitude, as N44W072.hgt does; give cell_size")
    latitude = int(corner[2]) * (1 if corner[1] in "Nn" else -1) + 0.5
    return Raster(values, degrees_to_metres(1 / (cols - 1), 1 / (rows - 1), latitude), nodata=_VOID)


def read_npy(file: MapFile, options: Options) -> Raster:
    with decoding(".npy file"):
        if npy.read_magic(file.stream) != (1, 0):  # later versions are for records' long headers
            file.stream.seek(8)
            if int.from_bytes(file.stream.read(4), "little") > 1 << 16:
                raise ValueError("its header is too long")
            file.stream.seek(8)
            shape, by_column, kind = npy.read_array_header_2_0(file.stream)
        else:
            shape, by_column, kind = npy.read_array_header_1_0(file.stream)
    if kind.kind not in "biuf" or len(shape) != 2:
        raise ValueError(f"a map is a 2-D array of numbers, not {kind.name} of shape {shape}")
    check_shape(*shape)
    values = np.frombuffer(file.read(math.prod(shape) * kind.itemsize), kind)
    return Raster(values.reshape(shape, order="F" if by_column else "C"))
