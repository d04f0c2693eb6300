"""Cells' costs, from a user's array or from a terrain."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from gumption.kernels import arguments
from gumption.support.arrays import Array
from gumption.terrain import Terrain

MAX_CELLS = 2**28
MAX_SIDE = 65_000  # a jump's length is kept in 16 bits
MIN_COST, MAX_COST = 1e-12, 1e12


def check_shape(rows: int, cols: int) -> None:
    if rows < 1 or cols < 1:
        raise ValueError(f"a grid needs at least one cell, not {rows} × {cols}")
    if rows * cols > MAX_CELLS or max(rows, cols) > MAX_SIDE:
        raise ValueError(
            f"a grid of {rows:,} × {cols:,} cells is over the limit of {MAX_CELLS:,} "
            f"(16,384 squared), or of {MAX_SIDE:,} on a side"
        )


def checked_costs(name: str, values: ArrayLike, row: int = 0, col: int = 0) -> Array:
    """A new float64 block, infinite where it is blocked. It belongs at (row, col) of the grid."""
    given = np.atleast_2d(arguments.numbers(name, values))
    if given.ndim != 2:
        raise ValueError(f"{name} must have shape (rows, columns), not {given.shape}")
    costs = np.where(given, 1.0, np.inf) if given.dtype == bool else given.astype(np.float64)
    costs[np.isnan(costs) | np.ma.getmask(values)] = np.inf
    is_wrong = (costs < MIN_COST) | ((costs > MAX_COST) & (costs < np.inf))
    if is_wrong.any():
        r, c = np.argwhere(is_wrong)[0]
        raise ValueError(
            f"the cost at row {row + r}, column {col + c} is {costs[r, c]:g}, but costs must be "
            f"from {MIN_COST:g} to {MAX_COST:g}; block a cell with inf, NaN, or False in a "
            "Boolean array"
        )
    return costs


class TerrainCosts:
    """What a terrain's cells cost: a layer's value, unless they are steep or touch a hole."""

    def __init__(
        self, terrain: Terrain, max_slope: float, layer: str | None, overrides: Array | None = None
    ) -> None:
        self.terrain, self.layer = terrain, layer
        self.max_slope = arguments.number("max_slope", max_slope, 0, 90)
        rows, cols = terrain.heights.shape
        self.shape = rows - 1, cols - 1
        check_shape(*self.shape)
        #: What `NavGrid.edit` put in place of the terrain's costs, and NaN elsewhere.
        self.overrides = None if overrides is None else overrides.copy()

    def block(
        self, top: int, bottom: int, left: int, right: int, layer: Array | None = None
    ) -> Array:
        """A block of costs, with `layer` if the terrain is about to take it as its own."""
        terrain, window = self.terrain, (slice(top, bottom), slice(left, right))
        heights = terrain.heights[top : bottom + 1, left : right + 1].astype(np.float64)
        across = np.square(np.diff(heights, axis=1) / terrain.cell_size[0])
        down = np.square(np.diff(heights, axis=0) / terrain.cell_size[1])
        # Each triangle has one side along x and one along y.
        first, second = down[:, 1:], down[:, :-1]
        if terrain.diagonal == "anti":
            first, second = second, first
        steepness = np.maximum(across[:-1] + first, across[1:] + second)
        limit = math.tan(math.radians(self.max_slope)) ** 2 * (1 + 1e-9)
        layer = terrain.layers.get(self.layer or "") if layer is None else layer
        layer = np.array(True) if layer is None else layer[window]
        is_walkable = steepness <= limit  # false for the NaN of a hole
        if layer.dtype.kind not in "biuf":
            raise ValueError(f"the layer '{self.layer}' must hold numbers to serve as costs")
        # Steep cells are checked too, since a crater may level them and cannot then be refused.
        costs = np.where(is_walkable, checked_costs("cost", layer, top, left), np.inf)
        if self.overrides is not None:
            costs = np.where(np.isnan(self.overrides[window]), costs, self.overrides[window])
        return costs

    def override(self, row: int, col: int, costs: Array, is_boolean: bool) -> Array:
        """The costs of a block after an edit, in which True hands a cell back to the terrain."""
        if self.overrides is None:
            self.overrides = np.full(self.shape, np.nan)
        bottom, right = row + costs.shape[0], col + costs.shape[1]
        kept = np.where(costs < np.inf, np.nan, costs) if is_boolean else costs
        self.overrides[row:bottom, col:right] = kept
        return self.block(row, bottom, col, right)
