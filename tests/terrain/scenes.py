"""Seeded maps and rays, rich in the cases that rounding gets wrong."""

import numpy as np

from gumption.terrain import Terrain

LAYOUTS = [
    ((1, 1), (0, 0)),
    ((20, 3), (-7, 11)),
    ((74.4, 92.5), (0, 0)),
    ((0.1, 0.3), (512345.6, -6123456.7)),
]


def random_land(seed, longest=20, dtype=np.float64):
    """Steps, a tilted plane, level ground or hills; with or without holes; split either way."""
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(2, longest, 2).tolist())
    rows, cols = np.indices(shape)
    heights = [
        rng.integers(0, 4, shape),
        2 * cols - rows + (rng.random(shape) < 0.02),
        3.0 * (rng.random(shape) < 0.03),
        Terrain.generate(shape, relief=9, seed=seed).heights,
    ][seed % 4].astype(dtype)
    if rng.random() < 0.4:
        heights[rng.random(shape) < rng.choice([0.02, 0.2])] = np.nan
        row, col = rng.integers(0, shape)
        heights[row : row + longest // 2, col : col + longest // 2] = np.nan
    cell_size, origin = LAYOUTS[rng.integers(len(LAYOUTS))]
    return Terrain(heights, cell_size, origin=origin, diagonal=["main", "anti"][rng.integers(2)])


def place(land, cells, lift):
    """Points at (column, row) positions, `lift` above the ground, or above 1 where it has none."""
    x, y = (land.origin + np.asarray(cells) * land.cell_size).T
    return np.stack([x, y, np.nan_to_num(land.height(x, y), nan=1) + lift], axis=-1)


def vertices(land, lift):
    rows, cols = np.indices(land.heights.shape).reshape(2, -1)
    x, y = land.origin[0] + cols * land.cell_size[0], land.origin[1] + rows * land.cell_size[1]
    return np.stack([x, y, land.heights.ravel().astype(float) + lift], axis=-1)


def awkward_rays(land, seed, count):
    """Rays in every direction: along grid lines and diagonals, upright, touching, off the map."""
    rng = np.random.default_rng(seed)
    size = np.array(land.heights.shape[::-1]) - 1
    steps = rng.choice([1, 1, 2, 4, 2**40], (count, 1))
    start = np.round(rng.uniform(-0.1, 1.1, (count, 2)) * size * steps) / steps
    end = np.round(rng.uniform(-0.1, 1.1, (count, 2)) * size * steps) / steps
    compass = start + rng.integers(-1, 2, (count, 2)) * rng.integers(1, size.max() + 1, (count, 1))
    end = np.where(rng.random((count, 1)) < 0.5, compass, end)
    lifts = [0, 0, 0, 0.5, 1, 1, 2, 3, 6, -0.25]
    a, b = (place(land, cells, rng.choice(lifts, count)) for cells in (start, end))
    through = rng.random(count) < 0.2  # graze a point of the ground on the way
    b[through] = 2 * place(land, end[through], 0) - a[through]
    for points in (a, b):  # and miss by the least that a float can
        nudged = rng.random(points.shape) < 0.05
        points[nudged] = np.nextafter(points, rng.choice([-np.inf, np.inf], points.shape))[nudged]
    return a, b
