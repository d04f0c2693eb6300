"""Stepping many rows: a crowd's step, or `evaluate`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from math import prod
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from gumption.lower import Result
from gumption.model import Input
from gumption.runtime import columns, kernels
from gumption.runtime.arguments import keys_of, refuse_kept_names
from gumption.runtime.layout import DOUBLE, Layout, Storage
from gumption.runtime.lists import Listed
from gumption.runtime.results import choices_class
from gumption.runtime.snapshot import NOT_STEPPED
from gumption.support.arrays import Array
from gumption.support.errors import BrainError, suggest
from gumption.tape import Interval, Tape, Value, schedule
from gumption.tape.types import BYTE

Selection = tuple[str, ...] | None
"""The `outputs` that are asked for; None is all of them."""

_RESULT_DTYPES = {"flag": np.dtype(np.bool_), "choice": np.dtype(np.int32)}
_MOST_BINDINGS = 64  # of one job, in case a program's spare names never stop changing


def selection_of(outputs: Iterable[str] | None) -> Selection:
    if outputs is None:
        return None
    return (outputs,) if isinstance(outputs, str) else tuple(outputs)


class Request(NamedTuple):
    """All that decides which code a batch runs, but for the types of its columns."""

    outputs: Selection
    real: np.dtype[Any] = DOUBLE
    storage: Storage | None = None  # None for decisions from a fresh state, which keep nothing
    tracked: tuple[str, ...] = ()  # events that are worked out even if not among the `outputs`


class Job:
    """The tape for one request, which is bound once to each set of names that columns come by."""

    def __init__(self, layout: Layout, request: Request) -> None:
        self.layout, self.request = layout, request
        self.bindings: dict[tuple[Any, ...], Binding] = {}
        self._kernels: dict[tuple[str, ...], kernels.Batch] = {}
        self.outputs = _chosen_outputs(layout, request.outputs)
        program, storage = layout.program, request.storage
        results = [result for parts in self.outputs.values() for result in parts]
        values = [result.value for result in results]
        self._dtypes = [_RESULT_DTYPES.get(result.kind, request.real) for result in results]
        self._memory = list(program.memory)
        if storage:
            self._memory = [program.memory[k] for k in (*storage.floats, *storage.bytes)]
            values += [slot.after for slot in self._memory]
            for name, event in layout.followed.items():
                is_wanted = request.outputs is None or name in (*request.outputs, *request.tracked)
                values.append(event.value if is_wanted else program.builder.value(NOT_STEPPED))
                results += [event] if is_wanted else []
            sizes = len(storage.floats), len(storage.bytes), len(layout.followed)
            for dtype, size in zip(storage.dtypes, sizes, strict=True):
                self._dtypes += [dtype] * size
        fault = program.fault(results, memory=storage is not None)
        self.can_fail = fault is not None
        if fault is not None:
            values.append(fault)
            self._dtypes.append(np.dtype(np.int32))
        self._tape: Tape = schedule(values)

    @cached_property
    def needed(self) -> list[Input]:
        """The inputs that must be given or have a default."""
        program = self.layout.program
        read = set(program.inputs if self.request.outputs is None else self._tape.inputs)
        pairs = zip(program.model.inputs, program.inputs, strict=True)
        return [part for part, value in pairs if value in read]

    def bound(self, given: Any, exempt: Collection[str] = ()) -> Binding:
        """For these columns' names. Params that are `exempt` may be among them."""
        names = tuple(given if type(given) is dict else keys_of(given))
        if binding := self.bindings.get(names):
            return binding
        model = self.layout.model
        exempt = {*exempt, *model.grouped(exempt)}
        refuse_kept_names(self.layout.kept_names, (name for name in names if name not in exempt))
        if len(self.bindings) >= _MOST_BINDINGS:
            self.bindings = {}
        sources = columns.sources_of(model, self.needed, dict.fromkeys(names))
        kernel = self._kernel([part for source in sources for part in source.parts])
        return self.bindings.setdefault(names, Binding(self, names, sources, kernel))

    def _kernel(self, parts: list[Input]) -> kernels.Batch:
        names, program = tuple(part.name for part in parts), self.layout.program
        if names not in self._kernels:
            values = dict(zip((p.name for p in program.model.inputs), program.inputs, strict=True))
            memory = (slot.before for slot in self._memory)
            rest = (*program.given, program.dt, *program.params.values(), *memory)
            tape = replace(self._tape, inputs=(*(values[name] for name in names), *rest))
            storage = self.request.storage
            small = storage.bytes if storage else self.layout.byte_memory
            bounds: dict[Value, Interval] = {program.memory[k].before: BYTE for k in small}
            self._kernels[names] = kernels.batch(
                tape,
                self._dtypes,
                self.request.real,
                len(names),
                self.layout.choice_bounds | bounds,
                native=self.layout.is_native,
            )
        return self._kernels[names]


