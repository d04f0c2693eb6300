"""What every name holds at the point that lowering has reached."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple

from gumption.lower.accumulation import Accumulator
from gumption.lower.faults import Fault
from gumption.lower.program import ActionMemory, Claim, ItemList, Memory
from gumption.lower.trace import Condition, Node
from gumption.lower.tree_layout import Instance, lay_out
from gumption.model import (
    Each,
    Expression,
    Model,
    Name,
    Named,
    Options,
    Part,
    Variable,
    names_in,
    walk,
)
from gumption.support import limits
from gumption.support.errors import BrainError, Place, suggest
from gumption.tape import TapeBuilder, Value

Key = str | tuple[str, str | int]  # a name, or a name with a state or with a marker
Fields = dict[Key, Value]  # of one item
Recall = Callable[[str, float, tuple[str, ...]], Value]  # a memory, by name, initial and options


@dataclass(frozen=True)
class Context:
    """What `and` and `or` mean in an expression, and the arguments of the function it is in."""

    conjunction: str = "min"
    disjunction: str = "max"
    arguments: Mapping[str, tuple[Value, ...]] = field(default_factory=dict)  # a term's is ""
    choices: Mapping[str, str | None] = field(default_factory=dict)  # that those arguments are of
    calls: tuple[int, ...] = ()  # the ids of the `FunctionCall`s that led here
    results: dict[object, tuple[Value, ...]] | None = None  # of those under the outermost


@dataclass(frozen=True)
class Items:
    """A list whose statements have run. Its first `count` places are in use, by rising id."""

    part: Each
    count: Value
    most: int
    ids: Value  # an array
    fields: Callable[[Value], Fields]  # at a place


class Chosen(NamedTuple):
    """The item that a `pick`, `for` or `claim` has named."""

    found: Value
    fields: Fields


@dataclass
class Frame:
    """What belongs to the brain itself, or to the one item of `owner` that is being lowered."""

    recall: Recall
    owner: Each | None = None
    depth: int = 0  # how many sets of outer values lie outside it
    memory: dict[str, Memory] = field(default_factory=dict)
    at_end: dict[str, Callable[[], Value]] = field(default_factory=dict)
    trace: list[Node] = field(default_factory=list)
    unset: dict[str | Fault, Value] = field(default_factory=dict)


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
        self.given: list[Value] = []
        self.tables: list[str] = []
        self.frame = self._brain = Frame(lambda name, initial, options: tape.input(name))
        self.lists: dict[str, Items] = {}
        self.item_lists: dict[str, ItemList] = {}
        self.item_ids: tuple[Value, ...] = ()  # of the items at hand, outermost first
        self.chosen: dict[str, Chosen] = {}
        self.claims: dict[str, dict[str, Claim]] = {}  # by the slot or list, and the node
        self.values: dict[Key, Value] = {}
        self.position = 0  # in the model's `all_parts`
        self.reached = tape.constant(True)  # every guard that is now open holds
        self.tests: dict[str, list[Condition]] = {}  # of each `let` that is one
        self.faults: list[tuple[Fault, Value]] = []  # each with the flag that it has happened
        self.accumulators: dict[str, Accumulator] = {}
        self.settled: dict[str, Place | None] = {}  # where each concluded variable was first read
        self.choices: dict[object, str | None] = {}  # that each let, or function's result, is of
        self.is_duration: dict[Value, bool] = {}
        self.stand_ins: dict[int, tuple[Value, ...]] = {}  # by the id of a name or test
        self.actions: dict[str, ActionMemory] = {}
        self.former_names: dict[str, str] = {}
        self.arguments: Mapping[str, tuple[Value, ...]] = {}  # of the subtree that is being run
        self.visit: Hashable = 0  # which turn of which node of a tree this is
        self.draws: dict[tuple[Hashable, ...], Value] = {}  # by the visit, and the ids of the calls
        self.random_state: list[Value] = []  # before trees' draws
        self.tree_draws = 0  # how many numbers trees have taken from the stream
        self.degrees: dict[tuple[int, Value], Value] = {}  # by the id of the term, and the value
        self._evaluate = evaluate
        self._outer_values: list[dict[Key, Value]] = []

    @property
    def memory(self) -> dict[str, Memory]:
        return self.frame.memory

    @property
    def at_end(self) -> dict[str, Callable[[], Value]]:
        """What memories take as the step ends."""
        return self.frame.at_end

    @property
    def trace(self) -> list[Node]:
        return self.frame.trace

    @property
    def unset(self) -> dict[str | Fault, Value]:
        """The NaN that each number is if no rule gives it a value, and that of each `unless`."""
        return self.frame.unset

    @cached_property
    def team(self) -> Value:
        """The index of the agent's team."""
        return self.tape.input("(team)")

    @cached_property
    def values_read(self) -> frozenset[str]:
        """The numbers that some expression reads as such, and not only through their terms."""
        names = (part.name for part in walk(self.model) if isinstance(part, Name))
        return frozenset(number for name in names for number in self.model.coordinates(name))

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
                if node.thread.parent or any(inner):
                    for owner in node.owners:
                        labels[owner].add(label)
        return labels

    def evaluate(self, expression: Expression, argument: Value | None = None) -> Value:
        """For terms and clocks, which are both parts of expressions and made of them."""
        arguments = {} if argument is None else {"": (argument,)}
        return self._evaluate(self, expression, Context(arguments=arguments))

    def remember(self, name: str, initial: float, options: tuple[str, ...] = ()) -> Memory:
        """The memory of this name. It stays as it is unless its `after` is set."""
        if name not in self.memory:
            before = self.frame.recall(name, float(initial), options)
            self.memory[name] = Memory(name, float(initial), options, before, before)
        return self.memory[name]

    def table(self, name: str) -> Value:
        self.tables.append(name)
        return self.tape.table(len(self.tables) - 1).named(name)

    def keep(self, memory: Memory) -> None:
        """Let it be written like a variable, under its name."""
        self.set_everywhere(memory.name, memory.before)
        self.at_end[memory.name] = lambda: self.values[memory.name]

    def choice(self, name: str, user: Part) -> Named | Options:
        return self.model.option_lists.get(name) or self.find(name, user)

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

    def unless(self, is_wrong: Value, value: Value, fault: Fault) -> Value:
        """The value. A step that needs it where `is_wrong` holds has the fault.

        Nothing can tell what one pass of a loop needs, so there it is not checked.
        """
        owner = self.frame.owner
        if self.model.lenient or is_wrong.depth > bool(owner) or (owner and not owner.capacity):
            return value
        if fault not in self.unset:
            self.unset[fault] = self.tape.opaque_nan()
        return self.tape.select(is_wrong & (self.unset[fault] > 0), -1, value)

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
            for position, part in enumerate(self.model.all_parts)
            for name in names_in(part, "writes")
            for number in self.model.coordinates(name)
        }

    def any(self, flags: Iterable[Value]) -> Value:
        return reduce(Value.__or__, flags, self.tape.constant(False))

    def set_everywhere(self, key: Key, value: Value) -> None:
        """Set a value as though it had been set before any guard now open."""
        for values in (*self._outer_values[self.frame.depth :], self.values):
            values[key] = value

    def is_field(self, key: Key, each: Each) -> bool:
        return self.model.list_of.get(key if isinstance(key, str) else key[0]) is each

    @contextmanager
    def inside(self, each: Each, recall: Recall) -> Iterator[None]:
        """Lower the statements of one item in the block. Nothing of theirs outlasts it."""
        frame, item_ids = self.frame, self.item_ids
        self._outer_values.append(self.values)
        self.values = {k: value for k, value in self.values.items() if not self.is_field(k, each)}
        self.frame = Frame(recall, each, len(self._outer_values))
        yield
        self.values, self.frame, self.item_ids = self._outer_values.pop(), frame, item_ids
        for known in (self.settled, self.accumulators, self.tests):
            for name in [name for name in known if self.is_field(name, each)]:
                del known[name]

    @contextmanager
    def outside_items(self) -> Iterator[None]:
        """What the block remembers or concludes is the brain's own."""
        frame, item_ids = self.frame, self.item_ids
        self.frame, self.item_ids = self._brain, ()
        yield
        self.frame, self.item_ids = frame, item_ids

    @contextmanager
    def remembering(self, subject: Expression) -> Iterator[None]:
        """For `previous` and `time in`: memory of an item's fields is the item's own."""
        needed, owner = self.model.lists_needed(subject), self.frame.owner
        if not needed:
            with self.outside_items():
                yield
        elif owner and needed == {owner.name} and len(self.item_ids) == 1:
            yield
        else:
            cause = "only a list's own statements can remember its items' fields"
            fix = f"Give this a name with 'let', under 'each {min(needed)}'."
            raise BrainError(cause, subject.place or self.tape.origin, fix)

    @contextmanager
    def with_fields(self, fields: Fields) -> Iterator[None]:
        hidden = {key: self.values[key] for key in fields if key in self.values}
        self.values.update(fields)
        yield
        for key in fields:
            del self.values[key]
        self.values.update(hidden)

    @contextmanager
    def at_item(self, items: Items, place: Value) -> Iterator[None]:
        """In the block, the list's fields are those of the item at this place."""
        fields, item_ids = items.fields(place), self.item_ids
        if len(item_ids) >= limits.LIST_NESTING:
            cause = f"lists are nested over the limit of {limits.LIST_NESTING} levels"
            raise BrainError(cause, self.tape.origin, "Work the inner part out first with 'let'.")
        self.item_ids = (*item_ids, fields[f"{items.part.name}.id"])
        with self.with_fields(fields):
            yield
        self.item_ids = item_ids

    @contextmanager
    def discarded(self) -> Iterator[None]:
        """Nothing that the block writes counts."""
        self._outer_values.append(self.values)
        self.values = dict(self.values)
        with self.tape.unshared():
            yield
        self.values = self._outer_values.pop()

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
