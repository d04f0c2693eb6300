"""What stays the same from one decision to the next: the parts of a brain, as cards."""

from __future__ import annotations

from collections.abc import Container, Iterator

from gumption.model import (
    Chunk,
    Expression,
    FuzzyOutput,
    FuzzyRule,
    Highest,
    Input,
    Model,
    Network,
    Number,
    Part,
    RuleBlock,
    States,
    Table,
    options_of,
)
from gumption.model.text import expression_text, rule_text
from gumption.runtime.pictures.grids import cell_value, labels_of, table_of
from gumption.runtime.pictures.spans import Termed
from gumption.studio.editing.values import Address
from gumption.studio.showing.plain import Data, finite
from gumption.studio.showing.variables import describe_variable


def describe_brain(model: Model, editable: Container[Address]) -> Data:
    return {
        "name": model.name,
        "path": model.source.path if model.source else None,
        "variables": [
            describe_variable(part, model, editable) | _at(part, model)
            for part in model.named.values()
        ],
        "inputs": [part.name for part in model.inputs],
        "params": [part.name for part in model.params],
        "outputs": [part.name for part in model.outputs],
        "cards": list(_cards(model, editable)),
    }


def _cards(model: Model, editable: Container[Address]) -> Iterator[Data]:
    """In the order that things run, so a fuzzy output comes after the last rules for it."""
    last_word = {
        conclusion.variable: position
        for position, part in enumerate(model.parts)
        if isinstance(part, RuleBlock)
        for rule in part.rules
        for conclusion in rule.conclusions
    }
    shaped = [p for p in model.parts if isinstance(p, Termed) and not isinstance(p, Input)]
    blocks = 0
    for position, part in enumerate(model.parts):
        heading = {"name": getattr(part, "name", ""), **_at(part, model)}
        match part:
            case RuleBlock():
                yield heading | _rule_block(part, blocks, model, editable)
                blocks += 1
            case Chunk():
                yield heading | {"kind": "chunk", "size": _count_chunks(part)}
            case States():
                yield heading | _states(part, model)
            case Highest():
                yield heading | {"kind": "contest", "options": options_of(part)}
            case Network():
                yield heading | _network(part)
        for variable in shaped:
            is_due = last_word.get(variable.name) == position
            is_unruled = variable is part and variable.name not in last_word
            if (is_due or is_unruled) and (variable.terms or isinstance(variable, FuzzyOutput)):
                yield {"kind": "shape", "name": variable.name, **_at(variable, model)}


def _at(part: Part, model: Model) -> Data:
    """Where the part is written, if that is in the text on show."""
    place = part.place
    return {"line": place.line if place and place.source is model.source else None}


def _rule_block(block: RuleBlock, number: int, model: Model, editable: Container[Address]) -> Data:
    def describe(index: int, rule: FuzzyRule) -> Data:
        place = rule.place
        return {
            "key": f"{block.name}:{index}:{place.line if place else None}",
            "text": rule_text(rule),
            "span": (place.column - 1, place.length) if place and block.table else None,
            **_at(rule, model),
        }

    rules = [describe(index, rule) for index, rule in enumerate(block.rules)]
    data = {"kind": "rules", "rules": rules, "isEnabled": block.enabled}
    if table := table_of(block, model):
        data |= _table(table, block, number, editable)
    return data


def _table(table: Table, block: RuleBlock, number: int, editable: Container[Address]) -> Data:
    cells = []
    for cell in table.cells:
        address = ("cell", number, *cell.terms)
        value = None if cell.rule is None else cell_value(block.rules[cell.rule])
        if isinstance(value, float) and finite(value) is None:
            value = str(value)
        cells.append(
            {
                "labels": cell.terms,
                "rule": cell.rule,
                "value": value,
                "address": address in editable and address,
            }
        )
    axes = [{"name": a, "labels": ls} for a, ls in zip(table.axes, labels_of(table), strict=True)]
    return {"kind": "table", "name": table.output, "axes": axes, "cells": cells}


def _count_chunks(chunk: Chunk) -> int:
    return 1 + sum(_count_chunks(item) for item in chunk.items if isinstance(item, Chunk))


def _states(machine: States, model: Model) -> Data:
    transitions = [
        {"source": way.source, "target": way.target, "text": rule_text(way), **_at(way, model)}
        for way in machine.transitions
    ]
    return {
        "kind": "states",
        "states": options_of(machine),
        "transitions": transitions,
        "isTimed": not machine.max_min,
    }


def _network(network: Network) -> Data:
    def known(weight: Expression) -> float | None:
        return finite(weight.value) if isinstance(weight, Number) else None

    return {
        "kind": "network",
        "inputs": list(map(expression_text, network.inputs)),
        "outputs": network.outputs,
        "layers": [
            {"activation": layer.activation, "weights": [[*map(known, r)] for r in layer.weights]}
            for layer in network.layers
        ],
    }
