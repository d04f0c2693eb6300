"""Memory as programs read and write it: by name, with points whole and lists by item."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from math import isnan
from typing import Any, NamedTuple

import numpy as np

from gumption.lower import Memory, Program
from gumption.lower.program import ItemList
from gumption.model import Input, States, options_of
from gumption.runtime.arguments import keys_of
from gumption.runtime.columns import checked_column, refuse_nan
from gumption.runtime.points import split, stacked
from gumption.runtime.results import ReadOnly, as_choices
from gumption.runtime.snapshot import Floats, clamped
from gumption.support.arrays import Array
from gumption.support.errors import BrainError, suggest


class _Shown(NamedTuple):
    """One name in memory: a number, a choice or a point. An item's has its list's first place."""

    name: str
    slots: tuple[int, ...]  # among the program's memory
    options: tuple[str, ...]

    def value_in(self, memory: Sequence[float], place: int = 0) -> Any:
        if len(self.slots) > 1:
            return tuple([memory[k + place] for k in self.slots])
        number = memory[self.slots[0] + place]
        return self.options[max(0, int(number))] if self.options else number

    def column_of(self, numbers: list[Array]) -> Array:
        return stacked(numbers) if len(numbers) > 1 else as_choices(numbers[0], self.options)


class MemoryNames:
    """Makes read-only copies of memory, by name."""

    def __init__(self, program: Program) -> None:
        at = {slot.name: k for k, slot in enumerate(program.memory)}

        def shown(slots: Mapping[str, Memory], prefix: str = "") -> list[_Shown]:
            return [
                _Shown(
                    name.removeprefix(prefix),
                    tuple(at[slots[part].name] for part in parts),
                    slots[parts[0]].options,
                )
                for name, parts in program.model.grouped(slots).items()
                if name.startswith(prefix) and not name.startswith("(")
            ]

        self._plain = shown({slot.name: slot for slot in program.memory if slot.place is None})
        self._lists = []
        for name, items in program.lists.items():
            if items.count is not None:
                fields = shown({field: kept[0] for field, kept in items.kept.items()}, f"{name}.")
                fields.sort(key=lambda field: field.name != "id")
                self._lists.append((name, at[items.count.name], items.part.capacity or 0, fields))

    def of_one(self, memory: Sequence[float]) -> ReadOnly:
        """With tuples for points, names for choices, and a mapping for each item of a list."""
        values = {each.name: each.value_in(memory) for each in self._plain}
        for name, count, capacity, fields in self._lists:
            items = []
            for place in range(capacity):
                if place < memory[count]:
                    item = {field.name: field.value_in(memory, place) for field in fields}
                    items.append(ReadOnly(item | {"id": int(item["id"])}, "set_memory"))
            values[name] = tuple(items)
        return ReadOnly(values, "set_memory")

    def of_many(self, rows_from: Callable[[int], Array]) -> ReadOnly:
        """With columns for a list. `rows_from(k)` is a block's rows, from the kth memory's on."""
        values: dict[str, Any] = {
            each.name: each.column_of([rows_from(k)[0].astype(float) for k in each.slots])
            for each in self._plain
        }
        for name, count, capacity, fields in self._lists:
            agents, places = np.nonzero(np.arange(capacity) < rows_from(count)[0, :, None])
            columns = {"agent": agents}
            for field in fields:
                numbers = [rows_from(k)[places, agents] for k in field.slots]
                columns[field.name] = field.column_of(numbers)
            columns["id"] = columns["id"].astype(np.int64)
            values[name] = ReadOnly(columns, "set_memory")
        return ReadOnly(values, "set_memory")


def with_values(program: Program, memory: Floats, given: Mapping[str, Any]) -> Floats:
    """A copy of some agents' memory, with new values under some names: one for all, or one each."""
    memory = memory.copy()
    rows = dict(zip((slot.name for slot in program.memory), memory, strict=True))
    initial = {slot.name: slot.initial for slot in program.memory if slot.place is None}
    values = {name: value for name, value in given.items() if name not in program.lists}
    _assign(program, {name: rows[name] for name in initial}, initial, values, memory.shape[1])
    for name in given.keys() & program.lists.keys():
        _assign_items(program, program.lists[name], rows, given[name])
    if program.team:
        for shared in program.team.shared:
            whole = program.model.point_of.get(shared.value.name)
            if shared.value.name in values or whole in values:
                rows[shared.assigned.name][:] = 1
    return memory


