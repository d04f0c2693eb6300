"""`if ... then ...` rules, as FCL and FLL write them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from gumption.formats.classic.dialects import Dialects, undecided
from gumption.formats.classic.words import Names, Words, quoted
from gumption.formats.sizes import check_size, too_deep
from gumption.model import (
    And,
    Conclusion,
    Expression,
    FuzzyOutput,
    FuzzyRule,
    Input,
    Is,
    Name,
    Not,
    Number,
    Or,
    Param,
    terms_of,
)
from gumption.model.vocabulary import HEDGES
from gumption.support import limits
from gumption.support.errors import BrainError, Place, suggest

_HEDGE_WORDS = frozenset((*HEDGES, "any"))
_AFTER_A_CLAUSE = frozenset(("and", "or", "then", "with", ")", ",", ";", ""))


@dataclass(frozen=True)
class RuleVariable:
    """A variable, as rules see it."""

    name: str
    terms: Names[str]
    is_output: bool

    def read_term(self, words: Words) -> str:
        if (term := self.terms.get(words.peek())) is None:
            cause = f"{quoted(self.name)} has no term called {quoted(words.peek())}"
            raise BrainError(cause, words.place(), suggest(words.peek(), self.terms))
        words.take()
        return term


def rule_variables(variables: Iterable[Input | FuzzyOutput | Param]) -> Names[RuleVariable]:
    by_name = {}
    for each in variables:
        terms = Names({term.name: term.name for term in terms_of(each)})
        by_name[each.name] = RuleVariable(each.name, terms, isinstance(each, FuzzyOutput))
    return Names(by_name)


class RuleReader:
    """Reads the rules of one model.

    A big table says the same few clauses thousands of times, so each plain clause is made once
    and keeps the place where it first stood.
    """

    def __init__(self, variables: Names[RuleVariable], dialects: Dialects) -> None:
        self.variables = variables
        self._dialects = dialects
        self._clauses: dict[tuple[str, str, str], Expression] = {}
        self._conclusions: dict[tuple[str, str, str], Conclusion] = {}
        self._is_flat = True

    def read(self, words: Words, place: Place) -> FuzzyRule:
        """One rule. Each `with` stays on the conclusion that it follows."""
        words.expect("if", "A rule reads: if x is low then y is high")
        self._is_flat = True
        condition = self._condition(words, 1)
        if not self._is_flat:
            check_size(condition, place)
        if not words.accept("then"):
            raise words.unexpected("'and', 'or' or 'then'", "Join conditions with 'and' or 'or'.")
        return FuzzyRule(condition, tuple(self._conclusion_list(words, 1)), place=place)

    def _condition(self, words: Words, depth: int) -> Expression:
        alternatives: list[Expression] = []
        operands = [self._operand(words, depth)]
        while (joint := words.all[words.index].lower()) in ("and", "or"):
            if joint == "or":
                alternatives.append(_joined(And, operands))
                operands = []
            elif alternatives and self._dialects == ("jfuzzylogic",):  # from left to right
                self._is_flat = False
                operands, alternatives = [Or((*alternatives, *operands))], []
            elif alternatives and "jfuzzylogic" in self._dialects:
                doubt = "jFuzzyLogic takes this AND after the OR, and the others before it"
                raise undecided(self._dialects, doubt, words.place())
            words.index += 1
            operands.append(self._operand(words, depth))
        return _joined(Or, [*alternatives, _joined(And, operands)])

    def _operand(self, words: Words, depth: int) -> Expression:
        start, every = words.index, words.all
        key = (every[start], every[start + 1], every[start + 2])
        if (known := self._clauses.get(key)) is not None:
            words.index += 3
            return known
        if depth > limits.NESTING:
            raise too_deep(words.place())
        if words.accept("("):
            self._is_flat &= depth < 8
            inner = self._condition(words, depth + 1)
            words.expect(")", "Close the bracket, or join the conditions with 'and' or 'or'.")
            return inner
        if key[1].lower() != "is" and words.accept("not"):
            self._is_flat &= depth < 8
            return Not(self._operand(words, depth + 1), place=words.since(start))
        variable = self._variable(words)
        if variable.is_output and "jfuzzylogic" in self._dialects:
            raise BrainError(
                "for an output in a condition, jFuzzyLogic uses what its previous run left there",
                words.place(start),
                "Give the dialect 'iec', to use the strength that earlier rules gave the term.",
            )
        if not variable.terms.exact and words.peek().lower() in _AFTER_A_CLAUSE:
            return Name(variable.name, place=words.place(start))  # a variable that holds a degree
        hedges, term = self._predicate(words, variable)
        if term is None:
            return Number(float(hedges.count("not") % 2 == 0), place=words.since(start))
        clause = Is(variable.name, term, hedges, place=words.since(start))
        if key[2].lower() not in _HEDGE_WORDS:
            self._clauses[key] = clause
        return clause

    def _conclusion_list(self, words: Words, depth: int) -> list[Conclusion]:
        if depth > limits.NESTING:
            raise too_deep(words.place())
        conclusions: list[Conclusion] = []
        while not conclusions or words.accept("and", ","):
            if words.accept("("):
                conclusions += self._conclusion_list(words, depth + 1)
                words.expect(")", "Close the bracket.")
            else:
                conclusions.append(self._conclusion(words))
            if words.accept("with"):
                conclusions[-1] = replace(conclusions[-1], weight=self._weight(words))
        return conclusions

    def _conclusion(self, words: Words) -> Conclusion:
        start, every = words.index, words.all
        key = (every[start], every[start + 1], every[start + 2])
        if (known := self._conclusions.get(key)) is not None:
            words.index += 3
            return known
        variable = self._variable(words)
        if not variable.is_output:
            outputs = [each.name for each in self.variables.exact.values() if each.is_output]
            cause = f"a rule cannot conclude {quoted(variable.name)}, which is not an output"
            raise BrainError(cause, words.place(start), suggest(variable.name, outputs))
        hedges, term = self._predicate(words, variable)
        if term is None:
            fix = suggest("", variable.terms)
            raise BrainError("a conclusion must name a term, not 'any'", words.since(start), fix)
        conclusion = Conclusion(variable.name, term, hedges, place=words.since(start))
        if key[2].lower() not in _HEDGE_WORDS:
            self._conclusions[key] = conclusion
        return conclusion

    def _variable(self, words: Words) -> RuleVariable:
        if words.peek().lower() in _AFTER_A_CLAUSE and words.peek() not in self.variables.exact:
            raise words.unexpected("a variable", suggest("", self.variables))
        return words.choose(self.variables, "variable")

    def _predicate(
        self, words: Words, variable: RuleVariable
    ) -> tuple[tuple[str, ...], str | None]:
        """The hedges and the term after `is`. The term is None for `any`."""
        words.expect("is", f"Write: {variable.name} is <term>")
        hedges: list[str] = []
        while (word := words.peek().lower()) in _HEDGE_WORDS:
            follows = words.peek(1)
            continues = follows.lower() in _HEDGE_WORDS or variable.terms.get(follows) is not None
            if not continues and variable.terms.get(words.peek()) is not None:
                break  # a term that happens to have a hedge's name
            words.take()
            if word == "any":
                return tuple(hedges), None
            hedges.append(word)
            if len(hedges) > limits.NESTING:
                raise too_deep(words.place())
        if word in _AFTER_A_CLAUSE and words.peek() not in variable.terms.exact:
            raise words.unexpected(
                f"a term of {quoted(variable.name)}", suggest("", variable.terms)
            )
        return tuple(hedges), variable.read_term(words)

    def _weight(self, words: Words) -> Expression:
        variable = self.variables.get(words.peek())
        if variable is None:
            return words.number()
        words.take()
        return Name(variable.name, place=words.place(words.index - 1))


def _joined(
    kind: Callable[[tuple[Expression, ...]], Expression], operands: list[Expression]
) -> Expression:
    return operands[0] if len(operands) == 1 else kind(tuple(operands))


def with_rule_weight(rule: FuzzyRule) -> FuzzyRule:
    """The rule with a lone, last `with` taken as the weight of the whole."""
    *others, last = rule.conclusions
    if last.weight is None or any(other.weight is not None for other in others):
        return rule
    return replace(rule, conclusions=(*others, replace(last, weight=None)), weight=last.weight)
