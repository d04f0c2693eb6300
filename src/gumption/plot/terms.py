"""Each variable's terms, as the tape computes them."""

from __future__ import annotations

from functools import partial
from math import isfinite

import numpy as np
from matplotlib.axes import Axes

from gumption.analysis.search import Domain, Graph, axes_of, run
from gumption.analysis.search.graph import Floats
from gumption.lower.notes import Drawn
from gumption.lower.votes import WEIGHTED
from gumption.model import Define, FuzzyOutput, Input, Number, Variable
from gumption.plot.scene import Scene
from gumption.plot.style import (
    GREY,
    MOST_KEYS,
    Margins,
    Section,
    first_few,
    label,
    legend,
    line_style,
    room_for,
)
from gumption.tape import Value

_MOST_PANELS = 24
_SAMPLES = 600


def terms_section(scene: Scene) -> Section:
    drawn = [note for note in scene.subject.notes(Drawn) if _has_shapes(scene, note)]
    title, drawn_first = first_few("Terms", drawn, _MOST_PANELS)
    names = [name for note in drawn_first if len(note.terms) <= MOST_KEYS for name in note.terms]
    margins = Margins(0.65, 0.55 + room_for([*names, "(result)"]), 0.3, 0.35)
    height = max(1.5, 0.17 * min(max((len(n.terms) for n in drawn_first), default=0), MOST_KEYS))
    return Section(title, [partial(_draw, scene, n) for n in drawn_first], 2.9, height, margins)


def _has_shapes(scene: Scene, note: Drawn) -> bool:
    """The terms of a Sugeno output may be formulas for its value, which have no shape to show."""
    part = scene.model.named[note.name]
    if not (isinstance(part, FuzzyOutput) and part.method in WEIGHTED):
        return bool(note.terms)
    formulas = (term for term in part.terms if term.shape in ("singleton", "function"))
    return bool(note.terms) and all(isinstance(term.parameters[0], Number) for term in formulas)


def curves_of(scene: Scene, note: Drawn) -> tuple[Floats, Floats]:
    """Positions along the variable, and a row of degrees for each term."""
    part = scene.model.named[note.name]
    assert isinstance(part, Input | Variable | Define | FuzzyOutput)
    graph = Graph([*note.terms.values(), note.x])
    domains = dict.fromkeys(graph.inputs, Domain(part.low, part.high))
    axis = axes_of(graph, domains)[graph.inputs.index(note.x)]
    low, high = axis.points[[0, -1]]
    if not isfinite(part.high - part.low) and len(axis.cuts) > 1:
        margin = np.ptp(axis.cuts) / 4
        low, high = max(low, axis.cuts[0] - margin), min(high, axis.cuts[-1] + margin)
    xs = np.unique([*np.linspace(low, high, _SAMPLES), *np.concatenate(axis.cells[:2])])
    xs = xs[(xs >= low) & (xs <= high)]
    return xs, _along(scene, note, list(note.terms.values()), xs)


def _along(scene: Scene, note: Drawn, values: list[Value], xs: Floats) -> Floats:
    subject = scene.subject
    row = subject.usual_row | {slot: scene.values[p.name] for slot, p in subject.inputs.items()}
    columns = {slot: np.full(len(xs), number) for slot, number in row.items()}
    return run(values, columns | {note.x: xs}, len(xs))


def _draw(scene: Scene, note: Drawn, axes: Axes) -> None:
    xs, degrees = curves_of(scene, note)
    lines = []
    for index, row in enumerate(degrees):
        style, raised = line_style(index), row > 0
        # A term is drawn only down to its feet, so that it hides no other along the floor.
        is_shown = raised | np.r_[raised[1:], False] | np.r_[False, raised[:-1]]
        spike = {"marker": "o", "markevery": raised} if raised.sum() == 1 else {}
        lines += axes.plot(xs, np.where(is_shown, row, np.nan), clip_on=False, **style, **spike)
        axes.fill_between(xs, row, color=style["color"], alpha=0.08, linewidth=0)
    names = list(note.terms)
    if note.name in scene.given:
        axes.axvline(scene.given[note.name], color=GREY, linewidth=1, linestyle="--")
    if note.outline is not None and scene.given.keys() == scene.values.keys():
        outline = _along(scene, note, [note.outline], xs)[0]
        handles = [*lines, axes.fill_between(xs, outline, color=GREY, alpha=0.45, linewidth=0)]
        legend(axes, handles, [*names, "(result)"])
    else:
        legend(axes, lines, names)
    axes.set_title(label(note.name))
    axes.set_xlim(*((xs[0], xs[-1]) if len(xs) > 1 else (None, None)))
    axes.set_ylim(0, 1.05 * max(1, degrees[np.isfinite(degrees)].max(initial=0)))
    axes.set_ylabel("degree")
