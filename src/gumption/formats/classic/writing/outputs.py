"""Which of an output's settings matter, given the rules that conclude and read it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from gumption.formats.classic.fuzzylite import INEXACT_INVERSES, MONOTONIC, WEIGHTED
from gumption.formats.classic.shapes import constants, numbers
from gumption.formats.classic.writing.system import FuzzySystem, Unsupported
from gumption.model import Expression, FuzzyOutput, Input, Is, RuleBlock, Term, walk


@dataclass(frozen=True)
class Aggregation:
    """How an output's rules come together. A None means that any setting gives the same answers."""

    output: FuzzyOutput
    combine: str | None  # of a term's strengths, in a tool that first joins them
    aggregate: str | None  # of shapes
    reading: str | None  # of a term's strengths, in a condition
    has_only_singletons: bool
    may_count_each: bool  # whether it is the same if every rule counts on its own
    may_combine: bool = True

    @property
    def is_weighted(self) -> bool:
        return self.output.method in WEIGHTED

    def one_norm(self, *, combines: bool) -> str | None:
        """The single setting that a file has for all three, in a tool that `combines` or not."""
        norms = {self.combine if combines else None, self.aggregate, self.reading} - {None}
        is_possible = self.may_combine if combines else self.may_count_each
        if not is_possible or len(norms) > 1 or "average" in norms:
            raise self.refusal()
        return norms.pop() if norms else None

    def refusal(self) -> Unsupported:
        output = self.output
        how = f"first combined by '{output.combine}'" if output.combine else "all counted"
        return Unsupported(f"that the rules for a term of '{output.name}' are {how}", output)


def aggregations(model: FuzzySystem) -> list[Aggregation]:
    shared = _shared_terms(model.blocks)
    read = {c.variable for b in model.blocks for r in b.rules for c in clauses(r.condition)}
    implications = {block.implication for block in model.blocks}
    return [_aggregation(o, o.name in shared, o.name in read, implications) for o in model.outputs]


def clauses(condition: Expression) -> list[Is]:
    return [part for part in walk(condition) if isinstance(part, Is)]


def _aggregation(
    output: FuzzyOutput, shared: bool, read: bool, implications: set[str]
) -> Aggregation:
    reading = (output.combine or output.aggregate) if shared and read else None
    if output.method == "centroid" and all(term.shape == "singleton" for term in output.terms):
        output = replace(output, method="weighted_average")
    if output.method in WEIGHTED:
        output = replace(output, terms=tuple(_placed(term, output) for term in output.terms))
    singletons = [term for term in output.terms if term.shape == "singleton"]
    has_only_singletons = len(singletons) == len(output.terms)
    # Singletons that move may meet.
    moving = len(singletons) > 1 and any(constants(term) is None for term in singletons)
    shared = (
        shared or moving or max(Counter(t.parameters for t in singletons).values(), default=0) > 1
    )
    combine = output.combine if shared else None
    may_combine = combine is not None or not shared
    if output.method in WEIGHTED:
        # A sum of strengths is the same as counting each, unless positions follow the strength.
        if shared and has_only_singletons and combine in (None, "sum"):
            return Aggregation(output, "sum", None, reading, True, True)
        return Aggregation(
            output, combine, None, reading, has_only_singletons, combine is None, may_combine
        )
    if has_only_singletons:
        combine = (combine or output.aggregate) if shared else None
        return Aggregation(output, combine, None, reading, True, combine is None)
    adds_up = combine == "max" or (combine == "sum" and implications <= {"product"})
    may_count_each = combine is None or (combine == output.aggregate and adds_up)
    return Aggregation(
        output, combine, output.aggregate, reading, False, may_count_each, may_combine
    )


def _placed(term: Term, output: FuzzyOutput) -> Term:
    """Under a weighted method, a unimodal term is a singleton at the middle of its top."""
    match term.shape, constants(term):
        case shape, _ if shape in ("singleton", "function", *MONOTONIC):
            return term
        case ("triangle", [_, left, _]) | ("gaussian" | "bell" | "cosine" | "spike", [left, *_]):
            right = left
        case ("trapezoid" | "pi_shape", [_, left, right, _]) | ("rectangle", [left, right]):
            pass
        case _:
            left = right = float("nan")
    if not output.low <= left <= right <= output.high:
        raise Unsupported(f"the middle of '{term.name}' as its position", term)
    return Term(term.name, "singleton", numbers((left + right) / 2), place=term.place)


def fuzzylite_method(
    aggregation: Aggregation, *, is_python: bool = False
) -> tuple[str, str | None]:
    """The method to name to fuzzylite or pyfuzzylite, and the aggregation if it matters."""
    output = aggregation.output
    refuse_stage(output)
    if output.method == ("first_plateau" if is_python else "mean_of_maxima"):
        raise Unsupported(f"the method '{output.method}'", output)
    for term in output.terms:
        if term.shape == "singleton" and not aggregation.is_weighted:
            raise Unsupported(f"a singleton under the method '{output.method}'", term)
        if aggregation.is_weighted and not is_python and term.shape in INEXACT_INVERSES:
            raise Unsupported(f"the true inverse of the {term.shape} '{term.name}'", term)
    norm = aggregation.one_norm(combines=is_python and aggregation.is_weighted)
    if is_python and aggregation.is_weighted and norm != "sum":
        positions = [term.parameters for term in output.terms]
        if len(set(positions)) < len(positions):  # it joins by name, not by position
            raise aggregation.refusal()
    return output.method.replace("first_plateau", "mean_of_maxima"), norm


def refuse_stage(output: FuzzyOutput) -> None:
    if not output.is_output:
        raise Unsupported(f"that '{output.name}' is a stage and not an output", output)


def refuse_optional(variable: Input) -> None:
    if variable.default is not None:
        raise Unsupported(f"that the input '{variable.name}' has a default", variable)


def _shared_terms(blocks: Iterable[RuleBlock]) -> set[str]:
    """The outputs that have a term which more than one rule concludes."""
    counts = Counter(
        (conclusion.variable, conclusion.term)
        for block in blocks
        for rule in block.rules
        for conclusion in rule.conclusions
    )
    return {variable for (variable, _), count in counts.items() if count > 1}
