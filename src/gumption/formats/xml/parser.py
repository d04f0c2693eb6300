"""Parsing XML into elements that fit the schema, and their attributes into brain expressions."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn, TypeVar
from xml.parsers import expat

from gumption.formats.brain.tokens import Cursor, Token, tokens_of
from gumption.formats.sizes import count_rules
from gumption.support import limits
from gumption.support.errors import BrainError, Place, Source, suggest

VERSION = 1
T = TypeVar("T")


class _Shape(NamedTuple):
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    children: tuple[str, ...] = ()


_KIND = ("type", "min", "max")
_VARIABLE = _Shape(("name",), (*_KIND, "initial", "default", "persists", "clamped"), ("option",))
_CONDITIONS = _Shape(children=("is", "test", "not", "all", "any"))
_SCHEMA = {
    "": _Shape(children=("rulebase",)),
    "rulebase": _Shape(
        (), ("name", "version"), ("input", "output", "symbol", "param", "let", "chunk")
    ),
    "input": _Shape(("name",), (*_KIND, "default", "bounds"), ("option",)),
    "output": _VARIABLE,
    "symbol": _VARIABLE,
    "option": _Shape(("name",)),
    "param": _Shape(("name", "value"), ("min", "max")),
    "let": _Shape(("name", "value"), (*_KIND, "output")),
    "chunk": _Shape((), ("name", "fire"), ("when", "rule", "chunk")),
    "rule": _Shape(children=("if", "then")),
    **dict.fromkeys(("when", "if", "not", "all", "any"), _CONDITIONS),
    "is": _Shape(("name",), ("value",)),
    "test": _Shape(("value",)),
    "then": _Shape(children=("set", "clear", "add")),
    "set": _Shape(("name",), ("value",)),
    "clear": _Shape(("name",)),
    "add": _Shape(("name",), ("value",)),
}
# The text is decoded already, so the encoding that a declaration names no longer applies.
_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]*\?>", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_MARKUP_FIX = "Close each element, quote each attribute, and write < as &lt; and & as &amp;."


@dataclass
class Element:
    """Tags and attributes' names are in lower case."""

    tag: str
    attributes: dict[str, str]
    place: Place
    children: list[Element] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.attributes.get("name", "")

    def word(self, attribute: str, known: tuple[str, ...], default: str) -> str:
        word = self.attributes.get(attribute, default).strip().lower()
        if word not in known:
            raise BrainError(f"{attribute} cannot be '{word}'", self.place, suggest(word, known))
        return word

    def truth(self, attribute: str, default: bool = False) -> bool:
        return self.word(attribute, ("true", "false", "1", "0"), str(default)) in ("true", "1")

    def child(self, tag: str) -> Element | None:
        found = [child for child in self.children if child.tag == tag]
        if len(found) > 1:
            raise BrainError(f"<{self.tag}> has a second <{tag}>", found[1].place, "Merge them.")
        return found[0] if found else None


