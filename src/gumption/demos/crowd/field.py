"""The ground that the guards hold: generated hills, or a heightmap scaled to the same size."""

from __future__ import annotations

import numpy as np

from gumption.support.files import StrPath
from gumption.terrain import Terrain

WIDTH, DEPTH, RELIEF = 300.0, 216.0, 24.0  # metres

_MOST_VERTICES = 400  # along a side


def generated(seed: int) -> Terrain:
    return Terrain.generate((217, 301), relief=RELIEF, roughness=0.55, seed=seed)


def loaded(path: StrPath) -> Terrain:
    """Any map, whatever its units, with its outline kept and its heights set to `RELIEF`."""
    land = Terrain.load(path)
    step = min(-(-max(land.heights.shape) // _MOST_VERTICES), min(land.heights.shape) - 1)
    heights = land.heights[::step, ::step].astype(float)
    if np.isnan(heights).all():
        raise ValueError(f"{path}: the map is all holes")
    heights -= np.nanmin(heights)
    heights *= RELIEF / (np.nanmax(heights) or 1)
    extent = (np.array(heights.shape[::-1]) - 1) * land.cell_size
    return Terrain(heights, np.multiply(land.cell_size, np.min([WIDTH, DEPTH] / extent)))


def extent_of(land: Terrain) -> complex:
    """The far corner. Places in plan are complex numbers, x + iy."""
    (rows, cols), (dx, dy) = land.heights.shape, land.cell_size
    return complex((cols - 1) * dx, (rows - 1) * dy)
