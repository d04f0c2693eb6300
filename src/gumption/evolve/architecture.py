"""The shape of a standalone network, and the small model that runs it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.evolve.checks import Floats, whole
from gumption.model import (
    Declaration,
    Define,
    Expression,
    Input,
    Layer,
    Model,
    Name,
    Network,
    Number,
    Param,
    Statement,
    Variable,
)
from gumption.model.vocabulary import NEURON_ACTIVATIONS
from gumption.support.arrays import masked_as_nan
from gumption.support.errors import suggest
from gumption.support.limits import NETWORK_WEIGHTS

if TYPE_CHECKING:
    from gumption.evolve.brains.candidate import BrainTemplate


@dataclass(frozen=True)
class Architecture:
    sizes: tuple[int, ...]
    activations: tuple[str, ...]
    biases: tuple[bool, ...]
    feedback: int

    @classmethod
    def checked(cls, sizes: Any, activation: Any, biases: Any, feedback: Any) -> Architecture:
        if np.ndim(sizes) != 1 or len(sizes) < 2:
            raise ValueError(
                f"sizes must list the inputs and each layer, like [4, 8, 2]: {sizes!r}"
            )
        counts = tuple(whole("each size", size, 1, NETWORK_WEIGHTS) for size in sizes)
        activations = _per_layer("activation", activation, len(counts) - 1)
        for name in activations:
            if name not in NEURON_ACTIVATIONS:
                fix = suggest(str(name), NEURON_ACTIVATIONS)
                raise ValueError(f"There is no activation called {name!r}. {fix}")
        flags = tuple(map(bool, _per_layer("biases", biases, len(counts) - 1)))
        architecture = cls(counts, activations, flags, whole("feedback", feedback, 0, counts[-1]))
        if sum(fan_in * size for fan_in, size, _ in architecture._plans()) > NETWORK_WEIGHTS:
            raise ValueError(f"The network is over the limit of {NETWORK_WEIGHTS:,} weights.")
        return architecture

    def arguments(self) -> dict[str, Any]:
        """What `Network` takes to have this shape."""
        return {
            "sizes": self.sizes,
            "activation": self.activations,
            "biases": self.biases,
            "feedback": self.feedback,
        }

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return _names("x", self.sizes[0], None)

    def rows(self, inputs: ArrayLike, ndim: int) -> Floats:
        array = masked_as_nan(inputs).astype(np.float64, copy=False)
        if array.ndim != ndim or array.shape[-1] != self.sizes[0]:
            raise ValueError(
                f"This takes {'a row' if ndim == 1 else 'rows'} of {self.sizes[0]} inputs, "
                f"not an array of shape {array.shape}."
            )
        return array

    def roles(self) -> tuple[Floats, NDArray[np.bool_]]:
        """For each weight in order, how many inputs its neuron has, and whether it is a bias."""
        fan_ins = [np.full((fan_in + bias) * size, fan_in) for fan_in, size, bias in self._plans()]
        is_bias = [
            np.tile(np.arange(fan_in + bias) == fan_in, size)
            for fan_in, size, bias in self._plans()
        ]
        return np.concatenate(fan_ins), np.concatenate(is_bias)

    def layers(self, weights: Iterable[Expression]) -> tuple[Layer, ...]:
        supply, layers = iter(weights), []
        for (fan_in, size, bias), activation in zip(self._plans(), self.activations, strict=True):
            rows = [tuple(islice(supply, fan_in + bias)) for _ in range(size)]
            biases = tuple(row[-1] for row in rows) if bias else None
            layers.append(Layer(tuple(row[:fan_in] for row in rows), biases, activation))
        return tuple(layers)

    def model(
        self,
        weights: Iterable[Expression],
        inputs: Sequence[str] | None = None,
        outputs: Sequence[str] | None = None,
    ) -> Model:
        inputs, outputs = _names("x", self.sizes[0], inputs), _names("y", self.sizes[-1], outputs)
        plain = outputs[: len(outputs) - self.feedback]
        kept = {name: f"last_{name}" for name in outputs[len(plain) :]}
        sources = tuple(map(Name, (*inputs, *kept.values())))
        parts: tuple[Declaration | Statement, ...] = (
            *map(Input, inputs),
            *(Variable(name, is_output=True) for name in plain),
            *(Variable(memory, initial=0.0, persists=True) for memory in kept.values()),
            Network("network", sources, self.layers(weights), (*plain, *kept.values())),
            *(Define(name, Name(memory), is_output=True) for name, memory in kept.items()),
        )
        return Model("network", parts)

    def _plans(self) -> list[tuple[int, int, bool]]:
        fan_ins = (self.sizes[0] + self.feedback, *self.sizes[1:-1])
        return list(zip(fan_ins, self.sizes[1:], self.biases, strict=True))


@lru_cache(maxsize=16)
def template_for(architecture: Architecture) -> BrainTemplate:
    """The compiled code that all networks of one shape share."""
    from gumption.evolve.brains.candidate import BrainTemplate

    names = _names("w", len(architecture.roles()[0]), None)
    model = architecture.model(map(Name, names))
    params = (Param(name, Number(0.0)) for name in names)
    return BrainTemplate(replace(model, parts=(*model.parts, *params)), names)


def _per_layer(name: str, setting: Any, layers: int) -> tuple[Any, ...]:
    settings = tuple(setting) if np.ndim(setting) else (setting,) * layers
    if len(settings) != layers:
        raise ValueError(f"Give {name} once, or for each of {layers} layers, not {len(settings)}.")
    return settings


def _names(letter: str, count: int, given: Sequence[str] | None) -> tuple[str, ...]:
    if given is not None and (isinstance(given, str) or len(given) != count):
        raise ValueError(f"Give a list of {count} names, not {given!r}.")
    return tuple(given or (f"{letter}{index + 1}" for index in range(count)))
