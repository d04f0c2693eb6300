"""What could be typed at a place."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from gumption.formats.brain import keywords
from gumption.formats.brain.declarations import METHOD_WORDS, VARIABLE_HEADINGS
from gumption.formats.brain.tokens import Token
from gumption.lsp.definitions import Definition, Section
from gumption.lsp.hover import MEANINGS, aggregate_signature, shape_signature, summary
from gumption.lsp.index import Index
from gumption.lsp.statements import readable_tokens
from gumption.model import vocabulary
from gumption.model.text import quoted
from gumption.support.errors import Place

# A name or an open quote at the end of the text, after whole quotes and no comment.
_TYPING = re.compile(r'(?:[^"#]|"(?:[^"\\]|\\.)*+")*+(?P<open>"(?:[^"\\]|\\.)*+)?')


class Suggestion(NamedTuple):
    text: str
    kind: str  # a definition's, or "keyword"
    detail: str = ""


def complete(index: Index, line: int, column: int) -> tuple[Place, list[Suggestion]]:
    """The text that is being typed, and what could replace it, likeliest first."""
    whole = Place(index.source, line).text
    text = whole[: column - 1]
    if not (typing := _TYPING.fullmatch(text)):
        return Place(index.source, line, column), []
    tokens, start, end = readable_tokens(text, line), column, column
    if typing["open"]:
        start, end = column - len(typing["open"]), column + whole.startswith('"', column - 1)
    elif tokens and text[tokens[-1].column - 1 + tokens[-1].length :] in ("", "."):  # as in `legs.`
        if tokens[-1].kind == "number" or tokens[-1].key == "..":
            return Place(index.source, line, column), []
        start = tokens.pop().column if tokens[-1].kind == "name" else start
    typed = Place(index.source, line, start, end - start)
    return typed, list(dict.fromkeys(_suggestions(index, typed, tokens)))


def _suggestions(index: Index, typed: Place, before: list[Token]) -> list[Suggestion]:
    def names(definitions: Iterable[Definition]) -> list[Suggestion]:
        """Without the name that the typed text itself defines."""
        others = (d for d in definitions if (d.place.line, d.place.column) != here)
        return [_named(d.name, d) for d in others]

    here, section = (typed.line, typed.column), index.section_at(typed.line)
    if section is None or (typed.column == 1 and not before):
        return _words(keywords.HEADINGS)
    if not before and _starts_block_of_list(section, typed):
        return _words(keywords.ITEM_HEADINGS)
    statement = next(s for s in reversed(section.statements) if s.token.line <= typed.line)
    if statement.tokens[-1].line >= typed.line or _is_unfinished(section, statement.tokens):
        before = [token for token in statement.tokens[:-1] if token.line < typed.line] + before
    keyword, keys = section.keyword, [token.key for token in before]
    is_heading = before[:1] == [section.heading.token]
    if not before and statement is section.heading and statement.token.line == typed.line:
        return _words(keywords.HEADINGS)
    members = [
        suggestion
        for owner in index.owners_before(section, before)
        for suggestion in names(index.members(owner).values())
    ]
    values = names(_plain_values(index)) + _fields(index, section, typed)
    if (fitting := _among_lists(index, section, before)) is not None:
        return fitting
    since_is = keys[len(keys) - keys[::-1].index("is") :] if "is" in keys else None
    if since_is is not None and set(since_is) <= set(vocabulary.HEDGES):
        return (members or _words(("true", "false"))) + _words(keywords.HEDGE_WORDS)
    if is_heading and keyword != "never":
        if (fitting := _in_heading(keyword, keys)) is not None:
            is_default = keys[-1] in ("default", "initial", "=") and keyword != "options"
            return names(index.members(section.definition).values()) if is_default else fitting
        if keyword == "table":
            return values + (_words(keywords.HEADING_WORDS[keyword]) if keys[1:] else [])
    elif keyword == "table":
        return members or values
    elif keyword == "test" and keys[:1] == ["set"] and keys[-1] in ("set", ","):
        return names(d for d in _plain_values(index) if d.kind not in ("let", "tree", "flag"))
    elif keyword == "states" and (not keys or keys[-1] == "->" or set(keys[1::2]) == {","}):
        return names(section.definition.members.values()) + _words(() if keys else ("any",))
    elif keyword == "use" and not keys:
        return _inputs(index, section)
    elif not keys and keyword in keywords.LINE_STARTS:
        return _words(keywords.LINE_STARTS[keyword])
    elif keys == ["run"] and keyword in ("tree", "subtree"):
        return names(d for d in index.runnable.values() if d is not section.definition)
    elif keys[:1] == ["layer"] and keyword == "net":
        return _words((*vocabulary.NEURON_ACTIVATIONS, "without bias")) if keys[1:] else []
    elif keyword in VARIABLE_HEADINGS and len(keys) < 2:
        first = section.definition.members.get(before[0].text) if before else None
        if first and first.kind == "term":
            return [Suggestion(s, "keyword", shape_signature(s)) for s in vocabulary.SHAPES]
        if section.definition.members:
            return []
    if keys[-1:] == ["as"]:
        return []
    if keyword == "use" and keys[-1:] in (["with"], [","]):
        return _inputs(index, section)
    clauses = (keywords.HEADING_WORDS if is_heading else keywords.BODY_WORDS).get(keyword, ())
    if keyword in VARIABLE_HEADINGS and is_heading:
        clauses = ("margin", "hold") if "highest" in keys else ()
    if keys.count("(") > keys.count(")"):
        clauses = keywords.AGGREGATE_WORDS
    words = (*clauses, *keywords.OPERATOR_WORDS)
    return [
        *members,
        *names(section.definition.arguments.values()),
        *values,
        *names(index.functions.values()),
        *map(_function, keywords.FUNCTION_NAMES),
        *_words((*words, *keywords.CONSTANT_WORDS)),
    ]


def _named(name: str, definition: Definition) -> Suggestion:
    return Suggestion(quoted(name), definition.kind, summary(definition))


def _function(name: str) -> Suggestion:
    detail = aggregate_signature(name) if name in vocabulary.AGGREGATES else ""
    return Suggestion(name, "function", detail)


def _starts_block_of_list(section: Section, typed: Place) -> bool:
    first = section.heading.token
    if section.parent:
        return typed.column <= first.column
    return section.keyword == "each" and typed.line > first.line


def _plain_values(index: Index) -> list[Definition]:
    """All but the fields of lists."""
    fields = {field for thing in index.things.values() for field in index.fields(thing).values()}
    return [d for d in index.values.values() if d not in fields and d.kind != "options"]


def _fields(index: Index, section: Section, typed: Place) -> list[Suggestion]:
    """In full, through each list, pick and item. Those of the list that it stands in come first."""
    own = section.parent and section.parent.definition
    return [
        _named(f"{holder.name}.{name}", field)
        for holder in sorted(index.holders(section, typed.line), key=lambda each: each is not own)
        for name, field in index.fields(holder).items()
        if holder.source or (name, field.kind) != ("found", "built-in")
    ]


def _among_lists(index: Index, section: Section, before: list[Token]) -> list[Suggestion] | None:
    """What fits where only a list, a slot, an action or the like can, or else None."""

    def of_kind(*kinds: str) -> list[Suggestion]:
        known = (*index.things.values(), *index.runnable.values(), *index.values.values())
        return [_named(each.name, each) for each in known if each.kind in kinds]

    keys = [token.key for token in before]
    is_node, is_test = section.keyword in ("tree", "subtree"), section.keyword == "test"
    match keys:
        case [*_, "one", "of"]:
            return of_kind("options")
        case [*_, "count" | "any" as word, "("] if word not in index.functions:
            return of_kind("each", "slot") if word == "count" else of_kind("each")
        case [*_, "for"] if keys.count("(") > keys.count(")"):
            return of_kind("each")
        case ["pick" | "for" | "claim" as word, *rest] if is_node or section.keyword == word:
            if not rest:
                return of_kind("slot") if word == "claim" else []
            if len(rest) == 1:
                is_slot = word == "claim" and before[1].text in index.things
                return _words(("by", "as") if is_slot else ("from",))
            if rest[1] == "from" and len(rest) == 2:
                return of_kind("each")
            if rest[1] == "from" and len(rest) == 3:
                return _words(("where", "as" if word == "for" else "by"))
        case ["finish" | "fail"] if is_test:
            return of_kind("action")
        case ["add" | "remove"] if is_test:
            return of_kind("each")
        case ["add", *_, "with" | ","] if is_test and before[1].text in index.things:
            fields = index.fields(index.things[before[1].text]).items()
            return [_named(name, field) for name, field in fields if field.kind == "input"]
    return None


def _is_unfinished(section: Section, tokens: list[Token]) -> bool:
    return section.keyword != "table" and tokens[-2].key in ("and", "or", "then", ",", "(")


def _in_heading(keyword: str, keys: list[str]) -> list[Suggestion] | None:
    """The words that fit in a heading, or None where names and expressions do."""
    if len(keys) == 1 and keyword != "table":
        return _words(keywords.HEADING_WORDS[keyword] if keyword in ("rules", "chunk") else ())
    phrases: Iterable[str] = ()
    if keyword in ("rules", "table"):
        if keys[-1] == "by":
            phrases = vocabulary.DISJUNCTIONS if keys[-2] == "or" else vocabulary.CONJUNCTIONS
        elif keys[-1] == "fire" and keys[2:]:
            phrases = vocabulary.ACTIVATION_METHODS
    elif keyword in VARIABLE_HEADINGS:
        if "highest" in keys or ("=" in keys and keyword in ("output", "let")):
            return None
        if keys[-1] in ("combine", "aggregate"):
            phrases = vocabulary.COMBINATIONS if keys[-1] == "combine" else vocabulary.DISJUNCTIONS
        elif keys[-1] == "by":
            long_forms = METHOD_WORDS.values()
            phrases = (*(m for m in vocabulary.METHODS if m not in long_forms), *METHOD_WORDS)
        elif keys[-1] in ("of", ","):
            return []
    if phrases:
        return _words(phrase.replace("_", " ") for phrase in phrases)
    has_names = keyword in ("table", "net", "function", "pick") or {"when", "with", "for"} & {*keys}
    return None if has_names else _words(keywords.HEADING_WORDS.get(keyword, ()))


def _inputs(index: Index, use: Section) -> list[Suggestion]:
    alias = use.definition
    return [
        Suggestion(quoted(d.name.removeprefix(f"{alias.name}.")), d.kind, summary(d))
        for d in _plain_values(index)
        if d.owner is alias and d.kind in ("input", "point")
    ]


def _words(words: Iterable[str]) -> list[Suggestion]:
    return [Suggestion(word, "keyword", MEANINGS.get(word, "")) for word in words]
