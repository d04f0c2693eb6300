"""Expressions and rules as the brain language spells them, for files and for explanations."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable
from dataclasses import replace
from math import copysign
from typing import assert_never

from gumption.model.expressions import (
    Aggregate,
    And,
    Argument,
    Call,
    Expression,
    Field,
    FunctionCall,
    Hedge,
    Is,
    Name,
    Not,
    Number,
    Option,
    Or,
    TimeIn,
)
from gumption.model.lists import Pick
from gumption.model.model import Model
from gumption.model.statements import Assign, Chunk, Conclusion, CrispRule, FuzzyRule, Transition
from gumption.model.trees import TreeNode
from gumption.model.variables import Input, Variable
from gumption.model.vocabulary import AXES, COMPARISONS, HEDGES

# The ranges add the accents and vowel signs that many scripts need and \w leaves out.
_LETTER = r"[\w\u0300-\u036f\u0591-\u167f\u1780-\u17d3\u200c\u200d\u3099\u309a]"
WORD = rf"[^\W\d]{_LETTER}*+(?:\.{_LETTER}++)*+"
"""The pattern of a name that needs no quotes."""

ESCAPES = {'"': '"', "\\": "\\", "n": "\n", "t": "\t"}

_WORD = re.compile(WORD)
_ESCAPED = {char: "\\" + letter for letter, char in ESCAPES.items()}
_KEYWORDS = frozenset(
    (
        *("and", "or", "is", "of", "if", "then", "else", "with", "shaped"),
        *("always", "nothing", "any", "true", "false", "inf", "nan", *HEDGES),
    )
)

# How tightly each kind of expression binds.
_OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(9)


def quoted(name: str, *, always: bool = False) -> str:
    """A name as it is written, in quotes only if it needs them."""
    if not always and _WORD.fullmatch(name) and name.lower() not in _KEYWORDS:
        return name
    return '"' + "".join(map(_escaped, name)) + '"'


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(value)).removesuffix(".0")


def value_text(
    part: Input | Variable, value: float, number: Callable[[float], str] = number_text
) -> str:
    """A choice's option, a flag's true or false, or else the `number`."""
    if part.options:
        return part.options[int(value)]
    return str(bool(value)).lower() if part.kind == "flag" and value in (0, 1) else number(value)


def expression_text(expression: Expression) -> str:
    return _text(expression, _OR)


def function_text(expression: Expression) -> str:
    """The body of a `function` term, where a bare `x` is the argument."""
    return _text(expression, _OR, in_function=True)


def rule_text(rule: FuzzyRule | CrispRule | Transition, flags: Container[str] = ()) -> str:
    """One line of a brain. Setting one of the `flags` reads `fire` rather than `fire = 1`.

    A chunk's rule keeps `n += 1` if the file has it so.
    """
    if isinstance(rule, Transition):
        source = "any" if rule.source is None else quoted(rule.source)
        when = "" if rule.when == Number(1) else f" when {expression_text(rule.when)}"
        rate = "" if rule.rate == Number(1) else f" rate {expression_text(rule.rate)}"
        after = "" if rule.after is None else f" after {expression_text(rule.after)}"
        actions = f" then {_actions(rule.actions, flags)}" if rule.actions else ""
        return f"{source} -> {quoted(rule.target)}{after}{when}{rate}{actions}"
    if isinstance(rule, CrispRule):
        results = _actions(rule.actions, flags, _is_written_short)
    else:
        results = ", ".join(map(_conclusion, rule.conclusions)) or "nothing"
        results += _weight(rule.weight)
    if rule.condition is None:
        return f"else {results}"
    if rule.condition == Number(1):
        return f"always {results}"
    return f"if {expression_text(rule.condition)} then {results}"


def written_rule_text(rule: FuzzyRule) -> str:
    """`rule_text`, but a line of a blend keeps its own order: `7 when mood is afraid`."""
    value = rule.conclusions[0].term if rule.conclusions else None
    if isinstance(value, Expression) and rule.condition:
        first, second = value.place, rule.condition.place
        if first and second and first.line == second.line and first.column < second.column:
            return f"{expression_text(value)} when {expression_text(rule.condition)}"
    return rule_text(rule)


def definition_text(chunk: Chunk, model: Model) -> str | None:
    """The line `output doing = duty`, if the chunk is what such a line was read as."""
    match chunk:
        case Chunk(name, (CrispRule(Number(1), (Assign(_, value),)) as rule,)):
            if chunk.place and chunk.place == rule.place and name in model.named:
                keyword = "output" if model.named[name] in model.outputs else "let"
                return f"{keyword} {quoted(name)} = {expression_text(value)}"
    return None


def node_text(node: TreeNode, flags: Container[str] = ()) -> str:
    """One line of a tree."""
    words = _taking(node) if node.source is not None else _words_of(node, flags)
    return " ".join(words if node.label is None else [*words, "as", quoted(node.label)])


def _taking(node: TreeNode) -> list[str]:
    """The words of a `for` or a `claim`."""
    words: list[str] = [node.keyword, quoted(node.source or "")]
    if node.item is not None:
        words[1:1] = quoted(node.item), "from"
    for word, value in (("where", node.condition), ("by", node.amount)):
        if value is not None:
            words += word, _after_keyword(value)
    return words


def _words_of(node: TreeNode, flags: Container[str]) -> list[str]:
    words: list[str] = [node.keyword]
    if node.keyword == "do":
        words.append(_actions(node.actions, flags))
    if node.target is not None:
        given = (_text(a, _OR, choice=_options_in(a)) for a in node.arguments)
        words.append(quoted(node.target) + (f"({', '.join(given)})" if node.arguments else ""))
    if node.condition is not None and node.keyword != "score":
        if node.keyword in ("do", "wait"):
            words.append("until")
        words.append(_after_keyword(node.condition))
    if node.amount is not None:
        words += {"do": ["for"], "utility": ["margin"]}.get(node.keyword, [])
        words.append(_after_keyword(node.amount))
    if node.condition is not None and node.keyword == "score":
        words += ["when", expression_text(node.condition)]
    return words


def pick_text(pick: Pick) -> str:
    words = ["pick", quoted(pick.name), "from", quoted(pick.source)]
    if pick.condition is not None:
        words += ["where", expression_text(pick.condition)]
    words += ["by", expression_text(pick.score)]
    for word, value in (("margin", pick.margin), ("hold", pick.hold)):
        if value is not None:
            words += [word, _text(value, _SUM)]
    return " ".join(words)


def _options_in(argument: Expression) -> str | None:
    """An option that is a whole argument is one of its parameter's, and so stands bare."""
    return argument.variable if isinstance(argument, Option) else None


