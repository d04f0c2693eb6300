"""A model as plain data, for pickles.

A part becomes a list of its kind, its place and a dict of its fields. Models hold no other lists.
Whatever is shared in the model is shared in the data, so a file's text is stored once.
"""

from __future__ import annotations

import re
from dataclasses import fields
from functools import cache
from typing import Any

from gumption.model.expressions import Part
from gumption.support.errors import BrainError, Place, Source
from gumption.support.pickles import private_path


def to_data(root: Part) -> list[Any]:
    parts: dict[int, list[Any]] = {}
    sources: dict[Source, tuple[str, str]] = {}

    def visit(item: Any) -> Any:
        if isinstance(item, tuple):
            return tuple(map(visit, item))
        if not isinstance(item, Part):
            return item
        if id(item) not in parts:
            place = None
            if at := item.place:
                if at.source not in sources:
                    sources[at.source] = private_path(at.source.path), at.source.text
                place = sources[at.source], at.line, at.column, at.length
            values = {f.name: visit(getattr(item, f.name)) for f in fields(item)[1:]}
            parts[id(item)] = [_kind(type(item).__name__), place, values]
        return parts[id(item)]

    data: list[Any] = visit(root)
    return data


def from_data(data: list[Any]) -> Any:
    classes = {_kind(kind.__name__): kind for kind in _subclasses(Part)}
    parts: dict[int, Part] = {}
    source = cache(Source)

    def visit(item: Any) -> Any:
        if isinstance(item, tuple):
            return tuple(map(visit, item))
        if not isinstance(item, list):
            return item
        if id(item) not in parts:
            kind, at, values = item
            if kind not in classes:
                cause = f"this pickle holds a '{kind}', from a newer Gumption"
                raise BrainError(cause, fix="Upgrade Gumption to open it.")
            state = {name: visit(value) for name, value in values.items()}
            part = parts[id(item)] = object.__new__(classes[kind])
            part.__setstate__({"place": at and Place(source(*at[0]), *at[1:]), **state})
        return parts[id(item)]

    return visit(data)


@cache
def _kind(class_name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", " ", class_name).lower()


def _subclasses(base: type[Part]) -> list[type[Part]]:
    return [kind for child in base.__subclasses__() for kind in (child, *_subclasses(child))]
