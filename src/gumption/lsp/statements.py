"""A file's blocks and statements as the reader splits them, even while some lines are broken."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gumption.formats.brain.blocks import HEADINGS, Block, blocks_of
from gumption.formats.brain.tokens import Cursor, Token, tokens_of
from gumption.support.errors import BrainError, Source


def statements_of(source: Source) -> Iterator[list[Cursor]]:
    """Each block's heading and then the statements under it. A list's blocks follow its heading."""
    for block in (inner for outer in blocks_of(source) for inner in _opened(outer)):
        try:
            yield list(block.statements())
        except BrainError:
            yield from _line_by_line(block)


def _opened(block: Block) -> list[Block]:
    if block.keyword != "each":
        return [block]
    try:
        inner = block.inner()
    except BrainError:
        inner = blocks_of(block.source, [line for line, _ in block.lines[1:]])
    count = len(block.lines) - sum(len(each.lines) for each in inner)
    return [replace(block, lines=block.lines[:count]), *inner]


def _line_by_line(block: Block) -> Iterator[list[Cursor]]:
    """A bracket that is still open may have drawn later blocks into this one."""
    lines: list[Cursor] = []
    for line, indent in block.lines:
        if tokens := readable_tokens(block.source.lines[line - 1], line):
            if lines and indent <= lines[0].indent and tokens[0].key in HEADINGS:
                yield lines
                lines = []
            lines.append(Cursor(block.source, tokens, indent))
    if lines:
        yield lines


def readable_tokens(text: str, line: int) -> list[Token]:
    """The tokens of a line's text, as far as its first stray character."""
    source = Source("", text)
    try:
        tokens = tokens_of(source, 1)
    except BrainError as error:
        tokens = tokens_of(replace(source, text=text[: (error.column or 1) - 1]), 1)
    return [token._replace(line=line) for token in tokens]
