"""Numbers as spreadsheets write them, with either decimal mark and with thousands separators."""

from __future__ import annotations

import re
import unicodedata

from gumption.support.errors import BrainError

_OTHER = {".": ",", ",": "."}
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_PLAIN = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf|infinity)", re.ASCII)
_GROUPED = re.compile(
    r"([+-]?[1-9]\d{0,2}(?:([ .,'’])\d\d\d?)(?:\2\d\d\d?)*(?<=\d{3}))(?!\2)([.,]\d*)?"
)
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def _cell_patterns(body: str) -> dict[str, re.Pattern[str]]:
    """For each mark, a search for a line that holds such a cell. M is the mark, and O the other."""
    cell = rf"\n[^\S\n]*+('?[+−-]?+{body})[^\S\n]*+(?=\n)"
    return {m: re.compile(cell.replace("M", f"[{m}]").replace("O", f"[{_OTHER[m]}]")) for m in ".,"}


_EITHER_WAY = _cell_patterns(r"[1-9]\d{0,2}+M\d{3}")
_AS_DECIMAL = _cell_patterns(
    r"(?![1-9]\d{0,2}+M\d{3}[^\S\n]*+\n)(?:[\d '’\xa0\u2009\u202f]|O)*+M\d++(?:[eE][+−-]?\d++)?"
)
_AS_THOUSANDS = _cell_patterns(r"[1-9]\d{0,2}+(?:(?:M\d\d\d?)++O\d*+|(?:M\d\d\d?){2,}+)")


class NumberFormat:
    """How one file writes numbers. Only its other cells can tell what 1,234 or 1.234 means.

    `decimal` is the decimal mark if the user gave it, and `usual` the one to expect otherwise.
    `advice` says how to give it. Show cells to `observe` before asking for their values.
    """

    def __init__(self, decimal: str | None = None, usual: str = ".", advice: str = "") -> None:
        self._given, self._usual, self._advice = decimal, usual, advice
        # By mark, the first cell in which it has to be that.
        self._decimals: dict[str, str] = {}
        self._thousands: dict[str, str] = {}
        self._ambiguous: dict[str, str] = {}
        self._read_as_decimal: dict[str, bool] = {}

    def observe(self, cells: str) -> None:
        """Learn from cells that are joined by line ends."""
        if self._given:
            return
        text = f"\n{cells}\n"
        shapes = text.encode(errors="replace").translate(_DIGITS_TO_ZERO)  # quick to rule cells out
        for mark in filter(text.__contains__, ".,"):
            group = f"{mark}000".encode()
            if mark not in self._decimals and (found := _AS_DECIMAL[mark].search(text)):
                self._decimals[mark] = found[1]
            if shapes.count(group) == shapes.count(group + b"0"):
                continue  # the mark never has exactly three digits after it
            if mark not in self._ambiguous and (found := _EITHER_WAY[mark].search(text)):
                self._ambiguous[mark] = found[1]
            is_grouped = any(s in shapes for s in (group + b".", group + b",", group[:-1] + group))
            if is_grouped and (found := _AS_THOUSANDS[mark].search(text)):
                self._thousands.setdefault(mark, found[1])
                self._decimals.setdefault(_OTHER[mark], found[1])

    def check(self) -> None:
        """Fix the meaning of the cells seen so far, or raise an error if one is in doubt."""
        for mark, cell in self._ambiguous.items():
            self._is_decimal(mark, cell)

    @property
    def evidence(self) -> list[str]:
        """The cells that have shown which mark is the decimal one."""
        return list(self._decimals.values())

    @property
    def contradiction(self) -> str | None:
        """Says which cells disagree, if the file has both decimal marks."""
        if len(self._decimals) < 2:
            return None
        return f"'{self._decimals['.']}' has a decimal point and '{self._decimals[',']}' a comma"

    @property
    def decimal(self) -> str | None:
        """The mark that is decimal wherever it stands, if there is one."""
        if self.contradiction:
            return None
        return self._given or next(iter(self._decimals), self._usual)

    def with_points(self, cells: str) -> str | None:
        """Many cells at once with decimal points, or None if some need `plain`."""
        if (mark := self.decimal) is None or _OTHER[mark] in cells:
            return None
        return cells.replace(",", ".")

    def plain(self, cell: str) -> str:
        """One number as Python writes it."""
        if not cell.isascii() and "No" in map(unicodedata.category, cell):  # such as ² or ①
            raise BrainError(f"{cell!r:.60} is not a plain number", fix="Write it out in digits.")
        text = unicodedata.normalize("NFKC", cell).lower().strip().removeprefix("'")
        text = text.replace("−", "-").replace("∞", "inf")
        if _AMBIGUOUS.fullmatch(text):
            text = text if self._is_decimal(text[-4], text) else text.replace(text[-4], "")
        elif grouped := _GROUPED.fullmatch(text):
            text = grouped[1].replace(grouped[2], "") + (grouped[3] or "")
        text = text.replace(",", ".")
        if _PLAIN.fullmatch(text):
            return text
        if text.endswith("%"):
            cause = f"{cell!r:.60} could be a number of hundredths or of whole units"
            raise BrainError(cause, fix="Format the column as plain numbers.")
        raise BrainError(f"{cell!r:.60} is not a number")

    def _is_decimal(self, mark: str, cell: str) -> bool:
        """What the mark means in a cell such as 1.234. The answer never changes within a file."""
        if self._given:
            return mark == self._given
        is_decimal, rival = mark == self.decimal, self._decimals.get(_OTHER[mark])
        cause = f"in '{cell}', the '{mark}' could be a decimal mark or a thousands separator"
        if self.contradiction:
            cause += f", since {self.contradiction}"
        elif self._read_as_decimal.get(mark, is_decimal) != is_decimal or (
            # One mistyped 7,5 must not turn every 1.125 into 1125.
            rival and mark == self._usual and mark not in self._thousands
        ):
            cause += f", since the file also has '{rival}'"
        elif is_decimal or rival:
            self._read_as_decimal[mark] = is_decimal
            return is_decimal
        raise BrainError(cause, fix=self._advice)
