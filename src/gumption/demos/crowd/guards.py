"""The guards' bodies and senses. All their decisions are made by the brain."""

from __future__ import annotations

from collections import deque
from math import cos, sin
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

import gumption
from gumption.demos.crowd.field import extent_of
from gumption.terrain import Terrain

SENSES = ("sees_enemy", "distance", "health")
MOVES = ("patrol", "chase", "flee")
EYE_HEIGHT, INTRUDER_HEIGHT = 1.7, 5.0  # metres: the intruder is a giant
REACH = 9.0  # within which it hurts

_DAMAGE, _HEALING = 60.0, 2.0  # health a second
_PATROL_RADIUS = 2.5  # the radius of a patrol about its post
_LEASH = 9.0  # a chase ends this far from the post
_DEFAULT_PACE, _MAX_PACE = 3.0, 50.0
_TIMED_FRAMES = 60


def check_brain(brain: gumption.Brain) -> None:
    """Refuse a brain that does not fit a guard's body."""
    for part in brain.model.inputs:
        if part.options or (part.name not in SENSES and part.default is None):
            cause = f"a guard has no sense called '{part.name}'"
            fix = "A guard has the flag sees_enemy, and the numbers distance and health."
            raise gumption.BrainError(cause, part.place, fix)
    if "move" not in brain.outputs or not {*MOVES} & {*brain.choices.get("move", ())}:
        fix = f"Add the line: output move one of {', '.join(MOVES)}"
        raise gumption.BrainError("a guard needs the choice 'move'", brain.model.place, fix)


class Guards:
    def __init__(self, brain: gumption.Brain, land: Terrain, size: int, seed: int = 0) -> None:
        check_brain(brain)
        random = np.random.default_rng(seed)
        self.land = land
        self.crowd = brain.crowd(size, seed=seed)
        self.time = 0.0
        self.posts = _posts(land, size, random)
        self.places = self.posts.copy()
        self.max_health = random.uniform(15, 100, size)  # the health that each heals back to
        self.health = self.max_health.copy()
        self.sees = np.zeros(size, bool)
        self.moves = np.zeros(size, np.int32)
        self.intruder = complex(self.posts[0])
        self.costs: deque[tuple[float, float]] = deque(maxlen=_TIMED_FRAMES)
        self._heights = land.height(self.places.real, self.places.imag)
        self._phases = random.uniform(0, 2 * np.pi, size)
        self._last_seen = self.posts.copy()

    @property
    def intruder_eye(self) -> tuple[float, float, float]:
        x, y = self.intruder.real, self.intruder.imag
        return x, y, self.land.height(x, y) + INTRUDER_HEIGHT

    @property
    def milliseconds(self) -> tuple[float, float]:
        """What senses and thought cost in a typical recent frame."""
        senses, thought = 1000 * np.median(self.costs or [(0, 0)], axis=0)
        return float(senses), float(thought)

    def step(self, pointer: complex | None, dt: float) -> None:
        """The intruder is at the pointer, or roams if there is none."""
        goal = self._roaming() if pointer is None else pointer
        if not np.isnan(self.land.height(goal.real, goal.imag)):
            self.intruder = goal
        start = perf_counter()
        senses = self._sense()
        sensed = perf_counter()
        decisions = self.crowd.step(senses, dt, threads=1)
        self.costs.append((sensed - start, perf_counter() - sensed))
        self.time += dt
        self.sees, self.moves = senses["sees_enemy"], decisions["move"]
        self._walk(decisions.get("pace", _DEFAULT_PACE), dt)
        change = np.where(senses["distance"] < REACH, -_DAMAGE, _HEALING)
        self.health = np.clip(self.health + change * dt, 0, self.max_health)

    def _roaming(self) -> complex:
        size, turn = extent_of(self.land), 0.07 * self.time
        across, down = 0.5 - 0.33 * cos(turn + 1), 0.5 + 0.3 * sin(2 * turn - 1)
        return complex(size.real * across, size.imag * down)

    def _sense(self) -> dict[str, NDArray[Any]]:
        eyes = np.column_stack([self.places.real, self.places.imag, self._heights + EYE_HEIGHT])
        return {
            "sees_enemy": self.land.visible(eyes, self.intruder_eye, threads=1),
            "distance": np.abs(self.places - self.intruder),
            "health": self.health,
        }

    def _walk(self, pace: NDArray[Any] | float, dt: float) -> None:
        self._last_seen[self.sees] = self.intruder
        towards = self._last_seen - self.posts
        gap = np.abs(towards)
        towards /= np.maximum(gap, 1e-9)
        patrol = self.posts + _PATROL_RADIUS * np.exp(1j * (self._phases + 0.6 * self.time))
        goals = {
            "patrol": patrol,
            "chase": patrol + towards * np.clip(gap - 1.5 * REACH, -_LEASH, _LEASH),
            "flee": patrol - towards * 2 * _LEASH,
        }
        stride = np.zeros_like(self.places)  # any other move is to stand still
        for index, move in enumerate(self.crowd.brain.choices["move"]):
            if move in goals:
                stride = np.where(self.moves == index, goals[move] - self.places, stride)
        longest = np.clip(np.nan_to_num(pace * 1.0), 0, _MAX_PACE) * dt
        ahead = self.places + stride * np.minimum(1, longest / np.maximum(np.abs(stride), 1e-9))
        heights = self.land.height(ahead.real, ahead.imag)
        is_ground = ~np.isnan(heights)
        self.places = np.where(is_ground, ahead, self.places)
        self._heights = np.where(is_ground, heights, self._heights)


def _posts(land: Terrain, size: int, random: np.random.Generator) -> NDArray[np.complex128]:
    """Random places in cells that have no hole at any corner."""
    holes = np.isnan(land.heights)
    rows, cols = np.nonzero(~(holes[1:, 1:] | holes[1:, :-1] | holes[:-1, 1:] | holes[:-1, :-1]))
    if not len(rows):
        raise ValueError("the map has no ground to stand on")
    cells, (across, down) = random.integers(len(rows), size=size), random.random((2, size))
    dx, dy = land.cell_size
    return np.asarray((cols[cells] + across) * dx + 1j * (rows[cells] + down) * dy)
