"""From any genome to values that make a valid brain. The same values are scored and written."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gumption import Brain, BrainError
from gumption.evolve.brains.sites import HasTerms, Site
from gumption.evolve.checks import Floats
from gumption.lower.validation import check_points
from gumption.model import Call, Define, Expression, Input, Model, Name, Number, Param, Term, walk

_RETREATS = 8


class Decoder:
    def __init__(self, model: Model, sites: Sequence[Site]) -> None:
        self._start, self._low, self._high, decimals = np.array(
            [(site.start, site.low, site.high, site.decimals) for site in sites]
        ).T
        # Powers of ten are exact and their reciprocals are not, so always use a whole one.
        self._finer, self._coarser = 10 ** decimals.clip(min=0), 10 ** (-decimals).clip(min=0)
        self._ladders: dict[str, list[int]] = {}
        for index, site in enumerate(sites):
            if site.ladder is not None:
                self._ladders.setdefault(site.ladder, []).append(index)
        self._followers = _Followers(model, sites)

    def __call__(self, genomes: Floats) -> Floats:
        values = self._rounded(genomes)
        # Params that would put a term's points out of order retreat towards the author's values.
        columns = self._followers.columns
        for share in [0.5] * _RETREATS + [0.0] if columns else ():
            if not (broken := self._followers.broken(values)):
                break
            at, start = np.ix_(broken, columns), self._start[columns]
            values[at] = start + share * (values[at] - start)
            values = self._rounded(values)
        return values

    def _rounded(self, genomes: Floats) -> Floats:
        ticks = np.rint(self._ticks(genomes.clip(self._low, self._high)))
        lowest, highest = np.floor(self._ticks(self._low)) + 1, np.ceil(self._ticks(self._high)) - 1
        for rungs in self._ladders.values():
            # Rung k must be k ticks or more above rung 0, so that no two points meet.
            rise = np.arange(len(rungs))
            level = np.maximum.accumulate(np.sort(ticks[:, rungs]) - rise, axis=1)
            ticks[:, rungs] = level.clip(lowest[rungs], highest[rungs] - rise[-1]) + rise
        values: Floats = (ticks / self._finer * self._coarser + 0.0).clip(self._low, self._high)
        is_unmoved = ticks == np.rint(self._ticks(self._start))
        np.copyto(values, self._start, where=is_unmoved)
        return values

    def _ticks(self, values: Floats) -> Floats:
        ticks: Floats = values * self._finer / self._coarser
        return ticks


class _Followers:
    """The terms whose points are worked out from evolving params."""

    def __init__(self, model: Model, sites: Sequence[Site]) -> None:
        evolving = {site.name: index for index, site in enumerate(sites) if site.kind == "params"}
        self._sources = {param.name: {param.name} for param in model.params}
        parts: list[Input | Param | Define] = [
            Input(param.name) if param.name in evolving else param for param in model.params
        ]
        for part in model.parts:
            if isinstance(part, Define) and (sources := self._params_in(part.value)) is not None:
                self._sources[part.name] = sources
                parts.append(replace(part, is_output=False, terms=()))

        self._terms: list[tuple[Term, list[str]]] = []
        self._inputs: dict[str, int] = dict(evolving)
        involved: set[str] = set()
        for term in (t for part in model.parts if isinstance(part, HasTerms) for t in part.terms):
            found = [self._params_in(point) for point in term.parameters]
            if movers := {name for names in found for name in names or () if name in evolving}:
                involved |= movers
                labels = [f"(term {len(self._terms)} point {k})" for k in range(len(found))]
                self._terms.append((term, labels))
                parts += [
                    Define(label, point, is_output=True)
                    for label, point, names in zip(labels, term.parameters, found, strict=True)
                    if names is not None
                ]
        self.columns = sorted(evolving[name] for name in involved)
        self._points = Brain(Model("points", tuple(parts))) if involved else None

    def _params_in(self, expression: Expression) -> set[str] | None:
        """None if it depends on anything else, in which case any value is legal."""
        names: set[str] = set()
        for part in walk(expression):
            if isinstance(part, Name) and part.name in self._sources:
                names |= self._sources[part.name]
            elif not isinstance(part, Number | Call) or (
                isinstance(part, Call) and part.function in ("random", "chance")
            ):
                return None
        return names

    def broken(self, values: Floats) -> list[int]:
        """The rows in which some term would be refused."""
        assert self._points
        points = self._points.evaluate({name: values[:, k] for name, k in self._inputs.items()})
        rows = []
        for row in range(len(values)):
            try:
                for term, labels in self._terms:
                    check_points(term, [points[x][row] if x in points else None for x in labels])
            except BrainError:
                rows.append(row)
        return rows
