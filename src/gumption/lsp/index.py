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
from gumption.lsp.definitions import VALUE_HEADINGS, Definition, Section, sections_of
from gumption.lsp.statements import statements_of
from gumption.model import (
    Action,
    Argument,
    Conclusion,
    Is,
    Model,
    Network,
    Option,
    Part,
    Pick,
    Subtree,
    Table,
    options_of,
    own_names,
    terms_of,
    walk,
)
from gumption.model.text import quoted
from gumption.model.vocabulary import AXES
from gumption.support.errors import BrainError, Place, Source

_USED_KINDS = ("subtree", "function", "point", "action", "options", "each", "pick", "slot")
_BEFORE_LISTS = ("(", "for", "from", "claim", "add", "remove")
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
        self.sections = list(sections_of(statements_of(source)))
        self.values: dict[str, Definition] = {}  # with the fields of lists, by their full names
        self.runnable: dict[str, Definition] = {}  # trees, subtrees, actions and used files
        self.things: dict[str, Definition] = {}  # lists, picks and slots
        self.functions: dict[str, Definition] = {}
        self.files: dict[Token, Path] = {}  # that `use` and `weights` name
        self.references: dict[Token, Definition] = {}
        # `target.health` refers to an item and to a field, so each half is a token of its own.
        self.halves: dict[Token, tuple[Token, Token]] = {}
        self.model: Model | None = None
        with suppress(BrainError, OSError):
            self.model = read_quietly(source)
        for section in self.sections:
            self._define(section)
        for each in [thing for thing in self.things.values() if thing.kind == "each"]:
            for field in each.built_in_fields():
                self._add(field)
        self._define_flags()
        for section in self.sections:
            self._link_option_lists(section)
        for section in self.sections:
            self._link_fields(section)
            self._link_lines(section)
        if self.model:
            self._link_parts(self.model)
        else:
            self._link_by_neighbours()
        self._link_lists_and_slots()

    @cached_property
    def program(self) -> Program:
        """Raises the file's error, if it has one."""
        return lower(self.model or read_quietly(self.source))

    def token_at(self, line: int, column: int) -> Token | None:
        """The word that a caret before this column touches."""
        section = self.section_at(line)
        if not section:
            return None
        found = [
            token
            for statement in section.statements
            for whole in statement.tokens
            for token in self.halves.get(whole, (whole,))
            if token.line == line and 0 <= column - token.column <= token.length
        ]
        return next((token for token in reversed(found) if token.kind == "name"), None)

    def section_at(self, line: int) -> Section | None:
        return next((s for s in reversed(self.sections) if s.heading.token.line <= line), None)

    def place(self, token: Token) -> Place:
        return Place(self.source, token.line, token.column, token.length)

    def holders(self, section: Section, line: int) -> list[Definition]:
        """The lists, picks and items whose fields can be named on a line."""
        names = dict.fromkeys((*section.scopes, *self.things))
        return [holder for name in names if (holder := self._holder(name, section, line))]

    def fields(self, holder: Definition) -> dict[str, Definition]:
        """Of a list, a pick or an item, by their bare names."""
        prefix = f"{holder.source or holder.name}."
        return {
            name.removeprefix(prefix): field
            for name, field in self.values.items()
            if name.startswith(prefix)
        }

    def value(self, name: str, section: Section | None = None, line: int = 0) -> Definition | None:
        """A point's coordinate refers to the point, and an item's field to that of its list."""
        if name not in self.values and (split := self._split(name, section, line)):
            holder, field = split
            name = f"{holder.source or holder.name}.{field}"
        if name not in self.values and name.endswith(AXES):
            return self.values.get(name[:-2])
        return self.values.get(name)

    def _holder(self, name: str, section: Section | None, line: int) -> Definition | None:
        if section:
            for scope in section.scopes.get(name, ()):
                if line in scope.lines:
                    return scope.item
        thing = self.things.get(name)
        return thing if thing and thing.kind != "slot" else None

    def _split(
        self, name: str, section: Section | None, line: int
    ) -> tuple[Definition, str] | None:
        """For `target.health`, the list, pick or item, and the field's bare name."""
        start = name
        while self.things and (start := start.rpartition(".")[0]):
            if holder := self._holder(start, section, line):
                return holder, name[len(start) + 1 :]
        return None

    def with_lenders(self, owner: Definition) -> list[Definition]:
        """It, and the choice that it copies or the trees that it runs, however indirectly."""
        found = [owner]
        for each in found:
            find = self.runnable.get if each.kind in ("tree", "subtree") else self.value
            others = (find(name) for name in each.borrows)
            found += {other: None for other in others if other and other not in found}
        return found

    def members(self, owner: Definition | None) -> dict[str, Definition]:
        """Its terms or options, with the options that it borrows."""
        members: dict[str, Definition] = {}
        if owner:
            for each in self.with_lenders(owner):
                for name, member in each.members.items():
                    if each is owner or member.kind != "term":
                        members.setdefault(name, member)
        return members

    def owners_before(self, section: Section, before: Sequence[Token]) -> list[Definition]:
        """The values whose terms or options could follow these tokens of a statement."""
        is_body = not before or before[0] != section.heading.token
        if section.keyword == "table" and is_body:
            return self._values_among(section, section.heading.tokens[1:])
        if argument := self._argument_given(before):
            return [argument]
        signs = [at for at, token in enumerate(before) if token.key in _BEFORE_OPTIONS]
        if not signs:
            return []
        subject = [token for token in before[: signs[-1]] if token.kind == "name"]
        subject = [token for token in subject if token.key != "not"][-1:]
        if section.keyword == "use" and before[signs[-1]].key == "=":
            subject = [t._replace(text=f"{section.definition.name}.{t.text}") for t in subject]
        elif section.keyword == "test" and before[0].key == "add":
            subject = [t._replace(text=_in_full(before[1], t)) for t in subject]
        since = {token.key for token in before[signs[-1] + 1 :]}
        has_ended = since & {"and", "or", "then", "until", "by", "when", "where"}
        return [] if has_ended else self._values_among(section, subject)

    def _argument_given(self, before: Sequence[Token]) -> Definition | None:
        """The argument of a subtree or action whose value starts after these tokens of a `run`."""
        if len(before) < 3 or before[0].key != "run" or before[-1].key not in ("(", ","):
            return None
        depth = count = 0
        for token in before:
            depth += (token.key == "(") - (token.key == ")")
            count += token.key == "," and depth == 1
        target = self.runnable.get(before[1].text)
        arguments = list(target.arguments.values()) if target and depth == 1 else []
        return arguments[count] if count < len(arguments) else None

    def _values_among(self, section: Section, tokens: Iterable[Token]) -> list[Definition]:
        found = (_argument(section, t) or self.value(t.text, section, t.line) for t in tokens)
        return [definition for definition in found if definition]

    def _add(self, definition: Definition) -> None:
        for names, kinds in (
            (self.values, (*VALUE_HEADINGS, "point", "flag", "built-in")),
            (self.runnable, ("tree", "subtree", "use", "action")),
            (self.functions, ("function",)),
            (self.things, ("each", "pick", "slot")),
        ):
            if definition.kind in kinds and definition.name:
                names.setdefault(definition.full_name, definition)

    def _define(self, section: Section) -> None:
        keyword, definition = section.keyword, section.definition
        self.references |= section.introduced
        self._add(definition)
        naming = {"use": [section.heading], "net": section.body}.get(keyword, ())
        if folder := folder_of(self.source):
            for line in naming:
                if line.token.key in ("use", "weights") and line.peek().kind == "name":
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
        built_in = {part.name for each in model.lists.values() for part in each.built_in}
        for part in model.all_parts:
            kind = type(part).__name__.lower()
            name = getattr(part, "name", "")
            is_named = name in model.named and name not in built_in
            if not part.place or not (is_named or kind in _USED_KINDS):
                continue
            kind = kind if kind in (*_USED_KINDS, "input", "param", "states", "tree") else "let"
            used = Definition(f"{alias.name}.{name}", kind, part.place, alias)
            if isinstance(part, Pick):
                used.source = f"{alias.name}.{part.source}"
            if isinstance(part, Subtree | Action):
                for each in part.parameters:
                    argument = Definition(each.name, "argument", each.place or part.place, used)
                    argument.borrows += [f"{alias.name}.{each.choice}"] if each.choice else []
                    used.arguments[each.name] = argument
            for term in terms_of(part):
                used.add("term", term.name, term.place or part.place)
            if options := options_of(part):
                for inner in (part, *walk(part))[::-1]:
                    label = getattr(inner, "label", None) or getattr(inner, "name", "")
                    for option in options if inner is part else {str(label)}.intersection(options):
                        used.add("option", option, inner.place or part.place)
            self._add(used)
            if kind == "tree":
                alias.members = used.members | alias.members

    def _define_flags(self) -> None:
        """A flag, or a net's target, needs no declaration. It is defined where it is first set."""
        if self.model:
            for name, part in self.model.named.items():
                if part.place:
                    self._define_flag(name, part.place)
            return
        for line in (line for section in self.sections for line in section.statements):
            for token in _targets(line):
                self._define_flag(token.text, line.place(token))

    def _define_flag(self, name: str, place: Place) -> None:
        if not self.value(name):
            within, name = self._split(name, None, 0) or (None, name)
            self._add(Definition(name, "flag", place, within=within))

    def _link(self, token: Token, definition: Definition | None) -> None:
        if definition and token.kind == "name" and token not in self.halves:
            self.references.setdefault(token, definition)

    def _link_fields(self, section: Section) -> None:
        if not self.things:
            return
        for line in section.statements:
            names_a_file = line.token.key in ("use", "weights", "test", "brain")
            for token in line.tokens[2:] if names_a_file else line.tokens:
                split = self._split(token.text, section, token.line)
                if not split or token in self.references or _argument(section, token):
                    continue
                holder, field = split
                if holder.kind == "each" or token.text not in self.values:
                    first, second = self.halves[token] = _halves(token, holder.name, field)
                    self._link(first, holder)
                    self._link(second, self.value(token.text, section, token.line))

    def _link_lists_and_slots(self) -> None:
        """These go last, since an argument, a term or an option may have the same name."""
        if not self.things:
            return
        for line in (line for section in self.sections for line in section.statements):
            for before, token in pairwise(line.tokens):
                if before.key in _BEFORE_LISTS:
                    self._link(token, self.things.get(token.text))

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
            elif section.keyword == "test" and line.token.key == "add":
                for before, token in pairwise(line.tokens):
                    if before.key in ("with", ",", "not"):
                        self._link(token, self.value(_in_full(line.peek(), token)))
            elif section.keyword == "use":
                for token, after in pairwise(line.tokens):
                    if after.key == "=":
                        self._link(token, self.value(f"{own.name}.{token.text}"))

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
                owner = self.value(variable)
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
                    self._link_first(tokens[1:], name, self.value(name))
            case Network(outputs=outputs):
                for name in outputs:
                    self._link_first(tokens[::-1], name, self.value(name))
            case _:
                token = second if first.key == "not" else first
                if token.text in (*own_names(part, "reads"), *own_names(part, "writes")):
                    self._link(token, self.value(token.text))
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
            owners = self._values_among(section, [tokens[at + 2]])
        if after not in ("is", "="):
            for owner in owners:
                if member := self.members(owner).get(name):
                    return member
        return _argument(section, tokens[at]) or self.value(name)


