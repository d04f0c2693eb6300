"""Seeded hills, for demos and tests."""

from __future__ import annotations

import numpy as np

from gumption.kernels import arguments
from gumption.support.arrays import Array
from gumption.terrain.limits import MAX_HEIGHT, check_shape


def fractal(size: int | tuple[int, int], relief: float, roughness: float, seed: int) -> Array:
    """Heights from 0 to `relief`: waves of random phase and amplitude frequency^(roughness − 3)."""
    shape = np.asarray(size)
    if shape.dtype.kind not in "iu" or shape.shape not in ((), (2,)):
        raise ValueError(f"size must be a whole number or (rows, columns), not {size!r}")
    rows, cols = np.broadcast_to(shape, 2).tolist()
    check_shape(rows, cols)
    relief = arguments.number("relief", relief, 0, MAX_HEIGHT)
    exponent = arguments.number("roughness", roughness, 0, 2) - 3

    frequency = np.hypot(np.fft.fftfreq(rows)[:, None], np.fft.rfftfreq(cols))
    frequency[0, 0] = np.inf  # no constant term
    phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, frequency.shape)
    heights = np.fft.irfft2(frequency**exponent * np.exp(1j * phases), (rows, cols))
    heights -= heights.min()
    heights /= heights.max()
    heights *= relief
    return heights
