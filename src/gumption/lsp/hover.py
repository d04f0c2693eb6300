"""What to say about the word under the pointer."""

from __future__ import annotations

import re
from itertools import pairwise, takewhile
from pathlib import Path

from gumption.formats.brain.tokens import Token
from gumption.lsp.definitions import Definition
from gumption.lsp.index import Index
from gumption.model.vocabulary import AGGREGATES, NAMED_CALLS, SHAPES

MEANINGS = {
    "input": "A value from the game, clamped to its range",
    "output": "A value for the game, set by rules or worked out with =",
    "param": "A constant that evolution, the studio or one agent may change",
    "memory": "A value that each agent keeps from step to step",
    "counter": "Memory that starts at 0, for += and -=",
    "timer": "Memory that falls by dt to 0 as each step begins",
    "symbol": "A flag that persists, or returns to its default in each step",
    "working": "A private output",
    "stage": "A private fuzzy output, for later rules",
    "let": "A private value, computed at this line",
    "function": "An expression with a name and arguments",
    "rules": "Fuzzy rules, each of which fires to its degree",
    "table": "Fuzzy rules as a grid, with the last input across the top",
    "chunk": "Crisp rules, of which the first match fires",
    "states": "A state machine, which is fuzzy unless marked crisp",
    "net": "A small neural network",
    "use": "Runs another brain file here. Read its values as alias.name",
    "brain": "Names the brain",
    "version": "Names the language's version",
    "tree": "A behaviour tree, which runs once in each step",
    "subtree": "Nodes that a tree can call with 'run'",
    "each": "A list, whose body runs once for each item. Use its fields in full, as list.field",
    "pick": "Chooses the item of a list with the highest score",
    "slot": "Places that a team's members take turns to hold, with 'claim'",
    "options": "Names a list of options, for use after 'one of'",
    "action": "Something that the game does over time, which a tree starts with 'run'",
    "test": "A play of a new agent, with what is expected along the way",
    "never": "A condition that must be false after every step of any play",
    "set": "Changes inputs, params or memory",
    "add": "Gives a list the item with this id, or changes its fields",
    "remove": "Stops giving a list the item with this id",
    "finish": "Answers that a running action has succeeded",
    "fail": "Answers that a running action has failed",
    "expect": "Its condition must hold after the next step, or 'within' or 'for' some seconds",
    "check": "Succeeds if its condition holds, and otherwise fails",
    "do": "Does its actions once, or 'until' a condition, or 'for' some seconds",
    "wait": "Runs for some seconds, or 'until' a condition",
    "run": "Runs a subtree or the tree of a used file, or an action until the game answers",
    "for": "Runs its body for each item of a list in turn, by rising id",
    "claim": "Bids for a slot or a free item, and holds it against the team while its body runs",
    "sequence": "Runs its children in turn until one fails",
    "selector": "Runs its children in turn until one succeeds",
    "reactive": "Starts from its first child in every step",
    "parallel": "Runs all its children, until one fails or all have succeeded",
    "race": "Runs all its children, and the first to end decides",
    "utility": "Runs the child with the highest score",
    "score": "A child of 'utility'",
    "random": "Picks one child by weight as it starts",
    "weight": "A child of 'random'",
    "while": "Runs its body for as long as its condition holds",
    "timeout": "Fails once its seconds are over",
    "cooldown": "Fails for some seconds after its body last succeeded",
    "repeat": "Runs its body again after a success",
    "retry": "Runs its body again after a failure",
    "invert": "Swaps success and failure",
    "optional": "Turns failure into success",
}
_CLAUSES = {
    "shared": "One for the whole team, or for a list, one table for all agents",
    "remembered": "Keeps an item for some seconds after the game last gave it",
    "where": "Only the items for which this holds",
}
_BUILT_IN = {
    "id": "The item's id, a whole number from 0. It is −1 if none was found",
    "present": "Whether the game gave the item in this step",
    "age": "Seconds since the game last gave the item, and 0 while it is present",
    "taken": "Whether someone in the team holds a claim on the item",
    "found": "Whether there is such an item",
}
_MOST_LINES = 12


def shape_signature(shape: str) -> str:
    return f"{shape} {' '.join(SHAPES[shape]).upper()}"


def aggregate_signature(function: str) -> str:
    over = "LIST" if function in ("count", "any") else "VALUE for LIST"
    return f"{function}({over} where CONDITION)"


def summary(definition: Definition) -> str:
    """The line that defines it, with runs of spaces closed up."""
    if definition.kind == "built-in":
        return _BUILT_IN[definition.name]
    return " ".join(definition.place.text[:200].split())


def hover(index: Index, token: Token) -> str | None:
    """Markdown."""
    if definition := index.references.get(token):
        return _describe(index, definition)
    section = index.section_at(token.line)
    if section:
        for line in section.statements:
            if token == line.token and token.key in MEANINGS:
                return f"{MEANINGS[token.key]}."
            if token == line.peek() and token.key in SHAPES and line.token in index.references:
                return _code([shape_signature(token.key)])
            if (
                token.key in AGGREGATES
                and token.key not in NAMED_CALLS
                and any((word, after.key) == (token, "(") for word, after in pairwise(line.tokens))
            ):
                return _code([aggregate_signature(token.key)])
    return f"{_CLAUSES[token.key]}." if token.key in _CLAUSES else None


def _describe(index: Index, definition: Definition) -> str:
    place, owner = definition.place, definition.owner
    lines = [place.text.strip()]
    if definition.kind == "built-in":
        return f"{_code(lines)}\n\n{summary(definition)}."
    if owner and owner.kind != "use":
        lines = [_line(owner), *([f"  {lines[0]}"] if owner.place.line != place.line else [])]
    else:
        above = reversed(place.source.lines[max(0, place.line - 1 - _MOST_LINES) : place.line - 1])
        comments = takewhile(lambda line: line.lstrip().startswith("#"), above)
        members = index.fields(definition) if definition.kind == "each" else definition.members
        below = {member.place.line: member for member in members.values()}
        below.pop(place.line, None)
        lines = [*(comment.strip() for comment in reversed(list(comments))), *lines]
        lines += [f"  {_line(member)}" for member in list(below.values())[:_MOST_LINES]]
        lines += ["  …"] if len(below) > _MOST_LINES else []
        if definition.within:
            lines = [_line(definition.within), *(f"  {line}" for line in lines)]
    notes = []
    if definition.kind == "flag":
        notes.append("It has no declaration, and is first set here.")
    if place.source is not index.source:
        file = re.sub(r"[^\w\s.]", r"\\\g<0>", Path(place.source.path).name).replace("_", r"\_")
        notes.append(f"From {file}, line {place.line}.")
    return "\n\n".join([_code(lines), *notes])


def _line(definition: Definition) -> str:
    return definition.place.text.strip()


def _code(lines: list[str]) -> str:
    text = "\n".join(line if len(line) <= 200 else line[:200] + " …" for line in lines)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`*", text))))  # so a comment cannot close it
    return f"{fence}brain\n{text}\n{fence}"
