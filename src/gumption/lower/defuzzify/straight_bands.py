"""Exact areas and moments of the bands between straight-sided sets."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from math import inf

from gumption.lower.defuzzify.outline import Integrals, Outline
from gumption.tape import Value

_Side = tuple[float, float, float, float, int]  # x and degree at each end; +1 roof or −1 floor


class Straight:
    """Bands as horizontal slices: between two levels, each slice's ends move in straight lines."""

    def __init__(self, outline: Outline) -> None:
        self._tape = outline.tape
        middle = (outline.low + outline.high) / 2
        edges: dict[tuple[int, ...], dict[tuple[int, int], list[_Side]]] = defaultdict(dict)
        for left, right, lines in outline.cells():
            if left - middle == right - middle:  # too narrow to survive rounding
                continue
            for depth, roof in enumerate(lines, 1):
                band = edges[tuple(sorted(line.share for line in lines[:depth]))]
                for line, sign in zip((roof, *lines[depth : depth + 1]), (1, -1), strict=False):
                    side = (left - middle, line.start, right - middle, line.end, sign)
                    _extend(band.setdefault((line.share, sign), []), side)
        self._slabs = {
            above: list(_slabs([side for edge in band.values() for side in edge]))
            for above, band in edges.items()
        }

    def filled(self, strengths: list[Value]) -> Iterator[Integrals]:
        tape = self._tape
        for above, slabs in self._slabs.items():
            level = tape.max(*(strengths[share] for share in above))
            for bottom, top, (w0, w1), (m0, m1, m2) in slabs:
                t = tape.clamp(level - bottom, 0, top - bottom)
                yield t * (w0 + t * w1), t * (m0 + t * (m1 + t * m2))

    def whole(self) -> tuple[float, float]:
        bands = list(self.filled([self._tape.constant(inf)]))
        return sum(area.data for area, _ in bands), sum(moment.data for _, moment in bands)


def _extend(edge: list[_Side], side: _Side) -> None:
    """Add a side to an edge, as part of the last one if it carries on in the same line."""
    x1, y1, x2, y2, sign = side
    if edge and edge[-1][2:4] == (x1, y1):
        x0, y0 = edge[-1][:2]
        if abs(y0 + (y2 - y0) * (x1 - x0) / (x2 - x0) - y1) <= 1e-14 * y1:
            edge[-1] = (x0, y0, x2, y2, sign)
            return
    edge.append(side)


def _slabs(sides: list[_Side]) -> Iterator[tuple[float, float, list[float], list[float]]]:
    """Levels, and the coefficients of t, t², … in the area and moment up to t above the lower."""
    levels = [0.0]
    for y in sorted({y for side in sides for y in (side[1], side[3])}):
        if y > levels[-1] * (1 + 1e-14):
            levels.append(y)
    span = max(abs(x) for side in sides for x in (side[0], side[2]))
    for bottom, top in pairwise(levels):
        halfway = (bottom + top) / 2
        area, moment = [0.0] * 2, [0.0] * 3
        for x0, y0, x1, y1, sign in sides:
            if max(y0, y1) <= halfway:
                continue
            for x, y, direction in ((x0, y0, -sign), (x1, y1, sign)):
                drift = (x1 - x0) / (y1 - y0) if y < halfway else 0.0
                x += drift * (bottom - y)  # this end of the slice is at x + drift × t
                area[0] += direction * x
                area[1] += direction * drift / 2
                moment[0] += direction * x * x / 2
                moment[1] += direction * x * drift / 2
                moment[2] += direction * drift * drift / 6
        if abs(area[0] + area[1] * (top - bottom)) > 1e-14 * span:
            yield bottom, top, area, moment
