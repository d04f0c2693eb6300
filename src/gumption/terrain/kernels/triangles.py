"""One triangle of the surface, and exactly where a segment goes under it.

Triangles are numbered 2 × (row × cols + col) + half. Their vertices are the float64 points
(x0 + col × dx, y0 + row × dy, height), as in a mesh built from the map.
"""

from __future__ import annotations

import math

from gumption.terrain.kernels.exact import side, volume
from gumption.terrain.kernels.grid import Array, Frame, Point, at, greater
from gumption.terrain.kernels.jit import inlined, routine

Triangle = tuple[Point, Point, Point]


@inlined
def triangle(heights: Array, frame: Frame, row: int, col: int, half: int) -> Triangle:
    """Half of a cell: its right-angled corner, then the neighbours along x and along y."""
    offset = half if frame.anti else 1 - half
    r, c = row + half, col + offset
    other_r, other_c = row + 1 - half, col + 1 - offset
    x, y, width = frame.x0 + c * frame.dx, frame.y0 + r * frame.dy, frame.cols + 1
    return (
        (x, y, at(heights, r * width + c)),
        (frame.x0 + other_c * frame.dx, y, at(heights, r * width + other_c)),
        (x, frame.y0 + other_r * frame.dy, at(heights, other_r * width + c)),
    )


@inlined
def normal(corners: Triangle) -> Point:
    p, q, r = corners
    x, y = (p[2] - q[2]) / (q[0] - p[0]), (p[2] - r[2]) / (r[1] - p[1])
    length = math.sqrt(x * x + y * y + 1.0)
    return x / length + 0.0, y / length + 0.0, 1.0 / length  # adding 0 turns −0 into 0


@routine
def pierce(p: Point, q: Point, r: Point, a: Point, b: Point) -> float:
    """How far along ab it first goes strictly under the anticlockwise triangle pqr, or infinity.

    Whether it does rests on signs alone, so that is exact.
    """
    if not math.isfinite(p[2] + q[2] + r[2]) or min(a[2], b[2]) >= max(p[2], q[2], r[2]):
        return math.inf
    on_p, on_q, on_r = side(a, b, p), side(a, b, q), side(a, b, r)
    if min(on_p, on_q, on_r) > 0 or max(on_p, on_q, on_r) < 0:
        return math.inf
    gap_a, gap_b = volume(p, q, r, a), volume(p, q, r, b)
    if gap_a >= 0 and gap_b >= 0:
        return math.inf
    fraction = gap_a / (gap_a - gap_b) if gap_a > 0 else 0.0
    for _ in range(3):
        inside_a, inside_b = side(p, q, a), side(p, q, b)
        if inside_a < 0 and inside_b < 0:
            return math.inf
        # The gap where ab crosses the line pq is volume(p, q, a, b) / (inside_a − inside_b).
        leaves_before_sinking = inside_b < 0 and gap_a >= 0
        enters_after_rising = inside_a < 0 and gap_b >= 0
        if leaves_before_sinking or enters_after_rising:
            twist = volume(p, q, a, b)
            if twist == 0 or (twist > 0) == leaves_before_sinking:
                return math.inf
        if inside_a < 0:
            fraction = greater(fraction, inside_a / (inside_a - inside_b))
        p, q, r = q, r, p
    return fraction
