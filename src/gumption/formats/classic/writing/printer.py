"""Names, formulas and rules as FCL and FLL write them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from math import inf, isfinite

from gumption.formats.classic.formulas import COMPARING, SAME_NAME
from gumption.formats.classic.shapes import FUZZYLITE_SHAPES, constants
from gumption.formats.classic.writing.outputs import clauses
from gumption.formats.classic.writing.system import FuzzySystem, Unsupported
from gumption.formats.classic.writing.terms import (
    as_trapezoid,
    linear_factors,
    name_and_parameters,
    numerals,
)
from gumption.model import (
    And,
    Argument,
    Call,
    Conclusion,
    Expression,
    FuzzyRule,
    Hedge,
    Is,
    Name,
    Not,
    Number,
    Or,
    Part,
    RuleBlock,
    Term,
)
from gumption.model.text import number_text
from gumption.model.vocabulary import HEDGES

RESERVED = frozenset((*HEDGES, "any", "if", "is", "then", "and", "or", "with", "rule", "term"))
_LEVELS = {"+": 1, "-": 1, "*": 2, "/": 2}
_FUZZYLITE_CALLS = {name: name for name in SAME_NAME} | {"^": "pow"}
_FUZZYLITE_CALLS |= {symbol: name for name, symbol in COMPARING.items()}
_JFUZZYLOGIC_CALLS = {name: name for name in ("abs", "exp", "sin", "cos", "tan")}
_JFUZZYLOGIC_CALLS |= {"log": "ln", "log10": "log"}


def word(text: str) -> str:
    """Any label as one word."""
    return re.sub(r"\W", "_", text)


class Printer:
    """`spellings` has each variable's name as rules and formulas give it."""

    def __init__(self, model: FuzzySystem, spellings: Mapping[str, str], *, standard: bool) -> None:
        self._model = model
        self._spellings = spellings
        self._standard = standard  # FCL without fuzzylite's additions
        self._terms: dict[tuple[str, object], str] = {}
        for variable in model.variables:
            taken: set[str] = set()
            for term in variable.terms:
                name = word(term.name)
                if not name[:1].isalpha() or name.lower().startswith("end_"):
                    name = f"t{name}"
                while name in taken or name.lower() in RESERVED:
                    name += "_"
                taken.add(name)
                self._terms[variable.name, term.name] = name

    def term_name(self, variable: str, term: Term) -> str:
        return self._terms[variable, term.name]

    def fuzzylite_term(self, term: Term, *, is_position: bool) -> str:
        """A shape's name and its numbers."""
        value = term.parameters[0]
        if term.shape == "singleton" and not is_position:
            term = replace(term, shape="rectangle", parameters=(value, value))
        elif term.shape == "singleton" and not isinstance(value, Number):
            factors = linear_factors(value, [each.name for each in self._model.inputs])
            if factors:
                return " ".join(("Linear", *factors))
        elif term.shape == "step" and isinstance(value, Number):
            return " ".join(("Binary", *numerals((value, Number(inf)), term)))
        elif term.shape == "points":
            trapezoid = as_trapezoid(term)
            term = trapezoid if all(map(isfinite, constants(trapezoid) or [inf])) else term
        if term.shape == "function" or (term.shape == "singleton" and constants(term) is None):
            if term.height != 1:
                value = Call("*", (Number(term.height), value))
            return f"Function {self.formula(value, term)}"
        name, values = name_and_parameters(term, FUZZYLITE_SHAPES.exact)
        return " ".join((name, *numerals(values, term)))

    def formula(self, value: Expression, owner: Part, level: int = 0) -> str:
        """Bracketed if it binds less tightly than `level`."""
        calls = _JFUZZYLOGIC_CALLS if self._standard else _FUZZYLITE_CALLS
        match value:
            case Number(number) if number < 0:  # fuzzylite has no minus sign in a formula
                return f"(0 - {self.formula(Number(-number), owner)})"
            case Number(number):
                text = number_text(abs(number))
                return f"{Decimal(text):f}" if isfinite(number) else text
            case Argument() if not self._standard:
                return "x"
            case Name(name) if name in self._spellings:
                if self._standard or self._spellings[name] != "x":
                    return self._spellings[name]
                raise Unsupported("a variable called 'x' in a formula", owner)
            case Call("-", (operand,)):
                return f"(0 - {self.formula(operand, owner, 2)})"
            case Call(symbol, (first, *rest)) if symbol in _LEVELS:
                own = _LEVELS[symbol]
                parts = [self.formula(first, owner, own)]
                parts += [self.formula(each, owner, own + 1) for each in rest]
                text = f" {symbol} ".join(parts)
                return f"({text})" if own < level else text
            case Call("^" | "fmod" as symbol, arguments) if self._standard:
                left, right = (self.formula(each, owner, 3) for each in arguments)
                return f"({left} {symbol.replace('fmod', '%')} {right})"
            case Call("clamp", (inner, low, high)):
                return self.formula(Call("min", (Call("max", (inner, low)), high)), owner)
            case Call("min" | "max" as function, (first, second, *rest)) if rest:
                pair = Call(function, (first, second))
                return self.formula(Call(function, (pair, *rest)), owner)
            case Call(function, arguments) if function in calls:
                inside = ", ".join(self.formula(each, owner) for each in arguments)
                return f"{calls[function]}({inside})"
        what = getattr(value, "function", None) or getattr(value, "name", None)
        raise Unsupported(f"'{what}' in a formula" if what else "a degree in a formula", owner)

    def rules(self, block: RuleBlock) -> list[str]:
        return [self._rule(each) for rule in block.rules for each in simple_rules(rule, block)]

    def _keyword(self, keyword: str) -> str:
        return keyword.upper() if self._standard else keyword

    def _rule(self, rule: FuzzyRule) -> str:
        conclusions = [self._clause(each, rule) for each in without_carried_hedges(rule)]
        joint = ", " if self._standard else " and "
        weight = ""
        if isinstance(rule.weight, Number):
            weight = f" {self._keyword('with')} {number_text(rule.weight.value)}"
        elif (
            self._standard and isinstance(rule.weight, Name) and rule.weight.name in self._spellings
        ):
            weight = f" WITH {rule.weight.name}"
        elif rule.weight is not None:
            raise Unsupported("a weight that varies", rule)
        if self._standard:  # where a weight belongs to one conclusion
            conclusions, weight = [each + weight for each in conclusions], ""
        start, then = self._keyword("if"), self._keyword("then")
        condition = self._condition(rule.condition, rule)
        return f"{start} {condition} {then} {joint.join(conclusions)}{weight}"

    def _condition(self, part: Expression, rule: FuzzyRule, *, nested: bool = False) -> str:
        match part:
            case Is():
                return self._clause(part, rule)
            case And(operands) | Or(operands):
                joint = f" {self._keyword(type(part).__name__.lower())} "
                text = joint.join(self._condition(each, rule, nested=True) for each in operands)
                return f"({text})" if nested else text
            case Not(operand) if self._standard:
                return f"NOT ({self._condition(operand, rule)})"
            case Number(value) if not self._standard:
                variable = next((v for v in self._model.variables if v.terms), None)
                name = variable.name if variable else rule.conclusions[0].variable
                return f"{self._spellings[name]} is {'' if value else 'not '}any"
        what = "'not' before a bracket" if isinstance(part, Not) else "a rule that always fires"
        raise Unsupported(what, rule)

    def _clause(self, clause: Is | Conclusion, rule: FuzzyRule) -> str:
        words = [self._spellings[clause.variable], self._keyword("is")]
        if isinstance(clause, Conclusion) and clause.shape_hedges:
            raise Unsupported("a hedge that changes the shape of a conclusion", rule)
        for hedge in clause.hedges:
            if self._standard and (hedge != "not" or isinstance(clause, Conclusion)):
                raise Unsupported(f"the hedge '{hedge}'", rule)
            if not isinstance(hedge, str) and hedge != 4:
                raise Unsupported(f"a hedge that is a power of {hedge:g}", rule)
            words.append(self._keyword(hedge) if isinstance(hedge, str) else "very very")
        return " ".join((*words, self._terms[clause.variable, clause.term]))


