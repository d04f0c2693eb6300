"""Behaviour trees. Each node ends its turn as a success, as a failure, or still running."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from gumption.model.expressions import Computed, Expression, Mentioned, Part
from gumption.model.statements import Assign
from gumption.model.variables import Parameter

Leaf = Literal["check", "do", "wait", "run"]
Composite = Literal[
    "sequence", "selector", "reactive sequence", "reactive selector", "parallel", "race",
    "utility", "random",
]  # fmt: skip
Decorator = Literal[
    "while", "timeout", "cooldown", "repeat", "retry", "invert", "optional", "score", "weight",
    "for", "claim",
]  # fmt: skip

NO_NODE = "none"  # a tree's value while no named node is running


@dataclass(frozen=True)
class TreeNode(Part):
    """One line of a tree. The children of a decorator are its body, and run as a sequence."""

    keyword: Leaf | Composite | Decorator
    children: tuple[TreeNode, ...] = ()
    condition: Expression | None = None  # of `check`, `while`, `until`, `when` and `where`
    amount: Expression | None = None  # seconds, rounds, a margin, a score, a weight or a bid
    actions: tuple[Assign, ...] = ()
    target: Annotated[str | None, "mentions"] = None  # the subtree, tree or action of a `run`
    label: str | None = None  # what follows `as`
    item: Annotated[str | None, "mentions"] = None  # what `for` or `claim` calls its item
    source: Annotated[str | None, "mentions"] = None  # the list that it is from, or the slot
    arguments: tuple[Expression, ...] = ()  # of a `run`, worked out once as it starts


@dataclass(frozen=True)
class Tree(Part):
    """Runs its nodes as a sequence, over and over. One that another tree runs, runs only there.

    As a value it is a choice: the innermost named node that is running. `options` is `NO_NODE`
    and then the labels of its nodes, with those of the subtrees that it runs.
    """

    name: Computed
    nodes: tuple[TreeNode, ...]
    options: tuple[str, ...] = (NO_NODE,)


@dataclass(frozen=True)
class Subtree(Part):
    """Nodes that run only where a `run` names them. Its name is not a value."""

    name: Mentioned
    nodes: tuple[TreeNode, ...]
    parameters: tuple[Parameter, ...] = ()


def runnable(parts: Iterable[Part]) -> Mapping[str, Tree | Subtree]:
    """What `run` can name."""
    return {part.name: part for part in parts if isinstance(part, Tree | Subtree)}
