"""From pieces of bytes in any usual encoding to batches of whole lines."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from gumption.support.errors import BrainError
from gumption.support.text import Decoder

LONGEST_ROW = 2**20  # characters

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def lines_of(chunks: Iterator[bytes], name: str, decoder: Decoder) -> Iterator[list[str]]:
    start, rest = next(chunks, b""), ""
    if start.startswith(_WORKBOOKS):
        raise BrainError(f"{name}: this is a workbook or an archive", fix="Save the sheet as CSV.")
    for piece in decoder.stream(chain([start], chunks)):
        text = rest + piece
        held = "\r" if text.endswith("\r") else ""  # its "\n" may be in the next piece
        *lines, rest = text.removesuffix(held).replace("\r\n", "\n").replace("\r", "\n").split("\n")
        rest += held
        if len(rest) > LONGEST_ROW:
            raise BrainError(f"{name}: a line is over the limit of {LONGEST_ROW:,} characters")
        if lines:
            yield lines
    if rest := rest.rstrip("\x1a"):
        yield rest.removesuffix("\r").split("\r")
