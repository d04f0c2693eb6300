"""Minds for game characters: readable brain files, compiled to native code."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from gumption.support.errors import BrainError, BrainWarning
from gumption.support.old_pickles import OldModules
from gumption.support.pickles import _unpickle  # noqa: F401  (pickles name it here)

if TYPE_CHECKING:
    from gumption import navigation, terrain  # noqa: F401
    from gumption.builder import Builder
    from gumption.examples import example
    from gumption.replay.columns import read_recording
    from gumption.runtime.agent import Agent
    from gumption.runtime.brain import Brain, load, loads
    from gumption.runtime.crowd import Crowd
    from gumption.runtime.decision import Decision
    from gumption.runtime.explain import Explanation

__version__ = "2.0.0"

__all__ = [
    "Agent",
    "Brain",
    "BrainError",
    "BrainWarning",
    "Builder",
    "Crowd",
    "Decision",
    "Explanation",
    "example",
    "load",
    "loads",
    "read_recording",
]

sys.meta_path.append(OldModules())

# Each name is imported on first use, so that terrain or evolution alone loads no engine.
_MODULE_OF = {
    "Agent": "runtime.agent",
    "Brain": "runtime.brain",
    "Builder": "builder",
    "Crowd": "runtime.crowd",
    "Decision": "runtime.decision",
    "Explanation": "runtime.explain",
    "example": "examples",
    "load": "runtime.brain",
    "loads": "runtime.brain",
    "read_recording": "replay.columns",
}
_MODULES = ("analysis", "evolve", "export", "ffll", "fuzzy", "navigation", "studio", "terrain")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _MODULES:
            return import_module(f"gumption.{name}")
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'gumption' has no attribute '{name}'")
        value = globals()[name] = getattr(import_module(f"gumption.{_MODULE_OF[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
