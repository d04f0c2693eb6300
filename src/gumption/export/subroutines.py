"""Splitting a step that is too large for one function of the language into several."""

from __future__ import annotations

from collections import defaultdict

from gumption.export.interface import FAULT
from gumption.export.statements import (
    Assignment,
    For,
    If,
    Local,
    Statement,
    Subroutine,
    each_statement,
    nodes,
    reads,
)
from gumption.export.syntax import Syntax

_LOCALS_OF_A_LOOP = 4  # Lua keeps three beside the counter


class Subroutines:
    """`body` is what is left of the step, and `shared` the variables that cross functions."""

    def __init__(self, statements: list[Statement], syntax: Syntax) -> None:
        self._syntax = syntax
        self.calls: list[Subroutine] = []
        self.body = self._split_around_refusal(statements)
        users: dict[object, set[int]] = defaultdict(set)
        for number, function in enumerate([self.body, *(call.statements for call in self.calls)]):
            if self.calls:
                for variable in (*_written(function), *reads(function)):
                    users[variable].add(number)
        self.shared = [v for v, used in users.items() if isinstance(v, Local) and len(used) > 1]

    def _load(self, statement: Statement) -> tuple[float, float]:
        """The fractions of a function's locals and operations that it takes."""
        variables = operations = 0
        for inner in each_statement([statement]):
            variables += (
                _LOCALS_OF_A_LOOP if isinstance(inner, For) else getattr(inner, "declares", 0)
            )
            operations += 1 + (
                sum(1 for _ in nodes(inner.value)) if isinstance(inner, Assignment | If) else 0
            )
        return variables / self._syntax.max_locals, operations / self._syntax.max_operations

    def _split_around_refusal(self, statements: list[Statement]) -> list[Statement]:
        """A refusal may be a `return`, so it stays in the step itself."""
        targets = [getattr(statement, "target", None) for statement in statements]
        if FAULT not in targets or max(self._load(If(True, statements))) <= 1:
            return self._split(statements)
        at = targets.index(FAULT)
        before = self._split(statements[:at], must_move=True)
        return [*before, statements[at], *self._split(statements[at + 1 :], must_move=True)]

    def _split(self, statements: list[Statement], *, must_move: bool = False) -> list[Statement]:
        runs: list[list[Statement]] = [[]]
        variables = operations = 0.0
        for statement in statements:
            share = self._load(statement)
            if max(share) > 1 and isinstance(statement, If | For):
                statement.body = self._split(statement.body, must_move=True)
                share = self._load(statement)
            if variables + share[0] > 1 or operations + share[1] > 1:
                runs.append([])
                variables = operations = 0.0
            runs[-1].append(statement)
            variables, operations = variables + share[0], operations + share[1]
        if len(runs) == 1 and not must_move:
            return statements
        calls = [Subroutine(number, run) for number, run in enumerate(runs, len(self.calls) + 1)]
        self.calls += calls
        return self._split([*calls])


def _written(statements: list[Statement]) -> list[object]:
    return [
        statement.target if isinstance(statement, Assignment) else statement.counter
        for statement in each_statement(statements)
        if isinstance(statement, Assignment | For)
    ]
