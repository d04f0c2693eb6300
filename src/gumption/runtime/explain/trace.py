"""The trace of one step: a program's nodes, with the numbers that their values came to."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Literal

from gumption.lower.trace import Condition, Node, Remark, When, each_node
from gumption.model import Model, Name, Number, Part, Statement, is_flag, options_of, walk
from gumption.model.text import expression_text
from gumption.support.errors import Place
from gumption.tape import Value

Status = Literal["skipped", "failed", "fired", "running"]
Numbers = Mapping[Value, float | None]

_ALWAYS_KEPT = 12  # of a long list of fuzzy rules, the later ones are kept only if they fire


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
    writes: tuple[str, ...]
    children: tuple[TraceNode, ...]
    path: str | None = field(repr=False)
    line: int | None
    index: int  # among its parent's children, of which idle fuzzy rules may have been left out
    _node: Node = field(repr=False, compare=False)
    _clause: tuple[str, float] | None = field(repr=False)  # that of `reason`, and its degree
    _wrote: bool = field(repr=False)


def part_of(node: TraceNode) -> Part:
    return node._node.part


def is_fuzzy(node: TraceNode) -> bool:
    return node._node.degree is not None


def has_value(node: TraceNode) -> bool:
    return node._node.value is not None


def has_written(node: TraceNode) -> bool:
    """Whether it gave values to its `writes` in this step."""
    return node._wrote


def is_line(node: TraceNode) -> bool:
    """Whether it is known by its line of text, as a rule is, rather than by a name."""
    return not hasattr(part_of(node), "name")


def is_statement(node: TraceNode) -> bool:
    return isinstance(part_of(node), Statement)


def line_text(place: Place, model: Model) -> str:
    """A line's number, and its file if that is one that the brain uses."""
    is_own = model.source is None or place.source.path == model.source.path
    return f"line {place.line}" + ("" if is_own else f" of {PurePath(place.source.path).name}")


def as_data(node: TraceNode, *, children: bool = True) -> dict[str, Any]:
    data = {name: value for name, value in vars(node).items() if not name.startswith("_")}
    return data | {"children": list(map(as_data, node.children if children else ()))}


def values_in(nodes: Iterable[Node]) -> Iterator[Value]:
    """All that `evaluated` needs the numbers of."""
    for node in each_node(nodes):
        yield from (v for v in (node.degree, node.value, node.running, node.wrote) if v is not None)
        yield from (node.reached, node.fired)
        yield from _values_in_remark(node.remark)
        for condition in node.conditions:
            yield condition.degree
            yield from (operand.value for operand in condition.operands)


def _values_in_remark(remark: Remark) -> Iterator[Value]:
    for piece in remark:
        if isinstance(piece, When):
            yield piece.flag
            yield from _values_in_remark(piece.remark)
        elif isinstance(piece, Value):
            yield piece


def evaluated(nodes: Iterable[Node], numbers: Numbers) -> tuple[TraceNode, ...]:
    return tuple(
        _evaluated(node, index, numbers)
        for index, node in enumerate(nodes)
        if index < _ALWAYS_KEPT or node.kind != "rule" or node.degree is None or numbers[node.fired]
    )


def _evaluated(node: Node, index: int, numbers: Numbers) -> TraceNode:
    status: Status = "skipped"
    failing = None
    if numbers[node.fired]:
        status = "fired"
    elif numbers[node.reached]:
        failing = next((c for c in node.conditions if _fails(numbers[c.degree])), None)
        if node.running is not None and numbers[node.running]:
            status = "running"
        elif failing or numbers[node.fired] is not None or not node.conditions:
            status = "failed"
    value = None if node.value is None else numbers[node.value]
    options, place = options_of(node.part) if node.degree is None else (), node.part.place
    return TraceNode(
        node.kind,
        node.label,
        status,
        None if node.degree is None else numbers[node.degree],
        options[int(value)] if options and value is not None else value,
        _remark(node.remark, numbers) if status != "skipped" or node.degree is not None else "",
        failing and _reason(failing, numbers),
        node.writes,
        evaluated(node.children, numbers),
        place.source.path if place else None,
        place.line if place else None,
        index,
        node,
        failing and (expression_text(failing.clause), numbers[failing.degree] or 0.0),
        bool(numbers[node.fired if node.wrote is None else node.wrote]),
    )


def _fails(degree: float | None) -> bool:
    return degree is not None and not degree >= 0.5


def _remark(remark: Remark, numbers: Numbers) -> str:
    words = []
    for piece in remark:
        if isinstance(piece, When):
            words.append(_remark(piece.remark, numbers) if numbers[piece.flag] else "")
        else:
            words.append(piece if isinstance(piece, str) else rounded(numbers[piece]))
    return "".join(words)


def _reason(condition: Condition, numbers: Numbers) -> str:
    degree = numbers[condition.degree]
    verdict = "false" if degree == 0 else f"{rounded(degree, (0.5,))} and needs 0.5"
    known = [operand for operand in condition.operands if numbers[operand.value] is not None]
    bounds = [part.value for part in walk(condition.clause) if isinstance(part, Number)]
    found = []
    for expression, owner, value in known:
        number = numbers[value] or 0.0
        if owner and options_of(owner):
            text = options_of(owner)[int(number)]
        elif owner and is_flag(owner) and number in (0, 1):
            text = "true" if number else "false"
        else:
            others = (float(rounded(numbers[o.value])) for o in known if o.value is not value)
            text = rounded(number, [*bounds, *others])
        name = expression.name if isinstance(expression, Name) else expression_text(expression)
        found.append(f"{name} is {text}")
    clause = expression_text(condition.clause)
    return f"'{clause}' is {verdict}" + (f": {', '.join(found)}" if found else "")


def rounded(number: float | None, unlike: Container[float] = ()) -> str:
    """Four digits, or as many as keep it from reading as one of the numbers that it is `unlike`."""
    if number is None:
        return "?"
    texts = (f"{number + 0.0:.{digits}g}" for digits in range(7 if abs(number) >= 1e4 else 4, 18))
    return next(text for text in texts if float(text) not in unlike or float(text) == number)
