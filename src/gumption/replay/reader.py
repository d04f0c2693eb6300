"""Reading a recording in blocks of steps, while its game may still be writing it."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from gumption.replay.tables import EMPTY, TableVersion
from gumption.runtime.recording import FORMAT, VERSION
from gumption.runtime.saves import UNKNOWN, Column, Kind, decode_name
from gumption.runtime.snapshot import Floats, Ids
from gumption.support import limits
from gumption.support.errors import BrainError
from gumption.support.files import StrPath
from gumption.support.text import Decoder

_BLOCK_BYTES = 2**19
_COMPARED_BYTES = 4096
_ENCODED = re.compile(r"[\w.~()+%-]*", re.ASCII)
_HEADER_AT_END = re.compile(rf"{FORMAT} \d+ \S+\s*$")
_SECTIONS = {"input": 0, "output": 1, "memory": 2, "choice": 2, "param": 3, "table": 4}


@dataclass(frozen=True)
class Header:
    brain: str
    inputs: tuple[Column, ...]
    outputs: tuple[Column, ...]
    memory: tuple[Column, ...]
    params: tuple[Column, ...]
    tables: tuple[Column, ...] = ()

    @cached_property
    def state(self) -> tuple[Column, ...]:
        return self.memory + self.params


class Steps(NamedTuple):
    """Steps under one header, with a row for each. See `is_unknown` for values that are `?`."""

    header: Header
    lines: Ids
    ids: Ids
    dt: Floats
    inputs: Floats
    outputs: Floats
    before: Floats  # the memory and then the params
    after: Floats  # the memory
    is_first: NDArray[np.bool_]  # of its agent, under this header
    changed: NDArray[np.bool_]  # what in `before` is not as the agent's last step left it
    tables: NDArray[np.object_]  # a tuple with a `TableVersion` for each of the header's


def is_unknown(values: Floats) -> NDArray[np.bool_]:
    """Which were not read, or not worked out. They are NaNs, told from true ones by their sign."""
    mask: NDArray[np.bool_] = np.isnan(values) & np.signbit(values)
    return mask


@dataclass
class _Lines:
    """Lines of one kind, without their first word and their `;`."""

    numbers: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)


class Reader:
    """Each `read` carries on from the last. It holds a block of text and a row for each agent."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        self.position = 0  # in bytes
        self._last_bytes = b""
        self._decoder: io.IncrementalNewlineDecoder | None = None
        self._partial, self._line = "", 1  # a line that is not yet whole, and its number
        self._brain: str | None = None
        self._columns: list[Column] = []
        self._header: Header | None = None  # None until the line after it
        self._left: dict[int, Floats] = {}  # each agent's memory and params after its last step
        self._steps, self._sets = _Lines(), _Lines()
        self._tables: dict[int, tuple[TableVersion, ...]] = {}  # from each of these lines on

    @property
    def has_partial_line(self) -> bool:
        return bool(self._partial.strip("\x1a \t"))

    def is_replaced(self) -> bool:
        """Whether the file no longer has what was last read, as when its game starts again."""
        with self.path.open("rb") as stream:
            stream.seek(self.position - len(self._last_bytes))
            return stream.read(len(self._last_bytes)) != self._last_bytes

    def read(self) -> Iterator[Steps]:
        """The steps that have been written since the last call."""
        with self.path.open("rb") as stream:
            if self.position:
                stream.seek(self.position)
            while data := stream.read(_BLOCK_BYTES):
                if self._decoder is None:
                    if len(data) < len(FORMAT):  # too few to tell their encoding
                        return
                    encoding = Decoder(self.path).encoding_of(data, is_whole=False)
                    decoder = codecs.getincrementaldecoder(encoding)("replace")
                    self._decoder = io.IncrementalNewlineDecoder(decoder, translate=True)
                self.position += len(data)
                self._last_bytes = (self._last_bytes + data[-_COMPARED_BYTES:])[-_COMPARED_BYTES:]
                yield from self.feed(self._decoder.decode(data))

    def feed(self, text: str) -> Iterator[Steps]:
        """The steps that this piece of text completes."""
        *lines, self._partial = (self._partial + text).split("\n")
        first, self._line = self._line, self._line + len(lines)
        if self._partial.rstrip().endswith(";"):  # whole, but for its line end
            lines.append(self._partial)
            self._partial = ""
        steps = self._steps
        for number, line in _whole_lines(lines, first):
            if line.startswith("step ") and line.endswith(";") and self._header:
                steps.numbers.append(number)
                steps.texts.append(line[5:-1])
            elif line := line.strip("\ufeff \t"):
                if line.startswith(FORMAT):
                    yield from self._block()
                self._other_line(number, line)
        yield from self._block()
        start = self._partial.lstrip("\ufeff \t")[: len(FORMAT)]
        if self._brain is None and not FORMAT.startswith(start):
            raise self._not_a_recording()
        if len(self._partial) > limits.FILE_BYTES:
            raise self.error(self._line, "the recording is damaged: this line is too long")

    def error(self, line: int, cause: str, fix: str | None = None) -> BrainError:
        return BrainError(f"{self.path}:{line}: {cause}", fix=fix)

    def _not_a_recording(self) -> BrainError:
        fix = f"A recording is all that record() writes, from the line that starts '{FORMAT}'."
        return BrainError(f"{self.path}: this is not a recording", fix=fix)

    def _damaged(self, line: int, problem: str) -> BrainError:
        return self.error(line, f"the recording is damaged: {problem}")

    def _other_line(self, number: int, line: str) -> None:
        kind, *words = line.split() or [""]
        if kind == FORMAT:
            self._start_header(number, words)
        elif self._brain is None:
            raise self._not_a_recording()
        elif kind in ("step", "set", "rows"):
            if not line.endswith(";"):
                raise self._damaged(number, "this line is cut short")
            if self._header is None:
                self._header = self._finished_header(self._brain)
                self._tables = {0: (EMPTY,) * len(self._header.tables)}
            if kind == "rows":
                self._change_table(number, line[len(kind) : -1].split(), self._header)
                return
            lines = self._steps if kind == "step" else self._sets
            lines.numbers.append(number)
            lines.texts.append(line[len(kind) : -1])
        elif kind in _SECTIONS and self._header is None:
            self._columns.append(self._column(number, cast("Kind", kind), words))
        else:
            fix = "The file must hold one record()'s lines and nothing else."
            raise self.error(number, f"this is not a line of a recording: {line!r:.60}", fix)

    def _start_header(self, number: int, words: list[str]) -> None:
        if words and words[0] != str(VERSION):
            cause = f"the recording is in version {words[0]!r:.20} of the format"
            fix = f"This release reads version {VERSION}; upgrade Gumption."
            raise self.error(number, cause, fix)
        try:
            (self._brain,) = map(decode_name, words[1:])
        except ValueError:
            raise self._damaged(number, "this line does not name one brain") from None
        self._header, self._columns, self._left, self._sets = None, [], {}, _Lines()

    def _column(self, number: int, kind: Kind, words: list[str]) -> Column:
        try:
            name, initial, *options = words
            column = Column(kind, decode_name(name), float(initial), (*map(decode_name, options),))
        except ValueError:
            raise self._damaged(number, "this line needs a name and a number") from None
        if not _ENCODED.fullmatch("".join(words)):
            raise self._damaged(number, "a name on this line has a character that none can have")
        if self._columns and _SECTIONS[kind] < _SECTIONS[self._columns[-1].kind]:
            raise self._damaged(number, "the lines of the header are out of order")
        return column

    def _change_table(self, number: int, words: list[str], header: Header) -> None:
        tables = list(next(reversed(self._tables.values())))
        try:
            numbers = np.array(words, float)
            (index, size), (places, values) = numbers[:2], numbers[2:].reshape(-1, 2).T
        except ValueError:
            raise self._damaged(number, "this line should have pairs of numbers") from None
        is_known = _is_index(index, 0, len(tables)) and _is_index(size, 0, limits.SHARED_ITEMS + 1)
        if not (is_known and _is_index(places, 0, size).all()):
            raise self._damaged(number, "this line names a table or a row that there is not")
        column = header.tables[int(index)]
        if column.options and not _is_index(values, 0, len(column.options)).all():
            problem = f"{column.name!r:.60} holds a number that is none of its options"
            raise self._damaged(number, problem)
        tables[int(index)] = tables[int(index)].changed(int(size), places.astype(np.int64), values)
        is_used = self._steps.numbers and self._steps.numbers[-1] > next(reversed(self._tables))
        if not is_used:
            self._tables.popitem()
        self._tables[number] = tuple(tables)

    def _tables_at(self, lines: Ids) -> NDArray[np.object_]:
        """For the steps on these lines. Only the latest are kept for the steps to come."""
        starts, versions = list(self._tables), np.fromiter(self._tables.values(), object)
        self._tables = {starts[-1]: versions[-1]}
        return versions[np.searchsorted(starts, lines) - 1]

    def _finished_header(self, brain: str) -> Header:
        sections = ([c for c in self._columns if _SECTIONS[c.kind] == k] for k in range(5))
        return Header(brain, *map(tuple, sections))

    def _block(self) -> Iterator[Steps]:
        """The steps that are waiting. A `set` that no step follows yet goes on waiting."""
        header, steps, sets = self._header, self._steps, self._sets
        if header is None or not steps.numbers:
            return
        lines = np.array(steps.numbers)
        dt = Column("input", "dt", 0.0)
        ids, values = self._table(steps, (dt, *header.inputs, *header.outputs, *header.memory))
        steps.numbers.clear()
        steps.texts.clear()
        count = int(np.searchsorted(sets.numbers, lines[-1]))
        self._sets = _Lines(sets.numbers[count:], sets.texts[count:])
        sets = _Lines(sets.numbers[:count], sets.texts[:count])
        set_ids, states = self._table(sets, header.state)
        set_rows = np.searchsorted(lines, sets.numbers)
        if (wrong := np.flatnonzero(set_ids != ids[set_rows])).size:
            raise self._damaged(sets.numbers[wrong[0]], "no step of this agent follows this line")
        ends = np.cumsum([1, len(header.inputs), len(header.outputs)])
        seconds, inputs, outputs, after = np.split(values, ends, axis=1)
        before, is_first, changed = self._states_before(lines, ids, after, set_rows, states)
        yield Steps(
            header=header,
            lines=lines,
            ids=ids,
            dt=seconds[:, 0],
            inputs=inputs,
            outputs=outputs,
            before=before,
            after=after,
            is_first=is_first,
            changed=changed,
            tables=self._tables_at(lines),
        )

    def _table(self, lines: _Lines, columns: tuple[Column, ...]) -> tuple[Ids, Floats]:
        """The id on each line, and the numbers after it."""
        width, texts = 1 + len(columns), [text.replace(UNKNOWN, "-nan") for text in lines.texts]
        table = _numbers(texts, width)
        if table is None:
            row = next(k for k, text in enumerate(texts) if _numbers([text], width) is None)
            raise self._damaged(lines.numbers[row], f"this line should have {width:,} numbers")
        ids, values = table[:, 0], table[:, 1:]
        checks = {"the agent's id is not a whole number": _is_index(ids, 0, 2**53)}
        for column, numbers in zip(columns, values.T, strict=True):
            if column.options:
                is_memory = column.kind not in ("input", "output")
                is_valid = _is_index(numbers, -is_memory, len(column.options))
                is_valid |= is_unknown(numbers) & (not is_memory)
                checks[f"{column.name!r:.60} holds a number that is none of its options"] = is_valid
        for problem, is_valid in checks.items():
            if not is_valid.all():
                raise self._damaged(lines.numbers[is_valid.argmin()], problem)
        return ids.astype(np.int64), values

    def _states_before(
        self, lines: Ids, ids: Ids, after: Floats, set_rows: NDArray[Any], states: Floats
    ) -> tuple[Floats, NDArray[np.bool_], NDArray[np.bool_]]:
        """Each step begins as its agent's last one ended, unless a `set` says otherwise."""
        count, memory = after.shape
        order = np.argsort(ids, kind="stable")  # each agent's steps together
        starts = np.flatnonzero(np.diff(ids[order], prepend=-1))
        is_set, is_first = np.zeros(count, bool), np.zeros(count, bool)
        is_set[set_rows] = True
        left, before = np.zeros((count, states.shape[1])), np.zeros((count, states.shape[1]))
        for row in order[starts].tolist():
            if (known := self._left.get(ids.item(row))) is not None:
                left[row] = before[row] = known
            elif is_set[row]:
                is_first[row] = True
            else:
                raise self._damaged(lines.item(row), "no 'set' line says how this agent began")
        before[set_rows] = states
        has_params = is_set[order]
        has_params[starts] = True
        latest = order[np.maximum.accumulate(np.where(has_params, np.arange(count), 0))]
        before[order, memory:] = before[latest, memory:]
        ended = np.hstack([after, before[:, memory:]])
        later = np.delete(np.arange(count), starts)
        left[order[later]] = ended[order[later - 1]]
        before[~is_set] = left[~is_set]
        for row in order[np.append(starts[1:], count) - 1].tolist():
            self._left[ids.item(row)] = ended[row].copy()
        is_same = (before == left) | (np.isnan(before) & np.isnan(left))
        return before, is_first, ~is_same | is_first[:, None]


