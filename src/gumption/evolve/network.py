"""A dense network on its own. It is a small brain inside, so it runs on the same engine."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gumption.evolve.architecture import Architecture, template_for
from gumption.evolve.checks import Floats, frozen, whole
from gumption.evolve.genes import Genes, Subject, weight_spread
from gumption.model import Number
from gumption.support import pickles
from gumption.support.arrays import masked_as_nan
from gumption.support.files import StrPath

if TYPE_CHECKING:
    from gumption import Agent, Brain
    from gumption.evolve.brains.candidate import Candidate


class Network:
    """`sizes` counts the inputs, then the neurons of each layer. Call it with a row of inputs.

    `activation` and `biases` are one setting for all layers, or one a layer. With `feedback`, that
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
        architecture = self._wiring = Architecture.checked(sizes, activation, biases, feedback)
        fan_ins, is_bias = architecture.roles()
        if weights is None:
            draws = np.random.default_rng(whole("seed", seed, 0)).uniform(-1, 1, len(fan_ins))
            weights = np.where(is_bias, 0, draws / np.sqrt(fan_ins))
        self._weights = frozen(masked_as_nan(weights).astype(np.float64))
        if self._weights.shape != fan_ins.shape or not np.isfinite(self._weights).all():
            raise ValueError(f"weights must be a flat list of {len(fan_ins)} finite numbers")

    def __call__(self, inputs: ArrayLike) -> Floats:
        row = self._wiring.rows(inputs, ndim=1).tolist()
        if not self._wiring.feedback:
            return np.array(self._member(*row))
        return np.array(self._agent.step(dict(zip(self._wiring.inputs, row, strict=True))))

    def __repr__(self) -> str:
        return f"<Network {'-'.join(map(str, self.sizes))} {', '.join(self._wiring.activations)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        state = {**self._wiring.arguments(), "weights": self._weights}
        return pickles.reduce("network" if type(self) is Network else type(self), state)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_wiring" in state:  # version 1
            state = {**state["_wiring"].arguments(), "weights": state["_weights"]}
        Network.__init__(self, **state)

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of inputs, then of the neurons in each layer."""
        return self._wiring.sizes

    @property
    def weights(self) -> Floats:
        """Each neuron's weights and then its bias, in one flat, read-only array."""
        return self._weights

    def evaluate(self, rows: ArrayLike) -> Floats:
        """A row of outputs for each row of inputs, each with nothing fed back yet."""
        columns = dict(zip(self._wiring.inputs, self._wiring.rows(rows, ndim=2).T, strict=True))
        return np.column_stack(list(self._member.evaluate(columns).values()))

    def reset(self) -> None:
        """Forget what was fed back."""
        if self._wiring.feedback:
            self._agent.reset()

    def to_brain(
        self, *, inputs: Sequence[str] | None = None, outputs: Sequence[str] | None = None
    ) -> Brain:
        """The same network as a brain to explain, save or export, by default x1... to y1..."""
        from gumption import Brain

        return Brain(self._wiring.model(map(Number, self._weights.tolist()), inputs, outputs))

    def save(self, path: StrPath) -> None:
        """Write a weights file, which a `net` block can name too."""
        from gumption.formats.weights import write_layers

        write_layers(path, self._wiring.layers(map(Number, self._weights.tolist())))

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
    def _member(self) -> Candidate:
        from gumption.evolve.brains.candidate import Candidate

        return Candidate(template_for(self._wiring), self._weights, self.to_brain)

    @cached_property
    def _agent(self) -> Agent:
        return self._member.agent()


class NetworkCrowd:
    """Networks of one shape, each with its own weights."""

    def __init__(self, architecture: Architecture, weights: Floats) -> None:
        self._wiring = architecture
        self._crowd = template_for(architecture).crowd(weights, 0)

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
        self._wiring = network._wiring
        self.genes = Genes(network.weights, spread=weight_spread(self._wiring.roles()[0]))

    def _recipe(self) -> dict[str, Any]:
        return {"kind": "network", "shape": self._wiring.arguments()}

    def build(self, genome: Floats) -> Network:
        return Network(**self._wiring.arguments(), weights=genome)

    def crowd(self, genomes: Floats, seed: int) -> NetworkCrowd:
        return NetworkCrowd(self._wiring, genomes)
