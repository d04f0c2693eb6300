"""Orthogonal maps from the Tiled editor, in its JSON or in XML that has been given that shape."""

from __future__ import annotations

import base64
import cmath
import math
import sys
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gumption.navigation.levels.documents import Document, Documents, within
from gumption.navigation.levels.items import EditorLevel, Item, Layer, Piece, coordinate, grouped
from gumption.navigation.levels.shapes import Shape, rectangle, rounded, stretched
from gumption.support.arrays import Array
from gumption.support.extras import require

# The high bits of a global tile id flip the tile.
_MIRRORED, _UPSIDE_DOWN, _TRANSPOSED, _ID = 1 << 31, 1 << 30, 1 << 29, (1 << 28) - 1
_MAX_KINDS = 2**19  # of tile, counted again for each layer and chunk
_MAX_POINTS = 2**23  # of all shapes, with a template's or a tile's counted at each use


class _Tile(NamedTuple):
    item: Item
    size: complex  # of its picture
    shapes: list[Shape]  # within a square of 1, and already flipped
    tileset: Document


def read_tiled(document: Document, folder: Path, documents: Documents) -> EditorLevel:
    if "layers" not in document:
        raise ValueError("this is not a Tiled map or an LDtk project, as it has no layers")
    if (orientation := document.get("orientation", "orthogonal")) != "orthogonal":
        raise ValueError(f"the map is {orientation}, and only orthogonal maps can be read")
    reader = _Reader(document, folder, documents)
    layers = list(reader.layers(document, (), 0j, {}))
    tile = reader.tile_size
    if document.get("infinite") in (True, "1", "true") and reader.extent:
        corners = stretched(np.concatenate(reader.extent), 1 / tile.real, 1 / tile.imag).round(6)
        first = complex(math.floor(corners.real.min()), math.floor(corners.imag.min()))
        last = complex(math.ceil(corners.real.max()), math.ceil(corners.imag.max()))
    else:
        first, last = 0j, complex(int(document["width"]), int(document["height"]))
    corner, size = stretched(np.array([first, last - first]), tile.real, tile.imag).tolist()
    return EditorLevel(layers, (tile.real, tile.imag), size, corner)


class _Tilesets:
    """The tiles of a map or a template, by their global ids."""

    def __init__(self, entries: list[Document], folder: Path, documents: Documents) -> None:
        self._firsts: list[int] = []
        self._sets: list[Document] = []
        self._tiles: dict[int, _Tile] = {}
        self._described: dict[int, dict[int, Document]] = {}
        for entry in sorted(entries, key=lambda entry: int(entry["firstgid"])):
            self._firsts.append(int(entry["firstgid"]))
            source = entry.get("source", ":")  # a name that starts so is built into Tiled
            with within(f"tileset '{source}'"):
                tileset = entry if source[0] == ":" else documents.named(folder, source)[0]
                if tileset is not entry and ("tilewidth" not in tileset or "layers" in tileset):
                    raise ValueError("this is not a tileset")
                self._sets.append(tileset)

    def tile(self, gid: int) -> _Tile:
        if gid not in self._tiles:
            index = bisect_right(self._firsts, gid & _ID) - 1
            if index < 0:
                raise ValueError(f"tile {gid & _ID} is in no tileset")
            tileset, number = self._sets[index], (gid & _ID) - self._firsts[index]
            with within(f"tile {number} of '{tileset.get('name')}'"):
                self._tiles[gid] = self._read(tileset, number, gid)
        return self._tiles[gid]

    def _read(self, tileset: Document, number: int, flips: int) -> _Tile:
        if id(tileset) not in self._described:
            tiles = tileset.get("tiles", [])
            # Before Tiled 1.2, JSON had these by their ids, and their properties apart.
            pairs = tiles.items() if isinstance(tiles, dict) else ((t["id"], t) for t in tiles)
            self._described[id(tileset)] = {int(key): tile for key, tile in pairs}
        tile = self._described[id(tileset)].get(number, {})
        properties = tileset.get("tileproperties", {}).get(str(number), {}) | _properties(tile)
        width, height = (
            coordinate(tile.get(key) or tile.get(f"image{key}") or tileset.get(f"tile{key}", 1))
            for key in ("width", "height")
        )
        group, shapes = tile.get("objectgroup") or {}, []
        for part in group.get("objects", []):
            for points, is_closed in _placed(part, _outline(part)):
                points = stretched(
                    points + _point(group, "offsetx", "offsety"), 1 / width, 1 / height
                )
                x, y = (
                    (points.imag, points.real)
                    if flips & _TRANSPOSED
                    else (points.real, points.imag)
                )
                x, y = (1 - x if flips & _MIRRORED else x), (1 - y if flips & _UPSIDE_DOWN else y)
                shapes.append(Shape(x + 1j * y, is_closed))
        size = complex(height, width) if flips & _TRANSPOSED else complex(width, height)
        item = Item("", "", _class_of(tile), number, properties, str(tileset.get("name", "")))
        return _Tile(item, size, shapes, tileset)


