"""A copy of a brain that also gives, as outputs, the conditions of its tests."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from gumption.model import (
    Aggregate,
    And,
    Call,
    Define,
    Expression,
    Field,
    FunctionCall,
    FuzzyOutput,
    Is,
    Model,
    Name,
    Not,
    Or,
    TimeIn,
    options_of,
)
from gumption.model.points import Sizes
from gumption.model.text import choice_named, expression_text
from gumption.model.vocabulary import AXES


class Probes:
    """They come last, so each has its value as a step ends."""

    def __init__(self, model: Model, conditions: Iterable[Expression]) -> None:
        self._model, self._sizes = model, Sizes(model.all_parts)
        wanted: dict[Expression, None] = {}
        for condition in conditions:
            wanted |= dict.fromkeys([condition, *clauses_of(condition)])
            wanted |= dict.fromkeys(
                n for value in self._values_in(condition) for n in self._numbers(value)
            )
        self.index = {value: len(model.outputs) + k for k, value in enumerate(wanted)}
        defines = (
            Define(f"(probe {k})", value, is_output=True, place=value.place)
            for k, value in enumerate(wanted)
        )
        self.model = replace(model, parts=(*model.parts, *defines))

    def read(self, decision: tuple[object, ...], value: Expression) -> float:
        number = decision[self.index[value] - len(self._model.outputs) - len(self.index)]
        assert isinstance(number, float)
        return number

    def facts(self, decision: tuple[object, ...], condition: Expression) -> str:
        """Such as "duty is patrolling, health is 20"."""
        values = dict.fromkeys(self._values_in(condition))
        return ", ".join(f"{expression_text(v)} is {self._text(decision, v)}" for v in values)

    def _text(self, decision: tuple[object, ...], value: Expression) -> str:
        numbers, name = [self.read(decision, n) for n in self._numbers(value)], choice_named(value)
        if name in self._model.named and (options := options_of(self._model.named[name])):
            return options[int(numbers[0])]
        if name in self._model.flags and numbers[0] in (0, 1):
            return str(bool(numbers[0])).lower()
        text = ", ".join(f"{number:.6g}" for number in numbers)
        return f"({text})" if numbers[1:] else text

    def _numbers(self, value: Expression) -> list[Expression]:
        size = self._sizes.of(value)
        return [Call(axis, (value,)) for axis in AXES[:size]] if size > 1 else [value]

    def _values_in(self, expression: Expression) -> Iterator[Expression]:
        match expression:
            case Not(operand):
                yield from self._values_in(operand)
            case Call("previous") | Name() | Aggregate() | TimeIn() | Field():
                yield expression
            case And(operands) | Or(operands) | Call(_, operands) | FunctionCall(_, operands):
                for operand in operands:
                    yield from self._values_in(operand)
            case Is(name):
                is_fuzzy = isinstance(self._model.named[name], FuzzyOutput)
                yield expression if is_fuzzy else Name(name, place=expression.place)


def clauses_of(condition: Expression) -> Iterator[Expression]:
    """All that `and`, `or` and `not` join."""
    if isinstance(condition, And | Or | Not):
        operands = (condition.operand,) if isinstance(condition, Not) else condition.operands
        for operand in operands:
            yield from clauses_of(operand)
    else:
        yield condition
