"""The shape that rules build over an output's range, and ways to cut that range into cells."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from gumption.lower.norms import NORMS
from gumption.lower.sets import Floats, FuzzySet
from gumption.model import Number, walk
from gumption.tape import TapeBuilder, Value

T = TypeVar("T", Value, Floats)
Integrals = tuple[Value, Value]  # an area, and its moment about the set's `origin`

# Implications that are 0 wherever the degree is 1 − strength or less.
THRESHOLDED = ("bounded_difference", "nilpotent_min")

_MOST_EXACT_POINTS = 256  # in one term
_MOST_EXACT_LINES = 200_000  # n terms that overlap make up to n² cells of n lines
_MOST_GRID_CELLS = 200_000
_WIDE = 1_000  # a range that is this many times its narrowest term
_USUAL_TERM = 1_000.0  # the width to assume for one that moves


class ActivatedTerm(NamedTuple):
    """A term that rules concluded, with the strength that clips or scales it."""

    set: FuzzySet
    strength: Value
    implication: str

    def height(self, degree: Value) -> Value:
        """Its height where its set has this degree."""
        height = NORMS[self.implication](self.strength, degree)
        if self.implication in THRESHOLDED:  # strength + 1 would round a tiny strength away
            return degree.tape.select(
                degree.equals(1) & (self.strength <= 1), self.strength, height
            )
        return height


class CrispResult(NamedTuple):
    value: Value
    found: Value  # false if no rule fired or the aggregated set has no area


class Line(NamedTuple):
    """A term's degree at the two ends of a cell."""

    activated: int
    start: float
    end: float


class Cell(NamedTuple):
    """A stretch in which no line bends or crosses. The highest line comes first; none is all 0."""

    left: float
    right: float
    lines: list[Line]


@dataclass(frozen=True)
class AggregatedSet:
    """The activated terms of an output, joined by `aggregate` over low..high."""

    terms: Sequence[ActivatedTerm]
    aggregate: str
    low: float
    high: float

    @property
    def tape(self) -> TapeBuilder:
        return self.terms[0].strength.tape

    @cached_property
    def terms_by_set(self) -> dict[FuzzySet, list[ActivatedTerm]]:
        groups: dict[FuzzySet, list[ActivatedTerm]] = {}
        for activated in self.terms:
            groups.setdefault(activated.set, []).append(activated)
        return groups

    @property
    def sets(self) -> list[FuzzySet]:
        return list(self.terms_by_set)

    @property
    def is_fixed(self) -> bool:
        return all(fuzzy_set.is_fixed for fuzzy_set in self.sets)

    @cached_property
    def is_piecewise_linear(self) -> bool:
        """Whether its sides are straight, and few enough for the exact routes to be the quicker."""
        if not all(s.points and len(s.points) <= _MOST_EXACT_POINTS for s in self.sets):
            return False
        cuts = self.cuts()
        overlaps = sum(s.sample((cuts[1:] + cuts[:-1]) / 2) > 0 for s in self.sets)
        return bool(np.sum(np.power(overlaps, 3.0)) <= _MOST_EXACT_LINES)

    @cached_property
    def scale(self) -> float:
        """The length that tolerances go by: the range's, unless that dwarfs one of the terms."""
        shapes = [s for s in self.sets if not s.is_singleton]
        marks = (self.marks[s] for s in shapes if s.is_fixed)
        widths = [float(np.ptp(each)) for each in marks if len(each) > 1]
        if not self.is_fixed:
            widths.append(_USUAL_TERM)
        return min([self.high - self.low, *(_WIDE * width for width in widths)])

    @property
    def is_wide(self) -> bool:
        return self.scale < self.high - self.low

    @property
    def origin(self) -> float:
        """What moments are taken about. A far middle would round a narrow term's place away."""
        return min(max(0.0, self.low), self.high) if self.is_wide else (self.low + self.high) / 2

    @cached_property
    def marks(self) -> dict[FuzzySet, Floats]:
        """The breakpoints of each fixed set."""
        return {
            s: _formula_marks(s, self.low, self.high) if s.formula else s.fixed_breakpoints
            for s in self.sets
            if s.is_fixed
        }

    def uses(self, *implications: str) -> bool:
        return all(activated.implication in implications for activated in self.terms)

    def height(self, degrees: dict[FuzzySet, Value]) -> Value:
        """Its height at a point where these sets have these degrees, and the rest 0."""
        shaped = [
            activated.height(degree)
            for fuzzy_set, degree in degrees.items()
            for activated in self.terms_by_set[fuzzy_set]
        ]
        absent = [self.tape.constant(0.0)] if len(shaped) < len(self.terms) else []
        return reduce(NORMS[self.aggregate], absent + shaped)

    def height_at(self, x: Value) -> Value:
        return self.height({fuzzy_set: fuzzy_set.degree(x) for fuzzy_set in self.sets})

    def cuts(self) -> Floats:
        """The ends of the range and every breakpoint between them, for fixed sets."""
        marks = np.concatenate([[self.low, self.high], *self.marks.values()])
        return np.unique(marks[(marks >= self.low) & (marks <= self.high)])

    def lines(self, left: float, right: float) -> list[Line]:
        """The straight-sided terms that are above 0 between two neighbouring cuts."""
        lines = (Line(k, *term.set.line(left, right)) for k, term in enumerate(self.terms))
        return [line for line in lines if line.start > 0 or line.end > 0]

    def cells(self) -> list[Cell]:
        """For straight-sided sets, cells that cover the whole range."""
        cells = []
        for left, right in pairwise(self.cuts().tolist()):
            lines = self.lines(left, right)
            crossings = {0.0, 1.0}
            for a, b in combinations(lines, 2):
                before, after = a.start - b.start, a.end - b.end
                if before * after < 0:
                    crossings.add(before / (before - after))
            for t0, t1 in pairwise(sorted(crossings)):
                part = [Line(k, _mix(y0, y1, t0), _mix(y0, y1, t1)) for k, y0, y1 in lines]
                part.sort(key=lambda line: -(line.start + line.end))
                cells.append(Cell(_mix(left, right, t0), _mix(left, right, t1), part))
        return [cell for cell in cells if cell.left < cell.right]

    def grid(self, per_piece: int) -> Floats:
        """Edges of small cells for fixed sets, crowded towards the cuts, where weak rules clip."""
        cuts = self.cuts()
        if any(fuzzy_set.formula for fuzzy_set in self.sets):  # no breakpoints to go by
            cuts = np.union1d(cuts, np.linspace(self.low, self.high, 17))
        middles, widths = (cuts[1:] + cuts[:-1]) / 2, np.diff(cuts)
        # A piece that is only a part of the finest feature over it needs fewer cells.
        feature = np.full_like(widths, cuts[-1] - cuts[0])
        for marks in self.marks.values():
            gaps = np.diff(marks, prepend=-np.inf, append=np.inf) if marks.size else widths[:1]
            feature = np.minimum(feature, gaps[np.searchsorted(marks, middles)])
        wanted = per_piece * np.clip(np.sqrt(widths / feature), 0.1, 1)
        counts = np.ceil(wanted * min(1, _MOST_GRID_CELLS / wanted.sum())).astype(int)
        pieces = [
            left + width * graded(np.arange(count) / count)
            for left, width, count in zip(cuts, widths, counts, strict=False)
        ]
        return np.concatenate([*pieces, cuts[-1:]])


