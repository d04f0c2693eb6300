"""A brain in charge of a body: its outputs become controls."""

from __future__ import annotations

import math
import random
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
from gumption.demos.deathmatch.senses import Senses
from gumption.demos.deathmatch.wiring import EFFECTORS, wired

_AIM_ERROR = 2.0  # the standard deviation, in degrees
_AIM_STEADINESS = 0.3  # seconds for which an error lingers
_WANDER = 50.0  # how far `view = around` strays in a second
_SIDESTEP_TIME = 1.0  # the mean seconds between changes of side
_GLANCES = {"left": 30.0, "right": -30.0, "ahead": 0.0}


class Bot:
    """Every bot has these same limits. Only its brain differs."""

    def __init__(self, brain: gumption.Brain, body: Body, feelers: Feelers, seed: int) -> None:
        self.agent = brain.agent(seed=seed)
        self.body = body
        self._senses = Senses(body, feelers)
        self._brain = brain
        self._sensors = wired(brain, self._senses.sensors())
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
            self._sensors = wired(self._brain, self._senses.sensors())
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
