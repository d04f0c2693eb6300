"""What a file defines, found from its tokens so that a broken line hides nothing else."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

from gumption.formats.brain.declarations import VARIABLE_HEADINGS, read_heading
from gumption.formats.brain.keywords import HEADING_WORDS, HEADINGS
from gumption.formats.brain.states import is_transition
from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.tokens import Cursor, Token
from gumption.model.lists import BUILT_IN_FIELDS
from gumption.support.errors import BrainError, Place

VALUE_HEADINGS = (*VARIABLE_HEADINGS, "param", "states", "tree", "options")
_BUILT_IN = (*BUILT_IN_FIELDS, "found")


@dataclass(eq=False)
class Definition:
    """A name where it is introduced.

    `kind` is its heading's keyword, or else: term, option, state, node, argument, item (of a `for`
    or `claim`), built-in (a field that every item has), or flag for one that needs no declaration.
    """

    name: str
    kind: str
    place: Place
    owner: Definition | None = None
    members: dict[str, Definition] = field(default_factory=dict)
    borrows: list[str] = field(default_factory=list)  # the options of what it copies or runs
    arguments: dict[str, Definition] = field(default_factory=dict)
    within: Definition | None = None  # the list that it is a field of
    source: str = ""  # the list that a pick or item is from

    @property
    def full_name(self) -> str:
        return f"{self.within.name}.{self.name}" if self.within else self.name

    def built_in_fields(self) -> list[Definition]:
        """Of a list."""
        return [Definition(name, "built-in", self.place, within=self) for name in _BUILT_IN]

    def add(self, kind: str, name: str, place: Place) -> Definition:
        return self.members.setdefault(name, Definition(name, kind, place, self))


class Scope(NamedTuple):
    """The item of a `for` or `claim` has its name in the lines of the node's body."""

    item: Definition
    lines: range


@dataclass
class Section:
    """A block, with what its heading defines and the tokens that introduce names."""

    keyword: str
    statements: list[Cursor]
    definition: Definition
    introduced: dict[Token, Definition] = field(default_factory=dict)
    parent: Section | None = None  # the `each` that it stands in
    scopes: dict[str, list[Scope]] = field(default_factory=dict)

    @property
    def heading(self) -> Cursor:
        return self.statements[0]

    @property
    def body(self) -> list[Cursor]:
        return self.statements[1:]

    def add(self, kind: str, token: Token) -> None:
        if token.kind == "name":
            place = self.heading.place(token)
            self.introduced[token] = self.definition.add(kind, token.text, place)


def sections_of(blocks: Iterable[list[Cursor]]) -> Iterator[Section]:
    """Without the blocks that do not start with a heading."""
    each: Section | None = None
    for statements in blocks:
        if each and statements[0].indent <= each.heading.indent:
            each = None
        if statements[0].token.key in HEADINGS:
            section = _section(statements)
            section.parent = each
            if each and section.keyword in VALUE_HEADINGS:
                section.definition.within = each.definition
            if not each and section.keyword == "each":
                each = section
            yield section


def _section(statements: list[Cursor]) -> Section:
    heading = statements[0]
    keyword, token = heading.token.key, _name_token(heading)
    name, place = token.text if token else _title(heading), heading.place(token or heading.token)
    section = Section(keyword, statements, Definition(name, keyword, place))
    if token and keyword != "table":
        section.introduced[token] = section.definition
    if keyword in VARIABLE_HEADINGS:
        _add_terms_or_options(section)
    elif keyword == "states":
        for line in section.body:
            if not is_transition(line):
                section.add("state", line.token)
    elif keyword in ("tree", "subtree"):
        _add_nodes(section)
        _add_items(section)
    elif keyword == "pick" and heading.peek(2).key == "from":
        section.definition.source = heading.peek(3).text
    elif keyword == "options":
        for token in heading.tokens[3:]:
            section.add("option", token)
    elif keyword == "chunk":
        for line in section.body:
            if line.token.key == "chunk" and (token := _name_token(line)):
                inner = Definition(token.text, "chunk", line.place(token), section.definition)
                section.introduced[token] = inner
    if keyword in ("function", "subtree", "action"):
        _add_arguments(section)
    return section


def _title(heading: Cursor) -> str:
    """What to call a block whose heading introduces no name."""
    first = heading.peek()
    if heading.token.key == "never":
        return heading.since(heading.token).text[first.column - 1 :].partition("#")[0].strip()
    return {"use": Path(first.text).stem, "test": first.text}.get(heading.token.key, "")


def _add_arguments(section: Section) -> None:
    heading, own, argument = section.heading, section.definition, None
    for before, token in pairwise(takewhile(lambda token: token.key != ")", heading.tokens)):
        if token.kind == "name" and before.key in ("(", ","):
            argument = Definition(token.text, "argument", heading.place(token), own)
            section.introduced[token] = own.arguments.setdefault(token.text, argument)
        elif argument and before.key == "of":
            argument.borrows.append(token.text)


def _add_items(section: Section) -> None:
    body = section.body
    for at, line in enumerate(body):
        if line.token.key in ("for", "claim") and line.peek(2).key == "from":
            token = line.peek()
            item = Definition(token.text, "item", line.place(token), source=line.peek(3).text)
            ends = (later.token.line for later in body[at + 1 :] if later.indent <= line.indent)
            lines = range(token.line + 1, next(ends, len(line.source.lines) + 2))
            section.introduced[token] = item
            section.scopes.setdefault(item.name, []).append(Scope(item, lines))


def _name_token(heading: Cursor) -> Token | None:
    keyword, token = heading.token.key, heading.peek()
    if keyword == "use":
        token = heading.peek(3) if heading.peek(2).key == "as" else heading.tokens[-1]
    is_setting = keyword in ("rules", "chunk") and token.key in HEADING_WORDS[keyword]
    is_named = token.kind == "name" and keyword not in ("test", "never")
    return token if is_named and not is_setting else None


def _add_terms_or_options(section: Section) -> None:
    tokens, given = section.heading.tokens, {}
    with suppress(BrainError):
        given = read_heading(Cursor(section.heading.source, tokens[:-1]), SymbolTable()).given
    keys = [token.key for token in tokens]
    if ("one", "of") in (pairs := list(pairwise(keys))):
        at = pairs.index(("one", "of")) + 2
        section.add("option", tokens[at])
        while keys[at + 1 : at + 2] == [","]:
            section.add("option", tokens[at := at + 2])
        for word, token in pairwise(tokens[at + 1 :]):
            if word.key in ("default", "initial", "=") and token.text in section.definition.members:
                section.add("option", token)
    elif "blend" not in given and "sum" not in given:
        for line in section.body:
            section.add("option" if "highest" in given else "term", line.token)
    if list(given) == ["="]:
        value = [token for token in tokens[3:-1] if token.key not in ("previous", "(", ")")]
        section.definition.borrows += [token.text for token in value if len(value) == 1]


def _add_nodes(section: Section) -> None:
    for line in section.body:
        words = line.tokens[:-1]
        if words[2:] and words[-2].key == "as":
            section.add("node", words[-1])
        if words[1:] and words[0].key == "run":
            section.definition.borrows.append(words[1].text)
