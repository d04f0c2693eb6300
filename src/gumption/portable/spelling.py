"""Telling a misspelt input from a spare name, in languages where any field may be set."""

from __future__ import annotations

from gumption.portable.text import code_at

_UNDERSCORE, _UPPER_A, _UPPER_Z, _LOWER_A, _LOWER_Z = map(ord, "_AZaz")
_CASE = _LOWER_A - _UPPER_A


def length_of(text: str) -> int:
    length = 0
    while code_at(text, length) != 0:
        length += 1
    return length


def small_letter(text: str, at: int) -> int:
    code = code_at(text, at)
    return code + _CASE if _UPPER_A <= code <= _UPPER_Z else code


def is_respelling(given: str, name: str) -> bool:
    """Whether they differ only in case and underscores."""
    i = 0
    j = 0
    while code_at(given, i) != 0 or code_at(name, j) != 0:
        if code_at(given, i) == _UNDERSCORE:
            i += 1
        elif code_at(name, j) == _UNDERSCORE:
            j += 1
        elif small_letter(given, i) == small_letter(name, j):
            i += 1
            j += 1
        else:
            return False
    return True


def is_lower_case(text: str, first: int, count: int) -> bool:
    for at in range(first, first + count):  # noqa: SIM110
        if not _LOWER_A <= code_at(text, at) <= _LOWER_Z:
            return False
    return True


def is_misspelling(given: str, name: str) -> bool:
    """Whether one lower-case letter is missing, added, swapped or, in a long name, wrong."""
    if is_respelling(given, name):
        return True
    length = length_of(name)
    at = 0
    while at < length and code_at(given, at) == code_at(name, at):
        at += 1
    if length < 4 or (at > 0 and code_at(name, at - 1) == _UNDERSCORE):
        return False
    # How many letters of each lie between the start and the end that they share.
    added = length_of(given) - at
    lost = length - at
    while min(added, lost) > 0 and code_at(given, at + added - 1) == code_at(name, at + lost - 1):
        added -= 1
        lost -= 1
    if not (is_lower_case(given, at, added) and is_lower_case(name, at, lost)):
        return False
    if added == 2 and lost == 2:
        is_moved = code_at(given, at) == code_at(name, at + 1)
        return is_moved and code_at(given, at + 1) == code_at(name, at)
    return added + lost == 1 or (added == 1 and lost == 1 and length > 6)
