"""A file's blocks and statements as the reader splits them, even while some lines are broken."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gumption.formats.brain.blocks import HEADINGS, Block, blocks_of
from gumption.formats.brain.tokens import Cursor, Token, tokens_of
from gumption.support.errors import BrainError, Source


def statements_of(source: Source) -> Iterator[list[Cursor]]:
    """Each block's heading and then the statements under it."""
    for block in blocks_of(source):
        try:
            yield list(block.statements())
        except BrainError:
            yield from _line_by_line(block)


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
