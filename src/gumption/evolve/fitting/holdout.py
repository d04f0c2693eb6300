"""Which rows are kept back, to test a fit."""

from __future__ import annotations

from typing import Any

import numpy as np

from gumption.evolve.checks import Mask, real

_STRETCHES = 50


def held_out(size: int, holdout: Any, seed: int, *, is_play: bool) -> Mask:
    """Neighbouring steps of play are nearly the same, so those are held out in stretches."""
    if np.ndim(holdout):
        mask = np.asarray(holdout)
        if mask.dtype != bool or mask.shape != (size,) or mask.all():
            raise ValueError(f"holdout must be a fraction, or {size:,} Booleans with some false")
        return mask
    if not 0 <= real("holdout", holdout) < 1:
        raise ValueError(f"holdout must be from 0 up to but not including 1, not {holdout!r}")
    pieces = min(size, _STRETCHES) if is_play else size
    is_held = np.random.default_rng(seed).permutation(pieces) < int(holdout * pieces + 1e-9)
    return is_held[np.arange(size) * pieces // size]
