"""ESRI ASCII grids, as GIS programs, editors and spreadsheets save them."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain
from typing import NamedTuple

import numpy as np

from gumption.support.arrays import Array
from gumption.support.errors import BrainError
from gumption.support.numbers import NumberFormat
from gumption.support.text import Decoder
from gumption.terrain.limits import check_shape
from gumption.terrain.readers.archive import MapFile
from gumption.terrain.readers.raster import Options, Placement, Raster

_ENTRY = re.compile(
    r"(ncols|nrows|[xy]ll(?:corner|cent(?:er|re))|cellsize|dx|dy|nodata(?:_value)?)\b[\s:=,]*(.*)"
)
_NUMBERS = re.compile(r"(?:[\s,]*+(?:[-+]?+\.?\d[\d.e+-]*+|-?nan|null|na)(?![^\s,]))++[\s,]*+")
_PLAIN = str.maketrans({";": " ", '"': " ", "−": "-", "\ufeff": " ", "\x1a": " "})
_MISSING = ("null", "na", "nan", "-nan", "+nan")
_DECIMAL_ADVICE = "give decimal to say which mark is the decimal one"
_LONGEST_PREAMBLE = 1 << 16  # characters up to the first heights
_LONGEST_LINE = 1 << 26
_WIDEST_VALUE = 64  # characters, with its padding


def read_asc(file: MapFile, options: Options) -> Raster:
    numbers = NumberFormat(options.decimal, advice=_DECIMAL_ADVICE)
    with closing(_Lines(file, options.text_encoding)) as lines:
        entries, first_row = _header(lines)
        rows, cols = _count(entries, "nrows"), _count(entries, "ncols")
        check_shape(rows, cols)
        lines.allowance += _WIDEST_VALUE * rows * cols
        values = _values(lines, first_row, rows, cols, numbers)
    # A header may come from one program and the heights from another, so each has its own marks.
    try:
        header = _header_values(
            entries, NumberFormat(None, numbers.decimal or ".", _DECIMAL_ADVICE)
        )
    except ValueError:
        if options.decimal is None:
            raise
        header = _header_values(entries, numbers)
    # The format's own default. A grid with no such entry may still use it.
    nodata = header.get("nodata_value", header.get("nodata", -9999.0))
    if options.cell_size is not None:
        return Raster(values, nodata=nodata)
    return Raster(values, nodata=nodata, placement=_placement(header, rows, cols))


class _Lines:
    """The lines that say something, in lower case, up to an allowance of characters."""

    def __init__(self, file: MapFile, encoding: str | None) -> None:
        encoding = Decoder("", encoding).encoding_of(file.stream.read(4096), is_whole=False)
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

    def close(self) -> None:
        self._text.close()

    def error(self, cause: str) -> ValueError:
        return ValueError(f"line {self.number}: {cause}")


class _Entry(NamedTuple):
    key: str
    text: str
    line: int


def _header(lines: _Lines) -> tuple[list[_Entry], str]:
    """The entries, in any order and below any title, and the first line of heights."""
    header: list[_Entry] = []
    for line in lines:
        if entry := _ENTRY.match(line):
            header.append(_Entry(entry[1], entry[2].strip(", \t"), lines.number))
        elif header and (_NUMBERS.fullmatch(line) or line[0] in "+-.0123456789"):
            return header, line
    if header:
        raise ValueError("the file is truncated: there are no heights after the header")
    raise ValueError("this is not an ESRI ASCII grid: it has no ncols and nrows")


def _count(entries: list[_Entry], key: str) -> int:
    entry = next((entry for entry in entries if entry.key == key), None)
    if entry and re.fullmatch(r"\d+[.,]\d{3}", entry.text):
        cause = f"write {key} as a plain whole number, not '{entry.text}'"
        raise ValueError(f"line {entry.line}: {cause}")
    if not (entry and (count := _header_values([entry], NumberFormat())[key]).is_integer()):
        raise ValueError(f"the header must give {key} as a whole number")
    return int(count)


def _header_values(entries: list[_Entry], numbers: NumberFormat) -> dict[str, float]:
    numbers.observe("\n".join(entry.text for entry in entries))
    header: dict[str, float] = {}
    for key, text, line in entries:
        value = _number(text, numbers, f"line {line}: {key}")
        if header.setdefault(key, value) != value and not math.isnan(value):
            raise ValueError(f"line {line}: {key} is given twice")
    return header


def _values(lines: _Lines, first_row: str, rows: int, cols: int, numbers: NumberFormat) -> Array:
    """The heights. Rows may wrap over several lines, so only their total is binding."""
    # Commas separate the values unless spaces do, as in "1,5 2,5".
    is_csv = ", " in first_row or ("," in first_row and len(first_row.split()) == 1)
    held, count, odd_line = list[tuple[int, str]](), 0, None
    for line in chain([first_row], lines):  # the last line may say what the first one means
        words = (line.replace(",", " ") if is_csv else line).split()
        count += len(words)
        if len(words) != cols and odd_line is None:
            odd_line = f"; line {lines.number} has {len(words):,}"
        if count > rows * cols:
            _parse(lines.number, words[0], numbers)
            break
        held.append((lines.number, "\n".join(words)))
    parts = _parse_lines(held, numbers)
    if count != rows * cols:
        found = "more" if count > rows * cols else f"only {count:,}, so it may be truncated"
        raise ValueError(
            f"the header promises {rows} rows of {cols} heights, but the file has {found}"
            + (odd_line or "")
        )
    return np.concatenate(parts).reshape(rows, cols)


def _parse_lines(lines: list[tuple[int, str]], numbers: NumberFormat) -> list[Array]:
    if numbers.decimal == ".":
        with suppress(ValueError):  # nearly every grid has only plain numbers
            return [np.array(cells.split(), np.float64) for _, cells in lines]
    for _, cells in lines:
        numbers.observe(cells)
    return [_parse(line, cells, numbers) for line, cells in lines]


def _parse(line: int, cells: str, numbers: NumberFormat) -> Array:
    if (text := numbers.with_points(cells)) is not None and "_" not in text:
        with suppress(ValueError):
            return np.array(text.split(), np.float64)
    words = enumerate(cells.split(), 1)
    return np.array([_number(word, numbers, f"line {line}: value {k}") for k, word in words])


def _number(text: str, numbers: NumberFormat, place: str) -> float:
    try:
        return math.nan if text in _MISSING else float(numbers.plain(text))
    except BrainError as error:
        advice = f"; {error.fix}" if error.fix else ""
        raise ValueError(f"{place}, {error.cause}{advice}") from None


def _placement(header: dict[str, float], rows: int, cols: int) -> Placement:
    across, along = (header.get(key, header.get("cellsize")) for key in ("dx", "dy"))
    if across is None or along is None:
        raise ValueError("the header has no cellsize; give cell_size")
    x, y = (next((header[key] for key in header if key[:3] == at), 0.0) for at in ("xll", "yll"))
    if not (across > 0 and along > 0):
        raise ValueError("the header's cellsize is not positive; give cell_size")
    return Placement.of((x, across, 0, y + along * rows, 0, -along), (rows, cols))
