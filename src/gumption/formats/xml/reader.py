"""Reading an XML rule base."""

from __future__ import annotations

from math import inf
from typing import Literal, cast

from gumption.formats.brain.chunks import assigned_value
from gumption.formats.brain.expressions import expression
from gumption.formats.brain.reader import source_name
from gumption.formats.brain.symbols import Symbol, SymbolTable
from gumption.formats.xml.parser import Element, number, parse, parsed
from gumption.model import (
    And,
    Assign,
    Call,
    Chunk,
    CrispRule,
    Declaration,
    Define,
    Expression,
    Input,
    Is,
    Kind,
    Model,
    Name,
    Not,
    Number,
    Option,
    Or,
    Param,
    Statement,
    Variable,
)
from gumption.support import limits
from gumption.support.errors import BrainError, Place, Source, suggest


def read(source: Source) -> Model:
    root = parse(source)
    if not root.children:
        raise BrainError("the rule base is empty", root.place, "Add inputs, outputs and a <chunk>.")
    symbols = SymbolTable()
    for element in root.children:
        if element.tag != "chunk":
            symbol = Symbol(_kind(element) == "flag", options=_options(element))
            symbols.declare(element.name, symbol, element.place)
    parts = [*(_part(element, symbols) for element in root.children), *symbols.working_variables()]
    name = root.attributes.get("name", source_name(source))
    return Model(name, tuple(parts), place=Place(source, 1))


def _part(element: Element, symbols: SymbolTable) -> Declaration | Statement:
    if element.tag == "chunk":
        return _chunk(element, symbols)
    name, place, kind = element.name, element.place, _kind(element)
    low, high = number(element, "min", -inf), number(element, "max", inf)
    if not low <= high:
        raise BrainError(f"the range {low:g}..{high:g} is empty", place, "Swap min and max.")
    if element.tag == "param":
        return Param(
            name, Number(number(element, "value", 0.0), place=place), low, high, place=place
        )
    if element.tag == "let":
        value = _expression(element, symbols)
        is_output, let_kind = element.truth("output"), cast(Literal["number", "flag"], kind)
        return Define(name, value, is_output, let_kind, low, high, place=place)
    options, default = _options(element), _start(element, "default")
    if element.tag == "input":
        word = element.word("bounds", ("clamped", "unclamped", "wraps"), "clamped")
        bounds = cast(Literal["clamped", "unclamped", "wraps"], word)
        return Input(name, kind, low, high, bounds, (), options, default, place=place)
    is_output, timer = element.tag == "output", _type(element) == "timer"
    return Variable(
        name,
        kind,
        is_output,
        low,
        high,
        clamped=element.truth("clamped"),
        options=options,
        initial=_start(element, "initial"),
        default=default,
        persists=timer or element.truth("persists", not is_output and default is None),
        timer=timer,
        place=place,
    )


def _type(element: Element) -> str:
    """What `type` says, or else what the rest of the element implies."""
    has_range = "min" in element.attributes or "max" in element.attributes
    implied = "number" if has_range or element.tag in ("param", "let") else "flag"
    known: tuple[str, ...] = ("flag", "number")
    if element.children:
        implied, known = "choice", ("choice",)
    elif element.tag in ("output", "symbol"):
        known += ("timer",)
    return element.word("type", known, implied)


def _kind(element: Element) -> Kind:
    return cast(Kind, _type(element).replace("timer", "number"))


def _options(element: Element) -> tuple[str, ...]:
    if len(element.children) > limits.TERMS:
        cause = f"this is over the limit of {limits.TERMS:,} options"
        raise BrainError(cause, element.place, "Split it in two.")
    return tuple(option.name for option in element.children)


def _start(element: Element, attribute: str) -> float | None:
    """An initial or default value."""
    if attribute in element.attributes and (options := _options(element)):
        return float(options.index(_option(element, attribute, options)))
    value = number(element, attribute, None)
    if value is not None and _kind(element) == "flag" and not 0 <= value <= 1:
        cause = f"the flag '{element.name}' cannot be {value:g}"
        raise BrainError(cause, element.place, 'If it is a number, add type="number".')
    return value


def _option(element: Element, attribute: str, options: tuple[str, ...]) -> str:
    option = element.attributes.get(attribute, "")
    if option not in options:
        cause = f"'{element.name}' has no option '{option}'"
        raise BrainError(cause, element.place, suggest(option, options))
    return option


def _expression(element: Element, symbols: SymbolTable) -> Expression:
    return parsed(element, "value", lambda cursor: expression(cursor, symbols))


def _chunk(element: Element, symbols: SymbolTable) -> Chunk:
    when = element.child("when")
    context = _condition(when, symbols) if when else None
    items = tuple(
        _chunk(child, symbols) if child.tag == "chunk" else _rule(child, symbols)
        for child in element.children
        if child is not when
    )
    fire_all = element.word("fire", ("first", "all"), "first") == "all"
    return Chunk(element.name, items, context, fire_all, place=element.place)


def _rule(element: Element, symbols: SymbolTable) -> CrispRule:
    symbols.count_rule(element.place)
    test, then = element.child("if"), element.child("then")
    if then is None:
        raise BrainError("this rule has no <then>", element.place, "Add one, even if it is empty.")
    condition = _condition(test, symbols) if test else None
    actions = tuple(_action(child, symbols) for child in then.children)
    return CrispRule(condition, actions, place=element.place)


def _condition(element: Element, symbols: SymbolTable) -> Expression:
    place = element.place
    if element.tag == "test":
        return _expression(element, symbols)
    if element.tag == "is":
        return _is(element, symbols)
    operands = tuple(_condition(child, symbols) for child in element.children)
    if not operands:
        if element.tag != "if":
            raise BrainError(f"<{element.tag}> is empty", place, "Put a condition in it.")
        return Number(1.0)
    joined = Or if element.tag == "any" else And
    whole = operands[0] if len(operands) == 1 else joined(operands, place=place)
    return Not(whole, place=place) if element.tag == "not" else whole


def _is(element: Element, symbols: SymbolTable) -> Expression:
    name, place = element.name, element.place
    if options := symbols[name].options:
        return Is(name, _option(element, "value", options), place=place)
    if not symbols[name].is_flag:
        fix = f'Compare it: <test value="{name} == 1"/>.'
        raise BrainError(f"'{name}' is a number, not a flag or a choice", place, fix)
    symbols.read(name, place)
    flag = Name(name, place=place)
    return flag if element.truth("value", True) else Not(flag, place=place)


def _action(element: Element, symbols: SymbolTable) -> Assign:
    name, place, text = element.name, element.place, element.attributes.get("value")
    value: Expression
    if element.tag == "add":
        symbols.require(name, place)
        amount = Number(1.0) if text is None else _expression(element, symbols)
        value = Call("+", (Name(name, place=place), amount), place=place)
    elif text is None:
        symbols.switch(name, place)
        value = Number(float(element.tag == "set"))
    elif text in symbols[name].options:
        value = Option(name, text, place=place)
    else:
        value = parsed(
            element, "value", lambda cursor: assigned_value(name, place, cursor, symbols)
        )
    return Assign(name, value, place=place)
