"""Making fitted values fit to read: needless changes are undone, and needless digits dropped."""

from __future__ import annotations

from collections.abc import Iterator
from math import ceil, floor, log10

import numpy as np

from gumption.evolve.checks import Floats, Mask
from gumption.evolve.fitting.problem import Problem

_COST = 0.01  # the share of the loss that all of it may add
_MOST_DIGITS = 14
_SAMPLE = 20_000


class Tidier:
    def __init__(self, problem: Problem, genes: Floats, is_evolved: Mask) -> None:
        self._problem, self._space, self._is_evolved = problem, problem.space, is_evolved
        self._samples = [_SAMPLE, None] if len(problem.fitted) > _SAMPLE else [None]
        self._genes, self._losses = genes, [problem.fitted_loss(genes, n) for n in self._samples]
        self._stakes = problem.stakes(genes)  # so that one output's noise does not blur another
        self._share = _COST / max(1, int(self._is_moved.sum()))  # that one gene may add

    @property
    def _is_moved(self) -> Mask:
        is_moved: Mask = self._genes != self._space.start
        return is_moved

    def tidied(self) -> Floats:
        if not self._changes(self._is_moved, self._space.start, _COST / 2):
            self._undo_what_chance_could_gain()
            self._round_weights()
            self._round_the_others()
        return self._genes

    def _undo_what_chance_could_gain(self) -> None:
        for _ in range(2):  # one gene may have mattered only because of another
            before = self._genes
            for gene in np.flatnonzero(self._is_moved & ~self._space.is_weight):
                chance = self._problem.chance_gain(is_scanned=self._is_evolved[gene])
                self._changes(gene, self._space.start, max(chance, self._share))
            if self._genes is before:
                return

    def _round_weights(self) -> None:
        """All alike, so that their columns line up."""
        if not (is_rounded := self._is_moved & self._space.is_weight).any():
            return
        for decimals in range(2, _MOST_DIGITS):
            rounded = self._genes.round(decimals) + 0.0  # and not −0
            if self._changes(is_rounded, rounded, _COST / 2):
                return

    def _round_the_others(self) -> None:
        space = self._space
        for gene in np.flatnonzero(self._is_moved & ~space.is_weight & ~space.is_discrete):
            value = float(self._genes[gene])
            for short in _shorter(value, space.spread[gene], both_ways=self._is_evolved[gene]):
                if self._changes(gene, np.full(len(space), short), self._share):
                    break

    def _changes(self, which: np.intp | Mask, values: Floats, share: float) -> bool:
        """Give some genes these values, if that adds no more than this share to their loss."""
        genes = self._genes.copy()
        genes[which] = values[which]
        share *= float(np.min(self._stakes[which], initial=1))
        if not self._space.allows(genes[None])[0]:
            return False
        losses = []
        for rows, before in zip(self._samples, self._losses, strict=True):
            losses.append(self._problem.fitted_loss(genes, rows))
            allowed = max(share, _COST) if rows else share  # a sample only weeds out the worst
            if losses[-1] > before * (1 + allowed) + self._problem.floor:
                return False
        self._genes, self._losses = genes, losses
        return True


def _shorter(value: float, spread: float, *, both_ways: bool) -> Iterator[float]:
    """The value with ever more digits. A threshold may be right only above it, or only below."""
    first = -floor(log10(spread))
    seen = set()
    for decimals in range(first, first + _MOST_DIGITS):
        scaled = value * 10.0**decimals
        for ticks in [round(scaled), floor(scaled), ceil(scaled)] if both_ways else [round(scaled)]:
            if (short := float(f"{ticks}e{-decimals}")) not in seen:
                seen.add(short)
                yield short
