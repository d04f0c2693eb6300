"""Every input that a deathmatch brain may declare."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from gumption.demos.deathmatch.body import (
    HEIGHT,
    ITEMS,
    MUZZLE,
    WEAPONS,
    Body,
    Entity,
    bearing,
    direction,
    distance,
    vector,
    wrapped,
)
from gumption.demos.deathmatch.feelers import Feelers, Obstacle

Sensor = Callable[[], float | str | tuple[float, float]]

_FEELERS = {"left": 30, "front": 0, "right": -30}
_OBSTACLE_REACH = 4.0
_ROOM_REACH = 12.0
_MAX_LEAD = 1.5  # seconds
_NOBODY = Entity("enemy", 0.0, 0.0, 0.0)


class Senses:
    """One body's sensors. Each is a function, so an agent calls only those that it needs."""

    def __init__(self, body: Body, feelers: Feelers) -> None:
        self._body, self._feelers = body, feelers
        self._seen: dict[str, Entity | None] = {}
        #: The share of an enemy's predicted movement that the aim allows for.
        self.lead = 1.0

    def refresh(self) -> None:
        """Forget what was seen in the last tick."""
        self._seen.clear()

    def sensors(self) -> dict[str, Sensor]:
        return self._classic() | self._own() | self._of_enemy() | self._of_items() | self._of_land()

    def nearest(self, kind: str) -> Entity | None:
        """The nearest enemy, or item of one kind, in view."""
        if kind not in self._seen:
            things = self._body.enemies() if kind == "enemy" else self._body.items(kind)
            self._seen[kind] = min(things, key=partial(distance, self._body), default=None)
        return self._seen[kind]

    def aim(self) -> tuple[float, float]:
        """The bearing and pitch at which a shot would meet the nearest enemy."""
        body, enemy = self._body, self.nearest("enemy")
        if enemy is None:
            return 0.0, 0.0
        mark = enemy
        for _ in range(3):  # the time of flight depends on the mark, and the mark on the time
            ahead = self.lead * min(distance(body, mark) / body.shot_speed, _MAX_LEAD)
            mark = Entity("enemy", enemy.x + enemy.vx * ahead, enemy.y + enemy.vy * ahead, enemy.z)
        rise = enemy.z + HEIGHT / 2 - body.z - MUZZLE
        return bearing(body, mark), direction(distance(body, mark), rise)

    def _classic(self) -> dict[str, Sensor]:
        body = self._body
        return {
            **{f"obstacle_{s}": partial(self._is_blocked, turn) for s, turn in _FEELERS.items()},
            **{f"{kind}_item": partial(self._sees, kind) for kind in ITEMS},
            "collision": lambda: body.collision is not None,
            "enemy": partial(self._sees, "enemy"),
            "enemy_close": lambda: self._enemy_distance() < 10,
            "enemy_far": lambda: 20 < self._enemy_distance() < math.inf,
            "health_low": lambda: body.health < 30,
            "health_full": lambda: body.health >= 100,
            "armour_full": lambda: body.armour >= 100,
        }

    def _own(self) -> dict[str, Sensor]:
        body = self._body
        fields = ("x", "y", "facing", "health", "armour", "airborne")
        return {
            **{name: partial(getattr, body, name) for name in fields},
            **{f"{weapon}_ammo": partial(self._ammo, weapon) for weapon in WEAPONS},
            "me": lambda: (body.x, body.y),
            "holding": lambda: body.weapon,
            "speed": lambda: math.hypot(body.vx, body.vy),
            "drift": self._drift,
        }

    def _of_enemy(self) -> dict[str, Sensor]:
        def enemy() -> Entity:
            return self.nearest("enemy") or _NOBODY

        return {
            "enemy_distance": self._enemy_distance,
            "enemy_position": lambda: (enemy().x, enemy().y),
            "enemy_velocity": lambda: (enemy().vx, enemy().vy),
            "enemy_x": lambda: enemy().x,
            "enemy_y": lambda: enemy().y,
            "enemy_vx": lambda: enemy().vx,
            "enemy_vy": lambda: enemy().vy,
            "aim_offset": lambda: abs(self.aim()[0]),
            "shot_room": self._shot_room,
        }

    def _of_items(self) -> dict[str, Sensor]:
        return {
            f"{kind}_{measure.__name__}": partial(self._measure_item, kind, measure, otherwise)
            for kind in ITEMS
            for measure, otherwise in ((distance, math.inf), (bearing, 0.0))
        }

    def _of_land(self) -> dict[str, Sensor]:
        body, survey = self._body, self._feelers.survey
        return {
            **{f"room_{side}": partial(self._room, turn) for side, turn in _FEELERS.items()},
            "drift_room": lambda: self._room(self._drift()),
            "drift_ledge": lambda: self._feel(self._drift(), _ROOM_REACH).is_ledge,
            "wall_distance": lambda: survey(body.x, body.y)[0].distance,
            "wall_bearing": lambda: wrapped(survey(body.x, body.y)[0].direction - body.facing),
            "ledge_distance": lambda: survey(body.x, body.y)[1].distance,
            "ledge_bearing": lambda: wrapped(survey(body.x, body.y)[1].direction - body.facing),
            "friction": self._friction,
        }

    def _sees(self, kind: str) -> bool:
        return self.nearest(kind) is not None

    def _ammo(self, weapon: str) -> float:
        return self._body.ammo.get(weapon, 0.0)

    def _drift(self) -> float:
        return wrapped(direction(self._body.vx, self._body.vy) - self._body.facing)

    def _enemy_distance(self) -> float:
        enemy = self.nearest("enemy")
        return math.inf if enemy is None else distance(self._body, enemy)

    def _feel(self, turn: float, reach: float) -> Obstacle:
        body = self._body
        return self._feelers.feel(body.x, body.y, body.z, body.facing + turn, reach)

    def _is_blocked(self, turn: float) -> bool:
        return self._feel(turn, _OBSTACLE_REACH).distance < math.inf

    def _room(self, turn: float) -> float:
        return min(self._feel(turn, _ROOM_REACH).distance, _ROOM_REACH)

    def _friction(self) -> float:
        land = self._feelers.land
        return float(land.layer("friction", self._body.x, self._body.y, default=1.0))

    def _shot_room(self) -> float:
        body, (turn, pitch) = self._body, self.aim()
        level, rise = vector(pitch, _ROOM_REACH)
        dx, dy = vector(body.facing + turn, level)
        muzzle = body.x, body.y, body.z + MUZZLE
        hit = self._feelers.land.raycast(muzzle, (body.x + dx, body.y + dy, muzzle[2] + rise))
        return float(min(hit.fraction, 1.0)) * _ROOM_REACH

    def _measure_item(
        self, kind: str, measure: Callable[[Body, Entity], float], otherwise: float
    ) -> float:
        """Of the nearest item in view that the body could run straight to."""
        body, key = self._body, f"reachable {kind}"
        if key not in self._seen:
            items = sorted(body.items(kind), key=partial(distance, body))
            self._seen[key] = next(filter(self._is_reachable, items), None)
        item = self._seen[key]
        return otherwise if item is None else measure(body, item)

    def _is_reachable(self, item: Entity) -> bool:
        way = self._feel(bearing(self._body, item), distance(self._body, item) - 0.5)
        return way.distance == math.inf
