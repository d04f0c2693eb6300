"""Expressions and conditions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import assert_never

from gumption.lower import clocks, points, rng
from gumption.lower.aggregates import lower_aggregate
from gumption.lower.choices import as_option_of, check_order, choice_part, choices_in, node_tests
from gumption.lower.functions import COMPARISONS, FUNCTIONS
from gumption.lower.norms import NORMS, hedged
from gumption.lower.points import Coordinates, check_size
from gumption.lower.previous import previous
from gumption.lower.scope import Context, Scope
from gumption.lower.terms import degree_in, term_of
from gumption.lower.trace import Condition, Operand
from gumption.lower.validation import check_call, check_hedges
from gumption.lower.variables import index_of, read, read_any, read_key
from gumption.model import (
    Aggregate,
    And,
    Argument,
    Call,
    Define,
    Expression,
    Field,
    FunctionCall,
    FuzzyOutput,
    Is,
    Name,
    Named,
    Not,
    Number,
    Option,
    Options,
    Or,
    States,
    TimeIn,
    options_of,
    walk,
)
from gumption.model.vocabulary import AXES, POINT_FUNCTIONS
from gumption.support import limits
from gumption.support.errors import BrainError
from gumption.tape import Value

_PLAIN = Context()


def evaluate(scope: Scope, expression: Expression, context: Context = _PLAIN) -> Value:
    """The value of an expression that must be a number."""
    return check_size(expression, evaluate_any(scope, expression, context), 1)[0]


def evaluate_any(scope: Scope, expression: Expression, context: Context = _PLAIN) -> Coordinates:
    tape = scope.tape
    if scope.stand_ins and id(expression) in scope.stand_ins:
        return scope.stand_ins[id(expression)]
    match expression:
        case Is():
            check_hedges(expression.hedges, expression)
            return (hedged(_degree(scope, expression), expression.hedges),)
        case And(operands) | Or(operands):
            norm = context.conjunction if isinstance(expression, And) else context.disjunction
            return (reduce(NORMS[norm], (evaluate(scope, each, context) for each in operands)),)
        case Not(operand):
            return (1 - evaluate(scope, operand, context),)
        case Number(value):
            return (tape.value(value),)
        case Name(name):
            return read_any(scope, name, expression)
        case Option(variable, option):
            return (tape.value(index_of(scope.choice(variable, expression), option, expression)),)
        case Call():
            check_call(expression)
            return _call(scope, expression, context)
        case FunctionCall():
            return _function_call(scope, expression, context)
        case TimeIn(subject):
            with scope.remembering(subject):
                return (clocks.time_in(scope, subject),)
        case Field():
            return _field(scope, expression)
        case Aggregate():
            inside = replace(context, results=None)  # a function's result is for one item alone
            return lower_aggregate(scope, expression, lambda e: evaluate_any(scope, e, inside))
        case Argument(name):
            if (given := context.arguments.get(name) or scope.arguments.get(name)) is None:
                raise BrainError("an argument can be used only in its function", expression.place)
            return given
        case _:
            assert_never(expression)


def _field(scope: Scope, field: Field) -> Coordinates:
    if field.item not in scope.chosen:
        if field.item in scope.model.picks:
            cause = f"'{field.item}' is read before it is picked"
            fix = f"Move the pick higher. In its own line, an item is called '{field.source}'."
        else:
            cause = (
                f"'{field.item}' is an item only while its node runs, so this cannot remember it"
            )
            fix = f"Give this a name with 'let', under 'each {field.source}'."
        raise BrainError(cause, field.place or scope.tape.origin, fix)
    found, fields = scope.chosen[field.item]
    if field.value is None:
        return (scope.tape.number(found),)
    with scope.with_fields(fields):
        value = evaluate_any(scope, field.value)
    is_term = isinstance(field.value, Is) and not options_of(
        scope.model.named[field.value.variable]
    )
    # With no item a number reads as 0, and nobody's health is not low.
    return (scope.tape.select(found, value[0], 0),) if is_term else value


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


def conditions_of(scope: Scope, condition: Expression | None) -> list[Condition]:
    """For the trace: each clause that `and` joins, with the values that it tests."""
    if condition is None or not scope.explained:
        return []
    conditions = []
    for clause in condition.operands if isinstance(condition, And) else (condition,):
        degree, tested = evaluate(scope, clause), dict.fromkeys(_tested(scope, clause))
        operands = [
            Operand(each, _declaration(scope, each), evaluate(scope, each))
            for each in tested
            if each != clause
        ]
        names = [each.name for each in tested if isinstance(each, Name)]
        lets = [scope.tests[name] for name in names if name in scope.tests]
        conditions.append(Condition(clause, degree, operands, lets))
    return conditions


def keep_test(scope: Scope, let: Define) -> None:
    """For the trace: if a `let` is a test, its clauses, with the values that they find here."""
    value = let.value
    is_alias = isinstance(value, Name) and value.name in scope.tests
    if isinstance(value, FunctionCall):
        value = scope.model.functions[value.function].value
    if is_alias or is_test(value) or let.kind == "flag":
        scope.tests[let.name] = conditions_of(scope, let.value)


def is_test(expression: Expression) -> bool:
    if isinstance(expression, Call):
        return expression.function in (*COMPARISONS, "in")
    return isinstance(expression, And | Or | Not | Is)


def _tested(scope: Scope, clause: Expression) -> Iterator[Expression]:
    if isinstance(clause, Not | And | Or):
        for operand in (clause.operand,) if isinstance(clause, Not) else clause.operands:
            yield from _tested(scope, operand)
    elif isinstance(clause, Call) and clause.function in (*COMPARISONS, "in"):
        for side in clause.arguments:
            yield from _numbers_of(scope, side)
    elif isinstance(clause, FunctionCall):
        for argument in clause.arguments:
            yield from _numbers_of(scope, argument)
        parts = scope.model.reach(scope.model.functions[clause.function].value)
        yield from (p for p in parts if isinstance(p, Name) and p.name in scope.model.param_values)
    elif isinstance(clause, Field) and isinstance(test := clause.value, Is):
        if test.variable in scope.chosen[clause.item].fields:
            yield replace(clause, value=Name(test.variable))
    elif not isinstance(clause, Is):
        yield clause
    elif clause.variable in scope.values and clause.variable not in scope.accumulators:
        yield Name(clause.variable)  # reading any other would settle it too soon


def _numbers_of(scope: Scope, value: Expression) -> list[Expression]:
    """The value, or each of a point's coordinates, unless it is written out as a constant."""
    numbers = [value]
    if isinstance(value, Call) and value.function == "point":
        numbers = list(value.arguments)
    elif (size := len(evaluate_any(scope, value))) > 1:
        numbers = [Call(axis, (value,)) for axis in AXES[:size]]
    return [number for number in numbers if not isinstance(number, Number | Option)]


