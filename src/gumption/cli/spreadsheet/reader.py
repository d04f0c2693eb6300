"""A CSV file as blocks of checked columns, one column for each of a brain's inputs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption.cli.common import FLAG_WORDS, option_index
from gumption.cli.spreadsheet.cells import cells_of
from gumption.cli.spreadsheet.header import find_header
from gumption.cli.spreadsheet.lines import lines_of
from gumption.cli.spreadsheet.writer import input_cell
from gumption.model import Input, Model
from gumption.runtime.arguments import by_name, reading
from gumption.support.errors import BrainError, warn
from gumption.support.numbers import NumberFormat
from gumption.support.text import ENCODING_ADVICE, Decoder

_DECIMAL_ADVICE = "Say which mark is the decimal one: --decimal point or --decimal comma."
_SUMMARY = re.compile(
    r"\W*((grand |sub-?)?totals?|sum|summe|gesamt|somme|totale|totaal|итого|average|mean)\W*", re.I
)

Column = tuple[NDArray[np.float64], Sequence[str]]


class Block(NamedTuple):
    """Some rows, by input in the brain's order: as numbers, and as cells fit to write."""

    rows: int
    values: dict[str, NDArray[np.float64]]
    cells: list[Sequence[str]]
    raw: list[str]  # every cell of the file, row after row


class Reader:
    """Reads the header at once, and the rows as it is iterated. `constants` replace columns."""

    def __init__(
        self,
        chunks: Iterator[bytes],
        file: str,
        model: Model,
        constants: Mapping[str, float | str],
        *,
        decimal: str | None = None,
        encoding: str | None = None,
    ) -> None:
        self.name = name = "standard input" if file == "-" else file
        by_name(model, (), constants)
        self._inputs = model.inputs
        self._fixed = {
            p.name: reading(p, constants[p.name]) for p in model.inputs if p.name in constants
        }
        wanted = [part for part in model.inputs if part.name not in self._fixed]
        self._decoder = Decoder(name, encoding, [w for p in wanted for w in (p.name, *p.options)])
        batches = lines_of(chunks, name, self._decoder)
        self.header, rest = find_header(batches, name, model, wanted)
        self._batches = chain([rest], batches)
        columns, width = self.header.columns, len(self.header.names)
        self._read = {columns[p.name][0]: p for p in wanted if p.name in columns}
        self.spare = sorted({*range(width)} - {found[0] for found in columns.values()})
        self.has_comments = self.header.titles > 0
        usual = "," if self.header.delimiter == ";" and width > 1 else "."
        self._numbers = NumberFormat(decimal, usual, _DECIMAL_ADVICE)
        self._warned: set[str] = set()

    def __iter__(self) -> Iterator[Block]:
        last = None
        for last in cells_of(self._batches, self.name, self.header, self._is_comment):
            yield self._block(*last)
        for at in self.spare if last else ():
            assert last
            labels = last.cells[at :: len(self.header.names)]
            if len(labels) > 1 and _SUMMARY.fullmatch(labels[-1]) and labels.count(labels[-1]) == 1:
                cause = f"line {last.lines[-1]}: the row '{labels[-1].strip()}' was taken as data"
                self._warn("summary", cause, "Remove it if it sums up the others.")

    def spare_cells(self, block: Block, at: int) -> list[str]:
        """A column that is no input, as the file has it."""
        cells = block.raw[at :: len(self.header.names)]
        if (guess := self._decoder.guess) and not "".join(
            [self.header.names[at], *cells]
        ).isascii():
            cause = f"column {at + 1}: the file is not valid UTF-8, and was read as {guess}"
            self._warn("encoding", cause, ENCODING_ADVICE)
        return cells

    def _block(self, lines: Sequence[int], cells: list[str]) -> Block:
        texts = {at: cells[at :: len(self.header.names)] for at in self._read}
        joined = {at: "\n".join(texts[at]) for at, part in self._read.items() if not part.options}
        for text in joined.values():
            self._numbers.observe(text)
        columns, mistakes = dict[str, Column](), []
        for at, part in self._read.items():
            try:
                columns[part.name] = _column(part, texts[at], joined.get(at, ""), self._numbers)
            except _BadCell as bad:
                mistakes.append((lines[bad.row], at + 1, part.name, bad.error))
        if mistakes:
            line, column, title, error = min(mistakes)
            where = f"{self.name}, line {line}, column {column} ({title})"
            width = len(self.header.names)
            if any(map(_SUMMARY.fullmatch, cells[lines.index(line) * width :][:width])):
                error.fix = "If this row sums up the others, remove it."
            raise BrainError(f"{where}: {error.cause}", fix=error.fix)
        self._check_numbers(lines, [texts[at] for at in joined])
        for part in self._inputs:
            if part.name not in columns:
                value = reading(part, self._fixed.get(part.name, part.default))
                text = input_cell(part, value)
                columns[part.name] = np.full(len(lines), value), [text] * len(lines)
        values = {part.name: columns[part.name][0] for part in self._inputs}
        return Block(len(lines), values, [columns[name][1] for name in values], cells)

    def _check_numbers(self, lines: Sequence[int], columns: list[list[str]]) -> None:
        """New rows may contradict earlier ones, whose answers have been given."""

        def place() -> str:
            stripped = [[cell.strip() for cell in column] for column in columns]
            evidence = self._numbers.evidence
            rows = (c.index(cell) for c in stripped for cell in evidence if cell in c)
            return f"line {lines[max(rows, default=0)]}"

        try:
            self._numbers.check()
        except BrainError as error:
            raise BrainError(f"{self.name}, {place()}: {error.cause}", fix=error.fix) from None
        if (cause := self._numbers.contradiction) and "marks" not in self._warned:
            self._warn("marks", f"{place()}: {cause}; both were read as decimals", _DECIMAL_ADVICE)

    def _is_comment(self, row: list[str], line: int) -> bool:
        """A row may also start with # because its first cell is an id, an option or #N/A."""
        start, width, first = row[0].strip(), len(self.header.names), self._read.get(0)
        if first and start in first.options:
            return False
        if not (start[1:2] in ("", " ", "#") or (len(row) < width and start.islower())):
            return False
        cells = [(row[at].strip(), p) for at, p in self._read.items() if 0 < at < len(row)]
        is_full = len(row) >= width and not "".join(row[width:]).strip()
        has_values = any(cell and _is_value(part, cell) for cell, part in cells)
        if is_full and has_values and not first:
            return False
        if has_values or (is_full and cells and all(cell for cell, _ in cells)):
            cause = f"line {line}: it starts with #, so it was skipped as a comment"
            self._warn("comment", cause, "Remove the # if it is data.")
        self.has_comments = True
        return True

    def _warn(self, kind: str, cause: str, fix: str) -> None:
        """Once for each kind."""
        if kind not in self._warned:
            self._warned.add(kind)
            warn(f"{self.name}, {cause}", fix=fix)


