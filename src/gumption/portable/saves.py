"""Writing and loading a save, and the header of a recording. `runtime.saves` describes the format.

All three walk a table with an entry for each of an agent's values, and know nothing of what a
value means. So whatever `runtime.saves.layout_of` lists is saved, in every language.
"""

from __future__ import annotations

from collections.abc import MutableSequence, Sequence
from dataclasses import dataclass
from math import isnan

from gumption.portable import Floats
from gumption.portable.recordings import UNKNOWN, put_word
from gumption.portable.text import (
    Output,
    Words,
    code_at,
    end_line,
    is_same,
    number_in,
    number_text,
    put,
    word_at,
)

FORMAT, RECORDING_FORMAT, VERSION = "gumption-save", "gumption-recording", "1"
CHECKSUM_BASE, CHECKSUM_MODULUS = 31, 1_000_003  # a prime, so any one wrong character shows
UNNAMED = "unnamed"

NOT_A_SAVE = "this is not a save of a brain"
OTHER_VERSION = "the save is in another version of the format"
DAMAGED = "the save is cut short or damaged"
OTHER_BRAIN = "the save is from another brain"
FIXED_PARAM = "the save changes a param that is a constant in this export"
BAD_PARAM = "a param is outside its range, or is no number"

Flags = MutableSequence[bool]


@dataclass(frozen=True)
class Entry:
    """One of an agent's values. With options, it is an index into them, or -1 for none yet."""

    kind: str
    name: str
    initial: float
    low: float
    high: float
    first_option: int
    option_count: int


@dataclass(frozen=True)
class Machine:
    """The entries of a fuzzy state machine's degrees, whose names all start with the prefix.

    In a list, each degree has an entry for each place, and the prefix is that of the first place.
    """

    prefix: str
    first: int
    states: int
    places: int
    adds_to_one: bool


@dataclass(frozen=True)
class Layout:
    """The entries are the inputs, dt, the params, memory, outputs, tables and constants."""

    brain: str
    entries: Sequence[Entry]
    first_param: int
    first_memory: int
    first_output: int
    first_table: int
    first_constant: int
    entry_count: int
    options: Sequence[str]
    machines: Sequence[Machine]
    machine_count: int
    aliases: Sequence[str]  # a name as an earlier release saved it, and then as this one does
    alias_count: int


def has_at(word: str, at: int, part: str) -> bool:
    k = 0
    while code_at(part, k) != 0:
        if code_at(word, at + k) != code_at(part, k):
            return False
        k += 1
    return True


def summed(checksum: int, word: str) -> int:
    """The checksum, after one more word."""
    at = 0
    code = code_at(word, 0)
    while code != 0:
        checksum = (checksum * CHECKSUM_BASE + code) % CHECKSUM_MODULUS
        at += 1
        code = code_at(word, at)
    return checksum


def save_line(output: Output, checksum: int, kind: str, name: str, value: str) -> int:
    put(output, kind)
    put_word(output, name)
    put_word(output, value)
    end_line(output)
    return summed(summed(summed(checksum, kind), name), value)


def write_save(layout: Layout, output: Output, values: Floats, is_pinned: Flags) -> str:
    """Returns what is wrong, or "". A param is saved if it is pinned or differs from the file's."""
    for k in range(layout.first_param, layout.first_memory):
        if not layout.entries[k].low <= values[k] <= layout.entries[k].high:
            return BAD_PARAM
    save_line(output, 0, FORMAT, VERSION, layout.brain)
    checksum = summed(summed(0, VERSION), layout.brain)
    for k in range(layout.first_memory, layout.first_output):
        entry = layout.entries[k]
        value = UNKNOWN
        if entry.option_count == 0:
            value = number_text(output, values[k])
        elif 0 <= values[k] < float(entry.option_count):
            value = layout.options[entry.first_option + int(values[k])]
        checksum = save_line(output, checksum, entry.kind, entry.name, value)
    for k in range(layout.first_param, layout.first_memory):
        entry = layout.entries[k]
        if is_pinned[k] or values[k] != entry.initial:
            value = number_text(output, values[k])
            checksum = save_line(output, checksum, entry.kind, entry.name, value)
    put(output, "end")
    put_word(output, number_text(output, float(summed(checksum, "end"))))
    end_line(output)
    return ""


def line_count(words: Words) -> int:
    """How many lines of three words come before "end" and the right checksum, or else 0."""
    checksum = 0
    k = 1
    word = word_at(words, k)
    while not is_same(word, ""):
        checksum = summed(checksum, word)
        if k % 3 == 0 and is_same(word, "end"):
            is_right = number_in(word_at(words, k + 1)) == float(checksum)
            return k // 3 if is_right and is_same(word_at(words, k + 2), "") else 0
        k += 1
        word = word_at(words, k)
    return 0


def renamed(layout: Layout, word: str) -> str:
    for k in range(layout.alias_count):
        if is_same(word, layout.aliases[2 * k]):
            return layout.aliases[2 * k + 1]
    return word


def entry_for(layout: Layout, kind: str, name: str, likely: int) -> int:
    """The entry that a line is of, or -1. The search begins at the likely one."""
    for offset in range(layout.entry_count):
        k = (likely + offset) % layout.entry_count
        if is_same(name, layout.entries[k].name) and is_same(kind, layout.entries[k].kind):
            return k
    return -1


def option_for(layout: Layout, entry: Entry, word: str) -> float:
    """An option that is gone gives the initial value."""
    for index in range(entry.option_count):
        if is_same(word, layout.options[entry.first_option + index]):
            return float(index)
    return entry.initial


