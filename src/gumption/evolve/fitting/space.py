"""The values that a fit may change, and which of their combinations make a proper brain.

They are evolution's genes, and the coefficients of Sugeno rules. Evolution keeps all the points of
a variable in one order, since it explores blindly. Data may call for one term's foot to pass
another's top, so a fit keeps only the order that has a meaning: that of each term's own points,
that of the terms' tops, and the overlap of neighbours, so that no gap opens.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gumption.evolve.brains.sites import (
    DependentTerms,
    GeneSite,
    chosen_parts,
    is_position,
    movable,
    sites_of,
)
from gumption.evolve.checks import Floats, Mask
from gumption.model import (
    Call,
    Conclusion,
    Define,
    Expression,
    FuzzyOutput,
    Model,
    Name,
    Number,
    Part,
    RuleBlock,
    Term,
    Termed,
    walk,
)
from gumption.model.expressions import is_draw
from gumption.model.text import expression_text
from gumption.support.errors import BrainError, Place

MOST_GENES = 5_000  # the solver holds a few matrices of genes × genes

_MARGIN = 1e-3  # of the range: how near two points may come
_TOPS = ("peak", "top_left", "one_at", "centre", "left_centre", "position", "edge")


def fitted_sites(model: Model, wanted: Sequence[str]) -> list[GeneSite]:
    owners = _owners_of_terms(model, wanted)
    coefficients = list(_coefficient_sites(model, wanted, owners))
    taken = {place for site in coefficients for place in site.places}
    labels = {
        number.place: f"{term.name} {role.replace('_', ' ')}"
        for owner in owners
        for term in owner.terms
        for role, number in movable(term)
    }
    sites = []
    for site in sites_of(model, wanted):
        if places := tuple(place for place in site.places if place not in taken):
            sites.append(_as_fitted(site, places, labels))
    sites += coefficients
    if len(sites) > MOST_GENES:
        cause = f"{len(sites):,} values are over a fit's limit of {MOST_GENES:,}"
        raise BrainError(cause, fix="Name the parts to fit, in genes.")
    return sites


def params_of_chance(model: Model) -> set[str]:
    """The params that are given to `chance` or `random`, directly or through lets."""
    pending: list[Part] = [part for part in walk(model) if is_draw(part)]
    seen = set[str]()
    while pending:
        names = {part.name for part in model.reach(pending.pop()) if isinstance(part, Name)} - seen
        seen |= names
        pending += [let.value for name in names if isinstance(let := model.named.get(name), Define)]
    return seen & model.param_values.keys()


class Space:
    """Its pairs of points, `below` and `above`, keep their order and about their `margins`."""

    def __init__(self, model: Model, wanted: Sequence[str], sites: Sequence[GeneSite]) -> None:
        self.sites = sites
        rows = [(site.start, site.spread, site.low, site.high) for site in self.sites]
        self.start, self.spread, self.low, self.high = np.array(rows, float).reshape(-1, 4).T
        self.is_discrete = np.array([bool(site.options) for site in self.sites], bool)
        self.is_param = np.array([site.kind == "params" for site in self.sites], bool)
        self.is_weight = np.array([site.kind == "weights" for site in self.sites], bool)

        gene_at = {p: k for k, s in enumerate(self.sites) if s.order_group for p in s.places}
        pairs = {
            (gene_at[below.place], gene_at[above.place])
            for owner in _owners_of_terms(model, wanted)
            for below, above in _ordered_points(owner)
            if below.value < above.value and below.place in gene_at and above.place in gene_at
        }
        self.below, self.above = np.array(sorted(pairs), np.intp).reshape(-1, 2).T
        gaps = self.start[self.above] - self.start[self.below]
        self.margins: Floats = np.minimum(gaps / 2, _MARGIN * (self.high - self.low)[self.above])
        self._dependent = DependentTerms(model, self.sites)

    def __len__(self) -> int:
        return len(self.sites)

    def allows(self, genomes: Floats) -> Mask:
        """Which rows make a brain with its values in range and its points in order."""
        is_allowed: Mask = ((self.low <= genomes) & (genomes <= self.high)).all(axis=1)
        gaps = genomes[:, self.above] - genomes[:, self.below]
        return is_allowed & (gaps >= self.margins / 4).all(axis=1) & self.loads(genomes)

    def loads(self, genomes: Floats) -> Mask:
        """Which rows have params that leave in order the terms that are worked out from them."""
        broken = self._dependent.broken(genomes) if self._dependent.columns else []
        return ~np.isin(np.arange(len(genomes)), broken)


def _owners_of_terms(model: Model, wanted: Sequence[str]) -> list[Termed]:
    return [part for part in chosen_parts(model, wanted) if isinstance(part, Termed)]


def _as_fitted(
    site: GeneSite, places: tuple[Place, ...], labels: dict[Place | None, str]
) -> GeneSite:
    """A point is named for its terms. It stops short of the range's ends, where others stay."""
    if site.order_group is None:
        return site
    name = f"{site.order_group} {', '.join(labels[place] for place in places)}"
    margin = _MARGIN * (site.high - site.low)
    low, high = min(site.low + margin, site.start), max(site.high - margin, site.start)
    return replace(site, name=name, places=places, low=low, high=high)


