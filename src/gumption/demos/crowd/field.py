"""The ground that the guards hold: generated hills, or a heightmap scaled to the same size."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gumption.terrain import Terrain

WIDTH, DEPTH, RELIEF = 300.0, 216.0, 20.0  # metres

_LONGEST_HILL = 85.0  # metres
_MAX_VERTICES = 400  # along a side


def generated(seed: int) -> Terrain:
    """Hills with their longest waves taken out, so that there are many to hide behind."""
    heights = Terrain.generate((217, 301), roughness=0.25, seed=seed).heights
    frequency = np.hypot(np.fft.fftfreq(217)[:, None], np.fft.rfftfreq(301))
    kept = 1 - np.exp(-((frequency * _LONGEST_HILL) ** 4))
    return Terrain(_rescaled(np.fft.irfft2(np.fft.rfft2(heights) * kept, heights.shape)))


def loaded(path: Path) -> Terrain:
    """Any map, whatever its units, with its outline kept and its heights set to `RELIEF`."""
    try:
        land = Terrain.load(path)
    except ValueError:  # it may only lack units, which do not matter here
        land = Terrain.load(path, cell_size=1, scale=1)
    step = min(-(-max(land.heights.shape) // _MAX_VERTICES), min(land.heights.shape) - 1)
    heights = land.heights[::step, ::step].astype(float)
    if np.isnan(heights).all():
        raise ValueError(f"{path}: the map is all holes")
    extent = (np.array(heights.shape[::-1]) - 1) * land.cell_size
    return Terrain(_rescaled(heights), np.multiply(land.cell_size, np.min([WIDTH, DEPTH] / extent)))


def _rescaled(heights: NDArray[np.float64]) -> NDArray[np.float64]:
    above = heights - float(np.nanmin(heights))
    return above * (RELIEF / float(np.nanmax(above) or 1))


def extent_of(land: Terrain) -> complex:
    """The far corner. Places in plan are complex numbers, x + iy."""
    (rows, cols), (dx, dy) = land.heights.shape, land.cell_size
    return complex((cols - 1) * dx, (rows - 1) * dy)
