"""Numbers that are used as conditions, though a condition is a degree from 0 to 1."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf, isfinite

import numpy as np

from gumption.analysis.findings import Finding, finding, is_own
from gumption.analysis.search.graph import Floats
from gumption.lower import lower
from gumption.model import (
    And,
    Argument,
    Call,
    Define,
    Expression,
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
    walk,
)
from gumption.model.text import expression_text
from gumption.model.vocabulary import COMPARISONS
from gumption.tape import reference

_CONDITION_FIELDS = ("condition", "context", "when")
_ROUNDING = 1e-9
_AGENTS, _STEPS, _DT = 1024, 30, 0.1  # of the trial run for a value with no declared range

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
    measured = _measured_ranges(model, [each for each, ends in declared.items() if ends is None])
    for part, condition in uses:
        low, high = declared[condition] or measured[condition]
        if low >= -_ROUNDING and high <= 1 + _ROUNDING:
            continue
        text = expression_text(condition)
        named = model.named.get(condition.name) if isinstance(condition, Name) else None
        fix = f"Compare it, as in '{text} > 0'"
        if named and (options := options_of(named)):
            fact, fix = "is a choice", f"Name an option, as in '{text} is {options[-1]}'"
        elif condition in measured:
            fact = f"can be {high if high > 1 + _ROUNDING else low:.4g}"
        elif (low, high) == (-inf, inf):
            fact, fix = "has no range", f"{fix}, or declare it as a flag"
        else:
            fact = f"runs from {low:g} to {high:g}"
        message = f"'{text}' {fact}, but is used as a condition, which runs from 0 to 1. {fix}"
        yield finding("not-a-condition", part, message)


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
    part = model.named.get(expression.name) if isinstance(expression, Name) else None
    if part and (options := options_of(part)):
        return 0, len(options) - 1
    if isinstance(part, Input) or (
        isinstance(part, Termed | Param) and isfinite(part.high - part.low)
    ):
        return part.low, part.high
    return None


def _measured_ranges(model: Model, expressions: list[Expression]) -> dict[Expression, _Range]:
    """The least and greatest value of each at the ends of the steps of a random run."""
    if not expressions:
        return {}
    probes = [Define(f"(probe {k})", each, is_output=True) for k, each in enumerate(expressions)]
    program = lower(replace(model, parts=(*model.parts, *probes)))
    tape, random = program.step_tape(program.results[-len(probes) :]), np.random.default_rng(0)
    memory = list(program.fresh_memory(np.arange(_AGENTS, dtype=np.uint64)))
    ranges = dict.fromkeys(expressions, (0.0, 1.0))
    for _ in range(_STEPS if memory else 1):
        inputs = [_random_column(part, random) for part in model.inputs]
        results = reference.evaluate(tape, [*inputs, _DT, *memory])
        for (expression, (low, high)), values in zip(ranges.items(), results, strict=False):
            ranges[expression] = np.nanmin(values, initial=low), np.nanmax(values, initial=high)
        memory = list(results[len(probes) :])
    return ranges


def _random_column(part: Input, random: np.random.Generator) -> Floats:
    """Half are at an end of the range. An unbounded one is 1 wide, to avoid false alarms."""
    if part.options:
        return random.integers(len(part.options), size=_AGENTS).astype(float)
    low, high = part.low, part.high
    if part.kind == "flag" or not isfinite(high - low):
        low = min(max(0.0, low), high)
        high = min(low + 1, high)
    return low + (high - low) * np.clip(random.uniform(-0.5, 1.5, _AGENTS), 0, 1)
