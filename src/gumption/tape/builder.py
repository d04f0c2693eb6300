"""Building the graph of a tape, folding constants and sharing repeats along the way."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gumption.support import limits
from gumption.support.errors import BrainError, Place
from gumption.tape.intervals import hull, interval_of, may_be_minus_zero
from gumption.tape.operations import FLAG_OPERATIONS
from gumption.tape.simplify import simplified
from gumption.tape.value import Interval, LoopShape, Operand, Value

LoopBody = Callable[[Value, list[Value]], Sequence[Operand]]


class Fill(NamedTuple):
    """A number that each pass of a loop stores at a position in a new array of this length."""

    length: int
    position: Value
    number: Operand


class Pass(NamedTuple):
    """What one pass of `TapeBuilder.repeat` hands on. It may change how many there are in all."""

    carried: Sequence[Operand] = ()
    fills: Sequence[Fill] = ()
    passes: Value | None = None


class TapeBuilder:
    """Makes `Value`s. `schedule` then puts those that some results need in order.

    With `keeps_flags`, each write to a flag stays a select of its own, for people to read. Without,
    it merges into the logic of the conditions.
    """

    def __init__(self, step_limit: float = limits.TAPE_STEPS, *, keeps_flags: bool = False) -> None:
        self.keeps_flags = keeps_flags
        self.origin: Place | None = None
        self.step_limit = step_limit
        # For a number that bisection finds, what is 0 there. Only that tells its derivatives.
        self.equations: dict[Value, Value] = {}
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

    def array(self, numbers: Sequence[Operand]) -> Value:
        array = self._new("array", tuple(map(self.value, numbers)))
        array.length = len(numbers)
        return array

    def table(self, index: int) -> Value:
        """An array that all agents share, which is given beside the inputs."""
        table = self._new("table", (), index)
        table.length = limits.TABLE_NUMBERS
        return table

    def size(self, table: Value) -> Value:
        return self._new("size", (table,), None, (0, limits.SHARED_ITEMS))

    def element(self, array: Value, position: Operand) -> Value:
        """array[position], with the whole number `position` first kept inside the array."""
        assert array.length, "only an array has elements"
        index = self.clamp(position, 0, array.length - 1)
        if array.op == "array" and index.constant is not None:
            return array.args[int(index.constant)]
        key = ("element", array, index)
        if key not in self._cache:
            self._cache[key] = self._new("element", (array, index))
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
        shape = LoopShape(count, len(initial))
        return self.shaped_loop(shape, initial, lambda *variables: Pass(body(*variables)))

    def repeat(
        self,
        passes: Value,
        most: int,
        initial: Sequence[Operand],
        body: Callable[[Value, list[Value]], Pass],
        *,
        is_search: bool = False,
    ) -> list[Value]:
        """A `loop` of 0 to `most` passes. It gives the numbers, and then the arrays it filled."""

        def bounded(counter: Value, variables: list[Value]) -> Pass:
            carried, fills, changed = body(counter, variables[1:])
            return Pass([variables[0] if changed is None else changed, *carried], fills)

        shape = LoopShape(most, 1 + len(initial), True, is_search)
        return self.shaped_loop(shape, [passes, *initial], bounded)[1:]

    def search(self, count: Value, most: int, score: Callable[[Value], Value]) -> list[Value]:
        """The first place below `count` with the highest score above −inf, or −1; and its score."""

        def keep_best(place: Value, variables: list[Value]) -> Pass:
            (best_place, best), own = variables, score(place)
            is_better = own > best
            return Pass(
                [self.select(is_better, place, best_place), self.select(is_better, own, best)]
            )

        return self.repeat(count, most, [-1, -inf], keep_best, is_search=True)

    def shaped_loop(
        self,
        shape: LoopShape,
        initial: Sequence[Operand],
        body: Callable[[Value, list[Value]], Pass],
    ) -> list[Value]:
        """Any kind of loop. It gives all its variables, and then the arrays it filled."""
        starts = [self.value(start) for start in initial]
        self._loop_depth += 1
        counter = self._new("variable", (), None, (0, shape.passes - 1))
        variables = [self._new("variable", ()) for _ in starts]
        for variable in (counter, *variables):
            variable.depth = self._loop_depth
        carried, fills, _ = body(counter, list(variables))
        operands = [counter, *variables, *starts, *map(self.value, carried)]
        for length, position, number in fills:
            operands += self.clamp(position, 0, length - 1), self.value(number)
        shape = shape._replace(lengths=tuple(fill.length for fill in fills))
        loop = self._new("loop", tuple(operands), shape)
        loop.depth = _depth_outside(operands, self._loop_depth)
        self._loop_depth -= 1
        results = [self._new("result", (loop,), k) for k in range(len(starts) + len(fills))]
        for array, fill in zip(results[len(starts) :], fills, strict=True):
            array.length = fill.length
        return results

    @contextmanager
    def inside_loops(self, depth: int) -> Iterator[None]:
        """Add to the body of a loop that is finished, and whose variables are of this depth."""
        outer, self._loop_depth = self._loop_depth, depth
        yield
        self._loop_depth = outer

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
        value.name, value.origin, value.depth, value.length = None, self.origin, 0, 0
        for arg in args:
            if arg.depth > value.depth:
                value.depth = arg.depth
        value.may_be_minus_zero = not is_flag and may_be_minus_zero(value)
        return value


def _depth_outside(operands: Sequence[Value], own_depth: int) -> int:
    """How many of the loops around a loop it varies with."""
    depth, seen, pending = 0, set(operands), list(operands)
    while pending and depth < own_depth - 1:
        value = pending.pop()
        if value.depth < own_depth:
            depth = max(depth, value.depth)
        else:
            pending += (arg for arg in value.args if arg not in seen)
            seen.update(value.args)
    return depth
