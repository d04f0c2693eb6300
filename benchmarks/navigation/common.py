import math
import time
import tracemalloc

import numpy as np


def timed(job, rounds=1):
    """A job's result, and its least time."""
    best = math.inf
    for _ in range(rounds):
        start = time.process_time()
        result = job()
        best = min(best, time.process_time() - start)
    return result, best


def megabytes(job):
    """The memory that a job's result holds."""
    tracemalloc.start()
    result = job()
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    del result
    return f"{size / 1e6:.0f} MB"


def w9_paths(costs, starts, goals):
    """The costs of its paths, with our moves, and the time of the quicker of its two A*s for one.

    It charges the cell entered, not the mean of two.
    """
    from w9_pathfinding.envs import DiagonalMovement, Grid
    from w9_pathfinding.pf import AStar, BiAStar

    grid = Grid(
        np.where(np.isfinite(costs), costs, -1).tolist(),
        diagonal_movement=DiagonalMovement.only_when_no_obstacle,
        diagonal_movement_cost_multiplier=math.sqrt(2),
    )
    ends = [(tuple(a), tuple(b)) for a, b in np.stack([starts, goals], 1).astype(int).tolist()]
    runs = [
        timed(lambda finder=finder: [finder.find_path(a, b) for a, b in ends])
        for finder in (AStar(grid), BiAStar(grid))
    ]
    paths, seconds = min(runs, key=lambda run: run[1])
    return np.array([grid.calculate_cost(path) for path in paths]), seconds / len(ends)
