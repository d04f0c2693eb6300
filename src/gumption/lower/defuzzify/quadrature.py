"""Where to sample fixed sets for a centroid: few points, that serve whatever the strengths are."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from numpy.polynomial.legendre import leggauss

from gumption.lower.defuzzify.aggregation import AggregatedSet, clipped_integrals, graded
from gumption.lower.sets import Floats

Rule = tuple[Floats, Floats]  # positions, and the width that each stands for

_MOST_GAUSS_TERMS = 200
_GAUSS_POINTS = 5  # in each piece of a smooth outline
_GAUSS_ERROR = 1e-6  # in one piece, relative to a set's whole area
_MOST_SPLITS = 40
_BEND_ERROR = 1.5e-4  # at one bend, relative to the area of the set that is clipped there
_FEWEST_CELLS = 256  # over the whole range
_MOST_PARTS = 2  # that one cell of a grid may become


def is_smooth(aggregated: AggregatedSet) -> bool:
    """Whether the norms add no bends to those that the sets have."""
    return (
        aggregated.aggregate in ("sum", "algebraic_sum", "einstein_sum")
        and aggregated.uses("product", "einstein_product")
        and len(aggregated.terms) <= _MOST_GAUSS_TERMS
        and aggregated.is_fixed
        and not any(fuzzy_set.formula for fuzzy_set in aggregated.sets)
    )


def gauss_rule(aggregated: AggregatedSet) -> Rule:
    """Gauss points for a smooth outline."""
    has_norms = aggregated.aggregate == "algebraic_sum" and aggregated.uses("product")
    if has_norms and aggregated.is_piecewise_linear:
        return _exact_rule(aggregated)
    positions, widths = _gauss_points(_smooth_pieces(aggregated), _GAUSS_POINTS)
    return positions.ravel(), widths.ravel()


def _exact_rule(aggregated: AggregatedSet) -> Rule:
    """Straight sides under product and algebraic sum give 1 − Π(1 − aᵢμᵢ), of degree k where k of
    the μᵢ slope. The moment is of degree k + 1, and n points are exact up to degree 2n − 1.
    """
    rules = []
    for ends in pairwise(aggregated.cuts().tolist()):
        sloping = sum(start != end for _, start, end in aggregated.lines(*ends))
        rules.append(_gauss_points(np.array(ends), (sloping + 3) // 2))
    positions, widths = np.concatenate(rules, axis=2)[:, 0]
    return positions, widths


def _gauss_points(edges: Floats, count: int) -> Rule:
    """A row of points for each piece between two edges."""
    nodes, weights = leggauss(count)
    halves = np.diff(edges)[..., None] / 2
    return edges[..., :-1, None] + halves * (nodes + 1), halves * weights


def _smooth_pieces(aggregated: AggregatedSet) -> Floats:
    """Edges of pieces, halved until each one's Gauss points agree with 16 times as many."""
    edges, steps = aggregated.cuts(), graded(np.linspace(0, 1, 17))
    for _ in range(_MOST_SPLITS):
        parts = edges[:-1, None] + np.diff(edges)[:, None] * steps
        rough = _extreme_areas(aggregated, *_gauss_points(edges, _GAUSS_POINTS))
        fine = _extreme_areas(aggregated, *_gauss_points(parts, _GAUSS_POINTS)).sum(axis=-1)
        allowed = _GAUSS_ERROR * fine.sum(axis=1, keepdims=True) + np.finfo(float).tiny
        if not (is_rough := (abs(rough - fine) > allowed).any(axis=0)).any():
            break
        edges = np.union1d(edges, parts[is_rough, len(steps) // 2])
    return edges


def _extreme_areas(aggregated: AggregatedSet, positions: Floats, widths: Floats) -> Floats:
    """Each piece's area under the narrowest and widest outlines that rules can make of each set.

    A weak rule's Einstein product is in proportion to μ / (2 − μ), and the Einstein sum of n rules
    at full strength is about tanh nμ.
    """
    degrees = np.array([fuzzy_set.sample(positions) for fuzzy_set in aggregated.sets])
    narrowest = degrees / (2 - np.minimum(degrees, 1))
    widest = np.tanh(degrees * len(aggregated.terms))
    return np.asarray(np.sum(np.concatenate([narrowest, widest]) * widths, axis=-1))


def respaced(aggregated: AggregatedSet, edges: Floats) -> Floats:
    """The edges of a grid, moved so that its cells are as wide as the sets allow.

    A bend in a cell of width h puts its area out by up to slope × h² / 8. A set bends where a rule
    clips it, so that error is weighed against the set's area when it is clipped at this degree.
    """
    widths = np.diff(edges)
    needed = widths * (_FEWEST_CELLS / (aggregated.high - aggregated.low))  # cells, in each cell
    for fuzzy_set in aggregated.sets:
        before, degree, after = fuzzy_set.sample(edges[:-1] + np.outer((0.25, 0.5, 0.75), widths))
        curve = np.sqrt(abs(before + after - 2 * degree)) * np.sqrt(degree)  # a top has no slope
        error = np.maximum(abs(after - before), 2 * curve) * widths / 4
        allowed = _BEND_ERROR * clipped_integrals(degree, widths[None], degree)[0]
        needed = np.maximum(needed, np.sqrt(error) / np.sqrt(allowed + np.finfo(float).tiny))
    counted = np.cumsum([0, *np.minimum(needed, _MOST_PARTS)])
    pieces = [edges[:1]]
    for first, last in pairwise(np.searchsorted(edges, aggregated.cuts())):
        cells = int(np.ceil(counted[last] - counted[first]))
        steps = np.linspace(counted[first], counted[last], cells + 1)[1:-1]
        pieces += [np.interp(steps, counted, edges), edges[last : last + 1]]
    return np.unique(np.concatenate(pieces))
