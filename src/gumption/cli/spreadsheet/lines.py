"""From pieces of bytes in any usual encoding to batches of whole lines."""

from __future__ import annotations

import codecs
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain

from gumption.support.errors import BrainError
from gumption.support.text import detect_encoding

LONGEST_ROW = 2**20  # characters

_CODE_PAGES = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("mac_roman", "cp850", "cp866", "cp932", "gbk", "cp949", "cp950"),
)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def lines_of(chunks: Iterator[bytes], name: str, words: Collection[str]) -> Iterator[list[str]]:
    """`words` that the text is likely to hold tell one legacy code page from another."""
    start = b""
    for chunk in chunks:
        start += chunk
        if len(start) > 400 or (len(start) > 3 and (b"\n" in start or b"\r" in start)):
            break
    if start.startswith(_WORKBOOKS):
        raise BrainError(f"{name}: this is a workbook or an archive", fix="Save the sheet as CSV.")
    encoding = _encoding(start, words)
    errors = "surrogateescape" if encoding == "utf-8" else "replace"  # see `mended`
    decoder, rest = codecs.getincrementaldecoder(encoding)(errors), ""
    for chunk in chain([start], chunks):
        text = rest + decoder.decode(chunk)
        if "\0" in text:
            raise BrainError(f"{name}: this is not a text file", fix="Save it as CSV.")
        held = "\r" if text.endswith("\r") else ""  # its "\n" may be in the next piece
        *lines, rest = text.removesuffix(held).replace("\r\n", "\n").replace("\r", "\n").split("\n")
        rest += held
        if len(rest) > LONGEST_ROW:
            raise BrainError(f"{name}: a line is over the limit of {LONGEST_ROW:,} characters")
        if lines:
            yield lines
    if rest := (rest + decoder.decode(b"", final=True)).rstrip("\x1a"):
        yield rest.removesuffix("\r").split("\r")


def _encoding(start: bytes, words: Collection[str]) -> str:
    guess = detect_encoding(start)
    foreign = [word.casefold() for word in words if not word.isascii()]
    if not (foreign and guess.startswith("cp")):
        return guess

    def matches(page: str) -> int:
        text = start[: 2**16].decode(page, "replace").casefold()
        return sum(word in text for word in foreign)

    return max((guess, *_CODE_PAGES), key=matches)


def mended(cell: str) -> str:
    """A cell of a file that began like UTF-8 and turned out to be in a code page."""
    if re.search("[\udc80-\udcff]", cell):
        with suppress(UnicodeError):
            data = cell.encode("utf-8", "surrogateescape")
            return data.decode(detect_encoding(data + b"\n\n\n"), "replace")
    return cell
