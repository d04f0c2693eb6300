"""For each flag, the cells of each axis outside which it is false, all found in one pass.

A region is one integer: a field of bits for each axis, with a bit for each cell. `and` intersects
two regions, and `or` takes the smallest region around both.
"""

from __future__ import annotations

from bisect import bisect
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption.analysis.search.axes import Axis
from gumption.analysis.search.graph import Graph, operation
from gumption.analysis.search.intervals import Interval, interval_of
from gumption.tape import Value

_COVER_BUDGET = 2_000_000  # fields looked at in all calls of `uncovered`
_MOST_BLOCKERS = 20_000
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
        self._budget, self._graph = _COVER_BUDGET, graph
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
        index, region = self._blockers, self._may_hold[flag]
        blockers = index.of.get(flag, 0) if region and self._budget > 0 else 0
        if not blockers:
            return region
        pending = [(region, index.around(region, blockers))]
        for _ in range(_MOST_SPLITS):
            if not pending:
                return 0
            region, overlap = pending.pop()
            self._budget -= len(self._fields)
            if not overlap.blockers:
                return region
            if outside := region & ~index.nearest(overlap):
                axis = bisect(self._starts, (outside & -outside).bit_length() - 1) - 1
                outside &= self._fields[axis]
                for part in (region ^ outside, region & ~self._fields[axis] | outside):
                    pending.append((part, index.narrowed(overlap, axis, region, part)))
        return self._may_hold[flag]

    @cached_property
    def _blockers(self) -> _Blockers:
        return _Blockers(self._graph, self._must_hold, self._fields)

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
        carries = (region + self._all - 1) & self._carries  # one for each field that is not empty
        return region if carries == self._carries else 0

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


class _Overlap(NamedTuple):
    """The blockers that overlap a region, and on how many of its axes each one covers it."""

    blockers: int
    counts: list[int]  # bit-sliced: the k-th is the set of those whose count has bit k set


class _Blockers:
    """Regions in which some flag must be false. A set of them is an integer with a bit for each."""

    def __init__(self, graph: Graph, must_hold: Mapping[Value, int], fields: list[int]) -> None:
        numbers: dict[int, int] = {}
        self.of: dict[Value, int] = {}  # by flag: where it must be false
        of_negation: dict[Value, int] = {}  # and where it must be true
        negated = {arg for node in graph.nodes if node.op in ("not", "or") for arg in node.args}
        for node in (node for node in graph.nodes if node.is_flag):
            if node.op == "not":
                self.of[node], of_negation[node] = of_negation[node.args[0]], self.of[node.args[0]]
                continue
            self.of[node] = self.of[node.args[0]] | self.of[node.args[1]] if node.op == "and" else 0
            if node.op == "or":
                of_negation[node] = of_negation[node.args[0]] | of_negation[node.args[1]]
            elif node in negated and must_hold.get(node) and len(numbers) < _MOST_BLOCKERS:
                of_negation[node] = 1 << numbers.setdefault(must_hold[node], len(numbers))
            else:
                of_negation[node] = 0
        self._regions = list(numbers)
        self._fields = fields
        self._by_cells: list[dict[int, int]] = [{} for _ in fields]
        self._known: dict[int, tuple[int, int]] = {}

    def around(self, region: int, blockers: int) -> _Overlap:
        counts = [0] * len(self._fields).bit_length()
        for axis in range(len(self._fields)):
            some, every = self._compare(axis, region)
            blockers &= some
            counts = _incremented(counts, every & blockers)
        return _Overlap(blockers, counts)

    def narrowed(self, overlap: _Overlap, axis: int, region: int, part: int) -> _Overlap:
        """From a region's overlap, that of a part which differs from it on one axis alone."""
        some, every = self._compare(axis, part)
        blockers, gained = overlap.blockers & some, every ^ self._compare(axis, region)[1]
        return _Overlap(blockers, _incremented(overlap.counts, gained & blockers))

    def nearest(self, overlap: _Overlap) -> int:
        """The region of the first blocker that covers as many axes as any."""
        best = overlap.blockers
        for members in reversed(overlap.counts):
            best = best & members or best
        return self._regions[(best & -best).bit_length() - 1]

    def _compare(self, axis: int, region: int) -> tuple[int, int]:
        """The blockers that have some of a region's cells on an axis, and those that have all."""
        if (cells := region & self._fields[axis]) in self._known:
            return self._known[cells]
        by_cells, overlap, cover = self._by_cells[axis], 0, 0
        for number, region in enumerate(() if by_cells else self._regions):
            own = region & self._fields[axis]
            by_cells[own] = by_cells.get(own, 0) | 1 << number
        for own, blockers in by_cells.items():
            if shared := own & cells:
                overlap |= blockers
                cover |= blockers if shared == cells else 0
        self._known[cells] = overlap, cover
        return overlap, cover


def _incremented(counts: list[int], members: int) -> list[int]:
    """Bit-sliced counts, with 1 added to that of each member."""
    sums = []
    for bits in counts:
        sums.append(bits ^ members)
        members &= bits
    return sums
