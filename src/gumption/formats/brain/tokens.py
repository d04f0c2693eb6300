"""Splitting one line into names, numbers and signs, and stepping through them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from itertools import islice, takewhile
from typing import Literal, NamedTuple

from gumption.model import Number
from gumption.model.text import ESCAPES, WORD
from gumption.support import limits
from gumption.support.errors import BrainError, Place, Source, suggest

_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<name>{WORD})
      | (?P<number>(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?!\w))
      | (?P<sign>\.\.|\.[xyz]\b|->|\*\*|[<>=!+-]=|[-+*/%^<>=(),−–×÷≤≥≠→…])
      | (?P<quoted>"(?:[^"\\]|\\.)*+"|“[^“”]*+”)
      | (?P<end>\#|$)
      | (?P<stray>\w+|.)
    )""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|U0010[0-9a-fA-F]{4}|.)")
# What word processors and mathematicians put for our signs.
_SIGNS = {"−": "-", "–": "-", "×": "*", "÷": "/", "≤": "<=", "≥": ">=", "≠": "!=", "→": "->"}
_SIGNS |= {"…": "..", "**": "^"}
_CHOOSE = "To choose between two values, write 'choose(condition, a, b)'."
_STRAY_FIXES = {
    "?": _CHOOSE,
    "&": "Write 'and'.",
    "|": "Write 'or'.",
    "!": "Write 'not'.",
    "'": 'Put names in double quotes: "like this".',
    ":": "Leave it out: indenting is what groups lines.",
    ";": "Leave it out: each statement has a line of its own.",
    **dict.fromkeys("[]{}", "Use round brackets."),
    **dict.fromkeys('"“', "Close the quotes on the same line."),
}

CONSTANTS = {"true": 1.0, "false": 0.0, "inf": float("inf"), "nan": float("nan")}


class Token(NamedTuple):
    kind: Literal["name", "number", "sign", "end"]
    text: str  # a quoted name has lost its quotes and escapes
    key: str  # a sign, or a bare word in lower case; otherwise empty
    line: int
    column: int
    length: int

    def touches(self, following: Token) -> bool:
        return self.line == following.line and self.column + self.length == following.column


def tokens_of(source: Source, line: int, earlier: int = 0) -> list[Token]:
    """One line's tokens, in a statement that already has `earlier` from the lines above."""
    tokens, code = [], source.lines[line - 1]
    if (room := limits.TAPE_STEPS - earlier) < len(code):  # counting is far quicker than reading
        kinds = (found.lastgroup for found in _TOKEN.finditer(code))
        if sum(1 for _ in islice(takewhile(lambda kind: kind != "end", kinds), room + 1)) > room:
            cause = f"this statement is over the limit of {limits.TAPE_STEPS:,} tokens"
            raise BrainError(cause, Place(source, line), "Split it up.")
    for found in _TOKEN.finditer(code):
        kind = found.lastgroup or "end"
        text = found[kind]
        column, length = found.start(kind) + 1, len(text)
        if kind == "name":
            tokens.append(Token("name", text, text.lower(), line, column, length))
        elif kind == "sign":
            tokens.append(Token("sign", text, _SIGNS.get(text, text), line, column, length))
        elif kind == "number":
            tokens.append(Token("number", text, "", line, column, length))
        elif kind == "quoted":
            name = _unquoted(text, Place(source, line, column, length))
            tokens.append(Token("name", name, "", line, column, length))
        elif kind == "end":
            break
        else:
            raise BrainError(
                f"{text[:40]!r} is not a name, a number or an operator",
                Place(source, line, column, length),
                _STRAY_FIXES.get(text, 'If it belongs to a name, put the name in "quotes".'),
            )
    return tokens


def _unquoted(text: str, place: Place) -> str:
    def unescape(found: re.Match[str]) -> str:
        code = found[1]
        if len(code) > 1 and not 0xD800 <= int(code[1:], 16) <= 0xDFFF:
            return chr(int(code[1:], 16))
        if code not in ESCAPES:
            raise BrainError(
                f"\\{code} is not an escape",
                place,
                'Use \\", \\\\, \\n, \\t or \\u00e9. In a path, write / between folders.',
            )
        return ESCAPES[code]

    return _ESCAPE.sub(unescape, text[1:-1])


