"""The trace: one tree of nodes that says, in tape values, what each statement does in a step.

Explanations, pictures, the studio, hooks and `check` all walk it, so a statement that returns its
node needs nothing in any of them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from gumption.model import Expression, Named, Part
from gumption.tape import Value


class When(NamedTuple):
    """A piece of a remark that is said only in steps in which `flag` is true."""

    flag: Value
    remark: Remark


class Operand(NamedTuple):
    """A value that a condition tests. `owner` is its declaration, if it is simply a name."""

    expression: Expression
    owner: Named | None
    value: Value


class Condition(NamedTuple):
    """One of the clauses that `and` joins. It holds at a degree of 0.5 or more."""

    clause: Expression
    degree: Value
    operands: list[Operand]
    lets: Sequence[Sequence[Condition]] = ()  # the clauses of each `let` that stands for a test


class Item(NamedTuple):
    """A piece of a remark that names an item of a list."""

    source: str
    id: Value


Remark = Sequence[str | Value | When | Condition | Item]  # a condition says what it found


class Goal(NamedTuple):
    """Something that should be able to happen. If not, `check` says "NOUN can never VERB"."""

    flag: Value
    noun: str
    verb: str
    finding: Literal["never-fires", "never-wins", "never-ends", "unreachable"] = "never-fires"


@dataclass(eq=False, slots=True)
class Node:
    """A statement, or a piece of one. A node with a `degree` is fuzzy, and any other is crisp."""

    kind: str  # the word for it, such as "chunk" or "rule"
    part: Part  # which gives its place
    label: str  # its name, or the text of its line
    reached: Value  # a flag: it took part in the step
    fired: Value  # a flag: it matched, ran or won
    degree: Value | None = None
    value: Value | None = None  # what it came to: an index if its part has options
    writes: tuple[str, ...] = ()  # the names that it gives a value when it fires
    children: list[Node] = field(default_factory=list)
    conditions: Sequence[Condition] = ()  # the first that does not hold is why it did not fire
    remark: Remark = ()
    goals: Sequence[Goal] = ()
    running: Value | None = None  # a flag: it will go on in the next step
    was_running: Value | None = None  # a flag, which rests on memory alone
    interrupted: Value | None = None  # a flag: it was running, and was stopped before it ended
    wrote: Value | None = None  # a flag, if it writes at other times than when it fires
    winner: Value | None = None  # for hooks: the number, from 1, of the one rule that fired, or 0


class Curves(NamedTuple):
    """For pictures: each term's degree, and a fuzzy output's outline, at the extra input `x`."""

    name: str
    x: Value
    terms: dict[str, Value]
    outline: Value | None


def each_node(nodes: Iterable[Node]) -> Iterator[Node]:
    """The nodes and all below them, parents first."""
    for node in nodes:
        yield node
        yield from each_node(node.children)
