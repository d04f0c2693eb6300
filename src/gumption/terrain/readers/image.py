"""Heightmaps that are pictures: grey levels, or metres packed into colours."""

from __future__ import annotations

from typing import Any

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TgaImagePlugin import TgaImageFile
from PIL.WebPImagePlugin import WebPImageFile

from gumption.support.arrays import Array
from gumption.terrain.limits import MAX_METADATA, check_shape
from gumption.terrain.readers.archive import MapFile
from gumption.terrain.readers.raster import Options, Raster, decoding

#: Each suffix's decoder. Unlike `Image.open`, these leave the limit on size to us.
DECODERS: dict[str, type[ImageFile]] = {
    ".png": PngImageFile,
    ".bmp": BmpImageFile,
    ".jpg": JpegImageFile,
    ".jpeg": JpegImageFile,
    ".tga": TgaImageFile,
    ".webp": WebPImageFile,
}

# Pillow keeps only the high bytes of 16-bit colour. Decoding again in these modes finds the low
# bytes, in these channels.
_LOW_BYTES = {
    "RGB;16B": ("RGB;16L", [0, 1, 2]),
    "RGBA;16B": ("RGBA;16L", [0, 1, 2, 3]),
    "LA;16B": ("RGBA", [1, 1, 1, 3]),
}
_ENCODINGS = ("grey", "terrarium", "mapbox")
# The red channel's range in each, from the deepest trench to the highest peak.
_TERRARIUM_REDS, _MAX_MAPBOX_RED = (85, 162), 2
_GREY_TOLERANCE = 8  # between channels, out of 255: what dithering and lossy compression leave


def read_image(file: MapFile, options: Options) -> Raster:
    header = file.stream.read(4096)
    is_lossy = header[:2] == b"\xff\xd8" or (
        file.suffix == ".webp" and (b"VP8 " in header or b"ALPH" in header)
    )
    pixels, holes = _pixels(file, header)
    channels = pixels.shape[2]
    has_alpha = channels in (2, 4)
    if has_alpha and options.band != channels:
        holes = pixels[..., -1] == 0
    if options.band is not None:
        return Raster(pixels[..., band_index(options.band, channels)], scale=None, holes=holes)
    colours = pixels[..., : channels - has_alpha]
    if has_alpha and (colours == colours[0, 0]).all() and len(np.unique(pixels[..., -1])) > 2:
        raise ValueError(f"only its alpha varies; if that holds the heights, give band {channels}")
    return decode_colours(options, colours, holes, is_lossy=is_lossy)


def band_index(band: int, count: int) -> int:
    if band > count:
        raise ValueError(f"there is no band {band}; give band, from 1 to {count}")
    return band - 1


def decode_colours(
    options: Options, pixels: Array, holes: Array | None, *, is_lossy: bool
) -> Raster:
    """The heights in a picture of one channel or three."""
    if options.encoding not in (None, *_ENCODINGS):
        raise ValueError(f"encoding must be one of {_ENCODINGS}, not {options.encoding!r}")
    shown = pixels.reshape(-1, pixels.shape[2]) if holes is None else pixels[~holes]
    inferred = _infer_encoding(shown, is_lossy)
    encoding = options.encoding or inferred
    if encoding is None:
        raise ValueError(
            "the picture is in colour, but is not like a Terrarium or Mapbox tile; give encoding "
            "('terrarium' or 'mapbox'), or band (1 for red) if one channel holds the heights"
        )
    if encoding != inferred and "mapbox" in (encoding, inferred) and inferred not in (None, "grey"):
        raise ValueError(
            f"its colours do not suit '{encoding}'; give encoding '{inferred}', or band"
        )
    if encoding == "grey":
        levels = pixels[..., 0] if options.encoding or pixels.shape[2] == 1 else _median(pixels)
        return Raster(levels, scale=None, holes=holes)
    if pixels.shape[2] != 3 or pixels.dtype != np.uint8 or is_lossy:
        raise ValueError(f"a {encoding.title()} tile is lossless 8-bit colour, and this is not")
    if options.encoding is None and _is_tinted(shown):
        raise ValueError(
            f"it has the reds of a {encoding.title()} tile, but looks like a tinted picture; give "
            f"encoding: 'grey' if so, or else '{encoding}'"
        )
    red, green, blue = (pixels[..., channel].astype(np.float32) for channel in range(3))
    if encoding == "terrarium":
        metres = red * 256 + green + blue / 256 - 32768
    else:
        decimetres = red * 65536 + green * 256 + blue - 100_000  # exact, as it is under 2 ** 24
        metres = decimetres.astype(np.float64) / 10
    cause = (
        f"a {encoding.title()} tile does not say how wide its pixels are "
        f"({40_075_017 / metres.shape[1]:,.0f} m × cos(latitude) / 2^zoom, if it is one whole tile)"
    )
    return Raster(metres, holes=holes, needs_size=cause, unit="m", is_packed=True)


