"""The half of the builder that declares names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import Literal

from gumption.builder.names import NamedValue, option_index
from gumption.builder.rules import Block
from gumption.builder.values import Value, expression_of
from gumption.formats.brain.declarations import METHOD_WORDS, default_combination
from gumption.model import (
    Define,
    FuzzyOutput,
    Highest,
    Input,
    Kind,
    Named,
    Network,
    Number,
    Param,
    Score,
    Variable,
)
from gumption.support.errors import BrainError

_Start = float | str | None
"""A number, True or False, or the name of an option."""


class Declaring:
    def __init__(self) -> None:
        self._parts: list[NamedValue | Block | Network] = []  # a name may still gain terms
        self._names: dict[str, NamedValue] = {}
        self._open: list[Block] = []  # the `with` blocks that have been entered

    def input(
        self,
        name: str,
        low: float = -inf,
        high: float = inf,
        *,
        flag: bool = False,
        options: Sequence[str] = (),
        default: _Start = None,
        bounds: Literal["clamped", "unclamped", "wraps"] = "clamped",
    ) -> NamedValue:
        """A number, flag or choice from the game. One with a `default` may be left out."""
        kind, start = _kind(name, flag, options), _start(name, options, default)
        return self._declare(Input(name, kind, low, high, bounds, (), tuple(options), start))

    def output(
        self,
        name: str,
        low: float = -inf,
        high: float = inf,
        *,
        flag: bool = False,
        options: Sequence[str] = (),
        default: _Start = None,
        initial: _Start = None,
        persists: bool = False,
        clamped: bool = False,
        private: bool = False,
    ) -> NamedValue:
        """A number, flag or choice that rules set. Only later rules see a `private` one."""
        variable = Variable(
            name,
            _kind(name, flag, options),
            not private,
            low,
            high,
            clamped,
            options=tuple(options),
            initial=_start(name, options, initial),
            default=_start(name, options, default),
            persists=persists,
        )
        return self._declare(variable)

    def fuzzy_output(
        self,
        name: str,
        low: float = -inf,
        high: float = inf,
        *,
        by: str = "centroid",
        combine: str | None = None,
        aggregate: str = "max",
        default: float | None = None,
        persists: bool = False,
        clamped: bool = False,
        private: bool = False,
    ) -> NamedValue:
        """An output whose terms fuzzy rules conclude. The words are those of the language."""
        method = METHOD_WORDS.get(by, by.replace(" ", "_"))
        combine = None if combine == "none" else combine or default_combination(method)
        return self._declare(
            FuzzyOutput(
                name,
                low,
                high,
                (),
                method,
                combine,
                aggregate,
                default,
                persists,
                clamped,
                not private,
            )
        )

    def memory(
        self, name: str, initial: float | str = 0.0, *, options: Sequence[str] = ()
    ) -> NamedValue:
        """What each agent keeps from step to step. Starting at True or False makes it a flag."""
        flag = isinstance(initial, bool)
        return self.output(
            name, flag=flag, options=options, initial=initial, persists=True, private=True
        )

    def timer(self, name: str, initial: float = 0.0) -> NamedValue:
        """Memory that falls by `dt` to 0 as each step begins."""
        return self._declare(Variable(name, initial=initial, persists=True, timer=True))

    def param(self, name: str, value: float, low: float = -inf, high: float = inf) -> NamedValue:
        """A constant that evolution, the studio or one agent may change."""
        return self._declare(Param(name, Number(float(value)), low, high))

    def let(self, name: str, value: Value | float, *, output: bool = False) -> NamedValue:
        """A value worked out at this point of each step."""
        self._begin_statement("let")
        return self._declare(Define(name, expression_of(value), output))

    def highest(
        self,
        name: str,
        scores: Mapping[str, Value | float],
        *,
        margin: Value | float | None = None,
        hold: Value | float | None = None,
        private: bool = False,
    ) -> NamedValue:
        """The option with the best score. A rival must lead by `margin` after `hold` seconds."""
        self._begin_statement("highest")
        scored = tuple(Score(option, expression_of(score)) for option, score in scores.items())
        choice = Highest(name, scored, is_output=not private)
        if margin is not None:
            choice = replace(choice, margin=expression_of(margin))
        if hold is not None:
            choice = replace(choice, hold=expression_of(hold))
        return self._declare(choice)

    def _begin_statement(self, what: str) -> None:
        if self._open:
            cause = f"{what}() cannot stand inside this 'with' block"
            raise BrainError(cause, fix="Move it above or below the block.")

    def _declare(self, part: Named) -> NamedValue:
        if part.name in self._names:
            raise BrainError(f"'{part.name}' is already declared", fix="Give it another name.")
        named = self._names[part.name] = NamedValue(part)
        self._parts.append(named)
        return named


def _kind(name: str, flag: bool, options: Sequence[str]) -> Kind:
    if isinstance(options, str) or (flag and options):
        fix = 'Give either flag=True or a list such as options=["stand", "run"].'
        raise BrainError(f"'{name}' cannot have the options {options!r}", fix=fix)
    return "flag" if flag else "choice" if options else "number"


def _start(name: str, options: Sequence[str], value: _Start) -> float | None:
    if isinstance(value, str):
        return float(option_index(name, tuple(options), value))
    if options and value is not None and value not in range(len(options)):
        raise BrainError(f"'{name}' has no option number {value}", fix="Give an option's name.")
    return None if value is None else float(value)
