"""How large a map may be."""

from __future__ import annotations

MAX_VERTICES = 16_385**2
MAX_SIDE = 2**20 + 1
#: Bytes that a file may hold besides its heights.
MAX_METADATA = 2**26
#: Of a height, up or down. Larger values are nearly always a file's mark for missing data.
MAX_HEIGHT = 1e20


def check_shape(rows: int, cols: int) -> None:
    if rows < 2 or cols < 2:
        raise ValueError(f"a map needs at least 2 × 2 heights, not {rows} × {cols}")
    if rows * cols > MAX_VERTICES or max(rows, cols) > MAX_SIDE:
        raise ValueError(
            f"a map of {rows:,} × {cols:,} heights is over the limit of {MAX_VERTICES:,} "
            f"(16,385 squared), or of {MAX_SIDE:,} on a side; split it into tiles"
        )
