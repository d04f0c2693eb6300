"""Saves: one agent's memory as text that the library and every export read and write.

    gumption-save 1 guard
    memory mood.calm 0.25
    choice task search
    param panic_below 45
    end 81726

Names are percent-encoded, so a reader only splits the text into words and compares them. The last
word is a checksum. Recordings name their values in the same way, so `Column` serves both.
Here a brain becomes the table that `portable.saves` walks.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import islice
from math import inf
from typing import Any, Literal, NamedTuple
from urllib.parse import quote_plus, unquote_plus

import numpy as np

from gumption.lower import Program, Result
from gumption.lower.program import ItemList
from gumption.model import Model, options_of
from gumption.portable import saves
from gumption.portable.recordings import UNKNOWN as UNKNOWN
from gumption.portable.saves import Entry, Layout, Machine
from gumption.portable.text import Output, Words
from gumption.runtime.kernels import routine
from gumption.runtime.snapshot import LastValues, brain_name, fuzzy_machines, limits_of, values_of
from gumption.support.errors import BrainError

# A choice is memory with options. A table is a column of a shared list, or says what is claimed.
Kind = Literal["input", "output", "memory", "choice", "param", "table"]

_CALLS_IN_PYTHON = 32
_FIXES = {
    saves.NOT_A_SAVE: "Pass what save() or snapshot() gave.",
    saves.OTHER_VERSION: f"This release reads version {saves.VERSION}; upgrade Gumption.",
    saves.OTHER_BRAIN: "If it is the same brain, give it its old name in a 'brain' line.",
}


class Column(NamedTuple):
    """One value of an agent. One with options is an index into them, or −1 for none yet."""

    kind: Kind
    name: str
    initial: float
    options: tuple[str, ...] = ()


def columns_of(program: Program) -> list[Column]:
    """The inputs, then those of items, the outputs, memory, the params that vary, and tables."""
    model = program.model
    return [
        *(Column("input", p.name, float(p.default or 0), p.options) for p in model.inputs),
        *(column for items in program.lists.values() for column in _given(program, items)),
        *(Column("output", result.name, 0.0, result.options) for result in program.results),
        *(_memory(m.name, float(m.initial), m.options) for m in program.memory),
        *_params(model, program.params),
        *(Column("table", name, 0.0, _options(model, name)) for name in program.tables),
    ]


def _given(program: Program, items: ItemList) -> Iterator[Column]:
    """The count, the ids and the inputs of an agent's own list."""
    if items.given is not None and items.part.capacity is not None:
        inputs = [(0.0, ()), *((p.default or 0, p.options) for p in items.part.inputs)]
        values = iter(program.given[items.given :])
        yield Column("input", str(next(values).name), 0.0)
        for initial, options in inputs:
            for value in islice(values, items.part.capacity):
                yield Column("input", str(value.name), float(initial), options)


def _options(model: Model, name: str) -> tuple[str, ...]:
    return options_of(model.named[name]) if name in model.named else ()


def _memory(name: str, initial: float, options: tuple[str, ...]) -> Column:
    return Column("choice" if options else "memory", name, initial, options)


def _params(model: Model, names: Iterable[str]) -> list[Column]:
    values = model.param_values
    return [Column("param", name, float(values[name])) for name in names]


def layout_of(
    model: Model,
    columns: Sequence[Column],
    constants: Iterable[str] = (),
    former_names: Mapping[str, str] | None = None,
) -> Layout:
    """The table of these values, and of the params that cannot change."""
    inputs, params, memory, outputs, tables = (
        [column for column in columns if column.kind in kinds]
        for kinds in (["input"], ["param"], ["memory", "choice"], ["output"], ["table"])
    )
    sections = [[*inputs, Column("input", "dt", 0.0)], params, memory, outputs, tables]
    starts = np.cumsum([len(section) for section in sections]).tolist()
    entries: list[Entry] = []
    options: list[str] = []
    for section in [*sections, _params(model, constants)]:
        for kind, name, initial, names in section:
            limits = limits_of(model, name) if kind in ("memory", "param") else None
            low, high = limits or (-inf, inf)
            entries.append(
                Entry(kind, encode_name(name), initial, low, high, len(options), len(names))
            )
            options += map(encode_name, names)
    machines = _machines(model, {column.name: k for k, column in enumerate(memory, starts[1])})
    aliases = [(old, new) for old, new in (former_names or {}).items() if old != new]
    return Layout(
        brain=encode_name(brain_name(model)),
        entries=entries,
        first_param=starts[0],
        first_memory=starts[1],
        first_output=starts[2],
        first_table=starts[3],
        first_constant=starts[4],
        entry_count=len(entries),
        options=options,
        machines=machines,
        machine_count=len(machines),
        aliases=[encode_name(name) for pair in aliases for name in pair],
        alias_count=len(aliases),
    )


