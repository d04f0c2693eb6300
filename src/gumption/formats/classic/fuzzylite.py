"""fuzzylite's names for norms and methods, and what outputs and rules mean to it in any format."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import inf, isfinite

from gumption.formats.classic.formulas import formula
from gumption.formats.classic.shapes import constants, degree_formula, numbers, parameters_by_letter
from gumption.formats.classic.words import Names, quoted
from gumption.formats.sizes import too_deep
from gumption.model import (
    Argument,
    Conclusion,
    Expression,
    FuzzyOutput,
    FuzzyRule,
    Is,
    Model,
    Number,
    Part,
    RuleBlock,
    Term,
    rewrite,
    walk,
)
from gumption.support import limits
from gumption.support.errors import warn

# All that FLL has, and accepted in FCL. The first name of each is the one written.
CONJUNCTIONS = Names(
    {
        "Minimum": "min",
        "AlgebraicProduct": "product",
        "BoundedDifference": "bounded_difference",
        "DrasticProduct": "drastic_product",
        "EinsteinProduct": "einstein_product",
        "HamacherProduct": "hamacher_product",
        "NilpotentMinimum": "nilpotent_min",
    }
)

DISJUNCTIONS = Names(
    {
        "Maximum": "max",
        "UnboundedSum": "sum",
        "AlgebraicSum": "algebraic_sum",
        "BoundedSum": "bounded_sum",
        "NormalizedSum": "bounded_sum",  # (a + b) / max(1, a + b)
        "DrasticSum": "drastic_sum",
        "EinsteinSum": "einstein_sum",
        "HamacherSum": "hamacher_sum",
        "NilpotentMaximum": "nilpotent_max",
    }
)

METHODS = Names(
    {
        "Centroid": "centroid",
        "Bisector": "bisector",
        "SmallestOfMaximum": "smallest_of_maxima",
        "MeanOfMaximum": "mean_of_maxima",
        "LargestOfMaximum": "largest_of_maxima",
        "WeightedAverage": "weighted_average",
        "WeightedSum": "weighted_sum",
    }
)
WEIGHTED = ("weighted_average", "weighted_sum")
ABSOLUTE = ("smallest_absolute_maximum", "largest_absolute_maximum")
# The shapes that fuzzylite 6 inverts wrongly, in Tsukamoto's method.
INEXACT_INVERSES = ("sigmoid", "concave", "s_shape", "z_shape")
MONOTONIC = ("ramp", "arc", *INEXACT_INVERSES)

# Each conjunction's partner under De Morgan's law.
DUALS = {
    "min": "max",
    "product": "algebraic_sum",
    "bounded_difference": "bounded_sum",
    "drastic_product": "drastic_sum",
    "einstein_product": "einstein_sum",
    "hamacher_product": "hamacher_sum",
    "nilpotent_min": "nilpotent_max",
}

# Where fuzzylite 6 puts a Tsukamoto term of strength x. It knows one half of the inverse of an S
# or Z, and takes that or a point off the end, whichever has the nearer degree.
_HALF_INVERSES = {
    "s_shape": ("a + sqrt(x / 2) * (b - a)", "b + sqrt((1 - x) / 2) * (b - a)"),
    "z_shape": ("a + sqrt((1 - x) / 2) * (b - a)", "b + sqrt(x / 2) * (b - a)"),
}
# It puts a sigmoid at the end of the range from a millionth below full strength.
_SIGMOID_INVERSE = "gt(x, full) * end + le(x, full) * (a - log(1 / min(x, full) - 1) / b)"


def as_degree(term: Term) -> Term:
    """Where fuzzylite needs a degree, a constant or linear term gives its value as that degree."""
    return replace(term, shape="function") if term.shape == "singleton" else term


def reads_x(term: Term) -> bool:
    return Argument() in walk(term)


def with_flat_constants(output: FuzzyOutput) -> FuzzyOutput:
    """Under an unweighted method, fuzzylite takes a constant as a degree over the whole range."""
    if not output.terms or any(term.shape != "singleton" for term in output.terms):
        return output
    warn(
        f"{quoted(output.name)} has only constant terms, which fuzzylite spreads over the whole "
        "range under this method, so its value will hardly vary",
        output.place,
        "Use a weighted average.",
    )
    terms = [
        replace(term, shape="points", parameters=numbers(0, min(max(values[0], 0), 1)))
        if (values := constants(term))
        else as_degree(term)
        for term in output.terms
    ]
    return replace(output, terms=tuple(terms))


def with_positions(output: FuzzyOutput, *, tsukamoto: bool, exact: bool) -> FuzzyOutput:
    """An output with its terms placed as fuzzylite's weighted methods place them.

    An `exact` Tsukamoto position is the true inverse of the term, as in pyfuzzylite.
    """
    terms, suspects = [], {}
    for term in output.terms:
        position: Expression | None = None
        if term.shape == "function" and not reads_x(term):
            term = replace(term, shape="singleton")
        elif tsukamoto and term.shape in MONOTONIC:
            position = None if exact else _inexact_inverse(term, output)
            if position is not None and term.shape != "sigmoid":
                suspects["inverse"] = term
        elif (position := degree_formula(term, Argument())) is not None:
            suspects["degree"] = term
        terms.append(
            term if position is None else Term(term.name, "function", (position,), place=term.place)
        )
    if suspect := suspects.get("inverse"):
        warn(
            f"fuzzylite 6 does not put {quoted(suspect.name)} where its degree equals the rule's "
            "strength; its values are kept",
            suspect.place,
            "For the true inverse, read the model as FLL with dialect 'pyfuzzylite'.",
        )
    if suspect := suspects.get("degree"):
        warn(
            f"under a weighted method, fuzzylite takes the degree of {quoted(suspect.name)} at "
            "the rule's strength as its position",
            suspect.place,
            "Use constant terms, or a centroid.",
        )
    return replace(output, terms=tuple(terms))


def _inexact_inverse(term: Term, output: FuzzyOutput) -> Expression | None:
    letters = parameters_by_letter(term)
    if term.shape == "sigmoid" and (values := constants(term)):
        end = output.high if values[1] >= 0 else output.low
        if isfinite(end):
            return formula(_SIGMOID_INVERSE, end=end, full=0.999999, **letters)
    if term.shape == "concave":
        degree = degree_formula(term, Argument())
        assert degree is not None
        return formula("(a - b) / degree + 2 * b - a", degree=degree, **letters)
    if term.shape in _HALF_INVERSES:
        near, far = (formula(each, **letters) for each in _HALF_INVERSES[term.shape])
        degree = degree_formula(term, near)
        assert degree is not None
        beyond = term.height * (term.shape == "s_shape")
        is_near = formula("lt(abs(x - degree), abs(x - beyond))", degree=degree, beyond=beyond)
        return formula("far + is_near * (near - far)", is_near=is_near, near=near, far=far)
    return None


def with_carried_hedges(rule: FuzzyRule) -> FuzzyRule:
    """In fuzzylite a conclusion's hedges also apply to the conclusions after it."""
    if len(rule.conclusions) == 1 or not any(each.hedges for each in rule.conclusions):
        return rule
    conclusions = [rule.conclusions[0]]
    for each in rule.conclusions[1:]:
        hedges = (*each.hedges, *conclusions[-1].hedges)
        if len(hedges) > limits.NESTING:
            raise too_deep(rule.place)
        conclusions.append(replace(each, hedges=hedges))
    return replace(rule, conclusions=tuple(conclusions))


