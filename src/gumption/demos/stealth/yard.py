"""The level, in metres: its walls, lamps, rounds and hiding places, and how noise carries."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.navigation import FlowField, NavGrid
from gumption.terrain import Terrain

Array = NDArray[Any]

WIDTH, DEPTH, CELL = 42, 30, 0.5
BODY, EYES = 0.4, 1.7  # a body's radius, and the height of its eyes
START, GOLD, GATE = (2.5, 27.5), (38.0, 3.5), (39.5, 27.5)

# Each is (x, y, width, depth).
WALLS = (
    *((0, 0, WIDTH, 1), (0, DEPTH - 1, WIDTH, 1), (0, 0, 1, DEPTH), (WIDTH - 1, 0, 1, DEPTH)),
    *((5, 4, 12, 1), (5, 4, 1, 9), (16, 4, 1, 3), (16, 10, 1, 3), (5, 12, 4, 1), (12, 12, 5, 1)),
    *((29, 0, 1, 5), (29, 8, 1, 3), (29, 10, 6, 1), (38, 10, 4, 1)),
    *((28, 16, 8, 1), (28, 16, 1, 7), (28, 22, 3, 1), (34, 22, 2, 1), (35, 16, 1, 7)),
    *((10, 18, 1, 8), (10, 18, 6, 1), (22, 23, 1, 7)),
)
CRATES = (
    *((4, 20, 2, 2), (14, 23, 2, 2), (21, 13, 2, 2), (21, 6, 2, 2), (24, 18, 1, 2)),
    *((9, 7, 2, 1), (33, 4, 1, 2), (26, 26, 2, 1), (38, 18, 1, 1)),
)
LAMPS = ((7.5, 16), (13, 8.5), (19.5, 19.5), (26, 6.5), (36.5, 5.5), (32, 13.5), (32.5, 25.5))
ROUNDS = np.array(
    [
        [(8, 16), (8, 24), (2.5, 17), (14, 15.5)],
        [(26, 14), (19, 16), (19, 27), (19, 16)],
        [(13, 9), (19, 9), (26, 3), (26, 12)],
        [(32, 8), (39, 7), (39, 13), (31, 13)],
        [(38, 25), (25, 24), (32, 19), (38, 22)],
    ]
)
HIDEOUTS = np.array(
    [
        *((3, 3), (7.5, 6.5), (14.5, 6), (3, 21), (7, 21), (11.8, 20), (15, 26), (20.5, 27.5)),
        *((22, 5), (22, 9), (22, 12), (22, 16), (26, 19), (24, 27.5), (31, 2), (35, 4.5)),
        *((31, 12), (30, 18), (34, 18), (37, 21), (40, 12)),
    ]
)

_WALL_HEIGHT = 8.0  # so high that a wall's sloping side is all but upright
_LAMP_REACH = 6.5
_STEPS = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])


@dataclass(eq=False)
class Noise:
    place: Array
    reach: float
    field: FlowField  # the length of the way to `place`, which is infinite beyond `reach`
    age: float = 0.0


class Yard:
    def __init__(self) -> None:
        heights = np.zeros((round(DEPTH / CELL) + 1, round(WIDTH / CELL) + 1))
        for x, y, width, depth in (np.array([*WALLS, *CRATES]) / CELL).astype(int):
            heights[y + 1 : y + depth, x + 1 : x + width] = _WALL_HEIGHT
        self.land = Terrain(heights, cell_size=CELL)
        self.grid = NavGrid.from_terrain(self.land, radius=BODY)
        self._air = NavGrid.from_terrain(self.land)  # noise has no radius

    def light(self, places: ArrayLike) -> Array:
        """From 0 to 1 at each place. Walls cast shadows."""
        points = np.reshape(places, (-1, 2))
        gaps = np.linalg.norm(points[:, None] - LAMPS, axis=2) / _LAMP_REACH
        near, lamps = np.nonzero(gaps < 1)
        lamp_points, near_points = np.array(LAMPS)[lamps], points[near]
        is_lit = self.land.visible(self.grid.above(lamp_points, 2), self.grid.above(near_points, 1))
        glow = is_lit * (1 - gaps[near, lamps] ** 2) ** 2
        return np.bincount(near, glow, len(points)).clip(0.0, 1.0)

    def exposed(self, threat: Array) -> Array:
        """For each hiding place, whether the threat sees it, or would after a step to any side."""
        hideouts = self.grid.above(HIDEOUTS, EYES)
        eyes = self.grid.above(threat + _STEPS, EYES)
        return np.asarray(np.any([self.land.visible(eye, hideouts) for eye in eyes], axis=0))

    def noise(self, place: Array, reach: float) -> Noise:
        return Noise(place, reach, self._air.flow_field(place, limit=reach))