def _after_keyword(expression: Expression) -> str:
    text = expression_text(expression)
    return f"({text})" if text.lower().split()[0] in ("as", "until") else text


def _actions(
    actions: Iterable[Assign],
    flags: Container[str],
    is_short: Callable[[Assign], bool] = lambda _: True,
) -> str:
    return ", ".join(_action(action, flags, is_short(action)) for action in actions) or "nothing"


def _is_written_short(action: Assign) -> bool:
    """The sum in `n += 1` spans the whole action, and that in `n = n + 1` does not."""
    return action.place is not None and action.value.place == action.place


def _action(action: Assign, flags: Container[str], is_short: bool) -> str:
    name = quoted(action.variable)
    if action.adds is not None:
        is_short = action.adds
    if action.variable in flags and action.value in (Number(0), Number(1)):
        return name if action.value == Number(1) else f"not {name}"
    match action.value:
        case Call("+" | "-" as sign, (Name(action.variable), change)) if is_short:
            return f"{name} {sign}= {_text(change, _OR)}"
    return f"{name} = {_text(action.value, _OR, choice=action.variable)}"


def _escaped(char: str) -> str:
    if char in _ESCAPED:
        return _ESCAPED[char]
    if char.isprintable():
        return char
    return f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}"


def _hedges(hedges: Iterable[Hedge]) -> str:
    return "".join(f"{h} " if isinstance(h, str) else f"power {number_text(h)} " for h in hedges)


def _weight(weight: Expression | None) -> str:
    return "" if weight is None else f" with {_text(weight, _SUM)}"


def _conclusion(conclusion: Conclusion) -> str:
    text, term, hedges = quoted(conclusion.variable), conclusion.term, _hedges(conclusion.hedges)
    if term is None:
        text += f" is {hedges}true" if hedges else ""
    elif isinstance(term, str):
        text += f" is {hedges}{quoted(term)}"
    elif hedges:
        text += f" is {hedges}({expression_text(term)})"
    else:
        text += f" = {_text(term, _SUM, choice=conclusion.variable)}"
    if conclusion.shape_hedges:
        text += f" shaped {_hedges(conclusion.shape_hedges).rstrip()}"
    return text if conclusion.weight is None else f"({text}{_weight(conclusion.weight)})"


