"""Many characters that share a brain, with their memory in arrays."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from math import inf
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.runtime import actions
from gumption.runtime.arguments import NO_DT, Seed, checked_int, missing_dt
from gumption.runtime.batches import Binding, selection_of
from gumption.runtime.character import Character
from gumption.runtime.columns import dt_column, read_rows
from gumption.runtime.engine import Engine
from gumption.runtime.events import Tracker, check_value, checked_values
from gumption.runtime.kernels import Tables
from gumption.runtime.lists import Listed
from gumption.runtime.observers import Numbers, Step, Watcher
from gumption.runtime.points import flattened, joined, stacked
from gumption.runtime.results import ReadOnly, with_names
from gumption.runtime.snapshot import Floats, Ids, LastValues, Roster, Snapshot
from gumption.runtime.state import CrowdState, Rows, State
from gumption.runtime.teams import joined_by, tables_of_team
from gumption.support import old_pickles, pickles
from gumption.support.arrays import Array
from gumption.support.errors import BrainError
from gumption.support.files import StrPath
from gumption.support.ids import rows_of

if TYPE_CHECKING:
    from gumption.runtime.brain import Brain
    from gumption.runtime.explain import Explanation

_MOST_AGENTS = 2**32
_EVERYONE: Rows = slice(None)


class Crowd(Character):
    """Many agents with one brain, made by `Brain.crowd`. Use it from one thread at a time.

    Rows of inputs and outputs are in the order of `ids`. An id is never used again once its agent
    is removed. Wherever `ids` is an argument, it may also be a Boolean mask over the crowd.
    """

    _state: CrowdState

    def __init__(
        self,
        brain: Brain,
        size: int,
        *,
        seed: Seed = ...,
        params: Mapping[str, ArrayLike] | None = None,
        teams: ArrayLike | None = None,
    ) -> None:
        size = checked_int(size, "the size of a crowd", _MOST_AGENTS)
        nobody = Roster((), np.empty(0, np.int64))
        self._state = CrowdState()
        self._start(
            brain, size, seed, params, None if teams is None else joined_by(nobody, teams, size)
        )

    def __len__(self) -> int:
        return len(self._state.ids)

    @property
    def ids(self) -> Ids:
        """The id of the agent in each row, in ascending order."""
        return self._state.ids

    @property
    def memory(self) -> Mapping[str, NDArray[Any]]:
        """Read-only copies of what the agents remember.

        A state is `machine.state`, and a list is columns with a row for each item.
        """
        state, memory = self._state, self._state.engine.program.memory
        return state.engine.memory_names.of_many(lambda k: state.rows_from(memory[k]))

    @property
    def teams(self) -> NDArray[Any]:
        """The label of the team of the agent in each row."""
        roster = self._state.roster
        is_mixed = len(set(map(type, roster.labels))) > 1
        labels: Array = np.array(roster.labels, object if is_mixed else None)[roster.teams]
        labels.flags.writeable = False
        return labels

    @property
    def params(self) -> Mapping[str, Floats]:
        """Read-only copies of every param's value for each agent."""
        model, state = self._brain.model, self._state
        own = dict(zip(state.engine.program.params, state.params, strict=True))
        values: dict[str, Any] = {**model.param_values, **own}
        rows = {name: np.full(len(self), value, dtype=float) for name, value in values.items()}
        return ReadOnly(joined(model, rows, stacked), "set_params")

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
        state, selection = self._state, selection_of(outputs)
        binding = (state.jobs.get(selection) or state.job(selection)).bound(columns)
        rows, stepped = _EVERYONE, state.ids
        params, before, after = state.params, state.blocks, state.spares
        if ids is not None:
            rows = places = rows_of(state.ids, ids, "agent")
            stepped, params = stepped[places], params.take(places, 1)
            before = [block.take(places, 1) for block in before]
            after = [spare[:, : len(places)] for spare in after]
        if type(dt) is not float or not 0 <= dt < inf:
            if dt is NO_DT and state.layout.uses_time:
                raise missing_dt(self._brain.model)
            dt = dt_column(dt, len(stepped))
        listed = state.listed(columns, rows) if state.layout.lists else None
        kept = params, before[0], before[1]
        results = binding.step(columns, listed, dt, kept, after, stepped, threads, state.faulted)
        if ids is None:
            state.swap()
        else:
            actions.clear_reports(state)
            for block, written in zip(state.blocks, after, strict=True):
                block[:, rows] = written
        state.has_stepped = True
        if listed:
            state.tables = listed.tables
        if state.settler:
            if state.observers and any(observer.needs_results for observer in state.observers):
                after = [after[0].copy(), *after[1:]]
            state.settle()
        if observers := state.observers:
            step = _CrowdStep(state, binding, stepped, columns, listed, dt, params, before, after)
            step.outputs, step.results = selection, results
            for observer in observers:
                observer.stepped(step)
        return {k: with_names(column) for k, column in results.items()} if names else results

    def started(self, action: str) -> dict[str, NDArray[Any]]:
        """Columns with a row for each agent whose last step started it: `id` and the arguments."""
        state = self._state
        found = actions.find_action(state, action)
        rows = np.flatnonzero(state.column(found.started))
        return {"id": state.ids[rows], **actions.arguments_of(state, found, rows)}

    def cancelled(self, action: str) -> Ids:
        """The ids of those whose last step interrupted it. Deal with them before `started`."""
        flags = self._state.column(actions.find_action(self._state, action).cancelled)
        return self.ids[np.flatnonzero(flags)]

    def finish(self, action: str, ids: ArrayLike, ok: ArrayLike = True) -> None:
        """Answer the action for these agents, with one `ok` for all of them or one each."""
        actions.finish(self._state, action, rows_of(self.ids, ids, "agent"), ok)

    def add(self, count: int = 1, *, teams: ArrayLike | None = None) -> Ids:
        """Append new agents, with the file's params, and return their ids.

        `teams` has a label for each or one for all, and is needed if the crowd has several teams.
        """
        return self._state.add(checked_int(count, "the number to add", _MOST_AGENTS), teams)

    def remove(self, ids: ArrayLike) -> None:
        """Remove these agents. The rest keep their ids and their order."""
        rows = rows_of(self.ids, ids, "agent")
        removed = self.ids[rows]
        self._state.remove(rows)
        self._state.announce("remove", removed)

    def reset(self, ids: ArrayLike | None = None) -> None:
        """Make these agents, or all, forget everything and start their random numbers again."""
        self._reset(self._rows(ids))
        self._state.has_stepped &= ids is not None

    def set_params(self, params: Mapping[str, ArrayLike], *, ids: ArrayLike | None = None) -> None:
        """Give these agents, or all, their own values: one number each, or one for all of them."""
        self._set_params(self._rows(ids), params)

    def set_memory(self, memory: Mapping[str, Any], *, ids: ArrayLike | None = None) -> None:
        """Change what these agents, or all, remember: one value each, or one for all of them."""
        self._set_memory(self._rows(ids), memory)

    def track(self, *names: str) -> None:
        """Follow these choices, flags, states, trees or chunks, for `entered` and `exited`."""
        state = self._state
        for name, values in [(name, checked_values(state.engine, name)) for name in names]:
            self._follow(name, values)
        if names and not state.observer(Tracker):
            state.observe(Tracker, Tracker())

    def entered(self, name: str, value: str | bool | int) -> NDArray[np.bool_]:
        """A mask of the agents whose tracked `name` changed to `value` in the last step."""
        return self._tracker(name, value).mask(self.ids, name, str(value), is_entry=True)

    def exited(self, name: str, value: str | bool | int) -> NDArray[np.bool_]:
        """A mask of the agents whose tracked `name` stopped having `value` in the last step."""
        return self._tracker(name, value).mask(self.ids, name, str(value), is_entry=False)

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        """Replace every agent with those of a snapshot, even from an older edit of the brain."""
        saved = Snapshot.from_dict(snapshot)
        saved.check_is_for(self._state.engine.program)
        self._restore(saved)

    def explain(self, id: int, columns: Any = None, dt: ArrayLike = 0.0) -> Explanation:
        """Why the watched agent's last step went as it did; or how any agent's next one would."""
        state = self._state
        self._rows(id)
        if columns is not None:
            seconds, listed = dt_column(dt, len(self)), state.listed(columns, _EVERYONE)
            binding, kept = state.job(None).bound(columns), [state.blocks] * 2
            trial = _CrowdStep(
                state, binding, self.ids, columns, listed, seconds, state.params, *kept
            )
            trial.check_against(state.engine)
            explanation = trial.explain(id)
        else:
            watcher = state.observer(Watcher)
            explanation = (
                watcher.last if isinstance(watcher, Watcher) and watcher.id == id else None
            )
        if explanation is None:
            raise BrainError(
                f"agent {id} has taken no step while it was watched",
                fix=f"Call crowd.watch(watcher, {id}) before the step, or pass columns to try.",
            )
        return explanation

    def watch(self, watcher: Callable[[Explanation], object] | None, id: int = 0) -> None:
        """Call `watcher` with one agent's explanation after each of its steps. None stops it."""
        if watcher:
            self._rows(id)
        self._watch(watcher, id)

    def record(self, path: StrPath | None, ids: ArrayLike | None = None) -> None:
        """Write these agents' steps from now on to a new file. None stops it.

        Without `ids` it records every agent, and those that are added later.
        """
        self._record(path, None if ids is None else self.ids[self._rows(ids)])

    def __repr__(self) -> str:
        return f"<Crowd of {len(self):,} {self._brain.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        saved = self._snapshot()
        fields = dict(vars(saved))
        if saved.events:
            fields["events"] = {name: last.to_list() for name, last in saved.events.items()}
        fields["roster"] = saved.roster and saved.roster.to_dict()
        state = {"brain": self._brain, "snapshot": fields}
        return pickles.reduce("crowd", {**state, "tracked": sorted(self._state.expected)})

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        state = old_pickles.character_state(self, state)
        Crowd.__init__(self, state["brain"], 0, seed=0)
        self.track(*self._state.engine.program.events.keys() & state.get("tracked", ()))
        listed = state["snapshot"].get("events")
        events = listed and {name: LastValues.of(values) for name, values in listed.items()}
        teams = state["snapshot"].get("roster")
        roster = teams and Roster.from_dict(teams)
        self._restore(Snapshot(**state["snapshot"] | {"events": events, "roster": roster}))

    def _restore(self, saved: Snapshot) -> None:
        values = self._brain.model.param_values  # an old snapshot does not say whose a value was
        inherited = {name: row == values.get(name) for name, row in saved.params.items()}
        super()._restore(replace(saved, inherited=inherited | saved.inherited))

    def _tracker(self, name: str, value: object) -> Tracker:
        check_value(self._state.engine, name, value)
        tracker = self._state.observer(Tracker)
        if name not in self._state.expected or not isinstance(tracker, Tracker):
            fix = f"Call crowd.track('{name}') before the step."
            raise BrainError(f"the crowd does not track '{name}'", fix=fix)
        return tracker

    def _rows(self, ids: ArrayLike | None) -> Rows:
        return slice(None) if ids is None else rows_of(self.ids, ids, "agent")


