"""Streaming a CSV file, as people really save it, into a column for each of a brain's inputs."""

from __future__ import annotations

import csv
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from io import BufferedIOBase
from itertools import chain
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from gumption.model import Input, Model, Param, Variable
from gumption.runtime.arguments import by_name, checked_input
from gumption.spreadsheets.words import FLAG_WORDS, fold_name, option_index
from gumption.spreadsheets.writer import input_cell
from gumption.support.errors import BrainError, closest, warn
from gumption.support.numbers import NumberFormat
from gumption.support.text import ENCODING_ADVICE, Decoder

_DECIMAL_ADVICE = "Say which mark is the decimal one: --decimal point or --decimal comma."
_SUMMARY = re.compile(
    r"\W*((grand |sub-?)?totals?|sum|summe|gesamt|somme|totale|totaal|итого|average|mean)\W*", re.I
)

Column = tuple[NDArray[np.float64], Sequence[str]]

_DT = Input("dt")

_DELIMITERS = ",;\t| "
_PLAIN_LETTERS = b"0123456789+-.eE\n"
_MAX_TITLE_LINES = 100
_SEP_LINE = re.compile(r'"?sep=([^\w"])"?[,;\t]*', re.IGNORECASE)

_MAX_ROW_LENGTH = 2**20  # characters

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_CHUNK_BYTES = 2**18
_LONG_BYTES = 2**22


class Wanted(Input):
    """An output's column, which is read as an input's is."""


class Block(NamedTuple):
    """A batch of rows. For each input, in the brain's order, its values and its output text."""

    rows: int
    values: dict[str, NDArray[np.float64]]
    cells: list[Sequence[str]]  # or one column of whole lines, if they need no change
    raw: Cells
    dt: NDArray[np.float64] | None  # each row's seconds, if the file gives them
    lines: Sequence[int]  # where each row starts


