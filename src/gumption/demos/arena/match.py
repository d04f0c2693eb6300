"""The rules of the arena: movement, weapons, spawning, pickups and the score."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import gumption
from gumption.demos.arena.layout import PIT, PLAN, layout_of
from gumption.demos.deathmatch.body import (
    FIELD_OF_VIEW,
    HEIGHT,
    ITEMS,
    MUZZLE,
    RADIUS,
    STEP_HEIGHT,
    Controls,
    Entity,
    direction,
    vector,
    wrapped,
)
from gumption.demos.deathmatch.bot import Bot
from gumption.terrain import Terrain

COUNTS = ("frags", "deaths", "suicides", "falls", "weapon_switches", "pickups")
TRAIL_TIME = 0.4  # seconds for which a spent shot is kept, to be drawn

_RESPAWN_TIME = 1.5
_RESTOCK_TIME = 15.0
_PICKUP_REACH = 1.1
_HEALTH_PACK, _ARMOUR_PACK = 35, 50

DT = 0.05
EYE = 1.5

_TOP_SPEED = 8.0
_GRIP = 10.0  # per second, at a friction of 1
_GRAVITY = 25.0
_MAX_SLOPE = 62.0  # degrees on which a body can stand
_SAFE_DROP = 1.5
_FALL_DAMAGE = 15.0  # for each step beyond that
_RIM = [vector(angle, RADIUS) for angle in range(0, 360, 45)]
_HALF_VIEW = math.cos(math.radians(FIELD_OF_VIEW / 2))

Point = tuple[float, float, float]

_RANGE = 100.0
_KNOCKBACK = 0.06  # steps a second for each point of a blast's damage


@dataclass
class Pickup:
    item: Entity
    weapon: str | None
    back_at: float = 0.0


class Match:
    """The same brains and seed always give the same match. An entrant with no brain is a person."""

    def __init__(
        self,
        entrants: Mapping[str, gumption.Brain | None],
        seed: int,
        *,
        seconds: float = 180,
        plan: str = PLAN,
    ) -> None:
        self.layout = layout_of(plan)
        self.seed, self.seconds = seed, seconds
        self.ticks = 0
        self.pickups = [Pickup(*each) for each in self.layout.pickups]
        self.shots: list[Shot] = []
        self.fighters = [Fighter(name, self) for name in entrants]
        self.living: list[Fighter] = []
        #: The time of each death, the victim and the killer.
        self.deaths: list[tuple[float, Fighter, Fighter]] = []
        self._random = random.Random(seed)
        self._stock = {k: [p for p in self.pickups if p.item.kind == k] for k in ITEMS}
        self.bots = {
            fighter: Bot(brain, fighter, self.layout.feelers, self._random.getrandbits(32))
            for fighter, brain in zip(self.fighters, entrants.values(), strict=True)
            if brain is not None
        }
        for fighter in self.fighters:
            self._spawn(fighter)

    @property
    def time(self) -> float:
        return self.ticks * DT

    @property
    def is_over(self) -> bool:
        return self.ticks >= round(self.seconds / DT)

    @property
    def winner(self) -> Fighter | None:
        """Whoever has the highest score alone."""
        top = max(fighter.score for fighter in self.fighters)
        first, *tied = (fighter for fighter in self.fighters if fighter.score == top)
        return None if tied else first

    def items(self, kind: str) -> list[Entity]:
        now = self.time
        return [pickup.item for pickup in self._stock[kind] if pickup.back_at <= now]

    def step(self, person: Controls | None = None) -> None:
        """Everyone decides, then fires, then moves, so that the order of entry favours nobody."""
        person = person or Controls()
        orders = [(f, self.bots[f].think(DT) if f in self.bots else person) for f in self.living]
        self._random.shuffle(orders)
        for fighter, controls in orders:
            self._use_weapon(fighter, controls)
        self.shots = [
            s for s in self.shots if s.ended_at is None or s.ended_at > self.time - TRAIL_TIME
        ]
        for shot in self.shots:
            if shot.ended_at is None and shot.fly(self.layout.land, self.living, DT):
                shot.ended_at = self.time
        for fighter, controls in orders:
            if fighter.died_at is None:
                fighter.move(controls)
                self._collect(fighter)
        self.ticks += 1
        for fighter in self.fighters:
            if fighter.died_at is not None and self.time >= fighter.died_at + _RESPAWN_TIME:
                self._spawn(fighter)

    def record_death(self, victim: Fighter, killer: Fighter) -> None:
        victim.died_at = self.time
        victim.tally["deaths"] += 1
        killer.tally["suicides" if killer is victim else "frags"] += 1
        self.living = [fighter for fighter in self.living if fighter is not victim]
        self.deaths.append((self.time, victim, killer))

    def _spawn(self, fighter: Fighter) -> None:
        """At one of the spawn points that are furthest from everyone else."""

        def clearance(spot: Entity) -> float:
            return min((math.hypot(o.x - spot.x, o.y - spot.y) for o in self.living), default=0)

        spots = self._random.sample(self.layout.spawns, len(self.layout.spawns))
        spot = self._random.choice(sorted(spots, key=clearance)[len(spots) // 2 :])
        fighter.place(spot, self._random.uniform(-180, 180))
        self.living.append(fighter)
        if fighter in self.bots:
            self.bots[fighter].respawn()

    def _use_weapon(self, fighter: Fighter, controls: Controls) -> None:
        if fighter.ready_at > self.time + DT / 2:
            return
        if controls.weapon in fighter.rounds and controls.weapon != fighter.weapon:
            fighter.weapon = controls.weapon
            fighter.ready_at = self.time + SWITCH_TIME
            fighter.tally["weapon_switches"] += 1
        elif controls.fire and fighter.rounds[fighter.weapon]:
            gun = GUNS[fighter.weapon]
            fighter.rounds[fighter.weapon] -= 1
            fighter.ready_at = self.time + gun.reload
            level, rise = vector(controls.pitch)
            yaw = fighter.facing + controls.turn + self._random.gauss(0, gun.spread)
            muzzle = fighter.x, fighter.y, fighter.z + MUZZLE
            self.shots.append(
                Shot(fighter, fighter.weapon, muzzle, (*vector(yaw, level), rise), muzzle)
            )

    def _collect(self, fighter: Fighter) -> None:
        feet, now = (fighter.x, fighter.y, fighter.z), self.time
        for pickup in self.pickups:
            within_reach = math.dist(feet, pickup.item[1:4]) < _PICKUP_REACH
            if within_reach and pickup.back_at <= now and _give(fighter, pickup):
                pickup.back_at = now + _RESTOCK_TIME
                fighter.tally.update(("pickups", f"{pickup.item.kind}_pickups"))


def _give(fighter: Fighter, pickup: Pickup) -> bool:
    """False if the fighter has no use for it. Ammunition suits every weapon that it carries."""
    before = fighter.health, fighter.armour, dict(fighter.rounds)
    if pickup.item.kind == "health":
        fighter.health = min(100.0, fighter.health + _HEALTH_PACK)
    elif pickup.item.kind == "armour":
        fighter.armour = min(100.0, fighter.armour + _ARMOUR_PACK)
    else:
        for weapon in [pickup.weapon] if pickup.weapon else list(fighter.rounds):
            pack = GUNS[weapon].pack
            fighter.rounds[weapon] = min(fighter.rounds.get(weapon, 0) + pack, MAX_PACKS * pack)
    return before != (fighter.health, fighter.armour, fighter.rounds)


def summary(matches: Iterable[Match]) -> dict[str, Any]:
    """The wins and each entrant's totals. A match that was left unfinished has no result."""
    wins: Counter[str | None] = Counter()
    totals: dict[str, Counter[str]] = {}
    for match in matches:
        if match.is_over:
            wins[match.winner.name if match.winner else None] += 1
        for fighter in match.fighters:
            totals.setdefault(fighter.name, Counter()).update(fighter.tally)
    return {
        "matches": wins.total(),
        "wins": {name: wins[name] for name in totals},
        "draws": wins[None],
        **{count: {name: tally[count] for name, tally in totals.items()} for count in COUNTS},
    }


class Fighter:
    def __init__(self, name: str, match: Match) -> None:
        self.name = name
        self.tally: Counter[str] = Counter()
        self._match = match
        self._land = match.layout.land
        self.place(match.layout.spawns[0], 0.0)

    def place(self, spot: Entity, facing: float) -> None:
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

    def enemies(self) -> list[Entity]:
        return [
            Entity("enemy", other.x, other.y, other.z, other.vx, other.vy)
            for other in self._match.living
            if other is not self and self._sees(other.x, other.y, other.z + HEIGHT)
        ]

    def items(self, kind: str) -> list[Entity]:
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
        if self._land.height(x, y) <= self.z + STEP_HEIGHT:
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
        height, knee = self._land.height, self.z + STEP_HEIGHT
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
        if self.airborne or ground < self.z - STEP_HEIGHT:
            self.vz -= _GRAVITY * DT
            self.z += self.vz * DT
            self.airborne = True
            if self.z > ground:
                return
        self.z = ground
        if self._land.slope(self.x, self.y) > _MAX_SLOPE:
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
MAX_PACKS = 3
SWITCH_TIME = 0.5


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
