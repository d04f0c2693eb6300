"""A whole brain as one picture: a panel for each part, in the order of its file."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from gumption.model import Chunk, Highest, Model, Network, RuleBlock, States, walk
from gumption.runtime.explain import records
from gumption.runtime.pictures.diagrams import network_panel, states_panel
from gumption.runtime.pictures.grids import table_of
from gumption.runtime.pictures.rules import chunk_panel, contest_panel, rules_panel, table_panel
from gumption.runtime.pictures.spans import Termed, resting_value
from gumption.runtime.pictures.svg import INK, RULE, SOFT, WIDTH, Panel, shown, tag, text
from gumption.runtime.pictures.terms import terms_panel

if TYPE_CHECKING:
    from gumption.runtime.explain import Explanation

_COLUMNS = 3
_PADDING = 12
_GAP = 10
_HEADING = 34
_MOST_PANELS = 36
_PITCH = WIDTH + 2 * _PADDING + _GAP


def resting_inputs(model: Model) -> list[float]:
    """Inputs for a decision to draw a brain by, when no decision in particular is meant."""
    return [resting_value(part, model) for part in model.inputs]


def picture(decision: Explanation, *, lit: bool) -> str:
    """The brain that made `decision`. If `lit`, it also shows what happened in it."""
    model = decision.model
    if lit:
        summary = ", ".join(f"{name} = {shown(v)}" for name, v in decision.outputs.items())
    else:
        summary = " → ".join(", ".join(p.name for p in ps) for ps in (model.inputs, model.outputs))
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


def _panels(decision: Explanation, lit: bool) -> Iterator[Panel]:
    # Chunks and nets need not have names of their own, so their records are taken in turn.
    searches = (step for step in decision.steps if isinstance(step, records.Search))
    activities = (step for step in decision.steps if isinstance(step, records.Activity))
    for part in decision.model.parts:
        if isinstance(part, Termed) and part.terms:
            yield terms_panel(part, decision, lit=lit)
        elif isinstance(part, RuleBlock):
            strengths = _strengths(part, decision) if lit else {}
            table = table_of(part, decision.model)
            yield table_panel(part, table, strengths) if table else rules_panel(part, strengths)
        elif isinstance(part, Chunk):
            for search in islice(searches, sum(isinstance(p, Chunk) for p in walk(part))):
                yield from [chunk_panel(search, lit=lit)] if search.rules else []
        elif isinstance(part, States):
            yield states_panel(decision.states[part.name], lit=lit)
        elif isinstance(part, Highest):
            yield contest_panel(decision.contests[part.name], lit=lit)
        elif isinstance(part, Network):
            yield network_panel(part, next(activities), lit=lit)


def _strengths(block: RuleBlock, decision: Explanation) -> dict[int, float]:
    lines = {index: rule.place and rule.place.line for index, rule in enumerate(block.rules)}
    return {
        rule.index: rule.strength
        for rule in decision.rules
        if rule.block == block.name and lines.get(rule.index, -1) == rule.line
    }
