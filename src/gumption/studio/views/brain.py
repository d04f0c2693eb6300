"""What stays the same from one decision to the next: a brain's variables and its cards."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import isfinite

from gumption.model import (
    Expression,
    FuzzyOutput,
    FuzzyRule,
    Input,
    Model,
    Named,
    Network,
    Number,
    Param,
    Part,
    RuleBlock,
    States,
    Table,
    Term,
    Termed,
    names_in,
    options_of,
)
from gumption.model.text import expression_text, rule_text
from gumption.runtime.explain import Explanation
from gumption.runtime.explain.trace import (
    TraceNode,
    as_data,
    is_fuzzy,
    is_line,
    is_statement,
    part_of,
)
from gumption.runtime.pictures.ranges import drawn_range, parameter_names
from gumption.runtime.pictures.tables import cell_value, labels_of, table_of
from gumption.studio.editing.values import Address, Position
from gumption.studio.live.batch import copied_choice
from gumption.studio.views.json_data import Data, finite

Editable = Mapping[Position, Address]

# The degree at which a parameter's handle sits. Gains and slopes have none.
_HEIGHTS = {
    **dict.fromkeys(("left", "right", "zero_at"), 0.0),
    **dict.fromkeys(("peak", "top_left", "top_right", "one_at", "position", "edge"), 1.0),
    **dict.fromkeys(("centre", "left_centre", "right_centre"), 1.0),
    "half_at": 0.5,
}
# For a parameter that is a distance from the one before it: how much of it away, and the degree.
_DISTANCES = {
    ("gaussian", "deviation"): (1.0, 0.6065),
    ("gaussian_product", "left_deviation"): (-1.0, 0.6065),
    ("gaussian_product", "right_deviation"): (1.0, 0.6065),
    ("bell", "width"): (1.0, 0.5),
    ("cosine", "width"): (0.5, 0.0),
    ("spike", "width"): (0.1, 0.3679),
}
_IN_ORDER = (
    *("triangle", "trapezoid", "rectangle", "points", "spline"),
    *("s_shape", "z_shape", "pi_shape", "semi_ellipse"),
)


def describe_brain(step: Explanation, editable: Editable) -> Data:
    model = step.model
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
        "cards": list(_cards(model, step.trace, editable)),
    }


def describe_node(node: TraceNode, model: Model) -> Data:
    """A node of the trace, as the page's one card for statements draws it."""
    return as_data(node, children=False) | {
        **_at(part_of(node), model),
        "isFuzzy": is_fuzzy(node),
        "isLine": is_line(node),
        "isStatement": is_statement(node),
        "children": [describe_node(child, model) for child in node.children],
    }


def _cards(model: Model, trace: tuple[TraceNode, ...], editable: Editable) -> Iterator[Data]:
    """In the order that things run, so a fuzzy output comes after the last rules for it.

    Tables, state diagrams, nets and terms have a `view` of their own.
    """
    blocks = [part for part in model.parts if isinstance(part, RuleBlock)]
    last_rules = {name: block for block in blocks for name in names_in(block, "writes")}
    numbers = {id(block): number for number, block in enumerate(blocks)}
    nodes = {id(part_of(node)): node for node in trace if is_statement(node)}
    shaped = [p for p in model.parts if isinstance(p, Termed) and not isinstance(p, Input)]
    for part in model.parts:
        if (node := nodes.get(id(part))) and not copied_choice(part, model):
            card = {"kind": node.kind, "name": node.label, "node": node.index, **_at(part, model)}
            if isinstance(part, RuleBlock):
                card |= _rule_block(part, numbers[id(part)], model, editable)
            elif isinstance(part, States):
                card |= _states(part, model)
            elif isinstance(part, Network):
                card |= _network(part)
            yield card
        for variable in shaped:
            is_due = last_rules.get(variable.name, variable) is part
            if is_due and (variable.terms or isinstance(variable, FuzzyOutput)):
                yield {"view": "shape", "name": variable.name, **_at(variable, model)}


def _at(part: Part, model: Model) -> Data:
    """Where the part is written, if that is in the text on show."""
    place = part.place
    return {"line": place.line if place and place.source is model.source else None}


