"""Stepping one row: an agent's step, or a call of a brain."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from math import inf, nan
from typing import TYPE_CHECKING, Any, NoReturn, cast

import numpy as np

from gumption.lower import Program, Result, lower
from gumption.model import Input, Model
from gumption.runtime import arguments, kernels
from gumption.runtime.decision import Decision, decision_class
from gumption.runtime.kernels import Tables
from gumption.runtime.layout import Layout, events_of
from gumption.runtime.lists import Listed
from gumption.runtime.points import joined
from gumption.runtime.saves import SaveFormat
from gumption.tape import Value, schedule
from gumption.tape.demand import Demand

if TYPE_CHECKING:
    from gumption.native.steps import Parameter, Plan


class RowStepper:
    """The kernels of one layout for a single row, each compiled when it is first needed."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        names = layout.model.grouped(result.name for result in layout.program.results)
        self._decision_class = decision_class(tuple(names))
        # A row and its results, before any step.
        self.no_step = array("d", [nan]) * (layout.memory.stop + layout.fault + 1)

    @cached_property
    def kernel(self) -> kernels.Single:
        program = self.layout.program
        return self._compiled(program, self._results_in(program))

    @cached_property
    def next_sensor(self) -> kernels.Single:
        """From a row to the index of an unread sensor that the results need, or infinity."""
        program = lower(self.layout.model, varying=self.layout.program.params)  # Demand adds to it
        wait = Demand(program.builder, program.inputs).of(*self._results_in(program))
        kernel = self._compiled(program, [wait])
        if self.plan:
            self.plan.enable_sensors(kernel.code)
        return kernel

    @cached_property
    def plan(self) -> Plan | None:
        """What native code needs to take the usual calls itself, if it can."""
        if not self.layout.is_native:
            return None
        from gumption.native.steps import Parameter, Plan, can_wrap

        kernel, model, program = self.kernel.code, self.layout.model, self.layout.program
        if not can_wrap(kernel):
            return None
        parameters, lists = _parameters(model), self.layout.lists
        if lists:
            for reader in lists.own:
                fields, capacity = _parameters(reader.model), reader.capacity or 0
                parameters.append(
                    Parameter(sys.intern(reader.name), None, (), capacity, fields, reader.suspects)
                )
        possible = {result.name: result.possible_values for result in program.results}
        outputs = [possible[m[0]] or len(m) for m in model.grouped(possible).values()]
        return Plan(
            kernel,
            parameters,
            outputs,
            self._decision_class,
            memory=len(program.memory),
            needs_dt=self.layout.uses_time,
            refused=frozenset(self.layout.kept_names),
            convert=partial(arguments.checked_reading, model),
            refuse=partial(_refuse, program),
            team=bool(lists and lists.has_team),
        )

    @cached_property
    def saves(self) -> SaveFormat:
        layout = self.layout
        return SaveFormat(layout.program, layout.followed.values(), is_native=layout.is_native)

    def row(self, given: Any, dt: Any, kept: Iterable[float], tables: Tables) -> array[float]:
        """A checked row, in which sensors that the results do not need are NaN."""
        model, names = self.layout.model, arguments.keys_of(given)
        arguments.refuse_kept_names(self.layout.kept_names, names)
        keys = arguments.keys_for(model, model.inputs, names)
        pairs = zip(model.inputs, keys, strict=True)
        values = [part.default if key is None else given[key] for part, key in pairs]

        def number(k: int, value: Any) -> float:
            return arguments.checked_reading(model, k, value, is_whole=keys[k] in model.points)

        sensors = {k: value for k, value in enumerate(values) if callable(value)}
        numbers = [nan if k in sensors else number(k, value) for k, value in enumerate(values)]
        if dt is arguments.NO_DT and self.layout.uses_time:
            raise arguments.missing_dt(model)
        if lists := self.layout.lists:
            listed = Listed(lists, lists.place(given, 1), tables)
            listed.refuse_nan()
            numbers += listed.numbers(np.zeros(1, np.intp))[:, 0].tolist()
        row = array("d", [*numbers, arguments.checked_dt(dt), *kept])
        while sensors and (wanted := self.next_sensor(row, tables)[0]) < inf:
            reading = sensors[int(wanted)]()
            for k in [k for k in sensors if keys[k] == keys[int(wanted)]]:
                row[k] = number(k, reading)
                del sensors[k]
        return row

    def results(self, row: array[float], tables: Tables) -> array[float]:
        results = self.kernel(row, tables)
        if fault := results[self.layout.fault]:
            _refuse(self.layout.program, fault)
        return results

    def decision(self, results: Iterable[float]) -> Decision:
        model, outputs = self.layout.model, self.layout.program.results
        values: Iterable[Any] = map(Result.interpret, outputs, results)
        if model.points:
            names = (output.name for output in outputs)
            values = joined(model, dict(zip(names, values, strict=True))).values()
        return self._decision_class(values)

    def function(self, kept: array[float]) -> Callable[..., Decision]:
        """A call of the brain, which always starts from these params and this memory."""

        def call(*values: Any, **named: Any) -> Decision:
            given = arguments.by_name(self.layout.model, values, named)
            tables = self.layout.fresh_tables(given)
            return self.decision(self.results(self.row(given, 0.0, kept, tables), tables))

        return self.plan.call(kept, call) if self.plan and not self.layout.program.tables else call

    def _results_in(self, program: Program) -> list[Value]:
        """The layout's results, in its own program or in a copy."""
        followed = [events_of(program)[name] for name in self.layout.followed]
        fault = program.fault([*program.results, *followed])
        return [
            *(output.value for output in program.results),
            *(slot.after for slot in program.memory),
            *(event.value for event in followed),
            program.builder.value(0) if fault is None else fault,
        ]

    def _compiled(self, program: Program, values: list[Value]) -> kernels.Single:
        return kernels.single(schedule(values, program.row), native=self.layout.is_native)


def _refuse(program: Program, fault: float) -> NoReturn:
    raise program.error(int(fault))


def _parameters(model: Model) -> list[Parameter]:
    from gumption.native.steps import Parameter

    parameters = []
    for name, members in model.grouped(part.name for part in model.inputs).items():
        parts = [cast(Input, model.named[member]) for member in members]
        defaults = [nan if part.default is None else part.default for part in parts]
        parameters.append(Parameter(sys.intern(name), _indexes(parts[0].options), defaults))
    return parameters


def _indexes(options: tuple[str, ...]) -> dict[object, float] | None:
    return {key: float(k) for k, option in enumerate(options) for key in (option, k)} or None
