"""Reading behaviour trees, whose nodes nest by their indents."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from gumption.formats.brain.blocks import NODE_WORDS, Block
from gumption.formats.brain.chunks import read_actions
from gumption.formats.brain.declarations import new_name
from gumption.formats.brain.expressions import expression
from gumption.formats.brain.parameters import read_arguments, read_parameters
from gumption.formats.brain.symbols import Symbol, SymbolTable
from gumption.formats.brain.tokens import Cursor
from gumption.model import (
    Action,
    Declaration,
    Model,
    Parameter,
    Part,
    Statement,
    Subtree,
    Tree,
    TreeNode,
    walk,
)
from gumption.model.trees import NO_NODE, runnable
from gumption.support import limits
from gumption.support.errors import BrainError, Place, suggest

_EXAMPLES = {
    "check": "check ammo > 0",
    "do": "do move = walk until arrived",
    "wait": "wait 2' or 'wait until arrived",
    "run": "run patrol",
    "utility": "utility margin 0.1",
    "while": "while sees_enemy",
    "timeout": "timeout 20",
    "cooldown": "cooldown 5",
    "repeat": "repeat 3",
    "retry": "retry 3",
    "score": "score health is low",
    "weight": "weight 2",
    "for": "for stop from waypoint",
    "claim": "claim attacker' or 'claim spot from site by site.worth",
}
_RUN = "Start an action or a subtree with 'run'."
_NOT_NODES = {
    "if": "Use 'check' in a 'sequence', or 'while'.",
    "else": "Put the alternatives under a 'selector'.",
    "fallback": "It is called 'selector' here.",
    "loop": "It is called 'repeat' here.",
}


class Trees:
    """A file's trees and subtrees. A tree's options include those of the subtrees that it runs."""

    def __init__(self, symbols: SymbolTable) -> None:
        self._symbols = symbols
        self._places: dict[str, Place] = {}
        self._names: dict[str, list[tuple[str, str]]] = {}  # each `as NAME` and `run NAME` in one
        self._parameters: dict[str, tuple[Parameter, ...]] = {}  # of subtrees and actions
        self._trees: list[str] = []
        self._used: dict[str, list[Tree]] = {}  # by the alias of their file
        self._nodes = 0

    def begin(self, block: Block) -> None:
        lines = block.statements()
        heading = next(lines)
        heading.take()
        token = new_name(heading)
        name, place = token.text, heading.place(token)
        if block.keyword == "subtree":
            self._parameters[name] = read_parameters(heading, self._symbols)
        elif heading.token.key == "(":
            raise heading.error("a tree takes no arguments", "Make it a subtree, and run that.")
        heading.finish("Indent its nodes on the lines below.")
        self._declare(name, place)
        if block.keyword == "tree":
            self._symbols.declare(name, Symbol(), place)
            self._trees.append(name)
        for line in lines:
            if (count := self._nodes + 1) > limits.TREE_NODES:
                cause = f"the trees are over the limit of {limits.TREE_NODES:,} nodes"
                raise line.error(cause, "Split the brain in two.")
            self._nodes, words = count, line.tokens[:-1]
            if words[2:] and words[-2].key == "as":
                self._names[name].append(("as", words[-1].text))
            if words[1:] and words[0].key == "run":
                self._names[name].append(("run", words[1].text))

    def add_action(self, action: Action) -> None:
        assert action.place is not None
        self._declare(action.name, action.place)
        self._parameters[action.name] = action.parameters

    def _declare(self, name: str, place: Place) -> None:
        if name in self._places:
            cause = f"'{name}' is already declared on line {self._places[name].line}"
            raise BrainError(cause, place, "Give one of them another name.")
        self._places[name], self._names[name] = place, []

    def add_used(self, alias: str, model: Model) -> None:
        called = {part.target for part in walk(model) if isinstance(part, TreeNode)}
        self._used[alias] = [p for p in model.parts if isinstance(p, Tree) and p.name not in called]
        for part in model.parts:
            if isinstance(part, Subtree | Action):
                self._parameters[part.name] = part.parameters
            if isinstance(part, Tree | Subtree):
                self._names[part.name] = [
                    (word, name)
                    for node in walk(part)
                    if isinstance(node, TreeNode)
                    for word, name in (("as", node.label), ("run", node.target))
                    if name is not None
                ]

    def declare_options(self) -> None:
        for name in self._trees:
            options, seen, pending = {NO_NODE: None}, set[str](), [("run", name)]
            while pending:
                word, found = pending.pop()
                if word == "as":
                    options[found] = None
                elif (target := self._target(found)) not in seen:
                    seen.add(target)
                    pending += reversed(self._names.get(target, ()))
            self._symbols.declared[name] = Symbol(options=tuple(options))

    def _target(self, name: str) -> str:
        used = () if name in self._names else self._used.get(name, ())
        return used[0].name if len(used) == 1 else name

    def read(self, heading: Cursor, body: Iterator[Cursor]) -> Tree | Subtree:
        keyword, token = heading.take().key, heading.take()
        opened: list[tuple[int, TreeNode, list[TreeNode]]] = [(-1, TreeNode("sequence"), [])]

        def close_nodes(indent: int) -> None:
            while indent <= opened[-1][0]:
                _, node, children = opened.pop()
                self._symbols.items.pop(node.item or "", None)
                opened[-1][2].append(replace(node, children=tuple(children)))

        last_indent, parameters = -1, self._parameters.get(token.text, ())
        self._symbols.parameters = {parameter.name: parameter for parameter in parameters}
        for line in body:
            indents = [indent for indent, _, _ in opened]
            if line.indent < last_indent and line.indent not in indents:
                cause = "this node lines up with none above it, so its parent is unclear"
                raise line.error(cause, "Indent it as far as the nodes that it goes with.")
            close_nodes(last_indent := line.indent)
            if len(opened) > limits.NESTING:
                cause = f"nodes are nested over the limit of {limits.NESTING} levels"
                raise line.error(cause, "Flatten the tree.")
            opened.append((line.indent, self._node(line), []))
        close_nodes(0)
        self._symbols.parameters = {}
        name, nodes, place = token.text, tuple(opened[0][2]), heading.place(token)
        if keyword == "subtree":
            return Subtree(name, nodes, parameters, place=place)
        return Tree(name, nodes, self._symbols[name].options, place=place)

    def _node(self, cursor: Cursor) -> TreeNode:
        first, symbols = cursor.token, self._symbols
        if first.key not in NODE_WORDS:
            fix = _NOT_NODES.get(first.key) or suggest(first.text, NODE_WORDS)
            is_action = cursor.peek().key in ("=", "+=", "-=") or first.text in symbols.declared
            fix = "Put 'do' before an action, or 'check' before a condition." if is_action else fix
            fix = _RUN if first.text in self._parameters else fix
            raise cursor.error(f"'{first.text[:40]}' is not a kind of node", fix)
        keyword = cursor.take().key
        if keyword == "reactive":
            keyword += " " + cursor.phrase("'sequence' or 'selector'", ("sequence", "selector"))
        fields: dict[str, Any] = {}
        ends = cursor.done or (cursor.token.key == "as" and cursor.peek(2).kind == "end")
        example = f"Write it like '{_EXAMPLES.get(keyword, keyword)}'."
        if ends and keyword in _EXAMPLES and keyword not in ("utility", "repeat"):
            raise cursor.error(f"'{keyword}' needs something after it", example, first)
        if keyword == "do" and cursor.token.text in self._parameters and cursor.peek().key == "(":
            raise cursor.error("'do' only sets values", _RUN)
        if keyword == "do":
            fields["actions"] = read_actions(cursor, symbols)
        if keyword in ("for", "claim"):
            fields = self._read_source(cursor, keyword, example)
        elif keyword == "run":
            fields["target"] = target = self._read_target(cursor)
            fields["arguments"] = read_arguments(cursor, symbols, self._parameters.get(target, ()))
        elif keyword in ("check", "while") or (
            keyword in ("do", "wait") and cursor.accept("until")
        ):
            fields["condition"] = expression(cursor, symbols)
        elif (
            cursor.accept("for" if keyword == "do" else "margin")
            if keyword in ("do", "utility")
            else keyword in _EXAMPLES and not ends
        ):
            fields["amount"] = expression(cursor, symbols)
        if keyword == "score" and cursor.accept("when"):
            fields["condition"] = expression(cursor, symbols)
        if cursor.accept("as"):
            fields["label"] = cursor.name("a name for the node").text
        cursor.finish("To compare, write '=='." if cursor.token.key == "=" else example)
        kind: Any = keyword
        return TreeNode(kind, **fields, place=cursor.since(first))

    def _read_source(self, cursor: Cursor, keyword: str, example: str) -> dict[str, Any]:
        """What follows `for` or `claim`. The item has its name from here to the end of the body."""
        symbols, name = self._symbols, new_name(cursor)
        if keyword == "claim" and cursor.token.key != "from":
            symbols.require_slot(name.text, cursor.place(name))
            bid = expression(cursor, symbols) if cursor.accept("by") else None
            return {"source": name.text, "amount": bid}
        cursor.expect("from", example)
        source = cursor.name("the name of a list")
        symbols.require_list(source.text, cursor.place(source))
        fields: dict[str, Any] = {"item": name.text, "source": source.text}
        if cursor.accept("where"):
            fields["condition"] = expression(cursor, symbols)
        if keyword == "claim":
            cursor.expect(
                "by", f"Say which is best, as in 'by -distance(me, {source.text}.place)'."
            )
            fields["amount"] = expression(cursor, symbols)
        symbols.check_free(name.text, cursor.place(name))
        if name.text in symbols.items or name.text in symbols.parameters:
            raise cursor.error(f"'{name.text}' is in use here already", "Use another name.", name)
        symbols.items[name.text] = source.text
        return fields

    def _read_target(self, cursor: Cursor) -> str:
        token = cursor.name("the name of a subtree or action")
        target = self._target(token.text)
        if target not in self._names and (used := self._used.get(target)) is not None:
            cause = f"the brain used as '{target}' has {len(used) or 'no'} trees"
            fix = f"Name one, as in 'run {used[0].name}'." if used else "Give it a tree."
            raise cursor.error(cause, fix, token)
        return target


def in_running_order(
    blocks: Sequence[list[Declaration | Statement]],
) -> list[Declaration | Statement]:
    """Each block's parts. What follows a used file's tree waits until a tree here has run it."""
    ordered = [list(parts) for parts in blocks]
    trees = {k: parts[0] for k, parts in enumerate(blocks) if parts and not parts[1:]}
    trees = {k: part for k, part in trees.items() if isinstance(part, Tree)}
    targets = runnable(part for parts in blocks for part in parts)
    for later, tree in reversed(trees.items()):
        called = _called_by(tree, targets)
        for parts in ordered[:later]:
            runs = [k for k, p in enumerate(parts) if isinstance(p, Tree) and p.name in called]
            if runs:
                ordered[later] += parts[runs[0] + 1 :]
                del parts[runs[0] + 1 :]
    return [part for parts in ordered for part in parts]


def _called_by(tree: Part, targets: Mapping[str, Tree | Subtree]) -> set[str]:
    called, pending = set[str](), [tree]
    while pending:
        for node in walk(pending.pop()):
            if isinstance(node, TreeNode) and (name := node.target) and name not in called:
                called.add(name)
                pending += [targets[name]] if name in targets else []
    return called
