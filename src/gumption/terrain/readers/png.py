"""PNG heightmaps: grey levels, or Terrarium's metres packed into colours."""

from __future__ import annotations

from typing import Any

import numpy as np
from PIL.PngImagePlugin import PngImageFile

from gumption.terrain.kernels.grid import Array
from gumption.terrain.limits import MAX_METADATA, check_shape
from gumption.terrain.readers.archive import MapFile
from gumption.terrain.readers.raster import Options, Raster, decoding

# Pillow keeps only the high bytes of 16-bit colour. Decoding again in these modes finds the low
# bytes, in these channels.
_LOW_BYTES = {
    "RGB;16B": ("RGB;16L", [0, 1, 2]),
    "RGBA;16B": ("RGBA;16L", [0, 1, 2, 3]),
    "LA;16B": ("RGBA", [1, 1, 1, 3]),
}
_EARTHLY_REDS = (85, 162)  # in Terrarium, from the deepest trench to the highest peak


def read_png(file: MapFile, options: Options) -> Raster:
    if options.encoding not in (None, "grey", "terrarium"):
        raise ValueError(f"encoding must be 'grey' or 'terrarium', not {options.encoding!r}")
    pixels, holes = _pixels(file)
    shown = pixels.reshape(-1, pixels.shape[2]) if holes is None else pixels[~holes]
    encoding = options.encoding or _infer_encoding(shown)
    if encoding == "grey":
        return Raster(pixels[..., 0], scale=None, holes=holes)
    if pixels.shape[2] != 3 or pixels.dtype != np.uint8:
        raise ValueError("a Terrarium tile is 8-bit colour, and this is not")
    red, green, blue = (pixels[..., channel].astype(np.float32) for channel in range(3))
    return Raster(red * 256 + green + blue / 256 - 32768, holes=holes)


def _infer_encoding(pixels: Array) -> str:
    if (pixels == pixels[:, :1]).all():
        return "grey"
    reds = pixels[:, 0]
    if (
        pixels.dtype == np.uint8
        and _EARTHLY_REDS[0] <= reds.min() <= reds.max() <= _EARTHLY_REDS[1]
    ):
        return "terrarium"
    raise ValueError(
        "the picture is in colour, yet not like a Terrarium tile; give encoding, "
        "'terrarium' or 'grey' (which reads the red channel)"
    )


def _pixels(file: MapFile) -> tuple[Array, Array | None]:
    """One channel or three for each pixel, and where the picture is transparent."""
    header = file.stream.read(24)
    if len(header) < 24 or header[12:16] != b"IHDR":
        raise ValueError("this is not a PNG, or it is truncated")
    cols, rows = int.from_bytes(header[16:20]), int.from_bytes(header[20:24])
    check_shape(rows, cols)
    file.size(16 * rows * cols + MAX_METADATA)
    image = _open(file)
    check_shape(image.height, image.width)  # a second header would override the first
    with decoding("PNG"):
        codec, extent, start, mode = image.tile[0]
        if image.mode in ("P", "1"):
            return _without_alpha(np.asarray(image.convert("RGBA")))
        pixels = np.atleast_3d(np.asarray(image))
        if mode in _LOW_BYTES:
            low_mode, channels = _LOW_BYTES[str(mode)]
            again = _open(file)
            again.tile = [_like(again.tile[0], (codec, extent, start, low_mode))]
            pixels = pixels.astype(np.uint16) << 8 | np.asarray(again)[..., channels]
    if pixels.shape[2] in (2, 4):
        return _without_alpha(pixels)
    key = image.info.get("transparency")
    return pixels, None if key is None else (pixels == key).all(axis=2)


def _open(file: MapFile) -> PngImageFile:
    """Read the header. Unlike `Image.open`, this leaves the limit on size to us."""
    with decoding("PNG"):
        file.stream.seek(0)
        return PngImageFile(file.stream)


def _like(model: Any, fields: tuple[object, ...]) -> Any:
    """Newer releases of Pillow describe a tile with a named tuple, older with a plain one."""
    return getattr(model, "_make", tuple)(fields)


def _without_alpha(pixels: Array) -> tuple[Array, Array]:
    return pixels[..., :-1], pixels[..., -1] == 0
