"""The builder: declarations, rules, state machines and networks from Python calls."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import inf
from random import Random
from typing import Literal

from gumption import formats
from gumption.builder.values import (
    Assignment,
    NamedValue,
    Value,
    call,
    compound,
    expression_of,
    option_index,
    value_of,
)
from gumption.formats.brain.declarations import METHOD_WORDS, default_combination
from gumption.formats.brain.layers import LayerPlan, refuse_too_large
from gumption.model import (
    Argument,
    Assign,
    Chunk,
    Conclusion,
    CrispRule,
    Declaration,
    Define,
    FuzzyOutput,
    FuzzyRule,
    Highest,
    Input,
    Is,
    Kind,
    Model,
    Name,
    Named,
    Network,
    Not,
    Number,
    Option,
    Param,
    RuleBlock,
    Score,
    State,
    Statement,
    States,
    TimeIn,
    Transition,
    Variable,
)
from gumption.model.vocabulary import FUNCTIONS
from gumption.runtime.brain import Brain
from gumption.support import limits
from gumption.support.errors import BrainError, Source, suggest

_Start = float | str | None
"""A number, True or False, or the name of an option."""
Consequent = Value | Assignment

_FIX = 'Give a term, an option such as move["flee"], a flag, or speed.set(3).'


@dataclass
class OpenRules:
    heading: RuleBlock
    items: list[FuzzyRule] = field(default_factory=list)

    def closed(self) -> RuleBlock:
        return replace(self.heading, rules=tuple(self.items))


@dataclass
class OpenChunk:
    heading: Chunk
    items: list[CrispRule | OpenChunk] = field(default_factory=list)

    def closed(self) -> Chunk:
        items = (item.closed() if isinstance(item, OpenChunk) else item for item in self.items)
        return replace(self.heading, items=tuple(items))


OpenBlock = OpenRules | OpenChunk


def _conclusion_of(result: Consequent) -> Conclusion:
    match result if isinstance(result, Assignment) else expression_of(result):
        case Assignment(variable, Option(_, option)):
            return Conclusion(variable, option)
        case Assignment(variable, value):
            return Conclusion(variable, value)
        case Is(variable, term, hedges):
            return Conclusion(variable, term, hedges)
        case Name(flag):
            return Conclusion(flag, None)
    raise BrainError(f"a fuzzy rule cannot conclude '{result}'", fix=_FIX)


def _action_of(result: Consequent) -> Assign:
    match result if isinstance(result, Assignment) else expression_of(result):
        case Assignment(variable, value):
            return Assign(variable, value)
        case Is(variable, option, ()):
            return Assign(variable, Option(variable, option))
        case Name(flag):
            return Assign(flag, Number(1.0))
        case Not(Name(flag)):
            return Assign(flag, Number(0.0))
    raise BrainError(f"'{result}' is not an action", fix=_FIX)


class Builder:
    """Makes a brain from Python calls, which run in the order they were made, like a file's lines.

    `dt` is the length of a step, and `x` the argument of a `function` term.
    """

    dt = Value(Name("dt"))
    x = Value(Argument())

    def __init__(self, name: str = "unnamed") -> None:
        self._parts: list[NamedValue | OpenBlock | Network] = []  # a name may still gain terms
        self._names: dict[str, NamedValue] = {}
        self._open: list[OpenBlock] = []  # the `with` blocks that have been entered
        self._name = name
        self._loose: OpenRules | None = None  # fuzzy rules given outside any `with`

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

    def call(self, function: str, *arguments: Value | float) -> Value:
        """One of the language's functions, such as `call("max", gap, 0)`."""
        if function not in FUNCTIONS or not function.isidentifier():
            fix = suggest(function, filter(str.isidentifier, FUNCTIONS))
            raise BrainError(f"there is no function called '{function}'", fix=fix)
        return call(function, list(map(value_of, arguments)))

    def time_in(self, subject: Value) -> Value:
        """Seconds for which a condition has held, or since a choice or states last changed."""
        return compound(TimeIn(expression_of(subject)), [value_of(subject)])

    def rule(
        self, condition: Value | bool, *results: Consequent, weight: Value | float | None = None
    ) -> None:
        """A crisp rule inside `with chunk(...)`, and anywhere else a fuzzy one."""
        block = self._open[-1] if self._open else self._loose_rules()
        test = expression_of(condition)
        if isinstance(block, OpenRules):
            scale = None if weight is None else expression_of(weight)
            block.items.append(FuzzyRule(test, tuple(map(_conclusion_of, results)), scale))
        elif weight is None:
            block.items.append(CrispRule(test, tuple(map(_action_of, results))))
        else:
            raise BrainError("a rule in a chunk has no weight", fix="Leave it out.")

    def otherwise(self, *results: Consequent) -> None:
        """A chunk's rule that matches if none above it did."""
        if not self._open or not isinstance(block := self._open[-1], OpenChunk):
            raise BrainError("otherwise() belongs in a chunk", fix="Put it in 'with chunk(...)'.")
        block.items.append(CrispRule(None, tuple(map(_action_of, results))))

    def chunk(
        self, name: str = "", *, when: Value | None = None, fire_all: bool = False
    ) -> AbstractContextManager[None]:
        """In this `with` block the first rule that matches fires, or else all that do."""
        if len(self._open) == limits.NESTING:
            raise BrainError(f"chunks are nested over the limit of {limits.NESTING} levels")
        context = None if when is None else expression_of(when)
        return self._inside(OpenChunk(Chunk(name, (), context, fire_all)))

    def rules(
        self, name: str = "", *, and_by: str = "min", or_by: str = "max", then_by: str = "min"
    ) -> AbstractContextManager[None]:
        """A `with` block of fuzzy rules that have a name or norms of their own."""
        return self._inside(OpenRules(RuleBlock(name, (), and_by, or_by, then_by)))

    def states(self, name: str, states: Sequence[str], *, max_min: bool = False) -> NamedValue:
        """A fuzzy state machine that starts in its first state. It runs at its last transition."""
        self._begin_statement("states")
        members = tuple(State(state, float(index == 0)) for index, state in enumerate(states))
        return self._declare(States(name, members, max_min=max_min))

    def transition(
        self,
        source: Value | None,
        target: Value,
        *,
        when: Value | bool = True,
        rate: Value | float = 1.0,
    ) -> None:
        """A flow such as `mood["calm"]` to `mood["alert"]`. A source of None is any other."""
        self._begin_statement("transition")
        end = expression_of(target)
        start = end if source is None else expression_of(source)
        if isinstance(start, Is) and isinstance(end, Is) and start.variable == end.variable:
            named = self._names.get(end.variable)
            if named is not None and isinstance(machine := named._part, States):
                origin = None if source is None else start.term
                flow = Transition(origin, end.term, expression_of(when), expression_of(rate))
                named._part = replace(machine, transitions=(*machine.transitions, flow))
                self._parts = [*(part for part in self._parts if part is not named), named]
                return
        raise BrainError(
            "a transition joins two states of one machine",
            fix='Write it like transition(mood["calm"], mood["alert"]).',
        )

    def net(
        self,
        name: str,
        inputs: Sequence[Value | float],
        outputs: Sequence[NamedValue],
        *,
        hidden: Sequence[int] = (),
        activation: str = "tanh",
        biases: bool = True,
        seed: int = 0,
    ) -> None:
        """A dense network that sets `outputs`, with small random weights for evolution to tune."""
        self._begin_statement("net")
        sizes = [len(inputs), *hidden, len(outputs)]
        if min(sizes) < 1:
            raise BrainError(f"the net '{name}' has an empty layer", fix="Give each a neuron.")
        plans = [LayerPlan(before, size, activation, biases) for before, size in pairwise(sizes)]
        refuse_too_large(sum(plan.inputs * plan.size for plan in plans), None)
        generator = Random(seed)
        layers = tuple(plan.at_random(generator) for plan in plans)
        targets = tuple(output._part.name for output in outputs)
        self._parts.append(Network(name, tuple(map(expression_of, inputs)), layers, targets))

    def build(self) -> Brain:
        """The brain as it stands. The builder can go on to make a larger one."""
        parts: list[Declaration | Statement] = []
        for part in self._parts:
            if isinstance(part, NamedValue):
                parts.append(part._part)
            else:
                parts.append(part if isinstance(part, Network) else part.closed())
        # Going through text gives errors, explanations and evolution a line for every part.
        text = formats.write(Model(self._name, tuple(parts)), "brain")
        return Brain(formats.read(Source(f"<{self._name}>", text), "brain"))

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

    def _loose_rules(self) -> OpenRules:
        if self._loose is None or self._parts[-1] is not self._loose:
            self._loose = OpenRules(RuleBlock("", ()))
            self._parts.append(self._loose)
        return self._loose

    @contextmanager
    def _inside(self, block: OpenBlock) -> Iterator[None]:
        outer = self._open[-1] if self._open else None
        if isinstance(outer, OpenChunk) and isinstance(block, OpenChunk):
            outer.items.append(block)
        else:
            self._begin_statement("chunk" if isinstance(block, OpenChunk) else "rules")
            self._parts.append(block)
        self._open.append(block)
        try:
            yield
        finally:
            self._open.pop()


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
