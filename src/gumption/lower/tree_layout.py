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
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from math import inf
from typing import get_args

from gumption.model import (
    Action,
    Aggregate,
    Argument,
    Call,
    Model,
    Parameter,
    Subtree,
    TimeIn,
    Tree,
    TreeNode,
    walk,
)
from gumption.model.text import node_text
from gumption.model.trees import NO_NODE, Leaf, runnable
from gumption.support import limits
from gumption.support.errors import BrainError, suggest
from gumption.support.words import counted

IDLE, DONE = 0, 1  # the positions of a thread that has not started, and of one that has succeeded

_Targets = Mapping[str, Tree | Subtree | Action]
_THREADED = ("parallel", "race")
_BRANCHING = ("selector", "reactive selector", "utility", "random", *_THREADED)
_IN_TURN = ("sequence", "reactive sequence", "run", "score", "weight")
_STOPPING = ("repeat", "retry", "claim", *_THREADED)  # they can be running with no child that is
_CHILDREN = {"utility": "score", "random": "weight"}


@dataclass(eq=False)
class Thread:
    parent: Instance | None
    name: str = ""
    former_name: str = ""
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
    former_name: str = ""  # the two as earlier releases stored them, which differs only for twins
    former_stop_name: str = ""
    target: Tree | Subtree | Action | None = None  # of a `run`
    # What one turn of it might do. Each errs on the side of yes.
    may_fail: bool = True
    may_write_and_end: bool = False
    may_write_and_fail: bool = False
    may_succeed_at_once: bool = True  # in the step in which it starts; of a `for`, its body
    searches: bool = False  # a shared list, which is too dear to do for nothing

    @property
    def needs_a_real_turn(self) -> bool:
        """To learn if it fails. For any other node, a turn whose writes are dropped will do."""
        return self.may_write_and_fail or (self.may_fail and self.searches)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return _parameters(self.target)

    def each(self) -> Iterator[Instance]:
        yield self
        for child in self.children:
            yield from child.each()


def lay_out(model: Model) -> dict[str, Instance]:
    """The root of each tree that no other runs."""
    trees = runnable(model.parts)
    targets: _Targets = {**trees, **model.actions}
    nodes = [part for tree in trees.values() for part in walk(tree) if isinstance(part, TreeNode)]
    for node in nodes:
        _check(node, targets)
        _check_source(node, model)
    called, roots, room = {node.target for node in nodes}, {}, [limits.TREE_NODES]
    for name, tree in trees.items():
        _check_arguments_are_not_remembered(tree)
        if not tree.nodes:
            raise BrainError(f"'{name}' has no nodes", tree.place, "Indent a line like 'wait 1'.")
        if isinstance(tree, Tree) and name not in called:
            body = TreeNode("sequence", tree.nodes, place=tree.place)
            roots[name] = _expand(body, Thread(None, name), (name,), targets, room, 0)
            _name_state(name, roots[name])
            if any(each.capacity is None for each in model.lists.values()):
                _find_searches(model, roots[name])
    reached = {owner for root in roots.values() for node in root.each() for owner in node.owners}
    for name in trees.keys() - reached:  # only to find its mistakes
        body = TreeNode("sequence", trees[name].nodes)
        _expand(body, Thread(None), (name,), targets, [limits.TREE_NODES], 0)
    if model.actions:
        _actions_in(roots.values(), at_once=True)
    return roots


def _parameters(target: Tree | Subtree | Action | None) -> tuple[Parameter, ...]:
    return target.parameters if isinstance(target, Subtree | Action) else ()


def _check_arguments_are_not_remembered(tree: Tree | Subtree) -> None:
    if not _parameters(tree):
        return
    for part in walk(tree):
        if isinstance(part, TimeIn) or (isinstance(part, Call) and part.function == "previous"):
            for argument in (inner for inner in walk(part) if isinstance(inner, Argument)):
                cause = (
                    f"'{argument.name}' has a value only while its subtree runs, "
                    "so 'previous' and 'time in' cannot follow it"
                )
                raise BrainError(cause, argument.place, "Copy it into a memory, and use that.")


