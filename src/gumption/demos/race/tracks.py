"""Closed circuits, generated from a seed. Lengths are in metres.

A circuit is the rounded outline of a random patch of grid cells, which gives it straights,
chicanes and hairpins, and keeps it from crossing itself.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_Corner = tuple[int, int]

_SPACING = 2.0  # between gates
_SHAPE = (7, 5)  # the grid's columns and rows


class _Level(NamedTuple):
    cells: int
    cell_size: float
    rounding: float  # the deviation of the blur along the outline
    width: float


_LEVELS = (
    _Level(3, 62, 24, 14),
    _Level(5, 52, 17, 12),
    _Level(8, 44, 13, 10),
    _Level(11, 38, 10, 8),
    _Level(15, 33, 7.5, 6.5),
)
MAX_DIFFICULTY = len(_LEVELS)


@dataclass(frozen=True, eq=False)
class Track:
    """Where a car's centre may go. Gate k runs from left[k] to right[k]; gate 0 is the start."""

    left: Floats
    right: Floats

    @property
    def middle(self) -> Floats:
        return (self.left + self.right) / 2

    @property
    def length(self) -> float:
        return float(np.linalg.norm(_edges(self.middle), axis=1).sum())


def generate(difficulty: int, *seed: int) -> Track:
    """Higher difficulties, up to `MAX_DIFFICULTY`, are longer, narrower and more sharply bent."""
    level = _LEVELS[difficulty - 1]
    random = np.random.default_rng([difficulty, *seed])
    while True:
        corners = np.array(_outline(_patch(level.cells, random)), dtype=np.float64)
        corners += random.uniform(-0.17, 0.17, corners.shape)
        middle = _blur(_resample(corners * level.cell_size), level.rounding)
        middle = _resample(middle)[:: random.choice([-1, 1])]
        middle = np.roll(middle, -_straightest(middle), axis=0)
        along = np.roll(middle, -1, axis=0) - np.roll(middle, 1, axis=0)
        along /= np.linalg.norm(along, axis=1, keepdims=True)
        lap = np.linspace(0, 2 * np.pi, len(middle), endpoint=False)
        swell = 1 + 0.15 * np.sin(random.integers(2, 6) * lap + random.uniform(0, 2 * np.pi))
        across = along[:, ::-1] * [-1, 1] * (swell * level.width / 2)[:, None]
        track = Track(middle + across, middle - across)
        # In too sharp a bend the inner wall would run backwards.
        if all(
            (_edges(wall) * along).sum(axis=1).min() > 0.1 for wall in (track.left, track.right)
        ):
            return track


def _patch(count: int, random: np.random.Generator) -> set[_Corner]:
    """Cells grown mostly at the tips, so that the outline is long and winding."""
    cells = {(_SHAPE[0] // 2, _SHAPE[1] // 2)}
    while len(cells) < count:
        x, y = int(random.integers(_SHAPE[0])), int(random.integers(_SHAPE[1]))
        touching = len({(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)} & cells)
        if (touching == 1 or (touching and random.random() < 0.1)) and _outline(cells | {(x, y)}):
            cells.add((x, y))
    return cells


def _outline(cells: set[_Corner]) -> list[_Corner]:
    """The grid points round the patch in order, or none if it has a hole or a pinch."""
    sides: set[tuple[_Corner, _Corner]] = set()
    for x, y in cells:
        square = [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)]
        sides.update(zip(square, square[1:] + square[:1], strict=True))
    outer = sorted(side for side in sides if side[::-1] not in sides)
    following = dict(outer)
    points = [outer[0][0]]
    while len(points) < len(outer):
        points.append(following[points[-1]])
    return points if len(set(points)) == len(outer) else []


def _edges(loop: Floats) -> Floats:
    return np.roll(loop, -1, axis=0) - loop


def _resample(loop: Floats) -> Floats:
    marks = np.concatenate([[0], np.linalg.norm(_edges(loop), axis=1).cumsum()])
    even = np.linspace(0, marks[-1], round(marks[-1] / _SPACING), endpoint=False)
    return np.column_stack([np.interp(even, marks[:-1], axis, period=marks[-1]) for axis in loop.T])


def _blur(loop: Floats, deviation: float) -> Floats:
    gain = np.exp(-2 * (np.pi * deviation * np.fft.rfftfreq(len(loop), _SPACING)) ** 2)
    return np.fft.irfft(np.fft.rfft(loop, axis=0) * gain[:, None], len(loop), axis=0)


def _straightest(loop: Floats) -> int:
    return int(np.argmax(np.linalg.norm(np.roll(loop, -12, axis=0) - loop, axis=1)))
