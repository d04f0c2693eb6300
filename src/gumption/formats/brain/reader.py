"""Reading a whole file in two passes: first what every name means, then every block in order."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise, tee
from pathlib import Path
from typing import cast

from gumption.formats.brain.blocks import (
    HEADINGS,
    NODE_WORDS,
    Block,
    blocks_of,
    count_rules,
    refuse_body,
)
from gumption.formats.brain.chunks import read_chunk
from gumption.formats.brain.declarations import (
    VARIABLE_HEADINGS,
    begin_function,
    is_definition,
    new_name,
    read_definition,
    read_function,
    read_heading,
    read_param,
    read_point,
    read_variable,
    refuse_too_many,
)
from gumption.formats.brain.lists import (
    ITEM_HEADINGS,
    begin_each,
    begin_pick,
    read_pick,
    read_slot,
    read_span,
)
from gumption.formats.brain.networks import read_network
from gumption.formats.brain.parameters import read_action, read_options
from gumption.formats.brain.rules import read_rules
from gumption.formats.brain.states import is_transition, read_states
from gumption.formats.brain.symbols import Symbol, SymbolTable
from gumption.formats.brain.tables import read_table
from gumption.formats.brain.testing import read_tests
from gumption.formats.brain.tokens import Cursor
from gumption.formats.brain.trees import Trees, in_running_order
from gumption.formats.brain.uses import Files, inline, open_use
from gumption.model import Declaration, ItemPart, Model, Statement
from gumption.model.points import declared_point
from gumption.model.statements import scored_options
from gumption.model.vocabulary import AXES, HEDGES
from gumption.support.errors import BrainError, Place, Source, suggest

VERSION = 1
_TESTS = ("test", "never")

_SecondPass = Callable[[], list[Declaration | Statement]]
_STATEMENTS: dict[str, Callable[[Cursor, Iterator[Cursor], SymbolTable], Statement]] = {
    "rules": read_rules,
    "table": read_table,
    "chunk": read_chunk,
    "states": read_states,
}


def source_name(source: Source) -> str:
    """What to call a brain that does not name itself."""
    return "unnamed" if source.path.startswith("<") else Path(source.path).stem


def read(source: Source, *, folder: Path | None = None) -> Model:
    """Read a brain. Files that it names are looked for in `folder`; with None it may name none."""
    reading = () if folder is None else (Path(source.path).resolve(),)
    return _read_model(source, Files(folder, reading))


def _read_model(source: Source, files: Files) -> Model:
    reader = _Reader(source, files)
    count_rules(blocks := blocks_of(source))
    tests = [block for block in blocks if block.keyword in _TESTS]
    blocks = [block for block in blocks if block.keyword not in _TESTS]
    # Any declaration may name a list of options, even one of a used brain.
    early = {k: reader.begin(b) for k, b in enumerate(blocks) if b.keyword in ("options", "use")}
    pending = [early.get(k) or reader.begin(block) for k, block in enumerate(blocks)]
    reader.trees.declare_options()
    reader.copy_options()
    parts = in_running_order([finish() for finish in pending])
    if not parts:
        cause = "the brain is empty"
        raise BrainError(cause, Place(source, 1), "Start with a line like 'input health 0..100'.")
    model = Model(reader.name, tuple(reader.symbols.completed(parts)), place=Place(source, 1))
    return replace(model, tests=read_tests(tests, model)) if tests else model


class _Reader:
    def __init__(self, source: Source, files: Files) -> None:
        self.files = files
        self.symbols = SymbolTable()
        self.trees = Trees(self.symbols)
        self.name = source_name(source)
        self._copies: dict[str, str] = {}  # `output feeling = mood`

    def begin(self, block: Block) -> _SecondPass:
        """Learn the names that a block declares, and return what reads the rest of it."""
        body = block.statements()
        cursor = next(body)
        keyword, symbols = cursor.token.key, self.symbols
        if keyword in VARIABLE_HEADINGS:
            return self._begin_variable(cursor, body)
        if keyword == "param":
            params, place = read_param(cursor, body), cursor.place(cursor.tokens[1])
            symbols.declare(params[0].name, Symbol(size=len(params)), place)
            return lambda: declared_point(params) if params[1:] else [*params]
        if keyword == "function":
            function = begin_function(cursor)
            symbols.functions.add(function.name)
            return lambda: [read_function(function, cursor, body, symbols)]
        if keyword == "options":
            symbols.add_options(listed := read_options(cursor, body))
            return lambda: [listed]
        if keyword == "action":
            self.trees.add_action(action := read_action(cursor, body, symbols))
            return lambda: [action]
        if keyword == "each":
            return self._begin_each(cursor, block)
        if keyword == "pick":
            names = begin_pick(cursor, symbols)
            return lambda: [read_pick(names, cursor, body, symbols)]
        if keyword == "slot":
            slot = read_slot(cursor, body, symbols)
            return lambda: [slot]
        if keyword == "use":
            use = open_use(cursor, self.files, _read_model)
            symbols.learn_from(use.model)
            for name, part in (use.model.named | use.model.points).items():
                if name not in use.model.point_of:
                    self.symbols.declare(name, Symbol.of(part), cursor.since(cursor.tokens[0]))
            self.trees.add_used(use.alias, use.model)
            return lambda: inline(use, cursor, body, symbols)
        if keyword in ("tree", "subtree"):
            self.trees.begin(block)
            return lambda: [self.trees.read(cursor, body)]
        if keyword == "net":
            return lambda: [read_network(cursor, body, symbols, self.files)]
        if keyword == "states":
            heading = next(lines := block.statements())
            heading.take()
            token = new_name(heading)
            states = _labels((line for line in lines if not is_transition(line)), "states")
            self.symbols.declare(token.text, Symbol(options=states), heading.place(token))
        if keyword in _STATEMENTS:
            return lambda: [_STATEMENTS[keyword](cursor, body, symbols)]
        if cursor.accept("version"):
            cursor.version(VERSION)
        elif cursor.accept("brain"):
            self.name = cursor.name("the brain's name").text
            cursor.finish('Put a name of several words in "quotes".')
        else:
            raise _unknown_heading(cursor)
        refuse_body(body, f"'{keyword}'")
        return list

    def _begin_each(self, cursor: Cursor, block: Block) -> _SecondPass:
        each, symbols, pending = begin_each(cursor), self.symbols, []
        symbols.declare_list(each, cursor.place(cursor.tokens[1]))
        for inner in block.inner(f"{each.name}."):
            if inner.keyword in HEADINGS and inner.keyword not in ITEM_HEADINGS:
                heading = next(inner.statements())
                fix = "Use 'let'." if inner.keyword == "output" else "Move it out of the list."
                raise heading.error(f"a list cannot hold '{inner.keyword}'", fix)
            pending.append(self.begin(inner))

        def finish() -> list[Declaration | Statement]:
            span = read_span(each, cursor, symbols)
            parts = cast(list[ItemPart], [part for rest in pending for part in rest()])
            return [replace(each, parts=tuple(parts), span=span)]

        return finish

    def _begin_variable(self, cursor: Cursor, body: Iterator[Cursor]) -> _SecondPass:
        first_pass, lines = tee(body)
        heading = read_heading(cursor, self.symbols)
        given = heading.given
        if heading.size > 1:
            symbol = Symbol(size=heading.size)
        elif "highest" in given:
            first_pass, scores = tee(first_pass)
            names = _labels(first_pass, "options")
            symbol = Symbol(
                options=scored_options(names, all_can_be_out=all(map(_has_when, scores)))
            )
        elif "blend" in given or "sum" in given:
            symbol = Symbol()
        else:
            labels = _labels(first_pass, "terms")
            is_plain_symbol = heading.keyword == "symbol" and not (
                labels or heading.options or "range" in given
            )
            symbol = Symbol(heading.kind == "flag" or is_plain_symbol, labels, heading.options)
        self.symbols.declare(
            heading.name, replace(symbol, is_shared="shared" in given), heading.place
        )
        if heading.size > 1 and not is_definition(heading):
            return lambda: read_point(heading, cursor, lines, self.symbols)
        if not is_definition(heading):
            return lambda: [read_variable(heading, cursor, lines, self.symbols)]
        rest = cursor.tokens[cursor.position : -1]
        rest = rest[2:-1] if [token.key for token in rest[:2]] == ["previous", "("] else rest
        if list(given) == ["="] and [token.kind for token in rest] == ["name"]:
            self._copies[heading.name] = rest[0].text
        return lambda: read_definition(heading, cursor, lines, self.symbols)

    def copy_options(self) -> None:
        """A value that is simply another choice is a choice too."""
        declared = self.symbols.declared
        for name, original in self._copies.items():
            options = self.symbols[self.symbols.in_list(original)[1]].options
            declared[name] = replace(declared[name], options=options)


def _labels(lines: Iterator[Cursor], what: str) -> tuple[str, ...]:
    """The first word of each line."""
    labels = []
    for line in lines:
        labels.append(line.token.text)
        refuse_too_many(line, len(labels), what)
    return tuple(labels)


def _has_when(line: Cursor) -> bool:
    """Whether `when` follows a whole value, rather than being the name of one."""
    words = ("and", "or", "not", "is", "of", "in", *HEDGES)
    return any(
        token.key == "when"
        and before.key not in words
        and (before.kind != "sign" or before.key in (")", *AXES))
        for before, token in pairwise(line.tokens)
    )


def _unknown_heading(cursor: Cursor) -> BrainError:
    if cursor.token.key in ("if", "else", "always"):
        return cursor.error("this rule is not in a block", "Indent it under 'rules' or 'chunk'.")
    if cursor.token.key in NODE_WORDS and cursor.peek().key != "=":
        return cursor.error("this node is not in a tree", "Indent it under 'tree NAME'.")
    if cursor.token.key == "shared" and cursor.peek().kind == "name":
        return cursor.error("a line cannot start with 'shared'", "Put it at the end of the line.")
    if cursor.token.key == "/":
        return cursor.error("a line cannot start with '/'", "Comments start with '#'.")
    if cursor.peek().key == "=":
        return cursor.error("a value needs 'let' or 'output' before its name", "Add one of them.")
    return cursor.error(
        f"a line cannot start with '{cursor.token.text[:40]}'",
        suggest(cursor.token.text, HEADINGS) + " If it belongs to the line above, indent it.",
    )