class Reader:
    """Reads the header at once, and the rows as it is iterated. `constants` replace columns.

    With `reads_dt`, a column called dt gives the length of each row's step.
    """

    def __init__(
        self,
        chunks: Iterator[bytes],
        file: str,
        model: Model,
        constants: Mapping[str, float | str],
        *,
        decimal: str | None = None,
        encoding: str | None = None,
        reads_dt: bool = False,
    ) -> None:
        self.name = name = "standard input" if file == "-" else file
        by_name(model, (), constants)
        self._inputs = model.inputs
        self._fixed = {
            p.name: checked_input(p, constants[p.name]) for p in model.inputs if p.name in constants
        }
        wanted = [part for part in model.inputs if part.name not in self._fixed]
        self.decoder = Decoder(name, encoding)
        batches = split_lines(chunks, name, self.decoder)
        with self._blaming_the_encoding():
            self.header, rest = find_header(batches, name, model, wanted)
        self._batches = chain([rest], batches)
        columns, width = self.header.columns, len(self.header.names)
        if any(not (part.name in columns or part.name.isascii()) for part in wanted):
            self._check_spelling(self.header.names)  # or a misread column would get the default
        self._read = {columns[p.name][0]: p for p in wanted if p.name in columns}
        self.spare = sorted({*range(width)} - {found[0] for found in columns.values()})
        timing = [at for at in self.spare if fold_name(self.header.names[at]) == "dt"]
        if reads_dt and len(timing) > 1:
            cause = f"columns {timing[0] + 1} and {timing[1] + 1} are both called 'dt'"
            raise BrainError(f"{name}: {cause}", fix="Rename or remove one of them.")
        if reads_dt and timing and "dt" not in model.named:
            self._read[timing[0]] = _DT
        is_in_order = [self._read.get(at) for at in range(width)] == list(model.inputs)
        has_choices = any(part.options for part in model.inputs)
        self._is_bare = is_in_order and not has_choices and self.header.delimiter == ","
        self.has_comments = self.header.titles > 0
        usual = "," if self.header.delimiter == ";" and width > 1 else "."
        self.numbers = NumberFormat(decimal, usual, _DECIMAL_ADVICE)
        self._has_warned_of_marks = False

    def __iter__(self) -> Iterator[Block]:
        last, rows, width = None, 0, len(self.header.names)
        labels = Counter[str]()  # those that a row of totals might have
        with self._blaming_the_encoding():
            for batch in split_cells(self._batches, self.name, self.header, self._is_comment):
                yield self._plain_block(batch) or self._block(batch)
                last, rows = batch, rows + len(batch.lines)
                for at in self.spare:
                    labels.update(filter(_SUMMARY.fullmatch, batch.cells[at::width]))
        if last is None or rows == 1:
            return
        for at in self.spare:
            label = last.cells[at - width]
            if labels[label] == 1:
                where = f"{self.name}, line {last.lines[-1]}, column {at + 1}"
                cause = f"{where}: the last row is labelled '{label.strip()}', and may not be data"
                raise BrainError(
                    cause, fix="Remove it if it sums up the others, or else rename it."
                )

    def column_as_saved(self, block: Block, at: int) -> list[str]:
        """A column's cells as the file has them."""
        cells = block.raw.cells[at :: len(self.header.names)]
        self._check_spelling([self.header.names[at], *cells])
        return cells

    def _check_spelling(self, cells: list[str]) -> None:
        if self.decoder.is_doubtful and not all(map(str.isascii, cells)):
            cell = next(cell for cell in cells if not cell.isascii())
            cause = f"the file is not UTF-8, so the spelling of {cell!r:.60} is in doubt"
            raise BrainError(f"{self.name}: {cause}", fix=ENCODING_ADVICE)

    @contextmanager
    def _blaming_the_encoding(self) -> Iterator[None]:
        """A name that was not found may only have been read in the wrong code page."""
        try:
            yield
        except BrainError as error:
            if self.decoder.is_doubtful:
                advice = f"Also, the file is not UTF-8. {ENCODING_ADVICE}"
                error.fix = f"{error.fix} {advice}" if error.fix else advice
            raise

    def _plain_block(self, batch: Cells) -> Block | None:
        """Lines of nothing but the inputs, as plain numbers, are never taken apart in Python."""
        if not (self._is_bare and batch.rows):
            return None
        text = "\n".join(batch.rows)
        if text.encode("ascii", "replace").translate(None, _PLAIN_LETTERS + b","):
            return None
        self.numbers.observe(text.replace(",", "\n"))
        if self.numbers.decimal != ".":
            return None
        try:
            table = np.loadtxt(batch.rows, delimiter=",", ndmin=2, comments=None)
            self.numbers.check()
        except (ValueError, BrainError):
            return None
        values = {part.name: column for part, column in zip(self._inputs, table.T, strict=True)}
        return Block(len(table), values, [batch.rows], batch, None, batch.lines)

    def _block(self, batch: Cells) -> Block:
        lines, cells = batch.lines, batch.cells
        texts = {at: cells[at :: len(self.header.names)] for at in self._read}
        joined = {at: "\n".join(texts[at]) for at, part in self._read.items() if not part.options}
        for text in joined.values():
            self.numbers.observe(text)
        columns, mistakes = dict[str, Column](), []
        for at, part in self._read.items():
            try:
                columns[part.name] = _column(part, texts[at], joined.get(at, ""), self.numbers)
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
                value = checked_input(part, self._fixed.get(part.name, part.default))
                text = input_cell(part, value)
                columns[part.name] = np.full(len(lines), value), [text] * len(lines)
        values = {part.name: columns[part.name][0] for part in self._inputs}
        dt = None
        if "dt" in columns and "dt" not in values:
            dt, spelt = columns["dt"]
            if (is_wrong := (dt < 0) | np.isinf(dt)).any():
                row = int(is_wrong.argmax())
                cause = f"the dt {spelt[row]} is not a length of time"
                raise BrainError(f"{self.name}, line {lines[row]}: {cause}", fix="Give seconds.")
        return Block(len(lines), values, [columns[name][1] for name in values], batch, dt, lines)

    def _check_numbers(self, lines: Sequence[int], columns: list[list[str]]) -> None:
        """New rows may contradict earlier ones, whose answers have been given."""

        def place() -> str:
            stripped = [[cell.strip() for cell in column] for column in columns]
            evidence = self.numbers.evidence
            rows = (c.index(cell) for c in stripped for cell in evidence if cell in c)
            return f"line {lines[max(rows, default=0)]}"

        try:
            self.numbers.check()
        except BrainError as error:
            raise BrainError(f"{self.name}, {place()}: {error.cause}", fix=error.fix) from None
        if self.numbers.contradiction and not self._has_warned_of_marks:
            self._has_warned_of_marks = True
            cause = f"{place()}: {self.numbers.contradiction}; both were read as decimals"
            warn(f"{self.name}, {cause}", fix=_DECIMAL_ADVICE)

    def _is_comment(self, row: list[str], line: int) -> bool:
        """A row may also start with # because its first cell is an id, an option or #N/A."""
        start, width, first = row[0].strip(), len(self.header.names), self._read.get(0)
        if first and start in first.options:
            return False
        if not (start[1:2] in ("", " ", "#") or (len(row) < width and start.islower())):
            return False
        cells = [(row[at].strip(), p) for at, p in self._read.items() if 0 < at < len(row)]
        is_full = len(row) >= width and not "".join(row[width:]).strip()
        are_values = [_is_value(part, cell) for cell, part in cells if cell]
        if is_full and are_values and all(are_values) and not first:
            return False
        if any(are_values) or (is_full and cells and len(are_values) == len(cells)):
            cause = f"{self.name}, line {line}, column 1: this row could be data or a comment"
            raise BrainError(cause, fix="Remove the # if it is data, or else the whole row.")
        self.has_comments = True
        return True


