"""From a model to FLL."""

from __future__ import annotations

import re
from math import nan

from gumption.formats.classic import class_names
from gumption.formats.classic.meaning import MONOTONIC
from gumption.formats.classic.words import Names, numeral
from gumption.formats.classic.writing.fuzzylite import method_and_norm, refuse_optional
from gumption.formats.classic.writing.outputs import Joining, joinings
from gumption.formats.classic.writing.plain import CannotSay, Plain
from gumption.formats.classic.writing.refusal import in_first_dialect, spelt
from gumption.formats.classic.writing.wording import RESERVED, Wording, word
from gumption.formats.fll import spelling
from gumption.model import Activation, FuzzyOutput, Input, Model, RuleBlock

_SAMPLES = 1000  # for the tools, which sample


def write(model: Model) -> str:
    return in_first_dialect(model, "FLL", spelling.DIALECTS, _write)


def _write(model: Plain, dialect: str) -> str:
    wording = Wording(model, _spellings(model), standard=False)
    is_python = dialect == "pyfuzzylite"
    lines = [f"# dialect: {dialect}", f"Engine: {word(model.name)}"]
    for variable in model.inputs:
        refuse_optional(variable)
        lines += _heading("InputVariable", variable, variable.bounds == "clamped")
        lines += _terms(variable, wording, are_positions=False)
    for joining in joinings(model):
        lines += _output(joining, is_python)
        lines += _terms(joining.output, wording, are_positions=joining.is_weighted)
    for block in model.blocks:
        lines += _block(block, wording)
    return "\n".join(lines) + "\n"


def _spellings(model: Plain) -> dict[str, str]:
    """fuzzylite drops blanks and punctuation from a declared name, so rules must too."""
    names = Names({variable.name: variable.name for variable in model.variables})
    spellings = {}
    for variable in model.variables:
        name = variable.name
        short = spellings[name] = re.sub(r"[^\w.]", "", name)
        is_word = short[:1].isalpha() or short[:1] == "_"
        is_kept = "#" not in name and name.isprintable() and name == name.strip()
        if not (is_word and is_kept) or names.get(short) != name or short.lower() in RESERVED:
            raise CannotSay(f"the name {name!r}", variable)
    return spellings


def _heading(kind: str, variable: Input | FuzzyOutput, clamped: bool) -> list[str]:
    return [
        f"{kind}: {variable.name}",
        "  enabled: true",
        f"  range: {numeral(variable.low)} {numeral(variable.high)}",
        f"  lock-range: {str(clamped).lower()}",
    ]


def _terms(variable: Input | FuzzyOutput, wording: Wording, *, are_positions: bool) -> list[str]:
    return [
        f"  term: {wording.term_name(variable.name, term)} "
        + wording.fuzzylite_term(term, is_position=are_positions)
        for term in variable.terms
    ]


def _output(joining: Joining, is_python: bool) -> list[str]:
    output = joining.output
    method, norm = method_and_norm(joining, is_python=is_python)
    option = str(_SAMPLES)
    if joining.is_weighted:
        is_tsukamoto = any(term.shape in MONOTONIC for term in output.terms)
        option = "Tsukamoto" if is_tsukamoto else "TakagiSugeno"
    aggregation = spelt(norm, class_names.DISJUNCTIONS, "norm", output) if norm else "none"
    return [
        *_heading("OutputVariable", output, output.clamped),
        f"  aggregation: {aggregation}",
        f"  defuzzifier: {spelt(method, class_names.METHODS, 'method', output)} {option}",
        f"  default: {numeral(nan if output.default is None else output.default)}",
        f"  lock-previous: {str(output.persists).lower()}",
    ]


def _block(block: RuleBlock, wording: Wording) -> list[str]:
    return [
        f"RuleBlock: {word(block.name)}".rstrip(),
        f"  enabled: {str(block.enabled).lower()}",
        f"  conjunction: {spelt(block.conjunction, class_names.CONJUNCTIONS, 'norm', block)}",
        f"  disjunction: {spelt(block.disjunction, class_names.DISJUNCTIONS, 'norm', block)}",
        f"  implication: {spelt(block.implication, class_names.CONJUNCTIONS, 'norm', block)}",
        f"  activation: {_activation(block.activation)}",
        *(f"  rule: {rule}" for rule in wording.rules(block)),
    ]


def _activation(activation: Activation | None) -> str:
    if activation is None:
        return "General"
    name, threshold = activation.method.title(), numeral(activation.threshold)
    match activation.method:
        case "first" | "last":
            return f"{name} {activation.count} {threshold}"
        case "highest" | "lowest":
            return f"{name} {activation.count}"
        case "threshold":
            return f"{name} {activation.comparison} {threshold}"
    return name
