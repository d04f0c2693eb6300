"""Names, flags and options, as people type them and as spreadsheets rewrite them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from gumption.support.errors import BrainError, suggest

if TYPE_CHECKING:
    from gumption.support.numbers import NumberFormat

# A spreadsheet saves TRUE and FALSE in its own language.
FLAG_WORDS = {
    **dict.fromkeys(("true", "yes", "on"), 1.0),
    **dict.fromkeys(("false", "no", "off"), 0.0),
    **dict.fromkeys(("wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "истина"), 1.0),
    **dict.fromkeys(("falsch", "faux", "falso", "onwaar", "ложь"), 0.0),
}


def fold_name(name: str) -> str:
    """A name without its letter case, its spacing, or the marks that a spreadsheet may add."""
    text = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_\ufeff\u200b]+", "", text).lstrip("'#")


def option_index(options: Sequence[str], text: str, numbers: NumberFormat | None = None) -> int:
    """The option that `text` names, as typed or as a spreadsheet rewrites it, or else indexes."""
    if text in options:
        return options.index(text)
    key, number = fold_name(text), None
    matches = [k for k, option in enumerate(options) if fold_name(option) == key]
    if not matches and key in FLAG_WORDS:
        matches = [
            k for k, o in enumerate(options) if FLAG_WORDS.get(fold_name(o)) == FLAG_WORDS[key]
        ]
    with suppress(ValueError):
        number = float(numbers.plain(text) if numbers else text)
    values = {}  # of the options that are numbers
    for k, option in enumerate(options):
        with suppress(ValueError):
            values[k] = float(option)
    matches = matches or [k for k, value in values.items() if value == number]
    if len(matches) == 1:
        return matches[0]
    # Among the options 1, 2 and 3, a number cannot be an index as well.
    indexes = range(len(options))
    if number in indexes and not any(v in indexes and v != k for k, v in values.items()):
        assert number is not None
        return int(number)
    raise BrainError(f"there is no option {text!r:.60}", fix=suggest(text, options))
