"""Laying a block of fuzzy rules out as a table, where a table says exactly the same."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

from gumption.formats.brain.blocks import blocks_of
from gumption.formats.brain.scope import Scope
from gumption.formats.brain.spelling import aligned
from gumption.formats.brain.tables import read_table
from gumption.model import And, Cell, FuzzyRule, Is, Name, Number, Or, RuleBlock, Table
from gumption.model.text import number_text, quoted
from gumption.support.errors import BrainError, Source

_FEWEST_RULES = 4


def table_lines(block: RuleBlock, scope: Scope) -> list[str] | None:
    """A heading and rows, or None if they would not read back as these rules in this order."""
    table = block.table or _found_table(block.rules, scope)
    if table is None:
        return None
    separator = ", " if table.join == "and" else " or "
    heading = f"table {quoted(table.output)} from {separator.join(map(quoted, table.axes))}"
    lines = [heading, *aligned(_grid(table, block.rules))]
    try:
        statements = blocks_of(Source("", "\n  ".join(lines)))[0].statements()
        again = read_table(next(statements), statements, replace(scope, rules=0))
    except BrainError:
        return None
    return lines if again.rules == block.rules else None


def _found_table(rules: tuple[FuzzyRule, ...], scope: Scope) -> Table | None:
    """The layout of rules that all test the same inputs and fill at least half of a grid."""
    if len(rules) < _FEWEST_RULES or not rules[0].conclusions:
        return None
    filled: dict[tuple[str, ...], int] = {}
    axes: tuple[str, ...] = ()
    for index, rule in enumerate(rules):
        operands = rule.condition.operands if isinstance(rule.condition, And | Or) else ()
        tests = [test for test in operands if isinstance(test, Is)]
        axes = axes or tuple(test.variable for test in tests)
        if len(tests) < 2 or axes != tuple(test.variable for test in tests):
            return None
        filled[tuple(test.term for test in tests)] = index
    rows = dict.fromkeys(terms[:-1] for terms in filled)
    columns = scope[axes[-1]].terms or scope[axes[-1]].options
    if not 0 < len(rows) * len(columns) <= 2 * len(rules):
        return None
    cells = (Cell((*row, last), filled.get((*row, last))) for row, last in product(rows, columns))
    is_or = isinstance(rules[0].condition, Or)
    return Table(rules[0].conclusions[0].variable, axes, tuple(cells), "or" if is_or else "and")


def _grid(table: Table, rules: tuple[FuzzyRule, ...]) -> list[list[str]]:
    texts = {
        cell.terms: "-" if cell.rule is None else _cell_text(rules[cell.rule])
        for cell in table.cells
    }
    if len(table.axes) == 1:
        return [[_label(terms[0]), text] for terms, text in texts.items()]
    columns = dict.fromkeys(terms[-1] for terms in texts)
    grid = [[""] * (len(table.axes) - 1) + list(map(_label, columns))]
    for row in dict.fromkeys(terms[:-1] for terms in texts):
        grid.append([*map(_label, row), *(texts.get((*row, last), "-") for last in columns)])
    return grid


def _label(name: str) -> str:
    return name if name in ("true", "false") else quoted(name)


def _cell_text(rule: FuzzyRule) -> str:
    for conclusion in rule.conclusions:
        match conclusion.weight if conclusion.term is None else conclusion.term:
            case str(name) | Name(name):
                return quoted(name)
            case Number(value):
                return number_text(value)
    return "true"
