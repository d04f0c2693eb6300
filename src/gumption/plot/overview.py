"""The whole picture of a brain, for `brain.plot()` and `gumption plot`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from gumption.plot.scene import Scene
from gumption.plot.style import draw_sheet
from gumption.plot.surface import surface_section
from gumption.plot.terms import terms_section
from gumption.plot.timeline import timeline_section
from gumption.runtime.arguments import checked_float
from gumption.runtime.brain import Brain
from gumption.support.errors import BrainError, suggest
from gumption.support.files import StrPath

# Each input's column, their length, and each row's seconds if it has its own.
Recording = tuple[dict[str, NDArray[np.float64]], int, NDArray[np.float64] | None]

# Each view, and what a brain lacks if it is empty.
_VIEWS = {"terms": "no terms", "surface": "no free input", "states": "no states or outputs"}
_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp")
_MAX_STEPS = 10_000


class OptionError(BrainError):
    """The options of a picture do not fit the brain, or each other."""


def draw(
    brain: Brain,
    path: StrPath | None,
    values: Mapping[str, Any],
    views: Sequence[str],
    outputs: Sequence[str],
    across: Sequence[str],
    seconds: float,
    dt: float,
    recording: Callable[[Scene], Recording] | None = None,
) -> Figure:
    """The states follow a `recording`, or else inputs that are held steady for `seconds`."""
    if path is not None and Path(path).suffix.lower() not in _FORMATS:
        raise OptionError(f"the picture's name must end in one of {', '.join(_FORMATS)}")
    views = _checked_names(views, list(_VIEWS), "view")
    model = brain.model
    known = list(dict.fromkeys([*brain.outputs, *(part.name for part in model.outputs)]))
    outputs = _checked_names(outputs, known, "output") or brain.outputs
    outputs = list(dict.fromkeys(number for name in outputs for number in model.coordinates(name)))
    if field := next((name for name in across if name in model.list_of), None):
        cause = f"'{field}' belongs to an item, so it cannot be an axis"
        raise OptionError(cause, fix="Name one of the brain's own inputs.")
    _checked_names(across, [part.name for part in model.inputs], "input")
    seconds, dt = checked_float(seconds, "seconds"), checked_float(dt, "dt")
    if not (dt > 0 and 1 <= round(seconds / dt, 0) <= _MAX_STEPS):
        raise OptionError(f"seconds must be from 1 to {_MAX_STEPS:,} times dt")
    scene, steps = Scene(brain.model, values), round(seconds / dt)
    views = views or (["states"] if recording else list(_VIEWS)[: 3 if scene.changes else 2])
    sections = []
    if "terms" in views:
        sections.append(terms_section(scene))
    if "surface" in views:
        sections.append(surface_section(scene, outputs, across, steps, dt))
    if "states" in views:
        if recording:
            inputs, steps, durations = recording(scene)
        else:
            inputs = {name: np.full(steps, value) for name, value in scene.values.items()}
            durations = None
        if durations is None:
            durations = np.full(steps, dt)
        sections.append(timeline_section(scene, outputs, inputs, durations))
    if not (sections := [section for section in sections if section.panels]):
        reasons = " and ".join(_VIEWS[view] for view in views)
        raise BrainError(f"there is nothing to draw, with {reasons}")
    return draw_sheet(sections, path)


def _checked_names(names: Sequence[str], known: Sequence[str], noun: str) -> Sequence[str]:
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        if name not in known:
            raise OptionError(f"there is no {noun} called '{name}'", fix=suggest(str(name), known))
        if noun != "view" and names.count(name) > 1:
            raise OptionError(f"the {noun} '{name}' was given twice")
    return names
