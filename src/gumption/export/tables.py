"""A tape's tables, made as short as they can be, since they are most of a file that has any."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gumption.export.formatting import WIDTH
from gumption.tape import Tape, Value
from gumption.tape.schedule import each_value

_CURVE_DIGITS = 12  # a curve is good to five, and this keeps a decision within 1e-11 of its range
_MIN_CURVE_LENGTH = 64


@dataclass(frozen=True, eq=False)
class NumberTable:
    numbers: NDArray[np.float64]
    is_curve: bool = False

    def rows(self, literal: Callable[[float], str]) -> list[str]:
        """The numbers with commas after them, as many to a line as fit."""
        if self.is_curve:
            items = list(map(f"{{:.{_CURVE_DIGITS}}},".format, self.numbers.tolist()))
        else:
            items = [f"{literal(number)}," for number in self.numbers.tolist()]
        count = max(1, (WIDTH - 8) // (max(map(len, items)) + 1))
        return [" ".join(items[start : start + count]) for start in range(0, len(items), count)]


def tables_of(tape: Tape) -> tuple[dict[bytes, NumberTable], dict[bytes, NumberTable]]:
    """Tables by their contents; and by the differences between a curve's entries, that curve.

    Differences are worked out from the curve, which gains a copy of its last entry for that.
    """
    lookups = [value for value in each_value(tape.steps) if value.op == "lookup"]
    beside: dict[Value, set[bytes]] = defaultdict(set)
    for lookup in lookups:
        beside[lookup.args[0]].add(lookup.data.tobytes())
    tables: dict[bytes, NumberTable] = {}
    differences: dict[bytes, NumberTable] = {}
    for lookup in lookups:
        numbers, key = lookup.data, lookup.data.tobytes()
        tables.setdefault(key, NumberTable(numbers))
        if len(numbers) >= _MIN_CURVE_LENGTH and np.isfinite(numbers).all():
            padded = np.append(numbers, numbers[-1])
            steps = np.diff(padded).tobytes()
            if steps in beside[lookup.args[0]] and steps not in differences:
                tables[key] = differences[steps] = NumberTable(padded, is_curve=True)
    return tables, differences
