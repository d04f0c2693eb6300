"""The tape: the short list of arithmetic operations that every kind of brain becomes."""

from gumption.tape.builder import TapeBuilder
from gumption.tape.schedule import Guard, Loop, Step, Tape, schedule
from gumption.tape.value import Operand, Value

__all__ = ["Guard", "Loop", "Operand", "Step", "Tape", "TapeBuilder", "Value", "schedule"]
