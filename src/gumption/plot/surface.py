"""Response surfaces: an output over one or two inputs, and the gaps where no rule fires."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import ListedColormap, NoNorm
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from gumption.analysis.scales import Scale
from gumption.analysis.search.graph import Floats
from gumption.lower import Result
from gumption.model import Input
from gumption.plot.scene import Scene, value_label
from gumption.plot.style import (
    COLOURS,
    GREY,
    Margins,
    Section,
    label,
    label_width,
    line_style,
    truncated,
)
from gumption.runtime.brain import Brain

_MAX_PANELS = 9
_CROSSES_PER_SIDE = 20
_HATCH: dict[str, Any] = {"facecolor": "white", "edgecolor": GREY, "hatch": "////", "linewidth": 0}
_CROSS: dict[str, Any] = {
    "marker": "X",
    "linestyle": "",
    "markersize": 6,
    "markerfacecolor": "black",
    "markeredgecolor": "white",
    "markeredgewidth": 0.6,
    "clip_on": False,
    "zorder": 5,
}

_SAMPLES = {1: 801, 2: 161}  # along each axis, by the number of axes
_TRIAL_SAMPLES = 9
_MAX_CANDIDATES = 24


def surface_section(
    scene: Scene, outputs: Sequence[str], across: Sequence[str], steps: int, dt: float
) -> Section:
    """Each output against the inputs `across`, or else against those that matter to it."""
    sampler = ResponseSampler(scene, steps, dt)
    title = f"Response after {steps * dt:g} s of steady inputs" if sampler.steps else "Response"
    title, outputs = truncated(scene.with_lists(title), outputs, _MAX_PANELS)
    inputs = dict.fromkeys(outputs, across) if across else sampler.relevant_inputs(outputs)
    responses = [sampler.response(name, inputs[name]) for name in outputs if inputs[name]]
    names = [name for result in scene.analyser.program.results for name in categories_of(result)]
    names += [name for scale in scene.scales.values() for name in scale.part.options]
    margins = Margins(max(0.75, 0.3 + label_width(names)), 0.75, 0.55, 1.0)
    return Section(title, [partial(_draw, scene, each) for each in responses], 3.2, 2.8, margins)


def categories_of(value: Result | Input) -> tuple[str, ...]:
    return ("false", "true") if value.kind == "flag" else value.options


def _draw(scene: Scene, response: Response, axes: Axes) -> None:
    result = next(r for r in scene.analyser.program.results if r.name == response.output)
    places = [
        _label_axis(axis, scale, positions)
        for axis, scale, positions in zip(
            (axes.xaxis, axes.yaxis), response.scales, response.positions, strict=False
        )
    ]
    narrow = _narrow_gaps(response)
    if result.kind == "number":  # or rounding noise in a flat response would fill the scale
        with np.errstate(over="ignore"):
            response = replace(response, values=response.values.astype(np.float32))
    draw = _draw_line if len(places) == 1 else _draw_map
    keys = draw(axes, response, places, narrow, categories_of(result))
    if (response.gaps & ~narrow).any():
        keys["no rule fires"] = Patch(**_HATCH)
    if narrow.any():
        (keys["no rule fires, just here"],) = axes.plot([], [], **_CROSS)
    if keys:
        axes.legend(
            list(keys.values()),
            [f" {key}" for key in keys],
            loc="upper center",
            bbox_to_anchor=(0.5, -0.16),
            ncols=max(2, int(4.2 / (0.45 + label_width(keys)))),
            columnspacing=1,
        )
    varied = [scale.part.name for scale in response.scales]
    others = scene.setting({n: value for n, value in scene.values.items() if n not in varied})
    others = textwrap.fill(f"at {others}", 56, max_lines=2, placeholder=" …") if others else ""
    axes.set_title(label(response.output) + "\n" * len(others.splitlines()))
    axes.text(0, 1.02, others, transform=axes.transAxes, color=GREY, fontsize=8, va="bottom")


def _label_axis(axis: Axis, scale: Scale, positions: Floats) -> Floats:
    """Label an axis, and say where on it each position stands."""
    axis.set_label_text(label(scale.part.name))
    if scale.levels is None:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))  # or long labels would touch
        return positions
    places = np.arange(len(positions), dtype=float)
    step = -(-len(places) // 16)
    axis.set_ticks(places[::step], [value_label(scale.part, x) for x in positions[::step]])
    return places


def _narrow_gaps(response: Response) -> NDArray[np.bool_]:
    """Gaps too thin to draw as an area: those under two samples wide."""
    axes = [axis for axis, scale in enumerate(response.scales) if scale.levels is None]
    wide = np.pad(response.gaps, 1)
    for axis in axes:
        wide = wide & np.roll(wide, 1, axis)
    for axis in axes:
        wide = wide | np.roll(wide, -1, axis)
    return np.asarray(response.gaps & ~wide[(slice(1, -1),) * wide.ndim])


def _edges(places: Floats, scale: Scale) -> Floats:
    overhang = 0.0 if scale.levels is None and len(places) > 1 else 0.5
    middles = (places[1:] + places[:-1]) / 2
    return np.concatenate([[places[0] - overhang], middles, [places[-1] + overhang]])


def _draw_line(
    axes: Axes,
    response: Response,
    places: list[Floats],
    narrow: NDArray[np.bool_],
    categories: Sequence[str],
) -> dict[str, Artist]:
    (xs,), (scale,) = places, response.scales
    edges, ys = _edges(xs, scale), np.where(narrow, np.nan, response.values)
    if scale.levels is not None:
        axes.plot(xs, ys, "o", color=COLOURS[0], markersize=8)
    else:
        axes.plot(xs, ys, drawstyle="steps-mid" if categories else "default", **line_style(0))
    changes = np.flatnonzero(np.diff(response.gaps & ~narrow, prepend=False, append=False))
    for start, stop in changes.reshape(-1, 2):
        axes.axvspan(edges[start], edges[stop], zorder=0, **_HATCH)
    axes.plot(xs[narrow], 0 * xs[narrow], transform=axes.get_xaxis_transform(), **_CROSS)
    axes.set_xlim(edges[0], edges[-1])
    if categories:
        axes.set_yticks(range(len(categories)), list(map(label, categories)))
        axes.set_ylim(-0.5, len(categories) - 0.5)
    return {}


def _draw_map(
    axes: Axes,
    response: Response,
    places: list[Floats],
    narrow: NDArray[np.bool_],
    categories: Sequence[str],
) -> dict[str, Artist]:
    edges = list(map(_edges, places, response.scales))
    values = np.ma.masked_where(response.gaps, np.ma.masked_invalid(response.values * 1.0))
    keys: dict[str, Artist] = {}
    if response.gaps.any():
        axes.add_patch(Rectangle((0, 0), 1, 1, transform=axes.transAxes, zorder=0, **_HATCH))
        undefined = np.ma.masked_where(response.gaps & ~narrow, np.zeros(values.shape))
        axes.pcolormesh(*edges, undefined.T, cmap=ListedColormap(["white"]), rasterized=True)
    if categories:
        # Colours go to the options that appear, so that a long list does not use one twice.
        shown = np.unique(values.compressed()).astype(int)
        indexes = range(len(categories)) if len(categories) <= len(COLOURS) else shown
        colours = {index: COLOURS[k % len(COLOURS)] for k, index in enumerate(indexes)}
        palette = ListedColormap([colours.get(index, GREY) for index in range(len(categories))])
        axes.pcolormesh(*edges, values.T.astype(int), cmap=palette, norm=NoNorm(), rasterized=True)
        keys = {label(categories[index]): Patch(color=colours[index]) for index in shown[:12]}
    else:
        mesh = axes.pcolormesh(*edges, values.T, cmap="viridis", rasterized=True)
        axes.figure.colorbar(mesh, cax=axes.inset_axes((1.03, 0, 0.04, 1)))
    axes.plot(*_crosses(places, edges, narrow), **_CROSS)
    axes.set(xlim=edges[0][[0, -1]], ylim=edges[1][[0, -1]])
    return keys


def _crosses(places: list[Floats], edges: list[Floats], narrow: NDArray[np.bool_]) -> list[Floats]:
    """One narrow gap from each square of a coarse grid, so that crosses stay apart."""
    points = [along[index] for along, index in zip(places, narrow.nonzero(), strict=True)]
    squares = [
        np.floor((values - ends[0]) / (ends[-1] - ends[0]) * _CROSSES_PER_SIDE)
        for values, ends in zip(points, edges, strict=True)
    ]
    firsts = np.unique(squares[0] * (_CROSSES_PER_SIDE + 1) + squares[1], return_index=True)[1]
    return [values[firsts] for values in points]


@dataclass(frozen=True)
class Response:
    """`values` and `gaps` have a dimension for each of `scales`, at the matching `positions`."""

    output: str
    scales: list[Scale]
    positions: list[Floats]
    values: NDArray[Any]
    gaps: NDArray[np.bool_]


class ResponseSampler:
    """Evaluates a brain on a grid. One with memory first takes `steps` steps of `dt`."""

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

    def relevant_inputs(self, outputs: Sequence[str]) -> dict[str, tuple[str, ...]]:
        """For each output, the one or two free inputs that it is seen to depend on."""
        scales = self._scene.scales
        free = [name for name in scales if name not in self._scene.given][:_MAX_CANDIDATES]
        if len(free) < 2:
            return dict.fromkeys(outputs, tuple(free))
        pairs, side = list(combinations(free, 2)), _TRIAL_SAMPLES
        columns = {
            name: np.full((len(pairs), side, side), self._scene.values[name]) for name in free
        }
        trials = {name: _subsample(_positions(scales[name], side), side) for name in free}
        for index, (first, second) in enumerate(pairs):
            columns[first][index], columns[second][index] = trials[first][:, None], trials[second]
        results = self._decide({name: column.ravel() for name, column in columns.items()})

        def score(names: tuple[str, ...]) -> tuple[int, int]:
            return len(names), sum(scales[name].levels is None for name in names)

        chosen = {}
        for output in outputs:
            tables = np.nan_to_num(results[output] * 1.0, nan=1e300).reshape(-1, side, side)
            varied = [
                tuple(name for axis, name in enumerate(pair) if _varies(table, axis))
                for pair, table in zip(pairs, tables, strict=True)
            ]
            chosen[output] = max(varied, key=score) or (free[0],)
        return chosen

    def _decide(self, varied: Mapping[str, Floats]) -> dict[str, NDArray[Any]]:
        count = len(next(iter(varied.values())))
        columns = {**self._scene.values, **varied, **self._scene.lists_for(count)}
        outputs = [*(part.name for part in self._brain.model.outputs), *self._gaps.values()]
        if not self.steps:
            return self._brain.evaluate(columns, outputs=outputs)
        teams = np.arange(count) if self._scene.analyser.program.team else None  # each is alone
        crowd = self._brain.crowd(count, seed=0, teams=teams)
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


def _subsample(values: Floats, count: int) -> Floats:
    return values.take(np.linspace(0, len(values) - 1, count).round().astype(int))


def _varies(table: Floats, axis: int) -> bool:
    return not np.allclose(table, table.take([0], axis), rtol=1e-9, atol=0)
