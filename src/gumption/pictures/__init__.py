"""Brains and explanations as SVG, drawn with no other library: a panel for each part."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from gumption.formats.brain.writer import statement_lines
from gumption.model import Each, Network, Pick, RuleBlock, Slot, States, Termed
from gumption.pictures.diagrams import network_panel, states_panel
from gumption.pictures.rules import Row, listed, node_panels, table_panel
from gumption.pictures.svg import INK, RULE, SOFT, WIDTH, Panel, shown, tag, text
from gumption.pictures.tables import table_of
from gumption.pictures.terms import terms_panel
from gumption.runtime.explain.explainer import TracedStep, readings_of
from gumption.runtime.explain.trace import part_of

_COLUMNS = 3
_PADDING = 12
_GAP = 10
_HEADING = 34
_MOST_PANELS = 36
_PITCH = WIDTH + 2 * _PADDING + _GAP


def picture(decision: TracedStep, *, lit: bool) -> str:
    """The brain that made `decision`. If `lit`, it also shows what happened in it."""
    model = decision.model
    if lit:
        summary = ", ".join(f"{name} = {shown(v)}" for name, v in decision.outputs.items())
    else:
        sides = (model.grouped(p.name for p in parts) for parts in (model.inputs, model.outputs))
        inputs, outputs = sides
        summary = f"{', '.join([*inputs, *model.lists])} → {', '.join(outputs)}"
    panels = list(islice(_panels(decision, lit), _MOST_PANELS + 1))
    if len(panels) > _MOST_PANELS:
        panels[-1] = Panel("and more", "gumption studio shows it all", [], 0)
    bottoms, drawing, right = [52.0] * _COLUMNS, [], 2.0 * _PITCH
    for panel in panels:
        is_wide = panel.width > WIDTH + 1
        columns = range(_COLUMNS) if is_wide else [bottoms.index(min(bottoms))]
        x, y = _GAP + columns[0] * _PITCH, max(bottoms[column] for column in columns)
        drawing.append(_framed(panel, x, y))
        right = max(right, x + panel.width + 2 * _PADDING)
        for column in columns:
            bottoms[column] = y + _HEADING + panel.height + _PADDING + _GAP
    width, height = right + _GAP, max(bottoms)
    return tag(
        "svg",
        tag("rect", width=width, height=height, rx=10, fill="#f4f4f1"),
        text(_GAP + 2, 24, model.name, right / 1.4, font_size=15, font_weight=600),
        text(_GAP + 2, 41, summary, right, fill=SOFT),
        *drawing,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width:g} {height:g}",
        width=width,
        height=height,
        font_family="Helvetica, Arial, sans-serif",
        font_size=11,
        fill=INK,
    )


def _framed(panel: Panel, x: float, y: float) -> str:
    width, height = panel.width + 2 * _PADDING, _HEADING + panel.height + _PADDING
    room = panel.width / 2
    return tag(
        "g",
        tag("rect", width=width, height=height, rx=8, fill="#fff", stroke=RULE),
        text(_PADDING, 21, panel.title, room if panel.detail else 2 * room, font_weight=600),
        text(width - _PADDING, 21, panel.detail, room, fill=SOFT, text_anchor="end"),
        tag("g", *panel.drawing, transform=f"translate({_PADDING} {_HEADING})"),
        transform=f"translate({x:g} {y:g})",
    )


def _panels(decision: TracedStep, lit: bool) -> Iterator[Panel]:
    """Terms, tables, state diagrams and nets have views of their own. Any other node is a list."""
    nodes = {id(part_of(node)): node for node in decision.trace}
    readings = readings_of(decision)
    for part in decision.model.parts:
        node = nodes.get(id(part))
        if isinstance(part, Termed) and part.terms:
            yield terms_panel(part, decision, readings.get(part.name, node) if lit else None)
        elif isinstance(part, Each | Pick | Slot) and not lit:
            yield from _as_declared(part, decision)
        elif node is None:
            continue
        elif isinstance(part, RuleBlock) and (table := table_of(part, decision.model)):
            yield table_panel(part, table, node.children if lit else ())
        elif isinstance(part, States):
            yield states_panel(node, lit=lit)
        elif isinstance(part, Network):
            yield network_panel(part, node, lit=lit)
        else:
            yield from node_panels(node, lit=lit)


def _as_declared(part: Each | Pick | Slot, decision: TracedStep) -> Iterator[Panel]:
    """A brain at rest has no items to trace, so these are shown as text and terms."""
    lines = statement_lines(part, decision.model)
    rows = [Row(line.strip(), depth=(len(line) - len(line.lstrip())) // 2) for line in lines]
    yield listed(f"{type(part).__name__.lower()} {part.name}", "", rows)
    if not isinstance(part, Each):
        return
    for field in part.parts:
        if isinstance(field, Termed) and field.terms:
            yield terms_panel(field, decision, None)
