"""The trace of one step: a program's nodes, with the numbers that their values came to."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Literal

from gumption.lower.expressions import is_test
from gumption.lower.trace import Condition, Item, Node, Remark, When, each_node
from gumption.model import (
    Define,
    Expression,
    Model,
    Name,
    Number,
    Part,
    Statement,
    is_flag,
    options_of,
    walk,
)
from gumption.model.text import expression_text
from gumption.support.errors import Place
from gumption.tape import Value

Status = Literal["skipped", "failed", "fired", "running"]
Numbers = Mapping[Value, float | None]

_ALWAYS_KEPT = 12  # of a long list of fuzzy rules, the later ones are kept only if they fire
_MOST_LETS = 6  # that one reason looks into


@dataclass(frozen=True)
class TraceNode:
    """What a statement, or a piece of one such as a rule, did in one step.

    A number is None where it rests on a sensor that was not read.
    """

    kind: str
    label: str
    status: Status
    degree: float | None  # of a fuzzy node: a rule's strength, a state's degree or a score
    value: float | str | None
    remark: str  # more about it, in words
    reason: str | None  # why it failed: the first clause that did not hold, and the values found
    interrupted: bool  # a tree's node that was running, and was stopped in this step
    writes: tuple[str, ...]
    children: tuple[TraceNode, ...]
    path: str | None = field(repr=False)
    line: int | None
    index: int  # among its parent's children, of which idle rules and empty places are left out
    _node: Node = field(repr=False, compare=False)
    _failing: tuple[Expression, float | None] | None = field(repr=False)  # `reason`'s clause
    _items: tuple[tuple[str, float], ...] = field(repr=False)  # that it names, by list and id
    _wrote: bool = field(repr=False)
    _was_running: bool = field(repr=False)


def part_of(node: TraceNode) -> Part:
    return node._node.part


def is_fuzzy(node: TraceNode) -> bool:
    return node._node.degree is not None


def has_value(node: TraceNode) -> bool:
    return node._node.value is not None


def has_written(node: TraceNode) -> bool:
    """Whether it gave values to its `writes` in this step."""
    return node._wrote


def was_running(node: TraceNode) -> bool:
    """As the step began."""
    return node._was_running


def is_line(node: TraceNode) -> bool:
    """Whether it is known by its line of text, as a rule is, rather than by a name."""
    return not hasattr(part_of(node), "name")


def is_one_line(node: TraceNode) -> bool:
    """Whether a statement and its only rule are one line of the file, as `let a = b` may be."""
    places = [part_of(child).place for child in node.children if child.kind != "item"]
    return part_of(node).place is not None and places == [part_of(node).place]


def is_statement(node: TraceNode) -> bool:
    return isinstance(part_of(node), Statement)


def line_text(place: Place, model: Model) -> str:
    """A line's number, and its file if that is one that the brain uses."""
    is_own = model.source is None or place.source.path == model.source.path
    return f"line {place.line}" + ("" if is_own else f" of {PurePath(place.source.path).name}")


def as_data(node: TraceNode) -> dict[str, Any]:
    data = {name: value for name, value in vars(node).items() if not name.startswith("_")}
    return data | {"children": list(map(as_data, node.children))}


def items_in(nodes: Iterable[TraceNode], source: str) -> Iterator[float]:
    """The ids of the items of one list that a trace names."""
    for node in nodes:
        yield from (id for name, id in node._items if name == source)
        yield from items_in(node.children, source)


def values_in(nodes: Iterable[Node]) -> Iterator[Value]:
    """All that `evaluated` needs the numbers of."""
    pending: list[Remark] = []
    for node in each_node(nodes):
        flags = (
            node.reached,
            node.fired,
            node.running,
            node.was_running,
            node.interrupted,
            node.wrote,
        )
        yield from (value for value in (node.degree, node.value, *flags) if value is not None)
        pending += (node.remark, node.conditions)
    seen = set()  # many conditions may lead to one `let`
    for pieces in pending:
        if id(pieces) in seen:
            continue
        seen.add(id(pieces))
        for piece in pieces:
            if isinstance(piece, When):
                yield piece.flag
                pending.append(piece.remark)
            elif isinstance(piece, Condition):
                yield piece.degree
                yield from (operand.value for operand in piece.operands)
                pending += piece.lets
            elif isinstance(piece, Item):
                yield piece.id
            elif isinstance(piece, Value):
                yield piece


def evaluated(nodes: Iterable[Node], numbers: Numbers) -> tuple[TraceNode, ...]:
    found = []
    for index, node in enumerate(nodes):
        is_spare_rule = index >= _ALWAYS_KEPT and node.kind == "rule" and node.degree is not None
        is_empty_place = node.kind == "item" and not numbers[node.reached]
        if not (is_empty_place or (is_spare_rule and not numbers[node.fired])):
            found.append(_evaluated(node, index, numbers))
    return tuple(found)


