"""The flight of a shot, and the damage that it does."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from gumption.demos.arena.fighter import Fighter
from gumption.demos.arena.weapons import GUNS, Gun
from gumption.demos.deathmatch.body import HEIGHT, RADIUS
from gumption.terrain import Terrain

Point = tuple[float, float, float]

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
