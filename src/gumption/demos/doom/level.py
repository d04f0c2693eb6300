"""A Doom map's floors and walls as a `Terrain`, so that the arena's feelers work there too."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from gumption.demos.deathmatch.body import HEIGHT
from gumption.demos.deathmatch.feelers import Feelers
from gumption.demos.doom.engine import UNITS_A_STEP, running
from gumption.terrain import Terrain

_CELL = 0.5
_FRICTION = 0.35  # Doom's floors take 0.29 s to slow a body by 1/e, and the arena's 0.1 s


@cache
def feelers_of(level: int) -> Feelers:
    # A run of its own, because the engine would otherwise copy out the map in every tic.
    with running(level, geometry=True) as game:
        return Feelers(terrain_of(game.get_state().sectors))


def terrain_of(sectors: Sequence[Any]) -> Terrain:
    """Each sector is a floor inside some lines. All else is wall, as is any gap too low to pass."""
    outlines = [
        np.array([(line.x1, line.y1, line.x2, line.y2) for line in sector.lines]) / UNITS_A_STEP
        for sector in sectors
    ]
    corners = np.concatenate(outlines).reshape(-1, 2)
    origin = np.floor(corners.min(0)) - 1.5 * _CELL  # so that few vertices lie on a line
    xs, ys = (np.arange(origin[k], corners[:, k].max() + 2 * _CELL, _CELL) for k in (0, 1))
    top = max(sector.ceiling_height for sector in sectors) / UNITS_A_STEP
    heights = np.full((len(ys), len(xs)), top)
    for sector, outline in zip(sectors, outlines, strict=True):
        if sector.ceiling_height - sector.floor_height < HEIGHT * UNITS_A_STEP:
            continue
        inside = np.zeros(heights.shape, bool)
        for x1, y1, x2, y2 in outline[outline[:, 1] != outline[:, 3]]:  # the even-odd rule
            crossings = x1 + (ys - y1) * (x2 - x1) / (y2 - y1)
            inside ^= ((y1 > ys) != (y2 > ys))[:, None] & (xs < crossings[:, None])
        heights[inside] = sector.floor_height / UNITS_A_STEP
    land = Terrain(heights, _CELL, origin=origin)
    land.set_layer("friction", _FRICTION)
    return land
