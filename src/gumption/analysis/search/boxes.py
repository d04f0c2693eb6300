"""Branch and prune: split the inputs into boxes, and drop each in which a flag must be false."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption.analysis.search.axes import Axis, Domain
from gumption.analysis.search.graph import Floats, Graph, operation
from gumption.analysis.search.intervals import Interval, interval_of
from gumption.tape import Value

Indexes = NDArray[np.intp]

_MOST_ORDERS = 128
_ORDER_AXIS = Axis(Domain(-1, 1, is_whole=True), [0])
_PRIORITY_LEVELS = 2**20


class Boxes(NamedTuple):
    """A column of `low` and `high` for each box, and the goal that it is searched for."""

    goal: Indexes
    low: Floats
    high: Floats

    def only(self, kept: Any) -> Boxes:
        return Boxes(self.goal[kept], self.low[:, kept], self.high[:, kept])


class Pruner:
    """Boxes have a side for each input, and then one for the order of each pair that is compared.

    Splitting by order (−1, 0 or 1) proves what no boxes of inputs can: that `a > b` cannot fail in
    one rule and hold in the next.
    """

    def __init__(self, goals: Sequence[Value], graph: Graph, axes: Sequence[Axis]) -> None:
        self._goals, self._graph = goals, graph
        pairs = dict.fromkeys(
            _pair(node)
            for node in reversed(graph.nodes)
            if node.op in ("lt", "le", "eq") and not _is_against_constant(node)
        )
        self._sides = {
            pair: side for side, pair in enumerate(list(pairs)[:_MOST_ORDERS], len(axes))
        }
        self._axes = [*axes, *[_ORDER_AXIS] * len(self._sides)]
        self._reads = np.array(
            [[graph.support[goal] >> k & 1 for goal in goals] for k in range(len(self._axes))], bool
        )
        self._last_user = {o: node for node in graph.nodes for o in operation(node)[1]}
        self._last_user.update({goal: goal for goal in goals})

    def start(self, low: Floats, high: Floats) -> Boxes:
        """One box for each goal, from its sides for the inputs."""
        orders = np.ones((len(self._sides), len(self._goals)))
        goal = np.arange(len(self._goals))
        return Boxes(goal, np.vstack([low, -orders]), np.vstack([high, orders]))

    def prune(self, boxes: Boxes, random: np.random.Generator) -> tuple[Boxes, Indexes]:
        """The boxes in which the goal may hold, and the side of each to split, or −1 for none."""
        count, priorities = len(boxes.goal), self._priorities(boxes, random)
        # Each with the priority of the side that keeps it undecided.
        known: dict[Value, tuple[Interval, Any]] = {}
        for side, slot in enumerate(self._graph.inputs):
            nan = np.bool_(self._axes[side].domain.may_be_nan)
            known[slot] = Interval(boxes.low[side], boxes.high[side], nan), priorities[side]
        is_feasible = np.ones(count, bool)
        for node in self._graph.nodes:
            if node in known:
                continue
            op, operands = operation(node)
            given = [known[operand][0] for operand in operands]
            bounds = interval_of(node, op, given)
            priority: Any = -1
            for operand in operands:
                priority = np.maximum(priority, known[operand][1])
            if op in ("lt", "le", "eq") and (side := self._sides.get(_pair(node), 0)):
                bounds = _ordered(node, bounds, given, boxes.low[side], boxes.high[side])
                is_feasible &= bounds.low <= bounds.high
                priority = np.where(priorities[side] < 0, priority, priorities[side])
            known[node] = bounds, np.where(bounds.is_constant, -1, priority)
            for operand in operands:
                if self._last_user[operand] is node:
                    known.pop(operand, None)
        wanted = np.full(count, -1)
        for index in np.unique(boxes.goal):
            (bounds, priority), is_own = known[self._goals[index]], boxes.goal == index
            is_feasible &= bounds.high | ~is_own
            wanted = np.where(is_own, priority, wanted)
        spare = np.where(self._reads[:, boxes.goal], priorities, -1).max(axis=0)
        wanted = np.where(wanted < 0, spare, wanted)[is_feasible]
        return boxes.only(is_feasible), np.where(wanted < 0, -1, wanted % len(self._axes))

    def _priorities(self, boxes: Boxes, random: np.random.Generator) -> Indexes:
        """How much each side needs splitting, with its index as the remainder; −1 if it cannot be.

        Sides with a break point come first, in any order, and then the widest.
        """
        priorities = np.empty(boxes.low.shape, np.intp)
        for side, (axis, low, high) in enumerate(zip(self._axes, *boxes[1:], strict=True)):
            has_cut = axis.cuts.searchsorted(low) < axis.cuts.searchsorted(high, "right")
            width = np.fmin((high - low) / (np.ptp(axis.cuts) or 1), 1)
            level = np.where(has_cut, 1 + random.random(len(low)), width) * _PRIORITY_LEVELS
            priorities[side] = np.where(
                low < high, level.astype(np.intp) * len(self._axes) + side, -1
            )
        return priorities

    def split(self, boxes: Boxes, sides: Indexes) -> Boxes:
        """Each box in three about its middle break point, or else in halves."""
        pieces = [boxes.only(slice(0))]
        for side in np.unique(sides[sides >= 0]):
            axis, chosen = self._axes[side], boxes.only(sides == side)
            low, high = chosen.low[side], chosen.high[side]
            first, stop = axis.cuts.searchsorted(low), axis.cuts.searchsorted(high, "right")
            left, right = axis.finite(low, high)
            middle = np.clip(left / 2 + right / 2, low, np.nextafter(high, -inf))
            cut = np.where(first < stop, axis.cuts.take((first + stop) // 2, mode="clip"), middle)
            for start, end in (
                (low, np.where(first < stop, np.nextafter(cut, -inf), cut)),
                (np.where(first < stop, cut, inf), cut),
                (np.nextafter(cut, inf), high),
            ):
                piece = Boxes(chosen.goal, chosen.low.copy(), chosen.high.copy())
                piece.low[side], piece.high[side] = axis.domain.narrowed(start, end)
                pieces.append(piece.only(piece.low[side] <= piece.high[side]))
        return Boxes(*(np.concatenate(parts, axis=-1) for parts in zip(*pieces, strict=True)))


def _pair(comparison: Value) -> tuple[Value, Value]:
    a, b = comparison.args
    return (a, b) if a.id < b.id else (b, a)


def _is_against_constant(comparison: Value) -> bool:
    """Whether it sets an input, clamped or not, against a constant. A cut settles that."""
    varying = [side for side in comparison.args if side.op != "constant"]
    while len(varying) == 1 and varying[0].op in ("min", "max"):
        varying = [side for side in varying[0].args if side.op != "constant"]
    return len(varying) == 1 and varying[0].op == "input"


def _ordered(
    comparison: Value, bounds: Interval, operands: Sequence[Interval], low: Floats, high: Floats
) -> Interval:
    """A comparison's bounds, given that the order of its pair is in low..high."""
    if comparison.args != _pair(comparison):
        low, high = -high, -low
    order = Interval(low, high, operands[0].nan | operands[1].nan)
    implied = interval_of(comparison, comparison.op, [order, Interval(0.0, 0.0)])
    return Interval(bounds.low | implied.low, bounds.high & implied.high)
