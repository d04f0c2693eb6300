"""A picture of the ground from above."""

from __future__ import annotations

import numpy as np

from gumption.demos.arena.layout import ICE, MUD, PIT, RIDGE, WALL
from gumption.demos.screen import pygame
from gumption.terrain import Terrain

_SUN = np.array([-0.35, 0.45, 1.0])
_TINTS = {  # by height
    PIT: (6, 6, 10),
    -2.0: (30, 20, 24),
    -0.01: (120, 58, 40),
    0.0: (46, 53, 65),
    2.4: (84, 95, 112),
    RIDGE: (110, 112, 116),
    WALL - 0.01: (70, 78, 92),
    WALL: (122, 132, 150),
}
_SURFACES = {ICE: (72, 112, 138), MUD: (74, 62, 46)}


def scenery(land: Terrain, size: tuple[int, int], scale: float) -> pygame.Surface:
    """With `scale` pixels to a step and north at the top. Shadows are real lines of sight."""
    across, down = ((np.arange(count) + 0.5) / scale for count in size)
    x, y = np.meshgrid(across, down[::-1], indexing="ij")
    z = np.nan_to_num(land.height(x, y), nan=WALL)
    colours = np.stack([np.interp(z, list(_TINTS), c) for c in np.array([*_TINTS.values()]).T], -1)
    friction = land.layer("friction", x, y)
    for value, tint in _SURFACES.items():
        colours[(friction == value) & (z == 0)] = tint
    colours[((x % 2 < 1 / scale) | (y % 2 < 1 / scale)) & (z < WALL) & (z >= 0)] *= 0.92

    points = np.stack([x, y, z + 0.02], -1).reshape(-1, 3)
    sunlit = land.visible(points, points + _SUN * (WALL - PIT) * (0.6, 0.6, 1)).reshape(size)
    facing_sun = np.nan_to_num(land.normal(x, y) @ _SUN, nan=1.0)
    light = np.where(sunlit, 1.0, 0.74) * (0.75 + 0.25 * facing_sun.clip(-1, 1) + 0.1 * (z < WALL))
    return pygame.surfarray.make_surface((colours * light[..., None]).clip(0, 255).astype(np.uint8))
