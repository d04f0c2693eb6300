"""The builder: declarations, rules, state machines, trees and networks from Python calls."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from inspect import signature
from itertools import pairwise, product
from math import inf
from random import Random
from typing import Any, Literal, cast, get_args

from gumption import formats
from gumption.builder.lists import Item, Items, Places
from gumption.builder.values import (
    Assignment,
    NamedQuantity,
    Operand,
    Quantity,
    call,
    compound,
    expression_of,
    option_index,
    value_of,
)
from gumption.formats.brain.declarations import METHOD_WORDS, default_combination
from gumption.formats.brain.layers import LayerPlan, refuse_too_large
from gumption.formats.brain.symbols import SymbolTable
from gumption.formats.brain.trees import in_running_order
from gumption.formats.brain.uses import Use, bound_parts, with_alias
from gumption.model import (
    Action,
    And,
    Argument,
    Assign,
    Cell,
    Chunk,
    Conclusion,
    CrispRule,
    Define,
    Each,
    Expression,
    Function,
    FunctionCall,
    FuzzyOutput,
    FuzzyRule,
    Highest,
    Input,
    Is,
    ItemPart,
    Kind,
    Model,
    Name,
    Named,
    Network,
    Not,
    Number,
    Option,
    Options,
    Or,
    Param,
    Parameter,
    Pick,
    Point,
    RuleBlock,
    Score,
    Slot,
    State,
    States,
    Subtree,
    Table,
    TimeIn,
    Transition,
    Tree,
    TreeNode,
    Variable,
    is_flag,
    walk,
)
from gumption.model.points import KIND_NAMES, Parts, declared_point
from gumption.model.trees import Composite, Decorator
from gumption.model.vocabulary import AXES, NAMED_CALLS
from gumption.runtime.brain import Brain
from gumption.support import limits
from gumption.support.errors import BrainError, Source, suggest

_Start = float | str | Sequence[float] | None
"""A number, True or False, the name of an option, or a point."""
Consequent = Quantity | Assignment

_TAKING = ("for", "claim")  # nodes that have methods of their own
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


@dataclass
class OpenNode:
    heading: TreeNode
    items: list[OpenNode] = field(default_factory=list)

    def closed(self) -> TreeNode:
        return replace(self.heading, children=tuple(item.closed() for item in self.items))


@dataclass
class OpenTree:
    heading: Tree | Subtree
    items: list[OpenNode] = field(default_factory=list)

    def closed(self) -> Tree | Subtree:
        return replace(self.heading, nodes=tuple(item.closed() for item in self.items))


OpenBlock = OpenRules | OpenChunk | OpenTree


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
        case Assignment(variable, value, adds):
            return Assign(variable, value, adds)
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

    dt = Quantity(Name("dt"))
    x = Quantity(Argument())

    def __init__(self, name: str = "unnamed") -> None:
        self._parts: list[NamedQuantity | OpenBlock | Network | Parts] = []  # a name may gain terms
        self._names: dict[str, NamedQuantity] = {}
        self._open: list[OpenBlock | OpenNode] = []  # the `with` blocks that have been entered
        self._name = name
        self._prefix = ""  # of the names that are declared inside a list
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
        point: bool = False,
        point3: bool = False,
    ) -> NamedQuantity:
        """A number, flag, choice or point from the game. One with a `default` may be left out."""
        part = Input(name, _kind(name, flag, options), low, high, bounds, (), tuple(options))
        starts = _starts(part, 3 if point3 else 2 if point else 1, default)
        return self._declare(*(replace(part, default=start) for (start,) in starts))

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
        point: bool = False,
        point3: bool = False,
    ) -> NamedQuantity:
        """A number, flag, choice or point that rules set. The game cannot see a `private` one."""
        variable = Variable(
            name,
            _kind(name, flag, options),
            not private,
            low,
            high,
            clamped,
            options=tuple(options),
            persists=persists,
        )
        starts = _starts(variable, 3 if point3 else 2 if point else 1, initial, default)
        return self._declare(*(replace(variable, initial=a, default=b) for a, b in starts))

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
    ) -> NamedQuantity:
        """An output whose terms fuzzy rules conclude. Options are spelled as in a .brain file."""
        method = METHOD_WORDS.get(by, by.replace(" ", "_"))
        combine = None if combine == "none" else combine or default_combination(method)
        return self._declare(
            FuzzyOutput(
                name,
                low,
                high,
                terms=(),
                method=method,
                combine=combine,
                aggregate=aggregate,
                default=default,
                persists=persists,
                clamped=clamped,
                is_output=not private,
            )
        )

    def memory(
        self,
        name: str,
        initial: float | str | Sequence[float] = 0.0,
        *,
        options: Sequence[str] = (),
        shared: bool = False,
    ) -> NamedQuantity:
        """What each agent, or each team, keeps from step to step. True or False makes it a flag."""
        kind = _kind(name, isinstance(initial, bool), options)
        part = Variable(name, kind, options=tuple(options), persists=True, shared=shared)
        return self._declare(*(replace(part, initial=n) for (n,) in _starts(part, 1, initial)))

    def timer(self, name: str, initial: float = 0.0) -> NamedQuantity:
        """Memory that falls by `dt` to 0 as each step begins."""
        return self._declare(Variable(name, initial=initial, persists=True, timer=True))

    def param(
        self, name: str, value: float | Sequence[float], low: float = -inf, high: float = inf
    ) -> NamedQuantity:
        """A constant that evolution, the studio or one agent may change."""
        starts = _starts(Input(name), 1, value)
        return self._declare(*(Param(name, Number(cast(float, n)), low, high) for (n,) in starts))

    def let(self, name: str, value: Operand, *, output: bool = False) -> NamedQuantity:
        """A named value, computed here in each step. With `output=True` the game sees it."""
        self._begin_statement("let")
        return self._declare(Define(name, expression_of(value), output))

    def highest(
        self,
        name: str,
        scores: Mapping[str, Quantity | float],
        *,
        margin: Quantity | float | None = None,
        hold: Quantity | float | None = None,
        when: Mapping[str, Quantity] | None = None,
        private: bool = False,
    ) -> NamedQuantity:
        """The option with the best score. A rival must lead by `margin` after `hold` seconds.

        An option that is in `when` is out while its condition does not hold.
        """
        self._begin_statement("highest")
        when = when or {}
        for option in when.keys() - scores.keys():
            raise BrainError(f"'{name}' has no option '{option}'", fix=suggest(option, scores))
        scored = tuple(
            Score(option, expression_of(score), _optional(when.get(option)))
            for option, score in scores.items()
        )
        choice = Highest(name, scored, is_output=not private)
        if margin is not None:
            choice = replace(choice, margin=expression_of(margin))
        if hold is not None:
            choice = replace(choice, hold=expression_of(hold))
        return self._declare(choice)

    @contextmanager
    def each(
        self, name: str, up_to: int | None = None, *, remembered_for: Quantity | float | None = None
    ) -> Iterator[Items]:
        """A `with` block of a list's fields and statements. Without `up_to` the list is shared."""
        self._begin_statement("each")
        if self._prefix:
            raise BrainError("a list cannot hold another", fix="Move it below this 'with' block.")
        outer, self._parts, self._prefix = self._parts, [], f"{name}."
        try:
            yield Items(name)
        finally:
            parts = cast(tuple[ItemPart, ...], self._model().parts)
            outer.append([Each(name, parts, up_to, _optional(remembered_for))])
            self._parts, self._prefix = outer, ""

    def pick(
        self,
        name: str,
        items: Items,
        *,
        by: Quantity | float,
        where: Quantity | None = None,
        margin: Quantity | float | None = None,
        hold: Quantity | float | None = None,
    ) -> Item:
        """The item with the highest score. `margin` and `hold` are as for `highest`."""
        self._begin_statement("pick")
        settings = map(_optional, (where, margin, hold))
        self._parts.append([Pick(name, items.name, expression_of(by), *settings)])
        return Item(name, items)

    def slot(self, name: str, size: int) -> Places:
        """Places that a team's members take turns to `claim`."""
        self._parts.append([Slot(name, size)])
        return Places(name)

    def call(self, function: str, *arguments: Operand) -> Quantity:
        """One of the language's functions, such as `call("max", gap, 0)`."""
        if function not in NAMED_CALLS:
            fix = suggest(function, NAMED_CALLS)
            raise BrainError(f"there is no function called '{function}'", fix=fix)
        return call(function, list(map(value_of, arguments)))

    def function(self, name: str, body: Callable[..., Operand]) -> Callable[..., Quantity]:
        """Declare a function, as in `function("half", lambda a: a / 2)`. Returns a callable."""
        names = tuple(signature(body).parameters)
        value = expression_of(body(*(Quantity(Argument(each)) for each in names)))
        for part in walk(value):
            hidden = part.name if isinstance(part, Name) else "x" if part == Argument() else ""
            if hidden in names or (hidden[-2:] in AXES and hidden[:-2] in names):
                cause = f"an argument of '{name}' would hide the value '{hidden}' that it reads"
                raise BrainError(cause, fix="Rename the argument.")
        self._parts.append([Function(name, names, value)])

        def use(*arguments: Operand) -> Quantity:
            values = list(map(value_of, arguments))
            return compound(FunctionCall(name, tuple(map(expression_of, values))), values)

        return use

    def time_in(self, subject: Quantity) -> Quantity:
        """Seconds for which a condition has held, or since a choice or states last changed."""
        return compound(TimeIn(expression_of(subject)), [value_of(subject)])

    def rule(
        self,
        condition: Quantity | bool,
        *results: Consequent,
        weight: Quantity | float | None = None,
    ) -> None:
        """A crisp rule inside `with chunk(...)`, and anywhere else a fuzzy one."""
        block = self._open[-1] if self._open else self._loose_rules()
        test = expression_of(condition)
        if isinstance(block, OpenRules):
            scale = None if weight is None else expression_of(weight)
            block.items.append(FuzzyRule(test, tuple(map(_conclusion_of, results)), scale))
        elif not isinstance(block, OpenChunk):
            raise BrainError("rule() cannot be used in a tree", fix="Use check() and do().")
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
        self, name: str = "", *, when: Quantity | None = None, fire_all: bool = False
    ) -> AbstractContextManager[None]:
        """In this `with` block the first rule that matches fires, or with `fire_all` each one."""
        if len(self._open) == limits.NESTING:
            raise BrainError(f"chunks are nested over the limit of {limits.NESTING} levels")
        context = None if when is None else expression_of(when)
        return self._inside(OpenChunk(Chunk(name, (), context, fire_all)))

    def rules(
        self, name: str = "", *, and_by: str = "min", or_by: str = "max", then_by: str = "min"
    ) -> AbstractContextManager[None]:
        """A `with` block of fuzzy rules that have a name or norms of their own."""
        return self._inside(OpenRules(RuleBlock(name, (), and_by, or_by, then_by)))

    def table(
        self,
        output: NamedQuantity,
        inputs: Sequence[NamedQuantity],
        cells: Mapping[str | bool, Any],
        *,
        join: Literal["and", "or"] = "and",
        and_by: str = "min",
        or_by: str = "max",
        then_by: str = "min",
    ) -> None:
        """Fuzzy rules from a dict inside a dict for each input: `{"near": {"low": "flee"}}`."""
        self._begin_statement("table")
        filled, rules, grid = dict(_cells(cells, len(inputs))), list[FuzzyRule](), []
        rows, columns = ({key[at]: None for key in filled} for at in (slice(-1), slice(-1, None)))
        for row, column in product(rows, columns):
            labels = row + column
            conclusion = _cell_conclusion(output, filled.get(labels))
            words = tuple(str(it).lower() if isinstance(it, bool) else it for it in labels)
            grid.append(Cell(words, len(rules) if conclusion else None))
            tests = tuple(map(_label_test, inputs, labels))
            if conclusion:
                joined = (Or if join == "or" else And)(tests) if tests[1:] else tests[0]
                rules.append(FuzzyRule(joined, (conclusion,)))
        name, axes = output._part.name, tuple(each._part.name for each in inputs)
        layout = Table(name, axes, tuple(grid), join)
        self._parts.append([RuleBlock(name, tuple(rules), and_by, or_by, then_by, table=layout)])

    def states(
        self,
        name: str,
        states: Sequence[str] | Mapping[str, Quantity | float],
        *,
        max_min: bool = False,
        crisp: bool = False,
    ) -> NamedQuantity:
        """A state machine. It runs at the point where its last transition is added.

        It starts in the first of a list of states. A dict gives each state the number that it
        starts at, or a value that is its degree in every step.
        """
        self._begin_statement("states")
        if not isinstance(states, Mapping):
            members = [State(state, float(index == 0)) for index, state in enumerate(states)]
        else:
            members = [
                State(state, degree=expression_of(v))
                if isinstance(v, Quantity)
                else State(state, v)
                for state, v in states.items()
            ]
        return self._declare(States(name, tuple(members), max_min=max_min, crisp=crisp))

    def transition(
        self,
        source: Quantity | None,
        target: Quantity,
        *actions: Consequent,
        when: Quantity | bool = True,
        rate: Quantity | float = 1.0,
        after: Quantity | float | None = None,
    ) -> None:
        """A flow such as `mood["calm"]` to `mood["alert"]`. A source of None is any other.

        In a crisp machine it has no rate, and may wait `after` some seconds and have `actions`.
        """
        self._begin_statement("transition")
        end = expression_of(target)
        start = end if source is None else expression_of(source)
        if isinstance(start, Is) and isinstance(end, Is) and start.variable == end.variable:
            named = self._names.get(end.variable)
            if named is not None and isinstance(machine := named._part, States):
                origin = None if source is None else start.term
                flow = Transition(
                    origin,
                    end.term,
                    expression_of(when),
                    expression_of(rate),
                    _optional(after),
                    tuple(map(_action_of, actions)),
                )
                named._part = replace(machine, transitions=(*machine.transitions, flow))
                self._parts = [*(part for part in self._parts if part is not named), named]
                return
        raise BrainError(
            "a transition joins two states of one machine",
            fix='Write it like transition(mood["calm"], mood["alert"]).',
        )

    @contextmanager
    def tree(self, name: str) -> Iterator[NamedQuantity]:
        """A `with` block of a behaviour tree's nodes. It gives the tree, which is a choice."""
        self._begin_statement("tree")
        tree = Tree(name, (), ())  # its options are found when its text is read
        with self._inside(OpenTree(tree)):
            yield self._named(tree)

    def options(self, name: str, options: Sequence[str]) -> tuple[str, ...]:
        """Name a list of options, which arguments can then be one of. Returns the list."""
        _kind(name, False, options)
        self._parts.append([Options(name, tuple(options))])
        return tuple(options)

    @contextmanager
    def subtree(self, name: str, /, **parameters: str) -> Iterator[tuple[Quantity, ...]]:
        """A `with` block of nodes, which any tree can call with `run(name, ...)`.

        Each parameter is a "number", "flag", "point" or "point3", or has the name of some
        `options`. The block gives their values: `with subtree("go", place="point") as (place,)`.
        """
        declared = tuple(map(_parameter, parameters, parameters.values()))
        with self._inside(OpenTree(Subtree(name, (), declared))):
            yield tuple(Quantity(Argument(each.name, each.choice)) for each in declared)

    def action(self, name: str, /, **parameters: str) -> None:
        """Something that the game does over time, for `run`. Its parameters are as a subtree's."""
        self._parts.append([Action(name, tuple(map(_parameter, parameters, parameters.values())))])

    def node(
        self,
        keyword: str,
        value: Quantity | float | None = None,
        *,
        when: Quantity | None = None,
        name: str | None = None,
    ) -> AbstractContextManager[None]:
        """A `with` block for a node with children: `node("selector")` or `node("timeout", 20)`.

        A "score" is out while `when` does not hold.
        """
        if when is not None and keyword != "score":
            raise BrainError(f"'{keyword}' takes no when", fix='Put it in node("while", ...).')
        known = [k for k in (*get_args(Composite), *get_args(Decorator)) if k not in _TAKING]
        if keyword not in known:
            cause = f"there is no block or decorator called '{keyword}'"
            raise BrainError(cause, fix=suggest(keyword, known))
        given: dict[str, Any] = {"condition": _optional(when)}
        given["condition" if keyword == "while" else "amount"] = _optional(value)
        return self._inside(OpenNode(TreeNode(cast(Composite, keyword), label=name, **given)))

    @contextmanager
    def for_each(
        self, item: str, items: Items, *, where: Quantity | None = None, name: str | None = None
    ) -> Iterator[Item]:
        """A `with` block of nodes that run for each item in turn. It gives the item."""
        node = TreeNode("for", (), _optional(where), label=name, item=item, source=items.name)
        with self._inside(OpenNode(node)):
            yield Item(item, items)

    def claim(
        self, slot: Places, *, by: Quantity | float | None = None, name: str | None = None
    ) -> AbstractContextManager[None]:
        """A `with` block of nodes that run once a bid `by` has won one of the slot's places."""
        node = TreeNode("claim", amount=_optional(by), label=name, source=slot.name)
        return self._inside(OpenNode(node))

    @contextmanager
    def claim_item(
        self,
        item: str,
        items: Items,
        *,
        by: Quantity | float,
        where: Quantity | None = None,
        name: str | None = None,
    ) -> Iterator[Item]:
        """A `with` block of nodes that hold the best item that no teammate does. It gives that."""
        node = TreeNode("claim", (), _optional(where), expression_of(by), label=name)
        with self._inside(OpenNode(replace(node, item=item, source=items.name))):
            yield Item(item, items)

    def check(self, condition: Quantity | bool, *, name: str | None = None) -> None:
        """A leaf that succeeds if the condition holds, and otherwise fails."""
        self._add_node(OpenNode(TreeNode("check", (), expression_of(condition), label=name)))

    def do(
        self,
        *actions: Consequent,
        until: Quantity | None = None,
        seconds: Quantity | float | None = None,
        name: str | None = None,
    ) -> None:
        """A leaf that does the actions: once, or `until` a condition holds, or for `seconds`."""
        done = tuple(map(_action_of, actions))
        leaf = TreeNode("do", (), _optional(until), _optional(seconds), done, label=name)
        self._add_node(OpenNode(leaf))

    def wait(
        self,
        seconds: Quantity | float | None = None,
        *,
        until: Quantity | None = None,
        name: str | None = None,
    ) -> None:
        """A leaf that is running for `seconds`, or `until` a condition holds."""
        leaf = TreeNode("wait", (), _optional(until), _optional(seconds), label=name)
        self._add_node(OpenNode(leaf))

    def run(self, target: str, *arguments: Operand | str, name: str | None = None) -> None:
        """A leaf that runs a subtree, an action, or a used brain's tree such as "legs.duty".

        An argument that is text is the name of an option.
        """
        given = (Option("", a) if isinstance(a, str) else expression_of(a) for a in arguments)
        self._add_node(OpenNode(TreeNode("run", target=target, label=name, arguments=(*given,))))

    def use(
        self, brain: Brain, alias: str, bindings: Mapping[str, Operand | str] | None = None
    ) -> dict[str, NamedQuantity]:
        """Run another brain here, and return a dict of its values by name.

        An input that `bindings` leaves out takes the value of the same name, or else its default.
        """
        self._begin_statement("use")
        if not isinstance(brain, Brain):
            raise TypeError(f"use takes a Brain, not {type(brain).__name__}; for a file, use load")
        used, values = Use(alias, with_alias(brain.model, alias), None), {}
        for name, value in (bindings or {}).items():
            if name not in used.inputs:
                raise BrainError(
                    f"that brain has no input '{name}'", fix=suggest(name, used.inputs)
                )
            values[name] = NamedQuantity(used.inputs[name][0]).set(value).value
        before = self._model()
        parts = bound_parts(used, values, symbols := SymbolTable.of(before))
        symbols.completed([*before.parts, *parts])  # which refuses a point for a number
        self._parts.append(parts)
        named = (used.model.named | used.model.points).items()
        return {name.removeprefix(f"{alias}."): self._named(part) for name, part in named}

    def net(
        self,
        name: str,
        inputs: Sequence[Quantity | float],
        outputs: Sequence[NamedQuantity],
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
        """Make the brain. You can then add more to the builder, and build again."""
        # Going through text gives errors, explanations and evolution a line for every part.
        text = formats.write(self._model(), "brain")
        return Brain(formats.read(Source(f"<{self._name}>", text), "brain"))

    def _model(self) -> Model:
        blocks: list[Parts] = []
        for part in self._parts:
            if isinstance(part, list):
                blocks.append(part)
            elif isinstance(part, NamedQuantity):
                blocks.append([part._part])
            else:
                blocks.append([part if isinstance(part, Network) else part.closed()])
        return Model(self._name, tuple(in_running_order(blocks)))

    def _begin_statement(self, what: str) -> None:
        if self._open:
            cause = f"{what}() cannot be called inside this 'with' block"
            raise BrainError(cause, fix="Move it above or below the block.")

    def _declare(self, *numbers: Any) -> NamedQuantity:
        """One part, or one for each number of a point."""
        numbers = tuple(replace(number, name=self._prefix + number.name) for number in numbers)
        parts = declared_point(numbers) if numbers[1:] else None
        is_shared = isinstance(numbers[0], Variable) and numbers[0].shared
        named = self._named(cast(Point, parts[0]) if parts else numbers[0], is_shared=is_shared)
        self._parts.append(parts or named)
        return named

    def _named(self, part: Named | Point, *, is_shared: bool = False) -> NamedQuantity:
        if part.name in self._names:
            raise BrainError(f"'{part.name}' is already declared", fix="Give it another name.")
        named = self._names[part.name] = NamedQuantity(part, is_shared=is_shared)
        return named

    def _add_node(self, node: OpenNode) -> None:
        if not self._open or not isinstance(parent := self._open[-1], OpenTree | OpenNode):
            cause = f"the node '{node.heading.keyword}' is not in a tree"
            raise BrainError(cause, fix="Put it in 'with tree(...)'.")
        if len(self._open) > limits.NESTING:
            raise BrainError(f"nodes are nested over the limit of {limits.NESTING} levels")
        if (
            node.heading.condition
            and node.heading.amount
            and node.heading.keyword in ("do", "wait")
        ):
            cause = f"{node.heading.keyword}() takes seconds or until, not both"
            raise BrainError(cause, fix="Put it in 'with node(\"timeout\", seconds)'.")
        parent.items.append(node)

    def _loose_rules(self) -> OpenRules:
        if self._loose is None or self._parts[-1] is not self._loose:
            self._loose = OpenRules(RuleBlock("", ()))
            self._parts.append(self._loose)
        return self._loose

    @contextmanager
    def _inside(self, block: OpenBlock | OpenNode) -> Iterator[None]:
        outer = self._open[-1] if self._open else None
        if isinstance(outer, OpenChunk) and isinstance(block, OpenChunk):
            outer.items.append(block)
        elif isinstance(block, OpenNode):
            self._add_node(block)
        else:
            self._begin_statement(
                {OpenChunk: "chunk", OpenRules: "rules"}.get(type(block), "subtree")
            )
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


def _parameter(name: str, kind: str) -> Parameter:
    if kind == "flag":
        return Parameter(name, "flag")
    sizes = {word: size for size, word in KIND_NAMES.items()}
    return (
        Parameter(name, size=sizes[kind]) if kind in sizes else Parameter(name, "choice", 1, kind)
    )


def _optional(value: Quantity | float | None) -> Expression | None:
    return None if value is None else expression_of(value)


def _cells(cells: Any, depth: int) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Each cell of a table, with its labels."""
    if isinstance(cells, Mapping) != (depth > 0):
        fix = "With two inputs, write it like {'near': {'low': 'flee'}}."
        raise BrainError("a table needs one level of dicts for each input", fix=fix)
    if not depth:
        yield (), cells
    else:
        for label, inner in cells.items():
            yield from (((label, *labels), cell) for labels, cell in _cells(inner, depth - 1))


def _label_test(axis: NamedQuantity, label: str | bool) -> Expression:
    return expression_of(axis[label] if isinstance(label, str) else axis if label else ~axis)


def _cell_conclusion(output: NamedQuantity, cell: Operand | str | None) -> Conclusion | None:
    if cell is None or (is_flag(output._part) and cell is False):
        return None
    if is_flag(output._part) and not isinstance(cell, str):
        return Conclusion(
            output._part.name, None, (), None if cell is True else expression_of(cell)
        )
    return _conclusion_of(output[cell] if isinstance(cell, str) else output.set(cell))


def _starts(part: Input | Variable, size: int, *values: _Start) -> list[tuple[float | None, ...]]:
    """For each of a declaration's numbers, its share of these values. A tuple makes it a point."""
    points = [value for value in values if isinstance(value, tuple | list)]
    if size == 1 and not points:
        return [tuple(_start(part.name, part.options, cast(float | str, v)) for v in values)]
    size = len(points[0]) if size == 1 else size
    given = [(None,) * size if value is None else value for value in values]
    fits = all(isinstance(value, tuple | list) and len(value) == size for value in given)
    if not (fits and size in (2, 3) and part.kind == "number"):
        cause = f"'{part.name}' cannot be a point with these values or options"
        raise BrainError(cause, fix="Give it two or three numbers, such as (0, 0).")
    return [tuple(_start(part.name, (), n) for n in each) for each in zip(*given, strict=True)]


def _start(name: str, options: Sequence[str], value: float | str | None) -> float | None:
    if isinstance(value, str):
        return float(option_index(name, tuple(options), value))
    if options and value is not None and value not in range(len(options)):
        raise BrainError(f"'{name}' has no option number {value}", fix="Give an option's name.")
    return None if value is None else float(value)
