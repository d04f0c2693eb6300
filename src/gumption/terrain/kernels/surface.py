"""The ground under a point."""

from __future__ import annotations

import math

from gumption.terrain.kernels.exact import side, two_sum, volume
from gumption.terrain.kernels.grid import ROUNDING, Array, Frame, clamp, over_map
from gumption.terrain.kernels.jit import inlined, kernel, routine
from gumption.terrain.kernels.triangles import Triangle, normal, triangle

#: Height, the normal's x, y and z, and the cell's row and column.
Ground = tuple[float, float, float, float, int, int]

_ULP = 2.0**-52


@kernel
def ground_at(heights: Array, frames: Array, x: float, y: float) -> Ground:
    return _ground(heights, frames[0], x, y)


@kernel
def ground_at_each(
    heights: Array, frames: Array, xs: Array, ys: Array, zs: Array, normals: Array, cells: Array
) -> None:
    frame = frames[0]
    for i in range(len(xs)):
        zs[i], x, y, z, cells[i, 0], cells[i, 1] = _ground(heights, frame, xs[i], ys[i])
        normals[i, 0], normals[i, 3 - frame.up], normals[i, frame.up] = x, y, z


@routine
def _ground(heights: Array, frame: Frame, x: float, y: float) -> Ground:
    """NaN and −1 where there is none. A point on an edge takes any triangle that is no hole."""
    if over_map(frame, (x, y, 0.0)):
        first_col, last_col = _cells_at(x, frame.x0, frame.dx, frame.cols)
        first_row, last_row = _cells_at(y, frame.y0, frame.dy, frame.rows)
        for row in range(last_row, first_row - 1, -1):
            for col in range(last_col, first_col - 1, -1):
                for half in range(2):
                    p, q, r = corners = triangle(heights, frame, row, col, half)
                    beyond = side(q, r, (x, y, 0.0)) * (-1.0 if frame.anti else 1.0)
                    if beyond <= 0 and math.isfinite(p[2] + q[2] + r[2]):
                        nx, ny, nz = normal(corners)
                        return _height(corners, x, y), nx, ny, nz, row, col
    return math.nan, math.nan, math.nan, math.nan, -1, -1


@inlined
def _cells_at(x: float, origin: float, size: float, count: int) -> tuple[int, int]:
    """The first and last cell that hold a coordinate. They differ on a grid line."""
    line = int(clamp((x - origin) / size + 0.5, 0.0, float(count)))
    position = origin + line * size
    return max(line - (x <= position), 0), min(line - (x < position), count - 1)


@inlined
def _height(corners: Triangle, x: float, y: float) -> float:
    """Rounded upwards, so that whatever is put on the ground is never under it."""
    p, q, r = corners
    u, v = (x - p[0]) / (q[0] - p[0]), (y - p[1]) / (r[1] - p[1])
    if u * 4096 == int(u * 4096) and v * 4096 == int(v * 4096):
        # A round position deserves its round height, if that is safe.
        z = p[2] * (1.0 - u - v) + q[2] * u + r[2] * v
        gap = volume(p, q, r, (x, y, z))
        if gap == 0:
            return z
    along_x, along_y = u * (q[2] - p[2]), v * (r[2] - p[2])
    z, lost = two_sum(p[2], along_x + along_y + ROUNDING / 8 * (abs(along_x) + abs(along_y)))
    return z + abs(z) * _ULP if lost > 0 else z
