"""From the lines under a header to columns of cells."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from gumption.cli.spreadsheet.header import Header
from gumption.cli.spreadsheet.lines import LONGEST_ROW
from gumption.support.errors import BrainError


class Cells(NamedTuple):
    lines: Sequence[int]  # where each row starts
    cells: list[str]  # row after row, all as wide as the header


IsComment = Callable[[list[str], int], bool]  # of a row that starts with #, and its line


def cells_of(
    batches: Iterable[list[str]], name: str, header: Header, is_comment: IsComment
) -> Iterator[Cells]:
    """Empty rows, comments and repeats of the header are left out."""
    first, held = header.line + 1, list[str]()
    is_odd = re.compile(rf"\n(?:[^\S\n]*(?:#|\n)|\s*{re.escape(header.names[0])})").search
    for batch in batches:
        lines = held + ([" ".join(x.split()) for x in batch] if header.delimiter == " " else batch)
        width, text = len(header.names), header.delimiter.join(lines)
        counts = set(map(str.count, lines, repeat(header.delimiter)))
        cells = text.split(header.delimiter) if counts == {width - 1} and '"' not in text else []
        if cells and not is_odd("\n".join(["", *cells[::width], ""])):
            found, used = Cells(range(first, first + len(lines)), cells), len(lines)
        else:
            found, used = _row_by_row(lines, first, name, header, is_comment)
        first, held = first + used, lines[used:]
        if sum(map(len, held)) + len(held) > LONGEST_ROW:
            break
        if found.lines:
            yield found
    if held:
        raise _unclosed(name, first)


def _row_by_row(
    lines: list[str], first: int, name: str, header: Header, is_comment: IsComment
) -> tuple[Cells, int]:
    """Also how many lines were used. The rest are a row with a quote that is still open."""
    starts, cells, width, used = [], [], len(header.names), 0
    # A row that takes in the extra last line has not ended.
    ended = chain((line + "\n" for line in lines), ["\n"])
    reader = csv.reader(ended, delimiter=header.delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if reader.line_num > len(lines):
                break
            start, used = first + used, reader.line_num
            if _is_filler(row, header) or (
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


def _is_filler(row: list[str], header: Header) -> bool:
    start = row[0].strip(" \t\ufeff") if row else ""
    if start == header.names[0] and [cell.strip() for cell in row[1:]] == header.names[1:]:
        return True
    return not (start or "".join(row).strip())


def _unclosed(name: str, line: int) -> BrainError:
    return BrainError(f"{name}, line {line}: a quote is never closed", fix="Close or remove it.")
