"""The sections of an FCL file, and their settings.

Terms and rules are only marked out, since their meaning depends on the dialect and on variables
that may be declared later.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from gumption.formats.classic.dialects import warn_of_title
from gumption.formats.classic.words import TRUTHS, Names, Words, quoted, to_number
from gumption.formats.sizes import (
    check_rule_count,
    check_section_count,
    check_term_count,
    count_rules,
)
from gumption.support import limits
from gumption.support.errors import BrainError, Place, Source, suggest, warn

_WORDS = re.compile(
    r"[^\W\d]\w*(?:\.\w+)*|\.\.+|:=|\*\*"
    r"|(?:\d+(?:\.(?!\.)\d*)?|\.\d+)(?:[eE][-+]?\d+)?(?!\w)|\w+|\S"
)
_COMMENT = re.compile(
    r"\(\*.*?(?:\*\)|\Z)|/\*.*?(?:\*/|\Z)|(?://|#|^[ \t]*%)[^\n]*", re.DOTALL | re.MULTILINE
)
_RANGE_COMMENT = re.compile(
    r"RANGE\s*(?::=\s*)?\(\s*(\S{1,40}?)\s*\.\.\s*([^\s)]{1,40})\s*\)", re.I
)

_ROLES = {"var_input": "input", "var_output": "output", "var": "local"}
_SETTINGS = {
    "FUZZIFY": ("range", "lock", "enabled"),
    "DEFUZZIFY": ("range", "lock", "enabled", "method", "accu", "default"),
    "RULEBLOCK": ("and", "or", "act", "accu", "enabled"),
}
_OPENERS = (*_ROLES, "fuzzify", "defuzzify", "ruleblock", "option", "options", "function_block")
_CLOSERS = ("var", "fuzzify", "defuzzify", "ruleblock", "option", "options", "function_block")
_BOUNDARIES = frozenset((";", "", *_OPENERS[:2], *_OPENERS[3:6], *(f"end_{c}" for c in _CLOSERS)))
_KEYS = frozenset((*_SETTINGS["DEFUZZIFY"], *_SETTINGS["RULEBLOCK"], "accum"))
KEYWORDS = _BOUNDARIES | {"var", "option", "function_block"}
_AFTER_A_TITLE = KEYWORDS - {";"} | {":="}
_TYPES = Names(
    dict.fromkeys(("REAL", "LREAL", "INT", "SINT", "DINT", "LINT", "UINT", "BOOL"), True)
)
T = TypeVar("T")

_LOCKS = Names({"PREVIOUS": "previous", "VALID": "previous", "RANGE": "range"})


@dataclass(frozen=True, slots=True)
class WordRange:
    """A statement, by the indexes of its keyword, of its value, and of the word after it."""

    keyword: int
    start: int
    stop: int


@dataclass
class Declared:
    name: str
    role: str
    place: Place
    initial: float | None = None
    range: tuple[float, float] | None = None
    has_colon: bool = True


@dataclass
class Section:
    """A FUZZIFY, DEFUZZIFY or RULEBLOCK. `items` are its terms or rules."""

    kind: str
    name: str
    place: Place
    settings: dict[str, WordRange] = field(default_factory=dict)
    items: list[WordRange] = field(default_factory=list)


@dataclass
class FunctionBlock:
    name: str
    place: Place
    declared: list[Declared] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)

    def of_kind(self, *kinds: str) -> list[Section]:
        return [section for section in self.sections if section.kind in kinds]


class ParsedFile:
    def __init__(self, source: Source) -> None:
        self._range_comments: dict[int, tuple[float, float]] = {}
        self._rules = 0
        code = self._without_comments(source)
        count_rules(source, code, r"(?:^|;)[ \t]*rule\b")
        lines = code.split("\n")
        self.words = Words(
            source,
            _WORDS,
            ((number, 0, line) for number, line in enumerate(lines, 1)),
            end="the end of the file",
        )
        self._skip_title()
        self.blocks = [self._function_block()]
        while self.words.peek():
            self.blocks.append(self._function_block())

    def _without_comments(self, source: Source) -> str:
        line, counted = 1, 0

        def blank(match: re.Match[str]) -> str:
            nonlocal line, counted
            line, counted = line + source.text.count("\n", counted, match.start()), match.start()
            comment = match[0].lstrip()
            mark = comment[0] if comment[0] in "#%" else comment[:2]
            closer = {"(*": "*)", "/*": "*/"}.get(mark, "")
            if not comment[len(mark) :].endswith(closer):
                place = Place(source, line, counted - source.text.rfind("\n", 0, counted), 2)
                raise BrainError("this comment never ends", place, f"Close it with {closer}")
            if found := _RANGE_COMMENT.search(comment[:200]):
                low, high = to_number(found[1]), to_number(found[2])
                if mark == "(*" and low is not None and high is not None:
                    self._range_comments[line] = low, high
            return re.sub(r"[^\n]", " ", match[0])

        return _COMMENT.sub(blank, source.text)

    def _skip_title(self) -> None:
        words = self.words
        first = next(at for at, word in enumerate(words.all) if word.lower() in _AFTER_A_TITLE)
        if first and words.all[first].lower() == "function_block":
            warn_of_title(words.place())
            words.index = first

    def _function_block(self) -> FunctionBlock:
        words = self.words
        words.expect(
            "FUNCTION_BLOCK", "A model lies between FUNCTION_BLOCK and END_FUNCTION_BLOCK."
        )
        block = FunctionBlock(*self._heading())
        while not words.accept("end_function_block"):
            keyword = words.peek().lower()
            if not keyword:
                cause = "the file ends without END_FUNCTION_BLOCK, so it may have been cut off"
                raise BrainError(cause, words.place(), "If it is complete, add END_FUNCTION_BLOCK.")
            if keyword not in _OPENERS[:-1] and keyword != ";":
                known = [*(each.upper() for each in _OPENERS[:6]), "END_FUNCTION_BLOCK"]
                raise words.unexpected("a section or END_FUNCTION_BLOCK", suggest(keyword, known))
            words.take()
            if keyword in _ROLES:
                self._declarations(block, _ROLES[keyword])
            elif keyword.startswith("option"):
                self._skip_options()
            elif keyword != ";":
                block.sections.append(self._section(keyword.upper()))
            check_section_count(max(len(block.declared), len(block.sections)), block.place)
        words.accept(";")
        return block

    def _heading(self) -> tuple[str, Place]:
        """The name, if any, after the keyword just taken. It may have hyphens or blanks."""
        words = self.words
        keyword, start = words.index - 1, words.index
        while words.line(words.index) == words.line(keyword) and not self._at_statement():
            words.take()
        if start == words.index and not self._at_statement() and words.peek(1) != ":":
            words.take()  # a name on the next line
        if start == words.index:
            return "", words.place(keyword)
        return words.since(start).span.strip(), words.since(start)

    def _at_statement(self) -> bool:
        word = self.words.peek().lower()
        if word in _KEYS:
            return self.words.peek(1) in (":", ":=", "=")
        return word in KEYWORDS or word in ("term", "rule")

    def _skip_options(self) -> None:
        place = self.words.place(self.words.index - 1)
        while not self.words.accept("end_option", "end_options"):
            if not self.words.take():
                raise BrainError("this block never ends", place, "Add END_OPTION.")
        warn("options for a particular controller are ignored", place, "Remove them.")

    def _declarations(self, block: FunctionBlock, role: str) -> None:
        words = self.words
        latest: list[Declared] = []
        while not words.accept("end_var"):
            if words.accept(";"):
                continue
            if latest and words.peek().lower() == "range" and words.peek(2) == "(":
                words.index += 2
                bounds = read_range(words)
                for declared in latest:
                    declared.range = bounds
                continue
            latest = [self._declared(role)]
            while words.accept(","):
                latest.append(self._declared(role))
            has_colon = words.accept(":")
            words.choose(_TYPES, "type")
            noted = self._range_comments.get(words.line(words.index - 1))
            initial = words.number().value if words.accept(":=") else None
            for declared in latest:
                declared.has_colon, declared.initial, declared.range = has_colon, initial, noted
            block.declared += latest

    def _declared(self, role: str) -> Declared:
        words = self.words
        if words.peek().lower() in _BOUNDARIES or not re.match(r"\w", words.peek()):
            raise words.unexpected("a variable or END_VAR", "Declare one as: speed : REAL;")
        place = words.place()
        return Declared(words.take(), role, place)

    def _section(self, kind: str) -> Section:
        words = self.words
        section = Section(kind, *self._heading())
        if kind != "RULEBLOCK" and not section.name:
            raise words.unexpected("the name of a variable")
        item = "rule" if kind == "RULEBLOCK" else "term"
        while not words.accept(f"end_{kind.lower()}"):
            keyword, key = words.index, words.peek().lower().replace("accum", "accu")
            if words.accept(";"):
                continue
            if key != item and key not in _SETTINGS[kind]:
                known = [each.upper() for each in (item, *_SETTINGS[kind], f"end_{kind}")]
                fix = f"Add END_{kind} before this." if key in _BOUNDARIES else suggest(key, known)
                raise words.unexpected(f"{item.upper()}, a setting or END_{kind}", fix)
            words.take()
            if key == "rule":
                section.items.append(self._rule(keyword))
            elif key == "term":
                if words.peek(1) not in (":=", "=", ":"):
                    raise words.unexpected("a name and ':='", "Write: TERM low := (0, 1) (5, 0);")
                words.index += 2
                section.items.append(self._value(keyword))
                check_term_count(len(section.items), section.place)
            else:
                if not words.accept(":", ":=", "=") and words.peek() != "(":
                    raise words.unexpected("':=' or ':'")
                if earlier := section.settings.pop(key, None):
                    self._warn_of_repeat(earlier, keyword)
                section.settings[key] = self._value(keyword)
        return section

    def _warn_of_repeat(self, earlier: WordRange, keyword: int) -> None:
        words = self.words
        cause = f"this replaces the {quoted(words.all[keyword])} on line "
        warn(cause + str(words.line(earlier.keyword)), words.place(keyword), "Remove one.")

    def _value(self, keyword: int) -> WordRange:
        """Up to a semicolon, or to the next statement if that was left out."""
        start = self.words.index
        while not self._at_statement():
            self.words.take()
        return WordRange(keyword, start, self.words.index)

    def _rule(self, keyword: int) -> WordRange:
        words = self.words
        self._rules += 1
        if self._rules > limits.RULES:
            check_rule_count(self._rules, words.place(keyword))
        for _ in range(4):  # its label, such as 12, R3 or 1-a
            if words.peek().lower() not in (":", "if", *_BOUNDARIES):
                words.take()
        words.accept(":")
        every, stop = words.all, words.index
        while (word := every[stop].lower()) not in _BOUNDARIES and word != "rule":
            if word == ":":  # a setting, after a rule with no semicolon
                stop -= stop > words.index
                break
            stop += 1
        span = WordRange(keyword, words.index, stop)
        words.index = stop
        return span


def read_range(words: Words) -> tuple[float, float]:
    bracketed = words.accept("(")
    low = words.number().value
    if not words.accept("..", "..."):
        raise words.unexpected("'..'", "Write a range as (0 .. 2.5), with decimal points.")
    high = words.number().value
    if bracketed:
        words.expect(")", "Write a range as (0 .. 2.5), with decimal points.")
    return low, high


class Settings:
    def __init__(self, words: Words, section: Section) -> None:
        self.section = section
        self._words = words

    def place(self, key: str) -> Place:
        span = self.section.settings.get(key)
        return self._words.place(span.start) if span else self.section.place

    def word(self, key: str) -> str:
        span = self.section.settings.get(key)
        return self._words.all[span.start] if span else ""

    def choice(self, key: str, names: Names[T], what: str) -> T | None:
        if self.word(key).lower() in ("none", ";"):  # how fuzzylite writes a norm left unset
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
            value = words.number_or_none()
            if keeps := words.accept("|"):
                words.expect("NC")
            return value, keeps

        return self._read("default", read)

    def _read(self, key: str, read: Callable[[Words], T]) -> T | None:
        if (span := self.section.settings.get(key)) is None:
            return None
        self._words.index = span.start
        value = read(self._words)
        if self._words.index != span.stop:
            raise self._words.unexpected("';'", "End it here; write numbers with a decimal point.")
        return value