def _machines(model: Model, places: dict[str, int]) -> list[Machine]:
    machines = []
    for part, prefixes in fuzzy_machines(model):
        names = [prefixes[0] + state.name for state in part.states]
        if kept := [places[name] for name in names if name in places]:
            prefix, copies = encode_name(prefixes[0]), len(prefixes)
            machines.append(Machine(prefix, kept[0], len(kept), copies, not part.max_min))
    return machines


def encode_name(name: str) -> str:
    """One word of ASCII that needs no escapes in any language's strings."""
    return quote_plus(name, "()", errors="surrogatepass") or "%"


def decode_name(word: str) -> str:
    return "" if word == "%" else unquote_plus(word, errors="surrogatepass")


@lru_cache(maxsize=1024)
def _last_value(name: str, value: str) -> tuple[str, LastValues]:
    """An event and its last value, from two words of a save."""
    event = unquote_plus(name).removeprefix("(last ").removesuffix(")")
    return event, LastValues.of([None if value == UNKNOWN else unquote_plus(value)])


class Save(NamedTuple):
    """What a save gives an agent."""

    params: dict[str, float]  # those that it holds
    memory: array[float]
    events: dict[str, LastValues]  # what hooks last saw
    lost: list[str]  # the names that the brain does not have


class _Warming:
    """A routine that is compiled only once it is in demand, since that takes over 0.1 s."""

    def __init__(self, function: Callable[..., str], layout: Layout, is_native: bool) -> None:
        self._function, self._layout, self._calls = function, layout, 0
        self.call: Callable[..., str] = self._counted if is_native else partial(function, layout)

    def _counted(self, *arguments: Any) -> str:
        self._calls += 1
        if self._calls > _CALLS_IN_PYTHON:
            self.call = routine(self._function, self._layout, native=True)
        return self._function(self._layout, *arguments)


class SaveFormat:
    """Writes and reads the saves of one program's agents, whose hooks follow some events.

    Their last values go as choices with names like "(last move)", which exports pass over.
    """

    def __init__(self, program: Program, followed: Iterable[Result], *, is_native: bool) -> None:
        model = program.model
        params = _params(model, model.param_values)
        kept = [*params, *(_memory(m.name, float(m.initial), m.options) for m in program.memory)]
        events = [_memory(f"(last {event.name})", -1.0, values_of(event)) for event in followed]
        self._model, self._names = model, tuple(model.param_values)
        written = layout_of(model, [*kept, *events])
        self._read = layout_of(model, kept, former_names=program.former_names)
        self._start = array("d", [0.0, *(param.initial for param in params)])  # dt comes first
        self._write_save = _Warming(saves.write_save, written, is_native)
        self._load_save = _Warming(saves.load_save, self._read, is_native)

    def write(self, params: Mapping[str, float], memory_and_events: array[float]) -> str:
        values, output = self._start + memory_and_events, Output()
        is_pinned = memoryview(bytearray(len(values))).cast("?")
        for name, value in params.items():
            place = 1 + self._names.index(name)
            values[place], is_pinned[place] = value, True
        if problem := self._write_save.call(output, values, is_pinned):
            raise BrainError(problem)
        return "".join(output)

    def read(self, text: str, fresh: array[float]) -> Save:
        """`fresh` is a new agent's memory, whose random state stays if the save has none."""
        if not text.isascii():
            text = text.lstrip("\ufeff").encode(errors="replace").decode()
        values, words = self._start + fresh, Words(text.partition("\0")[0].split())
        is_saved = bytearray(len(values))
        if problem := self._load_save.call(words, values, memoryview(is_saved).cast("?")):
            raise self._refusal(problem, words)
        params = {name: values[k] for k, name in enumerate(self._names, 1) if is_saved[k]}
        save = Save(params, values[len(self._start) :], {}, [])
        if len(words) > 5 + 3 * is_saved.count(1):  # the first and last lines have five
            self._read_others(words, save)
        return save

    def _read_others(self, words: list[str], save: Save) -> None:
        for word, value in zip(words[4:-2:3], words[5:-2:3], strict=True):
            if word.startswith("(last+"):
                name, last = _last_value(word, value)
                save.events[name] = last
            elif word not in self._known:
                save.lost.append(unquote_plus(word))

    @cached_property
    def _known(self) -> set[str]:
        return {*(entry.name for entry in self._read.entries[1:]), *self._read.aliases}

    def _refusal(self, problem: str, words: list[str]) -> BrainError:
        cause = problem
        if problem == saves.OTHER_VERSION:
            cause += f": {words[1]!r:.20}"
        elif problem == saves.OTHER_BRAIN:
            cause += f": {unquote_plus(words[2])!r:.60}, and not '{self._model.name}'"
        return BrainError(cause, fix=_FIXES.get(problem))
