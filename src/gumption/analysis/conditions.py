"""Numbers that are used as conditions, though a condition is a degree from 0 to 1."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf, isfinite

from gumption.analysis.findings import Finding, finding, is_own
from gumption.analysis.testing.controls import Play
from gumption.analysis.testing.explorer import TRIAL_WORK, Explorer
from gumption.analysis.testing.simulator import with_small_lists
from gumption.lower import lower
from gumption.model import (
    Aggregate,
    And,
    Argument,
    Call,
    Define,
    Expression,
    Field,
    Input,
    Is,
    Model,
    Name,
    Not,
    Number,
    Or,
    Param,
    Part,
    Termed,
    TimeIn,
    options_of,
    rewrite,
    walk,
)
from gumption.model.text import choice_named, expression_text
from gumption.model.vocabulary import COMPARISONS

_CONDITION_FIELDS = ("condition", "context", "when")
_ROUNDING = 1e-9

_Range = tuple[float, float]


def find_numbers_as_conditions(model: Model) -> Iterator[Finding]:
    uses = [
        (condition if condition.place else part, condition)
        for part in walk(model)
        for condition in _conditions(model, part)
        if not _is_degree(model, condition) and is_own(model, part)
        if not any(isinstance(inner, Argument) for inner in walk(condition))
    ]
    declared = {condition: _declared_range(model, condition) for _, condition in uses}
    unknown = (each for each, ends in declared.items() if ends is None)
    measured = _seen_outside(model, [each for each in unknown if _stands_alone(model, each)])
    for part, condition in uses:
        low, high = declared[condition] or (0, 1)
        if low >= -_ROUNDING and high <= 1 + _ROUNDING and condition not in measured:
            continue
        text = expression_text(condition)
        named = model.named.get(condition.name) if isinstance(condition, Name) else None
        fix = f"Compare it, as in '{text} > 0'"
        if named and (options := options_of(named)):
            fact, fix = "is a choice", f"Name an option, as in '{text} is {options[-1]}'"
        elif condition in measured:
            fact = measured[condition]
        elif (low, high) == (-inf, inf):
            fact, fix = "has no range", f"{fix}, or declare it as a flag"
        else:
            fact = f"runs from {low:g} to {high:g}"
        message = f"'{text}' {fact}, but is used as a condition, which runs from 0 to 1. {fix}"
        yield finding("not-a-condition", part, message)


def _stands_alone(model: Model, expression: Expression) -> bool:
    """Whether it has a value as a step ends, outside any list, `for` or `claim`."""
    items = (part.item for part in walk(expression) if isinstance(part, Field))
    return not model.lists_needed(expression) and all(item in model.picks for item in items)


def _conditions(model: Model, part: Part) -> Sequence[Expression]:
    """The expressions directly inside a part that it takes as degrees."""
    match part:
        case And(operands) | Or(operands):
            return operands
        case Not(condition):
            return [condition]
        case Call("choose", arguments):
            return arguments[:1]
        case TimeIn(Name(name)) if name in model.named and options_of(model.named[name]):
            return []
        case TimeIn(subject):
            return [subject]
    # By the field's name, so that a new kind of statement needs nothing here.
    return [found for name in _CONDITION_FIELDS if (found := getattr(part, name, None))]


def _is_degree(model: Model, expression: Expression) -> bool:
    """Whether it is a degree by its form. The operands of logic are examined in their turn."""
    if isinstance(expression, Field):
        return expression.value is None or _is_degree(model, expression.value)
    if isinstance(expression, Aggregate):
        return expression.function == "any"
    while isinstance(expression, Name):
        part = model.named.get(expression.name)
        if not isinstance(part, Define) or part.kind == "flag":
            return expression.name in model.flags
        expression = part.value
    if isinstance(expression, Call) and expression.function == "previous":
        return _is_degree(model, expression.arguments[0])
    if isinstance(expression, Call):
        return expression.function in (*COMPARISONS, "in", "chance")
    if isinstance(expression, Number):
        return 0 <= expression.value <= 1
    return isinstance(expression, Is | Not | And | Or)


def _declared_range(model: Model, expression: Expression) -> _Range | None:
    part = model.named.get(choice_named(expression) or "")
    if part and (options := options_of(part)):
        return 0, len(options) - 1
    if isinstance(part, Input) or (
        isinstance(part, Termed | Param) and isfinite(part.high - part.low)
    ):
        return part.low, part.high
    return None


def _seen_outside(model: Model, expressions: list[Expression]) -> dict[Expression, str]:
    """Those that some play takes out of 0..1, each with the way that it goes."""
    if not expressions:
        return {}
    narrowed = rewrite(with_small_lists(replace(model, lenient=True)), _narrowed)
    probes = [Define(f"(probe {k})", each, is_output=True) for k, each in enumerate(expressions)]
    program = lower(replace(narrowed, parts=(*narrowed.parts, *probes)))
    values = [result.value for result in program.results[-len(probes) :]]
    goals = [flag for value in values for flag in (value > 1 + _ROUNDING, value < -_ROUNDING)]
    explorer, facts = Explorer(program, goals), dict[Expression, str]()

    def accept(goal: int, _: Play) -> bool:
        facts.setdefault(expressions[goal // 2], "can be below 0" if goal % 2 else "can be above 1")
        return True

    explorer.search(accept, work=TRIAL_WORK)
    return facts


def _narrowed(part: Part) -> Part:
    """An input with no range is taken to be 1 wide, to avoid false alarms."""
    if not isinstance(part, Input) or part.kind != "number" or isfinite(part.high - part.low):
        return part
    low = min(max(0.0, part.low), part.high)
    return replace(part, low=low, high=min(low + 1, part.high))
