"""Rows of values as text, for the writers and the editor."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

from gumption.model import Expression, Name, Number
from gumption.model.text import expression_text, number_text, quoted

_ROW_WORDS = ("height", "bias", "layer", "weights", "seed")


def atom_text(value: Expression) -> str:
    """One of a row of values."""
    if isinstance(value, Number):
        return number_text(value.value)
    if isinstance(value, Name):
        return quoted(value.name, always=value.name.lower() in _ROW_WORDS)
    return f"({expression_text(value)})"


def aligned(rows: Sequence[Sequence[str]], *, gap: int = 2) -> list[str]:
    """Lines in which each column starts at the same place."""
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    return [(" " * gap).join(map(str.ljust, row, widths)).rstrip() for row in rows]
