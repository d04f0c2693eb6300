"""State machines and networks."""

from __future__ import annotations

from cmath import exp, pi
from itertools import pairwise

from gumption.model import Network, Number, Transition
from gumption.model.text import expression_text
from gumption.pictures.svg import FIRE, RULE, SOFT, WIDTH, Panel, colour, line, tag, text
from gumption.runtime.explain.trace import TraceNode, part_of

_RADIUS = 19
_MOST_STATES = 16
_MOST_NEURONS = 16
_ROW = 18
_LABELS = 80  # room at each side of a network


def states_panel(machine: TraceNode, *, lit: bool) -> Panel:
    degrees = {node.label: node.degree for node in machine.children if node.kind == "state"}
    names = list(degrees)[:_MOST_STATES]
    reach = max(62, 11 * len(names))
    width = max(WIDTH, 2 * reach + 120)
    turns = {name: exp(2j * pi * (k / len(names) - 0.25)) for k, name in enumerate(names)}
    places = {name: complex(width / 2, reach + 36) + reach * turn for name, turn in turns.items()}
    held = {node.label for node in machine.children if node.kind == "state" and node.value}
    flows: dict[tuple[str, str], bool] = {}
    for node in machine.children:
        if isinstance(way := part_of(node), Transition):
            for source in [way.source] if way.source else names:
                if source != way.target and places.keys() >= {source, way.target}:
                    moved = node.status == "fired" and (bool(way.source) or source in held)
                    flows[source, way.target] = flows.get((source, way.target), False) or moved
    drawing = [_arrow(places[a], places[b], lit and moved) for (a, b), moved in flows.items()]
    for index, (name, at) in enumerate(places.items()):
        degree = (degrees[name] or 0) if lit else 0
        paint = {"fill": colour(index), "stroke": colour(index)}
        label = at.imag + (-_RADIUS - 6 if turns[name].imag < -0.1 else _RADIUS + 13)
        drawing += [
            tag("circle", cx=at.real, cy=at.imag, r=_RADIUS, fill_opacity=degree / 2, **paint),
            text(at.real, at.imag + 4, f"{degree:.2f}" if lit else "", text_anchor="middle"),
            text(at.real, label, name, 110, text_anchor="middle"),
        ]
    height = max(at.imag for at in places.values()) + 36
    return Panel(f"states {machine.label}", "", drawing, height, width)


def _arrow(start: complex, end: complex, is_flowing: bool) -> str:
    """Set a little to one side, to leave room for one that comes back."""
    along = (end - start) / abs(end - start)
    tail, tip = start + along * (_RADIUS + 3 - 5j), end - along * (_RADIUS + 3 + 5j)
    points = (tail, tip, tip - along * (7 + 4j), tip, tip - along * (7 - 4j))
    stroke, width = (FIRE, 2.5) if is_flowing else (SOFT, 1)
    return line([(p.real, p.imag) for p in points], stroke=stroke, stroke_width=width)


def network_panel(network: Network, node: TraceNode, *, lit: bool) -> Panel:
    layers = [layer.children[:_MOST_NEURONS] for layer in node.children]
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
    for neurons, points in zip(layers, places, strict=True):
        for neuron, (x, y) in zip(neurons, points, strict=True):
            level = float(neuron.value or 0) if lit else 0
            drawing += [
                tag("circle", cx=x, cy=y, r=6, fill="#fff", stroke=SOFT),
                tag("circle", cx=x, cy=y, r=6, fill=colour(level < 0), opacity=min(1, abs(level))),
            ]
    for source, (x, y) in zip(network.inputs, places[0], strict=False):
        drawing.append(text(x - 10, y + 4, expression_text(source), _LABELS, text_anchor="end"))
    for name, (x, y) in zip(network.outputs, places[-1], strict=False):
        drawing.append(text(x + 10, y + 4, name, _LABELS - 24))
    sizes = "–".join(str(len(layer.children)) for layer in node.children)
    return Panel(f"net {network.name}", sizes, drawing, height)
