"""The values that each memory can come to hold, as a fixed point of the brain's step.

A memory's number line is cut at the constants that it is given or tested against. It starts in the
cell of its first value, and gains every cell that a step from the cells so far may reach.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from math import inf, isfinite, isnan, nextafter

from gumption.analysis.search import Axis, Domain, Graph, Verdict, solve
from gumption.analysis.search.graph import operation
from gumption.lower import Memory, Program
from gumption.lower.program import RANDOM_STATE
from gumption.model import Variable
from gumption.tape import Value

_EFFORT = 2_000  # a cell that is not soon shown to be out of reach is taken to be reached
_MOST_STEPS = 50  # after which all cells are
_MOST_CUTS = 24  # of a number; a counter takes two steps to pass each
_KEEP_WHOLE = ("add", "sub", "mul", "neg", "abs", "min", "max")

_Cell = tuple[float, float] | None  # its least and greatest value, or None for NaN


def memory_domains(program: Program, given: Mapping[Value, Domain]) -> dict[Value, Domain]:
    """A domain for each memory, from those `given` for the tape's other inputs."""
    domains: dict[Value, Domain] = {}
    # The game answers actions, a team settles its memory, and items change places.
    open_ended = {action.status.name for action in program.actions.values()}
    open_ended.update(m.name for m in program.memory if m.of_team or m.place is not None)
    whole = _whole_memories(program, given, open_ended)
    reached: dict[Value, list[_Cell]] = {}
    unreached: list[tuple[Value, _Cell, Value]] = []  # a memory, a cell, and that a step ends there
    for memory in program.memory:
        slot = memory.before
        if memory.name in RANDOM_STATE:
            domains[slot] = Domain(1, 2**31, is_whole=True)
        elif memory.options and memory.name in open_ended:
            domains[slot] = Domain(min(memory.initial, 0), len(memory.options) - 1, is_whole=True)
        elif isnan(memory.initial) or memory.name in open_ended:
            domains[slot] = Domain(may_be_nan=True)
        else:
            reached[slot] = [first := (memory.initial, memory.initial)]
            cells = _cells(program, memory, is_whole=slot in whole)
            unreached += [(slot, c, _is_in(memory.after, c)) for c in cells if c != first]
    for step in range(_MOST_STEPS + 2):
        domains |= {slot: _union(cells, is_whole=slot in whole) for slot, cells in reached.items()}
        goals = [goal for _, _, goal in unreached]
        if step < _MOST_STEPS:
            verdicts = solve(goals, {**given, **domains}, _EFFORT)
        else:
            verdicts = [Verdict()] * len(goals)
        if all(verdict.is_never for verdict in verdicts):
            break
        for (slot, cell, _), verdict in zip(unreached, verdicts, strict=True):
            if not verdict.is_never:
                reached[slot].append(cell)
        unreached = [each for each, v in zip(unreached, verdicts, strict=True) if v.is_never]
    return domains


def _cells(program: Program, memory: Memory, *, is_whole: bool) -> list[_Cell]:
    if memory.options:
        return [(index, index) for index in range(len(memory.options))]
    low, high = memory.after.interval or (-inf, inf)
    domain = Domain(min(low, memory.initial), max(high, memory.initial), is_whole)
    is_declared = isinstance(program.model.named.get(memory.name), Variable)
    cuts = _constants_near(memory) if is_declared else set()
    cuts = cuts if len(cuts) <= _MOST_CUTS else {min(cuts), max(cuts)}
    lows, highs, _ = Axis(domain, [memory.initial, *cuts]).cells
    return [*zip(lows.tolist(), highs.tolist(), strict=True), None]


def _constants_near(memory: Memory) -> set[float]:
    """The constants that a memory may be given, or is compared with on its way through a step."""
    graph = Graph([memory.after])
    carriers, pending = set(), [memory.after]
    while pending:
        if (node := pending.pop()) not in carriers:
            carriers.add(node)
            op, operands = operation(node)
            pending += operands[1:] if op == "select" else operands if op in ("min", "max") else ()
    carriers.add(memory.before)
    varying = {node for node in carriers if node.constant is None}
    tests = (n for n in graph.nodes if n.op in ("lt", "le", "eq") and varying.intersection(n.args))
    nodes = carriers.union(*(test.args for test in tests))
    return {node.constant for node in nodes if node.constant is not None}


def _whole_memories(
    program: Program, given: Mapping[Value, Domain], open_ended: set[str]
) -> set[Value]:
    """The memories that start as whole numbers and stay so, as choices and counters do."""
    nodes = Graph(memory.after for memory in program.memory).nodes
    assumed = [memory for memory in program.memory if memory.initial.is_integer()]
    assumed = [memory for memory in assumed if memory.options or memory.name not in open_ended]
    while True:
        whole = {slot for slot, domain in given.items() if domain.is_whole}
        whole.update(memory.before for memory in assumed)
        for node in nodes:
            op, operands = operation(node)
            if (
                op == "floor"
                or (op == "constant" and (not isfinite(node.data) or node.data % 1 == 0))
                or (op == "select" and whole.issuperset(operands[1:]))
                or (op in _KEEP_WHOLE and whole.issuperset(operands))
            ):
                whole.add(node)
        kept = [memory for memory in assumed if memory.options or memory.after in whole]
        if len(kept) == len(assumed):
            return {memory.before for memory in kept}
        assumed = kept


def _is_in(value: Value, cell: _Cell) -> Value:
    if cell is None:
        return ~value.equals(value)
    low, high = cell
    return value.equals(low) if low == high else (value >= low) & (value <= high)


def _union(cells: list[_Cell], *, is_whole: bool) -> Domain:
    spans = sorted(cell for cell in cells if cell)
    holes = tuple(
        (end, start)
        for (_, end), (start, _) in pairwise(spans)
        if start > (end + 1 if is_whole else nextafter(end, inf))
    )
    return Domain(spans[0][0], spans[-1][1], is_whole, None in cells, holes)
