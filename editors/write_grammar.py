"""Writes the TextMate grammar from the reader's keywords: `python editors/write_grammar.py`."""

import json
from pathlib import Path

from gumption.formats.brain import keywords
from gumption.formats.brain.declarations import METHOD_WORDS, VARIABLE_HEADINGS
from gumption.model import vocabulary

GRAMMAR = Path(__file__).parent / "vscode" / "brain.tmLanguage.json"

QUOTED = r'"(?:[^"\\]|\\.)*"|“[^“”]*”'
WORD = r"[\p{L}_][\w\p{M}]*(?:\.[\w\p{M}]+)*"
NAME = f"(?:{WORD}|{QUOTED})"
NORMS = (*vocabulary.CONJUNCTIONS, *vocabulary.COMBINATIONS)


def any_of(words):
    """Whole words, in any letter case. A phrase may have spaces for its underscores."""
    longest_first = sorted(set(words), key=lambda word: (-len(word), word))
    patterns = (word.replace(" ", r"\s+").replace("_", r"(?:_|\s+)") for word in longest_first)
    return rf"(?i:{'|'.join(patterns)})(?![\w\p{{M}}]|\.\w)"


def token(pattern, *scopes):
    """One scope for the whole match, or one for each of its groups."""
    if len(scopes) == 1:
        return {"match": pattern, "name": f"{scopes[0]}.brain"}
    return {"match": pattern, "captures": captures(scopes)}


def captures(scopes):
    return {str(k): {"name": f"{scope}.brain"} for k, scope in enumerate(scopes, 1) if scope}


def settings(heading):
    """The methods and norms that a heading may name."""
    words = NORMS
    if heading in VARIABLE_HEADINGS:
        words = (*NORMS, *vocabulary.METHODS, *METHOD_WORDS)
    elif heading == "states":
        words = ("max-min", "max_min")
    elif heading not in ("rules", "table"):
        return []
    found = [(("by", "combine", "aggregate"), words)]
    if heading in ("rules", "table"):
        found.append((("fire",), vocabulary.ACTIVATION_METHODS))
    scopes = ("keyword.other", "support.constant")
    return [token(rf"({any_of(first)})\s+({any_of(rest)})", *scopes) for first, rest in found]


def block(heading, words):
    """A block lasts until a line that is indented no further, as `blocks_of` has it."""
    expression = {"include": "#expression"}
    body = []
    if heading in VARIABLE_HEADINGS:
        term = rf"^\s+({NAME})\s+({any_of(vocabulary.SHAPES)})"
        body.append(token(term, "variable.other.enummember", "support.type"))
    if heading == "each":
        body += ({"include": f"#{inner}"} for inner in keywords.ITEM_HEADINGS)
    if heading == "net":
        body.append(token(rf"(?<=\s){any_of(vocabulary.NEURON_ACTIVATIONS)}", "support.type"))
    if words["first"]:
        body.append(token(rf"^\s+{any_of(words['first'])}", "keyword.control"))
    end = r"^(?!\1[ \t]|\s*(?:#|$))"
    if heading == "table":  # its rows may stand at any indent
        end += rf"(?=\s*{any_of(keywords.HEADINGS)})"
    settings_first = heading in ("rules", "chunk")  # their names are optional
    unless = rf"(?!{any_of(keywords.HEADING_WORDS[heading])})" if settings_first else ""
    name = token(rf"\G\s+{unless}({WORD})()", "entity.name.type", None)
    along = [*settings(heading), token(any_of(words["heading"]), "keyword.other"), expression]
    if heading != "never":
        along.insert(0, name)
    return {
        "begin": rf"^([ \t]*)({any_of([heading])})",
        "beginCaptures": captures((None, "storage.type")),
        "end": end,
        "patterns": [
            {"begin": r"\G(?!^|$)", "end": "$", "patterns": along},
            *body,
            token(any_of(words["later"]), "keyword.other"),
            expression,
        ],
    }


def grammar():
    hedges = any_of(keywords.HEDGE_WORDS)
    expression = [
        token("#.*", "comment.line.number-sign"),
        token(QUOTED, "string.quoted.double"),
        token(rf"{hedges}(?=\s+[\w\"“])", "keyword.other"),
        token(any_of(keywords.CONSTANT_WORDS), "constant.language"),
        token(rf"{any_of(keywords.FUNCTION_NAMES)}(?=\s*\()", "support.function"),
        token(rf"{WORD}(?=\()", "entity.name.function"),
        token(WORD, "variable.other"),
        token(r"\.\.|->|[-+*/%^<>=!−–×÷≤≥≠→…]", "keyword.operator"),
        token(r"(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?", "constant.numeric"),
    ]
    blocks = {heading: block(heading, words) for heading, words in keywords.highlighted().items()}
    return {
        "comment": "Written by editors/write_grammar.py.",
        "name": "Gumption brain",
        "scopeName": "source.brain",
        "fileTypes": ["brain"],
        "patterns": [{"include": f"#{name}"} for name in (*blocks, "expression")],
        "repository": blocks | {"expression": {"patterns": expression}},
    }


if __name__ == "__main__":
    GRAMMAR.write_text(json.dumps(grammar(), indent=1) + "\n", "utf-8", newline="\n")