def _carries(earlier: tuple[Hedge, ...], later: tuple[Hedge, ...]) -> bool:
    return not earlier or later[-len(earlier) :] == earlier


def without_carried_hedges(rule: FuzzyRule) -> list[Conclusion]:
    """The conclusions of a simple rule, less the hedges that fuzzylite carries into each."""
    conclusions, carried = [], 0
    for each in rule.conclusions:
        own = each.hedges[: len(each.hedges) - carried]
        conclusions.append(replace(each, hedges=own) if carried else each)
        carried = len(each.hedges)
    return conclusions


def simple_rules(rule: FuzzyRule, block: RuleBlock, *, carries: bool = True) -> list[FuzzyRule]:
    """The rule, split if its conclusions have weights, or hedges that must not be carried on."""
    conclusions = rule.conclusions
    if all(each.weight is None for each in conclusions) and (
        not carries or all(_carries(a.hedges, b.hedges) for a, b in pairwise(conclusions))
    ):
        return [rule]
    concluded = {each.variable for each in conclusions}
    if block.activation or any(each.variable in concluded for each in clauses(rule.condition)):
        raise Unsupported("a weight or hedge for just one conclusion of this rule", rule)
    rules = []
    for each in conclusions:
        weight = rule.weight or each.weight
        if each.weight is not None and each.hedges and each.weight != Number(0.0):
            raise Unsupported("a weight that applies after a hedge", rule)
        if isinstance(rule.weight, Number) and isinstance(each.weight, Number):
            weight = Number(rule.weight.value * each.weight.value)
        elif rule.weight is not None and each.weight is not None:
            raise Unsupported("a weight that varies", rule)
        rules.append(replace(rule, conclusions=(replace(each, weight=None),), weight=weight))
    return rules