def _actions_in(nodes: Iterable[Instance], *, at_once: bool) -> dict[str, TreeNode]:
    """A leaf for each action below. If the nodes run `at_once`, no two may share an action."""
    found: dict[str, TreeNode] = {}
    for node in nodes:
        inner = _actions_in(node.children, at_once=node.part.keyword in _THREADED)
        if isinstance(node.target, Action):
            inner[node.target.name] = node.part
        for name in inner:
            if at_once and name in found:
                other, place = found[name].place, inner[name].place
                where = f", here and on line {other.line}" if other and other != place else ""
                cause = f"the action '{name}' could run twice at once{where}"
                raise BrainError(cause, place, "Run them in turn, or declare a second action.")
        found = inner | found
    return found


def _check(node: TreeNode, targets: _Targets) -> None:
    keyword = node.keyword
    if keyword in get_args(Leaf) and node.children:
        fix = "Line it up with the line above, or put both under a 'sequence' or 'while'."
        raise BrainError(f"nothing can be indented under '{keyword}'", node.children[0].place, fix)
    if keyword not in get_args(Leaf) and not node.children:
        raise BrainError(f"this '{keyword}' has no nodes", node.place, "Indent some below it.")
    if node.target is not None and node.target not in targets:
        fix = (
            suggest(node.target, targets)
            if len(targets) > 1
            else f"Add 'subtree {node.target}' or 'action {node.target}'."
        )
        raise BrainError(f"there is no subtree called '{node.target}'", node.place, fix)
    wanted = [parameter.name for parameter in _parameters(targets.get(node.target or ""))]
    if len(node.arguments) != len(wanted):
        count = counted(len(wanted), "argument")
        cause = f"'{node.target}' takes {count}, not {len(node.arguments)}"
        listed = f"({', '.join(wanted)})" if wanted else ""
        raise BrainError(cause, node.place, f"Write 'run {node.target}{listed}'.")
    if node.label == NO_NODE:
        cause = f"'{NO_NODE}' is what a tree is while no named node runs"
        raise BrainError(cause, node.place, "Give the node another name.")
    for child in node.children:
        if keyword in _CHILDREN and child.keyword != _CHILDREN[keyword]:
            cause = f"each child of '{keyword}' must be a '{_CHILDREN[keyword]}'"
            raise BrainError(cause, child.place, f"Indent it under '{_CHILDREN[keyword]} 1'.")


def _check_source(node: TreeNode, model: Model) -> None:
    if node.keyword not in ("for", "claim"):
        return
    is_of_slot = node.keyword == "claim" and node.item is None
    known, name = model.slots if is_of_slot else model.lists, node.source or ""
    if name not in known:
        cause = f"there is no {'slot' if is_of_slot else 'list'} called '{name}'"
        raise BrainError(cause, node.place, suggest(name, known))
    if node.keyword == "claim" and not is_of_slot and node.amount is None:
        raise BrainError("this claim does not say which item is best", node.place, "Add 'by'.")


def _find_searches(model: Model, node: Instance) -> None:
    for child in node.children:
        _find_searches(model, child)
    line = model.reach(replace(node.part, children=()))
    sources = (part.source for part in line if isinstance(part, Aggregate | TreeNode))
    is_shared = (model.lists[name].capacity is None for name in sources if name in model.lists)
    node.searches = any(is_shared) or any(child.searches for child in node.children)


