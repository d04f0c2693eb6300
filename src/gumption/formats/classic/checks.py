"""The limits on a model's size, and the choice of a dialect."""

from __future__ import annotations

import re

from gumption.model import And, Call, Expression, Not, Or
from gumption.support import limits
from gumption.support.errors import BrainError, Place, Source, suggest, warn

_EXPRESSION_PARTS = 100_000
_SECTIONS = 2_000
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


def too_deep(place: Place | None) -> BrainError:
    cause = f"this is nested more than the limit of {limits.NESTING} deep"
    return BrainError(cause, place, "Split it into simpler parts.")


def check_size(expression: Expression, place: Place) -> None:
    """Chains of operators nest without brackets, so a parser's own depth does not bound this."""
    pending, seen = [(expression, 1)], 0
    while pending:
        part, depth = pending.pop()
        if depth > limits.NESTING:
            raise too_deep(place)
        if (seen := seen + 1) > _EXPRESSION_PARTS:
            cause = f"this has more than the limit of {_EXPRESSION_PARTS:,} parts"
            raise BrainError(cause, place, "Split it into simpler parts.")
        match part:
            case And(inner) | Or(inner) | Call(_, inner):
                pending += [(each, depth + 1) for each in inner]
            case Not(operand):
                pending.append((operand, depth + 1))


def check_rule_count(count: int, place: Place) -> None:
    if count > limits.RULES:
        cause = f"there are more than the limit of {limits.RULES:,} rules"
        raise BrainError(cause, place, "Split the model into smaller ones.")


def check_section_count(count: int, place: Place) -> None:
    if count > _SECTIONS:
        cause = f"there are more than the limit of {_SECTIONS:,} variables and rule blocks"
        raise BrainError(cause, place, "Split the model into smaller ones.")


def check_term_count(count: int, place: Place) -> None:
    if count > limits.TERMS:
        cause = f"this variable has more than the limit of {limits.TERMS:,} terms"
        raise BrainError(cause, place, "Use fewer terms.")
