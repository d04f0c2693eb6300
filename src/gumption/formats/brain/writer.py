"""Writing any model as a tidy brain file that gives the same answers."""

from __future__ import annotations

from collections.abc import Container, Iterable
from math import inf

from gumption.formats.brain.declarations import default_combination
from gumption.formats.brain.headings import METHOD_WORDS
from gumption.formats.brain.layers import layer_heading, layer_rows
from gumption.formats.brain.reader import VERSION
from gumption.formats.brain.rules import SETTING_WORDS
from gumption.formats.brain.scope import Scope
from gumption.formats.brain.spelling import aligned, atom_text, unambiguous
from gumption.formats.brain.tabulating import table_lines
from gumption.model import (
    Activation,
    Chunk,
    Declaration,
    Define,
    FuzzyOutput,
    Highest,
    Input,
    Model,
    Name,
    Network,
    Param,
    RuleBlock,
    Statement,
    States,
    Term,
    Variable,
)
from gumption.model.text import expression_text, function_text, number_text, quoted, rule_text
from gumption.model.vocabulary import SHAPES

_METHOD_WORDS = {method: word for word, method in METHOD_WORDS.items()}


def write_model(model: Model) -> str:
    scope = Scope.of(model)
    lines = [f"version {VERSION}", f"brain {quoted(model.name)}"]
    stands_apart = True
    for part in unambiguous(model, scope).parts:
        block = _lines(part, scope)
        if stands_apart or len(block) > 1:
            lines.append("")
        lines += block
        stands_apart = len(block) > 1
    return "\n".join(lines) + "\n"


def _lines(part: Declaration | Statement, scope: Scope) -> list[str]:
    match part:
        case Input():
            return [_input(part), *_terms(part.terms)]
        case Param():
            span = "".join(f" in {text}" for text in _range(part))
            return [f"param {quoted(part.name)} = {expression_text(part.value)}{span}"]
        case Variable():
            return [_variable(part), *_terms(part.terms)]
        case FuzzyOutput():
            return [_fuzzy_output(part), *_terms(part.terms)]
        case Define():
            return [_define(part, scope), *_terms(part.terms)]
        case RuleBlock():
            return _rule_block(part, scope)
        case Chunk():
            return _chunk(part, scope.flags)
        case States():
            return _states(part)
        case Highest():
            return _highest(part)
        case Network():
            return _network(part)


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _spaced(word: str) -> str:
    return word.replace("_", " ")


def _range(part: Input | Param | Variable | FuzzyOutput | Define) -> list[str]:
    if (part.low, part.high) == (-inf, inf):
        return []
    return [f"{number_text(part.low)}..{number_text(part.high)}"]


def _kind(part: Input | Variable | Define) -> list[str]:
    if part.kind == "flag":
        return ["flag"]
    if part.kind == "choice":
        return ["one of", ", ".join(map(quoted, part.options))]
    return _range(part)


def _value(word: str, value: float | None, part: Input | Variable | FuzzyOutput) -> list[str]:
    if value is None:
        return []
    if not isinstance(part, FuzzyOutput) and part.kind == "choice":
        return [word, quoted(part.options[int(value)])]
    if not isinstance(part, FuzzyOutput) and part.kind == "flag" and value in (0, 1):
        return [word, "true" if value else "false"]
    return [word, number_text(value)]


def _input(part: Input) -> str:
    bounds = [] if part.bounds == "clamped" else [part.bounds]
    default = _value("default", part.default, part)
    return " ".join(["input", quoted(part.name), *_kind(part), *bounds, *default])


def _variable(part: Variable) -> str:
    keyword, words = "output" if part.is_output else "working", _kind(part)
    if part.is_output and part.terms:
        words.append("crisp")
    if part.clamped:
        words.append("clamped")
    if part.timer and (part.is_output or part.kind != "number" or part.default is not None):
        words.append("timer")
    elif part.timer or (part.persists and not part.is_output):
        keyword = "timer" if part.timer else "memory"
    elif part.persists:
        words.append("persists")
    words += _value("default", part.default, part)
    words += _value("=" if keyword in ("timer", "memory") else "initial", part.initial, part)
    return " ".join([keyword, quoted(part.name), *words])


