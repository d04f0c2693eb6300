"""Statements and expressions in no particular language: the form between a tape and its text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from gumption.export.interface import Choice, Field
from gumption.export.tables import NumberTable
from gumption.support.errors import Place


@dataclass(eq=False)
class Local:
    """A local. It is called after `hint`, and a single use of it keeps the name if `is_named`."""

    hint: str
    kind: str = "number"  # or "flag", or "counter" for a loop's integer
    is_named: bool = False


@dataclass(frozen=True)
class Option:
    choice: Choice
    index: int


@dataclass(frozen=True, eq=False)
class Operation:
    """One of the tape's operations, or of `syntax.SPECIAL_CASES` or `syntax.CONVERSIONS`."""

    op: str
    operands: tuple[Expression, ...]


# A string is code as it stands, such as `dt`; a choice stands for its type.
Expression = Local | Field | NumberTable | Option | Choice | Operation | float | str


@dataclass(eq=False)
class Assignment:
    """To set one place of an array, the value is a "put" of the place and the number."""

    target: Local | Field
    value: Expression
    origin: Place | None = None
    declares: bool = False


@dataclass(eq=False)
class If:
    value: Expression
    body: list[Statement]
    origin: Place | None = None


@dataclass(eq=False)
class For:
    """It makes `count` passes, or stops sooner if it has a `value` and the counter reaches that."""

    counter: Local
    count: int
    body: list[Statement]
    origin: Place | None = None
    value: Expression = ""


@dataclass(eq=False)
class Subroutine:
    """A run of statements that has become a function of its own."""

    number: int
    statements: list[Statement] = field(repr=False)
    origin: Place | None = None


Statement = Assignment | If | For | Subroutine


def nodes(expression: Expression) -> Iterator[Expression]:
    """The expression and everything in it."""
    pending = [expression]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, Operation):
            pending += node.operands[::-1]


def each_statement(statements: Iterable[Statement]) -> Iterator[Statement]:
    """Every statement of one function, however deep."""
    for statement in statements:
        yield statement
        if isinstance(statement, If | For):
            yield from each_statement(statement.body)


def reads(statements: Iterable[Statement]) -> Iterator[Local | Field]:
    """Each read of a variable or a field, however deep."""
    for statement in each_statement(statements):
        if not isinstance(statement, Subroutine):
            yield from (n for n in nodes(statement.value) if isinstance(n, Local | Field))
