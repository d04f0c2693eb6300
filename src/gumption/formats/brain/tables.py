"""Reading tables of fuzzy rules. The last input runs across the top, the others down the side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from gumption.formats.brain.rules import read_settings
from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.tokens import Cursor
from gumption.model import (
    And,
    Cell,
    Conclusion,
    Expression,
    FuzzyRule,
    Is,
    Name,
    Not,
    Number,
    Or,
    RuleBlock,
    Table,
)
from gumption.support import limits
from gumption.support.errors import BrainError, Place, suggest

_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


class Entry(NamedTuple):
    """A label or a cell: a name, a number, or None for a dash."""

    value: str | float | None
    place: Place


_Label = tuple[str, Expression]


def read_table(cursor: Cursor, body: Iterator[Cursor], symbols: SymbolTable) -> RuleBlock:
    first = cursor.take()
    output = cursor.name("the name of an output")
    symbols.require(output.text, cursor.place(output))
    cursor.expect("from", f"Write it like 'table {output.text} from distance, power'.")
    axes, join = _read_axes(cursor, symbols)
    place = cursor.since(first)
    block = read_settings(cursor, RuleBlock(output.text, (), place=place))
    rows = [entries_of(line) for line in body]
    if not rows:
        raise BrainError("this table has no cells", place, "Put its rows on the lines below.")
    rules: list[FuzzyRule] = []
    cells: dict[tuple[str, ...], Cell] = {}
    for labels, entry in _labelled_cells(rows, axes, symbols):
        terms, tests = zip(*labels, strict=True)
        if terms in cells:
            cause = f"the table already has a cell for {', '.join(terms)}"
            raise BrainError(cause, entry.place, "Remove the repeated row or column.")
        symbols.count_rule(entry.place)
        conclusion = _conclusion(output.text, entry, symbols)
        cells[terms] = Cell(terms, len(rules) if conclusion else None, place=entry.place)
        if conclusion:
            joined = And if join == "and" else Or
            condition = joined(tests, place=entry.place) if len(tests) > 1 else tests[0]
            rules.append(FuzzyRule(condition, (conclusion,), place=entry.place))
    table = Table(output.text, axes, tuple(cells.values()), join, place=place)
    return replace(block, rules=tuple(rules), table=table)


def _read_axes(
    cursor: Cursor, symbols: SymbolTable
) -> tuple[tuple[str, ...], Literal["and", "or"]]:
    axes, joins = [], set()
    while True:
        axis = cursor.name("the name of an input")
        symbols.read(axis.text, cursor.place(axis))
        axes.append(axis.text)
        if len(axes) > limits.NESTING:
            cause = f"the table is over the limit of {limits.NESTING} inputs"
            raise cursor.error(cause, "Write it as 'rules'.", axis)
        if cursor.token.key == "," and cursor.peek().key in ("and", "or", "then"):
            cursor.take()
        if cursor.token.key not in (",", "and", "or") or cursor.peek().key == "by":
            return tuple(axes), "or" if "or" in joins else "and"
        joins.add(cursor.token.key)
        if joins >= {"and", "or"}:
            raise cursor.error("a table cannot mix 'and' with 'or'", "Write it as 'rules'.")
        cursor.take()


def entries_of(cursor: Cursor) -> list[Entry]:
    entries = []
    while not cursor.done:
        token = cursor.token
        if token.kind == "name":
            entries.append(Entry(token.text, cursor.place(cursor.take())))
        elif cursor.at_number and (token.kind == "number" or token.touches(cursor.peek())):
            entries.append(Entry(cursor.number().value, cursor.since(token)))
        elif token.key == "-":
            entries.append(Entry(None, cursor.place(cursor.take())))
        else:
            raise cursor.expected("a name, a number or '-'", "Separate cells with spaces.")
    return entries


def _labelled_cells(
    rows: list[list[Entry]], axes: Sequence[str], symbols: SymbolTable
) -> Iterator[tuple[list[_Label], Entry]]:
    """Each cell with its label on every axis."""
    if len(axes) == 1 and _runs_down(rows, axes[0], symbols):
        for label, cell in rows:
            yield [_label(axes[0], label, symbols)], cell
        return
    side = axes[:-1]
    columns = [_label(axes[-1], entry, symbols) for entry in rows[0]]
    if len(rows) == 1:
        raise BrainError("this table has no rows", rows[0][0].place, "Add them below this line.")
    for row in rows[1:]:
        labels = [_label(axis, entry, symbols) for axis, entry in zip(side, row, strict=False)]
        if len(row) != len(side) + len(columns):
            raise BrainError(
                f"this row has {max(0, len(row) - len(side))} cells for {len(columns)} columns",
                row[-1].place,
                "Give each column one cell, and write '-' where there is no rule.",
            )
        for column, cell in zip(columns, row[len(side) :], strict=True):
            yield [*labels, column], cell


def _runs_down(rows: list[list[Entry]], axis: str, symbols: SymbolTable) -> bool:
    """Whether a table of one input has a label and a cell on each line."""
    if any(len(row) != 2 for row in rows):
        return False
    if len(rows) != 2:
        return True
    (corner, right), (below, _) = ((entry.value for entry in row) for row in rows)
    labels = _labels(axis, symbols)
    across, down = (other in labels and other != corner for other in (right, below))
    if across and down and right != below:
        raise BrainError(
            "this table could be read across or down", rows[0][0].place, "Write it as 'rules'."
        )
    return not across


def _labels(axis: str, symbols: SymbolTable) -> tuple[str, ...]:
    symbol = symbols[axis]
    return tuple(_TRUTH) if symbol.is_flag else symbol.terms or symbol.options


def _label(axis: str, entry: Entry, symbols: SymbolTable) -> _Label:
    name, place = entry
    if symbols[axis].is_flag and isinstance(name, str) and name.lower() in _TRUTH:
        flag = Name(axis, place=place)
        return ("true", flag) if _TRUTH[name.lower()] else ("false", Not(flag, place=place))
    symbols.require(axis, place)
    if not isinstance(name, str) or name not in _labels(axis, symbols):
        fix = suggest(place.span, _labels(axis, symbols))
        raise BrainError(f"'{axis}' has no term or option '{place.span}'", place, fix)
    return name, Is(axis, name, place=place)


def _conclusion(output: str, entry: Entry, symbols: SymbolTable) -> Conclusion | None:
    value, place = entry
    symbol = symbols[output]
    labels = _labels(output, symbols)
    if value is None:
        return None
    if not isinstance(value, str):
        number = Number(value, place=place)
        if symbol.is_flag:
            return Conclusion(output, None, weight=number, place=place)
        return Conclusion(output, number, place=place)
    if symbol.is_flag and value.lower() in _TRUTH:
        return Conclusion(output, None, place=place) if _TRUTH[value.lower()] else None
    if value in labels:
        return Conclusion(output, value, place=place)
    if value in symbols.declared and not (symbol.options or symbol.is_flag):
        return Conclusion(output, Name(value, place=place), place=place)
    fix = suggest(value, labels or symbols.declared)
    raise BrainError(f"'{output}' has no term or option '{value}'", place, fix)
