"""What every name holds at the point that lowering has reached."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from math import nan

from gumption.lower.functions import wrap
from gumption.lower.notes import Note
from gumption.lower.program import Memory
from gumption.lower.votes import Tally
from gumption.model import (
    Chunk,
    Define,
    Expression,
    FuzzyOutput,
    Highest,
    Input,
    Model,
    Named,
    Number,
    Param,
    Part,
    States,
    Variable,
)
from gumption.support.errors import BrainError, Place, suggest
from gumption.tape import TapeBuilder, Value

# A name, or a name with a state or with a marker.
Key = str | tuple[str, str | int]
AS_READ = 0  # what rules see of a variable whose first step starts apart from its default


def winner_of(chunk: Chunk) -> Key:
    """For the number of the rule that fired, or 0. Chunks may share a name, or have none."""
    return chunk.name, id(chunk)


class Scope:
    def __init__(self, model: Model, varying: Collection[str], explained: bool) -> None:
        self.model = model
        self.explained = explained
        self.tape = tape = TapeBuilder()
        self.inputs = tuple(tape.input(part.name) for part in model.inputs)
        self.dt = tape.input("dt")
        self.params = {p.name: tape.input(p.name) for p in model.params if p.name in varying}
        self.memory: dict[str, Memory] = {}
        self.values: dict[Key, Value] = {}
        self.tallies: dict[str, Tally] = {}
        self.settled: dict[str, Place | None] = {}  # where each concluded variable was first read
        self.clocks: dict[str, Expression] = {}  # what each `TimeIn` memory follows
        self.unfinished: set[str] = set()  # names that hold a stand-in until a statement to come
        self.draws: dict[int, Value] = {}  # by the id of the call
        self.degrees: dict[tuple[int, Value], Value] = {}  # by the id of the term, and the value
        self.notes: list[Note] = []
        self._outer_values: list[dict[Key, Value]] = []
        for part, given in zip(model.inputs, self.inputs, strict=True):
            tape.origin = part.place
            self.values[part.name] = _bounded(part, given).named(part.name)
        for named in model.named.values():
            tape.origin = named.place
            self._start(named)

    def _start(self, part: Named) -> None:
        tape, name = self.tape, part.name
        match part:
            case Param(value=Number(value)):
                self.values[name] = self.params.get(name, tape.constant(float(value)))
            case Variable() if part.persists or part.timer:
                initial = next(n for n in (part.initial, part.default, 0.0) if n is not None)
                kept = self.remember(name, initial, part.options).before
                kept = tape.max(kept - self.dt, 0) if part.timer else kept
                self.values[name] = tape.clamp(kept, 0, 1) if part.kind == "flag" else kept
            case Variable():
                default = nan if part.kind == "number" else 0.0
                self.values[name] = tape.value(default if part.default is None else part.default)
                if part.initial is not None:
                    memory = self.remember(f"({name} at first)", part.initial, part.options)
                    memory.after, self.values[name, AS_READ] = self.values[name], memory.before
            case FuzzyOutput(persists=True):
                self.remember(name, nan)
            case States():
                for state in part.states:
                    if state.degree is None:
                        degree = self.remember(f"{name}.{state.name}", state.initial).before
                        self.values[name, state.name] = tape.clamp(degree, 0, 1)
            case Highest():
                options = tuple(score.name for score in part.scores)
                self.values[name] = tape.max(self.remember(name, -1, options).before, 0)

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

    def keys_of(self, part: Variable) -> list[Key]:
        """Everything that a write to this variable sets."""
        return [key for key in (part.name, (part.name, AS_READ)) if key in self.values]

    def define(self, part: Define, value: Value) -> None:
        value = self.tape.clamp(value, 0, 1) if part.kind == "flag" else value
        self.values[part.name] = value.named(part.name)

    def note(self, note: Note) -> None:
        if self.explained:
            self.notes.append(note)

    def set_everywhere(self, key: Key, value: Value) -> None:
        """Set a value as though it had been set before any guard now open."""
        for values in (*self._outer_values, self.values):
            values[key] = value

    @contextmanager
    def only_if(self, condition: Value) -> Iterator[None]:
        """What the block writes counts only where `condition` holds, and is skipped elsewhere."""
        origin = self.tape.origin
        self._outer_values.append(self.values)
        self.values = dict(self.values)
        with self.tape.apart():
            yield
        inner, self.values = self.values, self._outer_values.pop()
        self.tape.origin = origin
        keys = [key for key in self.values if inner[key] is not self.values[key]]
        merged = self.tape.guard(
            condition, *([at[key] for key in keys] for at in (inner, self.values))
        )
        for key, value in zip(keys, merged, strict=True):
            self.values[key] = value.named(key) if isinstance(key, str) else value


def _bounded(part: Input, given: Value) -> Value:
    tape = given.tape
    if part.kind == "flag":
        return tape.clamp(given, 0, 1)
    if part.kind == "choice" or part.bounds == "unclamped":
        return given
    if part.bounds == "wraps":
        return wrap(given, part.low, part.high)
    return tape.clamp(given, part.low, part.high)
