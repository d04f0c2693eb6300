"""Tables as heat maps, and other rules and scores as lit lists."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from textwrap import wrap
from typing import TYPE_CHECKING

from gumption.model import RuleBlock, Table
from gumption.model.text import rule_text
from gumption.runtime.pictures.grids import cell_value, labels_of
from gumption.runtime.pictures.svg import LETTER, SOFT, WIDTH, Panel, glow, shown, text

if TYPE_CHECKING:
    from gumption.runtime.explain import records

_MOST_LISTED = 12
_LINE = 14
_NARROWEST_CELL = 22


def table_panel(block: RuleBlock, table: Table, strengths: Mapping[int, float]) -> Panel:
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


def rules_panel(block: RuleBlock, strengths: Mapping[int, float]) -> Panel:
    order: Sequence[int] = range(len(block.rules))
    if len(order) > _MOST_LISTED:
        order = sorted(order, key=lambda index: -strengths.get(index, 0))[:_MOST_LISTED]
    rows = [(rule_text(block.rules[index]), strengths.get(index)) for index in order]
    marked = [(f"{words} ({s:.2f})" if s else words, s) for words, s in rows]
    name = "" if block.name == "rules" else block.name
    return _listing(f"rules {name}", f"{len(order)} of {len(block.rules):,}", marked)


def chunk_panel(search: records.Search, *, lit: bool) -> Panel:
    def rows() -> Iterator[tuple[str, float | None]]:
        for rule in search.rules[: 2 * _MOST_LISTED]:
            is_news = rule.reason and not rule.text.startswith(f"if {rule.reason} then")
            why = f" (fails at: {rule.reason})" if lit and is_news else ""
            yield rule.text + why, 0.4 if lit and rule.status == "fired" else None

    detail = f"when {search.context}" if search.context else ""
    return _listing(f"chunk {search.name}", detail, list(rows()))


def contest_panel(contest: records.Contest, *, lit: bool) -> Panel:
    rows = [
        (f"{name} {shown(score)}", 0.4 if name == contest.chosen else None) if lit else (name, None)
        for name, score in list(contest.scores.items())[:_MOST_LISTED]
    ]
    return _listing(f"highest {contest.name}", shown(contest.chosen) if lit else "", rows)


def _listing(title: str, detail: str, rows: Sequence[tuple[str, float | None]]) -> Panel:
    drawing, y = [], 0
    for words, strength in rows:
        lines = wrap(words, int((WIDTH - 8) / LETTER), max_lines=4, placeholder=" …")
        drawing.append(glow(0, y, WIDTH, _LINE * len(lines) + 5, strength))
        drawing += [text(5, y + _LINE * k - 1, piece) for k, piece in enumerate(lines, 1)]
        y += _LINE * len(lines) + 8
    return Panel(title, detail, drawing, y)
