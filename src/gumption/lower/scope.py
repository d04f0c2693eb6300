"""What every name holds at the point that lowering has reached."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, reduce

from gumption.lower.accumulation import Accumulator
from gumption.lower.faults import Fault
from gumption.lower.program import Memory
from gumption.lower.trace import Condition, Node
from gumption.lower.tree_layout import Instance, lay_out
from gumption.model import Expression, Model, Named, Part, Variable, names_in
from gumption.support.errors import BrainError, Place, suggest
from gumption.tape import TapeBuilder, Value

Key = str | tuple[str, str | int]  # a name, or a name with a state or with a marker


@dataclass(frozen=True)
class Context:
    """What `and` and `or` mean in an expression, and the arguments of the function it is in."""

    conjunction: str = "min"
    disjunction: str = "max"
    arguments: Mapping[str, tuple[Value, ...]] = field(default_factory=dict)  # a term's is ""
    choices: Mapping[str, str | None] = field(default_factory=dict)  # that those arguments are of
    calls: tuple[int, ...] = ()  # the ids of the `FunctionCall`s that led here
    results: dict[object, tuple[Value, ...]] | None = None  # of those under the outermost


class Scope:
    def __init__(
        self,
        model: Model,
        varying: Collection[str],
        explained: bool,
        tape: TapeBuilder,
        evaluate: Callable[[Scope, Expression, Context], Value],
    ) -> None:
        self.model = model
        self.explained = explained
        self.tape = tape
        self.inputs = tuple(tape.input(part.name) for part in model.inputs)
        self.dt = tape.input("dt")
        self.params = {p.name: tape.input(p.name) for p in model.params if p.name in varying}
        self.memory: dict[str, Memory] = {}
        self.values: dict[Key, Value] = {}
        self.position = 0  # in the model's parts
        self.reached = tape.constant(True)  # every guard that is now open holds
        self.trace: list[Node] = []
        self.tests: dict[str, list[Condition]] = {}  # of each `let` that is one
        self.unset: dict[str, Value] = {}  # the NaN that a number is if no rule gives it a value
        self.faults: list[tuple[Fault, Value]] = []  # each with the flag that it has happened
        self.accumulators: dict[str, Accumulator] = {}
        self.settled: dict[str, Place | None] = {}  # where each concluded variable was first read
        self.at_end: dict[str, Callable[[], Value]] = {}  # what memories take as the step ends
        self.choices: dict[object, str | None] = {}  # that each let, or function's result, is of
        self.is_duration: dict[Value, bool] = {}
        self.stand_ins: dict[int, tuple[Value, ...]] = {}  # by the id of a name or test
        self.visit = 0  # counts the ticks of trees' nodes
        self.draws: dict[tuple[int, ...], Value] = {}  # by the visit, and the ids of the calls
        self.random_state: tuple[list[Value], int] = (
            [],
            0,
        )  # before trees' draws, and after how many
        self.degrees: dict[tuple[int, Value], Value] = {}  # by the id of the term, and the value
        self._evaluate = evaluate
        self._outer_values: list[dict[Key, Value]] = []

    @cached_property
    def trees(self) -> dict[str, Instance]:
        return lay_out(self.model)

    @cached_property
    def covered_labels(self) -> dict[str, set[str]]:
        """For each tree, the named nodes that can be running while its value is another."""
        labels = defaultdict[str, set[str]](set)
        for node in (node for root in self.trees.values() for node in root.each()):
            if (label := node.part.label) is not None:
                inner = (each.part.label not in (None, label) for each in node.each())
                for owner in node.owners if node.thread.parent or any(inner) else ():
                    labels[owner].add(label)
        return labels

    def evaluate(self, expression: Expression, argument: Value | None = None) -> Value:
        """For terms and clocks, which are both parts of expressions and made of them."""
        arguments = {} if argument is None else {"": (argument,)}
        return self._evaluate(self, expression, Context(arguments=arguments))

    def remember(self, name: str, initial: float, options: tuple[str, ...] = ()) -> Memory:
        """The memory of this name. It stays as it is unless its `after` is set."""
        if name not in self.memory:
            before = self.tape.input(name)
            self.memory[name] = Memory(name, float(initial), options, before, before)
        return self.memory[name]

    def find(self, name: str, user: Part) -> Named:
        if name in self.model.points:
            cause = f"'{name}' is a point, but a number belongs here"
            fix = f"Use one number of it, such as {name}.x."
            raise BrainError(cause, user.place or self.tape.origin, fix)
        if name not in self.model.named:
            fix = suggest(name, self.model.named)
            raise BrainError(f"nothing is called '{name}'", user.place or self.tape.origin, fix)
        return self.model.named[name]

    def refuse(self, cause: str, place: Place | None, fix: str) -> None:
        """Raise an error, unless the model was stored by a release that accepted it."""
        if not self.model.lenient:
            raise BrainError(cause, place or self.tape.origin, fix)

    def is_unfinished(self, name: str) -> bool:
        """Whether a statement still to run works it out. Memory can be read at any time."""
        if name in self.model.points:
            return any(map(self.is_unfinished, self.model.coordinates(name)))
        part = self.model.named.get(name)
        is_memory = isinstance(part, Variable) and part.persists
        return not is_memory and self._last_writers.get(name, -1) >= self.position

    @cached_property
    def _last_writers(self) -> dict[str, int]:
        return {
            number: position
            for position, part in enumerate(self.model.parts)
            for name in names_in(part, "writes")
            for number in self.model.coordinates(name)
        }

    def any(self, flags: Iterable[Value]) -> Value:
        return reduce(Value.__or__, flags, self.tape.constant(False))

    def set_everywhere(self, key: Key, value: Value) -> None:
        """Set a value as though it had been set before any guard now open."""
        for values in (*self._outer_values, self.values):
            values[key] = value

    @contextmanager
    def only_if(self, condition: Value) -> Iterator[None]:
        """What the block writes counts only where `condition` holds, and is skipped elsewhere."""
        origin, reached = self.tape.origin, self.reached
        self._outer_values.append(self.values)
        self.values, self.reached = dict(self.values), reached & condition
        with self.tape.unshared():
            yield
        inner, self.values = self.values, self._outer_values.pop()
        self.tape.origin, self.reached = origin, reached
        keys = [key for key in self.values if inner[key] is not self.values[key]]
        merged = self.tape.guard(
            condition, *([at[key] for key in keys] for at in (inner, self.values))
        )
        for key, value in zip(keys, merged, strict=True):
            self.values[key] = value.named(key) if isinstance(key, str) else value
