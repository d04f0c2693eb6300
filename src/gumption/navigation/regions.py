"""Which cells can reach each other, so that a hopeless search is never started twice."""

from __future__ import annotations

import numpy as np

from gumption.support.arrays import Array


class Regions:
    """Cells with different `merged[labels[row, col]]` have no path between them.

    The converse holds until the grid is edited. An edit only ever merges regions, which is local
    work. One that has been cut in two is found out by the first search that fails.
    """

    def __init__(self, is_open: Array) -> None:
        # Label the runs of open cells in each row, and join those that overlap in the next row.
        flat, width = is_open.ravel(), is_open.shape[1]
        edges = np.flatnonzero(flat[1:] != flat[:-1]) + 1
        starts = edges[::2]
        both = flat[:-width] & flat[width:]
        overlaps = np.flatnonzero(both[1:] > both[:-1]) + 1
        upper = starts.searchsorted(overlaps, "right") - 1
        lower = starts.searchsorted(overlaps + width, "right") - 1
        roots = np.arange(len(starts))
        while len(upper):
            np.minimum.at(roots, np.maximum(upper, lower), np.minimum(upper, lower))
            while not np.array_equal(higher := roots[roots], roots):
                roots = higher
            upper, lower = roots[upper], roots[lower]
            upper, lower = upper[upper != lower], lower[upper != lower]
        names, numbers = np.unique(roots, return_inverse=True)
        values = np.zeros(len(edges) + 1, np.int32)
        values[1::2] = numbers + 1
        lengths = np.diff(edges, prepend=0, append=flat.size)
        self.labels = values.repeat(lengths).reshape(is_open.shape)
        self.merged = np.arange(len(names) + 1)

    def of(self, cell: int) -> int:
        return int(self.merged.item(self.labels.item(cell)))

    def merge(self, window: tuple[slice, slice], was_open: Array, is_open: Array) -> None:
        """Join all that a window holds. It reaches one cell past the cells that have opened."""
        labels = self.labels[window]
        touching = np.unique(self.merged[labels[was_open & is_open]])
        if len(touching) > 1:
            self.merged[np.isin(self.merged, touching)] = touching[0]
        labels[is_open & ~was_open] = touching[0] if len(touching) else 0
