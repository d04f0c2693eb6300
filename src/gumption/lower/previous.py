"""`previous(x)`: a value as the last step ended."""

from __future__ import annotations

from collections.abc import Callable
from math import isnan

from gumption.lower.clocks import late_parts
from gumption.lower.norms import hedged
from gumption.lower.points import Coordinates
from gumption.lower.scope import Scope
from gumption.lower.terms import degree_in, term_of
from gumption.lower.variables import index_of
from gumption.model import Expression, Field, FuzzyOutput, Is, Name, States, Variable, options_of
from gumption.model.text import expression_text
from gumption.model.vocabulary import AXES
from gumption.tape import Value


def previous(
    scope: Scope, subject: Expression, options: tuple[str, ...], now: Callable[[], Coordinates]
) -> Coordinates:
    """The first step has none before it, so there it is the value now, and no change is seen."""
    tape, text = scope.tape, expression_text(subject)
    late = [part for part in late_parts(scope, subject) if id(part) not in scope.stand_ins]
    scope.stand_ins |= {id(part): _at_start(scope, part) for part in late}
    at_first = now()
    for part in late:
        scope.stand_ins.pop(id(part), None)
    is_known = scope.remember(f"(has previous {text})", 0)
    is_known.after = tape.value(1)

    def kept(index: int) -> Value:
        memory = scope.remember(f"(previous {text}){AXES[index] * (len(at_first) > 1)}", 0, options)
        scope.at_end[memory.name] = lambda: now()[index]
        return tape.select(is_known.before > 0, memory.before, at_first[index])

    return tuple(map(kept, range(len(at_first))))


def _at_start(scope: Scope, part: Name | Is | Field) -> Coordinates:
    tape = scope.tape
    if isinstance(part, Field):  # nothing has been picked yet
        if isinstance(part.value, Is):
            return _at_start(scope, part.value)
        names = scope.model.coordinates(part.value.name if part.value else "")
        return tuple(tape.value(-1 if name == f"{part.source}.id" else 0) for name in names)
    if isinstance(part, Name):
        names = scope.model.coordinates(part.name)
        return tuple(tape.value(_starting_value(scope, name)) for name in names)
    owner, start = scope.find(part.variable, part), _starting_value(scope, part.variable)
    if isinstance(owner, States):
        degree = tape.value(owner.states[index_of(owner, part.term, part)].initial)
    elif options_of(owner):
        degree = tape.value(float(index_of(owner, part.term, part) == start))
    elif isinstance(owner, FuzzyOutput):
        degree = tape.value(0)
    else:
        degree = degree_in(scope, owner, term_of(owner, part.term, part), tape.value(start))
    return (hedged(degree, part.hedges),)


def _starting_value(scope: Scope, name: str) -> float:
    """Its initial value or default; else 0, which is also false and the first option."""
    part = scope.model.named[name]
    if isinstance(part, States):
        degrees = [state.initial for state in part.states]
        return degrees.index(max(degrees))
    initial = part.initial if isinstance(part, Variable) else None
    default = part.default if isinstance(part, Variable | FuzzyOutput) else None
    return next(n for n in (initial, default, 0.0) if n is not None and not isnan(n))
