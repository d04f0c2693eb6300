"""Reading `net` blocks, whose weights stand inline, come from a file or start at random."""

from __future__ import annotations

import random
from collections.abc import Iterator
from dataclasses import replace

from gumption.formats.brain.expressions import expression
from gumption.formats.brain.layers import LayerPlan, read_plans
from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.tokens import Cursor
from gumption.formats.brain.uses import Files
from gumption.formats.weights import read_layers
from gumption.model import Layer, Network
from gumption.support.errors import BrainError, Place

_EXAMPLE = "Write it like 'net driver from speed, gap to steer, throttle'."


def read_network(
    cursor: Cursor, body: Iterator[Cursor], symbols: SymbolTable, files: Files
) -> Network:
    cursor.take()
    name = cursor.name("the name of the net")
    place = cursor.place(name)
    cursor.expect("from", _EXAMPLE)
    inputs = [expression(cursor, symbols)]
    while cursor.accept(","):
        inputs.append(expression(cursor, symbols))
    cursor.expect("to", _EXAMPLE)
    targets = cursor.names("the name of an output")
    cursor.finish(_EXAMPLE)
    for target in targets:
        symbols.write_number(target.text, cursor.place(target))
    settings: dict[str, Cursor] = {}
    plans = read_plans(_without_settings(body, settings), symbols, len(inputs))
    files.count_weights(sum(plan.size * plan.inputs for plan in plans), place)
    if "weights" in settings:
        layers = _from_file(settings["weights"], files, plans, len(inputs))
    else:
        seed = 0
        if line := settings.get("seed"):
            seed = line.whole_number("the seed", 0, 2**32 - 1)
            line.finish()
        generator = random.Random(seed)
        layers = [plan.layer() if plan.rows else plan.at_random(generator) for plan in plans]
    if not layers:
        raise BrainError(f"'{name.text}' has no layers", place, "Indent 'layer 4 tanh' below it.")
    if len(layers[-1].weights) != len(targets):
        raise BrainError(
            f"the last layer has {len(layers[-1].weights)} neurons for {len(targets)} outputs",
            layers[-1].place,
            f"End the net with 'layer {len(targets)}'.",
        )
    outputs = tuple(target.text for target in targets)
    return Network(name.text, tuple(inputs), tuple(layers), outputs, place=place)


def _without_settings(body: Iterator[Cursor], settings: dict[str, Cursor]) -> Iterator[Cursor]:
    for line in body:
        if line.token.key not in ("weights", "seed"):
            yield line
        elif settings:
            raise line.error("the net already has its weights or its seed", "Keep one of the two.")
        else:
            settings[line.take().key] = line


def _from_file(line: Cursor, files: Files, plans: list[LayerPlan], inputs: int) -> list[Layer]:
    name = line.name("a file name in quotes")
    line.finish('Put the file name in quotes: weights "driver.weights".')
    place = line.place(name)
    layers = read_layers(files.find(name.text, place))
    if len(layers[0].weights[0]) != inputs:
        raise BrainError(
            f"'{name.text}' takes {len(layers[0].weights[0])} inputs, but the net has {inputs}",
            place,
            "Use the weights that were made for this net.",
        )
    places: list[Place | None] = [plan.place for plan in plans] or [place] * len(layers)
    for plan in plans:
        if plan.rows:
            raise BrainError("this layer has rows as well as a file", plan.place, "Keep one.")
    shapes = [(len(layer.weights), layer.activation, layer.biases is not None) for layer in layers]
    if plans and shapes != [(plan.size, plan.activation, plan.has_biases) for plan in plans]:
        found = ", ".join(f"{size} {how}{'' if b else ' without bias'}" for size, how, b in shapes)
        raise BrainError(
            f"'{name.text}' has other layers than this net: {found}",
            place,
            "Make the 'layer' lines agree with it, or leave them out.",
        )
    return [replace(layer, place=where) for layer, where in zip(layers, places, strict=True)]
