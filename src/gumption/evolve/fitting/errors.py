"""A fit's errors, as people read them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gumption.evolve.checks import Floats, Mask


class Step(NamedTuple):
    """Errors relative to those of a guess, over all outputs: 0 is perfect, and 1 is no use."""

    stage: str
    fitted: float
    held_out: float


class Error(NamedTuple):
    """A number's root mean square error, or the share of rows where a flag or choice is wrong."""

    fitted: float
    held_out: float


class Outcome(NamedTuple):
    """One output in every row. A flag's or a choice's values are indexes of its `options`."""

    options: tuple[str, ...]
    wanted: Floats
    before: Floats
    after: Floats

    def error(self, decided: Floats, is_held: Mask) -> Error:
        misses = decided != self.wanted if self.options else (decided - self.wanted) ** 2
        parts = (misses[rows & ~np.isnan(self.wanted)] for rows in (~is_held, is_held))
        means = [float(part.mean()) if part.size else np.nan for part in parts]
        return Error(*(means if self.options else np.sqrt(means).tolist()))