def choice_named(expression: Expression) -> str | None:
    """The name whose options, if it has any, may stand bare beside this expression."""
    while (
        isinstance(expression, Call) and expression.function == "previous" and expression.arguments
    ):
        expression = expression.arguments[0]
    if isinstance(expression, Argument):
        return expression.choice
    named = expression.value if isinstance(expression, Field) else expression
    return named.name if isinstance(named, Name) else None


def _as_written(field: Field) -> Name | Is:
    """With the item's name in place of the list's."""
    if isinstance(field.value, Is):
        name = field.item + field.value.variable.removeprefix(field.source)
        return replace(field.value, variable=name)
    name = field.value.name.removeprefix(field.source) if field.value else ".found"
    return Name(field.item + name)


def _text(
    expression: Expression, level: int, *, choice: str | None = None, in_function: bool = False
) -> str:
    """The text, in brackets if it binds less tightly than `level`. `choice`'s options go bare."""

    def inner(part: Expression, level: int, choice: str | None = None) -> str:
        return _text(part, level, choice=choice, in_function=in_function)

    def name_text(name: str) -> str:
        return quoted(name, always=in_function and name.lower() == "x")

    match expression:
        case Number(value):
            text, binds = number_text(value), _SIGN if copysign(1, value) < 0 else _ATOM
        case Name(name):
            text, binds = name_text(name), _ATOM
        case Argument(name):
            text, binds = quoted(name or "x"), _ATOM
        case Call("in", (subject, *options)) | Not(Call("in", (subject, *options))):
            listed = ", ".join(inner(part, _OR, choice_named(subject)) for part in options)
            sign = "not in" if isinstance(expression, Not) else "in"
            text, binds = inner(subject, _SUM), _COMPARISON
            text = f"({text})" if re.search(r"(?i)\btime$", text) else text  # not `time in`
            text = f"{text} {sign} ({listed})"
        case Option(variable, option):
            owner = "" if variable == choice else f" of {quoted(variable)}"
            text, binds = quoted(option) + owner, _ATOM
        case Is(variable, term, hedges):
            text, binds = f"{name_text(variable)} is {_hedges(hedges)}{quoted(term)}", _COMPARISON
        case Field():
            return inner(_as_written(expression), level)
        case Aggregate(function, source, value, condition):
            over = quoted(source) if value is None else f"{inner(value, _OR)} for {quoted(source)}"
            where = "" if condition is None else f" where {inner(condition, _OR)}"
            text, binds = f"{function}({over}{where})", _ATOM
        case TimeIn(subject):
            text, binds = f"time in {inner(subject, _ATOM)}", _POWER
        case Not(operand):
            text, binds = f"not {inner(operand, _NOT)}", _NOT
        case And(operands):
            text, binds = " and ".join(inner(part, _NOT) for part in operands) or "true", _AND
        case Or(operands):
            text, binds = " or ".join(inner(part, _AND) for part in operands) or "false", _OR
        case Call(function, (left, right)) if function in COMPARISONS:
            names = [choice_named(s) if function in ("==", "!=") else None for s in (left, right)]
            text = f"{inner(left, _SUM, names[1])} {function} {inner(right, _SUM, names[0])}"
            binds = _COMPARISON
        case Call("-", (operand,)):
            text, binds = f"-{inner(operand, _POWER)}", _SIGN
        case Call("+" | "-" as function, (first, *others)):
            text, binds = inner(first, _SUM), _SUM
            for part in others:
                match part:
                    case Call("-", (negated,)) if function == "+":
                        text += f" - {inner(negated, _PRODUCT)}"
                    case _:
                        text += f" {function} {inner(part, _PRODUCT)}"
        case Call("*" | "/" | "%" as function, (first, *others)):
            factors = [inner(first, _PRODUCT), *(inner(part, _SIGN) for part in others)]
            text, binds = f" {function} ".join(factors), _PRODUCT
        case Call("^", (base, exponent)):
            text, binds = f"{inner(base, _ATOM)} ^ {inner(exponent, _SIGN)}", _POWER
        case Call("choose", (condition, *branches)):
            texts = [inner(condition, _OR), *(inner(part, _OR, choice) for part in branches)]
            text, binds = f"choose({', '.join(texts)})", _ATOM
        case Call(axis, (point,)) if axis in AXES:
            text, binds = inner(point, _ATOM) + axis, _ATOM
        case Call(function, arguments) | FunctionCall(function, arguments):
            is_own = isinstance(expression, FunctionCall)
            name = quoted(function) if is_own else "" if function == "point" else function
            text, binds = f"{name}({', '.join(inner(part, _OR) for part in arguments)})", _ATOM
        case _:
            assert_never(expression)
    return text if binds >= level else f"({text})"
