"""Levels that are pictures, with a pixel for each cell."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

from gumption.navigation.costs import check_shape
from gumption.navigation.levels.cells import combined, counted, number_test
from gumption.navigation.levels.level import Layout, Marker, asking_for_walls
from gumption.support.arrays import Array

_FORMATS = ("PNG", "BMP", "GIF", "JPEG", "PPM", "TGA", "TIFF", "WEBP")
_SUFFIXES = ".png .bmp .gif .jpg .jpeg .pbm .pgm .ppm .pnm .tga .tif .tiff .webp"
_MIDDLE = 128
_SAME_TONE = 32  # greys this close differ only by noise, such as JPEG's
_FEW_TONES = 16  # smoothing and noise make more


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES.split()


def read_picture(path: Path) -> Picture:
    from PIL import Image, ImageOps, UnidentifiedImageError

    with path.open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # the shape is checked
        try:
            opened = Image.open(stream, formats=_FORMATS)
            check_shape(opened.height, opened.width)
            image = ImageOps.exif_transpose(opened)
            if image.mode.startswith("I") or image.mode == "F":
                levels = np.nan_to_num(np.asarray(image)) * (256 if image.mode == "F" else 1 / 256)
                return Picture(levels.clip(0, 255).astype(np.uint8))
            if np.asarray(image.convert("RGBA"))[..., 3].min() < 128:
                raise ValueError(
                    "the picture has transparent pixels, which could be floor or wall; "
                    "give it a white or a black background"
                )
            return Picture(np.asarray(image.convert("L")))
        except UnidentifiedImageError:
            raise ValueError(f"this is not a picture ({', '.join(_FORMATS)})") from None
        except (OSError, SyntaxError, EOFError, TypeError, Image.DecompressionBombError) as error:
            raise ValueError(f"the picture cannot be read: {error}") from None


class Picture:
    marked_by = "numbers"

    def __init__(self, greys: Array) -> None:
        self._greys = greys

    def offers(self) -> str:
        return f'  "dark" and "light" pixels, of the greys {counted(self._greys, str)}'

    def layout(
        self,
        walls: Marker | None,
        see_through: Marker | None,
        cell_size: tuple[float, float] | None,
    ) -> Layout:
        clear = self._marked("see_through", see_through)
        if walls is None:
            if self._greys.max() < _MIDDLE:
                raise asking_for_walls(
                    self, "no pixel is lighter than middle grey, so nothing is open"
                )
            if (grey := _third_tone(self._greys, ~clear)) is not None:
                raise asking_for_walls(
                    self, f"it has a third tone, {grey}, which could be floor or wall"
                )
        return combined(self._marked("walls", "dark" if walls is None else walls), clear, cell_size)

    def _marked(self, option: str, marker: Marker | None) -> Array:
        if isinstance(marker, str) and marker in ("dark", "light"):
            marker = range(_MIDDLE) if marker == "dark" else range(_MIDDLE, 256)
        examples = '"dark", "light", some greys from 0 to 255 or a function of one'
        is_marked: Callable[[int], object] = number_test(option, marker, examples)
        return np.asarray(np.array([bool(is_marked(grey)) for grey in range(256)])[self._greys])


def _third_tone(greys: Array, is_asked: Array) -> int | None:
    """A grey that is neither the walls', the floor's, nor that of a smoothed edge between them."""
    counts = np.bincount(greys[is_asked], minlength=256)
    dark, light = counts[:_MIDDLE].argmax(), _MIDDLE + counts[_MIDDLE:].argmax()
    tones = np.arange(256)
    is_other = (np.abs(tones - dark) > _SAME_TONE) & (np.abs(tones - light) > _SAME_TONE)
    if not counts[is_other].any():
        return None
    others, padded = is_other[greys] & is_asked, np.pad(greys, 1, mode="edge")
    lowest, highest = greys.copy(), greys.copy()  # among each pixel and its neighbours
    for down, across in np.ndindex(3, 3):
        shifted = padded[down:, across:][: greys.shape[0], : greys.shape[1]]
        np.minimum(lowest, shifted, out=lowest)
        np.maximum(highest, shifted, out=highest)
    # An edge is a slope, with darker and lighter beside it. A thin wall is only a dark trough.
    patches = others & (highest == lowest)
    ledges = others & ((highest - greys < 3) | ((greys - lowest < 3) & (greys >= _MIDDLE)))
    if np.count_nonzero(counts) <= _FEW_TONES:  # then a light trough is neither edge nor noise
        patches |= others & (greys == lowest) & (greys >= _MIDDLE)
    if patches.any() or np.count_nonzero(ledges) > 0.02 * greys.size:
        return int(np.median([dark, light, np.bincount(greys[patches | ledges]).argmax()]))
    return None
