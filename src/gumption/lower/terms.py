"""A variable's terms as fuzzy sets, and the degree of a value in one."""

from __future__ import annotations

from dataclasses import replace
from math import inf

from gumption.lower.piecewise_linear import constant_points, flattened_spline
from gumption.lower.scope import Scope
from gumption.lower.sets import FuzzySet
from gumption.lower.validation import check_points
from gumption.model import Call, Define, Hedge, Input, Named, Number, Part, Term, terms_of
from gumption.support.errors import BrainError, suggest
from gumption.tape import Value

_PEAKED = (
    *("singleton", "gaussian", "gaussian_product", "bell", "cosine", "spike"),
    *("pi_shape", "semi_ellipse"),
)


def term_of(part: Named, name: str, user: Part) -> Term:
    for term in terms_of(part):
        if term.name == name:
            return term
    fix = suggest(name, (term.name for term in terms_of(part)))
    raise BrainError(f"'{part.name}' has no term '{name}'", user.place, fix)


def degree_in(scope: Scope, part: Named, term: Term, value: Value) -> Value:
    tape, key = scope.tape, (id(term), value)
    if key in scope.degrees:
        return scope.degrees[key]
    origin, tape.origin = tape.origin, term.place or tape.origin
    degree = fuzzy_set(scope, part, term).degree(value).named(f"{part.name} {term.name}")
    tape.origin = origin
    if all(isinstance(parameter, Number) for parameter in term.parameters):
        scope.degrees[key] = degree
    return degree


def fuzzy_set(scope: Scope, part: Named, term: Term, hedges: tuple[Hedge, ...] = ()) -> FuzzySet:
    tape = scope.tape
    if term.shape == "function":
        return FuzzySet(tape, term, (), lambda x: scope.evaluate(term.parameters[0], x), hedges)
    parameters = [scope.evaluate(parameter) for parameter in term.parameters]
    check_points(term, [parameter.constant for parameter in parameters])
    if term.shape == "spline":
        points = constant_points(parameters[::2], parameters[1::2])
        assert points
        parameters = [tape.constant(n) for point in flattened_spline(points) for n in point]
        term = replace(term, shape="points")
    plain = FuzzySet(tape, term, parameters, None, hedges)
    if not (turns := _turns(part, plain)):
        return plain
    unit = FuzzySet(tape, replace(term, height=1.0), parameters)
    return replace(plain, formula=lambda x: tape.max(*(unit.degree(x + t) for t in (0, *turns))))


def _turns(part: Named, fuzzy: FuzzySet) -> list[float]:
    """The whole turns by which a term that overhangs the range of an angle comes round into it.

    A term that never falls back to 0, such as a ramp, does not come round.
    """
    match part:
        case Input(bounds="wraps", low=low, high=high):
            pass
        case Define(value=Call("wrap", (_, Number(low), Number(high)))) if 0 < high - low < inf:
            pass
        case _:
            return []
    shape, numbers = fuzzy.term.shape, [parameter.constant for parameter in fuzzy.parameters]
    if shape in ("triangle", "trapezoid", "rectangle") and {-inf, inf}.isdisjoint(numbers):
        left, right = numbers[0], numbers[-1]
    elif shape == "points" and numbers[1] == numbers[-1] == 0:
        left, right = numbers[0], numbers[-2]
    elif shape in _PEAKED:
        left = right = None
    else:
        return []
    shifts = []
    if left is None or left < low:
        shifts.append(low - high)
    if right is None or right >= high:
        shifts.append(high - low)
    return shifts
