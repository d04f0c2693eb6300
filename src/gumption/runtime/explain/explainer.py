"""Running a brain's tape with its notes kept."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from math import inf, isnan
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from gumption.lower import Program, lower, notes
from gumption.model import Model
from gumption.runtime import kernels
from gumption.runtime.explain.explanation import Explanation, Findings
from gumption.runtime.explain.reporter import Reporter
from gumption.support.errors import BrainError, suggest
from gumption.tape import Value, reference, schedule
from gumption.tape.demand import Demand
from gumption.tape.schedule import each_value

_WORTH_COMPILING = 20_000  # steps; NumPy runs a longer tape many times before LLVM has finished


class Explainer:
    def __init__(self, model: Model, program: Program, *, native: bool) -> None:
        """Rows come as `program` takes them."""
        self.model = model
        self._source = program
        self._native = native
        self._growing = Lock()

    def explain(self, row: Iterable[float]) -> Explanation:
        return Explanation(self, list(row))

    def findings(self, row: list[float]) -> Findings:
        program, roots, run = self._noted
        numbers = array("d", self._translated(program, row))
        values: list[float | None] = list(run(numbers))
        if any(map(isnan, row[: len(program.inputs)])):
            waits = self._waits(numbers)
            values = [v if wait == inf else None for v, wait in zip(values, waits, strict=True)]
        return Reporter(program, dict(zip(roots, values, strict=True))).findings()

    def degrees(
        self, name: str, row: list[float], xs: NDArray[np.float64]
    ) -> dict[str, NDArray[np.float64]]:
        drawn = self._drawn(name)
        return dict(
            zip(drawn.terms, self._sample(drawn, drawn.terms.values(), row, xs), strict=True)
        )

    def outline(self, name: str, row: list[float], xs: NDArray[np.float64]) -> NDArray[np.float64]:
        drawn = self._drawn(name)
        if drawn.outline is None:
            return np.zeros(xs.shape)
        return self._sample(drawn, [drawn.outline], row, xs)[0]

    @cached_property
    def _noted(self) -> tuple[Program, list[Value], kernels.Single]:
        program = lower(self.model, varying=self._source.params, explained=True)
        kept = [note for note in program.notes if not isinstance(note, notes.Drawn)]
        roots = list(dict.fromkeys(_values_in([*kept, *(r.value for r in program.results)])))
        return program, roots, self._kernel(program, roots)

    @cached_property
    def _waits(self) -> kernels.Single:
        program, roots, _ = self._noted
        with self._growing:
            demand = Demand(program.builder, program.inputs)
            return self._kernel(program, [demand.of(root) for root in roots])

    def _kernel(self, program: Program, roots: Sequence[Value]) -> kernels.Single:
        tape = schedule(roots, program.row)
        is_short = sum(1 for _ in each_value(tape.steps)) <= _WORTH_COMPILING
        return kernels.single(tape, native=self._native and is_short)

    def _translated(self, program: Program, row: list[float]) -> list[float]:
        """The row for the explained program, whose memory may be in another order."""
        start = len(row) - len(self._source.memory)
        kept = {slot.name: n for slot, n in zip(self._source.memory, row[start:], strict=True)}
        return row[:start] + [kept.get(slot.name, slot.initial) for slot in program.memory]

    def _drawn(self, name: str) -> notes.Drawn:
        drawn = {note.name: note for note in self._noted[0].notes if isinstance(note, notes.Drawn)}
        if name not in drawn:
            raise BrainError(f"there is no variable called '{name}'", fix=suggest(name, drawn))
        return drawn[name]

    def _sample(
        self, drawn: notes.Drawn, curves: Iterable[Value], row: list[float], xs: NDArray[np.float64]
    ) -> list[NDArray[np.float64]]:
        program = self._noted[0]
        tape = schedule(list(curves), [*program.row, drawn.x])
        results = reference.evaluate(tape, [*self._translated(program, row), xs])
        return [np.broadcast_to(result, xs.shape).copy() for result in results]


def _values_in(item: object) -> Iterator[Value]:
    if isinstance(item, Value):
        yield item
    elif isinstance(item, list | tuple):
        for member in item:
            yield from _values_in(member)
