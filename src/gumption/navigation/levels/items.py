"""Levels from editors: layers of tiles and objects, of which the user says which are walls."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import numpy as np

from gumption.navigation.costs import check_shape
from gumption.navigation.levels.level import Layout, Marker, asking_for_walls, listed
from gumption.navigation.levels.shapes import SLACK, Shape, covered, stretched
from gumption.support.arrays import Array
from gumption.support.errors import closest

MAX_CELLS = 2**26
MAX_COORDINATE = 1e9  # pixels
_MAX_WORK = 2**30  # cells drawn, with 64 for each row that an edge crosses
_MAX_CROSSINGS = 2**22  # of rows, by the edges of one shape
_AT_ONCE = 2**18  # tiles
_NO_SHIFT = np.zeros(1, complex)

_Stamp = tuple[Shape, Array, complex, int, int]


@dataclass(frozen=True)
class Item:
    """A tile, an object or an IntGrid cell of a level, as a function for `walls` is given it."""

    #: The name of its layer.
    layer: str
    #: An object's or entity's name, or that of an IntGrid value. A tile has none.
    name: str = ""
    #: Its class in Tiled. In LDtk, an entity's name, an IntGrid value's group or a tile's tag.
    type: str = ""
    #: An object's id, a tile's number in its tileset, or an IntGrid value.
    id: int | str = 0
    #: Its own, over those of its template, its tile, its layer and that layer's groups.
    properties: Mapping[str, Any] = field(default_factory=dict)
    #: The name of a tile's tileset.
    tileset: str = ""


class Piece(NamedTuple):
    """An item, and everywhere that it stands."""

    item: Item
    shapes: list[Shape]
    places: Array  # each is added to the shapes' points


class Layer(NamedTuple):
    names: tuple[str, ...]  # of its groups, and then its own
    noun: str  # for its items
    pieces: list[Piece]
    tile_size: float | None = None  # if it has one of its own

    def matches(self, pattern: str) -> bool:
        paths = ("/".join(self.names[: count + 1]) for count in range(len(self.names)))
        return any(name == pattern or fnmatchcase(name, pattern) for name in (*self.names, *paths))


def coordinate(value: Any) -> float:
    if not abs(number := float(value)) <= MAX_COORDINATE:
        raise ValueError(f"{value} is not a number within ±{MAX_COORDINATE:g}")
    return number


def grouped(kinds: Array) -> Iterator[tuple[int, Array]]:
    """Each kind but 0, with the indexes at which it stands."""
    indexes = np.flatnonzero(kinds)
    indexes = indexes[np.argsort(kinds[indexes], kind="stable")]
    for run in np.split(indexes, np.flatnonzero(np.diff(kinds[indexes])) + 1):
        if len(run):
            yield int(kinds[run[0]]), run


@dataclass(frozen=True)
class EditorLevel:
    layers: list[Layer]
    tile_size: tuple[float, float]
    size: complex  # in pixels
    corner: complex = 0j
    marked_by: str = "items"

    def offers(self) -> str:
        lines = []
        for layer in self.layers:
            traits: dict[str, Counter[str]] = {
                key: Counter() for key in ("name", "type", "property")
            }
            for item, _, places in layer.pieces:
                traits["name"][item.name] += len(places)
                traits["type"][item.type] += len(places)
                for key, value in item.properties.items():
                    traits["property"][f"{key}={value}"] += len(places)
            total = traits["name"].total()
            lines.append(f"  layer {'/'.join(layer.names)!r}: {total:,} {layer.noun}")
            for trait, counts in traits.items():
                if values := [f"{value} ({n:,})" for value, n in counts.most_common() if value]:
                    lines.append(f"    {trait}: {listed(values)}")
        return "\n".join(lines[:200]) or "  no layers of tiles or objects"

    def layout(
        self,
        walls: Marker | None,
        see_through: Marker | None,
        cell_size: tuple[float, float] | None,
    ) -> Layout:
        if walls is None:
            raise asking_for_walls(self)
        is_wall, is_clear = self._test("walls", walls), self._test("see_through", see_through)
        solid, clear, tile_sizes = [], [], []
        for layer in self.layers:
            for piece in layer.pieces:
                if is_clear(layer, piece.item):
                    clear.append(piece)
                elif is_wall(layer, piece.item):
                    solid.append(piece)
                else:
                    continue
                if layer.tile_size:
                    tile_sizes.append(layer.tile_size)
        dx, dy = cell_size or ((min(tile_sizes),) * 2 if tile_sizes else self.tile_size)
        rows, cols = math.ceil(self.size.imag / dy - SLACK), math.ceil(self.size.real / dx - SLACK)
        if rows * cols > MAX_CELLS:
            raise ValueError(
                f"a level of {rows:,} × {cols:,} cells is over the limit of {MAX_CELLS:,}"
            )
        check_shape(rows, cols)
        canvas = _Canvas(rows, cols, (dx, dy), self.corner)
        opaque = canvas.draw(solid).copy()
        return Layout(canvas.draw(clear), opaque, (dx, dy), (self.corner.real, self.corner.imag))

    def _test(self, option: str, marker: Marker | None) -> Callable[[Layer, Item], bool]:
        if marker is None:
            marker = []
        parts = (
            list(marker)
            if isinstance(marker, Iterable) and not isinstance(marker, str)
            else [marker]
        )
        functions, chosen = [], set()
        for part in parts:
            if callable(part):
                functions.append(part)
            elif not isinstance(part, str):
                raise ValueError(
                    f"{option} must be names of layers, or a function such as "
                    f"lambda item: item.id == 7, not {part!r:.60}"
                )
            elif found := {layer.names for layer in self.layers if layer.matches(part)}:
                chosen |= found
            else:
                near = closest(part, (name for layer in self.layers for name in layer.names))
                guess = f" Did you mean {near!r}?" if near else ""
                raise ValueError(
                    f"{option}: there is no layer {part!r}.{guess} It has:\n{self.offers()}"
                )
        return lambda layer, item: layer.names in chosen or any(each(item) for each in functions)


class _Canvas:
    """Cells, on which pieces are drawn within a budget of work."""

    def __init__(self, rows: int, cols: int, size: tuple[float, float], corner: complex) -> None:
        self._cells, self._corner = np.zeros((rows, cols), bool), corner
        self._scale, self._work = (1 / size[0], 1 / size[1]), 0

    def draw(self, pieces: list[Piece]) -> Array:
        # All are measured before any is drawn, so that too many are refused at once.
        stamps = [self._measured(*each) for piece in pieces for each in self._alike(piece)]
        for stamp in filter(None, stamps):
            self._print(*stamp)
        return self._cells

    def _alike(self, piece: Piece) -> Iterator[tuple[Shape, Array]]:
        """Shapes in cells, each with the whole numbers of cells by which it is repeated."""
        shapes = [Shape(stretched(points, *self._scale), closed) for points, closed in piece.shapes]
        for first in range(0, len(piece.places), _AT_ONCE):
            places = stretched(piece.places[first : first + _AT_ONCE] - self._corner, *self._scale)
            groups = [(places[0], _NO_SHIFT)]
            if len(places) > 1:  # tiles that lie alike on their cells cover the same pattern
                cells = np.floor(places.real + SLACK) + 1j * np.floor(places.imag + SLACK)
                phases, kinds = np.unique(np.round(places - cells, 8), return_inverse=True)
                groups = [(phases[kind - 1], cells[rows]) for kind, rows in grouped(kinds + 1)]
            for phase, cells in groups:
                yield from ((Shape(points + phase, closed), cells) for points, closed in shapes)

    def _measured(self, shape: Shape, cells: Array) -> _Stamp | None:
        """The part of a repeated shape that can fall on the map, if there is any."""
        (rows, cols), x, y = self._cells.shape, shape.points.real, shape.points.imag
        left = math.floor(max(x.min(), -cells.real.max()))
        top = math.floor(max(y.min(), -cells.imag.max()))
        width = math.floor(min(x.max() + 1 + 4 * SLACK, cols - cells.real.min())) - left
        height = math.floor(min(y.max() + 1 + 4 * SLACK, rows - cells.imag.min())) - top
        self._work += 2048
        if width > 0 and height > 0:
            crossings = min(np.abs(y[1:] - y[:-1]).sum(), height * len(y)) + len(y)
            is_large = crossings > _MAX_CROSSINGS or width * height > 2 * MAX_CELLS
            self._work += _MAX_WORK if is_large else width * height * len(cells) + 64 * crossings
        if self._work > _MAX_WORK:
            raise ValueError("its walls are over the limit on their number and size, in cells")
        return (shape, cells, complex(left, top), height, width) if min(width, height) > 0 else None

    def _print(self, shape: Shape, cells: Array, corner: complex, height: int, width: int) -> None:
        rows, cols = self._cells.shape
        stamp = covered(Shape(shape.points - corner, shape.is_closed), height, width)
        places = cells + corner
        at_rows, at_cols = places.imag.astype(np.int64), places.real.astype(np.int64)
        if len(cells) > np.count_nonzero(stamp):
            for down, across in np.argwhere(stamp):
                row, col = at_rows + down, at_cols + across
                inside = (row >= 0) & (row < rows) & (col >= 0) & (col < cols)
                self._cells[row[inside], col[inside]] = True
            return
        for row, col in zip(at_rows.tolist(), at_cols.tolist(), strict=True):
            part = stamp[max(-row, 0) : max(rows - row, 0), max(-col, 0) : max(cols - col, 0)]
            self._cells[max(row, 0) :, max(col, 0) :][: part.shape[0], : part.shape[1]] |= part
