"""Decoding text files as people really save them."""

from __future__ import annotations

import codecs
import re
from pathlib import Path

from gumption.support.errors import BrainError
from gumption.support.files import StrPath

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def detect_encoding(start: bytes) -> str:
    """The encoding of a file that begins with these bytes."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    head = start[:400]
    if head.count(0) * 4 > len(head):  # ASCII in UTF-16 has a zero in every other byte
        return "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(start)
    except UnicodeDecodeError:
        # Cyrillic words are whole runs of high bytes, whereas Western accents come singly.
        in_runs = sum(map(len, re.findall(rb"[\xc0-\xff]{3,}", start)))
        return "cp1251" if 2 * in_runs > len(re.findall(rb"[\xc0-\xff]", start)) else "cp1252"
    return "utf-8"


def decode(data: bytes, path: StrPath) -> str:
    """A whole file as text, with its line ends untouched."""
    encoding = detect_encoding(data + b"\n\n")  # so that a last accent is not half a character
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if not encoding.startswith("cp"):
            raise BrainError(
                f"{path}: byte {error.start} is not valid {encoding}", fix="Save it again as UTF-8."
            ) from None
        text = data.decode("latin-1")  # the code pages leave a few bytes undefined
    if "\0" in text:
        raise BrainError(f"{path}: this is not a text file", fix="Save it as plain UTF-8 text.")
    return text


def plain_lines(text: str) -> str:
    """Text with "\\n" line ends and no byte-order or end-of-file mark."""
    return (
        text.removeprefix("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    )


def read_text(path: StrPath, *, limit: int) -> str:
    """Read a text file of at most `limit` bytes."""
    with Path(path).open("rb") as stream:
        data = stream.read(limit + 1)
    if len(data) > limit:
        raise BrainError(
            f"{path}: the file is over the limit of {limit / 2**20:g} MiB",
            fix="Check that it is the file you meant.",
        )
    return plain_lines(decode(data, path))
