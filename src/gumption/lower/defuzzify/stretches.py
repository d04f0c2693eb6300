"""A walk's cells, arranged so that a decision spends nothing on what cannot change its answer."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gumption.lower.defuzzify.outline import Outline
from gumption.lower.sets import Floats, FuzzySet

_MOST_SHARES = 2_000  # summed over all stretches, each of which has code of its own


class Stretch(NamedTuple):
    """Neighbouring cells, with the degree in each of the sets that are above 0 there."""

    middles: Floats
    widths: Floats
    degrees: dict[FuzzySet, Floats]


def stretches(outline: Outline, middles: Floats, widths: Floats) -> list[Stretch]:
    """Join the cells over which no set changes, and split the range where a set begins or ends."""
    sets = outline.sets
    degrees = np.array([each.sample(middles) for each in sets])
    firsts = _changes(degrees)[:-1]
    moments, widths = np.add.reduceat([middles * widths, widths], firsts, axis=1)
    middles = np.divide(moments, widths, out=middles[firsts], where=widths > 0)
    degrees = degrees[:, firsts]

    present = degrees != 0
    bounds = _changes(present)
    shares = [len(outline.shares_by_set[each]) for each in sets]
    if np.sum(shares @ present[:, bounds[:-1]]) > _MOST_SHARES:
        bounds = bounds[[0, -1]]
    return [
        Stretch(
            middles[start:stop],
            widths[start:stop],
            {
                sets[k]: degrees[k, start:stop]
                for k in np.flatnonzero(present[:, start:stop].any(1))
            },
        )
        for start, stop in pairwise(bounds.tolist())
    ]


def _changes(table: np.ndarray) -> np.ndarray:
    """The index of each column that differs from the one before it, and then their number."""
    return np.flatnonzero([True, *(table[:, 1:] != table[:, :-1]).any(axis=0), True])
