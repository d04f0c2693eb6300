"""What a brain is fitted to: rows of inputs, and the outputs that are wanted for each."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption.evolve.checks import Floats, Mask
from gumption.model import Model
from gumption.runtime.kernels import Tables
from gumption.support.errors import BrainError, closest

DT = "(dt)"
KEPT = -np.finfo(float).max  # in `Examples.memory`, for what the last step left as it is
LARGEST = 1e100  # of an output, so that sums of squares stay finite

Rows = NDArray[np.intp]
Where = Callable[[int], str]  # a row's place, for an error


@dataclass(frozen=True)
class Examples:
    """Separate decisions, or else steps of play with each agent's together and in order."""

    size: int
    given: dict[str, Floats]  # inputs, items, `DT`, and params that the game set; or one for all
    wanted: dict[str, Floats]  # NaN where a recording does not say
    where: Where
    names: Collection[Any] = ()  # of all a table's columns, used or not
    tables: Tables = field(default_factory=Tables)
    has_draws: bool = False  # whether `memory` holds the random numbers behind the outputs
    # In play: the rows before which memory is set from outside, and what each of it is set to.
    starts: Rows | None = None
    memory: Mapping[str, Floats] = field(default_factory=dict)
    order: Rows | slice = field(default_factory=lambda: slice(None))  # of the data's own rows

    @property
    def is_play(self) -> bool:
        return self.starts is not None


def by_agent(examples: Examples, agents: NDArray[Any]) -> Examples:
    assert examples.starts is not None
    order = np.argsort(agents, kind="stable")
    starts = np.argsort(order)[examples.starts]
    in_order = starts.argsort()
    return replace(
        examples,
        given={name: c[order] if c.ndim else c for name, c in examples.given.items()},
        wanted={name: column[order] for name, column in examples.wanted.items()},
        where=lambda row: examples.where(int(order[row])),
        order=order,
        starts=starts[in_order],
        memory={name: values[in_order] for name, values in examples.memory.items()},
    )


def window_of(table: str) -> tuple[str, str]:
    """The names in `Examples.given` of the start and the size of each row's part of a table."""
    return f"({table} start)", f"({table} size)"


def names_of(model: Model) -> set[str]:
    return {*model.named, *model.points, *model.lists}


def spare_names(model: Model, names: Collection[Any]) -> list[str]:
    """Those that mean nothing to the brain, and so may be misspellings."""
    known = names_of(model)
    return [name for name in names if isinstance(name, str) and name not in known]


def no_outputs(model: Model, names: Collection[Any], source: str) -> BrainError:
    outputs = list(model.grouped(part.name for part in model.outputs))
    fix = f"Add the values that are wanted for {' or '.join(outputs)}."
    for output in outputs:
        if near := closest(output, spare_names(model, names)):
            fix = f"Is '{near}' a misspelling of '{output}'?"
    return BrainError(f"{source} has no column for any output of '{model.name}'", fix=fix)


def no_rows() -> BrainError:
    return BrainError("the data has no rows", fix="Give each column a row for each example.")


def refuse(name: str, is_bad: Mask, problem: str, where: Where) -> None:
    if is_bad.any():
        cause = f"{where(int(is_bad.argmax()))}: '{name}' {problem}"
        raise BrainError(cause, fix="Mend it, or leave the row out.")


def refuse_unless_usable(name: str, column: Floats, where: Where) -> None:
    refuse(name, np.isnan(column), "is empty", where)
    refuse(name, np.isinf(column), "is infinite", where)
    refuse(name, abs(column) > LARGEST, f"is past the limit of ±{LARGEST:g}", where)
