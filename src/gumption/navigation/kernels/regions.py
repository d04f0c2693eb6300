"""Connected regions. Since no move cuts a corner, cells connect only through their sides."""

from __future__ import annotations

import math

from gumption.kernels.jit import kernel
from gumption.support.arrays import Array


@kernel
def nearest_cell(
    costs: Array, labels: Array, region: Array, x: float, y: float, aspect: float, reach: float
) -> int:
    """The open cell whose centre is nearest to (x, y), of those with `region[label]` true, or −1.

    Any will do if `region` is empty.
    Coordinates are in cells, which are `aspect` times as high as wide. `reach` is in widths.
    """
    height, width = costs.shape
    best, found = reach * reach, -1
    middle = int(0.0 if y < 0 else height if y > height else y)
    for turn in range(2 * height + 2):
        row = middle + (turn + 1 >> 1) * (1 if turn & 1 else -1)
        rise = (row + 0.5 - y) * aspect
        if 0 <= row < height and rise * rise <= best:
            half = math.sqrt(best - rise * rise) + 1
            left, right = x - half if x > half else 0.0, x + half if x + half < width else width
            for col in range(int(left if left < width else width), int(right if right > 0 else 0)):
                if costs[row, col] < math.inf and (not len(region) or region[labels[row, col]]):
                    distance = (col + 0.5 - x) * (col + 0.5 - x) + rise * rise
                    if distance < best:
                        best, found = distance, row * width + col
    return found