def _declaration(scope: Scope, expression: Expression) -> Named | None:
    name = expression.value if isinstance(expression, Field) else expression
    return scope.model.named.get(name.name) if isinstance(name, Name) else None


def _degree(scope: Scope, test: Is) -> Value:
    tape, part = scope.tape, scope.find(test.variable, test)
    if options_of(part):
        index = index_of(part, test.term, test)
        if (part.name, test.term) in scope.values or (isinstance(part, States) and not part.crisp):
            return read_key(scope, (part.name, test.term), part, test)
        return tape.number(read(scope, part.name, test).equals(index))
    term = term_of(part, test.term, test)
    if isinstance(part, FuzzyOutput):
        if scope.model.list_of.get(part.name) not in (None, scope.frame.owner):
            return read_key(scope, (part.name, term.name), part, test)
        accumulator = scope.accumulators.get(part.name)
        strength = accumulator.strength_of(term.name) if accumulator else None
        return tape.constant(0.0) if strength is None else strength
    return degree_in(scope, part, term, read(scope, part.name, test))


def _call(scope: Scope, call: Call, context: Context) -> Coordinates:
    tape, function = scope.tape, call.function
    check_order(scope, call, context)
    if function in COMPARISONS:
        return (tape.number(_comparison(scope, call, context)),)
    if function == "in":
        subject, *listed = call.arguments
        tests = (Call("==", (subject, other), place=call.place) for other in listed)
        return (tape.number(scope.any(_comparison(scope, test, context) for test in tests)),)
    if function == "previous":
        subject, choice = call.arguments[0], choice_part(scope, call, context)
        if context.arguments and Argument() in walk(subject):
            raise BrainError("a term's x has no previous value", call.place, "Use an input's.")
        options = options_of(choice) if choice else ()
        with scope.remembering(subject):
            return previous(scope, subject, options, lambda: _evaluate_as(scope, choice, subject))
    if function == "choose" and (choice := choice_part(scope, call, context)):
        return (evaluate_for(scope, choice, call, context),)
    arguments = [evaluate_any(scope, argument, context) for argument in call.arguments]
    if function in POINT_FUNCTIONS:
        return points.geometry(call, arguments)
    if function in FUNCTIONS:
        return points.by_coordinate(call, arguments)
    ends = [check_size(*pair, 1)[0] for pair in zip(call.arguments, arguments, strict=True)]
    fraction = rng.draw(scope, call, context.calls)
    if function == "chance":
        return (tape.number(fraction < ends[0]),)
    low, high = ([tape.value(0), *ends] if ends else [tape.value(0), tape.value(1)])[-2:]
    return (low + (high - low) * fraction,)


