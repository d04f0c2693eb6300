"""The builder's rules, state machines and networks, and the brain that it ends in."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from itertools import pairwise
from random import Random

from gumption import formats
from gumption.builder.declaring import Declaring
from gumption.builder.names import NamedValue
from gumption.builder.rules import Block, OpenChunk, OpenRules, Result, action_of, conclusion_of
from gumption.builder.values import Value, around, call, expression_of, value_of
from gumption.formats.brain.layers import LayerPlan, refuse_too_large
from gumption.model import (
    Argument,
    Chunk,
    CrispRule,
    Declaration,
    FuzzyRule,
    Is,
    Model,
    Name,
    Network,
    RuleBlock,
    State,
    Statement,
    States,
    TimeIn,
    Transition,
)
from gumption.model.vocabulary import FUNCTIONS
from gumption.runtime.brain import Brain
from gumption.support import limits
from gumption.support.errors import BrainError, Source, suggest


class Builder(Declaring):
    """Makes a brain from Python calls, which run in the order they were made, like a file's lines.

    `dt` is the length of a step, and `x` the argument of a `function` term.
    """

    dt = Value(Name("dt"))
    x = Value(Argument())

    def __init__(self, name: str = "unnamed") -> None:
        super().__init__()
        self._name = name
        self._loose: OpenRules | None = None  # fuzzy rules given outside any `with`

    def call(self, function: str, *arguments: Value | float) -> Value:
        """One of the language's functions, such as `call("max", gap, 0)`."""
        if function not in FUNCTIONS or not function.isidentifier():
            fix = suggest(function, filter(str.isidentifier, FUNCTIONS))
            raise BrainError(f"there is no function called '{function}'", fix=fix)
        return call(function, list(map(value_of, arguments)))

    def time_in(self, subject: Value) -> Value:
        """Seconds for which a condition has held, or since a choice or states last changed."""
        return around(TimeIn(expression_of(subject)), [value_of(subject)])

    def rule(
        self, condition: Value | bool, *results: Result, weight: Value | float | None = None
    ) -> None:
        """A crisp rule inside `with chunk(...)`, and anywhere else a fuzzy one."""
        block = self._open[-1] if self._open else self._loose_rules()
        test = expression_of(condition)
        if isinstance(block, OpenRules):
            scale = None if weight is None else expression_of(weight)
            block.items.append(FuzzyRule(test, tuple(map(conclusion_of, results)), scale))
        elif weight is None:
            block.items.append(CrispRule(test, tuple(map(action_of, results))))
        else:
            raise BrainError("a rule in a chunk has no weight", fix="Leave it out.")

    def otherwise(self, *results: Result) -> None:
        """A chunk's rule that matches if none above it did."""
        if not self._open or not isinstance(block := self._open[-1], OpenChunk):
            raise BrainError("otherwise() belongs in a chunk", fix="Put it in 'with chunk(...)'.")
        block.items.append(CrispRule(None, tuple(map(action_of, results))))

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
                parts.append(part if isinstance(part, Network) else part.finished())
        # Going through text gives errors, explanations and evolution a line for every part.
        text = formats.write(Model(self._name, tuple(parts)), "brain")
        return Brain(formats.read(Source(f"<{self._name}>", text), "brain"))

    def _loose_rules(self) -> OpenRules:
        if self._loose is None or self._parts[-1] is not self._loose:
            self._loose = OpenRules(RuleBlock("", ()))
            self._parts.append(self._loose)
        return self._loose

    @contextmanager
    def _inside(self, block: Block) -> Iterator[None]:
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
