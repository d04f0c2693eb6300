"""Which range of a variable to draw, and where to sample its terms."""

from __future__ import annotations

from collections.abc import Iterator
from math import isfinite

import numpy as np
from numpy.typing import NDArray

from gumption.model import (
    Call,
    Input,
    Model,
    Name,
    Number,
    Param,
    Term,
    Termed,
    is_flag,
    walk,
)
from gumption.model.vocabulary import COMPARISONS, SHAPES

_SAMPLES = 161
_FARTHEST = 1e300  # so that the width of a range is still a number
_UNKNOWN_REACH = 100.0  # each way from 0, when nothing hints at a variable's size
_REACH = {"deviation": 3.0, "width": 1.0}  # how many of these a curve extends from its centre


def drawn_range(part: Termed | Param, model: Model) -> tuple[float, float]:
    """The declared range. An open end comes from its terms, or what it is compared with."""
    if is_flag(part):
        return 0.0, 1.0
    low, high = part.low, part.high
    if not (isfinite(low) and isfinite(high)):
        terms = () if isinstance(part, Param) else part.terms
        marks = [x for term in terms for x in _landmarks(term)]
        margin = (max(marks) - min(marks)) / 8 if marks else 0  # room to drag the end points
        marks = [edge for x in marks for edge in (x - margin, x + margin)]
        associated = [2 * x for x in _associated(part, model) if x] if not marks else []
        marks = marks or ([0.0, *associated] if associated else [-_UNKNOWN_REACH, _UNKNOWN_REACH])
        marks += filter(isfinite, (low, high))
        low, high = (low if isfinite(low) else min(marks)), (high if isfinite(high) else max(marks))
    low, high = (min(max(end, -_FARTHEST), _FARTHEST) for end in (low, high))
    return (low, high) if low < high else (low, low + max(1.0, abs(low)))


def sample_points(part: Termed, low: float, high: float) -> NDArray[np.float64]:
    """Even steps, and both sides of each corner, so that peaks and vertical edges stay sharp."""
    corners = np.array([x for term in part.terms for x in _landmarks(term)])
    hair = (high - low) * 1e-6
    xs = np.concatenate([np.linspace(low, high, _SAMPLES), corners - hair, corners, corners + hair])
    return np.unique(xs[(xs >= low) & (xs <= high)])


def resting_value(part: Input, model: Model) -> float:
    """What to draw an input at when nobody has given it a value."""
    if part.default is not None:
        return part.default
    return sum(drawn_range(part, model)) / 2 if part.kind == "number" else 0.0


def parameter_names(term: Term) -> tuple[str, ...]:
    names = SHAPES[term.shape]
    return names[:2] * (len(term.parameters) // 2) if "..." in names else names


def _landmarks(term: Term) -> Iterator[float]:
    centre = 0.0
    for name, parameter in zip(parameter_names(term), term.parameters, strict=True):
        if not (isinstance(parameter, Number) and isfinite(parameter.value)):
            continue
        role = name.rpartition("_")[2]
        if role in _REACH:
            yield centre - _REACH[role] * parameter.value
            yield centre + _REACH[role] * parameter.value
        elif role not in ("degree", "gain", "slope"):
            yield (centre := parameter.value)


def _associated(part: Termed | Param, model: Model) -> Iterator[float]:
    """A param's value, or the numbers that a variable is compared with."""
    numbers = [part.value] if isinstance(part, Param) else []
    if not numbers:
        for call in walk(model):
            if isinstance(call, Call) and call.function in COMPARISONS:
                numbers += call.arguments if Name(part.name) in call.arguments else ()
    return (n.value for n in numbers if isinstance(n, Number) and isfinite(2 * n.value))
