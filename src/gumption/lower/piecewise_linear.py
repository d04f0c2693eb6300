"""Degrees of the piecewise linear shapes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from math import inf, isinf

import numpy as np

from gumption.tape import Value

Points = list[tuple[float, float]]

_LONGEST_CHAIN = 16  # points; with more, a binary search is quicker than testing each
SPLINE_STEPS = 64  # straight pieces for each span of a spline


def corners(shape: str, p: Sequence[Value]) -> Sequence[Value] | None:
    """The shape as a trapezoid's four corners, if it is one."""
    if shape == "points":
        return _corners_of_points(p)
    endless = p[0].tape.constant(inf)
    match shape, p:
        case "trapezoid", _:
            return p
        case "triangle", (left, peak, right):
            return left, peak, peak, right
        case "rectangle", (left, right):
            return left, left, right, right
        case "singleton", (position,):
            return position, position, position, position
        case "step", (edge,):
            return edge, edge, endless, endless
        case "ramp", (zero, one) if (zero <= one).constant is not None:
            rises = (zero <= one).constant
            return (zero, one, endless, endless) if rises else (-endless, -endless, one, zero)
    return None


def _corners_of_points(p: Sequence[Value]) -> Sequence[Value] | None:
    xs, endless = p[::2], p[0].tape.constant(inf)
    match [y.constant for y in p[1::2]]:
        case [0, 1, 1, 0]:
            return xs
        case [0, 1, 0]:
            return xs[0], xs[1], xs[1], xs[2]
        case [0, 1] | [0, 1, 1]:
            return xs[0], xs[1], endless, endless
        case [1, 0] | [1, 1, 0]:
            return -endless, -endless, xs[-2], xs[-1]
    return None


def trapezoid(x: Value, left: Value, top_left: Value, top_right: Value, right: Value) -> Value:
    tape = x.tape
    rise = _edge(left, top_left, x >= top_left, (x - left) / (top_left - left))
    fall = _edge(right, top_right, x <= top_right, (right - x) / (right - top_right))
    sides = [side for side in (rise, fall) if side.constant != 1]
    return tape.clamp(tape.min(*sides or [rise]), 0, 1)


def _edge(foot: Value, top: Value, is_past_top: Value, slope: Value) -> Value:
    tape = foot.tape
    if foot.constant is not None and isinf(foot.constant):
        return tape.constant(1.0)
    if foot is top or foot.constant == top.constant == 0:  # 0 and −0 are two constants
        return tape.number(is_past_top)
    if foot.constant is not None and top.constant is not None:
        return slope
    return tape.select(is_past_top, 1, slope)  # moving points may come to coincide


def through_points(x: Value, xs: Sequence[Value], ys: Sequence[Value]) -> Value:
    tape = x.tape
    points = constant_points(xs, ys)
    if points and len(points) > _LONGEST_CHAIN:
        degree = _by_binary_search(x, points)
    else:
        degree = ys[0]
        for (x0, y0), (x1, y1) in pairwise(zip(xs, ys, strict=True)):
            if x0 is not x1:
                line = y0 if y0 is y1 else y0 + (x - x0) / (x1 - x0) * (y1 - y0)
                degree = tape.select(x >= x0, line, degree)
        degree = tape.select(x >= xs[-1], ys[-1], degree)
    for (x0, y0), (x1, _) in pairwise(zip(xs, ys, strict=True)):
        degree = tape.select(x0.equals(x1) & x.equals(x0), tape.max(degree, y0), degree)
    return degree


def _by_binary_search(x: Value, points: Points) -> Value:
    tape = x.tape
    xs, ys = np.array(points).T
    runs, rises = np.diff(xs, append=xs[-1]), np.diff(ys, append=ys[-1])
    within, index = tape.clamp(x, xs[0], xs[-1]), tape.constant(0.0)
    for bit in reversed(range((len(xs) - 1).bit_length())):
        trial = tape.min(index + 2**bit, len(xs) - 1)
        index = tape.select(within >= tape.lookup(xs, trial), trial, index)
    fraction = (within - tape.lookup(xs, index)) / tape.lookup(np.where(runs > 0, runs, 1), index)
    line = tape.lookup(ys, index) + fraction * tape.lookup(rises, index)  # as the chain rounds it
    return tape.select(x < xs[0], ys[0], line)


def constant_points(xs: Sequence[Value], ys: Sequence[Value]) -> Points | None:
    if any(value.constant is None for value in (*xs, *ys)):
        return None
    return [(x.data, y.data) for x, y in zip(xs, ys, strict=True)]


def flattened_spline(points: Points) -> Points:
    """A Catmull-Rom spline as short straight pieces, dropping to 0 outside its ends."""
    padded = np.array([points[0], *points, points[-1]])
    t = (np.arange(SPLINE_STEPS) / SPLINE_STEPS)[:, None]
    spans = [
        b + t * ((c - a) + t * ((2 * a - 5 * b + 4 * c - d) + t * (3 * (b - c) + d - a))) / 2
        for a, b, c, d in (padded[start : start + 4] for start in range(len(points) - 1))
    ]
    xs, ys = np.vstack([*spans, points[-1]]).T
    xs = np.minimum(np.maximum.accumulate(xs), points[-1][0])  # uneven points can make x turn back
    curve = zip(xs.tolist(), np.clip(ys, 0, 1).tolist(), strict=True)
    return [(points[0][0], 0.0), *curve, (points[-1][0], 0.0)]
