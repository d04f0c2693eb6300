"""Grouping lines into blocks: a heading, and the lines indented under it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from gumption.formats.brain.tokens import Cursor, Token, tokens_of
from gumption.formats.sizes import check_rule_count
from gumption.support import limits
from gumption.support.errors import BrainError, Place, Source

HEADINGS = (
    *("input", "output", "param", "memory", "counter", "timer", "symbol", "working", "stage"),
    *("let", "function", "rules", "table", "chunk", "states", "net", "use", "brain", "version"),
    *("tree", "subtree", "each", "pick", "slot", "options", "action", "test", "never"),
)
NODE_WORDS = (
    *("check", "do", "wait", "run", "sequence", "selector", "reactive", "parallel", "race"),
    *("utility", "score", "random", "weight", "while", "timeout", "cooldown", "repeat", "retry"),
    *("invert", "optional", "for", "claim"),
)

# Older files may have these as the labels of a table's rows.
_LATER_HEADINGS = ("options", "action", "test", "never")
_NOT_IN_A_ROW = re.compile(r"^\s*test\s+[\"“]|[(=<>]|\s(?:is|and|or|not)\s", re.I)
_FIRST_WORD = re.compile(r"\w*")
_QUOTED_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"|“[^“”]*+”|#.*')
_NAME = r'(?:[^\s("]+|"[^"]*")'
# These words may also label a table's row, so they start a block only in this form.
_HEADING_FORMS = {
    word: re.compile(rf"{word}\s+{_NAME}{rest}", re.I)
    for word, rest in {
        "function": r"\s*\([^()]*\)\s*=(?!=)",
        "each": r"\s+(?:up\s+to\s+\d|shared\s*(?:#|$))",
        "pick": r"\s+from\s.*\sby\b",
        "slot": r"\s+\d+\s*(?:#|$)",
    }.items()
}
_RULE = re.compile(r"\s*(?:if|else|always)\b", re.I)
_WHEN = re.compile(r"\bwhen\b", re.I)
_BLEND = re.compile(r"\s(?:blend|sum)\b", re.I)
_ARROW = re.compile("->|→")
_CONTINUATIONS = frozenset(("and", "or", "then", "with", "+", "-", "*", "/"))
_UNFINISHED = _CONTINUATIONS | {",", "="}
_TAB_WIDTH = 4


@dataclass
class Block:
    """A heading and its body, each line held as its number and indent."""

    source: Source
    keyword: str
    lines: list[tuple[int, int]] = field(default_factory=list)
    prefix: str = ""  # of the name that it declares, inside a list

    def inner(self, prefix: str = "") -> list[Block]:
        """The blocks under its heading."""
        last = next(self.statements()).tokens[-1].line
        blocks = blocks_of(self.source, [line for line, _ in self.lines if line > last])
        for block in blocks:
            block.prefix = prefix if block.keyword not in ("rules", "table", "chunk", "net") else ""
        return blocks

    def statements(self) -> Iterator[Cursor]:
        """The heading and then each statement, with its continuation lines."""
        tokens: list[Token] = []
        opened: list[Token] = []
        indent = 0
        for line, line_indent in self.lines:
            following = tokens_of(self.source, line, len(tokens))
            if self.prefix and line == self.lines[0][0] and following[1:]:
                following[1] = following[1]._replace(text=self.prefix + following[1].text)
            carries_on = opened or (
                tokens and line_indent > indent and self._continues(tokens, following)
            )
            if not carries_on:
                if tokens:
                    yield Cursor(self.source, tokens, indent)
                tokens, indent = [], line_indent
            tokens += following
            for token in following:
                if token.key == "(":
                    opened.append(token)
                    if len(opened) > limits.NESTING:
                        cause = f"this is nested over the limit of {limits.NESTING} levels"
                        place = Place(self.source, token.line, token.column, 1)
                        raise BrainError(cause, place, "Give its inner parts names with 'let'.")
                elif token.key == ")" and opened:
                    opened.pop()
        if opened:
            place = Place(self.source, opened[-1].line, opened[-1].column, 1)
            raise BrainError("this bracket is never closed", place, "Add a ')'.")
        yield Cursor(self.source, tokens, indent)

    def rule_counts(self) -> Iterator[tuple[int, int]]:
        """For each line, how many rules it has at least, judged without making its tokens."""
        text, (heading, *body) = self.source.lines, (line for line, _ in self.lines)
        if self.keyword == "each":
            inner = (block for block in self.inner() if block.keyword != "each")
            yield from (count for block in inner for count in block.rule_counts())
        elif self.keyword in ("rules", "chunk"):
            yield from ((line, 1) for line in body if _RULE.match(text[line - 1]))
        elif self.keyword in ("output", "let") and _BLEND.search(self.code(heading)):
            yield from ((line, 1) for line in body if _WHEN.search(self.code(line)))
        elif self.keyword == "states":
            sides = ((line, _ARROW.split(self.code(line), 1)) for line in body)
            yield from ((line, 1 + both[0].count(",")) for line, both in sides if both[1:])
        elif self.keyword == "table" and not self.code(heading).rstrip().endswith(","):
            widths = [len(self.code(line).split()) for line in body[:2]]
            # The first row has a label for each column, unless a table of one input runs down.
            cells = 1 if widths == [2, 2] else min(widths, default=0)
            yield from ((line, cells) for line in body[1:])

    def code(self, line: int) -> str:
        """A line without its comment, and with each quoted name as one plain word."""
        text = self.source.lines[line - 1]
        return _QUOTED_OR_COMMENT.sub(lambda found: "" if found[0][0] == "#" else "_", text)

    def _continues(self, tokens: list[Token], following: list[Token]) -> bool:
        if self.keyword == "table":  # a dash is an empty cell
            return tokens[-1].key == ","
        starts_with_number = following[0].key in ("-", "+") and (
            len(following) > 1 and following[0].touches(following[1])
        )
        return tokens[-1].key in _UNFINISHED or (
            following[0].key in _CONTINUATIONS and not starts_with_number
        )


def blocks_of(source: Source, lines: Iterable[int] | None = None) -> list[Block]:
    """A table's rows, and lines inside brackets, belong to their block at any indent."""
    blocks: list[Block] = []
    brackets = 0
    for line in range(1, len(source.lines) + 1) if lines is None else lines:
        content = (text := source.lines[line - 1]).lstrip()
        if not content or content[0] == "#":
            continue
        indent = len(text[: len(text) - len(content)].expandtabs(_TAB_WIDTH))
        if not blocks or indent <= blocks[-1].lines[0][1]:
            word = _FIRST_WORD.findall(content[:20])[0].lower()
            any_indent = blocks and (blocks[-1].keyword == "table" or brackets > 0)
            if word in ("tree", "subtree") and any_indent:  # either may be a row's label, too
                any_indent = not (brackets <= 0 and _has_a_node_below(source, line, indent))
            elif word in _LATER_HEADINGS and any_indent:
                any_indent = brackets > 0 or _is_row(source, line, blocks[-1])
            elif word in _HEADING_FORMS:
                any_indent = any_indent and not _HEADING_FORMS[word].match(content)
            elif word in HEADINGS:
                any_indent = False
            if not any_indent:
                blocks.append(Block(source, word))
                brackets = 0
        code = content.partition("#")[0]
        brackets += code.count("(") - code.count(")")
        blocks[-1].lines.append((line, indent))
    return blocks


