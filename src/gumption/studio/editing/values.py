"""The values that the page can change. Their addresses hold across edits and formats."""

from __future__ import annotations

from dataclasses import replace
from itertools import count
from typing import NamedTuple

from gumption.formats.brain.editing import Value
from gumption.model import Cell, Is, Model, Number, Part, RuleBlock, rewrite, walk
from gumption.runtime.pictures.tables import cell_value, table_of
from gumption.support.errors import Place

Address = tuple[str | int, ...]
"""("param", name), ("point", variable, term, index) or ("cell", block's index, *labels)."""


class Written(NamedTuple):
    value: Value
    place: Place


def values_of(model: Model) -> dict[Address, Written]:
    """Every param, term point and table cell that stands in the model's own .brain text."""
    numbers: dict[Address, Part] = {("param", p.name): p.value for p in model.params}
    for name, part in model.named.items():
        for term in getattr(part, "terms", ()):
            numbers |= {("point", name, term.name, k): n for k, n in enumerate(term.parameters)}
    found: list[tuple[Address, Value, Place | None]] = [
        (address, number.value, number.place)
        for address, number in numbers.items()
        if isinstance(number, Number)
    ]
    for index, block in enumerate(blocks_of(model)):
        for cell in block.table.cells if block.table else ():
            value = None if cell.rule is None else cell_value(block.rules[cell.rule])
            found.append((("cell", index, *cell.terms), value, cell.place))
    return {
        address: Written(value, place)
        for address, value, place in found
        if place and place.source is model.source
    }


def blocks_of(model: Model) -> list[RuleBlock]:
    return [part for part in model.parts if isinstance(part, RuleBlock)]


def tabulated(model: Model) -> Model:
    """The model with grids of rules put in a table's order, where their order means nothing."""

    def arrange(block: Part) -> Part:
        if not isinstance(block, RuleBlock) or block.activation or block.table:
            return block
        table = table_of(block, model)
        read = {test.variable for test in walk(block) if isinstance(test, Is)}
        if table is None or table.output in read:
            return block
        rules = tuple(block.rules[cell.rule] for cell in table.cells if cell.rule is not None)
        numbers = count()
        cells = tuple(Cell(c.terms, None if c.rule is None else next(numbers)) for c in table.cells)
        return replace(block, rules=rules, table=replace(table, cells=cells))

    return rewrite(model, arrange)
