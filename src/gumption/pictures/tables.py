"""Seeing a block of fuzzy rules as a grid, whether or not it was written as a table."""

from __future__ import annotations

from itertools import product
from math import prod

from gumption.model import (
    And,
    Cell,
    FuzzyRule,
    Is,
    Model,
    Number,
    RuleBlock,
    Table,
    options_of,
    terms_of,
)
from gumption.model.text import expression_text

_MOST_CELLS = 4096
_SPARSEST = 3  # cells for each rule


def table_of(block: RuleBlock, model: Model) -> Table | None:
    """The block's own table, or one for rules that each test the same inputs and set one output."""
    table = block.table or _inferred(block.rules, model)
    return table if table and prod(map(len, labels_of(table))) <= _MOST_CELLS else None


def labels_of(table: Table) -> list[tuple[str, ...]]:
    """The labels along each axis."""
    columns = zip(*(cell.terms for cell in table.cells), strict=True)
    return [tuple(dict.fromkeys(labels)) for labels in columns]


def cell_value(rule: FuzzyRule) -> str | float:
    """What stands for the rule in a table."""
    conclusion = rule.conclusions[0]
    said = conclusion.weight if conclusion.term is None else conclusion.term
    if said is None:
        return "true"
    if isinstance(said, Number):
        return said.value
    return said if isinstance(said, str) else expression_text(said)


def _inferred(rules: tuple[FuzzyRule, ...], model: Model) -> Table | None:
    shapes: set[tuple[str, tuple[str, ...]]] = set()
    filled: dict[tuple[str, ...], int] = {}
    for index, rule in enumerate(rules):
        operands = rule.condition.operands if isinstance(rule.condition, And) else ()
        tests = [test for test in operands if isinstance(test, Is) and not test.hedges]
        if not 2 <= len(tests) == len(operands) or len(rule.conclusions) != 1:
            return None
        shapes.add((rule.conclusions[0].variable, tuple(test.variable for test in tests)))
        filled[tuple(test.term for test in tests)] = index
    if len(shapes) != 1 or len(filled) < max(len(rules), 2):
        return None
    output, axes = shapes.pop()
    labels = [_declared_labels(model, axis) for axis in axes]
    if len(set(axes)) < len(axes) or prod(map(len, labels)) > _SPARSEST * len(rules):
        return None
    return Table(output, axes, tuple(Cell(terms, filled.get(terms)) for terms in product(*labels)))


def _declared_labels(model: Model, name: str) -> tuple[str, ...]:
    part = model.named[name]
    return options_of(part) or tuple(term.name for term in terms_of(part))
