"""Building the graph of a tape, folding constants and sharing repeats along the way."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gumption.support import limits
from gumption.support.errors import BrainError, Place
from gumption.tape.intervals import hull, interval_of, may_be_minus_zero
from gumption.tape.operations import FLAG_OPERATIONS
from gumption.tape.simplify import simplified
from gumption.tape.value import Interval, Operand, Value

LoopBody = Callable[[Value, list[Value]], Sequence[Operand]]


class TapeBuilder:
    """Makes `Value`s. `schedule` then puts those that some results need in order.

    With `keeps_flags`, each write to a flag stays a select of its own, for people to read. Without,
    it merges into the logic of the conditions.
    """

    def __init__(self, step_limit: float = limits.TAPE_STEPS, *, keeps_flags: bool = False) -> None:
        self.keeps_flags = keeps_flags
        self.origin: Place | None = None
        self.step_limit = step_limit
        self._count = 0
        self._loop_depth = 0
        self._constants: dict[float | str, Value] = {}
        self._cache: dict[Hashable, Value] = {}

    def input(self, name: str) -> Value:
        return self._new("input", ()).named(name)

    def constant(self, number: float) -> Value:
        """A number, or a flag if given a bool."""
        is_flag = isinstance(number, bool)
        number = number if is_flag else float(number)
        # The text tells 0.0 from -0.0 and 1.0 from True, and makes NaN equal to itself.
        key = number if abs(number) > 0 and not is_flag else repr(number)
        if key not in self._constants:
            interval = (number, number) if number == number else None
            self._constants[key] = self._new("constant", (), number, interval, is_flag)
        return self._constants[key]

    def opaque_nan(self) -> Value:
        """A NaN of its own, which nothing folds or shares, so that its uses can be followed."""
        return self._new("abs", (self.constant(np.nan),))

    def value(self, operand: Operand) -> Value:
        return operand if isinstance(operand, Value) else self.constant(float(operand))

    def apply(self, op: str, *operands: Operand) -> Value:
        """One operation from `operations.OPERATIONS`."""
        args = tuple([x if isinstance(x, Value) else self.constant(float(x)) for x in operands])
        key = (op, *args)
        result = self._cache.get(key)
        if result is None:
            result = simplified(op, args)
            if result is None:
                is_flag = op in FLAG_OPERATIONS
                interval = None if is_flag else interval_of(op, [arg.interval for arg in args])
                result = self._new(op, args, None, interval, is_flag)
            self._cache[key] = result
        return result

    def min(self, first: Operand, *others: Operand) -> Value:
        return reduce(lambda a, b: self.apply("min", a, b), others, self.value(first))

    def max(self, first: Operand, *others: Operand) -> Value:
        return reduce(lambda a, b: self.apply("max", a, b), others, self.value(first))

    def sum(self, operands: Iterable[Operand]) -> Value:
        first, *others = [*operands] or [0.0]
        return reduce(lambda a, b: a + b, others, self.value(first))

    def clamp(self, x: Operand, low: Operand, high: Operand) -> Value:
        """`x` kept in low..high. NaN becomes `low`."""
        return self.min(self.max(x, low), high)

    def select(self, condition: Value, yes: Operand, no: Operand) -> Value:
        return self.apply("select", condition, yes, no)

    def number(self, flag: Value) -> Value:
        return self.select(flag, 1, 0)

    def sqrt(self, x: Operand) -> Value:
        return self.apply("sqrt", x)

    def floor(self, x: Operand) -> Value:
        return self.apply("floor", x)

    def exp(self, x: Operand) -> Value:
        return self.apply("exp", x)

    def log(self, x: Operand) -> Value:
        return self.apply("log", x)

    def lookup(self, table: ArrayLike, index: Value) -> Value:
        """table[trunc(index)], with the index first kept inside the table."""
        numbers = np.array(table, dtype=np.float64)
        index = self.clamp(index, 0, len(numbers) - 1)
        low, high = float(numbers.min()), float(numbers.max())
        if low == high or index.constant is not None:
            return self.constant(float(numbers[int(index.constant or 0)]))
        key = ("lookup", numbers.tobytes(), index)
        if key not in self._cache:
            interval = (low, high) if low <= high else None
            self._cache[key] = self._new("lookup", (index,), numbers, interval)
        return self._cache[key]

    @contextmanager
    def unshared(self) -> Iterator[None]:
        """Share nothing made in this block with what follows, so a guard can skip all of it."""
        size = len(self._cache)
        yield
        while len(self._cache) > size:
            self._cache.popitem()

    def guard(
        self, condition: Value, inner: Sequence[Value], otherwise: Sequence[Value]
    ) -> list[Value]:
        """Select between numbers. Whatever only `inner` needs is skipped unless `condition`."""
        if condition.constant is not None:
            return list(inner if condition.constant else otherwise)
        guard = self._new("guard", (condition, *inner, *otherwise))
        return [
            self._new("result", (guard,), index, hull(yes.interval, no.interval))
            for index, (yes, no) in enumerate(zip(inner, otherwise, strict=True))
        ]

    def loop(self, count: int, initial: Sequence[Operand], body: LoopBody) -> list[Value]:
        """Carry numbers through `body(counter, numbers)` for each counter below `count` ≥ 1."""
        starts = [self.value(start) for start in initial]
        self._loop_depth += 1
        counter = self._new("variable", (), None, (0, count - 1))
        variables = [self._new("variable", ()) for _ in starts]
        for variable in (counter, *variables):
            variable.depth = self._loop_depth
        following = [self.value(operand) for operand in body(counter, list(variables))]
        self._loop_depth -= 1
        loop = self._new("loop", (counter, *variables, *starts, *following), count)
        loop.depth = self._loop_depth
        return [self._new("result", (loop,), index) for index in range(len(starts))]

    def check_room(self, operations: int) -> None:
        """Refuse now if this many more would pass the limit."""
        if self._count + operations > self.step_limit:
            raise BrainError(
                f"one decision would take more than the limit of {self.step_limit:,} operations",
                self.origin,
                "Split it into smaller brains.",
            )

    def _new(
        self,
        op: str,
        args: tuple[Value, ...],
        data: Any = None,
        interval: Interval | None = None,
        is_flag: bool = False,
    ) -> Value:
        self.check_room(1)
        self._count += 1
        value = Value()
        value.tape, value.id, value.op, value.args, value.data = self, self._count, op, args, data
        value.interval, value.is_flag = interval, is_flag
        value.name, value.origin, value.depth = None, self.origin, 0
        for arg in args:
            if arg.depth > value.depth:
                value.depth = arg.depth
        value.may_be_minus_zero = not is_flag and may_be_minus_zero(value)
        return value
