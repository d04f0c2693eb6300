"""A grid's place in the world, and how it looks to bodies of each size.

A body that is k cells wide stands on blocks of k × k open cells, as in Harabor and Botea,
"Hierarchical Path Planning for Multi-Size Agents in Heterogeneous Environments" (2008). Each
size has a graph whose cells are those blocks. For an even k their centres are corners of the grid.
"""

from __future__ import annotations

import math
import weakref
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from gumption.kernels import arguments
from gumption.kernels.arguments import MAX_COORDINATE
from gumption.navigation.costs import TerrainCosts
from gumption.navigation.graph import Graph
from gumption.navigation.kernels.lines import Frame, fit, line_cost, lines_are_clear
from gumption.navigation.sight import Sight
from gumption.support import pickles
from gumption.support.arrays import Array
from gumption.terrain import Terrain

MAX_BODY_CELLS = 64
MIN_RADIUS, MAX_RADIUS, MAX_SPEED = 1e-12, 1e15, 1e15

_FURTHEST_ORIGIN = 1e10  # in cells
_NUDGE = 1e-4  # of a cell
_NUMBERS = (int, float)


class Watcher(Protocol):
    def notice_edit(self, low: complex, high: complex, is_cheaper: bool) -> None:
        """Costs changed in the box between two corners, and some of them fell if `is_cheaper`."""


