"""A lowered brain with its kernels, each compiled when it is first needed."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress
from math import inf, isnan, nan, prod
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from gumption.lower import Result, lower
from gumption.lower.program import RANDOM_STATE
from gumption.model import Input, Model
from gumption.runtime import arguments, columns, kernels
from gumption.runtime.columns import Array, MemoryTable
from gumption.runtime.decision import Decision, decision_class
from gumption.runtime.explain import Explanation
from gumption.runtime.explain.explainer import Explainer
from gumption.runtime.hooks import values_of
from gumption.runtime.points import joined, stacked
from gumption.runtime.snapshot import EventValue, seeds_of
from gumption.support.errors import BrainError, suggest, warn
from gumption.tape import Interval, Value, schedule
from gumption.tape.demand import Demand
from gumption.tape.types import BYTE, byte_memory, is_byte

if TYPE_CHECKING:
    from gumption.native.entry import Plan

DOUBLE = np.dtype(np.float64)
_RESULT_DTYPES = {"flag": np.dtype(np.bool_), "choice": np.dtype(np.int32)}


class _Job(NamedTuple):
    kernel: kernels.Batch
    needed: list[Input]
    outputs: dict[str, list[int]]  # where each one's numbers are among the results
    dtypes: list[np.dtype[Any]]  # of the results, which end with the events

    def named(self, results: list[Array]) -> dict[str, Array]:
        return {
            name: stacked([results[k] for k in at]) if at[1:] else results[at[0]]
            for name, at in self.outputs.items()
        }


class Engine:
    """Two threads may compile the same kernel at once; either will do, so nothing is locked."""

    def __init__(self, model: Model, varying: Collection[str] = ()) -> None:
        self.model = model
        self.program = lower(model, varying=varying)
        self._jobs: dict[tuple[Any, ...], _Job] = {}
        self._sensor_kernels: dict[frozenset[str], kernels.Single] = {}

    @cached_property
    def is_native(self) -> bool:
        return kernels.has_native_code()

    @cached_property
    def is_random(self) -> bool:
        return any(slot.name in RANDOM_STATE for slot in self.program.memory)

    @cached_property
    def uses_time(self) -> bool:
        program = self.program
        results = (result.value for result in (*program.results, *program.events.values()))
        return program.dt in schedule([*results, *(slot.after for slot in program.memory)]).inputs

    def warn_of_frozen_time(self) -> bool:
        """For a step without `dt`. Returns whether there was anything to warn of."""
        if self.uses_time:
            warn(
                f"step was given no dt, so time stands still for the brain '{self.model.name}'",
                fix="Pass the seconds since the last step, such as dt=1/60, or else dt=0.",
            )
        return self.uses_time

    # One agent. Its row holds the inputs, dt, the varying params and the memory.

    @cached_property
    def decide(self) -> kernels.Single:
        """From a row to the outputs and the next memory."""
        return kernels.single(self.program.step_tape(), native=self.is_native)

    @cached_property
    def event_kernel(self) -> kernels.Single:
        """From a row to the value of each of the program's events."""
        values = [event.value for event in self.program.events.values()]
        return kernels.single(schedule(values, self.program.row), native=self.is_native)

    def event_values(self, row: array[float]) -> dict[str, list[EventValue]]:
        """The events of a step that was taken, but for those that rest on an unread sensor."""
        events = self.program.events.values()
        if not events:
            return {}
        has_unread = any(map(isnan, row[: len(self.model.inputs)]))
        waits = self._event_sensor_kernel(row) if has_unread else [inf] * len(events)
        found = zip(events, self.event_kernel(row), waits, strict=True)
        return {e.name: [values_of(e)[int(n)]] for e, n, wait in found if wait == inf}

    @cached_property
    def _event_sensor_kernel(self) -> kernels.Single:
        program = lower(self.model, varying=self.program.params)
        demand = Demand(program.builder, program.inputs)
        waits = [demand.of(event.value) for event in program.events.values()]
        return kernels.single(schedule(waits, program.row), native=self.is_native)

    def _sensor_kernel(self, events: frozenset[str]) -> kernels.Single:
        """From a row to the index of a sensor that the step or the events need, or infinity."""
        if events not in self._sensor_kernels:
            program = lower(self.model, varying=self.program.params)  # Demand adds to the graph
            followed = (event.value for name, event in program.events.items() if name in events)
            wait = Demand(program.builder, program.inputs).of(
                *program.step_tape().outputs, *followed
            )
            kernel = kernels.single(schedule([wait], program.row), native=self.is_native)
            self._sensor_kernels[events] = kernel
            if self._plan and not events:
                self._plan.enable_sensors(kernel)
        return self._sensor_kernels[events]

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.program, native=self.is_native)

    def explain(self, row: Iterable[float]) -> Explanation:
        from gumption.runtime.explain import Explanation

        return Explanation(self.explainer, row)

    @cached_property
    def _plan(self) -> Plan | None:
        if not self.is_native:
            return None
        from gumption.native.entry import Parameter, Plan, can_wrap

        kernel = self.decide
        if not can_wrap(kernel):
            return None
        model, parameters = self.model, []
        for name, members in model.grouped(part.name for part in model.inputs).items():
            parts = [cast(Input, model.named[member]) for member in members]
            defaults = [nan if part.default is None else part.default for part in parts]
            parameters.append(Parameter(sys.intern(name), _indexes(parts[0].options), defaults))
        possible = {result.name: result.possible_values for result in self.program.results}
        outputs = [possible[m[0]] or len(m) for m in model.grouped(possible).values()]
        convert = partial(arguments.checked_reading, model)
        return Plan(kernel, parameters, outputs, self._decision_class, convert)

    @cached_property
    def _decision_class(self) -> type[Decision]:
        return decision_class(tuple(self.model.grouped(r.name for r in self.program.results)))

    def bind(
        self, entry: str, state: array[float], fallback: Callable[..., Decision]
    ) -> Callable[..., Decision]:
        """`fallback`, behind a native entry that deals with the usual calls itself."""
        return self._plan.bind(entry, state, fallback) if self._plan else fallback

    def new_state(self, params: Iterable[float], memory: Iterable[float]) -> array[float]:
        """Which steps Python must take, the coming row, and the last row (NaN at first)."""
        row = [*[0.0] * (len(self.model.inputs) + 1), *params, *memory]
        return array("d", [0.0, *row, *[nan] * len(row)])

    @cached_property
    def initial_memory(self) -> Array:
        """The memory of a new agent with seed 0, as one column."""
        return self.program.fresh_memory(np.zeros(1, dtype=np.uint64))

    def row(
        self, given: Any, dt: Any, kept: Iterable[float], events: frozenset[str] = frozenset()
    ) -> array[float]:
        """A checked row, in which sensors that neither the step nor `events` need are NaN."""
        model, inputs = self.model, self.model.inputs
        keys = arguments.keys_for(model, inputs, arguments.keys_of(given))
        values = [p.default if k is None else given[k] for p, k in zip(inputs, keys, strict=True)]

        def number(k: int, value: Any) -> float:
            return arguments.checked_reading(model, k, value, is_whole=keys[k] in model.points)

        sensors = {k: value for k, value in enumerate(values) if callable(value)}
        numbers = [nan if k in sensors else number(k, value) for k, value in enumerate(values)]
        row = array("d", [*numbers, arguments.checked_dt(dt), *kept])
        while sensors and (wanted := self._sensor_kernel(events)(row)[0]) < inf:
            reading = sensors[int(wanted)]()
            for k in [k for k in sensors if keys[k] == keys[int(wanted)]]:
                row[k] = number(k, reading)
                del sensors[k]
        return row

    def call_row(
        self, values: Sequence[Any], named: dict[str, Any], params: Sequence[float] = ()
    ) -> array[float]:
        given = arguments.by_name(self.model, values, named)
        return self.row(given, 0.0, [*params, *self.initial_memory[:, 0]])

    def function(self, params: Sequence[float] = ()) -> Callable[..., Decision]:
        """A call of the brain, with these values for the params that vary."""

        def checked(*values: Any, **named: Any) -> Decision:
            return self.decision(self.decide(self.call_row(values, named, params)))

        return self.bind("call", self.new_state(params, self.initial_memory[:, 0]), checked)

    def decision(self, numbers: Iterable[float]) -> Decision:
        values: Iterable[Any] = map(Result.interpret, self.program.results, numbers)
        if self.model.points:
            names = (result.name for result in self.program.results)
            values = joined(self.model, dict(zip(names, values, strict=True))).values()
        return self._decision_class(values)

    # Many agents.

    @cached_property
    def _initial_columns(self) -> list[Array]:
        """dt and the memory, for decisions that are each from a fresh state."""
        return [np.array(0.0), *map(np.array, self.initial_memory[:, 0])]

    @cached_property
    def _choices(self) -> dict[Value, Interval]:
        """The inputs that are indexes of options, and so small."""
        pairs = zip(self.program.inputs, self.model.inputs, strict=True)
        return {v: (0, len(p.options) - 1) for v, p in pairs if 0 < len(p.options) <= BYTE[1]}

    @cached_property
    def byte_rows(self) -> Array:
        """A mask of the memory that no step can make anything but a small integer."""
        memory, fresh = self.program.memory, self.initial_memory[:, 0].tolist()
        small = {
            m.before: m.after for m, start in zip(memory, fresh, strict=True) if is_byte(start)
        }
        kept = byte_memory(schedule([*small.values()]), self._choices, small)
        return np.array([slot.before in kept for slot in memory], dtype=bool)

    def evaluate(
        self,
        given: Any,
        outputs: Iterable[str] | None,
        threads: int | None,
        real: np.dtype[Any],
        params: Mapping[str, Array],
        seed: int | None,
    ) -> dict[str, Array]:
        """Decide for every row from a fresh state: with seed + row, or for None all with seed 0."""
        job = self._job(outputs, real, in_bytes=True)
        inputs, shape = columns.gather(self.model, job.needed, given)
        dt, *memory = self._initial_columns
        own = []
        for name in self.program.params:
            shape = columns.shared_shape(f"the param '{name}'", params[name], shape)
            own.append(params[name].reshape(-1) if params[name].ndim else params[name])
        if seed is not None and self.is_random:
            memory = [self.program.fresh_memory(seeds_of(seed, np.arange(prod(shape))))]
        targets = self._run(job, inputs, [dt, *own, *memory], [], prod(shape), threads)
        if len(shape) != 1:
            targets = [target.reshape(shape) for target in targets]
        return job.named(targets)

    def step(
        self,
        given: Any,
        outputs: Iterable[str] | None,
        threads: int | None,
        events: tuple[str, ...],
        rest: list[Array],
        next_memory: list[Array],
    ) -> tuple[dict[str, Array], list[Array]]:
        """A crowd's outputs and events. `rest` is dt, the params and the blocks of memory."""
        in_bytes = not next_memory or next_memory[-1].itemsize == 1
        job = self._job(outputs, DOUBLE, in_bytes, bool(next_memory), events)
        inputs, (count,) = columns.gather(self.model, job.needed, given, rest[1].shape[1])
        targets = self._run(job, inputs, rest, next_memory, count, threads)
        return job.named(targets), targets[len(targets) - len(events) :]

    def with_names(self, results: dict[str, Array]) -> dict[str, Array]:
        """The results, with each choice's indexes turned into the names of its options."""
        options = {result.name: result.options for result in self.program.results}
        return {
            name: np.asarray(np.array(options[name])[column]) if options.get(name) else column
            for name, column in results.items()
        }

    def compile(self) -> None:
        """Make all the machine code that calls, steps with or without sensors, and arrays need."""
        _ = self._plan, self.event_kernel, self._sensor_kernel(frozenset())
        params = dict.fromkeys(self.program.params, np.array(0.0))
        # Flags as Booleans and as numbers run different code, and each type has its own reader.
        for dtype in (np.float64, np.float32, np.int64, np.int32):
            for flags in (dtype, np.bool_):
                dtypes = {p.name: flags if p.kind == "flag" else dtype for p in self.model.inputs}
                self.evaluate(self._step_nobody(dtypes, None, ()), None, 1, DOUBLE, params, None)

    def compile_like(self, other: Engine) -> None:
        """Make the machine code that another engine has needed so far."""
        for name in vars(other).copy().keys() & {"_plan", "event_kernel", "explainer"}:
            getattr(self, name)
        for hooked in list(other._sensor_kernels):
            self._sensor_kernel(hooked)
        for (wanted, *_, tracked), job in list(other._jobs.items()):
            events = tuple(name for name in tracked if name in self.program.events)
            for dtypes in job.kernel.input_dtypes():
                used = {part.name: dtype for part, dtype in zip(job.needed, dtypes, strict=False)}
                self._step_nobody(used, wanted, events)

    def _step_nobody(
        self, dtypes: Mapping[str, Any], outputs: Iterable[str] | None, events: tuple[str, ...]
    ) -> dict[str, Array]:
        """Compile a crowd's step for columns of these types. Returns the empty columns."""
        given = {
            part.name: np.empty(0, dtypes.get(part.name, float))
            for part in self.model.inputs
            if part.name in dtypes or part.default is None
        }
        params = np.empty((len(self.program.params), 0))
        memory = MemoryTable(self.initial_memory[:, :0], self.byte_rows).blocks
        self.step(given, outputs, 1, events, [np.array(0.0), params, *memory], memory)
        return given

    @staticmethod
    def _run(
        job: _Job,
        inputs: list[Array],
        rest: list[Array],
        next_memory: list[Array],
        count: int,
        threads: int | None,
    ) -> list[Array]:
        targets = [np.empty(count, dtype) for dtype in job.dtypes]
        if not job.kernel.run(inputs + rest, targets + next_memory, count, threads) or not count:
            columns.refuse_nan(job.needed, inputs)
        return targets

    def _job(
        self,
        outputs: Iterable[str] | None,
        real: np.dtype[Any],
        in_bytes: bool,
        has_memory: bool = False,
        events: tuple[str, ...] = (),
    ) -> _Job:
        wanted = (
            None if outputs is None else (outputs,) if isinstance(outputs, str) else (*outputs,)
        )
        key = (wanted, real, in_bytes, has_memory, events)
        return self._jobs.get(key) or self._jobs.setdefault(key, self._new_job(*key))

    def _new_job(
        self,
        wanted: tuple[str, ...] | None,
        real: np.dtype[Any],
        in_bytes: bool,
        has_memory: bool,
        events: tuple[str, ...],
    ) -> _Job:
        program = self.program
        by_name = {result.name: result for result in program.results}
        known = by_name | {gap.name: gap for gap in program.gaps.values()}  # for check and plot
        outputs = self.model.grouped(by_name)
        for name in wanted or ():
            if name not in known and name not in outputs:
                raise BrainError(
                    f"there is no output called '{name}'", fix=suggest(str(name), outputs)
                )
        chosen = outputs if wanted is None else {n: self.model.coordinates(n) for n in wanted}
        numbers = dict.fromkeys(name for members in chosen.values() for name in members)
        names = {name: position for position, name in enumerate(numbers)}
        positions = {name: [names[m] for m in members] for name, members in chosen.items()}
        results = [*(known[name] for name in names), *(program.events[name] for name in events)]
        small = {m.before: BYTE for m in compress(program.memory, self.byte_rows) if in_bytes}
        # A crowd has its floats in one block, and then its bytes in another.
        memory = sorted(program.memory, key=lambda slot: has_memory and slot.before in small)
        next_memory = [slot.after for slot in memory if has_memory]
        tape = schedule([*(result.value for result in results), *next_memory])
        read = set(program.inputs if wanted is None else tape.inputs)
        pairs = zip(self.model.inputs, program.inputs, strict=True)
        needed = {value: part for part, value in pairs if value in read}
        kept = (program.dt, *program.params.values(), *(slot.before for slot in memory))
        tape = replace(tape, inputs=(*needed, *kept))
        dtypes = [_RESULT_DTYPES.get(result.kind, real) for result in results]
        blocks = [np.dtype(np.int8 if m.before in small else float) for m in memory if has_memory]
        kernel = kernels.batch(
            tape, dtypes + blocks, real, len(needed), self._choices | small, native=self.is_native
        )
        return _Job(kernel, list(needed.values()), positions, dtypes)


def _indexes(options: tuple[str, ...]) -> dict[object, float] | None:
    return {key: float(k) for k, option in enumerate(options) for key in (option, k)} or None
