"""A recording's tables, which are kept as their changes until a step needs them whole."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gumption.runtime.snapshot import Floats, Ids

_MOST_CHANGES = 64  # before a whole copy is kept


@dataclass(frozen=True, eq=False)
class TableVersion:
    """A table as it was at some step."""

    size: int
    base: Floats
    changes: tuple[tuple[Ids, Floats], ...] = ()  # places and their values

    def changed(self, size: int, places: Ids, values: Floats) -> TableVersion:
        if size != self.size or len(self.changes) == _MOST_CHANGES:
            return TableVersion(size, whole(self), ((places, values),))
        return TableVersion(size, self.base, (*self.changes, (places, values)))


EMPTY = TableVersion(0, np.empty(0))


@lru_cache(maxsize=32)
def whole(version: TableVersion) -> Floats:
    table, kept = np.zeros(version.size), version.base[: version.size]
    table[: len(kept)] = kept
    for places, values in version.changes:
        table[places] = values
    return table