class Space:
    """What a grid shares with its fields, walkers and spots."""

    def __init__(
        self, costs: Array, cell_size: ArrayLike, origin: ArrayLike, radius: float, diagonals: bool
    ) -> None:
        dx, dy = arguments.broadcast("cell_size", cell_size, 2, 1e-12, 1e12).tolist()
        x, y = arguments.broadcast("origin", origin, 2, -np.inf, np.inf).tolist()
        offset = abs(x) / dx + abs(y) / dy
        if offset > _FURTHEST_ORIGIN:
            raise ValueError(f"origin must be within {_FURTHEST_ORIGIN:g} cells of zero")
        if not isinstance(diagonals, bool | np.bool_):
            raise ValueError(f"diagonals must be True or False, not {diagonals!r:.60}")
        self.diagonals = bool(diagonals)
        self.shape: tuple[int, int] = costs.shape
        self.cell_size, self.origin = (dx, dy), (x, y)
        self.radius = arguments.number("radius", radius, 0, MAX_RADIUS)
        self.bounds = x, y, x + self.shape[1] * dx, y + self.shape[0] * dy
        #: In cells: more than rounding can move a point.
        self.epsilon = 1e-9 + 4e-15 * offset
        self.source: TerrainCosts | None = None
        self.edits = 0
        self.watchers: weakref.WeakSet[Watcher] = weakref.WeakSet()
        self.walls = Graph(costs, self.cell_size, self.diagonals)
        self.sight = Sight(costs, self.cell_size, self.origin)
        self._graphs = {(1, 1): self.walls}
        #: For a body with no size, and for one of the grid's own radius.
        self.point = Body(self, 0.0)
        self.body = Body(self, self.radius)

    def __reduce__(self) -> tuple[Any, ...]:
        state = {
            name: getattr(self, name) for name in ("cell_size", "origin", "radius", "diagonals")
        }
        state |= {"costs": self.costs.copy(), "prepared": self.body.graph.is_prepared}
        if self.sight.exceptions is not None:
            state["sight"] = self.sight.exceptions.copy()
        if source := self.source:
            state["terrain"] = source.terrain, source.max_slope, source.layer, source.overrides
        return pickles.reduce("navigation space", state)

    def __setstate__(self, state: dict[str, Any]) -> None:
        costs, cell_size, origin, radius = (
            state[name] for name in ("costs", "cell_size", "origin", "radius")
        )
        Space.__init__(self, costs, cell_size, origin, radius, state.get("diagonals", True))
        if "sight" in state:
            self.sight.exceptions = state["sight"].copy()
            self.sight.follow(0, 0, self.costs)
        if "terrain" in state:
            self.follow(TerrainCosts(*state["terrain"]))
        if state["prepared"]:
            self.body.graph.prepare()

    @property
    def terrain(self) -> Terrain | None:
        return self.source.terrain if self.source else None

    def follow(self, source: TerrainCosts) -> None:
        self.source = source
        source.terrain.watch(self, source.layer)

    def notice_heights(self, top: int, bottom: int, left: int, right: int) -> None:
        assert self.source
        top, left = max(top - 1, 0), max(left - 1, 0)  # a height is a corner of four cells
        bottom, right = min(bottom, self.shape[0]), min(right, self.shape[1])
        self.write(top, left, self.source.block(top, bottom, left, right))

    def notice_layer(self, name: str, values: Array) -> bool:
        if not self.source or name != self.source.layer:
            return False
        self.write(0, 0, self.source.block(0, self.shape[0], 0, self.shape[1], values))
        return True

    @property
    def costs(self) -> Array:
        return self.walls.costs[1 : self.shape[0] + 1, 1 : self.shape[1] + 1]

    def footprint(self, radius: float) -> tuple[int, int]:
        """The number of cells that a body needs across and down."""
        across, down = (max(math.ceil(2 * radius / size - 1e-9), 1) for size in self.cell_size)
        if max(across, down) > MAX_BODY_CELLS:
            raise ValueError(
                f"a body of radius {radius:g} is {max(across, down):,} cells wide, over the limit "
                f"of {MAX_BODY_CELLS}; use a grid with larger cells"
            )
        return across, down

    def graph(self, footprint: tuple[int, int]) -> Graph:
        if footprint not in self._graphs:
            costs = np.full(self.shape, np.inf)
            blocks = _block_costs(self.costs, *footprint)
            costs[: blocks.shape[0], : blocks.shape[1]] = blocks
            self._graphs[footprint] = Graph(costs, self.cell_size, self.diagonals)
        return self._graphs[footprint]

    def write(self, row: int, col: int, block: Array, opaque: Array | None = None) -> None:
        """Replace checked costs that lie within the grid."""
        self.sight.follow(row, col, block, opaque)
        old = self.costs[row : row + block.shape[0], col : col + block.shape[1]]
        rows, cols = np.nonzero(block != old)
        if not len(rows):
            return
        is_cheaper = bool((block < old).any())
        top, bottom, left, right = (
            int(rows[0]),
            int(rows[-1]) + 1,
            int(cols.min()),
            int(cols.max()) + 1,
        )
        self.walls.write(row + top + 1, col + left + 1, block[top:bottom, left:right])
        top, bottom, left, right = row + top, row + bottom, col + left, col + right
        for (across, down), graph in self._graphs.items():
            if graph is not self.walls:
                row, col = max(top - down + 1, 0), max(left - across + 1, 0)
                cells = self.costs[row : bottom + down - 1, col : right + across - 1]
                if (blocks := _block_costs(cells, across, down)).size:
                    graph.write(row + 1, col + 1, blocks)
        self.edits += 1
        (x, y), (dx, dy) = self.origin, self.cell_size
        low, high = complex(x + left * dx, y + top * dy), complex(x + right * dx, y + bottom * dy)
        for watcher in self.watchers:
            watcher.notice_edit(low, high, is_cheaper)

    def points(self, name: str, values: ArrayLike) -> Array:
        """A user's point or points, as a new array of complex numbers with no dimension or one."""
        array = arguments.numbers(name, values)
        if array.shape == (0,):
            array = array.reshape(0, 2)
        if array.ndim not in (1, 2) or array.shape[-1] not in ((2, 3) if self.source else (2,)):
            extra = ", or 3 in place of 2" if self.terrain else ""
            raise ValueError(f"{name} must have shape (2,) or (n, 2){extra}, not {array.shape}")
        array = arguments.coordinates(name, array)
        if array.shape[-1] == 3 and self.terrain:
            array = array.take([0, 1] if self.terrain.up == "z" else [0, 2], -1)
        return array.view(np.complex128)[..., 0]

    def one_point(self, name: str, value: Any) -> complex:
        if (plain := plain_point(value)) is not None:
            return plain
        point = self.points(name, value)
        if point.ndim:
            advice = "; `paths` takes many" if name in ("a", "b") else ""
            raise ValueError(f"{name} must be one point, not {len(point)}{advice}")
        return complex(point)

    def check_on_map(self, name: str, points: Array) -> None:
        left, top, right, bottom = self.bounds
        x, y = points.real, points.imag
        for index in np.flatnonzero((x < left) | (x > right) | (y < top) | (y > bottom))[:1]:
            raise ValueError(
                f"{name}[{index}] is ({x[index]:g}, {y[index]:g}), which is off the map: x runs "
                f"from {left:g} to {right:g}, and y from {top:g} to {bottom:g}"
            )

    def out_of_walls(self, points: Array) -> Array:
        """The points, with any in a blocked cell moved to the centre of the nearest open one."""
        body, points = self.point, points.copy()
        for index in np.flatnonzero(~self.are_clear(points, points)):
            point = complex(points[index])
            if (cell := body.cell(point)) >= 0:  # it is only touching one
                points[index] = body.fit(point, cell)
            elif (cell := body.graph.nearest(*body.in_cells(point))) >= 0:
                points[index] = body.centre(cell)
        return points

    def are_clear(self, starts: Array, ends: Array) -> Array:
        """Whether each line touches no blocked cell."""
        is_clear = np.empty(len(starts), bool)
        lines_are_clear(self.walls.costs, self.point.frame, starts, ends, is_clear)
        return is_clear

    def above(self, points: Array, height: ArrayLike) -> Array:
        """The terrain's three-number points, at a height above its ground."""
        if not (terrain := self.terrain):
            raise ValueError("this grid has no heights; make it with NavGrid.from_terrain")
        x, y, up = points.real, points.imag, 2 if terrain.up == "z" else 1
        rows = np.empty((*points.shape, 3))
        rows[..., 0], rows[..., 3 - up] = x, y
        rows[..., up] = (terrain.height(x, y) + height).reshape(points.shape)
        return rows