class _Reader:
    def __init__(self, document: Document, folder: Path, documents: Documents) -> None:
        self._document, self._folder, self._documents = document, folder, documents
        self._tilesets = _Tilesets(document.get("tilesets", []), folder, documents)
        self._templates: dict[str, tuple[Document, _Tilesets]] = {}
        self._kinds = self._points = 0
        self.tile_size = complex(
            *(coordinate(document[key]) for key in ("tilewidth", "tileheight"))
        )
        if min(self.tile_size.real, self.tile_size.imag) < 1:
            raise ValueError("its tiles must be at least one pixel wide and high")
        #: Points that an infinite map must reach.
        self.extent: list[Array] = []

    def layers(
        self, group: Document, names: tuple[str, ...], offset: complex, properties: Document
    ) -> Iterator[Layer]:
        for layer in group.get("layers", []):
            name = str(layer.get("name", ""))
            with within(f"layer '{name}'"):
                path, shared = (*names, name), properties | _properties(layer)
                shift = offset + _point(layer, "offsetx", "offsety") + self._in_pixels(layer)
                if layer["type"] == "group":
                    yield from self.layers(layer, path, shift, shared)
                elif layer["type"] == "tilelayer":
                    yield Layer(path, "tiles", list(self._tiles(layer, name, shift, shared)))
                elif layer["type"] == "objectgroup":
                    objects = layer.get("objects", [])
                    yield Layer(
                        path, "objects", [self._object(o, name, shift, shared) for o in objects]
                    )

    def _in_pixels(self, part: Document) -> complex:
        """The place of a layer or a chunk, which is given in tiles."""
        place = _point(part)
        return complex(place.real * self.tile_size.real, place.imag * self.tile_size.imag)

    def _tiles(
        self, layer: Document, name: str, shift: complex, shared: Document
    ) -> Iterator[Piece]:
        across, down = self.tile_size.real, self.tile_size.imag
        is_infinite = self._document.get("infinite") in (True, "1", "true")
        if (is_infinite and not str(layer.get("data") or "").strip()) or "chunks" in layer:
            chunks = layer.get("chunks", [])
        else:
            whole = {key: layer.get(key, self._document[key]) for key in ("width", "height")}
            chunks = [whole | {"data": layer["data"]}]
        places: dict[int, list[Array]] = {}
        for chunk in chunks:
            rows, cols = int(chunk["height"]), int(chunk["width"])
            gids = _gids(chunk["data"], layer, self._documents.count_tiles(rows, cols))
            corner = shift + self._in_pixels(chunk)
            self.extent.append(np.array([corner, corner + complex(cols * across, rows * down)]))
            for gid, indexes in grouped(np.where(gids & _ID, gids, 0)):
                points = np.empty(len(indexes), complex)
                points.real, points.imag = indexes % cols * across, indexes // cols * down
                points += corner
                places.setdefault(gid, []).append(points)
                self._kinds += 1
                if self._kinds > _MAX_KINDS:
                    raise ValueError(f"the level is over the limit of {_MAX_KINDS:,} kinds of tile")
        square = [rectangle(across, down)]
        for gid, parts in places.items():
            tile = self._tilesets.tile(gid)
            size = self.tile_size if tile.tileset.get("tilerendersize") == "grid" else tile.size
            # A tile's picture stands on the bottom left corner of its cell.
            shapes = self._counted(_fitted(tile, size, 1j * (down - size.imag))) or square
            item = replace(tile.item, layer=name, properties=shared | dict(tile.item.properties))
            yield Piece(item, shapes, parts[0] if len(parts) == 1 else np.concatenate(parts))

    def _object(self, own: Document, layer: str, shift: complex, shared: Document) -> Piece:
        with within(f"object {own.get('id', '')}".strip()):
            base, tilesets = self._template(own["template"]) if "template" in own else ({}, None)
            if any(own.get(kind) for kind in _OUTLINES):
                base = {key: value for key, value in base.items() if key not in _OUTLINES}
            part, inherited, shapes = base | own, Item(layer), []
            if gid := int(part.get("gid", 0)):
                tile = (self._tilesets if "gid" in own or not tilesets else tilesets).tile(gid)
                inherited, shapes = tile.item, _tile_object(part, tile)
            else:
                shapes = _outline(part)
            shapes = self._counted(_placed(part, shapes))
            self.extent += [shape.points + shift for shape in shapes]
            properties = {**shared, **inherited.properties, **_properties(base), **_properties(own)}
            name = str(own.get("name") or base.get("name") or "")
            kind = _class_of(own) or _class_of(base) or inherited.type
            item = Item(layer, name, kind, int(own.get("id", 0)), properties, inherited.tileset)
            return Piece(item, shapes, np.array([shift]))

    def _template(self, source: str) -> tuple[Document, _Tilesets]:
        if source not in self._templates:
            with within(f"template '{source}'"):
                template, folder = self._documents.named(self._folder, source)
                entries = [template["tileset"]] if template.get("tileset") else []
                tilesets = _Tilesets(entries, folder, self._documents)
                self._templates[source] = template["object"], tilesets
        return self._templates[source]

    def _counted(self, shapes: list[Shape]) -> list[Shape]:
        self._points += sum(len(shape.points) + 16 for shape in shapes)
        if self._points > _MAX_POINTS:
            raise ValueError(f"the level's shapes are over the limit of {_MAX_POINTS:,} points")
        return shapes


