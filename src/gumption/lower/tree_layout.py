"""A behaviour tree with its subtrees written out, and a name for each piece of its state.

Only one leaf runs at a time, except under `parallel` and `race`, each child of which is a thread of
its own. So a thread's whole state is its position, the number of its running leaf, and a node is
running if that is among the positions below it. Nothing ever needs to be reset.

Positions and memories are named after the text of their branch, so that they outlive edits
elsewhere. A branch is a child of a node that chooses among its children, or else the whole tree.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import get_args

from gumption.model import Model, Subtree, Tree, TreeNode, walk
from gumption.model.text import node_text
from gumption.model.trees import NO_NODE, Leaf, runnable
from gumption.support import limits
from gumption.support.errors import BrainError, suggest

IDLE, DONE = 0, 1  # the positions of a thread that has not started, and of one that has succeeded

_THREADED = ("parallel", "race")
_BRANCHING = ("selector", "reactive selector", "utility", "random", *_THREADED)
_CHILDREN = {"utility": "score", "random": "weight"}


@dataclass(eq=False)
class Thread:
    parent: Instance | None
    name: str = ""
    stops: list[Instance] = field(default_factory=list)  # the node at each position after DONE

    @property
    def positions(self) -> tuple[str, ...]:
        return "idle", "done", *(node.stop_name for node in self.stops)


@dataclass(eq=False)
class Instance:
    """A node at one place in the tree. Its positions, and those below it, are first to end − 1."""

    part: TreeNode
    thread: Thread
    owners: tuple[str, ...]  # the trees and subtrees that it is inside
    first: int
    end: int = 0
    children: list[Instance] = field(default_factory=list)
    size: int = 1
    digest: str = ""  # of its text and all below it
    outline: str = ""  # the same, without the branches below it
    name: str = ""  # for its own memory
    stop_name: str = ""

    def each(self) -> Iterator[Instance]:
        yield self
        for child in self.children:
            yield from child.each()


def lay_out(model: Model) -> dict[str, Instance]:
    """The root of each tree that no other runs."""
    targets = runnable(model.parts)
    nodes = [part for tree in targets.values() for part in walk(tree) if isinstance(part, TreeNode)]
    for node in nodes:
        _check(node, targets)
    called, roots, room = {node.target for node in nodes}, {}, [limits.TREE_NODES]
    for name, tree in targets.items():
        if not tree.nodes:
            raise BrainError(f"'{name}' has no nodes", tree.place, "Indent a line like 'wait 1'.")
        if isinstance(tree, Tree) and name not in called:
            body = TreeNode("sequence", tree.nodes, place=tree.place)
            roots[name] = _expand(body, Thread(None, name), (name,), targets, room, 0)
            _name_state(name, roots[name])
    reached = {owner for root in roots.values() for node in root.each() for owner in node.owners}
    for name in targets.keys() - reached:  # only to find its mistakes
        body = TreeNode("sequence", targets[name].nodes)
        _expand(body, Thread(None), (name,), targets, [limits.TREE_NODES], 0)
    return roots


def _check(node: TreeNode, targets: Mapping[str, Tree | Subtree]) -> None:
    keyword = node.keyword
    if keyword in get_args(Leaf) and node.children:
        fix = "Line it up with the line above, or put both under a 'sequence' or 'while'."
        raise BrainError(f"nothing can be indented under '{keyword}'", node.children[0].place, fix)
    if keyword not in get_args(Leaf) and not node.children:
        raise BrainError(f"this '{keyword}' has no nodes", node.place, "Indent some below it.")
    if node.target is not None and node.target not in targets:
        fix = suggest(node.target, targets) if len(targets) > 1 else f"Add 'subtree {node.target}'."
        raise BrainError(f"there is no subtree called '{node.target}'", node.place, fix)
    if node.label == NO_NODE:
        cause = f"'{NO_NODE}' is what a tree is while no named node runs"
        raise BrainError(cause, node.place, "Give the node another name.")
    for child in node.children:
        if keyword in _CHILDREN and child.keyword != _CHILDREN[keyword]:
            cause = f"each child of '{keyword}' must be a '{_CHILDREN[keyword]}'"
            raise BrainError(cause, child.place, f"Indent it under '{_CHILDREN[keyword]} 1'.")


def _expand(
    part: TreeNode,
    thread: Thread,
    owners: tuple[str, ...],
    targets: Mapping[str, Tree | Subtree],
    room: list[int],
    depth: int,
) -> Instance:
    room[0] -= depth > 0
    if room[0] < 0 or depth > limits.NESTING:
        limit = f"{limits.TREE_NODES:,} nodes" if room[0] < 0 else f"{limits.NESTING} levels"
        cause = (
            f"with each subtree counted where it is run, the trees are over the limit of {limit}"
        )
        raise BrainError(cause, part.place, "Split the brain in two.")
    node, children = Instance(part, thread, owners, DONE + 1 + len(thread.stops)), part.children
    if part.target is not None:
        if part.target in owners:
            circle = " -> ".join([*owners[owners.index(part.target) :], part.target])
            fix = "Use 'repeat' to go round again."
            raise BrainError(f"a tree cannot run itself: {circle}", part.place, fix)
        children, owners = targets[part.target].nodes, (*owners, part.target)
    waits = part.keyword in ("do", "wait") and (part.condition or part.amount)
    if waits or part.keyword in ("repeat", "retry", *_THREADED):
        thread.stops.append(node)
    for child in children:
        if child.keyword in _CHILDREN.values() and child.keyword != _CHILDREN.get(part.keyword):
            parent = "utility" if child.keyword == "score" else "random"
            cause = f"'{child.keyword}' must be directly under '{parent}'"
            raise BrainError(cause, child.place, f"Put it under a '{parent}' node.")
        own = Thread(node) if part.keyword in _THREADED else thread
        node.children.append(_expand(child, own, owners, targets, room, depth + 1))
    node.end, text = DONE + 1 + len(thread.stops), node_text(part)
    node.size += sum(child.size for child in node.children)
    node.digest = _digest([text, *(child.digest for child in node.children)])
    below = () if part.keyword in _BRANCHING else node.children
    node.outline = _digest([text, *(child.outline for child in below)])
    return node


def _name_state(tree: str, root: Instance) -> None:
    """A name comes from a node's first description, and from more only to tell twins apart."""
    own: dict[Instance, list[str]] = {}
    stops: dict[Instance, list[str]] = {}

    def visit(node: Instance, branches: list[Instance], path: str) -> None:
        branch, *outer = branches
        digests = [each.digest for each in outer]
        own[node] = [node.digest, branch.digest, *digests]
        # An edit to one child of a parallel leaves the others running.
        text = branch.outline if node.part.keyword in _THREADED else branch.digest
        stops[node] = [text + path, branch.digest, *digests]
        for index, child in enumerate(node.children):
            if node.part.keyword in _BRANCHING:
                visit(child, [child, *branches], "")
            else:
                visit(child, branches, f"{path}/{index}")

    visit(root, [root], "")
    for node, name in _distinct(own):
        node.name = f"{tree} {node.part.keyword} {name}"
    for node, name in _distinct(stops):
        node.stop_name = f"{node.part.keyword} {name}"
    for node in root.each():
        for child in node.children if node.part.keyword in _THREADED else ():
            child.thread.name = child.name


def _distinct(texts: dict[Instance, list[str]], count: int = 1) -> Iterator[tuple[Instance, str]]:
    groups: dict[str, dict[Instance, list[str]]] = defaultdict(dict)
    for node, descriptions in texts.items():
        groups[_digest(descriptions[:count])][node] = descriptions
    for name, twins in groups.items():
        if len(twins) > 1 and any(descriptions[count:] for descriptions in twins.values()):
            yield from _distinct(twins, count + 1)
        else:
            yield from ((node, f"{name} {k}" if k else name) for k, node in enumerate(twins))


def _digest(texts: Iterable[str]) -> str:
    return blake2b("\n".join(texts).encode(errors="surrogatepass"), digest_size=6).hexdigest()
