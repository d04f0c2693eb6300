"""Two determinants whose signs are always right.

Each is first taken in floating point. When that is too near zero to trust, it is summed again as
an expansion: floats that do not overlap and add up to the true value (Shewchuk's method).
"""

from __future__ import annotations

import numpy as np

from gumption.terrain.kernels.grid import Array, Point
from gumption.terrain.kernels.jit import fma, inlined, routine, stack

#: Both determinants come multiplied by this, so that a subnormal offset does not underflow.
SCALE = 2.0**300
# A result above this share of its terms has the right sign and at least six right digits.
_ERROR_BOUND = 2.0**-30
_MAX_TERMS = 192  # 6 products, of 2 × 2 × 2 parts, of 4 floats each


@routine
def side(p: Point, q: Point, r: Point) -> float:
    """Positive if r is left of the line from p to q in plan, and zero if it is on it."""
    left = (q[0] - p[0]) * SCALE * (r[1] - p[1])
    right = (r[0] - p[0]) * SCALE * (q[1] - p[1])
    if abs(left - right) >= _ERROR_BOUND * (abs(left) + abs(right)):
        return left - right
    return _exact_volume((p[0], p[1], 0.0), (q[0], q[1], 0.0), (r[0], r[1], 0.0), (p[0], p[1], 1.0))


@routine
def volume(p: Point, q: Point, r: Point, s: Point) -> float:
    """det(q − p, r − p, s − p): positive if s is above the anticlockwise triangle pqr."""
    ax, ay, az = q[0] - p[0], q[1] - p[1], (q[2] - p[2]) * SCALE
    bx, by, bz = r[0] - p[0], r[1] - p[1], (r[2] - p[2]) * SCALE
    cx, cy, cz = s[0] - p[0], s[1] - p[1], (s[2] - p[2]) * SCALE
    t1, t2, t3 = az * bx * cy, bz * cx * ay, cz * ax * by
    t4, t5, t6 = az * cx * by, bz * ax * cy, cz * bx * ay
    total = (t1 - t4) + (t2 - t5) + (t3 - t6)
    if abs(total) >= _ERROR_BOUND * (abs(t1) + abs(t2) + abs(t3) + abs(t4) + abs(t5) + abs(t6)):
        return total
    return _exact_volume(p, q, r, s)


@inlined
def two_sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum, and what rounding took from it."""
    total = a + b
    share = total - a
    return total, (a - (total - share)) + (b - share)


@routine
def _exact_volume(p: Point, q: Point, r: Point, s: Point) -> float:
    edges = stack(18, np.float64)  # at 6 × edge + 2 × axis, a rounded difference and the rest
    for edge, end in enumerate((q, r, s)):
        for axis in range(3):
            slot = 6 * edge + 2 * axis
            edges[slot], edges[slot + 1] = two_sum(end[axis], -p[axis])
    terms = stack(_MAX_TERMS, np.float64)
    count = np.int64(0)
    for order in range(6):
        first, turn = order % 3, 1 + order // 3
        for parts in range(8):
            x = edges[6 * first + (parts & 1)]
            y = edges[6 * ((first + turn) % 3) + 2 + (parts >> 1 & 1)]
            z = edges[6 * ((first + 2 * turn) % 3) + 4 + (parts >> 2)]
            z *= SCALE if turn == 1 else -SCALE
            if (x != 0) & (y != 0) & (z != 0):
                for part in (z * x, fma(z, x, -(z * x))):
                    for term in (part * y, fma(part, y, -(part * y))):
                        if term != 0:
                            count = _grow(terms, count, term)
    total = 0.0
    for index in range(count):
        total += terms[index]
    return total


@inlined
def _grow(terms: Array, count: np.int64, carry: float) -> np.int64:
    """Add to an expansion, which is kept smallest first and without zeros. Gives its length."""
    kept = np.int64(0)
    for index in range(count):
        carry, rest = two_sum(carry, terms[index])
        terms[kept] = rest
        kept += rest != 0
    terms[kept] = carry
    return kept + (carry != 0)
