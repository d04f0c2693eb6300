"""Places in a file, and the errors and warnings that point at them."""

from __future__ import annotations

import difflib
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

_PACKAGE = str(Path(__file__).parent.parent)
_EXCERPT_WIDTH = 120
_IS_UNWARNED = ContextVar("is_unwarned", default=False)


@dataclass(frozen=True)
class Source:
    """The text of one file, with "\\n" line ends, and the name to show for it."""

    path: str
    text: str = field(repr=False)
    encoding: str | None = field(default=None, compare=False)  # as given; used files share it

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")


@dataclass(frozen=True, slots=True)
class Place:
    """A span of one line. Lines and columns count from 1."""

    source: Source
    line: int
    column: int = 1
    length: int = 0

    @property
    def text(self) -> str:
        """The whole line."""
        lines = self.source.lines
        return lines[self.line - 1] if 0 < self.line <= len(lines) else ""

    @property
    def span(self) -> str:
        """The part of the line that it covers."""
        return self.text[self.column - 1 : self.column - 1 + self.length]

    def __str__(self) -> str:
        return f"{self.source.path}:{self.line}:{self.column}"

    def excerpt(self) -> str:
        """The line, cut to a readable width, above a marker for the span."""
        start = max(0, self.column - _EXCERPT_WIDTH + 20)
        shown = self.text[start : start + _EXCERPT_WIDTH]
        shown = "".join(char if char.isprintable() else " " for char in shown).rstrip()
        indent = self.column - 1 - start
        marker = "^" * max(1, min(self.length, len(shown) - indent))
        return f"    {shown}\n    {' ' * indent}{marker}"


class _Located(Exception):
    """A cause, the place it was found and a likely fix."""

    def __init__(self, cause: str, place: Place | None = None, fix: str | None = None) -> None:
        super().__init__(cause, place, fix)
        self.cause = cause
        self.fix = fix
        self.path = place.source.path if place else None
        self.line = place.line if place else None
        self.column = place.column if place else None
        self.text = place.text if place else None
        self._place = place

    def __str__(self) -> str:
        parts = [f"{self._place}: {self.cause}" if self._place else self.cause]
        if self._place and self._place.text.strip():
            parts.append(self._place.excerpt())
        if self.fix:
            parts.append(f"  {self.fix}")
        return "\n".join(parts)


class BrainError(_Located, ValueError):
    """A mistake in a brain or in what it was given.

    Has `path`, `line`, `column` and `text` (None when no file is at fault), `cause` and `fix`.
    """


class BrainWarning(_Located, UserWarning):
    """Something that works but is doubtful. Has the same fields as `BrainError`."""


def warn(cause: str, place: Place | None = None, fix: str | None = None) -> None:
    """Issue a `BrainWarning`, attributed to the first caller outside this package."""
    if _IS_UNWARNED.get():
        return
    frame, level = sys._getframe(1), 2
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(BrainWarning(cause, place, fix), stacklevel=level)


@contextmanager
def unwarned() -> Iterator[None]:
    """Silence `warn` during a trial. A filter would silence other threads too."""
    token = _IS_UNWARNED.set(True)
    try:
        yield
    finally:
        _IS_UNWARNED.reset(token)


def closest(name: str, known: Iterable[str], likeness: float = 0.6) -> str | None:
    """The known name that `name` is most likely a misspelling of."""
    by_folded = {option.casefold(): option for option in known}
    matches = difflib.get_close_matches(name.casefold()[:200], by_folded, 1, likeness)
    return by_folded[matches[0]] if matches else None


def suggest(name: str, known: Iterable[str]) -> str:
    """A likely fix for an unknown name: its nearest neighbour, or else the options."""
    options = list(known)
    if match := closest(name, options):
        return f"Did you mean '{match}'?"
    if not options:
        return "Declare it first."
    return f"Use one of: {', '.join(options[:12])}{', ...' if len(options) > 12 else ''}."


def describe(error: OSError) -> str:
    """The file and the cause, in one line."""
    cause = error.strerror or str(error)
    if isinstance(error, PermissionError) and error.filename and Path(error.filename).is_dir():
        cause = "Is a directory"  # Windows says only that permission is denied
    return f"{error.filename}: {cause}" if error.filename else cause


@contextmanager
def errors_naming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Name the file in whatever goes wrong with it."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None
    except MemoryError:
        raise ValueError(f"{os.fspath(path)}: the map is too large for the free memory") from None
