"""A body in the arena: how it runs, slides, collides and falls."""

from __future__ import annotations

import math
from collections import Counter
from typing import TYPE_CHECKING

from gumption.demos.arena.layout import PIT
from gumption.demos.arena.weapons import GUNS, STARTING_ROUNDS
from gumption.demos.deathmatch.body import (
    FIELD_OF_VIEW,
    HEIGHT,
    RADIUS,
    STRIDE,
    Controls,
    Thing,
    direction,
    vector,
    wrapped,
)

if TYPE_CHECKING:
    from gumption.demos.arena.match import Match

DT = 0.05
EYE = 1.5

_TOP_SPEED = 8.0
_GRIP = 10.0  # a second, at a friction of 1
_GRAVITY = 25.0
_STEEPEST = 62.0  # degrees on which a body can stand
_SAFE_DROP = 1.5
_FALL_DAMAGE = 15.0  # for each step beyond that
_RIM = [vector(angle, RADIUS) for angle in range(0, 360, 45)]
_HALF_VIEW = math.cos(math.radians(FIELD_OF_VIEW / 2))


class Fighter:
    def __init__(self, name: str, match: Match) -> None:
        self.name = name
        self.tally: Counter[str] = Counter()
        self._match = match
        self._land = match.layout.land
        self.place(match.layout.spawns[0], 0.0)

    def place(self, spot: Thing, facing: float) -> None:
        """Begin a life."""
        self.x, self.y, self.z, self.facing = spot.x, spot.y, spot.z, facing
        self.vx = self.vy = self.vz = 0.0
        self.previous = self.x, self.y, self.facing
        self.health, self.armour = 100.0, 0.0
        self.rounds = dict(STARTING_ROUNDS)
        self.weapon = next(iter(self.rounds))
        self.ready_at = 0.0
        self.died_at: float | None = None
        self.airborne = False
        self.collision: float | None = None
        self._peak = self.z

    @property
    def score(self) -> int:
        return self.tally["frags"] - self.tally["suicides"]

    @property
    def ammo(self) -> dict[str, float]:
        return {weapon: rounds / GUNS[weapon].pack for weapon, rounds in self.rounds.items()}

    @property
    def shot_speed(self) -> float:
        return GUNS[self.weapon].speed

    def enemies(self) -> list[Thing]:
        return [
            Thing("enemy", other.x, other.y, other.z, other.vx, other.vy)
            for other in self._match.living
            if other is not self and self._sees(other.x, other.y, other.z + HEIGHT)
        ]

    def items(self, kind: str) -> list[Thing]:
        return [
            item for item in self._match.items(kind) if self._sees(item.x, item.y, item.z + RADIUS)
        ]

    def hurt(self, damage: float, by: Fighter) -> None:
        """Armour takes two thirds of the damage while it lasts."""
        absorbed = min(self.armour, damage * 2 / 3)
        self.armour -= absorbed
        self.health -= damage - absorbed
        if self.health <= 0 and self.died_at is None:
            self._match.record_death(self, by)

    def move(self, controls: Controls) -> None:
        self.previous = self.x, self.y, self.facing
        self.facing = wrapped(self.facing + controls.turn)
        if not self.airborne:
            friction = float(self._land.layer("friction", self.x, self.y))
            wish_x, wish_y = vector(controls.course, controls.pace * _TOP_SPEED / max(friction, 1))
            share = 1 - math.exp(-_GRIP * friction * DT)
            self.vx += (wish_x - self.vx) * share
            self.vy += (wish_y - self.vy) * share
        self._collide()
        x, y = self.x + self.vx * DT, self.y + self.vy * DT
        if self._land.height(x, y) <= self.z + STRIDE:
            self.x, self.y = x, y
        else:
            self.vx = self.vy = 0.0
        self._settle()

    def _sees(self, x: float, y: float, z: float) -> bool:
        dx, dy, (ahead_x, ahead_y) = x - self.x, y - self.y, vector(self.facing)
        if dx * ahead_x + dy * ahead_y < _HALF_VIEW * math.hypot(dx, dy):
            return False
        return bool(self._land.visible((self.x, self.y, self.z + EYE), (x, y, z)))

    def _collide(self) -> None:
        """Lose whatever part of the velocity leads into a wall or another body."""
        x, y = self.x + self.vx * DT, self.y + self.vy * DT
        height, knee = self._land.height, self.z + STRIDE
        touches = [(dx, dy) for dx, dy in _RIM if not height(x + dx, y + dy) <= knee]
        touches += [
            (other.x - self.x, other.y - self.y)
            for other in self._match.living
            if other is not self and math.dist((other.x, other.y, other.z), (x, y, self.z)) < 1
        ]
        self.collision = None
        if touches:
            self.collision = direction(-sum(t[0] for t in touches), -sum(t[1] for t in touches))
            out_x, out_y = vector(self.collision)
            push = max(0.0, 0.3 - (self.vx * out_x + self.vy * out_y))  # and ease clear of it
            self.vx += out_x * push
            self.vy += out_y * push

    def _settle(self) -> None:
        """Follow the ground, or fall to it."""
        ground = self._land.height(self.x, self.y)
        if self.airborne or ground < self.z - STRIDE:
            self.vz -= _GRAVITY * DT
            self.z += self.vz * DT
            self.airborne = True
            if self.z > ground:
                return
        self.z = ground
        if self._land.slope(self.x, self.y) > _STEEPEST:
            down_x, down_y, _ = self._land.normal(self.x, self.y).tolist()
            self.vx += down_x * _GRAVITY * DT
            self.vy += down_y * _GRAVITY * DT
            self.airborne = True
            return
        drop, self._peak = self._peak - ground, ground
        self.airborne, self.vz = False, 0.0
        if drop > _SAFE_DROP:
            self.tally["falls"] += 1
            self.hurt(1000 if ground < PIT / 2 else (drop - _SAFE_DROP) * _FALL_DAMAGE, self)
