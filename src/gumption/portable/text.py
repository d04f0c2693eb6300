"""All that a language must provide for saves and recordings: numbers as text, words, and I/O."""

from __future__ import annotations

import re
from math import nan

from gumption.portable import provided

_NUMBER = re.compile(r"-?(inf|[0-9]+\.?[0-9]*(e[+-]?[0-9]+)?)")


class Output(list[str]):
    """Where text goes."""


class Words(list[str]):
    """A text that its language has split at white space, less any byte-order mark."""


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
def word_at(words: Words, k: int) -> str:
    """The kth word, or "" past the last. Take them nearly in order, since C looks for each."""
    return words[k] if k < len(words) else ""


@provided
def is_same(word: str, other: str) -> bool:
    return word == other


@provided
def number_in(word: str) -> float:
    """The number that it spells, or else NaN."""
    return float(word) if _NUMBER.fullmatch(word) else nan


@provided
def code_at(text: str, at: int) -> int:
    """A letter's code, or 0 at the end. One beyond ASCII may come as several, all over 126."""
    return ord(text[at]) if at < len(text) else 0
