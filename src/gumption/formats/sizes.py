"""Refusing a file that is over one of the limits, before time is spent on reading all of it."""

from __future__ import annotations

import re
from itertools import islice

from gumption.model import And, Call, Expression, Not, Or
from gumption.support import limits
from gumption.support.errors import BrainError, Place, Source

FORMULA_PARTS = 100_000
_SECTIONS = 2_000


def check_rule_count(count: int, place: Place) -> None:
    if count > limits.RULES:
        cause = f"there are more than the limit of {limits.RULES:,} rules"
        raise BrainError(cause, place, "Split the brain into smaller ones.")


def count_rules(source: Source, text: str, start_of_rule: str) -> None:
    """Count by a pattern, in `text`, which has the source's lines but not its comments."""
    for extra in islice(re.finditer(start_of_rule, text, re.I | re.M), limits.RULES, None):
        check_rule_count(limits.RULES + 1, Place(source, text.count("\n", 0, extra.end()) + 1))


def check_section_count(count: int, place: Place) -> None:
    if count > _SECTIONS:
        cause = f"there are more than the limit of {_SECTIONS:,} variables and rule blocks"
        raise BrainError(cause, place, "Split the model into smaller ones.")


def check_term_count(count: int, place: Place) -> None:
    if count > limits.TERMS:
        cause = f"this variable has more than the limit of {limits.TERMS:,} terms"
        raise BrainError(cause, place, "Use fewer terms.")


def check_point_count(numbers: int, place: Place) -> None:
    """For the numbers of one term. Lowering adds up all of a variable's."""
    if numbers // 2 > limits.POINTS:
        cause = f"this term has more than the limit of {limits.POINTS:,} points"
        raise BrainError(cause, place, "Use fewer points.")


def too_deep(place: Place | None) -> BrainError:
    cause = f"this is nested more than the limit of {limits.NESTING} levels deep"
    return BrainError(cause, place, "Split it into simpler parts.")


def too_many_parts(place: Place) -> BrainError:
    cause = f"this has more than the limit of {FORMULA_PARTS:,} parts"
    return BrainError(cause, place, "Split it into simpler parts.")


def check_size(expression: Expression, place: Place) -> None:
    """Chains of operators nest without brackets, so a parser's own depth does not bound this."""
    pending, seen = [(expression, 1)], 0
    while pending:
        part, depth = pending.pop()
        if depth > limits.NESTING:
            raise too_deep(place)
        if (seen := seen + 1) > FORMULA_PARTS:
            raise too_many_parts(place)
        match part:
            case And(inner) | Or(inner) | Call(_, inner):
                pending += [(each, depth + 1) for each in inner]
            case Not(operand):
                pending.append((operand, depth + 1))
