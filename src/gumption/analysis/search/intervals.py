"""Interval arithmetic on the tape's operations, over many boxes of inputs at once.

Rounding is monotonic, so ends computed with the operation itself bound its floating-point result.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from math import inf, pi
from typing import Any, NamedTuple

import numpy as np

from gumption.tape import Value
from gumption.tape.operations import OPERATIONS


class Interval(NamedTuple):
    """A number is in low..high, or NaN where `nan`. A flag is at least `low`, at most `high`."""

    low: Any
    high: Any
    nan: Any = np.False_

    @property
    def is_constant(self) -> Any:
        return (self.low == self.high) & ~self.nan

    @property
    def has_zero(self) -> Any:
        return (self.low <= 0) & (self.high >= 0)

    @property
    def is_infinite(self) -> Any:
        return np.isinf(self.low) | np.isinf(self.high)


_ANYTHING = Interval(np.float64(-inf), np.float64(inf), np.True_)


def interval_of(node: Value, op: str, operands: Sequence[Interval]) -> Interval:
    """An interval for any node but an input. The caller silences NumPy's warnings."""
    if op == "constant":
        value = np.bool_(node.data) if node.is_flag else np.float64(node.data)
        return Interval(value, value) if value == value else Interval(inf, -inf, np.True_)
    if node.is_flag:
        return _flag(node, op, *operands)
    result = _number(node, op, operands)
    if op in ("min", "max", "select"):
        return result
    # An end is NaN after the likes of ∞ − ∞, and then says nothing.
    return Interval(np.fmax(result.low, -inf), np.fmin(result.high, inf), result.nan)


def _flag(node: Value, op: str, a: Interval, b: Interval = _ANYTHING) -> Interval:
    match op:
        case "not":
            return Interval(~a.high, ~a.low)
        case "and" | "or":
            return Interval(OPERATIONS[op](a.low, b.low), OPERATIONS[op](a.high, b.high))
        case "eq" if node.args[0] is node.args[1]:
            return Interval(~a.nan, np.True_)
        case "eq":
            is_sure = a.is_constant & b.is_constant & (a.low == b.low)
            return Interval(is_sure, np.less_equal(a.low, b.high) & np.less_equal(b.low, a.high))
    return Interval(OPERATIONS[op](a.high, b.low) & ~(a.nan | b.nan), OPERATIONS[op](a.low, b.high))


def _number(node: Value, op: str, operands: Sequence[Interval]) -> Interval:
    match op, operands:
        case "select", (condition, a, b):
            yes, no = condition.high, ~condition.low
            return Interval(
                np.minimum(np.where(yes, a.low, inf), np.where(no, b.low, inf)),
                np.maximum(np.where(yes, a.high, -inf), np.where(no, b.high, -inf)),
                (yes & a.nan) | (no & b.nan),
            )
        case "min", (a, b):  # a NaN on the left gives way to the right
            high = np.where(a.nan, b.high, np.minimum(a.high, b.high))
            return Interval(np.minimum(a.low, b.low), high, b.nan)
        case "max", (a, b):
            low = np.where(a.nan, b.low, np.maximum(a.low, b.low))
            return Interval(low, np.maximum(a.high, b.high), b.nan)
        case "add", (a, b):
            return _sum(a, b)
        case "sub", (a, b):
            return _sum(a, Interval(-b.high, -b.low, b.nan))
        case "mul", (a, b):
            return _product(a, b, is_square=node.args[0] is node.args[1])
        case "div", (a, b):
            return _quotient(a, b)
        case "neg", (a,):
            return Interval(-a.high, -a.low, a.nan)
        case "abs", (a,):
            least = np.maximum(np.maximum(a.low, -a.high), 0)
            return Interval(least, np.maximum(-a.low, a.high), a.nan)
        case "floor" | "exp" | "tanh" | "atan", (a,):
            return Interval(OPERATIONS[op](a.low), OPERATIONS[op](a.high), a.nan)
        case "sqrt" | "log", (a,):
            least = OPERATIONS[op](np.maximum(a.low, 0))
            return Interval(least, OPERATIONS[op](a.high), a.nan | (a.low < 0))
        case "pow", (a, b) if 0 < (node.args[1].constant or 0) < inf:
            ends = [np.where(a.low < 0, np.nan, np.power(x, b.low)) for x in (a.low, a.high)]
            return Interval(ends[0], ends[1], a.nan | (a.low < 0))
        case "sin" | "cos", (a,):
            return Interval(-1.0, 1.0, a.nan | a.is_infinite)
        case "fmod", (a, b):
            ends, size = [np.fmod(x, b.low) for x in (a.low, a.high)], np.maximum(-b.low, b.high)
            in_one_period = b.is_constant & (a.high - a.low < size) & (ends[0] <= ends[1])
            return Interval(
                np.where(in_one_period, ends[0], np.clip(a.low, -size, 0)),
                np.where(in_one_period, ends[1], np.clip(a.high, 0, size)),
                a.nan | b.nan | a.is_infinite | b.has_zero,
            )
        case "atan2", (a, b):
            return Interval(-pi, pi, a.nan | b.nan)
        case "lookup", (index,) if node.interval:
            is_one = np.floor(index.low) == np.floor(index.high)
            entry = node.data.take(np.where(is_one, index.low, 0).astype(int), mode="clip")
            return Interval(*(np.where(is_one, entry, end) for end in node.interval))
    return Interval(*map(np.float64, node.interval)) if node.interval else _ANYTHING


def _sum(a: Interval, b: Interval) -> Interval:
    cancels = np.isnan(a.low + b.high) | np.isnan(a.high + b.low)
    return Interval(a.low + b.low, a.high + b.high, a.nan | b.nan | cancels)


def _product(a: Interval, b: Interval, *, is_square: bool) -> Interval:
    ends = [np.multiply(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    ends = [np.where(np.isnan(end), 0, end) for end in ends]
    low = reduce(np.minimum, ends)
    nan = a.nan | b.nan | (a.has_zero & b.is_infinite) | (b.has_zero & a.is_infinite)
    return Interval(np.maximum(low, 0) if is_square else low, reduce(np.maximum, ends), nan)


def _quotient(a: Interval, b: Interval) -> Interval:
    ends = [np.divide(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    extent = np.where((a.low == 0) & (a.high == 0), 0, inf)
    return Interval(
        np.where(b.has_zero, -extent, reduce(np.minimum, ends)),
        np.where(b.has_zero, extent, reduce(np.maximum, ends)),
        a.nan | b.nan | (a.has_zero & b.has_zero) | (a.is_infinite & b.is_infinite),
    )
