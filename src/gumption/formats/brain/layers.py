"""Layers as text, in a `net` block or a weights file: a heading, then a row for each neuron."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from random import Random

from gumption.formats.brain.expressions import atom
from gumption.formats.brain.formatting import aligned, atom_text
from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.tokens import Cursor
from gumption.model import Expression, Layer, Number
from gumption.model.vocabulary import NEURON_ACTIVATIONS
from gumption.support import limits
from gumption.support.errors import BrainError, Place

_ALIASES = {"linear": "identity", "sigmoid": "logistic", "sin": "sine"}


@dataclass
class LayerPlan:
    """A layer's heading and as many rows as were given. A row's bias comes last."""

    inputs: int
    size: int
    activation: str
    has_biases: bool
    place: Place | None = None
    rows: list[tuple[Expression, ...]] = field(default_factory=list)

    def layer(self) -> Layer:
        if len(self.rows) != self.size:
            raise BrainError(
                f"this layer has {self.size} neurons but {len(self.rows)} rows of weights",
                self.place,
                "Give each neuron one row.",
            )
        weights = tuple(row[: self.inputs] for row in self.rows)
        biases = tuple(row[-1] for row in self.rows) if self.has_biases else None
        return Layer(weights, biases, self.activation, place=self.place)

    def at_random(self, generator: Random) -> Layer:
        """Weights within ±1/√inputs and biases of 0. Python keeps `random()` the same for ever."""
        reach = self.inputs**-0.5
        weights = tuple(
            tuple(
                Number(round((2 * generator.random() - 1) * reach, 4)) for _ in range(self.inputs)
            )
            for _ in range(self.size)
        )
        biases = (Number(0.0),) * self.size if self.has_biases else None
        return Layer(weights, biases, self.activation, place=self.place)


def read_plans(lines: Iterable[Cursor], symbols: SymbolTable, inputs: int) -> list[LayerPlan]:
    plans: list[LayerPlan] = []
    weights = 0
    for line in lines:
        if plans and line.token.key != "layer":
            plans[-1].rows.append(_read_row(line, symbols, plans[-1]))
            continue
        plans.append(plan := _read_heading(line, plans[-1].size if plans else inputs))
        weights += plan.size * plan.inputs
        refuse_too_large(weights, plan.place)
    return plans


def refuse_too_large(weights: int, place: Place | None) -> None:
    if weights > limits.NETWORK_WEIGHTS:
        cause = f"the net is over the limit of {limits.NETWORK_WEIGHTS:,} weights"
        raise BrainError(cause, place, "Use smaller layers.")


def _read_heading(cursor: Cursor, inputs: int) -> LayerPlan:
    first = cursor.token
    example = "Write a layer like 'layer 4 tanh' or 'layer 4 relu without bias'."
    cursor.expect("layer", example)
    size = cursor.whole_number("the number of neurons", 1, limits.NETWORK_WEIGHTS)
    activation = "tanh"
    if not cursor.done and cursor.token.key != "without":
        activation = cursor.phrase("an activation", NEURON_ACTIVATIONS, _ALIASES)
    has_biases = not cursor.accept("without")
    if not has_biases and not cursor.accept("bias", "biases"):
        raise cursor.expected("'bias'", example)
    cursor.finish(example)
    return LayerPlan(inputs, size, activation, has_biases, cursor.since(first))


def _read_row(cursor: Cursor, symbols: SymbolTable, plan: LayerPlan) -> tuple[Expression, ...]:
    first = cursor.token
    if len(plan.rows) == plan.size:
        raise cursor.error(f"the layer has only {plan.size} neurons", "Give each neuron one row.")
    values: list[Expression] = []
    while not cursor.done:
        if len(values) == plan.inputs and cursor.peek().kind != "end":
            cursor.accept("bias")
        elif cursor.token.key == "bias" and "bias" not in symbols.declared:
            break
        values.append(atom(cursor, symbols))
        cursor.accept(",")
    if len(values) != plan.inputs + plan.has_biases:
        bias = "a bias" if plan.has_biases else "no bias"
        raise cursor.error(
            f"this row should have {plan.inputs} weights and {bias}",
            "Give one weight for each input of the layer. 'without bias' goes in its heading.",
            first,
        )
    return tuple(values)


def layer_heading(layer: Layer) -> str:
    without = " without bias" if layer.biases is None else ""
    return f"layer {len(layer.weights)} {layer.activation}{without}"


def layer_rows(layer: Layer) -> list[str]:
    """The rows in columns. Room is left for minus signs, so that the digits line up."""
    rows = [list(map(atom_text, row)) for row in layer.weights]
    if layer.biases is not None:
        for row, bias in zip(rows, layer.biases, strict=True):
            row += ["bias", atom_text(bias)]
    padded = [[text if text[0] == "-" else " " + text for text in row] for row in rows]
    return aligned(padded, gap=1)
