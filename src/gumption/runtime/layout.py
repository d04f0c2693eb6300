"""Where each number of a step lies. Agents, crowds, observers and native code all go by this."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gumption.lower import Program, Result
from gumption.lower.program import RANDOM_STATE
from gumption.model import Param
from gumption.runtime.kernels import Tables
from gumption.runtime.lists import Lists
from gumption.support.arrays import Array
from gumption.tape import Interval, Value, schedule
from gumption.tape.types import BYTE, byte_memory, is_byte

DOUBLE = np.dtype(np.float64)


class Storage(NamedTuple):
    """How a state keeps its memory and events: in three blocks, with a column for each agent."""

    floats: tuple[int, ...]  # which of the program's memory
    bytes: tuple[int, ...]
    event_dtype: np.dtype[Any]

    @property
    def dtypes(self) -> tuple[np.dtype[Any], ...]:
        return DOUBLE, np.dtype(np.int8), self.event_dtype

    def gathered(self, blocks: Sequence[Array], agents: Array | slice) -> Array:
        """A copy of some agents' memory, as floats in the program's order."""
        floats, small = blocks[0][:, agents], blocks[1][:, agents]
        memory = np.empty((len(floats) + len(small), floats.shape[1]))
        memory[list(self.floats)], memory[list(self.bytes)] = floats, small
        return memory


class Layout:
    """A step reads a row and writes results:

        row      inputs, given, dt, params, memory
        results  outputs, next_memory, events, fault

    What is given is the items of an agent's own lists. The params are those that some agent has
    its own value of, and the events those that are `followed`. The fault is 0, or else the code of
    an error that cancels the step.
    """

    def __init__(self, program: Program, followed: Sequence[Result], *, is_native: bool) -> None:
        self.program, self.model, self.is_native = program, program.model, is_native
        self.followed = {event.name: event for event in followed}

        self._storages: dict[bool, Storage] = {}

        self.inputs = slice(0, len(program.inputs))
        self.given = _after(self.inputs, len(program.given))
        self.dt = self.given.stop
        self.params = slice(self.dt + 1, self.dt + 1 + len(program.params))
        self.memory = _after(self.params, len(program.memory))

        self.outputs = slice(0, len(program.results))
        self.next_memory = _after(self.outputs, len(program.memory))
        self.events = _after(self.next_memory, len(followed))
        self.fault = self.events.stop

    @cached_property
    def lists(self) -> Lists | None:
        return Lists(self.program, is_native=self.is_native) if self.program.lists else None

    def fresh_tables(self, inputs: Any) -> Tables:
        """The shared lists among `inputs`. Nothing is taken, since an empty table reads as 0."""
        empty = Tables.of((), len(self.program.tables))
        return self.lists.tables(inputs, empty) if self.lists else empty

    def blank(self, memory: Array) -> Array:
        """Give the empty places of lists, which a step leaves holding anything, initial values."""
        for count, first, places, initial in self._item_memory:
            rows = memory[first : first + len(places)]
            np.copyto(rows, initial, where=places >= memory[count])
        return memory

    @cached_property
    def _item_memory(self) -> list[tuple[int, int, Array, float]]:
        """For each field that is kept: where its count and its places lie, and how it starts."""
        at = {slot.name: k for k, slot in enumerate(self.program.memory)}
        return [
            (at[items.count.name], at[kept[0].name], np.arange(len(kept))[:, None], kept[0].initial)
            for items in self.program.lists.values()
            if items.count
            for kept in items.kept.values()
        ]

    def places(self, storage: Storage) -> dict[str, tuple[int, int]]:
        """The block and the row of each memory."""
        blocks = enumerate((storage.floats, storage.bytes))
        memory = self.program.memory
        return {memory[k].name: (b, row) for b, which in blocks for row, k in enumerate(which)}

    def storage(self, *, in_bytes: bool) -> Storage:
        """With bytes wherever they are enough, or else all in floats."""
        if in_bytes not in self._storages:
            small = self.byte_memory if in_bytes else ()
            floats = tuple(sorted({*range(len(self.program.memory))}.difference(small)))
            are_few = all(len(event.options) <= BYTE[1] for event in self.followed.values())
            events = np.dtype(np.int8) if in_bytes and are_few else DOUBLE
            self._storages[in_bytes] = Storage(floats, small, events)
        return self._storages[in_bytes]

    @cached_property
    def uses_time(self) -> bool:
        program = self.program
        results = (result.value for result in (*program.results, *program.events.values()))
        return program.dt in schedule([*results, *(slot.after for slot in program.memory)]).inputs

    @cached_property
    def choice_bounds(self) -> dict[Value, Interval]:
        """The inputs that are indexes of options, with their bounds."""
        pairs = zip(self.program.inputs, self.model.inputs, strict=True)
        return {v: (0, len(p.options) - 1) for v, p in pairs if 0 < len(p.options) <= BYTE[1]}

    @cached_property
    def byte_memory(self) -> tuple[int, ...]:
        """Which of the memory no step can make anything but a small integer."""
        memory = self.program.memory
        small = {
            slot.before: slot.after
            for slot in memory
            if is_byte(slot.initial) and slot.name not in RANDOM_STATE
            if not (slot.place or slot.of_team)  # loops and settling read only floats
        }
        kept = byte_memory(schedule([*small.values()]), self.choice_bounds, small)
        return tuple(k for k, slot in enumerate(memory) if slot.before in kept)

    @cached_property
    def kept_names(self) -> dict[str, str]:
        """Whether each name that an agent keeps between steps is a "param" or a "memory".

        Outputs are left out, since a table of inputs often has columns for them too.
        """
        model, stored = self.model, {slot.name for slot in self.program.memory}
        kinds: dict[str, str] = {}
        for name, part in model.named.items():
            states = [f"{name}.{state}" for state in getattr(part, "options", ())]
            names = [name, model.point_of.get(name, name), *stored.intersection(states)]
            if isinstance(part, Param):
                kinds |= dict.fromkeys(names, "param")
            elif stored.intersection(names) and not getattr(part, "is_output", False):
                kinds |= dict.fromkeys(names, "memory")
        return kinds


def _after(earlier: slice, count: int) -> slice:
    return slice(earlier.stop, earlier.stop + count)


def events_of(program: Program) -> dict[str, Result]:
    """All that can be followed: the program's events, and a flag for each named node of a tree."""
    nodes = (node for labels in program.named_nodes.values() for node in labels.values())
    return program.events | {node.name: node for node in nodes}
