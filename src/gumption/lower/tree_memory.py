"""What a behaviour tree remembers between steps, and what that says about its nodes."""

from __future__ import annotations

from functools import partial
from math import nan

from gumption.lower import teams, tree_items
from gumption.lower.scope import Scope
from gumption.lower.tree_layout import IDLE, Instance, Thread
from gumption.lower.variables import index_of
from gumption.model import Action, Number, Option, Parameter, Subtree, Tree
from gumption.model.trees import NO_NODE
from gumption.model.vocabulary import AXES
from gumption.tape import Value

UNSET = -1.0  # a count or a length of time, in a node that an edit has put round a running one


def start(scope: Scope, tree: Tree | Subtree) -> None:
    """Make the memory of every tree, and give each tree the value that the last step left."""
    if any(position_key(root.thread) not in scope.values for root in scope.trees.values()):
        _remember(scope)
    if isinstance(tree, Tree):
        publish(scope, tree)


def _remember(scope: Scope) -> None:
    def add(name: str, initial: float, options: tuple[str, ...] = ()) -> None:
        scope.keep(scope.remember(name, initial, options))
        for owner in (node, thread):
            if name.startswith(f"({owner.name} ") and owner.former_name not in ("", owner.name):
                scope.former_names[name.replace(owner.name, owner.former_name, 1)] = name

    for node in (node for root in scope.trees.values() for node in root.each()):
        part, thread = node.part, node.thread
        if node.former_stop_name != node.stop_name:
            scope.former_names[node.former_stop_name] = node.stop_name
        if position_key(thread) in scope.values:
            pass
        elif thread.parent or thread.stops:
            add(position_key(thread), IDLE, thread.positions)
        else:
            scope.values[position_key(thread)] = scope.tape.value(IDLE)
        if part.amount and part.keyword in ("do", "wait"):
            add(clock_key(thread), 0)
        elif part.amount and part.keyword in ("timeout", "repeat", "retry"):
            add(left_key(node), UNSET)
        elif part.keyword == "cooldown":
            add(left_key(node), 0)
            if not isinstance(part.amount, Number):
                add(length_key(node), UNSET)
        elif part.keyword == "for" and node.first < node.end:
            add(tree_items.item_key(node), -1)
        elif part.keyword == "claim" and part.source is not None:
            teams.start_claim(scope, node.name, part.source, partial(is_running, scope, node))
        elif part.keyword == "score" and node.may_fail and node.first < node.end:
            add(failed_key(node), 0)
        elif isinstance(node.target, Subtree):
            for parameter, value in zip(node.parameters, part.arguments, strict=True):
                options = scope.model.options_of_parameter(parameter)
                if isinstance(value, Number | Option):
                    continue
                for name in argument_keys(node, parameter):
                    add(name, UNSET if options else nan, options)


def position_key(thread: Thread) -> str:
    return f"({thread.name} position)"


def clock_key(thread: Thread) -> str:
    return f"({thread.name} seconds left)"


def left_key(node: Instance) -> str:
    return f"({node.name} left)"


def length_key(node: Instance) -> str:
    return f"({node.name} length)"


def failed_key(node: Instance) -> str:
    return f"({node.name} failed)"


def argument_keys(node: Instance, parameter: Parameter) -> list[str]:
    axes = AXES[: parameter.size] if parameter.size > 1 else ("",)
    return [f"({node.name} {parameter.name}{axis})" for axis in axes]


def is_acting(scope: Scope, action: Action) -> Value:
    leaves = (node for root in scope.trees.values() for node in root.each())
    return scope.any(is_running(scope, leaf) for leaf in leaves if leaf.target is action)


def is_at(at: Value, first: int, end: int) -> Value:
    if end - first < 2:
        return at.equals(first) if end > first else at.tape.constant(False)
    return (at >= first) & (at < end)


def is_running(scope: Scope, node: Instance) -> Value:
    running = is_at(scope.values[position_key(node.thread)], node.first, node.end)
    return is_running(scope, node.thread.parent) & running if node.thread.parent else running


def publish(scope: Scope, tree: Tree) -> None:
    """Set the tree's value, and the degree of each of its named nodes, from the positions."""
    tape, value = scope.tape, scope.tape.value(0)
    running = dict.fromkeys(tree.options, tape.constant(False))
    pending = list(scope.trees.values())
    while pending:  # later children first, so that the innermost of the first has the last word
        node = pending.pop()
        pending += node.children
        if node.part.label is not None and tree.name in node.owners:
            flag, index = is_running(scope, node), index_of(tree, node.part.label, node.part)
            value = tape.select(flag, index, value)
            running[node.part.label] |= flag
    running[NO_NODE] = value.equals(0)
    scope.values[tree.name] = value.named(tree.name)
    scope.values.update({(tree.name, label): tape.number(flag) for label, flag in running.items()})


def was_running(scope: Scope, node: Instance) -> Value:
    """As the last step ended."""
    if node.first == node.end:
        return scope.tape.constant(False)
    running = is_at(scope.memory[position_key(node.thread)].before, node.first, node.end)
    return was_running(scope, node.thread.parent) & running if node.thread.parent else running
