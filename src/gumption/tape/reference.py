"""The plain NumPy evaluator: the reference for other back ends, and the fallback without them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.tape.operations import MAX_MULTIPLIED_POWER, OPERATIONS, single_precision
from gumption.tape.schedule import Guard, Step, Tape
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
) -> list[NDArray[Any]]:
    """The tape's outputs. Inputs broadcast, and an output has the shape of those it depends on.

    `adjust` may change each constant and each operation's result, to try out other roundings.
    """
    number = single_precision if real is np.float32 else real
    with np.errstate(all="ignore"):
        known: dict[Value, Any] = {
            slot: np.asarray(given, dtype=real)
            for slot, given in zip(tape.inputs, inputs, strict=True)
        }

        def get(value: Value) -> Any:
            if value.op == "constant":
                return np.bool_(value.data) if value.is_flag else adjust(value, number(value.data))
            return known[value]

        def run(steps: list[Step]) -> None:
            for step in steps:
                if isinstance(step, Value):
                    if step.op == "lookup":
                        found = real(step.data[get(step.args[0]).astype(np.intp)])
                        known[step] = adjust(step, found)
                    elif step.op != "input":
                        known[step] = adjust(step, _EVALUATORS[step.op](*map(get, step.args)))
                elif isinstance(step, Guard):
                    run(step.steps)
                    for result, inner, otherwise in step.results:
                        known[result] = np.where(get(step.condition), get(inner), get(otherwise))
                else:
                    known.update({variable: get(start) for variable, start, _ in step.carried})
                    for counter in range(step.count):
                        known[step.counter] = real(counter)
                        run(step.steps)
                        known.update({variable: get(new) for variable, _, new in step.carried})
                    known.update({result: known[variable] for result, variable in step.results})

        run(tape.steps)
        return [np.asarray(get(output)) for output in tape.outputs]
