"""A fit from end to end: from a brain and its data to the same file with better values."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from gumption import Brain
from gumption.evolve.brains.candidate import param_names, template_model
from gumption.evolve.brains.sites import GeneSite
from gumption.evolve.brains.source_edit import EditableSource
from gumption.evolve.brains.subject import genes_named, nothing_to_change
from gumption.evolve.checks import Floats
from gumption.evolve.fitting.columns import from_columns, from_csv
from gumption.evolve.fitting.comparison import Comparison
from gumption.evolve.fitting.errors import Outcome
from gumption.evolve.fitting.examples import Examples
from gumption.evolve.fitting.holdout import held_out
from gumption.evolve.fitting.problem import Problem
from gumption.evolve.fitting.progress import Progress
from gumption.evolve.fitting.recordings import from_recording, is_recording
from gumption.evolve.fitting.result import Fit, Setting
from gumption.evolve.fitting.solving import Solver
from gumption.evolve.fitting.space import Space, fitted_sites, params_of_chance
from gumption.evolve.fitting.threads import one_thread
from gumption.model import Variable
from gumption.spreadsheets.tables import CsvFile
from gumption.support.errors import BrainError


def examples_from(
    brain: Brain,
    data: Any,
    genes: Collection[str],
    dt: float | None,
    decimal: str | None,
    encoding: str | None,
) -> Examples:
    """What a recorded agent had for the params among `genes` is left out, as the thing to find."""
    if not isinstance(data, str | os.PathLike):
        examples = from_columns(brain, data, dt, "row {}".format)
    elif not is_recording(data):
        examples = from_csv(brain, CsvFile(data, decimal, encoding), dt)
    elif dt is not None:
        raise BrainError("a recording has its own dt", fix="Leave dt out.")
    else:
        examples = from_recording(brain, data)
        return replace(examples, given={n: c for n, c in examples.given.items() if n not in genes})
    if both := [name for name in genes if name in examples.given]:
        raise BrainError(
            f"the data has a column for '{both[0]}', which is a param that is being fitted",
            fix="Remove the column, or name the other parts in genes to use its values.",
        )
    return examples


class Run:
    """It finds what may change before any data is read, so that a mistake there shows at once."""

    def __init__(self, brain: Brain, genes: object, seed: int) -> None:
        self._brain, self._wanted, self._seed = brain, genes_named(genes), seed
        self._source = EditableSource.of(brain.model, self._wanted)
        self._sites = fitted_sites(self._source.model, self._wanted)
        if not self._sites:
            raise nothing_to_change(brain.name, self._wanted, "be fitted")
        self.params = [site.name for site in self._sites if site.kind == "params"]

    def fit(self, examples: Examples, holdout: Any, *, progress: bool) -> Fit:
        model, unfit = self._source.model, self._unfit_params(examples)
        sites = [site for site in self._sites if site.name not in unfit]
        is_held = held_out(examples.size, holdout, self._seed, is_play=examples.is_play)
        is_held = is_held[examples.order]
        before = _decisions(self._brain, examples)
        comparison = Comparison(template_model(model, sites), param_names(sites), examples)
        with one_thread(), closing(Progress(len(before), is_shown=progress)) as display:
            space = Space(model, self._wanted, sites)
            solver = Solver(Problem(space, comparison, is_held, self._seed, display, before))
            values = solver.solve().tolist()

        changes = {s: _setting(s, v) for s, v in zip(sites, values, strict=True) if v != s.start}
        brain = self._source.rewritten({p: new for s, new in changes.items() for p in s.places})
        after = _decisions(brain, examples) if changes else before
        labels, outcomes = _labels(sites), {}
        for result in comparison.results:
            name, options = result.name, tuple(map(str, result.possible_values or ()))
            outcomes[name] = Outcome(options, examples.wanted[name], before[name], after[name])
        return Fit(
            brain,
            moved={
                labels[site]: (_setting(site, site.start), new) for site, new in changes.items()
            },
            unused=tuple(compress(labels.values(), solver.is_unused)),
            history=tuple(display.history),
            _outcomes=outcomes,
            _is_held=is_held,
            _weights=frozenset(labels[site] for site in sites if site.kind == "weights"),
            _remarks=tuple(_remarks(comparison, unfit)),
        )

    def _unfit_params(self, examples: Examples) -> list[str]:
        """Against other random numbers than the brain's own, a chance would go to 0 or 1."""
        of_chance = () if examples.has_draws else params_of_chance(self._source.model)
        unfit = [name for name in self.params if name in of_chance]
        if len(unfit) == len(self._sites):
            cause = f"'{unfit[0]}' sets a chance, and the data lacks the brain's random numbers"
            raise BrainError(cause, fix="Fit to a recording of this brain.")
        return unfit


def _decisions(brain: Brain, examples: Examples) -> dict[str, Floats]:
    return Comparison(brain.model, (), examples).decisions(np.empty(0))


def _remarks(comparison: Comparison, unfit: Sequence[str]) -> Iterator[str]:
    examples = comparison.examples
    if comparison.has_a_past and not examples.is_play:
        yield "The brain has memory and the data no dt, so each row was a new agent's first step."
    variables = (part for part in comparison.program.model.parts if isinstance(part, Variable))
    memory = [part.name for part in variables if part.persists and not part.is_output]
    if unread := [name for name in memory if name in examples.names]:
        yield f"It ran on its own memory, not on the columns {', '.join(unread)}."
    if unfit:
        yield f"The data lacks the brain's random numbers, so these stay: {', '.join(unfit)}."


def _setting(site: GeneSite, value: float) -> Setting:
    return site.options[int(value)] if site.options else float(value)


def _labels(sites: Sequence[GeneSite]) -> dict[GeneSite, str]:
    """Their names, with a number for any that comes again."""
    labels, seen = {}, Counter[str]()
    for site in sites:
        seen[site.name] += 1
        labels[site] = site.name if seen[site.name] == 1 else f"{site.name} {seen[site.name]}"
    return labels
