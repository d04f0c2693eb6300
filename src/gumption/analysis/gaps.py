"""Inputs for which no rule fires.

Whether a term is above 0 or a comparison holds changes only at break points, so a grid of those
points and of one value between each pair meets even a gap that is a single point.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from math import isfinite, isnan, prod

import numpy as np
from numpy.typing import NDArray

from gumption.analysis.analyser import Analyser, usual_value
from gumption.analysis.def_use import DefUse
from gumption.analysis.findings import Finding, finding, is_own
from gumption.analysis.scales import scales_of
from gumption.analysis.search import Axis, Graph
from gumption.analysis.search.graph import Floats
from gumption.analysis.testing.controls import Play
from gumption.analysis.testing.explorer import TRIAL_WORK, Explorer
from gumption.analysis.testing.scripts import script_of
from gumption.analysis.testing.simulator import with_small_lists
from gumption.formats.brain.testing import instruction_text
from gumption.lower import lower
from gumption.model import FuzzyOutput, Variable
from gumption.runtime.brain import Brain

_GRID_NUMBERS = 2**23
_RANDOM_TRIALS = 20_000


def find_gaps(analyser: Analyser, def_use: DefUse) -> Iterator[Finding]:
    model, gaps = analyser.model, analyser.program.gaps
    stopping = {fault.place for fault in analyser.program.faults}
    wanted = [
        part
        for part in model.named.values()
        if isinstance(part, Variable | FuzzyOutput) and part.name in gaps
        if part.is_output or part.place in stopping
        if part.name in def_use.written and is_own(model, part)
    ]
    names: dict[
        str, Variable | FuzzyOutput
    ] = {}  # by the first of a point's coordinates, if they all have the same gaps
    for part in wanted:
        point, gap = model.point_of.get(part.name, part.name), gaps[part.name].value
        is_whole = all(n in gaps and gaps[n].value is gap for n in model.coordinates(point))
        names.setdefault(point if is_whole else part.name, part)
    plain = {
        n: part for n, part in names.items() if not analyser.reads_lists(gaps[part.name].value)
    }
    if plain:
        brain = Brain(replace(model, lenient=True))  # so that a gap stops no step
        outputs = [gaps[part.name].name for part in plain.values()]
        for name, part in plain.items():
            search = _GapSearch(analyser, brain, outputs, part)
            found = search.finding(name)
            if found or not search.has_memory:
                del names[name]
                yield from filter(None, [found])
    if names:
        yield from _in_plays(analyser, names)


def _in_plays(analyser: Analyser, parts: dict[str, Variable | FuzzyOutput]) -> list[Finding]:
    """Gaps that open only once memory has changed, or lists have items."""
    model, wanted, findings = analyser.original, list(parts.items()), []
    program = lower(with_small_lists(replace(model, lenient=True)))
    explorer = Explorer(program, [program.gaps[part.name].value > 0 for _, part in wanted])

    def accept(goal: int, play: Play) -> bool:
        (name, part), controls = wanted[goal], explorer.controls
        lines = (instruction_text(line, model) for line in script_of(play, model, controls))
        message = (
            f"no rule fires for '{name}' in step {play.steps} of this play, "
            f"so it {_outcome(part, name)}: {'; '.join(lines)}"
        )
        row = controls.start.copy()
        for _, control, values in play.changes:
            row[controls[control].rows] = values
        is_steady = all(c.step == 0 and controls[c.control].kind == "input" for c in play.changes)
        example = analyser.named(dict(zip(analyser.inputs, row, strict=False)))
        findings.append(finding("gap", part, message, example if is_steady else None))
        return True

    explorer.search(accept, work=TRIAL_WORK)
    return findings


class _GapSearch:
    """Trials for one output. A table of trials has a row for each input that its rules read."""

    def __init__(
        self, analyser: Analyser, brain: Brain, outputs: list[str], part: Variable | FuzzyOutput
    ) -> None:
        self._analyser, self._brain, self._outputs, self._part = analyser, brain, outputs, part
        self._random = np.random.default_rng(0)
        self._gap = gap = analyser.program.gaps[part.name]
        read, scales = Graph([gap.value]).inputs, scales_of(analyser, [gap.value])
        self._scales = {slot: scales[slot] for slot in read if slot in scales}
        self.has_memory = len(self._scales) < len(read)

    def finding(self, name: str) -> Finding | None:
        """`name` is the output's, or its point's if all the coordinates have the same gaps."""
        outcome = _outcome(self._part, name)
        grid, drawn = self._grid(), self._random_trials()
        on_grid, at_random = self._gaps(grid), self._gaps(drawn)
        if on_grid.any() or at_random.any():
            found = grid[:, on_grid] if on_grid.any() else drawn[:, at_random]
            message = f"for some inputs no rule fires for '{name}', so it {outcome}"
            message += self._extent(at_random.mean()) + self._uncovered(grid, on_grid)
            return self._finding(message, found)
        return None

    def _columns(self, trials: Floats) -> dict[str, Floats]:
        given = dict(zip(self._scales, trials, strict=True))
        return {
            part.name: given.get(slot, np.broadcast_to(usual_value(part), trials.shape[1]))
            for slot, part in self._analyser.inputs.items()
        }

    def _gaps(self, trials: Floats) -> NDArray[np.bool_]:
        results = self._brain.evaluate(self._columns(trials), outputs=self._outputs)
        return np.broadcast_to(results[self._gap.name], trials.shape[1])

    def _grid(self) -> Floats:
        """Every combination of cells; or, if those are too many, the likeliest and some others."""
        room = _GRID_NUMBERS // max(len(self._scales), 1)
        points = [scale.points for scale in self._scales.values()]
        if prod(map(len, points)) <= room:
            return self._combinations(points, room)
        sparsest = [scale.sparsest for scale in self._scales.values()]
        return np.hstack(
            [self._combinations(sparsest, room), self._combinations(points, room // 4)]
        )

    def _combinations(self, points: list[Floats], room: int) -> Floats:
        count = prod(map(len, points))
        if count > room:
            return np.array([self._random.choice(values, room) for values in points])
        table, run_length = np.empty((len(points), count)), count
        for row, values in zip(table, points, strict=True):
            run_length //= len(values)
            row.reshape(-1, len(values), run_length)[:] = values[:, None]
        return table

    def _random_trials(self) -> Floats:
        table = np.empty((len(self._scales), _RANDOM_TRIALS))
        for row, scale in zip(table, self._scales.values(), strict=True):
            if scale.levels is None:
                low, high = scale.points[[0, -1]]
                fraction = self._random.random(len(row))
                row[:] = low * (1 - fraction) + high * fraction
            else:
                row[:] = self._random.choice(scale.levels, len(row))
        return table

    def _extent(self, share: float) -> str:
        if not all(isfinite(s.axis.domain.high - s.axis.domain.low) for s in self._scales.values()):
            return ""
        if not share:
            return f". The gaps are narrow: none of {_RANDOM_TRIALS:,} random inputs met one"
        percent = "under 1%" if share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"
        return f". That was so for {percent} of {_RANDOM_TRIALS:,} random inputs"

    def _uncovered(self, grid: Floats, gaps: NDArray[np.bool_]) -> str:
        """The values of single inputs at which every trial was a gap."""
        phrases = []
        for scale, values in zip(self._scales.values(), grid, strict=True):
            part, axis = scale.part, scale.axis
            is_uncovered = ~np.isin(axis.points, values[~gaps])
            if scale.levels is not None or is_uncovered.all() or not is_uncovered.any():
                continue
            runs = groupby(range(len(is_uncovered)), is_uncovered.__getitem__)
            intervals = [_interval_text(axis, list(members)) for dead, members in runs if dead]
            more = " and so on" if len(intervals) > 4 else ""
            phrases.append(f"{part.name} {' or '.join(intervals[:4])}{more}")
        return f". Nothing fired in any trial with {'; or '.join(phrases)}" if phrases else ""

    def _finding(self, message: str, trials: Floats) -> Finding:
        """With the clearest trial: flags true or false, and numbers away from break points."""
        penalty = np.zeros(trials.shape[1])
        for scale, values in zip(self._scales.values(), trials, strict=True):
            axis = scale.axis
            is_end = np.isin(values, (axis.domain.low, axis.domain.high))
            if scale.part.kind == "flag":
                penalty += 4 * ~is_end
            else:
                penalty += 2 * is_end + np.isin(values, axis.cuts)
        row = dict(zip(self._scales, trials[:, penalty.argmin()].tolist(), strict=True))
        return finding("gap", self._part, message, self._analyser.named(row))


def _interval_text(axis: Axis, cells: list[int]) -> str:
    (low, high, _), first, last = axis.cells, cells[0], cells[-1]
    start, end = (f"{0 if abs(x) < 1e-300 else x:.9g}" for x in (low[first], high[last]))
    if not isfinite(high[last] - low[first]):
        return f"above {start}" if isfinite(low[first]) else f"below {end}"
    return f"at {start}" if start == end else f"between {start} and {end}"


def _outcome(part: Variable | FuzzyOutput, name: str) -> str:
    if part.persists:
        return "keeps its last value"
    if isinstance(part, Variable) and part.options:
        return f"is '{part.options[int(part.default or 0)]}'"
    if part.default is None or isnan(part.default):
        return "is NaN"
    return f"takes its default, {part.default:g}" if name == part.name else "takes its default"
