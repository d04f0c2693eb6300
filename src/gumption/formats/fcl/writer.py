"""From a model to FCL: for fuzzylite if that can say it, else the standard, else for FFLL."""

from __future__ import annotations

from dataclasses import replace
from math import inf, isfinite, nan

from gumption.formats.classic import fuzzylite
from gumption.formats.classic.shapes import constants
from gumption.formats.classic.words import to_number
from gumption.formats.classic.writing.outputs import (
    Aggregation,
    aggregations,
    clauses,
    fuzzylite_method,
    refuse_optional,
)
from gumption.formats.classic.writing.printer import RESERVED, Printer, word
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
    name_and_parameters,
    unclamped,
)
from gumption.formats.fcl import keywords
from gumption.formats.fcl.parser import KEYWORDS
from gumption.model import (
    Expression,
    FuzzyOutput,
    Input,
    Model,
    Name,
    Number,
    Or,
    Part,
    RuleBlock,
    Term,
)
from gumption.model.text import number_text

_FFLL_DEGREES = {"triangle": (0, 1, 0), "trapezoid": (0, 1, 1, 0)}


def write(model: Model) -> str:
    return in_first_dialect(model, "FCL", ("fuzzylite", "iec", "ffll"), _lines)


def _lines(model: FuzzySystem, dialect: str) -> list[str]:
    return _Writer(model, dialect).lines()