def parse(source: Source) -> Element:
    if not source.text.strip():
        raise BrainError("the file is empty", Place(source, 1), "Start with <rulebase>.")
    code = _COMMENT.sub(lambda found: "\n" * found[0].count("\n"), source.text)
    count_rules(source, code, r"<rule\b")
    parser = expat.ParserCreate()
    opened = [Element("", {}, Place(source, 1))]

    def here(length: int = 1) -> Place:
        return Place(source, parser.CurrentLineNumber, parser.CurrentColumnNumber + 1, length)

    def start(tag: str, attributes: dict[str, str]) -> None:
        own = {
            name.lower(): value
            for name, value in attributes.items()
            if not name.lower().startswith(("xmlns", "xsi:", "xml:"))
        }
        element = Element(tag.lower(), own, here(len(tag) + 1))
        if len(opened) > limits.NESTING:
            cause = f"elements are nested over the limit of {limits.NESTING} levels"
            raise BrainError(cause, element.place, "Flatten the conditions or chunks.")
        _check(element, opened[-1])
        opened[-1].children.append(element)
        opened.append(element)

    def text(content: str) -> None:
        if content.strip():
            fix = "Put values in attributes, and notes in <!-- comments -->."
            raise BrainError(f"<{opened[-1].tag}> cannot hold text", here(len(content)), fix)

    def doctype(*_: object) -> NoReturn:
        raise BrainError("a rule base cannot have a DTD or entities", here(), "Remove <!DOCTYPE>.")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: opened.pop()
    parser.CharacterDataHandler = text
    parser.StartDoctypeDeclHandler = doctype
    blanked = _DECLARATION.sub(lambda found: re.sub(".", " ", found[0]), source.text)
    try:
        parser.Parse(blanked.encode(errors="surrogatepass"), True)
    except expat.ExpatError as error:
        cause = f"this is not valid XML: {expat.ErrorString(error.code)}"
        fix = _MARKUP_FIX
        if (
            len(opened) > 1
            and error.code == expat.errors.codes[expat.errors.XML_ERROR_TAG_MISMATCH]
        ):
            fix = f"Close the <{opened[-1].tag}> of line {opened[-1].place.line} first."
        raise BrainError(cause, Place(source, error.lineno, error.offset + 1), fix) from None
    return opened[0].children[0]


def _check(element: Element, parent: Element) -> None:
    tag, allowed = element.tag, _SCHEMA[parent.tag].children
    if tag not in allowed:
        where = f"in <{parent.tag}>" if parent.tag else "at the top of a rule base"
        fix = suggest(tag, allowed) if allowed else f"Close <{parent.tag}> with '/>'."
        raise BrainError(f"<{tag}> is not allowed {where}", element.place, fix)
    if tag == "rulebase":
        _check_version(element)
    required, optional, _ = _SCHEMA[tag]
    for name in element.attributes:
        if name not in required and name not in optional:
            fix = suggest(name, required + optional) if required + optional else "Remove it."
            raise BrainError(f"<{tag}> has no attribute '{name}'", element.place, fix)
    for name in required:
        if name not in element.attributes:
            raise BrainError(f"<{tag}> needs a {name}", element.place, f'Add {name}="...".')


def _check_version(root: Element) -> None:
    version = root.attributes.get("version", "1").strip()
    if version.removesuffix(".0") != str(VERSION):
        cause = f"the file is in version '{version}', but this Gumption reads up to {VERSION}"
        raise BrainError(cause, root.place, "Upgrade Gumption.")


class _AttributeCursor(Cursor):
    """Puts everything at the element's place, since the parser gives none for attributes."""

    def __init__(self, element: Element, attribute: str) -> None:
        source = Source("", element.attributes[attribute].replace("\n", " "))
        try:
            tokens = tokens_of(source, 1)
        except BrainError as error:
            raise BrainError(error.cause, element.place, error.fix) from None
        if not tokens:
            raise BrainError(f"{attribute} is empty", element.place, "Fill it in or leave it out.")
        super().__init__(source, tokens)
        self._place = element.place

    def place(self, token: Token) -> Place:
        return self._place

    def since(self, first: Token) -> Place:
        return self._place


def parsed(element: Element, attribute: str, read: Callable[[Cursor], T]) -> T:
    """What `read` makes of the whole attribute."""
    cursor = _AttributeCursor(element, attribute)
    value = read(cursor)
    if not cursor.done:
        is_assignment = cursor.token.key == "="
        fix = "To compare, write '=='." if is_assignment else "Add an operator, or remove it."
        raise cursor.expected(f"the end of {attribute}", fix)
    return value


def number(element: Element, attribute: str, default: T) -> float | T:
    if attribute not in element.attributes:
        return default
    return parsed(
        element, attribute, lambda cursor: cursor.number(f"a number for {attribute}").value
    )