def _argument(section: Section, token: Token) -> Definition | None:
    arguments = section.definition.arguments
    is_coordinate = token.text not in arguments and token.text.endswith(AXES)
    return arguments.get(token.text[:-2] if is_coordinate else token.text)


def _in_full(source: Token, field: Token) -> str:
    """A test's `add` may name a field bare."""
    return f"{source.text}.{field.text.removeprefix(f'{source.text}.')}"


def _halves(token: Token, holder: str, field: str) -> tuple[Token, Token]:
    """The parts before and after a dot. Each keeps the quote on its side, if there are quotes."""
    length = len(holder) if token.key else len(quoted(holder, always=True)) - 1
    first = token._replace(text=holder, length=length)
    rest = max(0, token.length - length - 1)
    return first, token._replace(text=field, column=token.column + length + 1, length=rest)


def _targets(line: Cursor) -> Iterator[Token]:
    """The names that a statement's actions or conclusions start with."""
    has_begun, depth = False, 0
    for before, token in pairwise(line.tokens):
        depth += (before.key == "(") - (before.key == ")")
        has_begun |= before.key in _BEFORE_ACTIONS
        is_first = has_begun and not depth and before.key in (*_BEFORE_ACTIONS, ",")
        if is_first and token.kind == "name" and token.key not in ("if", "then", "not", "nothing"):
            yield token
