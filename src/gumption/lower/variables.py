"""Reading and writing names. What fuzzy rules concluded becomes a value when it is first read."""

from __future__ import annotations

from contextlib import nullcontext
from math import isnan, nan
from typing import assert_never

from gumption.lower import teams
from gumption.lower.accumulation import WEIGHTED, strongest
from gumption.lower.clocks import count_down
from gumption.lower.defuzzify import ActivatedTerm, CrispResult, defuzzify
from gumption.lower.defuzzify.weighted import position_of
from gumption.lower.functions import wrap
from gumption.lower.points import Coordinates, check_size
from gumption.lower.scope import Key, Scope
from gumption.lower.sets import FuzzySet
from gumption.lower.terms import fuzzy_set
from gumption.lower.trace import Goal, Node, When
from gumption.model import (
    Define,
    FuzzyOutput,
    Hedge,
    Input,
    Named,
    Number,
    Options,
    Param,
    Part,
    Point,
    States,
    Term,
    Variable,
    options_of,
)
from gumption.support.errors import BrainError, suggest
from gumption.tape import Value

_AS_READ = 0  # marks what rules see of a variable whose first step starts apart from its default


def read_inputs(scope: Scope, *, in_range: bool) -> None:
    for part, value in zip(scope.model.inputs, scope.inputs, strict=True):
        scope.tape.origin = part.place
        scope.values[part.name] = bounded(part, value, in_range=in_range).named(part.name)


def bounded(part: Input, value: Value, *, in_range: bool = False) -> Value:
    if part.kind == "flag":
        return value.tape.clamp(value, 0, 1)
    if part.kind == "choice" or part.bounds == "unclamped":
        return value
    if part.bounds == "wraps" and not in_range:
        return wrap(value, part.low, part.high)
    return value.tape.clamp(value, part.low, part.high)


def start(scope: Scope, part: Param | Variable | FuzzyOutput) -> None:
    tape, name = scope.tape, part.name
    match part:
        case Param():
            assert isinstance(part.value, Number)
            scope.values[name] = scope.params.get(name, tape.constant(float(part.value.value)))
        case Variable() if part.persists or part.timer:
            initial = next(n for n in (part.initial, part.default, 0.0) if n is not None)
            kept = scope.remember(name, initial, part.options).before
            kept = count_down(scope, kept) if part.timer else kept
            scope.values[name] = tape.clamp(kept, 0, 1) if part.kind == "flag" else kept
            if part.shared:
                teams.start_shared(scope, part)
        case Variable():
            default = part.default
            if default is None:
                default = nan if part.kind == "number" else 0.0
            is_watched = isnan(default) and name in scope.model.names_read
            scope.values[name] = _unset(scope, name) if is_watched else tape.value(default)
            if part.initial is not None:
                memory = scope.remember(f"({name} at first)", part.initial, part.options)
                memory.after, at_first = tape.value(default), memory.before
                if is_watched:
                    at_first = tape.select(at_first.equals(at_first), at_first, scope.values[name])
                scope.values[name, _AS_READ] = at_first
        case FuzzyOutput():
            if part.persists:
                scope.remember(name, nan)
        case _:
            assert_never(part)


def _unset(scope: Scope, name: str) -> Value:
    scope.unset[name] = scope.tape.opaque_nan()
    return scope.unset[name]


def define(scope: Scope, part: Define, value: Value) -> None:
    value = scope.tape.clamp(value, 0, 1) if part.kind == "flag" else value
    scope.values[part.name] = value.named(part.name)


def define_point(scope: Scope, part: Point, value: Coordinates) -> None:
    assert part.value is not None
    for axis, number in enumerate(check_size(part.value, value, len(part.coordinates))):
        scope.values[part.name, axis] = number


def assign(
    scope: Scope, name: str, value: Value, user: Part, change: Value | None = None
) -> dict[Key, Value]:
    """Write a variable, and return what was overwritten. `change` is what a `+=` adds."""
    tape, part = scope.tape, scope.find(name, user)
    if not isinstance(part, Variable):
        fix = "Only flags, memory, and outputs with no terms and no formula can be set."
        raise BrainError(f"'{name}' cannot be set here", user.place or tape.origin, fix)
    settle(scope, part, user)
    if part.kind == "flag":
        value = tape.clamp(value, 0, 1)
    elif part.kind == "choice":
        value = tape.floor(tape.clamp(value, 0, len(part.options) - 1))
    elif part.clamped:
        value = tape.clamp(value, part.low, part.high)
    before = _written(scope, part)
    scope.values.update(dict.fromkeys(before, value.named(name)))
    return before | teams.note_write(scope, name, change) if part.shared else before


