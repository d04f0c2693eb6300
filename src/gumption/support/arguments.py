"""Checking what users pass, and putting it in the one form that kernels are compiled for."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gumption.support.arrays import Array, masked_as_nan

#: The largest coordinate. A product of three must fit in a float, with room for scaling.
MAX_COORDINATE = 1e50


def numbers(name: str, values: ArrayLike) -> Array:
    """An array of real numbers, in whatever type they came. Masked ones are NaN."""
    try:
        array = masked_as_nan(values)
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must be numbers, in rows of equal length") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be real numbers, not {array.dtype.name}")
    return array


def read_only(array: Array) -> Array:
    """A contiguous, read-only float64 view or copy. Numba would recompile for any other."""
    array = np.ascontiguousarray(array, np.float64)
    view = array.view() if array.flags.aligned else array.copy()
    view.setflags(write=False)
    return view


def points(name: str, values: ArrayLike, size: int = 3) -> Array:
    """One point of shape (size,), or many of shape (n, size)."""
    array = numbers(name, values)
    if array.shape == (0,):
        array = array.reshape(0, size)
    if array.ndim not in (1, 2) or array.shape[-1] != size:
        raise ValueError(f"{name} must have shape ({size},) or (n, {size}), not {array.shape}")
    return read_only(array)


def segments(a: ArrayLike, b: ArrayLike) -> tuple[Array, Array, int]:
    """Starts and ends as rows, and the number of rays. A lone row serves every ray."""
    starts, ends = points("a", a).reshape(-1, 3), points("b", b).reshape(-1, 3)
    if len(starts) != len(ends) and 1 not in (len(starts), len(ends)):
        raise ValueError(f"a has {len(starts)} points but b has {len(ends)}")
    return starts, ends, len(ends) if len(starts) == 1 else len(starts)


def slice_rows(rows: Array, start: int, stop: int) -> Array:
    """The rows of `segments` that a slice of the rays needs."""
    return rows if len(rows) == 1 else rows[start:stop]


def check_coordinates(**named: Array) -> None:
    """Refuse coordinates that are NaN, infinite or too large, naming the first."""
    for name, array in named.items():
        if array.size and not (array.min() >= -MAX_COORDINATE and array.max() <= MAX_COORDINATE):
            rows = np.atleast_1d(array)
            index = int(np.argwhere(~(np.abs(rows) <= MAX_COORDINATE))[0, 0])
            place = f"{name}[{index}]" if len(rows) > 1 else name
            value = str(rows[index].tolist()).replace("nan", "NaN")
            raise ValueError(
                f"{place} is {value}, but coordinates must be finite, within ±{MAX_COORDINATE}"
            )


def number(name: str, value: Any, low: float, high: float) -> float:
    """One number from `low` to `high`."""
    array = numbers(name, value)
    if array.ndim:
        raise ValueError(f"{name} must be one number, not an array of shape {array.shape}")
    return float(between(name, array, low, high))


def broadcast(name: str, values: ArrayLike, count: int, low: float, high: float) -> Array:
    """`count` numbers from `low` to `high`, given one by one or as one for all."""
    array = numbers(name, values)
    if array.shape not in ((), (count,)):
        raise ValueError(f"{name} must be one number or {count}, not of shape {array.shape}")
    return read_only(np.broadcast_to(between(name, array, low, high), count))


def between(name: str, array: Array, low: float, high: float) -> Array:
    if array.size:
        for extreme in (float(array.min()), float(array.max())):
            if not low <= extreme <= high:
                raise ValueError(f"{name} must be from {low:g} to {high:g}, not {extreme:g}")
    return array
