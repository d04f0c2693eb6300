"""Levels that are one value to a cell: maps drawn in characters, and tables of tile numbers."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable
from numbers import Integral

import numpy as np

from gumption.navigation.costs import check_shape
from gumption.navigation.levels.documents import MAX_TILES
from gumption.navigation.levels.level import Layout, Marker, asking_for_walls, listed
from gumption.support.arrays import Array

_NO_TILE = -1
_EMPTY = 1 - 2**28  # a cell with nothing in it, while a table is read
_FLIPPED = 1 << 28  # Tiled exports a flipped tile with some of the bits from this one up


def marked(cells: Array, is_marked: Callable[[int], object]) -> Array:
    """The cells whose values pass a test, which is run once for each value."""
    return np.isin(cells, [value for value in np.unique(cells).tolist() if is_marked(value)])


def combined(walls: Array, clear: Array, cell_size: tuple[float, float] | None) -> Layout:
    return Layout(walls | clear, walls & ~clear, cell_size or (1.0, 1.0))


def number_test(option: str, marker: Marker | None, examples: str) -> Callable[[int], object]:
    if callable(marker):
        return marker
    if isinstance(marker, range):
        return marker.__contains__
    parts = list(marker) if isinstance(marker, Iterable) else [] if marker is None else [marker]
    if isinstance(marker, str) or not all(isinstance(part, Integral) for part in parts):
        raise ValueError(f"{option} must be {examples}, not {marker!r:.60}")
    return set(parts).__contains__


def character_test(option: str, marker: Marker | None) -> Callable[[int], object]:
    if callable(marker):
        return lambda code: marker(chr(code))
    parts = list(marker) if isinstance(marker, Iterable) else [] if marker is None else [marker]
    if not all(isinstance(part, str) for part in parts):
        raise ValueError(f'{option} must be characters, such as "#", not {marker!r:.60}')
    return set(map(ord, _composed("".join(map(str, parts))))).__contains__


def _composed(text: str) -> str:
    """With accents joined to their letters, and without the unseen mark that follows some emoji."""
    return unicodedata.normalize("NFC", re.sub("[\ufe0e\ufe0f]", "", text))


def counted(cells: Array, shown: Callable[[int], str]) -> str:
    values, counts = np.unique(cells, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return listed(f"{shown(int(values[k]))} ({counts[k]:,})" for k in order[:1000])


def _check_size(rows: int, cols: int) -> None:
    if not rows:
        raise ValueError("the file is empty")
    if rows * cols > MAX_TILES:
        raise ValueError(f"a map of {rows:,} × {cols:,} is over the limit of {MAX_TILES:,} cells")
    check_shape(rows, max(cols, 1))


def _rows(text: str, blank: str) -> list[tuple[int, str]]:
    """The numbered lines, without blank ones at either end, or others that cannot be rows."""
    if text.count("\n") > 2**18:
        raise ValueError(f"the file is over the limit of {2**18:,} lines")
    lines = list(enumerate(text.split("\n"), 1))
    filled = [number for number, line in lines if line.strip(blank)]
    lines = lines[filled[0] - 1 : filled[-1]] if filled else []
    # Only a drawing whose floor is spaces can have an empty row, and not after each of the others.
    drawn = [(number, line) for number, line in lines if line.strip()]
    has_floor = blank.isspace() and any(" " in line.rstrip() for _, line in drawn)
    return lines if has_floor and any(line for _, line in lines[1::2]) else drawn


def _is_numbers(marker: Marker | None) -> bool:
    if isinstance(marker, range | Integral):
        return True
    is_list = isinstance(marker, list | tuple | set | frozenset | np.ndarray)
    return is_list and any(isinstance(part, Integral) for part in marker)  # type: ignore[union-attr]


def is_table(text: str) -> bool:
    """Whether it is whole numbers with something between them, and not a drawing in digits."""
    first = text.strip().partition("\n")[0]
    if not re.fullmatch(r"[-0-9,; \t\n]+", text) or not re.search(r"\d[,; \t]+-?\d", first):
        return False
    counts = {len(line.split()) for line in text.split("\n")} - {0}
    return "," in text or ";" in text or (len(counts) == 1 and not re.search(r"\d{6}", text))


def _is_spaced_out(rows: list[str]) -> bool:
    """Whether equal rows are like "# . #", where taking the gaps for floor would hole each wall."""
    cells = {cell for row in rows for cell in row[::2]}
    gaps = {gap for row in rows for gap in row[1::2]}
    is_apart = len(gaps) == 1 and gaps <= set(" ,;\t") and not gaps & cells
    return is_apart and len(cells) > 1 and len(rows) > 1 and len(rows[0]) > 3


def _joins_another(character: str) -> bool:
    return unicodedata.category(character) in ("Mn", "Me", "Cf")


class TextMap:
    """A character for each cell. Short rows end in spaces."""

    marked_by = "characters"

    def __init__(self, text: str) -> None:
        lines = _rows(_composed(text), " \t")
        rows = [line.rstrip(" \t") for _, line in lines]
        if len(set(map(len, rows))) > 1:  # then spaces at the ends of rows are part of the map
            rows = [line for _, line in lines]
        elif _is_spaced_out(rows):
            rows = [row[::2] for row in rows]
        for (number, _), row in zip(lines, rows, strict=True):
            if "\t" in row:
                raise ValueError(f"line {number}: a tab could be any number of cells; use spaces")
            if odd := min(filter(_joins_another, set(row)), key=row.index, default=""):
                raise ValueError(
                    f"line {number}, column {row.index(odd) + 1}: U+{ord(odd):04X} has no width of "
                    "its own; draw each cell with one plain character"
                )
        cols = max(map(len, rows), default=0)
        _check_size(len(rows), cols)
        text = "".join(row.ljust(cols) for row in rows)
        self._cells = np.frombuffer(text.encode("utf-32-le", "replace"), "<u4").reshape(
            len(rows), cols
        )

    def offers(self) -> str:
        return f"  the characters {counted(self._cells, lambda code: repr(chr(code)))}"

    def layout(
        self,
        walls: Marker | None,
        see_through: Marker | None,
        cell_size: tuple[float, float] | None,
    ) -> Layout:
        if walls is None:
            raise asking_for_walls(self)
        cells = self._cells
        solid = marked(cells, character_test("walls", walls))
        if walls and not callable(walls) and not solid.any():
            raise asking_for_walls(self, f"it has none of {walls!r:.60}")
        return combined(solid, marked(cells, character_test("see_through", see_through)), cell_size)


class Table:
    """A tile number for each cell. Empty cells, and those that short rows lack, are −1."""

    marked_by = "numbers"

    def __init__(self, text: str) -> None:
        lines = _rows(re.sub(r"\Asep=.(?=\n)", "", text), ' \t,;"')
        separator = max(",;\t|", key=text.count)
        if separator not in text:
            separator, lines = " ", [(number, " ".join(line.split())) for number, line in lines]
        _check_size(len(lines), max((line.count(separator) + 1 for _, line in lines), default=0))
        numbers: dict[str, int] = {}
        rows = [_row(number, line, separator, numbers) for number, line in lines]
        self._cells = np.full((len(rows), max(map(len, rows))), _EMPTY, np.int32)
        for cells, row in zip(self._cells, rows, strict=True):
            cells[: len(row)] = row
        _check_no_spacers(self._cells == _EMPTY, self._cells == _NO_TILE, lines)
        self._cells[self._cells == _EMPTY] = _NO_TILE

    def offers(self) -> str:
        return f"  the tile numbers {counted(self._cells, str)}"

    def layout(
        self,
        walls: Marker | None,
        see_through: Marker | None,
        cell_size: tuple[float, float] | None,
    ) -> Layout:
        if walls is None:
            raise asking_for_walls(self)
        examples = "tile numbers, such as [1, 2] or range(9), or a function of one"
        solid = marked(self._cells, number_test("walls", walls, examples))
        if _is_numbers(walls) and not solid.any():
            raise asking_for_walls(self, f"it has none of {walls!r:.60}")
        clear = marked(self._cells, number_test("see_through", see_through, examples))
        return combined(solid, clear, cell_size)


def _check_no_spacers(is_empty: Array, is_none: Array, lines: list[tuple[int, str]]) -> None:
    """Where −1 is what marks no tile, an empty row or column may only be a sheet's margin."""
    if not is_none.any():
        return
    rows, cols = np.flatnonzero(is_empty.all(1)), np.flatnonzero(is_empty.all(0))
    if len(rows) or len(cols):
        place = f"line {lines[rows[0]][0]}" if len(rows) else f"column {cols[0] + 1}"
        raise ValueError(
            f"{place} is empty; remove it, or fill it with -1 if it is part of the map"
        )


def _row(line: int, text: str, separator: str, numbers: dict[str, int]) -> Array:
    """`numbers` keeps what each spelling meant."""
    try:
        words = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    except csv.Error as error:
        raise ValueError(f"line {line}: {error}") from None
    while words and not words[-1].strip():
        words.pop()
    for word in dict.fromkeys(words):
        if word not in numbers:
            plain = word.strip().replace("−", "-") or str(_EMPTY)
            if not (whole := re.fullmatch(r"([-+]?[0-9]{1,10})(?:[.,]00?)?", plain)):
                place = f"line {line}, column {words.index(word) + 1}"
                raise ValueError(f"{place}: {word!r:.40} is not a tile number")
            number = int(whole[1])
            numbers[word] = number % _FLIPPED if abs(number) >= _FLIPPED else number
    return np.fromiter(map(numbers.__getitem__, words), np.int32, len(words))
