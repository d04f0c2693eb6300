"""The three maps and three workloads."""

import numpy as np
from matplotlib.cbook import get_sample_data

from gumption.terrain import Terrain

RAYS = 200_000
WORKLOADS = ("short", "long", "flight")


def maps():
    """Heights are float32, as Embree needs them, so both sides get the same surface."""
    jacksboro = get_sample_data("jacksboro_fault_dem.npz")["elevation"]
    rough = Terrain.generate(2049, relief=600, roughness=1.1).heights  # frequency^-1.9
    smooth = Terrain.generate(2049, relief=200, roughness=0.4).heights  # frequency^-2.6
    return {
        "jacksboro": Terrain(jacksboro.astype(np.float32), (74.4, 92.5)),
        "rough": Terrain(rough.astype(np.float32), 4),
        "smooth": Terrain(smooth.astype(np.float32), 4),
    }


def extent(land):
    return (np.array(land.heights.shape[::-1]) - 1) * land.cell_size


def above(land, plan, lift):
    return np.column_stack([plan, land.height(*plan.T) + lift])


def segments(land, workload):
    rng = np.random.default_rng(WORKLOADS.index(workload))
    starts, ends = rng.random((2, 2 * RAYS, 2)) * extent(land)
    if workload == "short":
        angle, cells = rng.uniform(0, 2 * np.pi, 2 * RAYS), rng.uniform(1, 64, (2 * RAYS, 1))
        ends = starts + cells * np.column_stack([np.cos(angle), np.sin(angle)]) * land.cell_size
    kept = np.flatnonzero(((ends >= 0) & (ends <= extent(land))).all(axis=1))[:RAYS]
    first = second = 2.0
    if workload == "flight":
        first, second = rng.uniform(0.1, 1, (2, RAYS)) * np.ptp(land.heights)
        second[rng.random(RAYS) < 0.5] = 2.0
    return above(land, starts[kept], first), above(land, ends[kept], second)
