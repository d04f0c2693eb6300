"""Interval arithmetic: bounds on a result, given bounds on its operands.

Rounding is monotonic, so ends computed with the same operations are safe as they stand.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import copysign, inf, isfinite, sqrt

from gumption.tape.value import Interval, Value, arms


def interval_of(op: str, operands: Sequence[Interval | None]) -> Interval | None:
    """Bounds on the result of `op`, or None where it may be NaN."""
    first, last = operands[0], operands[-1]
    if last is None:
        return None
    low, high = last
    if op == "select":
        return hull(operands[1], last)
    if op == "min":
        return (min(first[0], low), min(first[1], high)) if first else (-inf, high)
    if op == "max":
        return (max(first[0], low), max(first[1], high)) if first else (low, inf)
    if not (first and is_finite(first) and is_finite(last)):
        return None
    match op:
        case "add":
            return first[0] + low, first[1] + high
        case "sub":
            return first[0] - high, first[1] - low
        case "mul":
            ends = [a * b for a in first for b in last]
            return min(ends), max(ends)
        case "div" if low > 0 or high < 0:
            ends = [a / b for a in first for b in last]
            return min(ends), max(ends)
        case "sqrt" if low >= 0:
            return sqrt(low), sqrt(high)
        case "floor":
            return low // 1, high // 1
    return None


def may_be_minus_zero(value: Value) -> bool:
    """Intervals do not tell −0 from 0, but a division or `atan2` does."""
    if value.interval and not value.interval[0] <= 0 <= value.interval[1]:
        return False
    signs = [arg.may_be_minus_zero for arg in value.args]
    match value.op:
        case "constant":
            return value.data == 0 and copysign(1, value.data) < 0
        case "lookup":
            return any(copysign(1, zero) < 0 for zero in value.data[value.data == 0])
        case "abs" | "exp":
            return False
        case "variable":
            return value.interval is None
        case "add":
            return all(signs)
        case "sub" | "sqrt" | "floor":
            return signs[0]
        case "mul" | "div":
            return not all(map(is_unsigned, value.args))
        case "max" if is_unsigned(value.args[1]):
            return False
        case "min" | "max" | "select":
            return any(signs)
        case "result" if value.args[0].op == "guard":
            return any(arm.may_be_minus_zero for arm in arms(value))
    return True


def is_unsigned(value: Value) -> bool:
    """Whether it is always 0 or more, and never −0."""
    return value.interval is not None and value.interval[0] >= 0 and not value.may_be_minus_zero


def hull(first: Interval | None, second: Interval | None) -> Interval | None:
    return (min(first[0], second[0]), max(first[1], second[1])) if first and second else None


def is_finite(interval: Interval | None) -> bool:
    return interval is not None and isfinite(interval[0]) and isfinite(interval[1])
