"""The plain NumPy evaluator: the reference for other back ends, and the fallback without them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.tape.operations import MAX_MULTIPLIED_POWER, OPERATIONS, single_precision
from gumption.tape.schedule import Guard, Loop, Step, Tape
from gumption.tape.value import Value


def _power(base: Any, exponent: Any) -> Any:
    is_whole = (
        (exponent >= 1) & (exponent <= MAX_MULTIPLIED_POWER) & (exponent == np.floor(exponent))
    )
    bits, product = np.where(is_whole, exponent, 0).astype(int), np.ones_like(base)
    for bit in reversed(range(MAX_MULTIPLIED_POWER.bit_length())):
        product = product * product * np.where(bits >> bit & 1, base, 1)
    return np.where(
        is_whole, product, np.where(exponent == 0.5, np.sqrt(base), np.power(base, exponent))
    )


_EVALUATORS = OPERATIONS | {"pow": _power}


def evaluate(
    tape: Tape,
    inputs: Sequence[ArrayLike],
    real: type[np.floating[Any]] = np.float64,
    adjust: Callable[[Value, Any], Any] = lambda _, number: number,
    tables: Sequence[ArrayLike] = (),
) -> list[NDArray[Any]]:
    """The tape's outputs. Inputs broadcast, and an output has the shape of those it depends on.

    `adjust` may change each constant and each operation's result, to try out other roundings.
    Tables that are not given are empty.
    """
    with np.errstate(all="ignore"):
        given = {
            slot: np.asarray(numbers, dtype=real)
            for slot, numbers in zip(tape.inputs, inputs, strict=True)
        }
        run = _Run(given, [np.asarray(table, dtype=real) for table in tables], real, adjust)
        run.steps(tape.steps)
        return [np.asarray(run.get(output)) for output in tape.outputs]


class _Run:
    """An array is held with its places along the first axis, and then the shape of the rows."""

    def __init__(
        self,
        inputs: dict[Value, Any],
        tables: list[NDArray[Any]],
        real: type[np.floating[Any]],
        adjust: Callable[[Value, Any], Any],
    ) -> None:
        self._known, self._tables, self._real, self._adjust = inputs, tables, real, adjust
        self._number = single_precision if real is np.float32 else real
        self._shape = np.broadcast_shapes(*{given.shape for given in inputs.values()})

    def get(self, value: Value) -> Any:
        if value.op == "constant":
            if value.is_flag:
                return np.bool_(value.data)
            return self._adjust(value, self._number(value.data))
        if value.op == "table":
            return self._tables[value.data] if self._tables else np.empty(0, self._real)
        return self._known[value]

    def steps(self, steps: list[Step]) -> None:
        known, get = self._known, self.get
        for step in steps:
            if isinstance(step, Value):
                if step.op in _EVALUATORS:
                    known[step] = self._adjust(step, _EVALUATORS[step.op](*map(get, step.args)))
                elif step.op != "input":
                    known[step] = self._structure(step, [*map(get, step.args)])
            elif isinstance(step, Guard):
                self.steps(step.steps)
                for result, inner, otherwise in step.results:
                    known[result] = np.where(get(step.condition), get(inner), get(otherwise))
            else:
                self._loop(step)

    def _structure(self, value: Value, args: list[Any]) -> Any:
        if value.op == "lookup":
            return self._adjust(value, self._real(value.data[args[0].astype(np.intp)]))
        if value.op == "array":
            return np.stack([np.broadcast_to(number, self._shape) for number in args])
        if value.op == "size":
            return self._real(len(args[0]))
        array, index = args[0], args[1].astype(np.intp)
        if value.args[0].op == "table":
            return array.take(index, mode="clip") if len(array) else np.zeros_like(args[1])
        if not index.ndim:
            return array[index]
        return np.take_along_axis(array, np.broadcast_to(index, (1, *self._shape)), 0)[0]

    def _loop(self, loop: Loop) -> None:
        known, get = self._known, self.get
        known.update({variable: get(start) for variable, start, _ in loop.carried})
        for array, _, _ in loop.fills:
            known[array] = np.zeros((array.length, *self._shape), self._real)
        runs: Any = np.True_
        for counter in range(loop.count):
            if loop.is_bounded and not (runs := runs & (counter < get(loop.carried[0][0]))).any():
                break
            known[loop.counter] = self._real(counter)
            self.steps(loop.steps)
            for array, position, number in loop.fills:
                at = np.broadcast_to(get(position).astype(np.intp), (1, *self._shape))
                kept = np.take_along_axis(known[array], at, 0)
                np.put_along_axis(known[array], at, np.where(runs, get(number), kept), 0)
            following = {variable: get(new) for variable, _, new in loop.carried}
            if loop.is_bounded:
                following = {v: np.where(runs, new, known[v]) for v, new in following.items()}
            known.update(following)
        known.update({result: known[variable] for result, variable in loop.results})
