"""The handle that a builder gives back for each name it declares."""

from __future__ import annotations

from dataclasses import replace

from gumption.builder.values import Setting, Value, expression_of
from gumption.model import (
    Define,
    FuzzyOutput,
    Input,
    Is,
    Name,
    Named,
    Option,
    Term,
    Variable,
    options_of,
)
from gumption.model.vocabulary import SHAPES
from gumption.support.errors import BrainError, suggest

_WithTerms = Input | Variable | Define | FuzzyOutput


class NamedValue(Value):
    """An input, output or other named value. `it["near"]` is the degree of a term or option."""

    def __init__(self, part: Named) -> None:
        super().__init__(Name(part.name))
        self._part = part

    def term(self, name: str, shape: str, *values: Value | float, height: float = 1.0) -> Value:
        """Add a fuzzy set, such as `term("near", "triangle", 0, 150, 300)`; give its degree."""
        part = self._part
        if not isinstance(part, _WithTerms) or getattr(part, "kind", "number") != "number":
            raise BrainError(f"'{part.name}' cannot have terms", fix="Give them to a number.")
        self._part = replace(part, terms=(*part.terms, new_term(name, shape, values, height)))
        return Value(Is(part.name, name))

    def __getitem__(self, label: str) -> Value:
        part = self._part
        labels = options_of(part) or [term.name for term in getattr(part, "terms", ())]
        if label not in labels:
            cause = f"'{part.name}' has no term or option {label!r}"
            raise BrainError(cause, fix=suggest(str(label), labels))
        return Value(Is(part.name, label))

    def set(self, value: Value | float | str) -> Setting:
        """The result of giving it a value, or the option of this name."""
        name = self._part.name
        if not isinstance(value, str):
            return Setting(name, expression_of(value))
        option_index(name, options_of(self._part), value)
        return Setting(name, Option(name, value))


def option_index(name: str, options: tuple[str, ...], option: str) -> int:
    if option not in options:
        fix = suggest(option, options) if options else "Give it a number."
        raise BrainError(f"'{name}' has no option '{option}'", fix=fix)
    return options.index(option)


def new_term(name: str, shape: str, values: tuple[Value | float, ...], height: float = 1.0) -> Term:
    if shape not in SHAPES:
        raise BrainError(f"there is no shape called {shape!r}", fix=suggest(str(shape), SHAPES))
    if shape in ("singleton", "function") and len(values) != 1:
        raise BrainError(f"the {shape} '{name}' takes one value, not {len(values)}")
    return Term(name, shape, tuple(map(expression_of, values)), height)
