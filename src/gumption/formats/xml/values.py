"""Attributes that hold numbers or expressions, which are in the brain language."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from gumption.formats.brain.tokens import Cursor, Token, tokens_of
from gumption.formats.xml.elements import Element
from gumption.support.errors import BrainError, Place, Source

T = TypeVar("T")


class _AttributeCursor(Cursor):
    """Puts everything at the element's place, since the parser gives none for attributes."""

    def __init__(self, element: Element, attribute: str) -> None:
        source = Source("", element.attributes[attribute].replace("\n", " "))
        try:
            tokens = tokens_of(source, 1)
        except BrainError as error:
            raise BrainError(error.cause, element.place, error.fix) from None
        if not tokens:
            raise BrainError(f"{attribute} is empty", element.place, "Fill it in or leave it out.")
        super().__init__(source, tokens)
        self._place = element.place

    def place(self, token: Token) -> Place:
        return self._place

    def since(self, first: Token) -> Place:
        return self._place


def parsed(element: Element, attribute: str, read: Callable[[Cursor], T]) -> T:
    """What `read` makes of the whole attribute."""
    cursor = _AttributeCursor(element, attribute)
    value = read(cursor)
    if not cursor.done:
        fix = "To compare, write '=='." if cursor.token.key == "=" else "Join it on, or remove it."
        raise cursor.expected(f"the end of {attribute}", fix)
    return value


def number(element: Element, attribute: str, default: T) -> float | T:
    if attribute not in element.attributes:
        return default
    return parsed(
        element, attribute, lambda cursor: cursor.number(f"a number for {attribute}").value
    )
