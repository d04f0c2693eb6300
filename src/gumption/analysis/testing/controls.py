"""All that a game can do to an agent, as one column of numbers, and the values worth trying."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from math import floor, isfinite, log10
from typing import Literal, NamedTuple, cast

import numpy as np

from gumption.analysis.search.graph import Floats
from gumption.analysis.testing.landmarks import Landmarks
from gumption.lower.program import ActionMemory
from gumption.model import Input, Model


class Control(NamedTuple):
    """Rows that change together: an input, that an item is there, its field, or an answer."""

    kind: Literal["input", "item", "field", "answer"]
    name: str  # of the input, list, field or action
    rows: range
    parts: tuple[Input, ...] = ()  # one for each row
    item: int = 0  # an id


class Change(NamedTuple):
    """What the game does just before the step with this number, from 0."""

    step: int
    control: int
    values: tuple[float, ...]


class Play(NamedTuple):
    changes: tuple[Change, ...]  # in order of their steps
    steps: int


def starting_value(part: Input) -> float:
    """Its default, or else 0 kept in its range, which is also false and the first option."""
    return min(max(0.0, part.low), part.high) if part.default is None else part.default


class Controls(list[Control]):
    def __init__(self, model: Model, landmarks: Landmarks) -> None:
        super().__init__()
        self._model, self._landmarks = model, landmarks
        self._pools: dict[str, Floats] = {}
        self.items: dict[str, list[Control]] = {name: [] for name in model.lists}
        self._add_inputs("input", model.inputs)
        for name, each in model.lists.items():
            for item in range(each.capacity or 0):
                self.items[name].append(self._add(Control("item", name, range(1), item=item)))
                self._add_inputs("field", each.inputs, item)
        for name in model.actions:
            self._add(Control("answer", name, range(1)))
        starts = (map(starting_value, c.parts) if c.parts else [0.0] for c in self)
        self.start = np.array([number for numbers in starts for number in numbers], float)
        self.answers = [control.rows[0] for control in self if control.kind == "answer"]
        # A list's first items do most of the work, and an answer is often all that is awaited.
        weights = np.array([(1 + 2 * (c.kind == "answer")) / (1 + c.item) ** 2 for c in self])
        self._shares = weights / (weights.sum() or 1)

    def _add(self, control: Control) -> Control:
        first = self[-1].rows.stop if self else 0
        self.append(control._replace(rows=range(first, first + len(control.rows))))
        return self[-1]

    def _add_inputs(
        self, kind: Literal["input", "field"], inputs: Sequence[Input], item: int = 0
    ) -> None:
        for name, numbers in self._model.grouped(part.name for part in inputs).items():
            parts = tuple(cast(Input, self._model.named[number]) for number in numbers)
            self._add(Control(kind, name, range(len(parts)), parts, item))

    def vary(self, columns: Floats, random: np.random.Generator) -> None:
        """Change a few controls in each column: usually none, one or two, and at times many."""
        columns[self.answers] = 0
        usual = random.choice(
            [0, 1, 2, 4, len(self)], columns.shape[1], p=[0.15, 0.4, 0.2, 0.15, 0.1]
        )
        for control, share in zip(self, self._shares, strict=True):
            chosen = np.flatnonzero(random.random(len(usual)) < share * usual)
            rows, count = np.array(control.rows)[:, None], len(chosen)
            if control.kind == "answer":
                answers = [ActionMemory.SUCCEEDED, ActionMemory.FAILED]
                columns[rows, chosen] = random.choice(answers, count, p=[0.7, 0.3])
            elif control.kind == "item" or control.parts[0].kind == "flag":
                columns[rows, chosen] = columns[rows, chosen] < 0.5
            elif len(control.parts) > 1:
                columns[rows, chosen] = self._points(control, columns[:, chosen], random)
            else:
                columns[rows, chosen] = self._drawn(control.parts[0], count, random)

    def _points(self, control: Control, columns: Floats, random: np.random.Generator) -> Floats:
        """Half are at another point, or a telling distance from it along one axis."""
        size, count = len(control.parts), columns.shape[1]
        drawn = np.array([self._drawn(part, count, random) for part in control.parts])
        firsts = [other.rows[0] for other in self if len(other.parts) == size and other.item < 2]
        rows = random.choice(firsts, count) + np.arange(size)[:, None]
        is_moved = np.arange(size)[:, None] == random.integers(size + 1, size=count)
        near = np.round(columns[rows, np.arange(count)] + drawn * is_moved, 9)
        low, high = control.parts[0].low, control.parts[0].high
        return np.where(random.random(count) < 0.5, np.clip(near, low, high), drawn)

    def _drawn(self, part: Input, count: int, random: np.random.Generator) -> Floats:
        """Most are from its pool, and the rest lie anywhere between those."""
        pool = self._pool(part)
        drawn, (low, high) = random.choice(pool, count), pool[[0, -1]]
        if part.options or not 1e-300 < high / 2 - low / 2 < 1e300:
            return drawn
        anywhere = np.round(random.uniform(low, high, count), 3 - floor(log10(high - low))) + 0.0
        return np.where(random.random(count) < 0.25, np.clip(anywhere, low, high), drawn)

    def _pool(self, part: Input) -> Floats:
        """Each threshold and end, and round values beside and between them."""
        if part.name not in self._pools:
            numbers = range(len(part.options)) or self._numbers(part)
            self._pools[part.name] = np.array(sorted(numbers), float)
        return self._pools[part.name]

    def _numbers(self, part: Input) -> set[float]:
        marks = self._landmarks.thresholds.get(part.name) or set()
        if not isfinite(part.high - part.low):
            marks = marks or self._landmarks.constants
            reach = rounded(2 * max([1.0, *map(abs, marks)]), 1)
            marks = {*marks, reach, -reach, 1.0, -1.0}
        ends = filter(isfinite, (part.low, part.high))
        marks = {mark for mark in (*marks, *ends, 0.0) if part.low <= mark <= part.high}
        numbers = set(marks)
        for left, right in pairwise(sorted(marks)):
            digits = 1 - floor(log10(right / 2 - left / 2 or 1))
            between = (left * (1 - share) + right * share for share in (0.03, 0.5, 0.97))
            numbers.update(round(number, digits) + 0.0 for number in between)
        return {number for number in numbers if part.low <= number <= part.high}

    def changes(self, step: int, before: Floats, after: Floats) -> list[Change]:
        """What leads from one column to another."""
        return [
            Change(step, index, tuple(after[control.rows].tolist()))
            for index, control in enumerate(self)
            if (
                after[control.rows] != (0 if control.kind == "answer" else before[control.rows])
            ).any()
        ]


def rounded(number: float, digits: int) -> float:
    """To so many significant digits."""
    return float(f"{number:.{digits}g}") + 0.0
