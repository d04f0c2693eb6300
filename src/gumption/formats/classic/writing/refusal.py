"""Saying what a format cannot hold."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gumption.formats.classic.words import Names
from gumption.formats.classic.writing.plain import CannotSay, Plain, plain
from gumption.model import Model, Part
from gumption.support.errors import BrainError


def in_first_dialect(
    model: Model, format: str, dialects: Sequence[str], write: Callable[[Plain, str], str]
) -> str:
    """The text in the first dialect that can say it all."""
    refusals: dict[str, CannotSay] = {}
    try:
        simplified = plain(model)
    except CannotSay as refusal:
        raise _error(format, refusal, "") from None
    for dialect in dialects:
        try:
            return write(simplified, dialect)
        except CannotSay as refusal:
            refusals[dialect] = refusal
    main = refusals["fuzzylite"]  # in each format, the dialect that can say the most
    others = [
        f" Its dialect '{dialect}' cannot say {each.what}."
        for dialect, each in refusals.items()
        if each.what != main.what
    ]
    raise _error(format + " in its dialect 'fuzzylite'" * bool(others), main, "".join(others))


def _error(format: str, refusal: CannotSay, more: str) -> BrainError:
    fix = f"Change that, or keep the model as a .brain file, which can say anything.{more}"
    return BrainError(f"{format} cannot say {refusal.what}", refusal.part.place, fix)


def spelt(value: str, names: Names[str], what: str, part: Part) -> str:
    """A format's first name for something in the model's vocabulary."""
    for name, meaning in names.exact.items():
        if meaning == value:
            return name
    raise CannotSay(f"the {what} '{value}'", part)
