"""For each flag, the cells of each axis outside which it is false, all found in one pass.

A region is one integer: a field of bits for each axis, with a bit for each cell. `and` intersects
two regions, and `or` takes the smallest region around both.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption.analysis.search.axes import Axis
from gumption.analysis.search.graph import Graph, operation
from gumption.analysis.search.intervals import Interval, interval_of
from gumption.tape import Value

_COVER_BUDGET = 5_000_000  # regions looked at in all calls of `uncovered`
_MOST_SPLITS = 2_000


class CellFilter:
    def __init__(self, graph: Graph, axes: Sequence[Axis]) -> None:
        self._sizes = [len(axis.points) for axis in axes]
        # A spare bit above each field catches the carry that shows the field not to be empty.
        *self._starts, self._width = accumulate((size + 1 for size in self._sizes), initial=1)
        spans = list(zip(self._starts, self._sizes, strict=True))
        self._fields = [((1 << size) - 1) << start for start, size in spans]
        self._carries = sum(1 << (start + size) for start, size in spans)
        self._all = sum(self._fields) | 1  # the lowest bit tells "all" from "none" with no axes
        self._may_hold: dict[Value, int] = {}  # where a flag may be true, or a number above 0
        self._may_fail: dict[Value, int] = {}
        self._must_hold: dict[Value, int] = {}  # where a flag is certain to be true
        self._budget = _COVER_BUDGET
        by_cell = {
            slot: Interval(*axis.cells[:2])
            for slot, axis in zip(graph.inputs, axes, strict=True)
            if not axis.domain.may_be_nan
        }
        with np.errstate(all="ignore"):
            for node in graph.nodes:
                op, operands = operation(node)
                is_simple = graph.support[node].bit_count() < 2 and op != "input"
                if is_simple and all(operand in by_cell for operand in operands):
                    by_cell[node] = interval_of(node, op, [by_cell[o] for o in operands])
                if node in by_cell:
                    low, high, _ = by_cell[node]
                    self._may_hold[node] = self._where(graph.sole_input(node), high > 0)
                    if node.is_flag:
                        self._may_fail[node] = self._where(graph.sole_input(node), ~low)
                        self._must_hold[node] = self._where(graph.sole_input(node), low)
                else:
                    self._may_hold[node], self._may_fail[node] = self._joined(op, operands)
                    if op == "and":
                        self._must_hold[node] = self._intersection(
                            *(self._must_hold.get(o, 0) for o in operands)
                        )

    def region(self, flag: Value) -> int:
        """Outside it, the flag is false. It is 0 if that leaves nowhere."""
        return self._may_hold[flag]

    def uncovered(self, flag: Value) -> int:
        """A likely part of a flag's region, outside all that must be false for it; 0 if none is.

        This is how a rule late in a chunk is found to be covered by those above it, taken together.
        """
        pending = [(self._may_hold[flag], self._blockers(flag) if self._budget > 0 else [])]
        for _ in range(_MOST_SPLITS):
            if not pending:
                return 0
            region, blockers = pending.pop()
            self._budget -= len(blockers)
            blockers = [blocker for blocker in blockers if self._intersection(region, blocker)]
            if not blockers:
                return region
            nearest = min(blockers, key=lambda b: self._nonempty_fields(region & ~b).bit_count())
            if field := next((f for f in self._fields if f & region & ~nearest), 0):
                pending.append((region & (nearest | ~field), blockers))
                pending.append((region & ~(nearest & field), blockers))
        return self._may_hold[flag]

    def _blockers(self, flag: Value) -> list[int]:
        blockers, pending, seen = [], [(flag, True)], set()
        while pending:
            node, wanted = demand = pending.pop()
            if demand in seen:
                continue
            seen.add(demand)
            if node.op == "not" or node.op == ("and" if wanted else "or"):
                pending += [(operand, wanted != (node.op == "not")) for operand in node.args]
            elif not wanted:
                blockers.append(self._must_hold.get(node, 0))
        self._budget -= len(seen)
        return blockers

    def cells(self, regions: Sequence[int]) -> list[NDArray[np.bool_]]:
        """For each axis, a table of which cells (columns) are in each region (rows)."""
        length = self._width // 8 + 1
        packed = b"".join(region.to_bytes(length, "little") for region in regions)
        table = np.frombuffer(packed, np.uint8).reshape(len(regions), length)
        bits = np.unpackbits(table, axis=1, bitorder="little").view(bool)
        return [bits[:, at : at + size] for at, size in zip(self._starts, self._sizes, strict=True)]

    def _where(self, index: int | None, cells: Any) -> int:
        if index is None or not np.ndim(cells):
            return self._all if cells else 0
        field = int.from_bytes(np.packbits(cells, bitorder="little").tobytes(), "little")
        return field and self._all ^ self._fields[index] | field << self._starts[index]

    def _intersection(self, first: int, second: int) -> int:
        region = first & second
        return region if self._nonempty_fields(region) == self._carries else 0

    def _nonempty_fields(self, bits: int) -> int:
        """A carry for each field that is not empty."""
        return (bits + self._all - 1) & self._carries

    def _joined(self, op: str, operands: tuple[Value, ...]) -> tuple[int, int]:
        yes, no, anywhere = self._may_hold, self._may_fail, self._all
        match op, operands:
            case "not", (a,):
                return no[a], yes[a]
            case "and", (a, b):
                return self._intersection(yes[a], yes[b]), no[a] | no[b]
            case "or", (a, b):
                return yes[a] | yes[b], self._intersection(no[a], no[b])
            case "min", (a, b) if a.interval:
                return self._intersection(yes[a], yes[b]), anywhere
            case "mul", (a, b) if (
                a.interval and b.interval and min(a.interval[0], b.interval[0]) >= 0
            ):
                return self._intersection(yes[a], yes[b]), anywhere
            case "max" | "add", (a, b):
                return yes[a] | yes[b], anywhere
            case "select", (flag, a, b):
                return self._intersection(yes[flag], yes[a]) | self._intersection(
                    no[flag], yes[b]
                ), anywhere
            case "lt" | "le", (a, b) if a.constant is not None:
                if a.constant > 0 or (op, a.constant) == ("lt", 0):
                    return yes[b], anywhere
        return anywhere, anywhere
