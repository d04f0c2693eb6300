"""Small pieces of text that the writers and the editor share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from gumption.formats.brain.scope import Scope
from gumption.model import Assign, Call, Conclusion, Expression, Model, Name, Number, Part, rewrite
from gumption.model.text import expression_text, number_text, quoted

_ROW_WORDS = ("height", "bias", "layer", "weights", "seed")


def atom_text(value: Expression) -> str:
    """One of a row of values."""
    if isinstance(value, Number):
        return number_text(value.value)
    if isinstance(value, Name):
        return quoted(value.name, always=value.name.lower() in _ROW_WORDS)
    return f"({expression_text(value)})"


def aligned(rows: Sequence[Sequence[str]], *, gap: int = 2) -> list[str]:
    """Lines in which each column starts at the same place."""
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    return [(" " * gap).join(map(str.ljust, row, widths)).rstrip() for row in rows]


def unambiguous(model: Model, scope: Scope) -> Model:
    """Where a variable's bare name would be taken for an option, write `name + 0`."""
    if not any(name in scope.declared for it in scope.declared.values() for name in it.options):
        return model

    def beside(choice: Expression, value: Expression) -> Expression:
        match choice, value:
            case _, Call("choose", (condition, *branches)):
                return Call("choose", (condition, *(beside(choice, it) for it in branches)))
            case Name(owner), Name(name) if name in scope[owner].options:
                return Call("+", (value, Number(0.0)))
        return value

    def change(part: Part) -> Part:
        match part:
            case Assign(variable, value):
                return replace(part, value=beside(Name(variable), value))
            case Conclusion(variable, Name() | Call() as value):
                return replace(part, term=beside(Name(variable), value))
            case Call("==" | "!=", (left, right)):
                return replace(part, arguments=(beside(right, left), beside(left, right)))
        return part

    return rewrite(model, change)
