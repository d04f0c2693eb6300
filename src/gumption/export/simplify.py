"""Simplifying statements for a reader: dead code removal, inlining, and reuse of names."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable

from gumption.export.interface import Field
from gumption.export.statements import (
    Assignment,
    Expression,
    For,
    If,
    Local,
    Operation,
    Statement,
    each_statement,
    nodes,
    reads,
)
from gumption.export.syntax import CONVERSIONS
from gumption.support.errors import Place

_CONVERSIONS = (*CONVERSIONS, "from_input")
_MAX_NODES = 15  # in one expression, which is then about a line long
_MAX_NODES_IN_A_SUM = 130  # a neuron's terms read best together

Uses = Counter[Local | Field]
Repeats = Callable[[str, int], bool]


def simplify(
    statements: list[Statement], origin_of: Callable[[Place | None], str], repeats: Repeats
) -> list[Statement]:
    """`repeats(op, position)` tells whether the language writes that operand twice."""
    uses = Counter(reads(statements))
    while _remove_dead_code(statements, uses):
        pass
    changing = {
        s.target for s in each_statement(statements) if isinstance(s, Assignment) and not s.declares
    }
    statements = _Inliner(uses, changing, origin_of, repeats).block(statements)
    _reuse_names(statements, uses, {})
    return statements


def _remove_dead_code(block: list[Statement], uses: Uses) -> bool:
    """Remove what nothing reads, and say whether there was any."""
    kept, pruned = [], False
    for statement in reversed(block):
        if isinstance(statement, If | For):
            pruned |= _remove_dead_code(statement.body, uses)
            is_needed = bool(statement.body)
        else:
            assert isinstance(statement, Assignment)
            is_needed = isinstance(statement.target, Field) or uses[statement.target] > 0
        if is_needed:
            kept.append(statement)
        else:
            pruned = True
            uses.subtract(reads([statement]))
    block[:] = reversed(kept)
    return pruned


def _without_conversion(expression: Expression) -> Expression:
    """The expression without its conversion, if it has one."""
    if isinstance(expression, Operation) and expression.op in _CONVERSIONS:
        return expression.operands[0]
    return expression


class _Inliner:
    """Moves a value that is used once to its use, unless it has a name or a source line to keep."""

    def __init__(
        self,
        uses: Uses,
        changing: set[Local | Field],
        origin_of: Callable[[Place | None], str],
        repeats: Repeats,
    ) -> None:
        self._uses, self._changing = uses, changing
        self._origin_of, self._repeats = origin_of, repeats

    def block(self, statements: list[Statement]) -> list[Statement]:
        movable: dict[Expression, Assignment] = {}
        readers: dict[Expression, list[Local]] = defaultdict(list)
        moved: set[Statement] = set()
        for statement in statements:
            if isinstance(statement, Assignment | If):
                self._inline_into(statement, movable, moved)
            if isinstance(statement, If | For):
                statement.body = self.block(statement.body)
            for inner in each_statement([statement]):
                if isinstance(inner, Assignment) and not inner.declares:
                    for reader in readers.pop(inner.target, ()):  # it cannot pass this change
                        movable.pop(reader, None)
            match statement:
                case Assignment(Local() as target) if target not in self._changing:
                    if self._uses[target] == 1:
                        movable[target] = statement
                        for read in self._changing.intersection(reads([statement])):
                            readers[read].append(target)
        return [statement for statement in statements if statement not in moved]

    def _inline_into(
        self, user: Assignment | If, movable: dict[Expression, Assignment], moved: set[Statement]
    ) -> None:
        size = sum(1 for _ in nodes(user.value))
        is_copy = isinstance(user, Assignment) and isinstance(
            _without_conversion(user.value), Local
        )

        def inlined(expression: Expression, parent: str = "", position: int = 0) -> Expression:
            nonlocal size
            if isinstance(expression, Operation):
                op, operands = expression.op, enumerate(expression.operands)
                return Operation(op, tuple(inlined(operand, op, k) for k, operand in operands))
            source = movable.get(expression) if isinstance(expression, Local) else None
            if source is None:
                return expression
            assert isinstance(expression, Local)
            growth = sum(1 for _ in nodes(source.value)) - 1
            if parent and self._repeats(parent, position):
                return expression
            if is_copy:
                user.origin = source.origin or user.origin
            elif not isinstance(_without_conversion(source.value), Field):
                most = _MAX_NODES_IN_A_SUM if _joins_a_sum(source.value, user.value) else _MAX_NODES
                is_other_line = self._origin_of(source.origin) != self._origin_of(user.origin)
                if expression.is_named or is_other_line or size + growth > most:
                    return expression
                size += growth
            moved.add(source)
            return source.value

        user.value = inlined(user.value)


def _joins_a_sum(source: Expression, user: Expression) -> bool:
    """Whether the two together are nothing but a sum of products."""
    return _is_sum(user) and all(
        not isinstance(node, Operation) or node.op in ("add", "sub", "mul", *_CONVERSIONS)
        for node in nodes(source)
    )


def _is_sum(expression: Expression) -> bool:
    return isinstance(expression, Operation) and expression.op in ("add", "sub")


def _reuse_names(block: list[Statement], uses: Uses, renames: dict[Expression, Local]) -> None:
    """Write `x = f(x)` rather than `x_2 = f(x)` where that is the last read of x."""

    def renamed(expression: Expression) -> Expression:
        if isinstance(expression, Operation):
            return Operation(expression.op, tuple(map(renamed, expression.operands)))
        return renames.get(expression, expression) if isinstance(expression, Local) else expression

    declared: set[Local] = set()
    for statement in block:
        read: list[Local | Field] = []
        if isinstance(statement, Assignment | If | For):
            statement.value = renamed(statement.value)
            read = [node for node in nodes(statement.value) if isinstance(node, Local)]
            uses.subtract(read)
        if isinstance(statement, If | For):
            _reuse_names(statement.body, uses, renames)
        elif isinstance(statement, Assignment) and isinstance(target := statement.target, Local):
            if statement.declares:
                for old in read:
                    if (
                        isinstance(old, Local)
                        and old in declared
                        and not uses[old]
                        and (old.hint, old.kind) == (target.hint, target.kind)
                    ):
                        renames[target], uses[old], statement.declares = old, uses[target], False
                        break
                else:
                    declared.add(target)
            statement.target = renames.get(target, target)
    block[:] = [s for s in block if not (isinstance(s, Assignment) and s.value is s.target)]
