"""Many decisions at once, for the response surface and the timeline's tracks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.lower import Program
from gumption.runtime import kernels
from gumption.runtime.brain import Brain
from gumption.runtime.engine import DOUBLE, Engine
from gumption.runtime.explain import Explanation
from gumption.runtime.explain.explainer import program_of, row_of
from gumption.runtime.internal import engine_of
from gumption.studio.live.replay import Moment
from gumption.tape import Value, schedule

Floats = NDArray[np.float64]


class Response(NamedTuple):
    values: Floats
    gaps: NDArray[np.bool_]  # where no rule gave the output its value


def sweep(brain: Brain, moment: Moment, columns: Mapping[str, Floats], output: str) -> Response:
    """An output as some inputs vary. The other inputs, dt and the memory stay as in `moment`."""
    program, kernel = _sweeper(moment.engine_in(brain), output)
    row: list[ArrayLike] = [*moment.row_for(program)]
    for position, part in enumerate(program.model.inputs):
        row[position] = columns.get(part.name, row[position])
    values, *gaps = _run(kernel, row, 1 + (output in program.gaps), max(map(len, columns.values())))
    return Response(values, gaps[0] > 0 if gaps else np.zeros(len(values), dtype=bool))


@lru_cache(maxsize=4)
def inputs_behind(brain: Brain, output: str) -> frozenset[str]:
    """The inputs that can change an output within one step."""
    program = engine_of(brain).program
    read = set(schedule([r.value for r in program.results if r.name == output]).inputs)
    pairs = zip(brain.model.inputs, program.inputs, strict=True)
    return frozenset(part.name for part, value in pairs if value in read)


def tracks(explanations: Iterable[Explanation], names: Sequence[str]) -> Floats:
    """A row for each output in `names`, as the brain of each step decided it, or else NaN."""
    pieces = [np.empty((len(names), 0))]
    for _, group in groupby(explanations, lambda explanation: id(program_of(explanation))):
        steps = list(group)
        program = program_of(steps[0])
        columns = np.array([row_of(step) for step in steps]).T
        kernel = _decider(_Identical(program))
        results = _run(kernel, list(columns), len(program.results), len(steps))
        by_name = {result.name: row for result, row in zip(program.results, results, strict=True)}
        missing = np.full(len(steps), np.nan)
        pieces.append(np.reshape([by_name.get(name, missing) for name in names], (-1, len(steps))))
    return np.hstack(pieces)


class _Identical:
    """A program as a key to a cache."""

    def __init__(self, program: Program) -> None:
        self.program = program

    def __hash__(self) -> int:
        return id(self.program)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identical) and other.program is self.program


@lru_cache(maxsize=8)
def _decider(key: _Identical) -> kernels.Batch:
    return _kernel(key.program, [result.value for result in key.program.results])


@lru_cache(maxsize=4)
def _sweeper(engine: Engine, output: str) -> tuple[Program, kernels.Batch]:
    program = engine.program
    result = next(result for result in program.results if result.name == output)
    gaps = [program.gaps[output].value] if output in program.gaps else []
    return program, _kernel(program, [result.value, *gaps])


def _kernel(program: Program, roots: list[Value]) -> kernels.Batch:
    tape = schedule(roots, program.row)
    return kernels.batch(tape, [DOUBLE] * len(roots), DOUBLE, 0, native=kernels.has_native_code())


def _run(kernel: kernels.Batch, row: Sequence[ArrayLike], outputs: int, count: int) -> Floats:
    results = np.empty((outputs, count))
    kernel.run([np.asarray(column, dtype=float) for column in row], list(results), count, 1)
    return results
