"""The watchmen's senses and bodies. All their decisions are made by the brain."""

from __future__ import annotations

import numpy as np

import gumption
from gumption.demos.stealth.yard import BODY, EYES, Array, Noise, Yard

SIGHT, FOV = 12.0, 80.0  # metres, degrees

_SHOUT = 16.0  # metres that it carries
_SHOULDERS = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])  # cover must outlast a side step
# Whether each is a point.
_SENSES = dict.fromkeys(("position", "velocity", "intruder", "noise", "cover", "waypoint"), True)
_SENSES |= dict.fromkeys(("arrived", "stuck", "seen", "distance", "bearing", "light"), False)
_SENSES |= dict.fromkeys(("heard", "called", "health"), False)
_ORDERS = {"goal": True} | dict.fromkeys(("pace", "heading", "shout", "grab", "leg"), False)


class Watchmen:
    def __init__(self, minds: gumption.Crowd, yard: Yard, rounds: Array) -> None:
        count = len(rounds)
        self.minds, self.yard, self.rounds = minds, yard, rounds
        self.bodies = yard.grid.walkers(rounds[:, 0], radius=BODY)
        self.health = np.full(count, 100.0)
        self.orders: dict[str, Array] = {name: np.zeros(count) for name in _ORDERS}
        self.orders["goal"] = self.bodies.position

    def step(self, intruder: Array, noises: list[Noise], dt: float) -> list[Noise]:
        """Move, sense, think and give orders. Returns the watchmen's shouts."""
        yard, grid = self.yard, self.yard.grid
        senses = self.bodies.step(dt)  # position, velocity, arrived, stuck
        places = senses["position"]

        eyes, target = grid.above(places, EYES), grid.above(intruder, EYES)
        sightings = yard.land.perceive(eyes, target, within=SIGHT, facing=self.facing, fov=FOV)
        senses |= sightings.nearest()  # seen, distance, bearing
        senses |= {"intruder": intruder, "light": yard.light(intruder)[0], "health": self.health}

        heard, called = np.zeros((2, len(places)), bool)
        source = places.copy()
        for noise in noises:
            in_earshot = np.isfinite(noise.field.cost(places))
            (called if noise.is_call else heard)[in_earshot] = True
            source[in_earshot] = noise.place
        senses |= {"heard": heard, "called": called, "noise": source}

        senses["cover"] = grid.cover(places, threats=intruder + _SHOULDERS, within=15)["point"]
        legs = self.orders["leg"].astype(int) % self.rounds.shape[1]
        senses["waypoint"] = self.rounds[np.arange(len(places)), legs]

        self.orders = orders = _finite(self.minds.step(senses, dt))
        self.bodies.go_to(orders["goal"], orders["pace"])
        return [yard.noise(place, _SHOUT, is_call=True) for place in places[orders["shout"] >= 0.5]]

    @property
    def facing(self) -> Array:
        angles = np.radians(self.orders["heading"])
        return np.column_stack([np.cos(angles), np.sin(angles)])

    @property
    def doing(self) -> list[str]:
        """The name of what each is doing, if the brain has the choice `doing`."""
        names = self.minds.brain.choices.get("doing", ())
        indexes = self.orders.get("doing", np.full(len(self.rounds), -1))
        return [names[int(index)] if 0 <= index < len(names) else "" for index in indexes]


def _finite(orders: dict[str, Array]) -> dict[str, Array]:
    for name in _ORDERS:
        if name not in orders or not np.isfinite(orders[name]).all():
            raise ValueError(f"the brain gave a watchman no value for '{name}'; give it a default")
    return orders


def check_brain(brain: gumption.Brain) -> None:
    """Refuse a brain that does not fit a watchman's body."""
    senses = {name: (0, 0) if is_point else 0 for name, is_point in _SENSES.items()}
    try:
        orders = brain.crowd(1).step(senses, 0)
    except gumption.BrainError as error:
        fix = f"A watchman's senses are: {', '.join(_SENSES)}."
        raise gumption.BrainError(error.cause, brain.model.place, fix) from None
    for name, is_point in _ORDERS.items():
        if name not in orders or orders[name].shape != ((1, 2) if is_point else (1,)):
            cause = (
                f"a watchman needs the output '{name}', as a {'point' if is_point else 'number'}"
            )
            raise gumption.BrainError(cause, brain.model.place, "example:sentry has them all.")
