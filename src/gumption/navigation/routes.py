"""Walkers' paths: keeping their corners, and finding those that an edit spoils."""

from __future__ import annotations

import numpy as np

from gumption.navigation.kernels.walker import NONE
from gumption.support.arrays import Array

_SPARE = 256  # corners, so that a few walkers seldom run out of room


class Routes:
    """The corners of every path in one array, of which each walker names a stretch."""

    def __init__(self, corners: Array) -> None:
        self.corners, self.used = corners, len(corners)

    def give(
        self, walkers: Array, row: int, points: Array, goal: complex, clock: float, is_cut_off: bool
    ) -> None:
        """Set a walker on the way through some points, the last of which is its end."""
        walker, corners, end = walkers[row], points[:-1], points.item(-1)
        if self.used + len(corners) > len(self.corners):
            kept, counts = self.ahead(walkers)
            walkers["stop"] = np.cumsum(counts)
            walkers["next"] = walkers["stop"] - counts
            room = len(kept) + len(corners) + len(walkers) + _SPARE
            self.corners, self.used = np.pad(kept, (0, room)), len(kept)
        walker["next"], walker["stop"] = self.used, self.used + len(corners)
        self.corners[self.used : self.used + len(corners)] = corners
        self.used += len(corners)
        walker["target"], walker["end"] = points.item(0), end
        walker["planned_goal"], walker["planned_at"] = goal, clock
        walker["cut_off"], walker["request"] = is_cut_off, NONE

    def ahead(self, walkers: Array) -> tuple[Array, Array]:
        """The corners still to come, walker after walker, and how many each has."""
        counts = walkers["stop"] - walkers["next"]
        shifts = np.repeat(walkers["stop"] - np.cumsum(counts), counts)
        return self.corners[shifts + np.arange(len(shifts))], counts

    def crossing(self, walkers: Array, boxes: list[tuple[complex, complex]]) -> Array:
        """Whether each walker's body would touch any of the boxes on the rest of its way."""
        corners, counts = self.ahead(walkers)
        stops = np.cumsum(counts)
        starts = np.insert(corners, stops - counts, walkers["position"])
        ends = np.insert(corners, stops, walkers["end"])
        owners = np.repeat(np.arange(len(walkers)), counts + 1)
        radii, middles, halves = walkers["radius"][owners], (starts + ends) / 2, (ends - starts) / 2
        run, rise = np.abs(halves.real), np.abs(halves.imag)
        is_crossing = np.zeros(len(walkers), bool)
        for low, high in boxes:
            # A segment misses a box if x, y or its own normal separates them.
            apart = (low + high) / 2 - middles
            across, down = (high - low).real / 2 + radii, (high - low).imag / 2 + radii
            touches = (np.abs(apart.real) < across + run) & (np.abs(apart.imag) < down + rise)
            touches &= np.abs((apart * halves.conj()).imag) <= across * rise + down * run
            is_crossing[owners[touches]] = True
        return is_crossing
