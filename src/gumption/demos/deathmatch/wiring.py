"""Loading the brains that are entered, and checking that they fit a body."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import gumption
from gumption.demos.deathmatch.body import ITEMS, WEAPONS
from gumption.demos.deathmatch.senses import Sensor

#: Each output that a body obeys, and its value for a brain that leaves it out.
EFFECTORS: dict[str, Any] = {
    "legs": "stand",
    "heading": 0.0,
    "pace": 1.0,
    "view": "ahead",
    "turn": 0.0,
    "lead": 1.0,
    "weapon": "none",
    "backup_weapon": "none",
    "fire": False,
}
_OPTIONS = {
    "legs": ("stand", "forward", "seek", "flee", "sidestep", "avoid", "steer"),
    "view": ("ahead", "around", "left", "right", "behind", "turn", "enemy", *ITEMS),
    "weapon": ("none", *WEAPONS),
    "backup_weapon": ("none", *WEAPONS),
}
_SHIPPED = ("veteran", "breaker")


def entrants(words: Iterable[str]) -> dict[str, gumption.Brain]:
    """A brain for each shipped bot's name or file's path, under names that differ."""
    brains: dict[str, gumption.Brain] = {}
    for word in map(str.strip, words):
        if word in _SHIPPED or word.startswith("example:"):
            path = gumption.example(word.removeprefix("example:"))
        elif not (path := Path(word)).suffix:
            raise ValueError(f"'{word}' is not {', '.join(_SHIPPED)} or the path of a brain file")
        name, count = path.stem, 1
        while name in brains:
            count += 1
            name = f"{path.stem} {count}"
        brains[name] = gumption.load(path)
    return brains


def wired(brain: gumption.Brain, sensors: Mapping[str, Sensor]) -> dict[str, Sensor]:
    """The sensors that a brain reads, once it is known to ask for nothing that a body lacks."""
    for part in brain.model.inputs:
        if part.name not in sensors and part.default is None:
            cause = f"a deathmatch bot has no sensor called '{part.name}'"
            raise gumption.BrainError(cause, part.place, fix=_suggestion(part.name, sensors))
    for name in brain.outputs:
        _check_output(brain, name)
    return {name: sensors[name] for name in brain.inputs if name in sensors}


def _check_output(brain: gumption.Brain, name: str) -> None:
    place = brain.model.named[name].place
    options, known = brain.choices.get(name, ()), _OPTIONS.get(name, ())
    if name not in EFFECTORS:
        unused = [effector for effector in EFFECTORS if effector not in brain.outputs]
        for meant in get_close_matches(name.lower(), unused, n=1, cutoff=0.8):
            cause, fix = f"a deathmatch bot ignores '{name}'", f"Did you mean '{meant}'?"
            warnings.warn(gumption.BrainWarning(cause, place, fix), stacklevel=1)
    elif bool(options) != bool(known):
        kind = f"one of {', '.join(known)}" if known else "a number or a flag"
        raise gumption.BrainError(f"a deathmatch bot's '{name}' must be {kind}", place)
    elif strange := [option for option in options if option not in known]:
        cause = f"a deathmatch bot's '{name}' cannot be '{strange[0]}'"
        raise gumption.BrainError(cause, place, fix=_suggestion(strange[0], known))


def _suggestion(name: str, known: Collection[str]) -> str:
    for meant in get_close_matches(name.lower(), known, n=1):
        return f"Did you mean '{meant}'?"
    return f"Use one of: {', '.join(known)}."
