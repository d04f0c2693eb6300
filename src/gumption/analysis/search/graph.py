"""The part of a tape that some values depend on, and running it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption.tape import Value, arms, reference, schedule
from gumption.tape.schedule import each_value

Floats = NDArray[np.float64]

_BYTES_AT_ONCE = 2**27  # the evaluator keeps every value, for every row


def operation(value: Value) -> tuple[str, tuple[Value, ...]]:
    """A value's operation and operands, with a guard's result as the select that it is."""
    if value.op == "result" and value.args[0].op == "guard":
        return "select", arms(value)
    return value.op, value.args


class Graph:
    """`nodes` has operands before their users. Bit k of a `support` stands for `inputs[k]`."""

    def __init__(self, goals: Iterable[Value]) -> None:
        seen = set(goals)
        pending = list(seen)
        while pending:
            for operand in operation(pending.pop())[1]:
                if operand not in seen:
                    seen.add(operand)
                    pending.append(operand)
        self.nodes = sorted(seen, key=lambda node: node.id)
        self.inputs = [node for node in self.nodes if node.op == "input"]
        self.support = {slot: 1 << index for index, slot in enumerate(self.inputs)}
        for node in self.nodes:
            bits = self.support.get(node, 0)
            for operand in operation(node)[1]:
                bits |= self.support[operand]
            self.support[node] = bits

    def sole_input(self, node: Value) -> int | None:
        """The index of the only input that a node depends on, if there is just one."""
        bits = self.support[node]
        return bits.bit_length() - 1 if bits.bit_count() == 1 else None


def run(values: Sequence[Value], columns: Mapping[Value, Floats], rows: int) -> NDArray[Any]:
    """A table with a row for each of `values`, given a column for each input that they read."""
    tape = schedule(values)
    kind = bool if all(value.is_flag for value in values) else float
    table = np.empty((len(values), rows), kind)
    block = max(
        256, _BYTES_AT_ONCE // (1 + sum(1 if v.is_flag else 8 for v in each_value(tape.steps)))
    )
    for start in range(0, rows, block):
        span = slice(start, start + block)
        results = reference.evaluate(tape, [columns[slot][span] for slot in tape.inputs])
        for target, result in zip(table, results, strict=True):
            target[span] = result
    return table
