"""Names, terms and options that play no part in any decision."""

from __future__ import annotations

from collections.abc import Iterator

from gumption.analysis.findings import Finding, finding, is_own
from gumption.model import (
    Assign,
    Conclusion,
    Define,
    FuzzyOutput,
    Input,
    Is,
    Model,
    Name,
    Named,
    Network,
    Option,
    Output,
    Param,
    States,
    Variable,
    walk,
)


class Mentions:
    """What a model's statements read and write."""

    def __init__(self, model: Model) -> None:
        self.read: set[str] = set()
        self.written: set[str] = set()
        self.tested: set[tuple[str, str]] = set()  # terms and options, each with its owner
        self.given: set[tuple[str, str]] = set()
        self.computed: set[str] = set()  # set by a formula, which might give any option
        for part in walk(model):
            match part:
                case Is(name, term):
                    self.read.add(name)
                    self.tested.add((name, term))
                case Conclusion(name, value) | Assign(name, value):
                    self.written.add(name)
                    if isinstance(value, str | Option):
                        self.given.add((name, value if isinstance(value, str) else value.option))
                    else:
                        self.computed.add(name)
                case Name(name):
                    self.read.add(name)
                case Network(outputs=targets):
                    self.written.update(targets)
                    self.computed.update(targets)


def find_unused(model: Model, mentions: Mentions) -> Iterator[Finding]:
    for part in model.named.values():
        if not is_own(model, part):
            continue
        is_output = isinstance(part, Output) and part.is_output
        is_settable = isinstance(part, Variable | FuzzyOutput)
        if not is_output and part.name not in mentions.read:
            yield finding("unused", part, f"nothing reads {_noun(part)}'{part.name}'")
        elif is_output and is_settable and part.name not in mentions.written:
            yield finding("unused", part, f"no rule sets the output '{part.name}'")
        else:
            yield from _terms(model, part, mentions)
            if isinstance(part, Variable):
                yield from _options(model, part, mentions)


def _noun(part: Named) -> str:
    return {Input: "the input ", Param: "the param ", States: "the states "}.get(type(part), "")


def _terms(model: Model, part: Named, mentions: Mentions) -> Iterator[Finding]:
    for term in part.terms if isinstance(part, Input | Variable | FuzzyOutput | Define) else ():
        key = (part.name, term.name)
        if key not in mentions.tested and key not in mentions.given and is_own(model, term):
            message = f"no rule uses the term '{term.name}' of '{part.name}'"
            yield finding("unused", term if term.place else part, message)


def _options(model: Model, part: Variable, mentions: Mentions) -> Iterator[Finding]:
    # Choices with one list of options share a type, as a weapon and its backup do.
    kin = [
        other.name
        for other in (model.named.values() if part.options else ())
        if isinstance(other, Variable) and other.options == part.options
    ]
    if mentions.computed.intersection(kin):
        return
    for index, option in enumerate(part.options):
        is_resting = index in (part.initial, part.default or 0)
        if not is_resting and not any((name, option) in mentions.given for name in kin):
            yield finding("unused", part, f"no rule chooses the option '{option}' of '{part.name}'")
