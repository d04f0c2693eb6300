"""Memory and params by name: what is saved with a game, and kept across a reload."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from math import isfinite
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption.lower import Program, Result
from gumption.model import FuzzyOutput, Model, Param, States, Tree, Variable
from gumption.runtime.arguments import checked_int
from gumption.support.arrays import Array, masked_as_nan
from gumption.support.errors import BrainError, warn

Floats = NDArray[np.float64]
Ids = NDArray[np.int64]
Label = int | str  # of a team

NOT_STEPPED, UNKNOWN = -1, -2  # an event's last value. Only old snapshots hold the second

_FORMAT, _VERSION = "gumption-memory", 1
_UNNAMED = "unnamed"  # what a brain is called that has no file and no `brain` line
_PLACE = re.compile(r"\[\d+\]")  # in the name of an item's memory


class LastValues(NamedTuple):
    """An event's value in each agent's last step, as indexes into `values`."""

    values: tuple[str, ...]
    indexes: Array

    @staticmethod
    def of(listed: Iterable[Any]) -> LastValues:
        """From `to_list`."""
        numbers: dict[Any, int] = {False: UNKNOWN, None: NOT_STEPPED}
        indexes = [numbers.setdefault(value, len(numbers) - 2) for value in listed]
        return LastValues(tuple(numbers)[2:], np.array(indexes, np.intp))

    def to_list(self) -> list[Any]:
        """Names, with None for `NOT_STEPPED` and False for `UNKNOWN`."""
        return list(np.array([*self.values, False, None], object)[self.indexes])

    def among(self, values: tuple[str, ...]) -> Array:
        """Indexes into other values."""
        index = {value: k for k, value in enumerate(values)}
        moved = [*(index.get(value, NOT_STEPPED) for value in self.values), UNKNOWN, NOT_STEPPED]
        return np.array(moved)[self.indexes]


@dataclass(frozen=True)
class Roster:
    """Who is in which team, and what the teams keep, with a number for each of `labels`."""

    labels: tuple[Label, ...]
    teams: Ids  # each agent's, as an index into `labels`
    values: dict[str, Floats] = field(default_factory=dict)  # of shared memory
    writers: dict[str, Floats] = field(default_factory=dict)  # who last wrote each, or NaN

    def to_dict(self) -> dict[str, Any]:
        return {
            "labels": list(self.labels),
            "teams": self.teams.tolist(),
            "values": {name: _to_json(row) for name, row in self.values.items()},
            "writers": {name: _to_json(row) for name, row in self.writers.items()},
        }

    @staticmethod
    def from_dict(data: Mapping[str, Any]) -> Roster:
        labels = tuple(data["labels"])
        if not all(isinstance(label, Label) for label in labels) or len({*labels}) < len(labels):
            raise ValueError("the labels of its teams are not different names or numbers")
        teams = np.array([checked_int(k, "a team", len(labels)) for k in data["teams"]], np.int64)
        values = {name: _floats(row) for name, row in data["values"].items()}
        writers = {name: _floats(row) for name, row in data["writers"].items()}
        if any(row.shape != (len(labels),) for row in (*values.values(), *writers.values())):
            raise ValueError("its shared memory does not have one number for each team")
        return Roster(labels, teams, values, writers)

    def among(self, is_kept: NDArray[np.bool_]) -> Roster:
        """With only some of the teams, which must include all that have members."""
        return Roster(
            tuple(compress(self.labels, is_kept)),
            (np.cumsum(is_kept) - 1)[self.teams],
            {name: row[is_kept] for name, row in self.values.items()},
            {name: row[is_kept] for name, row in self.writers.items()},
        )


def values_of(event: Result) -> tuple[str, ...]:
    """The values that an event can have, as text."""
    return event.options or ("False", "True")


@dataclass(frozen=True)
class Snapshot:
    """Each array has an entry for each id. A choice's numbers are indexes into its `options`."""

    seed: int
    ids: Ids
    next_id: int
    memory: dict[str, Floats]
    options: dict[str, tuple[str, ...]]
    params: dict[str, Floats]
    # What hooks can follow, as it was in the last step. None if no step is on record.
    events: dict[str, LastValues] | None = None
    # In a crowd, where `params` only holds a copy of the brain's value, which an edit replaces.
    inherited: dict[str, NDArray[np.bool_]] = field(default_factory=dict)
    brain: str | None = None  # its name, which early snapshots do not give
    roster: Roster | None = None  # None if all are in one team, which keeps nothing

    @staticmethod
    def of(
        program: Program, seed: int, ids: Ids, next_id: int, params: Floats, memory: Floats
    ) -> Snapshot:
        return Snapshot(
            seed,
            ids,
            next_id,
            {slot.name: row for slot, row in zip(program.memory, memory, strict=True)},
            {slot.name: slot.options for slot in program.memory if slot.options},
            dict(zip(program.params, params, strict=True)),
            brain=brain_name(program.model),
        )

    def params_in(self, model: Model) -> dict[str, Floats]:
        """The params that this model still has, in its order, and kept to their ranges there."""
        kept = (param for param in model.params if param.name in self.params)
        own = {p.name: np.clip(self.params[p.name], p.low, p.high) for p in kept}
        for name in own.keys() & self.inherited.keys():
            own[name] = np.where(self.inherited[name], model.param_values[name], own[name])
        return own

    def without_params(self, names: Collection[str]) -> Snapshot:
        return replace(self, params={k: row for k, row in self.params.items() if k not in names})

    def memory_in(self, program: Program) -> Floats:
        """This memory, matched to a program by name. New memory has its initial value."""
        fresh = program.fresh_memory(seeds_of(self.seed, self.ids))
        rows = {slot.name: row for slot, row in zip(program.memory, fresh, strict=True)}
        former = program.former_names  # of twin branches, in what earlier releases stored
        stored = {former.get(name, name): name for name in self.memory}
        for slot in (slot for slot in program.memory if slot.name in stored):
            values = self.memory[stored[slot.name]]
            old_options = [former.get(o, o) for o in self.options.get(stored[slot.name], ())]
            if bool(old_options) != bool(slot.options):
                continue
            if slot.options:
                index = {option: position for position, option in enumerate(slot.options)}
                moved = [*(index.get(option, slot.initial) for option in old_options), slot.initial]
                values = np.array(moved)[values.astype(np.intp)]  # −1, for none yet, takes the last
            if limits := limits_of(program.model, slot.name):
                is_initial = values == slot.initial  # which the file may put outside its own range
                values = np.where(is_initial, values, values.clip(*limits))
            rows[slot.name][:] = values
        for machine, prefixes in fuzzy_machines(program.model):
            before = {n.removeprefix(prefixes[0]) for n in self.memory if n.startswith(prefixes[0])}
            if before:
                for prefix in prefixes:
                    self._renormalize(machine, prefix, before, rows)
        return fresh

    def _renormalize(
        self, machine: States, prefix: str, before: set[str], rows: dict[str, Floats]
    ) -> None:
        """After states were added or removed, make the degrees add up to 1 again."""
        initial = {s.name: s.initial for s in machine.states if s.degree is None}
        if before == initial.keys():
            return
        degrees = {name: self.memory.get(prefix + name, 0.0) for name in initial}
        total = sum(degrees.values(), np.zeros(len(self.ids)))
        scale = 1.0 if machine.max_min else np.where(total > 0, total, 1)
        for name, start in initial.items():
            rows[prefix + name][:] = np.where(total > 0, degrees[name] / scale, start)

    def roster_in(self, program: Program, memory: Floats) -> Roster:
        """The teams, with their shared memory matched by name. `memory` is `memory_in(program)`."""
        roster = self.roster or Roster((0,), np.zeros(len(self.ids), np.int64))
        if not (program.team and program.team.shared):
            return Roster(roster.labels, roster.teams)
        teams = np.arange(len(roster.labels))
        manned, first_members = np.unique(roster.teams, return_index=True)
        kept = np.empty((len(memory), len(teams)))
        if len(manned) < len(teams):
            kept = Snapshot(0, teams, 0, roster.values, self.options, {}).memory_in(program)
        kept[:, manned] = memory[:, first_members]  # which is all that a save has
        rows = dict(zip((slot.name for slot in program.memory), kept, strict=True))
        names = [shared.value.name for shared in program.team.shared]
        writers = {name: roster.writers[name] for name in names if name in roster.writers}
        return replace(roster, values={name: rows[name] for name in names}, writers=writers)

    def last_values(self, program: Program, event: Result, memory: Floats) -> Array:
        """An event's index in each agent's last step. `memory` is `memory_in(program)`.

        One that is not on record is read from memory. Failing that, the next step is like a first.
        """
        recorded = self.events or {}
        if event.name in recorded:
            return recorded[event.name].among(values_of(event))
        for tree in recorded.keys() & program.named_nodes.keys():
            for label, node in program.named_nodes[tree].items():
                if node.name == event.name:
                    return np.where(recorded[tree].among((label,)) == 0, 1, NOT_STEPPED)
        rows = {slot.name: row for slot, row in zip(program.memory, memory, strict=True)}
        states = [f"{event.name}.{option}" for option in event.options]
        if event.name in rows:
            indexes = rows[event.name] if event.options else rows[event.name] >= 0.5
        elif states and rows.keys() >= {*states}:
            indexes = np.array([rows[state] for state in states]).argmax(axis=0)
        else:
            return np.full(len(self.ids), NOT_STEPPED)
        if self.events is not None:
            return np.asarray(indexes)
        fresh = program.fresh_memory(seeds_of(self.seed, self.ids))
        return np.where(((memory == fresh) | np.isnan(memory)).all(axis=0), NOT_STEPPED, indexes)

    def check_is_for(self, program: Program) -> None:
        """Refuse another brain's snapshot. Where names do not tell, the names in memory do."""
        name = brain_name(program.model)
        saved, own = _visible(self.memory), _visible(slot.name for slot in program.memory)
        if self.brain is None:
            is_same = bool(saved & own) or not (saved and own)
        elif self.brain != name:
            is_same = saved == own and self.params.keys() <= program.model.param_values.keys()
        elif name == _UNNAMED:
            saved, own = ({name for name in names if "[" not in name} for names in (saved, own))
            is_same = saved == own or 2 * len(saved & own) > min(len(saved), len(own))
        else:
            is_same = True
        if not is_same:
            found = f"{self.brain!r:.60}, and not '{name}'"
            if self.brain in (None, name):
                found = f"it remembers {', '.join(sorted(saved)) or 'nothing':.200}"
            raise BrainError(
                f"the snapshot is from another brain: {found}",
                fix="If this is an edit of that brain, give both one name in a 'brain' line.",
            )

    def to_dict(self) -> dict[str, Any]:
        data = {
            "format": _FORMAT,
            "version": _VERSION,
            "brain": self.brain,
            "seed": self.seed,
            "ids": self.ids.tolist(),
            "next_id": self.next_id,
            "memory": {name: _to_json(row) for name, row in self.memory.items()},
            "options": {name: list(options) for name, options in self.options.items()},
            "params": {name: _to_json(row) for name, row in self.params.items()},
        }
        if self.events is not None:
            data["events"] = {name: last.to_list() for name, last in self.events.items()}
        if self.inherited:
            data["inherited"] = {name: row.tolist() for name, row in self.inherited.items()}
        if self.roster:
            data["teams"] = self.roster.to_dict()
        return data

    @staticmethod
    def from_dict(snapshot: Mapping[str, Any]) -> Snapshot:
        if not isinstance(snapshot, Mapping) or snapshot.get("format") != _FORMAT:
            raise BrainError("this is not a snapshot of memory", fix="Pass what snapshot() gave.")
        if snapshot.get("version") != _VERSION:
            cause = f"the snapshot is in version {snapshot.get('version')!r:.20} of the format"
            raise BrainError(cause, fix=f"This release reads version {_VERSION}; upgrade Gumption.")
        events = snapshot.get("events")
        try:
            if events is not None:
                events = {name: LastValues.of(row) for name, row in events.items()}
            saved = Snapshot(
                seed=checked_int(snapshot["seed"], "its seed"),
                ids=np.array([checked_int(n, "an id") for n in snapshot["ids"]], dtype=np.int64),
                next_id=checked_int(snapshot["next_id"], "its next id"),
                memory={str(name): _floats(row) for name, row in snapshot["memory"].items()},
                options={
                    name: tuple(map(str, names)) for name, names in snapshot["options"].items()
                },
                params={name: _floats(row) for name, row in snapshot["params"].items()},
                events=events,
                inherited={
                    name: _floats(row) > 0 for name, row in snapshot.get("inherited", {}).items()
                },
                brain=snapshot.get("brain"),
                roster=Roster.from_dict(snapshot["teams"]) if "teams" in snapshot else None,
            )
            saved._check()
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            problem = f"{error} is missing" if isinstance(error, KeyError) else error
            raise BrainError(f"the snapshot is damaged: {problem}") from None
        return saved

    def _check(self) -> None:
        if np.any(np.diff(self.ids, append=self.next_id) <= 0):
            raise ValueError("its ids are out of order")
        for name, row in (*self.memory.items(), *self.params.items(), *self.inherited.items()):
            if row.shape != self.ids.shape:
                raise ValueError(f"'{name}' does not have one number for each agent")
        if self.roster and self.roster.teams.shape != self.ids.shape:
            raise ValueError("it does not have a team for each agent")
        shared = self.roster.values if self.roster else {}
        for name, options in self.options.items():
            numbers = np.append(self.memory[name], shared.get(name, []))
            if not np.isin(numbers, np.arange(-1, len(options))).all():
                raise ValueError(f"'{name}' holds a number that is none of its options")
        for name, (values, indexes) in (self.events or {}).items():
            if len(indexes) != len(self.ids) or not all(isinstance(v, str) for v in values):
                raise ValueError(f"the event '{name}' does not have one value for each agent")
        if any(np.isnan(row).any() for row in self.params.values()):
            raise ValueError("a param is NaN")


