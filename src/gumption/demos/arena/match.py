"""The rules of a match: spawning, shooting, pickups and the score."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import gumption
from gumption.demos.arena.fighter import DT, Fighter
from gumption.demos.arena.layout import PLAN, layout_of
from gumption.demos.arena.shots import Shot
from gumption.demos.arena.weapons import GUNS, MOST_PACKS, SWITCH_TIME
from gumption.demos.deathmatch.body import ITEMS, MUZZLE, Controls, Thing, vector
from gumption.demos.deathmatch.bot import Bot

COUNTS = ("frags", "deaths", "suicides", "falls", "weapon_switches", "pickups")
AFTERGLOW = 0.4  # seconds for which a spent shot is kept, to be drawn

_RESPAWN_TIME = 1.5
_RESTOCK_TIME = 15.0
_PICKUP_REACH = 1.1
_HEALTH_PACK, _ARMOUR_PACK = 35, 50


@dataclass
class Pickup:
    item: Thing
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

    def items(self, kind: str) -> list[Thing]:
        now = self.time
        return [pickup.item for pickup in self._stock[kind] if pickup.back_at <= now]

    def step(self, person: Controls | None = None) -> None:
        """Everyone decides, then fires, then moves, so that the order of entry favours nobody."""
        orders = [
            (
                fighter,
                self.bots[fighter].think(DT) if fighter in self.bots else person or Controls(),
            )
            for fighter in self.living
        ]
        self._random.shuffle(orders)
        for fighter, controls in orders:
            self._use_weapon(fighter, controls)
        self.shots = [
            s for s in self.shots if s.ended_at is None or s.ended_at > self.time - AFTERGLOW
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

        def solitude(spot: Thing) -> float:
            return min((math.hypot(o.x - spot.x, o.y - spot.y) for o in self.living), default=0)

        spots = self._random.sample(self.layout.spawns, len(self.layout.spawns))
        spot = self._random.choice(sorted(spots, key=solitude)[len(spots) // 2 :])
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
            fighter.rounds[weapon] = min(fighter.rounds.get(weapon, 0) + pack, MOST_PACKS * pack)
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
