"""A term with its parameters worked out: a fuzzy set that can be asked for degrees."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from gumption.lower import curves, piecewise_linear
from gumption.lower.norms import hedged
from gumption.lower.piecewise_linear import Points
from gumption.model import Hedge, Number, Term
from gumption.tape import Tape, TapeBuilder, Value, reference, schedule

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class FuzzySet:
    tape: TapeBuilder
    term: Term
    parameters: Sequence[Value]
    formula: Callable[[Value], Value] | None = None  # of a function term
    hedges: tuple[Hedge, ...] = ()

    @property
    def is_singleton(self) -> bool:
        return self.term.shape == "singleton"

    def degree(self, x: Value) -> Value:
        tape, shape, p = self.tape, self.term.shape, self.parameters
        if self.formula:
            degree = tape.max(self.formula(x), 0)
        elif self._corners:
            degree = piecewise_linear.trapezoid(x, *self._corners)
        elif shape == "points":
            degree = tape.max(piecewise_linear.through_points(x, p[::2], p[1::2]), 0)
        else:
            degree = tape.clamp(curves.DEGREES[shape](x, *p), 0, 1)
        return hedged(degree * self.term.height, self.hedges)

    @cached_property
    def _corners(self) -> Sequence[Value] | None:
        shape, ys = self.term.shape, self.term.parameters[1::2]
        # A degree that is a param takes one route, whether or not an agent has its own value.
        if self.formula or (shape == "points" and not all(isinstance(y, Number) for y in ys)):
            return None
        return piecewise_linear.corners(shape, self.parameters)

    @cached_property
    def points(self) -> Points | None:
        """The outline, if it is straight-sided and never moves. The end degrees hold beyond it."""
        if any(hedge != "not" for hedge in self.hedges):
            return None
        if self._corners:
            ys = [self.tape.constant(y) for y in (0.0, 1.0, 1.0, 0.0)]
            points = piecewise_linear.constant_points(self._corners, ys)
            if points:
                points = [(x, y) for x, y in points if isfinite(x)] or [(0.0, 1.0)]
        elif self.term.shape == "points":
            points = piecewise_linear.constant_points(self.parameters[::2], self.parameters[1::2])
        else:
            return None
        if points is None:
            return None
        flipped, height = len(self.hedges) % 2, self.term.height
        return [(x, 1 - y * height if flipped else y * height) for x, y in points]

    @cached_property
    def breakpoints(self) -> list[Value]:
        """Where the outline bends or changes character, in no order."""
        if self.formula:
            return []
        if self._corners:
            return list(dict.fromkeys(self._corners))
        if self.term.shape == "points":
            return list(self.parameters[::2])
        return curves.breakpoints(self.term.shape, self.parameters)

    @cached_property
    def _degree_tape(self) -> tuple[Value, Tape]:
        x = self.tape.input("x")
        return x, schedule([self.degree(x), *self.breakpoints])

    @property
    def is_fixed(self) -> bool:
        """Whether it is the same set in every decision, and so can be measured in advance."""
        x, probe = self._degree_tape
        return all(slot is x for slot in probe.inputs)

    def sample(self, xs: Floats) -> Floats:
        """The degrees of a fixed set."""
        probe = self._degree_tape[1]
        return np.broadcast_to(reference.evaluate(probe, [xs] * len(probe.inputs))[0], xs.shape)

    @cached_property
    def fixed_breakpoints(self) -> Floats:
        probe = self._degree_tape[1]
        marks = np.array(reference.evaluate(probe, [0.0] * len(probe.inputs))[1:], dtype=float)
        return np.unique(marks[np.isfinite(marks)])

    def line(self, left: float, right: float) -> tuple[float, float]:
        """The degrees just inside the two ends of a stretch with no corner in it."""
        assert self.points
        after = bisect_right(self.points, left, key=itemgetter(0))
        if after in (0, len(self.points)):
            held = self.points[-1 if after else 0][1]
            return held, held
        (x0, y0), (x1, y1) = self.points[after - 1 : after + 1]
        start, end = ((x - x0) / (x1 - x0) for x in (left, right))
        return y0 + (y1 - y0) * start, y1 if end == 1 else y0 + (y1 - y0) * end
