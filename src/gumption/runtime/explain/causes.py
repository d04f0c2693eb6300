"""Which rule or node gave a variable its value. It goes by what a node has, never by its kind."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from gumption.model import Define, Model, Part, Point
from gumption.runtime.explain.explainer import TracedStep
from gumption.runtime.explain.trace import (
    TraceNode,
    has_written,
    is_fuzzy,
    is_line,
    line_text,
    part_of,
    rounded,
)

_MOST = 3  # of rules that lost, and of variables


def causes(step: TracedStep, name: str) -> list[str]:
    """A few lines: what set it, why other rules did not, and the same for what it was made from."""
    model, nodes, found = step.model, list(_each(step.trace)), []
    pending = [name]
    for current in pending:
        part, writers = model.named.get(current), [n for n in nodes if current in n.writes]
        winner = _winner(writers)
        sources: list[Part] = []
        if winner:
            found.append([_won(model, current, winner), *_lost(model, writers, "and not by")])
            actions = getattr(part_of(winner), "actions", ())
            sources = [a.value for a in actions if current in model.coordinates(a.variable)]
        elif writers and current == name:
            default = f"nothing sets {name}, so it keeps its default or last value"
            found.append([default, *_lost(model, writers, "it is not set by")])
        elif isinstance(part, Define | Point):
            sources = [part]
            if current == name and part.place:
                formula = f"{line_text(part.place, model)}: {part.place.text.strip()}"
                found.append([f"{name} is worked out on {formula}"])
        read = [other for source in sources for other in model.numbers_in(source, "reads")]
        pending += [other for other in dict.fromkeys(read) if other not in pending]
    return [line for lines in found[:_MOST] for line in lines]


def _winner(writers: list[TraceNode]) -> TraceNode | None:
    acted = [node for node in writers if has_written(node)]
    return _foremost([node for node in acted if is_line(node)] or acted)


def _won(model: Model, name: str, winner: TraceNode) -> str:
    if is_fuzzy(winner):
        return (
            f"the strongest rule for {name}, at {rounded(winner.degree)}, is {_text(model, winner)}"
        )
    node = winner
    while inner := _foremost([n for n in node.children if n.status in ("fired", "running")]):
        node = inner
    return f"{name} is set by {_text(model, node)}"


def _lost(model: Model, writers: list[TraceNode], opening: str) -> Iterator[str]:
    for node in [node for node in writers if node.reason and not has_written(node)][-_MOST:]:
        yield from (f"{opening} {_text(model, node)}", f"  {node.reason}")


def _foremost(nodes: list[TraceNode]) -> TraceNode | None:
    """What is running, or else the last crisp node, or else the strongest fuzzy one."""
    return max(
        reversed(nodes),
        key=lambda node: (node.status == "running", not is_fuzzy(node), node.degree or 0.0),
        default=None,
    )


def _text(model: Model, node: TraceNode) -> str:
    line = f"{line_text(place, model)}: " if (place := part_of(node).place) else ""
    if is_line(node):
        return f"{line}{node.label}"
    return f"{line}{node.kind} {node.label} {node.remark}".rstrip()


def _each(nodes: Iterable[TraceNode]) -> Iterator[TraceNode]:
    for node in nodes:
        yield node
        yield from _each(node.children)
