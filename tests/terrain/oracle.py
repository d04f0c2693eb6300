"""The surface in rational arithmetic, by brute force: each triangle clips the ray in turn."""

import math
from fractions import Fraction

import numpy as np


def triangles(land):
    """Each triangle that is no hole: its cell, and its three float vertices with z up."""
    (x0, y0), (dx, dy) = land.origin, land.cell_size
    halves = {
        "main": [((0, 0), (0, 1), (1, 1)), ((0, 0), (1, 1), (1, 0))],
        "anti": [((0, 0), (0, 1), (1, 0)), ((0, 1), (1, 1), (1, 0))],
    }[land.diagonal]
    heights = land.heights.tolist()
    for row in range(len(heights) - 1):
        for col in range(len(heights[0]) - 1):
            for half in halves:
                corners = [(row + down, col + right) for down, right in half]
                points = [(x0 + c * dx, y0 + r * dy, heights[r][c]) for r, c in corners]
                if not any(math.isnan(z) for _, _, z in points):
                    yield (row, col), points


class Oracle:
    def __init__(self, land):
        found = list(triangles(land))
        self.cells = [cell for cell, _ in found]
        self.points = np.array([points for _, points in found]).reshape(-1, 3, 3)

    def first_hit(self, a, b):
        """The least fraction at which ab is strictly under ground (or None), and the triangles."""
        a, b = np.asarray(a, float), np.asarray(b, float)
        entries = {}
        for index in self._candidates(a, b):
            entry = _entry(*(list(map(Fraction, p)) for p in [*self.points[index], a, b]))
            if entry is not None:
                entries[index] = entry
        first = min(entries.values(), default=None)
        return first, [index for index, entry in entries.items() if entry - first < 1e-6]

    def _candidates(self, a, b):
        """Leaves out triangles that are plainly too low, or far to one side."""
        plan = self.points[..., :2]
        near = (plan.max(1) >= np.minimum(a, b)[:2]) & (plan.min(1) <= np.maximum(a, b)[:2])
        keep = near.all(1) & (self.points[..., 2].max(1) > min(a[2], b[2]))
        across, along = (b - a)[:2]
        side = across * (plan[..., 1] - a[1]) - along * (plan[..., 0] - a[0])
        doubt = 1e-12 * (abs(across) + abs(along)) * (np.abs(a[:2]).sum() + np.abs(plan).sum(2))
        return np.flatnonzero(keep & (side <= doubt).any(1) & (side >= -doubt).any(1))


def _entry(p, q, r, a, b):
    def weights(point):
        def area(u, v, w):
            return (v[0] - u[0]) * (w[1] - u[1]) - (w[0] - u[0]) * (v[1] - u[1])

        whole = area(p, q, r)
        return [area(q, r, point) / whole, area(r, p, point) / whole, area(p, q, point) / whole]

    at_a, at_b = weights(a), weights(b)
    start, end = Fraction(0), Fraction(1)
    for first, last in zip(at_a, at_b, strict=True):
        if first < 0 and last < 0:
            return None
        if first < 0:
            start = max(start, first / (first - last))
        if last < 0:
            end = min(end, first / (first - last))
    if start > end:
        return None
    gap_a, gap_b = (
        point[2] - sum(w * corner[2] for w, corner in zip(at, (p, q, r), strict=True))
        for point, at in ((a, at_a), (b, at_b))
    )
    if gap_a + start * (gap_b - gap_a) < 0:
        return start
    return gap_a / (gap_a - gap_b) if gap_a + end * (gap_b - gap_a) < 0 else None
