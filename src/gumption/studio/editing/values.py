"""The values that the page can change, each known by what it is and not by where it stands."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count
from typing import NamedTuple
from zlib import crc32

from gumption.formats.brain.editing import Value
from gumption.model import Cell, Is, Model, Number, Part, RuleBlock, rewrite, terms_of, walk
from gumption.pictures.ranges import parameter_names
from gumption.pictures.tables import cell_value, table_of
from gumption.support.errors import Place

WITH_VERTICES = ("points", "spline")

Address = tuple[str | int, ...]
"""("param", name), ("term", variable, term, shape, parameter) or ("table", output, condition).

Values that share those names, as the vertices of one `points` term do, add k and n: the kth of n.
"""

Position = tuple[str | int, ...]
"""("param", name), ("point", variable, term, index) or ("cell", block's index, *labels).

It holds only within one version of a brain.
"""


class Written(NamedTuple):
    value: Value
    place: Place | None
    position: Position
    fingerprint: str = ""  # its term's numbers, or a sum of its table, to know it again by


def values_of(model: Model) -> dict[Address, Written]:
    """Every param, term point and table cell that stands in the model's own .brain text."""
    found = [
        (names, written)
        for names, written in chain(_params(model), _points(model), _cells(model))
        if written.place and written.place.source is model.source
    ]
    totals, seen, values = Counter(names for names, _ in found), Counter[Address](), {}
    for names, written in found:
        seen[names] += 1
        values[names if totals[names] == 1 else (*names, seen[names], totals[names])] = written
    return values


def names_of(address: Address) -> Address:
    return address[:-2] if isinstance(address[-1], int) else address


def describe_address(address: Address) -> str:
    match address:
        case ("term", variable, term, shape, parameter, *order):
            number = f" {order[0]}" if order else ""
            words = f"{parameter}{number} of the {shape}".replace("_", " ")
            return f"{words} '{term}' of {variable}"
        case ("table", output, condition, *_):
            return f"{output} when {condition}"
    return str(address[1])


def _params(model: Model) -> Iterator[tuple[Address, Written]]:
    for param in model.params:
        if isinstance(param.value, Number):
            address = ("param", param.name)
            yield address, Written(param.value.value, param.value.place, address)


def _points(model: Model) -> Iterator[tuple[Address, Written]]:
    for variable, part in model.named.items():
        for term in terms_of(part):
            numbers = [getattr(number, "value", None) for number in term.parameters]
            pairs = zip(parameter_names(term), term.parameters, strict=True)
            for index, (name, number) in enumerate(pairs):
                if isinstance(number, Number):
                    position = ("point", variable, term.name, index)
                    written = Written(number.value, number.place, position, repr(numbers))
                    yield ("term", variable, term.name, term.shape, name), written


def _cells(model: Model) -> Iterator[tuple[Address, Written]]:
    for index, block in enumerate(part for part in model.parts if isinstance(part, RuleBlock)):
        if (table := block.table) is None:
            continue
        values = [None if c.rule is None else cell_value(block.rules[c.rule]) for c in table.cells]
        fingerprint = str(crc32(repr(values).encode()))
        for cell, value in zip(table.cells, values, strict=True):
            tests = sorted(zip(table.axes, cell.terms, strict=True))  # the same if transposed
            condition = f" {table.join} ".join(f"{axis} is {label}" for axis, label in tests)
            written = Written(value, cell.place, ("cell", index, *cell.terms), fingerprint)
            yield ("table", table.output, condition), written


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
