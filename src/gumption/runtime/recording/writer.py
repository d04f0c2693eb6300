"""Writing the steps of an agent or a crowd to a recording."""

from __future__ import annotations

import os
import stat
import weakref
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption.formats import source_paths
from gumption.lower import Program
from gumption.runtime.columns import gather
from gumption.runtime.points import flattened
from gumption.runtime.recording import FORMAT, VERSION
from gumption.runtime.saves import UNKNOWN, brain_name, columns_of, encode_name, encode_number
from gumption.support.errors import BrainError, describe, warn
from gumption.support.files import StrPath, check_not_input


class Step(NamedTuple):
    id: int
    row: array[float]  # all that it read; a sensor that it did not is NaN
    outputs: Sequence[float | None]  # None where one was not worked out
    memory: array[float]  # as it left it


def crowd_steps(
    program: Program,
    ids: NDArray[np.int64],
    places: NDArray[np.intp],
    columns: Any,
    kept: list[NDArray[Any]],
    results: Mapping[str, NDArray[Any]],
    after: NDArray[np.float64],
) -> Iterator[Step]:
    """The steps of `ids`, who were at `places` among the rows of a crowd's step.

    `kept` has their dt, params and memory, and `after` their next memory, with a column for each.
    """
    inputs = np.full((len(program.inputs), len(ids)), np.nan)
    for row, part in zip(inputs, program.model.inputs, strict=True):
        with suppress(BrainError, IndexError):  # the outputs that were asked for did not need it
            (column,), _ = gather(program.model, [part], columns)
            row[:] = column[places] if column.ndim else column
    made = flattened(program.model, results)
    outputs = [
        made[r.name][places].astype(float).tolist() if r.name in made else [None] * len(ids)
        for r in program.results
    ]
    rows = np.vstack([inputs, *kept]).T.tolist()
    for id, row, memory, *decision in zip(
        ids.tolist(), rows, after.T.tolist(), *outputs, strict=True
    ):
        yield Step(id, array("d", row), decision, array("d", memory))


class Recorder:
    """Each step reaches the file at once, so a crash loses none and the studio can follow it."""

    def __init__(self, path: StrPath, program: Program) -> None:
        check_not_input(path, source_paths(program.model), "the brain, or a file that it uses")
        self._path, self._file = path, Path(path).open("wb")  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.close)
        self._program: Program | None = None
        self._header = ""
        self._left: dict[int, bytes] = {}  # each agent's memory and params after its last step
        self.write(program, [])

    def write(self, program: Program, steps: Iterable[Step]) -> None:
        """A full disk ends the recording, with a warning, and not the game."""
        if self._file.closed:
            return
        lines = [] if program is self._program else self._start(program)
        inputs, params = len(program.inputs), len(program.params)
        for id, row, outputs, memory in steps:
            own = row[inputs + 1 : inputs + 1 + params]
            before = row[inputs + 1 + params :] + own
            if before.tobytes() != self._left.get(id):
                lines.append(" ".join(["set", str(id), *map(encode_number, before), ";\n"]))
            self._left[id] = (memory + own).tobytes()
            words = ["step", str(id), encode_number(row[inputs])]
            words += [encode_number(x) if x == x else UNKNOWN for x in row[:inputs]]
            words += [UNKNOWN if x is None else encode_number(x) for x in outputs]
            lines.append(" ".join([*words, *map(encode_number, memory), ";\n"]))
        try:
            if self._is_shared():
                raise OSError("another agent or program is writing to it")
            self._file.write("".join(lines).encode())
            self._file.flush()
        except OSError as error:
            with suppress(OSError):
                self.close()
            warn(f"the recording {self._path} has stopped: {describe(error)}")

    def _is_shared(self) -> bool:
        status = os.fstat(self._file.fileno())
        return stat.S_ISREG(status.st_mode) and status.st_size != self._file.tell()

    def forget(self, ids: Collection[int]) -> None:
        """Free what is kept for agents that are gone."""
        for id in ids:
            self._left.pop(id, None)

    def _start(self, program: Program) -> list[str]:
        """A header, unless the last one holds for this program too."""
        header = f"{FORMAT} {VERSION} {encode_name(brain_name(program.model))}\n"
        for column in columns_of(program):
            words = [column.key, encode_number(column.initial), *map(encode_name, column.options)]
            header += " ".join(words) + "\n"
        self._program = program
        if header == self._header:
            return []
        self._header, self._left = header, {}
        return [header]


def restarted(old: Recorder | None, path: StrPath | None, program: Program) -> Recorder | None:
    """A new recorder, or none. If its file cannot be made, the old one goes on."""
    new = None if path is None else Recorder(path, program)
    if old:
        old.close()
    return new
