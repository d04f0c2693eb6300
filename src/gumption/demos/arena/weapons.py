"""The four weapons, and the flight of their shots."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from gumption.demos.deathmatch.body import HEIGHT, RADIUS
from gumption.terrain import Terrain

if TYPE_CHECKING:
    from gumption.demos.arena.fighter import Fighter

Point = tuple[float, float, float]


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

_RANGE = 100.0
_KNOCKBACK = 0.06  # steps a second for each point of a blast's damage


@dataclass
class Shot:
    owner: Fighter
    weapon: str
    position: Point
    heading: Point  # a unit vector
    #: Where its latest stretch of flight began.
    tail: Point
    ended_at: float | None = None

    def fly(self, land: Terrain, fighters: Sequence[Fighter], dt: float) -> bool:
        """Go on for a tick, and do any damage. True if that is the end of it."""
        gun = GUNS[self.weapon]
        reach = min(gun.speed * dt, _RANGE)
        self.tail = self.position
        length = min(land.raycast(self.tail, self._along(reach)).fraction, 1.0) * reach
        victim = None
        for fighter in fighters:
            if fighter is not self.owner and (gap := self._distance_to(fighter)) < length:
                victim, length = fighter, gap
        if victim is None and length == reach < _RANGE:
            self.position = self._along(reach)
            return self.position[2] > _RANGE
        self.position = self._along(max(0.0, length - 0.05))  # a blast must start in the open
        if victim is not None:
            victim.hurt(gun.damage, self.owner)
        if gun.splash:
            self._explode(gun, land, [fighter for fighter in fighters if fighter is not victim])
        return True

    def _along(self, length: float) -> Point:
        (x, y, z), (dx, dy, dz) = self.tail, self.heading
        return x + dx * length, y + dy * length, z + dz * length

    def _distance_to(self, fighter: Fighter) -> float:
        """How far it flies before it enters the fighter's upright cylinder."""
        (x, y, z), (dx, dy, dz) = self.tail, self.heading
        level = math.hypot(dx, dy)
        ahead = ((fighter.x - x) * dx + (fighter.y - y) * dy) / level
        aside = ((fighter.x - x) * dy - (fighter.y - y) * dx) / level
        if abs(aside) > RADIUS or ahead < 0:
            return math.inf
        length = max(0.0, ahead - math.sqrt(RADIUS**2 - aside**2)) / level
        return length if 0 <= z + dz * length - fighter.z <= HEIGHT else math.inf

    def _explode(self, gun: Gun, land: Terrain, fighters: Sequence[Fighter]) -> None:
        for fighter in fighters:
            middle = fighter.x, fighter.y, fighter.z + HEIGHT / 2
            gap = math.dist(self.position, middle)
            if 0 < gap < gun.splash and land.visible(self.position, middle):
                damage = gun.damage * (1 - gap / gun.splash)
                fighter.vx += (fighter.x - self.position[0]) / gap * damage * _KNOCKBACK
                fighter.vy += (fighter.y - self.position[1]) / gap * damage * _KNOCKBACK
                fighter.hurt(damage, self.owner)
