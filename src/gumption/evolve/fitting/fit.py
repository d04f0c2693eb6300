"""`fit`: from a brain and examples to the same file with better values."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing
from typing import TYPE_CHECKING, Any

import numpy as np

from gumption.evolve.checks import whole
from gumption.evolve.fitting.errors import Outcome
from gumption.evolve.fitting.result import Fit, Setting
from gumption.support.extras import require

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from gumption import Brain
    from gumption.evolve.brains.sites import GeneSite
    from gumption.evolve.fitting.comparison import Comparison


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
    require("fit", "scipy", "threadpoolctl")
    from gumption.evolve.brains.candidate import param_names, template_model
    from gumption.evolve.brains.source_edit import EditableSource
    from gumption.evolve.brains.subject import genes_named, nothing_to_change
    from gumption.evolve.fitting.comparison import Comparison
    from gumption.evolve.fitting.examples import examples_from, held_out
    from gumption.evolve.fitting.problem import Problem
    from gumption.evolve.fitting.progress import Progress
    from gumption.evolve.fitting.solving import Solver
    from gumption.evolve.fitting.space import Space

    if isinstance(brain, str | os.PathLike):
        raise ValueError(f"Load the brain first: fit(gumption.load({os.fspath(brain)!r}), ...).")
    wanted, seed = genes_named("all" if genes is None else genes), whole("seed", seed, 0)
    editable = EditableSource.of(brain.model, wanted)
    space = Space(editable.model, wanted)
    if not space.sites:
        raise nothing_to_change(brain.name, wanted, "be fitted")
    model, names = template_model(editable.model, space.sites), param_names(space.sites)
    examples = examples_from(brain, columns, dict.fromkeys(names), dt, decimal, encoding)
    before = Comparison(brain.model, (), examples).decisions(np.empty(0))
    comparison = Comparison(model, names, examples)
    is_held = held_out(examples.size, holdout, seed, is_play=examples.starts is not None)
    if np.ndim(holdout) and examples.order is not None:
        is_held = is_held[examples.order]
    display = Progress(len(before), is_shown=progress)
    problem = Problem(space, comparison, is_held, seed, display)
    with _one_thread(), closing(display):
        solver = Solver(problem, problem.inexactness(before))
        values = solver.solve()

    pairs = zip(space.sites, values.tolist(), strict=True)
    changes = {site: _setting(site, value) for site, value in pairs if value != site.start}
    fitted = editable.rewritten({p: new for site, new in changes.items() for p in site.places})
    after = Comparison(fitted.model, (), examples).decisions(np.empty(0)) if changes else before
    labels = dict(zip(space.sites, _labels(space.sites), strict=True))
    options = {r.name: tuple(str(v) for v in r.possible_values or ()) for r in comparison.results}
    return Fit(
        fitted,
        {labels[site]: (_setting(site, site.start), new) for site, new in changes.items()},
        tuple(
            labels[s] for s, is_unused in zip(labels, solver.is_unused, strict=True) if is_unused
        ),
        tuple(display.history),
        {n: Outcome(options[n], examples.wanted[n], before[n], after[n]) for n in before},
        is_held,
        frozenset(label for site, label in labels.items() if site.kind == "weights"),
        tuple(_remarks(comparison)),
    )


def _remarks(comparison: Comparison) -> Iterator[str]:
    examples = comparison.examples
    if comparison.has_a_past and examples.starts is None:
        yield "The brain has memory and the data no dt, so each row was a new agent's first step."
    if examples.unread_memory:
        yield f"It ran on its own memory, not on the columns {', '.join(examples.unread_memory)}."


def _one_thread() -> AbstractContextManager[object]:
    """The matrices are small. While a core is busy, BLAS's threads take 100 times as long."""
    from threadpoolctl import threadpool_limits

    limit: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limit


def _setting(site: GeneSite, value: float) -> Setting:
    return site.options[int(value)] if site.options else float(value)


def _labels(sites: Sequence[GeneSite]) -> Iterator[str]:
    """Their names, with a number for any that comes again."""
    seen = Counter[str]()
    for site in sites:
        seen[site.name] += 1
        yield site.name if seen[site.name] == 1 else f"{site.name} {seen[site.name]}"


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
    require("fit", "threadpoolctl")
    from gumption.evolve.fitting.drafting import drafted
    from gumption.evolve.fitting.survey import survey

    named = [inputs] if isinstance(inputs, str) else inputs
    surveyed = survey(columns, output, named, decimal, encoding)
    with _one_thread():
        return drafted(surveyed, holdout, whole("seed", seed, 0))
