"""The text of a recording, for one brain."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable

import numpy as np

from gumption.portable.recordings import Sizes, write_step, write_table
from gumption.portable.saves import write_header
from gumption.portable.text import Output
from gumption.runtime.batches import Selection
from gumption.runtime.kernels import Tables, routine
from gumption.runtime.layout import Layout
from gumption.runtime.saves import columns_of, layout_of


class Writer:
    def __init__(self, layout: Layout) -> None:
        self.program = program = layout.program
        header = Output()
        write_header(header, layout_of(program.model, columns_of(program)))
        self.header = "".join(header)
        self._tables = [np.empty(0)] * len(program.tables)  # as they were last written
        self._layout, self._output = layout, Output()
        self._writers: dict[Selection, Callable[..., None]] = {}
        self._left: dict[int, array[float]] = {}  # each agent's params and memory after its step

    def step(self, id: int, row: array[float], results: array[float], outputs: Selection) -> str:
        """The lines for one agent's step, in which only `outputs` were worked out."""
        write = self._writers.get(outputs) or self._new_writer(outputs)
        if self._layout.lists:
            row, results = self._blanked(row, results)
        if is_first := id not in self._left:
            self._left[id] = row[self._layout.params.start :]
        write(float(id), row, results, self._left[id], is_first)
        return self._taken()

    def tables(self, tables: Tables) -> str:
        """The lines that bring the tables up to date, for the next step."""
        write = routine(write_table, self._output, native=self._layout.is_native)
        for k, (table, old) in enumerate(zip(tables, self._tables, strict=True)):
            if table is not old:
                seen = np.resize(old, len(table))
                write(k, table.data, len(table), seen.data, len(old))
                self._tables[k] = table
        return self._taken()

    def _taken(self) -> str:
        text = "".join(self._output)
        self._output.clear()
        return text

    def _blanked(self, row: array[float], results: array[float]) -> list[array[float]]:
        """Copies in which the empty places of lists hold nothing."""
        layout, copies = self._layout, [row[:], results[:]]
        read, made = (np.frombuffer(copy)[:, None] for copy in copies)
        layout.blank(read[layout.memory])
        layout.blank(made[layout.next_memory])
        for items in self.program.lists.values():
            if items.given is not None and (capacity := items.part.capacity):
                first, fields = layout.given.start + items.given, 1 + len(items.part.inputs)
                places = read[first + 1 :][: fields * capacity].reshape(fields, capacity)
                places[:, int(row[first]) :] = np.nan
        return copies

    def forget(self, ids: Iterable[int]) -> None:
        """Free what is kept for agents that are gone."""
        for id in ids:
            self._left.pop(id, None)

    def _new_writer(self, outputs: Selection) -> Callable[..., None]:
        layout, program = self._layout, self.program
        wanted = {part for name in outputs or () for part in program.model.coordinates(name)}
        has_team = int(bool(layout.lists and layout.lists.has_team))
        sizes = Sizes(
            inputs=layout.dt - has_team,
            unrecorded=has_team,
            params=len(program.params),
            memory=len(program.memory),
            outputs=len(program.results),
            has_output=array("q", [outputs is None or r.name in wanted for r in program.results]),
        )
        self._writers[outputs] = routine(write_step, self._output, sizes, native=layout.is_native)
        return self._writers[outputs]
