"""All that an agent or a crowd keeps between steps. An agent is a state of one row."""

from __future__ import annotations

from array import array
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.lower import Memory
from gumption.runtime.batches import Job, Request, Selection
from gumption.runtime.engine import Engine
from gumption.runtime.explain.team import TeamView
from gumption.runtime.kernels import Tables, aligned, room_for
from gumption.runtime.lists import Listed
from gumption.runtime.observers import Change, Observer
from gumption.runtime.snapshot import (
    NOT_STEPPED,
    Floats,
    Ids,
    LastValues,
    Roster,
    Snapshot,
    seeds_of,
    values_of,
)
from gumption.runtime.teams import Settler, joined_by, only_label
from gumption.support.arrays import Array

Rows = NDArray[np.intp] | slice

IS_SENSING, IS_STALE, IS_OBSERVED = range(3)  # places in `State.switches`


class State:
    """Its tables have a column for each agent, in the order of `ids`.

    `blocks` are the memory in floats, the memory in bytes and the last values of the followed
    events. A crowd's step writes `spares` and then swaps, so one that fails has touched nothing.
    """

    engine: Engine
    seed: int
    next_id: int
    ids: Ids
    params: Floats
    inherits: NDArray[np.bool_]  # where `params` only holds a copy of the brain's value
    blocks: list[Array]
    spares: list[Array]
    has_stepped: bool
    tables: Tables  # the shared lists of the last step, and what teams have taken since
    _roster: Roster
    _ids: Ids
    _blocks: list[Array]
    _spares: list[Array]

    def __init__(self, *, is_crowd: bool) -> None:
        self.is_crowd = is_crowd
        self.genes: frozenset[str] = frozenset()  # params that stand for a candidate's genes
        self.expected: dict[str, set[str]] = {}  # the events and values that the program asks about
        self.jobs: dict[Selection, Job] = {}  # that a crowd has run since it was last loaded
        self.settler: Settler | None = None
        self.observers: tuple[Observer, ...] = ()
        self.switches = array("q", [0, 0, 0])  # shared with an agent's native entry
        self._observers: dict[Hashable, Observer] = {}

    def load(self, engine: Engine, saved: Snapshot) -> None:
        """Replace everything with a snapshot, matched by name to a brain."""
        program, names = engine.program, set(self.expected)
        if self.is_crowd:  # it cannot work events out afterwards, as an agent does from its row
            names |= engine.fleeting_events | (saved.events or {}).keys()
        layout = engine.layout(engine.events_behind(names))
        params, memory = saved.params_in(program.model), saved.memory_in(program)
        events = [saved.last_values(program, event, memory) for event in layout.followed.values()]
        roster = saved.roster_in(program, memory)
        in_bytes = self.is_crowd and _fit_in_bytes(memory[list(layout.byte_memory)])

        self.engine, self.layout, self.storage = engine, layout, layout.storage(in_bytes=in_bytes)
        self._places = {
            program.memory[k].name: (block, row)
            for block, which in enumerate(self.storage[:2])
            for row, k in enumerate(which)
        }
        self.seed, self.next_id = saved.seed, saved.next_id
        self.has_stepped, self.jobs = saved.events is not None, {}
        self._allocate(len(saved.ids))
        self._ids[: len(saved.ids)] = saved.ids
        self._show(len(saved.ids))
        for k, name in enumerate(program.params):
            self.params[k], self.inherits[k] = params[name], saved.inherited.get(name, False)
        self._write(slice(None), memory)
        for row, values in zip(self.blocks[-1], events, strict=True):
            row[:] = values
        self.tables = Tables.of((), len(program.tables))
        self._regroup(roster)
        self.switches[IS_STALE] = True  # for an entry that is still bound to the old tables
        self.switches = array("q", [0, 0, 0])
        self._sort_observers()

    def snapshot(self) -> Snapshot:
        program, memory = self.engine.program, self.memory(slice(None))
        saved = Snapshot.of(program, self.seed, self.ids, self.next_id, self.params.copy(), memory)
        pairs = zip(self.layout.followed.items(), self.blocks[-1].astype(np.intp), strict=True)
        events = {name: LastValues(values_of(event), row) for (name, event), row in pairs}
        inherited = dict(zip(program.params, self.inherits.copy(), strict=True))
        roster = self.roster if program.team or self.roster.labels != (0,) else None
        return replace(
            saved, events=events if self.has_stepped else None, inherited=inherited, roster=roster
        )

    def job(self, outputs: Selection) -> Job:
        tracked = () if outputs is None else self.engine.events_behind(self.expected)
        request = Request(outputs, storage=self.storage, tracked=tracked)
        job = self.jobs[outputs] = self.engine.job(request, tuple(self.layout.followed))
        return job

    # Memory and params.

    def memory(self, rows: Rows) -> Floats:
        """A copy of these agents' memory, as floats in the program's order."""
        return self.layout.blank(self.storage.gathered(self.blocks, rows))

    def column(self, memory: Memory) -> Array:
        """One memory of every agent, in place."""
        block, row = self._places[memory.name]
        column: Array = self.blocks[block][row]
        return column

    def set_memory(self, rows: Rows, values: Floats) -> None:
        if _fit_in_bytes(values[list(self.storage.bytes)]):
            self._write(rows, values)
            self.settle()
            return
        saved = self.snapshot()
        for row, new in zip(saved.memory.values(), values, strict=True):
            row[rows] = new
        self.load(self.engine, saved)

    def reset(self, rows: Rows) -> None:
        """Teams keep their shared memory, unless `rows` is a slice, which stands for everyone."""
        self._make_fresh(rows)
        if isinstance(rows, slice):
            self._regroup(Roster(self._roster.labels, self._roster.teams))
        else:
            self.settle()

    def _make_fresh(self, rows: Rows) -> None:
        self._write(rows, self.engine.program.fresh_memory(seeds_of(self.seed, self.ids[rows])))
        self.blocks[-1][:, rows] = NOT_STEPPED

    def set_params(self, rows: Rows, values: Mapping[str, Floats]) -> None:
        for k, name in enumerate(self.engine.program.params):
            if name in values:
                self.params[k, rows], self.inherits[k, rows] = values[name], False
        self.genes -= values.keys()

    @property
    def own_params(self) -> set[str]:
        """The params that the program has set for any agent."""
        return self.engine.program.params.keys() - self.genes

    def inherited_params(self, id: int) -> Collection[str]:
        """The params in an agent's row that a reload would take from the new brain."""
        if not len(self.inherits):
            return self.genes
        pairs = zip(self.engine.program.params, self.inherits, strict=True)
        row = self.ids.searchsorted(id)
        return self.genes.union(name for name, inherits in pairs if inherits[row])

    # Members.

    def add(self, count: int, labels: ArrayLike | None) -> Ids:
        roster = self.roster
        roster = joined_by(roster, only_label(roster) if labels is None else labels, count)
        start, stop = len(self.ids), len(self.ids) + count
        if stop > len(self._ids):
            old = self.ids, self.params, self.inherits, *self.blocks
            self._allocate(max(stop, start * 3 // 2))
            for table, values in zip((self._ids, *self._tables()), old, strict=True):
                table[..., :start] = values
        ids = np.arange(self.next_id, self.next_id + count, dtype=np.int64)
        self._ids[start:stop], self.next_id = ids, self.next_id + count
        self._show(stop)
        defaults = self.engine.model.param_values
        for k, name in enumerate(self.engine.program.params):
            self.params[k, start:], self.inherits[k, start:] = defaults[name], True
        self._make_fresh(slice(start, stop))
        self._regroup(roster)
        return ids

    def remove(self, rows: NDArray[np.intp]) -> None:
        """Those after the first that goes move up, in place."""
        size, left = len(self.ids), len(self.ids) - len(rows)
        first = int(rows.min(initial=size))
        kept: Rows = slice(first + len(rows), size)
        if rows.max(initial=0) >= first + len(rows):
            kept = np.delete(np.arange(first, size), rows - first)
        self._ids = self._ids.copy()  # the program may still hold the old `ids`
        for row in (self._ids, *(row for table in self._tables() for row in table)):
            row[first:left] = row[kept]
        self._show(left)
        roster = self.roster
        roster = replace(roster, teams=np.delete(roster.teams, rows))
        if len(roster.labels) > 1:  # an empty team goes, unless it has something to remember
            is_kept = np.bincount(roster.teams, minlength=len(roster.labels)) > 0
            for shared in team.shared if (team := self.engine.program.team) else ():
                is_kept |= roster.values[shared.value.name] != shared.value.initial
            roster = roster.among(is_kept)
        self._regroup(roster)

    def swap(self) -> None:
        self.blocks, self.spares = self.spares, self.blocks
        self._blocks, self._spares = self._spares, self._blocks

    # Lists and teams.

    @property
    def roster(self) -> Roster:
        return self.settler.roster() if self.settler else self._roster

    def listed(self, inputs: Any, rows: Rows) -> Listed | None:
        """The lists among the inputs for a step of these agents. It changes nothing."""
        if lists := self.layout.lists:
            placed = lists.place(inputs, len(self.ids[rows]))
            return Listed(lists, placed, self.tables_for(inputs), self._roster.teams[rows])
        return None

    def tables_for(self, inputs: Any) -> Tables:
        """The shared lists among the inputs, and what is taken of them. It changes nothing."""
        lists = self.layout.lists
        if not (lists and lists.shared):
            return self.tables
        tables = lists.tables(inputs, self.tables)
        if self.settler and self.settler.is_outdated_by(tables, self.tables):
            return self.settler.with_taken(self._blocks[0].flatten().data, tables)
        return tables

    def settle(self) -> None:
        """Settle what each team's members did. Doing so again changes nothing."""
        if self.settler:
            self.tables = self.settler.settle(self._blocks[0].ravel().data, self.tables)

    def team_of(self, id: int) -> TeamView | None:
        row = int(self.ids.searchsorted(id))
        is_known = row < len(self.ids) and self.ids[row] == id
        return self.settler.view(row, self.blocks[0]) if self.settler and is_known else None

    def _regroup(self, roster: Roster) -> None:
        if self.settler and len(roster.labels) > len(self._roster.labels):
            self.tables = Tables.of((), len(self.tables))  # for the next step to check their size
        self._roster, self.settler = roster, None
        if self.engine.program.team:
            self.settler = Settler(self.layout, self.storage, len(self._ids), self.ids, roster)
            self.settle()

    # Observers.

    def observe(self, key: Hashable, observer: Observer | None) -> None:
        """Add, replace or with None remove an observer. Another thread may call this."""
        if observer is None:
            self._observers.pop(key, None)
        else:
            self._observers[key] = observer
        self._sort_observers()

    def observer(self, key: Hashable) -> Observer | None:
        return self._observers.get(key)

    def announce(self, change: Change, ids: Ids) -> None:
        for observer in self.observers:
            observer.changed(change, ids)

    def _sort_observers(self) -> None:
        observers: Iterable[Observer] = self._observers.copy().values()
        self.observers = tuple(sorted(observers, key=lambda observer: observer.rank))
        self.switches[IS_OBSERVED] = any(observer.needs_every_step for observer in self.observers)

    # The tables, which may have room for more agents than there are.

    def _allocate(self, room: int) -> None:
        room = room_for(room) if self.is_crowd else 1
        params, (floats, small, event_dtype) = len(self.engine.program.params), self.storage
        self._ids = np.empty(room, np.int64)
        self._inherits = np.empty((params, room), bool)
        self.numbers = aligned(params + len(floats), room)  # in the order of a row
        self._params = self.numbers[:params]
        self._blocks = [
            self.numbers[params:],
            np.empty((len(small), room), np.int8),
            np.empty((len(self.layout.followed), room), event_dtype),
        ]
        self._spares = []
        if self.is_crowd:
            self._spares = [aligned(len(floats), room), *map(np.empty_like, self._blocks[1:])]

    def _tables(self) -> list[Array]:
        return [self._params, self._inherits, *self._blocks]

    def _show(self, size: int) -> None:
        self.ids = self._ids[:size]
        self.ids.flags.writeable = False
        self.params, self.inherits, *self.blocks = (table[:, :size] for table in self._tables())
        self.spares = [spare[:, :size] for spare in self._spares]

    def _write(self, rows: Rows, memory: Floats) -> None:
        for block, which in zip(self.blocks, self.storage[:2], strict=False):
            block[:, rows] = memory[list(which)]


def _fit_in_bytes(values: Floats) -> bool:
    with np.errstate(invalid="ignore"):
        return values.astype(np.int8).astype(float).tobytes() == values.tobytes()