def _formula_marks(fuzzy_set: FuzzySet, low: float, high: float) -> Floats:
    """Even marks over the stretch where a formula is above 0, if that is little of the range.

    It is sought at all scales, around 0 and each number in the formula.
    """
    numbers = {abs(part.value) for part in walk(fuzzy_set.term) if isinstance(part, Number)}
    centres = np.array([0.0, *numbers, *(-number for number in numbers)])
    offsets = np.geomspace(1e-9, max(high - low, 1), 512)
    near = centres[np.isfinite(centres), None] + np.concatenate([[0], offsets, -offsets])
    xs = np.union1d(np.linspace(low, high, 1025), np.clip(near, low, high))
    degrees = fuzzy_set.sample(xs)
    raised = np.flatnonzero(degrees > 1e-12 * degrees.max())
    if raised.size:
        left, right = xs[max(raised[0] - 1, 0)], xs[min(raised[-1] + 1, len(xs) - 1)]
        if right - left < (high - low) / 16:
            return np.linspace(left, right, 17)
    return np.empty(0)


def clipped_integrals(degrees: Floats, weights: Floats, levels: Floats) -> Floats:
    """Σ weight × min(level, degree), for each row of weights and each level."""
    order = np.argsort(degrees)
    degrees, weights = degrees[order], weights[:, order]
    none = np.zeros((len(weights), 1))
    under = np.hstack([none, np.cumsum(weights * degrees, axis=1)])
    over = np.hstack([np.cumsum(weights[:, ::-1], axis=1)[:, ::-1], none])
    split = np.searchsorted(degrees, levels)
    result: Floats = under[:, split] + levels * over[:, split]
    return result


def graded(t: T) -> T:
    """Maps 0..1 to itself, crowding even steps towards both ends."""
    return t * t * (3 - 2 * t)


def _mix(start: float, end: float, t: float) -> float:
    return end if t == 1 else start + (end - start) * t