def _evaluated(node: Node, index: int, numbers: Numbers) -> TraceNode:
    status: Status = "skipped"
    failing = None
    if numbers[node.fired]:
        status = "fired"
    elif numbers[node.reached]:
        failing = _first_failing(node.conditions, numbers)
        if node.running is not None and numbers[node.running]:
            status = "running"
        elif failing or numbers[node.fired] is not None or not node.conditions:
            status = "failed"
    value = None if node.value is None else numbers[node.value]
    options, place = options_of(node.part) if node.degree is None else (), node.part.place
    has_remark = status != "skipped" or node.degree is not None
    remark = list(_said(node.remark, numbers)) if has_remark else []
    items = [piece for piece in remark if isinstance(piece, Item)]
    label = node.label
    if node.kind == "item" and node.value is not None:
        items.append(Item(node.label, node.value))
        label = _words(items[-1], numbers)
    return TraceNode(
        kind=node.kind,
        label=label,
        status=status,
        degree=None if node.degree is None else numbers[node.degree],
        value=options[int(value)] if options and value is not None else value,
        remark="".join(_words(piece, numbers) for piece in remark),
        reason=_reason(failing, numbers) if failing else None,
        interrupted=node.interrupted is not None and bool(numbers[node.interrupted]),
        writes=node.writes,
        children=evaluated(node.children, numbers),
        path=place.source.path if place else None,
        line=place.line if place else None,
        index=index,
        _node=node,
        _failing=(failing.clause, numbers[failing.degree]) if failing else None,
        _items=tuple((name, id) for name, v in items if (id := numbers[v]) is not None),
        _was_running=node.was_running is not None and bool(numbers[node.was_running]),
        _wrote=bool(numbers[node.fired if node.wrote is None else node.wrote]),
    )


def _first_failing(conditions: Sequence[Condition], numbers: Numbers) -> Condition | None:
    for condition in conditions:
        degree = numbers[condition.degree]
        if degree is not None and not degree >= 0.5:
            return condition
    return None


def _said(remark: Remark, numbers: Numbers) -> Iterator[str | Value | Condition | Item]:
    for piece in remark:
        if not isinstance(piece, When):
            yield piece
        elif numbers[piece.flag]:
            yield from _said(piece.remark, numbers)


def _words(piece: str | Value | Condition | Item, numbers: Numbers) -> str:
    if isinstance(piece, Condition):
        return _reason(piece, numbers)
    if isinstance(piece, Item):
        return f"{piece.source} {rounded(numbers[piece.id])}"
    return piece if isinstance(piece, str) else rounded(numbers[piece])


def _reason(condition: Condition, numbers: Numbers) -> str:
    """What the condition found, and then the same for the `let`s that it rests on."""
    chain = {id(condition): condition}
    pending = list(condition.lets)
    for clauses in pending:
        if len(chain) > _MOST_LETS:
            break
        failing = _first_failing(clauses, numbers)
        for clause in [failing] if failing else clauses:
            if numbers[clause.degree] is not None and id(clause) not in chain:
                chain[id(clause)] = clause
                pending += clause.lets
    first, *behind = (_verdict(each, numbers) for each in chain.values())
    return f"{first}, because {'; '.join(behind)}" if behind else first


def _verdict(condition: Condition, numbers: Numbers) -> str:
    degree = numbers[condition.degree]
    verdict = rounded(degree, (0.5,))
    if degree in (0, 1):
        verdict = "true" if degree else "false"
    elif degree is not None and not degree >= 0.5:
        verdict += " and needs 0.5"
    text = f"'{expression_text(condition.clause)}' is {verdict}"
    found = ", ".join(_operands_found(condition, numbers))
    return f"{text}: {found}" if found else text


def _operands_found(condition: Condition, numbers: Numbers) -> Iterator[str]:
    known = [operand for operand in condition.operands if numbers[operand.value] is not None]
    bounds = [part.value for part in walk(condition.clause) if isinstance(part, Number)]
    for expression, owner, value in known:
        number = numbers[value] or 0.0
        is_let_test = isinstance(owner, Define) and is_test(owner.value)
        if owner and options_of(owner):
            text = options_of(owner)[int(number)]
        elif owner and (is_flag(owner) or is_let_test) and number in (0, 1):
            text = "true" if number else "false"
        else:
            others = (float(rounded(numbers[o.value])) for o in known if o.value is not value)
            text = rounded(number, [*bounds, *others])
        name = expression.name if isinstance(expression, Name) else expression_text(expression)
        yield f"{name} is {text}"


def rounded(number: float | None, unlike: Container[float] = ()) -> str:
    """Four digits, or as many as keep it from reading as one of the numbers that it is `unlike`."""
    if number is None:
        return "?"
    if number.is_integer() and abs(number) <= 2**53:  # it may be an id
        return str(int(number))
    texts = (f"{number + 0.0:.{digits}g}" for digits in range(7 if abs(number) >= 1e4 else 4, 18))
    return next(text for text in texts if float(text) not in unlike or float(text) == number)
