"""The sections of a FIS file: [System], [InputN] and [OutputN] of `key=value` lines, and [Rules].

A rule is `inputs, outputs (weight) : connective`, where each term is given by its index.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isfinite

from gumption.formats.classic.dialects import Dialects, undecided, warn_of_title
from gumption.formats.classic.fuzzylite import WEIGHTED, with_carried_hedges
from gumption.formats.classic.words import Words, quoted, trimmed
from gumption.formats.fis.keywords import FUZZYLITE_ANY, FUZZYLITE_HEDGES
from gumption.formats.sizes import check_rule_count, check_section_count, check_term_count
from gumption.model import (
    And,
    Conclusion,
    Expression,
    FuzzyOutput,
    FuzzyRule,
    Hedge,
    Input,
    Is,
    Number,
    Or,
)
from gumption.support.errors import BrainError, Place, Source, closest, suggest, warn

_HEADING = re.compile(r"\[\s*(system|rules|input|output)\s*(\d{0,9})\s*\]", re.I)
_TERM_KEY = re.compile(r"mf\s*(\d{1,9})([ul]?)")
_CODE = re.compile(r"(?:'[^']*'|(?!//)[^#%])*+")  # up to a comment that is not inside a name
_VARIABLE_KEYS = ("Name", "Range", "NumMFs", "Enabled", "Default", "LockPrevious", "LockRange")
_KEYS = {
    "system": (
        *("Name", "Type", "Version", "NumInputs", "NumOutputs", "NumRules"),
        *("AndMethod", "OrMethod", "ImpMethod", "AggMethod", "DefuzzMethod"),
        "DisableStructuralChecks",
    ),
    "input": _VARIABLE_KEYS,
    "output": (*_VARIABLE_KEYS, "LockValid"),
}
_QUOTES = "'\"‘’“”"
_NUMBERS = re.compile(r"[^\s,;\[\]]+")
_NUMBERS_WITH_DECIMAL_COMMAS = re.compile(r"[^\s;\[\]]+")
_WORDS = re.compile(r"(?<=\()\d+,\d+(?=\))|[^\s,;():]+|[,():]")
_POWERS: dict[int, tuple[Hedge, ...]] = {0: (), 5: ("somewhat",), 20: ("very",)}


@dataclass
class Section:
    """Each value is held as its place. `items` are the terms or the rules, by number."""

    kind: str
    number: int
    place: Place
    settings: dict[str, Place] = field(default_factory=dict)
    items: dict[int, Place] = field(default_factory=dict)
    unknown: dict[str, Place] = field(default_factory=dict)  # keys that no tool has

    def text(self, key: str) -> str:
        return unquoted(self.settings[key].span) if key in self.settings else ""


def unquoted(text: str) -> str:
    return text.removesuffix(";").strip().strip(_QUOTES).strip()


def numbers_at(place: Place) -> Words:
    """The numbers in `[...]`. A comma separates them, or is a decimal comma if spaces do
    and no number has a decimal point.
    """
    text = place.span
    decimal = re.search(r"\d\s+[-+\d]", text) and not re.search(r"\.|,\D|\D,", text)
    return Words.at(place, _NUMBERS_WITH_DECIMAL_COMMAS if decimal else _NUMBERS)


def read_sections(source: Source) -> list[Section]:
    sections: dict[tuple[str, int], Section] = {}
    section = title = None
    for number, line in enumerate(source.lines, 1):
        if "#" in line or "%" in line or "//" in line:
            code = _CODE.match(line)
            line = code[0] if code else line
        if not line.strip():
            continue
        place = trimmed(source, number, 0, len(line))
        if line.lstrip().startswith("["):
            section = _begin(place)
            check_section_count(len(sections) + 1, place)
            if sections.setdefault((section.kind, section.number), section) is not section:
                raise BrainError("this section appears twice", place, "Renumber or remove it.")
        elif section is None and "=" not in line:
            title = title or place
        elif section is None:
            raise BrainError("expected [System]", place, "Start a comment with % or #.")
        elif section.kind == "rules":
            check_rule_count(len(section.items) + 1, place)
            section.items[len(section.items)] = place
        else:
            _add_setting(section, line, place)
    for section in sections.values():
        _check_unknown(section)
    if title and sections:
        warn_of_title(title)
    return sorted(sections.values(), key=lambda each: each.number)


def _begin(place: Place) -> Section:
    heading = _HEADING.fullmatch(place.span)
    if heading is None:
        fix = suggest(place.span, ("[System]", "[Input1]", "[Output1]", "[Rules]"))
        raise BrainError(f"there is no section called {quoted(place.span)}", place, fix)
    kind = heading[1].lower()
    return Section(kind, int(heading[2] or 1) if kind.endswith("put") else 0, place)


def _add_setting(section: Section, line: str, place: Place) -> None:
    head, equals, _ = line.partition("=")
    if not equals:
        raise BrainError("expected Key=value", place, "Add the '=', or put rules under [Rules].")
    key = head.strip().lower()
    value = trimmed(place.source, place.line, len(head) + 1, len(line))
    term = _TERM_KEY.fullmatch(key) if section.kind != "system" else None
    if key.startswith(("typered", "lower")) or (term and term[2]):
        raise BrainError(
            "this is a type-2 system, and only type-1 systems can be read",
            place,
            "Convert it to type 1, for instance by keeping only the upper membership functions.",
        )
    if term:
        check_term_count(len(section.items) + 1, place)
        if section.items.setdefault(int(term[1]), value) is not value:
            raise BrainError(f"{head.strip()} appears twice", place, "Renumber one of them.")
    elif key in map(str.lower, _KEYS[section.kind]):
        if section.settings.setdefault(key, value) is not value:
            raise BrainError(f"{head.strip()} appears twice", place, "Remove one of them.")
    else:
        section.unknown[head.strip()] = place


def _check_unknown(section: Section) -> None:
    """A key is spare unless it looks like another, or may stand for one that is missing."""
    for key, place in section.unknown.items():
        cause = f"there is no setting called {quoted(key)} here"
        if meant := closest(key.lower(), _KEYS[section.kind]):
            raise BrainError(cause, place, f"Did you mean '{meant}'?")
        deciding = (name for name in _KEYS[section.kind] if name.endswith(("Method", "Range")))
        missing = [
            name for name in deciding if name.lower() not in {"lockrange", *section.settings}
        ]
        if missing:
            raise BrainError(cause, place, f"Remove it, or call it {' or '.join(missing)}.")
        warn(f"{cause}, so it is ignored", place, "Remove it.")


def reciprocal(hedge: Hedge) -> Hedge:
    """Octave takes a power on a Sugeno conclusion as a root of the rule's strength."""
    if isinstance(hedge, str):
        return {"very": "somewhat", "somewhat": "very"}.get(hedge, hedge)
    return 1 / hedge


