"""State machines and networks."""

from __future__ import annotations

from cmath import exp, pi
from itertools import pairwise
from typing import TYPE_CHECKING

from gumption.model import Network, Number
from gumption.model.text import expression_text
from gumption.runtime.pictures.svg import FIRE, RULE, SOFT, WIDTH, Panel, colour, line, tag, text

if TYPE_CHECKING:
    from gumption.runtime.explain import records

_RADIUS = 19
_MOST_STATES = 16
_MOST_NEURONS = 16
_ROW = 18
_LABELS = 80  # room at each side of a network


def states_panel(shift: records.Shift, *, lit: bool) -> Panel:
    names = list(shift.after)[:_MOST_STATES]
    reach = max(62, 11 * len(names))
    width = max(WIDTH, 2 * reach + 120)
    turns = {name: exp(2j * pi * (k / len(names) - 0.25)) for k, name in enumerate(names)}
    places = {name: complex(width / 2, reach + 36) + reach * turn for name, turn in turns.items()}
    flows: dict[tuple[str, str], float] = {}
    for flow in shift.flows:
        if flow.source != flow.target and {flow.source, flow.target} <= places.keys():
            pair = flow.source, flow.target
            flows[pair] = flows.get(pair, 0) + (flow.amount or 0)
    drawing = [_arrow(places[a], places[b], lit and moved > 0) for (a, b), moved in flows.items()]
    for index, (name, at) in enumerate(places.items()):
        degree = (shift.after[name] or 0) if lit else 0
        paint = {"fill": colour(index), "stroke": colour(index)}
        label = at.imag + (-_RADIUS - 6 if turns[name].imag < -0.1 else _RADIUS + 13)
        drawing += [
            tag("circle", cx=at.real, cy=at.imag, r=_RADIUS, fill_opacity=degree / 2, **paint),
            text(at.real, at.imag + 4, f"{degree:.2f}" if lit else "", text_anchor="middle"),
            text(at.real, label, name, 110, text_anchor="middle"),
        ]
    height = max(at.imag for at in places.values()) + 36
    return Panel(f"states {shift.name}", "", drawing, height, width)


def _arrow(start: complex, end: complex, is_flowing: bool) -> str:
    """Set a little to one side, to leave room for one that comes back."""
    along = (end - start) / abs(end - start)
    tail, tip = start + along * (_RADIUS + 3 - 5j), end - along * (_RADIUS + 3 + 5j)
    points = (tail, tip, tip - along * (7 + 4j), tip, tip - along * (7 - 4j))
    stroke, width = (FIRE, 2.5) if is_flowing else (SOFT, 1)
    return line([(p.real, p.imag) for p in points], stroke=stroke, stroke_width=width)


def network_panel(network: Network, activity: records.Activity, *, lit: bool) -> Panel:
    layers = [layer[:_MOST_NEURONS] for layer in activity.layers]
    height = _ROW * max(map(len, layers))
    gap = (WIDTH - 2 * _LABELS + 20) / (len(layers) - 1)
    places = [
        [(_LABELS + depth * gap, height / 2 + _ROW * (k - (count - 1) / 2)) for k in range(count)]
        for depth, count in enumerate(map(len, layers))
    ]
    drawing = []
    for layer, (starts, ends) in zip(network.layers, pairwise(places), strict=True):
        for row, end in zip(layer.weights, ends, strict=False):
            for weight, start in zip(row, starts, strict=False):
                size = weight.value if isinstance(weight, Number) else 0
                stroke = colour(size < 0) if size else RULE
                drawing.append(
                    line([start, end], stroke=stroke, opacity=min(0.1 + abs(size) / 3, 0.8))
                )
    for values, points in zip(layers, places, strict=True):
        for value, (x, y) in zip(values, points, strict=True):
            level = (value or 0) if lit else 0
            drawing += [
                tag("circle", cx=x, cy=y, r=6, fill="#fff", stroke=SOFT),
                tag("circle", cx=x, cy=y, r=6, fill=colour(level < 0), opacity=min(1, abs(level))),
            ]
    for source, (x, y) in zip(network.inputs, places[0], strict=False):
        drawing.append(text(x - 10, y + 4, expression_text(source), _LABELS, text_anchor="end"))
    for name, (x, y) in zip(network.outputs, places[-1], strict=False):
        drawing.append(text(x + 10, y + 4, name, _LABELS - 24))
    sizes = "–".join(str(len(layer)) for layer in activity.layers)
    return Panel(f"net {network.name}", sizes, drawing, height)
