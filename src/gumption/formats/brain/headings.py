"""Reading the words that follow a variable's name, such as `0..10 by centroid default 0`."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from math import inf

from gumption.formats.brain.tokens import CONSTANTS, Cursor, Token
from gumption.model import Kind
from gumption.model.vocabulary import COMBINATIONS, DISJUNCTIONS, METHODS
from gumption.support import limits
from gumption.support.errors import Place, suggest

METHOD_WORDS = {
    "max": "max_method",
    "average": "weighted_average",
    "sum": "weighted_sum",
    "strongest": "strongest_term",
}
# The words that may follow a name. `range` stands for `0..10`, and `one` for `one of a, b`.
_KINDS = ("flag", "range", "one")
_CRISP = (*_KINDS, "default", "initial", "clamped", "persists", "keep", "timer")
_FUZZY = ("range", "default", "clamped", "persists", "keep", "by", "combine", "aggregate")
_WORDS = {
    "input": (*_KINDS, "default", "optional", "clamped", "unclamped", "wraps"),
    "output": (*_CRISP, *_FUZZY, "crisp", "highest", "blend", "sum", "="),
    "let": ("flag", "range", "default", "clamped", "persists", "highest", "blend", "sum", "="),
    "stage": _FUZZY,
    "working": _CRISP,
    "symbol": (*_KINDS, "default", "initial", "clamped"),
    "memory": (*_KINDS, "default", "initial", "clamped", "="),
    "counter": ("range", "initial", "clamped", "="),
    "timer": ("range", "initial", "clamped", "="),
}
VARIABLE_HEADINGS = tuple(_WORDS)


@dataclass
class Heading:
    keyword: str
    name: str
    place: Place
    said: dict[str, Token] = field(default_factory=dict)
    kind: Kind = "number"
    low: float = -inf
    high: float = inf
    options: tuple[str, ...] = ()
    values: dict[str, float] = field(default_factory=dict)  # default and initial
    methods: dict[str, str] = field(default_factory=dict)  # by, combine and aggregate

    def only(self, cursor: Cursor, allowed: Collection[str], what: str) -> None:
        for word, token in self.said.items():
            if word not in allowed:
                shown = "a range" if word == "range" else f"'{token.text}'"
                raise cursor.error(f"{shown} does not apply to {what}", "Leave it out.", token)


def new_name(cursor: Cursor) -> Token:
    """The name that a line declares."""
    name = cursor.name("a name")
    if name.key in CONSTANTS or name.key in ("not", "and", "or", "is", "then", "with"):
        raise cursor.error(
            f"'{name.text}' already means something", "Put it in quotes wherever it stands.", name
        )
    return name


def read_range(cursor: Cursor) -> tuple[float, float]:
    first = cursor.token
    low = cursor.number("a range").value
    cursor.expect("..", "Write a range like 0..100.")
    high = cursor.number("the top of the range").value
    if not low <= high:
        raise cursor.error(
            f"the range {low:g}..{high:g} is empty", "Put the lower end first.", first
        )
    return low, high


def read_heading(cursor: Cursor) -> Heading:
    """Read to the end of the line, or past the `=` or `highest` that starts a definition."""
    keyword = cursor.take().key
    name = new_name(cursor)
    heading = Heading(keyword, name.text, cursor.place(name))
    while not cursor.done:
        cursor.refuse_decimal_comma()
        cursor.accept(",")
        cursor.accept("in")
        token = cursor.token
        word = "range" if cursor.at_number else token.key
        if word not in _WORDS[keyword] or token.key == "range":
            known = {"one": "one of", "keep": "keep last", "range": "0..10"}
            fix = suggest(token.text, (known.get(word, word) for word in _WORDS[keyword]))
            raise cursor.expected(f"a word that describes '{name.text}'", fix)
        if word in heading.said:
            raise cursor.error("this has been said already", "Keep one of the two.")
        heading.said[word] = token
        if word == "range":
            heading.low, heading.high = read_range(cursor)
            continue
        cursor.take()
        if word == "highest" or (word == "=" and keyword in ("output", "let")):
            break
        _read_detail(cursor, heading, word)
    _refuse_both(cursor, heading, ("flag", "one"), ("clamped", "unclamped", "wraps"))
    _refuse_both(cursor, heading, ("initial", "="), ("blend", "sum", "by"))
    return heading


def _read_detail(cursor: Cursor, heading: Heading, word: str) -> None:
    if word == "flag":
        heading.kind = "flag"
    elif word == "one":
        cursor.expect("of", "Write 'one of' and then the options.")
        heading.kind = "choice"
        heading.options = tuple(token.text for token in cursor.names("the name of an option"))
        refuse_too_many(cursor, len(heading.options), "options")
    elif word == "keep":
        cursor.expect("last")
    elif word in ("default", "initial", "="):
        heading.values["initial" if word == "=" else word] = _read_value(cursor, heading)
    elif word == "by":
        heading.methods[word] = cursor.phrase("a method", METHODS, METHOD_WORDS)
    elif word in ("combine", "aggregate"):
        cursor.accept("by")
        known = (*COMBINATIONS, "none") if word == "combine" else DISJUNCTIONS
        heading.methods[word] = cursor.phrase(f"a way to {word}", known)


def _read_value(cursor: Cursor, heading: Heading) -> float:
    token = cursor.token
    if heading.options:
        if token.text not in heading.options:
            what = f"an option of '{heading.name}'"
            raise cursor.expected(what, suggest(token.text, heading.options))
        return float(heading.options.index(cursor.take().text))
    if token.key in ("true", "false") and "range" not in heading.said:
        heading.kind = "flag"
    return cursor.number("a number, true or false").value


def _refuse_both(cursor: Cursor, heading: Heading, *groups: tuple[str, ...]) -> None:
    for group in groups:
        tokens = [token for word, token in heading.said.items() if word in group]
        if len(tokens) > 1:
            cause = f"'{tokens[1].text}' cannot go with '{tokens[0].text}'"
            raise cursor.error(cause, "Keep one of the two.", tokens[1])


def refuse_too_many(cursor: Cursor, count: int, what: str) -> None:
    if count > limits.TERMS:
        cause = f"this is over the limit of {limits.TERMS:,} {what}"
        raise cursor.error(cause, "Split it in two.", cursor.tokens[0])
