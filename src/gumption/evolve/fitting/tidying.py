"""Making fitted values fit to read: needless changes are undone, and needless digits dropped."""

from __future__ import annotations

from collections.abc import Iterator
from math import ceil, floor, log10

import numpy as np
from numpy.typing import NDArray

from gumption.evolve.checks import Floats
from gumption.evolve.fitting.problem import Problem

_COST = 0.01  # the share of the loss that all of it may add
_MOST_DIGITS = 14
_SAMPLE = 20_000


class Tidier:
    """`floor` is a loss too small to matter."""

    def __init__(self, problem: Problem, genes: Floats, floor: float) -> None:
        self._problem, self._space, self._floor = problem, problem.space, floor
        self._samples = [_SAMPLE, None] if len(problem.fitted) > _SAMPLE else [None]
        self._losses = [problem.fitted_loss(genes, rows) for rows in self._samples]
        self.genes = genes

    def tidy(self, is_evolved: NDArray[np.bool_]) -> Floats:
        space = self._space
        moved = self.genes != space.start
        share = _COST / max(1, int(moved.sum()))
        if self._accepts(space.start, _COST / 2):
            return self.genes
        for _ in range(2):  # one gene may have mattered only because of another
            for gene in np.flatnonzero((self.genes != space.start) & ~space.is_weight):
                allowed = self._problem.chance_gain if is_evolved[gene] else share
                self._changes(gene, space.start[gene], allowed)
            if not is_evolved.any():
                break
        moved = self.genes != space.start
        for decimals in range(2, _MOST_DIGITS) if (moved & space.is_weight).any() else ():
            rounded = self.genes.round(decimals) + 0.0
            if self._accepts(np.where(moved & space.is_weight, rounded, self.genes), _COST / 2):
                break
        for gene in np.flatnonzero(moved & ~space.is_weight & ~space.is_discrete):
            values = _shorter(float(self.genes[gene]), space.spread[gene], is_evolved[gene])
            any(self._changes(gene, value, share) for value in values)
        return self.genes

    def _changes(self, gene: np.intp, value: float, share: float) -> bool:
        genes = self.genes.copy()
        genes[gene] = value
        return self._accepts(genes, share)

    def _accepts(self, genes: Floats, share: float) -> bool:
        """Take these values if they add no more than this share to the loss."""
        if not self._space.allows(genes[None])[0]:
            return False
        losses = []
        for rows, before in zip(self._samples, self._losses, strict=True):
            losses.append(self._problem.fitted_loss(genes, rows))
            if losses[-1] > before * (1 + (_COST if rows else share)) + self._floor:
                return False
        self.genes, self._losses = genes, losses
        return True


def _shorter(value: float, spread: float, both_ways: bool) -> Iterator[float]:
    """The value with ever more digits. A threshold may be right only above it, or only below."""
    first = -floor(log10(spread))
    seen = set()
    for decimals in range(first, first + _MOST_DIGITS):
        scaled = value * 10.0**decimals
        for ticks in (round(scaled), floor(scaled), ceil(scaled))[: 3 if both_ways else 1]:
            if (short := float(f"{ticks}e{-decimals}")) not in seen:
                seen.add(short)
                yield short
