"""One decision taken many times over, as some of its inputs vary."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from math import inf, nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption.lower import lower
from gumption.runtime import kernels
from gumption.runtime.brain import Brain, engine_of
from gumption.runtime.engine import Engine
from gumption.runtime.explain.explainer import Floats, Tables
from gumption.runtime.layout import DOUBLE
from gumption.studio.live.replay import Moment
from gumption.tape import schedule
from gumption.tape.demand import Demand


class Response(NamedTuple):
    values: Floats  # NaN where the output needs an input that was not read
    gaps: NDArray[np.bool_]  # where no rule gave the output its value


def sweep(brain: Brain, moment: Moment, columns: Mapping[str, Floats], output: str) -> Response:
    """An output as some inputs vary. The other inputs, dt and the memory stay as in `moment`."""
    engine = moment.engine_in(brain)
    row = [np.asarray(number) for number in moment.rows_for(engine.program)[0]]
    for position, part in enumerate(brain.model.inputs):
        row[position] = columns.get(part.name, row[position])
    has_unread = any(np.isnan(column).any() for column in row[: len(brain.model.inputs)])
    count, tables = max(map(len, columns.values())), moment.tables_for(brain.model)
    return _sweeper(engine, output, has_unread).run(row, tables, count)


@lru_cache(maxsize=4)
def inputs_behind(brain: Brain, output: str) -> frozenset[str]:
    """The inputs that can change an output within one step."""
    program = engine_of(brain).program
    read = set(schedule([r.value for r in program.results if r.name == output]).inputs)
    pairs = zip(brain.model.inputs, program.inputs, strict=True)
    return frozenset(part.name for part, value in pairs if value in read)


class _Sweeper:
    """A kernel for one output and its gap."""

    def __init__(self, engine: Engine, output: str, has_unread: bool) -> None:
        program = engine.program
        if has_unread:  # `Demand` adds to the graph, which the game's engine also uses
            program = lower(program.model, varying=program.params)
        gap = program.gaps.get(output)
        roots = [next(result.value for result in program.results if result.name == output)]
        roots.append(gap.value if gap else program.builder.value(0))
        if has_unread:
            demand = Demand(program.builder, program.inputs)
            roots = [program.builder.select(demand.of(v).equals(inf), v, nan) for v in roots]
        tape, native = schedule(roots, program.row), kernels.has_native_code()
        self._kernel = kernels.batch(tape, [DOUBLE] * len(roots), DOUBLE, 0, native=native)

    def run(self, row: list[Floats], tables: Tables, count: int) -> Response:
        values, gaps = np.empty((2, count))
        self._kernel.run(row, [values, gaps], count, 1, tables)
        return Response(values, gaps > 0)


_sweeper = lru_cache(maxsize=12)(_Sweeper)