class Body:
    """Goes between points and the cells of the graph for one radius."""

    def __init__(self, space: Space, radius: float) -> None:
        self.footprint = across, down = space.footprint(radius)
        self.graph = space.graph(self.footprint)
        #: In cells: how far a walker who has strayed from the graph looks for a way back.
        self.reach = 4 * max(self.footprint)
        self._walls, self.epsilon = space.walls.costs, space.epsilon
        #: An end of a path that moves less than this to clear a wall was only touching it.
        self.nudge = _NUDGE * min(space.cell_size)
        self._bounds = space.bounds
        self._shape = space.shape
        (x, y), (dx, dy) = space.origin, space.cell_size
        # The cells allow for all of the body but a box of up to one cell, which lines must clear.
        margin_x, margin_y = (
            min(
                max(radius / size - (cells - 1) / 2 - self.epsilon, self.epsilon),
                0.5 - 2 * self.epsilon,
            )
            for size, cells in ((dx, across), (dy, down))
        )
        left, top = x + (across - 3) / 2 * dx, y + (down - 3) / 2 * dy
        self.frame: Frame = left, top, dx, dy, margin_x, margin_y
        self.corner = complex(left + dx / 2, top + dy / 2)  # the centre of cell 0
        #: For a walker on its way, which may brush a wall and slide along it.
        self.slim_frame: Frame = left, top, dx, dy, 0.8 * margin_x, 0.8 * margin_y

    def in_cells(self, point: complex) -> tuple[float, float]:
        left, top, dx, dy, _, _ = self.frame
        return (point.real - left) / dx, (point.imag - top) / dy

    def cell(self, point: complex) -> int:
        """The nearest cell where the body would cover a point, or −1 if there is none."""
        left, top, right, bottom = self._bounds
        x, y, (height, width) = point.real, point.imag, self._shape
        if not (left <= x <= right and top <= y <= bottom):
            return -1
        col, row = int((x - left) / self.frame[2]), int((y - top) / self.frame[3])
        col, row = col + 1 if col < width else width, row + 1 if row < height else height
        if self._walls.item(row, col) == math.inf:
            return -1
        if self.footprint == (1, 1):
            return row * self.graph.width + col
        x, y = self.in_cells(point)
        if x >= 1 and y >= 1 and self.graph.costs.item(int(y), int(x)) < math.inf:
            return int(y) * self.graph.width + int(x)
        top, left = max(row - self.footprint[1] + 1, 0), max(col - self.footprint[0] + 1, 0)
        rows, cols = np.nonzero(self.graph.costs[top : row + 1, left : col + 1] < np.inf)
        cells = (rows + top) * self.graph.width + cols + left
        return int(cells[np.abs(self.centres(cells) - point).argmin()]) if len(cells) else -1

    def cells(self, points: Array) -> Array:
        """`cell`, for an array of points."""
        left, top, right, bottom = self._bounds
        (x, y), (across, down) = (points.real, points.imag), self.footprint
        inside = (left <= x) & (x <= right) & (top <= y) & (y <= bottom)
        cols = ((x - left) / self.frame[2] - (across - 1) / 2).clip(0.0, self._shape[1] - 1.0)
        rows = ((y - top) / self.frame[3] - (down - 1) / 2).clip(0.0, self._shape[0] - 1.0)
        cells: Array = (rows.astype(np.int64) + 1) * self.graph.width + cols.astype(np.int64) + 1
        is_open = inside & (self.graph.costs.take(cells) < np.inf)
        cells[~is_open] = -1
        if self.footprint != (1, 1):
            for index in np.flatnonzero(inside & ~is_open):
                cells[index] = self.cell(complex(points[index]))
        return cells

    def centre(self, cell: int) -> complex:
        (row, col), (dx, dy) = divmod(cell, self.graph.width), self.graph.cell_size
        return self.corner + complex(col * dx, row * dy)

    def centres(self, cells: Array) -> Array:
        dx, dy = self.graph.cell_size
        rows = cells // self.graph.width  # several times as quick as `divmod`
        cols, centres = cells - rows * self.graph.width, np.empty(len(cells), np.complex128)
        centres.real, centres.imag = cols * dx + self.corner.real, rows * dy + self.corner.imag
        return centres

    def fit(self, point: complex, cell: int) -> complex:
        """A point at which the body is clear of walls: this one, or else one near it in `cell`."""
        return fit(self.graph.costs, self.frame, self.epsilon, point, cell)

    def line_cost(self, a: complex, b: complex) -> float:
        return line_cost(self.graph.costs, self.frame, a, b)


def plain_point(value: Any) -> complex | None:
    """Two plain numbers, read without making an array, which costs as much as a short path."""
    pair = value.tolist() if type(value) is np.ndarray and value.size == 2 else value
    if type(pair) in (tuple, list) and len(pair) == 2:
        x, y = pair
        are_numbers = isinstance(x, _NUMBERS) and isinstance(y, _NUMBERS)
        if are_numbers and abs(x) <= MAX_COORDINATE and abs(y) <= MAX_COORDINATE:
            return complex(x, y)
    return None


def pairs(points: Array) -> Array:
    """Complex numbers as a new array with a last axis of (x, y)."""
    return np.array(points, np.complex128)[..., None].view(np.float64)


def _block_costs(costs: Array, across: int, down: int) -> Array:
    """For each block of cells, the cost at its centre, or infinity if any of it is blocked."""
    for size in (down, across):
        count = max(len(costs) - size + 1, 0)
        blocks = (costs[(size - 1) // 2 :][:count] + costs[size // 2 :][:count]) / 2
        for shift in range(size):
            blocks[costs[shift:][:count] == np.inf] = np.inf
        costs = blocks.T
    return costs