def _is_value(part: Input, cell: str) -> bool:
    with suppress(BrainError):
        _value(part, cell, NumberFormat("."))
        return True
    return False


class _BadCell(Exception):
    def __init__(self, row: int, error: BrainError) -> None:
        self.row, self.error = row, error


def _column(part: Input, cells: list[str], joined: str, numbers: NumberFormat) -> Column:
    if not part.options and (column := _fast_column(cells, joined, numbers)):
        return column
    values, texts = {}, {}
    for cell in dict.fromkeys(cells):
        try:
            values[cell] = _value(part, cell.strip(), numbers)
        except BrainError as error:
            raise _BadCell(cells.index(cell), error) from None
        texts[cell] = input_cell(part, values[cell])
    return np.array(list(map(values.get, cells)), float), list(map(texts.__getitem__, cells))


def _fast_column(cells: list[str], joined: str, numbers: NumberFormat) -> Column | None:
    """The fast path for a column of plain numbers, which keep their spelling."""
    text = numbers.with_points(joined)
    if text is None or text.count("\n") >= len(cells):
        return None
    if text.encode("ascii", "replace").translate(None, _PLAIN_LETTERS + b" "):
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
            other = "remove the row" if isinstance(part, Wanted) else "give the input a default"
            raise BrainError("the cell is empty", fix=f"Fill it in, or {other}.")
        return part.default
    if part.options:
        return option_index(part.options, cell, numbers)
    if cell.lower() in FLAG_WORDS:
        return FLAG_WORDS[cell.lower()]
    return float(numbers.plain(cell))


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]
    columns: dict[str, list[int]]  # for each input that has any
    titles: int = 0  # lines of text above it


def find_header(
    batches: Iterator[list[str]], name: str, model: Model, wanted: Sequence[Input]
) -> tuple[Header, list[str]]:
    """The first row that names every required input, and the rest of the batch that it is in."""
    required, best = {part.name for part in wanted if part.default is None}, None
    rest: Iterator[str] = iter(())

    def lines() -> Iterator[str]:
        nonlocal rest
        for rest in map(iter, batches):
            yield from rest

    for header in possible_headers(lines(), model):
        if required <= header.columns.keys() and (header.columns or not wanted):
            _check_header(header, name, model, wanted)
            return header, list(rest)
        best = header if best is None or len(header.columns) > len(best.columns) else best
    raise _no_header_error(best, name, model, wanted)


def possible_headers(lines: Iterable[str], model: Model) -> Iterator[Header]:
    """Each of the first lines of text, read as the header in the way that names the most inputs."""
    delimiters, titles = _DELIMITERS, 0
    for number, line in enumerate(lines, 1):
        if declared := _SEP_LINE.fullmatch(line.strip(" \ufeff")):
            delimiters = declared[1]
        elif line.strip(_DELIMITERS + '"'):
            readings = (_parse_header(line, number, mark, model) for mark in delimiters)
            yield replace(max(readings, key=_header_score), titles=titles)
            if (titles := titles + 1) > _MAX_TITLE_LINES:
                return


def _header_score(header: Header) -> tuple[int, bool, bool]:
    """Names often contain spaces, so a space is the delimiter only if that finds more inputs."""
    is_divided = len(header.names) > 1 and header.delimiter != " "
    # With one column, a comma in a number can only be part of the number.
    return len(header.columns), is_divided, not is_divided and header.delimiter == ";"


