"""The items of a list by name and id, apart from where any one brain's step takes them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gumption.lower.program import ItemList, Program
from gumption.model import Each, Input
from gumption.runtime.explain.explainer import Floats, Tables
from gumption.support.errors import BrainError

Options = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Items:
    """What one step was given for one list, by rising id. Fields have their full names."""

    ids: Floats = field(default_factory=lambda: np.empty(0))
    columns: Mapping[str, Floats] = field(default_factory=dict)
    options: Mapping[str, Options] = field(default_factory=dict)
    held: Floats = field(default_factory=lambda: np.empty(0))  # by the team, of an agent's own list

    @staticmethod
    def of(program: Program, place: ItemList, row: Sequence[float], tables: Tables) -> Items:
        each, own = place.part, [tables[k] for k in place.tables]
        given = row[len(program.inputs) : len(program.inputs) + len(program.given)]
        team = int(given[-1]) if each.name in program.model.claimed else 0
        names = [part.name for part in each.inputs]
        options = {part.name: part.options for part in each.inputs}
        if place.given is None or each.capacity is None:
            ids, *fields = own
            columns = dict(zip(names, fields, strict=False))
            if len(fields) > len(names):
                columns[f"{each.name}.taken"] = fields[-1][team * len(ids) :][: len(ids)]
            return Items(ids, columns, options)
        count, start = int(given[place.given]), place.given + 1
        numbers = np.array(given[start : start + (1 + len(names)) * each.capacity])
        ids, *fields = numbers.reshape(-1, each.capacity)[:, :count]
        items = Items(ids, dict(zip(names, fields, strict=True)), options)
        if not own:
            return items
        held, starts = own
        return replace(items, held=held[int(starts[team]) : int(starts[team + 1])])

    def column(self, part: Input) -> Floats:
        """A field as this brain reads it. One that is new to it has its default, or else 0."""
        spare = part.default or 0.0
        if part.name not in self.columns:
            return np.full(len(self.ids), spare)
        return converted(self.columns[part.name], self.options.get(part.name, ()), part, spare)

    def given(self, each: Each) -> Floats:
        """The list's part of a row."""
        assert each.capacity is not None
        count = min(len(self.ids), each.capacity)
        places = np.zeros((1 + len(each.inputs), each.capacity))
        places[:, :count] = [
            column[:count] for column in (self.ids, *map(self.column, each.inputs))
        ]
        return np.append(count, places)

    def tables(self, each: Each, *, is_claimed: bool) -> list[Floats]:
        """The list's tables, for an agent whose team is the first."""
        if each.capacity is not None:
            return [self.held, np.array([0.0, len(self.held)])] if is_claimed else []
        taken = [Input(f"{each.name}.taken")] if is_claimed else []
        return [self.ids, *map(self.column, (*each.inputs, *taken))]

    def with_item(self, each: Each, id: int, fields: Mapping[str, float]) -> Items:
        """With these fields for that item, which is added if it is new."""
        columns = dict(self.columns) | {part.name: self.column(part) for part in each.inputs}
        ids, row = self.ids, int(self.ids.searchsorted(id))
        if id not in ids:
            if len(ids) == each.capacity:
                raise BrainError(f"'{each.name}' takes up to {each.capacity} items")
            defaults = {part.name: part.default for part in each.inputs}
            ids = np.insert(ids, row, id)
            columns = {n: np.insert(c, row, defaults.get(n) or 0) for n, c in columns.items()}
        for name, number in fields.items():
            columns[name] = columns[name].copy()
            columns[name][row] = number
        return Items(ids, columns, {part.name: part.options for part in each.inputs}, self.held)

    def without(self, id: int) -> Items:
        is_kept = self.ids != id
        columns = {name: column[is_kept] for name, column in self.columns.items()}
        return replace(self, ids=self.ids[is_kept], columns=columns)


def converted(column: Floats, options: Options, part: Input, spare: float) -> Floats:
    """A column of numbers, or of indexes into `options`, as the input of another edit takes it."""
    if options == part.options:
        return column
    result = np.full(len(column), spare)
    for index, option in enumerate(options):
        if option in part.options:
            result[column == index] = part.options.index(option)
    return result
