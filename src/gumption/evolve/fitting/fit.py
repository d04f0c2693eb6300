"""`fit` and `draft`. What they need is imported when they are called, since that takes a while."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from gumption.evolve.checks import whole
from gumption.evolve.fitting.result import Fit
from gumption.support.extras import require

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from gumption import Brain

_EXTRA = ("fit", "scipy", "threadpoolctl")


def fit(
    brain: Brain,
    columns: Any,
    genes: str | Sequence[str] | None = None,
    holdout: ArrayLike = 0.2,
    seed: int = 0,
    *,
    dt: float | None = None,
    progress: bool = True,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Fit:
    """Change a brain's values so that it decides as the examples do. Needs the `fit` extra.

    `columns` has the inputs and some of the outputs, as a dict, a data frame, or the path of a CSV
    file or a recording. With `dt`, or a column of that name, the rows are successive steps.
    `genes` says what may change, as for `Evolution`, but by default all may. `holdout` is the share
    of the rows that is kept back to test the fit, or a mask of them. `decimal` and `encoding` are
    for a CSV file that leaves them in doubt.
    """
    require(*_EXTRA)
    from gumption.evolve.fitting.run import Run, examples_from

    if isinstance(brain, str | os.PathLike):
        raise ValueError(f"Load the brain first: fit(gumption.load({os.fspath(brain)!r}), ...).")
    run = Run(brain, "all" if genes is None else genes, whole("seed", seed, 0))
    examples = examples_from(brain, columns, run.params, dt, decimal, encoding)
    return run.fit(examples, holdout, progress=progress)


def draft(
    columns: Any,
    output: str,
    *,
    inputs: Sequence[str] | None = None,
    holdout: ArrayLike = 0.2,
    seed: int = 0,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Brain:
    """A small brain that gives the column `output`, for `fit` to improve and for people to read.

    It has named terms on those of the other columns, or of `inputs`, that tell the most, and one
    table. It does not look at the rows that `fit` holds out for the same `holdout` and `seed`.
    """
    require(*_EXTRA)
    from gumption.evolve.fitting.drafting.survey import survey
    from gumption.evolve.fitting.drafting.writing import drafted

    found = survey(
        columns, output, [inputs] if isinstance(inputs, str) else inputs, decimal, encoding
    )
    return drafted(found, found.held_out(holdout, whole("seed", seed, 0)), seed)


def fit_a_draft(
    path: str,
    output: str,
    inputs: Sequence[str] | None,
    genes: Sequence[str] | None,
    holdout: float,
    seed: int,
    decimal: str | None,
    encoding: str | None,
) -> Fit:
    """Both in turn, with one reading of the file."""
    require(*_EXTRA)
    from gumption.evolve.fitting.drafting.survey import survey
    from gumption.evolve.fitting.drafting.writing import drafted

    found = survey(path, output, inputs, decimal, encoding)
    is_held = found.held_out(holdout, seed)
    return fit(drafted(found, is_held, seed), found.columns(), genes, is_held, seed)
