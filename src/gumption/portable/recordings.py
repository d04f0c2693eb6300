"""The lines of a recording for one step. `runtime.recording` describes the format."""

from __future__ import annotations

from dataclasses import dataclass
from math import isnan

from gumption.portable import Floats, Ints
from gumption.portable.text import Output, end_line, number_text, put

UNKNOWN = "?"  # no option yet; in a recording, a value that was not read or worked out
CHANGES_IN_A_LINE = 64


@dataclass
class Sizes:
    """How many values an agent has of each kind."""

    inputs: int
    params: int
    memory: int
    outputs: int
    has_output: Ints  # 0 for one that is not worked out
    unrecorded: int = 0  # between the inputs and dt


def put_word(output: Output, word: str) -> None:
    put(output, " ")
    put(output, word)


def put_numbers(output: Output, values: Floats, first: int, count: int) -> None:
    for k in range(first, first + count):
        put_word(output, number_text(output, values[k]))


def is_as_left(sizes: Sizes, row: Floats, left: Floats) -> bool:
    for k in range(sizes.params + sizes.memory):
        x = row[sizes.inputs + sizes.unrecorded + 1 + k]
        if x != left[k] and not (isnan(x) and isnan(left[k])):
            return False
    return True


def write_step(
    output: Output,
    sizes: Sizes,
    agent_id: float,
    row: Floats,
    results: Floats,
    left: Floats,
    is_first: bool,
) -> None:
    """The row is the inputs, dt, the params and the memory that the step began with. The results
    are its outputs and the new memory. The params and memory that it leaves are kept in left.
    """
    first_param = sizes.inputs + sizes.unrecorded + 1
    if is_first or not is_as_left(sizes, row, left):
        put(output, "set")
        put_word(output, number_text(output, agent_id))
        put_numbers(output, row, first_param + sizes.params, sizes.memory)
        put_numbers(output, row, first_param, sizes.params)
        put_word(output, ";")
        end_line(output)
    put(output, "step")
    put_word(output, number_text(output, agent_id))
    put_numbers(output, row, first_param - 1, 1)
    for k in range(sizes.inputs):
        put_word(output, UNKNOWN if isnan(row[k]) else number_text(output, row[k]))
    for k in range(sizes.outputs):
        put_word(output, number_text(output, results[k]) if sizes.has_output[k] > 0 else UNKNOWN)
    put_numbers(output, results, sizes.outputs, sizes.memory)
    put_word(output, ";")
    end_line(output)
    for k in range(sizes.params):
        left[k] = row[first_param + k]
    for k in range(sizes.memory):
        left[sizes.params + k] = results[sizes.outputs + k]


def write_table(
    output: Output, index: int, table: Floats, size: int, seen: Floats, seen_size: int
) -> None:
    """What differs from the table as it was last written. That is kept in seen, which has room."""
    at = 0
    is_resized = size != seen_size
    while True:
        while at < min(size, seen_size) and table[at] == seen[at]:
            at += 1
        if at == size and not is_resized:
            return
        is_resized = False
        put(output, "rows")
        put_word(output, number_text(output, float(index)))
        put_word(output, number_text(output, float(size)))
        changes = 0
        while at < size and changes < CHANGES_IN_A_LINE:
            if at >= seen_size or table[at] != seen[at]:
                seen[at] = table[at]
                put_word(output, number_text(output, float(at)))
                put_word(output, number_text(output, table[at]))
                changes += 1
            at += 1
        put_word(output, ";")
        end_line(output)
