"""A brain in control of a body: loading it, checking it and turning its outputs into controls."""

from __future__ import annotations

import math
import random
import warnings
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import gumption
from gumption.demos.deathmatch.body import (
    ITEMS,
    TURN_RATE,
    WEAPONS,
    Body,
    Controls,
    bearing,
    wrapped,
)
from gumption.demos.deathmatch.feelers import Feelers
from gumption.demos.deathmatch.senses import Senses, Sensor

_AIM_ERROR = 2.0  # the standard deviation, in degrees
_AIM_STEADINESS = 0.3  # seconds for which an error lingers
_WANDER = 50.0  # how far `view = around` strays in a second
_SIDESTEP_TIME = 1.0  # the mean seconds between changes of side
_GLANCES = {"left": 30.0, "right": -30.0, "ahead": 0.0}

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


class Bot:
    """Every bot has these same limits. Only its brain differs."""

    def __init__(self, brain: gumption.Brain, body: Body, feelers: Feelers, seed: int) -> None:
        self.agent = brain.agent(seed=seed)
        self.body = body
        self._senses = Senses(body, feelers)
        self._brain = brain
        self._sensors = sensors_for(brain, self._senses.sensors())
        self._random = random.Random(seed)
        self._error = 0.0
        self._side = 1
        self._turn_left = 0.0  # of a glance that takes more than one tick

    def respawn(self) -> None:
        self.agent.reset()
        self._turn_left = 0.0

    def think(self, dt: float) -> Controls:
        if self.agent.brain is not self._brain:  # it was edited during play
            self._brain = self.agent.brain
            self._sensors = sensors_for(self._brain, self._senses.sensors())
        self._senses.refresh()
        decision = self.agent.step(self._sensors, dt)._asdict()
        # A number that no rule has set is NaN.
        orders = EFFECTORS | {name: value for name, value in decision.items() if value == value}
        self._senses.lead = min(max(orders["lead"], 0.0), 2.0)
        if self._random.random() < dt / _SIDESTEP_TIME and not self._turn_left:
            self._side = -self._side

        wanted, pitch = self._look(orders, dt)
        turn = min(max(wanted, -TURN_RATE * dt), TURN_RATE * dt)
        self._turn_left = wanted - turn if orders["view"] in ("behind", "around") else 0.0
        course, pace = self._walk(orders, turn)
        weapons = (orders["weapon"], orders["backup_weapon"], self.body.weapon, *WEAPONS)
        loaded = next((weapon for weapon in weapons if self.body.ammo.get(weapon)), None)
        return Controls(self.body.facing + course, pace, turn, pitch, loaded, bool(orders["fire"]))

    def _look(self, orders: dict[str, Any], dt: float) -> tuple[float, float]:
        """The turn and the pitch that the view asks for."""
        view = orders["view"]
        if view == "enemy":
            kept = math.exp(-dt / _AIM_STEADINESS)
            fresh = self._random.gauss(0, _AIM_ERROR * math.sqrt(1 - kept**2))
            self._error = kept * self._error + fresh
            turn, pitch = self._senses.aim()
            return turn + self._error, pitch
        if view in ITEMS:
            item = self._senses.nearest(view)
            return (bearing(self.body, item) if item else 0.0), 0.0
        if view == "around":
            return self._turn_left or self._random.gauss(0, _WANDER * math.sqrt(dt)), 0.0
        if view == "behind":
            return 90.0 * self._side, 0.0
        return (_angle(orders["turn"]) if view == "turn" else _GLANCES[view]), 0.0

    def _walk(self, orders: dict[str, Any], turn: float) -> tuple[float, float]:
        """The bearing to run on, from where it faced before the turn, and the pace."""
        legs, body = orders["legs"], self.body
        pace = 0.0 if legs == "stand" else min(max(orders["pace"], 0.0), 1.0)
        if legs == "steer":
            return _angle(orders["heading"]), pace
        if legs == "avoid" and body.collision is not None:
            return body.collision - body.facing, pace
        if legs in ("seek", "flee", "sidestep"):
            enemy = self._senses.nearest("enemy")
            offset = {"seek": 0, "flee": 180, "sidestep": 90 * self._side}[legs]
            return (bearing(body, enemy) if enemy else turn) + offset, pace
        return turn, pace


def _angle(degrees: float) -> float:
    return wrapped(degrees) if math.isfinite(degrees) else 0.0


def load_bots(words: Iterable[str]) -> dict[str, gumption.Brain]:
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


def sensors_for(brain: gumption.Brain, sensors: Mapping[str, Sensor]) -> dict[str, Sensor]:
    """The sensors that a brain reads, once it is known to ask for nothing that a body lacks."""
    for part in brain.model.inputs:
        name = part.name.rpartition(".")[0] or part.name  # a point is read whole
        if name not in sensors and part.default is None:
            cause = f"a deathmatch bot has no sensor called '{name}'"
            raise gumption.BrainError(cause, part.place, fix=_suggestion(name, sensors))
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
