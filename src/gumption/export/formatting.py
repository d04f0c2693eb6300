"""Formatting text: templates with blocks in them, long lines and lists of numbers."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable

WIDTH = 100

_SLOT = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_BREAK = re.compile(
    r'"[^"]*"|' r"[(\[]|[)\]]|,(?= )| (\?|:|if|else|\|\|?|or|&&?|and|\+|-|\*|/)(?= )"
)
_PRECEDENCE = {
    "?": 0,
    ":": 0,
    "if": 0,
    "else": 0,
    "||": 1,
    "|": 1,
    "or": 1,
    "&&": 2,
    "&": 2,
    "and": 2,
    "*": 4,
    "/": 4,
}

Lines = Iterable[str]


def fill(template: str, **values: str | Lines) -> str:
    """Replace each `$name`. One alone on its line takes lines, which keep its indent, or none.

    What is put in is never searched again, so a `$` from a brain stays as it is.
    """
    lines = []
    for line in template.strip("\n").split("\n"):
        alone = _SLOT.fullmatch(line.strip())
        if not alone:
            lines.append(_SLOT.sub(lambda slot: str(values[slot[1] or slot[2]]), line))
            continue
        value, indent = values[alone[1] or alone[2]], line[: line.index("$")]
        text = value if isinstance(value, str) else "\n".join(value)
        lines += [inner and indent + inner for inner in text.split("\n")] if text else []
    return "\n".join(lines)


def paragraphs(*blocks: object, gap: int = 1) -> str:
    """The blocks that have text, with empty lines between."""
    return ("\n" * (gap + 1)).join(
        block.strip("\n") for block in blocks if isinstance(block, str) and block
    )


def wrap_code(line: str, width: int) -> list[str]:
    """A statement in pieces, cut at the loosest operators that keep them within `width`."""
    if len(line) <= width:
        return [line]
    cuts, depth = [], 0
    for mark in _BREAK.finditer(line):
        if mark[0][0] == '"':
            continue
        if mark[0] in "([)]":
            depth += 1 if mark[0] in "([" else -1
        elif mark[0] == ",":
            cuts.append((mark.end(), (depth, -1)))
        else:
            cuts.append((mark.start(), (depth, _PRECEDENCE.get(mark[1], 3))))
    pieces, start = [], 0
    while len(line) - start > width:
        near = [(rank, -at) for at, rank in cuts if start + width // 3 < at <= start + width]
        if not near:
            break
        pieces.append(line[start : -min(near)[1]])
        start = -min(near)[1] + 1
    return [*pieces, line[start:]]


def rows(items: Iterable[str]) -> list[str]:
    """Items with commas after them, as many to a line as fit."""
    lines = [""]
    for item in items:
        if len(lines[-1]) + len(item) > WIDTH - 14:
            lines.append("")
        lines[-1] += f" {item}," if lines[-1] else f"{item},"
    return lines


def wrap_text(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH - 14, break_long_words=False, break_on_hyphens=False)


def decimal(number: float) -> str:
    """The shortest text for exactly this number, which no language takes for an integer."""
    text = repr(number)
    return text if "." in text else text.replace("e", ".0e")
