"""The rules of the game, and a script that plays the intruder when nobody else does."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

import gumption
from gumption.demos.stealth.watchmen import Watchmen
from gumption.demos.stealth.yard import BODY, EYES, GATE, GOLD, ROUNDS, START, Array, Noise, Yard

SNEAK, RUN = 2.4, 4.5  # metres a second
STONES = 6
NOISE_SECONDS = 1.0  # for which a noise is shown

_REACH = 1.0  # of a hand, or of a stone that passes
_THROW, _STONE_SPEED = 12.0, 22.0
_STONE_NOISE, _STEP_NOISE, _STEP_SECONDS = 9.0, 5.0, 0.45
_DAMAGE, _HEALING = 60.0, 5.0  # for each stone; in each second


@dataclass
class Stone:
    place: Array
    target: Array


class Game:
    """Take the gold to the gate. `outcome` is then "escaped", unless he "was caught" first."""

    def __init__(self, brain: gumption.Brain, seed: int = 0, rounds: Array = ROUNDS) -> None:
        self.yard, self._rounds = Yard(), rounds
        self.minds = brain.crowd(len(rounds), seed=seed)
        self.restart()

    def restart(self) -> None:
        self.minds.reset()
        self.watchmen = Watchmen(self.minds, self.yard, self._rounds)
        self.body = self.yard.grid.walkers([START], radius=BODY, speed=SNEAK)
        self.time = self._next_footstep = 0.0
        self.outcome: str | None = None
        self.has_gold, self.stones_left = False, STONES
        self.stones: list[Stone] = []
        self.noises: list[Noise] = []
        self.behaviours: set[str] = set()  # all that the watchmen have done

    @property
    def intruder(self) -> Array:
        return np.asarray(self.body.position[0])

    def throw(self, at: ArrayLike) -> None:
        """A stone hurts a watchman in its way, and makes a noise where it lands."""
        if not self.stones_left or self.outcome:
            return
        start = self.intruder
        target = _towards(start, np.asarray(at, float), _THROW)
        hit = self.yard.land.raycast((*start, EYES), (*target, EYES))
        if hit.found:
            target = np.add(hit.point, 0.3 * np.asarray(hit.normal))[:2]
        self.stones_left -= 1
        self.stones.append(Stone(start, target))

    def step(self, dt: float) -> None:
        if self.outcome:
            return
        watchmen, heard = self.watchmen, [noise for noise in self.noises if not noise.age]
        watchmen.step(self.intruder, heard, dt)
        self.behaviours |= {*watchmen.doing} - {""}
        self.time += dt
        for noise in self.noises:
            noise.age += dt
        self.noises = [noise for noise in self.noises if noise.age < NOISE_SECONDS]

        speed = np.linalg.norm(self.body.step(dt)["velocity"])
        if speed > 1.1 * SNEAK and self.time >= self._next_footstep:
            self._next_footstep = self.time + _STEP_SECONDS
            self.noises.append(self.yard.noise(self.intruder, _STEP_NOISE))
        self.stones = [stone for stone in self.stones if self._flies(stone, dt)]
        watchmen.health = np.clip(watchmen.health + _HEALING * dt, 0, 100)

        self.has_gold |= bool(_gap(self.intruder, GOLD) < _REACH)
        is_near = _gap(watchmen.bodies.position, self.intruder) < _REACH
        if (is_near & (watchmen.orders["grab"] >= 0.5)).any():
            self.outcome = "was caught"
        elif self.has_gold and _gap(self.intruder, GATE) < _REACH:
            self.outcome = "escaped"

    def _flies(self, stone: Stone, dt: float) -> bool:
        stone.place = _towards(stone.place, stone.target, _STONE_SPEED * dt)
        gaps = _gap(self.watchmen.bodies.position, stone.place)
        if gaps.min() < _REACH:
            self.watchmen.health[gaps.argmin()] -= _DAMAGE
        elif _gap(stone.place, stone.target) > 1e-6:
            return True
        self.noises.append(self.yard.noise(stone.place, _STONE_NOISE))
        return False


def scripted(game: Game) -> Iterator[None]:
    """Plays the intruder, a frame at a time: a decoy, a careless walk in the light, and a dash."""

    def go(place: tuple[float, float], speed: float, pause: float = 0) -> Iterator[None]:
        game.body.go_to(place, speed)
        while not game.body.arrived[0]:
            defend()
            yield
        until = game.time + pause
        while game.time < until:
            defend()
            yield

    def defend() -> None:
        watchmen, me = game.watchmen, game.intruder
        is_threat = (watchmen.orders["grab"] >= 0.5) & (watchmen.health > 90)
        for place in watchmen.bodies.position[is_threat]:
            if _gap(place, me) < 4 and not game.stones:
                game.throw(place)

    yield from go(START, SNEAK, 1.5)
    game.throw((3, 16))
    yield from go((12.5, 27), SNEAK)
    yield from go((19.5, 20.5), SNEAK, 0.5)
    yield from go((26, 10), SNEAK)
    yield from go(GOLD, RUN)
    yield from go(GATE, RUN)


def _gap(a: ArrayLike, b: ArrayLike) -> Array:
    return np.asarray(np.linalg.norm(np.subtract(a, b), axis=-1))


def _towards(start: Array, end: Array, most: float) -> Array:
    return np.asarray(start + (end - start) * most / max(float(_gap(start, end)), most, 1e-9))
