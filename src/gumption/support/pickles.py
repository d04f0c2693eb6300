"""What Gumption's objects pickle as: `gumption._unpickle`, a kind from `_KINDS`, and plain data.

That is so from version 2, and version 3 may hold lists, teams and what a grid can be seen through.
`old_pickles` opens version 1.
"""

from __future__ import annotations

from dataclasses import fields
from importlib import import_module
from pathlib import PurePath
from typing import Any

from gumption.support.errors import BrainError

VERSION = 3

# The keys are saved, so they never change.
_KINDS = {
    "agent": "runtime.agent:Agent",
    "brain": "runtime.brain:Brain",
    "crowd": "runtime.crowd:Crowd",
    "decision": "runtime.decision:_rebuilt",
    "evolved brain": "evolve.brains.source_edit:EvolvedBrain",
    "flow field": "navigation.flow:FlowField",
    "navigation grid": "navigation.grid:NavGrid",
    "navigation space": "navigation.space:Space",
    "network": "evolve.network:Network",
    "terrain": "terrain.terrain:Terrain",
    "walkers": "navigation.walkers:Walkers",
}


def reduce(kind: str | type, state: Any, *arguments: Any) -> tuple[Any, ...]:
    """A result for `__reduce__`. `kind` is a key of `_KINDS`, or a program's own subclass."""
    return _unpickle, (kind, VERSION, *arguments), state


def _unpickle(kind: str | type, version: int, *arguments: Any) -> Any:
    """An empty object for `__setstate__` to fill in, or else one made from `arguments`."""
    if version > VERSION or (isinstance(kind, str) and kind not in _KINDS):
        raise BrainError("this pickle is from a newer Gumption", fix="Upgrade Gumption to open it.")
    maker = _find(*_KINDS[kind].split(":")) if isinstance(kind, str) else kind
    return maker(*arguments) if arguments else object.__new__(maker)


_unpickle.__module__ = "gumption"


def set_fields(instance: Any, state: dict[str, Any]) -> None:
    """`__setstate__` for a dataclass that has gained or lost fields."""
    kind = type(instance)
    kind.__init__(instance, **{f.name: state[f.name] for f in fields(kind) if f.name in state})


def private_path(path: str) -> str:
    """A pickle may end up in a player's saved game, so it keeps only a relative path whole."""
    return PurePath(path).name if PurePath(path).anchor else path


def _find(module: str, name: str) -> Any:
    return getattr(import_module(f"gumption.{module}"), name)
