"""What joins an exported agent to the portable routines, chiefly those for saves and recordings.

They see its values as one array, in the order of its `Layout`. A language's frame copies the
fields in and out with the lines given here, and provides what `portable.text` lists.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable
from typing import Any

from gumption.export.checks import checks
from gumption.export.emitter import NTH, Emitter
from gumption.export.interface import Field
from gumption.export.routines import Routines
from gumption.export.statements import Operation
from gumption.export.teams import Team
from gumption.portable import recordings, saves
from gumption.portable.reader import type_of
from gumption.portable.sorting import sort_by_id
from gumption.runtime.saves import columns_of, layout_of


class Saving:
    def __init__(self, out: Emitter, *more_routines: Callable[..., Any]) -> None:
        interface, self._out = out.interface, out
        self._params = out.sections.get("params", [])
        self._memory = out.sections.get("memory", [])
        columns = columns_of(interface.program)
        self.layout = layout_of(
            interface.model, columns, interface.fixed_params, interface.program.former_names
        )
        self._given = [
            field
            for items in interface.lists
            if items.capacity is not None
            for field in (items.count, *items.columns)
        ]
        sizes = recordings.Sizes(
            inputs=self.layout.first_param - 1,
            params=len(self._params),
            memory=len(interface.program.memory),
            outputs=len(out.outputs),
            has_output=[1] * len(out.outputs),
        )
        writer = Routines(out)
        self.team = Team(out, writer) if interface.team_flags else None
        self.functions = writer.functions(
            saves.write_save,
            saves.load_save,
            saves.write_header,
            recordings.write_step,
            *more_routines,
            *([recordings.write_table] if interface.tables else []),
            *([sort_by_id] if interface.lists else []),
            *(self.team.routines if self.team else []),
        )
        self.constants = [
            writer.constant("layout", self.layout, type_of(saves.Layout)),
            writer.constant("sizes", sizes, type_of(recordings.Sizes)),
            *(self.team.constants if self.team else []),
        ]
        self.records = writer.records()

    def slots(self) -> dict[str, str | list[str]]:
        """For a frame's templates. Each array that they name has room for `count` numbers."""
        out, first = self._out, self.layout.first_param
        state = [*self._params, *self._memory]
        return {
            # A team checks all its members before it steps any.
            "checks": [] if self.team else checks(out),
            "member_checks": checks(out),
            "step": out.step(),
            "count": str(self.layout.entry_count),
            # It tells this edit of the brain from others, when code is swapped in a running game.
            "edition": str(zlib.crc32("".join([*out.step(), *self.constants]).encode()) >> 1),
            "get_state": self._copies("values", state, first),
            "get_step": [
                *self._copies("values", [*out.inputs, *self._given]),
                out.assignment(out.element("values", first - 1), "dt"),
                *self._copies("results", [*out.outputs, *self._memory]),
                *(
                    out.call("record_table", "recorder", str(index), table, self._size(table))
                    + out.syntax.terminator
                    for index, table in enumerate(out.interface.tables)
                ),
            ],
            "get_pins": [
                out.assignment(out.element("pins", k), out.is_pinned(param))
                for k, param in enumerate(self._params, first)
            ],
            "set_state": [
                *self._copies_back(state, first),
                *(out.assignment(out.text(f), "false") for f in out.interface.team_flags[1:]),
                *(out.pin(p, out.element("pins", k)) for k, p in enumerate(self._params, first)),
            ],
        }

    def _size(self, table: Field) -> Operation:
        assert table.count is not None
        return Operation("to_place", (table.count,))

    def _copies(self, array: str, fields: list[Field], at: int = 0) -> list[str]:
        out, lines = self._out, []
        for field in fields:
            if field.count:
                is_used = Operation("lt", (NTH, field.count))
                number = Operation("lookup", (field, NTH))
                value = Operation("select", (is_used, number, float(field.initial)))
                lines += out.each(str(field.length), [out.store(array, f"{at} + {NTH}", value)])
            else:
                lines.append(out.assignment(out.element(array, at), out.as_number(field)))
            at += field.length or 1
        return lines

    def _copies_back(self, fields: list[Field], at: int) -> list[str]:
        out, lines = self._out, []
        for field in fields:
            if field.count:
                number = Operation("lookup", ("values", f"{at} + {NTH}"))
                lines += out.each(str(field.length), [out.store(field, NTH, number)])
            else:
                value = out.from_number(field, out.element("values", at))
                lines.append(out.assignment(out.text(field), value))
            at += field.length or 1
        return lines
