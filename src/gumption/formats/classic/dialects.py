"""The choice of a dialect."""

from __future__ import annotations

import re

from gumption.support.errors import BrainError, Place, Source, suggest, warn

_MARK = re.compile(r"^[ \t]*(?:#|%|//|\(\*)[ \t]*dialect:[ \t]*(\w+)", re.I | re.M)


def stated_dialect(source: Source, dialect: str | None, known: tuple[str, ...]) -> str | None:
    """The dialect that the caller asked for, or else that a `dialect:` comment names."""
    place = None
    if dialect is None:
        if not (mark := _MARK.search(source.text)):
            return None
        dialect, place = mark[1], Place(source, source.text.count("\n", 0, mark.start()) + 1)
    if dialect.lower() not in known:
        cause = f"this format has no dialect called '{dialect}'"
        raise BrainError(cause, place, suggest(dialect, known))
    return dialect.lower()


def written_by_fuzzylite(source: Source) -> bool:
    return "generated with fuzzylite" in source.text[:4000].lower()


def warn_of_title(place: Place) -> None:
    warn("the text above the model is ignored", place, "Make it a comment.")
