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
from gumption.portable.text import Output, code_at, end_line, number_in, number_text, put

FORMAT, RECORDING_FORMAT, VERSION = "gumption-save", "gumption-recording", "1"
CHECKSUM_BASE, CHECKSUM_MODULUS = 31, 1_000_003  # a prime, so any one wrong character shows
UNNAMED = "unnamed"

NOT_A_SAVE = "this is not a save of a brain"
OTHER_VERSION = "the save is in another version of the format"
DAMAGED = "the save is cut short or damaged"
OTHER_BRAIN = "the save is from another brain"
FIXED_PARAM = "the save changes a param that is a constant in this export"
BAD_PARAM = "a param is outside its range, or is no number"

_SPACE, _TILDE = 32, 126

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
    aliases: Sequence[str]  # a name as an earlier release saved it, and then as it is now
    alias_count: int


def word_end(text: str, at: int) -> int:
    while code_at(text, at) > _SPACE:
        at += 1
    return at


def next_word(text: str, at: int) -> int:
    """Where the word after this one starts, or else the end of the text."""
    at = word_end(text, at)
    code = code_at(text, at)
    while 0 < code <= _SPACE:
        at += 1
        code = code_at(text, at)
    return at


def after(text: str, at: int, prefix: str) -> int:
    """Where the text goes on if it has the prefix there, or else -1."""
    k = 0
    code = code_at(prefix, 0)
    while code != 0:
        if code_at(text, at + k) != code:
            return -1
        k += 1
        code = code_at(prefix, k)
    return at + k


def starts_with(text: str, at: int, prefix: str) -> bool:
    return after(text, at, prefix) >= 0


def is_word(text: str, at: int, word: str) -> bool:
    stop = after(text, at, word)
    return stop >= 0 and code_at(text, stop) <= _SPACE


def summed(checksum: int, text: str, at: int) -> int:
    """The checksum, after one more word."""
    code = code_at(text, at)
    while code > _SPACE:
        checksum = (checksum * CHECKSUM_BASE + code) % CHECKSUM_MODULUS
        at += 1
        code = code_at(text, at)
    return checksum


def save_line(output: Output, checksum: int, kind: str, name: str, value: str) -> int:
    put(output, kind)
    put_word(output, name)
    put_word(output, value)
    end_line(output)
    return summed(summed(summed(checksum, kind, 0), name, 0), value, 0)


def write_save(layout: Layout, output: Output, values: Floats, is_pinned: Flags) -> str:
    """Returns what is wrong, or "". A param is saved if it is pinned or differs from the file's."""
    for k in range(layout.first_param, layout.first_memory):
        if not layout.entries[k].low <= values[k] <= layout.entries[k].high:
            return BAD_PARAM
    save_line(output, 0, FORMAT, VERSION, layout.brain)
    checksum = summed(summed(0, VERSION, 0), layout.brain, 0)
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
    put_word(output, number_text(output, float(summed(checksum, "end", 0))))
    end_line(output)
    return ""


def next_line(text: str, at: int) -> int:
    return next_word(text, next_word(text, next_word(text, at)))


def is_whole(text: str, start: int) -> bool:
    """Whether the text is lines of three words, and then "end" and the right checksum."""
    checksum = 0
    words = 1
    at = next_word(text, start)
    while code_at(text, at) != 0:
        checksum = summed(checksum, text, at)
        following = next_word(text, at)
        if words % 3 == 0 and is_word(text, at, "end"):
            is_right = number_in(text, following, word_end(text, following)) == float(checksum)
            return is_right and code_at(text, next_word(text, following)) == 0
        at = following
        words += 1
    return False


def is_name(layout: Layout, text: str, at: int, name: str) -> bool:
    for k in range(layout.alias_count):
        if is_word(text, at, layout.aliases[2 * k]):
            return is_word(name, 0, layout.aliases[2 * k + 1])
    return is_word(text, at, name)


def entry_for(layout: Layout, text: str, line: int, likely: int) -> int:
    """The entry that a line is of, or -1. The search begins at the likely one."""
    name = next_word(text, line)
    for offset in range(layout.entry_count):
        k = (likely + offset) % layout.entry_count
        entry = layout.entries[k]
        if is_word(text, line, entry.kind) and is_name(layout, text, name, entry.name):
            return k
    return -1


