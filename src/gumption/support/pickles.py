"""What Gumption's objects pickle as, and how the pickles of earlier releases still load.

A pickle of version 2 names `gumption._unpickle`, a kind from `_KINDS`, and plain data. One of
version 1 names the modules, classes and fields of that release, which `MOVED` leads to today's.
"""

from __future__ import annotations

import sys
from dataclasses import fields
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from itertools import dropwhile
from types import ModuleType
from typing import Any

from gumption.support.errors import BrainError

VERSION = 2

# From each name that a pickle may hold to today's. Modules are named from within `gumption`.
#   a module or package   "old.module": "new.module"
#   a class or function   "old.module:Old": "new.module:New"
#   a field               "Class.old_field": "new_field", under the class's name of today
MOVED = {
    "model.whole": "model.model",
    "runtime.explain.records:Activity": "runtime.explain.records:NetworkRecord",
    "runtime.explain.records:Attempt": "runtime.explain.records:RuleRecord",
    "runtime.explain.records:Contest": "runtime.explain.records:HighestRecord",
    "runtime.explain.records:Pull": "runtime.explain.records:TermStrength",
    "runtime.explain.records:Search": "runtime.explain.records:ChunkRecord",
    "runtime.explain.records:Shift": "runtime.explain.records:StatesRecord",
    "evolve.brains.candidate:Family": "evolve.brains.candidate:BrainTemplate",
    "evolve.brains.manuscript": "evolve.brains.source_edit",
    "evolve.brains.manuscript:Manuscript": "evolve.brains.source_edit:EditableSource",
    "evolve.brains.manuscript:Rewritten": "evolve.brains.source_edit:EvolvedBrain",
    "evolve.brains.subject:_unpacked": "evolve.brains.subject:_unpickled",
    "evolve.evolution:_Moment": "evolve.evolution:_RunState",
    "evolve.method": "evolve.generation",
    "evolve.results": "evolve.generation",
    "evolve.subjects": "evolve.genes",
    "evolve.wiring": "evolve.network",
    "evolve.wiring:Wiring": "evolve.network:Architecture",
    "builder.names": "builder.values",
    "builder.rules": "builder.builder",
    "builder.values:Setting": "builder.values:Assignment",
    "runtime.brain:_with_origin": "runtime.brain:_from_version_1",
    "runtime.recollection": "runtime.snapshot",
    "runtime.recollection:Recollection": "runtime.snapshot:Snapshot",
    "terrain.ground": "terrain.heightfield",
    "terrain.ground:Ground": "terrain.heightfield:Heightfield",
    "terrain.land": "terrain.terrain",
    "terrain.perception": "perception",
}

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
    """`__setstate__` for a dataclass that has gained, lost or renamed fields."""
    kind = type(instance)
    given = {MOVED.get(f"{kind.__name__}.{name}", name): value for name, value in state.items()}
    kind.__init__(instance, **{f.name: given[f.name] for f in fields(kind) if f.name in given})


def _find(module: str, name: str) -> Any:
    module, _, name = MOVED.get(f"{module}:{name}", f"{_moved(module)}:{name}").partition(":")
    return getattr(import_module(f"gumption.{module}"), name)


def _moved(module: str) -> str:
    package, _, last = module.rpartition(".")
    return MOVED.get(module) or (f"{_moved(package)}.{last}" if package else module)


def _old_attribute(module: str, name: str) -> Any:
    if name.startswith("__") or (f"{module}:{name}" not in MOVED and _moved(module) == module):
        raise AttributeError(f"module 'gumption.{module}' has no attribute '{name}'")
    return _find(module, name)


class OldNames:
    """An import hook that gives modules the names they have lost, and stands in for lost modules.

    `pickle.load` finds a name by importing its module, so this is the only place to step in.
    """

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        top, _, module = name.partition(".")
        if top != "gumption" or not module:
            return None
        has_lost_names = any(old.startswith(f"{module}:") for old in MOVED)
        held_a_name = any(old.startswith(f"{module}.") for old in MOVED)
        if not (has_lost_names or held_a_name or _moved(module) != module):
            return None
        # Those before it have had their turn, and one that passes the search on would ask again.
        later = dropwhile(lambda finder: finder is not self, sys.meta_path)
        others = (finder for finder in later if not isinstance(finder, OldNames))
        real = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if real and not real.loader:
            real = None  # a folder that a move left empty
        if real and not has_lost_names:
            return real
        return ModuleSpec(name, self, loader_state=real, is_package=not real)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        from importlib.util import module_from_spec

        return module_from_spec(spec.loader_state) if spec.loader_state else None

    def exec_module(self, module: Any) -> None:
        module.__getattr__ = partial(_old_attribute, module.__name__.partition(".")[2])
        if real := module.__spec__.loader_state:
            module.__spec__, module.__loader__ = real, real.loader
            real.loader.exec_module(module)