def _whole_lines(lines: list[str], first: int) -> Iterator[tuple[int, str]]:
    """Numbered lines, less what a game left half written before its next run added a header."""
    numbered = list(enumerate(lines, first))
    for k in reversed([k for k, line in enumerate(lines) if FORMAT in line]):
        if numbered[k][1] and (header := _HEADER_AT_END.search(lines[k])):
            before = lines[k][: header.start()]
            if before.endswith(";"):
                numbered[k : k + 1] = (first + k, before), (first + k, header[0])
            elif _is_cut(before):
                numbered[k] = first + k, header[0]
            if k and not before.strip("\ufeff \t") and _is_cut(lines[k - 1]):
                numbered[k - 1] = first + k - 1, ""
    return iter(numbered)


def _is_cut(line: str) -> bool:
    """Whether this could be the start of a line of a recording, and is not a whole step."""
    word = line.strip("\ufeff\0 \t").partition(" ")[0]
    is_known = any(kind.startswith(word) for kind in (FORMAT, "step", "set", "rows", *_SECTIONS))
    return is_known and not line.rstrip().endswith(";")


def _numbers(texts: list[str], width: int) -> Floats | None:
    if not all(map(str.strip, texts)):
        return None
    try:
        table = np.loadtxt(texts, ndmin=2, comments=None) if texts else np.empty((0, width))
    except ValueError:
        return None
    return table if table.shape == (len(texts), width) else None


def _is_index(numbers: Floats, low: int, end: int) -> NDArray[np.bool_]:
    mask: NDArray[np.bool_] = (numbers >= low) & (numbers < end) & (numbers == np.floor(numbers))
    return mask