class Binding:
    """A job for columns of certain names. Native code reads the usual ones just as they come."""

    def __init__(
        self, job: Job, names: tuple[Any, ...], sources: list[columns.Source], kernel: kernels.Batch
    ) -> None:
        self._names = names
        self.example: dict[str, Any] | None = None  # the first columns that it took, without rows
        self._layout, self._sources, self._can_fail = job.layout, sources, job.can_fail
        self._defaults = {s.name: s.default for s in sources if s.default is not None}
        self._pick = _picker([source.name for source in sources])
        self._is_quick = False  # until Python has checked its first columns
        are_small = all(len(source.parts[0].options) <= BYTE[1] for source in sources)
        self._is_checked_natively = job.layout.is_native and are_small
        self._outputs, self._real = job.outputs.items(), job.request.real
        self._makers: tuple[int, list[tuple[str, Callable[[], Array]]]] = -1, []  # for so many rows
        program, has_storage = job.layout.program, job.request.storage is not None
        kept = [kernels.BLOCK] * 3 if has_storage else [1] * len(program.row[job.layout.dt + 1 :])
        self._kernel = kernel
        self._run = kernel.bind(
            [
                *(len(source.parts) for source in sources),
                *(job.layout.lists.widths if job.layout.lists else ()),
                1,  # dt
                *kept,
                *map(len, job.outputs.values()),
                *[kernels.BLOCK] * (3 if has_storage else 0),
                *[1] * job.can_fail,
            ]
        )

    @cached_property
    def all_sources(self) -> list[columns.Numbered]:
        """For observers, who are also shown the inputs that the job does not need."""
        return columns.sources_among(self._layout.model, dict.fromkeys(self._names))

    def step(
        self,
        given: Any,
        listed: Listed | None,
        dt: Any,
        kept: Sequence[Array],
        written: Sequence[Array],
        ids: Array,
        threads: int | None,
        faulted: set[int] | None = None,
    ) -> dict[str, Array]:
        """Step `ids` from their params and blocks of memory, into other blocks."""
        count = len(ids)
        results = self._new_outputs(count)
        faults = [np.empty(count, np.int32)] if self._can_fail else ()
        rest = (dt, *kept, *results.values(), *written, *faults)
        is_done = tables = None
        if listed:
            rest, tables = listed.arguments() + rest, self._kernel.passed(listed.tables)
        if self._is_quick and type(given) is dict:
            values = self._pick(given | self._defaults if self._defaults else given)
            is_done = self._run(values + rest, count, threads, tables)
        if not is_done:
            self._run_checked(self.checked(given, count)[0], listed, rest, count, threads)
            self._is_quick = self._is_checked_natively
        if faults and np.count_nonzero(faults[0]):
            if faulted is None:
                raise self._fault(faults[0], "for the agent with the id", ids)
            faulted.update(ids[faults[0] != 0].tolist())
        return results

    def evaluate(
        self,
        given: Any,
        params: Mapping[str, Array],
        memory: Callable[[int], list[Any]],
        threads: int | None,
    ) -> dict[str, Array]:
        """Decide for every row, from the memory that `memory(count)` gives."""
        arrays, shape = self.checked(given, None, params)
        listed, lists = None, self._layout.lists
        if lists:
            shape = shape or lists.agents_in(given)
            tables = self._layout.fresh_tables(given)
            listed = Listed(lists, lists.place(given, prod(shape)), tables)
        count = prod(shape)
        own = [column.reshape(-1) if column.ndim else column for column in params.values()]
        outputs = self._new_outputs(count)
        faults = [np.empty(count, np.int32)] if self._can_fail else []
        rest = (*(listed.arguments() if listed else ()), 0.0, *own, *memory(count))
        self._run_checked(arrays, listed, (*rest, *outputs.values(), *faults), count, threads)
        if faults and np.count_nonzero(faults[0]):
            raise self._fault(faults[0], "in row", range(count))
        if len(shape) == 1:
            return outputs
        return {name: output.reshape(shape + output.shape[1:]) for name, output in outputs.items()}

    def checked(
        self, given: Any, agents: int | None, params: Mapping[str, Array] | None = None
    ) -> tuple[list[Array], tuple[int, ...]]:
        """An array for each source, with its rows along one axis, and the shape that they had."""
        pairs = [(source, source.checked(given)) for source in self._sources]
        shapes = {source.label: source.rows_in(array) for source, array in pairs}
        if params:
            for name, row in params.items():
                shapes[f"the param '{name}'"] = row.shape
        shape = columns.common_shape(shapes, agents) or columns.shape_of(self._layout.model, given)
        if shape in ((2,), (3,)):
            for source in self._sources:
                columns.refuse_column_as_point(source, given, shape)
        if len(shape) > 1:
            pairs = [(s, _flat(array, len(s.rows_in(array)))) for s, array in pairs]
        if self.example is None:
            pairs_given = [(s, array) for s, array in pairs if s.default is None]
            self.example = {s.name: (a[:0] if s.rows_in(a) else a).copy() for s, a in pairs_given}
        return [array for _, array in pairs], shape

    def refuse_nan(self, arrays: list[Array]) -> None:
        pairs = zip(self._sources, arrays, strict=True)
        columns.refuse_nan(
            [part for source in self._sources for part in source.parts],
            [column for source, array in pairs for column in source.columns_in(array)],
        )

    def _new_outputs(self, count: int) -> dict[str, Array]:
        rows, makers = self._makers
        if rows != count:
            makers = [(name, _maker(parts, self._real, count)) for name, parts in self._outputs]
            self._makers = count, makers
        outputs = {}
        for name, make in makers:
            outputs[name] = make()
        return outputs

    def _run_checked(
        self,
        arrays: list[Array],
        listed: Listed | None,
        rest: tuple[Any, ...],
        count: int,
        threads: int | None,
    ) -> None:
        tables = self._kernel.passed(listed.tables if listed else kernels.Tables())
        is_done = self._run((*arrays, *rest), count, threads, tables)
        if not (is_done and count):
            self.refuse_nan(arrays)
            if listed:
                listed.refuse_nan()
        assert is_done, "the kernel refused arrays that had been checked"

    def _fault(self, faults: Array, where: str, numbers: Any) -> BrainError:
        row = int(np.flatnonzero(faults)[0])
        cause, place, fix = self._layout.program.faults[faults[row] - 1]
        return BrainError(f"{where} {numbers[row]}, {cause}", place, fix)