def _is_value(part: Input, cell: str) -> bool:
    with suppress(BrainError):
        _value(part, cell, NumberFormat("."))
        return True
    return False


class _BadCell(Exception):
    def __init__(self, row: int, error: BrainError) -> None:
        self.row, self.error = row, error


def _column(part: Input, cells: list[str], joined: str, numbers: NumberFormat) -> Column:
    if not part.options and (column := _plain_column(cells, joined, numbers)):
        return column
    values, texts = {}, {}
    for cell in dict.fromkeys(cells):
        try:
            values[cell] = _value(part, cell.strip(), numbers)
        except BrainError as error:
            raise _BadCell(cells.index(cell), error) from None
        texts[cell] = input_cell(part, values[cell])
    return np.array(list(map(values.get, cells)), float), list(map(texts.__getitem__, cells))


def _plain_column(cells: list[str], joined: str, numbers: NumberFormat) -> Column | None:
    """The quick way, for a column of nothing but bare numbers, which keep their spelling."""
    text = numbers.with_points(joined)
    if text is None or text.count("\n") >= len(cells):
        return None
    if text.encode("ascii", "replace").translate(None, b"0123456789+-.eE \n"):
        return None
    if " " in text or text != joined:
        cells = list(map(str.strip, text.split("\n")))
    with suppress(ValueError):
        return np.fromiter(map(float, cells), float, len(cells)), cells
    return None


def _value(part: Input, cell: str, numbers: NumberFormat) -> float:
    if cell in part.options:
        return part.options.index(cell)
    if not cell:
        if part.default is None:
            raise BrainError("the cell is empty", fix="Fill it in, or give the input a default.")
        return part.default
    if part.options:
        return option_index(part.options, cell, numbers)
    if cell.lower() in FLAG_WORDS:
        return FLAG_WORDS[cell.lower()]
    return float(numbers.plain(cell))
