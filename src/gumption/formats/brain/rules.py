"""Reading blocks of fuzzy rules."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gumption.formats.brain.expressions import arithmetic, expression, hedges
from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.tokens import Cursor
from gumption.model import (
    Activation,
    Conclusion,
    Expression,
    FuzzyRule,
    Hedge,
    Number,
    Option,
    RuleBlock,
)
from gumption.model.vocabulary import ACTIVATION_METHODS, COMPARISONS, CONJUNCTIONS, DISJUNCTIONS
from gumption.support import limits
from gumption.support.errors import suggest

SETTING_WORDS = ("and", "or", "then", "fire", "disabled")


def read_rules(cursor: Cursor, body: Iterator[Cursor], symbols: SymbolTable) -> RuleBlock:
    first = cursor.take()
    is_named = cursor.token.kind == "name" and (
        cursor.token.key not in SETTING_WORDS
        or (cursor.token.key == "fire" and cursor.peek().key not in ACTIVATION_METHODS)
    )
    block = RuleBlock(cursor.take().text if is_named else "", (), place=cursor.since(first))
    block = read_settings(cursor, block)
    return replace(block, rules=tuple(read_rule(line, symbols) for line in body))


def read_settings(cursor: Cursor, block: RuleBlock) -> RuleBlock:
    """The rest of a heading, such as `and by product, fire highest 2`."""
    while not cursor.done:
        cursor.accept(",")
        word = cursor.token.key
        if not cursor.accept(*SETTING_WORDS):
            known = ("and by", "or by", "then by", "fire", "disabled")
            raise cursor.expected("a setting", suggest(cursor.token.text, known))
        if word == "disabled":
            block = replace(block, enabled=False)
        elif word == "fire":
            block = replace(block, activation=_activation(cursor))
        else:
            cursor.expect("by", f"Write it like '{word} by {'max' if word == 'or' else 'min'}'.")
            known_norms = DISJUNCTIONS if word == "or" else CONJUNCTIONS
            norm = cursor.phrase(f"a meaning for '{word}'", known_norms)
            if word == "and":
                block = replace(block, conjunction=norm)
            elif word == "or":
                block = replace(block, disjunction=norm)
            else:
                block = replace(block, implication=norm)
    return block


def _activation(cursor: Cursor) -> Activation:
    first = cursor.token
    method = cursor.phrase("which rules may fire", ACTIVATION_METHODS)
    count, comparison, threshold = 1, ">=", 0.0
    if method not in ("proportional", "threshold") and cursor.at_number:
        count = cursor.whole_number("the number of rules", 0, limits.RULES)
    if method == "threshold":
        comparison = cursor.phrase("a comparison", COMPARISONS)
        threshold = cursor.number("a threshold").value
    elif method in ("first", "last") and cursor.accept(">="):
        threshold = cursor.number("a threshold").value
    return Activation(method, count, threshold, comparison, place=cursor.since(first))


def read_condition(cursor: Cursor, symbols: SymbolTable, fix: str) -> Expression:
    """`if … then` or `always`."""
    if cursor.accept("always"):
        cursor.accept("then")
        return Number(1.0)
    cursor.expect("if", fix)
    condition = expression(cursor, symbols)
    if cursor.token.key == "=":
        raise cursor.error("'=' assigns, so it cannot be used in a condition", "Write '=='.")
    cursor.expect("then", "Join conditions with 'and' or 'or', and put 'then' before the result.")
    return condition


def read_rule(cursor: Cursor, symbols: SymbolTable) -> FuzzyRule:
    first = cursor.token
    if first.key == "else":
        raise cursor.error(
            "fuzzy rules all fire at once, so they have no 'else'",
            "Give the output a 'default', or use a 'chunk'.",
        )
    condition = read_condition(cursor, symbols, "Write a rule like 'if a is low then b is high'.")
    conclusions = []
    if not cursor.accept("nothing"):
        conclusions.append(_conclusion(cursor, symbols))
        while cursor.accept(",", "and"):
            conclusions.append(_conclusion(cursor, symbols))
    weight = arithmetic(cursor, symbols) if cursor.accept("with") else None
    cursor.finish(
        "To weight one conclusion, bracket it: '(voice is loud with 0.5)'."
        if weight
        else "Put commas between conclusions."
    )
    place = cursor.since(first)
    symbols.count_rule(place)
    return FuzzyRule(condition, tuple(conclusions), weight, place=place)


def _conclusion(cursor: Cursor, symbols: SymbolTable) -> Conclusion:
    bracketed = cursor.accept("(")
    if cursor.token.key == "not":
        raise cursor.error("a fuzzy rule cannot conclude 'not'", "Clear flags in a 'chunk'.")
    first = cursor.name("the name of an output")
    variable = first.text
    words: tuple[Hedge, ...] = ()
    term: str | Expression | None = None
    if cursor.accept("is"):
        words = hedges(cursor)
        if not (symbols[variable].is_flag and cursor.accept("true")):
            symbols.require(variable, cursor.place(first))
            term = _term(cursor, symbols, variable)
    elif cursor.accept("="):
        symbols.require(variable, cursor.place(first))
        term = symbols.as_option(variable, arithmetic(cursor, symbols))
        term = term.option if isinstance(term, Option) and term.variable == variable else term
    if term is None:
        symbols.write_flag(variable, cursor.place(first))
    shape_hedges = hedges(cursor, before_term=False) if cursor.accept("shaped") else ()
    weight = arithmetic(cursor, symbols) if bracketed and cursor.accept("with") else None
    place = cursor.since(first)
    if bracketed:
        cursor.expect(")")
    return Conclusion(variable, term, words, weight, shape_hedges, place=place)


def _term(cursor: Cursor, symbols: SymbolTable, variable: str) -> str | Expression:
    token, symbol = cursor.token, symbols[variable]
    labels = symbol.terms or symbol.options
    if token.kind == "name" and token.text in labels:
        return cursor.take().text
    is_unknown = token.text not in symbols.declared and cursor.peek().key != "("
    if token.kind == "name" and labels and is_unknown:
        what = "term" if symbol.terms else "option"
        raise cursor.error(
            f"'{variable}' has no {what} '{token.text}'", suggest(token.text, labels)
        )
    return arithmetic(cursor, symbols)
