"""The table of an agent's values, from which every language saves, loads and records."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from gumption.export.emitter import Emitter
from gumption.export.formatting import Lines, rows
from gumption.export.interface import Field
from gumption.lower.program import RANDOM_STATE
from gumption.model import States
from gumption.runtime import recording, saves
from gumption.runtime.saves import Column, encode_name
from gumption.runtime.snapshot import limits_of

_SECTIONS = {"input": "inputs", "output": "outputs", "param": "params"}
_ORDER = ("inputs", "outputs", "memory", "params")
_CONSTANTS = {
    "SAVE": saves.FORMAT,
    "VERSION": str(saves.VERSION),
    "RECORDING": f"{recording.FORMAT} {recording.VERSION}",
    "BASE": str(saves.CHECKSUM_BASE),
    "MODULUS": str(saves.CHECKSUM_MODULUS),
    "NOT_A_SAVE": saves.NOT_A_SAVE,
    "OTHER_VERSION": saves.OTHER_VERSION,
    "DAMAGED": saves.DAMAGED,
    "OTHER_BRAIN": saves.OTHER_BRAIN,
}


class Row(NamedTuple):
    """Its words are encoded, so they need no escapes. Its numbers are as the language has them."""

    field: Field
    kind: str
    name: str
    initial: str
    low: str
    high: str
    is_limited: bool
    options: list[str]


class Machine(NamedTuple):
    """The rows of a fuzzy state machine's degrees, whose names all start with `prefix`."""

    prefix: str
    first: int
    end: int
    adds_to_one: str


class Table:
    """Inputs, outputs, the random state, other memory and params, counted from `base`."""

    def __init__(self, out: Emitter, base: int = 0) -> None:
        self._out, self._base = out, base
        program = out.interface.program
        fields = {(f.section, f.name): f for held in out.sections.values() for f in held}
        self.rows = sorted(
            (
                self._row(fields[_SECTIONS.get(column.kind, "memory"), column.name], column)
                for column in saves.columns_of(program)
            ),
            key=lambda row: (
                _ORDER.index(row.field.section),
                row.field not in out.interface.random_state,
            ),
        )
        places = {(r.field.section, r.field.name): k for k, r in enumerate(self.rows, base)}
        self.machines = []
        for part in program.model.parts:
            if isinstance(part, States) and not part.crisp:
                kept = [s.name for s in part.states if s.degree is None]
                if found := [places["memory", f"{part.name}.{state}"] for state in kept]:
                    prefix, adds = encode_name(f"{part.name}."), out.text(not part.max_min)
                    self.machines.append(Machine(prefix, found[0], found[-1] + 1, adds))
        self.memory = len(out.inputs) + len(out.outputs)
        self.params = self.memory + len(out.sections.get("memory", ()))

    def fill(self, template: str, **values: str | Lines) -> str:
        """`Emitter.fill`, with the formats' constants and the places where sections begin."""
        random = sum(row.field.name in RANDOM_STATE for row in self.rows[self.memory : self.params])
        return self._out.fill(
            template,
            NAME=encode_name(saves.brain_name(self._out.interface.model)),
            MEMORY=str(self._base + self.memory),
            AFTER_RANDOM=str(self._base + self.memory + random),
            PARAMS=str(self._base + self.params),
            COUNT=str(len(self.rows)),
            **_CONSTANTS,
            **values,
        )

    def getters(self) -> list[str]:
        return [self._out.as_number(row.field) for row in self.rows]

    def setters(self) -> list[str]:
        """Statements that take the memory and the params from `values`."""
        out = self._out
        return [
            out.syntax.assignment.format(
                name=out.text(row.field), value=out.from_number(row.field, f"values[{k}]")
            )
            for k, row in enumerate(self.rows, self._base)
            if k - self._base >= self.memory
        ]

    def listed(self, words: Iterable[str], opening: str, closing: str) -> str:
        """Strings between brackets, on lines of their own if they are many."""
        lines = rows(f'"{word}"' for word in words)
        if len(lines) == 1 and len(lines[0]) < 48:
            return opening + lines[0].removesuffix(",") + closing
        indented = (self._out.syntax.indent + line for line in lines)
        return "\n".join([opening.rstrip(), *indented, closing.lstrip()])

    def _row(self, field: Field, column: Column) -> Row:
        out, limits = self._out, limits_of(self._out.interface.model, column.name)
        is_limited = limits is not None and column.kind in ("memory", "param")
        low, high = limits if limits and is_limited else (-float("inf"), float("inf"))
        initial, least, most = (out.text(float(x)) for x in (column.initial, low, high))
        name, options = encode_name(column.name), list(map(encode_name, column.options))
        return Row(field, column.kind, name, initial, least, most, is_limited, options)
