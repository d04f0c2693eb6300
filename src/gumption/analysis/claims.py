"""Claims within claims, in an order that lets each agent hold what another wants."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from gumption.analysis.findings import Finding, finding, is_own
from gumption.lower.tree_layout import Instance, lay_out
from gumption.model import Argument, Model, TreeNode, walk

_Prize = tuple[object, ...]  # a slot, or the items of a list that pass one test


def find_circular_claims(model: Model) -> Iterator[Finding]:
    inside = defaultdict[_Prize, dict[_Prize, TreeNode]](dict)  # what each one's holder claims

    def visit(node: Instance, held: tuple[_Prize, ...]) -> None:
        if node.part.keyword == "claim":
            prize = _prize(node)
            for outer in held:
                inside[outer].setdefault(prize, node.part)
            held = (*held, prize)
        for child in node.children:
            visit(child, held)

    if not model.claimed:
        return
    for root in lay_out(model).values():
        visit(root, ())
    while True:
        try:
            TopologicalSorter(inside).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
        else:
            return
        steps = [(outer, inside[outer].pop(inner)) for outer, inner in pairwise(circle)]
        if own := [node for _, node in steps if is_own(model, node)]:
            yield finding("deadlock", own[-1], _message(steps))


def _prize(node: Instance) -> _Prize:
    """A test that reads an argument may pass other items at each `run`."""
    source, test = node.part.source, node.part.condition
    varies = test is not None and any(isinstance(part, Argument) for part in walk(test))
    return source, node if varies else test


def _message(steps: list[tuple[_Prize, TreeNode]]) -> str:
    claims = [
        f"one that holds '{outer[0]}' claims '{node.source}'"
        + (f" on line {node.place.line}" if node.place else "")
        for outer, node in steps
    ]
    fix = "Claim them in one order everywhere" if steps[1:] else "Give the first up before the next"
    return f"agents can keep each other waiting for ever: {', and '.join(claims)}. {fix}"
