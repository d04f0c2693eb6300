"""Time: timers, `time in`, and comparisons that forgive the rounding in a sum of `dt`s."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from math import nan

from gumption.lower.program import Memory
from gumption.lower.scope import Scope
from gumption.model import Call, Expression, Field, Is, Name, options_of, walk
from gumption.model.text import expression_text
from gumption.tape import Value, arms

SLACK = 1e-9  # seconds; thirty steps of 1/60 s must count as half a second
OWN_CLOCK = -1  # marks the seconds that a crisp state machine has been in its state
_ARITHMETIC = frozenset(("add", "sub", "mul", "div", "neg", "abs", "min", "max", "select"))


def count_down(scope: Scope, seconds: Value) -> Value:
    """What is left of `seconds` after this step's `dt`: exactly 0 once they are over."""
    left = seconds - scope.dt
    return as_duration(scope, scope.tape.select(left > SLACK, scope.tape.max(left, 0), 0))


def time_in(scope: Scope, subject: Expression) -> Value:
    if isinstance(subject, Name) and (subject.name, OWN_CLOCK) in scope.values:
        return as_duration(scope, scope.values[subject.name, OWN_CLOCK])
    clock = scope.remember(f"(time in {expression_text(subject)})", -1)
    scope.at_end[clock.name] = lambda: _clock_now(scope, clock, subject)
    names = [part for part in scope.model.reach(subject) if isinstance(part, Name | Is)]
    late = late_parts(scope, subject)
    if not late:
        return as_duration(scope, scope.tape.max(_clock_now(scope, clock, subject), 0))
    seconds = elapsed(scope, clock)
    if len(late) < len(names):  # what is known by now may already have ended it
        seconds = scope.tape.select(_goes_on(scope, subject, late), seconds, 0)
    return as_duration(scope, seconds)


def late_parts(scope: Scope, subject: Expression) -> list[Name | Is | Field]:
    """The names and tests in an expression that statements still to run will work out."""
    parts = list(scope.model.reach(subject))
    past = (part for part in parts if isinstance(part, Call) and part.function == "previous")
    known = {id(inner) for part in past for inner in walk(part)}
    names = (part for part in parts if isinstance(part, Name | Is) and id(part) not in known)
    fields = (part for part in parts if isinstance(part, Field) and id(part) not in known)
    unpicked = scope.model.picks.keys() - scope.chosen.keys()
    return [
        *(part for part in names if scope.is_unfinished(_name_of(part))),
        *(part for part in fields if part.item in unpicked),
    ]


def _options(scope: Scope, expression: Expression) -> tuple[str, ...]:
    """Its options, if it simply names a choice."""
    name = expression.value if isinstance(expression, Field) else expression
    part = scope.model.named.get(name.name) if isinstance(name, Name) else None
    return options_of(part) if part else ()


def _numbers(scope: Scope, part: Name | Is | Field) -> list[Expression]:
    """The part, or each of a point's coordinates."""
    if isinstance(part, Field) and isinstance(part.value, Name):
        names = scope.model.coordinates(part.value.name)
        return [replace(part, value=Name(name)) for name in names]
    return [*map(Name, scope.model.coordinates(part.name))] if isinstance(part, Name) else [part]


def _name_of(part: Name | Is) -> str:
    return part.name if isinstance(part, Name) else part.variable


def last_value(scope: Scope, expression: Expression) -> tuple[Value, Value]:
    """What an expression came to as the last step ended, and whether there was such a step."""
    options = _options(scope, expression)
    text = expression.name if isinstance(expression, Name) else expression_text(expression)
    memory = scope.remember(f"({text} last)", -1 if options else nan, options)
    scope.at_end[memory.name] = lambda: scope.evaluate(expression)
    last = memory.before
    return last, last >= 0 if options else last.equals(last)


def _goes_on(scope: Scope, subject: Expression, late: list[Name | Is | Field]) -> Value:
    """Whether `subject` holds, with its `late` parts as the last step left them."""
    is_new = scope.tape.constant(False)
    for part in late:
        numbers = _numbers(scope, part)
        values, known = zip(*(last_value(scope, number) for number in numbers), strict=True)
        scope.stand_ins[id(part)] = values
        is_new |= ~known[0]
    goes_on = is_new | (scope.evaluate(subject) >= 0.5)
    for part in late:
        scope.stand_ins.pop(id(part), None)
    return goes_on


def _clock_now(scope: Scope, clock: Memory, subject: Expression) -> Value:
    """What the clock would hold if the step ended here."""
    tape, seconds, now = scope.tape, elapsed(scope, clock), scope.evaluate(subject)
    if _options(scope, subject):
        return tape.select(now.equals(last_value(scope, subject)[0]), seconds, 0)
    return tape.select(now >= 0.5, seconds, -1)


def elapsed(scope: Scope, clock: Memory) -> Value:
    """A clock holds the seconds at the end of the last step, or −1 if it was not running."""
    return scope.tape.select(clock.before >= 0, clock.before + scope.dt, 0)


def as_duration(scope: Scope, seconds: Value) -> Value:
    scope.is_duration[seconds] = seconds.constant is None
    return seconds


def compares_durations(scope: Scope, left: Value, right: Value) -> bool:
    """Whether either side is arithmetic on a clock. A clock is exactly 0 whenever it should be."""
    if right.constant == 0 and scope.is_duration.get(left):
        return False
    return is_duration(scope, left) | is_duration(scope, right)


def is_duration(scope: Scope, value: Value) -> bool:
    known, pending = scope.is_duration, [value]
    if not known:
        return False
    while pending:
        operands = _numbers_in(pending[-1])
        if pending[-1] not in known and (unseen := [v for v in operands if v not in known]):
            pending += unseen
        else:
            known.setdefault(pending.pop(), any(known.get(operand) for operand in operands))
    return known[value]


def _numbers_in(value: Value) -> tuple[Value, ...]:
    if value.op == "result" and value.args[0].op == "guard":
        return arms(value)[1:]
    return value.args[value.op == "select" :] if value.op in _ARITHMETIC else ()


DURATION_COMPARISONS: dict[str, Callable[[Value, Value], Value]] = {
    "<": lambda a, b: a < b - SLACK,
    "<=": lambda a, b: a <= b + SLACK,
    "==": lambda a, b: (a >= b - SLACK) & (a <= b + SLACK),
    "!=": lambda a, b: ~((a >= b - SLACK) & (a <= b + SLACK)),
    ">=": lambda a, b: a >= b - SLACK,
    ">": lambda a, b: a > b + SLACK,
}
