"""Making statements read well: nothing unused, no needless temporaries, and few names."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable

from gumption.export.code import (
    Assign,
    Expression,
    For,
    If,
    Operation,
    Statement,
    Variable,
    each_statement,
    nodes,
    reads,
)
from gumption.export.interface import Field
from gumption.export.syntax import CONVERSIONS
from gumption.support.errors import Place

_MOST_NODES = 15  # in one expression, which is then about a line long
_MOST_IN_A_SUM = 130  # a neuron's terms read best together

Uses = Counter[Variable | Field]
Repeats = Callable[[str, int], bool]


def tidy(
    statements: list[Statement], origin_of: Callable[[Place | None], str], repeats: Repeats
) -> list[Statement]:
    """`repeats(op, position)` tells whether the language writes that operand twice."""
    uses = Counter(reads(statements))
    while _prune(statements, uses):
        pass
    changing = {
        s.target for s in each_statement(statements) if isinstance(s, Assign) and not s.declares
    }
    statements = _Inliner(uses, changing, origin_of, repeats).block(statements)
    _reuse_names(statements, uses, {})
    return statements


def _prune(block: list[Statement], uses: Uses) -> bool:
    """Remove what nothing reads, and say whether there was any."""
    kept, pruned = [], False
    for statement in reversed(block):
        if isinstance(statement, If | For):
            pruned |= _prune(statement.body, uses)
            is_needed = bool(statement.body)
        else:
            assert isinstance(statement, Assign)
            is_needed = isinstance(statement.target, Field) or uses[statement.target] > 0
        if is_needed:
            kept.append(statement)
        else:
            pruned = True
            uses.subtract(reads([statement]))
    block[:] = reversed(kept)
    return pruned


def _bare(expression: Expression) -> Expression:
    """The expression without its conversion, if it has one."""
    if isinstance(expression, Operation) and expression.op in CONVERSIONS:
        return expression.operands[0]
    return expression


class _Inliner:
    """Moves a value that is used once to its use, unless it has a name or a source line to keep."""

    def __init__(
        self,
        uses: Uses,
        changing: set[Variable | Field],
        origin_of: Callable[[Place | None], str],
        repeats: Repeats,
    ) -> None:
        self._uses, self._changing = uses, changing
        self._origin_of, self._repeats = origin_of, repeats

    def block(self, statements: list[Statement]) -> list[Statement]:
        movable: dict[Expression, Assign] = {}
        readers: dict[Expression, list[Variable]] = defaultdict(list)
        moved: set[Statement] = set()
        for statement in statements:
            if isinstance(statement, Assign | If):
                self._fill(statement, movable, moved)
            if isinstance(statement, If | For):
                statement.body = self.block(statement.body)
            for inner in each_statement([statement]):
                if isinstance(inner, Assign) and not inner.declares:
                    for reader in readers.pop(inner.target, ()):  # it cannot pass this change
                        movable.pop(reader, None)
            match statement:
                case Assign(Variable() as target) if target not in self._changing:
                    if self._uses[target] == 1:
                        movable[target] = statement
                        for read in self._changing.intersection(reads([statement])):
                            readers[read].append(target)
        return [statement for statement in statements if statement not in moved]

    def _fill(
        self, user: Assign | If, movable: dict[Expression, Assign], moved: set[Statement]
    ) -> None:
        size = sum(1 for _ in nodes(user.value))
        is_copy = isinstance(user, Assign) and isinstance(_bare(user.value), Variable)

        def filled(expression: Expression, parent: str = "", position: int = 0) -> Expression:
            nonlocal size
            if isinstance(expression, Operation):
                op, operands = expression.op, enumerate(expression.operands)
                return Operation(op, tuple(filled(operand, op, k) for k, operand in operands))
            source = movable.get(expression) if isinstance(expression, Variable) else None
            if source is None:
                return expression
            assert isinstance(expression, Variable)
            growth = sum(1 for _ in nodes(source.value)) - 1
            if parent and self._repeats(parent, position):
                return expression
            if is_copy:
                user.origin = source.origin or user.origin
            elif not isinstance(_bare(source.value), Field):
                most = _MOST_IN_A_SUM if _joins_a_sum(source.value, user.value) else _MOST_NODES
                is_apart = self._origin_of(source.origin) != self._origin_of(user.origin)
                if expression.is_named or is_apart or size + growth > most:
                    return expression
                size += growth
            moved.add(source)
            return source.value

        user.value = filled(user.value)


def _joins_a_sum(source: Expression, user: Expression) -> bool:
    """Whether the two together are nothing but a sum of products."""
    return _is_sum(user) and all(
        not isinstance(node, Operation) or node.op in ("add", "sub", "mul", *CONVERSIONS)
        for node in nodes(source)
    )


def _is_sum(expression: Expression) -> bool:
    return isinstance(expression, Operation) and expression.op in ("add", "sub")


def _reuse_names(block: list[Statement], uses: Uses, heirs: dict[Expression, Variable]) -> None:
    """Write `x = f(x)` rather than `x_2 = f(x)` where that is the last read of x."""

    def renamed(expression: Expression) -> Expression:
        if isinstance(expression, Operation):
            return Operation(expression.op, tuple(map(renamed, expression.operands)))
        return heirs.get(expression, expression) if isinstance(expression, Variable) else expression

    declared: set[Variable] = set()
    for statement in block:
        read: list[Variable | Field] = []
        if isinstance(statement, Assign | If):
            statement.value = renamed(statement.value)
            read = [node for node in nodes(statement.value) if isinstance(node, Variable)]
            uses.subtract(read)
        if isinstance(statement, If | For):
            _reuse_names(statement.body, uses, heirs)
        elif isinstance(statement, Assign) and isinstance(target := statement.target, Variable):
            if statement.declares:
                for old in read:
                    if (
                        isinstance(old, Variable)
                        and old in declared
                        and not uses[old]
                        and (old.hint, old.kind) == (target.hint, target.kind)
                    ):
                        heirs[target], uses[old], statement.declares = old, uses[target], False
                        break
                else:
                    declared.add(target)
            statement.target = heirs.get(target, target)
    block[:] = [s for s in block if not (isinstance(s, Assign) and s.value is s.target)]
