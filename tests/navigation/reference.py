"""Small maps from text, and answers from SciPy and plain geometry."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra


def cells(text):
    """`#` is blocked, and `/` starts a row."""
    return np.array([[char != "#" for char in row] for row in text.split("/")])


def centres(rows, cols, cell_size=(1, 1), origin=(0, 0)):
    return (np.stack([cols, rows], -1) + 0.5) * cell_size + origin


def grid_graph(costs, cell_size=(1, 1), diagonals=True):
    """Eight or four moves that cut no corner, each at its length times the mean of two costs."""
    rows, cols = costs.shape
    padded = np.pad(costs, 1, constant_values=np.inf)
    numbers, edges = np.arange(costs.size, dtype=np.int32).reshape(costs.shape), []

    def shifted(y, x):
        return padded[1 + y : 1 + y + rows, 1 + x : 1 + x + cols]

    for y, x in [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if x or y]:
        if x and y and not diagonals:
            continue
        allowed = np.isfinite(costs + shifted(y, x) + shifted(y, 0) + shifted(0, x))
        weights = np.hypot(x * cell_size[0], y * cell_size[1]) * (costs + shifted(y, x)) / 2
        edges.append((weights[allowed], numbers[allowed], numbers[allowed] + y * cols + x))
    weights, tails, heads = map(np.concatenate, zip(*edges, strict=True))
    return coo_array((weights, (tails, heads)), shape=(costs.size,) * 2).tocsr()


def cheapest(costs, sources, cell_size=(1, 1), diagonals=True):
    """Each cell's cost from the nearest of some (row, column) pairs."""
    numbers = [row * costs.shape[1] + col for row, col in sources]
    graph = grid_graph(costs, cell_size, diagonals)
    return dijkstra(graph, indices=numbers, min_only=True).reshape(costs.shape)


def random_costs(rng, kind, shape=None):
    shape = shape or tuple(rng.integers(2, 70, 2))
    costs = {
        "uniform": lambda: np.full(shape, rng.choice([1.0, 0.3])),
        "few": lambda: rng.choice([1.0, 1.0, 1.0, 4.0], shape),
        "any": lambda: rng.uniform(0.1, 9, shape),
        "extreme": lambda: 10 ** rng.uniform(-12, 12, shape),
    }[kind]()
    costs[rng.random(shape) < rng.choice([0.01, 0.1, 0.35])] = np.inf
    costs[0, 0] = min(costs.min(), 1)
    return costs


def clearance(is_open, points, cell_size=1):
    """The distance from each point to the nearest blocked cell or edge of the map."""
    rows, cols = np.nonzero(~np.pad(is_open, 1))
    middles = centres(rows - 1, cols - 1, cell_size)
    gaps = np.maximum(np.abs(np.asarray(points)[:, None] - middles) - np.divide(cell_size, 2), 0)
    return np.hypot(gaps[..., 0], gaps[..., 1]).min(1)


def samples(points, count=400):
    """Midpoints of `count` equal pieces of each segment, and the pieces' lengths."""
    shares = (np.arange(count)[:, None, None] + 0.5) / count
    along = points[:-1] + shares * np.diff(points, axis=0)
    lengths = np.linalg.norm(np.diff(points, axis=0), axis=1) / count
    return along.reshape(-1, 2), np.tile(lengths, count)
