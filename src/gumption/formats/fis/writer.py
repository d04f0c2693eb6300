"""From a model to FIS: for MATLAB if that can say it, else for Octave, else for fuzzylite."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import inf

from gumption.formats.classic.fuzzylite import absolute_methods
from gumption.formats.classic.words import Names
from gumption.formats.classic.writing.outputs import (
    Aggregation,
    aggregations,
    fuzzylite_method,
    refuse_optional,
    refuse_stage,
)
from gumption.formats.classic.writing.printer import (
    Printer,
    simple_rules,
    without_carried_hedges,
    word,
)
from gumption.formats.classic.writing.system import (
    FuzzySystem,
    Unsupported,
    in_first_dialect,
    keyword_for,
)
from gumption.formats.classic.writing.terms import (
    as_points,
    as_trapezoid,
    corner_points,
    linear_factors,
    name_and_parameters,
    numerals,
    unclamped,
)
from gumption.formats.fis import keywords
from gumption.formats.fis.parser import reciprocal, unquoted
from gumption.model import (
    And,
    Conclusion,
    FuzzyOutput,
    FuzzyRule,
    Hedge,
    Input,
    Is,
    Model,
    Number,
    Or,
    Part,
    Term,
)
from gumption.model.text import number_text
from gumption.support.errors import warn

_MATLAB_NORMS = ("min", "product", "max", "algebraic_sum", "sum")
_POWERS: dict[Hedge, float] = {"very": 2.0, "somewhat": 0.5}
_FRACTIONS: dict[tuple[Hedge, ...], int] = {
    **{hedges: fraction for fraction, hedges in keywords.FUZZYLITE_HEDGES.items()},
    (4.0,): 40,
}
_Uses = Sequence[tuple[str, Part]]  # values of one setting, each with the part that needs it


def write(model: Model) -> str:
    text = in_first_dialect(model, "FIS", keywords.DIALECTS, _lines)
    for part in model.parts:
        if not getattr(part, "enabled", True):
            warn("FIS has no disabled rules, so these are left out", part.place, "Enable them.")
    return text


def _lines(model: FuzzySystem, dialect: str) -> list[str]:
    model = replace(
        model,
        inputs=tuple(unclamped(variable, model) for variable in model.inputs),
        blocks=tuple(block for block in model.blocks if block.enabled),
    )
    if not model.inputs or not model.outputs:
        raise Unsupported("a model without both inputs and outputs", model.variables[0])
    return _Writer(model, dialect).lines()


class _Writer:
    def __init__(self, model: FuzzySystem, dialect: str) -> None:
        self._model = model
        self._dialect = dialect
        self._is_fuzzylite = dialect == "fuzzylite"
        self._aggregations = aggregations(model)
        self._is_weighted = self._aggregations[0].is_weighted
        self._indexes = {
            (variable.name, term.name): index
            for variable in model.variables
            for index, term in enumerate(variable.terms, 1)
        }

    def lines(self) -> list[str]:
        model = self._model
        rules: list[str] = []
        for block in model.blocks:
            if block.activation:
                raise Unsupported(f"the activation '{block.activation.method}'", block)
            for rule in block.rules:
                rules += map(self._rule, simple_rules(rule, block, carries=self._is_fuzzylite))
        lines = [f"% dialect: {self._dialect}", *self._system(len(rules))]
        for number, variable in enumerate(model.inputs, 1):
            refuse_optional(variable)
            lines += self._variable(f"Input{number}", variable)
        for number, aggregation in enumerate(self._aggregations, 1):
            lines += self._variable(f"Output{number}", aggregation.output)
        return [*lines, "", "[Rules]", *rules]

    def _system(self, rule_count: int) -> list[str]:
        model = self._model
        settled = [(self._method_and_norm(each), each.output) for each in self._aggregations]
        method = _only([(method, output) for (method, _), output in settled], "method", "centroid")
        aggregate = self._norm(
            "aggregation",
            [(norm, output) for (_, norm), output in settled if norm],
            keywords.DISJUNCTIONS,
            "sum" if self._is_weighted else "max",
        )
        used = [({type(rule.condition) for rule in block.rules}, block) for block in model.blocks]
        conjunctions = [(block.conjunction, block) for kinds, block in used if And in kinds]
        disjunctions = [(block.disjunction, block) for kinds, block in used if Or in kinds]
        implications = [(b.implication, b) for kinds, b in used if kinds and not self._is_weighted]
        methods = keywords.FUZZYLITE_METHODS if self._is_fuzzylite else keywords.METHODS
        usual = "product" if self._is_weighted else "min"
        return [
            "[System]",
            f"Name='{_label(model.name)}'",
            f"Type='{'sugeno' if self._is_weighted else 'mamdani'}'",
            "Version=2.0",
            f"NumInputs={len(model.inputs)}",
            f"NumOutputs={len(model.outputs)}",
            f"NumRules={rule_count}",
            f"AndMethod='{self._norm('AND', conjunctions, keywords.CONJUNCTIONS, 'min')}'",
            f"OrMethod='{self._norm('OR', disjunctions, keywords.DISJUNCTIONS, 'max')}'",
            f"ImpMethod='{self._norm('implication', implications, keywords.CONJUNCTIONS, usual)}'",
            f"AggMethod='{aggregate}'",
            f"DefuzzMethod='{keyword_for(method, methods, 'method', model.outputs[0])}'",
        ]

    def _norm(self, what: str, uses: _Uses, names: Names[str], usual: str) -> str:
        norm, part = _only(uses, what, usual), uses[0][1] if uses else self._model.outputs[0]
        if self._dialect == "matlab" and norm not in _MATLAB_NORMS:
            raise Unsupported(f"the norm '{norm}'", part)
        return keyword_for(norm, names, "norm", part)

    def _method_and_norm(self, aggregation: Aggregation) -> tuple[str, str | None]:
        output = aggregation.output
        if self._is_fuzzylite:
            return fuzzylite_method(aggregation)
        refuse_stage(output)
        for term in output.terms:
            if (term.shape == "singleton") != aggregation.is_weighted:
                raise Unsupported(f"a {term.shape} under the method '{output.method}'", term)
        combines = self._dialect == "octave" and aggregation.is_weighted
        absolute = {plain: method for method, plain in absolute_methods(output).items()}
        return absolute.get(output.method, output.method), aggregation.one_norm(combines=combines)

    def _variable(self, heading: str, variable: Input | FuzzyOutput) -> list[str]:
        if _label(variable.name) != variable.name or not variable.name:
            raise Unsupported(f"the name {variable.name!r}", variable)
        lines = ["", f"[{heading}]", f"Name='{variable.name}'"]
        lines.append(f"Range=[{number_text(variable.low)} {number_text(variable.high)}]")
        extras = []
        if isinstance(variable, FuzzyOutput):
            if self._dialect == "matlab":
                if variable.default != keywords.matlab_default(variable):
                    raise Unsupported("a default other than the middle of the range", variable)
            elif variable.default is not None:
                extras.append((f"Default={number_text(variable.default)}", "has a default"))
            if variable.persists:
                extras.append(("LockPrevious=1", "keeps its last value"))
        is_clamped = (
            variable.bounds == "clamped" if isinstance(variable, Input) else variable.clamped
        )
        if is_clamped and (variable.low, variable.high) != (-inf, inf):
            extras.append(("LockRange=1", "is clamped"))
        if extras and not self._is_fuzzylite:
            raise Unsupported(f"that '{variable.name}' {extras[0][1]}", variable)
        lines += [*(line for line, _ in extras), f"NumMFs={len(variable.terms)}"]
        is_position = isinstance(variable, FuzzyOutput) and self._is_weighted
        for number, term in enumerate(variable.terms, 1):
            shape, values = self._shape(term, is_position=is_position)
            lines.append(f"MF{number}='{_label(term.name)}':'{shape}',[{' '.join(values)}]")
        return lines

    def _shape(self, term: Term, *, is_position: bool) -> tuple[str, list[str]]:
        value = term.parameters[0]
        if term.shape == "singleton" and not is_position:
            term = replace(term, shape="triangle", parameters=(value,) * 3)
        elif term.shape == "singleton" and not isinstance(value, Number):
            if factors := linear_factors(value, [each.name for each in self._model.inputs]):
                return "linear", factors
            term = replace(term, shape="function")
        elif not is_position:
            term = as_trapezoid(term)
        if not self._is_fuzzylite:
            if term.height != 1:
                raise Unsupported(f"the height of '{term.name}'", term)
            name, values = name_and_parameters(term, keywords.COMMON_SHAPES)
            return name, numerals(values, term)
        if term.shape == "function":
            words = {v.name: v.name for v in self._model.variables if v.name.isidentifier()}
            text = Printer(self._model, words, standard=False).fuzzylite_term(
                term, is_position=True
            )
            return "function", [text.removeprefix("Function ")]
        if term.shape == "step" and (points := corner_points(term)):
            term = as_points(term, points)
        name, values = name_and_parameters(term, keywords.COMMON_SHAPES | keywords.FUZZYLITE_SHAPES)
        return name, numerals(values, term)

    def _rule(self, rule: FuzzyRule) -> str:
        condition = rule.condition
        operands = condition.operands if isinstance(condition, And | Or) else (condition,)
        conclusions = without_carried_hedges(rule) if self._is_fuzzylite else rule.conclusions
        inputs = dict.fromkeys((each.name for each in self._model.inputs), "0")
        outputs = dict.fromkeys((each.name for each in self._model.outputs), "0")
        for operand in operands:
            if isinstance(operand, Number) and self._is_fuzzylite and len(operands) == 1:
                inputs[next(iter(inputs))] = "0.99" if operand.value else "-0.99"
            elif not isinstance(operand, Is):
                raise Unsupported("a condition that is not a plain list of terms", rule)
            elif operand.variable not in inputs:
                raise Unsupported("an output in a condition", rule)
            else:
                self._enter(inputs, operand, operand.hedges, rule)
        for each in conclusions:
            self._enter(outputs, each, self._conclusion_hedges(each, rule), rule)
        in_order = [name for name, index in outputs.items() if index != "0"]
        is_carried = self._is_fuzzylite and any(each.hedges for each in conclusions)
        if is_carried and in_order != [each.variable for each in conclusions]:
            raise Unsupported("hedges on conclusions in this order", rule)
        if not isinstance(weight := rule.weight or Number(1.0), Number):
            raise Unsupported("a weight that varies", rule)
        ending = f"({number_text(weight.value)}) : {2 if isinstance(condition, Or) else 1}"
        return f"{' '.join(inputs.values())}, {' '.join(outputs.values())} {ending}"

    def _conclusion_hedges(self, conclusion: Conclusion, rule: FuzzyRule) -> tuple[Hedge, ...]:
        on_strength = self._is_fuzzylite or self._is_weighted
        if conclusion.shape_hedges if on_strength else conclusion.hedges:
            changed = "shape" if on_strength else "strength"
            raise Unsupported(f"a hedge that changes the {changed} of a conclusion", rule)
        if self._is_weighted and conclusion.hedges and self._dialect == "matlab":
            raise Unsupported("a hedge on a Sugeno conclusion", rule)
        if self._is_weighted and not self._is_fuzzylite:
            return tuple(map(reciprocal, conclusion.hedges))
        return conclusion.hedges or conclusion.shape_hedges

    def _enter(
        self, row: dict[str, str], part: Is | Conclusion, hedges: tuple[Hedge, ...], rule: FuzzyRule
    ) -> None:
        if row[part.variable] != "0":
            raise Unsupported(f"two terms of '{part.variable}' in one rule", rule)
        index = self._indexes[part.variable, str(part.term)]
        sign = "-" if hedges[:1] == ("not",) else ""
        fraction = self._fraction(hedges[len(sign) :])
        if fraction is None:
            raise Unsupported(f"the hedge '{' '.join(map(str, hedges))}'", rule)
        row[part.variable] = f"{sign}{index}.{fraction:02}" if fraction else f"{sign}{index}"

    def _fraction(self, hedges: tuple[Hedge, ...]) -> int | None:
        """The hundredths that stand for these hedges after an index."""
        if self._is_fuzzylite or not hedges:
            return _FRACTIONS.get(hedges)
        tenths = 10.0
        for hedge in hedges:
            tenths *= _POWERS.get(hedge, 0.0) if isinstance(hedge, str) else hedge
        is_exact = 0.9 < tenths < 99.1 and abs(tenths - round(tenths)) < 1e-12
        return round(tenths) if is_exact and self._dialect == "octave" else None


def _only(uses: _Uses, what: str, usual: str) -> str:
    """A setting that the whole file shares."""
    for value, part in uses:
        if value != uses[0][0]:
            raise Unsupported(f"more than one {what} ('{uses[0][0]}' and '{value}')", part)
    return uses[0][0] if uses else usual


def _label(name: str) -> str:
    """A name that can stand between quotes."""
    is_plain = name.isprintable() and name == unquoted(name) and not set(name) & set("'[]:")
    return name if is_plain else word(name)
