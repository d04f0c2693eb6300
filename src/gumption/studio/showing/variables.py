"""Variables and their terms, with the points that can be dragged."""

from __future__ import annotations

from collections.abc import Container, Iterator
from math import isfinite

from gumption.model import FuzzyOutput, Input, Model, Named, Number, Param, Term, options_of
from gumption.runtime.pictures.spans import Termed, parameter_names, span_of
from gumption.studio.editing.values import Address
from gumption.studio.showing.plain import Data, finite

# The degree at which a parameter's handle sits. Gains and slopes have none.
_HEIGHTS = {
    **dict.fromkeys(("left", "right", "zero_at"), 0.0),
    **dict.fromkeys(("peak", "top_left", "top_right", "one_at", "position", "edge"), 1.0),
    **dict.fromkeys(("centre", "left_centre", "right_centre"), 1.0),
    "half_at": 0.5,
}
# For a parameter that is a distance from the one before it: how much of it away, and the degree.
_DISTANCES = {
    ("gaussian", "deviation"): (1.0, 0.6065),
    ("gaussian_product", "left_deviation"): (-1.0, 0.6065),
    ("gaussian_product", "right_deviation"): (1.0, 0.6065),
    ("bell", "width"): (1.0, 0.5),
    ("cosine", "width"): (0.5, 0.0),
    ("spike", "width"): (0.1, 0.3679),
}
_IN_ORDER = (
    *("triangle", "trapezoid", "rectangle", "points", "spline"),
    *("s_shape", "z_shape", "pi_shape", "semi_ellipse"),
)


def describe_variable(part: Named, model: Model, editable: Container[Address]) -> Data:
    options = options_of(part)
    data: Data = {
        "name": part.name,
        "kind": "choice" if options else getattr(part, "kind", "number"),
        "options": options,
        "terms": [],
    }
    if isinstance(part, Termed | Param) and not options:
        data["low"], data["high"] = span_of(part, model)
        data["isBounded"] = isfinite(part.high - part.low)
    if isinstance(part, Param) and isinstance(part.value, Number):
        address = ("param", part.name)
        data |= {"value": finite(part.value.value), "address": address in editable and address}
    if isinstance(part, Termed):
        data["terms"] = [_term(part.name, term, editable) for term in part.terms]
        data["isInput"], data["isFuzzy"] = isinstance(part, Input), isinstance(part, FuzzyOutput)
    return data


def _term(variable: str, term: Term, editable: Container[Address]) -> Data:
    numbers = [finite(p.value) if isinstance(p, Number) else None for p in term.parameters]
    points = [
        {"name": name, "value": number, "address": address}
        if number is not None and (address := ("point", variable, term.name, index)) in editable
        else None
        for index, (name, number) in enumerate(zip(parameter_names(term), numbers, strict=True))
    ]
    return {
        "name": term.name,
        "shape": term.shape,
        "height": term.height,
        "spike": numbers[0] if term.shape == "singleton" else None,
        "points": points,
        "handles": [handle for handle in _handles(term, numbers) if points[handle["point"]]],
    }


def _handles(term: Term, numbers: list[float | None]) -> Iterator[Data]:
    """Each stands at x = origin + scale × its point's value, which must stay in least..most."""
    stride = 2 if term.shape in ("points", "spline") else 1
    for index, name in enumerate(parameter_names(term)):
        handle: Data = {"point": index, "origin": 0.0, "scale": 1.0, "least": None, "most": None}
        if term.shape in _IN_ORDER:
            handle["least"] = numbers[index - stride] if index >= stride else None
            handle["most"] = numbers[index + stride] if index + stride < len(numbers) else None
        if name == "x" and numbers[index + 1] is not None:
            yield handle | {"degree": numbers[index + 1], "degreePoint": index + 1}
        elif (term.shape, name) in _DISTANCES and numbers[index - 1] is not None:
            scale, degree = _DISTANCES[term.shape, name]
            yield handle | {"origin": numbers[index - 1], "scale": scale, "degree": degree}
        elif name in _HEIGHTS:
            yield handle | {"degree": 0.5 if "sigmoid" in term.shape else _HEIGHTS[name]}
