"""Conjunctions, disjunctions and hedges."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gumption.model import Hedge
from gumption.tape import Value
from gumption.tape.operations import MAX_MULTIPLIED_POWER

Norm = Callable[[Value, Value], Value]


def _hamacher_product(a: Value, b: Value) -> Value:
    return a.tape.select(a + b > 0, a * b / (a + b - a * b), 0)


def _hamacher_sum(a: Value, b: Value) -> Value:
    # (a + b − 2ab) / (1 − ab), arranged so that it does not cancel near (1, 1)
    mixed = a * (1 - b) + b * (1 - a)
    return a.tape.select(a.tape.max(a, b) < 1, mixed / (mixed + (1 - a) * (1 - b)), 1)


NORMS: dict[str, Norm] = {
    "min": lambda a, b: a.tape.min(a, b),
    "product": lambda a, b: a * b,
    "bounded_difference": lambda a, b: a.tape.max(a + b - 1, 0),
    "drastic_product": lambda a, b: a.tape.select(a.tape.max(a, b) >= 1, a.tape.min(a, b), 0),
    "einstein_product": lambda a, b: a * b / (2 - (a + b - a * b)),
    "hamacher_product": _hamacher_product,
    "nilpotent_min": lambda a, b: a.tape.select(a + b > 1, a.tape.min(a, b), 0),
    "max": lambda a, b: a.tape.max(a, b),
    "sum": lambda a, b: a + b,
    "algebraic_sum": lambda a, b: a + b - a * b,
    "bounded_sum": lambda a, b: a.tape.min(a + b, 1),
    "drastic_sum": lambda a, b: a.tape.select(a.tape.min(a, b) <= 0, a.tape.max(a, b), 1),
    "einstein_sum": lambda a, b: (a + b) / (1 + a * b),
    "hamacher_sum": _hamacher_sum,
    "nilpotent_max": lambda a, b: a.tape.select(a + b < 1, a.tape.max(a, b), 1),
}

DISCONTINUOUS = frozenset({"drastic_product", "nilpotent_min", "drastic_sum", "nilpotent_max"})


def power(base: Value, exponent: Value) -> Value:
    """base ^ exponent, with the steps that `pow` would take written out for a constant exponent."""
    tape, known = base.tape, exponent.constant
    if known == 0.5:
        return tape.sqrt(base)
    if known is None or not (1 <= known <= MAX_MULTIPLIED_POWER and known.is_integer()):
        return tape.apply("pow", base, exponent)
    result = base
    for bit in f"{int(known):b}"[1:]:
        result = result * result * base if bit == "1" else result * result
    return result


def hedged(degree: Value, hedges: Sequence[Hedge]) -> Value:
    tape = degree.tape
    for hedge in reversed(hedges):
        rest = 1 - degree
        match hedge:
            case "not":
                degree = rest
            case "very":
                degree = degree * degree
            case "somewhat":
                degree = tape.sqrt(degree)
            case "extremely":
                degree = tape.select(degree <= 0.5, 2 * degree * degree, 1 - 2 * rest * rest)
            case "seldom":
                degree = tape.select(degree <= 0.5, tape.sqrt(degree / 2), 1 - tape.sqrt(rest / 2))
            case _:
                degree = power(degree, tape.constant(float(hedge)))
    return degree
