"""Many characters that share a brain, with their memory in arrays."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.runtime.arguments import (
    NO_DT,
    checked_int,
    checked_params,
    checked_seed,
    keys_of,
    warn_of_params,
)
from gumption.runtime.columns import MemoryTable, dt_column, gather, one_row, refuse_nan
from gumption.runtime.hooks import Tracker, find_event
from gumption.runtime.points import joined, stacked
from gumption.runtime.recording.writer import Recorder, crowd_steps, restarted
from gumption.runtime.snapshot import Floats, Ids, Snapshot, seeds_of, with_values
from gumption.support import pickles
from gumption.support.errors import BrainError
from gumption.support.files import StrPath
from gumption.support.ids import rows_of

if TYPE_CHECKING:
    from gumption.runtime.brain import Brain
    from gumption.runtime.explain import Explanation

_Rows = NDArray[np.intp] | slice


class Crowd:
    """Many agents with one brain, made by `Brain.crowd`. Use it from one thread at a time.

    Rows of inputs and outputs are in the order of `ids`. An id is never used again once its agent
    is removed. Wherever `ids` is an argument, it may also be a Boolean mask over the crowd.
    """

    _size: int
    _next_id: int
    _memory: MemoryTable  # it may have room for more agents than there are
    _inherits: NDArray[np.bool_]  # where `_params` only holds a copy of the brain's value

    def __init__(
        self,
        brain: Brain,
        size: int,
        *,
        seed: int | None = 0,
        params: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        ids = np.arange(checked_int(size, "the size of a crowd", 2**40), dtype=np.int64)
        own = checked_params(brain.model, params or {}, size)
        self._watched: tuple[Callable[[Explanation], object], int] | None = None
        self._last_watched: tuple[int, Explanation] | None = None
        self._after_step: Callable[[Any, Any], object] | None = None  # see `internal.py`
        self._recorder: Recorder | None = None
        self._recorded: Ids | None = None  # None for all
        self._tracked: set[str] = set()
        self._trackers: dict[str, Tracker] = {}  # for those that the present brain has
        self._has_stepped = self._has_warned_of_dt = False
        self._restored: Snapshot | None = None  # until the next step, for events not yet tracked
        self._genes: frozenset[str] = frozenset()  # params that stand for a candidate's genes
        self._rebind(brain, Snapshot(checked_seed(seed), ids, len(ids), {}, {}, own))

    def __len__(self) -> int:
        return self._size

    @property
    def brain(self) -> Brain:
        """The brain that it runs now."""
        return self._brain

    @property
    def ids(self) -> Ids:
        """The id of the agent in each row, in ascending order."""
        ids = self._ids[: self._size]
        ids.flags.writeable = False
        return ids

    @property
    def memory(self) -> dict[str, NDArray[Any]]:
        """Copies of what the agents remember. A choice is an index; a state is `machine.state`."""
        saved = self._snapshot()
        memory = {
            name: np.maximum(row, 0).astype(np.int32) if name in saved.options else row.copy()
            for name, row in saved.memory.items()
            if not name.startswith("(")
        }
        return joined(self._brain.model, memory, stacked)

    @property
    def params(self) -> dict[str, Floats]:
        """Copies of every param's value for each agent."""
        values: dict[str, Any] = {**self._brain.model.param_values, **self._snapshot().params}
        rows = {name: np.full(self._size, value, dtype=float) for name, value in values.items()}
        return joined(self._brain.model, rows, stacked)

    def step(
        self,
        columns: Any,
        dt: ArrayLike = NO_DT,
        *,
        ids: ArrayLike | None = None,
        outputs: Iterable[str] | None = None,
        threads: int | None = None,
        names: bool = False,
    ) -> dict[str, NDArray[Any]]:
        """Step every agent, or only `ids`, with a row of `columns` for each, in that order.

        `dt` is one number, or one for each row. Choices come back as indexes, or with `names` as
        the names of their options. If it raises an error, no agent's memory has changed.
        """
        engine, rows, trackers = self._engine, self._rows(ids), self._trackers
        table, params = self._memory, self._params[:, rows]
        memory, count = [block[:, rows] for block in table.blocks], params.shape[1]
        next_memory = [spare[:, :count] for spare in table.spares]
        seconds = dt_column(dt, count)
        results, events = engine.step(
            columns, outputs, threads, (*trackers,), [seconds, params, *memory], next_memory
        )
        if not self._has_stepped:
            warn_of_params(engine.model, keys_of(columns))
        if dt is NO_DT and not self._has_warned_of_dt:
            self._has_warned_of_dt = engine.warn_of_frozen_time()
        watched = self._watched
        row = self._row(watched[1], columns, seconds, rows) if watched else None
        if recorder := self._recorder:
            stepped, places = np.arange(self._size)[rows], np.arange(count)
            if self._recorded is not None:
                places = np.flatnonzero(np.isin(self._ids[stepped], self._recorded))
            stepped = stepped[places]
            kept = [np.broadcast_to(seconds, count)[places], params[:, places], table[stepped]]
        if ids is None:
            table.blocks, table.spares = table.spares, table.blocks
        else:
            for block, written in zip(table.blocks, next_memory, strict=True):
                block[:, rows] = written
        self._has_stepped, self._restored = True, None
        if recorder:
            program, members, after = engine.program, self._ids[stepped], table[stepped]
            recorder.write(
                program, crowd_steps(program, members, places, columns, kept, results, after)
            )
        if trackers:
            for tracker, values in zip(trackers.values(), events, strict=True):
                tracker.record(rows, values)
        if watched and row:
            self._last_watched = last = watched[1], engine.explain(row)
            watched[0](last[1])
        if after_step := self._after_step:
            after_step(columns, None if outputs is None else tuple(results))
        return engine.with_names(results) if names else results

    def add(self, count: int = 1) -> Ids:
        """Append new agents, with the file's params, and return their ids."""
        count = checked_int(count, "the number to add", 2**40)
        start, stop = self._size, self._size + count
        if stop > len(self._ids):
            room = max(stop, start * 3 // 2) - len(self._ids)
            self._set_arrays(
                np.pad(self._ids, (0, room)),
                *(np.pad(table, ((0, 0), (0, room))) for table in (self._params, self._memory[:])),
            )
            self._inherits = np.pad(self._inherits, ((0, 0), (0, room)))
        ids = np.arange(self._next_id, self._next_id + count, dtype=np.int64)
        program, defaults = self._engine.program, self._brain.model.param_values
        self._ids[start:stop] = ids
        self._params[:, start:stop] = np.reshape(
            [defaults[name] for name in program.params], (-1, 1)
        )
        self._inherits[:, start:stop] = True
        self._memory[start:stop] = program.fresh_memory(seeds_of(self._seed, ids))
        self._size, self._next_id = stop, self._next_id + count
        for tracker in self._trackers.values():
            tracker.rearrange(slice(None), count)
        return ids

    def remove(self, ids: ArrayLike) -> None:
        """Remove these agents. The rest keep their ids and their order."""
        rows = self._rows(ids)
        kept = np.delete(np.arange(self._size), rows)
        if self._recorder:
            self._recorder.forget(self._ids[rows].tolist())
        self._set_arrays(self._ids[kept], self._params.take(kept, 1), self._memory[kept])
        self._size, self._inherits = len(kept), self._inherits.take(kept, 1)
        for tracker in self._trackers.values():
            tracker.rearrange(kept)

    def reset(self, ids: ArrayLike | None = None) -> None:
        """Make these agents, or all, forget everything and start their random numbers again."""
        rows = self._rows(ids)
        seeds = seeds_of(self._seed, self._ids[rows])
        self._memory[rows] = self._engine.program.fresh_memory(seeds)
        for tracker in self._trackers.values():
            tracker.reset(rows)
        self._has_stepped &= ids is not None
        self._restored = None
        if self._last_watched and self._last_watched[0] in self._ids[rows]:
            self._last_watched = None

    def set_params(self, params: Mapping[str, ArrayLike], *, ids: ArrayLike | None = None) -> None:
        """Give these agents, or all, their own values: one number each, or one for all of them."""
        rows = self._rows(ids)
        values = checked_params(self._brain.model, params, len(self._ids[rows]))
        if not values.keys() <= self._engine.program.params.keys():
            saved, defaults = self._snapshot(), self._brain.model.param_values
            added = {name: np.array(defaults[name], dtype=float) for name in values}
            inherits = dict.fromkeys(added, np.array(True)) | saved.inherited
            self._rebind(
                self._brain, replace(saved, params=added | saved.params, inherited=inherits)
            )
        for index, name in enumerate(self._engine.program.params):
            if name in values:
                self._params[index, rows], self._inherits[index, rows] = values[name], False
        self._genes -= values.keys()

    def set_memory(self, memory: Mapping[str, Any], *, ids: ArrayLike | None = None) -> None:
        """Change what these agents, or all, remember: one value each, or one for all of them."""
        rows = self._rows(ids)
        self._memory[rows] = with_values(self._engine.program, self._memory[rows], memory)

    def track(self, *names: str) -> None:
        """Follow these choices, flags, states or chunks from now on, for `entered` and `exited`."""
        program, saved = self._engine.program, self._snapshot_with_events()
        for event in [find_event(program, name) for name in names if name not in self._trackers]:
            self._trackers[event.name] = Tracker(event, saved, program)
        self._tracked.update(names)

    def entered(self, name: str, value: str | bool | int) -> NDArray[np.bool_]:
        """A mask of the agents whose tracked `name` changed to `value` in the last step."""
        return self._tracker(name).changed(value, entering=True)

    def exited(self, name: str, value: str | bool | int) -> NDArray[np.bool_]:
        """A mask of the agents whose tracked `name` stopped having `value` in the last step."""
        return self._tracker(name).changed(value, entering=False)

    def snapshot(self) -> dict[str, Any]:
        """Every agent's id, memory and params as plain data that JSON can hold."""
        return self._snapshot_with_events().to_dict()

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        """Replace every agent with those of a snapshot, even from an older edit of the brain."""
        saved = Snapshot.from_dict(snapshot)
        saved.warn_of_dropped_names(self._engine.program)
        self._restore(saved)

    def reload(self, source: Brain | StrPath | None = None) -> None:
        """Switch to another brain or file, or to its own file read again, keeping memory by name.

        If that raises an error, the old brain goes on running.
        """
        saved = self._snapshot().without_params(self._genes)
        self._rebind(self._brain._brain_for_reload(source), saved)
        self._genes = frozenset()
        events = self._engine.program.events
        self._trackers = {name: old for name, old in self._trackers.items() if name in events}
        for name, tracker in self._trackers.items():
            tracker.follow(events[name])
        self.track(*sorted(self._tracked & events.keys()))

    def explain(self, id: int, columns: Any = None, dt: ArrayLike = 0.0) -> Explanation:
        """Why the watched agent's last step went as it did; or how any agent's next one would."""
        self._rows(id)
        if columns is None:
            if self._last_watched and self._last_watched[0] == id:
                return self._last_watched[1]
            raise BrainError(
                f"agent {id} has taken no step while it was watched",
                fix=f"Call crowd.watch(watcher, {id}) before the step, or pass columns to try.",
            )
        model = self._brain.model
        inputs, _ = gather(model, model.inputs, columns, self._size)
        refuse_nan(model.inputs, inputs)
        row = self._row(id, columns, dt_column(dt, self._size), self._rows(None))
        assert row
        return self._engine.explain(row)

    def watch(self, watcher: Callable[[Explanation], object] | None, id: int = 0) -> None:
        """Call `watcher` with one agent's explanation after each of its steps. None stops it."""
        if watcher:
            self._rows(id)
        self._watched = (watcher, id) if watcher else None
        last = self._last_watched
        if last and (not watcher or last[0] != id):
            self._last_watched = None

    def record(self, path: StrPath | None, ids: ArrayLike | None = None) -> None:
        """Write these agents' steps from now on to a new file. None stops it.

        Without `ids` it records every agent, and those that are added later.
        """
        chosen = None if ids is None else self._ids[self._rows(ids)]
        self._recorder = restarted(self._recorder, path, self._engine.program)
        self._recorded = chosen

    def __repr__(self) -> str:
        return f"<Crowd of {self._size:,} {self._brain.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        state = {"brain": self._brain, "snapshot": vars(self._snapshot_with_events())}
        return pickles.reduce("crowd", {**state, "tracked": sorted(self._tracked)})

    def __setstate__(self, state: Mapping[str, Any] | Snapshot) -> None:
        if isinstance(state, Snapshot):  # version 1 made the crowd first
            state = {"brain": self._brain, "snapshot": vars(state)}
        Crowd.__init__(self, state["brain"], 0)
        self._tracked.update(state.get("tracked", ()))
        self._restore(Snapshot(**state["snapshot"]))

    def _inherited(self) -> dict[str, NDArray[np.bool_]]:
        return dict(zip(self._engine.program.params, self._inherits[:, : self._size], strict=True))

    def _rebind(self, brain: Brain, saved: Snapshot) -> None:
        own = saved.params_in(brain.model)
        engine = brain._engine_for(own)
        params = np.empty((len(own), len(saved.ids)))
        inherits = np.empty(params.shape, bool)
        for row, mask, (name, values) in zip(params, inherits, own.items(), strict=True):
            row[:], mask[:] = values, saved.inherited.get(name, False)
        memory = saved.memory_in(engine.program)
        self._brain, self._engine, self._seed = brain, engine, saved.seed
        self._set_arrays(saved.ids.copy(), params, memory)
        self._size, self._next_id, self._inherits = len(saved.ids), saved.next_id, inherits

    def _restore(self, saved: Snapshot) -> None:
        values = self._brain.model.param_values  # an old snapshot does not say whose a value was
        inherited = {name: row == values.get(name) for name, row in saved.params.items()}
        self._rebind(self._brain, replace(saved, inherited=inherited | saved.inherited))
        program = self._engine.program
        events = (event for name, event in program.events.items() if name in self._tracked)
        self._trackers = {event.name: Tracker(event, saved, program) for event in events}
        self._has_stepped, self._last_watched = saved.events is not None, None
        self._restored = saved if saved.events else None

    def _tracker(self, name: str) -> Tracker:
        if name not in self._trackers:
            find_event(self._engine.program, name)
            fix = f"Call crowd.track('{name}') before the first step."
            raise BrainError(f"the crowd does not track '{name}'", fix=fix)
        return self._trackers[name]

    def _snapshot_with_events(self) -> Snapshot:
        events = {name: tracker.saved() for name, tracker in self._trackers.items()}
        if (
            self._restored
            and self._restored.events
            and np.array_equal(self._restored.ids, self.ids)
        ):
            events = self._restored.events | events
        return replace(self._snapshot(), events=events if self._has_stepped else None)

    def _set_arrays(self, ids: Ids, params: Floats, memory: Floats) -> None:
        self._ids, self._params = ids, params
        self._memory = MemoryTable(memory, self._engine.byte_rows)

    def _snapshot(self) -> Snapshot:
        tables = self._params[:, : self._size], self._memory[: self._size]
        saved = Snapshot.of(self._engine.program, self._seed, self.ids, self._next_id, *tables)
        return replace(saved, inherited=self._inherited())

    def _rows(self, ids: ArrayLike | None) -> _Rows:
        return slice(self._size) if ids is None else rows_of(self.ids, ids, "agent")

    def _row(self, id: int, columns: Any, dt: Floats, rows: _Rows) -> array[float] | None:
        """One agent's row in a step of `rows`, or None if it takes no part in it."""
        column = position = int(self._ids[: self._size].searchsorted(id))
        if column == self._size or self._ids[column] != id:
            return None
        if not isinstance(rows, slice):
            if not (found := np.flatnonzero(rows == column)).size:
                return None
            position = int(found[0])
        inputs = one_row(self._brain.model, columns, position)
        return array(
            "d",
            [
                *inputs,
                dt.item(position if dt.ndim else 0),
                *self._params[:, column].tolist(),
                *self._memory.of_agent(column),
            ],
        )