def _fuzzy_output(part: FuzzyOutput) -> str:
    words = [*_range(part), "by", _METHOD_WORDS.get(part.method, _spaced(part.method))]
    if part.combine != default_combination(part.method):
        words += ["combine", _spaced(part.combine or "none")]
    if part.aggregate != "max":
        words += ["aggregate", _spaced(part.aggregate)]
    words += _value("default", part.default, part)
    if part.persists:
        words.append("keep last")
    if part.clamped:
        words.append("clamped")
    return " ".join(["output" if part.is_output else "stage", quoted(part.name), *words])


def _define(part: Define, scope: Scope) -> str:
    value = expression_text(part.value)
    if isinstance(part.value, Name) and scope[part.value.name].options:
        value = f"({value})"  # the option's index; without brackets it would be a choice
    keyword = "output" if part.is_output else "let"
    return " ".join([keyword, quoted(part.name), *_kind(part), "=", value])


def _terms(terms: tuple[Term, ...]) -> list[str]:
    return _indented(aligned([(quoted(term.name), _shape(term)) for term in terms]))


def _shape(term: Term) -> str:
    if term.shape == "function":
        values = function_text(term.parameters[0])
    elif term.shape == "singleton":
        values = expression_text(term.parameters[0])
    elif SHAPES[term.shape][-1] == "...":
        texts = list(map(atom_text, term.parameters))
        values = ", ".join(" ".join(texts[i : i + 2]) for i in range(0, len(texts), 2))
    else:
        values = " ".join(map(atom_text, term.parameters))
    height = "" if term.height == 1 else f" height {number_text(term.height)}"
    return f"{term.shape} {values}{height}"


def _block_name(name: str, keywords: Container[str]) -> list[str]:
    return [quoted(name, always=name.lower() in keywords)] if name else []


def _rule_block(block: RuleBlock, scope: Scope) -> list[str]:
    norms = (
        ("and", block.conjunction, "min"),
        ("or", block.disjunction, "max"),
        ("then", block.implication, "min"),
    )
    settings = [f"{word} by {_spaced(norm)}" for word, norm, usual in norms if norm != usual]
    if block.activation:
        settings.append(_activation(block.activation))
    if not block.enabled:
        settings.append("disabled")
    heading, *body = table_lines(block, scope) or [
        " ".join(["rules", *_block_name(block.name, SETTING_WORDS)]),
        *map(rule_text, block.rules),
    ]
    return [f"{heading} {', '.join(settings)}".rstrip(), *_indented(body)]


def _activation(activation: Activation) -> str:
    method, threshold = activation.method, number_text(activation.threshold)
    if method == "proportional":
        return "fire proportional"
    if method == "threshold":
        return f"fire threshold {activation.comparison} {threshold}"
    floor = f" >= {threshold}" if method in ("first", "last") and activation.threshold else ""
    return f"fire {method} {activation.count}{floor}"


def _chunk(chunk: Chunk, flags: Container[str]) -> list[str]:
    words = ["chunk", *_block_name(chunk.name, ("all", "when"))]
    if chunk.fire_all:
        words.append("all")
    if chunk.context is not None:
        words += ["when", expression_text(chunk.context)]
    lines = [" ".join(words)]
    for item in chunk.items:
        lines += _indented(
            _chunk(item, flags) if isinstance(item, Chunk) else [rule_text(item, flags)]
        )
    return lines


def _states(machine: States) -> list[str]:
    starts = [state for state in machine.states if state.initial and state.degree is None]
    lines = []
    for state in machine.states:
        line = quoted(state.name)
        if state.degree is not None:
            line += f" = {expression_text(state.degree)}"
        elif state.initial == 1 and len(starts) == 1:
            line += " start"
        elif state.initial or not starts:
            line += f" start {number_text(state.initial)}"
        lines.append(line)
    heading = f"states {quoted(machine.name)}{' by max-min' if machine.max_min else ''}"
    return [heading, *_indented([*lines, *map(rule_text, machine.transitions)])]


def _highest(part: Highest) -> list[str]:
    words = ["output" if part.is_output else "let", quoted(part.name), "highest"]
    for word, value in (("margin", part.margin), ("hold", part.hold)):
        if value is not None:
            words += [word, atom_text(value)]
    scores = [(quoted(score.name), "=", expression_text(score.value)) for score in part.scores]
    return [" ".join(words), *_indented(aligned(scores, gap=1))]


def _network(network: Network) -> list[str]:
    inputs = ", ".join(map(expression_text, network.inputs))
    lines = [
        f"net {quoted(network.name)} from {inputs} to {', '.join(map(quoted, network.outputs))}"
    ]
    for layer in network.layers:
        lines += _indented([layer_heading(layer), *_indented(layer_rows(layer))])
    return lines
