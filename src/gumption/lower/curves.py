"""The curved shapes: their degrees, where they change, and the inverses of the monotonic ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from gumption.lower.norms import power
from gumption.tape import Value


def _gaussian(x: Value, centre: Value, deviation: Value) -> Value:
    z = (x - centre) / deviation
    return x.tape.exp(-0.5 * z * z)


def _gaussian_product(x: Value, c1: Value, d1: Value, c2: Value, d2: Value) -> Value:
    left, right = x.tape.min(x - c1, 0) / d1, x.tape.max(x - c2, 0) / d2
    return x.tape.exp(-0.5 * (left * left + right * right))


def _bell(x: Value, centre: Value, width: Value, slope: Value) -> Value:
    return 1 / (1 + power(abs((x - centre) / width), 2 * slope))


def _sigmoid(x: Value, centre: Value, gain: Value) -> Value:
    return 1 / (1 + x.tape.exp(gain * (centre - x)))


def _cosine(x: Value, centre: Value, width: Value) -> Value:
    turns = x.tape.min(abs((x - centre) / width), 0.5)
    return x.tape.select(turns < 0.5, 0.5 + 0.5 * x.tape.apply("cos", 2 * math.pi * turns), 0)


def _concave(x: Value, half: Value, one: Value) -> Value:
    behind = (one - x) / (one - half)
    return 1 / (1 + x.tape.max(behind, 0))


def _progress(x: Value, zero: Value, one: Value) -> Value:
    return x.tape.select(x.equals(one), 1, x.tape.clamp((x - zero) / (one - zero), 0, 1))


def _parabolas(t: Value) -> Value:
    return t.tape.select(t <= 0.5, 2 * t * t, 1 - 2 * (1 - t) * (1 - t))


def _s_shape(x: Value, zero: Value, one: Value) -> Value:
    return x.tape.select(x >= one, 1, _parabolas(x.tape.clamp((x - zero) / abs(one - zero), 0, 1)))


def _z_shape(x: Value, one: Value, zero: Value) -> Value:
    return _s_shape(-x, -zero, -one)


def _quarter_circle(t: Value) -> Value:
    return t.tape.sqrt(t * (2 - t))


def _semi_ellipse(x: Value, left: Value, right: Value) -> Value:
    return _quarter_circle(2 * _progress(x, left, right))


DEGREES: dict[str, Callable[..., Value]] = {
    "ramp": _progress,  # for one whose points move, and so might rise or fall
    "gaussian": _gaussian,
    "gaussian_product": _gaussian_product,
    "bell": _bell,
    "sigmoid": _sigmoid,
    "sigmoid_difference": lambda x, *p: abs(_sigmoid(x, *p[:2]) - _sigmoid(x, *p[2:])),
    "sigmoid_product": lambda x, *p: _sigmoid(x, *p[:2]) * _sigmoid(x, *p[2:]),
    "cosine": _cosine,
    "concave": _concave,
    "spike": lambda x, centre, width: x.tape.exp(-abs(10 * (x - centre) / width)),
    "s_shape": _s_shape,
    "z_shape": _z_shape,
    "pi_shape": lambda x, *p: _s_shape(x, *p[:2]) * _z_shape(x, *p[2:]),
    "arc": lambda x, zero, one: _quarter_circle(_progress(x, zero, one)),
    "semi_ellipse": _semi_ellipse,
}


def _around(centre: Value, scale: Value, steps: Sequence[float]) -> list[Value]:
    return [centre, *(centre + scale * (side * step) for step in steps for side in (-1, 1))]


def breakpoints(shape: str, p: Sequence[Value]) -> list[Value]:
    """Places to cut the axis so that each piece holds one smooth feature, far tails included."""
    pairs = list(zip(p[::2], p[1::2], strict=False))
    match shape:
        case "gaussian" | "gaussian_product":
            return [x for c, sd in pairs for x in _around(c, sd, (2.5, 5, 8, 16, 38))]
        case "sigmoid" | "sigmoid_difference" | "sigmoid_product":
            return [x for c, gain in pairs for x in _around(c, 1 / gain, (5, 15, 30, 120))]
        case "bell":
            return _around(p[0], p[1], (0.7, 1, 1.5, 4, 16, 128))
        case "spike":
            return _around(p[0], p[1], (0.4, 1.2, 3, 12))
        case "cosine":
            return _around(p[0], p[1], (0.5,))
        case "concave":
            return [p[1] + (p[0] - p[1]) * step for step in (0, 2, 10, 60)]
        case "s_shape" | "z_shape" | "pi_shape" | "arc" | "semi_ellipse":
            return [x for a, b in pairs for x in (a, (a + b) / 2, b)]
    return list(p)


def inverse(shape: str, p: Sequence[Value], degree: Value, low: float, high: float) -> Value | None:
    """Where a monotonic shape has this degree. A sigmoid only reaches 1 at the range's end."""
    tape = degree.tape
    match shape:
        case "ramp":
            progress = degree
        case "arc":
            progress = 1 - tape.sqrt(1 - degree * degree)
        case "s_shape" | "z_shape":
            rest = tape.sqrt((1 - degree) / 2)
            progress = tape.select(degree <= 0.5, tape.sqrt(degree / 2), 1 - rest)
            progress = progress if shape == "s_shape" else 1 - progress
        case "concave":
            progress = 2 - 1 / degree
        case "sigmoid":
            end = tape.select(p[1] < 0, low, high)
            return tape.select(degree < 1, p[0] + tape.log(degree / (1 - degree)) / p[1], end)
        case _:
            return None
    return p[0] + (p[1] - p[0]) * progress
