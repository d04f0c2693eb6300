"""The watchmen's senses and bodies. All their decisions are made by the brain."""

from __future__ import annotations

from typing import Any

import numpy as np

import gumption
from gumption.demos.stealth.yard import BODY, EYES, HIDEOUTS, Array, Noise, Yard

SIGHT, FOV = 12.0, 80.0  # metres, degrees

# An example of each sense, by which to try a brain.
_SENSES = {
    **dict.fromkeys(("position", "velocity", "intruder", "noise"), (0, 0)),
    **dict.fromkeys(("arrived", "stuck", "seen", "distance", "bearing"), 0),
    **dict.fromkeys(("light", "heard", "health"), 0),
    "waypoint": {"agent": [0], "place": [(0, 0)]},
    "hideout": {"place": [(0, 0)], "exposed": [False]},
}
_ORDERS = {"goal": True} | dict.fromkeys(
    ("pace", "heading", "grab"), False
)  # whether it is a point


class Watchmen:
    def __init__(self, minds: gumption.Crowd, yard: Yard, rounds: Array) -> None:
        count = len(rounds)
        self.minds, self.yard = minds, yard
        self.bodies = yard.grid.walkers(rounds[:, 0], radius=BODY)
        self.health = np.full(count, 100.0)
        self.orders: dict[str, Array] = {name: np.zeros(count) for name in _ORDERS}
        self.orders["goal"] = self.bodies.position
        owners = np.repeat(np.arange(count), rounds.shape[1])
        self._waypoints = {"agent": owners, "place": rounds.reshape(-1, 2)}

    def step(self, intruder: Array, noises: list[Noise], dt: float) -> None:
        """Move, sense, think and give orders."""
        yard, grid = self.yard, self.yard.grid
        senses: dict[str, Any] = self.bodies.step(dt)  # position, velocity, arrived, stuck
        places = senses["position"]

        eyes, target = grid.above(places, EYES), grid.above(intruder, EYES)
        sightings = yard.land.perceive(eyes, target, within=SIGHT, facing=self.facing, fov=FOV)
        senses |= sightings.nearest()  # seen, distance, bearing
        senses |= {"intruder": intruder, "light": yard.light(intruder)[0], "health": self.health}

        heard, source = np.zeros(len(places), bool), places.copy()
        for noise in noises:
            in_earshot = np.isfinite(noise.field.cost(places))
            heard[in_earshot], source[in_earshot] = True, noise.place
        senses |= {"heard": heard, "noise": source, "waypoint": self._waypoints}
        senses["hideout"] = {"place": HIDEOUTS, "exposed": yard.exposed(intruder)}

        self.orders = orders = _finite(self.minds.step(senses, dt))
        self.bodies.go_to(orders["goal"], orders["pace"])

    @property
    def facing(self) -> Array:
        angles = np.radians(self.orders["heading"])
        return np.column_stack([np.cos(angles), np.sin(angles)])

    @property
    def doing(self) -> list[str]:
        """The name of what each is doing, if the brain has the choice `doing`."""
        names = self.minds.brain.choices.get("doing", ())
        indexes = self.orders.get("doing", np.full(len(self.minds), -1))
        return [names[int(index)] if 0 <= index < len(names) else "" for index in indexes]


def _finite(orders: dict[str, Array]) -> dict[str, Array]:
    for name in _ORDERS:
        if name not in orders or not np.isfinite(orders[name]).all():
            raise ValueError(f"the brain gave a watchman no value for '{name}'; give it a default")
    return orders


def check_brain(brain: gumption.Brain) -> None:
    """Refuse a brain that does not fit a watchman's body."""
    try:
        orders = brain.crowd(1).step(_SENSES, 0)
    except gumption.BrainError as error:
        fix = f"A watchman's senses are: {', '.join(_SENSES)}. example:nightwatch shows them."
        raise gumption.BrainError(error.cause, brain.model.place, fix) from None
    for name, is_point in _ORDERS.items():
        if name not in orders or orders[name].shape != ((1, 2) if is_point else (1,)):
            cause = (
                f"a watchman needs the output '{name}', as a {'point' if is_point else 'number'}"
            )
            raise gumption.BrainError(cause, brain.model.place, "example:nightwatch has them all.")
