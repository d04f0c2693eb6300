"""ESRI ASCII grids, as GIS programs, editors and spreadsheets save them."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from gumption.support.text import detect_encoding
from gumption.terrain.kernels.grid import Array
from gumption.terrain.limits import check_shape
from gumption.terrain.readers.archive import MapFile
from gumption.terrain.readers.raster import Options, Raster, degrees_to_metres

_ENTRY = re.compile(
    r"(ncols|nrows|[xy]ll(?:corner|cent(?:er|re))|cellsize|dx|dy|nodata(?:_value)?)\b[\s:=,]*(.*)"
)
_NUMBERS = re.compile(r"(?:[\s,]*+(?:[-+]?+\.?\d[\d.e+-]*+|-?nan|null|na)(?![^\s,]))++[\s,]*+")
_PLAIN = str.maketrans({";": " ", '"': " ", "−": "-", "\ufeff": " ", "\x1a": " "})
_DECIMAL_COMMA = re.compile(r"(?<![\d,.])(?:\d{4,}+|0),\d|,(?:\d\d?|\d{4,}+)(?!\d)")
_MISSING = {"null": "nan", "na": "nan"}
_LONGEST_PREAMBLE = 1 << 16  # characters up to the first heights
_LONGEST_LINE = 1 << 26
_WIDEST_VALUE = 64  # characters, with its padding


def read_asc(file: MapFile, options: Options) -> Raster:
    lines = _Lines(file)
    header, first_row = _header(lines)
    rows, cols = _count(header, "nrows"), _count(header, "ncols")
    check_shape(rows, cols)
    lines.allowance += _WIDEST_VALUE * rows * cols
    values = _values(lines, first_row, rows, cols)
    # The format's own default. A grid with no such entry may still use it.
    nodata = header.get("nodata_value", header.get("nodata", -9999.0))
    if options.cell_size is not None:
        return Raster(values, nodata=nodata)
    return Raster(values, _cell_size(header, rows), nodata=nodata)


class _Lines:
    """The lines that say something, in lower case, up to an allowance of characters."""

    def __init__(self, file: MapFile) -> None:
        encoding = detect_encoding(file.stream.read(4096))
        file.stream.seek(0)
        self._text = io.TextIOWrapper(file.stream, encoding, errors="replace")
        self.allowance = _LONGEST_PREAMBLE + _LONGEST_LINE // 8
        self.number = 0

    def __iter__(self) -> Iterator[str]:
        while line := self._text.readline(_LONGEST_LINE):
            self.number += 1
            self.allowance -= len(line) + _WIDEST_VALUE // 2  # so that empty lines run out too
            if self.allowance < 0 or len(line) == _LONGEST_LINE:
                raise self.error("there is far more text here than the header accounts for")
            line = line.partition("#")[0].translate(_PLAIN).strip().lower()
            if line.strip(", \t"):
                yield line

    def error(self, cause: str) -> ValueError:
        return ValueError(f"line {self.number}: {cause}")


def _header(lines: _Lines) -> tuple[dict[str, float], str]:
    """The entries, in any order and below any title, and the first line of heights."""
    header: dict[str, float] = {}
    for line in lines:
        if entry := _ENTRY.match(line):
            key, text = entry[1], entry[2].strip(", \t")
            try:
                value = float(_MISSING.get(text, text).replace(",", "."))
            except ValueError:
                raise lines.error(f"{key} must be a number, not '{text[:40]}'") from None
            if key in ("ncols", "nrows") and re.fullmatch(r"\d+[.,]\d{3}", text):
                raise lines.error(f"write {key} as a plain whole number, not '{text}'")
            if header.setdefault(key, value) != value and not math.isnan(value):
                raise lines.error(f"{key} is given twice")
        elif header and (_NUMBERS.fullmatch(line) or line[0] in "+-.0123456789"):
            return header, line
    if header:
        raise ValueError("the file is truncated: there are no heights after the header")
    raise ValueError("this is not an ESRI ASCII grid: it has no ncols and nrows")


def _count(header: dict[str, float], key: str) -> int:
    if key not in header or not header[key].is_integer():
        raise ValueError(f"the header must give {key} as a whole number")
    return int(header[key])


def _values(lines: _Lines, first_row: str, rows: int, cols: int) -> Array:
    """The heights. Rows may wrap over several lines, so only their total is binding."""
    # Commas part the values unless spaces do, as in "1,5 2,5".
    commas_part = ", " in first_row or ("," in first_row and len(first_row.split()) == 1)
    parts, count, doubt, decimal, odd_line = [], 0, None, False, None
    for line in chain([first_row], lines):
        if "," in line and not commas_part:
            decimal = decimal or bool(_DECIMAL_COMMA.search(line))
            doubt = doubt or lines.error(
                "commas here could mark decimals or thousands; save the grid with decimal points "
                "and no thousands marks"
            )
        words = line.replace(",", " " if commas_part else ".").split()
        count += len(words)
        if len(words) != cols and odd_line is None:
            odd_line = f"; line {lines.number} has {len(words):,}"
        if count > rows * cols:
            _parse(lines, words[:1])
            break
        parts.append(_parse(lines, words))
    if count != rows * cols:
        found = "more" if count > rows * cols else f"only {count:,}, so it may be truncated"
        raise ValueError(
            f"the header promises {rows} rows of {cols} heights, but the file has {found}"
            + (odd_line or "")
        )
    if doubt and not decimal:
        raise doubt
    return np.concatenate(parts).reshape(rows, cols)


def _parse(lines: _Lines, words: list[str]) -> Array:
    try:
        return np.array(words, np.float64)
    except ValueError:
        values = np.empty(len(words))
        for index, word in enumerate(words):
            try:
                values[index] = float(_MISSING.get(word, word))
            except ValueError:
                raise lines.error(f"value {index + 1}, '{word[:40]}', is not a number") from None
        return values


def _cell_size(header: dict[str, float], rows: int) -> tuple[float, float]:
    """The format has no units, so degrees can be told only by their size."""
    across, along = (header.get(key, header.get("cellsize")) for key in ("dx", "dy"))
    if across is None or along is None:
        raise ValueError("the header has no cellsize; give cell_size")
    x, y = (next((header[key] for key in header if key[:3] == at), 0.0) for at in ("xll", "yll"))
    if not (0 < along < 0.05 and abs(x) <= 360 and abs(y) <= 90 and (x or y)):
        return across, along
    metres = degrees_to_metres(across, along, y + along * rows / 2)
    seconds = along * 3600
    if (
        seconds < 30.1
        and abs(seconds / max(round(seconds), 1) - 1) < 2e-3
        and round(along, 4) != along
    ):
        return metres
    raise ValueError(
        f"a cellsize of {along:g} may be in degrees; give cell_size, "
        f"which would then be ({metres[0]:.6g}, {metres[1]:.6g}) in metres"
    )
