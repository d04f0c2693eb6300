"""Many decisions at once, for the response surface and the timeline's tracks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from math import inf, nan
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.lower import Program, Result, lower
from gumption.lower.trace import Node, each_node
from gumption.model import (
    Assign,
    Chunk,
    CrispRule,
    Model,
    Name,
    Number,
    Part,
    States,
    Tree,
    options_of,
)
from gumption.runtime import kernels
from gumption.runtime.brain import Brain
from gumption.runtime.engine import DOUBLE
from gumption.runtime.explain import Explanation
from gumption.runtime.explain.explainer import program_of, row_of
from gumption.runtime.internal import engine_of
from gumption.studio.live.replay import Moment
from gumption.tape import Value, schedule
from gumption.tape.demand import Demand

Floats = NDArray[np.float64]

_MOST_TRACKS = 32


class Response(NamedTuple):
    values: Floats  # NaN where the output needs an input that was not read
    gaps: NDArray[np.bool_]  # where no rule gave the output its value


class Track(NamedTuple):
    name: str
    kind: str
    options: tuple[str, ...]


def sweep(brain: Brain, moment: Moment, columns: Mapping[str, Floats], output: str) -> Response:
    """An output as some inputs vary. The other inputs, dt and the memory stay as in `moment`."""
    program = moment.engine_in(brain).program
    row: list[ArrayLike] = [*moment.row_for(program)]
    for position, part in enumerate(program.model.inputs):
        row[position] = columns.get(part.name, row[position])
    count = max(map(len, columns.values()))
    values, *gaps = _batch(program, row, output).run(row, count).values()
    return Response(values, gaps[0] > 0 if gaps else np.zeros(len(values), dtype=bool))


@lru_cache(maxsize=4)
def inputs_behind(brain: Brain, output: str) -> frozenset[str]:
    """The inputs that can change an output within one step."""
    program = engine_of(brain).program
    read = set(schedule([r.value for r in program.results if r.name == output]).inputs)
    pairs = zip(brain.model.inputs, program.inputs, strict=True)
    return frozenset(part.name for part, value in pairs if value in read)


@lru_cache(maxsize=4)
def tracks_of(brain: Brain) -> list[Track]:
    program = engine_of(brain).program
    if _has_unnamed_tree(brain.model):
        program = lower(brain.model, explained=True)
    return [Track(result.name, result.kind, result.options) for result in _tracked(program)]


def track_values(explanations: Iterable[Explanation], tracks: Sequence[Track]) -> Floats:
    """A row for each track, as the brain of each step decided it, or else NaN."""
    pieces = [np.empty((len(tracks), 0))]
    for _, group in groupby(explanations, lambda explanation: id(program_of(explanation))):
        steps = list(group)
        columns = list(np.array([row_of(step) for step in steps]).T)
        batch = _batch(program_of(steps[0]), columns, None)
        values, piece = batch.run(columns, len(steps)), np.full((len(tracks), len(steps)), nan)
        for row, (name, kind, options) in zip(piece, tracks, strict=True):
            if (result := batch.results.get(name)) and result.kind == kind:
                row[:] = values[name]
                for index, option in enumerate(result.options):
                    row[values[name] == index] = options.index(option) if option in options else nan
        pieces.append(piece)
    return np.hstack(pieces)


def _tracked(program: Program) -> list[Result]:
    """Trees, outputs and state machines, without an output and the choice that it repeats."""
    model = program.model
    trees = [_tree_result(program, n) for n in program.trace if isinstance(n.part, Tree)]
    repeated = {p.name: copied_choice(p, model) for p in model.parts if isinstance(p, Chunk)}
    outputs = (r for r in program.results if repeated.get(r.name) not in [t.name for t in trees])
    shown = {repeated.get(result.name) for result in program.results}
    machines = (
        program.events[part.name]
        for part in model.parts
        if isinstance(part, States) and part.name not in shown
    )
    return [*trees, *outputs, *machines][:_MOST_TRACKS]


def copied_choice(part: Part, model: Model) -> str | None:
    """`output doing = duty` is read as a chunk of one rule. For such a chunk, the name copied."""
    match part:
        case Chunk(name, (CrispRule(Number(1.0), (Assign(target, Name(source)),)),), None):
            return source if name == target and options_of(model.named[target]) else None
    return None


def _has_unnamed_tree(model: Model) -> bool:
    return any(isinstance(part, Tree) and len(part.options) == 1 for part in model.parts)


def _tree_result(program: Program, tree: Node) -> Result:
    """A tree that names no node always has the one value, so its track shows the running leaf."""
    result = program.events[tree.label]
    if len(result.options) > 1:
        return result
    leaves = [node for node in each_node(tree.children) if not node.children]
    options = tuple(dict.fromkeys([*result.options, *(leaf.label for leaf in leaves)]))
    value = result.value
    for leaf in reversed(leaves):
        assert leaf.running is not None
        value = program.builder.select(leaf.running, options.index(leaf.label), value)
    return Result(tree.label, "choice", options, value)


class _Batch:
    """A kernel for one output and its gap, or with None for the tracks."""

    def __init__(self, given: Program, output: str | None, has_unread: bool) -> None:
        explained = output is None and _has_unnamed_tree(given.model)
        program = given
        if has_unread or explained:  # both add to the graph, which the game's engine also uses
            program = lower(given.model, varying=given.params, explained=explained)
        self.results = {r.name: r for r in _chosen(program, output)}
        roots: list[Value] = [result.value for result in self.results.values()]
        if has_unread:
            demand = Demand(program.builder, program.inputs)
            roots = [program.builder.select(demand.of(v).equals(inf), v, nan) for v in roots]
        start = len(given.row) - len(given.memory)
        self._start, self._memory = start, program.memory
        self._columns = {slot.name: start + k for k, slot in enumerate(given.memory)}
        tape, native = schedule(roots, program.row), kernels.has_native_code()
        self._kernel = kernels.batch(tape, [DOUBLE] * len(roots), DOUBLE, 0, native=native)

    def run(self, row: Sequence[ArrayLike], count: int) -> dict[str, Floats]:
        at = self._columns  # a program that is lowered again may order its memory differently
        memory = (row[at[m.name]] if m.name in at else m.initial for m in self._memory)
        columns = [np.asarray(column, dtype=float) for column in (*row[: self._start], *memory)]
        results = list(np.empty((len(self.results), count)))
        self._kernel.run(columns, results, count, 1)
        return dict(zip(self.results, results, strict=True))


def _chosen(program: Program, output: str | None) -> Iterator[Result]:
    if output is None:
        yield from _tracked(program)
    yield from (result for result in program.results if result.name == output)
    yield from (gap for name, gap in program.gaps.items() if name == output)


class _Identical:
    """A program as a key to a cache."""

    def __init__(self, program: Program) -> None:
        self.program = program

    def __hash__(self) -> int:
        return id(self.program)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identical) and other.program is self.program


def _batch(program: Program, row: Sequence[ArrayLike], output: str | None) -> _Batch:
    has_unread = any(np.isnan(column).any() for column in row[: len(program.inputs)])
    return _cached_batch(_Identical(program), output, has_unread)


@lru_cache(maxsize=12)
def _cached_batch(key: _Identical, output: str | None, has_unread: bool) -> _Batch:
    return _Batch(key.program, output, has_unread)
