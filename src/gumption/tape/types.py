"""Type inference: which numbers on a tape are always small integers, and so fit in a byte.

Types never change a result. They follow from the operations and from what is known of the inputs,
so lowering declares none.
"""

from __future__ import annotations

from collections.abc import Mapping

from gumption.tape.intervals import interval_of
from gumption.tape.schedule import Tape, each_operation
from gumption.tape.value import Interval, Value

BIT, BYTE = (0, 1), (-128, 127)
COMPARISONS = ("lt", "le", "eq")

_MAX_ROUNDS = 16  # a long chain of memory, each copied from the last, takes one for each link
_KEEP_INTEGERS = ("add", "sub", "mul", "min", "max", "floor", "select")


def is_byte(number: float) -> bool:
    return BYTE[0] <= number <= BYTE[1] and number % 1 == 0 and str(number) != "-0.0"


def small_integers(tape: Tape, inputs: Mapping[Value, Interval]) -> dict[Value, Interval]:
    """Each value that always fits in a byte, with its bounds, given those of such `inputs`."""
    found = dict(inputs)
    for value in (*tape.outputs, *(a for _, _, args in each_operation(tape.steps) for a in args)):
        if value.op == "constant" and not value.is_flag and is_byte(value.data):
            found[value] = (value.data, value.data)
    for value, op, args in each_operation(tape.steps):
        interval = None
        if op in _KEEP_INTEGERS and all(arg.is_flag or arg in found for arg in args):
            if op != "mul" or all(found[arg][0] >= 0 for arg in args):  # −1 × 0 is −0
                interval = interval_of(op, [found.get(arg) for arg in args])
        elif op == "floor" and not value.may_be_minus_zero:
            interval = value.interval
        if interval and BYTE[0] <= interval[0] and interval[1] <= BYTE[1]:
            found[value] = interval
    return found


def byte_memory(
    tape: Tape, inputs: Mapping[Value, Interval], memory: Mapping[Value, Value]
) -> set[Value]:
    """The keys of `memory`, which maps inputs to their next values, that can stay in bytes."""
    kept = set(memory)
    for _ in range(_MAX_ROUNDS):
        found = small_integers(tape, {**inputs, **dict.fromkeys(kept, BYTE)})
        if not (lost := {before for before in kept if memory[before] not in found}):
            return kept
        kept -= lost
    return set()


def worth_bytes(tape: Tape, integers: Mapping[Value, Interval]) -> dict[Value, Interval]:
    """`integers`, less those that floating-point operations need, and would have to convert.

    A guard's result is converted, since that is cheaper than doing all of the guard in floats.
    """
    kept = dict(integers)
    for value, op, args in reversed([*each_operation(tape.steps)]):
        if op in COMPARISONS and all(arg in kept or arg.op == "constant" for arg in args):
            continue
        if value in kept:
            continue
        for arg in args:
            if arg.op not in ("input", "constant", "result"):
                kept.pop(arg, None)
    return kept
