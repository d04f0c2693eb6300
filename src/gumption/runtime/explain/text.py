"""An explanation as text. Lists and teams apart, it goes by what a node has."""

from __future__ import annotations

from collections.abc import Iterator

from gumption.model import Each, Model, Pick
from gumption.runtime.explain.explainer import TracedStep, readings_of
from gumption.runtime.explain.team import foremost_holders, shared_values
from gumption.runtime.explain.trace import (
    TraceNode,
    has_value,
    is_fuzzy,
    is_line,
    is_one_line,
    is_statement,
    items_in,
    line_text,
    part_of,
    rounded,
)
from gumption.runtime.points import joined

_MARKS = {"fired": "yes", "failed": "no", "skipped": "-", "running": "run"}
_MOST_HOLDERS = 8


def describe(step: TracedStep) -> str:
    readings, outputs = readings_of(step), step.outputs
    inputs = [readings.pop(part.name) for part in step.model.inputs]
    shown = {part.name for part in step.model.outputs}
    values = [node for node in readings.values() if node.label not in shown or node.children]
    sections = [
        _readings("Inputs", inputs, step.model),
        *(_statement(node, "", step.model) for node in step.trace),
        _readings("Values", values, step.model),
        _team(step),
        ["Outputs", *(f"  {name} = {value_text(value)}" for name, value in outputs.items())],
    ]
    return "\n\n".join("\n".join(map(str.rstrip, lines)) for lines in sections if lines)


def _readings(title: str, nodes: list[TraceNode], model: Model) -> list[str]:
    values = joined(model, {node.label: node.value for node in nodes})
    terms = {node.label: node.children for node in nodes if node.value is not None}
    heads = [f"{name} = {value_text(value)}" for name, value in values.items()]
    lines = [title] if nodes else []
    for head, name in zip(heads, values, strict=True):
        degrees = ", ".join(f"{term.label} {rounded(term.degree)}" for term in terms.get(name, ()))
        lines.append(f"  {head:{max(map(len, heads))}}  {degrees}")
    return lines


def _statement(node: TraceNode, indent: str, model: Model) -> list[str]:
    if is_one_line(node):
        (rule,) = node.children
        return [f"{indent}{_place(rule, model)}{rule.label}"]
    if isinstance(part_of(node), Each):
        return list(_list(node, model))
    rows, title = list(_rows(node, f"{indent}  ", model)), node.kind.capitalize()
    if has_value(node):
        heading = f"{node.label} = {_value(node)}" + (f": {node.remark}" if node.remark else "")
        if node.value is None:
            heading = f"{node.label} was not needed"
    elif all(is_fuzzy(child) and is_line(child) for child in node.children) and not node.writes:
        heading = f"{title} that fired" + (f" in {node.label}" if node.label else "")
        return [indent + heading, *rows] if rows else []
    else:
        heading = f"{title} {node.label}".rstrip()
        if node.remark:
            heading += f", {node.remark}" if node.status == "fired" else f" {node.remark}"
    reason = [f"{indent}  {node.reason}"] if node.reason else []
    return [indent + heading, *reason, *rows]


def _value(node: TraceNode) -> str:
    if isinstance(part_of(node), Pick):
        return next((item.label for item in node.children if item.status == "fired"), "none")
    return value_text(node.value)


def _list(node: TraceNode, model: Model) -> Iterator[str]:
    yield f"Each {node.label}: {value_text(node.value)} {'item' if node.value == 1 else 'items'}"
    for item in node.children:
        fields = [child for child in item.children if child.kind == "value"]
        yield from (f"  {line}" for line in _readings(item.label, fields, model) or [item.label])
        for child in item.children[len(fields) :]:
            yield from _statement(child, "    ", model)


def _team(step: TracedStep) -> list[str]:
    team, model = step.team, step.model
    if team is None:
        return []

    def agent(id: int) -> str:
        return "this agent" if id == team.id else f"agent {id}"

    lines = [f"Team {team.label}, of {team.size:,}, as the step ended"]
    for name, holders in team.holders.items():
        count, slot = len(holders.ids), model.slots.get(name)
        lines.append(f"  {name}: {count:,}{f' of {slot.size:,}' if slot else ''} held")
        weighed = list(items_in(step.trace, name))
        for id, bid, item in foremost_holders(team, name, weighed, _MOST_HOLDERS):
            held = "a place" if item is None else f"{name} {item}"
            lines.append(f"    {agent(id)} holds {held}, with a bid of {rounded(bid)}")
        if count > _MOST_HOLDERS:
            lines.append(f"    and {count - _MOST_HOLDERS:,} more")
    for name, value, writer in shared_values(team, model):
        source = (
            "which nobody has written" if writer is None else f"last written by {agent(writer)}"
        )
        lines.append(f"  {name} = {value_text(value)}, {source}")
    return lines


def _rows(parent: TraceNode, indent: str, model: Model) -> Iterator[str]:
    if all(child.status == "skipped" and not child.interrupted for child in parent.children):
        return
    for node in parent.children:
        if is_statement(node) and node.kind != "item" and part_of(node) is not part_of(parent):
            yield from _statement(node, indent, model)
        elif node.label and not (is_fuzzy(node) and node.status == "skipped"):
            remark = f"{node.remark} (interrupted)".lstrip() if node.interrupted else node.remark
            yield f"{indent}{_lead(node, model)}{node.label} {remark}"
            if node.reason:
                yield f"{indent}    {node.reason}"
            yield from _rows(node, f"{indent}  ", model)


def _lead(node: TraceNode, model: Model) -> str:
    if not is_line(node):
        return ""
    line = _place(node, model)
    if is_fuzzy(node):
        return line if node.remark else f"{rounded(node.degree):<8} {line}"
    return f"{_MARKS[node.status]:<4}{line}"


def _place(node: TraceNode, model: Model) -> str:
    place = part_of(node).place
    return f"{line_text(place, model)}: " if place else ""


def value_text(value: object) -> str:
    if isinstance(value, tuple) and any(number is not None for number in value):
        return f"({', '.join(map(value_text, value))})"
    if value is None or isinstance(value, tuple):
        return "(not read)"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return rounded(value) if value.is_integer() else f"{value:.7g}"
    return str(value)
