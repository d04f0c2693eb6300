"""A variable's terms, with its value and the shape that rules cut from them."""

from __future__ import annotations

from math import isfinite

import numpy as np
from numpy.typing import NDArray

from gumption.model import FuzzyOutput, Number, Termed
from gumption.pictures.ranges import drawn_range, sample_points
from gumption.pictures.svg import (
    FIRE,
    INK,
    LETTER,
    RULE,
    SOFT,
    WIDTH,
    Panel,
    colour,
    line,
    shown,
    text,
)
from gumption.runtime.explain.explainer import TracedStep
from gumption.runtime.explain.trace import TraceNode

_HEIGHT = 70
_MOST_TERMS = 24


def terms_panel(part: Termed, decision: TracedStep, node: TraceNode | None) -> Panel:
    """`node` is the variable's reading or outcome, if the panel is to show a decision."""
    low, high = drawn_range(part, decision.model)
    xs = sample_points(part, low, high)
    value, lit = node and node.value, node is not None
    weakest_first = sorted(node.children if node else (), key=lambda term: term.degree or 0)
    degrees = {term.label: term.degree for term in weakest_first}
    curves = decision.degrees(part.name, xs)
    is_cut = lit and isinstance(part, FuzzyOutput)
    outline = decision.outline(part.name, xs) if is_cut else np.zeros(xs.shape)
    tallest = max(1.0, float(np.nan_to_num(outline).max()), *(term.height for term in part.terms))

    def across(x: float) -> float:
        return (min(max(x, low), high) - low) / (high - low) * WIDTH

    def points(ys: NDArray[np.float64]) -> list[tuple[float, float]]:
        heights = _HEIGHT * (1 - np.clip(np.nan_to_num(ys) / tallest, 0, 1))
        return list(zip(map(across, xs), heights, strict=True))

    drawing = [line([(0, _HEIGHT), *points(outline), (WIDTH, _HEIGHT)], fill=FIRE, opacity=0.6)]
    x, y = 0.0, _HEIGHT + 30
    for index, term in enumerate(part.terms[:_MOST_TERMS]):
        path = points(curves[term.name])
        if term.shape == "singleton":
            spikes = [at.value for at in term.parameters if isinstance(at, Number)]
            path = [(across(at), end) for at in filter(isfinite, spikes) for end in (0, _HEIGHT)]
        label = f"{term.name} {degrees.get(term.name) or 0:.2f}" if lit else term.name
        room = min(len(label) * LETTER + 22, WIDTH)
        x, y = (0, y + 15) if x + room > WIDTH + 8 else (x, y)
        drawing += [
            line(path, stroke=colour(index), stroke_width=1.5),
            line([(x, y - 4), (x + 8, y - 4)], stroke=colour(index), stroke_width=8),
            text(x + 12, y, label),
        ]
        x += room
    drawing += [
        line([(0, _HEIGHT), (WIDTH, _HEIGHT)], stroke=RULE, stroke_width=2),
        text(0, _HEIGHT + 13, shown(float(low)), fill=SOFT),
        text(WIDTH, _HEIGHT + 13, shown(float(high)), fill=SOFT, text_anchor="end"),
    ]
    if isinstance(value, float) and value == value:
        drawing.append(line([(across(value), -3), (across(value), _HEIGHT + 3)], stroke=INK))
    return Panel(part.name, shown(value) if lit else "", drawing, y + 4)