def aggregated(output: FuzzyOutput, aggregate: str, blocks: Sequence[RuleBlock]) -> FuzzyOutput:
    """An output whose rules each shape their own term, before `aggregate` joins the shapes."""
    # Under max and one implication, joining a term's strengths first gives the same shape.
    alike = aggregate == "max" and len({block.implication for block in blocks}) <= 1
    return replace(output, aggregate=aggregate, combine="max" if alike else None)


def absolute_methods(output: FuzzyOutput) -> dict[str, str]:
    """For each method that goes by absolute value, the plain one that this output makes it equal.

    There are none if its values can lie on both sides of 0.
    """
    ends = [output.low, output.high]
    for term in output.terms:
        if term.shape == "singleton":
            ends += constants(term) or [-inf, inf]
    if min(ends) < 0 < max(ends):
        return {}
    plain = ("smallest_of_maxima", "largest_of_maxima")
    return dict(zip(ABSOLUTE, plain[::-1] if min(ends) < 0 else plain, strict=True))


def with_plain_method(output: FuzzyOutput) -> FuzzyOutput:
    return replace(output, method=absolute_methods(output).get(output.method, output.method))


def with_distinct_singletons(terms: Iterable[Term]) -> tuple[Term, ...]:
    """Terms of which no two are singletons in one place, whose strengths `combine` would join."""
    seen, apart = set(), []
    for term in terms:
        apart.append(as_degree(term) if term.parameters in seen else term)
        seen.add(term.parameters)
    return tuple(apart)


def with_disabled(model: Model, names: set[str]) -> Model:
    """A disabled variable has degree 0 in every condition. No rule reaches it, nor its default."""

    def change(part: Part) -> Part:
        match part:
            case Is(variable) if variable in names:
                return Number(0.0, place=part.place)
            case Conclusion(variable) if variable in names:
                return replace(part, weight=Number(0.0))
            case FuzzyOutput(name) if name in names:
                return replace(part, default=None)
        return part

    return rewrite(model, change) if names else model
