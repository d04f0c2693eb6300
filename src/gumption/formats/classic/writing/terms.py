"""Terms in the forms that a format has."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from math import inf, isfinite, nan

from gumption.formats.classic.shapes import Layout, constants, degree_formula, numbers
from gumption.formats.classic.writing.system import FuzzySystem, Unsupported
from gumption.model import Argument, Call, Expression, Input, Name, Number, Term, walk
from gumption.model.text import number_text

_LEVEL_OUTSIDE = ("s_shape", "z_shape", "pi_shape", "arc", "semi_ellipse")  # their own numbers

Points = list[tuple[float, float]]


def corner_points(term: Term) -> Points | None:
    """The corners of a fixed, straight-sided term. The end degrees hold beyond them."""
    match term.shape, constants(term):
        case "points", [*values]:
            points = list(zip(values[::2], values[1::2], strict=True))
        case "triangle" | "trapezoid", [*values]:
            (a, b), (c, d) = values[:2], values[-2:]
            points = [(a, 0), (b, 1), (c, 1), (d, 0)]
        case "rectangle", [left, right]:
            points = [(left, 0), (left, 1), (right, 1), (right, 0)]
        case "ramp", [zero, one]:
            points = sorted([(zero, 0), (one, 1)])
        case "step", [edge]:
            points = [(edge, 0), (edge, 1)]
        case _:
            return None
    finite = [(x, y * term.height) for x, y in points if isfinite(x)]
    if not finite:
        return [(0.0, term.height * (points[0][0] < points[-1][0]))]
    return [finite[0], *(point for last, point in pairwise(finite) if point != last)]


def as_points(term: Term, points: Points) -> Term:
    return Term(term.name, "points", numbers(*(n for p in points for n in p)), place=term.place)


def as_trapezoid(term: Term) -> Term:
    """A triangle or trapezoid if the term is one, with infinite feet for a shoulder."""
    points = corner_points(term) or []
    while len(points) > 1 and points[0][1] == points[1][1]:
        points.pop(0)
    while len(points) > 1 and points[-1][1] == points[-2][1]:
        points.pop()
    xs = [x for x, _ in points]
    forms: dict[tuple[float, ...], list[float]] = {
        (0, 1, 0): xs,
        (0, 1, 1, 0): xs,
        (0, 1): [*xs, inf, inf],
        (1, 0): [-inf, -inf, *xs],
        (1,): [-inf, -inf, inf, inf],
    }
    corners = forms.get(tuple(y for _, y in points))
    if corners is None:
        return term
    shape = "triangle" if len(corners) == 3 else "trapezoid"
    return Term(term.name, shape, numbers(*corners), place=term.place)


def unclamped(variable: Input, model: FuzzySystem, *, by_formula: bool = False) -> Input:
    """A clamped input as one whose terms level off at its ends, if that gives the same answers."""
    low, high = variable.low, variable.high
    if variable.bounds != "clamped" or (low, high) == (-inf, inf):
        return replace(variable, bounds="unclamped")
    if variable.name in _read_as_numbers(model):
        return variable
    x = Call("clamp", (Argument(), *numbers(low, high)))
    terms = []
    for term in variable.terms:
        if points := corner_points(term):
            terms.append(as_points(term, _within(points, low, high)))
        elif term.shape in _LEVEL_OUTSIDE and all(
            low <= n <= high for n in constants(term) or [nan]
        ):
            terms.append(term)
        elif by_formula and (degree := degree_formula(term, x)):
            terms.append(Term(term.name, "function", (degree,), place=term.place))
        else:
            return variable
    return replace(variable, bounds="unclamped", terms=tuple(terms))


def _read_as_numbers(model: FuzzySystem) -> set[str]:
    rules = [rule for block in model.blocks for rule in block.rules]
    weights = [rule.weight for rule in rules if rule.weight]
    weights += [each.weight for rule in rules for each in rule.conclusions if each.weight]
    roots = [*weights, *(term for variable in model.variables for term in variable.terms)]
    return {part.name for root in roots for part in walk(root) if isinstance(part, Name)}


def _within(points: Points, low: float, high: float) -> Points:
    inside = [(x, y) for x, y in points if low < x < high]
    if points[0][0] <= low:
        inside = [(low, _degree(points, low)), *_inner_edge(points, low, -1), *inside]
    if points[-1][0] >= high:
        inside = [*inside, *_inner_edge(points, high, 0), (high, _degree(points, high))]
    return inside


def _inner_edge(points: Points, end: float, side: int) -> Points:
    """The inner end of a vertical edge that drops into the range from its very end."""
    here = [point for point in points if point[0] == end]
    return [here[side]] if here and here[side][1] != _degree(points, end) else []


def _degree(points: Points, at: float) -> float:
    if here := [y for x, y in points if x == at]:
        return max(here)
    for (a, p), (b, q) in pairwise(points):
        if a < at < b:
            return p + (q - p) * (at - a) / (b - a)
    return points[0 if at < points[0][0] else -1][1]


def name_and_parameters(term: Term, layouts: Mapping[str, Layout]) -> tuple[str, list[Expression]]:
    """A tool's name for the term's shape, and the parameters in that tool's order."""
    for name, (shape, order) in layouts.items():
        if shape == term.shape:
            ordered = [term.parameters[order.index(at)] for at in range(len(order))]
            return name, ordered or list(term.parameters)
    raise Unsupported(f"the {term.shape} '{term.name}'", term)


def numerals(values: Sequence[Expression], term: Term) -> list[str]:
    """The term's numbers, then its height if that is not 1."""
    if not all(isinstance(value, Number) for value in values):
        raise Unsupported(f"that the points of '{term.name}' move", term)
    given = [value.value for value in values if isinstance(value, Number)]
    if term.height != 1:
        given.append(term.height)
    return [number_text(number) for number in given]


def linear_factors(value: Expression, inputs: Sequence[str]) -> list[str] | None:
    """A factor for each input and then the constant, if the value is such a sum."""
    factors: dict[str | None, float] = {}
    pending = [value]
    while pending:
        name: str | None
        match pending.pop():
            case Call("+", parts):
                pending += parts
                continue
            case Number(factor):
                name = None
            case Name(name):
                factor = 1.0
            case Call("*", (Number(factor), Name(name)) | (Name(name), Number(factor))):
                pass
            case _:
                return None
        if name in factors or (name is not None and name not in inputs):
            return None
        factors[name] = factor
    return [number_text(factors.get(name, 0.0)) for name in (*inputs, None)]
