"""What each operation means. Every back end must agree with this table.

A value is a number or a flag. No operation can fail or has a side effect, so any of them may be
shared, moved or skipped.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

# IEEE 754 fixes these to the last bit.
EXACT: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "neg": np.negative,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "floor": np.floor,
    "fmod": np.fmod,
    # Given a NaN these return their second operand, so max(x, 0) is never NaN.
    "min": lambda a, b: np.where(a < b, a, b),
    "max": lambda a, b: np.where(a > b, a, b),
    "lt": np.less,
    "le": np.less_equal,
    "eq": np.equal,
    "and": np.logical_and,
    "or": np.logical_or,
    "not": np.logical_not,
    "select": np.where,
}

# Back ends may differ in the last bits of these. They are never folded, so a constant and a
# parameter of the same value give the same result.
APPROXIMATE: dict[str, Callable[..., Any]] = {
    "exp": np.exp,
    "log": np.log,
    "tanh": np.tanh,
    "pow": np.power,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "atan2": np.arctan2,
}

# `pow` takes a square root for an exponent of 0.5, and multiplies for a whole one from 1 to this.
# It does so whether or not the exponent is a constant. Exports may use their library's instead.
MAX_MULTIPLIED_POWER = 64

# It stands in for infinity where sums and products must stay finite.
HUGE = 1e300


def single_precision(constant: float) -> np.float32:
    """A constant in float32, where `HUGE` itself would be infinite."""
    with np.errstate(over="ignore"):
        return np.float32(np.copysign(1e30, constant) if abs(constant) == HUGE else constant)


OPERATIONS = EXACT | APPROXIMATE
FLAG_OPERATIONS = frozenset({"lt", "le", "eq", "and", "or", "not"})

# The rest give the tape its structure:
#   constant  `data` is the number, or a bool for a flag
#   input     a number from outside
#   lookup    data[trunc(index)] from a table of constants; the builder keeps the index inside it
#   variable  a loop's counter, or a number that it carries
#   guard     (condition, *inner, *otherwise), a select of several numbers at once
#   loop      (counter, *variables, *initial, *following, *fills), run as its `LoopShape` says.
#             `fills` is a position and a number for each array, which every pass stores there.
#             A place that no pass stores to holds anything.
#   result    number `data` of a guard, or of a loop's variables and then its arrays
#   array     its operands as one value
#   table     an array from outside, of any length, that all agents share; `data` is its index
#   size      the length of a table
#   element   (array, index): the builder keeps the index inside an array. Outside a table,
#             it is any number.