def warn_of_lost(program: Program, names: Iterable[str]) -> None:
    """Of those among a snapshot's memory and params that the program does not have."""
    kept = {slot.name for slot in program.memory} | program.model.param_values.keys()
    # What trees keep is named after their branches, so any edit to one drops some of it.
    of_trees = tuple(f"({part.name} " for part in program.model.parts if isinstance(part, Tree))
    lost: dict[str, None] = {}
    for name in (name for name in names if name not in kept and not name.startswith(of_trees)):
        is_place = _PLACE.sub("[0]", name) in kept
        lost[f"more places in {name.partition('[')[0]}" if is_place else _PLACE.sub("", name)] = (
            None
        )
    if lost:
        warn(f"the snapshot holds {', '.join(lost)}, which this brain does not have")


def fuzzy_machines(model: Model) -> Iterator[tuple[States, list[str]]]:
    """Each, with what its degrees' names start with: once, or for each place of its list."""
    for part in model.all_parts:
        if isinstance(part, States) and not part.crisp:
            prefixes = [f"{part.name}."]
            if each := model.list_of.get(part.name):
                field = part.name.removeprefix(each.name)
                prefixes = [f"{each.name}[{k}]{field}." for k in range(each.capacity or 0)]
            if prefixes:
                yield part, prefixes


