"""Writing any model as a tidy brain file that gives the same answers."""

from __future__ import annotations

from collections.abc import Container, Iterable
from dataclasses import replace
from itertools import product
from math import inf
from typing import assert_never

from gumption.formats.brain.blocks import blocks_of
from gumption.formats.brain.declarations import METHOD_WORDS, default_combination
from gumption.formats.brain.formatting import aligned, atom_text
from gumption.formats.brain.layers import layer_heading, layer_rows
from gumption.formats.brain.reader import VERSION
from gumption.formats.brain.rules import SETTING_WORDS
from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.tables import read_table
from gumption.formats.brain.testing import lines_of
from gumption.model import (
    Action,
    Activation,
    And,
    Assign,
    Call,
    Cell,
    Chunk,
    Conclusion,
    Declaration,
    Define,
    Each,
    Expression,
    Function,
    FuzzyOutput,
    FuzzyRule,
    Highest,
    Input,
    Is,
    Model,
    Name,
    Named,
    Network,
    Number,
    Options,
    Or,
    Param,
    Parameter,
    Part,
    Pick,
    Point,
    RuleBlock,
    Slot,
    Statement,
    States,
    Subtree,
    Table,
    Term,
    Tree,
    TreeNode,
    Variable,
    rewrite,
)
from gumption.model.points import KIND_NAMES
from gumption.model.text import (
    choice_named,
    expression_text,
    function_text,
    node_text,
    number_text,
    pick_text,
    quoted,
    rule_text,
)
from gumption.model.vocabulary import SHAPES
from gumption.support.errors import BrainError, Source

_METHOD_WORDS = {method: word for word, method in METHOD_WORDS.items()}
_FEWEST_RULES = 4


def write(model: Model) -> str:
    symbols = SymbolTable.of(model)
    lines = [f"version {VERSION}", f"brain {quoted(model.name)}"]
    wants_blank_line = True
    for block in _blocks(unambiguous(model, symbols).parts, model, symbols):
        if wants_blank_line or len(block) > 1:
            lines.append("")
        lines += block
        wants_blank_line = len(block) > 1
    for test in model.tests:
        lines += ["", *lines_of(test, model)]
    return "\n".join(lines) + "\n"


def statement_lines(part: Statement, model: Model) -> list[str]:
    """One statement of a model, as text to show."""
    return _lines(part, model, SymbolTable.of(model))


def _blocks(
    parts: Iterable[Declaration | Statement], model: Model, symbols: SymbolTable
) -> list[list[str]]:
    whole = (
        part for part in parts if not (isinstance(part, Named) and part.name in model.point_of)
    )
    return [_lines(part, model, symbols) for part in whole]


def _lines(part: Declaration | Statement, model: Model, symbols: SymbolTable) -> list[str]:
    match part:
        case Input():
            return [_input(part, symbols), *_terms(part.terms)]
        case Param():
            span = "".join(f" in {text}" for text in _range(part))
            return [f"param {quoted(part.name)} = {expression_text(part.value)}{span}"]
        case Variable():
            return [_variable(part, symbols), *_terms(part.terms)]
        case FuzzyOutput():
            return [_fuzzy_output(part), *_terms(part.terms)]
        case Define():
            return [_define(part, symbols), *_terms(part.terms)]
        case Point():
            return [_point(part, model)]
        case Function(name, parameters, value):
            listed = ", ".join(map(quoted, parameters))
            return [f"function {quoted(name)}({listed}) = {expression_text(value)}"]
        case RuleBlock():
            return _rule_block(part, symbols)
        case Chunk():
            return _chunk(part, symbols.flags)
        case States():
            return _states(part, symbols.flags)
        case Highest():
            return _highest(part)
        case Network():
            return _network(part)
        case Tree():
            return [f"tree {quoted(part.name)}", *_nodes(part.nodes, symbols.flags)]
        case Subtree():
            return [f"subtree {_signature(part)}", *_nodes(part.nodes, symbols.flags)]
        case Action():
            return [f"action {_signature(part)}"]
        case Options(name, options):
            return [f"options {quoted(name)} = {', '.join(map(quoted, options))}"]
        case Each():
            return _each(part, model, symbols)
        case Pick():
            return [pick_text(part)]
        case Slot(name, size):
            return [f"slot {quoted(name)} {size}"]
        case _:
            assert_never(part)