def value_for(layout: Layout, entry: Entry, text: str, at: int) -> float:
    """What a saved word means now. An option that is gone gives the initial value."""
    for index in range(entry.option_count):
        if is_name(layout, text, at, layout.options[entry.first_option + index]):
            return float(index)
    x = entry.initial if entry.option_count > 0 else number_in(text, at, word_end(text, at))
    # The file may put the initial value outside its own range.
    if x == entry.initial or isnan(x):
        return x
    return min(max(x, entry.low), entry.high)


def is_declared(text: str, at: int) -> bool:
    """Whether a memory's name is neither hidden nor an item's, of which a list has many."""
    for k in range(at, word_end(text, at)):
        if starts_with(text, k, "%5B"):
            return False
    return not starts_with(text, at, "(")


def is_same_brain(layout: Layout, text: str, start: int, is_saved: Flags, unknown: int) -> bool:
    """A brain is known by its name. Under another, it must have exactly the same memory."""
    has_name = is_word(text, next_word(text, next_word(text, start)), layout.brain)
    if has_name and not is_word(layout.brain, 0, UNNAMED):
        return True
    missing = 0
    ours = 0
    common = 0
    for k in range(layout.first_memory, layout.first_output):
        missing += 0 if is_saved[k] else 1
        if is_declared(layout.entries[k].name, 0):
            ours += 1
            common += 1 if is_saved[k] else 0
    theirs = 0
    line = next_line(text, start)
    while not is_word(text, line, "end"):
        if not is_word(text, line, "param") and is_declared(text, next_word(text, line)):
            theirs += 1
        line = next_line(text, line)
    # Two brains with no name must share most of the memory that either declares.
    is_alike = 2 * common > min(ours, theirs) or ours + theirs == 0
    return unknown + missing == 0 or (has_name and is_alike)


def rescale(
    layout: Layout, machine: Machine, text: str, start: int, values: Floats, is_saved: Flags
) -> None:
    """If states were added or removed, the degrees of the rest are scaled to add up to 1."""
    held = 0
    line = next_line(text, start)
    while not is_word(text, line, "end"):
        if is_word(text, line, "memory") and starts_with(
            text, next_word(text, line), machine.prefix
        ):
            held += 1
        line = next_line(text, line)
    kept = 0
    for state in range(machine.states):
        kept += 1 if is_saved[machine.first + state * machine.places] else 0
    if kept == held and kept == machine.states:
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


def load_save(layout: Layout, text: str, values: Floats, is_saved: Flags) -> str:
    """Turns an agent's values into the save's, matched by name. Returns what is wrong, or ""."""
    start = 0
    # White space and a byte-order mark.
    while 0 < code_at(text, start) <= _SPACE or code_at(text, start) > _TILDE:
        start += 1
    if not is_word(text, start, FORMAT):
        return NOT_A_SAVE
    version = next_word(text, start)
    if code_at(text, version) != 0 and not is_word(text, version, VERSION):
        return OTHER_VERSION
    if not is_whole(text, start):
        return DAMAGED
    for k in range(layout.first_param, layout.entry_count):
        is_saved[k] = False
        entry = layout.entries[k]
        if not (is_word(entry.name, 0, "(random+1)") or is_word(entry.name, 0, "(random+2)")):
            values[k] = entry.initial
    unknown = 0
    found = layout.first_memory - 1
    line = next_line(text, start)
    while not is_word(text, line, "end"):
        name = next_word(text, line)
        value = next_word(text, name)
        is_number = not isnan(number_in(text, value, word_end(text, value)))
        is_memory = is_word(text, line, "memory") and (is_number or is_word(text, value, "nan"))
        is_param = is_word(text, line, "param") and is_number
        if not (is_memory or is_param or is_word(text, line, "choice")):
            return DAMAGED
        found = entry_for(layout, text, line, found + 1)
        if found >= 0:
            is_saved[found] = True
            values[found] = value_for(layout, layout.entries[found], text, value)
        elif not starts_with(text, name, "(last+"):
            unknown += 1
        line = next_word(text, value)
    if not is_same_brain(layout, text, start, is_saved, unknown):
        return OTHER_BRAIN
    for k in range(layout.first_constant, layout.entry_count):
        if values[k] != layout.entries[k].initial:
            return FIXED_PARAM
    for k in range(layout.machine_count):
        rescale(layout, layout.machines[k], text, start, values, is_saved)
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
