"""Getting an edited brain ready for a running game, away from the game's thread."""

from __future__ import annotations

from gumption.runtime.agent import Agent
from gumption.runtime.brain import Brain
from gumption.runtime.crowd import Crowd
from gumption.support.errors import BrainError

_RESTART = "Save it, and start the game again."


def check_compatible(new: Brain, old: Brain) -> None:
    """Refuse a brain with which the game's next step would fail, or mean something else."""
    was_needed = {part.name for part in old.model.inputs if part.default is None}
    for part in new.model.inputs:
        if part.default is None and part.name not in was_needed:
            cause = f"the running game may not give the input '{part.name}'"
            raise BrainError(cause, fix=f"Give it a default. Or: {_RESTART.lower()}")
    if new.outputs[: len(old.outputs)] != old.outputs:
        cause = f"the running game expects the outputs {', '.join(old.outputs)}, in that order"
        raise BrainError(cause, fix=_RESTART)
    for name, options in old.choices.items():
        if name in (*new.inputs, *new.outputs) and new.choices.get(name) != options:
            cause = f"the running game expects '{name}' to be one of {', '.join(options)}"
            raise BrainError(cause, fix=_RESTART)


def prepare(new: Brain, character: Agent | Crowd) -> None:
    """Compile for `new` whatever the character has needed of its present brain."""
    new._set("_origin", character.brain._origin)  # so that the game's own `reload()` still works
    running = character._engine
    engine = new._engine_for({p.name for p in new.model.params} & running.program.params.keys())
    if isinstance(character, Agent):
        new.agent(params={name: new.params[name] for name in engine.program.params})
        for events in list(running._demands):
            engine._demand(events)
        if character._hooks:
            _ = engine.happenings
    for key in list(running._jobs):
        if key not in engine._jobs:
            engine._jobs[key] = engine._job(*key)
    _ = engine.explainer
