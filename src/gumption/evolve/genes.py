"""The numbers that evolution may change, and the subjects that are built from their values."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.evolve.checks import MAX_GENES, Floats, frozen
from gumption.support.arrays import masked_as_nan


class Genes:
    """Where each gene starts, how far to look at first (`spread`), and its bounds.

    Each setting is one value for all genes, or one for each. The spread defaults to a quarter of
    the range, or else to 0.5. A `discrete` gene picks a whole number from `low` to `high`.
    """

    def __init__(
        self,
        start: ArrayLike,
        *,
        spread: ArrayLike | None = None,
        low: ArrayLike = -np.inf,
        high: ArrayLike = np.inf,
        discrete: ArrayLike = False,
        names: Sequence[str] = (),
    ) -> None:
        self.start = frozen(masked_as_nan(start).astype(np.float64))
        if self.start.ndim != 1 or not 1 <= self.start.size <= MAX_GENES:
            raise ValueError(
                f"start must be a flat list of 1 to {MAX_GENES:,} numbers, "
                f"not one of shape {self.start.shape}"
            )
        self.names = tuple(names)
        if len(self.names) not in (0, len(self)):
            raise ValueError(f"there are {len(self.names)} names for {len(self)} genes")
        self.low = self._each("low", low)
        self.high = self._each("high", high)
        self.discrete: NDArray[np.bool_] = self._each("discrete", discrete) != 0
        self._require(np.isfinite(self.start), "its start must be finite")
        self._require(self.low < self.high, "low must be below high")
        self._require(
            (self.low <= self.start) & (self.start <= self.high), "it starts outside low..high"
        )
        width = self.high - self.low
        if spread is None:
            spread = np.where(np.isfinite(width), width / 4, 0.5)
        self.spread = self._each("spread", spread)
        self._require((self.spread > 0) & np.isfinite(self.spread), "its spread must be above 0")
        numbers = np.stack([self.start, self.low, self.high])
        self._require(
            ~self.discrete | (np.isfinite(width) & (numbers == np.rint(numbers)).all(axis=0)),
            "it is discrete, so its start, low and high must be whole numbers",
        )

    def __len__(self) -> int:
        return self.start.size

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Genes) and np.array_equal(table_of(self), table_of(other))

    def __repr__(self) -> str:
        return f"<{len(self)} genes>"

    def _each(self, name: str, value: ArrayLike) -> Floats:
        array = masked_as_nan(value).astype(np.float64)
        if array.shape not in ((), self.start.shape):
            raise ValueError(f"{name} must be one number or {len(self)}, not {array.size}")
        return frozen(np.broadcast_to(array, self.start.shape).copy())

    def _require(self, holds: NDArray[np.bool_], cause: str) -> None:
        if not holds.all():
            index = int(np.argmin(holds))
            raise ValueError(f"gene {self.names[index] if self.names else index}: {cause}")


def table_of(genes: Genes) -> Floats:
    return np.stack([genes.start, genes.spread, genes.low, genes.high, genes.discrete])


def from_table(table: Floats) -> Genes:
    start, spread, low, high, discrete = table
    return Genes(start, spread=spread, low=low, high=high, discrete=discrete)


def nearest(genes: Genes, genomes: Floats) -> Floats:
    """The closest values that the genes can take."""
    legal: Floats = np.where(genes.discrete, np.rint(genomes), genomes).clip(genes.low, genes.high)
    return legal


def weight_spread(fan_in: ArrayLike) -> Floats:
    """The spread of a neuron's weights: less when it has many inputs, or it would saturate."""
    spread: Floats = np.minimum(0.5, 1.5 / np.sqrt(fan_in))
    return spread


def reflect(values: Floats, low: Floats, high: Floats) -> Floats:
    """Bounce values off their bounds. Clipping would pile them up there instead."""
    outside = (values < low) | (values > high)
    if not outside.any():
        return values
    stray = values[outside]
    low, high = (np.broadcast_to(bound, values.shape)[outside] for bound in (low, high))
    near, far = np.where(stray < low, (low, high), (high, low))
    width = high - low
    travel = np.abs(stray - near) % (2 * width)
    inwards = np.where(travel > width, 2 * width - travel, travel)
    result = values.copy()
    result[outside] = np.clip(near + np.copysign(inwards, far - near), low, high)
    return result


class Subject(ABC):
    """Something to evolve. Set `genes` and write `build`; evolution does the rest."""

    genes: Genes

    @abstractmethod
    def build(self, genome: Floats) -> Any:
        """The thing that these values of the genes describe."""

    def candidate(self, genome: Floats) -> Any:
        """What a fitness function is given. Override it if a stand-in is cheaper than `build`."""
        return self.build(genome)

    def crowd(self, genomes: Floats, seed: int) -> Any:
        """Many genomes as one thing to score. Member k should use the random seed `seed + k`."""
        return [self.candidate(genome) for genome in genomes]

    def _tested(self, test: Callable[[Any], float], genome: Floats) -> float:
        """A candidate's score, or NaN if it came to a step that a game could not take."""
        return test(self.candidate(genome))

    def _forgiving(self, genome: Floats, faulted: set[int]) -> Any:
        """A candidate that carries on after such a step, and adds the agent's id to `faulted`."""
        return self.candidate(genome)

    def _copies(self, genomes: Floats, copies: int, seed: int) -> tuple[Any, Collection[int]]:
        """A `crowd` of each genome this many times, and its members that come to such a step."""
        return self.crowd(np.tile(genomes, (copies, 1)), seed), ()

    def _source_paths(self) -> list[str]:
        """The files that it was read from, which a checkpoint must not replace."""
        return []

    def _recipe(self) -> dict[str, Any]:
        """What a checkpoint needs to make this subject again, as JSON can hold it."""
        return {"kind": "custom", "class": type(self).__name__}


class Vector(Subject):
    """Plain numbers: a genome stands for itself."""

    def __init__(self, genes: Genes) -> None:
        self.genes = genes

    def build(self, genome: Floats) -> Floats:
        return genome.copy()

    def crowd(self, genomes: Floats, seed: int) -> Floats:
        return genomes.copy()

    def _recipe(self) -> dict[str, Any]:
        return {"kind": "vector"}
