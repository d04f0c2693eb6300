"""The tape: the short list of arithmetic operations that every kind of brain becomes."""

from gumption.tape.builder import Fill, Pass, TapeBuilder
from gumption.tape.schedule import Guard, Loop, Step, Tape, schedule
from gumption.tape.value import Interval, Operand, Value, arms

__all__ = [
    "Fill",
    "Guard",
    "Interval",
    "Loop",
    "Operand",
    "Pass",
    "Step",
    "Tape",
    "TapeBuilder",
    "Value",
    "arms",
    "schedule",
]