def _function_call(scope: Scope, call: FunctionCall, context: Context) -> Coordinates:
    """Each argument is worked out once, and so is each function for the same arguments."""
    function = scope.model.functions[call.function]
    arguments = tuple(evaluate_any(scope, argument, context) for argument in call.arguments)
    calls, results = (*context.calls, id(call)), {} if context.results is None else context.results
    choices = choices_in(scope, call, context)
    is_random = function.name in scope.model.random_functions
    key = calls if is_random else (function.name, arguments, *choices.values())
    if key not in results:
        if len(results) >= limits.FUNCTION_CALLS:
            cause = f"this leads to more than the limit of {limits.FUNCTION_CALLS:,} calls"
            raise BrainError(cause, scope.tape.origin, "Nest fewer functions that call others.")
        named = dict(zip(function.parameters, arguments, strict=True))
        inside = Context(arguments=named, choices=choices, calls=calls, results=results)
        results[key] = evaluate_any(scope, function.value, inside)
    return results[key]


def _comparison(scope: Scope, call: Call, context: Context) -> Value:
    sides = sorted(call.arguments, key=lambda side: not isinstance(side, Name | Field))
    is_equality = call.function in ("==", "!=")
    if is_equality:
        for side, other in (sides, sides[::-1]):
            if nodes := node_tests(scope, side, other, context):
                index = evaluate(scope, other, context)
                matches = (index.equals(evaluate(scope, o)) & holds(scope, n) for o, n in nodes)
                runs = scope.any(matches)
                return runs if call.function == "==" else ~runs
    choices = (choice_part(scope, side, context) for side in sides)
    choice = next(filter(None, choices), None) if is_equality or scope.model.lenient else None
    left, right = (_evaluate_as(scope, choice, side, context) for side in call.arguments)
    size = len(left) if is_equality else 1
    for side, value in zip(call.arguments, (left, right), strict=True):
        check_size(side, value, size)
    flags = []
    for pair in zip(left, right, strict=True):
        tests = (
            clocks.DURATION_COMPARISONS if clocks.compares_durations(scope, *pair) else COMPARISONS
        )
        flags.append(tests[call.function](*pair))
    return reduce(Value.__and__ if call.function == "==" else Value.__or__, flags)


def _evaluate_as(
    scope: Scope, choice: Named | Options | None, expression: Expression, context: Context = _PLAIN
) -> Coordinates:
    if choice is None:
        return evaluate_any(scope, expression, context)
    return (evaluate_for(scope, choice, expression, context, is_compared=True),)


def evaluate_for(
    scope: Scope,
    target: Named | Options | None,
    expression: Expression,
    context: Context = _PLAIN,
    *,
    is_compared: bool = False,
) -> Value:
    """A value to give to `target` or compare with it. Two choices meet by their options' names."""
    options = options_of(target) if target else ()
    if options and isinstance(expression, Call) and expression.function == "choose":
        check_call(expression)
        condition, *branches = expression.arguments
        return FUNCTIONS["choose"](
            evaluate(scope, condition, context),
            *(evaluate_for(scope, target, b, context, is_compared=is_compared) for b in branches),
        )
    value = evaluate(scope, expression, context)
    if not (target and options):
        return value
    return as_option_of(scope, target, expression, value, context, is_compared=is_compared)
