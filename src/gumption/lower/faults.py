"""Mistakes that show only as a brain runs. A step gives a code for them, since no operation fails.

A number that no rule gave a value is a NaN of its own. As with a sensor that has not been read,
`Demand` tells whether a result can do without it, so a branch that is not taken is no fault.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import inf
from threading import Lock
from typing import NamedTuple

from gumption.support.errors import Place
from gumption.tape import TapeBuilder, Value
from gumption.tape.demand import Demand, operands_of

_BUILDING = Lock()  # threads share a program, and so its graph
_ARITHMETIC = frozenset(("add", "sub", "mul", "div"))
_HIDE_NAN = frozenset(("lookup", "loop", "pow"))


class Fault(NamedTuple):
    """The fields of a `BrainError`."""

    cause: str
    place: Place | None
    fix: str


class FaultCodes(Demand):
    """A code is 0, or the number from 1 of a fault: first the `unset` NaNs, then the `flags`."""

    def __init__(
        self, tape: TapeBuilder, unset: Sequence[Value], flags: Sequence[Value], depth: int = 0
    ) -> None:
        super().__init__(tape, (), depth)
        self._waits = {value: tape.value(code) for code, value in enumerate(unset, 1)}
        self._flags = dict(enumerate(flags, len(unset) + 1))
        self._follows_nan = bool(unset)
        self._hiding: set[Value] = set()  # what may rest on an unset number and yet not be NaN

    def code(self, results: Iterable[Value], memory: Iterable[Value] | None) -> Value | None:
        """None if it is always 0. A result that is plainly NaN misleads nobody, so is no fault."""
        tape = self._tape
        with _BUILDING:
            codes = [tape.value(inf)]
            if memory is not None:
                codes += (tape.select(flag, code, inf) for code, flag in self._flags.items())
            if self._follows_nan:
                codes.append(self.of(*memory or ()))
                for result in results:
                    wait = self.of(result)
                    if result in self._hiding:
                        codes.append(tape.select(result.equals(result), wait, inf))
            first = tape.min(*codes)
            return None if first.constant == inf else tape.select(first < inf, first, 0)

    def _wait(self, value: Value) -> Value:
        if value.op == "eq" and value.args[0] is value.args[1]:  # a test for NaN
            return self._tape.value(inf)
        wait = super()._wait(value)
        if wait.constant != inf:
            gives_way = value.op in ("min", "max") and self._waits[value.args[0]].constant != inf
            hides = value.is_flag or gives_way or value.op in _HIDE_NAN
            if hides or not self._hiding.isdisjoint(operands_of(value)):
                self._hiding.add(value)
        return wait


def may_stay_nan(before: Value, after: Value, sound: set[Value]) -> bool:
    """Whether a memory builds on its own value, with a sum that has no answer for some numbers."""
    seen, pending = set[tuple[Value, bool]](), [(after, False)]
    while pending:
        value, is_operand = item = pending.pop()
        if item not in seen and value not in sound and value.interval is None:
            seen.add(item)
            numbers = (operand for operand in operands_of(value) if not operand.is_flag)
            pending += ((number, is_operand or value.op in _ARITHMETIC) for number in numbers)
    return (before, True) in seen and any(_may_make_nan(value) for value, _ in seen)


def may_be_nan(value: Value) -> bool:
    """Whether it comes from a sum that has no answer for some numbers."""
    seen, pending = set[Value](), [value]
    while pending:
        if (value := pending.pop()) not in seen and value.interval is None:
            seen.add(value)
            pending += (operand for operand in operands_of(value) if not operand.is_flag)
    return any(map(_may_make_nan, seen))


def _may_make_nan(value: Value) -> bool:
    match value.op, value.args:
        case "div" | "fmod", (_, divisor):
            return not divisor.interval or divisor.interval[0] <= 0 <= divisor.interval[1]
        case "sqrt" | "log" | "pow", (operand, *_):
            return not operand.interval or operand.interval[0] < 0
    return value.op in ("asin", "acos")
