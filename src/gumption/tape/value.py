"""A value on the tape: one operation and its operands."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from gumption.support.errors import Place

if TYPE_CHECKING:
    from gumption.tape.builder import TapeBuilder

Interval = tuple[float, float]


class Value:
    """A node of the graph. Arithmetic, comparisons and & | ~ on it add operations to its tape."""

    __slots__ = (
        "args",
        "data",
        "depth",
        "id",
        "interval",
        "is_flag",
        "length",
        "may_be_minus_zero",
        "name",
        "op",
        "origin",
        "tape",
    )  # fmt: skip

    tape: TapeBuilder
    id: int  # operands always have smaller ids
    op: str
    args: tuple[Value, ...]
    data: Any
    is_flag: bool
    length: int  # how many numbers an array has, or a table at most; 0 for any other value
    interval: Interval | None  # bounds that always hold, or None if it may be NaN
    may_be_minus_zero: bool
    depth: int  # how many nested loops it varies with
    name: str | None  # what the brain calls it
    origin: Place | None  # the statement that first needed it

    @property
    def constant(self) -> float | None:
        return self.data if self.op == "constant" else None

    def named(self, name: str) -> Value:
        if self.name is None and self.op != "constant":
            self.name = name
        return self

    def __repr__(self) -> str:
        return repr(self.data) if self.op == "constant" else f"<{self.op} {self.id}>"

    def __bool__(self) -> bool:
        raise TypeError("a value on the tape is not known until it runs; use select")

    def __add__(self, other: Operand) -> Value:
        return self.tape.apply("add", self, other)

    def __radd__(self, other: float) -> Value:
        return self.tape.apply("add", other, self)

    def __sub__(self, other: Operand) -> Value:
        return self.tape.apply("sub", self, other)

    def __rsub__(self, other: float) -> Value:
        return self.tape.apply("sub", other, self)

    def __mul__(self, other: Operand) -> Value:
        return self.tape.apply("mul", self, other)

    def __rmul__(self, other: float) -> Value:
        return self.tape.apply("mul", other, self)

    def __truediv__(self, other: Operand) -> Value:
        return self.tape.apply("div", self, other)

    def __rtruediv__(self, other: float) -> Value:
        return self.tape.apply("div", other, self)

    def __neg__(self) -> Value:
        return self.tape.apply("neg", self)

    def __abs__(self) -> Value:
        return self.tape.apply("abs", self)

    def __lt__(self, other: Operand) -> Value:
        return self.tape.apply("lt", self, other)

    def __le__(self, other: Operand) -> Value:
        return self.tape.apply("le", self, other)

    def __gt__(self, other: Operand) -> Value:
        return self.tape.apply("lt", other, self)

    def __ge__(self, other: Operand) -> Value:
        return self.tape.apply("le", other, self)

    def equals(self, other: Operand) -> Value:
        return self.tape.apply("eq", self, other)

    def __and__(self, other: Value) -> Value:
        return self.tape.apply("and", self, other)

    def __or__(self, other: Value) -> Value:
        return self.tape.apply("or", self, other)

    def __invert__(self) -> Value:
        return self.tape.apply("not", self)


Operand = Value | float


class LoopShape(NamedTuple):
    """A loop's `data`."""

    passes: int  # or the most that a bounded one makes
    variables: int
    is_bounded: bool = False  # it stops once the counter reaches its first variable
    is_search: bool = False  # made by `TapeBuilder.search`, so its passes may run in any order
    lengths: tuple[int, ...] = ()  # of the arrays that it fills


def arms(result: Value) -> tuple[Value, Value, Value]:
    """The condition, inner value and other value of a guard's result."""
    args = result.args[0].args
    return args[0], args[1 + result.data], args[1 + len(args) // 2 + result.data]
