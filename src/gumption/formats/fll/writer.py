"""From a model to FLL."""

from __future__ import annotations

import re
from math import nan

from gumption.formats.classic import fuzzylite
from gumption.formats.classic.fuzzylite import MONOTONIC
from gumption.formats.classic.words import Names
from gumption.formats.classic.writing.outputs import (
    Aggregation,
    aggregations,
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
from gumption.formats.fll.reader import DIALECTS
from gumption.model import Activation, FuzzyOutput, Input, Model, RuleBlock
from gumption.model.text import number_text

_SAMPLES = 1000  # for the tools, which sample


def write(model: Model) -> str:
    return in_first_dialect(model, "FLL", DIALECTS, _lines)


def _lines(model: FuzzySystem, dialect: str) -> list[str]:
    printer = Printer(model, _spellings(model), standard=False)
    is_python = dialect == "pyfuzzylite"
    lines = [f"# dialect: {dialect}", f"Engine: {word(model.name)}"]
    for variable in model.inputs:
        refuse_optional(variable)
        lines += _heading("InputVariable", variable, variable.bounds == "clamped")
        lines += _terms(variable, printer, are_positions=False)
    for aggregation in aggregations(model):
        lines += _output(aggregation, is_python)
        lines += _terms(aggregation.output, printer, are_positions=aggregation.is_weighted)
    for block in model.blocks:
        lines += _block(block, printer)
    return lines


def _spellings(model: FuzzySystem) -> dict[str, str]:
    """fuzzylite drops blanks and punctuation from a declared name, so rules must too."""
    names = Names({variable.name: variable.name for variable in model.variables})
    spellings = {}
    for variable in model.variables:
        name = variable.name
        short = spellings[name] = re.sub(r"[^\w.]", "", name)
        is_word = short[:1].isalpha() or short[:1] == "_"
        is_kept = "#" not in name and name.isprintable() and name == name.strip()
        if not (is_word and is_kept) or names.get(short) != name or short.lower() in RESERVED:
            raise Unsupported(f"the name {name!r}", variable)
    return spellings


def _heading(kind: str, variable: Input | FuzzyOutput, clamped: bool) -> list[str]:
    return [
        f"{kind}: {variable.name}",
        "  enabled: true",
        f"  range: {number_text(variable.low)} {number_text(variable.high)}",
        f"  lock-range: {str(clamped).lower()}",
    ]


def _terms(variable: Input | FuzzyOutput, printer: Printer, *, are_positions: bool) -> list[str]:
    return [
        f"  term: {printer.term_name(variable.name, term)} "
        + printer.fuzzylite_term(term, is_position=are_positions)
        for term in variable.terms
    ]


def _output(aggregation: Aggregation, is_python: bool) -> list[str]:
    output = aggregation.output
    method, norm = fuzzylite_method(aggregation, is_python=is_python)
    option = str(_SAMPLES)
    if aggregation.is_weighted:
        is_tsukamoto = any(term.shape in MONOTONIC for term in output.terms)
        option = "Tsukamoto" if is_tsukamoto else "TakagiSugeno"
    keyword = keyword_for(norm, fuzzylite.DISJUNCTIONS, "norm", output) if norm else "none"
    return [
        *_heading("OutputVariable", output, output.clamped),
        f"  aggregation: {keyword}",
        f"  defuzzifier: {keyword_for(method, fuzzylite.METHODS, 'method', output)} {option}",
        f"  default: {number_text(nan if output.default is None else output.default)}",
        f"  lock-previous: {str(output.persists).lower()}",
    ]


def _block(block: RuleBlock, printer: Printer) -> list[str]:
    return [
        f"RuleBlock: {word(block.name)}".rstrip(),
        f"  enabled: {str(block.enabled).lower()}",
        f"  conjunction: {keyword_for(block.conjunction, fuzzylite.CONJUNCTIONS, 'norm', block)}",
        f"  disjunction: {keyword_for(block.disjunction, fuzzylite.DISJUNCTIONS, 'norm', block)}",
        f"  implication: {keyword_for(block.implication, fuzzylite.CONJUNCTIONS, 'norm', block)}",
        f"  activation: {_activation(block.activation)}",
        *(f"  rule: {rule}" for rule in printer.rules(block)),
    ]


def _activation(activation: Activation | None) -> str:
    if activation is None:
        return "General"
    name, threshold = activation.method.title(), number_text(activation.threshold)
    match activation.method:
        case "first" | "last":
            return f"{name} {activation.count} {threshold}"
        case "highest" | "lowest":
            return f"{name} {activation.count}"
        case "threshold":
            return f"{name} {activation.comparison} {threshold}"
    return name