class _CrowdStep(Step):
    """Its arrays have a column for each of `ids`. An agent's row is gathered only on request."""

    def __init__(
        self,
        state: State,
        binding: Binding,
        ids: Ids,
        inputs: Any,
        listed: Listed | None,
        dt: ArrayLike,
        params: Floats,
        before: list[Array],
        after: list[Array],
    ) -> None:
        self.engine, self.layout, self.ids, self.inputs = state.engine, state.layout, ids, inputs
        self.results: dict[str, Array] = {}
        self.team_of, self._binding, self._listed = state.team_of, binding, listed
        self._storage, self._tracked = state.storage, state.expected
        self._dt, self._params, self._before, self._after = dt, params, before, after

    def numbers(self, ids: Ids | None = None) -> Iterable[Numbers]:
        places = np.arange(len(self.ids)) if ids is None else np.flatnonzero(np.isin(self.ids, ids))
        made = flattened(self.layout.model, self.results)
        results = np.full((self.layout.next_memory.stop, len(places)), np.nan)
        for row, output in zip(results, self.layout.program.results, strict=False):
            if output.name in made:
                row[:] = made[output.name][places]
        results[self.layout.next_memory] = self._storage.gathered(self._after, places)
        columns = self.ids[places].tolist(), self._rows(places).T, results.T
        for id, row, own in zip(*columns, strict=True):
            yield id, array("d", row.tobytes()), array("d", own.tobytes())

    def row(self, id: int) -> array[float] | None:
        places = self._places_of(id)
        return array("d", self._rows(places).tobytes()) if len(places) else None

    def tables(self, id: int) -> Tables:
        if not self._listed:
            return Tables()
        tables, teams = self._listed.tables, np.asarray(self._listed.teams)
        if not self._listed.lists.has_team:
            return tables
        return tables_of_team(self.layout, tables, int(teams[self._places_of(id)[0]]))

    def events(self) -> tuple[Any, Any]:
        return self._before[-1], self._after[-1]

    def check_against(self, engine: Engine) -> None:
        binding = engine.crowd_job(self.outputs, self._tracked).bound(self.inputs)
        binding.refuse_nan(binding.checked(self.inputs, len(self.ids))[0])
        if lists := engine.layout().lists:
            lists.check(self.inputs, len(self.ids))

    def _places_of(self, id: int) -> Array:
        """Its place, if it took part. Ids rise, unless the program chose who steps."""
        place = self.ids.searchsorted(id)
        if place < len(self.ids) and self.ids[place] == id:
            return np.array([place])
        return np.flatnonzero(self.ids == id)

    def _rows(self, places: Array) -> Floats:
        layout, dt = self.layout, np.asarray(self._dt)
        rows = np.empty((layout.memory.stop, len(places)))
        read_rows(self._binding.all_sources, self.inputs, places, rows[layout.inputs])
        if self._listed:
            rows[layout.given] = self._listed.numbers(places)
        rows[layout.dt] = dt[places] if dt.ndim else dt
        rows[layout.params] = self._params[:, places]
        rows[layout.memory] = self._storage.gathered(self._before, places)
        return rows
