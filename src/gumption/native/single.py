"""A tape as a scalar function, for one agent."""

from __future__ import annotations

import ctypes
from array import array

from gumption.native.jit import Library, effort_for
from gumption.native.steps import StepWriter
from gumption.native.writer import Writer
from gumption.tape import Tape

_Decide = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)


def decide_text(tape: Tape) -> str:
    """`decide(row, results)`, over two arrays of doubles."""
    out = Writer(1)
    positions = {value: position for position, value in enumerate(tape.inputs)}

    def address(base: str, position: int) -> str:
        return out.let(f"getelementptr double, ptr {base}, i64 {position}")

    steps = StepWriter(out, lambda v: out.let(f"load double, ptr {address('%row', positions[v])}"))
    steps.write(tape.steps)
    for position, value in enumerate(tape.outputs):
        out.do(f"store double {steps.name(value)}, ptr {address('%results', position)}")
    out.do("ret void")
    return out.module("void @decide(ptr noalias %row, ptr noalias %results)")


class SingleKernel:
    def __init__(self, tape: Tape) -> None:
        self._library = Library(decide_text(tape), effort_for(tape))
        self.address = self._library.address("decide")
        self._decide = _Decide(self.address)
        self.inputs, self.outputs = len(tape.inputs), len(tape.outputs)

    def __call__(self, row: array[float]) -> array[float]:
        if row.typecode != "d" or len(row) != self.inputs:
            raise TypeError(f"the kernel takes {self.inputs} doubles")
        results = array("d", bytes(8 * self.outputs))
        self._decide(row.buffer_info()[0], results.buffer_info()[0])
        return results
