"""A whole CSV file as columns, for a reader that does not yet know which of them it has."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption.model import Input, Model
from gumption.spreadsheets import reader
from gumption.spreadsheets.reader import Header, Reader, Wanted
from gumption.spreadsheets.words import fold_name
from gumption.support.errors import BrainError
from gumption.support.files import StrPath
from gumption.support.text import Decoder


class CsvFile:
    def __init__(self, path: StrPath, decimal: str | None, encoding: str | None) -> None:
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
        self.name, self._decimal, self._encoding = os.fspath(path), decimal, encoding

    def header(self, parts: Sequence[Input]) -> Header:
        """The row that names the most of these. A title may name one too."""
        with reader.open_chunks(self.name, progress=False) as chunks:
            batches = reader.split_lines(chunks, self.name, Decoder(self.name, self._encoding))
            lines = chain.from_iterable(batches)
            headers = list(reader.possible_headers(lines, Model("", tuple(parts))))
        if not headers:
            raise BrainError(f"{self.name}: it is empty", fix="Start it with a row of names.")

        def likelihood(header: Header) -> tuple[int, bool, int]:
            is_divided = len(header.names) > 1 and header.delimiter != " "
            return len(header.columns), is_divided, sum(map(bool, header.names))

        return max(headers, key=likelihood)

    @staticmethod
    def has(header: Header, name: str) -> bool:
        return name in map(fold_name, header.names)

    def read(
        self,
        inputs: Sequence[Input],
        wanted: Sequence[Input],
        labels: Sequence[str] = (),
        *,
        reads_dt: bool = False,
    ) -> tuple[dict[str, NDArray[Any]], NDArray[np.int64]]:
        """The numbers of inputs and wanted outputs, the text of `labels`, and each row's line."""
        parts = (*inputs, *(Wanted(p.name, p.kind, options=p.options) for p in wanted))
        blocks, lines = [], []
        with self._opened(parts, reads_dt=reads_dt) as rows:
            folded = list(map(fold_name, rows.header.names))
            for block in rows:
                columns: dict[str, NDArray[Any]] = dict(block.values)
                if block.dt is not None:
                    columns["dt"] = block.dt
                for name in labels:
                    cells = rows.column_as_saved(block, folded.index(fold_name(name)))
                    columns[name] = np.array([cell.strip() for cell in cells])
                blocks.append(columns)
                lines.append(np.array(block.lines))
        if not blocks:
            raise BrainError(f"{self.name}: it has no rows", fix="Add some below the names.")
        whole = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
        return whole, np.concatenate(lines)

    def words(self, header: Header, most: int) -> dict[str, list[str]]:
        """Each named column's different cells in order, up to `most` and one more."""
        found: list[dict[str, None]] = [{} for _ in header.names]
        decoder = Decoder(self.name, self._encoding)
        with reader.open_chunks(self.name, progress=False) as chunks:
            lines = chain.from_iterable(reader.split_lines(chunks, self.name, decoder))
            body = islice(lines, header.line, None)
            batches = iter(lambda: list(islice(body, 4096)), [])
            for batch in reader.split_cells(batches, self.name, header, lambda *_: True):
                for at, seen in enumerate(found):
                    if len(seen) <= most:
                        seen.update(dict.fromkeys(map(str.strip, batch.cells[at :: len(found)])))
        pairs = zip(header.names, found, strict=True)
        return {name: list(islice(seen, most + 1)) for name, seen in pairs if name}

    @contextmanager
    def _opened(self, parts: Sequence[Input], *, reads_dt: bool) -> Iterator[Reader]:
        with reader.open_chunks(self.name, progress=False) as chunks:
            model, decimal, encoding = Model("", tuple(parts)), self._decimal, self._encoding
            yield Reader(
                chunks, self.name, model, {}, decimal=decimal, encoding=encoding, reads_dt=reads_dt
            )
