"""Arrays that lie among a tape's inputs and outputs, which a back end can then use in place."""

from __future__ import annotations

from collections.abc import Sequence

from gumption.tape.schedule import Tape, each_value
from gumption.tape.value import Value


def among_inputs(tape: Tape) -> dict[Value, int]:
    """Each array whose numbers are consecutive inputs, with the index of the first."""
    indexes = {value: index for index, value in enumerate(tape.inputs)}
    arrays = (value for value in each_value(tape.steps) if value.op == "array")
    firsts = {array: indexes[array.args[0]] for array in arrays if array.args[0] in indexes}
    return {
        array: first
        for array, first in firsts.items()
        if _are_same(tape.inputs[first : first + array.length], array.args)
    }


def among_outputs(tape: Tape) -> dict[Value, int]:
    """Each array that a loop fills and consecutive outputs take whole, with the first's index."""
    found: dict[Value, int] = {}
    for first, output in enumerate(tape.outputs):
        if output.op == "element" and output.args[1].constant == 0:
            array = output.args[0]
            run = tape.outputs[first : first + array.length]
            places = [v.args[1].constant for v in run if v.op == "element" and v.args[0] is array]
            if array.op == "result" and places == list(range(array.length)):
                found.setdefault(array, first)
    return found


def _are_same(some: Sequence[Value], others: Sequence[Value]) -> bool:
    return len(some) == len(others) and all(a is b for a, b in zip(some, others, strict=True))
