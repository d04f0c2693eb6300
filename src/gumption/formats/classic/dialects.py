"""Which tools a file may have been written for, and whether they agree about it.

Only a sure sign rules a tool out: something that it cannot run, or that another alone writes.
Whatever depends on the tool is then read in each dialect that is left.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from gumption.support.errors import BrainError, Place, Source, suggest, unwarned, warn

T = TypeVar("T")
Dialects = tuple[str, ...]

_MARK = re.compile(r"^[ \t]*(?:#|%|//|\(\*)[ \t]*dialect:[ \t]*(\w+)", re.I | re.M)


def stated_dialect(source: Source, dialect: str | None, known: Dialects) -> Dialects:
    """The one that the caller asked for, or else that a `dialect:` comment names, if any."""
    place = None
    if dialect is None:
        if not (mark := _MARK.search(source.text)):
            return ()
        dialect, place = mark[1], Place(source, source.text.count("\n", 0, mark.start()) + 1)
    if dialect.lower() not in known:
        cause = f"this format has no dialect called '{dialect}'"
        raise BrainError(cause, place, suggest(dialect, known))
    return (dialect.lower(),)


def written_by_fuzzylite(source: Source) -> bool:
    return "generated with fuzzylite" in source.text[:4000].lower()


def readings(dialects: Dialects, read: Callable[[str], T]) -> list[T]:
    """What each dialect makes of something, if there is a choice. None has been chosen yet."""
    with unwarned():
        return [read(dialect) for dialect in dialects] if len(dialects) > 1 else []


def agreed(dialects: Dialects, read: Callable[[str], T], doubt: str, place: Place | None) -> T:
    """What every one of the dialects makes of something. If they differ, `doubt` says how."""
    found = readings(dialects, read)
    if any(other != found[0] for other in found[1:]):
        raise undecided(dialects, doubt, place)
    return read(dialects[0])


def undecided(dialects: Dialects, doubt: str, place: Place | None) -> BrainError:
    *others, last = (f"'{dialect}'" for dialect in dialects)
    return BrainError(
        f"{doubt}, and nothing shows which tool this file is for",
        place,
        f"Give its dialect, {', '.join(others)} or {last}: as dialect= (--dialect), "
        f"or in a comment line that reads 'dialect: {dialects[0]}'.",
    )


def warn_of_title(place: Place) -> None:
    warn("the text above the model is ignored", place, "Make it a comment.")
