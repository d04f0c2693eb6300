"""A lowered brain: the graph of one step, and what its inputs and results stand for."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption.lower.faults import Fault, FaultCodes
from gumption.lower.trace import Curves, Node
from gumption.model import Each, FuzzyOutput, Kind, Model
from gumption.support.errors import BrainError
from gumption.tape import Tape, TapeBuilder, Value, schedule

RANDOM_STATE = ("(random 1)", "(random 2)")
RANDOM_MODULI = (2147483563, 2147483399)  # see rng.py
_64_BITS = 2**64 - 1


@dataclass(frozen=True)
class Result:
    """An output. A flag's value is 0 or 1, and a choice's the index of one of its options."""

    name: str
    kind: Kind
    options: tuple[str, ...]
    value: Value

    @property
    def possible_values(self) -> tuple[object, ...] | None:
        """What its indexes stand for; None if it is a plain number."""
        return (False, True) if self.kind == "flag" else self.options or None

    def interpret(self, number: float) -> Any:
        return self.possible_values[int(number)] if self.possible_values else number


@dataclass
class Memory:
    """A number that one step hands to the next. Hidden ones have names in brackets."""

    name: str
    initial: float
    options: tuple[str, ...]
    before: Value
    after: Value
    # For an item's: how many items its list holds, and which it is. Past those, it holds anything.
    place: tuple[Memory, int] | None = None
    of_team: bool = False  # settling changes it between steps
    # For a claim's: that its node was left running, as a flag of the memory before a step.
    is_live: Value | None = None


@dataclass(frozen=True)
class ItemList:
    """Where a list lies. An agent's own has `part.capacity` places, and a shared one has tables."""

    part: Each
    # Where it starts in `Program.given`: the count, the ids, and then each input in turn.
    given: int | None
    count: Memory | None  # None if it keeps nothing from step to step
    kept: dict[str, tuple[Memory, ...]]  # the places of each field that is kept
    # Among `Program.tables`. A shared list has its ids, its inputs and, if it is claimed, `taken`.
    # An agent's own has `held` and `starts` if it is claimed.
    tables: range


BIDDING, HOLDING = 1, 2  # a claim's state, which is 0 while it wants nothing


class Claim(NamedTuple):
    """The memory of one `claim` node. Settling makes a winner `HOLDING`, and a loser 0."""

    state: Memory
    bid: Memory
    item: Memory | None = None  # its id
    place: Memory | None = None  # its row when it was last seen, which may be out of date


class Shared(NamedTuple):
    """A number of shared memory, and what one agent did to it in its last step."""

    value: Memory
    assigned: Memory
    added: Memory
    low: float
    high: float


class SlotUse(NamedTuple):
    name: str
    size: int
    held: Memory  # how many places the team holds
    waited: Memory  # the longer wins a tie
    claims: tuple[Claim, ...]


class ListUse(NamedTuple):
    name: str
    claims: tuple[Claim, ...]


class Team(NamedTuple):
    """All that has to be settled among a team's members."""

    shared: tuple[Shared, ...]
    slots: tuple[SlotUse, ...]
    claimed: tuple[ListUse, ...]


@dataclass(frozen=True)
class ArgumentMemory:
    """What an action was started with. A flag is 0 or 1, and a choice the index of an option."""

    kind: Kind
    options: tuple[str, ...]
    numbers: tuple[Memory, ...]  # one, or a point's two or three


@dataclass(frozen=True)
class ActionMemory:
    """A step leaves `status` idle or running. The game answers by changing it from running."""

    STATUSES: ClassVar = ("idle", "running", "succeeded", "failed")
    IDLE: ClassVar = 0
    RUNNING: ClassVar = 1
    SUCCEEDED: ClassVar = 2
    FAILED: ClassVar = 3

    status: Memory
    started: Memory  # 1 if it began in the last step, and else 0
    cancelled: Memory  # 1 if the last step interrupted it before the game had answered
    arguments: dict[str, ArgumentMemory]


