"""All that an agent or a crowd keeps between steps. An agent is a state of one row."""

from __future__ import annotations

from abc import ABC, abstractmethod
from array import array
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.lower import Memory
from gumption.runtime.batches import Job, Request, Selection
from gumption.runtime.engine import Engine
from gumption.runtime.explain.team import TeamView
from gumption.runtime.kernels import Tables, aligned, room_for
from gumption.runtime.layout import Layout, Storage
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
from gumption.runtime.teams import Settler, drop_dead_claims, joined_by, only_label
from gumption.support.arrays import Array

Rows = NDArray[np.intp] | slice

IS_SENSING, IS_STALE, IS_OBSERVED = range(3)  # places in `State.switches`
ONLY_ID = np.zeros(1, dtype=np.int64)
ONLY_ID.flags.writeable = False

_ALL_OFF = bytes(3 * 8)


class State(ABC):
    """Its tables have a column for each agent, in the order of `ids`.

    `blocks` are the memory in floats, the memory in bytes and the last values of the followed
    events.
    """

    is_crowd: ClassVar[bool]
    engine: Engine
    layout: Layout
    storage: Storage
    seed: int
    next_id: int
    ids: Ids
    params: Floats
    inherits: NDArray[np.bool_]  # where `params` only holds a copy of the brain's value
    blocks: list[Array]

    has_stepped = True
    genes: frozenset[str] = frozenset()  # params that stand for a candidate's genes
    jobs: Mapping[Selection, Job] = {}  # that a crowd has run since it was last loaded
    tables = Tables()  # the shared lists of the last step, and what teams have taken since
    settler: Settler | None = None
    observers: tuple[Observer, ...] = ()
    _roster = Roster((0,), ONLY_ID)
    _places: dict[str, tuple[int, int]] | None = None

    def __init__(self) -> None:
        self.expected: dict[str, set[str]] = {}  # the events and values that the program asks about
        self.switches = array("q", _ALL_OFF)  # shared with an agent's native entry
        self._observers: dict[Hashable, Observer] = {}

    def load(self, engine: Engine, saved: Snapshot) -> None:
        """Replace everything with a snapshot, matched by name to a brain."""
        program, names = engine.program, set(self.expected)
        if self.is_crowd:  # it cannot work events out afterwards, as an agent does from its row
            names |= engine.fleeting_events | (saved.events or {}).keys()
        layout = engine.layout(engine.events_behind(names))
        params, memory = saved.params_in(program.model), saved.memory_in(program)
        if program.team and saved.memory:
            drop_dead_claims(engine.layout(), memory)
        roster = saved.roster_in(program, memory)
        in_bytes = self.is_crowd and _fit_in_bytes(memory[list(layout.byte_memory)])

        self.engine, self.layout, self.storage = engine, layout, layout.storage(in_bytes=in_bytes)
        self.seed, self.next_id = saved.seed, saved.next_id
        self.has_stepped = saved.events is not None or not self.is_crowd
        self.jobs, self._places = {}, None
        self._make_tables(saved.ids)
        for k, name in enumerate(program.params):
            self.params[k], self.inherits[k] = params[name], saved.inherited.get(name, False)
        self._write(slice(None), memory)
        self.recall(saved, memory)
        self.tables = Tables.of((), len(program.tables))
        self._regroup(roster)
        self.switches[IS_STALE] = True  # for an entry that is still bound to the old tables
        self.switches = array("q", _ALL_OFF)
        self._sort_observers()

    def recall(self, saved: Snapshot, memory: Floats) -> None:
        """Take the last values of the followed events from a snapshot with this memory."""
        for row, event in zip(self.blocks[-1], self.layout.followed.values(), strict=True):
            row[:] = saved.last_values(self.engine.program, event, memory)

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

    # Memory and params.

    def memory(self, rows: Rows) -> Floats:
        """A copy of these agents' memory, as floats in the program's order."""
        return self.layout.blank(self.storage.gathered(self.blocks, rows))

    def column(self, memory: Memory) -> Array:
        """One memory of every agent, in place."""
        column: Array = self.rows_from(memory)[0]
        return column

    def rows_from(self, memory: Memory) -> Array:
        """The rest of the block that it is in."""
        if self._places is None:
            self._places = self.layout.places(self.storage)
        block, row = self._places[memory.name]
        return self.blocks[block][row:]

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

    # Lists and teams.

    @property
    def roster(self) -> Roster:
        return self.settler.roster() if self.settler else self._roster

    def tables_for(self, inputs: Any) -> Tables:
        """The shared lists among the inputs, and what is taken of them. It changes nothing."""
        lists = self.layout.lists
        if not (lists and lists.shared):
            return self.tables
        tables = lists.tables(inputs, self.tables)
        is_new = tables is not self.tables
        if is_new and self.settler and self.settler.is_outdated_by(tables, self.tables):
            return self.settler.with_taken(self._floats().flatten().data, tables)
        return tables

    def settle(self) -> None:
        """Settle what each team's members did. Doing so again changes nothing."""
        if self.settler:
            self.tables = self.settler.settle(self._floats().ravel().data, self.tables)

    def team_of(self, id: int) -> TeamView | None:
        row = int(self.ids.searchsorted(id))
        is_known = row < len(self.ids) and self.ids[row] == id
        return self.settler.view(row, self.blocks[0]) if self.settler and is_known else None

    def _regroup(self, roster: Roster) -> None:
        if self.settler and len(roster.labels) > len(self._roster.labels):
            self.tables = Tables.of((), len(self.tables))  # for the next step to check their size
        self._roster, self.settler = roster, None
        if self.engine.program.team:
            stride = self._floats().shape[1]
            self.settler = Settler(self.layout, self.storage, stride, self.ids, roster)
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

    @abstractmethod
    def _make_tables(self, ids: Ids) -> None:
        """Empty ones, for these agents."""

    @abstractmethod
    def _floats(self) -> Floats:
        """The block of memory in floats, with any room that it has for more agents."""

    def _write(self, rows: Rows, memory: Floats) -> None:
        for block, which in zip(self.blocks, self.storage[:2], strict=False):
            block[:, rows] = memory[list(which)]


