"""What a brain decides across one or two of its inputs, and where no rule fires."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption.analysis.scales import Scale
from gumption.analysis.search.graph import Floats
from gumption.plot.scene import Scene
from gumption.runtime.brain import Brain

_SAMPLES = {1: 801, 2: 161}  # along each axis, by the number of axes
_TRIAL_SAMPLES = 9
_MOST_CANDIDATES = 24


@dataclass(frozen=True)
class Response:
    """`values` and `gaps` have a dimension for each of `scales`, at the matching `positions`."""

    output: str
    scales: list[Scale]
    positions: list[Floats]
    values: NDArray[Any]
    gaps: NDArray[np.bool_]


class Responder:
    """A brain with memory is asked after `steps` steps of `dt` with the same inputs."""

    def __init__(self, scene: Scene, steps: int, dt: float) -> None:
        self._scene, self._brain, self._dt = scene, Brain(scene.model), dt
        self._gaps = {name: gap.name for name, gap in scene.analyser.program.gaps.items()}
        self.steps = steps if scene.changes else 0

    def response(self, output: str, names: Sequence[str]) -> Response:
        scales = [self._scene.scales[name] for name in names]
        positions = [_positions(scale, _SAMPLES[len(names)], with_cuts=True) for scale in scales]
        grids = np.meshgrid(*positions, indexing="ij")
        results = self._decide({name: g.ravel() for name, g in zip(names, grids, strict=True)})
        values = results[output].reshape(grids[0].shape)
        gaps = results[self._gaps[output]] if output in self._gaps else np.zeros(values.size, bool)
        return Response(output, scales, positions, values, gaps.reshape(values.shape))

    def telling_inputs(self, outputs: Sequence[str]) -> dict[str, tuple[str, ...]]:
        """For each output, the one or two free inputs that it is seen to depend on."""
        scales = self._scene.scales
        free = [name for name in scales if name not in self._scene.given][:_MOST_CANDIDATES]
        if len(free) < 2:
            return dict.fromkeys(outputs, tuple(free))
        pairs, side = list(combinations(free, 2)), _TRIAL_SAMPLES
        columns = {
            name: np.full((len(pairs), side, side), self._scene.values[name]) for name in free
        }
        trials = {name: _evenly(_positions(scales[name], side), side) for name in free}
        for index, (first, second) in enumerate(pairs):
            columns[first][index], columns[second][index] = trials[first][:, None], trials[second]
        results = self._decide({name: column.ravel() for name, column in columns.items()})

        def merit(names: tuple[str, ...]) -> tuple[int, int]:
            return len(names), sum(scales[name].levels is None for name in names)

        chosen = {}
        for output in outputs:
            tables = np.nan_to_num(results[output] * 1.0, nan=1e300).reshape(-1, side, side)
            varied = [
                tuple(name for axis, name in enumerate(pair) if _varies(table, axis))
                for pair, table in zip(pairs, tables, strict=True)
            ]
            chosen[output] = max(varied, key=merit) or (free[0],)
        return chosen

    def _decide(self, varied: Mapping[str, Floats]) -> dict[str, NDArray[Any]]:
        columns = {**self._scene.values, **varied}
        outputs = [*self._brain.outputs, *self._gaps.values()]
        if not self.steps:
            return self._brain.evaluate(columns, outputs=outputs)
        crowd = self._brain.crowd(len(next(iter(varied.values()))))
        for _ in range(self.steps - 1):
            crowd.step(columns, self._dt, outputs=())
        return crowd.step(columns, self._dt, outputs=outputs)


def _positions(scale: Scale, count: int, *, with_cuts: bool = False) -> Floats:
    """Break points are among them, since a gap may be no wider than one."""
    if scale.levels is not None:
        return scale.levels
    even = np.linspace(scale.points[0], scale.points[-1], count)
    if not with_cuts:
        return even
    cuts = scale.axis.cuts
    is_apart = np.abs(even[:, None] - cuts).min(axis=1) > 1e-6 * (even[-1] - even[0])
    return np.union1d(even[is_apart], cuts)


def _evenly(values: Floats, count: int) -> Floats:
    return values.take(np.linspace(0, len(values) - 1, count).round().astype(int))


def _varies(table: Floats, axis: int) -> bool:
    return not np.allclose(table, table.take([0], axis), rtol=1e-9, atol=0)
