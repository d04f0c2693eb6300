"""Deciding many goals at once: by the cell filter, then by trials, then by branch and prune."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gumption.analysis.search.axes import Domain, axes_of
from gumption.analysis.search.boxes import Indexes, Pruner
from gumption.analysis.search.cells import CellFilter
from gumption.analysis.search.graph import Floats, Graph, run
from gumption.tape import Value

_GOALS_AT_ONCE = 1024
_ROWS_AT_ONCE = 1024
_TRIED_TOGETHER = 512
_SPLIT_TOGETHER = 64
_MOST_GROUPS = 8
_MOST_BOXES = 2048
_MOST_ROUNDS = 80
# Effort is counted in operations on 500 boxes and not in seconds, so that every run agrees.
_EFFORT = 25_000


@dataclass
class Verdict:
    """With neither a `witness` nor a proof that it `is_never` true, all rests on the `trials`."""

    witness: dict[Value, float] | None = None
    is_never: bool = False
    trials: int = 0

    @property
    def is_open(self) -> bool:
        return self.witness is None and not self.is_never


def solve(
    goals: Sequence[Value], domains: Mapping[Value, Domain], effort: float = _EFFORT
) -> list[Verdict]:
    """Whether each flag can be true while the tape's inputs are in their domains."""
    batches = [goals[at : at + _GOALS_AT_ONCE] for at in range(0, len(goals), _GOALS_AT_ONCE)]
    return [
        verdict
        for batch in batches
        for verdict in _solve_batch(batch, domains, effort / len(batches))
    ]


def _solve_batch(
    goals: Sequence[Value], domains: Mapping[Value, Domain], effort: float
) -> list[Verdict]:
    with np.errstate(all="ignore"):
        solver = _Solver(goals, domains)
        for together, region_of, use_round_values in (
            (_ROWS_AT_ONCE, solver.filter.uncovered, True),
            (_TRIED_TOGETHER, solver.filter.region, True),
            (_SPLIT_TOGETHER, solver.filter.region, False),
        ):
            for group in solver.open_goals(together):
                solver.sample(
                    {goal: region_of(goal) for goal in group}, use_round_values=use_round_values
                )
        groups = solver.open_goals(_SPLIT_TOGETHER)[:_MOST_GROUPS]
        for group in groups:
            solver.branch(group, effort / len(groups))
    return [solver.verdicts[goal] for goal in goals]


class _Solver:
    def __init__(self, goals: Sequence[Value], domains: Mapping[Value, Domain]) -> None:
        graph = Graph(goals)
        axes = axes_of(graph, domains)
        self._axes = dict(zip(graph.inputs, axes, strict=True))
        self.filter = CellFilter(graph, axes)
        self._random = np.random.default_rng(0)
        self.verdicts = {goal: Verdict() for goal in goals}

    def open_goals(self, together: int) -> list[list[Value]]:
        goals = [goal for goal, verdict in self.verdicts.items() if verdict.is_open]
        return [goals[start : start + together] for start in range(0, len(goals), together)]

    def sample(self, regions: Mapping[Value, int], *, use_round_values: bool) -> None:
        """Try each goal in a region of the cell filter. An empty one disproves it."""
        for goal, region in regions.items():
            self.verdicts[goal].is_never = not region
        if not (goals := [goal for goal, region in regions.items() if region]):
            return
        goal_indexes, columns = np.arange(_ROWS_AT_ONCE) % len(goals), {}
        cells = self.filter.cells([regions[goal] for goal in goals])
        for (slot, axis), allowed in zip(self._axes.items(), cells, strict=True):
            counts = allowed.sum(axis=1)
            picks = (counts.cumsum() - counts)[goal_indexes] + self._random.integers(
                counts[goal_indexes]
            )
            low, high, round_values = (values[allowed.nonzero()[1][picks]] for values in axis.cells)
            columns[slot] = round_values if use_round_values else axis.draw(low, high, self._random)
        self._try(goals, goal_indexes, columns)

    def branch(self, goals: list[Value], effort: float) -> None:
        graph = Graph(goals)
        axes = [self._axes[slot] for slot in graph.inputs]
        if not axes:
            return
        pruner = Pruner(goals, graph, axes)
        boxes = pruner.start(*self._outer_boxes(goals, graph.inputs))
        is_exhaustive = np.ones(len(goals), bool)
        for _ in range(_MOST_ROUNDS):
            effort -= len(graph.nodes) * (1 + len(boxes.goal) / 500)
            boxes, sides = pruner.prune(boxes, self._random)
            if not len(sides):
                break
            sources = zip(graph.inputs, axes, boxes.low, boxes.high, strict=False)
            columns = {slot: axis.draw(a, b, self._random) for slot, axis, a, b in sources}
            self._try(goals, boxes.goal, columns)
            is_open = np.array([self.verdicts[goal].is_open for goal in goals])
            is_kept = is_open[boxes.goal] & (sides >= 0) & self._within_quota(boxes.goal)
            is_exhaustive[boxes.goal[~is_kept]] = False
            boxes = pruner.split(boxes.only(is_kept), sides[is_kept])
            if effort < 0 or not len(boxes.goal):
                break
        is_exhaustive[boxes.goal] = False
        for goal, is_never in zip(goals, is_exhaustive.tolist(), strict=True):
            self.verdicts[goal].is_never = is_never

    def _outer_boxes(self, goals: list[Value], slots: list[Value]) -> tuple[Floats, Floats]:
        """The ends of the smallest box around what the cell filter has left each goal."""
        regions = list(map(self.filter.region, goals))
        cells = dict(zip(self._axes, self.filter.cells(regions), strict=True))
        return (
            np.array([self._axes[slot].cells[0][cells[slot].argmax(axis=1)] for slot in slots]),
            np.array(
                [self._axes[s].cells[1][-1 - cells[s][:, ::-1].argmax(axis=1)] for s in slots]
            ),
        )

    def _within_quota(self, goal_indexes: Indexes) -> NDArray[np.bool_]:
        """Which boxes to go on with. A goal with more than its share keeps some at random."""
        counts = np.bincount(goal_indexes)
        share = _MOST_BOXES / np.count_nonzero(counts)
        return self._random.random(len(goal_indexes)) < share / counts[goal_indexes]

    def _try(self, goals: list[Value], goal_indexes: Indexes, columns: dict[Value, Floats]) -> None:
        """Run the tape. A row that was drawn for one goal is as good a witness for any other."""
        for goal, holds in zip(goals, run(goals, columns, len(goal_indexes)), strict=True):
            verdict, row = self.verdicts[goal], holds.argmax()
            verdict.trials += len(goal_indexes)
            if holds[row] and verdict.witness is None:
                verdict.witness = {slot: float(column[row]) for slot, column in columns.items()}
