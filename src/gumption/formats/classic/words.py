"""A cursor over the words of a file. Places are worked out only for the words that need one."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from math import isnan
from typing import Generic, TypeVar

from gumption.model import Number
from gumption.support.errors import BrainError, Place, Source, suggest

T = TypeVar("T")

BETWEEN_BLANKS = re.compile(r"\S+")
SIGNS = ("+", "-", "−")
_NUMBER = re.compile(r"[-+]?(?:(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?|nan)", re.I)
_LOOK_AHEAD = 3


def to_number(word: str) -> float | None:
    """The value of a word that is a number. A comma inside one word can only be a decimal comma."""
    word = word.replace("−", "-")
    return float(word.replace(",", ".")) if _NUMBER.fullmatch(word) else None


def quoted(word: str) -> str:
    return f"'{word}'" if len(word) <= 60 else f"'{word[:57]}...'"


class Words:
    """The matches of `pattern` in segments of lines, each given as (line, offset, text)."""

    def __init__(
        self,
        source: Source,
        pattern: re.Pattern[str],
        segments: Iterable[tuple[int, int, str]],
        *,
        end: str = "the end of the line",
    ) -> None:
        self.source = source
        self.index = 0
        self.all: list[str] = []
        self._pattern = pattern
        self._end = end
        self._segments: list[tuple[int, int, str]] = []
        self._firsts: list[int] = []
        self._spans: tuple[int, list[tuple[int, int]]] = (-1, [])
        for segment in segments:
            found = pattern.findall(segment[2])
            if found or not self._firsts:
                self._segments.append(segment)
                self._firsts.append(len(self.all))
                self.all += found
        self.count = len(self.all)
        self.all += [""] * (_LOOK_AHEAD + 1)

    @classmethod
    def at(cls, place: Place, pattern: re.Pattern[str] = BETWEEN_BLANKS) -> Words:
        """The words in the segment that `place` covers."""
        return cls(place.source, pattern, [(place.line, place.column - 1, place.span)])

    def peek(self, ahead: int = 0) -> str:
        """A word to come, or "" past the end."""
        return self.all[self.index + ahead]

    def take(self) -> str:
        word = self.all[self.index]
        self.index += bool(word)
        return word

    def accept(self, *keywords: str) -> bool:
        """Pass the next word if it is one of these lower-case keywords, in any case."""
        if self.all[self.index].lower() in keywords:
            self.index += 1
            return True
        return False

    def expect(self, keyword: str, fix: str | None = None) -> None:
        if not self.accept(keyword.lower()):
            raise self.unexpected(f"'{keyword}'", fix)

    def expect_end(self, fix: str | None = None) -> None:
        if self.peek():
            raise self.unexpected(self._end, fix or "Remove it, or move it to a line of its own.")

    def number(self, *, nan: bool = False) -> Number:
        start = self.index
        sign = self.take() if self.peek() in SIGNS else ""
        value = to_number(sign + self.peek())
        if value is None or (isnan(value) and not nan):
            raise self.unexpected("a number", "Write a number, such as 0.5 or -2e3.")
        self.index += 1
        return Number(value, place=self.since(start))

    def number_or_none(self) -> float | None:
        """The tools write NaN for a value that is not set."""
        value = self.number(nan=True).value
        return None if isnan(value) else value

    def choose(self, names: Names[T], what: str) -> T:
        """What the next word stands for."""
        if not self.peek():
            raise self.unexpected(f"a {what}", suggest("", names))
        found = names.get(self.peek())
        if found is None:
            raise names.unknown(self.peek(), what, self.place())
        self.index += 1
        return found

    def unexpected(self, wanted: str, fix: str | None = None) -> BrainError:
        found = quoted(self.peek()) if self.peek() else self._end
        return BrainError(
            f"expected {wanted}, but found {found}", self.place(), fix or f"Write {wanted} here."
        )

    def line(self, index: int) -> int:
        return self._segments[bisect_right(self._firsts, index) - 1][0]

    def place(self, index: int | None = None) -> Place:
        """Where a word stands; by default, the next one."""
        index = self.index if index is None else index
        number = bisect_right(self._firsts, index) - 1
        line, offset, text = self._segments[number]
        if index >= self.count:
            return Place(self.source, line, offset + len(text.rstrip()) + 1)
        # Most places asked for are a statement's first or last word, which need no second scan.
        word, following = self.all[index], self._firsts[number + 1 : number + 2] or [self.count]
        if index == self._firsts[number]:
            return Place(self.source, line, offset + text.find(word) + 1, len(word))
        if index == following[0] - 2 and self.all[index + 1] == ";" != word:
            return Place(self.source, line, offset + text.rfind(word) + 1, len(word))
        if self._spans[0] != number:
            self._spans = (number, [match.span() for match in self._pattern.finditer(text)])
        start, stop = self._spans[1][index - self._firsts[number]]
        return Place(self.source, line, offset + start + 1, stop - start)

    def since(self, index: int) -> Place:
        """From an earlier word to the last one taken, or to the end of the earlier one's line."""
        first, last = self.place(index), self.place(max(index, self.index - 1))
        stop = last.column + last.length if last.line == first.line else len(first.text) + 1
        return Place(self.source, first.line, first.column, stop - first.column)


def trimmed(source: Source, line: int, start: int, stop: int) -> Place:
    """The place of a slice of a line, less the blanks around it."""
    text = source.lines[line - 1][start:stop]
    return Place(source, line, start + len(text) - len(text.lstrip()) + 1, len(text.strip()))


def _loosely(name: str) -> str:
    # fuzzylite drops what is not a letter, digit, "_" or "." from the names that it declares.
    return re.sub(r"[^\w.]", "", name).casefold() or name


class Names(Generic[T]):
    """A look-up by exact name, or else by the one name that differs only in case or punctuation."""

    def __init__(self, entries: Mapping[str, T]) -> None:
        self.exact = entries
        self._loose: dict[str, T | None] | None = None

    def __iter__(self) -> Iterator[str]:
        return iter(self.exact)

    def get(self, name: str) -> T | None:
        if name in self.exact:
            return self.exact[name]
        if self._loose is None:
            self._loose = {}
            for known, entry in self.exact.items():
                key = _loosely(known)
                self._loose[key] = entry if self._loose.get(key, entry) == entry else None
        return self._loose.get(_loosely(name)) if name[:1].isalnum() or name[:1] == "_" else None

    def unknown(self, name: str, what: str, place: Place | None) -> BrainError:
        return BrainError(f"there is no {what} called {quoted(name)}", place, suggest(name, self))


TRUTHS = Names({"true": True, "false": False})
