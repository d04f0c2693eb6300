"""Teams: who is in each, what each keeps, and settling what their members did in a step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from math import nan
from typing import Any

import numpy as np

from gumption.lower.program import HOLDING, Claim, ListUse, Memory, SlotUse
from gumption.portable import teams as portable
from gumption.runtime import kernels
from gumption.runtime.explain.team import Holders, TeamView
from gumption.runtime.kernels import Tables
from gumption.runtime.layout import Layout, Storage
from gumption.runtime.snapshot import Floats, Ids, Label, Roster
from gumption.support.arrays import Array
from gumption.support.errors import BrainError
from gumption.tape import Tape, reference, schedule

TEAM_ITEMS = 2**24  # teams times the items of a shared list that is claimed


def joined_by(roster: Roster, given: Any, count: int) -> Roster:
    """With `count` more members, who have a label each or one for all."""
    labels = np.asarray(given.to_numpy() if hasattr(given, "to_numpy") else given, dtype=object)
    if labels.shape not in ((), (count,)):
        raise BrainError(
            f"teams has {labels.size:,} labels, for {count:,} agents",
            fix="Give each agent its team's label, or one label for all of them.",
        )
    numbers = {label: k for k, label in enumerate(roster.labels)}
    listed = labels.reshape(-1).tolist()
    for kind in set(map(type, listed)):
        if not issubclass(kind, str | int | np.integer | np.bool_):
            raise BrainError(f"a team's label is a whole number or a name, not a {kind.__name__}")
    new = np.array([numbers.setdefault(label, len(numbers)) for label in listed], np.int64)
    names = tuple(str(label) if isinstance(label, str) else int(label) for label in numbers)
    return replace(
        roster, labels=names, teams=np.concatenate([roster.teams, np.broadcast_to(new, count)])
    )


def only_label(roster: Roster) -> Label:
    """The team that agents join if the program names none."""
    if len(roster.labels) == 1:
        return roster.labels[0]
    labels = [roster.labels[k] for k in np.flatnonzero(np.bincount(roster.teams))] or roster.labels
    if len(labels) > 1:
        raise BrainError("the crowd has several teams", fix="Say which to join, with teams=.")
    return labels[0] if labels else 0


class _Rules:
    """Each routine that settles a brain's teams, with where its feature lies among the floats."""

    def __init__(self, layout: Layout, storage: Storage) -> None:
        program, team = layout.program, layout.program.team
        assert team is not None
        self._rows = {program.memory[k].name: row for row, k in enumerate(storage.floats)}
        features: list[tuple[Callable[..., None], Any]] = []
        for k, (value, assigned, added, low, high) in enumerate(team.shared):
            rows = self.row(value), self.row(assigned), self.row(added)
            shared = portable.Shared(k, *rows, float(low), float(high))
            features.append((portable.settle_shared, shared))
        for slot in team.slots:
            prize = self._prize(slot.claims, slot.size, slot.held, slot.waited)
            features.append((portable.settle_slot, prize))
        for name, claims in team.claimed:
            is_shared = program.lists[name].part.capacity is None
            settle = portable.settle_shared_list if is_shared else portable.settle_own_list
            features.append((settle, self._prize(claims)))
        self.features = [
            (settle, kernels.packed(settle, feature, native=layout.is_native))
            for settle, feature in features
        ]

    def row(self, memory: Memory | None) -> int:
        return -1 if memory is None else self._rows[memory.name]

    def _prize(
        self,
        claims: Sequence[Claim],
        size: int = 0,
        held: Memory | None = None,
        waited: Memory | None = None,
    ) -> portable.Prize:
        records = [portable.Claim(*map(self.row, claim)) for claim in claims]
        return portable.Prize(len(records), records, size, self.row(held), self.row(waited))


_rules_of = lru_cache(maxsize=16)(_Rules)


