"""What a generation's scores come to."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from gumption.evolve.checks import Floats


class Scored(NamedTuple):
    genome: Floats
    fitness: float


class Result(NamedTuple):
    """One generation's scores in brief, leaving out NaN. The first generation is 1."""

    generation: int
    best: float
    mean: float
    worst: float


def summarise(generation: int, scores: Floats) -> Result:
    known = scores[~np.isnan(scores)]
    if not known.size:
        return Result(generation, math.nan, math.nan, math.nan)
    with np.errstate(all="ignore"):  # infinite scores are legal
        return Result(generation, float(known.max()), float(known.mean()), float(known.min()))
