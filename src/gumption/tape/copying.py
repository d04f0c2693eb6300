"""Building part of a graph again, with other values in place of some."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from gumption.support import limits
from gumption.tape.builder import Fill, Pass, TapeBuilder
from gumption.tape.value import LoopShape, Value


class LoopParts(NamedTuple):
    """A loop's operands by name. Its results are the last `variables`, and then the arrays."""

    shape: LoopShape
    counter: Value
    variables: Sequence[Value]
    initial: Sequence[Value]
    following: Sequence[Value]
    fills: Sequence[Fill]

    @classmethod
    def of(cls, loop: Value) -> LoopParts:
        shape: LoopShape = loop.data
        (counter, *operands), size = loop.args, shape.variables
        variables, initial, following = (operands[k * size : (k + 1) * size] for k in range(3))
        fills = map(Fill, shape.lengths, operands[3 * size :: 2], operands[3 * size + 1 :: 2])
        return cls(shape, counter, variables, initial, following, list(fills))


class Copy:
    """Copies values, with `replacements`. One of less than this `depth` is left to `outside`.

    `windows` has, by a table's index, the start and the size of a part that stands for all of it.
    """

    def __init__(
        self,
        tape: TapeBuilder,
        replacements: Mapping[Value, Value],
        depth: int = 0,
        outside: Callable[[Value], Value] = lambda value: value,
        windows: Mapping[int, tuple[Value, Value]] = {},
    ) -> None:
        self._tape, self._depth, self._outside, self._windows = tape, depth, outside, windows
        self._copies = dict(replacements)
        self._results: dict[Value, list[Value]] = {}  # of guards and loops

    def __call__(self, root: Value) -> Value:
        pending = [root]
        while pending:
            value = pending[-1]
            if value in self._copies:
                pending.pop()
            elif value.depth < self._depth:
                self._copies[value] = self._outside(value)
            elif unseen := [arg for arg in self._needs(value) if arg not in self._copies]:
                pending += unseen
            else:
                self._copies[value] = self._copied(value)
        return self._copies[root]

    def _needs(self, value: Value) -> Sequence[Value]:
        if value.op != "result":
            return value.args
        whole = value.args[0]
        if whole in self._results:
            return ()
        return whole.args if whole.op == "guard" else LoopParts.of(whole).initial

    def _copied(self, value: Value) -> Value:
        tape, args = self._tape, [self._copies[arg] for arg in self._needs(value)]
        match value.op:
            case "constant" | "input" | "table" | "variable":
                return value
            case "result":
                whole = value.args[0]
                if whole not in self._results:
                    self._results[whole] = self._structure(whole, args)
                return self._results[whole][int(value.data)]
            case "lookup":
                return tape.lookup(value.data, args[0])
            case "array":
                return tape.array(args)
            case "size" | "element" if args[0].op == "table" and args[0].data in self._windows:
                start, size = self._windows[args[0].data]
                if value.op == "size":
                    return tape.clamp(size, 0, limits.SHARED_ITEMS)
                return tape.select(args[1] < size, tape.element(args[0], start + args[1]), 0)
            case "size":
                return tape.size(args[0])
            case "element":
                return tape.element(args[0], args[1])
        return tape.apply(value.op, *args)

    def _structure(self, whole: Value, args: list[Value]) -> list[Value]:
        if whole.op == "guard":
            middle = 1 + len(args) // 2
            return self._tape.guard(args[0], args[1:middle], args[middle:])
        loop = LoopParts.of(whole)

        def body(counter: Value, variables: list[Value]) -> Pass:
            new = dict(zip((loop.counter, *loop.variables), (counter, *variables), strict=True))
            copy = Copy(self._tape, new, loop.counter.depth, self, self._windows)
            fills = [Fill(n, copy(at), copy(self._tape.value(x))) for n, at, x in loop.fills]
            return Pass([*map(copy, loop.following)], fills)

        return self._tape.shaped_loop(loop.shape, args, body)
