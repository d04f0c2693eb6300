"""Interval arithmetic: bounds on a result, given bounds on its operands.

Rounding is monotonic, so ends computed with the same operations are safe as they stand.
"""

from __future__ import annotations

from math import inf, isfinite, sqrt

from gumption.tape.value import Span, Value


def span_of(op: str, args: tuple[Value, ...]) -> Span | None:
    """Bounds on `op` of `args`, or None where the result may be NaN."""
    last = args[-1].span
    if last is None:
        return None
    low, high = last
    if op == "select":
        return hull(args[1].span, last)
    first = args[0].span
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


def hull(first: Span | None, second: Span | None) -> Span | None:
    return (min(first[0], second[0]), max(first[1], second[1])) if first and second else None


def is_finite(span: Span | None) -> bool:
    return span is not None and isfinite(span[0]) and isfinite(span[1])