@dataclass(frozen=True)
class Program:
    model: Model
    builder: TapeBuilder
    inputs: tuple[Value, ...]  # one for each of the model's inputs
    dt: Value
    params: dict[str, Value]  # only those that vary
    memory: tuple[Memory, ...]
    results: tuple[Result, ...]
    events: dict[str, Result]  # what hooks can follow: choices, flags, states and chunks' winners
    gaps: dict[str, Result]  # by variable: that no rule gave it a value, though it needs one
    trace: tuple[Node, ...]  # the statements, and the outcomes of fuzzy rules, in running order
    readings: tuple[Node, ...]  # if explained: the inputs and crisp values, with their terms
    curves: dict[str, Curves]
    named_nodes: dict[str, dict[str, Result]]  # by tree and label: that the node is running
    actions: dict[str, ActionMemory]
    former_names: dict[str, str]  # from a memory or option, as earlier releases stored it
    faults: tuple[Fault, ...] = ()  # what `fault` can name
    fault_codes: FaultCodes | None = None
    # The items of each list; then the team's index, if one is claimed.
    given: tuple[Value, ...] = ()
    lists: dict[str, ItemList] = field(default_factory=dict)
    tables: tuple[str, ...] = ()
    team: Team | None = None

    @cached_property
    def row(self) -> tuple[Value, ...]:
        """All that a step reads, in the order that every back end takes it."""
        memory = (each.before for each in self.memory)
        return (*self.inputs, *self.given, self.dt, *self.params.values(), *memory)

    def step_tape(self, results: Sequence[Result] | None = None, *, checked: bool = False) -> Tape:
        """From `row` to the results (all, by default) and then the memory for the next step.

        If it is `checked` and the brain has `faults`, the code of `fault` comes last.
        """
        wanted = [result.value for result in (self.results if results is None else results)]
        wanted += (memory.after for memory in self.memory)
        if checked and self.faults:
            code = self.fault(results)
            wanted.append(self.builder.value(0) if code is None else code)
        return schedule(wanted, self.row)

    def fault(
        self, results: Sequence[Result] | None = None, *, memory: bool = True
    ) -> Value | None:
        """A code for `error` in a step whose results or memory must not be used, and else 0.

        It is None if no step can go wrong in them.
        """
        if self.fault_codes is None:
            return None
        wanted = [result.value for result in (self.results if results is None else results)]
        # Under `keep last`, NaN means that there has been no value yet.
        named = self.model.named
        kept = [m.after for m in self.memory if not isinstance(named.get(m.name), FuzzyOutput)]
        return self.fault_codes.code(wanted, kept if memory else None)

    def error(self, code: float) -> BrainError:
        return BrainError(*self.faults[int(code) - 1])

    def fresh_memory(self, seeds: NDArray[np.uint64]) -> NDArray[np.float64]:
        """A row for each memory and a column for each new agent."""
        fresh = np.empty((len(self.memory), len(seeds)))
        fresh.T[:] = self.initial_memory
        if self.random_places:
            fresh[self.random_places] = seeded_states(seeds)
        return fresh

    @cached_property
    def initial_memory(self) -> array[float]:
        return array("d", [memory.initial for memory in self.memory])

    @cached_property
    def random_places(self) -> list[int]:
        """Where in memory the two random states lie, if it has them."""
        return [k for k, memory in enumerate(self.memory) if memory.name in RANDOM_STATE]


def seeded_states(seeds: Any) -> tuple[Any, Any]:
    """The two starting states for one seed, or for an array of unsigned ones.

    SplitMix64 scrambles seeds, so neighbours are unrelated.
    """
    mixed = (seeds + 1) * 0x9E3779B97F4A7C15 & _64_BITS
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9 & _64_BITS
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB & _64_BITS
    mixed ^= mixed >> 31
    first, second = RANDOM_MODULI
    return 1.0 + (mixed >> 32) % (first - 1), 1.0 + (mixed & 0xFFFFFFFF) % (second - 1)
