"""Levels from the LDtk editor."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gumption.navigation.levels.documents import Document, Documents, within
from gumption.navigation.levels.items import EditorLevel, Item, Layer, Piece, coordinate, grouped
from gumption.navigation.levels.level import listed
from gumption.navigation.levels.shapes import rectangle


def read_ldtk(
    project: Document, name: str | None, folder: Path, documents: Documents
) -> EditorLevel:
    level = _chosen(project, name)
    with within(f"level '{level['identifier']}'"):
        if level.get("layerInstances") is None:
            level = documents.named(folder, level["externalRelPath"])[0]
        definitions = {
            kind: {each["uid"]: each for each in project["defs"].get(kind, [])}
            for kind in ("layers", "tilesets")
        }
        layers = [_layer(layer, definitions, documents) for layer in level["layerInstances"]]
        sizes = [layer.tile_size for layer in layers if layer.tile_size]
        size = min(sizes) if sizes else _grid_size(project["defaultGridSize"])
        return EditorLevel(layers, (size, size), _point(level["pxWid"], level["pxHei"]))


def level_names(project: Document) -> dict[str, Document]:
    """The levels, by their names, which come after those of any worlds."""
    levels = {level["identifier"]: level for level in project.get("levels") or []}
    for world in project.get("worlds") or []:
        levels |= {f"{world['identifier']}/{each['identifier']}": each for each in world["levels"]}
    return levels


def _chosen(project: Document, name: str | None) -> Document:
    levels = level_names(project)
    found = [
        level
        for path, level in levels.items()
        if name in (None, path, level["identifier"], level.get("iid", path))
    ]
    if len(found) != 1:
        cause = f"it has {len(found) or 'no'} levels" + (
            f" called {name!r}" if name is not None else ""
        )
        raise ValueError(f"{cause}; give level, as one of: {listed(levels)}")
    chosen: Document = found[0]
    return chosen


def _point(x: Any, y: Any) -> complex:
    return complex(coordinate(x), coordinate(y))


def _grid_size(value: Any) -> float:
    if (size := coordinate(value)) < 1:
        raise ValueError("its cells must be at least one pixel wide")
    return size


def _layer(layer: Document, definitions: dict[str, Any], documents: Documents) -> Layer:
    name = str(layer["__identifier"])
    with within(f"layer '{name}'"):
        shift = _point(layer.get("__pxTotalOffsetX", 0), layer.get("__pxTotalOffsetY", 0))
        if layer["__type"] == "Entities":
            entities = [_entity(each, name, shift) for each in layer["entityInstances"]]
            return Layer((name,), "entities", entities)
        size = _grid_size(layer["__gridSize"])
        if layer["__type"] == "IntGrid":  # whose tiles only dress its values
            definition = definitions["layers"].get(layer["layerDefUid"], {})
            noun, found = "IntGrid cells", _cells(layer, definition, size, documents)
        else:
            noun, found = "tiles", _tiles(layer, definitions["tilesets"])
        square = [rectangle(size, size)]
        return Layer((name,), noun, [Piece(item, square, at + shift) for item, at in found], size)


def _cells(
    layer: Document, definition: Document, size: float, documents: Documents
) -> Iterator[tuple[Item, Any]]:
    rows, cols = int(layer["__cHei"]), int(layer["__cWid"])
    count = documents.count_tiles(rows, cols)
    if "intGridCsv" in layer:
        values = np.asarray(layer["intGridCsv"], np.int64)
    else:  # before LDtk 0.8, which counted values from 0
        values = np.zeros(count, np.int64)
        for cell in layer["intGrid"]:
            values[cell["coordId"]] = cell["v"] + 1
    if values.shape != (count,):
        raise ValueError(f"it should have {count:,} cells, but has {values.size:,}")
    kinds = enumerate(definition.get("intGridValues", []), 1)
    meanings = {kind.get("value", number): kind for number, kind in kinds}
    groups = {each["uid"]: each["identifier"] for each in definition.get("intGridValuesGroups", [])}
    for value, indexes in grouped(values):
        meaning = meanings.get(value, {})
        name, group = meaning.get("identifier") or "", groups.get(meaning.get("groupUid")) or ""
        row, col = np.divmod(indexes, cols)
        yield (
            Item(str(layer["__identifier"]), str(name), str(group), value),
            size * (col + 1j * row),
        )


def _tiles(layer: Document, tilesets: dict[int, Document]) -> Iterator[tuple[Item, Any]]:
    tileset = tilesets.get(layer.get("__tilesetDefUid", -1), {})
    tags: dict[int, list[str]] = {}
    for tag in tileset.get("enumTags", []):
        for number in tag["tileIds"]:
            tags.setdefault(number, []).append(str(tag["enumValueId"]))
    data = {each["tileId"]: {"data": each["data"]} for each in tileset.get("customData", [])}
    places: dict[int, list[complex]] = {}
    for tile in [*layer.get("gridTiles", []), *layer.get("autoLayerTiles", [])]:
        places.setdefault(tile["t"], []).append(_point(*tile["px"]))
    for number, points in places.items():
        own = tags.get(number, [])
        properties = dict.fromkeys(own, True) | data.get(number, {})
        name, kind = str(layer["__identifier"]), own[0] if own else ""
        yield (
            Item(name, "", kind, number, properties, tileset.get("identifier", "")),
            np.array(points),
        )


def _entity(entity: Document, layer: str, shift: complex) -> Piece:
    name, size = str(entity["__identifier"]), _point(entity["width"], entity["height"])
    pivot = _point(*entity["__pivot"])
    corner = _point(*entity["px"]) - complex(pivot.real * size.real, pivot.imag * size.imag)
    properties: dict[str, Any] = dict.fromkeys(entity.get("__tags", []), True)
    properties |= {
        each["__identifier"]: each["__value"] for each in entity.get("fieldInstances", [])
    }
    item = Item(layer, name, name, entity.get("iid", ""), properties)
    return Piece(item, [rectangle(size.real, size.imag)], np.array([corner + shift]))
