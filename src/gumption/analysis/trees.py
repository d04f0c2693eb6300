"""Trees that do not do what they seem to: a moving goal, a wait cut off, a name never seen."""

from __future__ import annotations

from collections.abc import Iterator
from math import floor, inf
from typing import NamedTuple

from gumption.analysis.findings import Finding, finding, is_own
from gumption.lower.tree_layout import Instance, lay_out
from gumption.model import (
    Call,
    Define,
    Expression,
    Model,
    Name,
    Number,
    Param,
    Point,
    TreeNode,
    own_names,
    walk,
)
from gumption.model.text import node_text

_ONE_CHILD = ("selector", "reactive selector", "utility", "random")


def find_redrawn(model: Model) -> Iterator[Finding]:
    for node in walk(model):
        if not (isinstance(node, TreeNode) and (node.condition or node.amount)):
            continue
        if not is_own(model, node):
            continue
        for action in node.actions:
            is_noise = Name(action.variable) in walk(action.value)  # as in `heading += random()`
            if not is_noise and _is_drawn(model, action.value):
                message = (
                    f"'{action.variable}' gets a new random value in every step that this node "
                    "runs. To draw once, keep it in memory with a 'do' of its own above"
                )
                yield finding("redrawn", node, message)


def _is_drawn(model: Model, value: Expression) -> bool:
    """Whether it calls `random`, itself or through `let`s. `chance` is meant for every step."""
    pending, seen = [value], set[str]()
    while pending:
        for part in model.reach(pending.pop()):
            if isinstance(part, Call) and part.function == "random":
                return True
            for name in set(own_names(part, "reads")) - seen:
                seen.add(name)
                owner = model.points.get(name) or model.named.get(name)
                if isinstance(owner, Define | Point) and owner.value is not None:
                    pending.append(owner.value)
    return False


def find_unseen_names(model: Model) -> Iterator[Finding]:
    """A tree's value is a node that is running as the step ends, which some nodes never are."""
    unseen: dict[int, Finding] = {}  # once, however often a subtree is run
    for tree, root in lay_out(model).items():
        named = [node for node in root.each() if node.part.label]
        seen = {node.part.label for node in named if node.first < node.end}
        for part in (node.part for node in named):
            if part.label not in seen and is_own(model, part):
                message = (
                    f"'{tree}' is never '{part.label}', since this node ends in the step in which "
                    "it starts. Give a 'do' an 'until' or a 'for', or add a 'wait'"
                )
                unseen[id(part)] = finding("unreachable", part, message)
    yield from unseen.values()


class _Deadline(NamedTuple):
    """A node that ends all below it, at the latest this long after it starts."""

    node: TreeNode
    seconds: float


def find_cut_off(model: Model) -> Iterator[Finding]:
    found: dict[tuple[int, int], Finding] = {}  # once, however often a subtree is run
    for root in lay_out(model).values():
        for node in root.each():
            for deadline, body in _deadlines(model, node):
                late = next(_too_late(model, body, deadline.seconds), None)
                if late and is_own(model, node.part):
                    found[id(node.part), id(late[0])] = _cut_off(model, deadline, *late)
    yield from found.values()


def _deadlines(model: Model, node: Instance) -> Iterator[tuple[_Deadline, list[Instance]]]:
    if node.part.keyword == "timeout":
        yield _Deadline(node.part, _bounds(model, node.part.amount)[1]), node.children
    if node.part.keyword == "race":
        waits = [child for child in node.children if _is_timed(child.part)]
        first = min(waits, key=lambda wait: _bounds(model, wait.part.amount)[1], default=None)
        if first is not None:
            seconds = _bounds(model, first.part.amount)[1]
            # Of two that end in one step, the earlier child wins, however long the step.
            for child in node.children[node.children.index(first) + 1 :]:
                yield _Deadline(first.part, seconds), [child]


def _too_late(
    model: Model, body: list[Instance], limit: float, start: float = 0
) -> Iterator[tuple[TreeNode, float]]:
    """The nodes of a sequence that cannot finish before `limit`, each with its earliest end."""
    for node in body:
        is_sequence = node.part.keyword not in (*_ONE_CHILD, "parallel", "race")
        for branch in [node.children] if is_sequence else [[child] for child in node.children]:
            yield from _too_late(model, branch, limit, start)
        seconds = _least_seconds(model, node)
        start += seconds
        if seconds > 0 and start >= limit:
            yield node.part, start


def _least_seconds(model: Model, node: Instance) -> float:
    """The node cannot succeed sooner than this after it starts."""
    part = node.part
    if _is_timed(part):
        return max(_bounds(model, part.amount)[0], 0)
    below = [_least_seconds(model, child) for child in node.children]
    if part.keyword in (*_ONE_CHILD, "race"):
        return min(below)
    if part.keyword == "parallel":
        return max(below)
    if part.keyword == "repeat":  # one with no end is there to be interrupted
        rounds = _bounds(model, part.amount)[0]
        return floor(rounds) * sum(below) if 1 <= rounds < inf else 0
    return 0 if part.keyword in ("invert", "optional") else sum(below)


def _is_timed(node: TreeNode) -> bool:
    return node.keyword in ("do", "wait") and node.amount is not None


def _bounds(model: Model, amount: Expression | None) -> tuple[float, float]:
    match amount:
        case Number(value):
            return value, value
        case Name(name) if isinstance(param := model.named.get(name), Param):
            return param.low, param.high
        case Call("random", (Number(one), Number(other))):
            return min(one, other), max(one, other)
    return -inf, inf


def _cut_off(model: Model, deadline: _Deadline, node: TreeNode, seconds: float) -> Finding:
    line = f" on line {node.place.line}" if node.place else ""
    message = (
        f"'{node_text(node, model.flags)}'{line} can never finish: that would take at least "
        f"{seconds:g} s, and this node ends it after {deadline.seconds:g} s"
    )
    return finding("never-ends", deadline.node, message)
