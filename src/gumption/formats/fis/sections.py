"""The outline of a FIS file: [System], [InputN] and [OutputN] of `key=value` lines, and [Rules]."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from gumption.formats.classic.checks import warn_of_title
from gumption.formats.classic.words import Words, quoted, text_at, trimmed
from gumption.formats.sizes import check_rule_count, check_section_count, check_term_count
from gumption.support.errors import BrainError, Place, Source, suggest, warn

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


@dataclass
class Section:
    """Each value is held as its place. `items` are the terms or the rules, by number."""

    kind: str
    number: int
    place: Place
    settings: dict[str, Place] = field(default_factory=dict)
    items: dict[int, Place] = field(default_factory=dict)

    def text(self, key: str) -> str:
        return unquoted(text_at(self.settings[key])) if key in self.settings else ""


def unquoted(text: str) -> str:
    return text.removesuffix(";").strip().strip(_QUOTES).strip()


def numbers_at(place: Place) -> Words:
    """The numbers in `[...]`. Commas part them, unless blanks do and no number has a point."""
    text = text_at(place)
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
    if title and sections:
        warn_of_title(title)
    return sorted(sections.values(), key=lambda each: each.number)


def _begin(place: Place) -> Section:
    heading = _HEADING.fullmatch(text_at(place))
    if heading is None:
        fix = suggest(text_at(place), ("[System]", "[Input1]", "[Output1]", "[Rules]"))
        raise BrainError(f"there is no section called {quoted(text_at(place))}", place, fix)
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
        cause = f"there is no setting called {quoted(head.strip())} here, so it is ignored"
        warn(cause, place, suggest(head.strip(), _KEYS[section.kind]))
