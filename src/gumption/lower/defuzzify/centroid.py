"""The centroid of fixed sets, with no sampling when it runs.

Where the sets are in the order μ₁ ≥ μ₂ ≥ … ≥ μₙ ≥ μₙ₊₁ = 0, with Aₖ = max(a₁ … aₖ),

    maxᵢ min(aᵢ, μᵢ) = Σₖ [min(Aₖ, μₖ) − min(Aₖ, μₖ₊₁)]

so the outline is a stack of bands, each filled to the greatest strength among the sets above it.
The area and moment of all bands under the same sets are functions of that one level: piecewise
polynomials for straight sides, and tables for curves.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gumption.lower.defuzzify.curved_bands import Curved
from gumption.lower.defuzzify.outline import Answer, Integrals, Outline
from gumption.lower.defuzzify.straight_bands import Straight

_MOST_CURVES = 12  # n curves that all overlap make about n² tables


def applies(outline: Outline) -> bool:
    if not outline.is_fixed:
        return False
    if outline.aggregate == "sum":
        return outline.uses("min", "product")
    is_small = outline.is_straight or len(outline.shares) <= _MOST_CURVES
    return outline.aggregate == "max" and outline.uses("min") and is_small


def centroid(outline: Outline) -> Answer:
    tape = outline.tape
    area = moment = tape.constant(0.0)
    for band_area, band_moment in _bands(outline):
        area, moment = area + band_area, moment + band_moment
    return Answer((outline.low + outline.high) / 2 + moment / area, area > 0)


def _stack(outline: Outline) -> Straight | Curved:
    return Straight(outline) if outline.is_straight else Curved(outline)


def _bands(outline: Outline) -> Iterator[Integrals]:
    if outline.aggregate == "max":
        yield from _stack(outline).filled([share.strength for share in outline.shares])
        return
    stacks = {}  # a sum separates: each share is an outline of its own
    for share in outline.shares:
        if share.set not in stacks:
            stacks[share.set] = _stack(replace(outline, shares=[share]))
        if share.implication == "min":
            yield from stacks[share.set].filled([share.strength])
        else:
            area, moment = stacks[share.set].whole()
            yield share.strength * area, share.strength * moment