def _parse_header(line: str, number: int, delimiter: str, model: Model) -> Header:
    if delimiter == " ":
        line = " ".join(line.removeprefix("#").split())
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        cells = []
    names = [cell.strip().removeprefix("\ufeff") for cell in cells]
    loose = [None if name in model.named else fold_name(name) for name in names]
    columns = {}
    for part in model.inputs:
        key = fold_name(part.name)
        exact = [k for k, name in enumerate(names) if name == part.name]
        if found := exact or [k for k, name in enumerate(loose) if key and name == key]:
            columns[part.name] = found
    return Header(number, delimiter, names, columns)


def _check_header(header: Header, name: str, model: Model, wanted: Sequence[Input]) -> None:
    where, owners = f"{name}, line {header.line}", dict[int, str]()
    for part in wanted:
        found = header.columns.get(part.name, [])
        if len(found) > 1:
            cause = f"columns {found[0] + 1} and {found[1] + 1} are both called '{part.name}'"
            raise BrainError(f"{where}: {cause}", fix="Rename or remove one of them.")
        if found and (other := owners.setdefault(found[0], part.name)) != part.name:
            cause = f"column {found[0] + 1} could be either '{other}' or '{part.name}'"
            raise BrainError(f"{where}: {cause}", fix="Spell it as the brain does.")
        if not found and (
            misspelling := closest(part.name, _spare_names(header, model), likeness=0.8)
        ):
            cause = f"there is no input called '{misspelling}'"
            raise BrainError(f"{where}: {cause}", fix=f"Did you mean '{part.name}'?")
    taken = {at for found in header.columns.values() for at in found}
    spare = {fold_name(title): at for at, title in enumerate(header.names) if at not in taken}
    for title in header.names:  # an output's own column is not another name in another case
        if any(part.name == title for part in model.outputs):
            spare.pop(fold_name(title), None)
    for known, held in model.named.items():
        is_memory = isinstance(held, Variable) and held.persists and not held.is_output
        if (is_memory or isinstance(held, Param)) and fold_name(known) in spare:
            noun = "a memory" if is_memory else "a param"
            raise BrainError(
                f"{where}, column {spare[fold_name(known)] + 1}: '{known}' is {noun}, "
                "which a column cannot set",
                fix="Set it in the brain's file, or make it an input there; or rename the column.",
            )


def _spare_names(header: Header, model: Model) -> list[str]:
    taken = {k for found in header.columns.values() for k in found}
    return [n for k, n in enumerate(header.names) if k not in taken and n not in model.named]


def _no_header_error(
    best: Header | None, name: str, model: Model, wanted: Sequence[Input]
) -> BrainError:
    start = f"Start it with a row such as: {','.join(part.name for part in wanted)}"
    if best is None:
        return BrainError(f"{name}: it is empty", fix=start)
    missing = [p.name for p in wanted if p.default is None and p.name not in best.columns]
    misspelling = closest(missing[0], _spare_names(best, model)) if missing else None
    if not (misspelling or best.columns):
        return BrainError(f"{name}: no header row names the brain's inputs", fix=start)
    fix = f"Add it, or give it one value for every row: {missing[0]}=..."
    return BrainError(
        f"{name}, line {best.line}: there is no column for the input '{missing[0]}'",
        fix=f"Is '{misspelling}' a misspelling of it?" if misspelling else fix,
    )


class Cells:
    """Rows that are all as wide as the header: as their cells, or as lines with no quotes."""

    def __init__(
        self,
        lines: Sequence[int],
        cells: list[str] | None,
        rows: Sequence[str] = (),
        mark: str = "",
    ) -> None:
        self.lines = lines  # where each row starts
        self._cells, self.rows, self._mark = cells, rows, mark

    @property
    def cells(self) -> list[str]:
        """Row after row."""
        if self._cells is None:
            self._cells = self._mark.join(self.rows).split(self._mark)
        return self._cells


IsComment = Callable[[list[str], int], bool]  # of a row that starts with #, and its line


def split_cells(
    batches: Iterable[list[str]], name: str, header: Header, is_comment: IsComment
) -> Iterator[Cells]:
    """Empty rows, comments and repeats of the header are left out."""
    first, held = header.line + 1, list[str]()
    mark, name_first = header.delimiter, re.escape(header.names[0])
    blank = rf"[^\S\n{re.escape(mark)}]*+"
    is_odd = re.compile(rf"\n{blank}(?:[#\n{re.escape(mark)}]|{name_first})").search
    marks, shape = f"{mark}\n".encode(), f"{mark * (len(header.names) - 1)}\n".encode()
    others = bytes(code for code in range(256) if code not in marks and code != ord('"'))
    for batch in batches:
        lines = held + ([" ".join(x.split()) for x in batch] if header.delimiter == " " else batch)
        text = "\n".join([*lines, ""])
        is_even = text.encode(errors="replace").translate(None, others) == shape * len(lines)
        if lines and is_even and not is_odd(f"\n{text}"):
            found, used = Cells(range(first, first + len(lines)), None, lines, mark), len(lines)
        else:
            found, used = _parse_rows(lines, first, name, header, is_comment)
        first, held = first + used, lines[used:]
        if sum(map(len, held)) + len(held) > _MAX_ROW_LENGTH:
            break
        if found.lines:
            yield found
    if held:
        raise _unclosed_quote(name, first)


