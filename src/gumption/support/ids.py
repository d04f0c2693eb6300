"""Finding the rows of a crowd's members from their ids."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.support.arrays import masked_as_nan
from gumption.support.errors import BrainError


def rows_of(known: NDArray[np.int64], ids: ArrayLike, noun: str) -> NDArray[np.intp]:
    """Where `ids`, or the members of a Boolean mask, are among the ascending ids `known`."""
    wanted = np.atleast_1d(masked_as_nan(ids))
    if wanted.dtype == bool and wanted.shape == known.shape:
        return np.flatnonzero(wanted)
    if wanted.ndim != 1 or (wanted.size and wanted.dtype.kind not in "iu"):
        raise BrainError(f"ids must be whole numbers, or a mask of {len(known):,} Booleans")
    rows = known.searchsorted(wanted)
    is_unknown = known.take(rows, mode="clip") != wanted if len(known) else rows == 0
    if np.count_nonzero(is_unknown):
        raise BrainError(f"there is no {noun} with the id {wanted[is_unknown][0]}")
    if len(rows) > 1 and np.count_nonzero(rows[1:] <= rows[:-1]):
        ordered = np.sort(wanted)
        if (repeats := ordered[1:][ordered[1:] == ordered[:-1]]).size:
            raise BrainError(f"the id {repeats[0]} was given twice")
    return rows
