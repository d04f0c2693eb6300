"""A picture of a grid, for checking that a level was read as it was meant."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from gumption.navigation.grid import NavGrid
from gumption.support.arrays import Array

# Floor, floor in view, see-through, see-through in view, and wall.
_COLOURS = np.array(
    [(236, 236, 230), (250, 214, 110), (130, 180, 225), (160, 200, 180), (52, 56, 68)], np.uint8
)
_PATH, _EYE = (205, 45, 55), (150, 95, 0)
_SIDE, _WIDEST_CELL = 1024, 48  # pixels


def draw_grid(
    grid: NavGrid, seen: Array | None, eye: Sequence[float] | None, path: Array | None
) -> Image.Image:
    (rows, cols), (dx, dy) = grid.costs.shape, grid.cell_size
    kinds = 2 * np.isinf(grid.costs).astype(np.uint8) + (False if seen is None else seen)
    kinds[grid.opaque] = 4
    widest = min(max(_SIDE * max(dx, dy) // max(cols * dx, rows * dy), 1), _WIDEST_CELL)
    across, down = (max(round(widest * size / max(dx, dy)), 1) for size in (dx, dy))
    pixels = _COLOURS[kinds].repeat(down, 0).repeat(across, 1)
    if min(across, down) >= 6:  # lines between the cells
        pixels[::down] -= pixels[::down] // 12
        pixels[:, ::across] -= pixels[:, ::across] // 12
    image = Image.fromarray(pixels)
    pen, scale = ImageDraw.Draw(image), np.array([across / dx, down / dy])

    def dot(point: Sequence[float] | Array, colour: tuple[int, int, int]) -> None:
        x, y = (np.subtract(point, grid.origin) * scale).tolist()
        pen.ellipse((x - 6, y - 6, x + 6, y + 6), colour, "white", 2)

    if path is not None:
        pen.line(((path - grid.origin) * scale).ravel().tolist(), _PATH, 3, "curve")
        dot(path[0], _PATH)
        dot(path[-1], _PATH)
    if eye is not None:
        dot(eye, _EYE)
    return image