class IndexRuleReader:
    """Each clause is made once, and keeps the place where it first stood."""

    def __init__(
        self, inputs: Sequence[Input], outputs: Sequence[FuzzyOutput], dialects: Dialects
    ) -> None:
        self._inputs = [(each, dict[str, Expression | None]()) for each in inputs]
        self._outputs = [(each, dict[str, Conclusion | None]()) for each in outputs]
        self._dialects = dialects
        self._is_fuzzylite = dialects == ("fuzzylite",)
        self._fix = (
            f"Give {len(inputs)} input and {len(outputs)} output indexes, as in "
            f"'{' '.join('1' * len(inputs))}, {' '.join('1' * len(outputs))} (1) : 1'."
        )

    def read(self, place: Place) -> FuzzyRule | None:
        words = Words.at(place, _WORDS)
        clauses = []
        for variable, known in self._inputs:
            if (word := words.peek()) in known:
                words.index += 1
            else:
                known[word] = self._clause(words, variable)
            if (clause := known[word]) is not None:
                clauses.append(clause)
        if not words.accept(",") and "," in words.all:
            raise words.unexpected("','", self._fix)
        conclusions = []
        for output, concluded in self._outputs:
            if (word := words.peek()) in concluded:
                words.index += 1
            else:
                concluded[word] = self._conclusion(words, output)
            if (conclusion := concluded[word]) is not None:
                conclusions.append(conclusion)
        weight, is_or = self._ending(words)
        if not clauses:
            raise BrainError(
                "this rule has no condition: all its input indexes are 0",
                place,
                "FIS cannot hold a rule about an output. If it was exported, load the original.",
            )
        if not conclusions:
            cause = "this rule concludes nothing: all its output indexes are 0"
            warn(cause, place, "Give it a term, or remove it.")
            return None
        condition = clauses[0] if len(clauses) == 1 else (Or if is_or else And)(tuple(clauses))
        rule = FuzzyRule(condition, tuple(conclusions), weight, place=place)
        return with_carried_hedges(rule) if self._is_fuzzylite else rule

    def _ending(self, words: Words) -> tuple[Number | None, bool]:
        words.expect("(", self._fix)
        weight = None if words.accept("1", "1.000") else words.number()
        words.expect(")", self._fix)
        words.expect(":", self._fix)
        connective = 1.0 if words.accept("1") else words.number().value
        if connective not in (1, 2):
            place = words.place(words.index - 1)
            raise BrainError("there is no such connective", place, "Write 1 for AND or 2 for OR.")
        words.expect_end()
        return weight, connective == 2

    def _clause(self, words: Words, variable: Input) -> Expression | None:
        term, hedges, place = self._index(words, variable)
        if term is not None:
            return Is(variable.name, term, hedges, place=place)
        return Number(float("not" not in hedges), place=place) if "any" in hedges else None

    def _conclusion(self, words: Words, output: FuzzyOutput) -> Conclusion | None:
        term, hedges, place = self._index(words, output)
        if term is None:
            return None
        if self._is_fuzzylite:
            return Conclusion(output.name, term, hedges, place=place)
        is_alike = hedges == ("not",) and output.method in WEIGHTED and len(self._outputs) == 1
        if hedges and not is_alike:
            self._rule_out_fuzzylite(place)
        if output.method in WEIGHTED:
            return Conclusion(output.name, term, tuple(map(reciprocal, hedges)), place=place)
        return Conclusion(output.name, term, shape_hedges=hedges, place=place)

    def _index(
        self, words: Words, variable: Input | FuzzyOutput
    ) -> tuple[str | None, tuple[Hedge, ...], Place]:
        place = words.place()
        if words.peek() in (",", "(", ":", "", "+", "-", "−"):
            raise words.unexpected(f"an index for {quoted(variable.name)}", self._fix)
        value = words.number().value
        if not isfinite(value) or abs(value) >= len(variable.terms) + 0.995:
            cause = f"{quoted(variable.name)} has no term number {abs(value):g}"
            raise BrainError(cause, place, f"Use 1 to {len(variable.terms)}, or 0 to leave it out.")
        index, hundredths = divmod(round(abs(value) * 100), 100)
        negation: tuple[Hedge, ...] = ("not",) if value < 0 else ()
        if hundredths == FUZZYLITE_ANY and (self._is_fuzzylite or index == 0):
            return None, (*negation, "any"), place
        if not self._is_fuzzylite:
            hedges = _POWERS.get(hundredths, (hundredths / 10,))
            if hundredths in (1, 30):
                self._rule_out_fuzzylite(place)
        elif hundredths in FUZZYLITE_HEDGES:
            hedges = FUZZYLITE_HEDGES[hundredths]
        else:
            fix = "Use .01, .05, .2, .3 or .4; or the dialect 'octave' for a power."
            raise BrainError("fuzzylite has no hedge for this fraction", place, fix)
        return variable.terms[index - 1].name if index else None, (*negation, *hedges), place

    def _rule_out_fuzzylite(self, place: Place) -> None:
        if "fuzzylite" in self._dialects:
            raise undecided(self._dialects, "fuzzylite gives this index another meaning", place)
