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

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from math import inf
from typing import Literal, NamedTuple
from urllib.parse import quote_plus, unquote_plus

import numpy as np

from gumption.lower import Program
from gumption.lower.program import ItemList
from gumption.model import Model, States, options_of
from gumption.portable import saves
from gumption.portable.recordings import UNKNOWN as UNKNOWN
from gumption.portable.saves import Entry, Layout, Machine
from gumption.portable.text import Output
from gumption.runtime.snapshot import Snapshot, brain_name, limits_of
from gumption.support.errors import BrainError

# A choice is memory with options. A table is a column of a shared list, or says what is claimed.
Kind = Literal["input", "output", "memory", "choice", "param", "table"]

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
    for part in model.parts:
        if isinstance(part, States) and not part.crisp:
            names = [f"{part.name}.{state.name}" for state in part.states]
            if kept := [places[name] for name in names if name in places]:
                prefix = encode_name(f"{part.name}.")
                machines.append(Machine(prefix, kept[0], kept[-1] + 1, not part.max_min))
    return machines


def encode_name(name: str) -> str:
    """One word of ASCII that needs no escapes in any language's strings."""
    return quote_plus(name, "()", errors="surrogatepass") or "%"


def decode_name(word: str) -> str:
    return "" if word == "%" else unquote_plus(word, errors="surrogatepass")


def to_text(saved: Snapshot, model: Model) -> str:
    """The save of a snapshot of one agent."""
    memory = [_memory(name, 0.0, saved.options.get(name, ())) for name in saved.memory]
    layout = layout_of(model, [*_params(model, saved.params), *memory])
    values = [0.0, *(float(row[0]) for row in (*saved.params.values(), *saved.memory.values()))]
    output = Output()
    if problem := saves.write_save(output, layout, values, [True] * len(values)):
        raise BrainError(problem)
    return "".join(output)


def from_text(text: str, program: Program, seed: int) -> Snapshot:
    """A save as a snapshot for `program`. A save holds no seed, so it takes this one."""
    model = program.model
    params = _params(model, model.param_values)
    memory = [_memory(m.name, float(m.initial), m.options) for m in program.memory]
    layout = layout_of(model, [*params, *memory], former_names=program.former_names)
    fresh = program.fresh_memory(np.array([seed], np.uint64))[:, 0].tolist()
    values, is_saved = [0.0] * layout.first_memory + fresh, [False] * layout.entry_count
    problem = saves.load_save(layout, text, values, is_saved)
    words = text.lstrip("\ufeff").split()
    if problem:
        cause = problem
        if problem == saves.OTHER_VERSION:
            cause += f": {words[1]!r:.20}"
        elif problem == saves.OTHER_BRAIN:
            cause += f": {unquote_plus(words[2])!r:.60}, and not '{model.name}'"
        raise BrainError(cause, fix=_FIXES.get(problem))
    rows = np.array(values)[:, None]
    saved = Snapshot(
        seed,
        np.zeros(1, np.int64),
        1,
        {column.name: rows[k] for k, column in enumerate(memory, layout.first_memory)},
        {column.name: column.options for column in memory if column.options},
        {c.name: rows[k] for k, c in enumerate(params, layout.first_param) if is_saved[k]},
    )
    # The rest is what hooks last saw, and what the brain has lost, of which the caller warns.
    for kind, word, value in zip(words[3::3], words[4::3], words[5::3], strict=False):
        name = unquote_plus(word)
        if kind == "param" and name not in model.param_values:
            saved.params[name] = np.array([float(value)])
        elif kind == "memory" and name not in saved.memory:
            saved.memory[name] = np.array([float(value)])
        elif kind == "choice" and name not in saved.memory:
            saved.memory[name] = np.array([-1.0 if value == UNKNOWN else 0.0])
            saved.options[name] = (unquote_plus(value),)
    return saved
