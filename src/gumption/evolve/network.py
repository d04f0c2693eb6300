"""A dense network on its own. It is a small brain inside, so it runs on the same engine."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.evolve.checks import Floats, frozen, whole
from gumption.evolve.genes import Genes, Subject, weight_spread
from gumption.model import (
    Declaration,
    Define,
    Expression,
    Input,
    Layer,
    Model,
    Name,
    Number,
    Param,
    Statement,
    Variable,
)
from gumption.model import Network as NetworkStatement
from gumption.model.vocabulary import NEURON_ACTIVATIONS
from gumption.support import old_pickles, pickles
from gumption.support.arrays import masked_as_nan
from gumption.support.errors import suggest
from gumption.support.files import StrPath
from gumption.support.limits import NETWORK_WEIGHTS

if TYPE_CHECKING:
    from gumption import Agent, Brain
    from gumption.evolve.brains.candidate import BrainTemplate, Candidate


class Network:
    """A small dense neural network. Call it with a row of inputs.

    `sizes` counts the inputs, then the neurons of each layer.
    `activation` and `biases` are one setting for all layers, or one each. With `feedback`, that
    many of the last outputs come back as extra inputs to the next call. `weights` is a flat list
    of each neuron's weights and then its bias; without it, `seed` picks small random weights.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        *,
        activation: str | Sequence[str] = "tanh",
        biases: bool | Sequence[bool] = True,
        feedback: int = 0,
        weights: ArrayLike | None = None,
        seed: int = 0,
    ) -> None:
        architecture = self._architecture = Architecture.checked(
            sizes, activation, biases, feedback
        )
        fan_ins, is_bias = architecture.roles()
        if weights is None:
            draws = np.random.default_rng(whole("seed", seed, 0)).uniform(-1, 1, len(fan_ins))
            weights = np.where(is_bias, 0, draws / np.sqrt(fan_ins))
        self._weights = frozen(masked_as_nan(weights).astype(np.float64))
        if self._weights.shape != fan_ins.shape or not np.isfinite(self._weights).all():
            raise ValueError(f"weights must be a flat list of {len(fan_ins)} finite numbers")

    def __call__(self, inputs: ArrayLike) -> Floats:
        row = self._architecture.rows(inputs, ndim=1).tolist()
        if not self._architecture.feedback:
            return np.array(self._candidate(*row))
        return np.array(self._agent.step(dict(zip(self._architecture.inputs, row, strict=True))))

    def __repr__(self) -> str:
        sizes = "-".join(map(str, self.sizes))
        return f"<Network {sizes} {', '.join(self._architecture.activations)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        state = {**self._architecture.arguments(), "weights": self._weights}
        return pickles.reduce("network" if type(self) is Network else type(self), state)

    def __setstate__(self, state: dict[str, Any]) -> None:
        Network.__init__(self, **old_pickles.network_state(state))

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of inputs, then of the neurons in each layer."""
        return self._architecture.sizes

    @property
    def weights(self) -> Floats:
        """Each neuron's weights and then its bias, in one flat, read-only array."""
        return self._weights

    def evaluate(self, rows: ArrayLike) -> Floats:
        """A row of outputs for each row of inputs, each with nothing fed back yet."""
        columns = dict(
            zip(self._architecture.inputs, self._architecture.rows(rows, ndim=2).T, strict=True)
        )
        return np.column_stack(list(self._candidate.evaluate(columns).values()))

    def reset(self) -> None:
        """Forget what was fed back."""
        if self._architecture.feedback:
            self._agent.reset()

    def to_brain(
        self, *, inputs: Sequence[str] | None = None, outputs: Sequence[str] | None = None
    ) -> Brain:
        """The same network as a brain to explain, save or export, by default x1... to y1..."""
        from gumption import Brain

        return Brain(self._architecture.model(map(Number, self._weights.tolist()), inputs, outputs))

    def save(self, path: StrPath) -> None:
        """Write a weights file, which a `net` block can name too."""
        from gumption.formats.weights import write_layers

        write_layers(path, self._architecture.layers(map(Number, self._weights.tolist())))

    @classmethod
    def load(cls, path: StrPath, *, feedback: int = 0) -> Network:
        """Read a weights file. It holds the layers only, so give any `feedback` again."""
        from gumption.formats.weights import read_layers

        layers = read_layers(path)
        fed = len(layers[0].weights[0])
        numbers = (
            number
            for layer in layers
            for neuron, row in enumerate(layer.weights)
            for number in (*row, *(layer.biases or ())[neuron : neuron + 1])
        )
        return cls(
            [fed - whole("feedback", feedback, 0, fed - 1), *(len(x.weights) for x in layers)],
            activation=[layer.activation for layer in layers],
            biases=[layer.biases is not None for layer in layers],
            feedback=feedback,
            weights=[number.value for number in numbers if isinstance(number, Number)],
        )

    @cached_property
    def _candidate(self) -> Candidate:
        from gumption.evolve.brains.candidate import Candidate

        return Candidate(_template_for(self._architecture), self._weights, self.to_brain)

    @cached_property
    def _agent(self) -> Agent:
        return self._candidate.agent()


