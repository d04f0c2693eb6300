"""What each name in a file refers to.

If the file reads, the places in its model say so. If not, names are told by their neighbours.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from gumption import formats
from gumption.formats.brain import keywords
from gumption.formats.brain.reader import read
from gumption.formats.brain.states import is_transition
from gumption.formats.brain.tokens import Cursor, Token
from gumption.lower import Program, lower
from gumption.lsp.definitions import VALUE_HEADINGS, Definition, Section, section_of
from gumption.lsp.statements import statements_of
from gumption.model import (
    Argument,
    Conclusion,
    Is,
    Model,
    Network,
    Option,
    Part,
    Table,
    options_of,
    own_names,
    terms_of,
    walk,
)
from gumption.model.vocabulary import AXES
from gumption.support.errors import BrainError, Place, Source

_USED_KINDS = ("subtree", "function", "point")
_RUNNING = {"tree": ("run",), "subtree": ("run",), "test": ("finish", "fail")}
_BEFORE_OPTIONS = ("is", "=", "==", "!=", "in")
_BEFORE_ACTIONS = ("then", "do", "else", "always", "to")


def folder_of(source: Source) -> Path | None:
    """Where its files are looked for. A text that has never been saved has no folder."""
    return None if source.path.startswith("<") else Path(source.path).parent


def read_quietly(source: Source) -> Model:
    with warnings.catch_warnings(action="ignore"):
        return read(source, folder=folder_of(source))


class Index:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.sections = [s for s in map(section_of, statements_of(source)) if s]
        self.values: dict[str, Definition] = {}
        self.runnable: dict[str, Definition] = {}  # trees, subtrees and used files
        self.functions: dict[str, Definition] = {}
        self.files: dict[Token, Path] = {}  # that `use` and `weights` name
        self.references: dict[Token, Definition] = {}
        self.model: Model | None = None
        with suppress(BrainError, OSError):
            self.model = read_quietly(source)
        for section in self.sections:
            self._define(section)
        self._define_flags()
        for section in self.sections:
            self._link_option_lists(section)
        for section in self.sections:
            self._link_lines(section)
        if self.model:
            self._link_parts(self.model)
        else:
            self._link_by_neighbours()

    @cached_property
    def program(self) -> Program:
        """Raises the file's error, if it has one."""
        return lower(self.model or read_quietly(self.source))

    def token_at(self, line: int, column: int) -> Token | None:
        """The word that a caret before this column touches."""
        section = self.section_at(line)
        found = [
            token
            for statement in (section.statements if section else ())
            for token in statement.tokens
            if token.line == line and 0 <= column - token.column <= token.length
        ]
        return next((token for token in reversed(found) if token.kind == "name"), None)

    def section_at(self, line: int) -> Section | None:
        return next((s for s in reversed(self.sections) if s.heading.token.line <= line), None)

    def place(self, token: Token) -> Place:
        return Place(self.source, token.line, token.column, token.length)

    def with_lenders(self, owner: Definition) -> list[Definition]:
        """It, and the choice that it copies or the trees that it runs, however indirectly."""
        found = [owner]
        for each in found:
            names = self.runnable if each.kind in ("tree", "subtree") else self.values
            others = (names.get(name) for name in each.borrows)
            found += {other: None for other in others if other and other not in found}
        return found

    def members(self, owner: Definition | None) -> dict[str, Definition]:
        """Its terms or options, with the options that it borrows."""
        members: dict[str, Definition] = {}
        for each in self.with_lenders(owner) if owner else ():
            for name, member in each.members.items():
                if (each is owner or member.kind != "term") and member.kind != "argument":
                    members.setdefault(name, member)
        return members

    def owners_before(self, section: Section, before: Sequence[Token]) -> list[Definition]:
        """The values whose terms or options could follow these tokens of a statement."""
        is_body = not before or before[0] != section.heading.token
        if section.keyword == "table" and is_body:
            return self._values_among(section.heading.tokens[1:])
        signs = [at for at, token in enumerate(before) if token.key in _BEFORE_OPTIONS]
        if not signs:
            return []
        subject = [token for token in before[: signs[-1]] if token.kind == "name"]
        subject = [token for token in subject if token.key != "not"][-1:]
        if section.keyword == "use" and before[signs[-1]].key == "=":
            subject = [t._replace(text=f"{section.definition.name}.{t.text}") for t in subject]
        since = {token.key for token in before[signs[-1] + 1 :]}
        return [] if since & {"and", "or", "then", "until"} else self._values_among(subject)

    def _values_among(self, tokens: Iterable[Token]) -> list[Definition]:
        return [self.values[token.text] for token in tokens if token.text in self.values]

    def _define(self, section: Section) -> None:
        keyword, definition = section.keyword, section.definition
        self.references |= section.introduced
        for names, headings in (
            (self.values, VALUE_HEADINGS),
            (self.runnable, ("tree", "subtree", "use", "action")),
            (self.functions, ("function",)),
        ):
            if keyword in headings and definition.name:
                names.setdefault(definition.name, definition)
        naming = {"use": [section.heading], "net": section.body}.get(keyword, ())
        for line in naming if (folder := folder_of(self.source)) else ():
            if folder and line.token.key in ("use", "weights") and line.peek().kind == "name":
                self.files[line.peek()] = folder / line.peek().text
        if keyword == "use" and (path := self.files.get(section.heading.peek())):
            with suppress(BrainError, OSError), warnings.catch_warnings(action="ignore"):
                self._define_used(section, path)

    def _define_used(self, section: Section, path: Path) -> None:
        given = {word.key: token.text for word, token in pairwise(section.heading.tokens)}
        if not path.is_file():
            return
        model = formats.read_file(path, dialect=given.get("dialect"), block=given.get("block"))
        alias = section.definition
        for part in model.parts:
            kind = type(part).__name__.lower()
            name = getattr(part, "name", "")
            if not part.place or (name not in model.named and kind not in _USED_KINDS):
                continue
            kind = kind if kind in (*_USED_KINDS, "input", "param", "states", "tree") else "let"
            used = Definition(f"{alias.name}.{name}", kind, part.place, alias)
            for term in terms_of(part):
                used.add("term", term.name, term.place or part.place)
            for inner in (part, *walk(part))[::-1] if (options := options_of(part)) else ():
                label = getattr(inner, "label", None) or getattr(inner, "name", "")
                for option in options if inner is part else {str(label)}.intersection(options):
                    used.add("option", option, inner.place or part.place)
            names = {"subtree": self.runnable, "function": self.functions}.get(kind, self.values)
            names.setdefault(used.name, used)
            if kind == "tree":
                self.runnable.setdefault(used.name, used)
                alias.members = used.members | alias.members

    def _define_flags(self) -> None:
        """A flag, or a net's target, needs no declaration. It is defined where it is first set."""
        if self.model:
            for name, part in self.model.named.items():
                if part.place and not self._value(name):
                    self.values[name] = Definition(name, "flag", part.place)
            return
        for line in (line for section in self.sections for line in section.statements):
            for token in _targets(line):
                if not self._value(token.text):
                    self.values[token.text] = Definition(token.text, "flag", line.place(token))

    def _value(self, name: str) -> Definition | None:
        """A point's coordinate refers to the point."""
        if name not in self.values and name.endswith(AXES):
            return self.values.get(name[:-2])
        return self.values.get(name)

    def _link(self, token: Token, definition: Definition | None) -> None:
        if definition and token.kind == "name":
            self.references.setdefault(token, definition)

    def _link_option_lists(self, section: Section) -> None:
        """In `one of tool`, what looks like an only option may be the name of a list."""
        tokens, own = section.heading.tokens, section.definition
        for one, of, token in zip(tokens, tokens[1:], tokens[2:], strict=False):
            listed = self.values.get(token.text)
            if (one.key, of.key) == ("one", "of") and listed and listed.kind == "options":
                if section.keyword in ("subtree", "action"):
                    self.references[token] = listed
                elif list(own.members) == [token.text]:
                    self.references[token], own.members = listed, {}
                    own.borrows.append(token.text)
                    for word, value in pairwise(tokens):
                        if word.key in ("default", "initial", "="):
                            self._link(value, listed.members.get(value.text))

    def _link_lines(self, section: Section) -> None:
        """Names that the model gives no place: transitions' ends, `run`'s targets and bindings."""
        own = section.definition
        for line in section.statements:
            if section.keyword == "states" and is_transition(line):
                for before, token in pairwise([line.tokens[-1], *line.tokens]):
                    if token.key != "any" or before.key == "->":
                        self._link(token, own.members.get(token.text))
                    if before.key == "->":
                        break
            elif line is not section.heading and line.token.key in _RUNNING.get(
                section.keyword, ()
            ):
                self._link(line.peek(), self.runnable.get(line.peek().text))
            elif section.keyword == "use":
                for token, after in pairwise(line.tokens):
                    if after.key == "=":
                        self._link(token, self._value(f"{own.name}.{token.text}"))

    def _link_parts(self, model: Model) -> None:
        starts = {
            (token.line, token.column): (section, line, at)
            for section in self.sections
            for line in section.statements
            for at, token in enumerate(line.tokens[:-1])
        }
        parts = [part for root in (model, *model.tests) for part in walk(root)]
        for part in reversed(parts):  # inner parts take their tokens first
            place = part.place
            if place and place.source is self.source and (place.line, place.column) in starts:
                section, line, at = starts[place.line, place.column]
                self._link_part(part, section, line.tokens[at:])

    def _link_part(self, part: Part, section: Section, tokens: list[Token]) -> None:
        """`tokens` run from the part's first to the end of its statement."""
        first, second = tokens[:2]
        match part:
            case Option(variable, term) | Is(variable, term) | Conclusion(variable, str(term)):
                owner = self._value(variable)
                member = self.members(owner).get(term)
                if second.key in ("is", "="):
                    self._link(first, owner)
                    rest = tokens[2:]
                    hedges = len(getattr(part, "hedges", ()))
                    self._link_first(rest[hedges:], term, member)
                elif first.text == term:  # a bare option, or a label or cell of a table
                    self._link(first, member)
                    if second.key == "of" and isinstance(part, Option):
                        self._link(tokens[2], owner)
            case Argument():
                self._link(first, _argument(section, first))
            case Table(output, axes):
                for name in (output, *axes):
                    self._link_first(tokens[1:], name, self._value(name))
            case Network(outputs=outputs):
                for name in outputs:
                    self._link_first(tokens[::-1], name, self._value(name))
            case _:
                token = second if first.key == "not" else first
                if token.text in (*own_names(part, "reads"), *own_names(part, "writes")):
                    self._link(token, self._value(token.text))
                elif second.key == "(" and first.text in own_names(part, "mentions"):
                    self._link(first, self.functions.get(first.text))

    def _link_first(self, tokens: list[Token], name: str, definition: Definition | None) -> None:
        for token in tokens:
            if token.text == name and token not in self.references:
                return self._link(token, definition)
        return None

    def _link_by_neighbours(self) -> None:
        for section in self.sections:
            for line in section.statements:
                is_keyword = line is section.heading or line.token.key in keywords.LINE_STARTS.get(
                    section.keyword, ()
                )
                for at, token in enumerate(line.tokens):
                    if token.kind == "name" and (at or not is_keyword):
                        self._link(token, self._likeliest(section, line.tokens, at))

    def _likeliest(self, section: Section, tokens: list[Token], at: int) -> Definition | None:
        name, after = tokens[at].text, tokens[at + 1].key
        if after == "(" and name in (*self.functions, *keywords.FUNCTION_NAMES):
            return self.functions.get(name)
        owners = self.owners_before(section, tokens[max(0, at - 40) : at])
        if after == "of":
            owners = self._values_among([tokens[at + 2]])
        for owner in owners if after not in ("is", "=") else ():
            if member := self.members(owner).get(name):
                return member
        return _argument(section, tokens[at]) or self._value(name)


def _argument(section: Section, token: Token) -> Definition | None:
    arguments = section.definition.members if section.keyword in ("function", "subtree") else {}
    arguments = {name: each for name, each in arguments.items() if each.kind == "argument"}
    is_coordinate = token.text not in arguments and token.text.endswith(AXES)
    return arguments.get(token.text[:-2] if is_coordinate else token.text)


def _targets(line: Cursor) -> Iterator[Token]:
    """The names that a statement's actions or conclusions start with."""
    has_begun, depth = False, 0
    for before, token in pairwise(line.tokens):
        depth += (before.key == "(") - (before.key == ")")
        has_begun |= before.key in _BEFORE_ACTIONS
        is_first = has_begun and not depth and before.key in (*_BEFORE_ACTIONS, ",")
        if is_first and token.kind == "name" and token.key not in ("if", "then", "not", "nothing"):
            yield token
