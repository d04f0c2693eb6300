"""All that a language must provide for saves and recordings: numbers as text, and its own I/O."""

from __future__ import annotations

import re
from math import nan

from gumption.portable import provided

_NUMBER = re.compile(r"-?(inf|[0-9]+\.?[0-9]*(e[+-]?[0-9]+)?)")


class Output(list[str]):
    """Where text goes."""


@provided
def put(output: Output, text: str) -> None:
    output.append(text)


@provided
def end_line(output: Output) -> None:
    output.append("\n")


@provided
def number_text(output: Output, x: float) -> str:
    """Digits that give back every bit, or inf, -inf or nan. They last until the next call."""
    return repr(x).removesuffix(".0")


@provided
def number_in(text: str, start: int, end: int) -> float:
    """The number that this part of the text spells, or else NaN."""
    return float(text[start:end]) if _NUMBER.fullmatch(text, start, end) else nan


@provided
def code_at(text: str, at: int) -> int:
    """A letter's code, or 0 at the end. One beyond ASCII may come as several, all over 126."""
    return ord(text[at]) if at < len(text) else 0
