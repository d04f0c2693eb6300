"""What a file defines, found from its tokens so that a broken line hides nothing else."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from pathlib import Path

from gumption.formats.brain.declarations import VARIABLE_HEADINGS, read_heading
from gumption.formats.brain.keywords import HEADING_WORDS, HEADINGS
from gumption.formats.brain.states import is_transition
from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.tokens import Cursor, Token
from gumption.support.errors import BrainError, Place

VALUE_HEADINGS = (*VARIABLE_HEADINGS, "param", "states", "tree", "options")


@dataclass(eq=False)
class Definition:
    """A name where it is introduced.

    `kind` is its heading's keyword, or else: term, option, state, node, argument, or flag for one
    that needs no declaration.
    """

    name: str
    kind: str
    place: Place
    owner: Definition | None = None
    members: dict[str, Definition] = field(default_factory=dict)
    borrows: list[str] = field(default_factory=list)  # the options of what it copies or runs

    def add(self, kind: str, name: str, place: Place) -> Definition:
        return self.members.setdefault(name, Definition(name, kind, place, self))


@dataclass
class Section:
    """A block, with what its heading defines and the tokens that introduce names."""

    keyword: str
    statements: list[Cursor]
    definition: Definition
    introduced: dict[Token, Definition] = field(default_factory=dict)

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


def section_of(statements: list[Cursor]) -> Section | None:
    """None for a block that does not start with a heading."""
    heading = statements[0]
    if (keyword := heading.token.key) not in HEADINGS:
        return None
    token = _name_token(heading)
    name = Path(heading.peek().text).stem if keyword == "use" else ""
    place = heading.place(token or heading.token)
    section = Section(
        keyword, statements, Definition(token.text if token else name, keyword, place)
    )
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
    elif keyword == "options":
        for token in heading.tokens[3:]:
            section.add("option", token)
    elif keyword == "function":
        for token in takewhile(lambda token: token.key != ")", heading.tokens[2:]):
            section.add("argument", token)
    elif keyword == "chunk":
        for line in section.body:
            if line.token.key == "chunk" and (token := _name_token(line)):
                inner = Definition(token.text, "chunk", line.place(token), section.definition)
                section.introduced[token] = inner
    if keyword in ("subtree", "action"):
        for before, token in pairwise(heading.tokens):
            if before.key in ("(", ","):
                section.add("argument", token)
    return section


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