def _chosen_outputs(layout: Layout, wanted: Selection) -> dict[str, list[Result]]:
    """Each output that is wanted, with its one result or a point's several."""
    model, program = layout.model, layout.program
    results = {result.name: result for result in program.results}
    whole = model.grouped(results)
    results |= {gap.name: gap for gap in program.gaps.values()}  # for check and plot
    for name in wanted or ():
        if name not in results and name not in whole:
            raise BrainError(f"there is no output called '{name}'", fix=suggest(str(name), whole))
    chosen = whole if wanted is None else {name: model.coordinates(name) for name in wanted}
    return {name: [results[part] for part in parts] for name, parts in chosen.items()}


def _maker(parts: list[Result], real: np.dtype[Any], count: int) -> Callable[[], Array]:
    """Makes an output's empty array, and runs no Python to do so."""
    shape = (count, len(parts)) if len(parts) > 1 else count
    make: Any = choices_class(parts[0].options) if parts[0].kind == "choice" else np.empty
    return partial(make, shape, _RESULT_DTYPES.get(parts[0].kind, real))


def _picker(names: list[str]) -> Callable[[Any], tuple[Any, ...]]:
    """`itemgetter`, but it gives a tuple however few the names."""
    return itemgetter(*names) if names[1:] else lambda given: tuple([given[n] for n in names])


def _flat(array: Array, axes: int) -> Array:
    return array.reshape(prod(array.shape[:axes]), *array.shape[axes:]) if axes else array