class NetworkCrowd:
    """Networks of one shape, each with its own weights."""

    def __init__(self, architecture: Architecture, weights: Floats) -> None:
        self._wiring = architecture  # saved pickles have this name, here and in the subject
        self._crowd = _template_for(architecture).crowd(weights, 0)

    def __len__(self) -> int:
        return len(self._crowd)

    def step(self, inputs: ArrayLike) -> Floats:
        """A row of outputs for each network, from a row of inputs each or one row for all."""
        rows = self._wiring.rows(inputs, ndim=1 if np.ndim(inputs) == 1 else 2)
        results = self._crowd.step(dict(zip(self._wiring.inputs, rows.T, strict=True)))
        return np.array(list(results.values())).T

    def reset(self) -> None:
        self._crowd.reset()


class NetworkSubject(Subject):
    def __init__(self, network: Network) -> None:
        self._wiring = network._architecture
        self.genes = Genes(network.weights, spread=weight_spread(self._wiring.roles()[0]))

    def _recipe(self) -> dict[str, Any]:
        return {"kind": "network", "shape": self._wiring.arguments()}

    def build(self, genome: Floats) -> Network:
        return Network(**self._wiring.arguments(), weights=genome)

    def crowd(self, genomes: Floats, seed: int) -> NetworkCrowd:
        return NetworkCrowd(self._wiring, genomes)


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
        if sum(fan_in * size for fan_in, size, _ in architecture._layer_shapes()) > NETWORK_WEIGHTS:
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
        fan_ins = [
            np.full((fan_in + bias) * size, fan_in) for fan_in, size, bias in self._layer_shapes()
        ]
        is_bias = [
            np.tile(np.arange(fan_in + bias) == fan_in, size)
            for fan_in, size, bias in self._layer_shapes()
        ]
        return np.concatenate(fan_ins), np.concatenate(is_bias)

    def layers(self, weights: Iterable[Expression]) -> tuple[Layer, ...]:
        supply, layers = iter(weights), []
        for (fan_in, size, bias), activation in zip(
            self._layer_shapes(), self.activations, strict=True
        ):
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
            NetworkStatement("network", sources, self.layers(weights), (*plain, *kept.values())),
            *(Define(name, Name(memory), is_output=True) for name, memory in kept.items()),
        )
        return Model("network", parts)

    def _layer_shapes(self) -> list[tuple[int, int, bool]]:
        fan_ins = (self.sizes[0] + self.feedback, *self.sizes[1:-1])
        return list(zip(fan_ins, self.sizes[1:], self.biases, strict=True))


@lru_cache(maxsize=16)
def _template_for(architecture: Architecture) -> BrainTemplate:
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