class _Writer:
    def __init__(self, model: FuzzySystem, dialect: str) -> None:
        for variable in model.variables:
            name = variable.name
            is_word = name == word(name) and name.isidentifier() and to_number(name) is None
            if not is_word or name.lower() in RESERVED | KEYWORDS:
                raise Unsupported(f"the name {name!r}", variable)
        if dialect != "ffll":
            inputs = [unclamped(v, model, by_formula=dialect == "fuzzylite") for v in model.inputs]
            model = replace(model, inputs=tuple(inputs))
        self._model = model
        self._dialect = dialect
        self._is_fuzzylite = dialect == "fuzzylite"
        spellings = {variable.name: variable.name for variable in model.variables}
        self._printer = Printer(model, spellings, standard=not self._is_fuzzylite)

    def lines(self) -> list[str]:
        model, outputs = self._model, aggregations(self._model)
        if self._dialect == "ffll":
            _check_for_ffll(model, outputs)
        mark = f"dialect: {self._dialect}"
        lines = [f"// {mark}" if self._is_fuzzylite else f"(* {mark} *)"]
        lines += [f"FUNCTION_BLOCK {_label(model.name)}", ""]
        lines += self._declarations("VAR_INPUT", [*model.inputs])
        lines += self._declarations("VAR_OUTPUT", [o for o in model.outputs if o.is_output])
        lines += self._declarations("VAR", [o for o in model.outputs if not o.is_output])
        for variable in model.inputs:
            lines += self._fuzzify(variable)
        settled = [self._method_and_norm(aggregation) for aggregation in outputs]
        norms = {norm for _, norm in settled if norm}
        # The grammar and the other tools have ACCU in the rule block, where all outputs share it.
        is_shared = not self._is_fuzzylite and len(norms) <= 1
        for aggregation, (method, norm) in zip(outputs, settled, strict=True):
            norm = norm or (None if self._is_fuzzylite else "max")
            lines += self._defuzzify(aggregation, method, None if is_shared else norm)
        for number, block in enumerate(model.blocks, 1):
            lines += self._block(block, number, next(iter(norms), "max") if is_shared else None)
        return [*lines, "END_FUNCTION_BLOCK"]

    def _declarations(self, keyword: str, variables: list[Input | FuzzyOutput]) -> list[str]:
        lines = []
        for variable in variables:
            name, initial = variable.name, variable.default
            if self._dialect == "ffll":
                lines.append(f"  {name} REAL; (* RANGE{_range(variable)} *)")
                continue
            line = f"  {name} : REAL;"
            is_input = isinstance(variable, Input)
            has_start = isinstance(variable, Input) or variable.persists
            if initial is not None and has_start and not self._is_fuzzylite:
                line = f"  {name} : REAL := {number_text(initial)};"
            if is_input and not self._is_fuzzylite and _has_range(variable):
                line += f" (* RANGE{_range(variable)} *)"
            lines.append(line)
        return [keyword, *lines, "END_VAR", ""] if lines else []

    def _fuzzify(self, variable: Input) -> list[str]:
        lines = [f"FUZZIFY {variable.name}"]
        if self._dialect != "iec":
            refuse_optional(variable)
        if self._is_fuzzylite:
            lines.append(f"  RANGE := {_range(variable)};")
        if variable.bounds == "clamped" and self._dialect != "ffll":
            lines.append("  LOCK : RANGE;")
        return [*lines, *self._terms(variable, are_positions=False), "END_FUZZIFY", ""]

    def _method_and_norm(self, aggregation: Aggregation) -> tuple[str, str | None]:
        output = aggregation.output
        if self._is_fuzzylite:
            method, norm = fuzzylite_method(aggregation)
        elif self._dialect == "ffll":
            return "MoM" if output.method == "strongest_term" else "CoG", "max"
        elif aggregation.is_weighted and not aggregation.has_only_singletons:
            raise Unsupported(f"positions of '{output.name}' that follow a rule's strength", output)
        else:
            method = output.method
            norm = aggregation.one_norm(combines=aggregation.has_only_singletons)
        return keyword_for(method, keywords.METHODS, "method", output), norm

    def _defuzzify(self, aggregation: Aggregation, method: str, norm: str | None) -> list[str]:
        output = aggregation.output
        terms = self._terms(output, are_positions=aggregation.is_weighted)
        if self._dialect == "ffll":
            terms = [f"FUZZIFY {output.name}", *terms, "END_FUZZIFY", ""]
            return [*terms, f"DEFUZZIFY {output.name}", f"  METHOD: {method};", "END_DEFUZZIFY", ""]
        lines = [f"DEFUZZIFY {output.name}", *terms, f"  METHOD : {method};"]
        if norm:
            lines.append(f"  ACCU : {self._disjunction(norm, output)};")
        default = number_text(nan if output.default is None else output.default)
        if output.persists and self._is_fuzzylite:
            lines.append(f"  DEFAULT := {default} | NC;")
        elif output.persists:
            lines.append("  DEFAULT := NC;")
        elif output.default is not None or self._is_fuzzylite:
            lines.append(f"  DEFAULT := {default};")
        if _has_range(output):
            lines.append(f"  RANGE := {_range(output)};")
        if output.clamped and _has_range(output):
            lines.append("  LOCK : RANGE;")
        return [*lines, "END_DEFUZZIFY", ""]

    def _terms(self, variable: Input | FuzzyOutput, *, are_positions: bool) -> list[str]:
        return [
            f"  TERM {self._printer.term_name(variable.name, term)} := "
            f"{self._shape(term, is_position=are_positions)};"
            for term in variable.terms
        ]

    def _shape(self, term: Term, *, is_position: bool) -> str:
        is_constant = term.shape == "singleton" and constants(term) is not None
        if is_constant and (is_position or not self._is_fuzzylite):
            return self._value(term.parameters[0], term)
        if self._dialect == "ffll":
            return self._ffll_shape(term)
        if self._is_fuzzylite:
            points = None if is_position else corner_points(term)
            # fuzzylite gives a point list the degree 0 on a vertical edge, but not a named shape.
            if points and len({x for x, _ in points}) == len(points):
                return self._points(as_points(term, points))
            if term.shape == "points" and (term := as_trapezoid(term)).shape == "points":
                return self._points(as_points(term, points) if points else term)
            return self._printer.fuzzylite_term(term, is_position=is_position)
        if term.shape == "singleton":
            return f"FUNCTION ({self._printer.formula(term.parameters[0], term)})"
        if points := corner_points(term):
            return self._points(as_points(term, points))
        if term.height != 1 or term.shape == "function":
            raise Unsupported(f"the {term.shape} '{term.name}'", term)
        if term.shape == "points":
            return self._points(term)
        if term.shape == "cosine" and (values := constants(term)):
            return f"COSINE {number_text(values[1] / 2)} {number_text(values[0])}"
        layouts = {
            n: shape for n, shape in keywords.JFUZZYLOGIC_SHAPES.exact.items() if n != "COSINE"
        }
        name, parameters = name_and_parameters(term, layouts)
        return " ".join((name, *(self._value(each, term) for each in parameters)))

    def _ffll_shape(self, term: Term) -> str:
        if term.shape == "spline" and len(term.parameters) == 14 and term.height == 1:
            return self._points(term)
        term = as_trapezoid(term)
        values = constants(term) or [inf]
        if term.shape not in _FFLL_DEGREES or term.height != 1 or not all(map(isfinite, values)):
            raise Unsupported(f"the {term.shape} '{term.name}'", term)
        return self._points(as_points(term, [*zip(values, _FFLL_DEGREES[term.shape], strict=True)]))

    def _points(self, term: Term) -> str:
        values = [self._value(each, term) for each in term.parameters]
        if term.height != 1:
            raise Unsupported(f"the height of '{term.name}'", term)
        return " ".join(f"({x}, {y})" for x, y in zip(values[::2], values[1::2], strict=True))

    def _value(self, value: Expression, term: Term) -> str:
        if isinstance(value, Number):
            return number_text(value.value)
        names = [variable.name for variable in self._model.variables]
        if isinstance(value, Name) and value.name in names and self._dialect == "iec":
            return value.name
        raise Unsupported(f"how the points of '{term.name}' move", term)

    def _disjunction(self, norm: str, part: Part) -> str:
        has_no_short_name = self._is_fuzzylite and norm == "sum"
        names = fuzzylite.DISJUNCTIONS if has_no_short_name else keywords.DISJUNCTIONS
        return keyword_for(norm, names, "norm", part)

    def _block(self, block: RuleBlock, number: int, accumulation: str | None) -> list[str]:
        if block.activation:
            raise Unsupported(f"the activation '{block.activation.method}'", block)
        lines = [f"RULEBLOCK {_label(block.name or f'block{number}')}"]
        if not block.enabled:
            lines.append("  ENABLED : FALSE;")
        lines.append(
            f"  AND : {keyword_for(block.conjunction, keywords.CONJUNCTIONS, 'norm', block)};"
        )
        if self._dialect != "ffll":
            lines += [
                f"  OR : {self._disjunction(block.disjunction, block)};",
                f"  ACT : {keyword_for(block.implication, keywords.CONJUNCTIONS, 'norm', block)};",
            ]
        if accumulation:
            lines.append(f"  ACCU : {self._disjunction(accumulation, block)};")
        rules = self._printer.rules(block)
        if self._dialect == "ffll":  # it knows the long form of a rule by its brackets
            rules = [r.replace(" AND ", ") AND (").replace(" THEN ", ") THEN (") for r in rules]
            rules = [f"IF ({rule.removeprefix('IF ')})" for rule in rules]
        lines += [f"  RULE {at} : {rule};" for at, rule in enumerate(rules, 1)]
        return [*lines, "END_RULEBLOCK", ""]


