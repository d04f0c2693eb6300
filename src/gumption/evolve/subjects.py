"""What can be evolved: anything that has genes and can be built from their values."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

from gumption.evolve.checks import Floats
from gumption.evolve.genes import Genes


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
        """Many genomes as one thing to score. Any chance in member k should follow seed + k."""
        return [self.candidate(genome) for genome in genomes]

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
