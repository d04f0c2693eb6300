"""The values of a section's settings, such as METHOD, RANGE and DEFAULT."""

from __future__ import annotations

from collections.abc import Callable
from math import isnan
from typing import TypeVar

from gumption.formats.classic.words import TRUTHS, Names, Words
from gumption.formats.fcl.outline import Section, read_range
from gumption.support.errors import Place

T = TypeVar("T")

_LOCKS = Names({"PREVIOUS": "previous", "VALID": "previous", "RANGE": "range"})


class Settings:
    def __init__(self, words: Words, section: Section) -> None:
        self.section = section
        self._words = words

    def place(self, key: str) -> Place:
        span = self.section.settings.get(key)
        return self._words.place(span.start) if span else self.section.place

    def spelling(self, key: str) -> str:
        span = self.section.settings.get(key)
        return self._words.all[span.start] if span else ""

    def choice(self, key: str, names: Names[T], what: str) -> T | None:
        if self.spelling(key).lower() in ("none", ";"):  # how fuzzylite writes a norm left unset
            return None
        return self._read(key, lambda words: words.choose(names, what))

    def range(self) -> tuple[float, float] | None:
        return self._read("range", read_range)

    def is_enabled(self) -> bool:
        return self.choice("enabled", TRUTHS, "truth value") is not False

    def locks(self) -> list[str]:
        def read(words: Words) -> list[str]:
            locks = [words.choose(_LOCKS, "kind of LOCK")]
            while words.accept("|"):
                locks.append(words.choose(_LOCKS, "kind of LOCK"))
            return locks

        return self._read("lock", read) or []

    def default(self) -> tuple[float | None, bool] | None:
        """The value when no rule fires, and whether the last value is kept instead."""

        def read(words: Words) -> tuple[float | None, bool]:
            if words.accept("nc"):
                return None, True
            value = words.number(nan=True).value
            if keeps := words.accept("|"):
                words.expect("NC")
            return None if isnan(value) else value, keeps

        return self._read("default", read)

    def _read(self, key: str, read: Callable[[Words], T]) -> T | None:
        if (span := self.section.settings.get(key)) is None:
            return None
        self._words.index = span.start
        value = read(self._words)
        if self._words.index != span.stop:
            raise self._words.unexpected("';'", "End it here; write numbers with a decimal point.")
        return value
