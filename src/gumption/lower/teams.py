"""An agent's side of its team: shared memory, slots and claims.

All of it is plain memory. A step says there what the agent wrote and what it bids for, and
settling (`portable/teams.py`) answers in the same memory before the next.
"""

from __future__ import annotations

from collections.abc import Callable
from math import inf

from gumption.lower.program import HOLDING, Claim, ListUse, Memory, Shared, SlotUse, Team
from gumption.lower.scope import Key, Scope
from gumption.model import Aggregate, Slot, TreeNode, Variable
from gumption.support.errors import BrainError
from gumption.tape import Value


def _remember(scope: Scope, name: str, initial: float) -> Memory:
    with scope.outside_items():
        memory = scope.remember(name, initial)
    memory.of_team = True
    return memory


def _kept_from_scope(scope: Scope, name: str) -> None:
    """Memory that starts each step at 0, and ends it as `scope.values` has it."""
    _remember(scope, name, 0)
    scope.values[name] = scope.tape.value(0)
    scope.at_end[name] = lambda: scope.values[name]


def assigned_key(name: str) -> str:
    return f"({name} assigned)"


def added_key(name: str) -> str:
    return f"({name} added)"


def start_shared(scope: Scope, part: Variable) -> None:
    scope.memory[part.name].of_team = True
    _kept_from_scope(scope, assigned_key(part.name))
    _kept_from_scope(scope, added_key(part.name))


def note_write(scope: Scope, name: str, change: Value | None) -> dict[Key, Value]:
    """Say that a shared value was assigned, or had `change` added. Returns what was overwritten."""
    key = assigned_key(name) if change is None else added_key(name)
    before = scope.values[key]
    scope.values[key] = scope.tape.value(1) if change is None else before + change
    return {key: before}


def start_slot(scope: Scope, slot: Slot) -> None:
    tape = scope.tape
    _remember(scope, f"({slot.name} held)", 0)
    waited = scope.remember(f"({slot.name} waited)", inf)  # steps since it last held a place

    def steps_waited() -> Value:
        claims = scope.claims.get(slot.name, {}).values()
        holds = scope.any(claim.state.before.equals(HOLDING) for claim in claims)
        return tape.select(holds, 0, waited.before + 1)

    scope.at_end[waited.name] = steps_waited


def places_held(scope: Scope, aggregate: Aggregate) -> Value:
    name = aggregate.source
    if aggregate.function != "count" or aggregate.condition is not None:
        cause = f"'{name}' is a slot, which has places and no items"
        raise BrainError(cause, aggregate.place, f"count({name}) says how many are held.")
    return _remember(scope, f"({name} held)", 0).before


def has_free_place(scope: Scope, claim: TreeNode) -> Value:
    slot = scope.model.slots[claim.source or ""]
    return _remember(scope, f"({slot.name} held)", 0).before < slot.size


def start_claim(scope: Scope, name: str, source: str, is_running: Callable[[], Value]) -> None:
    """The memory of one `claim` node. Whatever ends or interrupts it thereby gives up its place."""
    tape, kept = scope.tape, dict[str, Memory]()
    words = {"state": 0, "bid": 0} | (
        {} if source in scope.model.slots else {"item": -1, "place": -1}
    )
    for word, blank in words.items():
        memory = kept[word] = _remember(scope, f"({name} {word})", blank)
        scope.values[memory.name], memory.is_live = memory.before, is_running()

        def at_end(key: str = memory.name, blank: int = blank) -> Value:
            return tape.select(is_running(), scope.values[key], blank)

        scope.at_end[memory.name] = at_end
    scope.claims.setdefault(source, {})[name] = Claim(**kept)


def team_of(scope: Scope) -> Team | None:
    model, memory = scope.model, scope.memory
    shared = tuple(
        Shared(
            memory[part.name],
            memory[assigned_key(part.name)],
            memory[added_key(part.name)],
            *_limits(part),
        )
        for part in model.parts
        if isinstance(part, Variable) and part.shared
    )
    claims = {source: tuple(each.values()) for source, each in scope.claims.items()}
    slots = tuple(
        SlotUse(n, slot.size, memory[f"({n} held)"], memory[f"({n} waited)"], claims.get(n, ()))
        for n, slot in model.slots.items()
    )
    claimed = tuple(ListUse(n, claims.get(n, ())) for n in model.lists if n in model.claimed)
    return Team(shared, slots, claimed) if shared or slots or claimed else None


def _limits(part: Variable) -> tuple[float, float]:
    if part.kind == "number":
        return (part.low, part.high) if part.clamped else (-inf, inf)
    return 0, max(len(part.options) - 1, 1)
