"""The genetic algorithm of pcEvolve: rank selection, one-point crossover and mutation."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from gumption.evolve.checks import Floats, real
from gumption.evolve.generation import Arrays, Generation
from gumption.evolve.genes import Genes, nearest, reflect

# A mutation's size, in spreads, is log-uniform over these powers of ten. Bold and fine steps are
# then both on offer in every generation, and there is no step size to tune.
_STEP_POWERS = (-1.5, 0.7)


class Genetic:
    def __init__(
        self,
        genes: Genes,
        population: int | None = None,
        selection: float = 0.3,
        mutation: float | None = None,
    ) -> None:
        self._genes = genes
        self.population = population or 64
        self._selection = real("selection", selection, 0, 1)
        if self._selection == 0:
            raise ValueError("selection must be above 0, or only the least fit genome would breed")
        # A discrete gene has no fine step, so a child should change about one of those at most.
        usual = min(max(1.0, len(genes) / max(3, int(genes.discrete.sum()))), 16.0)
        self._mutation = usual if mutation is None else real("mutation", mutation, 0)
        self.settings = {"selection": self._selection, "mutation": self._mutation}
        self._is_bounded = bool(np.isfinite([genes.low, genes.high]).any())

    @cached_property
    def _tables(self) -> list[Floats]:
        """Generations take turns in these two: fresh pages would cost more than the breeding."""
        return [np.empty((self.population, len(self._genes))) for _ in range(2)]

    def begin(self) -> Arrays:
        return {}

    def learn(self, state: Arrays, notes: Arrays, scores: Floats) -> Arrays:
        return state

    def propose(
        self, state: Arrays, last: Generation | None, random: np.random.Generator
    ) -> tuple[Floats, Arrays]:
        if last is None:
            return self._scatter(random), {}
        survivors = max(1, self.population // 4)
        genomes = self._breed(last, survivors, random)
        self._mutate(genomes[survivors:], random)
        return genomes, {}

    def _scatter(self, random: np.random.Generator) -> Floats:
        genes = self._genes
        genomes = genes.start + genes.spread * random.standard_normal((self.population, len(genes)))
        margin = genes.discrete / 2  # gives the end options as wide a share as the others
        genomes = nearest(genes, reflect(genomes, genes.low - margin, genes.high + margin))
        genomes[0] = genes.start
        return genomes

    def _breed(self, last: Generation, survivors: int, random: np.random.Generator) -> Floats:
        """The survivors, then children with one parent's head and another's tail."""
        children, size = self.population - survivors, len(self._genes)
        # Rank r has probability p(1 − p)^r, and the last rank takes the remainder.
        ranks = np.minimum(random.geometric(self._selection, (2, children)), self.population) - 1
        heads, tails = last.order[ranks]
        cuts = random.integers(1, max(2, size), children)
        genomes = next(table for table in self._tables if table is not last.genomes)
        rows = np.concatenate([last.order[:survivors], heads])
        last.genomes.take(rows, axis=0, out=genomes, mode="clip")  # "raise" would buffer a copy
        # Slices of a memoryview cost a third of NumPy's, and a mask would touch every gene.
        new, old = genomes.reshape(-1).data, last.genomes.reshape(-1).data
        ends = np.arange(survivors + 1, self.population + 1), tails + 1
        bounds = (bound for end in ends for bound in ((end - 1) * size + cuts, end * size))
        for start, stop, source, source_stop in zip(*(b.tolist() for b in bounds), strict=True):
            new[start:stop] = old[source:source_stop]
        return genomes

    def _mutate(self, children: Floats, random: np.random.Generator) -> None:
        """Change each gene with probability mutation / genes, drawing only for those chosen."""
        genes = self._genes
        count = random.binomial(children.size, min(1.0, self._mutation / len(genes)))
        chosen = random.choice(children.size, count, replace=False, shuffle=False)
        rows = chosen // len(genes)
        columns = chosen - rows * len(genes)
        flat = children.reshape(-1)
        old = flat[chosen]
        sizes = 10 ** random.uniform(*_STEP_POWERS, len(children))
        new = old + sizes[rows] * genes.spread[columns] * random.standard_normal(count)
        if self._is_bounded:
            low, high, picks = genes.low[columns], genes.high[columns], genes.discrete[columns]
            new = reflect(new, low, high)
            options = (high - low + 1)[picks]
            shift = 1 + np.floor(random.random(len(options)) * (options - 1))  # never to itself
            new[picks] = low[picks] + ((old - low)[picks] + shift) % options
        flat[chosen] = new
