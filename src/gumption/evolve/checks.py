"""How large a run may be, and checks on the numbers that users pass."""

from __future__ import annotations

import math
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray

from gumption.support.arrays import masked_as_nan

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

MAX_GENES = 1_000_000
MAX_POPULATION = 1_000_000
MAX_VALUES = 100_000_000  # population × genes: 800 MB


def whole(name: str, value: object, low: int, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        span = f"from {low} up" if high == math.inf else f"from {low} to {high:,}"
        raise ValueError(f"{name} must be a whole number {span}, not {value!r}")
    return int(value)


def real(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        span = f" from {low:g} to {high:g}" if high < math.inf else f" from {low:g} up"
        raise ValueError(f"{name} must be a number{span * (low > -math.inf)}, not {value!r}")
    return float(value)


def as_score(value: object) -> float:
    try:
        number = masked_as_nan(value)
        if number.size == 1 and not isinstance(value, str | bytes):
            return float(number.item())
    except (TypeError, ValueError):
        pass
    hint = " Does the fitness function end with `return`?" if value is None else ""
    raise ValueError(f"A fitness must be one number, not {value!r:.80}.{hint}")


def as_scores(values: object, count: int) -> Floats:
    """A fresh array of `count` scores, from any iterable of numbers."""
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "biuf":
        scores = masked_as_nan(values).astype(np.float64)
    else:
        try:
            items = list(values)  # type: ignore[call-overload]
        except TypeError:
            raise ValueError(
                f"Give {count} scores, one for each genome, not {values!r:.80}."
            ) from None
        scores = np.array([x if type(x) is float else as_score(x) for x in items])
    if len(scores) != count:
        raise ValueError(f"Give {count} scores, one for each genome, not {len(scores)}.")
    return scores


def frozen(array: Floats) -> Floats:
    array.flags.writeable = False
    return array
