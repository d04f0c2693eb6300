"""Doom's player as a deathmatch `Body`."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from vizdoom import GameVariable

from gumption.demos.deathmatch.body import Controls, Entity, direction, vector
from gumption.demos.doom.engine import TICS_PER_SECOND, UNITS_PER_STEP

TICS = 2  # between decisions
DT = TICS / TICS_PER_SECOND

_SPEED = TICS_PER_SECOND / UNITS_PER_STEP  # from units a tic to steps a second
_RUN, _STRAFE = 50, 40  # what the keys give with Run held
_THRUST = 1 / 32  # units a tic, gained in each tic for each of those
_KINDS = {"Player": "enemy", "Health": "health", "Armor": "armour", "Weapon": "weapon"}
_KINDS |= {"Ammo": "ammo"}


class _Gun(NamedTuple):
    slot: int
    pack: int
    shot_speed: float


# Doom has no railgun. Its shotguns are the nearest thing: one heavy hit, at once.
_GUNS = {
    "railgun": _Gun(3, 8, math.inf),
    "chaingun": _Gun(4, 40, math.inf),
    "rocket_launcher": _Gun(5, 10, 20 * _SPEED),
    "hyperblaster": _Gun(6, 40, 25 * _SPEED),
}
_IN_SLOT = {gun.slot: name for name, gun in _GUNS.items()}


class Marine:
    """It knows of other things only through the labels of what the engine has just drawn."""

    def __init__(self, game: Any) -> None:
        self._game = game
        self._expected = (0.0, 0.0)  # the movement that the last buttons should have made
        self.x = self.y = 0.0
        self.look()

    def look(self) -> None:
        """Read the engine's state, once it has moved on."""
        x, y, self.z = (self._read(f"POSITION_{axis}") / UNITS_PER_STEP for axis in "XYZ")
        self.collision = self._collision(x - self.x, y - self.y)
        self.x, self.y = x, y
        self.vx, self.vy, vz = (self._read(f"VELOCITY_{axis}") * _SPEED for axis in "XYZ")
        self.airborne = vz != 0
        self.facing, self.pitch = self._read("ANGLE"), -self._read("PITCH")
        self.health, self.armour = self._read("HEALTH"), self._read("ARMOR")
        self.weapon = _IN_SLOT.get(int(self._read("SELECTED_WEAPON")), "none")
        self.shot_speed = _GUNS[self.weapon].shot_speed if self.weapon in _GUNS else math.inf
        self.ammo = {
            name: self._read(f"AMMO{gun.slot}") / gun.pack
            for name, gun in _GUNS.items()
            if self._read(f"WEAPON{gun.slot}")
        }
        self.state = self._game.get_state()
        self._in_view = [
            _entity(label) for label in self.state.labels if label.object_category in _KINDS
        ]

    def enemies(self) -> list[Entity]:
        return self.items("enemy")

    def items(self, kind: str) -> list[Entity]:
        return [entity for entity in self._in_view if entity.kind == kind]

    def buttons(self, controls: Controls) -> list[list[float]]:
        """The buttons for each tic until the next decision. The trigger waits for the turn."""
        turn, tilt = controls.turn / TICS, (controls.pitch - self.pitch) / TICS
        wanted = _GUNS[controls.weapon].slot if controls.weapon not in (None, self.weapon) else 0
        slots = [float(slot == wanted) for slot in range(1, 8)]
        presses = []
        for tic in range(1, TICS + 1):
            ahead, left = vector(controls.course - self.facing - turn * tic, controls.pace)
            force = _RUN / max(1.0, abs(left) * _RUN / _STRAFE)
            presses.append([ahead * force, -left * force, -turn, tilt, controls.fire, *slots])
        gain = vector(controls.course, controls.pace * _STRAFE * _THRUST * _SPEED * (TICS + 1) / 2)
        self._expected = (self.vx + gain[0]) * DT, (self.vy + gain[1]) * DT
        return presses

    def _read(self, name: str) -> float:
        return float(self._game.get_game_variable(getattr(GameVariable, name)))

    def _collision(self, dx: float, dy: float) -> float | None:
        """Doom reports no collisions, so one is a movement that fell well short."""
        expected_x, expected_y = self._expected
        expected = math.hypot(expected_x, expected_y)
        if expected > 0.1 and math.hypot(dx, dy) < 0.6 * expected:
            return direction(dx - expected_x, dy - expected_y)
        return None


def _entity(label: Any) -> Entity:
    return Entity(
        _KINDS[label.object_category],
        label.object_position_x / UNITS_PER_STEP,
        label.object_position_y / UNITS_PER_STEP,
        label.object_position_z / UNITS_PER_STEP,
        label.object_velocity_x * _SPEED,
        label.object_velocity_y * _SPEED,
    )
