"""A lowered brain with its kernels, each compiled when it is first needed."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from math import inf, isnan
from typing import Any

import numpy as np

from gumption.lower import lower
from gumption.lower.program import seeded_states
from gumption.model import Input, Model, States
from gumption.runtime import kernels
from gumption.runtime.batches import Job, Request, Selection
from gumption.runtime.decision import Decision
from gumption.runtime.explain import Explanation
from gumption.runtime.explain.explainer import Explainer
from gumption.runtime.explain.team import TeamView
from gumption.runtime.layout import Layout, events_of
from gumption.runtime.memory import MemoryNames
from gumption.runtime.rows import RowStepper
from gumption.runtime.snapshot import LastValues, seeds_of, values_of
from gumption.support.arrays import Array
from gumption.tape import schedule
from gumption.tape.demand import Demand

_FEW_EVENTS = 8  # of a kind. Keeping many more would slow every step

Followed = tuple[str, ...]
"""The names of some of `Engine.events`, in its order."""


class Engine:
    """Two threads may compile the same kernel at once; either will do, so nothing is locked."""

    def __init__(self, model: Model, varying: Collection[str] = ()) -> None:
        self.model = model
        self.program = lower(model, varying=varying)
        self.random_places = self.program.random_places
        self.events = events_of(self.program)
        self.steppers: dict[Followed, RowStepper] = {}
        self.jobs: dict[tuple[Followed, Request], Job] = {}

    @cached_property
    def is_native(self) -> bool:
        return kernels.has_native_code()

    @cached_property
    def _initial_columns(self) -> list[Array]:
        return [np.array(number) for number in self.program.initial_memory]

    @cached_property
    def memory_names(self) -> MemoryNames:
        return MemoryNames(self.program)

    @cached_property
    def fleeting_events(self) -> frozenset[str]:
        """What a crowd keeps in case it is tracked later, since memory does not tell it.

        That is the choices, and the flags among the outputs, unless there are many of them.
        """
        flags = {result.name for result in self.program.results if result.kind == "flag"}
        given = (part.name for part in self.model.parts if isinstance(part, Input | States))
        told = {*given, *(slot.name for slot in self.program.memory)}
        named = self.program.events.keys() & self.model.named.keys()
        choices = {name for name in named if self.events[name].options}
        kinds = (names for names in (choices - told, flags - told) if len(names) <= _FEW_EVENTS)
        return frozenset().union(*kinds)

    def events_behind(self, names: Iterable[str]) -> Followed:
        """What a step must work out for these to be followed. Those that it lacks are left out."""
        if not (wanted := set(names)):
            return ()
        for tree in wanted & self.program.named_nodes.keys():
            wanted.update(node.name for node in self.program.named_nodes[tree].values())
        return tuple(name for name in self.events if name in wanted)

    def stepper(self, followed: Followed = ()) -> RowStepper:
        if followed not in self.steppers:
            events = [self.events[name] for name in followed]
            layout = Layout(self.program, events, is_native=self.is_native)
            self.steppers.setdefault(followed, RowStepper(layout))
        return self.steppers[followed]

    def layout(self, followed: Followed = ()) -> Layout:
        return self.stepper(followed).layout

    def job(self, request: Request, followed: Followed = ()) -> Job:
        key = followed, request
        return self.jobs.get(key) or self.jobs.setdefault(key, Job(self.layout(followed), request))

    def crowd_job(self, outputs: Selection, tracked: Collection[str] = ()) -> Job:
        """The job that a new crowd would run."""
        followed = self.events_behind([*tracked, *self.fleeting_events])
        storage = self.layout(followed).storage(in_bytes=True)
        behind = () if outputs is None else self.events_behind(tracked)
        return self.job(Request(outputs, storage=storage, tracked=behind), followed)

    # Decisions from a fresh state.

    def fresh_memory(self, seed: int = 0) -> array[float]:
        """A new agent's."""
        memory = self.program.initial_memory[:]
        if self.random_places:
            first, second = self.random_places
            memory[first], memory[second] = seeded_states(seed)
        return memory

    def function(self, params: Iterable[float] = ()) -> Callable[..., Decision]:
        """A call of the brain, with these values for the params that vary."""
        return self.stepper().function(array("d", params) + self.fresh_memory())

    def evaluate(
        self,
        given: Any,
        request: Request,
        params: Mapping[str, Array],
        seed: int,
        threads: int | None,
    ) -> dict[str, Array]:
        """Decide for every row, with the random numbers of `seed` plus its number."""

        def memory(count: int) -> list[Any]:
            columns = list(self._initial_columns)
            if self.random_places:
                first, second = self.random_places
                columns[first], columns[second] = seeded_states(seeds_of(seed, np.arange(count)))
            return columns

        own = {name: params[name] for name in self.program.params}
        return self.job(request).bound(given, own).evaluate(given, own, memory, threads)

    # Looking at a row again. None of these raises a fault.

    @cached_property
    def decide(self) -> kernels.Single:
        """From a row to the outputs and the next memory."""
        return kernels.single(self.program.step_tape(), native=self.is_native)

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.program, native=self.is_native)

    def explain(
        self, row: Iterable[float], tables: Sequence[Array] = (), team: TeamView | None = None
    ) -> Explanation:
        return Explanation(self.explainer, row, tables, team)

    def last_values(self, row: array[float], tables: Sequence[Array]) -> dict[str, LastValues]:
        """The events of a step that was taken, but for those that rest on an unread sensor."""
        if not self.events:
            return {}
        has_unread = any(map(isnan, row[self.layout().inputs]))
        waits = self._event_waits(row, tables) if has_unread else [inf] * len(self.events)
        return {
            name: LastValues(values_of(event), np.array([int(number)]))
            for (name, event), number, wait in zip(
                self.events.items(), self.event_kernel(row, tables), waits, strict=True
            )
            if wait == inf
        }

    @cached_property
    def event_kernel(self) -> kernels.Single:
        values = [event.value for event in self.events.values()]
        return kernels.single(schedule(values, self.program.row), native=self.is_native)

    @cached_property
    def _event_waits(self) -> kernels.Single:
        program = lower(self.model, varying=self.program.params)  # Demand adds to the graph
        demand = Demand(program.builder, program.inputs)
        waits = [demand.of(event.value) for event in events_of(program).values()]
        return kernels.single(schedule(waits, program.row), native=self.is_native)
