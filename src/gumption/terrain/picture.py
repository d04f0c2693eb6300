"""A shaded-relief picture of a viewshed."""

from __future__ import annotations

import numpy as np
from PIL import Image, ImageDraw

from gumption.support.arrays import Array
from gumption.terrain.terrain import Terrain

_LOW, _HIGH = (96, 116, 140), (188, 198, 212)  # hidden ground is cool, and seen ground warm
_SEEN, _HOLE, _EYE = (255, 196, 48), (20, 20, 26), (214, 32, 48)
_LIGHT = (-0.5, -0.5, 0.5**0.5)  # from the top left, 45° up
_SMALLEST, _LARGEST = 640, 4097  # pixels on the longer side


def draw_viewshed(terrain: Terrain, seen: Array, x: float, y: float) -> Image.Image:
    """The map with row 0 at the top and true proportions, and a dot for the eye at (x, y)."""
    (rows, cols), (dx, dy) = terrain.heights.shape, terrain.cell_size
    step = min(-(-max(rows, cols) // _LARGEST), min(rows, cols) - 1)
    heights, seen = terrain.heights[::step, ::step].astype(np.float32), seen[::step, ::step]
    low, high = np.fmin.reduce(heights, None), np.fmax.reduce(heights, None)
    level = np.nan_to_num((heights - low) / ((high - low) or 1))[..., None]
    colours = np.array(_LOW, np.float32) + level * np.subtract(_HIGH, _LOW, dtype=np.float32)
    colours[seen] = _SEEN
    colours *= 0.4 + 0.7 * _shade(heights, dx * step, dy * step)[..., None]
    colours[np.isnan(heights)] = _HOLE

    longer = max(cols * dx, rows * dy)
    pixels = min(max(rows, cols, _SMALLEST), _LARGEST)
    width, height = (max(round(pixels * side / longer), 1) for side in (cols * dx, rows * dy))
    image = Image.fromarray(colours.clip(0, 255).astype(np.uint8))
    image = image.resize((width, height), Image.Resampling.NEAREST)
    left = ((x - terrain.origin[0]) / dx + 0.5) * width / cols
    top = ((y - terrain.origin[1]) / dy + 0.5) * height / rows
    radius = pixels / 110
    box = (left - radius, top - radius, left + radius, top + radius)
    ImageDraw.Draw(image).ellipse(box, _EYE, "white", round(radius / 3))
    return image


def _shade(heights: Array, dx: float, dy: float) -> Array:
    """Lambert's law, with slopes scaled to a typical 0.4 so that plains and peaks both read."""
    along, across = (np.nan_to_num(slope) for slope in np.gradient(heights, dy, dx))
    gain = 0.4 / (float(np.hypot(across, along).mean()) or 1)
    across, along = across * gain, along * gain
    lit = (_LIGHT[2] - across * _LIGHT[0] - along * _LIGHT[1]) / np.sqrt(across**2 + along**2 + 1)
    return np.asarray(lit.clip(0, 1))
