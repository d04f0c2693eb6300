"""Running a brain's tape with the values of its trace kept."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import inf, isnan, nan
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.lower import Program, lower
from gumption.lower.trace import Curves
from gumption.model import Model
from gumption.runtime import kernels
from gumption.runtime.explain.team import TeamView
from gumption.runtime.explain.trace import Numbers, TraceNode, evaluated, values_in
from gumption.runtime.points import joined
from gumption.support.errors import BrainError, suggest
from gumption.tape import Value, reference, schedule
from gumption.tape.demand import Demand
from gumption.tape.schedule import each_value

Floats = NDArray[np.float64]
Tables = Sequence[Floats]
T = TypeVar("T")

_WORTH_COMPILING = 20_000  # steps; NumPy runs a longer tape many times before LLVM has finished


class Explainer:
    """Explains rows as `program` takes them, with a copy of it whose trace has every detail."""

    def __init__(self, program: Program, *, native: bool) -> None:
        self.program = program
        self._native = native
        self._growing = Lock()

    @cached_property
    def explained(self) -> Program:
        program = lower(self.program.model, varying=self.program.params, explained=True)
        # Two threads may get here, and both must go on with the same graph.
        first: Program = vars(self).setdefault("explained", program)
        return first

    def numbers(self, row: list[float], tables: Tables) -> Numbers:
        """Of all the values that the trace needs."""
        numbers = self._run(self._traced, row, tables, None)
        return dict(zip(self._traced.values, numbers, strict=True))

    def results(self, row: list[float], tables: Tables) -> list[float]:
        """The outputs and then the next memory, with NaN for any that rests on an unread sensor."""
        return self._run(self._decided, row, tables, nan)

    def curves(self, name: str) -> Curves:
        curves = self.explained.curves
        if name not in curves:
            raise BrainError(f"there is no variable called '{name}'", fix=suggest(name, curves))
        return curves[name]

    def evaluate(
        self,
        values: Iterable[Value],
        row: Sequence[ArrayLike],
        tables: Tables,
        extra: Mapping[Value, Floats] = {},
    ) -> list[Floats]:
        """Values of the `explained` program, for a row of columns and any `extra` inputs."""
        columns = [*self._translated(row), *extra.values()]
        tape = schedule(list(values), [*self.explained.row, *extra])
        results = reference.evaluate(tape, columns, tables=tables)
        shape = np.broadcast_shapes(*{np.shape(column) for column in columns})
        return [np.broadcast_to(result, shape).astype(float) for result in results]

    @cached_property
    def _traced(self) -> _Kernel:
        program = self.explained
        results = [result.value for result in (*program.results, *program.gaps.values())]
        values = dict.fromkeys([*values_in([*program.trace, *program.readings]), *results])
        return _Kernel(program, list(values), self._native, self._growing)

    @cached_property
    def _decided(self) -> _Kernel:
        program = self.explained
        after = {slot.name: slot.after for slot in program.memory}
        values = [result.value for result in program.results]
        values += [after[slot.name] for slot in self.program.memory]
        return _Kernel(program, values, self._native, self._growing)

    def _run(
        self, kernel: _Kernel, row: list[float], tables: Tables, unknown: T
    ) -> list[float | T]:
        given = array("d", self._translated(row))
        if not any(map(isnan, row[: len(self.program.inputs)])):
            return list(kernel.run(given, tables))
        pairs = zip(kernel.run(given, tables), kernel.waits(given, tables), strict=True)
        return [number if wait == inf else unknown for number, wait in pairs]

    @cached_property
    def _has_same_memory(self) -> bool:
        return [m.name for m in self.explained.memory] == [m.name for m in self.program.memory]

    def _translated(self, row: Sequence[T]) -> list[T | float]:
        """The row for the explained program, whose memory may be in another order."""
        if self._has_same_memory:
            return list(row)
        start = len(row) - len(self.program.memory)
        kept = {slot.name: n for slot, n in zip(self.program.memory, row[start:], strict=True)}
        return [
            *row[:start],
            *(kept.get(slot.name, slot.initial) for slot in self.explained.memory),
        ]


class _Kernel:
    """From a row to some values, and to the sensor that each of them `waits` for, or infinity."""

    def __init__(self, program: Program, values: list[Value], native: bool, growing: Lock) -> None:
        self.values = values
        self._program, self._native, self._growing = program, native, growing
        with growing:
            program.builder.step_limit = inf  # the brain itself kept to the limit
            self.run = self._compile(
                [program.builder.number(v) if v.is_flag else v for v in values]
            )

    @cached_property
    def waits(self) -> kernels.Single:
        with self._growing:
            demand = Demand(self._program.builder, self._program.inputs)
            return self._compile([demand.of(value) for value in self.values])

    def _compile(self, roots: Sequence[Value]) -> kernels.Single:
        tape = schedule(roots, self._program.row)
        is_short = sum(1 for _ in each_value(tape.steps)) <= _WORTH_COMPILING
        return kernels.single(tape, native=self._native and is_short)


class TracedStep:
    """One row and all that came of it, worked out when first read."""

    def __init__(
        self,
        explainer: Explainer,
        row: Iterable[float],
        tables: Tables = (),
        team: TeamView | None = None,
    ) -> None:
        self._explainer = explainer
        self._row, self._tables, self._team = list(row), tables, team

    @property
    def model(self) -> Model:
        """The model of the brain that decided."""
        return self._explainer.program.model

    @property
    def dt(self) -> float:
        """The seconds that the step was given."""
        program = self._explainer.program
        return self._row[len(program.inputs) + len(program.given)]

    @property
    def team(self) -> TeamView | None:
        """Its team as the step ended: `holders`, and shared `values` with their `writers`."""
        return self._team

    @cached_property
    def trace(self) -> tuple[TraceNode, ...]:
        """A tree of nodes for each statement, and for each outcome of fuzzy rules, as they ran."""
        return evaluated(self._explainer.explained.trace, self._numbers)

    @property
    def outputs(self) -> dict[str, Any]:
        """The decision, by name."""
        numbers = {r.name: (r, self._numbers[r.value]) for r in self._explainer.explained.results}
        values = {name: None if n is None else r.interpret(n) for name, (r, n) in numbers.items()}
        return joined(self.model, values)

    def degrees(self, name: str, xs: ArrayLike) -> dict[str, Floats]:
        """Each term of a variable at `xs`, as it stood in this decision."""
        _, x, terms, _ = self._explainer.curves(name)
        at = {x: np.asarray(xs, dtype=float)}
        sampled = self._explainer.evaluate(terms.values(), self._row, self._tables, at)
        return dict(zip(terms, sampled, strict=True))

    def outline(self, name: str, xs: ArrayLike) -> Floats:
        """The shape that rules built for a fuzzy output, at `xs`. It is flat if they built none."""
        (_, x, _, outline), at = self._explainer.curves(name), np.asarray(xs, dtype=float)
        if outline is None:
            return np.zeros(at.shape)
        return self._explainer.evaluate([outline], self._row, self._tables, {x: at})[0]

    @cached_property
    def _numbers(self) -> Numbers:
        return self._explainer.numbers(self._row, self._tables)

    @cached_property
    def _readings(self) -> tuple[TraceNode, ...]:
        return evaluated(self._explainer.explained.readings, self._numbers)


def readings_of(step: TracedStep) -> dict[str, TraceNode]:
    """Inputs and crisp values as the step ends, each with a child for each of its terms."""
    return {node.label: node for node in step._readings}


def gaps_of(step: TracedStep) -> list[str]:
    """The variables that needed a rule to give them a value, and had none fire."""
    gaps = step._explainer.explained.gaps
    return [name for name, gap in gaps.items() if step._numbers[gap.value]]


def explainer_of(step: TracedStep) -> Explainer:
    return step._explainer


def program_of(step: TracedStep) -> Program:
    return step._explainer.program


def row_of(step: TracedStep) -> list[float]:
    """What the step read, in the order of `Program.row`."""
    return step._row


def tables_of(step: TracedStep) -> Tables:
    return step._tables
