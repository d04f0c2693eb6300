"""Turning the bytes of text files into text."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from gumption.support.errors import BrainError
from gumption.support.files import StrPath

ENCODING_ADVICE = "Give its encoding= (--encoding), such as cp1252, or save it as UTF-8."

_CONFIDENT = 0.5
_ENOUGH_BYTES = 400  # to tell the encoding of a line that has not ended


class Decoder:
    """Decodes one file. Unicode is always read as such, and `encoding` is for any other file.

    With no `encoding`, chardet chooses one. If it is unsure then `is_doubtful`, and whatever is
    not ASCII may be misspelt: that does no harm in a comment, but must not decide a name.
    """

    def __init__(self, path: StrPath, encoding: str | None = None) -> None:
        try:
            "a".encode("utf-8" if encoding is None else encoding)
        except LookupError:
            fix = "Use a name such as utf-8, cp1250, cp1251 or shift_jis."
            raise BrainError(f"there is no text encoding called '{encoding}'", fix=fix) from None
        self.encoding, self.is_doubtful = "utf-8", False
        self._path, self._given = path, encoding

    def encoding_of(self, data: bytes, *, is_whole: bool = True) -> str:
        """The encoding of these bytes. Unless `is_whole`, they may end within a character."""
        if _is_utf_8(data, is_whole):
            return "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
        import chardet

        if b"\0" not in data:  # English keywords would outvote the few words that matter
            words = [word for word in data.split() if not word.isascii()]
            data = b" ".join([b"", *words] if data[:1].isascii() else words)
        found = chardet.detect(
            data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
        )
        name = codecs.lookup(found["encoding"] or "latin-1").name
        if self._given and not name.startswith(("utf-16", "utf-32")):
            return self._given
        self.is_doubtful = found["confidence"] < _CONFIDENT or name.startswith("utf-8")
        return name

    def decode(self, data: bytes) -> str:
        """A whole file, with its line ends untouched."""
        self.encoding = self.encoding_of(data)
        return "".join(self._decoded(iter([data])))

    def stream(self, chunks: Iterator[bytes]) -> Iterator[str]:
        """A file's text in pieces, as its bytes arrive. A code page may show itself late."""
        held = b""
        for chunk in chunks:
            held += chunk
            if len(held) < _ENOUGH_BYTES and not held.endswith((b"\n", b"\r")):
                continue
            if not held.isascii() or b"\0" in held:
                break
            yield held.decode()
            held = b""
        self.encoding = self.encoding_of(held, is_whole=False)
        yield from self._decoded(chain([held], chunks))

    def _decoded(self, chunks: Iterator[bytes]) -> Iterator[str]:
        errors = "replace" if self.is_doubtful else "strict"
        try:
            for text in codecs.iterdecode(chunks, self.encoding, errors):
                if "\0" in text:
                    cause = f"{self._path}: this is not a text file"
                    raise BrainError(cause, fix="Save it as plain UTF-8 text.")
                yield text
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode(self.encoding, "ignore").split("\n")[-1]
            cause = f"{self._path}: the byte after {before[-40:]!r} is not valid {self.encoding}"
            raise BrainError(cause, fix=ENCODING_ADVICE) from None


def _is_utf_8(data: bytes, is_whole: bool) -> bool:
    try:
        return "\0" not in codecs.getincrementaldecoder("utf-8")().decode(data, is_whole)
    except UnicodeError:
        return False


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
