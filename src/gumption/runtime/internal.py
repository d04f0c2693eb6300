"""What the studio and evolution may do with brains, agents and crowds, and programs may not."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from gumption.model import Input
from gumption.runtime import arguments, columns
from gumption.runtime.agent import Agent
from gumption.runtime.brain import Brain
from gumption.runtime.crowd import Crowd
from gumption.runtime.engine import DOUBLE, Engine

Character = TypeVar("Character", Agent, Crowd)
Selection = tuple[str, ...] | None
"""The `outputs` that a crowd's step is asked for; None is all of them."""


def engine_of(brain: Brain, params: Collection[str] = ()) -> Engine:
    """The engine that runs the brain for agents that have their own values of these params."""
    return brain._engine_for(params)


def origin_of(brain: Brain) -> Mapping[str, Any] | None:
    """The arguments of `load` that read the brain, if it came from a file."""
    return brain._origin


def with_genes(character: Character, params: Collection[str]) -> Character:
    """Mark some of its own params as really its brain's, so that a reload leaves them behind."""
    character._genes = frozenset(params)
    return character


def own_params(character: Agent | Crowd) -> set[str]:
    """The params that the program has set for the agent, or for any of the crowd."""
    return character._engine.program.params.keys() - character._genes


def inherited_params(character: Agent | Crowd, id: int | None) -> Collection[str]:
    """The params in an agent's row that a reload would take from the new brain."""
    if isinstance(character, Agent) or id is None or not len(character._inherits):
        return character._genes
    row = character.ids.searchsorted(id)
    return character._genes.union(name for name, m in character._inherited().items() if m[row])


def followed_events(character: Agent | Crowd) -> dict[str, tuple[str, ...]]:
    """What its hooks or `track` follow, with the values that the program may ask about."""
    if isinstance(character, Crowd):
        return {name: tracker.values for name, tracker in list(character._trackers.items())}
    events, hooked = character._engine.program.events, list(character._hooks._hooks)
    names = character._hooks.names & events.keys()
    return {name: tuple(sorted({v for n, v, _ in hooked if n == name})) for name in names}


def output_selections(character: Agent | Crowd) -> set[Selection]:
    """Those that its present brain has been stepped with, as far as is known."""
    if isinstance(character, Agent):
        return {None}
    outputs = {*character.brain.outputs, *(part.name for part in character.brain.model.outputs)}
    return {key[0] for key in list(character._engine._jobs) if outputs.issuperset(key[0] or ())}


def inputs_needed(brain: Brain, character: Agent | Crowd, outputs: Selection) -> list[Input]:
    """The inputs that a step of the character would read, if it ran that brain."""
    if outputs is None:
        return list(brain.model.inputs)
    engine = brain._engine_for(brain.model.param_values.keys() & own_params(character))
    return engine._job(outputs, DOUBLE, True, bool(engine.program.memory)).needed


def after_each_step(
    character: Agent | Crowd, call: Callable[[Any, Selection], object] | None
) -> None:
    """Have it pass on the arguments of each step, whichever of a crowd took part; or stop."""
    character._after_step = call
    if isinstance(character, Agent):
        character._use_slow_path()


def check_step(new: Brain, character: Agent | Crowd, inputs: Any, outputs: Selection) -> None:
    """Raise the error that `new` would for these arguments of a step. No sensor is read."""
    model = new.model
    if isinstance(character, Crowd):
        needed = inputs_needed(new, character, outputs)
        columns.refuse_nan(needed, columns.gather(model, needed, inputs)[0])
        return
    for index, key in enumerate(arguments.keys_for(model, model.inputs, arguments.keys_of(inputs))):
        if key is not None and not callable(inputs[key]):
            arguments.checked_reading(model, index, inputs[key], is_whole=key in model.points)


def prepare_reload(new: Brain, character: Agent | Crowd) -> None:
    """Compile all that the character will need of `new`, and give `new` the same file to reload."""
    new._set("_origin", character.brain._origin)
    running = character._engine
    new._engine_for(new.model.param_values.keys() & running.program.params.keys()).compile_like(
        running
    )