def _is_row(source: Source, line: int, table: Block) -> bool:
    """Whether a line carries on a table: it has no gap above it, and the shape of a row."""
    above = table.lines[-1][0]
    code, code_above = table.code(line), table.code(above)
    has_gap = not all(text.strip() for text in source.lines[above : line - 1])
    is_short = len(table.lines) > 1 and len(code.split()) < len(code_above.split())
    return not (has_gap or is_short or _NOT_IN_A_ROW.search(code))


def _has_a_node_below(source: Source, line: int, indent: int) -> bool:
    below = (text for text in islice(source.lines, line, None) if text.strip()[:1] not in "#")
    text = next(below, "").expandtabs(_TAB_WIDTH)
    word = _FIRST_WORD.findall(text.lstrip()[:20])[0].lower()
    return word in NODE_WORDS and len(text) - len(text.lstrip()) > indent


def count_rules(blocks: list[Block]) -> None:
    """Refuse too many rules at a glance, since reading them takes twenty times as long."""
    count = 0
    for block in blocks:
        for line, rules in block.rule_counts():
            if (count := count + rules) > limits.RULES:
                check_rule_count(count, Place(block.source, line))


def refuse_body(body: Iterator[Cursor], what: str) -> None:
    for cursor in body:
        raise cursor.error(
            f"nothing can be indented under {what}", "Line it up with the line above."
        )
