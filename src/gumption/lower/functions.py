"""Operators and maths functions, in terms of tape operations."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce

from gumption.lower.norms import power
from gumption.tape import Operand, Value
from gumption.tape.intervals import is_finite
from gumption.tape.operations import APPROXIMATE

_LARGEST_ANGLE = 2.0**52  # beyond it a float has no fraction left, and infinity has no remainder


def wrap(x: Value, low: Operand, high: Operand) -> Value:
    tape = x.tape
    width = tape.value(high) - low
    x = tape.min(_LARGEST_ANGLE, tape.max(-_LARGEST_ANGLE, x))
    wrapped = x - width * tape.floor((x - low) / width)
    return tape.select((wrapped >= high) | (wrapped < low), low, wrapped)


def _with_sign_of(x: Value, size: Value) -> Value:
    return x.tape.select(x < 0, -size, size)


def _round(x: Value) -> Value:
    whole = x.tape.floor(abs(x))
    return _with_sign_of(x, whole + x.tape.number(abs(x) - whole >= 0.5))


def _modulo(a: Value, b: Value) -> Value:
    """The exact remainder, with the divisor's sign."""
    rest = a.tape.apply("fmod", a, b)
    return rest + a.tape.select(((rest < 0) & (b > 0)) | ((rest > 0) & (b < 0)), b, 0)


def _log10(x: Value) -> Value:
    """Exact at the powers of ten, which the quotient alone misses by a bit or two."""
    rough = x.tape.log(x) / math.log(10)
    whole = x.tape.floor(rough + 0.5)
    return x.tape.select(abs(rough - whole) <= 5e-16 * abs(whole), whole, rough)


def _times(a: Value, b: Value) -> Value:
    """a × b, where 0 × ∞ is 0: `seen * distance` must be 0 when nothing is seen."""
    product = a * b
    if not any(_may_be_zero(x) and not is_finite(y.interval) for x, y in ((a, b), (b, a))):
        return product
    is_kept = product.equals(product)
    for factor in (a, b):
        if factor.interval is None:  # a NaN that was there before stays
            is_kept |= ~factor.equals(factor)
    return a.tape.select(is_kept, product, 0)


def _may_be_zero(x: Value) -> bool:
    return x.interval is None or x.interval[0] <= 0 <= x.interval[1]


def _lerp(start: Value, end: Value, fraction: Value) -> Value:
    usual = start + (end - start) * fraction
    if is_finite(start.interval) and is_finite(end.interval):
        return usual
    at_infinity = _times(start, 1 - fraction) + _times(end, fraction)
    return start.tape.select(usual.equals(usual), usual, at_infinity)


def _direct(op: str) -> Callable[..., Value]:
    return lambda *args: args[0].tape.apply(op, *args)


COMPARISONS: dict[str, Callable[[Value, Value], Value]] = {
    "<": lambda a, b: a < b,
    "<=": lambda a, b: a <= b,
    "==": lambda a, b: a.equals(b),
    "!=": lambda a, b: ~a.equals(b),
    ">=": lambda a, b: a >= b,
    ">": lambda a, b: a > b,
}

_UNARY: dict[str, Callable[[Value], Value]] = {
    "sign": lambda x: x.tape.select(x > 0, 1, x.tape.select(x < 0, -1, x)),
    "ceil": lambda x: -x.tape.floor(-x),
    "round": _round,
    "log10": _log10,
    "degrees": lambda x: x * (180 / math.pi),
    "radians": lambda x: x * (math.pi / 180),
    "sinh": lambda x: (x.tape.exp(x) - x.tape.exp(-x)) / 2,
    "cosh": lambda x: (x.tape.exp(x) + x.tape.exp(-x)) / 2,
}

_BINARY: dict[str, Callable[[Value, Value], Value]] = {
    "/": lambda a, b: a / b,
    "%": _modulo,
    "^": power,
}

_TERNARY: dict[str, Callable[[Value, Value, Value], Value]] = {
    "clamp": lambda x, low, high: x.tape.clamp(x, low, high),
    "wrap": wrap,
    "lerp": _lerp,
    "choose": lambda condition, yes, no: condition.tape.select(condition >= 0.5, yes, no),
}

FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{op: _direct(op) for op in (*APPROXIMATE, "abs", "sqrt", "floor", "fmod")},
    **_UNARY,
    **_BINARY,
    **_TERNARY,
    "+": lambda *args: args[0].tape.sum(args),
    "-": lambda *args: args[0] - args[1] if args[1:] else -args[0],
    "*": lambda *args: reduce(_times, args),
    "hypot": lambda *args: args[0].tape.sqrt(args[0].tape.sum(x * x for x in args)),
    "min": lambda *args: args[0].tape.min(*args),
    "max": lambda *args: args[0].tape.max(*args),
}
