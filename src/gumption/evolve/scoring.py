"""Scoring a generation, here or spread over an executor's workers."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gumption.evolve.checks import Floats, as_score, as_scores
from gumption.evolve.genes import Subject

if TYPE_CHECKING:
    from concurrent.futures import Executor

Fitness = Callable[..., Any]

# Batches depend on the population alone, so results cannot depend on the number of workers.
_BATCHES = 32
_CROWD_BATCHES = 8  # a crowd pays its overhead once a step, so it gains from being large


class Scorer:
    def __init__(
        self,
        subject: Subject,
        fitness: Fitness,
        *,
        crowd: bool,
        executor: Executor | None,
        chunk: int | None,
    ) -> None:
        if not callable(fitness):
            raise TypeError(f"fitness must be a function, not {fitness!r:.80}")
        self._subject = subject
        self._fitness = fitness
        self._score = _score_crowd if crowd else _score_each
        self._batches = _CROWD_BATCHES if crowd else _BATCHES
        self._executor = executor
        self._chunk = chunk

    def __call__(self, genomes: Floats, generation: int) -> Floats:
        fitness = for_generation(self._fitness, generation)
        if self._executor is None:
            return self._score(self._subject, fitness, genomes, 0)

        # Dask would otherwise answer a repeated batch from its cache, and hide a lucky score.
        is_dask = any(
            kind.__module__.startswith("distributed.") for kind in type(self._executor).__mro__
        )
        options = {"pure": False} if is_dask else {}
        size = self._chunk or -(-len(genomes) // self._batches)
        submit: Callable[..., Any] = partial(self._executor.submit, **options)
        futures = []
        try:
            for first in range(0, len(genomes), size):
                rows = genomes[first : first + size]
                futures.append(submit(self._score, self._subject, fitness, rows, first))
            return np.concatenate([future.result() for future in futures])
        except BaseException:
            for future in futures:
                future.cancel()
            raise


def for_generation(fitness: Fitness, generation: int) -> Fitness:
    """A function of the subject alone, which passes on `generation` if it is wanted."""
    try:
        is_wanted = "generation" in inspect.signature(fitness).parameters
    except ValueError:  # some built-in functions have no signature
        is_wanted = False
    return partial(fitness, generation=generation) if is_wanted else fitness


def _score_each(subject: Subject, fitness: Fitness, genomes: Floats, first: int) -> Floats:
    def test(candidate: Any) -> float:
        return as_score(fitness(candidate))

    return np.array([subject._tested(test, genome) for genome in genomes])


def _score_crowd(subject: Subject, fitness: Fitness, genomes: Floats, first: int) -> Floats:
    crowd, faulted = subject._copies(genomes, 1, first)
    scores = as_scores(fitness(crowd), len(genomes))
    scores[[member for member in faulted if member < len(scores)]] = np.nan
    return scores