def _check_for_ffll(model: FuzzySystem, outputs: list[Aggregation]) -> None:
    if len(outputs) != 1 or len(model.blocks) != 1:
        raise Unsupported("anything but one output and one block", model.variables[-1])
    aggregation, block = outputs[0], model.blocks[0]
    output = aggregation.output
    is_summed = output.method == "centroid" and output.aggregate == "sum"
    if not (is_summed or output.method == "strongest_term"):
        raise Unsupported(f"the method '{output.method}' with '{output.aggregate}'", output)
    if not aggregation.may_combine or aggregation.combine not in (None, "max"):
        raise aggregation.refusal()
    if output.default is not None or output.persists or output.clamped or not output.is_output:
        raise Unsupported(f"what '{output.name}' is when no rule fires", output)
    for variable in model.inputs:
        if variable.bounds != "clamped":
            raise Unsupported(f"that '{variable.name}' is not clamped", variable)
    if (block.conjunction, block.implication) != ("min", "min"):
        raise Unsupported("any norm but min", block)
    seen = set()
    for rule in block.rules:
        parts = clauses(rule.condition)
        is_cell = parts == [*getattr(rule.condition, "operands", [rule.condition])]
        is_cell &= [(p.variable, p.hedges) for p in parts] == [(i.name, ()) for i in model.inputs]
        is_cell &= len(rule.conclusions) == 1 and not isinstance(rule.condition, Or)
        if not is_cell or rule.weight or rule.conclusions[0].weight or rule.condition in seen:
            raise Unsupported("a rule that is not one cell of a full table", rule)
        seen.add(rule.condition)


def _label(name: str) -> str:
    label = word(name)
    return (
        f"_{label}" if not label.isidentifier() or label.lower() in RESERVED | KEYWORDS else label
    )


def _has_range(variable: Input | FuzzyOutput) -> bool:
    return (variable.low, variable.high) != (-inf, inf)


def _range(variable: Input | FuzzyOutput) -> str:
    return f"({number_text(variable.low)} .. {number_text(variable.high)})"