def brain_name(model: Model) -> str:
    """A brain is the same brain after it has been evolved."""
    return model.name.replace(".evolved", "")


def _visible(names: Iterable[str]) -> set[str]:
    return {name for name in names if not name.startswith("(")}


def _to_json(row: Floats) -> list[Any]:
    """JSON has no NaN or infinity, so those go as text."""
    return [number if isfinite(number) else repr(number) for number in row.tolist()]


def _floats(row: Any) -> Floats:
    return np.array(row, float) if type(row) is list else masked_as_nan(row).astype(float)


def limits_of(model: Model, name: str) -> tuple[float, float] | None:
    """The range of a param, or the limits that a rule's write to a memory would be held to."""
    part = model.named.get(name) or model.named.get(_PLACE.sub("", name))  # or an item's
    if isinstance(part, Variable) and part.kind == "flag":
        return 0.0, 1.0
    if isinstance(part, Param) or (isinstance(part, Variable | FuzzyOutput) and part.clamped):
        return part.low, part.high
    return None


def clamped(program: Program, name: str, values: Floats) -> Floats:
    limits = limits_of(program.model, name)
    return values.clip(*limits) if limits else values


def seeds_of(seed: int, ids: Ids) -> NDArray[np.uint64]:
    return ids.astype(np.uint64) + np.uint64(seed)