def _rule_block(block: RuleBlock, number: int, model: Model, editable: Editable) -> Data:
    def describe(rule: FuzzyRule) -> Data:
        span = (rule.place.column - 1, rule.place.length) if rule.place and block.table else None
        return {"text": rule_text(rule), "span": span, **_at(rule, model)}

    data: Data = {"count": len(block.rules)}
    if table := table_of(block, model):
        data |= _table(table, block, number, editable) | {"rules": [*map(describe, block.rules)]}
    return data


def _table(table: Table, block: RuleBlock, number: int, editable: Editable) -> Data:
    cells = []
    for cell in table.cells:
        value = None if cell.rule is None else cell_value(block.rules[cell.rule])
        if isinstance(value, float) and finite(value) is None:
            value = str(value)
        cells.append(
            {
                "labels": cell.terms,
                "rule": cell.rule,
                "value": value,
                "address": editable.get(("cell", number, *cell.terms)),
            }
        )
    axes = [{"name": a, "labels": ls} for a, ls in zip(table.axes, labels_of(table), strict=True)]
    return {"kind": "table", "view": "table", "name": table.output, "axes": axes, "cells": cells}


def _states(machine: States, model: Model) -> Data:
    transitions = [
        {"source": way.source, "target": way.target, "text": rule_text(way), **_at(way, model)}
        for way in machine.transitions
    ]
    return {
        "view": "states",
        "states": options_of(machine),
        "transitions": transitions,
        "isTimed": not machine.max_min,
        "isCrisp": machine.crisp,
    }


def _network(network: Network) -> Data:
    def known(weight: Expression) -> float | None:
        return finite(weight.value) if isinstance(weight, Number) else None

    return {
        "view": "network",
        "inputs": list(map(expression_text, network.inputs)),
        "outputs": network.outputs,
        "layers": [
            {"activation": layer.activation, "weights": [[*map(known, r)] for r in layer.weights]}
            for layer in network.layers
        ],
    }


def describe_variable(part: Named, model: Model, editable: Editable) -> Data:
    options = options_of(part)
    data: Data = {
        "name": part.name,
        "kind": "choice" if options else getattr(part, "kind", "number"),
        "options": options,
        "point": model.point_of.get(part.name),
        "terms": [],
    }
    if isinstance(part, Termed | Param) and not options:
        data["low"], data["high"] = drawn_range(part, model)
        data["isBounded"] = isfinite(part.high - part.low)
    if isinstance(part, Param) and isinstance(part.value, Number):
        data |= {"value": finite(part.value.value), "address": editable.get(("param", part.name))}
    if isinstance(part, Termed):
        data["terms"] = [_term(part.name, term, editable) for term in part.terms]
        data["isInput"], data["isFuzzy"] = isinstance(part, Input), isinstance(part, FuzzyOutput)
    return data


def _term(variable: str, term: Term, editable: Editable) -> Data:
    numbers = [finite(p.value) if isinstance(p, Number) else None for p in term.parameters]
    points = [
        {"name": name, "value": number, "address": address}
        if number is not None and (address := editable.get(("point", variable, term.name, index)))
        else None
        for index, (name, number) in enumerate(zip(parameter_names(term), numbers, strict=True))
    ]
    return {
        "name": term.name,
        "shape": term.shape,
        "height": term.height,
        "spike": numbers[0] if term.shape == "singleton" else None,
        "points": points,
        "handles": [handle for handle in _handles(term, numbers) if points[handle["point"]]],
    }


def _handles(term: Term, numbers: list[float | None]) -> Iterator[Data]:
    """Each stands at x = origin + scale × its point's value, which must stay in least..most."""
    stride = 2 if term.shape in ("points", "spline") else 1
    for index, name in enumerate(parameter_names(term)):
        handle: Data = {"point": index, "origin": 0.0, "scale": 1.0, "least": None, "most": None}
        if term.shape in _IN_ORDER:
            handle["least"] = numbers[index - stride] if index >= stride else None
            handle["most"] = numbers[index + stride] if index + stride < len(numbers) else None
        if name == "x" and numbers[index + 1] is not None:
            yield handle | {"degree": numbers[index + 1], "degreePoint": index + 1}
        elif (term.shape, name) in _DISTANCES and numbers[index - 1] is not None:
            scale, degree = _DISTANCES[term.shape, name]
            yield handle | {"origin": numbers[index - 1], "scale": scale, "degree": degree}
        elif name in _HEIGHTS:
            yield handle | {"degree": 0.5 if "sigmoid" in term.shape else _HEIGHTS[name]}
