"""Named shapes: how each tool orders their numbers, and the terms that they become."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, isfinite

from gumption.formats.classic.dialects import Dialects
from gumption.formats.classic.formulas import formula
from gumption.formats.classic.words import Names, quoted
from gumption.model import Call, Expression, Name, Number, Term
from gumption.model.vocabulary import SHAPES
from gumption.support.errors import BrainError, Place, warn
from gumption.support.words import counted

Layout = tuple[str, tuple[int, ...]]
"""A shape, and for each of its parameters the position at which a tool writes it."""

FUZZYLITE_SHAPES: Names[Layout] = Names(
    {
        "Triangle": ("triangle", (0, 1, 2)),
        "Trapezoid": ("trapezoid", (0, 1, 2, 3)),
        "Rectangle": ("rectangle", (0, 1)),
        "Ramp": ("ramp", (0, 1)),
        "Discrete": ("points", ()),
        "Gaussian": ("gaussian", (0, 1)),
        "GaussianProduct": ("gaussian_product", (0, 1, 2, 3)),
        "Bell": ("bell", (0, 1, 2)),
        "Sigmoid": ("sigmoid", (0, 1)),
        "SigmoidDifference": ("sigmoid_difference", (0, 1, 3, 2)),
        "SigmoidProduct": ("sigmoid_product", (0, 1, 3, 2)),
        "Cosine": ("cosine", (0, 1)),
        "Concave": ("concave", (0, 1)),
        "Spike": ("spike", (0, 1)),
        "SShape": ("s_shape", (0, 1)),
        "ZShape": ("z_shape", (0, 1)),
        "PiShape": ("pi_shape", (0, 1, 2, 3)),
        "Arc": ("arc", (0, 1)),
        "SemiEllipse": ("semi_ellipse", (0, 1)),
        "Binary": ("binary", (0, 1)),
        "Constant": ("singleton", (0,)),
        "Linear": ("linear", ()),
        "Function": ("function", ()),
    }
)

# These use only what fuzzylite's formulas have, so that every term made from them can be written.
_S = "(2 * min({0}, 0.5)^2 + 0.5 - 2 * (1 - max({0}, 0.5))^2)"
_RISE = _S.format("clamp((x - a) / (b - a), 0, 1)")
_FALL = _S.format("clamp((x - c) / (d - c), 0, 1)")
_DEGREES = {
    "rectangle": "ge(x, a) * le(x, b)",
    "ramp": "clamp((x - a) / (b - a), 0, 1)",
    "step": "ge(x, a)",
    "gaussian": "exp(-((x - a) / b)^2 / 2)",
    "gaussian_product": "exp(-((min(x - a, 0) / b)^2 + (max(x - c, 0) / d)^2) / 2)",
    "bell": "1 / (1 + abs((x - a) / b)^(2 * c))",
    "sigmoid": "1 / (1 + exp(b * (a - x)))",
    "sigmoid_difference": "abs(1 / (1 + exp(b * (a - x))) - 1 / (1 + exp(d * (c - x))))",
    "sigmoid_product": "1 / (1 + exp(b * (a - x))) / (1 + exp(d * (c - x)))",
    "cosine": "le(abs(x - a), b / 2) * (1 + cos(2 * pi * (x - a) / b)) / 2",
    "concave": "1 / (1 + max(0, (b - x) / (b - a)))",
    "spike": "exp(-abs(10 * (x - a) / b))",
    "s_shape": _RISE,
    "z_shape": f"1 - {_RISE}",
    "pi_shape": f"{_RISE} * (1 - {_FALL})",
    "arc": "sqrt(1 - (1 - clamp((x - a) / (b - a), 0, 1))^2)",
    "semi_ellipse": "sqrt(max(0, 1 - ((2 * x - a - b) / (b - a))^2))",
}


def constants(term: Term) -> list[float] | None:
    """A term's parameters, if all of them are plain numbers."""
    values = [each.value for each in term.parameters if isinstance(each, Number)]
    return values if len(values) == len(term.parameters) else None


def numbers(*values: float) -> tuple[Expression, ...]:
    return tuple(Number(float(value)) for value in values)


def parameters_by_letter(term: Term) -> dict[str, Expression]:
    """A term's parameters as a, b, c and d, for use in a formula."""
    return dict(zip("abcd", term.parameters, strict=False))


def degree_formula(term: Term, x: Expression) -> Expression | None:
    """A term's degree at `x`, as arithmetic. There is none for a singleton, spline or function."""
    if term.shape in _DEGREES:
        degree = formula(_DEGREES[term.shape], x=x, **parameters_by_letter(term))
    elif term.shape in ("triangle", "trapezoid"):
        a, b, c, d = *term.parameters[:2], *term.parameters[-2:]
        degree = Call("min", (_edge(x, a, b, "ge"), _edge(x, d, c, "le")))
    elif term.shape == "points":
        steps = [term.parameters[1]]
        for at in range(0, len(term.parameters) - 2, 2):
            a, b, c, d = term.parameters[at : at + 4]
            rises = isinstance(b, Number) and isinstance(d, Number) and d.value > b.value
            edge = _edge(x, a, c, "ge" if rises else "gt")
            steps.append(formula("(d - b) * edge", b=b, d=d, edge=edge))
        degree = Call("+", tuple(steps)) if len(steps) > 1 else steps[0]
    else:
        return None
    return degree if term.height == 1 else Call("*", (Number(term.height), degree))


