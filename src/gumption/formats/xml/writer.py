"""Writing a model as an XML rule base, or naming the part that one cannot hold."""

from __future__ import annotations

import re
from math import inf
from typing import NoReturn
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.writer import unambiguous
from gumption.formats.xml.parser import VERSION
from gumption.model import (
    And,
    Assign,
    Call,
    Chunk,
    Define,
    Expression,
    Input,
    Is,
    Model,
    Name,
    Not,
    Number,
    Option,
    Or,
    Param,
    Part,
    Variable,
)
from gumption.model.model import noun_phrase
from gumption.model.text import expression_text, number_text, value_text
from gumption.support import limits
from gumption.support.errors import BrainError

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_DEEPEST_CONDITION = 4  # elements; what lies deeper is written as one expression


def write(model: Model) -> str:
    symbols = SymbolTable.of(model)
    root = Element("rulebase", version=str(VERSION), name=model.name)
    for part in unambiguous(model, symbols).parts:
        if isinstance(part, Chunk):
            _chunk(root, part, symbols, depth=1)
        elif isinstance(part, Param):
            value = expression_text(part.value)
            SubElement(root, "param", {"name": part.name, "value": value, **_range(part)})
        elif not isinstance(part, Input | Variable | Define):
            _refuse(noun_phrase(part), part)
        elif part.terms:
            _refuse(f"the terms of '{part.name}'", part)
        elif isinstance(part, Variable) and part.timer and part.kind != "number":
            _refuse(f"that the {part.kind} '{part.name}' is a timer", part)
        elif isinstance(part, Define):
            _define(root, part)
        else:
            _declaration(root, part)
    indent(root)
    text = tostring(root, encoding="unicode").replace(" />", "/>")
    if found := _NOT_XML.search(text):
        _refuse(f"a name with the character {found[0]!r}", model)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _refuse(what: str, part: Part) -> NoReturn:
    raise BrainError(
        f"an XML rule base cannot express {what}", part.place, "Save it as .brain instead."
    )


def _range(part: Input | Variable | Param | Define) -> dict[str, str]:
    ends = (("min", part.low, -inf), ("max", part.high, inf))
    return {name: number_text(end) for name, end, usual in ends if end != usual}


def _define(parent: Element, part: Define) -> None:
    element = SubElement(parent, "let", name=part.name, value=expression_text(part.value))
    element.attrib |= {"type": "flag"} if part.kind == "flag" else _range(part)
    if part.is_output:
        element.set("output", "true")


def _declaration(parent: Element, part: Input | Variable) -> None:
    tag = "input" if isinstance(part, Input) else "output" if part.is_output else "symbol"
    element = SubElement(parent, tag, name=part.name)
    if part.kind == "number":
        timer = isinstance(part, Variable) and part.timer
        element.attrib |= {"type": "timer" if timer else "number", **_range(part)}
    starts = {"initial": part.initial if isinstance(part, Variable) else None}
    for name, value in (starts | {"default": part.default}).items():
        if value is not None:
            element.set(name, value_text(part, value))
    if isinstance(part, Input):
        if part.bounds != "clamped":
            element.set("bounds", part.bounds)
    else:
        if not part.timer and part.persists != (not part.is_output and part.default is None):
            element.set("persists", str(part.persists).lower())
        if part.clamped:
            element.set("clamped", "true")
    for option in part.options:
        SubElement(element, "option", name=option)


def _chunk(parent: Element, chunk: Chunk, symbols: SymbolTable, depth: int) -> None:
    if depth + _DEEPEST_CONDITION + 3 > limits.NESTING:
        _refuse(f"chunks nested {depth} deep", chunk)
    element = SubElement(parent, "chunk", {"name": chunk.name} if chunk.name else {})
    if chunk.fire_all:
        element.set("fire", "all")
    if chunk.context is not None:
        _conditions(SubElement(element, "when"), chunk.context, symbols, 1)
    for item in chunk.items:
        if isinstance(item, Chunk):
            _chunk(element, item, symbols, depth + 1)
            continue
        rule = SubElement(element, "rule")
        if item.condition == Number(1):
            SubElement(rule, "if")
        elif item.condition is not None:
            _conditions(SubElement(rule, "if"), item.condition, symbols, 1)
        then = SubElement(rule, "then")
        for action in item.actions:
            _action(then, action, symbols)


def _conditions(parent: Element, condition: Expression, symbols: SymbolTable, depth: int) -> None:
    """Fill an element whose children must all hold."""
    operands = condition.operands if isinstance(condition, And) else ()
    for operand in operands or (condition,):
        _condition(parent, operand, symbols, depth)


def _condition(parent: Element, condition: Expression, symbols: SymbolTable, depth: int) -> None:
    match condition:
        case Name(name) if name in symbols.flags:
            SubElement(parent, "is", name=name)
        case Not(Name(name)) if name in symbols.flags:
            SubElement(parent, "is", name=name, value="false")
        case Is(name, option, ()):
            SubElement(parent, "is", name=name, value=option)
        case Not(operand) if depth < _DEEPEST_CONDITION:
            _conditions(SubElement(parent, "not"), operand, symbols, depth + 1)
        case And(operands) | Or(operands) if operands and depth < _DEEPEST_CONDITION:
            group = SubElement(parent, "all" if isinstance(condition, And) else "any")
            for operand in operands:
                _condition(group, operand, symbols, depth + 1)
        case _:
            SubElement(parent, "test", value=expression_text(condition))


def _action(parent: Element, action: Assign, symbols: SymbolTable) -> None:
    name = action.variable
    match action.value:
        case Number(0 | 1 as value) if name in symbols.flags:
            SubElement(parent, "set" if value else "clear", name=name)
        case Option(variable, option) if variable == name:
            SubElement(parent, "set", name=name, value=option)
        case Call("+", (Name(variable), amount)) if variable == name:
            SubElement(parent, "add", name=name, value=expression_text(amount))
        case other:
            text = expression_text(other)
            while text in symbols[name].options:
                text = f"({text})"
            SubElement(parent, "set", name=name, value=text)