_OUTLINES = ("polygon", "polyline", "ellipse", "capsule", "point", "text")


def _point(part: Document, x: str = "x", y: str = "y") -> complex:
    return complex(coordinate(part.get(x, 0)), coordinate(part.get(y, 0)))


def _class_of(part: Document) -> str:
    return str(part.get("type") or part.get("class") or "")  # Tiled 1.9 alone wrote "class"


def _properties(part: Document) -> Document:
    given = part.get("properties") or {}
    return given if isinstance(given, dict) else {each["name"]: each["value"] for each in given}


def _outline(part: Document) -> list[Shape]:
    """An object's shape about its own corner. A point or a text has none."""
    for kind in ("polygon", "polyline"):
        if part.get(kind):
            points = np.array([_point(point) for point in part[kind]])
            return [Shape(points, is_closed=kind == "polygon" and len(points) > 2)]
    size = _point(part, "width", "height")
    width, height = size.real, size.imag
    if not size or part.get("point") or part.get("text"):
        return []
    if part.get("ellipse") and width and height:
        return [rounded(width, height, width / 2, height / 2)]
    if part.get("capsule") and width and height:
        return [rounded(width, height, min(width, height) / 2, min(width, height) / 2)]
    return [rectangle(width, height)]


def _placed(part: Document, shapes: list[Shape]) -> list[Shape]:
    """An object's shapes, turned clockwise about its place and moved there."""
    turn = cmath.rect(1, math.radians(coordinate(part.get("rotation", 0))))
    return [Shape(points * turn + _point(part), is_closed) for points, is_closed in shapes]


def _fitted(tile: _Tile, size: complex, corner: complex) -> list[Shape]:
    """A tile's own shapes, when its picture is drawn at this size from this corner."""
    if not tile.shapes:
        return []
    across, down = size.real / tile.size.real, size.imag / tile.size.imag
    if tile.tileset.get("fillmode") == "preserve-aspect-fit":
        across = down = min(across, down)
        corner, size = corner + (size - tile.size * across) / 2, tile.size * across
    offset = _point(tile.tileset.get("tileoffset", {}))
    corner += complex(offset.real * across, offset.imag * down)
    return [Shape(stretched(p, size.real, size.imag) + corner, closed) for p, closed in tile.shapes]


def _tile_object(part: Document, tile: _Tile) -> list[Shape]:
    """The shapes of a tile that is placed as an object, about the point that it is aligned to."""
    size = _point(part, "width", "height") or tile.size
    alignment = tile.tileset.get("objectalignment", "unspecified").replace(
        "unspecified", "bottomleft"
    )
    across = 0 if "left" in alignment else 1 if "right" in alignment else 0.5
    down = 0 if "top" in alignment else 1 if "bottom" in alignment else 0.5
    corner = -complex(across * size.real, down * size.imag)
    return _fitted(tile._replace(shapes=tile.shapes or [rectangle(1, 1)]), size, corner)


def _gids(data: Any, layer: Document, count: int) -> Array:
    """The global tile ids of a layer or a chunk, in any of Tiled's encodings."""
    if isinstance(data, str) and layer.get("encoding") == "base64":
        packed = _unpacked(base64.b64decode(data), layer.get("compression") or "", 4 * count + 4)
        gids: Array = np.frombuffer(packed, "<u4", len(packed) // 4)
    else:
        if isinstance(data, str):
            if layer.get("encoding") not in ("csv", None):
                raise ValueError(f"its encoding, {layer['encoding']!r}, is not one of Tiled's")
            try:
                data = np.loadtxt(
                    [data.replace("\n", " ").strip(" ,") or "0"],
                    np.int64,
                    delimiter=",",
                    comments=None,
                    ndmin=1,
                )
            except ValueError as error:
                raise ValueError(f"a tile is not a whole number ({error})") from None
        gids = np.asarray(data, np.int64).astype(np.uint32)  # some programs write them signed
    if gids.shape != (count,):
        found = "more" if gids.size > count else f"only {gids.size:,}"
        raise ValueError(f"it should have {count:,} tiles, but has {found}")
    return gids


def _unpacked(data: bytes, compression: str, limit: int) -> bytes:
    """At most `limit` bytes of it."""
    if compression in ("zlib", "gzip"):
        unpacker, failure = zlib.decompressobj(zlib.MAX_WBITS | 32), zlib.error  # either header
    elif compression == "zstd":
        module = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
        require("zstd", module.partition(".")[0], module)
        zstd = import_module(module)
        unpacker, failure = zstd.ZstdDecompressor(), zstd.ZstdError
    elif compression:
        raise ValueError(f"its compression, {compression!r}, is not one of Tiled's")
    else:
        return data
    try:
        return unpacker.decompress(data, limit)
    except failure as error:
        raise ValueError(f"its tiles are damaged ({error})") from None
