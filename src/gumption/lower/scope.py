"""What every name holds at the point that lowering has reached."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, reduce

from gumption.lower.accumulation import Accumulator
from gumption.lower.program import Memory
from gumption.lower.trace import Node
from gumption.lower.tree_layout import Instance, lay_out
from gumption.model import Expression, Model, Named, Part, Variable, names_in
from gumption.support.errors import BrainError, Place, suggest
from gumption.tape import TapeBuilder, Value

Key = str | tuple[str, str | int]  # a name, or a name with a state or with a marker


@dataclass(frozen=True)
class Context:
    """What `and` and `or` mean in an expression, and the argument of a function term."""

    conjunction: str = "min"
    disjunction: str = "max"
    argument: Value | None = None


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
        self.warnings: dict[tuple[str, Place | None, str], None] = {}  # cause, place and fix
        self.accumulators: dict[str, Accumulator] = {}
        self.settled: dict[str, Place | None] = {}  # where each concluded variable was first read
        self.at_end: dict[str, Callable[[], Value]] = {}  # what memories take as the step ends
        self.is_duration: dict[Value, bool] = {}
        self.stand_ins: dict[int, Value] = {}  # by the id of the name or test that each replaces
        self.visit = 0  # counts the ticks of trees' nodes
        self.draws: dict[tuple[int, int], Value] = {}  # by the visit, and the id of the call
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

    def evaluate(self, expression: Expression, argument: Value | None = None) -> Value:
        """For terms and clocks, which are both parts of expressions and made of them."""
        return self._evaluate(self, expression, Context(argument=argument))

    def remember(self, name: str, initial: float, options: tuple[str, ...] = ()) -> Memory:
        """The memory of this name. It stays as it is unless its `after` is set."""
        if name not in self.memory:
            before = self.tape.input(name)
            self.memory[name] = Memory(name, float(initial), options, before, before)
        return self.memory[name]

    def find(self, name: str, user: Part) -> Named:
        if name not in self.model.named:
            fix = suggest(name, self.model.named)
            raise BrainError(f"nothing is called '{name}'", user.place or self.tape.origin, fix)
        return self.model.named[name]

    def is_unfinished(self, name: str) -> bool:
        """Whether a statement still to run works it out. Memory can be read at any time."""
        part = self.model.named.get(name)
        is_memory = isinstance(part, Variable) and part.persists
        return not is_memory and self._last_writers.get(name, -1) >= self.position

    @cached_property
    def _last_writers(self) -> dict[str, int]:
        parts = enumerate(self.model.parts)
        return {name: position for position, part in parts for name in names_in(part, "writes")}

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
