"""Evolution, for the genes that have no slope: thresholds, durations, and cells that name a term.

Such a loss is a staircase, and most of the genes bear on rows of their own. So each is first tried
all across its range with the others held, and only then do they evolve together.

In play, one wrong wait puts all that follows out of step, and another wrong one can seem to mend
that. The loss is then a poor guide, so the search also tries for the longest agreement from the
start, which sets each gene right where it first matters.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from gumption.evolve.checks import Floats, Mask
from gumption.evolve.evolution import Evolution
from gumption.evolve.fitting.examples import Rows
from gumption.evolve.fitting.problem import Loss, Problem
from gumption.evolve.genes import Genes

_WORK, _WORK_IN_PLAY = 4e10, 5e11  # in one turn
_POPULATION = 64
_ROUGH, _CLOSE = 1, 6  # populations in a scan of one number
_MOST_SWEEPS = 20
_MOST_SCANNED = 100  # genes that are numbers
_MOST_GENERATIONS, _PATIENCE = 300, 25
_LEAST_GAIN = 0.01  # of the loss, for a sweep or a generation to count as progress
_NEARBY = np.geomspace(1e-4, 1, 12)  # in spreads
_LOSS, _HASTE = 0, 2  # what to lessen, among `Population.losses`


class Search:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._space = problem, problem.space
        self._random = np.random.default_rng(problem.seed)
        self.is_tried = np.zeros(len(self._space), bool)
        self.has_mattered = np.zeros(len(self._space), bool)  # some value changed the loss

    def improve(self, genes: Floats, is_free: Mask) -> Floats:
        if not (free := np.flatnonzero(is_free)).size:
            return genes
        is_discrete = self._space.is_discrete[free]
        numbers = free[~is_discrete]
        scanned = free if len(numbers) <= _MOST_SCANNED else free[is_discrete]
        self._work_left = _WORK_IN_PLAY if self._problem.comparison.is_play else _WORK
        self._population = self._problem.population(genes, is_free)
        self._best, self._losses = genes, self._population.losses(genes[None])[:, 0]
        self._sweep(scanned, _LOSS)
        if self._problem.comparison.is_play and not self._is_done:
            best, losses = self._best, self._losses
            self._sweep(scanned, _HASTE)
            self._sweep(scanned, _LOSS)
            if losses[_LOSS] <= self._losses[_LOSS]:
                self._best, self._losses = best, losses
        # The genetic algorithm changes a few genes at once, and CMA-ES follows long valleys.
        for method, evolved in (("ga", free), ("cma", numbers)):
            if len(numbers) > 1 and self._evolve(evolved, method):
                self._sweep(scanned, _LOSS)
        return self._best

    @property
    def _is_done(self) -> bool:
        return bool(self._losses[_LOSS] <= self._problem.floor or self._work_left < 0)

    def _tried(self, genomes: Floats, aim: int, least_gain: float = 0.0) -> Floats:
        """Their losses. The first of the best is kept, if it gains this share."""
        problem = self._problem
        self._work_left -= self._population.cost * max(len(genomes), _POPULATION)
        losses = np.where(self._space.allows(genomes), self._population.losses(genomes), np.inf)
        best = int(losses[aim].argmin())
        if losses[aim, best] < self._losses[aim] * (1 - least_gain):
            self._best, self._losses = genomes[best], losses[:, best]
        problem.report("evolution", Loss(*self._losses[:2].tolist()))
        found: Floats = losses[_LOSS]
        return found

    def _sweep(self, scanned: Rows, aim: int) -> None:
        """When a sweep gains little, look closer: a wait may be right only to within one step."""
        populations = [_ROUGH] if self._space.is_discrete[scanned].all() else [_ROUGH, _CLOSE]
        for _ in range(_MOST_SWEEPS):
            before = self._losses[aim]
            for group in self._groups(scanned):
                while self._scan(group, populations[0], aim) and len(group) > 1:
                    pass
            if not self._losses[aim] < before * (1 - _LEAST_GAIN):
                del populations[0]
            if self._is_done or not populations:
                break

    def _groups(self, scanned: Rows) -> Iterator[list[int]]:
        """As many cells at a time as fill a population, and then each number by itself."""
        is_cell = self._space.is_discrete[scanned]
        cells: list[int] = []
        for gene in scanned[is_cell].tolist():
            if cells and self._space.high[[*cells, gene]].sum() > _POPULATION:
                yield cells
                cells = []
            cells.append(gene)
        if cells:
            yield cells
        yield from ([gene] for gene in scanned[~is_cell].tolist())

    def _scan(self, group: list[int], populations: int, aim: int) -> bool:
        """Make the best change to any one of these genes, if there is a good one."""
        if self._is_done and self.is_tried[group].all():
            return False
        changes = [(gene, value) for gene in group for value in self._values(gene, populations)]
        changed = np.array([gene for gene, _ in changes])
        best, loss = self._best, self._losses[_LOSS]
        genomes = np.tile(best, (len(changes), 1))
        genomes[np.arange(len(changes)), changed] = [value for _, value in changes]
        is_cell = self._space.is_discrete[group[0]]
        least_gain = self._problem.chance_gain(is_scanned=True) if is_cell else 0
        losses = self._tried(genomes, aim, least_gain)
        self.is_tried[group] = True
        self.has_mattered[changed[np.isfinite(losses) & (losses != loss)]] = True
        return self._best is not best

    def _values(self, gene: int, populations: int) -> Floats:
        """Others to try, the nearest first."""
        space, now = self._space, self._best[gene]
        low, high, spread = space.low[gene], space.high[gene], space.spread[gene]
        if space.is_discrete[gene]:
            return np.setdiff1d(np.arange(high + 1), now)
        count = populations * _POPULATION - 2 * len(_NEARBY)
        steps = (np.arange(count) + self._random.random()) / count
        if np.isfinite(high - low):
            across = low + (high - low) * steps
        else:
            across = now + spread * np.sinh(12 * steps - 6)
        nearby = np.outer([-spread, spread], _NEARBY * self._random.uniform(1, 2))
        values: Floats = np.append(now + nearby, across).clip(low, high)
        return values[np.argsort(abs(values - now))]

    def _evolve(self, free: Rows, method: str) -> bool:
        """Whether that gained much. It goes on while the better genomes improve."""
        space, first, loss = self._space, self._best, self._losses[_LOSS]
        genes = Genes(
            first[free],
            spread=space.spread[free] / 2,
            low=space.low[free],
            high=space.high[free],
            discrete=space.is_discrete[free],
        )
        seed = int(self._random.integers(2**32))
        evolution = Evolution(genes, population=_POPULATION, method=method, seed=seed)
        record, last = np.inf, _PATIENCE
        while not self._is_done and evolution.generation < min(_MOST_GENERATIONS, last):
            genomes = np.tile(first, (_POPULATION, 1))
            genomes[:, free] = evolution.ask()
            losses = self._tried(genomes, _LOSS)
            evolution.tell(-losses)
            if (good := np.sort(losses)[_POPULATION // 8]) < record * (1 - _LEAST_GAIN):
                record, last = good, evolution.generation + _PATIENCE
        return bool(self._losses[_LOSS] < loss * (1 - _LEAST_GAIN))