def _each(each: Each, model: Model, symbols: SymbolTable) -> list[str]:
    size = "shared" if each.capacity is None else f"up to {each.capacity}"
    span = "" if each.span is None else f" remembered for {expression_text(each.span)}"
    lines = [f"each {quoted(each.name)} {size}{span}"]
    for part in each.parts:
        for heading, *body in _blocks([part], model, symbols):
            if isinstance(part, Named | Point):  # a field is declared without its list's name
                keyword, rest = heading.split(" ", 1)
                bare = quoted(part.name.removeprefix(f"{each.name}."))
                heading = f"{keyword} {bare}{rest.removeprefix(quoted(part.name))}"
            lines += _indented([heading, *body])
    return lines


def _signature(part: Subtree | Action) -> str:
    listed = ", ".join(map(_parameter, part.parameters))
    return quoted(part.name) + (f"({listed})" if listed else "")


def _parameter(parameter: Parameter) -> str:
    name = quoted(parameter.name)
    if parameter.choice is not None:
        return f"{name} one of {quoted(parameter.choice)}"
    if parameter.size > 1:
        return f"{name} {KIND_NAMES[parameter.size]}"
    return f"{name} flag" if parameter.kind == "flag" else name


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _spaced(word: str) -> str:
    return word.replace("_", " ")


def _range(part: Input | Param | Variable | FuzzyOutput | Define) -> list[str]:
    if (part.low, part.high) == (-inf, inf):
        return []
    return [f"{number_text(part.low)}..{number_text(part.high)}"]


def _kind(part: Input | Variable | Define, symbols: SymbolTable) -> list[str]:
    if part.kind == "flag":
        return ["flag"]
    if part.kind == "choice":
        named = (name for name, it in symbols.option_lists.items() if it.options == part.options)
        return ["one of", ", ".join(map(quoted, [*named][:1] or part.options))]
    return _range(part)


def _value(word: str, value: float | None, part: Input | Variable | FuzzyOutput) -> list[str]:
    if value is None:
        return []
    if not isinstance(part, FuzzyOutput) and part.kind == "choice":
        return [word, quoted(part.options[int(value)])]
    if not isinstance(part, FuzzyOutput) and part.kind == "flag" and value in (0, 1):
        return [word, "true" if value else "false"]
    return [word, number_text(value)]


def _point(point: Point, model: Model) -> str:
    """Its coordinates' lines, which differ only in their numbers, as one."""
    numbers = [model.named[name] for name in point.coordinates]
    plain = [replace(number, name="_") for number in numbers]
    if point.value is not None:
        plain = [replace(part, value=Number(0)) for part in plain if isinstance(part, Define)]
    keyword, _, *words = zip(
        *(_lines(part, model, SymbolTable())[0].split() for part in plain), strict=True
    )
    line = [keyword[0], quoted(point.name), KIND_NAMES[len(numbers)]]
    for word in words:
        if line[-1] == "=" and point.value is not None:
            line.append(expression_text(point.value))
        else:
            line.append(
                f"({', '.join(word)})" if line[-1] in ("=", "default", "initial") else word[0]
            )
    return " ".join(line)


def _input(part: Input, symbols: SymbolTable) -> str:
    bounds = [] if part.bounds == "clamped" else [part.bounds]
    default = _value("default", part.default, part)
    return " ".join(["input", quoted(part.name), *_kind(part, symbols), *bounds, *default])


def _variable(part: Variable, symbols: SymbolTable) -> str:
    keyword, words = "output" if part.is_output else "working", _kind(part, symbols)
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
    if part.shared:
        words.append("shared")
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


def _define(part: Define, symbols: SymbolTable) -> str:
    value = expression_text(part.value)
    if (name := choice_named(part.value)) is not None and symbols[name].options:
        value = f"({value})"  # the option's index; without brackets it would be a choice
    keyword = "output" if part.is_output else "let"
    return " ".join([keyword, quoted(part.name), *_kind(part, symbols), "=", value])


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


