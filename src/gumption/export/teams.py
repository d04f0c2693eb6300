"""The team object: its shared lists, and what joins its members to `portable.teams`.

A team settles before each step as well as after. That changes nothing unless the game has added,
removed, reset or loaded a member since, so none of those needs to tell the team. The lines here
read a `team`, whose `members` lie in the order of their ids.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from gumption.export.emitter import NTH, Emitter
from gumption.export.interface import Field, Items
from gumption.export.lists import gathering, too_many
from gumption.export.names import Namespace
from gumption.export.routines import Routines
from gumption.export.statements import Expression, Operation
from gumption.lower import program
from gumption.portable import teams
from gumption.portable.reader import type_of

_OWN = "(?i:inputs|members|recorders|teams|has_?stepped|step|add|remove|reload)"
_NO_FEATURES = program.Team((), (), ())
_PLACE_OF_NO_MEMORY = -1


class Storage(NamedTuple):
    """One of a team's arrays. It needs `each` numbers for each of `per`, or else just so many."""

    name: str
    kind: str  # "number" or "int"
    each: int
    per: Expression | None


class Team:
    def __init__(self, out: Emitter, writer: Routines) -> None:
        self._out, self._writer, interface = out, writer, out.interface
        self._features = interface.program.team or _NO_FEATURES
        self._names = Namespace(f"{out.syntax.keywords}|{_OWN}")
        self.storage: list[Storage] = []
        self.members = self._own("members")
        self.count = Operation("length", (self.members,))
        self._member = Operation("item", (self.members, NTH))
        self._places: dict[Field, int] = {}  # of the memory that settling reads, in a member's part
        self.constants: list[str] = []
        self._routines: dict[Callable[..., Any], None] = {}
        self._values = self._array("values", len(self._features.shared))
        self._memory = self._own("memory")
        self.lists = [items for items in interface.lists if items.capacity is None]
        self._tables = {
            column: self._array(column.name, 1, self._length(items))
            for items in self.lists
            for column in items.columns
        }
        self._settling = self._calls()
        self.routines = list(self._routines)
        self.slots: dict[str, str | list[str]] = {
            "teams_type": writer.record_name(type_of(teams.Teams)),
            "join": self._join(),
            "settle": self._settle(),
            "lend": self._lend(is_trial=False),
        }

    def trials(self, step: str) -> list[str]:
        """Lines that find a later member's fault before any has stepped. `step` steps the nth."""
        out = self._out
        if not out.interface.is_trial:
            return []
        lines = [*self._lend(is_trial=True), *step.split("\n")]
        return out.each(self.count, out.when(Operation("gt", (NTH, "0")), lines))

    def preparation(self, most_items: str = "") -> list[str]:
        """Lines that check the shared lists, make room, and notice what the game has written."""
        out, refusals, gatherings = self._out, [], []
        for items in self.lists:
            given, length = self._given(items), self._length(items)
            ids = self._array(f"{items.name} as given", 1, length)
            order = self._array(f"{items.name} order", 1, length, "int")
            columns = [self._tables[column] for column in items.columns]
            refusals += too_many(out, items, given, most_items)
            gatherings += gathering(out, items, given, [ids, order, *columns])
        has_stepped = self._own("has stepped")
        starting = [
            out.store(self._values, str(number), self._field(shared.value).initial)
            for number, shared in enumerate(self._features.shared)
        ]
        return [
            *refusals,
            *self._growth(),
            *gatherings,
            *out.when(Operation("not", (has_stepped,)), [*starting, self._set(has_stepped, True)]),
            *out.each(self.count, self._noticing()),
        ]

    # Names.

    def _own(self, name: str) -> Operation:
        return Operation("member", ("team", Namespace("").claim(name, self._out.syntax.fields)))

    def _array(
        self, name: str, each: int, per: Expression | None = None, kind: str = "number"
    ) -> Operation:
        spelled = self._names.claim(name, self._out.syntax.fields)
        self.storage.append(Storage(spelled, kind, each, per))
        return Operation("member", ("team", spelled))

    def _given(self, items: Items) -> str:
        return f"{self._out.text(self._own('inputs'))}.{self._out.name(items.field)}"

    def _length(self, items: Items) -> Operation:
        return Operation("length", (self._given(items),))

    def _field(self, memory: program.Memory) -> Field:
        return self._out.interface.reads[memory.before]

    def _place(self, memory: program.Memory | None) -> int:
        if memory is None:
            return _PLACE_OF_NO_MEMORY
        return self._places.setdefault(self._field(memory), len(self._places))

    def _of_member(self, field: Field) -> str:
        return self._out.field_of(self._member, field)

    def _set(self, target: Expression, value: Expression) -> str:
        return self._out.assignment(self._out.text(target), self._out.text(value))

    # Settling.

    def _calls(self) -> list[str]:
        """One for each shared memory, slot and claimed list."""
        features, lines = self._features, []
        for number, shared in enumerate(features.shared):
            places = map(self._place, (shared.value, shared.assigned, shared.added))
            value, assigned, added = places
            record = teams.Shared(number, value, assigned, added, shared.low, shared.high)
            lines.append(self._call(teams.settle_shared, shared.value.name, record))
        for slot in features.slots:
            prize = self._prize(slot.claims, slot.size, slot.held, slot.waited)
            lines.append(self._call(teams.settle_slot, slot.name, prize))
        for name, claims in features.claimed:
            (items,) = (items for items in self._out.interface.lists if items.name == name)
            prize = self._prize(claims, 0, None, None)
            if items.capacity is None:
                length = self._length(items)
                taken = self._tables[items.claims[0]] = self._array(f"{name} taken", 1, length)
                ids = self._tables[items.columns[0]]
                lines.append(self._call(teams.settle_shared_list, name, prize, ids, length, taken))
            else:
                held = self._array(f"{name} held", len(claims), self.count)
                starts = self._array(f"{name} starts", 2)
                self._tables |= dict(zip(items.claims, (held, starts), strict=True))
                lines.append(self._call(teams.settle_own_list, name, prize, held, starts))
        return lines

    def _prize(
        self,
        claims: tuple[program.Claim, ...],
        size: int,
        held: program.Memory | None,
        waited: program.Memory | None,
    ) -> teams.Prize:
        records = [teams.Claim(*map(self._place, claim)) for claim in claims]
        return teams.Prize(len(records), records, size, self._place(held), self._place(waited))

    def _call(self, routine: Callable[..., Any], name: str, record: Any, *more: Expression) -> str:
        out, writer = self._out, self._writer
        self._routines[routine] = None
        name = f"settled {len(self.constants) + 1} {name[:24]}"
        kind = type_of(record.__class__)
        self.constants.append(writer.constant(name, record, kind))
        arguments = (self._own("teams"), writer.constant_name(name), self._memory, *more)
        return out.text(out.call(routine.__name__, *arguments)) + out.syntax.terminator

    def _settle(self) -> list[str]:
        out, width, features = self._out, len(self._places), self._features
        claims = max((len(use.claims) for use in features.slots), default=0)
        claims = max([claims, *(len(use.claims) for use in features.claimed)])
        self._array("memory", width, self.count)
        arrays = {
            "starts": self._array("starts", 2, kind="int"),
            "members": self._array("places", 1, self.count, "int"),
            "ids": self._array("ids", 1, self.count),
            "values": self._values,
            "writers": self._array("writers", len(features.shared)),
            "queue": self._array("queue", claims, self.count, "int"),
            "keys": self._array("bids", 3 * claims, self.count),
        }
        record = self._own("teams")
        fields: dict[str, Expression] = {"count": "1", "stride": "1", **arrays}
        cells = {field: f"{NTH} * {width} + {k}" for field, k in self._places.items()}
        gather = [
            out.store(arrays["members"], NTH, f"{NTH} * {width}"),
            out.store(arrays["ids"], NTH, Operation("from_counter", (NTH,))),
            *(
                out.store(self._memory, at, out.as_number(f, self._member))
                for f, at in cells.items()
            ),
        ]
        scatter = [
            self._set(self._of_member(f), out.from_number(f, self._cell(self._memory, at)))
            for f, at in cells.items()
        ]
        return [
            *(
                self._set(Operation("member", (record, self._writer.field_name(name))), value)
                for name, value in fields.items()
            ),
            out.store(arrays["starts"], "0", "0"),
            out.store(arrays["starts"], "1", self.count),
            *out.each(self.count, gather),
            *self._settling,
            *(out.each(self.count, scatter) if scatter else []),
        ]

    def _cell(self, array: Expression, index: str) -> str:
        return self._out.text(Operation("lookup", (array, index)))

    def _growth(self) -> list[str]:
        """Arrays grow when the team or a list does, unless the language fixes their sizes."""
        out, lines = self._out, []
        if "new_ints" not in out.syntax.operations:
            return []
        for name, kind, each, per in self.storage:
            array = Operation("member", ("team", name))
            needed: Expression = str(each)
            room = needed
            if per is not None:
                needed = per if each == 1 else Operation("mul", (needed, per))
                room = Operation("mul", (str(2 * each), per))
            if each:
                is_short = Operation("lt", (Operation("room", (array,)), needed))
                lines += out.when(is_short, [self._set(array, Operation(f"new_{kind}s", (room,)))])
        return lines

    # Members.

    def _join(self) -> list[str]:
        """An `agent` takes the team's shared memory, or brings its own before the first step."""
        out, flags = self._out, self._out.interface.team_flags
        is_member, is_new = (out.field_of("agent", flag) for flag in flags)
        taking = []
        for number, shared in enumerate(self._features.shared):
            field, value = self._field(shared.value), self._cell(self._values, str(number))
            taking.append(self._set(out.field_of("agent", field), out.from_number(field, value)))
        return [
            *out.refusal(is_member, "the agent is in a team, which alone may step it"),
            self._set(is_member, True),
            *out.when(self._own("has stepped"), [*taking, self._set(is_new, False)]),
        ]

    def _noticing(self) -> list[str]:
        """Shared memory that the game has set or loaded counts as assigned. A reset does not."""
        out, lines = self._out, []
        is_new = self._of_member(out.interface.team_flags[1])
        for number, shared in enumerate(self._features.shared):
            field = self._field(shared.value)
            last = Operation(
                "select", (is_new, field.initial, self._cell(self._values, str(number)))
            )
            differs = Operation("ne", (out.as_number(field, self._member), last))
            is_plain = Operation("eq", (self._of_member(self._field(shared.added)), 0.0))
            assigning = self._set(self._of_member(self._field(shared.assigned)), 1.0)
            lines += out.when(Operation("and_then", (differs, is_plain)), [assigning])
        return [*lines, self._set(is_new, False)]

    def _lend(self, *, is_trial: bool) -> list[str]:
        """Lines that show a member the team's tables."""
        lines = [self._set(self._of_member(field), table) for field, table in self._tables.items()]
        if flag := self._out.interface.is_trial:
            lines.append(self._set(self._of_member(flag), is_trial))
        for items in self._out.interface.lists:
            if items.capacity is None:
                size: Expression = Operation("from_counter", (self._length(items),))
                lines.append(self._set(self._of_member(items.count), size))
            elif items.claims:
                held, starts = items.claims
                assert held.count is not None
                size = self._cell(self._tables[starts], "1")
                lines.append(self._set(self._of_member(held.count), size))
        return lines
