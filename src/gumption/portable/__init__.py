"""Logic that the tape cannot hold, written once in a small subset of Python.

A routine is a plain function, so the library may simply call it. `reader.routines` reads it into
the typed tree of `tree`, from which `export` writes five languages and `native` machine code.

Types. Every parameter and result is annotated, and a local has the type of its first value.
    int         32 bits: the caller keeps it within ±2³¹. Ids and times are floats.
    float, bool Only `float(n)` and `int(x)` convert, though a whole literal may stand for a float.
    str         ASCII with no operations: a literal, or a value to hand on.
    Ints, Floats, Sequence[T]
                Flat arrays, indexed from 0. They have no `len`, so a count goes with them.
    A dataclass A record of any of these, passed by reference. Its fields may be set.
    Other classes are handles, which only `provided` functions look into.
Nothing is allocated: the caller makes every array and record.

Statements: `=`, `+=` and its like, `if`, `while`, `for k in range(…)` with a step of 1 or -1,
`break`, `continue`, `return`, and calls of other routines, by position and without recursion.
A local lasts to the end of the block that first sets it. A loop changes neither its counter nor
its end.

Expressions: `+ - *`, `/` on floats, `//` and `%` on ints, comparisons, `and`, `or`, `not`,
`a if c else b` (not of bools), `min`, `max`, `abs`, `math.isnan`, and a module's constants.

Languages differ in the following, so a routine must avoid them, and the reader cannot check:
an index out of range, a division by zero, a negative operand of `//`, `%` or `int`, a NaN given to
`min` or `max`, and an expression whose value depends on the order of its calls.

Reading needs the module's source, and raises OSError without it, as in some frozen games. The
library then calls the function as it is.
"""

from collections.abc import Callable, MutableSequence
from typing import Any, TypeVar

Ints = MutableSequence[int]
Floats = MutableSequence[float]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def provided(function: _Function) -> _Function:
    """Marks a function that each back end writes for itself. Its body, in full Python, is ours."""
    vars(function)["is_provided"] = True
    return function
