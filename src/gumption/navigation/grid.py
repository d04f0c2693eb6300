"""`NavGrid`: the public face of navigation."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gumption.navigation import readers
from gumption.navigation.costs import TerrainCosts, check_shape, checked_costs
from gumption.navigation.flow import FlowField
from gumption.navigation.paths import Path, Paths, find_path, find_paths
from gumption.navigation.space import Space
from gumption.navigation.spots import Spots, Survey
from gumption.navigation.walkers import Walkers
from gumption.support import arguments, pickles
from gumption.support.arrays import Array
from gumption.support.errors import suggest
from gumption.support.files import StrPath
from gumption.terrain import Terrain


class NavGrid:
    """A grid of cells to walk over.

    `costs[row, col]` is paid for each unit of length, and infinity or NaN is blocked. In a Boolean
    array True is open. Points are (x, y), and cell (row, col) starts at
    `origin + (col, row) * cell_size`. Paths, fields and spots keep a body of `radius` clear of
    blocked cells. Any number of threads may query one grid, while none edits it.
    """

    def __init__(
        self,
        costs: ArrayLike,
        cell_size: ArrayLike = 1.0,
        *,
        origin: ArrayLike = (0.0, 0.0),
        radius: float = 0.0,
    ) -> None:
        shape = arguments.numbers("costs", costs).shape
        if len(shape) != 2:
            raise ValueError(f"costs must have shape (rows, columns), not {shape}")
        check_shape(*shape)
        self._space = Space(checked_costs("costs", costs), cell_size, origin, radius)

    @classmethod
    def load(
        cls,
        path: StrPath,
        cell_size: ArrayLike = 1.0,
        *,
        origin: ArrayLike = (0.0, 0.0),
        radius: float = 0.0,
    ) -> NavGrid:
        """Read a Moving AI .map file, or a picture in which light pixels are open."""
        return cls(readers.read(path), cell_size, origin=origin, radius=radius)

    @classmethod
    def from_terrain(
        cls,
        terrain: Terrain,
        *,
        radius: float = 0.0,
        max_slope: float = 45.0,
        cost: str | None = None,
    ) -> NavGrid:
        """The terrain's cells, blocked at holes and where steeper than `max_slope` degrees.

        `cost` names a layer of costs. The grid follows the terrain's edits and `set_layer`, and
        also takes its three-number points.
        """
        if not isinstance(terrain, Terrain):
            raise ValueError(f"terrain must be a Terrain, not {type(terrain).__name__}")
        if not isinstance(cost, str | None):
            raise ValueError("cost must be the name of a layer; add one with set_layer")
        if cost is not None and cost not in terrain.layers:
            fix = suggest(cost, terrain.layers) if terrain.layers else "Add it with set_layer."
            raise ValueError(f"there is no layer '{cost}'. {fix}")
        source = TerrainCosts(terrain, max_slope, cost)
        rows, cols = source.shape
        costs = source.block(0, rows, 0, cols)
        grid = cls(costs, terrain.cell_size, origin=terrain.origin, radius=radius)
        grid._space.follow(source)
        return grid

    @property
    def costs(self) -> Array:
        """A read-only view, which follows edits. A blocked cell is infinite."""
        view = self._space.costs
        view.setflags(write=False)
        return view

    @property
    def cell_size(self) -> tuple[float, float]:
        """A cell's width along x and along y."""
        return self._space.cell_size

    @property
    def origin(self) -> tuple[float, float]:
        """Where cell (0, 0) starts."""
        return self._space.origin

    @property
    def radius(self) -> float:
        """How far paths, fields and spots keep from blocked cells."""
        return self._space.radius

    @property
    def prepared(self) -> bool:
        """Whether `prepare` is in effect. It is not while any cell costs less than it did then."""
        return self._space.body.graph.is_prepared

    def __repr__(self) -> str:
        (rows, cols), (dx, dy) = self._space.shape, self.cell_size
        return f"<NavGrid: {rows} × {cols} cells of {dx:g} × {dy:g}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return pickles.reduce(
            "navigation grid" if type(self) is NavGrid else type(self), vars(self)
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def compile(self) -> NavGrid:
        """Make or load the machine code of every query now, so that no frame waits for it later.

        Returns the grid. The code serves every grid, and that of its terrain is included.
        """
        sample = NavGrid([[True, True, False]])
        walkers = sample.walkers([(0.5, 0.5), (1.5, 0.5)])
        walkers.go_to((2.5, 0.5), ids=0)
        walkers.go_to(sample.flow_field([(0.5, 0.5), (1.5, 0.5)]), ids=1)
        walkers.step(0.1)
        sample.cover((0.5, 0.5), threats=(1.5, 0.5))
        if terrain := self._space.terrain:
            terrain.compile()
        return self

    def edit(self, row: int, col: int, block: ArrayLike) -> None:
        """Replace the block of costs that starts at (row, col). The time depends on its size.

        On a terrain's grid it overrides the terrain's costs, until a block of True restores them.
        """
        space, row, col = self._space, operator.index(row), operator.index(col)
        costs, (rows, cols) = checked_costs("block", block, row, col), space.shape
        if not (0 <= row <= rows - costs.shape[0] and 0 <= col <= cols - costs.shape[1]):
            raise ValueError(
                f"a block of shape {costs.shape} at row {row}, column {col} does not fit "
                f"in {rows} × {cols} cells"
            )
        if space.source and costs.size:
            costs = space.source.override(row, col, costs, np.asarray(block).dtype == bool)
        space.write(row, col, costs)

    def prepare(self) -> None:
        """Speed up later paths. It takes as long as 16 flow fields, and 40 bytes a cell."""
        for graph in self._space.graphs_in_use():
            graph.prepare()

    def path(self, a: ArrayLike, b: ArrayLike, *, smooth: bool = True) -> Path:
        """The cheapest way from a to b, or else to the nearest place that can be reached.

        With `smooth=False` it runs between cells' centres in eight directions. Otherwise it runs
        from a to b themselves, and takes each straight short cut that is clear and costs no more.
        """
        space = self._space
        return find_path(space.body, space.one_point("a", a), space.one_point("b", b), smooth)

    def paths(
        self,
        starts: ArrayLike,
        goals: ArrayLike,
        *,
        smooth: bool = True,
        threads: int | None = None,
    ) -> Paths:
        """A `path` for each start and goal, in parallel. A single start or goal serves all."""
        space = self._space
        a, b = space.points("starts", starts).ravel(), space.points("goals", goals).ravel()
        if len(a) != len(b) and 1 not in (len(a), len(b)):
            raise ValueError(f"there are {len(a)} starts but {len(b)} goals")
        starts, goals = np.broadcast_arrays(a, b)
        return find_paths(space.body, starts, goals, smooth, threads)

    def flow_field(self, goals: ArrayLike, *, limit: float = math.inf) -> FlowField:
        """The way to the nearest goal from every cell, or from those within a cost of `limit`."""
        points = self._space.points("goals", goals).ravel()
        field = FlowField(self._space, points, arguments.number("limit", limit, 0, math.inf))
        field._flood(self._space.body)
        return field

    def walkers(
        self,
        positions: ArrayLike,
        *,
        radius: ArrayLike = 0.5,
        speed: ArrayLike = 1.5,
        seed: int = 0,
    ) -> Walkers:
        """Round bodies that avoid each other and the walls. `seed` is for `wander`."""
        return Walkers(self._space, positions, radius, speed, seed)

    def spots(
        self,
        positions: ArrayLike,
        *,
        within: ArrayLike = 30.0,
        threats: ArrayLike = (),
        height: float = 1.7,
        stride: int = 1,
        threads: int | None = None,
    ) -> Spots:
        """The cells that each agent can reach at a cost of `within`, and how exposed they are.

        `threats` are eyes. On a terrain they look at `height` above each spot, and one given as
        (x, y) is that high itself. Elsewhere, blocked cells stop the view. With a `stride` of n,
        only every nth row and column is a candidate.
        """
        return Survey(self._space, positions, within, threats, height, threads).spots(stride)

    def cover(
        self,
        positions: ArrayLike,
        *,
        threats: ArrayLike,
        within: ArrayLike = 30.0,
        spacing: float = 1.0,
        height: float = 1.7,
        threads: int | None = None,
    ) -> dict[str, Array]:
        """The cheapest of each agent's `spots` that no threat sees, at least `spacing` apart.

        The columns are `found`, `point`, `cost`, `distance` and `exposure`. An agent with no
        cover gets its own position.
        """
        return Survey(self._space, positions, within, threats, height, threads).cover(spacing)

    def above(self, points: ArrayLike, height: ArrayLike = 0.0) -> Array:
        """The terrain's three-number points at `height` over its ground, such as walkers' eyes."""
        given = self._space.points("points", points)
        lifts = arguments.broadcast("height", height, given.size, -1e20, 1e20)
        return self._space.above(given, lifts.reshape(given.shape))
