"""What joins an exported agent to the portable routines for saves and recordings.

They see its values as one array, in the order of its `Layout`. A language's frame copies the
fields in and out with the lines given here, and provides what `portable.text` lists.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable
from typing import Any

from gumption.export.checks import checks
from gumption.export.emitter import Emitter
from gumption.export.interface import Field
from gumption.export.routines import Routines
from gumption.portable import recordings, saves
from gumption.portable.reader import type_of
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
        sizes = recordings.Sizes(
            inputs=len(out.inputs),
            params=len(self._params),
            memory=len(self._memory),
            outputs=len(out.outputs),
            has_output=[1] * len(out.outputs),
        )
        writer = Routines(out)
        self.functions = writer.functions(
            saves.write_save,
            saves.load_save,
            saves.write_header,
            recordings.write_step,
            *more_routines,
        )
        self.constants = [
            writer.constant("layout", self.layout, type_of(saves.Layout)),
            writer.constant("sizes", sizes, type_of(recordings.Sizes)),
        ]
        self.records = writer.records()

    def slots(self) -> dict[str, str | list[str]]:
        """For a frame's templates. Each array that they name has room for `count` numbers."""
        out, first = self._out, self.layout.first_param
        state = [*self._params, *self._memory]
        return {
            "checks": checks(out),
            "step": out.step(),
            "count": str(self.layout.entry_count),
            # It tells this edit of the brain from others, when code is swapped in a running game.
            "edition": str(zlib.crc32("".join([*out.step(), *self.constants]).encode()) >> 1),
            "get_state": self._copies("values", state, first),
            "get_step": [
                *self._copies("values", out.inputs),
                out.assignment(out.element("values", first - 1), "dt"),
                *self._copies("results", [*out.outputs, *self._memory]),
            ],
            "get_pins": [
                out.assignment(out.element("pins", k), out.is_pinned(param))
                for k, param in enumerate(self._params, first)
            ],
            "set_state": [
                *(
                    out.assignment(out.text(f), out.from_number(f, out.element("values", k)))
                    for k, f in enumerate(state, first)
                ),
                *(out.pin(p, out.element("pins", k)) for k, p in enumerate(self._params, first)),
            ],
        }

    def _copies(self, array: str, fields: list[Field], first: int = 0) -> list[str]:
        out = self._out
        return [
            out.assignment(out.element(array, k), out.as_number(field))
            for k, field in enumerate(fields, first)
        ]
