"""An editor's text, and its positions: from 0, and in the code units that the editor counts."""

from __future__ import annotations

from bisect import bisect_left
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from gumption.lsp.index import Index
from gumption.support.errors import Place, Source
from gumption.support.text import plain_lines


class Document:
    """One version of an open file.

    Lines are split here, since pygls also breaks them at form feeds and other characters that
    neither the protocol nor the reader does.
    """

    def __init__(self, uri: str, text: str, version: int, codec: PositionCodec) -> None:
        self.uri, self.text, self.version, self._codec = uri, text, version, codec
        scheme, _, rest = uri.partition(":")
        self.is_view = scheme not in ("file", "untitled")  # such as git:, of another revision
        path = None if scheme == "untitled" else to_fs_path(f"file:{rest}")
        self.source = Source(path or "<unsaved>", plain_lines(text))
        self._mark = codec.client_num_units("\ufeff") if text.startswith("\ufeff") else 0
        self._offsets: dict[str, list[int]] = {}

    @cached_property
    def index(self) -> Index:
        return Index(self.source)

    def line_and_column(self, position: types.Position) -> tuple[int, int]:
        """As the reader counts them."""
        text = Place(self.source, position.line + 1).text
        wanted = position.character - (0 if position.line else self._mark)
        return position.line + 1, 1 + min(bisect_left(self._offsets_in(text), wanted), len(text))

    def range_of(self, place: Place) -> types.Range:
        """Of a place in this file or another."""
        mark = self._mark if place.line == 1 and place.source is self.source else 0
        offsets = self._offsets_in(place.text)
        start, end = (
            types.Position(place.line - 1, mark + offsets[min(column, len(place.text))])
            for column in (place.column - 1, place.column - 1 + place.length)
        )
        return types.Range(start, end)

    def _offsets_in(self, line: str) -> list[int]:
        """The code units before each character, and in all. A line may have many places."""
        if line not in self._offsets:
            widths = map(self._codec.client_num_units, line)
            self._offsets[line] = list(accumulate(widths, initial=0))
        return self._offsets[line]

    def location_of(self, place: Place) -> types.Location:
        is_here = place.source is self.source
        uri = self.uri if is_here else Path(place.source.path).resolve().as_uri()
        return types.Location(uri, self.range_of(place))
