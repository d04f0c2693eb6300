"""Each variable's terms, as the tape computes them."""

from __future__ import annotations

from functools import partial
from itertools import chain
from math import isfinite

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from gumption.analysis.search import Domain, Graph, axes_of, run
from gumption.analysis.search.graph import Floats
from gumption.lower.accumulation import WEIGHTED
from gumption.lower.trace import Curves
from gumption.model import FuzzyOutput, Number, Termed
from gumption.plot.scene import Scene
from gumption.plot.style import (
    GREY,
    MAX_LEGEND_ENTRIES,
    Margins,
    Section,
    label,
    label_width,
    legend,
    line_style,
    truncated,
)
from gumption.tape import Value

_MAX_PANELS = 24
_SAMPLES = 600


def terms_section(scene: Scene) -> Section:
    every = scene.analyser.program.curves.values()
    title, drawn = truncated("Terms", [c for c in every if _has_shapes(scene, c)], _MAX_PANELS)
    legends = [curves.terms for curves in drawn if len(curves.terms) <= MAX_LEGEND_ENTRIES]
    margins = Margins(0.65, 0.55 + label_width(chain(*legends, ["(result)"])), 0.3, 0.35)
    entries = min(max((len(curves.terms) for curves in drawn), default=0), MAX_LEGEND_ENTRIES)
    panels = [partial(_draw, scene, curves) for curves in drawn]
    return Section(title, panels, 2.9, max(1.5, 0.17 * entries), margins)


def _has_shapes(scene: Scene, curves: Curves) -> bool:
    """The terms of a Sugeno output may be formulas for its value, which have no shape to show."""
    part = scene.model.named[curves.name]
    if not (isinstance(part, FuzzyOutput) and part.method in WEIGHTED):
        return bool(curves.terms)
    formulas = (term for term in part.terms if term.shape in ("singleton", "function"))
    return bool(curves.terms) and all(isinstance(term.parameters[0], Number) for term in formulas)


def curves_of(scene: Scene, curves: Curves) -> tuple[Floats, Floats]:
    """Positions along the variable, and a row of degrees for each term."""
    part = scene.model.named[curves.name]
    assert isinstance(part, Termed)
    graph = Graph([*curves.terms.values(), curves.x])
    domains = dict.fromkeys(graph.inputs, Domain(part.low, part.high))
    axis = axes_of(graph, domains)[graph.inputs.index(curves.x)]
    low, high = axis.points[[0, -1]]
    if not isfinite(part.high - part.low) and len(axis.cuts) > 1:
        margin = np.ptp(axis.cuts) / 4
        low, high = max(low, axis.cuts[0] - margin), min(high, axis.cuts[-1] + margin)
    xs = np.unique([*np.linspace(low, high, _SAMPLES), *np.concatenate(axis.cells[:2])])
    xs = xs[(xs >= low) & (xs <= high)]
    return xs, _evaluate_at(scene, curves, list(curves.terms.values()), xs)


def _evaluate_at(scene: Scene, curves: Curves, values: list[Value], xs: Floats) -> Floats:
    analyser = scene.analyser
    row = analyser.usual_row | {slot: scene.values[p.name] for slot, p in analyser.inputs.items()}
    columns = {slot: np.full(len(xs), number) for slot, number in row.items()}
    return run(values, columns | {curves.x: xs}, len(xs))


def _draw(scene: Scene, curves: Curves, axes: Axes) -> None:
    xs, degrees = curves_of(scene, curves)
    lines: list[Artist] = []
    for index, row in enumerate(degrees):
        style, raised = line_style(index), row > 0
        # A term is drawn only down to its feet, so that it hides no other along the floor.
        is_shown = raised | np.r_[raised[1:], False] | np.r_[False, raised[:-1]]
        spike = {"marker": "o", "markevery": raised} if raised.sum() == 1 else {}
        lines += axes.plot(xs, np.where(is_shown, row, np.nan), clip_on=False, **style, **spike)
        axes.fill_between(xs, row, color=style["color"], alpha=0.08, linewidth=0)
    names = list(curves.terms)
    if curves.name in scene.given:
        axes.axvline(scene.given[curves.name], color=GREY, linewidth=1, linestyle="--")
    if curves.outline is not None and scene.given.keys() == scene.values.keys():
        outline = _evaluate_at(scene, curves, [curves.outline], xs)[0]
        lines.append(axes.fill_between(xs, outline, color=GREY, alpha=0.45, linewidth=0))
        names.append("(result)")
    legend(axes, lines, names)
    axes.set_title(label(curves.name))
    axes.set_xlim(*((xs[0], xs[-1]) if len(xs) > 1 else (None, None)))
    axes.set_ylim(0, 1.05 * max(1, degrees[np.isfinite(degrees)].max(initial=0)))
    axes.set_ylabel("degree")
