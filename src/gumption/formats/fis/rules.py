"""FIS rules: `inputs, outputs (weight) : connective`, where each term is given by its index."""

from __future__ import annotations

import re
from collections.abc import Sequence
from math import isfinite

from gumption.formats.classic.meaning import WEIGHTED, with_carried_hedges
from gumption.formats.classic.words import Words, quoted
from gumption.formats.fis.spelling import FUZZYLITE_ANY, FUZZYLITE_HEDGES
from gumption.model import (
    And,
    Conclusion,
    Expression,
    FuzzyOutput,
    FuzzyRule,
    Hedge,
    Input,
    Is,
    Number,
    Or,
)
from gumption.support.errors import BrainError, Place, warn

_WORDS = re.compile(r"(?<=\()\d+,\d+(?=\))|[^\s,;():]+|[,():]")
_POWERS: dict[int, tuple[Hedge, ...]] = {0: (), 5: ("somewhat",), 20: ("very",)}


def reciprocal(hedge: Hedge) -> Hedge:
    """Octave takes a power on a Sugeno conclusion as a root of the rule's strength."""
    if isinstance(hedge, str):
        return {"very": "somewhat", "somewhat": "very"}.get(hedge, hedge)
    return 1 / hedge


class RuleReader:
    """Each clause is made once, and keeps the place where it first stood."""

    def __init__(
        self, inputs: Sequence[Input], outputs: Sequence[FuzzyOutput], dialect: str | None
    ) -> None:
        self.first_doubt: Place | None = None  # of an index that fuzzylite reads another way
        self._inputs = [(each, dict[str, Expression | None]()) for each in inputs]
        self._outputs = [(each, dict[str, Conclusion | None]()) for each in outputs]
        self._dialect = dialect
        self._fix = (
            f"Give {len(inputs)} input and {len(outputs)} output indexes, as in "
            f"'{' '.join('1' * len(inputs))}, {' '.join('1' * len(outputs))} (1) : 1'."
        )

    def read(self, place: Place) -> FuzzyRule | None:
        words = Words.at(place, _WORDS)
        clauses = []
        for variable, known in self._inputs:
            if (word := words.peek()) in known:
                words.index += 1
            else:
                known[word] = self._clause(words, variable)
            if (clause := known[word]) is not None:
                clauses.append(clause)
        if not words.accept(",") and "," in words.all:
            raise words.unexpected("','", self._fix)
        conclusions = []
        for output, concluded in self._outputs:
            if (word := words.peek()) in concluded:
                words.index += 1
            else:
                concluded[word] = self._conclusion(words, output)
            if (conclusion := concluded[word]) is not None:
                conclusions.append(conclusion)
        weight, is_or = self._ending(words)
        if not clauses:
            raise BrainError(
                "this rule has no condition: all its input indexes are 0",
                place,
                "FIS cannot hold a rule about an output. If it was exported, load the original.",
            )
        if not conclusions:
            cause = "this rule concludes nothing: all its output indexes are 0"
            warn(cause, place, "Give it a term, or remove it.")
            return None
        condition = clauses[0] if len(clauses) == 1 else (Or if is_or else And)(tuple(clauses))
        rule = FuzzyRule(condition, tuple(conclusions), weight, place=place)
        return with_carried_hedges(rule) if self._dialect == "fuzzylite" else rule

    def _ending(self, words: Words) -> tuple[Number | None, bool]:
        words.expect("(", self._fix)
        weight = None if words.accept("1", "1.000") else words.number()
        words.expect(")", self._fix)
        words.expect(":", self._fix)
        connective = 1.0 if words.accept("1") else words.number().value
        if connective not in (1, 2):
            place = words.place(words.index - 1)
            raise BrainError("there is no such connective", place, "Write 1 for AND or 2 for OR.")
        words.expect_end()
        return weight, connective == 2

    def _clause(self, words: Words, variable: Input) -> Expression | None:
        term, hedges, place = self._index(words, variable)
        if term is not None:
            return Is(variable.name, term, hedges, place=place)
        return Number(float("not" not in hedges), place=place) if "any" in hedges else None

    def _conclusion(self, words: Words, output: FuzzyOutput) -> Conclusion | None:
        term, hedges, place = self._index(words, output)
        if term is None:
            return None
        if self._dialect == "fuzzylite":
            return Conclusion(output.name, term, hedges, place=place)
        if hedges:
            self.first_doubt = self.first_doubt or place
        if output.method in WEIGHTED:
            return Conclusion(output.name, term, tuple(map(reciprocal, hedges)), place=place)
        return Conclusion(output.name, term, shape_hedges=hedges, place=place)

    def _index(
        self, words: Words, variable: Input | FuzzyOutput
    ) -> tuple[str | None, tuple[Hedge, ...], Place]:
        place = words.place()
        if words.peek() in (",", "(", ":", "", "+", "-", "−"):
            raise words.unexpected(f"an index for {quoted(variable.name)}", self._fix)
        value = words.number().value
        if not isfinite(value) or abs(value) >= len(variable.terms) + 0.995:
            cause = f"{quoted(variable.name)} has no term number {abs(value):g}"
            raise BrainError(cause, place, f"Use 1 to {len(variable.terms)}, or 0 to leave it out.")
        index, hundredths = divmod(round(abs(value) * 100), 100)
        negation: tuple[Hedge, ...] = ("not",) if value < 0 else ()
        if hundredths == FUZZYLITE_ANY and (self._dialect == "fuzzylite" or index == 0):
            return None, (*negation, "any"), place
        if self._dialect != "fuzzylite":
            hedges = _POWERS.get(hundredths, (hundredths / 10,))
            if hundredths in (1, 30):
                self.first_doubt = self.first_doubt or place
        elif hundredths in FUZZYLITE_HEDGES:
            hedges = FUZZYLITE_HEDGES[hundredths]
        else:
            fix = "Use .01, .05, .2, .3 or .4; or the dialect 'octave' for a power."
            raise BrainError("fuzzylite has no hedge for this fraction", place, fix)
        return variable.terms[index - 1].name if index else None, (*negation, *hedges), place
