"""`Terrain`, the public interface to a heightmap."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gumption.kernels import arguments
from gumption.kernels.arguments import MAX_COORDINATE
from gumption.perception import Sightings, perceive
from gumption.support import old_pickles, pickles
from gumption.support.arrays import Array
from gumption.support.errors import errors_naming
from gumption.support.files import StrPath
from gumption.support.threads import check_threads
from gumption.terrain.generate import fractal
from gumption.terrain.heightfield import Heightfield, Watcher
from gumption.terrain.kernels import surface
from gumption.terrain.layers import Layers
from gumption.terrain.limits import MAX_HEIGHT
from gumption.terrain.viewshed import viewshed

_NO_OUTPUT = np.empty(0)
_NO_SAMPLES = np.empty((0, 3)), np.empty((0, 2), np.int64)
_SCALARS = (float, int, np.floating, np.integer)


class Hit(NamedTuple):
    """Where a ray first goes under the ground. For many rays, each field is an array.

    A miss has a NaN point and normal, an infinite fraction and the cell (−1, −1).
    """

    found: Any
    point: Array
    #: Of the triangle that was hit: a unit vector that points up.
    normal: Array
    #: Of the way from the ray's start to its end.
    fraction: Any
    #: Row and column.
    cell: Any


class Terrain:
    """Solid ground under a grid of heights, with two triangles to a cell.

    `heights[row, col]` is the height at `origin + (col, row) * cell_size`, and NaN is a hole.
    Points are (x, y, height), or (x, height, z) if `up` is "y". The "main" diagonal splits a cell
    from (0, 0) to (1, 1), and "anti" the other way. Any number of threads may query one terrain.
    """

    def __init__(
        self,
        heights: ArrayLike,
        cell_size: ArrayLike = 1.0,
        *,
        origin: ArrayLike = (0.0, 0.0),
        up: Literal["z", "y"] = "z",
        diagonal: Literal["main", "anti"] = "main",
    ) -> None:
        self._field = Heightfield(heights, cell_size, origin, up, diagonal)
        self._layers = Layers(self._field)

    @classmethod
    def load(
        cls,
        path: StrPath,
        *,
        cell_size: ArrayLike | None = None,
        scale: float | None = None,
        offset: float | None = None,
        nodata: ArrayLike | None = None,
        shape: tuple[int, int] | None = None,
        dtype: str | None = None,
        byte_order: Literal["little", "big"] | None = None,
        encoding: Literal["grey", "terrarium", "mapbox"] | None = None,
        band: int | None = None,
        text_encoding: str | None = None,
        decimal: Literal[".", ","] | None = None,
        origin: ArrayLike = (0.0, 0.0),
        up: Literal["z", "y"] = "z",
        diagonal: Literal["main", "anti"] = "main",
    ) -> Terrain:
        """Read a picture, GeoTIFF, .raw, .r16, .r32, .hgt, .asc or .npy: plain, gzipped or zipped.

        A height is `stored value * scale + offset`, and each stored value in `nodata` is a hole.
        `shape`, `dtype` and `byte_order` describe a headerless file, and `encoding` a picture in
        colour. `band`, counted from 1, picks one band of a TIFF or one channel of a picture.
        `text_encoding` and `decimal`, the decimal mark, describe an .asc file.
        An option overrides what the file says. Rows keep the file's order.
        """
        from gumption.terrain.readers import Options, read

        options = Options(
            cell_size=cell_size,
            scale=scale,
            offset=offset,
            nodata=nodata,
            shape=shape,
            dtype=dtype,
            byte_order=byte_order,
            encoding=encoding,
            band=band,
            text_encoding=text_encoding,
            decimal=decimal,
        )
        with errors_naming(path):
            heights, size = read(path, options)
            return cls(heights, size, origin=origin, up=up, diagonal=diagonal)

    @classmethod
    def generate(
        cls,
        size: int | tuple[int, int] = 257,
        *,
        relief: float = 50.0,
        roughness: float = 0.7,
        seed: int = 0,
        cell_size: ArrayLike = 1.0,
        origin: ArrayLike = (0.0, 0.0),
        up: Literal["z", "y"] = "z",
        diagonal: Literal["main", "anti"] = "main",
    ) -> Terrain:
        """Seeded hills from 0 to `relief` high. Roughness 0 is smooth, and 1 is mountainous."""
        heights = fractal(size, relief, roughness, seed)
        return cls(heights, cell_size, origin=origin, up=up, diagonal=diagonal)

    @property
    def heights(self) -> Array:
        """A read-only view, which follows edits."""
        view = self._field.heights.reshape(self._field.shape)
        view.setflags(write=False)
        return view

    @property
    def cell_size(self) -> tuple[float, float]:
        """The distance between columns, and between rows."""
        return self._field.cell_size

    @property
    def origin(self) -> tuple[float, float]:
        """Where `heights[0, 0]` lies on the map's two horizontal axes."""
        return self._field.origin

    @property
    def up(self) -> str:
        """The axis of height in points: "z" for (x, y, height), or "y" for (x, height, z)."""
        return self._field.up

    @property
    def diagonal(self) -> str:
        """How each cell is split into two triangles: "main" or "anti"."""
        return self._field.diagonal

    @property
    def layers(self) -> Mapping[str, Array]:
        """Each layer's value for every cell. The arrays may be changed in place."""
        return MappingProxyType({name: self._layers.shown(name) for name in self._layers.values})

    def __repr__(self) -> str:
        (rows, cols), (dx, dy) = self._field.shape, self.cell_size
        return f"<Terrain: {rows} × {cols} heights, cells of {dx:g} × {dy:g}>"

    def __reduce__(self) -> tuple[Any, ...]:
        state = _as_data(vars(self))
        return pickles.reduce("terrain" if type(self) is Terrain else type(self), state)

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = old_pickles.terrain_state(state)
        Terrain.__init__(self, **state["ground"])
        self._layers.values.update({name: v.copy() for name, v in state["layers"].items()})
        self._layers.depths.update({name: v.copy() for name, v in state["depths"].items()})
        vars(self).update(state["attributes"])

    def compile(self) -> Terrain:
        """Make or load the machine code of every query now, so that no frame waits for it later.

        Returns the terrain. The code also serves any other whose heights have the same dtype.
        """
        sample = Terrain(np.zeros((2, 2), self.heights.dtype))
        sample.set_opacity("smoke", 0.5, height=2)
        a, b = points = np.array([(0.0, 0.0, 1.0), (1.0, 1.0, 1.0)])
        for start in (a, points):  # single points and batches have kernels of their own
            sample.height(*start.T[:2])
            sample.raycast(start, b)
        sample.perceive(points).nearest()
        sample.viewshed(a)
        return self

    def visible(self, a: ArrayLike, b: ArrayLike, *, threads: int | None = None) -> Any:
        """Whether the segment from a to b nowhere passes strictly under the ground.

        Points have shape (3,) or (n, 3). Two single points give a bool, and anything else an array.
        """
        if single := self._trace(a, b, _NO_OUTPUT, _NO_OUTPUT, threads):
            return single[0] == math.inf
        return self._field.visible(*arguments.segments(a, b), threads)

    def visibility(self, a: ArrayLike, b: ArrayLike, *, threads: int | None = None) -> Any:
        """How clear the view is: 0 if the ground blocks it, else 1 dimmed by any opacity layers."""
        starts, ends, count = arguments.segments(a, b)
        seen = self._field.visible(starts, ends, count, threads)
        degrees = self._layers.visibility(starts, ends, seen, threads)
        return degrees.item() if count == 1 and np.ndim(a) == np.ndim(b) == 1 else degrees

    def raycast(self, a: ArrayLike, b: ArrayLike, *, threads: int | None = None) -> Hit:
        """Where the segment from a to b first goes under the ground, as a `Hit`."""
        point, normal = np.empty(3), np.empty(3)
        if single := self._trace(a, b, point, normal, threads):
            fraction, cell = single  # a named tuple's own constructor costs as much as a short ray
            return tuple.__new__(Hit, (fraction < math.inf, point, normal, fraction, cell))
        starts, ends, count = arguments.segments(a, b)
        fractions, cells = np.empty(count), np.empty((count, 2), np.int64)
        points, normals = np.empty((count, 3)), np.empty((count, 3))
        seen = self._field.visible(starts, ends, count, threads, fractions, points, normals, cells)
        return Hit(~seen, points, normals, fractions, cells)

    def viewshed(
        self, eye: ArrayLike, target_height: float = 0.0, *, threads: int | None = None
    ) -> Array:
        """Whether the point `eye` sees the point `target_height` above each vertex."""
        eyes = arguments.frozen(arguments.point_rows("eye", eye, 3))
        if len(eyes) != 1:
            raise ValueError(f"eye must be one point, not {len(eyes)}")
        lift = arguments.number("target_height", target_height, 0, MAX_HEIGHT)
        return viewshed(self._field, eyes, lift, threads)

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
        """Who sees whom: by range, then view cone, then line of sight.

        Without `targets` the observers look at each other. `within` is the range, and `fov` the
        cone's full angle in degrees about `facing`; each is one value, or one for each observer.
        A facing of two numbers is a horizontal direction, whose cone ignores height. Observers
        ignore those with the same label in `teams`. `ids` has a whole number for each target, by
        which a brain's list remembers it while others come and go.
        """
        field, layers = self._field, self._layers

        def visibility(a: Array, b: Array, count: int) -> Array:
            a, b = arguments.frozen(a), arguments.frozen(b)
            return layers.visibility(a, b, field.visible(a, b, count, 1), 1)

        up = field.axes[2]
        return perceive(visibility, up, eyes, targets, within, facing, fov, teams, ids, threads)

    def height(self, x: ArrayLike, y: ArrayLike) -> Any:
        """The ground's height, or NaN off the map and over holes. Takes numbers or arrays."""
        return self._sample(x, y, only_height=True)[0]

    def normal(self, x: ArrayLike, y: ArrayLike) -> Array:
        """The ground's upward unit normal, along a last axis of 3."""
        return np.asarray(self._sample(x, y)[1])

    def slope(self, x: ArrayLike, y: ArrayLike) -> Any:
        """The ground's steepness in degrees from level."""
        normal, (_, along, up) = self._sample(x, y)[1], self._field.axes
        if isinstance(normal, tuple):
            return math.degrees(math.atan2(math.hypot(normal[0], normal[along]), normal[up]))
        return np.degrees(np.arctan2(np.hypot(normal[..., 0], normal[..., along]), normal[..., up]))

    def layer(
        self, name: str, x: ArrayLike | Hit, y: ArrayLike | None = None, *, default: Any = None
    ) -> Any:
        """A layer's value at (x, y), or at a `Hit` given in their place.

        Where there is no ground it is `default`: else NaN, or zero for a layer that has no NaN.
        """
        if isinstance(x, Hit) and y is None:
            return self._layers.read(name, x.cell, default)
        if isinstance(x, Hit) or y is None:
            raise ValueError("give a layer's name and then either x and y, or a hit")
        return self._layers.read(name, self._sample(x, y)[2], default)

    def set_layer(self, name: str, values: ArrayLike) -> None:
        """Give each cell a value, such as its friction: one for all, or an array."""
        self._layers.set(name, values)

    def set_opacity(self, name: str, opacity: ArrayLike, *, height: ArrayLike) -> None:
        """Set a layer that dims sight up to `height` above the ground, such as forest or smoke.

        `opacity`, from 0 to 1, is the share of a view that is lost in each unit of length.
        Both are one number or an array, as for `set_layer`.
        """
        self._layers.set_opacity(name, opacity, height)

    def remove_layer(self, name: str) -> None:
        """Drop a layer that `set_layer` or `set_opacity` added."""
        self._layers.remove(name)

    def edit(self, row: int, col: int, heights: ArrayLike) -> None:
        """Replace the block of heights that starts at (row, col). The time depends on its size."""
        patch = np.atleast_2d(arguments.numbers("heights", heights))
        row, col, (rows, cols) = operator.index(row), operator.index(col), self._field.shape
        if patch.ndim != 2 or not (
            0 <= row <= rows - patch.shape[0] and 0 <= col <= cols - patch.shape[1]
        ):
            raise ValueError(
                f"a block of shape {patch.shape} at row {row}, column {col} does not fit "
                f"in {rows} × {cols} heights"
            )
        if patch.size:
            self._field.write(row, col, patch, np.ma.getmask(heights))

    def crater(self, x: float, y: float, *, radius: float, depth: float) -> None:
        """Dig a bowl, `depth` deep at (x, y) and level with the ground at `radius`.

        A negative depth raises a mound. Any part that is off the map is ignored.
        """
        centre = (
            arguments.number("x", x, -MAX_COORDINATE, MAX_COORDINATE),
            arguments.number("y", y, -MAX_COORDINATE, MAX_COORDINATE),
        )
        radius = arguments.number("radius", radius, 1 / MAX_COORDINATE, MAX_COORDINATE)
        depth = arguments.number("depth", depth, -MAX_HEIGHT, MAX_HEIGHT)
        spans = []
        for axis, count in enumerate(reversed(self._field.shape)):
            size, middle = self.cell_size[axis], centre[axis] - self.origin[axis]
            first = min(max(math.ceil((middle - radius) / size), 0), count)
            stop = min(max(math.floor((middle + radius) / size) + 1, first), count)
            spans.append((first, stop, ((np.arange(first, stop) * size - middle) / radius) ** 2))
        (left, right, across), (top, bottom, along) = spans
        bowl = depth * np.maximum(1 - across - along[:, None], 0)
        self.edit(top, left, self.heights[top:bottom, left:right] - bowl)

    def watch(self, watcher: Watcher, layer: str | None = None) -> None:
        """Tell `watcher` of every edit, for as long as something else keeps it alive.

        `watcher.notice_heights(top, bottom, left, right)` is called after that block of heights
        has changed, and `watcher.notice_layer(name, values)` before a layer takes those values.
        That returns whether it is the `layer` on which the watcher depends.
        """
        self._field.watchers.add(watcher)
        if layer is not None:
            self._layers.freeze(layer)

    def _trace(
        self, a: Any, b: Any, point: Array, normal: Array, threads: int | None
    ) -> tuple[float, tuple[int, int]] | None:
        """Trace a single ray with no arrays in between. None if a or b is not a single point."""
        try:
            if len(a) != 3 or len(b) != 3:
                return None
            a0, a1, a2 = a.tolist() if type(a) is np.ndarray else a
            b0, b1, b2 = b.tolist() if type(b) is np.ndarray else b
            # The signs refuse text, which the kernel's float() would read.
            result = self._field.trace(+a0, +a1, +a2, +b0, +b1, +b2, point, normal)
        except (TypeError, ValueError, OverflowError):
            return None
        if threads is not None:
            check_threads(threads)
        return result if result[0] >= 0 else None  # the batch path says what is wrong

    def _sample(
        self, x: ArrayLike, y: ArrayLike, only_height: bool = False
    ) -> tuple[Any, Any, Any]:
        """Height, normal and cell: a float and tuples for one point, else arrays."""
        field = self._field
        if isinstance(x, _SCALARS) and isinstance(y, _SCALARS):
            z, nx, ny, nz, row, col = surface.ground_at(
                field.heights, field.frames, float(x), float(y)
            )
            if row < 0:
                arguments.check_coordinates(x=np.array(float(x)), y=np.array(float(y)))
            return z, (nx, ny, nz) if field.up == "z" else (nx, nz, ny), (row, col)
        xs, ys = arguments.numbers("x", x), arguments.numbers("y", y)
        try:
            xs, ys = (xs, ys) if xs.shape == ys.shape else np.broadcast_arrays(xs, ys)
        except ValueError:
            raise ValueError(f"x has shape {xs.shape} but y has shape {ys.shape}") from None
        shape, xs, ys = xs.shape, _flat(xs), _flat(ys)
        zs, (normals, cells) = np.empty(len(xs)), _NO_SAMPLES
        if not only_height:
            normals, cells = np.empty((len(xs), 3)), np.empty((len(xs), 2), np.int64)
        if not surface.ground_at_each(field.heights, field.frames, xs, ys, zs, normals, cells):
            arguments.check_coordinates(x=xs, y=ys)
        if only_height:
            return zs.reshape(shape), None, None
        return zs.reshape(shape), normals.reshape(*shape, 3), cells.reshape(*shape, 2)


def _flat(array: Array) -> Array:
    return array.astype(np.float64, "C").ravel()


def _as_data(attributes: dict[str, Any]) -> dict[str, Any]:
    """A terrain's attributes as plain data. A program may have added some of its own."""
    others = dict(attributes)
    field = others.pop("_field")
    layers = vars(others.pop("_layers"))
    settings = {name: getattr(field, name) for name in ("cell_size", "origin", "up", "diagonal")}
    return {
        "ground": {"heights": field.heights.reshape(field.shape), **settings},
        "layers": layers["values"],
        "depths": layers["depths"],
        "attributes": others,
    }
