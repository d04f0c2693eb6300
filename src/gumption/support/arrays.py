"""Turning what a program passes into an array, without losing a mask."""

from __future__ import annotations

import sys
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_DEEPEST = 8  # lists within lists


def masked_as_nan(values: Any) -> Array:
    """Like `np.asarray`, which drops masks, but whatever is masked is NaN, even in a list."""
    return np.asarray(_filled(values) if _has_masked_array(values) else values)


def _has_masked_array(values: Any) -> bool:
    if type(values) is np.ndarray or "numpy.ma" not in sys.modules:  # it is slow to import
        return False
    level = [values]
    for _ in range(_DEEPEST):
        kinds = set(map(type, level))
        if any(issubclass(kind, np.ma.MaskedArray) for kind in kinds):
            return True
        if not any(issubclass(kind, list | tuple) for kind in kinds):
            break
        level = list(chain.from_iterable(row for row in level if isinstance(row, (list, tuple))))
    return False


def _filled(values: Any) -> Any:
    if isinstance(values, list | tuple):
        return [_filled(item) for item in values]
    if not np.ma.is_masked(values):
        return values
    data = np.asarray(values)
    # The narrowest NaN widens the numbers no more than they need.
    nan = np.float32(np.nan)
    return np.where(values.mask, nan, data if data.dtype.kind in "biuf" else data.astype(object))
