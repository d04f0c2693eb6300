"""Outlines of walls, and the cells that they cover. Points are complex numbers, x + iy."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from gumption.support.arrays import Array

#: In cells. An overlap this thin is only rounding, as from a turn by 90°.
SLACK = 1e-6

_QUARTER = np.exp(0.5j * np.pi * np.linspace(0, 1, 91))  # within 0.004% of the radius


class Shape(NamedTuple):
    points: Array
    is_closed: bool = True


def rectangle(width: float, height: float) -> Shape:
    if not (width and height):
        return Shape(np.array([0, complex(width, height)]), is_closed=False)
    return Shape(np.array([0, width, complex(width, height), 1j * height]))


def rounded(width: float, height: float, across: float, down: float) -> Shape:
    """A rectangle whose corners are quarters of an ellipse with these two radii."""
    circle = np.outer([1, 1j, -1, -1j], _QUARTER)
    x = np.array([[width - across], [across], [across], [width - across]]) + across * circle.real
    y = np.array([[height - down], [height - down], [down], [down]]) + down * circle.imag
    return Shape((x + 1j * y).ravel())


def stretched(points: Array, across: float, down: float) -> Array:
    return np.asarray(points.real * across + 1j * points.imag * down)


def _span(start: float, end: float) -> slice:
    return slice(max(math.floor(start + SLACK), 0), max(math.ceil(end - SLACK), 0))


def covered(shape: Shape, rows: int, cols: int) -> Array:
    """Which cells of 1 × 1, from the point 0 on, have some of their area under a shape."""
    if shape.is_closed and len(shape.points) == 4:  # most walls are upright boxes
        a, b, c, d = shape.points.tolist()
        (left, right), (high, low) = sorted((a.real, c.real)), sorted((a.imag, c.imag))
        if (a.imag, b.real, c.imag, d.real) == (b.imag, c.real, d.imag, a.real):
            box = np.zeros((rows, cols), bool)
            box[_span(high, low), _span(left, right)] = True
            return box
    starts, ends = shape.points, np.roll(shape.points, -1)
    if not shape.is_closed:
        # A line that lies between two cells must block one, so it is moved into the second.
        starts, ends = starts[:-1], ends[:-1]
        is_upright, is_level = (
            np.abs((ends - starts).real) < SLACK,
            np.abs((ends - starts).imag) < SLACK,
        )
        shift = 3 * SLACK * (1.0 * (is_upright & ~is_level) + 1j * (is_level & ~is_upright))
        starts, ends = starts + shift, ends + shift
    is_upward = ends.imag < starts.imag
    tops, bottoms = np.where(is_upward, ends, starts), np.where(is_upward, starts, ends)

    # Each edge, in each row that it enters.
    firsts = np.floor(tops.imag + SLACK).clip(0, rows).astype(np.int64)
    counts = np.maximum(np.ceil(bottoms.imag - SLACK).clip(0, rows).astype(np.int64) - firsts, 0)
    row = np.arange(counts.sum()) + np.repeat(firsts + counts - counts.cumsum(), counts)
    top, run = np.repeat(tops, counts), np.repeat(bottoms - tops, counts)

    def x_at(y: Array, if_level: float) -> Array:
        share = np.full(len(y), if_level)
        np.divide(y - top.imag, run.imag, out=share, where=run.imag > SLACK / 2)
        return np.asarray(top.real + run.real * share.clip(0, 1))

    upper, lower = x_at(row + SLACK, 0.0), x_at(row + 1 - SLACK, 1.0)
    lefts = np.floor(np.minimum(upper, lower) + SLACK).clip(0, cols).astype(np.int64)
    rights = np.ceil(np.maximum(upper, lower) - SLACK).clip(lefts, cols).astype(np.int64)
    changes = np.zeros((rows, cols + 1), np.int32)
    np.add.at(changes, (row, lefts), 1)
    np.add.at(changes, (row, rights), -1)
    cells: Array = changes.cumsum(1, out=changes)[:, :-1] > 0
    if shape.is_closed:  # a cell that no edge enters is covered if its centre is
        crosses = (top.imag <= row + 0.5) & (row + 0.5 < np.repeat(bottoms.imag, counts))
        after = np.ceil(x_at(row + 0.5, 0.0) - 0.5).clip(0, cols).astype(np.int64)
        flips = np.zeros((rows, cols + 1), bool)
        np.logical_xor.at(flips, (row[crosses], after[crosses]), True)
        cells |= np.logical_xor.accumulate(flips, 1)[:, :-1]
    return cells
