"""A CSV file as blocks of checked columns, one column for each of a brain's inputs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption.cli.common import FLAG_WORDS
from gumption.cli.spreadsheet.cells import cells_of
from gumption.cli.spreadsheet.header import find_header, folded
from gumption.cli.spreadsheet.lines import lines_of, mended
from gumption.cli.spreadsheet.numerals import Numerals
from gumption.cli.spreadsheet.writer import input_cell
from gumption.model import Input, Model
from gumption.runtime.arguments import by_name, reading
from gumption.support.errors import BrainError, suggest

# A spreadsheet saves TRUE and FALSE in its own language.
_TRUTHS = {
    **FLAG_WORDS,
    **dict.fromkeys(("wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "истина"), 1.0),
    **dict.fromkeys(("falsch", "faux", "falso", "onwaar", "ложь"), 0.0),
}

Column = tuple[NDArray[np.float64], Sequence[str]]


class Block(NamedTuple):
    """Some rows, by input in the brain's order: as numbers, and as cells fit to write."""

    rows: int
    values: dict[str, NDArray[np.float64]]
    cells: list[Sequence[str]]


def read_blocks(
    chunks: Iterator[bytes],
    file: str,
    model: Model,
    constants: Mapping[str, float | str],
    decimal: str | None = None,
) -> Iterator[Block]:
    """Read the header now, and the rows on demand. `constants` take the place of columns."""
    name = "standard input" if file == "-" else file
    by_name(model, (), constants)
    fixed = {p.name: reading(p, constants[p.name]) for p in model.inputs if p.name in constants}
    wanted = [part for part in model.inputs if part.name not in fixed]
    batches = lines_of(chunks, name, [word for p in wanted for word in (p.name, *p.options)])
    header, rest = find_header(batches, name, model, wanted)
    positions = {p.name: header.columns[p.name][0] for p in wanted if p.name in header.columns}
    numerals = Numerals(header, decimal)

    def block(lines: Sequence[int], cells: list[str]) -> Block:
        texts = {key: cells[at :: len(header.names)] for key, at in positions.items()}
        joined = {p.name: "\n".join(texts[p.name]) for p in wanted if p.name in texts}
        for part in wanted:
            numerals.learn("" if part.options else joined.get(part.name, ""))
        columns, mistakes = dict[str, Column](), []
        for part in model.inputs:
            if part.name not in texts:
                value = reading(part, fixed.get(part.name, part.default))
                columns[part.name] = (
                    np.full(len(lines), value),
                    [input_cell(part, value)] * len(lines),
                )
                continue
            try:
                columns[part.name] = _column(part, texts[part.name], joined[part.name], numerals)
            except _BadCell as bad:
                mistakes.append((lines[bad.row], positions[part.name] + 1, part.name, bad.error))
        if mistakes:
            line, column, title, error = min(mistakes)
            where = f"{name}, line {line}, column {column} ({title})"
            raise BrainError(f"{where}: {error.cause}", fix=error.fix)
        values = {key: column[0] for key, column in columns.items()}
        return Block(len(lines), values, [column[1] for column in columns.values()])

    return (block(*found) for found in cells_of(chain([rest], batches), name, header))


class _BadCell(Exception):
    def __init__(self, row: int, error: BrainError) -> None:
        self.row, self.error = row, error


def _column(part: Input, cells: list[str], joined: str, numerals: Numerals) -> Column:
    if not part.options and (column := _plain_column(cells, joined, numerals.decimal)):
        return column
    values, texts = {}, {}
    for cell in dict.fromkeys(cells):
        try:
            values[cell] = _value(part, mended(cell).strip(), numerals)
        except BrainError as error:
            raise _BadCell(cells.index(cell), error) from None
        texts[cell] = input_cell(part, values[cell])
    return np.array(list(map(values.get, cells)), float), list(map(texts.__getitem__, cells))


def _plain_column(cells: list[str], joined: str, decimal: str | None) -> Column | None:
    """The quick way, for a column of nothing but bare numbers, which keep their spelling."""
    others = joined.encode("ascii", "replace").translate(None, b"0123456789+-eE \n")
    if others.strip((decimal or "").encode()) or joined.count("\n") >= len(cells):
        return None
    if " " in joined or (others and decimal == ","):
        cells = list(map(str.strip, joined.replace(",", ".").split("\n")))
    with suppress(ValueError):
        return np.fromiter(map(float, cells), float, len(cells)), cells
    return None


def _value(part: Input, cell: str, numerals: Numerals) -> float:
    if cell in part.options:
        return part.options.index(cell)
    if not cell:
        if part.default is None:
            raise BrainError("the cell is empty", fix="Fill it in, or give the input a default.")
        return part.default
    if part.options:
        return _option(part, cell)
    if cell.lower() in _TRUTHS:
        return _TRUTHS[cell.lower()]
    return float(numerals.plain(cell))


def _option(part: Input, cell: str) -> float:
    matches = [k for k, option in enumerate(part.options) if folded(option) == folded(cell)]
    if len(matches) == 1:
        return matches[0]
    with suppress(ValueError):
        return reading(part, float(cell))
    raise BrainError(f"there is no option {cell!r:.60}", fix=suggest(cell, part.options))