def in_range(entry: Entry, x: float) -> float:
    # The file may put the initial value outside its own range.
    if x == entry.initial or isnan(x):
        return x
    return min(max(x, entry.low), entry.high)


def is_declared(name: str) -> bool:
    """Whether a memory's name is neither hidden nor an item's, of which a list has many."""
    at = 0
    while code_at(name, at) != 0:
        if has_at(name, at, "%5B"):
            return False
        at += 1
    return not has_at(name, 0, "(")


def is_same_brain(layout: Layout, words: Words, lines: int, is_saved: Flags, unknown: int) -> bool:
    """A brain is known by its name. Under another, it must have exactly the same memory."""
    has_name = is_same(word_at(words, 2), layout.brain)
    if has_name and not is_same(layout.brain, UNNAMED):
        return True
    missing = 0
    for k in range(layout.first_memory, layout.first_output):
        missing += 0 if is_saved[k] else 1
    return unknown + missing == 0 or (has_name and is_alike(layout, words, lines, is_saved))


def is_alike(layout: Layout, words: Words, lines: int, is_saved: Flags) -> bool:
    """Two brains with no name must share most of the memory that either declares."""
    ours = 0
    common = 0
    for k in range(layout.first_memory, layout.first_output):
        if is_declared(layout.entries[k].name):
            ours += 1
            common += 1 if is_saved[k] else 0
    theirs = 0
    for line in range(1, lines):
        is_param = is_same(word_at(words, 3 * line), "param")
        if not is_param and is_declared(word_at(words, 3 * line + 1)):
            theirs += 1
    return 2 * common > min(ours, theirs) or ours + theirs == 0


def saved_states(machine: Machine, words: Words, lines: int) -> int:
    count = 0
    for line in range(1, lines):
        is_memory = is_same(word_at(words, 3 * line), "memory")
        if is_memory and has_at(word_at(words, 3 * line + 1), 0, machine.prefix):
            count += 1
    return count


def rescale(
    layout: Layout, machine: Machine, has_others: bool, values: Floats, is_saved: Flags
) -> None:
    """If states were added or removed, the degrees of the rest are scaled to add up to 1."""
    kept = 0
    for state in range(machine.states):
        kept += 1 if is_saved[machine.first + state * machine.places] else 0
    if kept == machine.states and not has_others:
        return
    for first in range(machine.first, machine.first + machine.places):
        total = 0.0
        for state in range(machine.states):
            k = first + state * machine.places
            total += values[k] if is_saved[k] else 0.0
        divisor = total if machine.adds_to_one else 1.0
        for state in range(machine.states):
            k = first + state * machine.places
            degree = values[k] if is_saved[k] else 0.0
            values[k] = degree / divisor if total > 0 else layout.entries[k].initial


def load_save(layout: Layout, words: Words, values: Floats, is_saved: Flags) -> str:
    """Turns an agent's values into the save's, matched by name. Returns what is wrong, or ""."""
    if not is_same(word_at(words, 0), FORMAT):
        return NOT_A_SAVE
    version = word_at(words, 1)
    if not (is_same(version, VERSION) or is_same(version, "")):
        return OTHER_VERSION
    lines = line_count(words)
    if lines == 0:
        return DAMAGED
    for k in range(layout.first_param, layout.entry_count):
        is_saved[k] = False
        entry = layout.entries[k]
        if not (is_same(entry.name, "(random+1)") or is_same(entry.name, "(random+2)")):
            values[k] = entry.initial
    unknown = 0
    found = layout.first_memory - 1
    for line in range(1, lines):
        kind = word_at(words, 3 * line)
        name = word_at(words, 3 * line + 1)
        value = word_at(words, 3 * line + 2)
        is_choice = is_same(kind, "choice")
        x = 0.0 if is_choice else number_in(value)
        is_memory = is_same(kind, "memory") and (not isnan(x) or is_same(value, "nan"))
        if not (is_choice or is_memory or (is_same(kind, "param") and not isnan(x))):
            return DAMAGED
        found = entry_for(layout, kind, renamed(layout, name), found + 1)
        if found < 0:
            unknown += 0 if has_at(name, 0, "(last+") else 1
        elif is_choice:
            is_saved[found] = True
            values[found] = option_for(layout, layout.entries[found], renamed(layout, value))
        else:
            is_saved[found] = True
            values[found] = in_range(layout.entries[found], x)
    if not is_same_brain(layout, words, lines, is_saved, unknown):
        return OTHER_BRAIN
    for k in range(layout.first_constant, layout.entry_count):
        if values[k] != layout.entries[k].initial:
            return FIXED_PARAM
    for k in range(layout.machine_count):
        machine = layout.machines[k]
        # Where every line found its entry, the save has no state that this machine lacks.
        has_others = unknown > 0 and saved_states(machine, words, lines) != machine.states
        rescale(layout, machine, has_others, values, is_saved)
    return ""


def declare(output: Output, layout: Layout, first: int, stop: int) -> None:
    for k in range(first, stop):
        entry = layout.entries[k]
        put(output, entry.kind)
        put_word(output, entry.name)
        put_word(output, number_text(output, entry.initial))
        for index in range(entry.option_count):
            put_word(output, layout.options[entry.first_option + index])
        end_line(output)


def write_header(output: Output, layout: Layout) -> None:
    """The lines that begin a recording."""
    put(output, RECORDING_FORMAT)
    put_word(output, VERSION)
    put_word(output, layout.brain)
    end_line(output)
    declare(output, layout, 0, layout.first_param - 1)
    declare(output, layout, layout.first_output, layout.first_table)
    declare(output, layout, layout.first_memory, layout.first_output)
    declare(output, layout, layout.first_param, layout.first_memory)
    declare(output, layout, layout.first_table, layout.first_constant)