class Cursor:
    """The tokens of one statement. `token` is the next to be read."""

    def __init__(self, source: Source, tokens: list[Token], indent: int = 0) -> None:
        last = tokens[-1]
        self.source = source
        self.indent = indent
        self.tokens = [*tokens, Token("end", "", "", last.line, last.column + last.length, 0)]
        self.position = 0
        self.token = tokens[0]

    @property
    def done(self) -> bool:
        return self.token.kind == "end"

    def peek(self, ahead: int = 1) -> Token:
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def take(self) -> Token:
        token = self.token
        if token.kind != "end":
            self.position += 1
            self.token = self.tokens[self.position]
        return token

    def accept(self, *keys: str) -> bool:
        """Step over the next token if it is one of these words or signs."""
        if self.token.key not in keys:
            return False
        self.take()
        return True

    def expect(self, key: str, fix: str | None = None) -> None:
        if not self.accept(key):
            raise self.expected(f"'{key}'", fix or f"Put '{key}' here.")

    def finish(self, fix: str | None = None) -> None:
        if not self.done:
            raise self.expected(
                "the end of the line", fix or "Put an operator before it, or remove it."
            )

    def name(self, what: str) -> Token:
        if self.token.kind != "name":
            raise self.expected(what, 'A name starts with a letter, or is in "quotes".')
        return self.take()

    def names(self, what: str) -> list[Token]:
        names = [self.name(what)]
        while self.accept(","):
            names.append(self.name(what))
        return names

    @property
    def at_number(self) -> bool:
        token = self.peek() if self.token.key in ("-", "+") else self.token
        return token.kind == "number" or token.key in CONSTANTS

    def number(self, what: str = "a number") -> Number:
        """A written number with its sign, or true, false, inf or nan."""
        if not self.at_number:
            raise self.expected(what, "Write it in digits, such as 2.5.")
        first = self.token
        self.accept("-", "+")
        token = self.take()
        value = CONSTANTS[token.key] if token.key else float(token.text)
        return Number(-value if first.key == "-" else value, place=self.since(first))

    def whole_number(self, what: str, least: int, most: int) -> int:
        number = self.number(what)
        if not (least <= number.value <= most and number.value.is_integer()):
            raise BrainError(
                f"{what} cannot be {number.value:g}",
                number.place,
                f"Use a whole number from {least} to {most:,}.",
            )
        return int(number.value)

    def version(self, newest: int) -> None:
        """The number that ends a version line."""
        first = self.token
        version = self.whole_number("the version", 1, 10**9)
        if version > newest:
            cause = f"the file is in version {version}, but this Gumption reads up to {newest}"
            raise self.error(cause, "Upgrade Gumption.", first)
        self.finish()

    def phrase(self, what: str, known: Iterable[str], aliases: Mapping[str, str] = {}) -> str:
        """One of `known`, which may be written with spaces for its underscores."""
        meanings = {**{name: name for name in known}, **aliases}
        for count in (3, 2, 1):
            words = "_".join(self.peek(ahead).key for ahead in range(count))
            if words in meanings:
                for _ in range(count):
                    self.take()
                return meanings[words]
        raise self.expected(what, suggest(self.token.text, meanings))

    def place(self, token: Token) -> Place:
        return Place(self.source, token.line, token.column, token.length)

    def since(self, first: Token) -> Place:
        """From `first` to the last token read, or to the end of `first`'s line."""
        last = self.tokens[self.position - 1]
        if last.line == first.line:
            end = last.column + last.length
        else:
            end = len(self.source.lines[first.line - 1].rstrip()) + 1
        return Place(self.source, first.line, first.column, end - first.column)

    def error(self, cause: str, fix: str, at: Token | None = None) -> BrainError:
        return BrainError(cause, self.place(at or self.token), fix)

    def expected(self, what: str, fix: str) -> BrainError:
        self.refuse_decimal_comma()
        if self.token.key == "if" and any(t.key == "else" for t in self.tokens[self.position :]):
            fix = _CHOOSE
        found = "the line ends" if self.done else f"found '{self.token.text[:40]}'"
        return self.error(f"expected {what}, but {found}", fix)

    def refuse_decimal_comma(self) -> None:
        before, comma, after = self.tokens[self.position - 1], self.token, self.peek()
        between_digits = comma.key == "," and before.kind == after.kind == "number"
        if between_digits and before.touches(comma) and comma.touches(after):
            raise self.error(
                f"'{before.text},{after.text}' looks like a number with a decimal comma",
                f"Write {before.text}.{after.text}, or put a space between two numbers.",
            )
