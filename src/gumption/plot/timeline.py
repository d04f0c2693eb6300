"""One agent's states and outputs over time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from gumption.analysis.search.graph import Floats
from gumption.model import Define, Is, States
from gumption.plot.scene import Scene
from gumption.plot.style import (
    GREY,
    Margins,
    Section,
    label,
    label_width,
    legend,
    line_style,
    truncated,
)
from gumption.plot.surface import categories_of
from gumption.runtime.agent import step_rows
from gumption.runtime.brain import Brain

_MAX_PANELS = 12


def degree_name(machine: str, state: str) -> str:
    return f"({machine} is {state})"


def with_state_outputs(scene: Scene) -> Brain:
    """The brain, with the degree of each state as a further output."""
    extras = [
        Define(degree_name(machine.name, state.name), Is(machine.name, state.name), is_output=True)
        for machine in _machines(scene)
        for state in machine.states
    ]
    return Brain(replace(scene.model, parts=(*scene.model.parts, *extras)))


def timeline_section(
    scene: Scene, outputs: Sequence[str], inputs: Mapping[str, Floats], durations: Floats
) -> Section:
    """One agent takes a step for each row of `inputs`, of that row's duration."""
    agent, steps = with_state_outputs(scene).agent(seed=0), len(durations)
    lists = {name: np.full(steps, items, object) for name, items in scene.lists_for(1).items()}
    results = step_rows(agent, {**inputs, **lists}, steps, durations)
    times = np.cumsum(durations)
    changing = [name for name, column in inputs.items() if column.min() < column.max()]
    categories = {result.name: categories_of(result) for result in scene.analyser.program.results}
    panels = [partial(_draw_states, times, results, machine) for machine in _machines(scene)]
    panels += [partial(_draw_value, times, results[n], n, categories[n]) for n in outputs]
    for name in changing:
        categories[name] = categories_of(scene.scales[name].part)
        panels.append(partial(_draw_value, times, inputs[name], name, categories[name], color=GREY))
    setting = scene.setting({name: inputs[name][0] for name in inputs if name not in changing})
    title, shown = truncated(scene.with_lists("Over time"), panels, _MAX_PANELS)
    words = [word for name in (*outputs, *changing) for word in categories[name]]
    states = [state.name for machine in _machines(scene) for state in machine.states]
    margins = Margins(max(0.65, 0.2 + label_width(words)), 0.55 + label_width(states), 0.27, 0.28)
    return Section(f"{title}, at {setting}" if setting else title, shown, None, 0.95, margins)


def _machines(scene: Scene) -> list[States]:
    return [part for part in scene.model.parts if isinstance(part, States)]


def _draw_states(
    times: Floats, results: Mapping[str, NDArray[Any]], machine: States, axes: Axes
) -> None:
    names = [state.name for state in machine.states]
    lines = [
        axes.plot(times, results[degree_name(machine.name, name)], **line_style(index))[0]
        for index, name in enumerate(names)
    ]
    legend(axes, lines, names)
    axes.set_ylim(-0.05, 1.05)
    _finish(axes, machine.name, times)


def _draw_value(
    times: Floats, values: NDArray[Any], name: str, words: Sequence[str], axes: Axes, **look: Any
) -> None:
    steps = "steps-pre" if words else "default"
    axes.plot(times, values * 1.0, drawstyle=steps, **{**line_style(0), **look})
    if words:
        ticks = np.arange(len(words)) if len(words) <= 6 else np.unique(values).astype(int)[:12]
        axes.set_yticks(ticks, [label(words[tick]) for tick in ticks.tolist()])
        axes.set_ylim(-0.4, len(words) - 0.6)
    _finish(axes, name, times)


def _finish(axes: Axes, name: str, times: Floats) -> None:
    axes.set_title(label(name))
    axes.set_xlim(0, times[-1])
    axes.xaxis.set_major_formatter("{x:g} s")
