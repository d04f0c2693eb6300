"""Identities that shorten a tape. None changes a bit of a result, so an agent's own params, which
are inputs, decide as the file's constants do.
"""

from __future__ import annotations

from math import frexp

import numpy as np

from gumption.tape.intervals import is_finite, is_unsigned
from gumption.tape.operations import EXACT
from gumption.tape.value import Value


def simplified(op: str, args: tuple[Value, ...]) -> Value | None:
    """A simpler equal of `op` on `args`, if one is known."""
    if args[0].op == "constant" and op in EXACT and {arg.op for arg in args} == {"constant"}:
        with np.errstate(all="ignore"):
            return args[0].tape.constant(EXACT[op](*(arg.data for arg in args)).item())
    match op:
        case "add" | "sub" | "mul" | "div":
            return _arithmetic(op, *args)
        case "min" | "max":
            return _min_or_max(op, *args)
        case "lt" | "le" | "eq":
            return _comparison(op, *args)
        case "and" | "or":
            return _logic(op, *args)
        case "not" | "neg" if args[0].op == op:
            return args[0].args[0]
        case "select":
            return _select(*args)
    return None


def _is_kept(value: Value) -> bool:
    return value.tape.keeps_flags and value.name is not None


def _as_flag(number: Value) -> Value | None:
    """The flag behind a number that can only be 0 or 1. Flags are the cheaper to combine."""
    if number.may_be_minus_zero or _is_kept(number):
        return None
    if number.op == "select" and number.args[1].constant == 1 and number.args[2].constant == 0:
        return number.args[0]
    return number.tape.constant(number.constant == 1) if number.constant in (0, 1) else None


def _arithmetic(op: str, a: Value, b: Value) -> Value | None:
    for x, y in ((a, b), (b, a)) if op in ("add", "mul") else ((a, b),):
        if op in ("add", "sub"):
            keeps_sign = op == "sub" and not y.may_be_minus_zero  # −0 − 0 is −0, but −0 + 0 is 0
            if y.interval == (0, 0) and (keeps_sign or not x.may_be_minus_zero):
                return x
        elif y.constant == 1:
            return x
        elif op == "mul" and y.constant == 0 and is_finite(x.interval) and is_unsigned(x):
            return y
    if op == "sub" and a.constant == 1 and (flag := _as_flag(b)) is not None:
        return a.tape.number(~flag)
    if op == "div" and b.constant and frexp(b.constant)[0] == 0.5 and 1e-30 < b.constant < 1e30:
        return a * (1 / b.constant)
    return None


def _min_or_max(op: str, a: Value, b: Value) -> Value | None:
    if a is b:
        return a
    if a.interval and b.interval:
        low, high = (a.interval, b.interval) if op == "min" else (b.interval, a.interval)
        if high[1] <= low[0]:
            return b
        # A tie goes to b, which shows only if the two are zeros of different signs.
        zeros_may_tie = low[1] == high[0] == 0 and (a.may_be_minus_zero or b.may_be_minus_zero)
        if low[1] <= high[0] and not zeros_may_tie:
            return a
    if a.op == b.op == "select":
        first, second = _as_flag(a), _as_flag(b)
        if first is not None and second is not None:
            return a.tape.number(first & second if op == "min" else first | second)
    return None


def _comparison(op: str, a: Value, b: Value) -> Value | None:
    tape = a.tape
    if a.interval and b.interval:
        if a.interval[1] < b.interval[0]:
            return tape.constant(op != "eq")
        if a.interval[0] > b.interval[1]:
            return tape.constant(False)
    for position, (chosen, other) in enumerate(((a, b), (b, a))):
        if chosen.op == "select" and other.op == "constant" and not _is_kept(chosen):
            condition, *arms = chosen.args
            if all(arm.op == "constant" for arm in arms):
                pairs = [(other, arm) if position else (arm, other) for arm in arms]
                yes, no = (tape.apply(op, *pair) for pair in pairs)
                return yes if yes is no else condition if yes.data else ~condition
    return None


def _logic(op: str, a: Value, b: Value) -> Value | None:
    for known, other in ((a, b), (b, a)):
        if known.op == "constant":
            return other if known.data == (op == "and") else known
    return a if a is b else None


def _select(condition: Value, yes: Value, no: Value) -> Value | None:
    tape = condition.tape
    if condition.op == "constant":
        return yes if condition.data else no
    if yes is no:
        return yes
    if yes.op == "constant" and no.op == "select" and (flag := _as_flag(no)) is not None:
        if yes.data == 1:
            return tape.number(flag | condition)
        if yes.data == 0 and not yes.may_be_minus_zero:
            return tape.number(flag & ~condition)
    return None
