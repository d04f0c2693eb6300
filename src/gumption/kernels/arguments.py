"""Checking what users pass, and putting it in the one form that kernels are compiled for."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gumption.kernels.jit import direct_kernel
from gumption.support.arrays import Array, masked_as_nan

#: The largest coordinate. A product of three must fit in a float, with room for scaling.
MAX_COORDINATE = 1e50


def numbers(name: str, values: ArrayLike) -> Array:
    """An array of real numbers, in whatever type they came. Masked ones are NaN."""
    if type(values) is np.ndarray and values.dtype.kind in "fiub":
        return values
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
    return frozen(array.view() if array.flags.aligned else array.copy())


def frozen(array: Array) -> Array:
    """The same array, made read-only."""
    array.setflags(False)  # type: ignore[call-arg, unused-ignore]  # to name `write` takes longer
    return array


def points(name: str, values: ArrayLike, size: int = 3) -> Array:
    """One point of shape (size,), or many of shape (n, size), as `read_only` gives them."""
    return read_only(_shaped(name, values, size))


def point_rows(name: str, values: ArrayLike, size: int) -> Array:
    """One point or many, as the rows of `coordinates`."""
    array = _shaped(name, values, size)
    return coordinates(name, array if array.ndim == 2 else array[None])


def _shaped(name: str, values: ArrayLike, size: int) -> Array:
    array = numbers(name, values)
    if array.shape == (0,):
        array = array.reshape(0, size)
    if array.ndim not in (1, 2) or array.shape[-1] != size:
        raise ValueError(f"{name} must have shape ({size},) or (n, {size}), not {array.shape}")
    return array


def segments(a: ArrayLike, b: ArrayLike) -> tuple[Array, Array, int]:
    """Starts and ends as rows, and the number of rays. A lone row serves every ray."""
    starts, ends = points("a", a).reshape(-1, 3), points("b", b).reshape(-1, 3)
    if len(starts) != len(ends) and 1 not in (len(starts), len(ends)):
        raise ValueError(f"a has {len(starts)} points but b has {len(ends)}")
    return starts, ends, len(ends) if len(starts) == 1 else len(starts)


def slice_rows(rows: Array, start: int, stop: int) -> Array:
    """The rows of `segments` that a slice of the rays needs."""
    return rows if len(rows) == 1 else rows[start:stop]


def coordinates(name: str, points: Array) -> Array:
    """A checked float64 copy of a point, or of rows of them."""
    copy = points.astype(np.float64, "C")
    if not _are_between(copy.ravel(), -MAX_COORDINATE, MAX_COORDINATE):
        check_coordinates(**{name: np.atleast_2d(copy)})
    return copy


def check_coordinates(**named: Array) -> None:
    """Refuse coordinates that are NaN, infinite or too large, naming the first."""
    for name, array in named.items():
        rows = np.atleast_1d(array)
        for index in np.nonzero(~(np.abs(rows) <= MAX_COORDINATE))[0][:1]:
            place = f"{name}[{index}]" if len(rows) > 1 else name
            value = str(rows[index].tolist()).replace("nan", "NaN")
            raise ValueError(
                f"{place} is {value}, but coordinates must be finite, within ±{MAX_COORDINATE}"
            )


def number(name: str, value: Any, low: float, high: float) -> float:
    """One number from `low` to `high`."""
    is_plain = type(value) is float or (type(value) is int and abs(value) < 2**53)
    if is_plain and low <= value <= high:
        return float(value)
    array = numbers(name, value)
    if array.ndim:
        raise ValueError(f"{name} must be one number, not an array of shape {array.shape}")
    return float(between(name, array, low, high))


def one_or_each(name: str, values: Any, count: int, low: float, high: float) -> Array:
    """A new array of `count` numbers from `low` to `high`, or of one that stands for all."""
    if type(values) is float or type(values) is int:
        array = np.empty(1)
        array[0] = number(name, values, low, high)
        return array
    array = numbers(name, values)
    if array.shape not in ((count,), ()):
        raise ValueError(f"{name} must be one number or {count}, not of shape {array.shape}")
    return between(name, array.astype(np.float64).ravel(), low, high)


def broadcast(name: str, values: ArrayLike, count: int, low: float, high: float) -> Array:
    """`count` numbers from `low` to `high`, given one by one or as one for all."""
    array = one_or_each(name, values, count, low, high)
    return array if len(array) == count else array.repeat(count)


def between(name: str, array: Array, low: float, high: float) -> Array:
    """The same array, once it is known to hold only numbers from `low` to `high`."""
    if not _are_between(np.asarray(array, np.float64).ravel(), float(low), float(high)):
        worst = array.min() if array.min() < low else array.max()
        raise ValueError(f"{name} must be from {low:g} to {high:g}, not {worst:g}")
    return array


@direct_kernel
def _are_between(values: Array, low: float, high: float) -> bool:
    """For a dozen numbers, NumPy's least and greatest take five times as long."""
    are_between = True
    for i in range(len(values)):
        are_between &= (values[i] >= low) & (values[i] <= high)
    return are_between
