"""The language's words, by where they may stand, for highlighting and completion.

Few are reserved: most are keywords only in their place, and free as names elsewhere.
"""

from __future__ import annotations

from collections.abc import Iterable

from gumption.formats.brain.blocks import HEADINGS, NODE_WORDS
from gumption.formats.brain.declarations import VARIABLE_WORDS
from gumption.formats.brain.lists import ITEM_HEADINGS
from gumption.formats.brain.rules import SETTING_WORDS
from gumption.formats.brain.testing import STEP_WORDS
from gumption.formats.brain.tokens import CONSTANTS
from gumption.model import vocabulary

__all__ = ["HEADINGS", "ITEM_HEADINGS", "NODE_WORDS"]

FUNCTION_NAMES = tuple(dict.fromkeys((*vocabulary.NAMED_CALLS, *vocabulary.AGGREGATES)))
AGGREGATE_WORDS = ("for", "where")
HEDGE_WORDS = (*vocabulary.HEDGES, "power")
OPERATOR_WORDS = ("and", "or", "not", "is", "of", "in", "time in")
CONSTANT_WORDS = (*CONSTANTS, "pi", "dt")

# By a block's heading: the words that start a line under it,
LINE_STARTS: dict[str, tuple[str, ...]] = {
    "rules": ("if", "always"),
    "chunk": ("if", "else", "always", "chunk"),
    "states": ("any",),
    "test": STEP_WORDS,
    "net": ("layer", "weights", "seed"),
    **dict.fromkeys(("tree", "subtree"), NODE_WORDS),
}
# those that stand further along the heading,
_PHRASES = {
    "one": ("one of",),
    "keep": ("keep last",),
    "highest": ("highest", "margin", "hold"),
    "combine": ("combine", "none"),
    "range": (),
    "=": (),
}
HEADING_WORDS: dict[str, tuple[str, ...]] = {
    **{
        heading: tuple(dict.fromkeys(p for word in words for p in _PHRASES.get(word, (word,))))
        for heading, words in VARIABLE_WORDS.items()
    },
    "param": ("point", "point3", "in"),
    **dict.fromkeys(("subtree", "action"), ("flag", "point", "point3", "one of")),
    "rules": (*SETTING_WORDS, "by"),
    "table": ("from", *SETTING_WORDS, "by"),
    "chunk": ("all", "when"),
    "states": ("crisp", "by", "max-min"),
    "net": ("from", "to"),
    "each": ("up to", "remembered for", "shared"),
    "pick": ("from", "where", "by", "margin", "hold"),
    "use": ("as", "dialect", "block", "with"),
}
# and those that stand further along a line under it.
BODY_WORDS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(VARIABLE_WORDS, ("height",)),
    **dict.fromkeys(("output", "let"), ("height", "when")),
    "rules": ("then", "with", "shaped", "nothing"),
    "chunk": ("if", "then", "nothing", "all", "when"),
    "states": ("start", "when", "rate", "after", "then", "nothing"),
    "net": ("without", "bias"),
    "test": ("with", "within", "for"),
    **dict.fromkeys(
        ("tree", "subtree"),
        (
            "until",
            "for",
            "as",
            "margin",
            "when",
            "nothing",
            "sequence",
            "selector",
            "from",
            "where",
            "by",
        ),
    ),
}
# Spellings that are read, but never suggested.
OTHER_SPELLINGS = ("max_min", "biases", "yes", "no")


def highlighted() -> dict[str, dict[str, list[str]]]:
    """By a block's heading: its keywords further along the heading, and under it."""

    def words(*groups: Iterable[str]) -> list[str]:
        return sorted({word for group in groups for word in group})

    return {
        heading: {
            "heading": words(HEADING_WORDS.get(heading, ()), OPERATOR_WORDS, AGGREGATE_WORDS),
            "first": words(LINE_STARTS.get(heading, ())),
            "later": words(BODY_WORDS.get(heading, ()), OPERATOR_WORDS, AGGREGATE_WORDS),
        }
        for heading in HEADINGS
    }
