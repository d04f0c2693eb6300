"""The calls of FFLL, the Free Fuzzy Logic Library, so that a program ports line for line.

As in FFLL, models and their children are known by index, and a failed load returns -1. Unlike in
FFLL, a bad index raises `IndexError`, and values are exact rather than looked up in tables.
"""

from __future__ import annotations

import math
import operator
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from gumption.runtime.brain import Brain, load, loads
from gumption.support.errors import BrainError
from gumption.support.files import StrPath

__all__ = [
    "FLT_MIN",
    "ffll_close_model",
    "ffll_get_msg_text",
    "ffll_get_msg_textA",
    "ffll_get_msg_textW",
    "ffll_get_output_value",
    "ffll_load_fcl_file",
    "ffll_load_fcl_string",
    "ffll_new_child",
    "ffll_new_model",
    "ffll_set_value",
]

FLT_MIN = 2.0**-126
"""The output when no rule fires: C's least positive normal float, 1.17549435e-38."""

_T = TypeVar("_T")


@dataclass
class _Model:
    brain: Brain | None = None
    children: list[list[float]] = field(default_factory=list)  # each one's inputs
    message: str | None = None


# FFLL's calls take no handle but an index, so the models must live here. None is a closed one.
_models: list[_Model | None] = []
_numbering = threading.Lock()


def ffll_new_model() -> int:
    """Make an empty model and return its index. Indexes count from 0 and are never reused."""
    with _numbering:
        _models.append(_Model())
        return len(_models) - 1


def ffll_load_fcl_file(model: int, path: StrPath) -> int:
    """Load a file in FFLL's dialect. Returns `model`, or -1: see `ffll_get_msg_text`."""
    return _load(model, lambda: load(path, format="fcl", dialect="ffll"))


def ffll_load_fcl_string(model: int, text: str) -> int:
    """The same as `ffll_load_fcl_file`, for the text of a file."""
    return _load(model, lambda: loads(text, "fcl", dialect="ffll"))


def ffll_new_child(model: int) -> int:
    """Add a set of inputs, each at the low end of its range, and return its index."""
    found, brain = _loaded(model)
    with _numbering:
        found.children.append(_starting_values(brain))
        return len(found.children) - 1


def ffll_set_value(model: int, child: int, variable: int, value: float) -> int:
    """Set the input at this position in VAR_INPUT. Returns 0."""
    found, brain = _loaded(model)
    values = _item(found.children, child, "child")
    name = _item(brain.inputs, variable, "input variable")
    if math.isnan(value):
        raise BrainError(f"the input '{name}' is NaN", fix="Give it a number.")
    values[variable] = float(value)
    return 0


def ffll_get_output_value(model: int, child: int) -> float:
    """The output for a child's inputs, worked out now; `FLT_MIN` if no rule fires."""
    found, brain = _loaded(model)
    value = float(brain(*_item(found.children, child, "child"))[0])
    return FLT_MIN if math.isnan(value) else value


def ffll_get_msg_text(model: int) -> str | None:
    """Why the model's last load failed, or None if it did not."""
    return _model(model).message


ffll_get_msg_textA = ffll_get_msg_textW = ffll_get_msg_text


def ffll_close_model(model: int) -> int:
    """Free a model and its children. Returns 0."""
    _model(model)
    _models[model] = None
    return 0


def _load(model: int, read: Callable[[], Brain]) -> int:
    found = _model(model)
    try:
        brain = read()
        if len(brain.outputs) != 1:
            cause = f"an FFLL model has one output, but this has {len(brain.outputs)}"
            raise BrainError(cause, brain.model.place, "Load it with gumption.load instead.")
    except (BrainError, OSError) as error:
        found.message = str(error)
        return -1
    with _numbering:
        if found.brain is None or found.brain.inputs != brain.inputs:
            found.children = [_starting_values(brain) for _ in found.children]
        found.brain, found.message = brain, None
    return model


def _starting_values(brain: Brain) -> list[float]:
    return [each.low if math.isfinite(each.low) else 0.0 for each in brain.model.inputs]


def _item(items: Sequence[_T], index: int, what: str) -> _T:
    if not 0 <= operator.index(index) < len(items):
        known = f"use 0 to {len(items) - 1}" if items else "there are none yet"
        raise IndexError(f"there is no {what} {index}: {known}")
    return items[index]


def _model(index: int) -> _Model:
    if (found := _item(_models, index, "model")) is None:
        raise IndexError(f"model {index} has been closed")
    return found


def _loaded(index: int) -> tuple[_Model, Brain]:
    found = _model(index)
    if found.brain is None:
        fix = found.message or "Call ffll_load_fcl_file first."
        raise BrainError(f"model {index} has no file loaded", fix=fix)
    return found, found.brain
