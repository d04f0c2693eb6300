"""The four weapons."""

from __future__ import annotations

import math
from typing import NamedTuple


class Gun(NamedTuple):
    damage: float
    reload: float  # seconds
    pack: int  # rounds in a pickup
    speed: float = math.inf
    spread: float = 0.0  # the standard deviation, in degrees
    splash: float = 0.0  # the radius at which the blast's damage falls to nothing


GUNS = {
    "rocket_launcher": Gun(damage=90, reload=0.9, pack=8, speed=24, splash=4),
    "railgun": Gun(damage=70, reload=1.5, pack=8),
    "chaingun": Gun(damage=7, reload=0.1, pack=60, spread=2.5),
    "hyperblaster": Gun(damage=13, reload=0.1, pack=50, speed=40),
}
STARTING_ROUNDS = {"chaingun": 60, "railgun": 4}  # the first is in hand
MOST_PACKS = 3
SWITCH_TIME = 0.5