def _written(scope: Scope, part: Variable) -> dict[Key, Value]:
    """Everything that a write to this variable sets, as it now stands."""
    keys: tuple[Key, ...] = (part.name, (part.name, _AS_READ))
    return {key: scope.values[key] for key in keys if key in scope.values}


def read(scope: Scope, name: str, user: Part) -> Value:
    if name == "dt" and name not in scope.model.named:
        return scope.dt
    part = scope.find(name, user)
    if isinstance(part, States) and not part.crisp:
        return strongest([read_key(scope, (name, s.name), part, user) for s in part.states])[0]
    settle(scope, part, user)
    key: Key = (name, _AS_READ) if (name, _AS_READ) in scope.values else name
    return read_key(scope, key, part, user)


def read_any(scope: Scope, name: str, user: Part) -> Coordinates:
    point = scope.model.points.get(name)
    if point is None:
        return (read(scope, name, user),)
    if point.value is None:
        return tuple(read(scope, number, user) for number in point.coordinates)
    axes = range(len(point.coordinates))
    return tuple(read_key(scope, (name, axis), point, user) for axis in axes)


def read_key(scope: Scope, key: Key, part: Named | Point, user: Part) -> Value:
    if key in scope.values:
        return scope.values[key]
    if (each := scope.model.list_of.get(part.name)) and each is not scope.frame.owner:
        cause = f"'{part.name}' is a field of every item of '{each.name}', and there is none here"
        fix = (
            f"Pick one, as in 'pick one from {each.name} by …', or use count, any, sum, min or max."
        )
    elif isinstance(part, FuzzyOutput):
        cause, fix = f"the terms of '{part.name}' depend on its own value", "Use memory for that."
    else:
        line = f", on line {part.place.line}" if part.place else ""
        cause, fix = (
            f"'{part.name}' is read before it is worked out{line}",
            "Move that line higher.",
        )
    raise BrainError(cause, user.place or scope.tape.origin, fix)


def index_of(part: Named | Options, option: str, user: Part) -> int:
    options = options_of(part)
    if option not in options:
        raise BrainError(
            f"'{part.name}' has no option '{option}'", user.place, suggest(option, options)
        )
    return options.index(option)


def settle(scope: Scope, part: Named, user: Part) -> None:
    """Turn what fuzzy rules concluded about a variable into its value, if that is still to do."""
    is_pending = part.name in scope.accumulators or isinstance(part, FuzzyOutput)
    if not is_pending or part.name in scope.settled or not isinstance(part, FuzzyOutput | Variable):
        return
    each = scope.model.list_of.get(part.name)
    if each and each is not scope.frame.owner:
        return  # its list's statements have done that
    scope.settled[part.name] = user.place
    origin, scope.tape.origin = scope.tape.origin, part.place
    with nullcontext() if each else scope.outside_items():
        scope.trace.append(_conclude(scope, part, is_read=user is not part))
    scope.tape.origin = origin


def activated_terms_of(scope: Scope, part: FuzzyOutput | Variable) -> list[ActivatedTerm]:
    """The sets that rules have concluded, with their strengths. An option is a singleton."""
    if part.name not in scope.accumulators:
        return []
    sets: dict[tuple[int, tuple[Hedge, ...]], FuzzySet] = {}
    activated_terms = []
    for consequent, strength in scope.accumulators[part.name].totals():
        what, key = consequent.what, (id(consequent.what), consequent.hedges)
        if key in sets:
            pass
        elif isinstance(what, Term):
            sets[key] = fuzzy_set(scope, part, what, consequent.hedges)
        else:
            label = "a value" if what.constant is None else f"{what.constant:g}"
            sets[key] = FuzzySet(scope.tape, Term(label, "singleton", ()), [what])
        activated_terms.append(ActivatedTerm(sets[key], strength, consequent.implication))
    return activated_terms


