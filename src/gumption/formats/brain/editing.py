"""Changing values in a brain's text while keeping its comments and layout."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gumption.formats.brain.blocks import Block, blocks_of
from gumption.formats.brain.layers import layer_heading, layer_rows
from gumption.formats.brain.tables import entries_of
from gumption.formats.brain.tokens import Cursor, tokens_of
from gumption.model import Network
from gumption.model.text import number_text, quoted
from gumption.support.errors import BrainError, Place, Source

Value = float | str | None
"""A number. In a table, also the name of a term or option, or None for an empty cell."""

_GAP = 2  # spaces kept before a column or a comment that a longer value pushes along
_OTHER_SIGN = {" + ": " - ", " - ": " + "}
_RELOAD = "Load the file again, and take the places from that model."


def edited(
    source: Source, values: Mapping[Place, Value] = {}, networks: Iterable[Network] = ()
) -> str:
    """The text of `source` with new values, every other character staying as it was.

    The keys of `values` are the places of `Number`s and table `Cell`s in the model that was read
    from `source`. Each of `networks` is one of that model's, with new weights in layers of the
    same sizes; they are written inline, in place of any weights file or seed. A place in another
    file, such as one that the brain uses, is an error. Read the result to check that it is valid.
    """
    changes: dict[int, dict[int, tuple[Place, Value]]] = defaultdict(dict)
    for place, value in values.items():
        _check_source(source, place)
        changes[place.line][place.column] = place, value
    lines: dict[int, list[str]] = {}  # what replaces each changed line
    blocks = {
        block.lines[0][0]: block
        for outer in blocks_of(source)
        for block in (outer.inner() if outer.keyword == "each" else [outer])
    }
    for block in blocks.values():
        if block.keyword == "table" and any(line in changes for line, _ in block.lines):
            lines |= _edit_table(block, changes)
    for line, on_line in changes.items():
        if on_line:
            lines[line] = [_edit_numbers(source, line, on_line.values())]
    for network in networks:
        place = _check_source(source, network.place)
        if place.line not in blocks or blocks[place.line].keyword != "net":
            raise BrainError(f"the net '{network.name}' is no longer on this line", place, _RELOAD)
        lines |= _edit_network(blocks[place.line], network)
    numbered = enumerate(source.lines, 1)
    return "\n".join(new for line, old in numbered for new in lines.get(line, [old]))


def _check_source(source: Source, place: Place | None) -> Place:
    if place is None or place.source != source or not 0 < place.line <= len(source.lines):
        raise BrainError(
            f"this value is not written in {source.path}", place, "Change it in its own file."
        )
    return place


def _value_text(value: Value, place: Place) -> str:
    """The new text, or the old if it says the same."""
    old = place.span
    if value is None:
        return "-"
    if isinstance(value, str):
        return old if old == value else quoted(value)
    try:
        return old if float(old) == value else number_text(value)
    except ValueError:
        return number_text(value)


def _code_end(source: Source, line: int) -> int:
    last = tokens_of(source, line)[-1]
    return last.column - 1 + last.length


def _with_comment(code: str, source: Source, line: int) -> str:
    """New code for a line, followed by its comment in the same column if there is room."""
    end = _code_end(source, line)
    rest = source.lines[line - 1][end:]
    comment = rest.lstrip(" ")
    if not comment.startswith("#"):
        return code + rest
    gap = len(rest) - len(comment)
    return (code + " " * min(gap, _GAP)).ljust(end + gap if gap >= _GAP else 0) + comment


def _edit_numbers(source: Source, line: int, changes: Iterable[tuple[Place, Value]]) -> str:
    tokens = tokens_of(source, line)
    positions = {token.column: index for index, token in enumerate(tokens)}
    text, pieces, done = source.lines[line - 1], [], 0
    for place, value in sorted(changes, key=lambda change: change[0].column):
        index = positions.get(place.column)
        cursor = None if index is None else Cursor(source, tokens[index : index + 3])
        if cursor is None or not cursor.at_number or cursor.number().place != place:
            raise BrainError("no number is written here", place, _RELOAD)
        if value is None or isinstance(value, str):
            raise BrainError(f"only a number can go here, not {value!r}", place)
        new = _value_text(value, place)
        if new[0] == "-" and cursor.token.key == "^":
            new = f"({new})"
        before = text[done : place.column - 1]
        if new[0] == "-" and before[-3:] in _OTHER_SIGN and cursor.token.key != "%":
            before, new = before[:-3] + _OTHER_SIGN[before[-3:]], new[1:]  # `a - 2`, not `a + -2`
        pieces += [before, new]
        done = place.column - 1 + place.length
    return _with_comment("".join(pieces) + text[done : _code_end(source, line)], source, line)


class _CellText(NamedTuple):
    place: Place
    text: str


def _edit_table(
    block: Block, changes: dict[int, dict[int, tuple[Place, Value]]]
) -> dict[int, list[str]]:
    """Take this table's changes out of `changes`. A cell that outgrows its column widens it."""
    rows: list[list[_CellText]] = []
    for cursor in list(block.statements())[1:]:
        row = []
        for _, place in entries_of(cursor):
            change = changes.get(place.line, {}).pop(place.column, None)
            row.append(_CellText(place, _value_text(change[1], place) if change else place.span))
        rows.append(row)
    texts = [row[0].place.text[: row[0].place.column - 1] for row in rows]
    shift = 0
    for column in range(-max(map(len, rows)), 0):  # the heading is short on the left
        present = [(i, row) for i, row in enumerate(rows) if len(row) >= -column]
        gaps = {i: _gap_before(row, column) for i, row in present}
        for i, row in present:
            needed = len(texts[i]) + min(len(gaps[i]), _GAP) + 1
            shift = max(shift, needed - row[column].place.column) if "\t" not in gaps[i] else shift
        for i, row in present:
            place, text = row[column]
            if "\t" in gaps[i] or "\t" in texts[i].lstrip():  # tabs line themselves up
                texts[i] += gaps[i] + text
            else:
                texts[i] = texts[i].ljust(place.column - 1 + shift) + text
    return {
        row[0].place.line: [_with_comment(text, block.source, row[0].place.line)]
        for row, text in zip(rows, texts, strict=True)
    }


