"""What a game tells a bot, and what the bot asks of the game."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

WEAPONS = ("rocket_launcher", "railgun", "chaingun", "hyperblaster")
ITEMS = ("health", "armour", "weapon", "ammo")

FIELD_OF_VIEW = 90.0
TURN_RATE = 600.0  # degrees a second
RADIUS = 0.5
HEIGHT = 1.75
MUZZLE = 1.1  # above the feet
STEP_HEIGHT = 0.76  # the highest stair


class Entity(NamedTuple):
    """An enemy or one of the `ITEMS`, with z at its foot."""

    kind: str
    x: float
    y: float
    z: float
    vx: float = 0.0
    vy: float = 0.0


class Controls(NamedTuple):
    """One tick's orders. `course` is a direction on the map, and `pace` runs from 0 to 1."""

    course: float = 0.0
    pace: float = 0.0
    turn: float = 0.0
    pitch: float = 0.0
    weapon: str | None = None
    fire: bool = False


class Body(Protocol):
    x: float
    y: float
    z: float
    vx: float
    vy: float
    facing: float
    health: float
    armour: float
    airborne: bool
    #: The direction that points away from whatever it has just run into.
    collision: float | None
    #: One of `WEAPONS`, or "none".
    weapon: str

    @property
    def ammo(self) -> Mapping[str, float]:
        """For each weapon that it carries, the packs of ammunition left: a pickup gives one."""

    @property
    def shot_speed(self) -> float:
        """Of the weapon in hand. Infinite if it hits at once."""

    def enemies(self) -> Sequence[Entity]:
        """Those in view."""

    def items(self, kind: str) -> Sequence[Entity]:
        """Those in view."""


def wrapped(angle: float) -> float:
    return (angle + 180) % 360 - 180


def direction(dx: float, dy: float) -> float:
    return math.degrees(math.atan2(dy, dx))


def vector(angle: float, length: float = 1.0) -> tuple[float, float]:
    radians = math.radians(angle)
    return length * math.cos(radians), length * math.sin(radians)


def distance(body: Body, entity: Entity) -> float:
    return math.hypot(entity.x - body.x, entity.y - body.y)


def bearing(body: Body, entity: Entity) -> float:
    """How far to the left of the body's view the entity is."""
    return wrapped(direction(entity.x - body.x, entity.y - body.y) - body.facing)