def method_of(part: FuzzyOutput | Variable) -> str:
    if isinstance(part, FuzzyOutput):
        return part.method
    return "strongest_option" if part.kind == "choice" else "weighted_average"


def _conclude(scope: Scope, part: FuzzyOutput | Variable, *, is_read: bool) -> Node:
    """Give a variable the value that fuzzy rules have concluded, or its default if none fired."""
    tape, name = scope.tape, part.name
    conclude = _strongest_option if options_of(part) else _defuzzified
    answer, terms = conclude(scope, part, activated_terms_of(scope, part))
    for key, fallback in _fallbacks(scope, part, is_read=is_read).items():
        value = tape.select(answer.found, answer.value, fallback)
        if part.clamped:  # in this order a NaN default stays NaN
            value = tape.min(part.high, tape.max(part.low, value))
        scope.set_everywhere(key, value.named(name))
    if isinstance(part, Variable) and part.shared:
        key = teams.assigned_key(name)
        scope.set_everywhere(key, tape.select(answer.found, 1, scope.values[key]))
    node = Node("outcome", part, name, tape.constant(True), answer.found, children=terms)
    if scope.explained:
        node.value, fired = scope.values[name], scope.any(term.fired for term in terms)
        node.remark = [
            When(answer.found, [f"the {method_of(part).replace('_', ' ')} of"]),
            When(~fired, ["no rule fired"]),
            When(fired & ~answer.found, ["the terms that fired have no area inside its range"]),
            When(~answer.found, [", so it keeps its default or last value"]),
        ]
        node.goals = [
            Goal(
                node.value.equals(index) & term.fired,
                f"the option '{term.label}' of '{name}'",
                "come out strongest",
                "never-wins",
            )
            for index, term in enumerate(terms if options_of(part) else ())
            if term.degree is not None and term.degree.constant != 0
        ]
    return node


def _fallbacks(scope: Scope, part: FuzzyOutput | Variable, *, is_read: bool) -> dict[Key, Value]:
    if isinstance(part, Variable):
        return _written(scope, part)
    default = nan if part.default is None else part.default
    if isnan(default) and scope.at_end:  # `previous` and `time in` read it as the step ends
        is_read = part.name in scope.model.names_read
    fallback = _unset(scope, part.name) if is_read and isnan(default) else scope.tape.value(default)
    if part.persists:
        last = scope.memory[part.name].before
        fallback = scope.tape.select(last.equals(last), last, fallback)
    return {part.name: fallback}


def _defuzzified(
    scope: Scope, part: FuzzyOutput | Variable, activated_terms: list[ActivatedTerm]
) -> tuple[CrispResult, list[Node]]:
    if not activated_terms:
        return CrispResult(scope.tape.constant(nan), scope.tape.constant(False)), []
    output = part
    if isinstance(output, Variable):
        output = FuzzyOutput(part.name, part.low, part.high, method=method_of(part))
    answer, terms = defuzzify(output, activated_terms), []
    for activated in activated_terms:
        label = " ".join([*map(str, activated.set.hedges), activated.set.term.name])
        terms.append(node := _term(part, label, activated.strength))
        if scope.explained and (output.method in WEIGHTED or activated.set.is_singleton):
            node.value = position = position_of(activated, part.low, part.high)
            if position.constant is None or label != f"{position.constant:g}":
                node.remark = ["(", position, ") ", *node.remark]
    return answer, terms


def _strongest_option(
    scope: Scope, part: FuzzyOutput | Variable, activated_terms: list[ActivatedTerm]
) -> tuple[CrispResult, list[Node]]:
    options = options_of(part)
    strengths = [scope.tape.constant(0.0)] * len(options)
    for activated in activated_terms:
        strengths[int(activated.set.parameters[0].data)] = activated.strength
    index, strength = strongest(strengths)
    terms = [_term(part, *pair) for pair in zip(options, strengths, strict=True)]
    return CrispResult(index, strength > 0), terms


def _term(part: FuzzyOutput | Variable, label: str, strength: Value) -> Node:
    fired, remark = strength > 0, ("at strength ", strength)
    return Node("term", part, label, fired, fired, strength, writes=(part.name,), remark=remark)
