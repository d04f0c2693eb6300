"""How an FCL output is defuzzified, which is where the dialects differ most."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import inf

from gumption.formats.classic import meaning
from gumption.formats.classic.shapes import constants, numbers
from gumption.formats.classic.words import quoted
from gumption.formats.fcl import spelling
from gumption.formats.fcl.settings import Settings
from gumption.formats.fcl.terms import span_of
from gumption.model import FuzzyOutput, RuleBlock
from gumption.support.errors import BrainError, warn

Concluding = Sequence[tuple[RuleBlock, Settings]]
"""The rule blocks that conclude an output, each with its settings."""


def defuzzified(
    output: FuzzyOutput, settings: Settings, concluding: Concluding, dialect: str | None
) -> FuzzyOutput:
    blocks = [block for block, _ in concluding]
    method = settings.choice("method", spelling.METHODS, "METHOD") or "centroid"
    accumulation = _accumulation(output, settings, concluding, dialect)
    output = _with_default(replace(output, method=method), settings, dialect)
    if dialect == "fuzzylite":
        if method in meaning.WEIGHTED:
            output = replace(output, aggregate=accumulation or "sum", combine=None)
            return meaning.with_positions(output, tsukamoto=True, exact=False)
        output = replace(output, method=method.replace("mean_of_maxima", "first_plateau"))
        output = meaning.with_flat_constants(_with_range(output, blocks))
        return meaning.aggregated(output, accumulation or "max", blocks)
    accumulation = accumulation or ("sum" if dialect == "jfuzzylogic" else "max")
    output = _with_range(output, blocks)
    if dialect == "ffll" and method == "mean_of_maxima":
        return replace(output, method="strongest_term", combine=accumulation)
    if all(term.shape == "singleton" for term in output.terms):
        method = "weighted_average" if output.method == "centroid" else output.method
        return replace(output, method=method, combine=accumulation, aggregate=accumulation)
    if method in meaning.WEIGHTED:
        cause = f"{quoted(output.name)} has shapes, so each counts as one point, not as an area"
        warn(cause, settings.place("method"), "Use METHOD : COG, or singleton terms.")
        return replace(output, combine=accumulation, aggregate=accumulation)
    if dialect == "ffll":  # it adds up the terms' clipped areas, so overlaps count twice
        return replace(output, combine=accumulation, aggregate="sum")
    return meaning.aggregated(output, accumulation, blocks)


def _accumulation(
    output: FuzzyOutput, settings: Settings, concluding: Concluding, dialect: str | None
) -> str | None:
    found: str | None = None
    stated = [settings] if settings.spelling("accu") else [each for _, each in concluding]
    for each in stated:
        norm = each.choice("accu", spelling.DISJUNCTIONS, "kind of ACCU")
        if each.spelling("accu").upper() == "NSUM" and dialect in (None, "iec"):
            norm = "sum"  # dividing the whole shape by its peak moves no result
            if dialect is None:
                _doubt("NSUM divides by the overall peak", "caps the sum at 1", each)
        if found and norm and found != norm:
            cause = f"another rule block gives {quoted(output.name)} a different ACCU"
            raise BrainError(cause, each.place("accu"), "Use the same one in both.")
        found = found or norm
    if dialect == "ffll" and found == "bounded_sum":
        cause = "BSUM is taken as a bounded sum, although FFLL itself takes the minimum"
        warn(cause, stated[0].place("accu"), "Write MAX to get FFLL's values.")
    if found is None and dialect is None and sum(len(each.rules) for each, _ in concluding) > 1:
        _doubt(f"with no ACCU, {quoted(output.name)} takes the maximum", "takes the sum", stated[0])
    return found


def _doubt(ours: str, theirs: str, settings: Settings) -> None:
    fix = "Write ACCU : MAX or BSUM, or give the dialect: 'iec' or 'jfuzzylogic'."
    warn(f"{ours}; jFuzzyLogic {theirs}", settings.place("accu"), fix)


def _with_default(output: FuzzyOutput, settings: Settings, dialect: str | None) -> FuzzyOutput:
    default, persists = settings.default() or (None, dialect == "jfuzzylogic")
    if dialect == "ffll":
        if default is not None or persists:
            warn("FFLL ignores DEFAULT", settings.place("default"), "Remove it.")
        return output
    locks = settings.locks()
    return replace(
        output,
        default=output.default if default is None else default,
        persists=persists or "previous" in locks,
        clamped="range" in locks,
    )


def _with_range(output: FuzzyOutput, blocks: Sequence[RuleBlock]) -> FuzzyOutput:
    """An output with no RANGE covers its terms."""
    if (output.low, output.high) != (-inf, inf):
        return output
    low, high = span_of(output.terms)
    moving = [term for term in output.terms if constants(term) is None]
    if moving and blocks and any(term.shape != "singleton" for term in moving):
        cause = f"{quoted(output.name)} has no RANGE, and its terms do not show one"
        raise BrainError(cause, output.place, "Add RANGE := (low .. high); to its DEFUZZIFY.")
    if low < high and not moving:
        return replace(output, low=low, high=high)
    if low == high and not moving:  # shapes of no width
        terms = [replace(t, shape="singleton", parameters=numbers(low)) for t in output.terms]
        return replace(output, terms=tuple(terms))
    return output  # nothing concludes it, or only moving singletons do
