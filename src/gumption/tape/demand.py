"""Which input a result is waiting for, so that sensors are read only when they matter.

An input that has not been read is NaN. For any result, `Demand` builds the tape that names an
unread input which the result cannot do without. Once it names none, the result is the same
whatever the unread inputs hold.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from gumption.tape.builder import TapeBuilder
from gumption.tape.intervals import is_finite
from gumption.tape.value import Value, arms


class Demand:
    """Inside a loop, `depth` says how many are open: what varies with those can be tested."""

    def __init__(self, tape: TapeBuilder, inputs: Sequence[Value], depth: int = 0) -> None:
        self._tape, self._depth = tape, depth
        tape.step_limit = inf  # what it adds is in proportion to a tape that kept to the limit
        self._waits = {
            slot: self._tape.select(slot.equals(slot), inf, index)
            for index, slot in enumerate(inputs)
        }

    def of(self, *results: Value) -> Value:
        """The index of an input that the results are waiting for, or infinity."""
        pending = list(results)
        while pending:
            value = pending[-1]
            if value not in self._waits:
                if unseen := [arg for arg in operands_of(value) if arg not in self._waits]:
                    pending += unseen
                    continue
                self._waits[value] = self._wait(value)
            pending.pop()
        return self._any(results)

    def _any(self, values: Sequence[Value]) -> Value:
        return self._tape.min(inf, *dict.fromkeys(self._waits[v] for v in values))

    def _wait(self, value: Value) -> Value:
        tape, args = self._tape, operands_of(value)
        waits = [self._waits[arg] for arg in args]
        if value.depth > self._depth:  # it varies in a loop, so there is no one value to test
            return self._any(args)
        if value.op == "select" or _is_guarded(value):
            taken = tape.select(args[0], waits[1], waits[2])
            return tape.select(waits[0] < inf, waits[0], taken)
        if len(args) != 2 or waits[0] is waits[1] or not (short_circuits := _short_circuits(value)):
            return self._any(args)
        wait = tape.select(waits[0] < inf, waits[0], waits[1])  # left to right
        for own, decides in zip(waits, short_circuits, strict=True):
            wait = tape.select(~(own < inf) & decides, inf, wait)
        return wait


def _is_guarded(value: Value) -> bool:
    return value.op == "result" and value.args[0].op == "guard"


def operands_of(value: Value) -> tuple[Value, ...]:
    return arms(value) if _is_guarded(value) else value.args


def _short_circuits(value: Value) -> list[Value]:
    """For each operand, a flag that says it settles the result without the other."""
    never = value.tape.constant(False)
    pairs = (value.args, value.args[::-1])
    match value.op:
        case "and":
            return [~own for own, _ in pairs]
        case "or":
            return [own for own, _ in pairs]
        case "min":
            return [own <= other.interval[0] if other.interval else never for own, other in pairs]
        case "max":
            return [own >= other.interval[1] if other.interval else never for own, other in pairs]
        case "mul":
            return [own.equals(0) if is_finite(other.interval) else never for own, other in pairs]
    return []
