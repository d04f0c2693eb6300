"""How far a body could walk before it met a wall, a steep ridge or a ledge."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from gumption.demos.deathmatch.body import STEP_HEIGHT, direction, vector
from gumption.terrain import Terrain

_SURVEY_REACH = 5.0
_SURVEY_ANGLES = range(0, 360, 15)


class Obstacle(NamedTuple):
    distance: float
    direction: float
    is_ledge: bool


_NOTHING = Obstacle(math.inf, 0.0, False)


class Feelers:
    """For terrain with square cells, walled all round, that is not edited."""

    def __init__(self, land: Terrain) -> None:
        self.land = land
        self._cell = land.cell_size[0]
        self._x0, self._y0 = land.origin
        corners = np.lib.stride_tricks.sliding_window_view(land.heights, (2, 2))
        # Each cell's lowest and highest corner, in lists because they are read one at a time.
        self._spans = np.stack([corners.min((2, 3)), corners.max((2, 3))], -1).tolist()
        self._surveys: dict[tuple[float, float], tuple[Obstacle, Obstacle]] = {}

    def feel(self, x: float, y: float, z: float, angle: float, reach: float) -> Obstacle:
        """The first obstacle within `reach` of feet at (x, y, z), or one infinitely far."""
        col, row = (x - self._x0) / self._cell, (y - self._y0) / self._cell
        across, along = vector(angle)
        spans = self._spans
        rows, cols = len(spans), len(spans[0])
        for count in range(1, int(reach / self._cell) + 1):
            col, row = col + across, row + along
            inside = 0 <= row < rows and 0 <= col < cols
            low, high = spans[int(row)][int(col)] if inside else (math.inf, math.inf)
            if high > z + STEP_HEIGHT or low < z - STEP_HEIGHT:
                return Obstacle(count * self._cell, angle, high <= z + STEP_HEIGHT)
            z = (low + high) / 2
        return _NOTHING

    def survey(self, x: float, y: float) -> tuple[Obstacle, Obstacle]:
        """The nearest wall and the nearest ledge, in any direction."""
        cell = self._cell
        vertex = (
            self._x0 + round((x - self._x0) / cell) * cell,
            self._y0 + round((y - self._y0) / cell) * cell,
        )
        if vertex not in self._surveys:
            z = self.land.height(*vertex)
            found = [self.feel(*vertex, z, angle, _SURVEY_REACH) for angle in _SURVEY_ANGLES]
            walls = [each for each in found if not each.is_ledge]
            self._surveys[vertex] = _nearest(walls), _nearest([o for o in found if o.is_ledge])
        return self._surveys[vertex]


def _nearest(obstacles: list[Obstacle]) -> Obstacle:
    """Neighbouring feelers tie, so the direction is a mean in which the shortest count most."""
    closest = min(obstacles, default=_NOTHING)
    if closest.distance == math.inf:
        return _NOTHING
    pulls = [vector(each.direction, each.distance**-3) for each in obstacles]
    x, y = map(sum, zip(*pulls, strict=True))
    return closest._replace(direction=direction(x, y))
