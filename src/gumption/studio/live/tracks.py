"""Trees, outputs and state machines through time, from what each step gave and left in memory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from math import nan
from typing import NamedTuple

import numpy as np

from gumption.lower.trace import Node, each_node
from gumption.model import Assign, Chunk, CrispRule, Model, Name, Number, Part, options_of
from gumption.runtime.explain.explainer import (
    Explainer,
    Floats,
    Tables,
    explainer_of,
    row_of,
    tables_of,
)
from gumption.studio.editing.version import Version
from gumption.studio.live.replay import Moment
from gumption.studio.live.timeline import Step

_MOST_TRACKS = 32
_TOLERANCE = 1e-7  # beyond any rounding of an export


class Track(NamedTuple):
    name: str
    kind: str
    options: tuple[str, ...]


def tracks_of(explainer: Explainer) -> list[Track]:
    return [track for track, _ in _sources(explainer)]


def track_values(steps: Sequence[Step], tracks: Sequence[Track]) -> Floats:
    """A row for each track, with what was done in each step, or else NaN."""
    pieces = [np.empty((len(tracks), 0))]
    for run in _runs(steps):
        last, results = run[-1].explanation, np.array([step.results() for step in run])
        rows = np.array([row_of(step.explanation) for step in run])
        pieces.append(_values(explainer_of(last), rows, tables_of(last), results, tracks))
    return np.hstack(pieces)


def differences(steps: Sequence[Step], version: Version, tracks: Sequence[Track]) -> list[int]:
    """The steps in which this brain, from the same memory and inputs, would do something else."""
    found = []
    for run in _runs(steps):
        first = run[0].explanation
        if run[0].recorded is None and version.says(first.model):
            continue
        moment = Moment.of([step.explanation for step in run], run[0].inherited)
        explainer = moment.engine_in(version.brain).explainer
        retaken = moment.rows_for(explainer.program)
        tables = [moment.tables_for(version.brain.model, k) for k in range(len(run))]
        results = np.array(list(map(explainer.results, retaken.tolist(), tables)))
        would = _values(explainer, retaken, tables[-1], results, tracks)
        did = track_values(run, tracks)
        is_same = np.isclose(would, did, _TOLERANCE, _TOLERANCE) | np.isnan(would) | np.isnan(did)
        found += [run[k].number for k in np.flatnonzero(~is_same.all(axis=0))]
    return found


def copied_choice(part: Part, model: Model) -> str | None:
    """`output doing = duty` is read as a chunk of one rule. For such a chunk, the name copied."""
    match part:
        case Chunk(name, (CrispRule(Number(1.0), (Assign(target, Name(source)),)),), None):
            return source if name == target and options_of(model.named[target]) else None
    return None


def _runs(steps: Sequence[Step]) -> Iterator[list[Step]]:
    """Successive steps whose rows mean the same."""
    runs = groupby(steps, lambda step: (explainer_of(step.explanation), {*step.inherited}))
    return (list(run) for _, run in runs)


@lru_cache(maxsize=4)
def _sources(explainer: Explainer) -> list[tuple[Track, Node | int]]:
    """Each track, with its node or its output's index. An output that repeats a tree has none."""
    program = explainer.explained
    copies = {node.label: copied_choice(node.part, program.model) for node in program.trace}
    trees = {node.label: node for node in program.trace if node.kind == "tree"}
    found: list[tuple[Track, Node | int]] = [
        (Track(name, "choice", tuple(_named_nodes(tree)[0])), tree) for name, tree in trees.items()
    ]
    for index, result in enumerate(program.results):
        if copies.get(result.name) not in trees:
            found.append((Track(result.name, result.kind, result.options), index))
    shown = {copies.get(result.name) for result in program.results}
    for node in program.trace:
        if node.kind == "states" and node.label not in shown:
            found.append((Track(node.label, "choice", options_of(node.part)), node))
    return found[:_MOST_TRACKS]


def _named_nodes(tree: Node) -> tuple[list[str], list[tuple[str, Node]]]:
    """A track's options, and the nodes that have them: the named ones, or else the leaves.

    Of those that run at once, the last here counts: the innermost of the first branch.
    """
    options, named, pending = list(options_of(tree.part)), [], list(tree.children)
    if len(options) == 1:
        leaves = [(node.label, node) for node in each_node(tree.children) if not node.children]
        return list(dict.fromkeys([*options, *dict(leaves)])), leaves[::-1]
    while pending:
        node = pending.pop()
        pending += node.children
        if (label := getattr(node.part, "label", None)) in options:
            named.append((str(label), node))
    return options, named


def _values(
    explainer: Explainer, rows: Floats, tables: Tables, results: Floats, tracks: Sequence[Track]
) -> Floats:
    """`results` has the outputs and the next memory of each of `rows`."""
    program = explainer.program
    after = [*rows.T[: len(program.row) - len(program.memory)], *results.T[len(program.results) :]]
    after[program.row.index(program.dt)] = np.zeros(len(rows))
    values = np.full((len(tracks), len(rows)), nan)
    wanted = {track[:2]: (row, track.options) for row, track in zip(values, tracks, strict=True)}
    for track, source in _sources(explainer):
        if track[:2] in wanted:
            row, options = wanted[track[:2]]
            own = (
                results[:, source]
                if isinstance(source, int)
                else _held(explainer, source, after, tables)
            )
            row[:] = own
            for index, option in enumerate(track.options):  # −1 is one that the brain has lost
                row[own == index] = options.index(option) if option in options else -1
    return values


def _held(explainer: Explainer, node: Node, columns: list[Floats], tables: Tables) -> Floats:
    """The index of the node that is running, or of the strongest state, as these steps begin."""
    index = np.zeros(len(columns[0]))
    if node.kind == "states":
        degrees = [n.value for n in node.children if n.kind == "state" and n.value is not None]
        index[:] = np.argmax(explainer.evaluate(degrees, columns, tables), axis=0)
        return index
    options, named = _named_nodes(node)
    flags = [each.was_running for _, each in named if each.was_running is not None]
    for (label, _), is_running in zip(
        named, explainer.evaluate(flags, columns, tables), strict=True
    ):
        index[is_running > 0] = options.index(label)
    return index
