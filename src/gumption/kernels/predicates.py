"""Two determinants whose signs are always right.

Each is first taken in floating point. When that is too near zero to trust, it is summed again as
an expansion: floats that do not overlap and add up to the true value (Shewchuk's method).
"""

from __future__ import annotations

from typing import Any

import numpy as np

from gumption.kernels.jit import routine, stack
from gumption.kernels.simd import at, fma, traced, where
from gumption.support.arrays import Array

Point = tuple[float, float, float]

#: Both determinants come multiplied by this, so that a subnormal offset does not underflow.
SCALE = 2.0**300
# A result above this share of its terms has the right sign and at least six right digits.
_ERROR_BOUND = 2.0**-30
_MAX_TERMS = 192  # 6 products, of 2 × 2 × 2 parts, of 4 floats each


@routine
def side(p: Point, q: Point, r: Point) -> float:
    """Positive if r is left of the line from p to q in plan, and zero if it is on it."""
    rounded, is_sure = _rounded_side(p, q, r)
    return rounded if is_sure else _exact_volume(_upright(p, q, r))


@traced
def _rounded_side(p: Point, q: Point, r: Point) -> tuple[float, bool]:
    left = (q[0] - p[0]) * SCALE * (r[1] - p[1])
    right = (r[0] - p[0]) * SCALE * (q[1] - p[1])
    return left - right, abs(left - right) >= _ERROR_BOUND * (abs(left) + abs(right))


@traced
def _upright(p: Point, q: Point, r: Point) -> tuple[Point, ...]:
    """The corners of a volume that equals `side`."""
    return (*p[:2], 0.0), (*q[:2], 0.0), (*r[:2], 0.0), (*p[:2], 1.0)


@routine
def volume(p: Point, q: Point, r: Point, s: Point) -> float:
    """det(q − p, r − p, s − p): positive if s is above the anticlockwise triangle pqr."""
    rounded, is_sure = _rounded_volume(p, q, r, s)
    return rounded if is_sure else _exact_volume((p, q, r, s))


@traced
def _rounded_volume(p: Point, q: Point, r: Point, s: Point) -> tuple[float, bool]:
    ax, ay, az = q[0] - p[0], q[1] - p[1], (q[2] - p[2]) * SCALE
    bx, by, bz = r[0] - p[0], r[1] - p[1], (r[2] - p[2]) * SCALE
    cx, cy, cz = s[0] - p[0], s[1] - p[1], (s[2] - p[2]) * SCALE
    t1, t2, t3 = az * bx * cy, bz * cx * ay, cz * ax * by
    t4, t5, t6 = az * cx * by, bz * ax * cy, cz * bx * ay
    total = (t1 - t4) + (t2 - t5) + (t3 - t6)
    size = abs(t1) + abs(t2) + abs(t3) + abs(t4) + abs(t5) + abs(t6)
    return total, abs(total) >= _ERROR_BOUND * size


@traced
def two_sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum, and what rounding took from it."""
    total = a + b
    share = total - a
    return total, (a - (total - share)) + (b - share)


@routine
def _exact_volume(corners: tuple[Point, ...]) -> float:
    edges, parts = stack(18, np.float64), stack(4, np.float64)
    terms = stack(_MAX_TERMS, np.float64)  # the expansion: smallest first, and without zeros
    _split_edges(corners, edges)
    count = 0
    for product in range(48):
        if _multiply(edges, product, parts):
            for part in range(4):
                carry, kept = at(parts, part), 0
                if carry == 0:
                    continue
                for index in range(count):
                    carry, rest = two_sum(carry, at(terms, index))
                    kept = _append(terms, kept, rest)
                count = _append(terms, kept, carry)
    total = 0.0
    for index in range(count):
        total += at(terms, index)
    return total


@traced
def _split_edges(corners: tuple[Point, ...], edges: Array) -> None:
    """Put at 6 × edge + 2 × axis a rounded difference from the first corner, and then the rest."""
    for edge, end in enumerate(corners[1:]):
        for axis in range(3):
            slot = 6 * edge + 2 * axis
            edges[slot], edges[slot + 1] = two_sum(end[axis], -corners[0][axis])


@traced
def _multiply(edges: Array, product: int, parts: Array) -> Any:
    """Put one of the determinant's products in `parts`, exactly. False if it is zero."""
    order = product >> 3
    is_odd = order >= 3
    first = order - 3 * is_odd
    after, before = where(first == 2, 0, first + 1), where(first == 0, 2, first - 1)
    x = edges[6 * first + (product & 1)]
    y = edges[6 * where(is_odd, before, after) + 2 + (product >> 1 & 1)]
    z = edges[6 * where(is_odd, after, before) + 4 + (product >> 2 & 1)]
    z *= where(is_odd, -SCALE, SCALE)
    for slot, part in ((0, z * x), (2, fma(z, x, -(z * x)))):
        parts[slot], parts[slot + 1] = part * y, fma(part, y, -(part * y))
    return (x != 0) & (y != 0) & (z != 0)


@traced
def _append(terms: Array, count: int, term: float) -> int:
    terms[count] = term
    return count + (term != 0)
