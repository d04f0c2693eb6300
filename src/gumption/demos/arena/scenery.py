"""A picture of the ground from above."""

from __future__ import annotations

import numpy as np

from gumption.demos.arena.layout import ICE, MUD, PIT, RIDGE, WALL
from gumption.demos.screen import pygame
from gumption.terrain import Terrain

_SUN = np.array([-0.35, 0.45, 1.0])
_TINTS = {  # by height
    PIT: (190, 62, 22),
    -6.0: (70, 26, 20),
    -0.01: (24, 22, 28),
    0.0: (46, 53, 65),
    2.4: (84, 95, 112),
    RIDGE: (124, 122, 118),
    WALL - 0.01: (130, 142, 164),
    WALL: (24, 28, 36),
}
_SURFACES = {ICE: (66, 98, 122), MUD: (66, 58, 48)}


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
    light = np.where(sunlit, 1.0, 0.74) * (0.85 + 0.25 * facing_sun.clip(-1, 1))
    lava = 0.8 + 0.15 * np.sin(1.7 * x + 2 * np.sin(1.3 * y)) * np.cos(2.1 * y)
    light = np.where(z == PIT, lava, light)
    return pygame.surfarray.make_surface((colours * light[..., None]).clip(0, 255).astype(np.uint8))
