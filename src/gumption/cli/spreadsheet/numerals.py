"""Numbers as spreadsheets write them, with either decimal mark and with thousands set apart."""

from __future__ import annotations

import re
import unicodedata

from gumption.cli.spreadsheet.header import Header
from gumption.support.errors import BrainError

_PLAIN = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf|infinity)", re.ASCII)
_GROUPED = re.compile(
    r"([+-]?[1-9]\d{0,2}(?:([ .,'’])\d\d\d?)(?:\2\d\d\d?)*(?<=\d{3}))(?!\2)([.,]\d*)?"
)
_EITHER = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
# Cells in which a mark can only be the decimal one, for lines that each hold a cell.
_TELLING = {
    mark: re.compile(
        rf"^ *(?!{_EITHER} *$)[^\n{mark}]*[{mark}]\d+(?:[eE][+-]?\d+)? *$", re.MULTILINE
    )
    for mark in ".,"
}


class Numerals:
    """How one file writes numbers. Only the rest of it can tell what 1,234 or 1.234 means."""

    def __init__(self, header: Header, decimal: str | None) -> None:
        self._usual = "," if header.delimiter == ";" and len(header.names) > 1 else "."
        self._is_told = decimal is not None
        self._marks = {decimal} if decimal else set()

    def learn(self, cells: str) -> None:
        """Look for decimal marks in cells that are joined by line ends."""
        for mark in () if self._is_told else {".", ","} - self._marks:
            if mark in cells and _TELLING[mark].search(cells):
                self._marks.add(mark)

    @property
    def decimal(self) -> str | None:
        """The mark that is taken as decimal wherever it stands."""
        return None if len(self._marks) > 1 else next(iter(self._marks), self._usual)

    def plain(self, cell: str) -> str:
        """The number as Python writes it."""
        text = unicodedata.normalize("NFKC", cell).lower().strip().removeprefix("'")
        text = text.replace("−", "-").replace("∞", "inf")
        if re.fullmatch(_EITHER, text):
            text = self._resolved(text)
        elif grouped := _GROUPED.fullmatch(text):
            text = grouped[1].replace(grouped[2], "") + (grouped[3] or "")
        text = text.replace(",", ".")
        if _PLAIN.fullmatch(text):
            return text
        if text.endswith("%"):
            cause = f"{cell!r:.60} could be a number of hundredths or of whole units"
            raise BrainError(cause, fix="Format the column as plain numbers.")
        raise BrainError(f"{cell!r:.60} is not a number")

    def _resolved(self, text: str) -> str:
        mark = text[-4]
        if mark == self.decimal:
            return text
        if len(self._marks) == 1:
            return text.replace(mark, "")
        raise BrainError(
            f"in '{text}', the '{mark}' could be a decimal mark or set apart thousands",
            fix="Say which mark is the decimal one: --decimal point or --decimal comma.",
        )
