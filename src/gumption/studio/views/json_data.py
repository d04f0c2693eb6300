"""Numbers as JSON can hold them."""

from __future__ import annotations

from math import isfinite

import numpy as np
from numpy.typing import NDArray


def finite(number: float) -> float | None:
    return number if isfinite(number) else None


def finite_list(numbers: NDArray[np.float64]) -> list[float | None]:
    return list(map(finite, numbers.tolist()))


def path_of(xs: NDArray[np.float64], ys: NDArray[np.float64]) -> list[list[float]]:
    """A sampled curve as (fraction of the way across, degree), less the points on straight runs."""
    across, ys = (xs - xs[0]) / (xs[-1] - xs[0]), np.clip(np.nan_to_num(ys), 0, 1e6)
    slopes = np.diff(ys) / np.maximum(np.diff(across), 1e-12)
    bends = np.concatenate([[True], np.abs(np.diff(slopes)) > 1e-4, [True]])
    points: list[list[float]] = np.column_stack([across, ys])[bends].round(4).tolist()
    return points
