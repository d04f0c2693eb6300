"""Tabulated areas and moments of the bands between curved sets."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from gumption.lower.defuzzify.outline import Integrals, Outline
from gumption.lower.sets import Floats
from gumption.tape import Value

_TABLE_ERROR = 2e-5  # relative to the area of the narrowest set at the same level
_TABLE_SIZES = (64, 128, 256, 512, 1024, 2048, 4096)
_WEAKEST = 1e-300


class Curved:
    """Bands measured on a fine grid, as tables of area / level and moment / level.

    Dividing by the level keeps the relative error small however weak the rules are.
    """

    def __init__(self, outline: Outline) -> None:
        self._tape = outline.tape
        edges = np.union1d(outline.grid(512), np.linspace(outline.low, outline.high, 2**13))
        xs, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
        degrees = np.array([share.set.sample(xs) for share in outline.shares])
        self._weights = np.array([widths, widths * (xs - (outline.low + outline.high) / 2)])
        self._whole = self._weights @ degrees[0]
        self._peak = max(float(degrees.max()), _WEAKEST)
        levels = self._peak * _level_at(np.linspace(0, _LAST, 2 * _TABLE_SIZES[-1] + 1))
        alone = [_filled(mu, self._weights, levels)[0] for mu in degrees if mu.any()]
        allowed = _TABLE_ERROR * np.min(alone, axis=0, initial=np.inf) / levels
        # A weak set's own area is small for good reason; it is no yardstick for the others.
        allowed = np.maximum(allowed, 1e-3 * _TABLE_ERROR * (outline.high - outline.low))
        self._tables = {
            above: _thinned(integrals / levels, allowed)
            for above, integrals in self._measure(degrees, levels).items()
        }

    def _measure(self, degrees: Floats, levels: Floats) -> dict[tuple[int, ...], Floats]:
        order = np.argsort(-degrees, axis=0, kind="stable")
        stacked = np.vstack([np.take_along_axis(degrees, order, 0), np.zeros(degrees.shape[1])])
        bands = {}
        for depth, masks in enumerate(np.cumsum(1 << order, axis=0)):
            roof, floor = stacked[depth], stacked[depth + 1]
            for mask in np.unique(masks[roof > floor]).tolist():
                here = (masks == mask) & (roof > floor)
                weights = self._weights[:, here]
                above = tuple(share for share in range(len(degrees)) if mask >> share & 1)
                bands[above] = _filled(roof[here], weights, levels)
                bands[above] -= _filled(floor[here], weights, levels)
        return bands

    def filled(self, strengths: list[Value]) -> Iterator[Integrals]:
        tape = self._tape
        levels = [tape.min(strength, self._peak) for strength in strengths]
        places = [_place_of(level / self._peak) for level in levels]
        for above, table in self._tables.items():
            level = tape.max(*(levels[share] for share in above))
            steps = table.shape[1] - 1
            place = tape.min(*(places[share] for share in above)) * (steps / _LAST)
            index = tape.floor(place)
            area, moment = (
                tape.lookup(row, index) + (place - index) * tape.lookup(rise, index)
                for row, rise in zip(table, np.diff(table, append=table[:, -1:]), strict=True)
            )
            yield level * area, level * moment

    def whole(self) -> tuple[float, float]:
        return float(self._whole[0]), float(self._whole[1])


def _filled(degrees: Floats, weights: Floats, levels: Floats) -> Floats:
    """Σ weight × min(level, degree), for each row of weights and each level."""
    order = np.argsort(degrees)
    degrees, weights = degrees[order], weights[:, order]
    none = np.zeros((len(weights), 1))
    under = np.hstack([none, np.cumsum(weights * degrees, axis=1)])
    over = np.hstack([np.cumsum(weights[:, ::-1], axis=1)[:, ::-1], none])
    split = np.searchsorted(degrees, levels)
    result: Floats = under[:, split] + levels * over[:, split]
    return result


def _thinned(table: Floats, allowed: Floats) -> Floats:
    """The fewest evenly spaced columns from which straight lines give back the areas."""
    columns = np.arange(table.shape[1])
    for size in _TABLE_SIZES:
        stride = (table.shape[1] - 1) // size
        rebuilt = np.interp(columns, columns[::stride], table[0, ::stride])
        if np.all(abs(rebuilt - table[0]) <= allowed):
            break
    return table[:, ::stride]


# A Gaussian's width at level A is proportional to s = √(−log A). Tables are indexed by s / (s + 3),
# which spends most of their entries on strong rules and still reaches the very weakest.
def _place_of(level: Value) -> Value:
    tape = level.tape
    s = tape.sqrt(tape.max(-tape.log(tape.max(level, _WEAKEST)), 0))
    return s / (s + 3)


def _level_at(place: Floats) -> Floats:
    return np.exp(-((3 * place / (1 - place)) ** 2))


_LAST = float(1 / (1 + 3 / np.sqrt(-np.log(_WEAKEST))))
