"""The tape: the short list of arithmetic operations that every kind of brain becomes."""

from gumption.tape.builder import TapeBuilder
from gumption.tape.schedule import Guard, Loop, Step, Tape, schedule
from gumption.tape.value import Interval, Operand, Value, arms

__all__ = [
    "Guard",
    "Interval",
    "Loop",
    "Operand",
    "Step",
    "Tape",
    "TapeBuilder",
    "Value",
    "arms",
    "schedule",
]