def _remembered(items: ItemList, rows: Mapping[str, Floats]) -> tuple[Array, ...]:
    """The agent and the place of each item."""
    assert items.count is not None
    return np.nonzero(np.arange(items.part.capacity or 0) < rows[items.count.name][:, None])


def _assign_items(
    program: Program, items: ItemList, rows: Mapping[str, Floats], given: Any
) -> None:
    """Change items that are remembered now, given as columns or as a sequence of mappings."""
    name = items.part.name
    if items.count is None:
        raise BrainError(f"the list '{name}' remembers nothing")
    if isinstance(given, list | tuple):
        for item in given:
            _assign_items(program, items, rows, item)
        return
    fields, count = {key: given[key] for key in keys_of(given)}, len(rows[items.count.name])
    if "id" not in fields or ("agent" not in fields and count != 1):
        fix = "Give each item its 'id' and, in a crowd, its agent's row in 'agent'."
        raise BrainError(f"the memory of '{name}' does not say which items it is for", fix=fix)
    tables = {field: np.array([rows[m.name] for m in kept]) for field, kept in items.kept.items()}
    known = defaultdict[tuple[Any, Any], int | None](lambda: None)
    for agent, place in zip(*_remembered(items, rows), strict=True):
        known[agent, tables[f"{name}.id"][place, agent]] = place
    agents, ids = map(np.ravel, np.broadcast_arrays(fields.pop("agent", 0), fields.pop("id")))
    places = [known[pair] for pair in zip(agents.tolist(), ids.tolist(), strict=True)]
    if None in places:
        raise BrainError(f"no '{name}' with the id {ids[places.index(None)]} is remembered")
    at = np.array(places, np.intp), agents.astype(np.intp)
    chosen = {field: table[at] for field, table in tables.items()}
    initial = {field: kept[0].initial for field, kept in items.kept.items()}
    _assign(program, chosen, initial, {f"{name}.{k}": v for k, v in fields.items()}, len(ids))
    for field, kept in items.kept.items():
        tables[field][at] = chosen[field]
        for slot, row in zip(kept, tables[field], strict=True):
            rows[slot.name][:] = row


def _assign(
    program: Program,
    rows: Mapping[str, Floats],
    initial: Mapping[str, float],
    given: Mapping[str, Any],
    count: int,
) -> None:
    """Write checked values into `rows`, which have `count` numbers each."""
    named, rows = program.model.named, {k: row for k, row in rows.items() if k[:1] != "("}
    machines = {
        part.name: [rows.get(f"{part.name}.{state}") for state in part.options]
        for part in named.values()
        if isinstance(part, States) and any(f"{part.name}.{s}" in rows for s in part.options)
    }
    totals = {name: _total(states) for name, states in machines.items()}
    for name, values in split(program.model, given, "the memory").items():
        if name not in rows and name not in machines:
            fix = suggest(str(name), [*rows, *machines]) if rows else "This brain has none."
            raise BrainError(f"there is no memory called '{name}'", fix=fix)
        options = options_of(named[name]) if name in named else ()
        part = Input(name, "choice" if options else "number", options=options)
        try:
            numbers = checked_column(part, values).astype(float)
            if name in machines or not isnan(initial[name]):
                refuse_nan([part], [numbers.reshape(-1) if numbers.ndim else numbers])
        except BrainError as error:
            cause = error.cause.replace("the input", "the memory", 1)
            raise BrainError(cause, fix=error.fix) from None
        if numbers.shape not in ((), (count,)):
            raise BrainError(f"the memory '{name}' takes one value for all agents, or one each")
        if name in machines:
            for index, row in enumerate(machines[name]):
                if row is not None:
                    row[:] = numbers == index
                elif (numbers == index).any():
                    raise BrainError(f"the state '{options[index]}' is worked out in each step")
            totals[name] = np.ones(count)
        elif name not in named and ((numbers < 0) | (numbers > 1 + 1e-9)).any():
            raise BrainError(f"the degree of '{name}' must be from 0 to 1")
        else:
            rows[name][:] = clamped(program, name, numbers)
    for name, states in machines.items():
        total = _total(states)
        is_right = np.isclose(total, totals[name]) | np.isclose(total, 1)
        if not (getattr(named[name], "max_min", False) or is_right.all()):
            raise BrainError(
                f"the degrees of '{name}' would add up to {total[~is_right][0]:g}",
                fix=f"Set them all, or give '{name}' itself the name of one state.",
            )


def _total(states: list[Floats | None]) -> Floats:
    total: Floats = np.sum([row for row in states if row is not None], axis=0)
    return total
