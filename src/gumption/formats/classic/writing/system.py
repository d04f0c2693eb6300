"""A model cut down to the fuzzy system that FCL, FLL and FIS can hold, or else refused."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import inf

from gumption.formats.classic.fuzzylite import DUALS, with_plain_method
from gumption.formats.classic.shapes import constants, numbers
from gumption.formats.classic.words import Names
from gumption.model import (
    And,
    Call,
    Conclusion,
    Declaration,
    Define,
    Expression,
    FuzzyOutput,
    FuzzyRule,
    Hedge,
    Input,
    Is,
    Model,
    Name,
    Not,
    Number,
    Or,
    Param,
    Part,
    RuleBlock,
    Statement,
    Term,
    Variable,
    rewrite,
    walk,
)
from gumption.model.model import noun_phrase
from gumption.model.text import expression_text, number_text
from gumption.model.vocabulary import FUNCTIONS
from gumption.support.errors import BrainError

_FOLDS: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
_NAMED_POWERS: dict[Hedge, tuple[Hedge, ...]] = {1.0: (), 2.0: ("very",), 0.5: ("somewhat",)}
_LET_PARTS = 1_000  # a `let` is written out wherever it is used


class Unsupported(Exception):
    """A part of a model that a format or dialect has no way to express."""

    def __init__(self, what: str, part: Part) -> None:
        super().__init__(what)
        self.what = what
        self.part = part


@dataclass(frozen=True)
class FuzzySystem:
    """Conditions are made of `Is`, `And`, `Or`, 0 and 1, and `Not` where it cannot move in."""

    name: str
    inputs: tuple[Input, ...]
    outputs: tuple[FuzzyOutput, ...]
    blocks: tuple[RuleBlock, ...]

    @property
    def variables(self) -> tuple[Input | FuzzyOutput, ...]:
        return (*self.inputs, *self.outputs)


def as_fuzzy_system(model: Model) -> FuzzySystem:
    for inner in walk(model):
        if isinstance(inner, Call) and inner.function not in FUNCTIONS:
            raise Unsupported(f"'{expression_text(inner)}'", inner)
    model = _inlined(model)
    variables: dict[str, Input | FuzzyOutput] = {}
    for part in model.parts:
        if not isinstance(part, RuleBlock):
            variables[part.name] = _variable(part)
    if not variables:
        raise Unsupported("a model with no variables", model)
    rules = _RuleSimplifier(variables)
    blocks = tuple(
        replace(block, table=None, rules=tuple(rules.simplify(rule, block) for rule in block.rules))
        for block in model.parts
        if isinstance(block, RuleBlock)
    )
    inputs = tuple(each for each in variables.values() if isinstance(each, Input))
    outputs = tuple(
        with_plain_method(each) for each in variables.values() if isinstance(each, FuzzyOutput)
    )
    return FuzzySystem(model.name, inputs, outputs, blocks)


def _inlined(model: Model) -> Model:
    """Each param and each `let` of inputs replaced by its value."""
    values: dict[str, Expression] = {param.name: param.value for param in model.params}
    inputs = {each.name for each in model.inputs}

    def substitute(part: Part) -> Part:
        if isinstance(part, Name):
            return values.get(part.name, part)
        if isinstance(part, Call) and part.function in _FOLDS:
            known = constants(Term("", "", part.arguments))
            if known and not (part.function == "/" and known[1] == 0):
                known = [0.0, *known] if len(known) == 1 else known
                return Number(reduce(_FOLDS[part.function], known), place=part.place)
        return part

    for let in model.parts:
        if isinstance(let, Define) and not let.is_output and not let.terms:
            value = rewrite(let.value, substitute)
            inner = [part for _, part in zip(range(_LET_PARTS), walk(value), strict=False)]
            if len(inner) < _LET_PARTS and all(
                part.name in inputs if isinstance(part, Name) else isinstance(part, Number | Call)
                for part in inner
            ):
                values[let.name] = value
    kept = [p for p in model.parts if not (isinstance(p, Param | Define) and p.name in values)]
    return replace(
        model,
        parts=tuple(
            part if isinstance(part, RuleBlock) and not values else rewrite(part, substitute)
            for part in kept
        ),
    )


def _variable(part: Declaration | Statement) -> Input | FuzzyOutput:
    match part:
        case Input(bounds="wraps"):
            raise Unsupported(f"that '{part.name}' wraps round", part)
        case Input(kind="flag"):
            return replace(part, kind="number", low=0.0, high=1.0, bounds="clamped")
        case Input(kind="number") | FuzzyOutput():
            return part
        case Variable(kind="number", persists=False, timer=False, initial=None, terms=()):
            return FuzzyOutput(
                part.name,
                part.low,
                part.high,
                method="weighted_average",
                combine=None,
                default=part.default,
                clamped=part.clamped,
                is_output=part.is_output,
                place=part.place,
            )
        case Input() | Variable():
            what = "remembered value" if part.kind == "number" else part.kind
            raise Unsupported(f"the {what} '{part.name}'", part)
    raise Unsupported(noun_phrase(part), part)


class _RuleSimplifier:
    """Simplifies rules for a `FuzzySystem`, adding to `variables` the terms that this needs."""

    def __init__(self, variables: dict[str, Input | FuzzyOutput]) -> None:
        self._variables = variables

    def simplify(self, rule: FuzzyRule, block: RuleBlock) -> FuzzyRule:
        condition = self._condition(rule.condition, block, rule, negated=False)
        conclusions = tuple(map(self._conclusion, rule.conclusions))
        return replace(rule, condition=condition, conclusions=conclusions)

    def _condition(
        self, part: Expression, block: RuleBlock, rule: FuzzyRule, *, negated: bool
    ) -> Expression:
        match part:
            case Is(_, _, ()) if not negated:
                return part
            case Is(_, _, hedges):
                if negated:
                    hedges = hedges[1:] if hedges[:1] == ("not",) else ("not", *hedges)
                return replace(part, hedges=_named(hedges))
            case Not(operand):
                return self._condition(operand, block, rule, negated=not negated)
            case And(operands) | Or(operands):
                if negated and DUALS[block.conjunction] != block.disjunction:
                    inner = self._condition(part, block, rule, negated=False)
                    return Not(inner, place=rule.place)
                kind = And if isinstance(part, And) != negated else Or
                flat: list[Expression] = []
                for operand in operands:
                    inner = self._condition(operand, block, rule, negated=negated)
                    flat += (
                        inner.operands
                        if isinstance(inner, And | Or) and type(inner) is kind
                        else [inner]
                    )
                return kind(tuple(flat))
            case Number(value) if value in (0, 1):
                return Number(float(bool(value) != negated))
            case Name(name) if self._holds_a_degree(name):
                return Is(name, self._term(name, "true", "ramp", numbers(0, 1)), ("not",) * negated)
            case Call("<" | "<=" | ">" | ">=" as comparison, (Name(name), Number(edge))) if (
                isinstance(self._variables.get(name), Input)
            ):
                upwards = comparison in (">=", "<")
                label = f"{'from' if upwards else 'up_to'}_{number_text(edge)}"
                ends = numbers(edge, inf) if upwards else numbers(-inf, edge)
                is_negated = negated != (comparison in ("<", ">"))
                hedges = ("not",) if is_negated else ()
                return Is(name, self._term(name, label, "rectangle", ends), hedges)
        raise Unsupported("a condition that is a calculation", part if part.place else rule)

    def _holds_a_degree(self, name: str) -> bool:
        held = self._variables.get(name)
        return (
            isinstance(held, Input) and held.bounds == "clamped" and 0 <= held.low <= held.high <= 1
        )

    def _conclusion(self, conclusion: Conclusion) -> Conclusion:
        term = conclusion.term
        if term is None:
            raise Unsupported(f"the flag '{conclusion.variable}'", conclusion)
        if not isinstance(term, str):
            label = f"value_{number_text(term.value)}" if isinstance(term, Number) else "value"
            term = self._term(conclusion.variable, label, "singleton", (term,))
        elif not conclusion.hedges and not conclusion.shape_hedges:
            return conclusion
        hedges, shape_hedges = _named(conclusion.hedges), _named(conclusion.shape_hedges)
        return replace(conclusion, term=term, hedges=hedges, shape_hedges=shape_hedges)

    def _term(self, name: str, label: str, shape: str, parameters: tuple[Expression, ...]) -> str:
        variable = self._variables[name]
        for term in variable.terms:
            if (term.shape, term.parameters, term.height) == (shape, parameters, 1):
                return term.name
        if any(term.name == label for term in variable.terms):
            label = f"{label}_{len(variable.terms) + 1}_"
        term = Term(label, shape, parameters, place=parameters[0].place or variable.place)
        self._variables[name] = replace(variable, terms=(*variable.terms, term))
        return label


def _named(hedges: tuple[Hedge, ...]) -> tuple[Hedge, ...]:
    return tuple(each for hedge in hedges for each in _NAMED_POWERS.get(hedge, (hedge,)))


def in_first_dialect(
    model: Model,
    format: str,
    dialects: Sequence[str],
    lines: Callable[[FuzzySystem, str], list[str]],
) -> str:
    """The text in the first dialect that can say it all."""
    refusals: dict[str, Unsupported] = {}
    try:
        simplified = as_fuzzy_system(model)
    except Unsupported as refusal:
        raise _error(format, refusal, "") from None
    for dialect in dialects:
        try:
            return "\n".join(lines(simplified, dialect)) + "\n"
        except Unsupported as refusal:
            refusals[dialect] = refusal
    main = refusals["fuzzylite"]  # in each format, the dialect that can say the most
    others = [
        f" Its dialect '{dialect}' cannot express {each.what}."
        for dialect, each in refusals.items()
        if each.what != main.what
    ]
    if others:
        format += " in its dialect 'fuzzylite'"
    raise _error(format, main, "".join(others))


def _error(format: str, refusal: Unsupported, more: str) -> BrainError:
    fix = f"Change that, or keep the model as a .brain file, which can hold any model.{more}"
    return BrainError(f"{format} cannot express {refusal.what}", refusal.part.place, fix)


def keyword_for(value: str, names: Names[str], what: str, part: Part) -> str:
    """A format's first name for something in the model's vocabulary."""
    for name, meaning in names.exact.items():
        if meaning == value:
            return name
    raise Unsupported(f"the {what} '{value}'", part)
