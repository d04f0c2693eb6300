"""The values worth trying for each of a brain's inputs, within its declared range."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gumption.analysis.analyser import Analyser, domain_of
from gumption.analysis.search import Axis, Domain, Graph, axes_of, run
from gumption.analysis.search.graph import Floats
from gumption.model import Input
from gumption.tape import Value


@dataclass(frozen=True)
class Scale:
    part: Input
    axis: Axis
    raised: NDArray[np.bool_]  # for each cell, which terms are above 0; no terms if they move

    @property
    def levels(self) -> Floats | None:
        """The only values of a flag, of a choice, or of a code: a number whose terms are spikes."""
        if self.part.kind != "number":
            return np.arange(len(self.part.options) or 2, dtype=float)
        (low, high, points), is_named = self.axis.cells, self.raised.any(axis=1)
        return points[is_named] if is_named.any() and (low == high)[is_named].all() else None

    @property
    def points(self) -> Floats:
        """A value from each interval within which no term starts or stops and no test flips."""
        levels = self.levels
        return self.axis.points if levels is None or self.part.kind == "flag" else levels

    @property
    def sparsest(self) -> Floats:
        """One point for each set of terms above 0 that has no other such set within it."""
        if not self.raised.size or self.levels is not None:
            return self.points
        pairs = zip(self.raised, self.points, strict=True)
        sets = {frozenset(row.nonzero()[0]): x for row, x in pairs}
        return np.array([x for terms, x in sets.items() if not any(s < terms for s in sets)])


def scales_of(analyser: Analyser, values: Iterable[Value]) -> dict[Value, Scale]:
    """Every input's scale, cut at the break points of its terms and of `values`."""
    degrees = {
        node.label: [term.degree for term in node.children if term.degree is not None]
        for node in analyser.program.readings
    }
    terms = (degree for part in analyser.inputs.values() for degree in degrees[part.name])
    graph = Graph([*values, *terms, *analyser.inputs])
    domains = dict.fromkeys(graph.inputs, Domain())
    for slot, part in analyser.inputs.items():
        domains[slot] = Domain(part.low, part.high) if part.kind == "number" else domain_of(part)
    scales = {}
    for slot, axis in zip(graph.inputs, axes_of(graph, domains), strict=True):
        if given := analyser.inputs.get(slot):
            own = degrees[given.name] if Graph(degrees[given.name]).inputs == [slot] else []
            scales[slot] = Scale(given, axis, run(own, {slot: axis.points}, len(axis.points)).T > 0)
    return scales
