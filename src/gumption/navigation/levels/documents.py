"""The files of one level, read within one budget."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gumption.navigation.levels.tmx import parse_tmx
from gumption.support.errors import describe
from gumption.support.text import ENCODING_ADVICE, Decoder, plain_lines, read_bytes

MAX_BYTES = 2**26
MAX_ELEMENTS = 2**21  # of XML, or objects and lists of JSON
MAX_TILES = 2**24  # in all layers, with the empty ones

Document = dict[str, Any]


class Documents:
    def __init__(self, encoding: str | None) -> None:
        self._encoding = encoding
        self._parsed: dict[Path, Document] = {}
        self._bytes = self._elements = self._tiles = 0

    def text(self, path: Path) -> str:
        data = read_bytes(path, limit=MAX_BYTES)
        self._bytes += len(data)
        if self._bytes > MAX_BYTES:
            raise ValueError(f"the level's files are over the limit of {MAX_BYTES >> 20} MiB")
        declared = re.match(rb"<\?xml[^>]*encoding=[\"']((?:iso|windows)[\w-]*)", data, re.I)
        encoding = self._encoding or (declared[1].decode() if declared else None)
        decoder = Decoder(path, encoding)
        text = decoder.decode(data)
        # Walls drawn in a code page are not words, so they give no sign of which page it is.
        if not (encoding or decoder.encoding.startswith("utf")) or "\ufffd" in text:
            raise ValueError(f"{path}: this is not Unicode text, or a picture. {ENCODING_ADVICE}")
        return plain_lines(text)

    def parse(self, text: str) -> Document:
        """JSON, or Tiled's XML in the shape of its JSON."""
        if not text.strip():
            raise ValueError("the file is empty")
        is_xml = text.lstrip().startswith("<")
        openings = text.count("<") - text.count("</") if is_xml else sum(map(text.count, "[{"))
        self._elements += openings
        if self._elements > MAX_ELEMENTS:
            raise ValueError(f"the level is over the limit of {MAX_ELEMENTS:,} elements")
        if is_xml:
            return parse_tmx(text)
        try:
            document = json.loads(text)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise ValueError(f"{place}: the JSON is cut off or damaged ({error.msg})") from None
        if not isinstance(document, dict):
            raise ValueError("this is not a Tiled or LDtk file")
        return document

    def named(self, folder: Path, name: str) -> tuple[Document, Path]:
        """A file that the level names, and the folder from which that file names others."""
        name = name.replace("\\", "/")
        if name.startswith("//"):  # Windows would sign in to that machine
            raise ValueError("it is on another machine; keep it with the level")
        path = folder / name
        if path not in self._parsed:
            try:
                if not path.is_file():  # a pipe or a device might never end
                    raise ValueError(f"there is no file at {path}")
                self._parsed[path] = self.parse(self.text(path))
            except OSError as error:
                raise ValueError(describe(error)) from None
        return self._parsed[path], path.parent

    def count_tiles(self, rows: int, cols: int) -> int:
        """Call before a layer is unpacked."""
        self._tiles += rows * cols
        if min(rows, cols) < 0:
            raise ValueError(f"its size is {cols} × {rows}")
        if self._tiles > MAX_TILES:
            raise ValueError(f"the level's layers are over the limit of {MAX_TILES:,} tiles")
        return rows * cols


@contextmanager
def within(place: str) -> Iterator[None]:
    """Around the reading of one part of a document, whose values may be of any type or missing."""
    prefix = f"{place[:200]}: " if place else ""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{prefix}{error}") from None
    except KeyError as error:
        raise ValueError(f"{prefix}{error} is missing") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except (TypeError, AttributeError, IndexError, ArithmeticError) as error:
        raise ValueError(f"{prefix}a value is of the wrong kind ({error})") from None