def _infer_encoding(pixels: Array, is_lossy: bool) -> str | None:
    red, green, blue = (pixels[:, channel % pixels.shape[1]] for channel in range(3))
    tint = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
    if not tint.any():
        return "grey"
    is_nearly_grey = tint.max() <= _GREY_TOLERANCE * (257 if pixels.itemsize == 2 else 1)
    if pixels.dtype == np.uint8 and not is_lossy:
        low, high = red.min(), red.max()
        # A level Terrarium tile can be nearly grey by chance, but then its red is constant.
        if _TERRARIUM_REDS[0] <= low <= high <= _TERRARIUM_REDS[1]:
            return "grey" if is_nearly_grey and low < high else "terrarium"
        if 0 < high <= _MAX_MAPBOX_RED and not is_nearly_grey:
            return "mapbox"
    return "grey" if is_nearly_grey else None


def _median(pixels: Array) -> Array:
    red, green, blue = (pixels[..., channel] for channel in range(3))
    return np.asarray(np.maximum(np.minimum(red, green), np.minimum(np.maximum(red, green), blue)))


def _is_tinted(pixels: Array) -> bool:
    """Whether green keeps step with red. In a packed height, it wraps round as red rises."""
    steps = np.diff(pixels[: 1 << 20, :2].astype(np.int16), axis=0)
    red, green = np.abs(steps[steps[:, 0] != 0]).T
    return bool(red.size and np.mean(green <= 4 * red) > 0.8)


def _pixels(file: MapFile, header: bytes) -> tuple[Array, Array | None]:
    """Grey or RGB for each pixel, then any alpha; and the pixels of a transparent colour."""
    if file.suffix == ".png":
        if len(header) < 24 or header[12:16] != b"IHDR":
            raise ValueError("this is not a PNG, or it is truncated")
        cols, rows = int.from_bytes(header[16:20]), int.from_bytes(header[20:24])
        check_shape(rows, cols)
        file.size(16 * rows * cols + MAX_METADATA)
    else:
        file.size(2**31)
    image = _open(file)
    check_shape(image.height, image.width)  # in a PNG, a second header overrides the first
    with decoding(_kind(file)):
        if image.mode in ("P", "PA", "1", "CMYK"):
            return np.asarray(image.convert("RGBA")), None
        tile = image.tile[0] if file.suffix == ".png" else None
        pixels = np.atleast_3d(np.asarray(image))
        if tile and tile[3] in _LOW_BYTES:
            low_mode, channels = _LOW_BYTES[str(tile[3])]
            again = _open(file)
            again.tile = [_like(tile, (*tile[:3], low_mode))]
            pixels = pixels.astype(np.uint16) << 8 | np.asarray(again)[..., channels]
    key = image.info.get("transparency")
    return pixels, None if key is None or pixels.shape[2] % 2 == 0 else (pixels == key).all(axis=2)


def _open(file: MapFile) -> ImageFile:
    with decoding(_kind(file)):
        file.stream.seek(0)
        return DECODERS[file.suffix](file.stream)


def _kind(file: MapFile) -> str:
    return str(DECODERS[file.suffix].format)


def _like(model: Any, fields: tuple[object, ...]) -> Any:
    """Newer releases of Pillow describe a tile with a named tuple, older with a plain one."""
    return getattr(model, "_make", tuple)(fields)