def _ordered_points(owner: Termed) -> Iterator[tuple[Number, Number]]:
    outlines = []
    for term in owner.terms:
        points = sorted((n for role, n in movable(term) if is_position(role)), key=_value)
        yield from pairwise(points)
        if points:
            outlines.append((_top(term), points[0], points[-1]))
    outlines.sort(key=lambda outline: outline[0].value)
    for (top, _, right), (next_top, next_left, _) in pairwise(outlines):
        yield from ((top, next_top), (next_left, right))


def _value(number: Number) -> float:
    return number.value


def _top(term: Term) -> Number:
    roles = movable(term)
    if term.shape == "points":
        return max(zip(roles[::2], roles[1::2], strict=True), key=lambda p: p[1][1].value)[0][1]
    return next((number for role, number in roles if role in _TOPS), roles[0][1])


def _coefficient_sites(
    model: Model, wanted: Sequence[str], owners: Sequence[Termed]
) -> Iterator[GeneSite]:
    """What a Sugeno rule concludes. A constant that several rules share is a point like others."""
    blocks = [part for part in model.all_parts if isinstance(part, RuleBlock)]
    uses = Counter((c.variable, c.term) for block in blocks for c in _conclusions(block))
    for output in (owner for owner in owners if isinstance(owner, FuzzyOutput)):
        for term in (term for term in output.terms if term.shape == "singleton"):
            value = term.parameters[0]
            if not isinstance(value, Number) or uses[output.name, term.name] == 1:
                yield from _coefficients(f"{output.name} {term.name}", value, output)
    if "terms" not in wanted and "all" not in wanted:
        return
    for conclusion in (c for block in blocks if not block.table for c in _conclusions(block)):
        place, concluded = conclusion.place, conclusion.term
        if place and place.source == model.source and not isinstance(concluded, str | None):
            name = f"{conclusion.variable} on line {place.line}"
            yield from _coefficients(name, concluded, model.named[conclusion.variable])


def _conclusions(block: RuleBlock) -> Iterator[Conclusion]:
    return (conclusion for rule in block.rules for conclusion in rule.conclusions)


def _coefficients(name: str, value: Expression, output: object) -> Iterator[GeneSite]:
    """The numbers of a sum of products. One that is the whole value stays in its output's range."""
    for label, number in _factors(value):
        if number.place and number.place.span.strip("+- ")[:1] in ".0123456789":  # and not pi
            start, low, high = number.value, -np.inf, np.inf
            if number is value:
                low = min(start, getattr(output, "low", low))
                high = max(start, getattr(output, "high", high))
            spread = (high - low) / 4 if 0 < high - low < np.inf else max(abs(start) / 2, 0.5)
            own = name if number is value else f"{name} {label}"
            if low < high:
                yield GeneSite(own, "terms", (number.place,), start, spread, low, high)


def _factors(value: Expression) -> Iterator[tuple[str, Number]]:
    match value:
        case Number():
            yield "constant", value
        case Call("+" | "-", addends):
            yield from (factor for addend in addends for factor in _factors(addend))
        case Call("*", (Number() as number, other) | (other, Number() as number)):
            yield f"× {expression_text(other)}", number
