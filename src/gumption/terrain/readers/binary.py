"""Maps that are plain arrays of numbers: headerless files, SRTM tiles and NumPy's own."""

from __future__ import annotations

import math
import re

import numpy as np
from numpy.lib import format as npy

from gumption.terrain.kernels.grid import Array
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
        order = options.byte_order or _byte_order(values, conventional=file.suffix != ".raw")
        values = values.view(kind.newbyteorder(order))  # type: ignore[arg-type]
    elif options.dtype is None and _roughness(values, 1) > 1.5 * _roughness(values, 4):
        raise ValueError(
            "this does not look like 8-bit heights; give dtype, and shape if not square"
        )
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


def _byte_order(little: Array, *, conventional: bool) -> str:
    """The order in which the ground is clearly smoother: the other turns detail into noise."""
    big = little.view(little.dtype.newbyteorder(">"))
    as_little, as_big = _roughness(little, 1), _roughness(big, 1)
    if 2 * as_big < as_little:
        return "big"
    if 2 * as_little < as_big or conventional or np.array_equal(little, big):
        return "little"
    raise ValueError("the byte order cannot be inferred; give byte_order, 'little' or 'big'")


def _roughness(values: Array, lag: int) -> float:
    """The mean change over `lag` columns, as a share of the spread, in rows from all over."""
    with np.errstate(all="ignore"):
        rows = values[:: max(1, values.size // _SAMPLE)].astype(np.float64)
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
    corner = re.search(r"([NS])(\d\d)_?[EW]\d{3}", file.names, re.IGNORECASE)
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