class Settler:
    """Settles one set of members, in a block of memory whose rows are `stride` long."""

    def __init__(
        self, layout: Layout, storage: Storage, stride: int, ids: Ids, roster: Roster
    ) -> None:
        team = layout.program.team
        assert team is not None
        self._layout, self._team, self._ids, self._roster = layout, team, ids, roster
        self._rules = _rules_of(layout, storage)
        count, sizes = len(roster.labels), np.bincount(roster.teams, minlength=len(roster.labels))
        self._members = np.argsort(roster.teams, kind="stable")
        self._starts = np.concatenate([[0], np.cumsum(sizes)])
        self.values = np.empty((len(team.shared), count))
        self.writers = np.full((len(team.shared), count), nan)
        for k, each in enumerate(team.shared):
            self.values[k] = each.value.initial
            for table, kept in ((self.values, roster.values), (self.writers, roster.writers)):
                row = kept.get(each.value.name, np.empty(0))
                table[k, : len(row)] = row  # the rest are new teams
        self._uses: list[SlotUse | ListUse] = [*team.slots, *team.claimed]
        claims = max((len(use.claims) for use in self._uses), default=0)
        bids = claims * int(sizes.max(initial=0))
        record = portable.Teams(
            count=count,
            starts=_shared(self._starts),
            members=_shared(self._members),
            ids=_shared(ids[self._members].astype(float)),
            stride=stride,
            values=_shared(self.values),
            writers=_shared(self.writers),
            queue=_shared(np.empty(bids, np.int64)),
            keys=_shared(np.empty(3 * bids)),
        )
        features, native = self._rules.features, layout.is_native
        record = kernels.packed(features[0][0], record, native=native)
        calls = [kernels.routine(settle, record, each, native=native) for settle, each in features]
        self._calls = calls[: len(team.shared) + len(team.slots)]
        self._list_calls = {
            use.name: (call, len(use.claims) * len(ids))
            for use, call in zip(team.claimed, calls[len(self._calls) :], strict=True)
        }

    def settle(self, memory: Any, tables: Tables) -> Tables:
        """Settle the flat block of memory. Returns the tables with what is now taken."""
        for call in self._calls:
            call(memory)
        return self.with_taken(memory, tables) if self._list_calls else tables

    def is_outdated_by(self, tables: Tables, previous: Tables) -> bool:
        """Whether a list that is claimed from has other ids than it had."""
        firsts = (self._layout.program.lists[name].tables[0] for name in self._list_calls)
        return any(tables[k] is not previous[k] for k in firsts)

    def with_taken(self, memory: Any, tables: Tables) -> Tables:
        """Settle only the claims on items."""
        teams = len(self._roster.labels)
        for name, (call, most_held) in self._list_calls.items():
            items = self._layout.program.lists[name]
            if items.part.capacity is None:
                ids = tables[items.tables[0]]
                if teams * len(ids) > TEAM_ITEMS:
                    raise BrainError(
                        f"{teams:,} teams times the {len(ids):,} items of '{name}' is over the "
                        f"limit of {TEAM_ITEMS:,}",
                        fix="Give each part of the world its own crowd and its own items.",
                    )
                taken = np.empty(teams * len(ids))
                call(memory, ids, len(ids), taken)
                tables = tables.having(items.tables[-1], taken)
            else:
                held, starts = np.empty(most_held), np.empty(teams + 1)
                call(memory, held, starts)
                tables = tables.having(items.tables[0], held[: int(starts[-1])])
                tables = tables.having(items.tables[1], starts)
        return tables

    def roster(self) -> Roster:
        """With a copy of what each team keeps now."""
        names = [each.value.name for each in self._team.shared]
        return replace(
            self._roster,
            values=dict(zip(names, self.values.copy(), strict=True)),
            writers=dict(zip(names, self.writers.copy(), strict=True)),
        )

    def view(self, row: int, floats: Floats) -> TeamView:
        """The team of the agent in this row, whose settled memory is among `floats`."""
        number = self._roster.teams[row]
        members = self._members[self._starts[number] : self._starts[number + 1]]

        def column(memory: Memory) -> Any:
            return floats[self._rules.row(memory), members]

        holders = {}
        for use in self._uses:
            ids, bids, items = [np.empty(0, np.int64)], [np.empty(0)], [np.empty(0)]
            for claim in use.claims:
                holds = column(claim.state) == HOLDING
                ids.append(self._ids[members[holds]])
                bids.append(column(claim.bid)[holds])
                items += [column(claim.item)[holds]] if claim.item else []
            held = np.concatenate(items) if use.name in self._list_calls else None
            holders[use.name] = Holders(np.concatenate(ids), np.concatenate(bids), held)
        names = [each.value.name for each in self._team.shared]
        writers = [int(id) if id >= 0 else None for id in self.writers[:, number]]
        return TeamView(
            id=int(self._ids[row]),
            label=str(self._roster.labels[number]),
            size=len(members),
            holders=holders,
            writers=dict(zip(names, writers, strict=True)),
            values=dict(zip(names, self.values[:, number].tolist(), strict=True)),
        )


def drop_dead_claims(layout: Layout, memory: Floats) -> None:
    """After an edit, a claim may be the same as it was while its branch is no longer running."""
    slots, tape = _claims_of(layout)
    for (k, initial), is_live in zip(slots, reference.evaluate(tape, list(memory)), strict=True):
        np.copyto(memory[k], initial, where=np.logical_not(is_live))


@lru_cache(maxsize=16)
def _claims_of(layout: Layout) -> tuple[list[tuple[int, float]], Tape]:
    """The place and initial value of each claim's memory, and a tape that says which are live."""
    memory = layout.program.memory
    slots = [(k, slot.initial) for k, slot in enumerate(memory) if slot.is_live is not None]
    flags = [slot.is_live for slot in memory if slot.is_live is not None]
    return slots, schedule(flags, [slot.before for slot in memory])


def tables_of_team(layout: Layout, tables: Tables, team: int) -> Tables:
    """The tables as they would be if this team were the only one."""
    program, own = layout.program, list(tables)
    if not program.team:
        return Tables(own)
    for use in program.team.claimed:
        items = program.lists[use.name]
        first, last = items.tables[0], items.tables[-1]
        if items.part.capacity is None:
            size = len(tables[first])
            own[last] = tables[last][team * size : (team + 1) * size]
        else:
            start, stop = tables[last][team : team + 2].astype(np.intp)
            own[first], own[last] = tables[first][start:stop], np.array([0.0, stop - start])
    return Tables(own)


def settle_alone(
    layout: Layout, memory: Sequence[float], tables: Sequence[Array]
) -> tuple[list[float], Tables, TeamView | None]:
    """Settle the memory that a lone agent's step left. Also gives its tables and its team."""
    program = layout.program
    whole, floats = Tables.of(tables, len(program.tables)), np.array(memory, float)
    if program.team is None:
        return floats.tolist(), whole, None
    named = dict(zip((slot.name for slot in program.memory), floats[:, None], strict=True))
    values = {
        value.name: named[value.name] - np.where(named[assigned.name], 0, named[added.name])
        for value, assigned, added, *_ in program.team.shared
    }
    alone = np.zeros(1, np.int64)
    settler = Settler(layout, layout.storage(in_bytes=False), 1, alone, Roster((0,), alone, values))
    whole = settler.settle(floats, whole)
    return floats.tolist(), whole, settler.view(0, floats[:, None])


def _shared(numbers: Array) -> Any:
    """A flat view, which gives Python's own numbers to a routine that is not compiled."""
    return numbers.reshape(-1).data
