"""A recording's values matched by name to a brain, which may have been edited since."""

from __future__ import annotations

import re
from functools import lru_cache
from math import inf, isfinite

import numpy as np
from numpy.typing import NDArray

from gumption.lower.program import RANDOM_STATE
from gumption.replay.reader import Header, Steps
from gumption.replay.tables import TableVersion, whole
from gumption.runtime.brain import Brain, engine_of
from gumption.runtime.kernels import Tables
from gumption.runtime.saves import Column, columns_of
from gumption.runtime.snapshot import Floats, Ids, Snapshot, brain_name
from gumption.support.errors import BrainError

TOLERANCE = 1e-9  # of a value's range, or else of its size or 1

_UNKNOWN = np.copysign(np.nan, -1)


class Binding:
    """Turns steps under one header into the rows and the results of the brain's `engine`."""

    def __init__(self, brain: Brain, header: Header) -> None:
        model = brain.model
        self.header, self._values = header, model.param_values
        self.engine = engine_of(brain, [c.name for c in header.params if c.name in self._values])
        program = self.engine.program
        columns = columns_of(program)
        self._wanted = [column for column in columns if column.kind == "input"]
        self._inputs = [_place(header.inputs, c.name, c.options) for c in self._wanted]
        self._tables = [
            (c, _place(header.tables, c.name, c.options)) for c in columns if c.kind == "table"
        ]
        self._table = lru_cache(maxsize=32)(self._converted_table)
        self.outputs = [_place(header.outputs, r.name, r.options) for r in program.results]
        self.memory = [_place(header.memory, m.name, m.options) for m in program.memory]
        self.lost_outputs = [c.name for k, c in enumerate(header.outputs) if k not in self.outputs]
        has_lost_inputs = any(k not in self._inputs for k in range(len(header.inputs)))
        if header.brain != brain_name(model) and (self.lost_outputs or has_lost_inputs):
            raise BrainError(
                f"the recording is of another brain: {header.brain!r:.60}, and not '{model.name}'",
                fix="If the brain was renamed, give it its old name in a 'brain' line.",
            )
        recorded = {_field_of(column.name) for column in (*header.inputs, *header.tables)}
        lists = (each for name, each in model.lists.items() if f"{name}.id" in recorded)
        places = [*self._inputs, *(place for _, place in self._tables)]
        wanted = [*self._wanted, *(column for column, _ in self._tables)]
        found = {_field_of(c.name) for c, at in zip(wanted, places, strict=True) if at is not None}
        for part in (*model.inputs, *(part for each in lists for part in each.inputs)):
            if part.name not in found and part.default is None:
                cause = f"the recording does not have the input '{part.name}'"
                raise BrainError(cause, part.place, "Give it a default, or record again.")

    def given(self, steps: Steps) -> Floats:
        """Each row up to its memory: the inputs, the items of lists, dt and the params."""
        model, header, columns = self.engine.model, self.header, []
        for wanted, place in zip(self._wanted, self._inputs, strict=True):
            if place is None:
                columns.append(np.full(len(steps.ids), wanted.initial))
            else:
                recorded = steps.inputs[:, place]
                columns.append(self._as_input(recorded, header.inputs[place], wanted, steps.lines))
        for name, items in self.engine.program.lists.items():
            if items.given is not None:
                counts = columns[len(model.inputs) + items.given]
                if (most := counts.max(initial=0)) > (items.part.capacity or 0):
                    line = steps.lines[counts.argmax()]
                    cause = f"the recording gives '{name}' {most:g} items on line {line}"
                    raise BrainError(cause, items.part.place, "Raise 'up to', or record again.")
        columns += [np.zeros(len(steps.ids))] * (self.engine.layout().dt - len(columns))  # its team
        columns.append(steps.dt)
        params = {}
        for column, row in zip(header.params, steps.before.T[len(header.memory) :], strict=True):
            if column.name in self._values:  # one that the game left alone follows the file
                params[column.name] = np.where(
                    row == column.initial, self._values[column.name], row
                )
        own = Snapshot(0, steps.ids, 0, {}, {}, params).params_in(model)
        return np.column_stack([*columns, *own.values()])

    def tables(self, versions: tuple[TableVersion, ...]) -> Tables:
        """The brain's tables in a step, from one of `Steps.tables`."""
        tables: dict[str, Floats] = {}
        for wanted, place in self._tables:
            if place is not None:
                tables[wanted.name] = self._table(versions[place], place, wanted)
            else:  # a new field has its default, and nothing is taken from a newly claimed list
                each = self.engine.model.list_of.get(wanted.name)
                ids = tables.get(f"{each.name}.id", ()) if each else ()
                default = getattr(self.engine.model.named.get(wanted.name), "default", None)
                tables[wanted.name] = np.full(len(ids), default or 0.0)
        return Tables(tables.values())

    def _converted_table(self, version: TableVersion, place: int, wanted: Column) -> Floats:
        return self._as_input(whole(version), self.header.tables[place], wanted, None)

    def _as_input(
        self, values: Floats, column: Column, wanted: Column, lines: Ids | None
    ) -> Floats:
        numbers = _reindexed(values, column, wanted.options)
        if wanted.options and (lost := np.flatnonzero(numbers < 0)).size:
            part = self.engine.model.named[_field_of(wanted.name)]
            option = column.options[int(values[lost[0]])]
            where = "" if lines is None else f" on line {lines[lost[0]]}"
            raise BrainError(
                f"the input '{part.name}' has no option {option!r:.60}, "
                f"which the recording gives it{where}",
                part.place,
                "Put the option back, or record again.",
            )
        return numbers

    def memory_before(self, steps: Steps) -> Floats:
        """The memory with which each step began. A new agent's is a new agent's of this brain."""
        program, recorded = self.engine.program, steps.before[:, : len(self.header.memory)]
        memory = self._converted(steps.ids, recorded)
        is_new = self.is_new(steps)
        for k, slot in enumerate(program.memory):
            if slot.name not in RANDOM_STATE:
                memory[is_new, k] = slot.initial
        return memory

    def is_new(self, steps: Steps) -> NDArray[np.bool_]:
        """Which steps are the first of a new agent, or the first after a reset."""
        columns = self.header.memory
        recorded, initial = steps.before[:, : len(columns)], np.array([c.initial for c in columns])
        is_initial = (recorded == initial) | (np.isnan(recorded) & np.isnan(initial))
        is_initial[:, [c.name in RANDOM_STATE for c in columns]] = True
        was_set = steps.is_first | steps.changed[:, : len(columns)].any(axis=1)
        is_new: NDArray[np.bool_] = was_set & is_initial.all(axis=1)
        return is_new

    def is_replaced(self, steps: Steps) -> NDArray[np.bool_]:
        """Which steps begin with other memory altogether. Only that changes clocks and states."""
        columns, named = self.header.memory, self.engine.model.named
        program = self.engine.program
        answered = {slot.name for slot in program.memory if slot.of_team}
        for action in program.actions.values():
            answered |= {action.status.name, action.started.name, action.cancelled.name}
        hidden = [
            k
            for k, column in enumerate(columns)
            if _field_of(column.name) not in named and column.name not in answered
        ]
        mask: NDArray[np.bool_] = steps.changed[:, hidden].any(axis=1) | self.is_new(steps)
        return mask | steps.is_first

    def results(self, steps: Steps) -> Floats:
        """The recorded outputs and next memory. An option that the brain has lost is −1."""
        program = self.engine.program
        outputs = np.full((len(steps.ids), len(self.outputs)), _UNKNOWN)
        for k, (result, place) in enumerate(zip(program.results, self.outputs, strict=True)):
            if place is not None:
                column = self.header.outputs[place]
                outputs[:, k] = _reindexed(steps.outputs[:, place], column, result.options)
        memory = self._converted(steps.ids, steps.after)
        memory[:, [place is None for place in self.memory]] = _UNKNOWN
        return np.hstack([outputs, memory])

    def tolerances(self, recorded: Floats) -> Floats:
        """How far each of `results` may be from the brain's own, and still agree."""
        program, widths = self.engine.program, []
        for name in [r.name for r in program.results] + [slot.name for slot in program.memory]:
            part = program.model.named.get(name)
            width = getattr(part, "high", inf) - getattr(part, "low", -inf)
            widths.append(width if isfinite(width) else np.nan)
        sizes = np.abs(np.nan_to_num(recorded, posinf=0, neginf=0))
        scales = np.where(np.isnan(widths), np.maximum(sizes, 1), np.maximum(widths, sizes * 1e-4))
        return scales * TOLERANCE

    def _converted(self, ids: Ids, memory: Floats) -> Floats:
        columns = self.header.memory
        rows = {column.name: row for column, row in zip(columns, memory.T, strict=True)}
        options = {c.name: c.options for c in {c.name: c for c in columns}.values() if c.options}
        with np.errstate(all="ignore"):
            return Snapshot(0, ids, 0, rows, options, {}).memory_in(self.engine.program).T


def _field_of(name: str) -> str:
    """`enemy.health` for `enemy[2].health`."""
    return re.sub(r"\[\d+\]", "", name)


def _place(columns: tuple[Column, ...], name: str, options: tuple[str, ...]) -> int | None:
    """Where the recording has a value of this name, if it is a choice in both or in neither."""
    matches = (
        k for k, c in enumerate(columns) if (c.name, bool(c.options)) == (name, bool(options))
    )
    return next(matches, None)


def _reindexed(values: Floats, column: Column, options: tuple[str, ...]) -> Floats:
    """A recorded column, with each option's index now, or −1 for one that is gone."""
    if not options:
        return values
    index = {option: float(k) for k, option in enumerate(options)}
    moved = np.array([index.get(option, -1.0) for option in column.options])
    return np.where(np.isnan(values), values, moved[np.nan_to_num(values).astype(np.intp)])
