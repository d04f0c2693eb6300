"""Reading grids from Moving AI .map files and from pictures. Each gives True for an open cell."""

from __future__ import annotations

import re
import warnings
from pathlib import Path

import numpy as np

from gumption.navigation.costs import MAX_CELLS, check_shape
from gumption.support.arrays import Array
from gumption.support.errors import errors_naming
from gumption.support.files import StrPath
from gumption.support.text import read_text

_OPEN, _BLOCKED = ".GS", "@OTW"
_PICTURES = ("PNG", "BMP", "GIF", "JPEG", "PPM", "TGA", "TIFF", "WEBP")


def read(path: StrPath) -> Array:
    text = read_text(path, limit=2 * MAX_CELLS) if Path(path).suffix.lower() == ".map" else None
    with errors_naming(path):
        return _read_picture(path) if text is None else parse_map(text)


def parse_map(text: str) -> Array:
    """The format of Sturtevant, "Benchmarks for Grid-Based Pathfinding" (2012)."""
    lines = ((n, line) for n, raw in enumerate(text.split("\n"), 1) if (line := raw.strip()))
    sizes: dict[str, int] = {}
    for number, line in lines:
        words = line.lower().split()
        if words == ["map"]:
            break
        if len(words) == 2 and words[0] in {"height", "width"} - sizes.keys():
            if not re.fullmatch("[0-9]{1,9}", words[1]):
                raise ValueError(f"line {number}: the {words[0]} must be a whole number of cells")
            sizes[words[0]] = int(words[1])
        elif words != ["type", "octile"]:
            raise ValueError(
                f"line {number}: {line[:40]!r} does not belong in the header, whose lines are "
                "'type octile', 'height ROWS', 'width COLUMNS' and 'map'"
            )
    else:
        raise ValueError("the file ends before the line 'map'; it is cut off, or is not a map")
    if missing := sorted({"height", "width"} - sizes.keys()):
        raise ValueError(f"the header does not give the {' or '.join(missing)}")
    height, width = sizes["height"], sizes["width"]
    check_shape(height, width)

    rows: list[str] = []
    for number, line in lines:
        if len(rows) == height:
            raise ValueError(f"line {number}: there are more rows than the height, {height}")
        if odd := re.search(f"[^{_OPEN}{_BLOCKED}]", line):
            raise ValueError(
                f"line {number}: {odd[0]!r} in column {odd.start() + 1} is not a kind of cell; "
                f"{' '.join(_OPEN)} are open, and {' '.join(_BLOCKED)} are blocked"
            )
        if len(line) != width:
            raise ValueError(
                f"line {number}: the row has {len(line)} cells, but the width is {width}"
            )
        rows.append(line)
    if len(rows) < height:
        raise ValueError(f"the file is cut off: it has {len(rows)} of its {height} rows")
    cells = np.frombuffer("".join(rows).encode("ascii"), np.uint8).reshape(height, width)
    return np.isin(cells, list(_OPEN.encode("ascii")))


def _read_picture(path: StrPath) -> Array:
    """Light pixels are open."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    with Path(path).open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # the shape is checked
        try:
            opened = Image.open(stream, formats=_PICTURES)
            check_shape(opened.height, opened.width)
            image = ImageOps.exif_transpose(opened)
            if image.mode.startswith("I") or image.mode == "F":
                is_open = np.asarray(image) >= (0.5 if image.mode == "F" else 2**15)
            elif np.asarray(image.convert("RGBA"))[..., 3].min() < 128:
                raise ValueError(
                    "the picture has transparent pixels, which could be floor or wall; "
                    "give it a white or a black background"
                )
            else:
                is_open = np.asarray(image.convert("L")) >= 128
        except UnidentifiedImageError:
            raise ValueError(
                f"this is not a picture ({', '.join(_PICTURES)}), and its name does not end in .map"
            ) from None
        except (OSError, SyntaxError, EOFError, TypeError, Image.DecompressionBombError) as error:
            raise ValueError(f"the picture cannot be read: {error}") from None
    if not is_open.any():
        raise ValueError("no pixel is lighter than middle grey, so nothing is open")
    return is_open
