"""The maps of the Moving AI benchmarks."""

from __future__ import annotations

import re

import numpy as np

from gumption.navigation.costs import check_shape
from gumption.navigation.levels.cells import character_test, combined, counted, marked
from gumption.navigation.levels.level import Layout, Marker
from gumption.support.arrays import Array

_OPEN, _BLOCKED = ".GS", "@OTW"


class MovingAiMap:
    marked_by = "characters"

    def __init__(self, text: str) -> None:
        self._cells = parse_map(text)

    def offers(self) -> str:
        return f"  the characters {counted(self._cells, lambda code: repr(chr(code)))}"

    def layout(
        self,
        walls: Marker | None,
        see_through: Marker | None,
        cell_size: tuple[float, float] | None,
    ) -> Layout:
        water = None
        if walls is None:
            water = self._cells == ord("W")
            walls, see_through = _BLOCKED, "W" if see_through is None else see_through
        solid = marked(self._cells, character_test("walls", walls))
        clear = marked(self._cells, character_test("see_through", see_through))
        return combined(solid, clear, cell_size)._replace(water=water)


def parse_map(text: str) -> Array:
    """The format of Sturtevant, "Benchmarks for Grid-Based Pathfinding" (2012), as characters."""
    lines = ((n, line) for n, raw in enumerate(text.split("\n"), 1) if (line := raw.strip()))
    sizes: dict[str, int] = {}
    for number, line in lines:
        words = line.lower().split()
        if words == ["map"]:
            break
        if len(words) == 2 and words[0] in {"height", "width"} - sizes.keys():
            if not re.fullmatch("[0-9]{1,9}", words[1]):
                raise ValueError(f"line {number}: the {words[0]} must be a whole number of cells")
            sizes[words[0]] = int(words[1])
        elif words != ["type", "octile"]:
            raise ValueError(
                f"line {number}: {line[:40]!r} does not belong in the header, whose lines are "
                "'type octile', 'height ROWS', 'width COLUMNS' and 'map'"
            )
    else:
        raise ValueError("the file ends before the line 'map'; it is cut off, or is not a map")
    if missing := sorted({"height", "width"} - sizes.keys()):
        raise ValueError(f"the header does not give the {' or '.join(missing)}")
    height, width = sizes["height"], sizes["width"]
    check_shape(height, width)

    rows: list[str] = []
    for number, line in lines:
        if len(rows) == height:
            raise ValueError(f"line {number}: there are more rows than the height, {height}")
        if odd := re.search(f"[^{_OPEN}{_BLOCKED}]", line):
            raise ValueError(
                f"line {number}: {odd[0]!r} in column {odd.start() + 1} is not a kind of cell; "
                f"{' '.join(_OPEN)} are open, and {' '.join(_BLOCKED)} are blocked"
            )
        if len(line) != width:
            raise ValueError(
                f"line {number}: the row has {len(line)} cells, but the width is {width}"
            )
        rows.append(line)
    if len(rows) < height:
        raise ValueError(f"the file is cut off: it has {len(rows)} of its {height} rows")
    return np.frombuffer("".join(rows).encode("ascii"), np.uint8).reshape(height, width)
