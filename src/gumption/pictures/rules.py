"""Tables as heat maps, and any other node of the trace as a lit list."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from textwrap import wrap
from typing import NamedTuple

from gumption.model import Pick, RuleBlock, Table
from gumption.pictures.svg import LETTER, SOFT, WIDTH, Panel, glow, shown, text
from gumption.pictures.tables import cell_value, labels_of
from gumption.runtime.explain.trace import TraceNode, has_value, is_fuzzy, is_statement, part_of

_MOST_LISTED = 48
_LINE = 14
_INDENT = 8
_NARROWEST_CELL = 22
_GLOWS = {"fired": 0.3, "running": 0.8}


class Row(NamedTuple):
    words: str
    strength: float | None = None
    depth: int = 0


def table_panel(block: RuleBlock, table: Table, fired: Iterable[TraceNode]) -> Panel:
    strengths = {node.index: node.degree for node in fired}
    labels, middle = labels_of(table), (len(table.axes) + 1) // 2 if len(table.axes) > 1 else 0
    rows, columns = list(product(*labels[:middle])), list(product(*labels[middle:]))
    left = min(max(len(" ".join(row)) for row in rows) * LETTER + 8, 110)
    top = _LINE * (len(labels) - middle) + 2
    width = max((WIDTH - left) / len(columns), _NARROWEST_CELL)
    height = 26 if len(rows) < 8 else 16
    rules = {cell.terms: cell.rule for cell in table.cells}
    drawing = []
    for c, column in enumerate(columns):
        for depth, label in enumerate(column):
            x, y = left + (c + 0.5) * width - 1, _LINE * depth + 10
            drawing.append(text(x, y, label, width, fill=SOFT, text_anchor="middle"))
    for r, row in enumerate(rows):
        y = top + r * height
        base = y + height / 2 + 3
        drawing.append(text(left - 6, base, " ".join(row), left, fill=SOFT, text_anchor="end"))
        for c, column in enumerate(columns):
            rule, x = rules.get((*row, *column)), left + c * width
            words = "–" if rule is None else shown(cell_value(block.rules[rule]))
            drawing += [
                glow(x, y, width - 2, height - 2, None if rule is None else strengths.get(rule)),
                text(x + width / 2 - 1, base, words, width, text_anchor="middle"),
            ]
    size = top + len(rows) * height, left + len(columns) * width
    return Panel(f"table {table.output}", ", ".join(table.axes), drawing, *size)


def node_panels(node: TraceNode, *, lit: bool) -> Iterator[Panel]:
    """A list of all below the node, and then a panel for each statement inside it."""
    rows = [
        Row(*(_what_happened(row) if lit else (row.label, None)), depth)
        for depth, row in islice(_rows(node, 0), _MOST_LISTED + 1)
    ]
    detail = "" if not lit else shown(node.value) if has_value(node) else node.remark
    if rows and node.kind == "item":
        yield listed(node.label, "", rows)
    elif rows:
        yield listed(f"{node.kind} {node.label}", detail, rows)
    for child in filter(_has_panel, node.children):
        for panel in node_panels(child, lit=lit):
            is_unowned = node.kind == "item" and not panel.detail
            yield panel._replace(detail=node.label) if is_unowned else panel


def listed(title: str, detail: str, rows: Sequence[Row]) -> Panel:
    drawing, y = [], 0
    for words, strength, depth in rows[:_MOST_LISTED]:
        x = _INDENT * min(depth, 12)
        lines = wrap(words, int((WIDTH - x - 8) / LETTER), max_lines=4, placeholder=" …")
        drawing.append(glow(x, y, WIDTH - x, _LINE * len(lines) + 5, strength))
        drawing += [text(x + 5, y + _LINE * k - 1, piece) for k, piece in enumerate(lines, 1)]
        y += _LINE * len(lines) + 8
    if rows[_MOST_LISTED:]:
        drawing.append(text(5, (y := y + _LINE) - 3, "and more", fill=SOFT))
    return Panel(title, detail, drawing, y)


def _what_happened(node: TraceNode) -> tuple[str, float | None]:
    """The words of a row, and how strongly it is lit."""
    if node.kind == "value":
        return f"{node.label} = {shown(node.value)}", None
    if is_fuzzy(node) and node.kind != "item":
        degree = f" ({shown(node.degree)})" if node.status != "skipped" else ""
        return node.label + degree, node.degree if node.status == "fired" else None
    reason = f" ({node.reason})" if node.reason else ""
    return f"{node.label} {node.remark}{reason}", _GLOWS.get(node.status)


def _has_panel(node: TraceNode) -> bool:
    """The items that a pick weighs are its rows."""
    return is_statement(node) and not (node.kind == "item" and isinstance(part_of(node), Pick))


def _rows(node: TraceNode, depth: int) -> Iterator[tuple[int, TraceNode]]:
    for child in node.children:
        if not _has_panel(child):
            yield depth, child
            yield from _rows(child, depth + 1)