def _edge(x: Expression, foot: Expression, top: Expression, if_vertical: str) -> Expression:
    if isinstance(foot, Number) and not isfinite(foot.value):
        return Number(1.0)
    template = f"{if_vertical}(x, a)" if foot == top else _DEGREES["ramp"]
    return formula(template, x=x, a=foot, b=top)


def make_term(
    name: str,
    layout: Layout,
    values: Sequence[Expression],
    place: Place,
    *,
    inputs: Sequence[str] = (),
    may_have_height: bool = False,
) -> Term:
    """The term that a shape's name and its numbers describe."""
    shape, order = layout
    if shape == "linear":
        return Term(name, "singleton", (_linear(values, inputs, place),), place=place)
    count = max(2, len(values) // 2 * 2) if shape == "points" else len(order)
    height, extra = 1.0, values[count:]
    if may_have_height and len(extra) == 1 and isinstance(extra[0], Number):
        height = 1.0 if shape == "singleton" else extra[0].value
    elif len(values) != count:
        raise _miscounted(name, layout, len(values), place)
    parameters = tuple(values[at] for at in order or range(count))
    return _normalised(Term(name, shape, parameters, height, place=place))


def distinct(terms: Sequence[Term], dialects: Dialects) -> tuple[Term, ...]:
    """One term of each name. Of two shapes, some tools keep the first and some the last."""
    last_wins = {dialect in ("jfuzzylogic", "pyfuzzylite") for dialect in dialects}
    kept: dict[str, Term] = {}
    for term in terms:
        if kept.setdefault(term.name, term) == term:
            continue
        cause, fix = f"there is already a term called {quoted(term.name)}", "Rename or remove one."
        if len(last_wins) > 1:
            raise BrainError(cause, term.place, fix)
        if all(last_wins):
            kept[term.name] = term
        warn(
            f"{cause}; rules get {'this' if all(last_wins) else 'the earlier'} one", term.place, fix
        )
    return tuple(kept.values())


def _miscounted(name: str, layout: Layout, found: int, place: Place) -> BrainError:
    shape, order = layout
    if shape == "points":
        return BrainError(
            f"the points of {quoted(name)} are not in pairs", place, "Give x, degree."
        )
    meanings = SHAPES.get(shape, ("edge", "direction"))
    wanted = ", ".join(meanings[order.index(at)].replace("_", " ") for at in range(len(order)))
    cause = f"{quoted(name)} needs {counted(len(order), 'number')}, but has {found}"
    return BrainError(cause, place, f"Give its {wanted}.")


def _linear(values: Sequence[Expression], inputs: Sequence[str], place: Place) -> Expression:
    if len(values) - len(inputs) not in (0, 1) or not values:
        raise BrainError(
            f"a linear term needs {len(inputs) + 1} numbers here, but has {len(values)}",
            place,
            "Give one for each input, then the constant.",
        )
    # A zero is left out, so that an infinite input which plays no part cannot make a NaN.
    parts: list[Expression] = [
        Call("*", (factor, Name(name, place=place)))
        for factor, name in zip(values, inputs, strict=False)
        if factor != Number(0.0)
    ]
    parts += values[len(inputs) :]
    return Call("+", tuple(parts), place=place) if len(parts) > 1 else (*parts, Number(0.0))[0]


def _normalised(term: Term) -> Term:
    """The model's form of a term that the tools run although its numbers are unusual."""

    def becomes(shape: str, *values: float) -> Term:
        return Term(term.name, shape, numbers(*values), term.height, place=term.place)

    match term.shape, constants(term):
        case "binary", [edge, direction]:
            if direction == edge:
                return becomes("points", edge, 0)
            return becomes("step", edge) if direction > edge else becomes("rectangle", -inf, edge)
        case "ramp", [start, end] if start == end:
            return becomes("points", start, 0)
        case "s_shape", [start, end] if start == end:
            return becomes("step", start)
        case "z_shape", [start, end] if start == end:
            return becomes("rectangle", -inf, start)
        case "semi_ellipse", [start, end] if start > end:
            return becomes("semi_ellipse", end, start)
        case "gaussian", [centre, deviation] if deviation < 0:
            return becomes("gaussian", centre, -deviation)
        case "bell", [centre, width, slope] if width < 0:
            return becomes("bell", centre, -width, slope)
        case "gaussian_product", [left, rise, right, fall] if min(rise, fall) < 0:
            return becomes("gaussian_product", left, abs(rise), right, abs(fall))
        case "triangle" | "trapezoid", [*corners] if (
            corners != sorted(corners) and corners[0] < corners[-1] and isfinite(sum(corners))
        ):
            warn(
                f"the corners of {quoted(term.name)} are out of order, so part of it is cut off",
                term.place,
                "Put them in ascending order.",
            )
            return becomes("points", *_cut_trapezoid(*corners[:2], *corners[-2:]))
    return term


def _cut_trapezoid(a: float, b: float, c: float, d: float) -> list[float]:
    """Between a and d: rising while x < b, else 1 while x ≤ c, else falling."""
    b_cut = min(max(a, b), d)
    c_cut = min(max(b_cut, c), d)
    points = [a, 0.0]
    if b_cut > a:
        points += [b_cut, (b_cut - a) / (b - a)]
    if c_cut > b_cut:
        points += [b_cut, 1.0, c_cut, 1.0]
    if d > c_cut:
        points += [c_cut, (d - c_cut) / (d - c)]
    return [*points, d, 0.0]