def _parse_rows(
    lines: list[str], first: int, name: str, header: Header, is_comment: IsComment
) -> tuple[Cells, int]:
    """The cells, and how many lines were used. The other lines are a row with an open quote."""
    starts, cells, width, used = [], [], len(header.names), 0
    # A row that takes in the extra last line has not ended.
    ended = chain((line + "\n" for line in lines), ["\n"])
    reader = csv.reader(ended, delimiter=header.delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if reader.line_num > len(lines):
                break
            start, used = first + used, reader.line_num
            if _is_blank_or_header(row, header) or (
                row[0].lstrip().startswith("#") and is_comment(row, start)
            ):
                continue
            if len(row) != width and "".join(row[width:]).strip():
                raise BrainError(
                    f"{name}, line {start}: it has {len(row)} cells, and the header {width}",
                    fix=f"Put quotes around any cell with {header.delimiter!r} in it.",
                )
            starts.append(start)
            cells += row if len(row) == width else (row + [""] * width)[:width]
    except csv.Error:
        cause = f"a cell is over the limit of {csv.field_size_limit():,} characters"
        fix = "Look for a quote that is never closed."
        raise BrainError(f"{name}, line {first + used}: {cause}", fix=fix) from None
    return Cells(starts, cells), used


def _is_blank_or_header(row: list[str], header: Header) -> bool:
    start = row[0].strip(" \t\ufeff") if row else ""
    if start == header.names[0] and [cell.strip() for cell in row[1:]] == header.names[1:]:
        return True
    return not (start or "".join(row).strip())


def _unclosed_quote(name: str, line: int) -> BrainError:
    return BrainError(f"{name}, line {line}: a quote is never closed", fix="Close or remove it.")


def split_lines(chunks: Iterator[bytes], name: str, decoder: Decoder) -> Iterator[list[str]]:
    start, rest = next(chunks, b""), ""
    if start.startswith(_WORKBOOKS):
        raise BrainError(f"{name}: this is a workbook or an archive", fix="Save the sheet as CSV.")
    for piece in decoder.stream(chain([start], chunks)):
        text = rest + piece
        held = "\r" if text.endswith("\r") else ""  # its "\n" may be in the next piece
        *lines, rest = text.removesuffix(held).replace("\r\n", "\n").replace("\r", "\n").split("\n")
        rest += held
        if len(rest) > _MAX_ROW_LENGTH:
            raise BrainError(f"{name}: a line is over the limit of {_MAX_ROW_LENGTH:,} characters")
        if lines:
            yield lines
    if rest := rest.rstrip("\x1a"):
        yield rest.removesuffix("\r").split("\r")


@contextmanager
def open_chunks(file: str, *, progress: bool = True) -> Iterator[Iterator[bytes]]:
    """A file's bytes; `-` is standard input. A pipe is not buffered, so each line is answered."""
    with ExitStack() as stack:
        if file == "-":
            stream, size = cast(BufferedIOBase, sys.stdin.buffer), None
        else:
            stream, size = stack.enter_context(Path(file).open("rb")), Path(file).stat().st_size
        chunks = iter(partial(stream.read1, _CHUNK_BYTES), b"")
        yield _with_progress(chunks, size or None, stack) if progress else chunks


def _with_progress(chunks: Iterator[bytes], size: int | None, stack: ExitStack) -> Iterator[bytes]:
    done = 0
    for chunk in chunks:
        yield chunk
        if (done := done + len(chunk)) > _LONG_BYTES:
            break
    else:
        return
    from rich.console import Console

    if not (console := Console(stderr=True)).is_terminal:
        yield from chunks
        return
    from rich.progress import DownloadColumn, Progress

    bar = Progress(
        *Progress.get_default_columns(),
        DownloadColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task("Deciding", total=size, completed=done)
    stack.enter_context(bar)
    for chunk in chunks:
        yield chunk
        bar.advance(task, len(chunk))
