"""One lap by many cars at once, each alone on its track, and the fitness that each earns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gumption.demos.race import physics
from gumption.demos.race.tracks import Floats, Track

if TYPE_CHECKING:
    from gumption import Crowd

SENSES = ("left", "front_left", "front", "front_right", "right", "speed")
CONTROLS = ("steer", "throttle")  # each from −1 to 1; positive is to the right, and faster
DT = 1 / 20

_CRAWL = 6.0  # m/s: a car that falls behind this pace is stuck
_HEAD_START = 2.0  # seconds


class Heat:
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
        self.cars = np.ascontiguousarray(each([_on_the_grid(track) for track in tracks]).T)
        self.rays = np.zeros((len(physics.RAYS), count))
        self.running = np.ones(count, dtype=np.bool_)
        self.progress = np.zeros(count)
        self.lap_times = np.full(count, np.nan)
        self._quads = np.zeros(count, dtype=np.int64)
        self._effort = np.zeros(count)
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
        self._effort = np.where(self.running, controls[1], self._effort)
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
        if (home := (self.progress >= 1) & (before < 1)).any():
            overshoot = (self.progress[home] - 1) / (self.progress - before)[home]
            self.lap_times[home] = self.clock - overshoot * DT
        keeping_up = self.progress * self._lengths >= _CRAWL * (self.clock - _HEAD_START)
        self.running &= keeping_up & ~home
        self._look()

    def run(self) -> Heat:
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
        earned = np.where(np.isnan(pace), self.progress + 1e-6 * self._effort, 1 + pace)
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


def _on_the_grid(track: Track) -> tuple[float, float, float, float]:
    (x, y), (next_x, next_y) = track.middle[:2]
    return x, y, np.arctan2(next_y - y, next_x - x), 0.0