class LoneState(State):
    """An agent's. Native code steps `kept` and `events`, and the tables are views of those."""

    is_crowd, ids, next_id = False, ONLY_ID, 1
    kept: array[float]  # the params and then the memory, as at the end of a row
    events: array[float]

    def start(self, engine: Engine, seed: int) -> None:
        """What `load` does for a new agent that has no params of its own."""
        self.engine, self.seed, self.layout = engine, seed, engine.layout()
        self.storage = self.layout.storage(in_bytes=False)
        self.kept, self.events = engine.fresh_memory(seed), array("d")
        if engine.program.tables or engine.program.team:
            self.tables = Tables.of((), len(engine.program.tables))
            self._regroup(self._roster)

    def rejoin(self) -> None:
        """Make its team of one again, from memory that has been replaced."""
        program, memory = self.engine.program, self.blocks[0]
        assert program.team is not None
        drop_dead_claims(self.engine.layout(), memory)
        values = {each.value.name: self.column(each.value).copy() for each in program.team.shared}
        self._regroup(Roster((0,), ONLY_ID, values))

    @cached_property
    def params(self) -> Floats:  # type: ignore[override]
        return np.frombuffer(self.kept)[: len(self.engine.program.params), None]

    @cached_property
    def inherits(self) -> NDArray[np.bool_]:  # type: ignore[override]
        return np.zeros(self.params.shape, bool)

    @cached_property
    def blocks(self) -> list[Array]:  # type: ignore[override]
        floats = np.frombuffer(self.kept)[len(self.params) :, None]
        return [floats, np.empty((0, 1), np.int8), np.frombuffer(self.events)[:, None]]

    def _make_tables(self, ids: Ids) -> None:
        self.kept = array("d", bytes(8 * (self.layout.memory.stop - self.layout.params.start)))
        self.events = array("d", bytes(8 * len(self.layout.followed)))
        for view in ("params", "inherits", "blocks"):
            vars(self).pop(view, None)

    def _floats(self) -> Floats:
        return self.blocks[0]


class CrowdState(State):
    """A crowd's. A step writes `spares` and then swaps, so one that fails has touched nothing."""

    is_crowd = True
    jobs: dict[Selection, Job]
    spares: list[Array]
    # For evolution. If it is set, it gathers the ids whose steps would otherwise raise a fault.
    faulted: set[int] | None = None
    # These have room for more agents than there are.
    _ids: Ids
    _blocks: list[Array]
    _spares: list[Array]

    def job(self, outputs: Selection) -> Job:
        tracked = () if outputs is None else self.engine.events_behind(self.expected)
        request = Request(outputs, storage=self.storage, tracked=tracked)
        job = self.jobs[outputs] = self.engine.job(request, tuple(self.layout.followed))
        return job

    def listed(self, inputs: Any, rows: Rows) -> Listed | None:
        """The lists among the inputs for a step of these agents. It changes nothing."""
        if lists := self.layout.lists:
            teams = self._roster.teams[rows]
            return Listed(lists, lists.place(inputs, len(teams)), self.tables_for(inputs), teams)
        return None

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
            if team := self.engine.program.team:
                for shared in team.shared:
                    is_kept |= roster.values[shared.value.name] != shared.value.initial
            roster = roster.among(is_kept)
        self._regroup(roster)

    def swap(self) -> None:
        self.blocks, self.spares = self.spares, self.blocks
        self._blocks, self._spares = self._spares, self._blocks

    def _make_tables(self, ids: Ids) -> None:
        self._allocate(len(ids))
        self._ids[: len(ids)] = ids
        self._show(len(ids))

    def _floats(self) -> Floats:
        return self._blocks[0]

    def _allocate(self, agents: int) -> None:
        room, params = room_for(agents), len(self.engine.program.params)
        floats, small, event_dtype = self.storage
        self._ids = np.empty(room, np.int64)
        self._params, self._inherits = aligned(params, room), np.empty((params, room), bool)
        self._blocks = [
            aligned(len(floats), room),
            np.empty((len(small), room), np.int8),
            np.empty((len(self.layout.followed), room), event_dtype),
        ]
        self._spares = [aligned(len(floats), room), *map(np.empty_like, self._blocks[1:])]
        if self.layout.lists:
            # A step reads places that it never fills, which is ten times slower on a fresh page.
            self._spares[0].fill(0)

    def _tables(self) -> list[Array]:
        return [self._params, self._inherits, *self._blocks]

    def _show(self, size: int) -> None:
        self.ids = self._ids[:size]
        self.ids.flags.writeable = False
        self.params, self.inherits, *self.blocks = (table[:, :size] for table in self._tables())
        self.spares = [spare[:, :size] for spare in self._spares]


def _fit_in_bytes(values: Floats) -> bool:
    with np.errstate(invalid="ignore"):
        return values.astype(np.int8).astype(float).tobytes() == values.tobytes()
