"""Which of an output's settings matter, given the rules that conclude and read it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

from gumption.formats.classic.meaning import MONOTONIC, WEIGHTED, shared_terms
from gumption.formats.classic.shapes import constants, numbers
from gumption.formats.classic.writing.plain import CannotSay, Plain
from gumption.model import And, Expression, FuzzyOutput, Is, Not, Or, Term


@dataclass(frozen=True)
class Joining:
    """How an output's rules come together. A None means that any setting gives the same answers."""

    output: FuzzyOutput
    combine: str | None  # of a term's strengths, in a tool that first joins them
    aggregate: str | None  # of shapes
    reading: str | None  # of a term's strengths, in a condition
    is_of_spikes: bool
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

    def refusal(self) -> CannotSay:
        output = self.output
        how = f"first combined by '{output.combine}'" if output.combine else "all counted"
        return CannotSay(f"that the rules for a term of '{output.name}' are {how}", output)


def joinings(model: Plain) -> list[Joining]:
    shared = shared_terms(model.blocks)
    read = {c.variable for b in model.blocks for r in b.rules for c in clauses(r.condition)}
    implications = {block.implication for block in model.blocks}
    return [_joining(o, o.name in shared, o.name in read, implications) for o in model.outputs]


def clauses(condition: Expression) -> list[Is]:
    match condition:
        case And(operands) | Or(operands):
            return [clause for operand in operands for clause in clauses(operand)]
        case Not(operand):
            return clauses(operand)
    return [condition] if isinstance(condition, Is) else []


def _joining(output: FuzzyOutput, shared: bool, read: bool, implications: set[str]) -> Joining:
    reading = (output.combine or output.aggregate) if shared and read else None
    if output.method == "centroid" and all(term.shape == "singleton" for term in output.terms):
        output = replace(output, method="weighted_average")
    if output.method in WEIGHTED:
        output = replace(output, terms=tuple(_placed(term, output) for term in output.terms))
    spikes = [term for term in output.terms if term.shape == "singleton"]
    is_of_spikes = len(spikes) == len(output.terms)
    # Singletons that move may meet.
    moving = len(spikes) > 1 and any(constants(term) is None for term in spikes)
    shared = shared or moving or max(Counter(t.parameters for t in spikes).values(), default=0) > 1
    combine = output.combine if shared else None
    if output.method in WEIGHTED:
        # A sum of strengths is the same as counting each, unless positions follow the strength.
        if shared and is_of_spikes and combine in (None, "sum"):
            return Joining(output, "sum", None, reading, True, True)
        may_combine = combine is not None or not shared
        return Joining(output, combine, None, reading, is_of_spikes, combine is None, may_combine)
    if is_of_spikes:
        combine = (combine or output.aggregate) if shared else None
        return Joining(output, combine, None, reading, True, combine is None)
    adds_up = combine == "max" or (combine == "sum" and implications <= {"product"})
    may_count_each = combine is None or (combine == output.aggregate and adds_up)
    may_combine = combine is not None or not shared
    return Joining(output, combine, output.aggregate, reading, False, may_count_each, may_combine)


def _placed(term: Term, output: FuzzyOutput) -> Term:
    """Under a weighted method, a hump is a singleton at the middle of its top."""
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
        raise CannotSay(f"the middle of '{term.name}' as its position", term)
    return Term(term.name, "singleton", numbers((left + right) / 2), place=term.place)