def _expand(
    part: TreeNode,
    thread: Thread,
    owners: tuple[str, ...],
    targets: _Targets,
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
    node.target = target = None if part.target is None else targets[part.target]
    if isinstance(target, Tree | Subtree):
        if target.name in owners:
            circle = " -> ".join([*owners[owners.index(target.name) :], target.name])
            fix = "Use 'repeat' to go round again."
            raise BrainError(f"a tree cannot run itself: {circle}", part.place, fix)
        children, owners = target.nodes, (*owners, target.name)
    waits = part.keyword in ("do", "wait") and (part.condition or part.amount)
    if waits or isinstance(target, Action) or part.keyword in _STOPPING:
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
    _find_outcomes(node)
    return node


def _find_outcomes(node: Instance) -> None:
    part, children = node.part, node.children
    keyword, is_instant = part.keyword, node.first == node.end
    writes = keyword == "cooldown" or (bool(part.actions) and is_instant)
    if keyword in _THREADED:  # one child acts, and another ends the node
        writes = any(each.part.actions for each in node.each())
    node.may_write_and_end = writes or any(child.may_write_and_end for child in children)
    if keyword in ("do", "wait", "optional"):
        node.may_fail = False
    elif keyword.endswith("selector"):
        node.may_fail = all(child.may_fail for child in children)
    elif keyword in (*_IN_TURN, "repeat", *_THREADED) and children:
        node.may_fail = any(child.may_fail for child in children)
    fails_after_writing = any(child.may_write_and_fail for child in children)
    if keyword in (*_IN_TURN, "while", "timeout", "cooldown", "claim"):
        first = next((k for k, c in enumerate(children) if c.may_write_and_end), len(children))
        fails_after_writing |= any(child.may_fail for child in children[first + 1 :])
    elif keyword not in ("selector", "reactive selector", "utility", "random"):
        fails_after_writing = node.may_write_and_end
    node.may_write_and_fail = node.may_fail and fails_after_writing
    if (
        keyword == "claim"
        or isinstance(node.target, Action)
        or (keyword == "do" and not is_instant)
    ):
        node.may_succeed_at_once = False
    elif keyword in (*_IN_TURN, "while", "timeout", "cooldown", "for"):
        node.may_succeed_at_once = all(child.may_succeed_at_once for child in children)


def _name_state(tree: str, root: Instance) -> None:
    """A name comes from a node's first description, and from more only to tell twins apart.

    Twins go by the outlines of the branches around them, which an edit to another branch leaves
    alone. Only if those are the same too do they go by all their text, and last by their order.
    """
    own: dict[Instance, list[str]] = {}
    stops: dict[Instance, list[str]] = {}
    outlines: dict[Instance, list[str]] = {}

    def visit(node: Instance, branches: list[Instance], path: str) -> None:
        branch, *outer = branches
        digests = [each.digest for each in outer]
        outlines[node] = [" ".join(each.outline for each in outer)] if outer else []
        own[node] = [node.digest, branch.digest, *digests]
        # An edit to one child of a parallel leaves the others running.
        text = branch.outline if node.part.keyword in _THREADED else branch.digest
        stops[node] = [text + path, branch.digest, *digests]
        for index, child in enumerate(node.children):
            if node.part.keyword in _BRANCHING:
                visit(child, [child, *branches], "")
            else:
                visit(child, branches, f"{path}/{index}")

    def names(texts: dict[Instance, list[str]]) -> Iterator[tuple[Instance, str, str]]:
        former = dict(_distinct(texts, inf))
        outlined = {node: [*it[:2], *outlines[node], *it[2:]] for node, it in texts.items()}
        for node, name in _distinct(outlined, 3):
            yield node, f"{node.part.keyword} {name}", f"{node.part.keyword} {former[node]}"

    visit(root, [root], "")
    for node, name, former in names(own):
        node.name, node.former_name = f"{tree} {name}", f"{tree} {former}"
    for node, name, former in names(stops):
        node.stop_name, node.former_stop_name = name, former
    for node in root.each():
        if node.part.keyword in _THREADED:
            for child in node.children:
                child.thread.name, child.thread.former_name = child.name, child.former_name


def _distinct(
    texts: dict[Instance, list[str]], least: float, count: int = 1
) -> Iterator[tuple[Instance, str]]:
    """Twins use at `least` so many descriptions, and more only if those tell them apart."""
    groups: dict[str, dict[Instance, list[str]]] = defaultdict(dict)
    for node, descriptions in texts.items():
        groups[_digest(descriptions[:count])][node] = descriptions
    for name, twins in groups.items():
        rests = {tuple(descriptions[count:]) for descriptions in twins.values()}
        if len(rests) > 1 or (len(twins) > 1 and count < least and any(rests)):
            yield from _distinct(twins, least, count + 1)
        else:
            yield from ((node, f"{name} {k}" if k else name) for k, node in enumerate(twins))


def _digest(texts: Iterable[str]) -> str:
    return blake2b("\n".join(texts).encode(errors="surrogatepass"), digest_size=6).hexdigest()