def _rule_block(block: RuleBlock, symbols: SymbolTable) -> list[str]:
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
    heading, *body = _table_lines(block, symbols) or [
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


def _nodes(nodes: Iterable[TreeNode], flags: Container[str]) -> list[str]:
    lines = ([node_text(node, flags), *_nodes(node.children, flags)] for node in nodes)
    return _indented(line for node in lines for line in node)


def _states(machine: States, flags: Container[str]) -> list[str]:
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
    method = " crisp" if machine.crisp else " by max-min" if machine.max_min else ""
    lines += (rule_text(transition, flags) for transition in machine.transitions)
    return [f"states {quoted(machine.name)}{method}", *_indented(lines)]


def _highest(part: Highest) -> list[str]:
    words = ["output" if part.is_output else "let", quoted(part.name), "highest"]
    for word, value in (("margin", part.margin), ("hold", part.hold)):
        if value is not None:
            words += [word, atom_text(value)]
    scores = []
    for score in part.scores:
        when = f" when {expression_text(score.when)}" if score.when else ""
        scores.append((quoted(score.name), "=", expression_text(score.value) + when))
    return [" ".join(words), *_indented(aligned(scores, gap=1))]


def _network(network: Network) -> list[str]:
    inputs = ", ".join(map(expression_text, network.inputs))
    lines = [
        f"net {quoted(network.name)} from {inputs} to {', '.join(map(quoted, network.outputs))}"
    ]
    for layer in network.layers:
        lines += _indented([layer_heading(layer), *_indented(layer_rows(layer))])
    return lines


def _table_lines(block: RuleBlock, symbols: SymbolTable) -> list[str] | None:
    """A heading and rows, or None if they would not read back as these rules in this order."""
    table = block.table or _as_table(block.rules, symbols)
    if table is None:
        return None
    separator = ", " if table.join == "and" else " or "
    heading = f"table {quoted(table.output)} from {separator.join(map(quoted, table.axes))}"
    lines = [heading, *aligned(_grid(table, block.rules))]
    try:
        statements = blocks_of(Source("", "\n  ".join(lines)))[0].statements()
        again = read_table(next(statements), statements, replace(symbols, rules=0))
    except BrainError:
        return None
    return lines if again.rules == block.rules else None


def _as_table(rules: tuple[FuzzyRule, ...], symbols: SymbolTable) -> Table | None:
    """The layout of rules that all test the same inputs and fill at least half of a grid."""
    if len(rules) < _FEWEST_RULES or not rules[0].conclusions:
        return None
    filled: dict[tuple[str, ...], int] = {}
    axes: tuple[str, ...] = ()
    for index, rule in enumerate(rules):
        operands = rule.condition.operands if isinstance(rule.condition, And | Or) else ()
        tests = [test for test in operands if isinstance(test, Is)]
        axes = axes or tuple(test.variable for test in tests)
        if len(tests) < 2 or axes != tuple(test.variable for test in tests):
            return None
        filled[tuple(test.term for test in tests)] = index
    rows = dict.fromkeys(terms[:-1] for terms in filled)
    columns = symbols[axes[-1]].terms or symbols[axes[-1]].options
    if not 0 < len(rows) * len(columns) <= 2 * len(rules):
        return None
    cells = (Cell((*row, last), filled.get((*row, last))) for row, last in product(rows, columns))
    is_or = isinstance(rules[0].condition, Or)
    return Table(rules[0].conclusions[0].variable, axes, tuple(cells), "or" if is_or else "and")


def _grid(table: Table, rules: tuple[FuzzyRule, ...]) -> list[list[str]]:
    texts = {
        cell.terms: "-" if cell.rule is None else _cell_text(rules[cell.rule])
        for cell in table.cells
    }
    if len(table.axes) == 1:
        return [[_label(terms[0]), text] for terms, text in texts.items()]
    columns = dict.fromkeys(terms[-1] for terms in texts)
    grid = [[""] * (len(table.axes) - 1) + list(map(_label, columns))]
    for row in dict.fromkeys(terms[:-1] for terms in texts):
        grid.append([*map(_label, row), *(texts.get((*row, last), "-") for last in columns)])
    return grid


def _label(name: str) -> str:
    return name if name in ("true", "false") else quoted(name)


def _cell_text(rule: FuzzyRule) -> str:
    for conclusion in rule.conclusions:
        match conclusion.weight if conclusion.term is None else conclusion.term:
            case str(name) | Name(name):
                return quoted(name)
            case Number(value):
                return number_text(value)
    return "true"


def unambiguous(model: Model, symbols: SymbolTable) -> Model:
    """Where a variable's bare name would be taken for an option, write `name + 0`."""
    if not any(name in symbols.declared for it in symbols.declared.values() for name in it.options):
        return model

    def beside(choice: Expression, value: Expression) -> Expression:
        match choice, value:
            case _, Call("choose", (condition, *branches)):
                return Call("choose", (condition, *(beside(choice, it) for it in branches)))
            case _, Name(name) if name in symbols[choice_named(choice) or ""].options:
                return Call("+", (value, Number(0.0)))
        return value

    def change(part: Part) -> Part:
        match part:
            case Assign(variable, value):
                return replace(part, value=beside(Name(variable), value))
            case Conclusion(variable, Name() | Call() as value):
                return replace(part, term=beside(Name(variable), value))
            case Call("==" | "!=", (left, right)):
                return replace(part, arguments=(beside(right, left), beside(left, right)))
            case Call("in", (subject, *listed)):
                return replace(part, arguments=(subject, *(beside(subject, it) for it in listed)))
        return part

    return rewrite(model, change)
