"""The outline of an FLL file: sections of `key: value` lines."""

from __future__ import annotations

from dataclasses import dataclass, field

from gumption.formats.classic.checks import warn_of_title
from gumption.formats.classic.words import Names, quoted, text_at, trimmed
from gumption.formats.sizes import check_rule_count, check_section_count, check_term_count
from gumption.support.errors import BrainError, Place, Source, suggest, warn

_VARIABLE = ("description", "enabled", "range", "lock-range", "term")
_OUTPUT = ("aggregation", "defuzzifier", "default", "lock-previous")
_BLOCK = ("conjunction", "disjunction", "implication", "activation", "rule")
_KEYS = {
    "Engine": ("description",),
    "InputVariable": _VARIABLE,
    "OutputVariable": (*_VARIABLE, *_OUTPUT),
    "RuleBlock": ("description", "enabled", *_BLOCK),
}
_OLDER_KEYS = {"accumulation": "aggregation", "lock-valid": "lock-previous"}
_KINDS = {kind.lower(): kind for kind in _KEYS}


@dataclass
class Section:
    """Each value is held as its place. `items` are the terms or the rules."""

    kind: str
    name: str
    place: Place
    settings: dict[str, Place] = field(default_factory=dict)
    items: list[Place] = field(default_factory=list)
    is_older: bool = False  # has keys from before fuzzylite 6


def read_sections(source: Source) -> list[Section]:
    sections: list[Section] = []
    rules, title = 0, None
    for number, line in enumerate(source.lines, 1):
        line = line.partition("#")[0]
        head, colon, _ = line.partition(":")
        key = head.strip().lower()
        if not colon:
            if not key or key.startswith(("//", "%")):
                continue
            place = trimmed(source, number, 0, len(line))
            if not sections and key.split()[0] not in _KINDS:
                title = title or place
                continue
            raise BrainError("expected 'key: value'", place, "Add the colon, or start with #.")
        value = trimmed(source, number, len(head) + 1, len(line))
        if key in _KINDS:
            place = value if value.length else trimmed(source, number, 0, len(head))
            sections.append(Section(_KINDS[key], text_at(value), place))
            check_section_count(len(sections), place)
            continue
        if key.startswith(("//", "%")):
            continue
        section = sections[-1] if sections else None
        if section and key in _OLDER_KEYS:
            key, section.is_older = _OLDER_KEYS[key], True
        if section is None or key not in _KEYS[section.kind]:
            raise _unknown_key(section, trimmed(source, number, 0, len(head)))
        if key == "rule":
            check_rule_count(rules := rules + 1, value)
            section.items.append(value)
        elif key == "term":
            check_term_count(len(section.items) + 1, value)
            section.items.append(value)
        else:
            earlier = section.settings.get(key)
            if earlier and key != "description" and text_at(earlier) != text_at(value):
                warn(f"this replaces the {key} on line {earlier.line}", value, "Remove one.")
            section.settings[key] = value
    if title and sections:
        warn_of_title(title)
    return sections


def _unknown_key(section: Section | None, place: Place) -> BrainError:
    key = text_at(place)
    if section is None:
        return Names(_KEYS).unknown(key, "kind of section", place)
    fix = suggest(key, (*_KEYS[section.kind], *_KEYS))
    return BrainError(f"{section.kind} has no setting called {quoted(key)}", place, fix)
