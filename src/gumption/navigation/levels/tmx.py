"""Tiled's XML, put in the shape of its JSON so that one reader serves both."""

from __future__ import annotations

import re
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

_LAYERS = {"layer": "tilelayer", "objectgroup": "objectgroup", "group": "group"}
_LISTS = {"tileset": "tilesets", "tile": "tiles", "object": "objects", "chunk": "chunks"}


def parse_tmx(text: str) -> dict[str, Any]:
    """A map, tileset or template. Numbers in attributes stay as text."""
    if found := re.search("<!(ENTITY|ATTLIST)", text):
        line = text.count("\n", 0, found.start()) + 1
        raise ValueError(f"line {line}: XML entities and other declarations are not allowed")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise ValueError(f"the XML is cut off or damaged ({error})") from None
    document = _converted(root)
    if root.tag == "template":
        return {"object": document["objects"][0], "tileset": document.get("tilesets", [None])[0]}
    return {"layers": []} | document if root.tag == "map" else document


def _converted(element: Element) -> dict[str, Any]:
    result: dict[str, Any] = dict(element.attrib)
    for child in element:
        tag = child.tag
        if tag == "properties":
            result[tag] = _properties(child)
        elif tag == "data":
            result |= {key: child.get(key) for key in ("encoding", "compression")}
            if chunks := child.findall("chunk"):
                result["chunks"] = [chunk.attrib | {"data": _data(chunk)} for chunk in chunks]
            else:
                result["data"] = _data(child)
        elif tag == "image":
            result |= {f"image{key}": child.get(key) for key in ("width", "height")}
        elif tag in ("polygon", "polyline"):
            pairs = (pair.split(",") for pair in child.attrib["points"].split())
            result[tag] = [{"x": x, "y": y} for x, y in pairs]
        elif tag in ("ellipse", "capsule", "point", "text"):
            result[tag] = True
        elif tag == "tileoffset" or (tag == "objectgroup" and element.tag == "tile"):
            result[tag] = _converted(child)
        elif tag in _LAYERS:
            result.setdefault("layers", []).append(_converted(child) | {"type": _LAYERS[tag]})
        elif tag in _LISTS:
            result.setdefault(_LISTS[tag], []).append(_converted(child))
    return result


def _data(element: Element) -> str | list[int]:
    if len(element):
        return [int(tile.get("gid", 0)) for tile in element]
    return element.text or ""


def _properties(element: Element) -> dict[str, Any]:
    return {each.attrib["name"]: _value(each) for each in element.findall("property")}


def _value(element: Element) -> Any:
    text = element.get("value", element.text or "")
    match element.get("type"):
        case "bool":
            return text.lower() in ("true", "1")
        case "int" | "object":
            return int(text or 0)
        case "float":
            return float(text or 0)
        case "class":
            members = element.find("properties")
            return {} if members is None else _properties(members)
        case "list":
            return [_value(item) for item in element]
    return text
