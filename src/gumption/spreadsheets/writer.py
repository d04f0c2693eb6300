"""Writing CSV with commas, decimal points, and text that no spreadsheet will run or rewrite."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

from numpy.typing import NDArray

from gumption.model import Input
from gumption.model.text import value_text

# A formula, or what would be taken for a number or a date.
_MISREAD_AS_VALUE = re.compile(r"\s*(?:[=+\-@＝＋－＠]|[\d.(][\d\s.,:/%()eE+-]*$)|[\t\r\n]")
_FORMULA = re.compile(r"\s*(?:[=@＝＋－＠]|[+-](?![\d\s.,]*(?:[eE][+-]?\d+)?%?$|inf$))|[\t\r\n]")
_NUMBER = "%.9g"


def text_cell(text: str) -> str:
    return _quoted(f"'{text}" if _MISREAD_AS_VALUE.match(text) else text)


def kept_cells(cells: list[str]) -> list[str]:
    """The cells of a spare column, unchanged unless they would run as formulas."""
    safe = {cell: _quoted(f"'{cell}" if _FORMULA.match(cell) else cell) for cell in {*cells}}
    return list(map(safe.__getitem__, cells))


def _quoted(text: str) -> str:
    return _in_quotes(text) if re.search(r'[",;\t\r\n]', text) else text


def _in_quotes(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def own_cells(cells: list[str], delimiter: str) -> list[str]:
    """Cells that go back into the file that they came from, which gains no text by them."""
    needs_quotes = re.compile(rf'["\r\n{re.escape(delimiter)}]|^ ').search
    is_spaced = delimiter == " "
    return [_in_quotes(c) if needs_quotes(c) or (is_spaced and not c) else c for c in cells]


def input_cell(part: Input, value: float) -> str:
    text = value_text(part, value)
    return text_cell(text) if part.options else text


def result_cells(values: NDArray[Any], options: Sequence[str]) -> Sequence[str]:
    """The cells for one of a brain's arrays of results."""
    if values.dtype.kind == "f":
        return (f"{_NUMBER} " * len(values) % tuple((values + 0.0).tolist())).split()
    words = list(map(text_cell, options)) or ["false", "true"]
    return list(map(words.__getitem__, values.tolist()))


def table_text(
    cells: Sequence[Sequence[str]], results: Sequence[tuple[NDArray[Any], Sequence[str]]]
) -> str:
    """Rows of these cells and then these results, with their options. One format writes all."""
    forms = ["%s"] * len(cells) + [_NUMBER if v.dtype.kind == "f" else "%s" for v, _ in results]
    columns = [*cells]
    for values, options in results:
        is_number = values.dtype.kind == "f"
        columns.append((values + 0.0).tolist() if is_number else result_cells(values, options))
    rows = len(columns[0])
    flat: list[object] = [None] * (rows * len(columns))
    for at, column in enumerate(columns):
        flat[at :: len(columns)] = column
    return (",".join(forms) + "\n") * rows % tuple(flat)


def header_text(names: Iterable[str]) -> str:
    return ",".join(map(text_cell, names)) + "\n"


def rows_text(columns: Iterable[Sequence[str]], delimiter: str) -> str:
    return "\n".join(map(delimiter.join, zip(*columns, strict=True))) + "\n"
