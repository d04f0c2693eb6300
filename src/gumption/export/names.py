"""Valid, distinct identifiers from any names at all."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from gumption.export.syntax import Naming

_MAX_LENGTH = 48  # characters; C99 tells identifiers apart by their first 63
_WORD = re.compile(r"u[0-9a-f]{4,5}(?![a-z0-9])|[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z]+[0-9]*|[0-9]+")


def words_of(name: str, fallback: str = "value") -> list[str]:
    """Lower-case ASCII words, of which the first starts with a letter.

    Accents are dropped, and the letters of other scripts are given by number: ж is u0436.
    """
    plain = "".join(map(_in_ascii, unicodedata.normalize("NFKD", name)))
    words = [word.lower() for word in _WORD.findall(plain[:_MAX_LENGTH])]
    return words if words and words[0][0].isalpha() else [fallback, *words]


def _in_ascii(char: str) -> str:
    if char.isascii():
        return char
    if char.casefold().isascii():
        return char.casefold()
    if unicodedata.combining(char):
        return ""
    return f" u{ord(char):04x}_" if char.isalnum() else " "


def snake_case(words: list[str]) -> str:
    return "_".join(words)


def upper_case(words: list[str]) -> str:
    return "_".join(words).upper()


def pascal_case(words: list[str]) -> str:
    joined = "_".join(map(str.capitalize, words))
    return re.sub(r"(?<![0-9])_|_(?![0-9])", "", joined)  # 1_2 must not become 12


def camel_case(words: list[str]) -> str:
    joined = pascal_case(words)
    return joined[0].lower() + joined[1:]


class Namespace:
    """Hands out identifiers, none of them twice."""

    def __init__(self, reserved: str) -> None:
        self._reserved = re.compile(reserved)
        self._taken: set[str] = set()
        self._repeats: Counter[str] = Counter()

    def claim(self, name: str, naming: Naming, **context: str) -> str:
        """A keyword gains an underscore, and a repeat a number."""
        pieces = {key: snake_case(words_of(text)) for key, text in context.items()}
        own = snake_case(words_of(name))
        words = naming.pattern.format(name=own, **pieces).split("_")
        spelled = plain = self._unreserved(naming.case(words))
        while spelled in self._taken:
            self._repeats[plain] += 1
            spelled = self._unreserved(naming.case([*words, str(self._repeats[plain] + 1)]))
        self._taken.add(spelled)
        return spelled

    def claim_all(self, names: Sequence[str], naming: Naming, **context: str) -> list[str]:
        """Names that need no change go first, so that they keep their spelling."""
        order = sorted(range(len(names)), key=lambda k: names[k] != snake_case(words_of(names[k])))
        claimed = {k: self.claim(names[k], naming, **context) for k in order}
        return [claimed[k] for k in range(len(names))]

    def _unreserved(self, identifier: str) -> str:
        return identifier + "_" if self._reserved.fullmatch(identifier) else identifier


def any_of(names: str) -> str:
    """A regular expression for any of these, which are separated by white space."""
    return "|".join(names.split())
