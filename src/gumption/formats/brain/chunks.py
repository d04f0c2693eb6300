"""Reading chunks of crisp rules, which nest by their indents."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gumption.formats.brain.expressions import expression, value_for
from gumption.formats.brain.rules import read_condition
from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.tokens import Cursor
from gumption.model import (
    And,
    Assign,
    Call,
    Chunk,
    CrispRule,
    Expression,
    Is,
    Name,
    Not,
    Number,
    Or,
)
from gumption.model.vocabulary import COMPARISONS
from gumption.support import limits
from gumption.support.errors import Place


def read_chunk(cursor: Cursor, body: Iterator[Cursor], symbols: SymbolTable) -> Chunk:
    opened: list[tuple[int, Chunk, list[CrispRule | Chunk]]] = []

    def open_chunk(line: Cursor) -> None:
        if len(opened) == limits.NESTING:
            cause = f"chunks are nested over the limit of {limits.NESTING} levels"
            raise line.error(cause, "Join their conditions with 'and'.")
        opened.append((line.indent, _read_heading(line, symbols), []))

    def close_chunks(indent: int) -> None:
        while len(opened) > 1 and indent <= opened[-1][0]:
            _, chunk, items = opened.pop()
            opened[-1][2].append(replace(chunk, items=tuple(items)))

    open_chunk(cursor)
    for line in body:
        close_chunks(line.indent)
        if line.token.key == "chunk":
            open_chunk(line)
        else:
            opened[-1][2].append(read_crisp_rule(line, symbols, fire_all=opened[-1][1].fire_all))
    close_chunks(0)
    return replace(opened[0][1], items=tuple(opened[0][2]))


def _read_heading(cursor: Cursor, symbols: SymbolTable) -> Chunk:
    first = cursor.take()
    is_named = cursor.token.kind == "name" and cursor.token.key not in ("all", "when")
    name = cursor.take().text if is_named else ""
    fire_all = cursor.accept("all")
    context = expression(cursor, symbols) if cursor.accept("when") else None
    cursor.finish("Write it like 'chunk legs', 'chunk upkeep all' or 'chunk combat when enemy'.")
    return Chunk(name, (), context, fire_all, place=cursor.since(first))


def read_crisp_rule(cursor: Cursor, symbols: SymbolTable, *, fire_all: bool = False) -> CrispRule:
    first = cursor.token
    condition = None
    if not cursor.accept("else"):
        fix = "Start a rule with 'if', 'else' or 'always'."
        condition = read_condition(cursor, symbols, fix)
    elif cursor.token.key == "if":
        if fire_all:
            raise cursor.error("every match fires in this chunk", "Write 'if' without 'else'.")
        condition = read_condition(cursor, symbols, "")
    else:
        cursor.accept("then")
    actions = read_actions(cursor, symbols)
    cursor.finish("Write actions like 'move = flee, fire', with commas between them.")
    place = cursor.since(first)
    symbols.count_rule(place)
    return CrispRule(condition, actions, place=place)


def read_actions(cursor: Cursor, symbols: SymbolTable) -> tuple[Assign, ...]:
    actions = []
    if not cursor.accept("nothing"):
        actions.append(_action(cursor, symbols))
        while cursor.accept(","):
            actions.append(_action(cursor, symbols))
    return tuple(actions)


def _action(cursor: Cursor, symbols: SymbolTable) -> Assign:
    first = cursor.token
    cleared = cursor.accept("not")
    target = cursor.name("an action")
    name, place, sign = target.text, cursor.place(target), cursor.token.key
    symbols.check_settable(name, place)
    if cleared or sign not in ("=", "+=", "-="):
        if sign in ("is", "=="):
            raise cursor.error("an action sets a value with '='", f"Write '{name} = ...'.")
        symbols.switch(name, place)
        return Assign(name, Number(float(not cleared)), place=cursor.since(first))
    cursor.take()
    if sign == "=":
        value = assigned_value(name, place, cursor, symbols)
    else:
        symbols.require(name, place)
        operands = (Name(name, place=place), expression(cursor, symbols))
        value = Call(sign[0], operands, place=cursor.since(first))
    adds = sign != "=" if symbols[symbols.number_of(name)].is_shared else None
    return Assign(name, value, adds, place=cursor.since(first))


def assigned_value(name: str, place: Place, cursor: Cursor, symbols: SymbolTable) -> Expression:
    """What follows `name =`."""
    is_truth = cursor.token.key in ("true", "false")
    value = value_for(name, cursor, symbols)
    match value:
        case Call(function):
            is_degree = function in (*COMPARISONS, "in", "chance")
        case Name(other):
            is_degree = symbols[other].is_flag
        case _:
            is_degree = is_truth or isinstance(value, And | Or | Not | Is)
    symbols.assign(name, place, is_degree=is_degree)
    return value
