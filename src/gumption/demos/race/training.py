"""Races of many cars at once, and evolving a driver on tracks that grow harder."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gumption import Brain, BrainError, Crowd
from gumption.demos.race import physics
from gumption.demos.race.tracks import MAX_DIFFICULTY, Floats, Track, generate
from gumption.evolve import Evolution

SENSES = ("left", "front_left", "front", "front_right", "right", "speed")
CONTROLS = ("steer", "throttle")  # each from −1 to 1; positive is to the right, and faster
DT = 1 / 20

_MIN_SPEED = 6.0  # m/s: a car that falls behind this pace is stuck
_GRACE_TIME = 2.0  # seconds

VALIDATION_TRACKS = 20

_TRACKS_PER_RACE = 6
_TRACKS_IN_LAST_RACE = 30  # so that the winner is sound, and not just lucky
_TRAINING, _VALIDATION = 0, 1  # the first part of a track's seed, which keeps the two sets apart


class Race:
    """A car for each of `drivers`, of which the first share are on the first track, and so on."""

    def __init__(self, tracks: Sequence[Track], drivers: Crowd) -> None:
        self.tracks = tracks
        self.entrants = entrants = len(drivers) // len(tracks)
        self._drivers = drivers
        self.clock = 0.0

        def each(values: object) -> Floats:
            return np.repeat(np.asarray(values), entrants, axis=0)

        ends = np.cumsum([0, *(len(track.left) for track in tracks)])
        self._sides = np.concatenate([physics.sides_of(track) for track in tracks])
        self._spans = np.repeat(np.column_stack([ends[:-1], ends[1:]]), entrants, axis=0)
        self._lengths = each([track.length for track in tracks])
        count = len(self._lengths)
        self.cars = np.ascontiguousarray(each([_start_pose(track) for track in tracks]).T)
        self.rays = np.zeros((len(physics.RAYS), count))
        self.running = np.ones(count, dtype=np.bool_)
        self.progress = np.zeros(count)
        self.lap_times = np.full(count, np.nan)
        self._quads = np.zeros(count, dtype=np.int64)
        self._throttle = np.zeros(count)
        self._look()

    @property
    def is_over(self) -> bool:
        return not self.running.any()

    def senses(self) -> dict[str, Floats]:
        return dict(zip(SENSES, (*self.rays, self.cars[physics.SPEED]), strict=True))

    def step(self) -> None:
        decided = self._drivers.step(self.senses(), dt=DT)
        controls = np.array([decided[name] for name in CONTROLS], dtype=np.float64).clip(-1, 1)
        controls[np.isnan(controls)] = 0  # no rule fired: hands off
        self._throttle = np.where(self.running, controls[1], self._throttle)
        before = self.progress.copy()
        physics.move(
            self._sides,
            self._spans,
            self.cars,
            self._quads,
            self.running,
            self.progress,
            controls,
            DT,
        )
        self.clock += DT
        if (lapped := (self.progress >= 1) & (before < 1)).any():
            overshoot = (self.progress[lapped] - 1) / (self.progress - before)[lapped]
            self.lap_times[lapped] = self.clock - overshoot * DT
        keeping_up = self.progress * self._lengths >= _MIN_SPEED * (self.clock - _GRACE_TIME)
        self.running &= keeping_up & ~lapped
        self._look()

    def run(self) -> Race:
        while not self.is_over:
            self.step()
        return self

    def finished(self) -> NDArray[np.bool_]:
        """Who has completed a lap, with a row for each track."""
        lapped: NDArray[np.bool_] = ~np.isnan(self.lap_times)
        return lapped.reshape(-1, self.entrants)

    def fitness(self) -> Floats:
        """Each entrant's mean over the tracks.

        A lap earns 1, plus its mean speed as a share of the top speed. Anything less earns the
        share of the lap covered, and among cars that never moved, the one nearest to doing so wins.
        """
        pace = self._lengths / self.lap_times / physics.TOP_SPEED
        earned = np.where(np.isnan(pace), self.progress + 1e-6 * self._throttle, 1 + pace)
        means: Floats = earned.reshape(-1, self.entrants).mean(axis=0)
        return means

    def summary(self) -> str:
        """How a lone entrant did."""
        lapped = self.finished()[:, 0]
        text = f"The driver finished {lapped.sum()} of {len(lapped)} tracks that it had never seen"
        if lapped.any():
            text += f", at {self._lengths[lapped].sum() / self.lap_times[lapped].sum():.1f} m/s"
        return text + "."

    def _look(self) -> None:
        physics.look(self._sides, self._spans, self.cars, self._quads, self.running, self.rays)


def _start_pose(track: Track) -> tuple[float, float, float, float]:
    (x, y), (next_x, next_y) = track.middle[:2]
    return x, y, np.arctan2(next_y - y, next_x - x), 0.0


class Training:
    def __init__(self, brain: Brain, *, generations: int, population: int, seed: int) -> None:
        self.evolution = Evolution(brain, genes="all", population=population, seed=seed)
        self.generations = generations
        self.difficulty = 1
        self.difficulties: list[int] = []  # of each generation so far
        self._seed = seed

    @property
    def is_over(self) -> bool:
        return self.evolution.generation >= self.generations

    def next_race(self) -> Race:
        """The whole population on every track, as one crowd."""
        generation = self.evolution.generation
        count = _TRACKS_IN_LAST_RACE if generation == self.generations - 1 else _TRACKS_PER_RACE
        tracks = [
            generate(self.difficulty, _TRAINING, self._seed, generation, index)
            for index in range(count)
        ]
        return Race(tracks, self.evolution.crowd(copies=count))

    def score(self, race: Race) -> None:
        fitness = race.run().fitness()
        self.evolution.tell(fitness)
        self.difficulties.append(self.difficulty)
        if race.finished()[:, fitness.argmax()].all():
            self.difficulty = min(self.difficulty + 1, MAX_DIFFICULTY)


def validation_race(brain: Brain, first: int = 0, count: int = VALIDATION_TRACKS) -> Race:
    """One brain on tracks of the top difficulty that are never used in training."""
    tracks = [generate(MAX_DIFFICULTY, _VALIDATION, first + index) for index in range(count)]
    return Race(tracks, brain.crowd(count))


def check_driver(brain: Brain) -> None:
    problems = [f"a car has no input '{name}'" for name in brain.inputs if name not in SENSES]
    problems += [f"it has no output '{name}'" for name in CONTROLS if name not in brain.outputs]
    if problems:
        raise BrainError(
            f"'{brain.name}' cannot drive: {problems[0]}",
            fix=f"The inputs are {', '.join(SENSES)}. The outputs are {' and '.join(CONTROLS)}.",
        )
