"""Outlines that are a polynomial between cuts, so that a few Gauss points integrate them exactly.

Straight sides under product and algebraic sum give 1 − Π(1 − aᵢμᵢ), of degree k where k of the μᵢ
slope. The moment is of degree k + 1, and n points are exact up to degree 2n − 1.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from gumption.lower.defuzzify.outline import Outline
from gumption.lower.sets import Floats

_MOST_SHARES = 200


def applies(outline: Outline) -> bool:
    has_norms = outline.aggregate == "algebraic_sum" and outline.uses("product")
    is_small = len(outline.shares) <= _MOST_SHARES
    return has_norms and is_small and outline.is_fixed and outline.is_straight


def gauss_points(outline: Outline) -> tuple[Floats, Floats]:
    """Positions, and the share of the range's width that each stands for."""
    positions, widths = [], []
    for left, right in pairwise(outline.cuts().tolist()):
        lines = (share.set.line(left, right) for share in outline.shares)
        sloping = sum(start != end for start, end in lines)
        nodes, weights = np.polynomial.legendre.leggauss((sloping + 3) // 2)
        half = (right - left) / 2
        positions.append(left + half * (nodes + 1))
        widths.append(half * weights)
    return np.concatenate(positions), np.concatenate(widths)
