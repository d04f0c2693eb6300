"""A scored generation, its summary, and what a method of search must do with it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gumption.evolve.checks import Floats

Arrays = dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Generation:
    genomes: Floats
    scores: Floats

    @cached_property
    def order(self) -> NDArray[np.intp]:
        """Rows from fittest to least fit. NaN comes last, and the earlier row wins a tie."""
        return np.argsort(-self.scores, kind="stable")


class Method(Protocol):
    """A search whose whole state is named arrays, which it never changes in place.

    So a checkpoint is those arrays, and an interrupted step leaves the last state whole.
    """

    population: int
    settings: dict[str, float]

    def begin(self) -> Arrays:
        """The state before any score."""

    def propose(
        self, state: Arrays, last: Generation | None, random: np.random.Generator
    ) -> tuple[Floats, Arrays]:
        """The genomes to score, and notes for `learn`.

        Row 0 is the fittest of `last`, or at first the genes' own start.
        """

    def learn(self, state: Arrays, notes: Arrays, scores: Floats) -> Arrays:
        """The next state."""


class Scored(NamedTuple):
    """A genome and the fitness that it scored."""

    genome: Floats
    fitness: float


class Result(NamedTuple):
    """One generation's scores in brief, leaving out NaN. The first generation is 1."""

    generation: int
    best: float
    mean: float
    worst: float


def summarise(number: int, known: list[float]) -> Result:
    if not known:
        return Result(number, math.nan, math.nan, math.nan)
    return Result(number, max(known), sum(known) / len(known), min(known))
