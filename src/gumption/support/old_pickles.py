"""Opening version 1 pickles, which name the first release's modules, classes and fields.

Each function turns what such a pickle holds into what one of today would.
"""

from __future__ import annotations

from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import SimpleNamespace
from typing import Any

_HERE = "support.old_pickles"

# For each module that is gone, the one that has its names now, and those that have changed.
_MOVED = {
    "model.whole": ("model.model", {}),
    "evolve.brains.manuscript": (_HERE, {"Manuscript": "Fields", "Rewritten": "evolved_brain"}),
    "evolve.wiring": (_HERE, {"Wiring": "Fields"}),
    "runtime.recollection": (_HERE, {"Recollection": "Fields"}),
    "terrain.ground": (_HERE, {"Ground": "Fields"}),
    "terrain.land": ("terrain.terrain", {}),
}


class Fields(SimpleNamespace):
    """Stands in for an object of a class that is gone."""


def brain(model: Any, reread: partial[Any] | None) -> Any:
    made = import_module("gumption").Brain(model)
    made._set("_origin", reread and {"path": str(reread.args[0]), **reread.keywords})
    return made


def evolved_brain(manuscript: Fields) -> Any:
    return import_module("gumption.evolve.brains.source_edit").EvolvedBrain(manuscript.model)


def character_state(character: Any, state: Any) -> Any:
    """An agent or a crowd was made from its brain first, and then given only a snapshot."""
    if isinstance(state, Fields):
        return {"brain": character.brain, "snapshot": vars(state)}
    return state if "snapshot" in state else {"brain": character.brain, "snapshot": state}


def network_state(state: dict[str, Any]) -> dict[str, Any]:
    if "_wiring" not in state:
        return state
    wiring = state["_wiring"]
    layers = {"sizes": wiring.sizes, "activation": wiring.activations, "biases": wiring.biases}
    return {**layers, "feedback": wiring.feedback, "weights": state["_weights"]}


def terrain_state(state: dict[str, Any]) -> dict[str, Any]:
    if "_ground" not in state:
        return state
    others = dict(state)
    ground, layers = others.pop("_ground"), vars(others.pop("_layers"))
    settings = {name: getattr(ground, name) for name in ("cell_size", "origin", "up", "diagonal")}
    return {
        "ground": {"heights": ground.heights.reshape(ground.shape), **settings},
        "layers": layers["values"],
        "depths": layers["_depths"],
        "attributes": others,
    }


class OldModules:
    """An import hook that stands in for the modules that are gone.

    `pickle.load` finds a name by importing its module, so this is the only place to step in.
    """

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        top, _, module = name.partition(".")
        if top != "gumption" or module not in _MOVED:
            return None
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        new, renamed = _MOVED[module.__name__.partition(".")[2]]
        names = vars(import_module(f"gumption.{new}"))
        vars(module).update({name: names[name] for name in names if not name.startswith("__")})
        vars(module).update({old: names[name] for old, name in renamed.items()})
