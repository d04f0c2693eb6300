"""Expressions, and the reading of names, which defuzzifies an output when its value is needed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce

from gumption.lower import chance
from gumption.lower.conclude import conclude
from gumption.lower.defuzzify import Share
from gumption.lower.functions import COMPARISONS, FUNCTIONS
from gumption.lower.norms import NORMS, hedged
from gumption.lower.program import RANDOM_STATE
from gumption.lower.scope import AS_READ, Key, Scope
from gumption.lower.sets import FuzzySet
from gumption.lower.straight import constant_points, flattened_spline
from gumption.lower.validation import check_call, check_hedges, check_points
from gumption.lower.votes import strongest
from gumption.model import (
    And,
    Argument,
    Call,
    Define,
    Expression,
    FuzzyOutput,
    Hedge,
    Input,
    Is,
    Name,
    Named,
    Not,
    Number,
    Option,
    Or,
    Part,
    States,
    Term,
    TimeIn,
    Variable,
    options_of,
    walk,
)
from gumption.model.text import expression_text
from gumption.support.errors import BrainError, suggest
from gumption.tape import Value


@dataclass(frozen=True)
class Context:
    conjunction: str = "min"
    disjunction: str = "max"
    argument: Value | None = None


_PLAIN = Context()


def evaluate(scope: Scope, expression: Expression, context: Context = _PLAIN) -> Value:
    tape = scope.tape
    match expression:
        case Is():
            check_hedges(expression.hedges, expression)
            return hedged(_degree(scope, expression), expression.hedges)
        case And(operands) | Or(operands):
            norm = context.conjunction if isinstance(expression, And) else context.disjunction
            return reduce(NORMS[norm], (evaluate(scope, operand, context) for operand in operands))
        case Not(operand):
            return 1 - evaluate(scope, operand, context)
        case Number(value):
            return tape.value(value)
        case Name(name):
            return read(scope, name, expression)
        case Option(variable, option):
            return tape.value(index_of(scope.find(variable, expression), option, expression))
        case Call():
            check_call(expression)
            return _call(
                scope, expression, [evaluate(scope, a, context) for a in expression.arguments]
            )
        case TimeIn(subject):
            return _time_in(scope, subject)
        case Argument():
            if context.argument is None:
                raise BrainError("only a function term has an argument", expression.place)
            return context.argument


def holds(scope: Scope, expression: Expression, *, negated: bool = False) -> Value:
    """The flag for degree ≥ 0.5, or for 1 − degree ≥ 0.5. Flags join faster than degrees."""
    match expression:
        case Not(operand):
            return holds(scope, operand, negated=not negated)
        case And(operands) | Or(operands):
            op = "and" if isinstance(expression, And) != negated else "or"
            flags = (holds(scope, operand, negated=negated) for operand in operands)
            return reduce(lambda a, b: scope.tape.apply(op, a, b), flags)
    degree = evaluate(scope, expression)
    return degree <= 0.5 if negated else degree >= 0.5


def _time_in(scope: Scope, subject: Expression) -> Value:
    clock = f"(time in {expression_text(subject)})"
    scope.clocks[clock] = subject
    for part in walk(subject):
        name = (
            part.name if isinstance(part, Name) else part.variable if isinstance(part, Is) else ""
        )
        if name in scope.unfinished:  # too early to tell whether it goes on in this step
            return _elapsed(scope, clock)
    return scope.tape.max(clock_now(scope, clock, subject), 0)


def clock_now(scope: Scope, clock: str, subject: Expression) -> Value:
    """What the clock would hold if the step ended here."""
    tape, seconds = scope.tape, _elapsed(scope, clock)
    part = scope.model.named.get(subject.name) if isinstance(subject, Name) else None
    if part and options_of(part):
        last = scope.remember(f"({part.name} last)", -1, options_of(part))
        last.after = read(scope, part.name, subject)
        return tape.select(last.after.equals(last.before), seconds, 0)
    return tape.select(holds(scope, subject), seconds, -1)


def _elapsed(scope: Scope, clock: str) -> Value:
    """A clock holds the seconds at the end of the last step, or −1 if it was not running."""
    before = scope.remember(clock, -1).before
    return scope.tape.select(before >= 0, before + scope.dt, 0)


def _call(scope: Scope, call: Call, arguments: list[Value]) -> Value:
    tape = scope.tape
    if call.function in COMPARISONS:
        return tape.number(COMPARISONS[call.function](*arguments))
    if call.function in FUNCTIONS:
        return FUNCTIONS[call.function](*arguments)
    fraction = _draw(scope, call)
    if call.function == "chance":
        return tape.number(fraction < arguments[0])
    low, high = ([tape.value(0), *arguments] if arguments else [tape.value(0), tape.value(1)])[-2:]
    return low + (high - low) * fraction


def _draw(scope: Scope, call: Call) -> Value:
    """Every call in the file draws once a step, reached or not, so skipping changes nothing."""
    if not scope.draws:
        memories = [scope.remember(name, 1) for name in RANDOM_STATE]
        states = [memory.before for memory in memories]
        for part in walk(scope.model):
            if isinstance(part, Call) and part.function in ("random", "chance"):
                scope.draws[id(part)], states = chance.draw(states)
        for memory, state in zip(memories, states, strict=True):
            memory.after = state
    return scope.draws[id(call)]


def read(scope: Scope, name: str, user: Part) -> Value:
    if name == "dt" and name not in scope.model.named:
        return scope.dt
    part = scope.find(name, user)
    if isinstance(part, States):
        return strongest([_current(scope, (name, s.name), part, user) for s in part.states])[0]
    settle(scope, part, user)
    return _current(scope, (name, AS_READ) if (name, AS_READ) in scope.values else name, part, user)


def _current(scope: Scope, key: Key, part: Named, user: Part) -> Value:
    if key in scope.values:
        return scope.values[key]
    if isinstance(part, FuzzyOutput):
        cause, fix = f"the terms of '{part.name}' depend on its own value", "Use memory for that."
    else:
        line = f", on line {part.place.line}" if part.place else ""
        cause, fix = f"'{part.name}' is read before it is worked out{line}", "Move that above this."
    raise BrainError(cause, user.place or scope.tape.origin, fix)


def index_of(part: Named, option: str, user: Part) -> int:
    options = options_of(part)
    if option not in options:
        raise BrainError(
            f"'{part.name}' has no option '{option}'", user.place, suggest(option, options)
        )
    return options.index(option)


def term_of(part: Named, name: str, user: Part) -> Term:
    terms = part.terms if isinstance(part, Input | Variable | FuzzyOutput | Define) else ()
    for term in terms:
        if term.name == name:
            return term
    fix = suggest(name, (term.name for term in terms))
    raise BrainError(f"'{part.name}' has no term '{name}'", user.place, fix)


def _degree(scope: Scope, test: Is) -> Value:
    tape, part = scope.tape, scope.find(test.variable, test)
    if options_of(part):
        index = index_of(part, test.term, test)
        if isinstance(part, States):
            return _current(scope, (part.name, test.term), part, test)
        return tape.number(read(scope, part.name, test).equals(index))
    term = term_of(part, test.term, test)
    if isinstance(part, FuzzyOutput):
        tally = scope.tallies.get(part.name)
        strength = tally.strength_of(term.name) if tally else None
        return tape.constant(0.0) if strength is None else strength
    return degree_in(scope, part, term, read(scope, part.name, test))


def degree_in(scope: Scope, part: Named, term: Term, value: Value) -> Value:
    tape, key = scope.tape, (id(term), value)
    if key in scope.degrees:
        return scope.degrees[key]
    origin, tape.origin = tape.origin, term.place or tape.origin
    degree = fuzzy_set(scope, term).degree(value).named(f"{part.name} {term.name}")
    tape.origin = origin
    if all(isinstance(parameter, Number) for parameter in term.parameters):
        scope.degrees[key] = degree
    return degree


def fuzzy_set(scope: Scope, term: Term, hedges: tuple[Hedge, ...] = ()) -> FuzzySet:
    tape = scope.tape
    if term.shape == "function":
        formula = term.parameters[0]
        return FuzzySet(
            tape, term, (), lambda x: evaluate(scope, formula, Context(argument=x)), hedges
        )
    parameters = [evaluate(scope, parameter) for parameter in term.parameters]
    check_points(term, [parameter.constant for parameter in parameters])
    if term.shape == "spline":
        points = constant_points(parameters[::2], parameters[1::2])
        assert points
        parameters = [tape.constant(n) for point in flattened_spline(points) for n in point]
        term = replace(term, shape="points")
    return FuzzySet(tape, term, parameters, None, hedges)


def settle(scope: Scope, part: Named, user: Part) -> None:
    """Turn what fuzzy rules concluded about a variable into its value, if that is still to do."""
    is_pending = part.name in scope.tallies or isinstance(part, FuzzyOutput)
    if is_pending and part.name not in scope.settled and isinstance(part, FuzzyOutput | Variable):
        scope.settled[part.name] = user.place
        origin, scope.tape.origin = scope.tape.origin, part.place
        conclude(scope, part, shares_of(scope, part.name))
        scope.tape.origin = origin


def shares_of(scope: Scope, name: str) -> list[Share]:
    """The sets that rules have concluded, with their strengths. An option is a singleton."""
    sets: dict[tuple[int, tuple[Hedge, ...]], FuzzySet] = {}
    shares = []
    for subject, strength in scope.tallies[name].votes() if name in scope.tallies else ():
        what, key = subject.what, (id(subject.what), subject.hedges)
        if key in sets:
            pass
        elif isinstance(what, Term):
            sets[key] = fuzzy_set(scope, what, subject.hedges)
        else:
            label = "a value" if what.constant is None else f"{what.constant:g}"
            sets[key] = FuzzySet(scope.tape, Term(label, "singleton", ()), [what])
        shares.append(Share(sets[key], strength, subject.implication))
    return shares
