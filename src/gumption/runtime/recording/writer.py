"""The text of a recording, for one brain."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable

from gumption.portable.recordings import Sizes, write_step
from gumption.portable.text import Output
from gumption.runtime.batches import Selection
from gumption.runtime.kernels import routine
from gumption.runtime.layout import Layout
from gumption.runtime.recording import FORMAT, VERSION
from gumption.runtime.saves import brain_name, columns_of, encode_name, encode_number


class Writer:
    def __init__(self, layout: Layout) -> None:
        self.program = program = layout.program
        self.header = f"{FORMAT} {VERSION} {encode_name(brain_name(program.model))}\n"
        for column in columns_of(program):
            words = [column.key, encode_number(column.initial), *map(encode_name, column.options)]
            self.header += " ".join(words) + "\n"
        self._layout, self._output = layout, Output()
        self._writers: dict[Selection, Callable[..., None]] = {}
        self._left: dict[int, array[float]] = {}  # each agent's params and memory after its step

    def step(self, id: int, row: array[float], results: array[float], outputs: Selection) -> str:
        """The lines for one agent's step, in which only `outputs` were worked out."""
        write = self._writers.get(outputs) or self._new_writer(outputs)
        if is_first := id not in self._left:
            self._left[id] = row[self._layout.params.start :]
        write(float(id), row, results, self._left[id], is_first)
        text = "".join(self._output)
        self._output.clear()
        return text

    def forget(self, ids: Iterable[int]) -> None:
        """Free what is kept for agents that are gone."""
        for id in ids:
            self._left.pop(id, None)

    def _new_writer(self, outputs: Selection) -> Callable[..., None]:
        layout, program = self._layout, self.program
        wanted = {part for name in outputs or () for part in program.model.coordinates(name)}
        sizes = Sizes(
            inputs=layout.inputs.stop,
            params=len(program.params),
            memory=len(program.memory),
            outputs=len(program.results),
            has_output=array("q", [outputs is None or r.name in wanted for r in program.results]),
        )
        self._writers[outputs] = routine(write_step, self._output, sizes, native=layout.is_native)
        return self._writers[outputs]
