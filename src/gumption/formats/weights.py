"""The weights file: a network's layers as plain, versioned text.

gumption weights 1
inputs 2
layer 1 tanh
  0.5 -0.25 bias 0.1
"""

from __future__ import annotations

from collections.abc import Sequence
from math import isfinite

from gumption.formats.brain.blocks import blocks_of
from gumption.formats.brain.layers import layer_heading, layer_rows, read_plans
from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.tokens import Cursor
from gumption.model import Layer, Number
from gumption.support import limits
from gumption.support.errors import BrainError, Place, Source
from gumption.support.files import StrPath, write_atomically
from gumption.support.text import read_text

VERSION = 1

_FIRST_LINE = f"A weights file begins 'gumption weights {VERSION}'."


def read_layers(path: StrPath) -> tuple[Layer, ...]:
    """The layers in a weights file. Every weight and bias is a finite `Number`."""
    source = Source(str(path), read_text(path, limit=limits.FILE_BYTES))
    blocks = blocks_of(source)
    if not blocks or blocks[0].keyword != "gumption":
        raise BrainError(f"{path}: this is not a weights file", fix=_FIRST_LINE)
    lines = (line for block in blocks for line in block.statements())
    first = next(lines)
    first.take()
    first.expect("weights", _FIRST_LINE)
    first.version(VERSION)
    second = next(lines, None)
    plans = read_plans(lines, SymbolTable(), _read_inputs(second)) if second else []
    if not plans:
        end = Place(source, len(source.lines))
        raise BrainError("the file has no layers", end, "It may have been cut short.")
    layers = tuple(plan.layer() for plan in plans)
    _check_numbers(layers)
    return layers


def write_layers(path: StrPath, layers: Sequence[Layer]) -> None:
    """Save layers of `Number`s atomically, so that they read back bit for bit."""
    if not layers:
        raise BrainError("a weights file needs at least one layer")
    _check_numbers(layers)
    lines = [f"gumption weights {VERSION}", f"inputs {len(layers[0].weights[0])}"]
    for layer in layers:
        lines += [layer_heading(layer), *(f"  {row}" for row in layer_rows(layer))]
    write_atomically(path, "\n".join(lines) + "\n")


def _read_inputs(line: Cursor) -> int:
    line.expect("inputs", "Say how many there are, like 'inputs 6'.")
    count = line.whole_number("the number of inputs", 1, limits.NETWORK_WEIGHTS)
    line.finish()
    return count


def _check_numbers(layers: Sequence[Layer]) -> None:
    for layer in layers:
        for row in (*layer.weights, layer.biases or ()):
            for value in row:
                if not (isinstance(value, Number) and isfinite(value.value)):
                    cause = "a weights file holds only finite numbers"
                    raise BrainError(cause, value.place, "Write it in digits, such as 0.25.")
