"""`NavGrid`: the public face of navigation."""

from __future__ import annotations

import math
import operator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gumption.kernels import arguments
from gumption.navigation import levels
from gumption.navigation.costs import TerrainCosts, check_shape, checked_costs
from gumption.navigation.flow import FlowField
from gumption.navigation.levels.level import Marker
from gumption.navigation.paths import Path, Paths, find_path
from gumption.navigation.sight import Sight, checked_opaque
from gumption.navigation.space import Space, plain_point
from gumption.navigation.spots import Spots, Survey
from gumption.navigation.walkers import Walkers
from gumption.perception import Sightings, perceive
from gumption.support import pickles
from gumption.support.arrays import Array
from gumption.support.errors import errors_naming, suggest
from gumption.support.files import StrPath
from gumption.support.threads import check_threads, share_out
from gumption.terrain import Terrain


class NavGrid:
    """A grid of cells to walk over.

    `costs[row, col]` is paid for each unit of length, and infinity or NaN is blocked. In a Boolean
    array True is open. Points are (x, y), and cell (row, col) starts at
    `origin + (col, row) * cell_size`. Paths, fields and spots keep a body of `radius` clear of
    blocked cells. `opaque` is True for the cells that stop sight, which by default are the blocked
    ones. Without `diagonals`, paths and fields run in four directions. Any number of threads may
    query one grid, while none edits it.
    """

    #: A Moving AI map's, which no path enters or leaves.
    _water: Space | None = None

    def __init__(
        self,
        costs: ArrayLike,
        cell_size: ArrayLike = 1.0,
        *,
        origin: ArrayLike = (0.0, 0.0),
        radius: float = 0.0,
        diagonals: bool = True,
        opaque: ArrayLike | None = None,
    ) -> None:
        shape = arguments.numbers("costs", costs).shape
        if len(shape) != 2:
            raise ValueError(f"costs must have shape (rows, columns), not {shape}")
        check_shape(*shape)
        self._space = Space(checked_costs("costs", costs), cell_size, origin, radius, diagonals)
        if opaque is not None:
            self._space.sight.follow(0, 0, self._space.costs, checked_opaque(opaque, shape))

    @classmethod
    def load(
        cls,
        path: StrPath,
        cell_size: ArrayLike | None = None,
        *,
        walls: Marker | None = None,
        see_through: Marker | None = None,
        level: str | None = None,
        encoding: str | None = None,
        origin: ArrayLike = (0.0, 0.0),
        radius: float = 0.0,
        diagonals: bool = True,
    ) -> NavGrid:
        """Read a level from Tiled or LDtk, a text map, a CSV, a picture or a Moving AI .map.

        `walls` says what blocks: layers' names or patterns, or a function of an `Item`; characters;
        tile numbers; or "dark", "light" or a function of the grey. Without it, the error lists
        what the file offers. `see_through` marks, in the same way, what stops walking but not
        sight. `level` names one level of an LDtk project.

        Points are pixels for Tiled and LDtk, and cells are tiles unless `cell_size` is given.
        In other files a cell is `cell_size` wide, or 1. `origin` moves the whole level.
        """
        size = None
        if cell_size is not None:
            dx, dy = arguments.broadcast("cell_size", cell_size, 2, 1e-12, 1e12).tolist()
            size = dx, dy
        shift = arguments.broadcast("origin", origin, 2, -np.inf, np.inf)
        source = levels.read(path, level, encoding)
        with errors_naming(path):
            cells = source.layout(walls, see_through, size)
            check_shape(*cells.blocked.shape)
        corner = shift + cells.origin
        make = partial(cls, origin=corner, radius=radius, diagonals=diagonals, opaque=cells.opaque)
        grid = make(~cells.blocked, cells.cell_size)
        if cells.water is not None and cells.water.any():
            grid._water = make(cells.water, cells.cell_size)._space
        return grid

    @classmethod
    def from_terrain(
        cls,
        terrain: Terrain,
        *,
        radius: float = 0.0,
        diagonals: bool = True,
        max_slope: float = 45.0,
        cost: str | None = None,
    ) -> NavGrid:
        """The terrain's cells, blocked at holes and where steeper than `max_slope` degrees.

        `cost` names a layer of costs. The grid follows the terrain's edits and that layer's, and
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
        grid = cls(
            costs, terrain.cell_size, origin=terrain.origin, radius=radius, diagonals=diagonals
        )
        grid._space.follow(source)
        return grid

    @property
    def costs(self) -> Array:
        """A read-only view, which follows edits. A blocked cell is infinite."""
        view = self._space.costs
        view.setflags(write=False)
        return view

    @property
    def opaque(self) -> Array:
        """A read-only view of the cells that stop sight, which follows edits."""
        view = self._sight().opaque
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
    def diagonals(self) -> bool:
        """Whether paths and fields may run in more than four directions."""
        return self._space.diagonals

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
        walkers = sample.walkers([(0.5, 0.5), (1.5, 0.5)], speed=[1, 0])
        walkers.go_to((2.5, 0.5), ids=0)
        walkers.go_to(sample.flow_field([(0.5, 0.5), (1.5, 0.5)]), ids=1)
        walkers.step(2)  # long enough to wait
        walkers.place((0.5, 0.5), ids=0)
        walkers.wander()
        walkers.step(0.1)
        round_a_corner = NavGrid([[True, True], [False, True]]).walkers((0.5, 0.5))
        round_a_corner.go_to((1.5, 1.5))
        round_a_corner.step(0.1)
        varied = NavGrid([[1, 2, 1]])
        varied.path((0.5, 0.5), (2.5, 0.5))
        too_wide = varied.walkers((0.5, 0.5), radius=0.6)
        too_wide.go_to((2.5, 0.5))
        too_wide.step(0.1)
        sample.cover((0.5, 0.5), threats=(1.5, 0.5))
        NavGrid([[True, False, True]], radius=0.25).cover((0.5, 0.5), threats=(2.5, 0.5))
        sample.visible((0, 0), (1, 1))
        sample.perceive([(0, 0), (1, 1)]).nearest()
        sample.viewshed((0, 0))
        if terrain := self._space.terrain:
            terrain.compile()
        return self

    def edit(
        self, row: int, col: int, block: ArrayLike, *, opaque: ArrayLike | None = None
    ) -> None:
        """Replace the block of costs that starts at (row, col). The time depends on its size.

        A cell that is shut stops sight and one that is opened does not, unless it has been told
        otherwise, now by `opaque` or earlier. So a window that opens and shuts is still a window.

        On a terrain's grid it overrides the terrain's costs, until a block of True restores them.
        """
        space, row, col = self._space, operator.index(row), operator.index(col)
        costs, (rows, cols) = checked_costs("block", block, row, col), space.shape
        if not (0 <= row <= rows - costs.shape[0] and 0 <= col <= cols - costs.shape[1]):
            raise ValueError(
                f"a block of shape {costs.shape} at row {row}, column {col} does not fit "
                f"in {rows} × {cols} cells"
            )
        if opaque is not None:
            self._sight()
        mask = checked_opaque(opaque, costs.shape)
        if space.source and costs.size:
            costs = space.source.override(row, col, costs, np.asarray(block).dtype == bool)
        space.write(row, col, costs, mask)
        if water := self._water:  # a cell that is opened becomes land
            window = slice(row, row + costs.shape[0]), slice(col, col + costs.shape[1])
            rest = np.where(costs < np.inf, np.inf, water.costs[window])
            water.write(row, col, rest, space.sight.opaque[window])

    def prepare(self) -> None:
        """Speed up later paths. It takes as long as 16 flow fields, and 40 bytes a cell."""
        for space in filter(None, (self._space, self._water)):
            space.body.graph.prepare()

    def path(self, a: ArrayLike, b: ArrayLike, *, smooth: bool = True) -> Path:
        """The cheapest way from a to b, or else to the nearest place that can be reached.

        With `smooth=False` it runs between cells' centres. Otherwise it runs from a to b
        themselves, and with `diagonals` takes each short cut that is clear and costs no more.
        """
        return self._path(self._space.one_point("a", a), self._space.one_point("b", b), smooth)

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
        firsts, lasts = (each.tolist() for each in np.broadcast_arrays(a, b))

        def find(index: int) -> Path:
            return self._path(firsts[index], lasts[index], smooth)

        return Paths(share_out(find, len(firsts), threads=threads))

    def _path(self, a: complex, b: complex, smooth: bool) -> Path:
        water = self._water
        space = water if water and water.point.cell(a) >= 0 else self._space
        return find_path(space.body, a, b, smooth)

    def _space_of(self, name: str, values: ArrayLike) -> Space:
        """The water if these points are on it, and else the land."""
        if not self._water:
            return self._space
        is_wet = self._water.point.cells(self._space.points(name, values).ravel()) >= 0
        if is_wet.any() and not is_wet.all():
            raise ValueError(
                f"{name}[{is_wet.argmax()}] is on water but {name}[{is_wet.argmin()}] is not, and "
                "no way joins the two; ask for each apart"
            )
        return self._water if is_wet.any() else self._space

    def flow_field(self, goals: ArrayLike, *, limit: float = math.inf) -> FlowField:
        """The way to the nearest goal from every cell, or from those within a cost of `limit`."""
        space = self._space_of("goals", goals)
        points = space.points("goals", goals).ravel()
        field = FlowField(space, points, arguments.number("limit", limit, 0, math.inf))
        field._flood(space.body)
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
        return Walkers(self._space_of("positions", positions), positions, radius, speed, seed)

    def visible(self, a: ArrayLike, b: ArrayLike, *, threads: int | None = None) -> Any:
        """Whether the segment from a to b enters no opaque cell, nor passes where two meet.

        Points have shape (2,) or (n, 2). Two single points give a bool, and anything else an array.
        """
        sight, start, end = self._sight(), plain_point(a), plain_point(b)
        check_threads(threads)
        if start is not None and end is not None:
            return sight.sees(start, end)
        starts, ends = self._space.points("a", a), self._space.points("b", b)
        if starts.size != ends.size and 1 not in (starts.size, ends.size):
            raise ValueError(f"a has {starts.size} points but b has {ends.size}")
        rows = (points.reshape(-1, 1).view(np.float64) for points in (starts, ends))
        seen = sight.visible(next(rows), next(rows), threads)
        return seen if starts.ndim or ends.ndim else seen.item()

    def viewshed(self, point: ArrayLike, within: float = math.inf) -> Array:
        """For each cell, whether its centre is `visible` from a point and `within` that range."""
        within = arguments.number("within", within, 0, math.inf)
        return self._sight().viewshed(self._space.one_point("point", point), within)

    def perceive(
        self,
        eyes: ArrayLike,
        targets: ArrayLike | None = None,
        *,
        within: ArrayLike = math.inf,
        facing: ArrayLike | None = None,
        fov: ArrayLike = 360.0,
        teams: ArrayLike | None = None,
        ids: ArrayLike | None = None,
        threads: int | None = None,
    ) -> Sightings:
        """Who sees whom, as for `Terrain.perceive`, with points and facings of two numbers."""
        visible = self._sight().see_each
        return perceive(visible, None, eyes, targets, within, facing, fov, teams, ids, threads)

    def _sight(self) -> Sight:
        if self._space.source:
            raise ValueError(
                "on a terrain's grid, sight depends on heights; ask the terrain, with points from "
                "grid.above(points, height)"
            )
        return self._space.sight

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
        (x, y) is that high itself. Elsewhere, opaque cells stop the view. A list of threats for
        each agent may stand in place of one for all. Any part of a body of the grid's radius
        counts as exposed. With a `stride` of n, only every nth row and column is a candidate.
        """
        space = self._space_of("positions", positions)
        return Survey(space, positions, within, threats, height, threads).spots(stride)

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
        space = self._space_of("positions", positions)
        return Survey(space, positions, within, threats, height, threads).cover(spacing)

    def above(self, points: ArrayLike, height: ArrayLike = 0.0) -> Array:
        """The terrain's three-number points at `height` over its ground, such as walkers' eyes."""
        given = self._space.points("points", points)
        lifts = arguments.one_or_each("height", height, given.size, -1e20, 1e20)
        return self._space.above(given, lifts)
