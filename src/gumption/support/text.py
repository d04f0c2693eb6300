"""Turning the bytes of text files into text."""

from __future__ import annotations

import codecs
import re
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path

from gumption.support.errors import BrainError
from gumption.support.files import StrPath

ENCODING_ADVICE = "If that is wrong, give encoding= (--encoding), or save the file as UTF-8."

_SAMPLE_BYTES = 2**16
_LONGEST_LINE = 2**22  # bytes
_CONFIDENT = 0.5
# The code pages that spreadsheets save in.
_CODE_PAGES = (
    *("utf-8", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("mac_roman", "cp850", "cp866", "cp932", "gbk", "cp949", "cp950"),
)
_UNDEFINED_BYTE = re.compile("[\udc80-\udcff]")


class Decoder:
    """Decodes one file. Unicode is always read as such, and `encoding` is for any other file.

    `names` are words that the text is likely to hold. `guess` is the encoding that was used
    without being given or proved, if any.
    """

    def __init__(self, path: StrPath, encoding: str | None = None, names: Collection[str] = ()):
        try:
            "a".encode("utf-8" if encoding is None else encoding)
        except LookupError:
            fix = "Use a name such as utf-8, cp1250, cp1251 or shift_jis."
            raise BrainError(f"there is no text encoding called '{encoding}'", fix=fix) from None
        self.guess: str | None = None
        self._path, self._given = path, encoding
        self._names = [name.casefold() for name in names if not name.isascii()]

    def encoding_of(self, data: bytes, *, is_whole: bool = True) -> str:
        """The encoding of these bytes. Unless `is_whole`, they may end within a character."""
        if b"\0" not in data and _is_valid(data, "utf-8", is_whole):
            return "utf-8"  # nearly every file, and it spares the time of importing chardet
        if self._given and "\0" not in data[:_SAMPLE_BYTES].decode(self._given, "replace"):
            if not _is_valid(data, self._given, is_whole):
                self.guess = f"{self._given}, with Latin-1 for bytes that it does not define"
            return self._given
        encoding = self.guess if self.guess in _CODE_PAGES else _detect(data)
        if encoding.startswith("utf") and _is_valid(data, encoding, is_whole):
            return encoding
        if self._names:  # chardet cannot tell the code page of a few short names
            lines = b"\n".join(line for line in data.splitlines() if not line.isascii())
            encoding = max((encoding, *_CODE_PAGES), key=lambda page: self._matches(lines, page))
        self.guess = encoding
        return encoding

    def decode(self, data: bytes) -> str:
        """A whole file, or whole lines of it, with the line ends untouched."""
        encoding = self.encoding_of(data)
        try:
            text = data.decode(encoding, "surrogateescape")
        except UnicodeDecodeError as error:
            cause = f"{self._path}: byte {error.start} is not valid {encoding}"
            raise BrainError(cause, fix="Save it again as UTF-8.") from None
        if self.guess:
            text = _UNDEFINED_BYTE.sub(lambda byte: chr(ord(byte[0]) - 0xDC00), text)
        return self._checked(text)

    def stream(self, chunks: Iterator[bytes]) -> Iterator[str]:
        """A file's text in pieces, as its bytes arrive. A code page may show itself late."""
        held = b""
        for chunk in chunks:
            held += chunk
            if len(held) > 400 or (len(held) > 3 and (b"\n" in held or b"\r" in held)):
                break
        encoding, chunks = self.encoding_of(held, is_whole=False), chain([held], chunks)
        if len("\n".encode(encoding)) > 1 and "8" not in encoding:  # UTF-16 or UTF-32
            yield from map(self._checked, codecs.iterdecode(chunks, encoding, "replace"))
            return
        held = b""
        for chunk in chunks:
            held += chunk
            end = max(held.rfind(b"\n"), held.rfind(b"\r")) + 1
            if end := len(held) if len(held) - end > _LONGEST_LINE else end:
                yield self.decode(held[:end])
                held = held[end:]
        yield self.decode(held)

    def _matches(self, lines: bytes, encoding: str) -> int:
        text = lines[:_SAMPLE_BYTES].decode(encoding, "replace").casefold()
        return sum(name in text for name in self._names)

    def _checked(self, text: str) -> str:
        if "\0" in text:
            cause = f"{self._path}: this is not a text file"
            raise BrainError(cause, fix="Save it as plain UTF-8 text.")
        return text


def _is_valid(data: bytes, encoding: str, is_whole: bool) -> bool:
    try:
        codecs.getincrementaldecoder(encoding)().decode(data, is_whole)
    except UnicodeError:
        return False
    return True


def _detect(data: bytes) -> str:
    import chardet

    if b"\0" in data:
        sample = data[: min(len(data), _SAMPLE_BYTES) // 4 * 4]  # whole UTF-16 or UTF-32 units
    else:  # English keywords would outvote the few words that matter
        words = b" ".join(word for word in data.split() if not word.isascii())[:_SAMPLE_BYTES]
        is_start = not data[:1].isascii()  # only there can its bytes be a byte-order mark
        sample = words if is_start else b" " + words
    found = chardet.detect(
        sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )
    if found["encoding"] and found["confidence"] >= _CONFIDENT:
        return codecs.lookup(found["encoding"]).name
    as_utf_8 = sample.decode("utf-8", "surrogateescape")
    if 2 * len(_UNDEFINED_BYTE.findall(as_utf_8)) < sum(char > "\x7f" for char in as_utf_8):
        return "utf-8"  # with a few stray bytes
    # With little to go on, chardet misreads Western and Russian files that have always loaded.
    # Cyrillic words are whole runs of high bytes, whereas Western accents come singly.
    in_runs = sum(map(len, re.findall(rb"[\xc0-\xff]{3,}", data)))
    return "cp1251" if 2 * in_runs > len(re.findall(rb"[\xc0-\xff]", data)) else "cp1252"


def plain_lines(text: str) -> str:
    """Text with "\\n" line ends and no byte-order or end-of-file mark."""
    return (
        text.removeprefix("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    )


def read_bytes(path: StrPath, *, limit: int) -> bytes:
    """Read a file of at most `limit` bytes."""
    with Path(path).open("rb") as stream:
        data = stream.read(limit + 1)
    if len(data) > limit:
        raise BrainError(
            f"{path}: the file is over the limit of {limit / 2**20:g} MiB",
            fix="Check that it is the file you meant.",
        )
    return data


def read_text(path: StrPath, *, limit: int, encoding: str | None = None) -> str:
    """Read a text file of at most `limit` bytes."""
    return plain_lines(Decoder(path, encoding).decode(read_bytes(path, limit=limit)))
