"""What stays the same from one decision to the next: a brain's variables and its cards."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from math import isfinite

from gumption.formats.brain import keywords
from gumption.model import (
    Each,
    Expression,
    FuzzyOutput,
    FuzzyRule,
    Input,
    Model,
    Named,
    Network,
    Number,
    Param,
    RuleBlock,
    States,
    Table,
    Term,
    Termed,
    names_in,
    options_of,
    terms_of,
)
from gumption.model.text import expression_text, rule_text
from gumption.pictures.ranges import drawn_range, parameter_names
from gumption.pictures.tables import cell_value, labels_of, table_of
from gumption.runtime.explain import Explanation
from gumption.runtime.explain.explainer import program_of
from gumption.runtime.explain.explanation import for_json
from gumption.runtime.explain.trace import TraceNode, is_statement, part_of
from gumption.studio import messages
from gumption.studio.editing.document import Document
from gumption.studio.editing.values import WITH_VERTICES, Address, Position
from gumption.studio.editing.version import Version
from gumption.studio.live.tracks import copied_choice
from gumption.studio.views.curves import Curves
from gumption.studio.views.decision import line_of
from gumption.studio.views.json_data import finite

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
_COMMENT = re.compile(r'(?:[^"#]|"(?:\\.|[^"\\])*")*#+\s*(.*)')


def describe_brain(
    document: Document, version: Version, step: Explanation, curves: Curves
) -> messages.Brain:
    model, editable = step.model, version.addresses
    return messages.Brain(
        name=model.name,
        document=str(id(document)),
        revision=document.revision,
        is_past=version is not document.current,
        text=version.source.text,
        keywords=keywords.highlighted(),
        remembers=bool(program_of(step).memory),
        has_tests=bool(model.tests),
        variables=[_variable(part, model, editable) for part in model.named.values()],
        inputs=[part.name for part in model.inputs],
        params=[part.name for part in model.params],
        outputs=[part.name for part in model.outputs],
        cards=list(_cards(model, step.trace, editable)),
        curves=curves.terms(step, moving=False),
    )


def _cards(
    model: Model, trace: tuple[TraceNode, ...], editable: Editable
) -> Iterator[messages.Card]:
    """In the order that things run, so a fuzzy output comes after the last rules for it."""
    blocks = [part for part in model.parts if isinstance(part, RuleBlock)]
    last_rules = {name: block for block in blocks for name in names_in(block, "writes")}
    numbers = {id(block): number for number, block in enumerate(blocks)}
    nodes = {id(part_of(node)): node for node in trace}
    shaped = [p for p in model.parts if isinstance(p, Termed) and not isinstance(p, Input)]
    for part in model.parts:
        node = nodes.get(id(part))
        if node and is_statement(node) and not copied_choice(part, model):
            line = line_of(part, model)
            card = messages.Card(kind=node.kind, name=node.label, line=line, node=node.index)
            if isinstance(part, RuleBlock):
                card["count"] = len(part.rules)
                if table := table_of(part, model):
                    card["kind"], card["name"] = "table", table.output
                    card["table"] = _table(table, part, numbers[id(part)], editable)
            elif isinstance(part, States):
                card["machine"] = _machine(part)
            elif isinstance(part, Network):
                card["network"] = _network(part)
            elif isinstance(part, Each):
                inputs = [field.name for field in part.inputs]
                card["list"] = messages.Each(capacity=part.capacity, inputs=inputs)
            yield card
        if isinstance(part, Each):
            for field in part.parts:
                if isinstance(field, Termed) and field.terms:
                    line = line_of(field, model)
                    yield messages.Card(kind="shape", name=field.name, line=line, node=None)
        for variable in shaped:
            is_due = last_rules.get(variable.name, variable) is part
            if is_due and (variable.terms or isinstance(variable, FuzzyOutput)):
                outcome = nodes.get(id(variable))
                yield messages.Card(
                    kind="shape",
                    name=variable.name,
                    line=line_of(variable, model),
                    node=outcome.index if outcome else None,
                )


def _table(table: Table, block: RuleBlock, number: int, editable: Editable) -> messages.RuleTable:
    def describe(rule: FuzzyRule) -> messages.Rule:
        span = (rule.place.column - 1, rule.place.length) if rule.place and block.table else None
        return messages.Rule(text=rule_text(rule), span=span)

    cells = [
        messages.Cell(
            labels=cell.terms,
            rule=cell.rule,
            value=None if cell.rule is None else for_json(cell_value(block.rules[cell.rule])),
            address=editable.get(("cell", number, *cell.terms)),
        )
        for cell in table.cells
    ]
    axes = [
        messages.Axis(name=name, labels=list(labels))
        for name, labels in zip(table.axes, labels_of(table), strict=True)
    ]
    return messages.RuleTable(axes=axes, cells=cells, rules=list(map(describe, block.rules)))


def _machine(machine: States) -> messages.Machine:
    return messages.Machine(
        states=options_of(machine),
        transitions=[
            messages.Transition(source=way.source, target=way.target, text=rule_text(way))
            for way in machine.transitions
        ],
        is_timed=not machine.max_min,
        is_crisp=machine.crisp,
    )


def _network(network: Network) -> messages.Network:
    layers = [
        messages.Layer(
            activation=layer.activation, weights=[list(map(_plain, row)) for row in layer.weights]
        )
        for layer in network.layers
    ]
    inputs = list(map(expression_text, network.inputs))
    return messages.Network(inputs=inputs, outputs=network.outputs, layers=layers)


def _plain(expression: Expression) -> float | None:
    return finite(expression.value) if isinstance(expression, Number) else None


def _variable(part: Named, model: Model, editable: Editable) -> messages.Variable:
    options, (low, high), is_bounded = options_of(part), (0.0, 1.0), False
    if isinstance(part, Termed | Param) and not options:
        (low, high), is_bounded = drawn_range(part, model), isfinite(part.high - part.low)
    variable = messages.Variable(
        name=part.name,
        kind="choice" if options else getattr(part, "kind", "number"),
        options=options,
        point=model.point_of.get(part.name),
        field_of=model.list_of[part.name].name if part.name in model.list_of else None,
        low=low,
        high=high,
        is_bounded=is_bounded,
        terms=[_term(part.name, term, editable) for term in terms_of(part)],
        method=part.method if isinstance(part, FuzzyOutput) else None,
    )
    if isinstance(part, Param):
        variable["value"], variable["comment"] = _plain(part.value), _comment(part)
        variable["address"] = editable.get(("param", part.name))
    return variable


def _comment(param: Param) -> str | None:
    """The one on its line, or else the one above it, unless that heads several params."""
    if param.place is None:
        return None
    lines, at = ["", *param.place.source.lines, ""], param.place.line
    if own := _COMMENT.match(lines[at]):
        return own[1].strip()
    if not lines[at - 1].startswith("#") or lines[at + 1].startswith("param"):
        return None
    above = takewhile(lambda line: line.startswith("#"), reversed(lines[:at]))
    return " ".join(line.strip("# ") for line in reversed(list(above)))


def _term(variable: str, term: Term, editable: Editable) -> messages.Term:
    numbers = list(map(_plain, term.parameters))
    points: list[messages.TermPoint | None] = [None] * len(numbers)
    for index, (name, number) in enumerate(zip(parameter_names(term), numbers, strict=True)):
        address = editable.get(("point", variable, term.name, index))
        if number is not None and address:
            points[index] = messages.TermPoint(name=name, value=number, address=address)
    return messages.Term(
        name=term.name,
        shape=term.shape,
        height=term.height,
        spike=numbers[0] if term.shape == "singleton" else None,
        points=points,
        handles=[handle for handle in _handles(term, numbers) if points[handle["point"]]],
    )


def _handles(term: Term, numbers: list[float | None]) -> Iterator[messages.Handle]:
    stride = 2 if term.shape in WITH_VERTICES else 1
    for index, name in enumerate(parameter_names(term)):
        handle = messages.Handle(
            point=index, origin=0.0, scale=1.0, least=None, most=None, degree=0.0, degree_point=None
        )
        if term.shape in _IN_ORDER:
            handle["least"] = numbers[index - stride] if index >= stride else None
            handle["most"] = numbers[index + stride] if index + stride < len(numbers) else None
        if name == "x" and (degree := numbers[index + 1]) is not None:
            handle["degree"], handle["degree_point"] = degree, index + 1
        elif (term.shape, name) in _DISTANCES and (origin := numbers[index - 1]) is not None:
            handle["origin"] = origin
            handle["scale"], handle["degree"] = _DISTANCES[term.shape, name]
        elif name in _HEIGHTS:
            handle["degree"] = 0.5 if "sigmoid" in term.shape else _HEIGHTS[name]
        else:
            continue
        yield handle
