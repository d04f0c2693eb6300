"""Values of a tape, run over the rows of a table."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gumption.evolve.checks import Floats
from gumption.runtime import kernels
from gumption.runtime.layout import DOUBLE
from gumption.tape import Value, schedule
from gumption.tape.schedule import cost, each_value

_ROWS_OF_OVERHEAD, _ROWS_TO_REPAY_COMPILING = 2_000, 50_000  # for one operation in NumPy


class Kernel:
    """From a table with a row for each of `columns`, and genes, to a row for each output."""

    def __init__(
        self,
        outputs: Sequence[Value],
        columns: Sequence[Value],
        genes: Sequence[Value],
        tables: Sequence[Floats],
        rows_in_all: float = np.inf,
    ) -> None:
        tape, self._tables = schedule(outputs, [*columns, *genes]), kernels.Tables.of(tables, 0)
        self.cost, self.outputs = 1 + cost(tape.steps), len(outputs)  # operations in a row
        stores = [DOUBLE] * len(outputs)
        size = sum(1 for _ in each_value(tape.steps))
        is_brief = self.cost * (_ROWS_OF_OVERHEAD + rows_in_all) < size * _ROWS_TO_REPAY_COMPILING
        native = not is_brief and kernels.has_native_code()
        self._batch = kernels.batch(tape, stores, DOUBLE, 0, native=native)

    def __call__(self, table: Floats, genes: Floats) -> Floats:
        rows = table.shape[1]
        results = np.empty((self.outputs, rows))
        blocks = (table, np.broadcast_to(genes[:, None], (len(genes), rows)))
        inputs = [block for block in blocks if len(block)]
        self._batch.run(inputs, [results], rows, None, self._tables)
        return results
