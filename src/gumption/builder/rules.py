"""Rules in the making: the blocks that gather them, and what follows their `then`."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from gumption.builder.values import Setting, Value, expression_of
from gumption.model import (
    Assign,
    Chunk,
    Conclusion,
    CrispRule,
    FuzzyRule,
    Is,
    Name,
    Not,
    Number,
    Option,
    RuleBlock,
)
from gumption.support.errors import BrainError

Result = Value | Setting

_FIX = 'Give a term, an option such as move["flee"], a flag, or speed.set(3).'


@dataclass
class OpenRules:
    heading: RuleBlock
    items: list[FuzzyRule] = field(default_factory=list)

    def finished(self) -> RuleBlock:
        return replace(self.heading, rules=tuple(self.items))


@dataclass
class OpenChunk:
    heading: Chunk
    items: list[CrispRule | OpenChunk] = field(default_factory=list)

    def finished(self) -> Chunk:
        items = (item.finished() if isinstance(item, OpenChunk) else item for item in self.items)
        return replace(self.heading, items=tuple(items))


Block = OpenRules | OpenChunk


def conclusion_of(result: Result) -> Conclusion:
    match result if isinstance(result, Setting) else expression_of(result):
        case Setting(variable, Option(_, option)):
            return Conclusion(variable, option)
        case Setting(variable, value):
            return Conclusion(variable, value)
        case Is(variable, term, hedges):
            return Conclusion(variable, term, hedges)
        case Name(flag):
            return Conclusion(flag, None)
    raise BrainError(f"a fuzzy rule cannot conclude '{result}'", fix=_FIX)


def action_of(result: Result) -> Assign:
    match result if isinstance(result, Setting) else expression_of(result):
        case Setting(variable, value):
            return Assign(variable, value)
        case Is(variable, option, ()):
            return Assign(variable, Option(variable, option))
        case Name(flag):
            return Assign(flag, Number(1.0))
        case Not(Name(flag)):
            return Assign(flag, Number(0.0))
    raise BrainError(f"'{result}' is not an action", fix=_FIX)