def _gap_before(row: list[_CellText], column: int) -> str:
    if len(row) == -column:
        return ""
    before, place = row[column - 1].place, row[column].place
    return place.text[before.column - 1 + before.length : place.column - 1] or " "


def _edit_network(block: Block, network: Network) -> dict[int, list[str]]:
    source = block.source
    lines: dict[int, list[str]] = {}
    settings: list[Cursor] = []
    written: list[list[Cursor]] = []  # each layer's heading and rows
    for cursor in list(block.statements())[1:]:
        if cursor.token.key in ("weights", "seed"):
            settings.append(cursor)
        elif cursor.token.key == "layer":
            written.append([cursor])
        else:
            written[-1].append(cursor)
    for cursor in settings:
        lines[cursor.token.line] = _comment_alone(source, cursor.token.line)
    if not written:
        indent = _indent(source, settings[0].token.line)
        for layer in network.layers:
            rows = (f"{indent}  {row}" for row in layer_rows(layer))
            lines[settings[0].token.line] += [indent + layer_heading(layer), *rows]
        return lines
    sizes = [
        float(heading.peek().text) for heading, *_ in written if heading.peek().kind == "number"
    ]
    if sizes != [len(layer.weights) for layer in network.layers]:
        raise BrainError("the new layers have other sizes than these", network.place, _RELOAD)
    for (heading, *old_rows), layer in zip(written, network.layers, strict=True):
        line = heading.token.line
        new_rows = [f"{_indent(source, line)}  {row}" for row in layer_rows(layer)]
        if not old_rows:
            lines[line] = [source.lines[line - 1], *new_rows]
        for old, new in zip(old_rows, new_rows, strict=False):
            first, *others = sorted({token.line for token in old.tokens})
            lines[first] = [_with_comment(new, source, first)]
            lines |= {other: _comment_alone(source, other) for other in others}
    return lines


def _indent(source: Source, line: int) -> str:
    text = source.lines[line - 1]
    return text[: len(text) - len(text.lstrip())]


def _comment_alone(source: Source, line: int) -> list[str]:
    comment = source.lines[line - 1][_code_end(source, line) :].strip()
    return [_indent(source, line) + comment] if comment else []
